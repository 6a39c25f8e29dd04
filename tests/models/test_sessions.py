"""Tests, training, days and breaks. Response times are measured so well that a biased estimate stands out."""

import numpy as np
import pandas as pd
import pytest
from helpers import measured
from learners import SAMPLER, assert_recovers, design, effect, exponential, fit, problem
from pytest import approx
from trialwise.models.blockwise import fit_blockwise
from trialwise.models.posterior.comparison import compare

pytestmark = pytest.mark.usefixtures("folder")
SMALL = "sigma: '1', half_life: '1'"
TASK = "outcome: rt"


def timed(table, median, rng, noise=0.1):
    return table.assign(rt=median * rng.lognormal(0, noise, len(table)))


def test_controls_who_copy_the_trained_groups_tests_show_no_effect_of_training():
    table, t, own, rng = design(people=6, trials=200, sessions=4)
    trained = timed(table, (0.5 + 0.5 * 2 ** (-t / 8)) * np.exp(0.1 * own[0]), rng).assign(group="trained")
    copies = trained[trained["session"].isin([1, 4])].assign(
        group="control", participant=lambda t: t["participant"] + 6
    )
    fitted = fit(pd.concat([trained, copies]), SMALL, TASK)
    for name in ("start", "end", "learning"):
        row = effect(fitted, name, "group: trained vs control")
        assert row["median"] == approx(1, abs=0.04) and row["log10_bf10"] < 0, row
    assert effect(fitted, "learning", "group control")["median"] == approx(2, rel=0.06)


@pytest.mark.parametrize("settings", ["end_at: asymptote, half_life: '1'", "curve: step, step_time: '1'"])
def test_controls_change_is_what_their_tests_show_whatever_the_curve_of_the_trained(settings):
    table, t, own, rng = design(people=10, trials=160, sessions=4)
    is_control = table["participant"] >= 5
    trained = 1 - 0.4 / (1 + np.exp((100 - t) / 4)) if "step" in settings else 0.5 + 0.5 * 2 ** (-t / 60)
    median = np.where(is_control, np.where(t < 40, 1, 0.8), trained) * np.exp(0.1 * own[0])
    table = timed(table, median, rng, 0.05).assign(group=np.where(is_control, "control", "trained"))
    fitted = fit(table[~is_control | table["session"].isin([1, 4])], f"sigma: '1', state: 0, {settings}", TASK)
    assert effect(fitted, "learning", "group control")["median"] == approx(1.25, rel=0.03)


def test_with_two_sessions_a_jump_is_measured_and_start_against_learning_is_withheld():
    table, _, own, rng = design(people=16, trials=120, sessions=2)
    days = rng.normal(0, 0.1, (16, 2))
    day = (days - days.mean(axis=0))[table["participant"], table["session"] - 1]
    fitted = fit(
        timed(table, np.where(table["session"] == 1, 1, 1 / 1.5) * np.exp(0.2 * own[0] + day), rng), SMALL, TASK
    )
    assert effect(fitted, "learning")["median"] == approx(1.5, rel=0.05)
    for name, term in [("start", "with learning"), ("learning", "intercept | participant")]:
        row = effect(fitted, name, term)
        assert row["status"] == "not_separable" and row[["median", "low", "high", "log10_bf10"]].isna().all()


