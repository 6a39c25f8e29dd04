"""A procedure's trials, before any observer answers them."""

from itertools import product
from math import ceil

import numpy as np
import pandas as pd

from trialwise.config.simulation import Cues, Phase
from trialwise.expressions import measure

MOST_REDRAWS = 50


def _order(phase: Phase, combinations: np.ndarray, rng: np.random.Generator, shape: tuple[int, int]) -> np.ndarray:
    """Sessions x trials of combination numbers, as evenly represented as the number of trials allows."""
    rounds = ceil(shape[1] / len(combinations))
    deck = rng.permuted(np.broadcast_to(np.arange(len(combinations)), (shape[0], rounds, len(combinations))), axis=2)
    chosen = rng.permuted(deck.reshape(shape[0], -1)[:, : shape[1]], axis=1)
    if phase.order == "interleaved" or not phase.factors:
        return chosen
    values = len(next(iter(phase.factors.values())))
    first = chosen // (len(combinations) // values)
    turn = (first[..., None] == np.arange(values)).cumsum(axis=1)
    key = (
        first
        if phase.order == "blocked"
        else np.take_along_axis(turn, first[..., None], axis=2)[..., 0] * values + first
    )
    return np.take_along_axis(chosen, np.argsort(key, axis=1, kind="stable"), axis=1)


def _cues(cues: Cues, table: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    """The cues' weights of evidence add up. Combinations that favour neither outcome are drawn again."""
    evidence = np.log(np.divide(cues.probabilities, np.subtract(1, cues.probabilities)))
    count = table.get("at_once", pd.Series(cues.at_once, table.index)).to_numpy()[:, None]
    shown, again = np.zeros((len(table), len(evidence))), np.ones(len(table), bool)
    for _ in range(MOST_REDRAWS):
        shown[again] = rng.permuted(np.arange(len(evidence)) < count[again], axis=1)
        again = np.abs(shown @ evidence) < 1e-9
    right = 1 / (1 + np.exp(-shown @ evidence))
    columns = {f"cue_{index + 1}": column for index, column in enumerate(shown.T)}
    return table.assign(**columns, evidence=shown @ evidence, outcome=(rng.random(len(table)) < right).astype(float))


def schedule(procedure: list[Phase], participants: int, rng: np.random.Generator) -> pd.DataFrame:
    """Every participant has as many trials, and they stand in time order. `run` numbers the factors' combinations."""
    parts, sessions, runs = [], 0, {}  # type: ignore[var-annotated]
    for number, phase in enumerate(procedure):
        combinations = np.array(list(product(*phase.factors.values())))
        chosen = _order(phase, combinations, rng, (participants * phase.sessions, phase.trials)).ravel()
        table = pd.DataFrame(combinations[chosen], columns=list(phase.factors))
        known = np.array([runs.setdefault((*phase.factors, *row), len(runs) + 1) for row in combinations])
        who, session, _ = np.unravel_index(np.arange(len(table)), (participants, phase.sessions, phase.trials))
        table = table.assign(
            participant=who,
            session=sessions + session + 1,
            phase=number + 1,
            run=known[chosen] if phase.staircase or phase.qcd else 1,
        )
        table = table.assign(**{name: rng.uniform(*ends, len(table)) for name, ends in phase.uniform.items()})
        table = _cues(phase.cues, table, rng) if phase.cues else table
        for name, formula in phase.columns.items():
            table[name] = measure(formula, table)
        parts.append(table)
        sessions += phase.sessions
    return pd.concat(parts).sort_values("participant", kind="stable").reset_index(drop=True)
