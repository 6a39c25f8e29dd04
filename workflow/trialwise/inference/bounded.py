"""Running an analysis on scores of which some are bounds.

The analysis itself is the ordinary one. It is given stand-ins for each expression that has bounds, in a column that is
named by the expression's whole text, which `expressions.evaluate` reads in preference to evaluating it.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import StrEnum

import numpy as np
import pandas as pd

from trialwise.config import analyses as settings
from trialwise.expressions import evaluate, find_column, holds, select
from trialwise.inference import censored
from trialwise.inference.result import CannotRun, Evidence, Result, is_constant
from trialwise.inference.sample import factor
from trialwise.inference.usage import columns_of, usage
from trialwise.scores.bounds import Bounded, bounded_names, measure_bounded
from trialwise.scores.measured import of_role

FEWEST_ESTIMATES = 4
RANKS_INSTEAD = "A rank test, or Spearman's correlation, can use them."


class Treatment(StrEnum):
    """How an analysis respected bounds."""

    CENSORED = "censored"
    TIED = "tied"
    EXPECTED = "expected"


STAND_INS: dict[Treatment, Callable[[np.ndarray], np.ndarray]] = {
    Treatment.CENSORED: censored.pseudo_values,
    Treatment.EXPECTED: censored.expected_values,
}
MOST_BOUNDS = {Treatment.CENSORED: 1 / 3, Treatment.EXPECTED: 0.1}
"""The largest share of bounds for which the assumed normal tail may stand in. Ranks assume none."""
NOTES = {
    Treatment.CENSORED: "Bounds ({}) were taken as censored values of a normal distribution.",
    Treatment.TIED: "Bounds ({}) tie with every value that they cannot be ordered against.",
    Treatment.EXPECTED: "Bounds ({}) were replaced by their expected values under a censored normal distribution.",
}


@dataclass
class Prepared:
    """An analysis and its evidence, with stand-ins where there were bounds."""

    analysis: settings.Analysis
    data: Evidence
    treatment: Treatment | None = None
    bounds: int = 0
    withheld: frozenset[str] = frozenset()
    """The terms that rest on bounds which nothing can stand in for."""

    def describe(self, result: Result) -> Result:
        """A result of that analysis, saying how many bounds it rests on."""
        if result.term in self.withheld:
            return replace(has_bounds().result, analysis=result.analysis, term=result.term)
        if self.treatment is None:
            return result
        if self.treatment is Treatment.TIED and isinstance(self.analysis, settings.RankTest):
            # The test saw only the order of the values, so its estimate of their shift has no unit.
            result = replace(result, estimate=np.nan, low=np.nan, high=np.nan)
        note = f"{result.note} {NOTES[self.treatment].format(self.bounds)}".strip()
        return replace(result, bounds=self.bounds, bounds_as=self.treatment.value, note=note)


def _treatment(analysis: settings.Analysis) -> Treatment:
    is_spearman = isinstance(analysis, settings.Correlation) and analysis.method == "spearman"
    if is_spearman or isinstance(analysis, settings.RankTest):
        return Treatment.TIED
    if isinstance(analysis, settings.Contrast | settings.Ratio | settings.Anova):
        return Treatment.CENSORED
    return Treatment.EXPECTED


def has_bounds() -> CannotRun:
    return CannotRun("has_bounds", "Some values are only bounds, and this analysis has no way to respect them.")


def _too_many(bounds: int, values: int, what: str, advice: str) -> CannotRun:
    note = f"{bounds} of {values} values of {what} are only bounds, which leaves too few estimates. {advice}"
    reason = CannotRun("too_many_bounds", note.strip())
    reason.result.bounds = bounds
    return reason


def _stand_ins(score: Bounded, cells: list[pd.Series], treatment: Treatment, what: str, advice: str = "") -> pd.Series:
    """Stand-ins from a censored normal distribution for each cell of the design. A value with neither limit says
    nothing: it is left missing, but counts as a bound."""
    result = score.value.where(~score.is_bound)
    table = pd.DataFrame(score.limits, result.index, ["lower", "upper"])
    if treatment is Treatment.EXPECTED and score.is_bound.sum() > MOST_BOUNDS[treatment] * table["lower"].count():
        raise _too_many(score.is_bound.sum(), table["lower"].count(), what, advice)
    for _, cell in table.dropna().groupby(cells):
        exact = cell["lower"][cell["lower"] == cell["upper"]].to_numpy()
        if not (bounds := len(cell) - len(exact)):
            continue
        too_few = len(exact) < FEWEST_ESTIMATES or bounds > MOST_BOUNDS[Treatment.CENSORED] * len(cell)
        if too_few or is_constant(exact - exact.mean(), exact):
            raise _too_many(bounds, len(cell), what, advice)
        telling = cell[np.isfinite(cell).any(axis=1)]
        result[telling.index] = STAND_INS[treatment](telling.to_numpy())
    return result


def for_means(score: Bounded, groups: pd.Series) -> pd.Series:
    """Values whose mean in each group is the one that a t test reports. Raises CannotRun with too many bounds."""
    return _stand_ins(score, [groups], Treatment.CENSORED, "the score")


def _order(score: Bounded, analysis: settings.Analysis) -> pd.Series:
    """Scores that have the order of the values, on which a rank test's null value is still `against`."""
    limits = pd.DataFrame(score.limits, score.value.index)
    limits = limits[np.isfinite(limits).any(axis=1)]
    if not isinstance(analysis, settings.RankTest):
        return pd.Series(censored.order_scores(limits.to_numpy()), limits.index)
    if not analysis.between:
        signed = censored.signed_order_scores(limits.to_numpy() - analysis.against)
        return pd.Series(signed + analysis.against, limits.index)
    if analysis.against:
        raise has_bounds()
    return pd.Series(censored.order_scores(limits.to_numpy()), limits.index)


