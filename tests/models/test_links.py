import numpy as np
import pytest
import scipy.special
from learners import assert_recovers, design, effect, exponential, fit, weibull_trials
from pytest import approx
from scipy import integrate, stats
from trialwise import densities

pytestmark = pytest.mark.usefixtures("folder")


def learning(start, end, people=8, trials=600):
    """A design, and a quantity that goes from start to end with a half-life of a sixth of the trials."""
    table, t, own, rng = design(people, trials)
    return table, exponential(t, start, end, trials / 6, trials - 1) * np.exp(0.05 * own[0]), rng


@pytest.mark.parametrize(
    ("function", "rise"),
    [
        ("weibull", lambda z: 1 - 0.5 ** np.exp(2 * z)),
        ("logistic", lambda z: stats.logistic.cdf(3 * z)),
        ("normal", lambda z: stats.norm.cdf(2 * z)),
    ],
)
def test_psychometric_links_recover_their_truth(function, rise):
    table, threshold, rng = learning(8, 3, trials=1200)
    level = rng.choice(np.geomspace(1, 40, 12), len(table))
    table = table.assign(
        level=level, correct=1 * (rng.random(len(table)) < 0.5 + 0.48 * rise(np.log(level / threshold)))
    )
    assert_recovers(
        fit(table, f"function: {function}, slope: '1', lapse: '1'"),
        start=8,
        end=3,
        slope=3 if function == "logistic" else 2,
    )


def test_a_linear_scale_that_gets_harder_upwards_is_recovered():
    table, threshold, rng = learning(-30, -10, trials=1000)
    level = rng.uniform(-50, 10, len(table))
    table = table.assign(
        level=level, correct=1 * (rng.random(len(table)) < 0.25 + 0.73 * stats.norm.cdf((threshold - level) / 8))
    )
    fitted = fit(table, "function: normal, slope: '1', lapse: '1'", "chance: 0.25, scale: linear, harder: higher")
    assert_recovers(fitted, start=-30, end=-10, learning=20, slope=1 / 8)


@pytest.mark.parametrize(
    ("function", "p"),
    [
        ("logistic", lambda d: 1 / (1 + 3.0**-d)),
        ("normal", lambda d: stats.norm.cdf(0.67449 * d)),
        ("weibull", lambda d: 0.5 + np.sign(d) * (1 - 0.5 ** np.abs(d) ** 1.5) / 2),
    ],
)
def test_a_choice_on_a_signed_level_recovers_its_threshold_and_bias(function, p):
    table, threshold, rng = learning(4, 1.5)
    level = rng.uniform(-10, 10, len(table))
    table = table.assign(
        level=level, response=1 * (rng.random(len(table)) < 0.01 + 0.98 * p((level - 1.2) / threshold))
    )
    assert_recovers(fit(table, f"function: {function}, lapse: '1'", "scale: linear"), start=4, end=1.5, bias=1.2)


def test_plain_accuracy_is_recovered():
    table, p, rng = learning(0.55, 0.85, trials=1500)
    assert_recovers(fit(table.assign(correct=1 * (rng.random(len(table)) < p))), start=0.55, end=0.85, within=0.15)


def test_d_prime_and_a_changing_criterion_are_recovered():
    table, d_prime, rng = learning(0.8, 2.2, trials=1000)
    signal, criterion = rng.integers(2, size=len(table)), learning(0.7, 0.3, trials=1000)[1]
    table = table.assign(signal=signal, response=1 * (rng.normal(d_prime * (signal - 0.5)) > criterion))
    assert_recovers(
        fit(table, "link: detection, changes: [d_prime, criterion]"),
        start=0.8,
        end=2.2,
        criterion_start=0.7,
        criterion_end=0.3,
    )


@pytest.mark.parametrize(
    ("link", "draw", "others"),
    [
        ("normal", lambda m, rng: rng.normal(m, 0.08), {"sigma": 0.08}),
        ("student", lambda m, rng: m + 0.04 * rng.standard_t(6, len(m)), {"sigma": 0.04, "df": 6}),
        ("lognormal", lambda m, rng: m * rng.lognormal(0, 0.25, len(m)), {"sigma": 0.25}),
        (
            "exgaussian",
            lambda m, rng: rng.normal(m, 0.05) + rng.exponential(m / 3),
            {"sigma": 0.05, "tau_start": 0.3, "tau_end": 0.5 / 3},
        ),
    ],
)
def test_continuous_links_recover_their_truth(link, draw, others):
    table, middle, rng = learning(0.9, 0.5, people=6, trials=400)
    fitted = fit(table.assign(rt=draw(middle, rng)), f"link: {link}, sigma: '1'")
    assert_recovers(fitted, start=0.9, end=0.5, half_life=400 / 6, **others)
    checks = fitted.checks
    assert checks["observed"].between(checks["low"], checks["high"]).mean() >= 0.8


def test_the_diffusion_model_recovers_a_random_walks_truth():
    table, drift, rng = learning(0.8, 2.2, people=5, trials=700)
    position, time = np.full(len(table), 0.75), np.full(len(table), 0.3)
    while (going := np.flatnonzero((position > 0) & (position < 1.5))).size:
        position[going] += drift[going] * 2e-4 + rng.normal(0, 2e-4**0.5, len(going))
        time[going] += 2e-4
    fitted = fit(table.assign(rt=time, correct=1 * (position > 1)), "link: diffusion, boundary: '1', non_decision: '1'")
    assert_recovers(fitted, start=0.8, end=2.2, boundary=1.5, non_decision=0.3, within=0.5)
    checks = fitted.checks
    assert checks["observed"].between(checks["low"], checks["high"]).mean() >= 0.8


@pytest.mark.parametrize(("drift", "boundary", "bias"), [(1.3, 1.5, 0.5), (-0.6, 0.8, 0.3), (3, 2.5, 0.7)])
def test_the_first_passage_density_integrates_to_the_closed_form_accuracy(drift, boundary, bias):
    upper, lower = (
        integrate.quad(
            lambda t, side=side: densities.first_passage(t, side, drift, boundary, bias, np),
            0,
            40,
            points=[0.1, 1],
        )[0]
        for side in (1, 0)
    )
    expected = np.expm1(-2 * drift * boundary * bias) / np.expm1(-2 * drift * boundary)
    assert (upper, lower) == approx((expected, 1 - expected), abs=1e-6)


def test_densities_match_scipy():
    y = np.linspace(-1, 5, 13)
    assert densities.exgaussian(y, 0.5, 0.2, 0.7, np, scipy.special) == approx(stats.exponnorm.logpdf(y, 3.5, 0.5, 0.2))
    assert densities.student(y, 0.5, 2, 4, np, scipy.special) == approx(stats.t.logpdf(y, 4, 0.5, 2))


def test_fewer_lapses_are_not_mistaken_for_a_lower_threshold():
    table, lapse, rng = learning(0.12, 0.005, people=10, trials=1500)
    table = weibull_trials(table, np.full(len(table), 4.0), rng, lapse)
    assert_recovers(fit(table), learning=1, lapse_start=0.12)
    assert effect(fit(table, "lapse: {fixed: 0.01}, slope: '1'"), "learning")["low"] > 1.2
