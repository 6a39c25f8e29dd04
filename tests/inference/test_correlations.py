from dataclasses import replace

import numpy as np
import pandas as pd
import pingouin
import pytest
from helpers import correlation, refuses
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy import stats
from trialwise.config.analyses import Correlation, Latent
from trialwise.inference.result import Evidence
from trialwise.inference.run import run_analyses
from trialwise.scales import Scale
from trialwise.stats import log_bf_r
from trialwise.stats.latent import latent_correlation, variance_inflation
from trialwise.tables import as_labels
from trialwise.thresholds.outcome import Outcome

DATA = pd.DataFrame({"x": [2, 1, 4, 3, 7, 5, 8, 6], "y": [1, 3, 2, 5, 4, 7, 6, 9], "z": [3, 1, 4, 1, 5, 9, 2, 6]})


def test_a_plain_correlation_matches_scipy_and_states_its_prior():
    row, expected = correlation(DATA, "{x: x, y: y, prior_width: 0.5}"), stats.pearsonr(DATA["x"], DATA["y"])
    assert row[["estimate", "p", "low", "high"]].tolist() == approx([*expected, *expected.confidence_interval()])
    assert row[["prior", "h0", "h1"]].tolist() == ["stretched beta, width 0.5", "ρ = 0", "ρ ≠ 0"]


@given(st.sampled_from([1e-9, 1e-3, 1, 1e3, 1e9]), st.sampled_from([1e-9, 1, 1e9]), st.sampled_from([0, 1e4]))
def test_partial_correlations_are_the_same_in_any_units(x_unit, z_unit, origin):
    data = DATA.assign(x=DATA["x"] * x_unit, z=(DATA["z"] + origin) * z_unit)
    assert correlation(data, "{x: x, y: y, controlling: z}")[["estimate", "p"]].tolist() == approx(
        [0.484156, 0.270916], abs=1e-6
    )
    assert correlation(data, "{x: x, y: y, controlling: z, method: spearman}")[["estimate", "p"]].tolist() == approx(
        [0.490772, 0.263438], abs=1e-6
    )


def test_a_partial_correlations_bayes_factor_loses_a_participant_per_covariate():
    assert correlation(DATA, "{x: x, y: y, controlling: z}")["log10_bf10"] == approx(
        log_bf_r(0.484156, 7, kappa=1) / np.log(10), abs=1e-5
    )


@pytest.mark.parametrize("redundant", ["2 * z", "z - z + 3"])
def test_a_redundant_covariate_is_named_and_costs_nothing(redundant):
    row = correlation(DATA, f"{{x: x, y: y, controlling: [z, {redundant}]}}")
    assert row["p"] == approx(0.270916, abs=1e-6) and redundant in row["note"]


def test_a_covariate_that_holds_the_score_leaves_nothing_to_correlate():
    row = correlation(DATA, "{x: x, y: y, controlling: 2 * y + 1}")
    assert row["status"] == "undefined" and "y follows from the covariates" in row["note"] and np.isnan(row["estimate"])


def test_a_semi_partial_correlation_matches_pingouin():
    row = correlation(DATA, "{x: x, y: y, controlling: z, semi_partial: y}")
    assert row["estimate"] == approx(pingouin.partial_corr(DATA, "x", "y", y_covar="z")["r"].iloc[0])
    assert row["low"] < row["estimate"] < row["high"]


def test_groups_with_different_baselines_make_no_correlation_by_default():
    rng, group = np.random.default_rng(0), np.repeat([0, 1], 15)
    analyses = {
        "adjusted": Correlation(method="pearson", x="x", y="y"),
        "pooled": Correlation(method="pearson", x="x", y="y", adjust_for_group=False),
    }
    studies = (
        pd.DataFrame(
            {
                "x": 1.3 * group + rng.normal(size=30),
                "y": 1.3 * group + rng.normal(size=30),
                "group": pd.Categorical(group),
            }
        )
        for _ in range(300)
    )
    adjusted, pooled = np.mean(
        [[result.p < 0.05 for _, result in run_analyses(analyses, Evidence(scores))] for scores in studies], axis=0
    )
    assert adjusted < 0.08 and pooled > 0.25


def with_correlations(matrix, n):
    """Data whose sample correlations are exactly these."""
    noise = np.random.default_rng(0).normal(size=(n, len(matrix)))
    return pd.DataFrame(
        np.linalg.qr(noise - noise.mean(axis=0))[0] @ np.linalg.cholesky(matrix).T, columns=list("xyz")[: len(matrix)]
    )


def test_overlapping_correlations_are_compared_as_steiger_does():
    # Steiger's (1980) case A.
    data = with_correlations([[1, 0.4, 0.5], [0.4, 1, 0.1], [0.5, 0.1, 1]], 103)
    row = correlation(data, "{a: {x: x, y: y}, b: {x: x, y: z}, d: {method: difference, first: a, second: b}}")
    assert (row["analysis"], row["statistic"]) == ("difference of overlapping correlations", approx(-0.89, abs=5e-3))