def _term(expression: str, scores: pd.DataFrame) -> str:
    """An expression in a form that can stand inside another."""
    return f"`{expression}`" if find_column(expression, scores.columns) else f"({expression})"


def _variables(analysis: settings.Analysis, scores: pd.DataFrame) -> dict[str, str]:
    """What each of an analysis's expressions stands for. A paired test is one of the difference, whose limits are
    narrower than those of its parts taken alone."""
    used = usage(analysis)
    variables = {expression: expression for expression in used.measured + used.covariates}
    if isinstance(analysis, settings.Contrast) and analysis.paired_with:
        difference = f"{_term(analysis.score, scores)} - {_term(analysis.paired_with, scores)}"
        variables |= {analysis.score: difference, analysis.paired_with: "0"}
    return variables


def _factors(analysis: settings.Analysis, scores: pd.DataFrame) -> dict[str, pd.Series]:
    """The labels that the analysis compares, which are missing for participants outside its `levels`."""
    between, levels = getattr(analysis, "between", None), getattr(analysis, "levels", None)
    return {name: factor(name, scores, levels if name == between else None) for name in usage(analysis).factors}


def _with_scores(analysis: settings.Analysis, data: Evidence) -> Prepared:
    with_bounds, variables = set(bounded_names(data.scores)), _variables(analysis, data.scores)
    if not with_bounds.intersection(columns_of(list(variables.values()), data.scores)):
        return Prepared(analysis, data)
    chosen, factors = select(analysis.where, data.scores), _factors(analysis, data.scores)
    bounded, present = {}, [labels.notna() for labels in factors.values()]
    for name, expression in variables.items():
        if name != expression or with_bounds.intersection(columns_of([expression], chosen)):
            bounded[name] = measure_bounded(expression, chosen)
            present.append(bounded[name].value.notna() | bounded[name].is_bound)
        else:
            present.append(evaluate(expression, chosen).notna())
    complete = pd.concat([known[chosen.index] for known in present], axis=1).all(axis=1)
    bounded = {name: score.rows(complete) for name, score in bounded.items()}
    count = int(pd.concat([score.is_bound for score in bounded.values()], axis=1).any(axis=1).sum())
    if not count:
        return Prepared(analysis, data)

    treatment = _treatment(analysis)
    whole_sample = chosen["group"] if treatment is Treatment.EXPECTED else pd.Series(0, chosen.index)
    cells = list(factors.values()) or [whole_sample]
    # The filter and the factors are settled first, since they may read a score that a stand-in is about to hide.
    columns = {name: factor(name, data.scores) for name in factors}
    for name, score in bounded.items():
        if not score.is_bound.any():
            columns[name] = score.value
        elif treatment is Treatment.TIED:
            columns[name] = _order(score, analysis)
        else:
            columns[name] = _stand_ins(score, cells, treatment, variables[name], RANKS_INSTEAD)
    scores = chosen.assign(**{name: values.reindex(chosen.index) for name, values in columns.items()})
    return Prepared(analysis.model_copy(update={"where": None}), replace(data, scores=scores), treatment, count)


def _with_sessions(analysis: settings.Latent, data: Evidence) -> Prepared:
    if data.outcome is None or "bound" not in data.sessions or data.sessions["bound"].isna().all():
        return Prepared(analysis, data)
    people, scale = select(analysis.where, data.scores)["participant"], data.outcome.scale
    roles = [analysis.role] if analysis.learning_with == "initial" else [analysis.role, analysis.learning_with]
    rows = pd.concat([of_role(data.sessions, role) for role in dict.fromkeys(roles)])
    rows = rows[rows["participant"].isin(people) & ~rows["unplanned"]]
    if not (count := int(rows["bound"].count())):
        return Prepared(analysis, data)
    score = Bounded.one_sided(data.outcome.additive(rows["value"]), rows["bound"])
    cells = [rows["session"], rows["role"], rows["group"]]
    expected = _stand_ins(score, cells, Treatment.EXPECTED, f"the sessions' {data.outcome.name}")
    values = scale.level(np.exp(expected)) if scale.multiplicative else expected
    sessions = data.sessions.assign(value=values.combine_first(data.sessions["value"]))
    return Prepared(analysis, replace(data, sessions=sessions), Treatment.EXPECTED, count)


def _with_runs(analysis: settings.Runs, data: Evidence) -> Prepared:
    if "bound" not in data.runs or data.runs["bound"].isna().all():
        return Prepared(analysis, data)
    used = data.runs[holds(analysis.first, data.runs) | holds(analysis.second, data.runs)]
    return Prepared(analysis, data, withheld=frozenset(used["participant"][used["bound"].notna()]))


def prepare(analysis: settings.Analysis, data: Evidence) -> Prepared:
    """Raises `CannotRun` where too many values are bounds."""
    if isinstance(analysis, settings.Latent):
        return _with_sessions(analysis, data)
    if isinstance(analysis, settings.Runs):
        return _with_runs(analysis, data)
    prepared = _with_scores(analysis, data)
    if prepared.treatment and isinstance(analysis, settings.RectifiedFit):
        raise has_bounds()
    return prepared
