"""Tests and correlations of scores of which some are bounds. All data are simulated."""

import numpy as np
import pandas as pd
import pytest
from helpers import analysed, correlation, measured, result
from hypothesis import given
from hypothesis import strategies as st
from known_observers import constant_stimuli
from pytest import approx
from scipy import stats
from trialwise.config.analyses import Latent
from trialwise.inference import censored
from trialwise.inference.run import analyse

VALUES = np.random.default_rng(0).normal(1, 1, 40)


def capped(values, cap, name="y"):
    """Columns for a score that is known only to be at least `cap` where it is above it."""
    above = np.where(values > cap, 1, np.nan)
    return {name: np.minimum(values, cap), f"{name}.at_least": cap * above, f"{name}.at_most": np.inf * above}


def scipy_fit(values, cap):
    return stats.norm.fit(stats.CensoredData.right_censored(np.minimum(values, cap), values > cap))


def test_a_mean_with_bounds_is_scipys_censored_normal_mean():
    found = result(capped(VALUES, 1.6), "{score: y}")
    assert found["estimate"] == approx(scipy_fit(VALUES, 1.6)[0], abs=1e-3)
    assert (found["n"], found["bounds"]) == (40, (VALUES > 1.6).sum())


def test_each_group_has_its_own_censored_distribution():
    values = np.concatenate([VALUES, 3 * VALUES - 3])
    found = result(capped(values, 1.6) | {"group": np.repeat(["a", "b"], 40)}, "{score: y, between: group}")
    assert found["estimate"] == approx(scipy_fit(VALUES, 1.6)[0] - scipy_fit(values[40:], 1.6)[0], abs=1e-3)


def test_a_paired_test_is_the_test_of_the_bounded_difference():
    columns = capped(VALUES, 1.6) | {"x": VALUES[::-1] / 2}
    paired = result(columns, "{score: x, paired_with: y, where: y > -0.5}")
    assert paired["p"] == approx(result(columns, "{score: x - y, where: y > -0.5}")["p"])
    assert paired["n"] == (VALUES > -0.5).sum() and paired["bounds"] > 0


def test_the_censored_t_test_holds_its_error_rate_where_taking_bounds_as_values_does_not():
    samples = np.random.default_rng(1).normal(size=(600, 30))
    limits = np.stack([samples.clip(max=0.7), np.where(samples > 0.7, np.inf, samples)], axis=-1)
    stand_ins = [censored.pseudo_values(own) for own in limits]
    assert 0.025 < (stats.ttest_1samp(stand_ins, 0, axis=1).pvalue < 0.05).mean() < 0.065
    assert (stats.ttest_1samp(limits[..., 0], 0, axis=1).pvalue < 0.05).mean() > 0.09


@given(st.lists(st.integers(-9, 9).filter(bool), min_size=5, max_size=20).filter(lambda values: len(set(values)) > 2))
def test_without_bounds_the_stand_ins_are_the_values_and_their_ranks(values):
    limits = np.column_stack([values, values]).astype(float)
    assert censored.pseudo_values(limits) == approx(values, abs=1e-8)
    assert censored.order_scores(limits) == approx(stats.rankdata(values))
    assert censored.signed_order_scores(limits) == approx(np.sign(values) * stats.rankdata(np.abs(values)))


def test_rank_tests_tie_the_bounds_above_every_estimate():
    columns, tied = capped(VALUES, 1) | {"group": ["a", "b"] * 20, "x": VALUES**2}, np.minimum(VALUES, 1 + 1e-6)
    between = result(columns, "{test: mann_whitney, score: y, between: group}")
    assert between[["statistic", "p"]].tolist() == approx(list(stats.mannwhitneyu(tied[::2], tied[1::2])))
    assert np.isnan(between["estimate"])
    ranked = correlation(columns, "{method: spearman, x: x, y: y, adjust_for_group: false}")
    assert ranked["estimate"] == approx(stats.spearmanr(VALUES**2, tied).statistic)


def test_a_signed_rank_test_counts_a_bound_as_the_largest_it_surely_is():
    values = np.array([0.5, -1, 2, -3, 4, 5, 6, 9, 9])
    found = result(capped(values, 7), "{test: wilcoxon, score: y}")
    assert found["statistic"] == 1 + 3 + 5 + 6 + 7 + 8 + 9


def test_a_correlation_takes_a_few_bounds_at_their_expected_values():
    cap, x = np.sort(VALUES)[-3], VALUES + VALUES[::-1]
    mean, sd = scipy_fit(VALUES, cap)
    expected = np.where(cap < VALUES, stats.truncnorm.mean((cap - mean) / sd, np.inf, mean, sd), VALUES)
    found = correlation(capped(VALUES, cap) | {"x": x}, "{x: x, y: y}")
    assert found["estimate"] == approx(stats.pearsonr(x, expected).statistic, abs=1e-4)


@pytest.mark.parametrize(
    ("cap", "text", "section", "status"),
    [
        (0.8, "{score: y}", "tests", "too_many_bounds"),
        (-9, "{score: y}", "tests", "too_many_bounds"),
        (1.5, "{test: regression, score: x, predictors: y}", "tests", "too_many_bounds"),
        (1.5, "{x: x, y: y}", "correlations", "too_many_bounds"),
        (
            2.3,
            "{a: {x: x, y: y}, b: {x: x, y: x * x}, c: {method: difference, first: a, second: b}}",
            "correlations",
            "has_bounds",
        ),
    ],
)
def test_an_analysis_that_cannot_respect_its_bounds_gives_no_number(cap, text, section, status):
    found = analysed(capped(VALUES, cap) | {"x": VALUES[::-1]}, text, section).iloc[-1]
    assert found["status"] == status and found[["estimate", "p", "log10_bf10"]].isna().all()


@pytest.mark.parametrize(("at_ceiling", "status"), [(1, "ok"), (12, "too_many_bounds")])
def test_the_latent_test_counts_sessions_that_are_bounds(folder, at_ceiling, status):
    rng = np.random.default_rng(0)
    truth = 6 * np.exp(rng.normal(0, 0.2, (24, 1)) - rng.normal(0.4, 0.15, (24, 1)) * np.linspace(0, 1, 4))
    truth[:at_ceiling, -1] = 0.01
    evidence = measured(constant_stimuli(truth, np.geomspace(2, 12, 5)), "task: {chance: 0.5}")[2]
    found = analyse({"r": Latent(method="latent", learning_with="initial")}, evidence, evidence).table.iloc[0]
    assert (found["status"], found["bounds"]) == (status, at_ceiling)
    assert pd.isna(found["p"]) == (status != "ok")
