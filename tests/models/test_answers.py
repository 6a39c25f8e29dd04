"""A model answers what was asked, in the right units, and gives no number where the data cannot."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from helpers import refuses
from hypothesis import given
from hypothesis import strategies as st
from learners import design, effect, exponential, fit, problem, weibull_trials
from pytest import approx
from scipy import integrate, stats
from trialwise.config.project import Sampler
from trialwise.models.posterior.bayes_factors import LARGEST_LOG10_BF, Tail, log10_savage_dickey
from trialwise.models.posterior.comparison import compare
from trialwise.models.posterior.leave_out import leave_sessions_out, pareto_limit
from trialwise.scores.fitted import fitted_scores

pytestmark = pytest.mark.usefixtures("folder")
TASK = "outcome: y, better: higher"
NORMAL = "link: normal, sigma: '1'"


def test_data_without_errors_or_with_one_level_or_at_chance_get_a_status_and_no_fit():
    table, t, _, rng = design(people=3, trials=100)
    trials = weibull_trials(table, np.ones(len(t)), rng)
    broken = {
        "ceiling": trials.assign(correct=1),
        "one_level": trials.assign(level=1 + trials["participant"]),
        "floor": trials.assign(correct=t % 2),
    }
    for status, own in broken.items():
        fitted = fit(own)
        assert fitted.status == status and fitted.effects.empty


def test_a_group_that_only_lapses_gets_no_threshold_and_the_other_does():
    table, t, _, rng = design(people=8, trials=300)
    table = weibull_trials(table, np.ones(len(t)), rng).assign(group=np.where(table["participant"] < 4, "a", "b"))
    table.loc[table["group"] == "b", "correct"] = 1
    fitted = fit(table, "curve: constant, slope: '1', lapse: {fixed: 0.02}")
    assert effect(fitted, "start", "group a")["low"] < 1 < effect(fitted, "start", "group a")["high"]
    for term in ("group b", "group: b vs a", "population"):
        assert effect(fitted, "start", term)["status"] == "not_identified"
        assert np.isnan(effect(fitted, "start", term)["median"])


def test_someone_who_answers_against_the_stimulus_gets_no_threshold_but_keeps_a_score():
    table, t, _, rng = design(people=5, trials=120)
    level, slope = rng.choice([-2, -1, 1, 2], len(t)), np.where(table["participant"] == 0, -0.5, 1)
    table = table.assign(level=level, response=1 * (rng.logistic(size=len(t)) < slope * level))
    found = fit(table, "curve: constant, method: maximum_likelihood, resamples: 10", "scale: linear").participants
    start = found[found["parameter"] == "start"]
    assert start["status"].tolist() == ["not_identified", "ok", "ok", "ok", "ok"]
    assert np.isnan(start["median"].iloc[0])
    scores = fitted_scores("width", "start", found, start["participant"])["width"]
    assert scores.notna().all() and scores.argmax() == 0


def test_a_groups_band_is_its_population_interval_and_its_points_lie_on_it():
    table, t, own, rng = design(people=10, trials=600, sessions=3)
    threshold = exponential(t, 6, 3, 150, 599) * np.exp(0.3 * own[0])
    fitted = fit(weibull_trials(table, threshold, rng, lapse=0.06), "slope: '1', lapse: '1', half_life: '1'")
    band = fitted.curves.query("participant.isna()")
    for name, row in {"start": band.iloc[0], "end": band.iloc[-1]}.items():
        assert row[["low", "high"]].tolist() == approx(effect(fitted, name)[["low", "high"]].tolist())
    points = fitted.points.query("participant.isna()")
    assert points["value"].tolist() == approx(np.interp(points["time"], band["time"], band["median"]), rel=0.08)
    assert points["value"].tolist() == approx(exponential(points["time"], 6, 3, 150, 599).tolist(), rel=0.12)


def test_every_term_has_its_row_in_the_datas_units():
    table, t, own, rng = design(people=12, trials=160)
    a, b, c = (rng.choice([-size, size], len(t)) for size in (10, 10, 1))
    f, g, h = (rng.choice(["no", "yes"], len(t)) for _ in range(3))
    both = (f == "yes") * (g == "yes")
    y = 0.02 * own[0] * a * b + 0.03 * a * b * c + 2 * both * (h == "yes") + 0.1 * both * a + rng.normal(size=len(t))
    formula = "1 + a * b * c + f * g * h + f * g * a + (1 + a:b | participant)"
    fitted = fit(table.assign(a=a, b=b, c=c, f=f, g=g, h=h, y=y), f"{NORMAL}, curve: constant, start: {formula}", TASK)
    truths = {
        "per unit of a:b:c": 0.03,
        "f: yes vs no, by g: yes vs no, by h: yes vs no": 2,
        "f: yes vs no, by g: yes vs no": 1,
        "per unit of a, f: yes vs no, by g: yes vs no": 0.1,
        "a:b | participant": 0.02 * own[0].std(),
    }
    for term, truth in truths.items():
        assert effect(fitted, "start", term)["median"] == approx(truth, rel=0.25), term


@pytest.mark.parametrize("known_groups", [True, False])
def test_opposite_changes_still_show_their_pace(known_groups):
    table, t, _, rng = design(people=10, trials=90)
    side = np.where(table["participant"] % 2, 1, -1)
    table = table.assign(y=rng.normal(15 * side * (1 - 2 ** (-t / 15)), 2), group=side * known_groups)
    fitted = fit(table, f"{NORMAL}, half_life: '1'", TASK)
    assert effect(fitted, "half_life")["status"] == "ok"
    assert effect(fitted, "half_life")["median"] == approx(15, rel=0.15)


def test_one_participants_conditions_have_slopes_of_their_own():
    table, _, _, rng = design(people=2, trials=1500)
    is_steep = table["participant"] == 0
    level, slope = np.exp(rng.uniform(-1, 1, len(table)) * np.where(is_steep, 0.4, 2.5)), np.where(is_steep, 6, 1)
    correct = rng.random(len(table)) < 0.99 - 0.49 * 0.5 ** (level**slope)
    fitted = fit(
        table.assign(participant=1, condition=np.where(is_steep, "steep", "flat"), level=level, correct=1 * correct)
    )
    for condition, truth in {"steep": 6, "flat": 1}.items():
        assert effect(fitted, "slope_end", f"condition {condition}")["median"] == approx(truth, rel=0.35)
        row = effect(fitted, "learning", f"condition {condition}")
        assert row["low"] < 1 < row["high"]


def test_a_link_predicts_the_column_that_the_model_names():
    table, t, _, rng = design(people=4, trials=200)
    table = table.assign(correct=1 * (rng.random(len(t)) < 0.9), left=1 * (rng.random(len(t)) < 0.3))
    for link in ("link: accuracy,", ""):
        fitted = fit(table, f"{link} outcome: left, curve: constant, start: '1'")
        assert effect(fitted, "start")["median"] == approx(table["left"].mean(), abs=0.01)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        ("link: accuracy, function: normal", "has no `function`"),
        ("link: accuracy, max_lapse: 0.1", "no `max_lapse`"),
        ("better: higher", "Remove `better`"),
        ("bases: 5", "only a flexible curve"),
        ("resamples: 50", "are for `method: maximum_likelihood`"),
    ],
)
def test_a_setting_that_would_do_nothing_is_refused(model, message):
    table, t, _, rng = design(people=3, trials=30)
    with refuses(message):
        problem(weibull_trials(table, np.ones(len(t)), rng), model)


@pytest.mark.parametrize(("better", "name", "sign"), [("", "change", 1), (", better: lower", "learning", -1)])
def test_a_change_is_signed_and_is_only_called_learning_where_a_direction_is_better(better, name, sign):
    table, t, _, rng = design(people=3, trials=100)
    table = table.assign(correct=t % 2, points=rng.normal(exponential(t, 50, 80, 20, 99), 1))
    found = fit(table, f"outcome: points, method: maximum_likelihood, resamples: 0{better}").participants
    assert {"change", "learning"} & set(found["parameter"]) == {name}
    assert found["median"][found["parameter"] == name].tolist() == approx([30 * sign] * 3, abs=1.5)


def test_a_moving_boundary_is_a_signed_change():
    table, t, _, rng = design(people=4, trials=300)
    level = rng.uniform(0, 60, len(t))
    table = table.assign(level=level, response=1 * (rng.logistic(exponential(t, 20, 40, 40, 299), 3) < level))
    fitted = fit(table, "changes: [bias], lapse: {fixed: 0.01}, threshold: '1', half_life: '1'", "scale: linear")
    assert "learning" not in set(fitted.effects["parameter"])
    assert effect(fitted, "change")["low"] < 20 < effect(fitted, "change")["high"] < 30


def test_the_default_curve_of_absolute_errors_is_their_mean():
    table, t, _, rng = design(people=8, trials=500)
    fitted = fit(table.assign(error=np.abs(rng.normal(0, exponential(t, 20, 6, 80, 499)))), "half_life: '1'", "")
    for name, sd in {"start": 20, "end": 6}.items():
        assert effect(fitted, name)["median"] == approx(sd * np.sqrt(2 / np.pi), rel=0.1)


def test_a_small_varied_group_gets_as_wide_an_interval_as_its_own_spread_needs():
    table, _, _, rng = design(people=30, trials=20)
    is_small = np.arange(30) < 8
    levels = stats.zscore(rng.normal(size=30)) * np.where(is_small, 3, 1)
    table = table.assign(group=np.where(is_small, "small", "large")[table["participant"]])
    model = f"{NORMAL}, curve: constant, start: {{prior: {{effects: 20}}}}"  # Welch's interval has no prior
    fitted = fit(table.assign(y=rng.normal(levels[table["participant"]], 0.2)), model, TASK)
    welch = stats.ttest_ind(levels[is_small], levels[~is_small], equal_var=False).confidence_interval()
    row = effect(fitted, "start", "group: small vs large")
    assert row["high"] - row["low"] == approx(welch.high - welch.low, rel=0.3)


def exact_log10_bf(means, error, prior_sd, sd_scale):
    """Of a population mean, from participants' means with a known error, by quadrature over their SD."""

    def evidence(prior_variance):
        def density(sd):
            covariance = (sd**2 + error**2) * np.eye(len(means)) + prior_variance
            return stats.multivariate_normal.pdf(means, cov=covariance) * stats.halfnorm.pdf(sd, scale=sd_scale)

        return integrate.quad(density, 0, 8 * sd_scale, points=[0.1, 0.3, 1], epsabs=0)[0]

    return np.log10(evidence(prior_sd**2) / evidence(0))


