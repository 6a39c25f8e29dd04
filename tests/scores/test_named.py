import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from helpers import STAIRCASE, measured, refuses, results, scores, study
from known_observers import staircases
from pytest import approx
from scipy import special, stats
from sklearn.linear_model import LogisticRegression
from trialwise.scores.measured import Measured
from trialwise.scores.reliability import reliability
from trialwise.simulation.staircase_study import Protocol

pytestmark = pytest.mark.usefixtures("folder")
TRIALS = pd.DataFrame(
    {"participant": list("aaaabb"), "item": list("xxyyxy"), "u": [1, 3, 4, 9, 2, 2], "v": [2, 5, 9, 20, 1, 3]}
)


@pytest.mark.parametrize(
    ("score", "expected"),
    [
        ("{measure: mean, of: u}", [4.25, 2]),
        ("{measure: median, of: u + v, where: item == 'x'}", [5.5, 3]),
        ("{measure: sd, of: u}", [np.std([1, 3, 4, 9], ddof=1), 0]),
        ("{measure: count, where: u > 2}", [3, 0]),
        ("{measure: slope, of: v, against: u}", [stats.linregress([1, 3, 4, 9], [2, 5, 9, 20]).slope, np.nan]),
        ("{measure: correlation, of: v, against: u}", [stats.pearsonr([1, 3, 4, 9], [2, 5, 9, 20]).statistic, np.nan]),
    ],
)
def test_summaries_of_trials(score, expected):
    assert scores(TRIALS, f"scores: {{s: {score}}}")["s"].tolist() == approx(expected, nan_ok=True)


def test_scores_with_cells_combine_cell_by_cell():
    found = scores(
        TRIALS,
        "scores: {m: {measure: mean, of: u, by: item}, n: {measure: max, of: v, by: item}, gap: n - m, contrast: gap_y"
        " - gap_x}",
    )
    assert found.loc["a", ["gap_x", "gap_y", "contrast"]].tolist() == [3, 13.5, 10.5]


def test_every_bad_score_is_reported_once():
    with refuses("scores.a", "scores.c") as caught:
        scores(TRIALS, "scores: {a: {measure: mean, of: w}, b: a + 1, c: d}")
    assert len(caught.value.problems) == 2


def test_d_prime_and_criterion_add_a_half_to_each_count():
    table = pd.DataFrame({"participant": "a", "signal": [1] * 9 + [0] * 9, "yes": [1] * 9 + [1, 1] + [0] * 7})
    found = scores(
        table,
        "scores: {d: {measure: d_prime, of: yes, against: signal}, c: {measure: criterion, of: yes, against: signal}}",
    )
    hits, alarms = stats.norm.ppf([0.95, 0.25])
    assert found.loc["a", ["d", "c"]].tolist() == approx([hits - alarms, -(hits + alarms) / 2])


def test_consistency_correlates_two_scores_over_their_cells():
    table = pd.DataFrame(
        {
            "participant": list("aaaabbbb"),
            "item": [1, 2, 3, 4] * 2,
            "u": [1, 2, 4, 3, 1, 1, 1, 1],
            "v": [2, 1, 9, 5] * 2,
        }
    )
    found = scores(
        table,
        "scores: {m: {measure: mean, of: u, by: item}, n: {measure: mean, of: v, by: item}, c: {measure: consistency,"
        " of: m, against: n}}",
    )
    assert found["c"].tolist() == approx([np.corrcoef([1, 2, 4, 3], [2, 1, 9, 5])[0, 1], np.nan], nan_ok=True)


def test_windows_predictions_and_the_transfer_index():
    rows = [("x", 1, 12), ("x", 2, 8), ("x", 3, 4), ("y", 1, 24), ("y", 4, 9), ("y", 5, 7)]
    text = """
    scores:
      first: {measure: learning, role: x, early: 1, late: 3}
      window: {measure: learning, role: x, early: [1, 2], late: 3, relative: true}
      later: {measure: learning, role: y, early: 4, late: 5}
      index: {measure: transfer_index, first: first, transfer: later}
      predicted: {measure: predicted_learning, role: x, at: y}
    """
    found = scores(pd.DataFrame(rows, columns=["condition", "session", "error"]).assign(participant="a"), text)
    assert found.loc["a", ["first", "window", "index", "predicted"]].tolist() == [8, 2.5, 0.75, 16]


