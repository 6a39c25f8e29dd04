"""The augmented Hebbian reweighting model (Petrov, Dosher & Lu, 2005), and the integrated reweighting theory (Dosher
et al., 2013), which adds broader and noisier units that serve every location.

The task is to say whether a Gabor patch in white noise is tilted clockwise of its `reference`.
"""

from functools import cache

import numpy as np

from trialwise.simulation.observer import Columns, Respond, Setting

SIDE, SPREAD = 32, 5.0
"""The image's side and the Gabor's SD, in pixels."""
FREQUENCY = 1 / 8
ORIENTATIONS = np.arange(-90, 90, 15.0)
FREQUENCIES = FREQUENCY * 2 ** np.linspace(-1, 1, 5)
POOLED = [(0, 0), (-3, -3), (-3, 3), (3, -3), (3, 3)]
"""The positions whose energy a channel pools."""
TOP, GAIN, AVERAGING = 0.5, 3.5, 0.02
INVARIANT_BANDWIDTH, INVARIANT_NOISE = 1.6, 2.0
_X, _Y = (axis.ravel() for axis in np.meshgrid(*[np.arange(SIDE) - (SIDE - 1) / 2] * 2))


def _gabor(
    orientation: np.ndarray,
    frequency: np.ndarray | float,
    across: np.ndarray | float,
    along: np.ndarray | float,
    at: tuple[int, int] = (0, 0),
) -> np.ndarray:
    angle = np.radians(orientation)[..., None]
    u = (_X - at[0]) * np.cos(angle) + (_Y - at[1]) * np.sin(angle)
    v = (_Y - at[1]) * np.cos(angle) - (_X - at[0]) * np.sin(angle)
    return np.exp(-((u / across) ** 2 + (v / along) ** 2) / 2 + 2j * np.pi * frequency * u)


@cache
def _filters(bandwidth: float) -> np.ndarray:
    """Pixels x (phase, position, frequency, orientation): at a bandwidth of 1, an octave and 30° at half height."""
    frequency = FREQUENCIES[:, None, None]
    pairs = np.array(
        [
            _gabor(ORIENTATIONS, frequency, 0.56 / frequency / bandwidth, 0.7 / frequency / bandwidth, at)
            for at in POOLED
        ]
    )
    pairs /= np.abs(pairs).sum(axis=-1, keepdims=True) / 2
    return np.array([pairs.real, pairs.imag], np.float32).reshape(-1, SIDE**2).T.copy()


def _squash(value: np.ndarray) -> np.ndarray:
    return TOP * np.tanh(GAIN * value / 2)


def reweighting(setting: Setting, invariant: bool = False) -> Respond:
    needed = ["reference", "level", "noise", "feedback"]
    if invariant:
        needed.append("location")
    setting.need(*needed)
    p = setting.parameters(
        learning_rate=0.008,
        tilt=10,
        saturation=0.004,
        additive_noise=0.01,
        unit_noise=0.02,
        decision_noise=0.08,
        feedback_weight=1,
        bias_weight=0.2,
        initial_weight=0.12,
    )
    p = {name: values[:, None] for name, values in p.items()}
    rng, who = setting.rng, np.arange(setting.observers)
    locations = np.unique(setting.trials["location"]) if invariant else np.zeros(1)
    # Instructions give a rough idea of which channels speak for which answer, around the nearest reference.
    offsets = (ORIENTATIONS[:, None] - np.unique(setting.trials["reference"]) + 90) % 180 - 90
    nearest = offsets[np.arange(len(offsets)), np.abs(offsets).argmin(axis=1)]
    first = p["initial_weight"] * np.tile(nearest / 30 * (np.abs(nearest) < 45), len(FREQUENCIES))
    populations = len(locations) + 1 if invariant else 1
    weights = np.repeat(first[:, None], populations, axis=1)
    usual_output, usual_response = np.zeros((2, setting.observers, 1))

    def represent(image: np.ndarray, bandwidth: float, noise: float) -> np.ndarray:
        energy = (
            ((image @ _filters(bandwidth)) ** 2)
            .reshape(setting.observers, -1, len(FREQUENCIES), len(ORIENTATIONS))
            .mean(axis=1)
        )
        energy = np.abs(energy + noise * p["additive_noise"][..., None] ** 2 * rng.normal(size=energy.shape))
        pool = energy.mean(axis=(1, 2))[:, None]
        normalised = 0.05 * energy.reshape(setting.observers, -1) / (p["saturation"] ** 2 + pool)
        return _squash(np.maximum(normalised + noise * p["unit_noise"] * rng.normal(size=normalised.shape), 0))

    def respond(_: int, trial: Columns) -> Columns:
        nonlocal usual_output, usual_response
        sign = rng.choice([-1.0, 1.0], (setting.observers, 1))
        signal = _gabor(trial["reference"] + (sign * p["tilt"])[:, 0], FREQUENCY, SPREAD, SPREAD).imag
        image = (trial["level"][:, None] * signal + trial["noise"][:, None] * rng.normal(size=signal.shape)).astype(
            np.float32
        )
        units = np.zeros_like(weights)
        units[who, np.searchsorted(locations, trial["location"]) if invariant else 0] = represent(image, 1.0, 1)
        if invariant:
            units[:, -1] = represent(image, INVARIANT_BANDWIDTH, INVARIANT_NOISE)
        drive = (
            (weights * units).sum(axis=(1, 2))[:, None]
            - p["bias_weight"] * usual_response
            + p["decision_noise"] * rng.normal(size=sign.shape)
        )
        # Feedback pushes the output toward the right answer before the weights follow it.
        output = _squash(drive + p["feedback_weight"] * sign * trial["feedback"][:, None])
        change = (p["learning_rate"] * (output - usual_output))[..., None] * units
        weights[:] += change * (1 - np.sign(change) * weights)
        usual_output = usual_output + AVERAGING * (output - usual_output)
        usual_response = usual_response + AVERAGING * (np.sign(drive) - usual_response)
        return {"correct": (np.sign(drive) == sign)[:, 0]}

    return respond
