"""Tests between groups that differ in variance, size or skew. All data are simulated."""

import json

import numpy as np
import pandas as pd
import pingouin
import pytest
from helpers import REFERENCE, analysed, dataset, refuses, result, results
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from scipy import integrate, stats
from trialwise.config.analyses import Ancova, Anova, TTest
from trialwise.inference.result import Evidence
from trialwise.inference.run import run_analyses
from trialwise.stats.bayes_linear import Term, factor_columns, log_bf_linear
from trialwise.stats.welch import WelchF, welch_f

R = json.loads((REFERENCE / "classical.json").read_text())


def groups(rng, sizes=(8, 24), sds=(3, 1), means=0):
    labels = np.repeat(list("abcd")[: len(sizes)], sizes)
    x = rng.normal(size=len(labels))
    scores = {f"y_{index}": rng.normal(means, np.repeat(sds, sizes)) for index in range(3)}
    return pd.DataFrame({"group": pd.Categorical(labels), "x": x, **scores})


@pytest.mark.parametrize(
    ("options", "h1", "h0"),
    [
        ("", [(-np.inf, 0), (0, np.inf)], None),
        (", alternative: greater", [(0, np.inf)], None),
        (", null_interval: [-0.2, 0.2]", [(-np.inf, -0.2), (0.2, np.inf)], [(-0.2, 0.2)]),
    ],
)
def test_welchs_bayes_factor_integrates_the_noncentral_t_of_welchs_test(options, h1, h0):
    data = groups(np.random.default_rng(3))
    first, second = (own for _, own in data.groupby("group")["y_0"])
    welch = stats.ttest_ind(first, second, equal_var=False)
    d = (first.mean() - second.mean()) / np.sqrt((first.var() + second.var()) / 2)
    prior = stats.cauchy(0, 2**-0.5)

    def evidence(parts):
        def joint(delta):
            return stats.nct.pdf(welch.statistic, welch.df, delta * welch.statistic / d) * prior.pdf(delta)

        total = sum(integrate.quad(joint, *np.clip(part, -8, 8))[0] for part in parts)
        return total / sum(prior.cdf(high) - prior.cdf(low) for low, high in parts)

    row = result(data, f"{{score: y_0, between: group{options}}}")
    null = evidence(h0) if h0 else stats.t.pdf(welch.statistic, welch.df)
    assert (10 ** row["log10_bf10"], row["effect_size"]) == approx((evidence(h1) / null, d), rel=1e-4)
    assert row["prior"].endswith("unequal variances")


@settings(derandomize=True, deadline=None, max_examples=25)
@given(st.integers(0, 10**6), st.integers(2, 12), st.floats(0.1, 10))
def test_two_groups_get_the_same_answer_from_welchs_t_and_from_welchs_anova(seed, size, sd):
    data = groups(np.random.default_rng(seed), (size, 6), (sd, 1))
    t, anova = (result(data, f"{{test: {test}, score: y_0, between: group}}") for test in ("welch", "anova"))
    assert anova[["p", "log10_bf10"]].tolist() == approx(t[["p", "log10_bf10"]].tolist(), abs=1e-4)
    assert (t["effect_size_low"] * t["effect_size_high"] > 0) == (t["p"] < 0.05)


def test_welchs_anova_matches_rs_oneway_test():
    row = result(R["welch"]["data"], "{test: anova, score: y, between: group}")
    assert row[["statistic", "df", "df_error", "p"]].tolist() == approx(R["welch"]["test"])


def test_the_bayes_factor_of_a_classical_f_in_equal_groups_is_the_jzs_bayes_factor():
    codes = np.repeat(range(3), 10)
    y = np.random.default_rng(0).normal(0.5 * codes)
    f = stats.f_oneway(*y.reshape(3, 10)).statistic
    expected = log_bf_linear(y, [Term(factor_columns(codes), 0.5)])
    assert WelchF(f, 2, 27, 10, np.eye(2)).log_bf(0.5) == approx(expected, abs=0.005)