def test_fewer_lapses_alone_leave_no_learning_once_they_are_controlled():
    table = study(
        protocol=Protocol(days=2, test_runs=40),
        per_group=5,
        ratios=(1, 1),
        learning_spread=0,
        day_spread=0,
        lapses=(0.09, 0),
        end_time=3000,
        half_lives=(1e5, 1e5),
        starts={"0": 4},
    )
    found = scores(table, STAIRCASE + "\nscores: {beyond: {measure: lapse_controlled_learning}}")
    assert found["learning"].mean() > 0.25
    assert abs(found["beyond"].mean()) < found["learning"].mean() / 2


def choices():
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=400) * 100, [0]
    for value in x:
        y.append(int(rng.random() < special.expit(value / 100 + y[-1] - 0.5)))
    design = np.column_stack([x, y[:-1]])[1:]
    return pd.DataFrame({"participant": "a", "x": x, "y": y[1:]}), design, y[2:]


@pytest.mark.parametrize(("link", "model"), [("logit", sm.Logit), ("probit", sm.Probit)])
def test_weights_with_the_previous_trial_match_statsmodels(link, model):
    table, design, y = choices()
    found = scores(table, f"scores: {{w: {{measure: weights, of: y, predictors: x, previous: y, link: {link}}}}}")
    assert found.loc["a", ["w_intercept", "w_x", "w_previous_y"]].tolist() == approx(
        model(y, sm.add_constant(design)).fit(disp=0).params, rel=1e-5
    )


def test_penalised_weights_match_scikit_learn():
    table, design, y = choices()
    found = scores(
        table,
        "scores: {w: {measure: weights, of: y, predictors: x, previous: y, l2: 20}}",
    )
    assert found.loc["a", ["w_x", "w_previous_y"]].tolist() == approx(
        LogisticRegression(C=1 / 20, tol=1e-10, solver="newton-cholesky").fit(design, y).coef_[0], rel=1e-4
    )


def test_a_perfectly_separated_weight_is_firths_and_a_bound():
    # For a 2 x 2 table, Firth's estimate is the log odds ratio with a half added to each count.
    table = pd.DataFrame({"participant": "a", "x": [0] * 10 + [1] * 10, "y": [0] * 6 + [1] * 14})
    found = scores(table, "scores: {w: {measure: weights, of: y, predictors: x}}").loc["a"]
    assert found[["w_intercept", "w_x"]].tolist() == approx(np.log([4.5 / 6.5, 10.5 / 0.5 / (4.5 / 6.5)]), rel=1e-4)
    assert found[["w_x.at_least", "w_x.at_most"]].tolist() == [found["w_x"], np.inf]
    assert "w_intercept.at_least" not in found


def test_those_who_choose_perfectly_rank_highest():
    rng, x = np.random.default_rng(0), np.tile([-2, -1, 1, 2], 30)
    weights = [0.05, 0.1, 99, 99, 0.8, 0.9, 1.0, 1.1]
    table = pd.concat(
        pd.DataFrame({"participant": who, "group": who // 4, "x": x, "y": 1 * (rng.logistic(size=120) < weight * x)})
        for who, weight in enumerate(weights)
    )
    text = """
    standard: []
    scores: {w: {measure: weights, of: y, predictors: x}}
    tests: {slope: {test: mann_whitney, score: w_x, between: group}}
    """
    assert results(table, text).loc["slope", ["n", "bounds", "statistic"]].tolist() == [8, 2, 2 * 4]


def test_reliability_names_the_cause_when_a_session_has_one_run():
    settings, trials, evidence = measured(staircases(np.full((8, 2), 3.0), 8, runs=1), STAIRCASE)
    data = Measured(trials, evidence.scores[["participant", "group"]], evidence.sessions, pd.DataFrame(), settings.task)
    table = reliability(data, settings.thresholds, {}, True, 1).set_index("score")
    assert table["status"][["initial", "learning"]].tolist() == ["one_run_per_session"] * 2


def test_split_half_reliability_is_the_share_of_true_variance_within_groups():
    rng = np.random.default_rng(0)
    who = np.repeat(np.arange(600), 20)
    table = pd.DataFrame(
        {
            "participant": who,
            "group": who % 2,
            "u": 10 * (who % 2) + rng.normal(size=600)[who] + rng.normal(0, 3, len(who)),
        }
    )
    settings, trials, evidence = measured(table, "scores: {m: {measure: mean, of: u}}")
    data = Measured(trials, evidence.scores[["participant", "group"]], evidence.sessions, pd.DataFrame(), settings.task)
    row = reliability(data, settings.thresholds, settings.scores, False, 1).iloc[0]
    assert row["low"] < 1 / (1 + 9 / 20) < row["high"] < row["low"] + 0.12
