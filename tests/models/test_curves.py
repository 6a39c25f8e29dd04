import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from learners import assert_recovers, design, effect, fit
from pytest import approx
from trialwise.models.terms.curves import CURVES, Parametric

pytestmark = pytest.mark.usefixtures("folder")
TASK = "outcome: y, better: lower"
NORMAL = "link: normal, sigma: '1', "
# What remains of the change at trial t, and the parameters that say so.
REMAINING = {
    "exponential": (lambda t: 2 ** (-t / 40), {"half_life": 40}),
    "power": (lambda t: (t + 1) ** -0.5, {"exponent": 0.5}),
    "power4": (lambda t: ((t + 15) / 15) ** -0.9, {"exponent": 0.9, "earlier_practice": 15}),
    "weibull": (lambda t: 2 ** -((t / 80) ** 2), {"half_life": 80, "shape": 2}),
    "double_exponential": (
        lambda t: 0.5 * 2 ** (-t / 8) + 0.5 * 2 ** (-t / 120),
        {"half_life": 8, "slow_extra": 112, "fast_odds": 1},
    ),
    "step": (lambda t: 1.0 * (t < 130), {"step_time": 130}),
}


def noisy(values, noise=0.4, **options):
    table, t, own, rng = design(**options)
    return table.assign(y=values(t) + 0.2 * own[0] + rng.normal(0, noise, len(t)))


@pytest.mark.parametrize("curve", REMAINING)
def test_each_parametric_curve_recovers_its_truth(curve):
    remaining, shapes = REMAINING[curve]
    fitted = fit(noisy(lambda t: 5 + 5 * remaining(t), noise=0.15), f"{NORMAL} curve: {curve}", TASK)
    assert_recovers(fitted, start=10, end=5 + 5 * remaining(np.float64(299)), **shapes)


def test_the_constant_curve_recovers_its_level():
    assert_recovers(
        fit(noisy(lambda t: np.full(len(t), 7)), f"{NORMAL} curve: constant", TASK), start=7, sigma=0.4, within=0.05
    )


@pytest.mark.parametrize(
    ("curve", "error"), [("radial", 0.15), ("spline", 0.1), ("mini_blocks", 0.2), ("blocks", 0.55)]
)
def test_flexible_curves_follow_a_dip_and_a_rebound(curve, error):
    def dip(t):
        return 8 - 2 * np.sin(t / 70)

    fitted = fit(noisy(dip), f"{NORMAL} curve: {curve}", TASK)
    mean = fitted.curves.query("participant.isna()")
    assert fitted.status == "ok"
    assert np.sqrt(((mean["median"] - dip(mean["time"])) ** 2).mean()) < error


def test_what_sessions_add_is_recovered():
    def sessions(t):
        earlier, within = t // 100, t % 100
        return 5 + 5 * 2 ** (-t / 60) - 0.3 * earlier + 1.5 * (earlier > 0) * 2 ** (-within / 10) + 0.8 * within / 99

    fitted = fit(
        noisy(sessions, 0.25, trials=400, sessions=4),
        f"{NORMAL} components: [offline, relearning, adaptation], state: 0",
        TASK,
    )
    assert_recovers(
        fitted, start=10, half_life=60, offline=-0.3, relearning=1.5, relearning_half_life=10, adaptation=0.8
    )


def test_a_flat_learner_has_no_half_life_and_one_still_improving_no_asymptote():
    flat = fit(noisy(lambda t: np.full(len(t), 7)), NORMAL, TASK)
    assert effect(flat, "half_life")["status"] == "not_identified"
    assert (flat.participants.query("parameter == 'half_life'")["status"] == "not_identified").all()
    improving = fit(noisy(lambda t: 10 - t / 150), NORMAL, TASK)
    assert [effect(improving, name)["status"] for name in ("end", "asymptote")] == ["ok", "not_identified"]


def test_least_squares_matches_the_tefits_example():
    table = pd.DataFrame({"participant": 1, "t": np.arange(1, 31), "y": np.log(np.arange(2, 32)) / np.log(32)})
    fitted = fit(table, "link: normal, method: maximum_likelihood, time: t, end_at: asymptote, resamples: 0", TASK)
    found = fitted.participants.set_index("parameter")["median"]
    assert [found["start"], found["end"], np.log2(found["half_life"])] == approx([0.251, 1.016, 2.866], abs=1e-3)
    assert 30 * found["sigma"] ** 2 == approx(0.007789, abs=1e-6)


def test_power_law_slopes_are_fitted_per_participant_with_intervals_that_cover():
    table, t, own, rng = design(people=60, trials=400)
    slopes = 0.25 * np.exp(0.3 * own[0])
    model = "curve: power, method: maximum_likelihood, start: {fixed: 0.5}, end: {fixed: 1}, end_at: asymptote"
    found = fit(table.assign(correct=1 * (rng.random(len(t)) < 1 - 0.5 * (t + 1) ** -slopes)), model).participants
    found, truth = found[found["parameter"] == "exponent"], slopes[::400]
    assert np.corrcoef(found["median"], truth)[0, 1] > 0.85
    assert ((found["low"] < truth) & (found["high"] > truth)).mean() > 0.85


@given(
    st.sampled_from([name for name, curve in CURVES.items() if isinstance(curve, Parametric)]),
    st.lists(st.floats(-1.5, 1.5), min_size=3, max_size=3),
)
def test_progress_rises_from_0_to_1(name, offsets):
    shapes = {
        key: shape.median * np.exp(shape.spread * z)
        for (key, shape), z in zip(CURVES[name].shapes.items(), offsets, strict=False)
    }
    progress = CURVES[name].progress(np.linspace(0, 1, 50), **{"one_trial": 0.01} | shapes)
    assert progress[[0, -1]] == approx([0, 1], abs=1e-4) and (np.diff(progress) > -1e-12).all()


def test_a_step_may_come_after_most_participants_have_stopped_but_never_after_the_last_trial():
    table = noisy(lambda t: 5 + 5 * (t < 220), noise=0.15)
    early = (table["participant"] > 1) & (table.groupby("participant").cumcount() >= 150)
    late = fit(table[~early], f"{NORMAL} curve: step, step_time: '1', end: '1'", TASK)
    assert_recovers(late, start=10, step_time=220)
    never = fit(noisy(lambda t: np.full(len(t), 7)), f"{NORMAL} curve: step", TASK)
    assert effect(never, "step_time")["status"] == "not_identified"
    assert never.posterior["posterior"]["step_time"].max() < 299
