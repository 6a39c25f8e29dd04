"""Error rate, coverage and power of the latent test, on simulated sessions that strain its assumptions."""

from common import main  # isort: skip

import time
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import special
from trialwise.config.analyses import Latent
from trialwise.inference.latent import latent
from trialwise.inference.result import CannotRun, Evidence
from trialwise.scales import Scale
from trialwise.thresholds.outcome import Outcome

STUDIES = 200
TESTS = {
    "initial": Latent(method="latent", learning_with="initial"),
    "transfer": Latent(method="latent", learning_with="untrained"),
}


@dataclass(frozen=True)
class Scenario:
    """SDs are in log10 units of threshold. Starts have an SD of 0.25, and sampling errors one of 0.05."""

    n: int = 30
    sessions: int = 5
    day: float = 0.1
    first_day: float = 1
    """The first day's SD over the others'."""
    autocorrelation: float = 0
    learning_sd: float = 0.12
    r: float = 0
    """Of learning with the start, and with generalization."""
    dropouts: float = 0
    second_group: str = ""
    """Half of the sample may be `controls`, who only take the tests, or `slow` and more variable learners."""
    log_odds: float | None = None
    """The mean at the start, which makes the outcome accuracy on 200 two-choice trials."""
    allowed_first_day: float = 2
    """The analysis's `first_day_noise`."""


def _log_thresholds(case: Scenario, rng: np.random.Generator, second: np.ndarray) -> dict[str, np.ndarray]:
    start, own, other, pace = rng.normal(size=(4, case.n, 1))
    own = case.r * start + np.sqrt(1 - case.r**2) * own
    other = case.r * own + np.sqrt(1 - case.r**2) * other
    learning, transfer = 0.25 + case.learning_sd * own, 0.1 + case.learning_sd * other
    half_life = np.exp(0.3 * pace) * case.sessions / 5
    if case.second_group == "slow":
        half_life, learning = np.where(second, 6 * half_life, half_life), np.where(second, 2 * learning, learning)
    if case.second_group == "controls":
        learning, transfer = np.where(second, 0, learning), np.where(second, 0, transfer)
    day = np.arange(case.sessions)
    progress = (1 - 0.5 ** (day / half_life)) / (1 - 0.5 ** (day[-1] / half_life))
    lasting = case.autocorrelation ** np.abs(day[:, None] - day)
    states = case.day * rng.multivariate_normal(np.zeros(len(day)), lasting, case.n)
    states[:, 0] *= case.first_day
    return {
        "trained": 0.25 * start - learning * progress + states,
        "untrained": 0.25 * start + 0.1 * rng.normal(size=start.shape) - transfer * progress + states,
    }


def simulate(case: Scenario, rng: np.random.Generator) -> Evidence:
    second = (np.arange(case.n)[:, None] % 2 == 1) & bool(case.second_group)
    person, day = np.indices((case.n, case.sessions))
    is_test = (day == 0) | (day == case.sessions - 1)
    leaves = np.where(rng.random(case.n) < case.dropouts, rng.integers(1, case.sessions, case.n), case.sessions)
    attended = (day < leaves[:, None]) & (is_test | ~second | (case.second_group != "controls"))
    parts = []
    for role, logs in _log_thresholds(case, rng, second).items():
        if case.log_odds is None:
            value, variance = 10 ** rng.normal(logs, 0.05), np.full(logs.shape, (0.05 * np.log(10)) ** 2)
        else:
            value = rng.binomial(200, 0.5 + 0.48 * special.expit(case.log_odds - 3 * logs)) / 200
            variance = value * (1 - value) / 200
        seen = attended if role == "trained" else attended & is_test
        columns = {"participant": person, "session": day, "value": value, "variance": variance}
        parts.append(pd.DataFrame({name: column[seen] for name, column in columns.items()}).assign(role=role))
    outcome = Outcome("threshold", "level", Scale())
    if case.log_odds is not None:
        outcome = Outcome("accuracy", "correct", Scale("linear", "higher"))
    sessions = pd.concat(parts, ignore_index=True).astype({"session": "category"})
    scores = pd.DataFrame({"participant": range(case.n), "group": np.where(second[:, 0], "b", "a")})
    return Evidence(scores, sessions.assign(measure=outcome.name, condition="c"), outcome=outcome)


def _rates(cases: dict[str, Scenario]) -> None:
    rows = []
    for seed, (name, case) in enumerate(cases.items()):
        rng = np.random.default_rng(seed)
        for _ in range(STUDIES):
            data = simulate(case, rng)
            for test, standard in TESTS.items():
                settings = standard.model_copy(update={"first_day_noise": case.allowed_first_day})
                began = time.process_time()
                try:
                    result = latent(settings, data)[0]
                except CannotRun as reason:
                    result = reason.result
                row = {"p < .05": result.p < 0.05, "withheld": np.isnan(result.p), "gives r": result.low <= result.high}
                row["misses r"] = result.low > case.r or result.high < case.r
                row = {key: 100 * value for key, value in row.items()}
                rows.append({"scenario": name, "test": test, **row, "ms": 1000 * (time.process_time() - began)})
    table = pd.DataFrame(rows).set_index(["scenario", "test"])
    print(table.groupby(["scenario", "test"], sort=False).mean().unstack(sort=False).round(1).to_string())
    print(table.groupby("test").mean().round(1).to_string())


def false_positives() -> None:
    """Learning is related to neither the start nor generalization. Each cell is a percentage of studies."""
    both = Scenario(first_day=2, autocorrelation=0.5)
    _rates(
        {
            "even, independent days": Scenario(),
            "first day 1.5 times as noisy": Scenario(first_day=1.5),
            "first day twice as noisy": Scenario(first_day=2, n=60),
            "the same, all learn alike": Scenario(first_day=2, learning_sd=0),
            "autocorrelated days": Scenario(autocorrelation=0.5, n=60),
            "both": both,
            "both, 3 sessions, n = 60": replace(both, sessions=3, n=60),
            "both, 8 sessions, n = 60": replace(both, sessions=8, n=60),
            "both, 4 sessions, n = 8": replace(both, sessions=4, n=8),
            "8 sessions, n = 8": Scenario(sessions=8, n=8),
            "no good or bad days": Scenario(day=0, sessions=3, n=12),
            "both, 30% drop out": replace(both, dropouts=0.3),
            "both, half are controls": replace(both, second_group="controls", n=40),
            "groups with different curves": Scenario(second_group="slow", n=60, day=0.05),
            "accuracy from 68%": Scenario(log_odds=-0.5, n=60, day=0.05),
            "accuracy from 74%": replace(both, log_odds=0),
            "accuracy from 85%": Scenario(log_odds=1, n=60, day=0.05),
        }
    )


def power() -> None:
    """Learning correlates with the start and with generalization. Each cell is a percentage of studies."""
    cases = {f"r = 0.6, n = 60, days {day}": Scenario(r=0.6, n=60, day=day) for day in (0, 0.05, 0.1)}
    cases["r = 0.6, n = 30, days 0.05"] = Scenario(r=0.6, day=0.05)
    cases["r = 0.6, n = 60, days 0.1, first 0.2"] = Scenario(r=0.6, n=60, first_day=2)
    cases["r = -0.6, n = 60, days 0.1"] = Scenario(r=-0.6, n=60)
    for day in (0.05, 0.1):
        cases[f"r = 0.6, n = 60, days {day}, first_day_noise: 1"] = Scenario(r=0.6, n=60, day=day, allowed_first_day=1)
    _rates(cases)


if __name__ == "__main__":
    main([false_positives, power], __doc__)