def test_independent_correlations_are_compared_by_fishers_z():
    data = pd.concat(
        [with_correlations([[1, r], [r, 1]], n).assign(group=str(n)) for r, n in ((0.6, 53), (0.2, 28))],
        ignore_index=True,
    )
    row = correlation(
        data,
        "{a: {x: x, y: y, where: group == 53}, b: {x: x, y: y, where: group == 28}, d: {method: difference, first: a,"
        " second: b}}",
    )
    assert row["analysis"] == "difference of independent correlations"
    assert row["statistic"] == approx((np.arctanh(0.6) - np.arctanh(0.2)) / (1 / 50 + 1 / 25) ** 0.5)


def test_the_rectified_model_recovers_its_truth_and_checks_the_number_of_trials():
    rng, x = np.random.default_rng(0), np.linspace(-0.5, 1, 80)
    data = {"x": x, "y": rng.binomial(40, 0.95 - 0.45 * np.exp(-x.clip(0) / 0.3)) / 40}
    row = correlation(data, "{method: rectified, x: x, y: y, trials: 40}")
    assert row["low"] < 0.95 - 0.45 * np.exp(-1 / 0.3) < row["high"] < row["low"] + 0.1
    assert 0 < row["log10_bf10"] < row["statistic"] / 2 / np.log(10)
    with refuses("out of 32 trials"):
        correlation(data, "{method: rectified, x: x, y: y, trials: 32}")


def learners(
    rng,
    n=24,
    progress=(0, 0.5, 0.8, 0.95, 1),
    learning_sd=0.0,
    with_initial=0.0,
    with_transfer=0.0,
    day=0.1,
    first_day=1,
    lasting=0,
):
    """Simulated thresholds of people who improve by 30% on average, with noise and good and bad days (log units)."""
    start, own, other = rng.normal(size=(3, n, 1))
    own = with_initial * start + (1 - with_initial**2) ** 0.5 * own
    lags = np.abs(np.subtract.outer(range(len(progress)), range(len(progress))))
    days = day * rng.normal(size=(n, len(progress))) @ np.linalg.cholesky(float(lasting) ** lags).T
    days[:, 0] *= first_day
    transfer = 0.08 + learning_sd * (with_transfer * own + (1 - with_transfer**2) ** 0.5 * other)
    logs = {
        "trained": 0.25 * start - (0.155 + learning_sd * own) * progress + days,
        "untrained": (0.25 * start - transfer * progress + days)[:, [0, -1]],
    }
    parts = [
        pd.DataFrame(
            10 ** (values + 0.05 * rng.normal(size=values.shape)),
            columns=range(len(progress)) if role == "trained" else [0, len(progress) - 1],
        )
        .melt(var_name="session", ignore_index=False)
        .assign(role=role)
        for role, values in logs.items()
    ]
    sessions = (
        pd.concat(parts)
        .reset_index(names="participant")
        .assign(measure="threshold", variance=(0.05 * np.log(10)) ** 2, condition="c")
    )
    sessions["session"] = as_labels(sessions["session"].astype(str))
    thresholds = sessions.pivot(index="participant", columns=["role", "session"], values="value")["trained"]
    scores = pd.DataFrame(
        {
            "participant": range(n),
            "group": "all",
            "initial": thresholds.iloc[:, 0],
            "relative_learning": thresholds.iloc[:, 0] / thresholds.iloc[:, -1],
        }
    )
    return Evidence(scores, sessions, outcome=Outcome("threshold", "level", Scale()))


ANALYSES = {
    "naive": Correlation(method="pearson", x="log(initial)", y="log(relative_learning)"),
    "initial": Latent(method="latent", learning_with="initial"),
    "transfer": Latent(method="latent", learning_with="untrained"),
}


EVEN_DAYS = {
    name: ANALYSES[name].model_copy(update={"first_day_noise": 1, "autocorrelation": 0})
    for name in ("initial", "transfer")
}


def test_shared_noise_fools_the_naive_correlation_and_not_the_latent_one():
    rng = np.random.default_rng(0)
    naive, initial, transfer = np.mean(
        [[r.p < 0.05 for _, r in run_analyses(ANALYSES, learners(rng, day=0.14))] for _ in range(250)], axis=0
    )
    assert naive > 0.3 and initial < 0.08 and transfer < 0.08


@pytest.mark.parametrize("days", [{"first_day": 2}, {"first_day": 2, "lasting": 0.5, "progress": (0, 0.7, 1)}])
def test_a_noisy_first_day_or_lasting_days_do_not_fool_the_latent_test(days):
    rng = np.random.default_rng(1)
    tests = ANALYSES | {"trusting": EVEN_DAYS["initial"]}
    studies = [learners(rng, 40, learning_sd=0.05, **days) for _ in range(120)]
    rates = pd.DataFrame([{name: r.p < 0.05 for name, r in run_analyses(tests, data)} for data in studies]).mean()
    assert rates["trusting"] > 0.4 and rates["initial"] < 0.1 and rates["transfer"] < 0.1


