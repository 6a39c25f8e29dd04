"""ANOVA, ANCOVA and regression, each with a default Bayes factor."""

from dataclasses import replace
from functools import cache, partial
from itertools import combinations, product

import numpy as np
import pandas as pd
from scipy import linalg, special

from trialwise.config.analyses import MEDIUM, Ancova, Anova, CauchyPrior, Regression
from trialwise.expressions import evaluate, measure, select
from trialwise.inference.means import ALPHA, confirm_by_permutation, t_result
from trialwise.inference.result import BayesFactor, CannotRun, Evidence, Result, is_constant, need_participants
from trialwise.inference.sample import (
    Samples,
    complete,
    covariate_basis,
    covariate_names,
    factor,
    is_labels,
    redundancy_note,
    residuals,
)
from trialwise.stats.bayes_linear import Term, covariate_columns, factor_columns, log_bf_linear
from trialwise.stats.welch import WelchF, welch_f
from trialwise.tables import slug

FACTOR_SCALE, SLOPE_SCALE = 0.5, MEDIUM / 2
MAX_CELLS = 100
WELCH_PRIOR = "JZS, fixed effects r = {}, unequal variances"


def _codes(values: pd.Series) -> np.ndarray:
    return values.astype("category").cat.remove_unused_categories().cat.codes.to_numpy(int)


def _subsets(names: list[str]) -> list[tuple[str, ...]]:
    return [subset for size in range(len(names) + 1) for subset in combinations(names, size)]


def _f_result(n: int, f: float, dfs: tuple[float, float], full_dfs: tuple[float, float]) -> Result:
    """An F test with partial η², whose interval inverts the noncentral F distribution.

    `dfs` are the test's degrees of freedom, and `full_dfs` what they would be with equal variances and sphericity.
    """
    (df, df_error), (full_df, full_df_error) = dfs, full_dfs
    noncentrality = [
        special.ncfdtrinc(df, df_error, q, f) * full_df / df if special.fdtr(df, df_error, f) > q else 0
        for q in (0.975, 0.025)
    ]
    low, high = (value / (value + full_df + full_df_error + 1) for value in noncentrality)
    size = f * full_df / (f * full_df + full_df_error)
    return Result(
        n=n,
        quantity="partial η²",
        estimate=size,
        low=low,
        high=high,
        statistic_name="F",
        statistic=f,
        df=df,
        df_error=df_error,
        p=special.fdtrc(df, df_error, f),
        effect_size_name="partial η²",
        effect_size=size,
        effect_size_low=low,
        effect_size_high=high,
    )


def _f_test(y: np.ndarray, others: np.ndarray, tested: np.ndarray) -> tuple[Result, np.ndarray]:
    """The F test of some columns beside others, summed over the columns of y; and the residuals."""
    reduced = residuals(y, linalg.orth(others)) if others.size else y
    error = residuals(y, linalg.orth(np.column_stack([others, tested])))
    if is_constant(error, y):
        raise CannotRun("no_variance", "The model leaves no variance between participants.", len(y))
    df, df_error = y.shape[1] * tested.shape[1], y.shape[1] * (len(y) - others.shape[1] - tested.shape[1])
    f = (((reduced - error) ** 2).sum() / df) / ((error**2).sum() / df_error)
    return _f_result(len(y), f, (df, df_error), (df, df_error)), error


def _welch_test(y: np.ndarray, others: np.ndarray, tested: np.ndarray, groups: np.ndarray) -> tuple[Result, WelchF]:
    """The same test where each group has a variance of its own."""
    classical, _ = _f_test(y, others, tested)
    advice = "With `variances: equal`, the groups share one."
    if np.bincount(groups).min() < 2:
        raise CannotRun("too_few_participants", f"Each group needs 2 participants for its variance. {advice}", len(y))
    try:
        welch = welch_f(y, others, tested, groups)
    except np.linalg.LinAlgError as error:
        raise CannotRun(
            "no_variance", f"Some groups have no variance between participants. {advice}", len(y)
        ) from error
    return _f_result(len(y), welch.f, (welch.df, welch.df_error), (classical.df, classical.df_error)), welch


