"""ANOVA, ANCOVA and regression, each with a default Bayes factor."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from itertools import combinations, product

import numpy as np
import pandas as pd
from scipy import linalg, stats

from trialwise.config.analyses import MEDIUM, Ancova, Anova, CauchyPrior, Regression
from trialwise.expressions import evaluate, measure, select
from trialwise.inference import bounded
from trialwise.inference.citation import Work
from trialwise.inference.definition import Definition
from trialwise.inference.f_tests import classical_test, least_squares, welch_test
from trialwise.inference.kinds import Kind
from trialwise.inference.means import confirm_by_permutation, t_result
from trialwise.inference.result import ALPHA, BayesFactor, CannotRun, Evidence, Result, need_participants
from trialwise.inference.sample import (
    Samples,
    complete,
    covariate_basis,
    covariate_names,
    factor,
    is_labels,
    noting_redundant,
    residuals,
)
from trialwise.inference.usage import Usage
from trialwise.stats.bayes_linear import Term, covariate_columns, factor_columns, log_bf_linear
from trialwise.tables import slug

FACTOR_SCALE, SLOPE_SCALE = 0.5, MEDIUM / 2
MAX_CELLS = 100
WELCH_PRIOR = "JZS, fixed effects r = {}, unequal variances"
WELCH_METHODS = (
    "Welch's *F* tests gave each group its own variance [@welch1951], in the general form of the test"
    " [@johansen1980], and their Bayes factors come from the likelihood of *F* [@johnson2005]."
)


def _jzs(log_bf: Callable[[float], float], width: float, prior: str, h0: str, h1: str) -> BayesFactor:
    return BayesFactor(log_bf=log_bf, width=width, prior=prior, h0=h0, h1=h1, citation="rouder2012")


def _codes(values: pd.Series) -> np.ndarray:
    return values.astype("category").cat.remove_unused_categories().cat.codes.to_numpy(int)


def _subsets(names: list[str]) -> list[tuple[str, ...]]:
    return [subset for size in range(len(names) + 1) for subset in combinations(names, size)]


def _random_effects(test: Anova, within: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """What participants differ in: their mean and, with random slopes, each within-participant effect but the highest
    interaction, which one score per cell cannot tell from error (van den Bergh, Wagenmakers & Aust, 2023)."""
    if not within:
        return {}
    effects = {"participant": np.ones((len(next(iter(within.values()))), 1))}
    if test.random_slopes:
        for names in _subsets(list(within))[1:-1]:
            effects[":".join(["participant", *names])] = factor_columns(*(within[name] for name in names))
    return effects


def cell_formulas(test: Anova) -> dict[tuple[str, ...], str]:
    """Each combination of the within-participant levels, with its score."""
    formulas = {}
    for cell in product(*test.within.values()):
        formulas[cell] = test.score
        for name, level in zip(test.within, cell, strict=True):
            formulas[cell] = formulas[cell].replace(f"{{{name}}}", slug(level))
    return formulas


def anova(test: Anova, data: Evidence) -> list[Result]:
    chosen, formulas = select(test.where, data.scores), cell_formulas(test)
    columns = {f" {index}": measure(formula, chosen) for index, formula in enumerate(formulas.values())}
    table, missing = complete(columns | {name: factor(name, data.scores) for name in test.between}, chosen.index)
    wide, between, cells = (
        table[list(columns)],
        table[test.between],
        pd.DataFrame(list(formulas), columns=list(test.within)),
    )
    y, (n, repeats) = wide.to_numpy(), wide.shape
    codes = {name: _codes(values) for name, values in between.items()}
    groups = int(np.prod([values.nunique() for _, values in between.items()]))
    need_participants(n, groups + 2)
    if groups * repeats > MAX_CELLS:
        raise CannotRun("too_many_cells", f"An ANOVA may have at most {MAX_CELLS} cells.", n)
    if codes and (len(between.drop_duplicates()) < groups or (between.nunique() < 2).any()):
        raise CannotRun("empty_cells", "Each factor needs two levels, and each combination of them a participant.", n)
    of_people = {
        s: factor_columns(*(codes[name] for name in s)) if s else np.ones((n, 1)) for s in _subsets(test.between)
    }
    within = {name: pd.factorize(values)[0] for name, values in cells.items()}
    long = {name: np.repeat(c, repeats) for name, c in codes.items()} | {
        name: np.tile(c, n) for name, c in within.items()
    }
    effects = _subsets(list(long))[1:]

    random = _random_effects(test, within)
    welch = bool(test.between) and test.variances == "unequal"
    analysis = "Welch's ANOVA" if welch else "ANOVA"

    @cache
    def model(terms: tuple[tuple[str, ...], ...], scale: float) -> float:
        fixed = [Term(factor_columns(*(long[name] for name in term)), scale) for term in terms]
        return log_bf_linear(y.ravel(), fixed, list(random.values()))

    def log_bf(effect: tuple[str, ...], rest: tuple[tuple[str, ...], ...], scale: float) -> float:
        return model(tuple(term for term in effects if term == effect or term in rest), scale) - model(rest, scale)

    results = []
    for effect in effects:
        term = ":".join(effect)
        people, repeated = tuple(f for f in effect if f in codes), [within[f] for f in effect if f in within]
        contrasts = linalg.orth(factor_columns(*repeated)) if repeated else np.ones((repeats, 1))
        others = np.column_stack([np.empty((n, 0)), *(x for subset, x in of_people.items() if subset != people)])
        if welch:
            group = np.unique(np.column_stack(list(codes.values())), axis=0, return_inverse=True)[1]
            result, found = welch_test(y @ contrasts, others, of_people[people], group)
            if result.p < ALPHA and len(effects) == 1:
                advice = "Test a less skewed score, such as a log, or compare pairs with `test: mann_whitney`."
                confirm_by_permutation([y[group == code, 0] for code in range(groups)], "two-sided", data.seed, advice)
            bayes = _jzs(found.log_bf, test.prior_scale, WELCH_PRIOR, f"no effect of {term}", f"effect of {term}")
        else:
            result = classical_test(y @ contrasts, others, of_people[people])
            rest = tuple(other for other in effects if not set(effect) <= set(other))
            h0 = " + ".join([*(":".join(other) for other in rest), *random]) or "intercept"
            prior = "JZS, fixed effects r = {}, participants r = 1" if random else "JZS, fixed effects r = {}"
            bayes = _jzs(partial(log_bf, effect, rest), test.prior_scale, prior, h0, f"{h0} + {term}")
        results.append(replace(result, analysis=analysis, term=term, missing=missing, bayes=bayes))
    return results + (_post_hoc(wide, between, cells, missing, welch) if test.post_hoc else [])


def _post_hoc(
    wide: pd.DataFrame, between: pd.DataFrame, cells: pd.DataFrame, missing: int, welch: bool
) -> list[Result]:
    from statsmodels.stats.multitest import multipletests

    results = []
    for name in [*between, *cells]:
        if name in cells:
            means = {
                level: wide.loc[:, (cells[name] == level).to_numpy()].mean(axis=1).to_numpy()
                for level in cells[name].unique()
            }
        else:
            means = {level: own.to_numpy() for level, own in wide.mean(axis=1).groupby(between[name])}
        between_groups = "Welch's t" if welch else "Student's t"
        kind = "paired t" if name in cells else between_groups
        family = []
        for a, b in combinations(means, 2):
            samples = Samples(
                [means[a] - means[b]] if name in cells else [means[a], means[b]], f"{a} minus {b}", missing
            )
            try:
                result = t_result(samples, 0, "two-sided", CauchyPrior(), welch)
            except CannotRun as reason:
                result = reason.result
            family.append(
                replace(
                    result,
                    analysis=f"post-hoc {kind}",
                    is_post_hoc=True,
                    term=f"{name}: {a} vs {b}",
                )
            )
        adjusted = multipletests(np.nan_to_num([result.p for result in family], nan=1), method="holm")[1]
        note = "p is Holm-adjusted within this factor; the interval and the Bayes factor are not."
        results += [
            r if np.isnan(r.p) else replace(r, p=p, p_uncorrected=r.p, note=note)
            for r, p in zip(family, adjusted, strict=True)
        ]
    return results


def _anova_methods(test: Anova, data: Evidence) -> list[str]:
    if test.between and test.variances == "unequal":
        sentences = [WELCH_METHODS]
        if any(len(levels) > 2 for levels in test.within.values()):
            sentences.append(
                "In mixed designs, effects of a repeated factor with more than two levels were tested by Box's"
                " approximation, which assumes neither sphericity nor equal covariances [@brunner1997]."
            )
        return sentences
    sentences = ["Classical ANOVAs used type III sums of squares."] if test.between else []
    if any(len(levels) > 2 for levels in test.within.values()):
        sentences.append("Classical tests of repeated measures had Greenhouse-Geisser corrections.")
    if len(test.within) > 1 and test.random_slopes:
        sentences.append(
            "Where an ANOVA had random slopes, the models behind its Bayes factors had them for every"
            " within-participant effect but the highest interaction [@vandenbergh2023]."
        )
    elif len(test.within) > 1:
        sentences.append("Where an ANOVA had no random slopes, participants differed only in their intercepts.")
    return sentences


ANOVA = Definition(
    settings=Anova,
    run=anova,
    reads=lambda test: Usage(measured=list(cell_formulas(test).values()), factors=test.between),
    bounds=bounded.as_censored,
    methods=_anova_methods,
    works={
        "brunner1997": Work(
            authors="Brunner, E.; Dette, H.; Munk, A.",
            year=1997,
            title="Box-type approximations in nonparametric factorial designs",
            journal="Journal of the American Statistical Association",
            volume="92",
            pages="1494-1502",
        ),
        "vandenbergh2023": Work(
            authors="van den Bergh, D.; Wagenmakers, E.-J.; Aust, F.",
            year=2023,
            title="Bayesian repeated-measures analysis of variance: An updated methodology implemented in JASP",
            journal="Advances in Methods and Practices in Psychological Science",
            volume="6",
            pages="25152459231168024",
        ),
    },
)


def _terms(columns: pd.DataFrame, factor_scale: float, slope_scale: float) -> list[Term]:
    """A term for each factor, and one for all numeric columns together, as R's BayesFactor has it."""
    numeric = columns[[name for name, values in columns.items() if not is_labels(values)]]
    factors = [Term(factor_columns(_codes(values)), factor_scale) for _, values in columns.items() if is_labels(values)]
    return factors + ([Term(covariate_columns(numeric.to_numpy()), slope_scale)] if numeric.shape[1] else [])


