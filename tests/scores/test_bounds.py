import numpy as np
import pandas as pd
import pytest
from helpers import scores
from hypothesis import given
from hypothesis import strategies as st
from known_observers import constant_stimuli
from pytest import approx
from trialwise.scores.bounds import measure_bounded

INF = np.inf
# `low` is a threshold of at most 2, and `high` one of at least 8.
TABLE = pd.DataFrame(
    {"x": 4.0, "low": 2.0, "low.at_least": 0.0, "low.at_most": 2.0, "high": 8.0, "high.at_least": 8.0}, [0]
).assign(**{"high.at_most": INF, "absent": np.nan})


@pytest.mark.parametrize(
    ("expression", "value", "limits"),
    [
        ("x - low", 2, [2, 4]),
        ("X / LOW", 2, [2, INF]),
        ("log(x / low)", np.log(2), [np.log(2), INF]),
        ("x / high", 0.5, [0, 0.5]),
        ("100 * (1 - low / high)", 75, [75, 100]),
        ("high + low", np.nan, [8, INF]),
        ("log(high) + log(low)", np.nan, [-INF, INF]),
        ("x / (low - 1)", np.nan, [-INF, INF]),
        ("high > x", 1, [1, 1]),
        ("min(x, high)", 4, [4, 4]),
        ("high - absent", np.nan, [np.nan, np.nan]),
    ],
)
def test_limits_follow_interval_arithmetic(expression, value, limits):
    found = measure_bounded(expression, TABLE)
    assert [found.value[0], *found.limits[0]] == approx([value, *limits], nan_ok=True)


@given(
    st.sampled_from(["({}) - ({})", "({}) / ({})", "({}) * ({})", "log({}) - log({})", "abs({} - 3) + {}"]),
    st.permutations(["x", "low", "high"]),
    st.floats(1e-3, 2),
    st.floats(8, 1e3),
)
def test_whatever_the_true_values_are_the_result_lies_within_its_limits(form, names, low, high):
    expression = form.format(*names)
    lower, upper = measure_bounded(expression, TABLE).limits[0]
    true = measure_bounded(expression, pd.DataFrame({"x": [4.0], "low": low, "high": high})).value[0]
    assert lower - 1e-9 <= true <= upper + 1e-9


def test_a_last_session_at_ceiling_makes_every_score_of_learning_a_lower_bound(folder):
    table = constant_stimuli([[5, 0.01], [5, 4], [6, 3]], np.geomspace(2, 10, 5), repeats=60)
    text = """
    task: {chance: 0.5}
    scores:
      gain: log(relative_learning)
      window: {measure: learning, early: 1, late: 2}
      predicted: {measure: predicted_learning, at: trained}
      beyond: {measure: lapse_controlled_learning}
    """
    found = scores(table, text)
    for name in ("learning", "relative_learning", "gain", "window", "beyond", "predicted"):
        assert found[f"{name}.at_least"].tolist() == approx([found.loc["1", name], np.nan, np.nan], nan_ok=True)
    assert found.loc["1", ["learning.at_most", "gain.at_most"]].tolist() == approx([found.loc["1", "initial"], INF])
