"""Tests of one mean, or of the difference of two."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from trialwise.config.analyses import Bootstrap, CauchyPrior, Combined, RankTest, Ratio, Runs, TTest
from trialwise.errors import InputError
from trialwise.expressions import holds, measure, select
from trialwise.inference.result import BayesFactor, CannotRun, Evidence, Result, is_constant, need_participants
from trialwise.inference.sample import Samples, complete, contrast_samples, factor
from trialwise.stats.bayes_t import effect_evidence
from trialwise.stats.permutation import permutation_p

ALPHA = 0.05
FEWEST_TO_RESAMPLE = 5
SMALL_GROUP, LOPSIDED = 8, 3
"""Welch's test is checked by permutation if a group is under this size, and another over this many times as large."""
TIE_DIGITS = 10
"""Values tie if they agree to this many digits of their SD."""
T_TESTS = {"": "one-sample t", "equal": "Student's t", "unequal": "Welch's t"}


def t_p(t: float, df: float, alternative: str) -> float:
    tails = {
        "two-sided": 2 * special.stdtr(df, -abs(t)),
        "greater": special.stdtr(df, -t),
        "less": special.stdtr(df, t),
    }
    return float(tails[alternative])


@dataclass
class Moments:
    """A mean or a difference of two, with its standard error."""

    estimate: float
    error: float
    df: float
    sd: float
    """What Cohen's d divides by: the pooled SD or, for Welch's test, the root of the two variances' mean."""
    variances: str
    """`equal` or `unequal`, as two samples' variances were taken to be. Empty for one sample."""

    @classmethod
    def of(cls, samples: list[np.ndarray], fewest: int = 2, welch: bool = True) -> "Moments":
        sizes = np.array([len(sample) for sample in samples])
        need_participants(sizes.min(), fewest, int(sizes.sum()) if len(sizes) > 1 else None)
        estimate = samples[0].mean() - sum(sample.mean() for sample in samples[1:])
        if is_constant(np.concatenate([sample - sample.mean() for sample in samples]), np.concatenate(samples)):
            raise CannotRun("no_variance", "The variance between participants is zero.", int(sizes.sum()), estimate)
        variances = np.array([sample.var(ddof=1) for sample in samples])
        if welch and len(samples) > 1:
            parts = variances / sizes
            df = 1 / ((parts / parts.sum()) ** 2 / (sizes - 1)).sum()
            return cls(estimate, np.sqrt(parts.sum()), df, np.sqrt(variances.mean()), "unequal")
        sd = np.sqrt(np.average(variances, weights=sizes - 1))
        return cls(estimate, sd * np.sqrt((1 / sizes).sum()), (sizes - 1).sum(), sd, "equal" if samples[1:] else "")

    @property
    def size(self) -> float:
        """The effective sample size: t is d times its root."""
        return (self.sd / self.error) ** 2

    def t(self, against: float) -> float:
        return (self.estimate - against) / self.error


def _cauchy_bayes(studies: list[Moments], against: float, prior: CauchyPrior, alternative: str) -> BayesFactor:
    """From the same t and degrees of freedom as p, so that both make the same assumption about variances."""
    log_bf = effect_evidence(
        [study.t(against) for study in studies],
        [study.size for study in studies],
        [study.df for study in studies],
        alternative,
        prior.null_interval,
        min(prior.prior_scale, 0.05),
    )
    low, high = prior.null_interval or (0, 0)
    h0 = f"δ between {low:g} and {high:g}" if prior.null_interval else "δ = 0"
    either = f"δ < {low:g} or δ > {high:g}" if prior.null_interval else "δ ≠ 0"
    h1 = {"two-sided": either, "greater": f"δ > {high:g}", "less": f"δ < {low:g}"}[alternative]
    assumed = f", {studies[0].variances} variances" if studies[0].variances else ""
    return BayesFactor(log_bf, prior.prior_scale, "δ ~ Cauchy(0, {})" + assumed, h0, h1)


def t_result(samples: Samples, against: float, alternative: str, prior: CauchyPrior, welch: bool = True) -> Result:
    moments = Moments.of(samples.values, welch=welch)
    t, df = moments.t(against), moments.df
    margin = special.stdtrit(df, 0.975) * moments.error
    effects = special.nctdtrinc(df, [0.975, 0.025], t) / np.sqrt(moments.size)
    return Result(
        analysis=T_TESTS[moments.variances],
        n=samples.n,
        missing=samples.missing,
        quantity=f"mean {samples.quantity}",
        estimate=moments.estimate,
        low=moments.estimate - margin,
        high=moments.estimate + margin,
        statistic_name="t",
        statistic=t,
        df=df,
        p=t_p(t, df, alternative),
        alternative=alternative,
        effect_size_name="d",
        effect_size=(moments.estimate - against) / moments.sd,
        effect_size_low=effects[0],
        effect_size_high=effects[1],
        note=f"Tested against {against:g}." if against else "",
        bayes=_cauchy_bayes([moments], against, prior, alternative),
    )