@pytest.mark.parametrize("overnight", [True, False])
def test_learning_is_right_whether_it_comes_between_sessions_or_within_them(overnight):
    table, t, own, rng = design(people=8, trials=200, sessions=4)
    median = exponential(t // 50 * 199 / 3 if overnight else t, 1, 0.6, 40, 199)
    fitted = fit(timed(table, median * np.exp(0.1 * own[0]), rng), SMALL, TASK)
    assert fitted.about.model.training_has_gaps == overnight
    assert effect(fitted, "learning")["median"] == approx(1 / 0.6, rel=0.04)


def test_one_persons_extra_session_moves_neither_the_end_nor_who_is_a_control():
    table, _, _, rng = design(people=9, trials=100, sessions=5)
    last = np.where(table["participant"] == 0, 5, 4)
    attends = (table["session"] <= last) & ((table["participant"] < 4) | table["session"].isin([1, 4]))
    prepared = problem(timed(table, 1, rng).assign(group=table["participant"] < 4)[attends], "", TASK)
    assert prepared.model.clock.length == 79 and prepared.model.clock.sessions == 4
    assert prepared.units["tests_only"].tolist() == [False] * 4 + [True] * 5


def test_a_session_lost_before_a_models_window_is_not_counted_among_its_sessions():
    table, _, _, rng = design(people=6, trials=100, sessions=5)
    is_lost = (table["participant"] == 0) & (table["session"] == 2)
    prepared = problem(timed(table, 1, rng)[~is_lost], "where: session >= 3", TASK)
    assert prepared.model.clock.sessions == 3


def test_the_end_and_the_curve_include_what_sessions_add():
    table, t, own, rng = design(people=6, trials=150, sessions=3)
    median = exponential(t, 1, 1.2, 40, 149) * 0.7 ** (t // 50) * (1 + 0.1 * (t % 50) / 49)
    model = f"{SMALL}, state: 0, components: [offline, adaptation], offline: '1', adaptation: '1'"
    fitted = fit(timed(table, median * np.exp(0.1 * own[0]), rng, 0.05), model, TASK)
    end, curve = effect(fitted, "end"), fitted.curves.query("participant.isna()").iloc[-1]
    assert curve[["median", "low", "high"]].tolist() == approx(end[["median", "low", "high"]].tolist())
    assert effect(fitted, "learning")["median"] == approx(1 / (1.2 * 0.49 * 1.1), rel=0.03)
    assert_recovers(fitted, general_learning=1 / 1.2)


@pytest.mark.parametrize(("ratio", "preferred"), [(1.5, "exponential"), (1, "constant")])
def test_good_and_bad_days_neither_absorb_learning_nor_pass_for_it(ratio, preferred):
    table, t, own, rng = design(people=10, trials=200, sessions=5)
    day = rng.normal(0, 0.08, (10, 5))[table["participant"], table["session"] - 1]
    table = timed(table, exponential(t, ratio, 1, 80, 199) * np.exp(0.2 * own[0] + day), rng, 0.4)
    fits = {curve: fit(table, f"sigma: '1', loo: true, curve: {curve}", TASK) for curve in ("constant", "exponential")}
    compared = compare(fits, {name: name for name in fits})
    assert len(fits["constant"].pointwise) == 50
    assert compared["model"][compared["preferred"]].tolist() == [preferred]


def test_maximum_likelihood_intervals_allow_for_good_and_bad_days():
    table, _, own, rng = design(people=40, trials=200, sessions=4)
    day = rng.normal(0, 0.15, (40, 4))[table["participant"], table["session"] - 1]
    model = "method: maximum_likelihood, resamples: 60, half_life: {fixed: 50}"
    found = fit(timed(table, np.exp(0.2 * own[0] + day), rng), model, TASK).participants
    learning = found[found["parameter"] == "learning"]
    assert (learning["status"] == "ok").all()
    # Nobody learns, so 2 of 40 are expected, and more than 6 have a chance below 1%.
    assert ((learning["low"] > 1) | (learning["high"] < 1)).sum() <= 6


def test_the_blockwise_model_gives_each_groups_geometric_mean_learning():
    table, _, own, rng = design(people=12, trials=100, sessions=5)
    is_control, done = table["participant"] >= 6, np.array([0, 0.8, 0.95, 1, 1])[table["session"] - 1]
    table = timed(table, np.where(is_control, 1.3, 1.6) ** -done * np.exp(0.1 * own[0]), rng)
    table = table.assign(group=np.where(is_control, "control", "trained"))[~is_control | table["session"].isin([1, 5])]
    _, _, evidence = measured(table)
    fitted = fit_blockwise(evidence.sessions, evidence.outcome, SAMPLER, 1)
    for group, ratios in evidence.scores.groupby("group")["relative_learning"]:
        assert effect(fitted, "learning", f"group {group}")["median"] == approx(
            np.exp(np.log(ratios).mean()), rel=0.005
        )
    assert effect(fitted, "learning", "group trained vs group control")["low"] > 1
