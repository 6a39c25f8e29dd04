"""Scores of a hierarchical fit are not independent measurements. All data are simulated."""

import numpy as np
import pandas as pd
import pytest
from helpers import refuses
from trialwise.config.dataset import Dataset
from trialwise.inference.result import Evidence
from trialwise.inference.run import analyse

SCORES = pd.DataFrame(np.random.default_rng(0).lognormal(size=(12, 4)), columns=["gain", "gain_2", "age", "t"])
SCORES = SCORES.assign(group=pd.Categorical(["a", "b"] * 6), excluded=None)


def last_result(section, **analyses):
    named = getattr(Dataset.model_validate({section: analyses}), section)
    data = Evidence(SCORES, shrunk={"gain": ["group"], "gain_2": [], "t": []})
    return analyse(named, data, data, section).table.iloc[-1]


@pytest.mark.parametrize(
    ("section", "analysis", "status"),
    [
        ("tests", {"score": "log(gain)"}, "fitted_scores"),
        ("tests", {"score": "age", "paired_with": "`GAIN`"}, "fitted_scores"),
        ("tests", {"score": "age", "where": "gain > 1"}, "fitted_scores"),
        ("tests", {"score": "age", "between": "gain_2 > 1"}, "fitted_scores"),
        ("tests", {"test": "anova", "score": "gain_{day} + {day}", "within": {"day": [2, 2]}}, "fitted_scores"),
        ("tests", {"score": "gain", "between": "group"}, "circular"),
        ("tests", {"score": "Gain", "between": "Group"}, "circular"),
        ("tests", {"test": "ancova", "score": "gain", "baseline": "age"}, "circular"),
        ("correlations", {"x": "age", "y": "gain"}, "fitted_scores"),
        ("correlations", {"x": "age", "y": "age ** 2", "controlling": "gain"}, "fitted_scores"),
    ],
)
def test_an_analysis_of_fitted_scores_says_where_the_answer_is_and_gives_no_number(section, analysis, status):
    found = last_result(section, it=analysis)
    assert found["status"] == status and "effects.csv" in found["note"]
    assert found[["estimate", "low", "high", "p", "log10_bf10"]].isna().all()


def test_a_difference_of_correlations_of_fitted_scores_gives_no_number():
    plain, fitted = {"x": "age", "y": "log(age)"}, {"x": "age", "y": "gain"}
    found = last_result("correlations", a=plain, b=fitted, c={"method": "difference", "first": "a", "second": "b"})
    assert found["status"] == "fitted_scores"


def test_a_setting_that_is_spelt_like_a_fitted_score_is_not_one():
    assert last_result("tests", it={"test": "t", "score": "age"})["status"] == "ok"


def test_a_mistake_beside_a_fitted_score_is_still_an_error():
    with refuses('"grop"'):
        last_result("tests", it={"score": "gain", "between": "grop"})