def _confirm_on_other_scale(test: TTest, other_score: str, result: Result, data: Evidence) -> None:
    """A noisy first day raises the mean of thresholds, which are skewed, though it leaves the mean of their logs."""
    other = test.model_copy(update={"score": other_score, "paired_with": None})
    try:
        moments = Moments.of(contrast_samples(other, data.scores).values)
    except CannotRun:
        return  # everyone changed alike on that scale, or too few have a value on it
    t = moments.t(0)
    if t * result.statistic < 0 or t_p(t, moments.df, test.alternative) >= ALPHA:
        raise CannotRun(
            "scale_dependent",
            f"Mean {test.score} changed, but {other_score} did not clearly do so. A few extreme values or one noisy"
            f" session can cause that. For the plain t test, add a test with `score: {test.score}`.",
            result.n,
        )


def confirm_by_permutation(samples: list[np.ndarray], alternative: str, seed: int, advice: str) -> None:
    """A few values from a skewed distribution often miss its long tail, and then have too low a mean and variance at
    once. Beside a much larger group, that makes Welch's test significant twice as often as it should be."""
    sizes = sorted(map(len, samples))
    if (
        sizes[0] < SMALL_GROUP
        and sizes[-1] > LOPSIDED * sizes[0]
        and permutation_p(samples, alternative, seed) >= ALPHA
    ):
        raise CannotRun(
            "skewed",
            f"With groups of {sizes[0]} and {sizes[-1]}, skew can mislead Welch's test, and a permutation test does not"
            f" confirm its result. {advice}",
            sum(sizes),
        )


def t_test(test: TTest, data: Evidence) -> list[Result]:
    samples = contrast_samples(test, data.scores)
    result = t_result(samples, test.against, test.alternative, test, test.test != "student")
    if test.confirmed_by:
        measure(test.confirmed_by, data.scores)  # a mistake in it is an error, whatever the result
        if result.p < ALPHA:
            _confirm_on_other_scale(test, test.confirmed_by, result, data)
    if result.p < ALPHA and test.between and test.test == "t":
        advice = "Use `test: mann_whitney`, or `test: welch` if the scores are known to be normal."
        shifted = [samples.values[0] - test.against, samples.values[1]]
        confirm_by_permutation(shifted, test.alternative, data.seed, advice)
    return [replace(result, analysis="paired t") if test.paired_with and not test.between else result]


def rank_test(test: RankTest, data: Evidence) -> list[Result]:
    samples = contrast_samples(test, data.scores)
    sd = Moments.of(samples.values).sd
    from trialwise.stats.ranks import rank_sum, signed_rank  # scipy.stats is slow to import

    # Rounded, so that differences which are equal on paper tie in floating point too.
    decimals = TIE_DIGITS - int(np.floor(np.log10(sd)))
    first, *second = (np.round(values, decimals) for values in (samples.values[0] - test.against, *samples.values[1:]))
    ranked = rank_sum(first, second[0], test.alternative) if second else signed_rank(first, test.alternative)
    approximate = "p and the interval are from the normal approximation, because of ties, zeros or a large sample."
    return [
        Result(
            analysis="Mann-Whitney" if second else "Wilcoxon signed-rank",
            n=samples.n,
            missing=samples.missing,
            quantity=f"Hodges-Lehmann {samples.quantity}",
            estimate=ranked.estimate + test.against,
            low=ranked.low + test.against,
            high=ranked.high + test.against,
            statistic_name="U" if second else "V",
            statistic=ranked.statistic,
            p=ranked.p,
            alternative=test.alternative,
            effect_size_name="rank-biserial r",
            effect_size=2 * ranked.statistic / ranked.most - 1,
            note="p and the interval are exact." if ranked.exact else approximate,
        )
    ]