@pytest.mark.parametrize(("people", "mean"), [(5, 0.6), (8, 0.45), (20, 0.17), (8, 2)])
def test_a_bayes_factor_in_the_tail_matches_quadrature_or_is_a_true_bound(people, mean):
    table, t, _, rng = design(people, trials=25)
    levels = mean + 0.15 * stats.zscore(rng.normal(size=people))
    model = "link: normal, curve: constant, sigma: {fixed: 0.1}, start: {fixed: 0}, components: [adaptation]"
    prior = "prior: {spread: 1, sd: 0.4}"
    ramp = t / 24
    table["y"] = rng.normal(levels[table["participant"]] * ramp, 0.1)
    row = effect(fit(table, f"{model}, adaptation: {{{prior}}}", TASK, Sampler(draws=1500)), "adaptation")
    squares = (ramp[:25] ** 2).sum()
    truth = exact_log10_bf(
        (table["y"] * ramp).groupby(table["participant"]).sum() / squares, 0.1 / squares**0.5, 1, 0.4
    )
    assert row["bf_is_bound"] == (truth > LARGEST_LOG10_BF)
    assert row["log10_bf10"] == approx(min(truth, LARGEST_LOG10_BF), abs=0.35)


@given(st.floats(0.5, 8), st.integers(1, 50))
def test_the_evidence_is_the_same_for_an_effect_and_its_mirror_image_and_in_any_units(z, df):
    draws, prior = stats.t.ppf(np.linspace(0.0005, 0.9995, 2000), df + 2) + z, stats.norm(0, 10)
    one = log10_savage_dickey(draws, prior.logpdf(0), Tail(df, 5))
    assert log10_savage_dickey(-100 * draws, prior.logpdf(0) - np.log(100), Tail(df, 500)) == approx(one)


