"""The Bayesian statistical perceptual learning model (Lengyel, 2021, chapter 4), for orientation.

Before each trial the observer predicts the reference's context, and spreads its encoding over the orientations that it
has learned to expect there. Orientations lie on a grid of whole degrees.
"""

import numpy as np

from trialwise.simulation.observer import Columns, Respond, Setting

GRID = np.arange(180.0)
SMALLEST, LARGEST = 1, 20
"""The increments that the observer expects, in degrees."""
FIRST_DOUBT = 10.0
"""The SD, in degrees, of its first belief about each reference."""


def _apart(angle: np.ndarray) -> np.ndarray:
    return (angle + 90) % 180 - 90


def _normalised(values: np.ndarray, axis: int | tuple[int, ...] = -1) -> np.ndarray:
    return (values + 1e-300) / (values + 1e-300).sum(axis=axis, keepdims=True)


def bspl(setting: Setting, sigmoid: bool = False) -> Respond:
    setting.need("reference", "level")
    p = setting.parameters(resources=0.0085, learning_rate=0.0006, test_weight=0.6, kernel=5, known_transitions=0)
    rng, who = setting.rng, np.arange(setting.observers)
    references, context = np.unique(setting.by_observer(setting.trials["reference"]), return_inverse=True)
    size, offsets = len(references), _apart(GRID - GRID[:, None])
    # P(test | reference), for a test above it; its transpose is for one below.
    above = _normalised((offsets >= SMALLEST) & (offsets <= LARGEST)) / 2
    smoothing = _normalised(np.exp(-((offsets / p["kernel"].mean()) ** 2) / 2))
    expected = np.full((setting.observers, size, len(GRID)), 1 / len(GRID))
    means = np.tile(references.astype(float), (setting.observers, 1))
    precisions = np.full((setting.observers, size), FIRST_DOUBT**-2)
    # Transitions that were learned in an earlier task with this procedure count as so many trials.
    met = np.einsum("oti,otj->oij", np.eye(size)[context[:, :-1]], np.eye(size)[context[:, 1:]])
    transitions = 1 + p["known_transitions"][:, None, None] * _normalised(met, (1, 2))
    responsible = np.full((setting.observers, size), 1 / size)

    def respond(_: int, trial: Columns) -> Columns:
        nonlocal responsible, transitions, precisions, means, expected
        moves = responsible[:, :, None] * _normalised(transitions)
        predicted = moves.sum(axis=1)
        density = np.einsum("oj,ojs->os", predicted, expected)
        # Fisher information, in units in which `resources` is that of an even spread (equations 4.24 and 4.25).
        tail = 1 - density.cumsum(axis=1) + density / 2
        information = p["resources"][:, None] * (
            (180 * density) ** (2 / 3) * (2 * tail) ** (-1 / 3) if sigmoid else (180 * density) ** 0.5
        )
        sign = rng.choice([-1, 1], setting.observers)
        shown = np.array([trial["reference"], trial["reference"] + sign * trial["level"]])
        own = information[who, np.rint(shown).astype(int) % 180]
        seen = shown + rng.normal(size=shown.shape) / np.sqrt(own)
        of_reference, of_test = np.sqrt(information) * np.exp(-information * _apart(seen[..., None] - GRID) ** 2 / 2)

        beliefs = _normalised(
            np.exp(-(_apart(GRID - means[..., None]) ** 2) / (2 * (1 / precisions[..., None] + 0.25)))
        )
        higher, lower = of_test @ above.T, of_test @ above
        joint = _normalised(moves * np.einsum("ojs,os->oj", beliefs, of_reference * (higher + lower))[:, None], (1, 2))
        reference = np.einsum("oj,ojs->os", predicted, beliefs) * of_reference
        says_higher = np.vecdot(reference, higher) > np.vecdot(reference, lower)

        responsible, transitions = joint.sum(axis=1), transitions + joint
        precisions = precisions + responsible * own[0][:, None]
        means = means + responsible * own[0][:, None] / precisions * _apart(seen[0][:, None] - means)
        weight = p["test_weight"][:, None]
        felt = (
            (1 - weight) * _normalised(reference * (higher + lower))
            + weight * _normalised(reference @ (above + above.T) * of_test)
        ) @ smoothing
        # Equation 4.29, with the old distribution fading only as far as its context is responsible: it sums to 1.
        expected = expected + (p["learning_rate"][:, None] * responsible)[..., None] * (felt[:, None] - expected)
        # `bound` is the least threshold at the reference that the encoding allows (equations 4.26 and 4.27).
        return {"correct": says_higher == (sign > 0), "bound": own[0] ** -0.5}

    return respond