def _added(y: pd.Series, covariates: pd.DataFrame, tested: pd.DataFrame, scale: float, welch: bool = False) -> Result:
    """What some columns explain beyond the covariates. With one degree of freedom, the estimate is its coefficient.

    With `welch`, the one tested column holds groups, which may differ in variance.
    """
    need_participants(len(y), 3)
    basis, redundant = covariate_basis(covariates)
    covariates = covariates.drop(columns=redundant)
    full, useless = covariate_basis(pd.concat([covariates, tested], axis=1))
    need_participants(len(y), max(full.shape[1], basis.shape[1] + tested.shape[1]) + 2)
    first = tested.iloc[:, 0]
    if useless or (welch and full.shape[1] < basis.shape[1] + first.nunique() - 1):
        name = useless[0] if useless else f"Part of {first.name}"
        raise CannotRun("undefined", f"{name} is constant, or follows from the other columns.", len(y))
    if welch:
        result, found = welch_test(y.to_numpy()[:, None], basis, factor_columns(_codes(first)), _codes(first))
    else:
        result = classical_test(y.to_numpy()[:, None], basis, full[:, basis.shape[1] :])
    if result.df == 1:
        levels = first.cat.remove_unused_categories().cat.categories if is_labels(first) else None
        x = residuals((first if levels is None else first == levels[0]).to_numpy(float), basis)
        if welch:
            estimate = x @ y.to_numpy() / (x @ x)
            # The difference of two groups is √2 times the coefficient of their orthonormal contrast.
            low, high = stats.t.interval(1 - ALPHA, result.df_error, estimate, np.sqrt(2 * found.covariance.item()))
        else:
            length = np.linalg.norm(x)  # fitted at length 1, so that the predictor's unit costs no precision
            fit = least_squares(y.to_numpy(), np.column_stack([x / length, basis]))
            estimate, (low, high) = fit.params[0] / length, fit.conf_int(ALPHA)[0] / length
        quantity = f"slope on {first.name}" if levels is None else f"adjusted difference, {' minus '.join(levels)}"
        result = replace(result, quantity=quantity, estimate_kind=Kind.PLAIN, estimate=estimate, low=low, high=high)

    def log_bf(width: float) -> float:
        factor_scale = width if is_labels(first) else FACTOR_SCALE
        slope_scale = SLOPE_SCALE if is_labels(first) else width
        models = (pd.concat([covariates, tested], axis=1), covariates)
        with_tested, without = (
            log_bf_linear(y.to_numpy(), _terms(columns, factor_scale, slope_scale)) for columns in models
        )
        return with_tested - without

    h0 = " + ".join(covariates) or "intercept"
    h1 = " + ".join([h0, *tested])
    if welch:
        bayes = _jzs(found.log_bf, scale, WELCH_PRIOR, h0, h1)
    elif is_labels(first):
        bayes = _jzs(log_bf, scale, f"JZS, factors r = {{}}, slopes r = {SLOPE_SCALE:.3g}", h0, h1)
    else:
        bayes = _jzs(log_bf, scale, f"JZS, slopes r = {{}}, factors r = {FACTOR_SCALE}", h0, h1)
    return noting_redundant(replace(result, bayes=bayes), redundant)


