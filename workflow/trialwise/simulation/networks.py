"""Dekker's (2021) category learner, and his two baselines for compositional tasks."""

import numpy as np
from scipy.special import expit

from trialwise.simulation.observer import Columns, Respond, Setting

HIDDEN = 64
PIXELS = np.linspace(-1.9, 1.9, 20)
# Adam's usual constants; the steps are 1 - beta.
MEAN_STEP, SQUARE_STEP, EPSILON = 0.1, 0.001, 1e-8


def category(setting: Setting) -> Respond:
    """A network sees a Gaussian bump at the stimulus's place, and learns whether `relevant` is above 0.

    Early noise is added to each pixel, late noise moves the bump, and feedback noise is the chance of a random label.
    """
    setting.need("relevant", "irrelevant", "feedback")
    p = setting.parameters(learning_rate=0.1, width=0.4, early_noise=0, late_noise=0, feedback_noise=0)
    rng, count = setting.rng, setting.observers
    inner = (rng.normal(size=(count, len(PIXELS) ** 2, HIDDEN)) * np.sqrt(2) / len(PIXELS)).astype(np.float32)
    outer = rng.normal(size=(count, HIDDEN)) * np.sqrt(2 / HIDDEN)

    def respond(_: int, trial: Columns) -> Columns:
        place = np.array([trial["relevant"], trial["irrelevant"]]) + p["late_noise"] * rng.normal(size=(2, count))
        across, along = np.exp(-(((PIXELS - place[..., None]) / p["width"][:, None]) ** 2) / 2)
        image = (across[:, :, None] * along[:, None]).reshape(count, -1)
        image = (image + p["early_noise"][:, None] * rng.normal(size=image.shape)).astype(np.float32)
        hidden = np.maximum(np.vecmat(image, inner), 0)
        output, truth = expit(np.vecdot(hidden, outer)), trial["relevant"] > 0
        label = np.where(rng.random(count) < p["feedback_noise"], rng.random(count) < 0.5, truth)
        error = (p["learning_rate"] * trial["feedback"] * (label - output))[:, None]
        for who in np.flatnonzero(trial["feedback"]):
            inner[who] += np.outer(image[who], (error[who] * outer[who] * (hidden[who] > 0)).astype(np.float32))
        outer[:] += error * hidden
        response = rng.random(count) < output
        return {"response": response, "correct": response == truth}

    return respond


def _two_hot(setting: Setting) -> np.ndarray:
    """Observers x trials x inputs: a constant, and a unit for each value of the two features."""
    setting.need("first", "second", "target_x", "target_y", "feedback")
    codes = [np.unique(setting.trials[name], return_inverse=True)[1] for name in ("first", "second")]
    return setting.by_observer(
        np.column_stack([np.ones(len(codes[0])), *(np.eye(own.max() + 1)[own] for own in codes)])
    )


def _answer(place: np.ndarray, noise: np.ndarray, rng: np.random.Generator) -> Columns:
    place = place + noise[:, None] * rng.normal(size=place.shape)
    x, y = (place / np.maximum(np.linalg.norm(place, axis=1, keepdims=True), 1)).T
    return {"response_x": x, "response_y": y}


def vector_addition(setting: Setting) -> Respond:
    """Each feature's value stands for a vector, and the response is their sum: least squares on the feedback so far."""
    inputs, p = _two_hot(setting), setting.parameters(motor_noise=0.03)
    gram = np.tile(1e-6 * np.eye(inputs.shape[2]), (setting.observers, 1, 1))
    moments = np.zeros((setting.observers, inputs.shape[2], 2))

    def respond(index: int, trial: Columns) -> Columns:
        x = inputs[:, index]
        place = np.vecmat(x, np.linalg.solve(gram, moments))
        taught = (x * trial["feedback"][:, None])[:, :, None]
        gram[:] += taught * x[:, None]
        moments[:] += taught * np.column_stack([trial["target_x"], trial["target_y"]])[:, None]
        return _answer(place, p["motor_noise"], setting.rng)

    return respond


def network(setting: Setting) -> Respond:
    """One hidden layer of sigmoid units, trained by Adam on the squared error, one trial at a time."""
    inputs, p = _two_hot(setting), setting.parameters(learning_rate=0.05, penalty=1e-4, motor_noise=0.03)
    shapes = [(inputs.shape[2], HIDDEN), (HIDDEN + 1, 2)]
    layers = [setting.rng.uniform(-1, 1, (setting.observers, *shape)) * np.sqrt(6 / sum(shape)) for shape in shapes]
    moments = [np.zeros((2, *layer.shape)) for layer in layers]
    steps = np.zeros((setting.observers, 1, 1))
    rate, penalty = p["learning_rate"][:, None, None], p["penalty"][:, None, None]

    def respond(index: int, trial: Columns) -> Columns:
        x, taught = inputs[:, index], trial["feedback"][:, None, None] > 0
        hidden = np.pad(expit(np.vecmat(x, layers[0])), ((0, 0), (0, 1)), constant_values=1)
        place = np.vecmat(hidden, layers[1])
        error = place - np.column_stack([trial["target_x"], trial["target_y"]])
        back = (np.matvec(layers[1], error) * hidden * (1 - hidden))[:, :-1]
        steps[:] += taught
        for layer, (mean, square), gradient in zip(
            layers, moments, (x[:, :, None] * back[:, None], hidden[:, :, None] * error[:, None]), strict=True
        ):
            gradient += penalty * layer
            mean += taught * MEAN_STEP * (gradient - mean)
            square += taught * SQUARE_STEP * (gradient**2 - square)
            count = np.maximum(steps, 1)
            layer -= (
                taught
                * rate
                * mean
                / (1 - (1 - MEAN_STEP) ** count)
                / (np.sqrt(square / (1 - (1 - SQUARE_STEP) ** count)) + EPSILON)
            )
        return _answer(place, p["motor_noise"], setting.rng)

    return respond
