import json

import numpy as np
import pandas as pd
import pingouin
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
import yaml
from helpers import REFERENCE, analysed, result
from pytest import approx
from scipy import stats

DESIGNS = json.loads((REFERENCE / "bayesfactor.json").read_text())
WRITTEN = {
    "one_way": "{test: anova, score: y, between: a}",
    "one_way_unbalanced": "{test: anova, score: y, between: a}",
    "two_way": "{test: anova, score: y, between: [a, b]}",
    "two_way_unbalanced": "{test: anova, score: y, between: [a, b]}",
    "repeated": "{test: anova, score: 'y_{w}_1', within: {w: [1, 2, 3, 4]}}",
    "repeated_two_way": "{test: anova, score: 'y_{w}_{v}', within: {w: [1, 2, 3], v: [1, 2]}}",
    "mixed_unbalanced": "{test: anova, score: 'y_{w}_1', within: {w: [1, 2, 3]}, between: a}",
    "ancova_unbalanced": "{test: ancova, score: y, baseline: x, between: a}",
    "regression": "{test: regression, score: y, predictors: [x, z]}",
    "regression_beyond": "{test: regression, score: y, predictors: x, controlling: [a, z]}",
}


def classical(design):
    """The analysis with equal variances and no random slopes, as R's BayesFactor and statsmodels do it."""
    options = {"anova": ", variances: equal, random_slopes: false}", "ancova": ", variances: equal}", "regression": "}"}
    return WRITTEN[design][:-1] + options[yaml.safe_load(WRITTEN[design])["test"]]


def long(design):
    return pd.DataFrame(DESIGNS[design]["data"])


def wide(design):
    data = long(design)
    if "id" not in data:
        return data
    return (
        data.assign(cell="y_" + data["w"] + "_" + data["v"])
        .pivot(index=["id", "a"], columns="cell", values="y")
        .reset_index()
    )


@pytest.mark.parametrize("design", WRITTEN)
def test_bayes_factors_are_within_2_percent_of_rs_bayesfactor(design):
    expected = DESIGNS[design]["terms"].values()
    assert max(term["error"] for term in expected) < 0.005
    found = analysed(wide(design), classical(design))["log10_bf10"] * np.log(10)
    assert found.tolist() == approx([term["log_bf"] for term in expected], abs=np.log(1.02))


def test_an_unbalanced_anova_has_type_3_sums_of_squares():
    expected = sm.stats.anova_lm(smf.ols("y ~ C(a, Sum) * C(b, Sum)", long("two_way_unbalanced")).fit(), typ=3).iloc[
        1:4
    ]
    found = analysed(wide("two_way_unbalanced"), classical("two_way_unbalanced"))
    assert found[["statistic", "df", "p"]].values == approx(expected[["F", "df", "PR(>F)"]].values)


def test_repeated_measures_match_pingouin_with_its_sphericity_correction():
    expected = pingouin.rm_anova(long("repeated_two_way"), dv="y", within=["w", "v"], subject="id", effsize="np2")
    found = analysed(wide("repeated_two_way"), WRITTEN["repeated_two_way"])
    assert found[["statistic", "p", "effect_size"]].values == approx(expected[["F", "p_GG_corr", "np2"]].values)


def test_a_mixed_anova_matches_pingouin():
    data = long("mixed_unbalanced")
    balanced = data[data["id"].astype(int) <= 14]
    expected = pingouin.mixed_anova(balanced, dv="y", within="w", between="a", subject="id")
    found = analysed(
        wide("mixed_unbalanced").query("id in @balanced.id").reset_index(drop=True), classical("mixed_unbalanced")
    )
    assert found[["statistic", "df", "df_error"]].values == approx(expected[["F", "DF1", "DF2"]].values)


def test_post_hoc_tests_match_pingouin():
    expected = pingouin.pairwise_tests(long("repeated"), dv="y", within="w", subject="id", padjust="holm")
    found = analysed(wide("repeated"), WRITTEN["repeated"].replace("}}", "}, post_hoc: true}")).iloc[1:]
    assert found[["statistic", "p"]].values == approx(expected[["T", "p_corr"]].values)


def test_ancova_gives_the_baseline_adjusted_difference():
    fit = smf.ols("y ~ x + C(a, Treatment('a2'))", long("ancova_unbalanced")).fit()
    row = result(wide("ancova_unbalanced"), classical("ancova_unbalanced"))
    assert row[["estimate", "low", "high", "p"]].tolist() == approx(
        [fit.params.iloc[1], *fit.conf_int().iloc[1], fit.pvalues.iloc[1]]
    )
    assert row[["quantity", "h0", "h1"]].tolist() == ["adjusted difference, a1 minus a2", "x", "x + a"]


def test_regression_matches_statsmodels_and_its_interval_inverts_the_noncentral_f():
    fit = smf.ols("y ~ x + z", long("regression")).fit()
    row = result(wide("regression"), WRITTEN["regression"])
    assert row[["statistic", "p", "estimate"]].tolist() == approx([fit.fvalue, fit.f_pvalue, fit.rsquared])
    assert stats.ncf.cdf(fit.fvalue, 2, 27, 30 * row["high"] / (1 - row["high"])) == approx(0.025, abs=1e-4)


def test_an_empty_cell_or_a_redundant_predictor_gets_a_status():
    assert (
        result(long("two_way").query("a == 'a1' or b == 'b1'").reset_index(), WRITTEN["two_way"])["status"]
        == "empty_cells"
    )
    assert (
        result(long("regression"), "{test: regression, score: y, predictors: 2 * x, controlling: x}")["status"]
        == "undefined"
    )