def test_the_latent_test_finds_a_true_relation_and_its_interval_covers_it():
    rng = np.random.default_rng(2)
    studies = [learners(rng, 60, learning_sd=0.12, with_initial=0.6, day=0.03) for _ in range(40)]
    found = [run_analyses({"it": ANALYSES["initial"]}, data)[0][1] for data in studies]
    assert np.mean([r.p < 0.05 for r in found]) > 0.6 and np.mean([r.low < 0.6 < r.high for r in found]) > 0.75
    assert all((r.low > 0) == (r.p < 0.05) for r in found if not np.isnan(r.low))


def test_extra_sessions_and_controls_who_only_took_the_tests_leave_the_latent_result_alone():
    data = learners(np.random.default_rng(3), 30, learning_sd=0.1)
    rows = data.sessions.astype({"session": int}).assign(unplanned=False, tests_only=False)
    extra = rows.query("participant == 0 and session == 4").assign(session=5, value=9, unplanned=True)
    controls = rows.query("session in [0, 4]").eval("participant = participant + 30").assign(tests_only=True)
    rows = pd.concat([rows, extra, controls.assign(value=controls["value"] ** 2)], ignore_index=True)
    more = replace(
        data,
        scores=pd.DataFrame({"participant": range(60), "group": "all"}),
        sessions=rows.assign(session=as_labels(rows["session"].astype(str))),
    )
    alone, beside = (run_analyses({"it": ANALYSES["initial"]}, evidence)[0][1] for evidence in (data, more))
    assert (beside.n, beside.missing, beside.p) == (30, 30, approx(alone.p))


@pytest.mark.parametrize(("log_odds", "status"), [(0.3, "ok"), (2, "near_ceiling")])
def test_equal_gains_in_log_odds_are_no_relation_between_accuracy_and_learning(log_odds, status):
    data = learners(np.random.default_rng(4), 400, day=0)
    accuracy = 1 / (1 + np.exp(3 * np.log10(data.sessions["value"]) - log_odds))
    sessions = data.sessions.assign(
        measure="accuracy", value=accuracy, variance=(0.15 * accuracy * (1 - accuracy)) ** 2
    )
    data = replace(data, sessions=sessions, outcome=Outcome("accuracy", "correct", Scale("linear", "higher")))
    found = run_analyses({"it": ANALYSES["initial"]}, data)[0][1]
    assert found.status == status and not found.p < 0.05


def test_latent_correlations_recover_their_truth():
    found = dict(
        run_analyses(
            EVEN_DAYS,
            learners(np.random.default_rng(0), 1500, learning_sd=0.12, with_initial=0.6, with_transfer=-0.5, day=0.06),
        )
    )
    assert (found["initial"].estimate, found["transfer"].estimate) == approx((0.6, -0.5), abs=0.08)
    assert found["initial"].p < 1e-6 and found["initial"].low < 0.6 < found["initial"].high


def test_two_sessions_cannot_separate_learning_from_the_day():
    found = dict(run_analyses(ANALYSES, learners(np.random.default_rng(0), progress=(0, 1))))
    assert found["initial"].status == found["transfer"].status == "not_separable"
    assert "share their noise" in found["naive"].note


def test_a_small_group_that_varies_more_inflates_the_pooled_covariances_variance():
    corners = np.array([[1, 1], [1, -1], [-1, 1], [-1, -1]])
    pairs = np.concatenate([3 * corners, corners, corners, corners])
    # A quarter of the sample has variances of 9, and the rest of 1.
    assert variance_inflation(pairs, np.repeat(["a", "b"], [4, 12])) == approx((81 / 4 + 3 / 4) / (9 / 4 + 3 / 4) ** 2)
    assert variance_inflation(pairs, np.zeros(16)) == approx(1)


def test_the_latent_test_holds_its_error_rate_when_a_small_group_varies_more():
    rng, groups = np.random.default_rng(0), np.repeat(["a", "b"], [8, 32])
    loadings = np.column_stack([np.ones(4), [0, 0.5, 0.8, 1]])
    significant = 0
    for _ in range(100):
        values = rng.normal(size=(40, 2)) @ loadings.T + 0.2 * rng.normal(size=(40, 4))
        residuals = np.concatenate([4 * (values[:8] - values[:8].mean(axis=0)), values[8:] - values[8:].mean(axis=0)])
        significant += latent_correlation(residuals, groups, loadings, (1, 0), [], np.zeros(4)).p < 0.05
    assert significant <= 10


def test_learners_who_do_not_differ_get_no_confident_latent_correlation():
    loadings = np.column_stack([np.ones(3), [0, 0.6, 1]])
    for seed in range(40):
        noise = np.random.default_rng(seed).normal(size=(10, 3))
        fit = latent_correlation(noise - noise.mean(axis=0), np.zeros(10), loadings, (1, 0), [], np.full(3, 0.5))
        assert fit.p < 0.05 or np.isnan(fit.r) or fit.low < 0 < fit.high
        assert not (abs(fit.r) > 0.6 and fit.p > 0.3)