def test_boxs_approximation_in_one_group_is_greenhouse_and_geissers():
    scores = np.random.default_rng(0).normal([0, 0.5, 1, 0], [1, 1, 3, 0.5], (12, 4))
    found = welch_f(scores @ factor_columns(np.arange(4)), np.empty((12, 0)), np.ones((12, 1)), np.zeros(12))
    assert found.p == approx(pingouin.rm_anova(pd.DataFrame(scores), correction=True)["p_GG_corr"][0])


def test_an_interaction_of_two_by_two_groups_is_welchs_test_of_its_contrast():
    data = groups(np.random.default_rng(1), (5, 9, 14, 7), (3, 1, 0.5, 2))
    data = data.assign(u=data["group"].isin(["a", "b"]).astype(str), v=data["group"].isin(["a", "c"]).astype(str))
    cells = data.groupby("group")["y_0"].agg(["mean", "sem", "size"])
    variance = (cells["sem"] ** 2).sum()
    df = variance**2 / (cells["sem"] ** 4 / (cells["size"] - 1)).sum()
    row = result(data, "{test: anova, score: y_0, between: [u, v]}")
    assert row[["statistic", "df_error"]].tolist() == approx([(cells["mean"] @ [1, -1, -1, 1]) ** 2 / variance, df])


def test_ancova_with_a_useless_baseline_has_welchs_interval():
    data = groups(np.random.default_rng(2)).assign(x=1)
    ancova = result(data, "{test: ancova, score: y_0, baseline: x}")
    welch = stats.ttest_ind(*(own for _, own in data.groupby("group")["y_0"]), equal_var=False)
    assert ancova[["p", "low", "high"]].tolist() == approx([welch.pvalue, *welch.confidence_interval()])


@pytest.mark.parametrize(
    "test",
    [
        TTest(test="t", score="y_0", between="group"),
        Ancova(test="ancova", score="y_0", baseline=["x"]),
        Anova(test="anova", score="y_{time}", within={"time": ["0", "1", "2"]}, between=["group"]),
    ],
    ids=lambda test: test.test,
)
def test_a_small_variable_group_seldom_gives_false_evidence(test):
    rng = np.random.default_rng(0)
    found = [run_analyses({"it": test}, Evidence(groups(rng)))[-1][1] for _ in range(200)]
    assert np.mean([row.p < 0.05 for row in found]) < 0.1
    assert np.mean([row.bayes.log_bf(row.bayes.width) > np.log(3) for row in found]) < 0.06


def test_a_group_of_one_has_no_variance_of_its_own():
    data = {"y": [1, 2, 4, 3, 5, 9, 6], "group": list("aaabbbc")}
    assert result(data, "{test: anova, score: y, between: group}")["status"] == "too_few_participants"
    assert result(data, "{test: anova, score: y, between: group, variances: equal}")["status"] == "ok"


@pytest.mark.parametrize(("test", "sizes"), [("t", (5, 60)), ("anova", (4, 30, 30))])
def test_skew_in_a_tiny_group_beside_large_ones_is_not_taken_for_a_difference(test, sizes):
    rng, plain, ours = np.random.default_rng(0), [], []
    kind, between = (TTest, "group") if test == "t" else (Anova, ["group"])
    for _ in range(250):
        data = groups(rng, sizes, np.ones(len(sizes))).eval("y = exp(y_0)")
        plain.append(stats.f_oneway(*(own for _, own in data.groupby("group")["y"]), equal_var=False).pvalue)
        ours.append(run_analyses({"it": kind(test=test, score="y", between=between)}, Evidence(data))[0][1].p)
    assert np.less(plain, 0.05).mean() > 0.1 and np.less(ours, 0.05).mean() < 0.075


@pytest.mark.parametrize(("gain", "status"), [(0, "scale_dependent"), (0.3, "ok")])
def test_a_noisy_first_day_is_not_taken_for_learning(folder, gain, status):
    # Log response times are symmetric around 0 on both days, but their wider spread raises the first day's mean.
    logs = stats.norm.ppf((np.arange(200) + 0.5) / 200)
    table = pd.DataFrame(
        {
            "participant": np.tile(range(200), 2),
            "session": np.repeat([1, 2], 200),
            "rt": np.exp([*0.6 * logs, *np.random.default_rng(0).permutation(0.1 * logs) - gain]),
        }
    )
    found = results(table, "tests: {plain: {score: learning}}")
    assert found["p"]["plain"] < 0.001 and found["status"]["learning"] == status