def bootstrap(test: Bootstrap, data: Evidence) -> list[Result]:
    samples = contrast_samples(test, data.scores)
    moments = Moments.of(samples.values, FEWEST_TO_RESAMPLE)
    rng = np.random.default_rng(data.seed)
    batches = []
    for batch in np.array_split(np.arange(test.resamples), 1 + test.resamples * samples.n // 2_000_000):
        draws = [rng.choice(values - values.mean(), (len(batch), len(values))) for values in samples.values]
        shift = draws[0].mean(axis=1) - sum(draw.mean(axis=1) for draw in draws[1:])
        error = np.sqrt(sum(draw.var(axis=1, ddof=1) / draw.shape[1] for draw in draws))
        batches.append(shift / np.maximum(error, 1e-9 * moments.error))
    null = np.concatenate(batches)
    t = (moments.estimate - test.against) / moments.error
    # The two-sided test is symmetric, as is the interval, so that they agree.
    beyond = {"two-sided": np.abs(null) >= abs(t), "greater": null >= t, "less": null <= t}[test.alternative]
    margin = np.quantile(np.abs(null), 0.95) * moments.error
    return [
        replace(
            t_result(samples, test.against, test.alternative, CauchyPrior()),
            analysis="bootstrap t",
            low=moments.estimate - margin,
            high=moments.estimate + margin,
            df=np.nan,
            p=(1 + beyond.sum()) / (1 + test.resamples),
            note=f"{test.resamples} resamples, seed {data.seed}.",
            bayes=None,
        )
    ]


def ratio(test: Ratio, data: Evidence) -> list[Result]:
    chosen = select(test.where, data.scores)
    table, missing = complete({"top": measure(test.score, chosen), "bottom": measure(test.over, chosen)}, chosen.index)
    need_participants(n := len(table), 3)
    top, bottom = table.mean()
    (tt, tb), (_, bb) = special.stdtrit(n - 1, 0.975) ** 2 * table.cov().to_numpy() / n
    if bottom**2 <= bb:
        raise CannotRun(
            "unbounded", f"Mean {test.over} is not clearly different from 0, so the ratio has no bounds.", n
        )
    reach = np.sqrt(max((top * bottom - tb) ** 2 - (bottom**2 - bb) * (top**2 - tt), 0))
    low, high = (top * bottom - tb + np.array([-reach, reach])) / (bottom**2 - bb)
    quantity = f"mean {test.score} / mean {test.over}"
    return [
        Result("ratio of means", n=n, missing=missing, quantity=quantity, estimate=top / bottom, low=low, high=high)
    ]


def combined(test: Combined, data: Evidence) -> list[Result]:
    """The estimate is the fixed-effect mean of the studies' d, and p is Stouffer's, weighted by their sizes."""
    study = factor(test.studies, data.scores)
    contrast_samples(test, data.scores)
    present = study[select(test.where, data.scores).index].dropna().unique()
    parts = [contrast_samples(test, data.scores[study == label]) for label in present]
    if len(parts) < 2:
        raise CannotRun("too_few_studies", f"This needs two values of {test.studies}.")
    moments = [Moments.of(part.values, 3, welch=test.variances == "unequal") for part in parts]
    size, df, t = np.array([(m.size, m.df, m.t(test.against)) for m in moments]).T
    d = t / np.sqrt(size) * (1 - 3 / (4 * df - 1))
    estimate = np.average(d, weights=size)
    margin = special.ndtri(0.975) * np.sqrt(size**2 @ (1 / size + estimate**2 / (2 * df))) / size.sum()
    z = np.sqrt(size / size.sum()) @ (-np.sign(t) * special.ndtri(special.stdtr(df, -np.abs(t)).clip(1e-300)))
    return [
        Result(
            analysis="shared effect",
            n=sum(part.n for part in parts),
            missing=sum(part.missing for part in parts),
            quantity=f"Hedges' g of {parts[0].quantity}, over {len(parts)} studies",
            estimate=estimate,
            low=estimate - margin,
            high=estimate + margin,
            statistic_name="z",
            statistic=z,
            p=t_p(z, np.inf, test.alternative),
            alternative=test.alternative,
            bayes=_cauchy_bayes(moments, test.against, test, test.alternative),
        )
    ]


def runs(test: Runs, data: Evidence) -> list[Result]:
    if data.outcome is None or data.runs.empty:
        raise InputError("this needs staircases, or an outcome other than thresholds, with `run` mapped.")
    first, second = holds(test.first, data.runs), holds(test.second, data.runs)
    if (first & second).any():
        raise InputError("`first` and `second` must pick different runs.")
    values = data.outcome.additive(data.runs["value"])
    quantity = f"{'log ' * data.outcome.scale.multiplicative}{data.outcome.name}, ({test.first}) minus ({test.second})"
    results = []
    for participant in select(test.where, data.scores)["participant"]:
        own = data.runs["participant"] == participant
        samples = Samples([values[own & first].to_numpy(), values[own & second].to_numpy()], quantity, 0)
        try:
            result = t_result(samples, 0, test.alternative, test)
        except CannotRun:
            result = Result(status="too_few_runs", n=samples.n, note="This needs two differing runs on each side.")
        note = result.note or "n counts runs. The result holds for this participant in these sessions."
        results.append(replace(result, analysis="Welch's t over runs", term=participant, note=note))
    return results
