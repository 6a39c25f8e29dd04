"""Whether a posterior sample can be trusted, and what to do when it cannot."""

import logging
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from arviz_stats.base import array_stats

from trialwise.config.project import Sampler

MAX_R_HAT, MIN_ESS = 1.01, 400
# There are hundreds of participants' parameters, so by chance alone a few would miss the limits above.
MAX_R_HAT_EACH, MIN_ESS_EACH = 1.05, 100
# Chains that disagree this much on a second attempt will not come to agree.
HOPELESS_R_HAT = 1.5
MOST_LENGTHENING = 8
FAILED = "failed_diagnostics"
ESTIMATES = ["median", "low", "high"]

log = logging.getLogger("trialwise")


def mixing(draws: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """R-hat and bulk ESS of draws that begin with chains x draws; missing for a constant."""
    flat = draws.reshape(*draws.shape[:2], -1)
    varies = np.ptp(flat, axis=(0, 1)) > 0
    r_hat, ess = np.full((2, len(varies)), np.nan)
    if varies.any():
        r_hat[varies] = array_stats.rhat(flat[..., varies], chain_axis=0, draw_axis=1)
        ess[varies] = array_stats.ess(flat[..., varies], chain_axis=0, draw_axis=1)
    return r_hat, ess


def interval(draws: np.ndarray) -> dict[str, np.ndarray]:
    """The median and central 95% of draws that begin with chains x draws."""
    return dict(zip(ESTIMATES, np.quantile(draws, [0.5, 0.025, 0.975], axis=(0, 1)), strict=True))


@dataclass
class Diagnostics:
    r_hat: float
    ess_bulk: float
    divergences: int
    participants_mix: bool = True

    @classmethod
    def of(cls, population: np.ndarray, diverging: np.ndarray, participants: np.ndarray | None = None) -> "Diagnostics":
        r_hat, ess = mixing(population)
        each_r_hat, each_ess = (r_hat, ess) if participants is None else mixing(participants)
        mixed = not ((each_r_hat > MAX_R_HAT_EACH) | (each_ess < MIN_ESS_EACH)).any()
        divergences = int(diverging.sum())
        if np.isnan(r_hat).all():  # no chain moved
            return cls(r_hat=np.inf, ess_bulk=0, divergences=divergences, participants_mix=mixed)
        return cls(r_hat=np.nanmax(r_hat), ess_bulk=np.nanmin(ess), divergences=divergences, participants_mix=mixed)

    @property
    def passed(self) -> bool:
        return bool(
            self.r_hat <= MAX_R_HAT and self.ess_bulk >= MIN_ESS and not self.divergences and self.participants_mix
        )

    @property
    def is_only_short(self) -> bool:
        """Whether the chains agree well enough that more of the same draws will do."""
        return self.r_hat <= MAX_R_HAT_EACH and not self.divergences

    def __str__(self) -> str:
        text = (
            f"largest R-hat {self.r_hat:.3f} (limit {MAX_R_HAT}), lowest bulk ESS {self.ess_bulk:.0f} (limit"
            f" {MIN_ESS}), {self.divergences} divergences"
        )
        if not self.participants_mix:
            text += ", and some participants' chains disagree"
        return text


def with_retries[T](
    attempt: Callable[[Sampler, int], tuple[T, Diagnostics]], sampler: Sampler, seed: int
) -> tuple[T, Diagnostics, Sampler]:
    """Sample until a fit passes: with smaller steps after divergences, and with more draws after poor mixing."""
    most_draws = MOST_LENGTHENING * sampler.draws
    for number in range(sampler.attempts):
        result, diagnostics = attempt(sampler, seed + number)
        if diagnostics.passed or number == sampler.attempts - 1 or (number and diagnostics.r_hat > HOPELESS_R_HAT):
            break
        log.info("%s; sampling again with more effort", diagnostics)
        mixed = diagnostics.r_hat <= MAX_R_HAT and diagnostics.ess_bulk >= MIN_ESS and diagnostics.participants_mix
        # R-hat passes reliably at about twice the least ESS.
        longer = 1 if mixed else max(2, round(2 * MIN_ESS / max(diagnostics.ess_bulk, 1)))
        more: dict[str, float] = {"draws": min(sampler.draws * longer, most_draws)}
        if not diagnostics.is_only_short or more["draws"] == sampler.draws:
            more["target_accept"] = 1 - (1 - sampler.target_accept) / (4 if diagnostics.divergences else 1.5)
            more["warmup"] = sampler.warmup * 3 // 2
        sampler = sampler.model_copy(update=more)
    return result, diagnostics, sampler


def withheld(table: pd.DataFrame) -> pd.DataFrame:
    numbers = table.columns.intersection([*ESTIMATES, "log10_bf10", "bf_is_bound", "score"])
    return table.assign(**dict.fromkeys(numbers, np.nan), status=FAILED)