def with_slopes():
    long = pd.DataFrame(R["slopes"]["data"])
    wide = long.assign(cell="y_" + long["w"] + "_" + long["v"]).pivot(index="id", columns="cell", values="y")
    text = "{test: anova, score: 'y_{w}_{v}', within: {w: [1, 2, 3], v: [1, 2]}}"
    return wide.to_numpy().reshape(12, 3, 2), analysed(wide.reset_index(drop=True), text)["log10_bf10"] * np.log(10)


def test_repeated_measures_bayes_factors_match_rs_with_random_slopes():
    # R reports a Monte Carlo error of up to 3.5% for each of the two models in a ratio.
    assert with_slopes()[1].tolist() == approx(list(R["slopes"]["log_bf"].values()), abs=0.15)


def test_a_bayes_factor_with_random_slopes_matches_a_grid_over_the_sums_of_squares():
    y, found = with_slopes()
    y = y - y.mean()
    person = y.mean(axis=(1, 2), keepdims=True)
    by_w, by_v = y.mean(axis=2, keepdims=True) - person, y.mean(axis=1, keepdims=True) - person
    error, g = np.exp(np.linspace(-3, 0.5, 80))[:, None, None], np.exp(np.linspace(-8, 14, 120))
    fixed, random = (g * stats.invgamma.pdf(g, 0.5, scale=r**2 / 2) for r in (0.5, 1))

    def density(part, df, inflation):
        squares = (np.broadcast_to(part, y.shape) ** 2).sum()
        return (error * inflation) ** (-df / 2) * np.exp(-squares / (2 * error * inflation))

    def stratum(part, df, repeats, has_effect):
        """Given the error variance, each stratum has its own fixed and random g."""
        slopes = 1 + repeats * g[:, None]
        mean = density(part.mean(axis=0), df, slopes + (12 * repeats * g if has_effect else 0 * g))
        return (mean * density(part - part.mean(axis=0), 11 * df, slopes)) @ fixed @ random

    rest = (density(person, 11, 1 + 6 * g) @ random).ravel() * density(y - person - by_w - by_v, 24, 1).ravel()
    rest *= stratum(by_w, 2, 2, has_effect=True)
    with_v, without = (rest @ stratum(by_v, 1, 3, has_effect) for has_effect in (True, False))
    assert found[1] == approx(np.log(with_v / without), abs=0.02)


def test_people_who_differ_in_an_effect_are_no_evidence_for_its_mean():
    rng = np.random.default_rng(0)
    own = rng.normal(size=16)
    own += 0.4 * own.std() - own.mean()  # the paired t is 1.55
    data = {f"y_{a}_{b}": rng.normal(a * 1.5 * own, 0.2) for a in range(2) for b in range(4)}
    text = "{test: anova, score: 'y_{a}_{b}', within: {a: [0, 1], b: [0, 1, 2, 3]}, random_slopes: %s}"
    slopes, intercepts = (analysed(data, text % choice)["log10_bf10"][0] for choice in ("true", "false"))
    assert abs(slopes) < np.log10(3) and intercepts > 1


def test_intercepts_alone_cannot_be_asked_of_welchs_anova(folder):
    with refuses("variances: equal"):
        dataset("tests: {it: {test: anova, score: 'y_{a}', within: {a: [0, 1]}, between: group, random_slopes: false}}")


@pytest.mark.parametrize("case", R["ranks"], ids=lambda case: f"{len(case['x'])}-{len(case['y'])}")
def test_rank_tests_and_their_intervals_match_rs_wilcox_test(case):
    data = {"y": case["x"] + case["y"], "group": np.repeat(["a", "b"], [len(case["x"]), len(case["y"])])}
    between = ", between: group" if case["y"] else ""
    row = result(data, f"{{test: wilcoxon, score: y, alternative: {case['alternative']}{between}}}")
    keys = ["statistic", "p", "low", "high"]
    assert row[keys].tolist() == approx([case[key] for key in keys], rel=1e-5, abs=1e-8)
