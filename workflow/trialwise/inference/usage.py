"""What an analysis reads from the scores table."""

from dataclasses import dataclass, field

import pandas as pd

from trialwise.config import analyses as settings
from trialwise.inference.linear import cell_formulas
from trialwise.scores.bounds import columns_in


@dataclass
class Usage:
    """An analysis's expressions, by the part that they play."""

    measured: list[str] = field(default_factory=list)
    """What is averaged, explained or correlated, and what explains it."""
    factors: list[str] = field(default_factory=list)
    """What splits the participants into the groups that are compared."""
    covariates: list[str] = field(default_factory=list)


def usage(analysis: settings.Analysis) -> Usage:
    match analysis:
        case settings.Contrast():
            studies = analysis.studies if isinstance(analysis, settings.Combined) else None
            other_scale = analysis.confirmed_by if isinstance(analysis, settings.TTest) else None
            return Usage(_given(analysis.score, analysis.paired_with, other_scale), _given(analysis.between, studies))
        case settings.Ratio():
            return Usage([analysis.score, analysis.over])
        case settings.Anova():
            return Usage(list(cell_formulas(analysis).values()), analysis.between)
        case settings.Ancova():
            return Usage([analysis.score], [analysis.between], analysis.baseline)
        case settings.Regression():
            return Usage([analysis.score, *analysis.predictors], [], analysis.controlling)
        case settings.Correlation():
            return Usage([analysis.x, analysis.y], [], analysis.controlling)
        case settings.RectifiedFit():
            return Usage([analysis.x, analysis.y])
    return Usage()


def _given(*expressions: str | None) -> list[str]:
    return [expression for expression in expressions if expression]


def columns_of(expressions: list[str], scores: pd.DataFrame) -> list[str]:
    """The columns that some expressions read, as the table spells them."""
    return list(dict.fromkeys(name for expression in expressions for name in columns_in(expression, scores)))