def test_a_session_left_out_matches_the_closed_form_for_a_normal_model():
    table, t, _, rng = design(people=3, trials=30, sessions=3)
    table = table.assign(y=rng.normal(size=len(t)) + table["participant"])
    prepared = problem(table, "link: normal, curve: constant, sigma: {fixed: 1}, start: 0 + (1 | participant)", TASK)
    coefficients, hyper = prepared.coefficients, np.full(prepared.coefficients.hyperparameters, 3.0)
    root = coefficients.prior(hyper)[1] * table["y"].std()
    loadings = np.column_stack([np.ones(30), np.eye(3)[t[:30] // 10]]) @ root
    centred = (table["y"] - table["y"].mean()).to_numpy().reshape(3, 30)
    posterior = np.linalg.inv(loadings.T @ loadings + np.eye(4))
    standard = centred @ loadings @ posterior + rng.multivariate_normal(np.zeros(4), posterior, (50, 3))
    own = standard @ root.T / table["y"].std()
    found = leave_sessions_out(prepared, np.tile(hyper, (50, 1)), np.empty((50, 0)), own).table["elpd"]
    covariance, expected = loadings @ loadings.T + np.eye(30), []
    for y in centred:
        for rest in (t[:30] // 10 != session for session in range(3)):
            without = stats.multivariate_normal.logpdf(y[rest], cov=covariance[np.ix_(rest, rest)])
            expected.append(stats.multivariate_normal.logpdf(y, cov=covariance) - without)
    assert found.tolist() == approx(expected, abs=0.15)


def test_a_comparison_takes_arviz_limit_of_pareto_k_and_must_stand_without_what_exceeds_it():
    assert [pareto_limit(100), pareto_limit(10_000)] == [0.5, 0.7]

    def compared(gains):
        pointwise = pd.DataFrame({"elpd": 0.0, "pareto_k": [0.6, 0.6] + [0.1] * 18, "pareto_limit": 0.5})
        fits = {
            name: SimpleNamespace(status="ok", about=SimpleNamespace(model=SimpleNamespace(parameters=range(count))))
            for name, count in {"simple": 1, "rich": 2}.items()
        }
        fits["simple"].pointwise, fits["rich"].pointwise = pointwise, pointwise.assign(elpd=gains)
        table = compare(fits, dict.fromkeys(fits, "exponential"))
        return table["model"][table["preferred"]].tolist(), set(table["status"])

    assert compared([1.0] * 20) == (["rich"], {"ok"})
    assert compared([1.5] * 2 + [0.15] * 18) == ([], {"unreliable"})
