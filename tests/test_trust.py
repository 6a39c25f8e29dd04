"""The trust benchmark's simulator, truths and tallies, against closed forms."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from helpers import ROOT
from scipy import stats
from trust_scenarios import SCENARIOS, small, version_of
from trust_simulator import Group, Scenario, difficulty, draw_days, draw_people, p_correct, simulate
from trust_tables import CRASHED, STUDY, problems, tables
from trust_truths import NEITHER, NULL, REAL, ends, model_truths, session_values, standard_truths

MEAN_LAPSE = 2 / 62


@pytest.fixture
def rng():
    return np.random.default_rng(1)


def alike(outcome, learning=0, size=300, **settings):
    """A scenario whose people all have the same threshold on every day."""
    same = {"start_sd": 0, "learning_sd": 0, "day_sd": 0, "start_is": "first trial"}
    return Scenario("alike", "", outcome, (Group("alpha", size, learning),), **same | settings)


def test_the_simulator_and_its_truths_import_nothing_from_trialwise():
    code = "import sys, trust_scenarios, trust_simulator, trust_truths; sys.exit('trialwise' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], cwd=ROOT / "benchmarks").returncode == 0


def test_a_staircase_goes_down_after_three_correct_answers_and_up_after_one_error(rng):
    trials = simulate(alike("staircase", size=3), rng)
    for _, run in trials.groupby(["participant", "session", "run"]):
        streak, expected = 0, []
        for correct in run["correct"]:
            streak = streak + 1 if correct else 0
            if not correct:
                expected.append(1)
            else:
                expected.append(-1 if streak % 3 == 0 else 0)
        assert np.sign(np.diff(run["level"])).tolist() == expected[:-1]


def test_a_long_staircase_converges_on_levitts_accuracy_near_the_true_threshold(rng):
    scenario = alike("staircase", sessions=2, runs=1, run_trials=400)
    settled = simulate(scenario, rng).groupby(["participant", "session"]).tail(300)
    assert settled["correct"].mean() == pytest.approx(0.794, abs=0.01)
    assert np.log(settled["level"]).mean() == pytest.approx(ends(scenario, scenario.groups[0])["session"][0], abs=0.05)


def test_a_staircase_stops_at_its_limit(rng):
    assert simulate(SCENARIOS["staircase_limit"], rng)["level"].max() == 6.5


@pytest.mark.parametrize("outcome", ["constant", "accuracy"])
def test_accuracy_at_the_threshold_is_75_percent_less_the_lapses(outcome, rng):
    trials = simulate(alike(outcome, start=1), rng)
    at_threshold = trials[trials["level"] == 1] if "level" in trials else trials
    assert at_threshold["correct"].mean() == pytest.approx(0.75 - MEAN_LAPSE / 4, abs=0.008)


def test_choices_follow_a_normal_integral_that_peoples_biases_widen(rng):
    shares = simulate(alike("choice", size=1000, start=1), rng).groupby("level")["response"].mean()
    unlapsed = stats.norm.cdf(stats.norm.ppf(0.75) * shares.index / np.hypot(1, 0.3))
    assert shares.tolist() == pytest.approx(MEAN_LAPSE / 2 + (1 - MEAN_LAPSE) * unlapsed, abs=0.015)


def test_response_times_have_the_stated_median(rng):
    assert simulate(alike("rt", start=0.7), rng)["rt"].median() == pytest.approx(0.7, rel=0.005)


def test_days_have_unit_variance_heavy_tails_and_the_stated_autocorrelation(rng):
    days = draw_days(rng, 200_000, 3, 0.6)[..., 0]
    mean_size, mean_square, mean_fourth = (0.9 + 0.1 * 2.5**power for power in (1, 2, 4))
    assert days.std(axis=0) == pytest.approx(1, abs=0.01)
    assert stats.kurtosis(days[:, 2], fisher=False) == pytest.approx(3 * mean_fourth / mean_square**2, rel=0.05)
    assert np.corrcoef(days[:, 1], days[:, 2])[0, 1] == pytest.approx(0.6 * mean_size**2 / mean_square, abs=0.01)


@pytest.mark.parametrize("curve", ["exponential", "power", "slow start", "overnight", "after pre-test"])
def test_every_curve_falls_by_the_groups_learning(curve):
    truths = model_truths(alike("staircase", np.log(2), curve=curve), "learning")
    assert [truths[name, ()].value for name in ("start", "end", "learning")] == pytest.approx([4, 2, 2])


def test_an_exponential_threshold_falls_half_as_far_in_each_half_life(rng):
    scenario = alike("staircase", 0.5, curve="exponential", sessions=1, runs=1, run_trials=401)
    person = replace(draw_people(scenario, 1, rng), pace=np.zeros((1, 1, 1)))
    thresholds = np.exp(difficulty(scenario, scenario.groups[0], person, "trained", np.arange(1))).ravel()
    falls = np.diff(thresholds[::100])
    assert falls[1:] / falls[:-1] == pytest.approx(0.5)
    assert model_truths(scenario, "learning")["half_life", ()].value == pytest.approx(100)


@pytest.mark.parametrize("r", [0, 0.6])
def test_the_first_session_correlates_with_learning_as_stated(r, rng):
    scenario = replace(SCENARIOS["untrained_condition"], start_with_learning=r, day_sd=0, run_trials=10)
    people = draw_people(scenario, 20_000, rng)
    sessions = difficulty(scenario, scenario.groups[0], people, "trained", np.arange(4)).mean(axis=2)
    # People differ in pace too, which takes a little from the correlation of the sessions.
    assert np.corrcoef(sessions[:, 0], sessions[:, 0] - sessions[:, -1])[0, 1] == pytest.approx(r, abs=0.04)


def test_the_true_staircase_threshold_is_where_accuracy_with_lapses_converges(rng):
    scenario = alike("staircase")
    people, true = draw_people(scenario, 5, rng), np.zeros((5, 1, 1))
    level = np.exp(session_values(scenario, true, people))[..., None]
    assert p_correct(level, true, people, 0.5 ** (1 / 3)) ** 3 == pytest.approx(0.5)


@pytest.mark.parametrize(
    ("scenario", "version", "test", "state"),
    [
        ("test_only_controls", "no effect", "learning_by_group", NULL),
        ("test_only_controls", "no effect", "learning_control", REAL),
        ("test_only_controls", "effect", "learning_by_group", REAL),
        ("good_and_bad_days", "effect", "learning_by_group", NULL),
        ("good_and_bad_days", "effect", "learning_with_initial", NULL),
        ("noisy_first_day", "no effect", "relative_learning_alpha", NULL),
        # A noisier log has a larger mean once it is no longer a log.
        ("noisy_first_day", "no effect", "learning_alpha", NEITHER),
        ("ceiling", "effect", "learning_with_initial", NEITHER),
        ("overnight_learning", "effect", "learning_with_generalization", REAL),
    ],
)
def test_a_claim_is_null_only_on_the_scale_that_is_tested(scenario, version, test, state):
    assert standard_truths(version_of(scenario, version))[test, ()].state == state


def test_a_contrast_is_the_later_group_over_the_earlier():
    truths = model_truths(small(SCENARIOS["dropouts"]), "learning")
    assert truths["learning", ("beta", "alpha")].value == pytest.approx(np.exp(0.7 - 0.3))


def test_people_miss_the_sessions_that_their_scenario_says(rng):
    def sessions(name):
        return simulate(SCENARIOS[name], rng).groupby("participant")["session"].unique().map(tuple)

    assert sessions("odd_sessions").value_counts().to_dict() == {(1, 2, 3, 4): 22, (1, 2, 3, 4, 5): 1, (1, 3, 4): 1}
    assert sessions("test_only_controls").value_counts().to_dict() == {(1, 4): 12, (1, 2, 3, 4): 12}
    assert (sessions("dropouts") != (1, 2, 3, 4)).sum() == 8


def made_up(count, **columns):
    """Rows of the benchmark's results."""
    blank = dict.fromkeys(["p", "log10_bf10", "low", "high", "value", "no_effect", "seconds"], np.nan)
    usual = {"scenario": "one", "version": "effect", "study": 0, "name": "a", "kind": "t", "note": ""}
    return pd.DataFrame(blank | usual | {"state": NULL, "status": "ok"} | columns, range(count))


def test_withheld_results_do_not_lower_the_rate_of_false_positives():
    parts = [made_up(16, p=0.01), made_up(184, p=0.5), made_up(200, status="not_separable"), made_up(1, kind=STUDY)]
    rows = pd.concat(parts, ignore_index=True)
    assert problems(rows, "standard") == ["t: falsely significant overall, 8.0% of 200 (at most 6.5%)"]
    assert "| t | 8.0% of 200 | 50.0% of 400 |" in tables(rows)[1]
    assert problems(rows.assign(state=REAL), "standard") == []


def test_low_coverage_in_one_scenario_and_a_crash_are_problems():
    parts = [
        made_up(97, low=1, high=3, value=2, scenario="good"),
        made_up(3, low=1, high=3, value=4),
        made_up(1, kind=STUDY, status=CRASHED, note="KeyError: 1"),
    ]
    assert problems(pd.concat(parts, ignore_index=True), "learning") == [
        "coverage in one, 0.0% of 3 (at least 80%)",
        "1 crashed in one, first study 0 (effect): KeyError: 1",
    ]
