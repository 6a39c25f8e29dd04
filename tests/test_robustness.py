"""All data are simulated."""

import numpy as np
import pandas as pd
import pingouin
import pytest
from helpers import STAIRCASE, refuses, study, study_of
from pytest import approx
from scipy import stats

pytestmark = pytest.mark.usefixtures("folder")
RULE = "\nexclude: {far: {rule: outliers, scores: initial, sd: 1.2, within_groups: true}}"


def specifications(text):
    own = study_of(study(), STAIRCASE + text)
    return own.specifications, own.robustness


def timed_trials():
    """Twelve people who speed up, of whom two start slowly. A few trials are lapses of several seconds."""
    rng = np.random.default_rng(0)
    trials = pd.MultiIndex.from_product([range(12), [1, 2], range(21)], names=["participant", "session", "trial"])
    trials = trials.to_frame(index=False)
    start = np.array([*np.linspace(0.6, 0.8, 10), 1.15, 1.4])[trials["participant"]]
    rt = np.where(trials["session"] == 1, start, 0.65) * rng.lognormal(0, 0.15, len(trials))
    return trials.assign(rt=np.where(rng.random(len(trials)) < 0.15, 4, rt))


def speeding_up(trials, slowest, most_sds):
    """Each kept participant's fall in median response time."""
    medians = trials[trials["rt"] <= slowest].groupby(["participant", "session"])["rt"].median().unstack()
    kept = medians[np.abs(stats.zscore(medians[1], ddof=1)) <= most_sds]
    return kept[1] - kept[2]


def test_each_specification_has_the_numbers_that_scipy_gives_under_its_settings():
    trials = timed_trials()
    table = study_of(
        trials,
        """
        standard: [scores]
        exclude: {slow: {rule: rt, above: 3}, far: {rule: outliers, scores: initial, sd: 2}}
        tests: {it: {score: learning, prior_scale: 0.5}}
        alternatives: {exclude.slow.above: [5], exclude.far: [none], exclude.far.sd: [1.2], tests.*.prior_scale: [1]}
        """,
    ).specifications
    # The limit of a rule that is switched off changes nothing, so 12 of the 16 combinations are distinct.
    assert len(table) == 12 and set(table["n"]) == {10, 11, 12}
    assert set(table["exclude.far.sd"][table["exclude.far"] == "none"]) == {"as set"}
    for row in table.to_dict("records"):
        slowest = {"as set": 3, "5": 5}[row["exclude.slow.above"]]
        most_sds = np.inf if row["exclude.far"] == "none" else {"as set": 2, "1.2": 1.2}[row["exclude.far.sd"]]
        scale = {"as set": 0.5, "1": 1}[row["tests.*.prior_scale"]]
        gains = speeding_up(trials, slowest, most_sds)
        test = stats.ttest_1samp(gains, 0)
        expected = [len(gains), gains.mean(), *test.confidence_interval(), test.pvalue]
        assert [row[column] for column in ("n", "estimate", "low", "high", "p")] == approx(expected)
        bayes_factor = float(pingouin.bayesfactor_ttest(test.statistic, len(gains), r=scale))
        assert 10 ** row["log10_bf10"] == approx(bayes_factor, rel=2e-3)


def test_only_analyses_that_read_a_fitted_score_are_left_out():
    own = study_of(
        timed_trials(),
        """
        standard: [scores]
        learning: {quick: {method: maximum_likelihood}}
        scores: {t: {measure: fitted, fit: quick, parameter: start}, t_half: learning / 2}
        tests: {plain: {test: t, score: t_half}, fitted: {score: log(T)}, filtered: {score: learning, where: t > 1}}
        correlations: {a: {x: initial, y: final}, d: {method: difference, first: a, second: b}, b: {x: t, y: final}}
        alternatives: {tests.*.prior_scale: [1]}
        """,
    )
    assert set(own.specifications["name"]) == {"plain", "a"}


def test_a_conclusion_holds_only_if_no_alternative_changes_it():
    tests = "\ntests: {firm: {score: initial}, shaky: {score: initial}}\nalternatives: {tests.shaky.against: [6]}"
    assert specifications(tests)[1].set_index("name")["holds"][["firm", "shaky"]].tolist() == [True, False]


def test_a_setting_that_does_not_reach_an_analysis_makes_no_new_specification():
    table, summary = specifications(
        "\ntests: {it: {score: learning}, other: {score: initial}}"
        "\nalternatives: {task.staircase.last_reversals: [2, 4], task.threshold: [psychometric],"
        " tests.other.against: [1]}"
    )
    # Three numbers of reversals, and one psychometric fit, which counts none.
    assert summary.set_index("name")["specifications"][["it", "other"]].tolist() == [4, 8]
    assert table.query("name == 'it'")["task.threshold"].tolist().count("psychometric") == 1


def test_an_impossible_alternative_is_named():
    with refuses("alternatives.exclude.far.sd", "greater than 0"):
        specifications(RULE + "\nalternatives: {exclude.far.sd: [-1]}")


def test_an_f_test_has_the_direction_of_its_coefficient_or_none():
    trials = timed_trials()
    trials = trials.assign(group=trials["participant"] // 4, rt=trials["rt"] * (1 + trials["participant"] // 4))
    table = study_of(
        trials,
        """
        standard: [scores]
        scores: {speed: 1 / final}
        tests:
          slope: {test: regression, score: final, predictors: [speed]}
          groups: {test: anova, score: final, between: [group]}
        alternatives: {tests.slope.where: [initial > 0.8]}
        """,
    ).specifications
    conclusions = table[table["specification"] == 0].groupby("name")["conclusion"].first()
    assert conclusions.to_dict() == {"slope": "significant, negative", "groups": "significant"}