def ancova(test: Ancova, data: Evidence) -> list[Result]:
    groups = factor(test.between, data.scores, test.levels)
    chosen = select(test.where, data.scores[groups.notna()] if test.levels else data.scores)
    columns = {name: evaluate(name, chosen) for name in test.baseline}
    table, missing = complete({" y": measure(test.score, chosen), **columns, " group": groups}, chosen.index)
    welch = test.variances == "unequal"
    result = _added(table[" y"], table[list(columns)], table[" group"].to_frame(test.between), test.prior_scale, welch)
    return [replace(result, analysis="Welch's ANCOVA" if welch else "ANCOVA", missing=missing)]


ANCOVA = Definition(
    settings=Ancova,
    run=ancova,
    reads=lambda test: Usage(
        measured=[test.score],
        factors=[test.between],
        covariates=test.baseline,
        levels={test.between: test.levels} if test.levels else {},
    ),
    bounds=bounded.as_expected,
    methods=lambda test, data: [WELCH_METHODS] if test.variances == "unequal" else [],
)


def regression(test: Regression, data: Evidence) -> list[Result]:
    chosen = select(test.where, data.scores)
    covariates = {
        name: evaluate(name, chosen) for name in covariate_names(test.controlling, test.adjust_for_group, chosen)
    }
    predictors = {name: measure(name, chosen) for name in test.predictors}
    table, missing = complete({" y": measure(test.score, chosen), **covariates, **predictors}, chosen.index)
    result = _added(
        table[" y"], table[[n for n in covariates if n not in predictors]], table[list(predictors)], test.prior_scale
    )
    return [replace(result, analysis="regression", missing=missing)]


REGRESSION = Definition(
    settings=Regression,
    run=regression,
    reads=lambda test: Usage(measured=[test.score, *test.predictors], covariates=test.controlling),
    bounds=bounded.as_expected,
    methods=lambda test, data: [],
)
