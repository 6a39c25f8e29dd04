"""Nobody loses a threshold for being very good or very poor. All data are simulated, with known thresholds."""

import numpy as np
import pandas as pd
import pytest
from helpers import STAIRCASE, measured, refuses, results, scores
from known_observers import accuracy, constant_stimuli, staircases
from pytest import approx
from scipy import optimize
from trialwise.thresholds.performance import measure_performance

pytestmark = pytest.mark.usefixtures("folder")
LEVELS = np.geomspace(2, 10, 5)
TASK = "task: {chance: 0.5}\n"
FIXED = TASK + "thresholds: {psychometric: {slope: 2, max_lapse: 0}}"


def performance(table, text):
    settings, trials, _ = measured(table, text)
    return measure_performance(trials, settings.task, settings.thresholds)


def test_thresholds_beyond_the_tested_levels_are_kept_close_to_their_truth():
    truth = np.geomspace(1.3, 15, 24)
    found = performance(constant_stimuli(truth[:, None], LEVELS, repeats=150), TASK).sessions
    assert found["status"].iloc[[0, -1]].tolist() == ["extrapolated"] * 2
    beyond = found["status"] == "extrapolated"
    error = np.log(found["value"] / truth)[beyond].abs()
    assert found["value"].notna().all() and error.mean() < 0.1
    assert (error < 3 * found["variance"][beyond] ** 0.5).all()


def test_a_sessions_variance_is_about_that_of_its_estimate():
    found = performance(constant_stimuli(np.full((400, 1), 4.5), LEVELS, slope=1.5, lapse=0.02), TASK).sessions
    assert 0.6 < found["variance"].mean() / np.log(found["value"]).var() < 1.25


def test_the_best_learners_count_toward_mean_learning():
    rng = np.random.default_rng(0)
    initial, gain = 5 * np.exp(rng.normal(0, 0.2, 40)), np.linspace(0.1, 1.7, 40)
    table = constant_stimuli(np.column_stack([initial, initial / np.exp(gain)]), LEVELS)
    kept = results(table, TASK).loc["relative_learning"]
    assert kept["n"] == 40 and kept["bounds"] > 0 and kept["estimate"] == approx(0.9, abs=0.07)
    dropped = results(table, TASK + "thresholds: {psychometric: {pooled_fit: false}}").loc["relative_learning"]
    assert dropped["missing"] > 10 and dropped["estimate"] < 0.7


def test_a_fixed_slope_gives_the_closed_form_threshold_from_one_level():
    table = pd.DataFrame({"participant": "a", "level": 3, "correct": [1] * 90 + [0] * 10})
    # 0.9 = 1 - 0.5 * 0.5 ** ((3 / threshold) ** 2)
    assert performance(table, FIXED).sessions["value"][0] == approx(3 / np.log2(5) ** 0.5, rel=1e-3)
    assert performance(table, TASK).sessions["bound"][0] == "at_most"


def test_a_fixed_slope_is_the_one_that_is_fitted():
    table = constant_stimuli([[4]], LEVELS, slope=4)
    fit = performance(table, FIXED).thresholds.iloc[0]

    def deviance(threshold):
        p = accuracy(table["level"], threshold, lapse=0)
        return -np.log(np.where(table["correct"], p, 1 - p)).sum()

    assert fit["slope"] == approx(2)
    assert fit["threshold"] == approx(optimize.minimize_scalar(deviance, bounds=(2.5, 10)).x, rel=1e-3)


def test_a_perfect_session_is_bounded_where_its_likelihood_leaves_the_95_percent_region():
    found = performance(constant_stimuli([[0.01]], LEVELS), FIXED).sessions.iloc[0]
    assert (found["status"], found["bound"]) == ("ceiling", "at_most")
    assert -2 * 30 * np.log(accuracy(LEVELS, found["value"], lapse=0)).sum() == approx(3.84, abs=0.02)


@pytest.mark.parametrize(
    ("task", "convert", "bounds"),
    [
        ("harder: higher", lambda x: 1 / x, ["at_least", "at_most"]),
        ("scale: db", lambda x: 20 * np.log10(x / 100), ["at_most", "at_least"]),
    ],
)
def test_estimates_and_bounds_follow_the_levels_scale(task, convert, bounds):
    table = constant_stimuli(np.array([[0.01, 900, 1.5, 4, 5, 6, 13]]).T, LEVELS, repeats=60)
    plain = performance(table, TASK).sessions
    other = performance(table.assign(level=convert(table["level"])), f"task: {{chance: 0.5, {task}}}").sessions
    assert other["bound"][:2].tolist() == bounds
    assert other["value"].tolist() == approx(convert(plain["value"]).tolist(), rel=5e-3)


def test_staircases_at_their_limit_recover_a_threshold_beyond_it():
    table = staircases(np.tile([15, 7.5], (30, 1)), start=10, limit=10)
    assert (performance(table, STAIRCASE).sessions["status"] == "at_limit").mean() > 0.8
    assert np.exp(results(table, STAIRCASE).loc["relative_learning", "estimate"]) == approx(2, rel=0.1)


def test_runs_with_too_few_reversals_lose_nobody():
    table = staircases(np.tile([4, 1.6], (30, 1)), start=10, trials=50)
    assert (performance(table, STAIRCASE).staircases["status"] == "too_few_reversals").mean() > 0.3
    found = results(table, STAIRCASE).loc["relative_learning"]
    assert found["n"] == 30 and found["estimate"] == approx(np.log(2.5), abs=0.06)


@pytest.mark.parametrize(("down", "share", "level"), [(3, 0.02, 20), (2, 0.2, 20), (3, 0.1, 0), (1, 0.05, 60)])
def test_catch_trials_leave_thresholds_as_they_are_without_them(down, share, level):
    table = staircases(np.full((4, 2), 3.0), start=8, down=down, trials=120, catch=(share, level))
    task = f"task: {{chance: 0.1, staircase: {{down: {down}, last_reversals: 6}}}}"
    found, without = performance(table, task).staircases, performance(table.query("catch == 0"), task).staircases
    assert found["off_track"].sum() == table["catch"].sum()
    assert found["threshold"].tolist() == approx(without["threshold"].tolist(), nan_ok=True)


def test_catch_trials_at_varying_levels_are_never_averaged_as_reversals():
    def with_catches(share):
        table = staircases(np.full((6, 2), 3.0), start=8, catch=(share, 20))
        return table.assign(level=table["level"] + table["catch"] * np.linspace(0, 5, len(table)))

    rare = with_catches(0.01)
    has_catch = rare.query("trial < 80").groupby(["participant", "session"])["catch"].max() == 1
    assert performance(rare, STAIRCASE).sessions["pooled_fit"][has_catch.to_numpy()].all()
    with refuses("catch trials", "`where`"):
        scores(with_catches(0.1), STAIRCASE)
