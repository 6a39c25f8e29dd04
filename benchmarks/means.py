"""Error rates of t tests and ANOVAs, on simulated scores with unequal variances, skew and small groups."""

from common import main  # isort: skip

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
from trialwise.config.analyses import Ancova, Anova, Test, TTest
from trialwise.inference.result import ALPHA, Evidence
from trialwise.inference.run import run_analyses

STUDIES = 1000
SLOW_STUDIES = 200
"""For the Bayes factors that need importance sampling."""

type Simulator = Callable[[np.random.Generator], pd.DataFrame]


def _groups(sizes: tuple[int, ...]) -> pd.Categorical:
    return pd.Categorical(np.repeat(list("abcd")[: len(sizes)], sizes))


def normal(sizes: tuple[int, ...], sds: tuple[float, ...], rng: np.random.Generator) -> pd.DataFrame:
    """Three repeated scores with equal means, which depend on a baseline x."""
    x = rng.normal(size=sum(sizes))
    noise = np.repeat(sds, sizes) * (rng.normal(size=(3, len(x))) + rng.normal(size=len(x))) / np.sqrt(2)
    scores = {f"y_{index}": 0.5 * x + values for index, values in enumerate(noise)}
    return pd.DataFrame({"group": _groups(sizes), "x": x, **scores})


def thresholds(sizes: tuple[int, ...], gain: float, first_day: float, rng: np.random.Generator) -> pd.DataFrame:
    """Log-normal thresholds (SD 0.3 in log10 units, and 0.1 for days) that fall by `gain` in every group."""
    start, first, last = rng.normal(size=(3, sum(sizes)))
    initial, final = 10 ** (0.3 * start + 0.1 * first_day * first), 10 ** (0.3 * start - gain + 0.1 * last)
    return pd.DataFrame({"group": _groups(sizes), "initial": initial, "final": final, "learning": initial - final})


def own_slopes(rng: np.random.Generator) -> pd.DataFrame:
    """Sixteen people who differ much in an effect of phase whose mean is 0."""
    level = rng.normal(size=(2, 16))
    return pd.DataFrame({f"y_{a}_{b}": rng.normal(level[a], 0.3) for a in range(2) for b in range(4)})


def _rates(cases: dict[str, tuple[Test, Simulator]], studies: int, only: str | None = None) -> None:
    rows = []
    for seed, (name, (test, simulate)) in enumerate(cases.items()):
        rng = np.random.default_rng(seed)
        for _ in range(studies):
            results = run_analyses({name: test}, Evidence(simulate(rng)))
            for _, result in results:
                term = result.term if len(results) > 1 else ""
                if only in (None, result.term):
                    bf = np.exp(result.bayes.log_bf(result.bayes.width)) if result.bayes else np.nan
                    excludes = result.effect_size_low > 0 or result.effect_size_high < 0
                    rows.append(
                        {
                            "scenario": name,
                            "term": term,
                            "p < .05": result.p < ALPHA,
                            "effect size excludes 0": excludes,
                            "BF10 > 3": bf > 3,
                            "BF10 > 10": bf > 10,
                            "withheld": np.isnan(result.p),
                        }
                    )
    rates = pd.DataFrame(rows).groupby(["scenario", "term"], sort=False).mean()
    print((100 * rates).round(1).to_string())


def unequal_variances() -> None:
    """Equal means, and a small group whose SD is three times the others'. Percentages of 1,000 studies."""
    two, three = partial(normal, (8, 24), (3, 1)), partial(normal, (8, 20, 20), (3, 1, 1))
    mixed = Anova(test="anova", score="y_{time}", within={"time": ["0", "1", "2"]}, between=["group"])
    cases: dict[str, tuple[Test, Simulator]] = {
        "t, 8 and 24": (TTest(test="t", score="y_0", between="group"), two),
        "Student's t, 8 and 24": (TTest(test="student", score="y_0", between="group"), two),
        "ANOVA, 8, 20 and 20": (Anova(test="anova", score="y_0", between=["group"]), three),
        "ANCOVA, 8 and 24": (Ancova(test="ancova", score="y_0", baseline=["x"]), two),
        "mixed ANOVA, 8 and 24": (mixed, two),
    }
    _rates(cases, STUDIES)


def skew() -> None:
    """The standard tests of raw learning, where none is learned or groups learn alike. Percentages of 1,000 studies."""
    learning = TTest(test="t", score="learning", confirmed_by="log(initial / final)")
    by_group = TTest(test="t", score="learning", between="group")
    cases: dict[str, tuple[Test, Simulator]] = {}
    for n in (4, 15, 60):
        cases[f"no learning, first day twice as noisy, n = {n}"] = learning, partial(thresholds, (n,), 0, 2)
    for sizes in ((4, 4), (8, 24), (5, 30), (4, 4, 4), (5, 10, 20), (5, 30, 30)):
        test = by_group if len(sizes) == 2 else Anova(test="anova", score="learning", between=["group"])
        cases[f"groups of {sizes}"] = test, partial(thresholds, sizes, 0.3, 1)
    cases["power: a true gain of 0.1, n = 15"] = learning, partial(thresholds, (15,), 0.1, 1)
    _rates(cases, STUDIES)


def random_slopes() -> None:
    """No mean effect of phase, in which people differ. Percentages of 200 studies."""
    within = {"phase": ["0", "1"], "place": ["0", "1", "2", "3"]}
    cases: dict[str, tuple[Test, Simulator]] = {
        name: (Anova(test="anova", score="y_{phase}_{place}", within=within, random_slopes=slopes), own_slopes)
        for name, slopes in (("random slopes", True), ("intercepts only", False))
    }
    _rates(cases, SLOW_STUDIES, only="phase")


if __name__ == "__main__":
    main([unequal_variances, skew, random_slopes], __doc__)