def _sphericity_corrected(y: np.ndarray, others: np.ndarray, tested: np.ndarray) -> Result:
    result, error = _f_test(y, others, tested)
    if y.shape[1] == 1:
        return result
    spread = error.T @ error
    epsilon = np.trace(spread) ** 2 / (len(spread) * (spread**2).sum())
    corrected = special.fdtrc(epsilon * result.df, epsilon * result.df_error, result.statistic)
    return replace(result, p=corrected, p_uncorrected=result.p, note=f"p is Greenhouse-Geisser's, ε = {epsilon:.3f}.")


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
            result, found = _welch_test(y @ contrasts, others, of_people[people], group)
            if result.p < ALPHA and len(effects) == 1:
                advice = "Test a less skewed score, such as a log, or compare pairs with `test: mann_whitney`."
                confirm_by_permutation([y[group == code, 0] for code in range(groups)], "two-sided", data.seed, advice)
            bayes = BayesFactor(
                found.log_bf, test.prior_scale, WELCH_PRIOR, f"no effect of {term}", f"effect of {term}"
            )
        else:
            result = _sphericity_corrected(y @ contrasts, others, of_people[people])
            rest = tuple(other for other in effects if not set(effect) <= set(other))
            h0 = " + ".join([*(":".join(other) for other in rest), *random]) or "intercept"
            prior = "JZS, fixed effects r = {}, participants r = 1" if random else "JZS, fixed effects r = {}"
            bayes = BayesFactor(partial(log_bf, effect, rest), test.prior_scale, prior, h0, f"{h0} + {term}")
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


def _terms(columns: pd.DataFrame, scales: dict[bool, float]) -> list[Term]:
    """A term for each factor, and one for all numeric columns together, as R's BayesFactor has it."""
    numeric = columns[[name for name, values in columns.items() if not is_labels(values)]]
    factors = [Term(factor_columns(_codes(values)), scales[True]) for _, values in columns.items() if is_labels(values)]
    return factors + ([Term(covariate_columns(numeric.to_numpy()), scales[False])] if numeric.shape[1] else [])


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
        result, found = _welch_test(y.to_numpy()[:, None], basis, factor_columns(_codes(first)), _codes(first))
    else:
        result, error = _f_test(y.to_numpy()[:, None], basis, full[:, basis.shape[1] :])
    if result.df == 1:
        levels = first.cat.remove_unused_categories().cat.categories if is_labels(first) else None
        x = residuals((first if levels is None else first == levels[0]).to_numpy(float), basis)
        estimate = x @ y.to_numpy() / (x @ x)
        # The difference of two groups is √2 times the coefficient of their orthonormal contrast.
        variance = 2 * found.covariance.item() if welch else (error**2).sum() / result.df_error / (x @ x)
        margin = special.stdtrit(result.df_error, 0.975) * np.sqrt(variance)
        quantity = f"slope on {first.name}" if levels is None else f"adjusted difference, {' minus '.join(levels)}"
        result = replace(result, quantity=quantity, estimate=estimate, low=estimate - margin, high=estimate + margin)

    def log_bf(width: float) -> float:
        scales = {True: FACTOR_SCALE, False: SLOPE_SCALE} | {is_labels(first): width}
        models = (pd.concat([covariates, tested], axis=1), covariates)
        with_tested, without = (log_bf_linear(y.to_numpy(), _terms(columns, scales)) for columns in models)
        return with_tested - without

    h0 = " + ".join(covariates) or "intercept"
    h1 = " + ".join([h0, *tested])
    if welch:
        bayes = BayesFactor(found.log_bf, scale, WELCH_PRIOR, h0, h1)
    elif is_labels(first):
        bayes = BayesFactor(log_bf, scale, f"JZS, factors r = {{}}, slopes r = {SLOPE_SCALE:.3g}", h0, h1)
    else:
        bayes = BayesFactor(log_bf, scale, f"JZS, slopes r = {{}}, factors r = {FACTOR_SCALE}", h0, h1)
    return replace(result, note=redundancy_note(redundant), bayes=bayes)


def ancova(test: Ancova, data: Evidence) -> list[Result]:
    groups = factor(test.between, data.scores, test.levels)
    chosen = select(test.where, data.scores[groups.notna()] if test.levels else data.scores)
    columns = {name: evaluate(name, chosen) for name in test.baseline}
    table, missing = complete({" y": measure(test.score, chosen), **columns, " group": groups}, chosen.index)
    welch = test.variances == "unequal"
    result = _added(table[" y"], table[list(columns)], table[" group"].to_frame(test.between), test.prior_scale, welch)
    return [replace(result, analysis="Welch's ANCOVA" if welch else "ANCOVA", missing=missing)]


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
