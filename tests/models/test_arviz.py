"""A fit, in memory and in its file, is one that ArviZ reads."""

import arviz as az
import matplotlib.pyplot as plt
import numpy as np
import pytest
from helpers import put
from learners import design, effect, exponential, fit, problem, weibull_trials
from pytest import approx
from scipy import stats
from trialwise import open_fit
from trialwise.models.posterior import leave_out
from trialwise.models.saved_fit import as_netcdf

pytestmark = pytest.mark.usefixtures("folder")
TASK = "outcome: y, better: lower"


def saved(fitted):
    return put("posterior.nc", as_netcdf(fitted))


def test_arviz_summarises_plots_and_cross_validates_a_fit_whose_controls_have_no_half_life():
    table, t, own, rng = design(people=6, trials=60, sessions=3)
    control = table["participant"] >= 4
    y = np.where(control, 10, exponential(t, 10, 5, 12, 59)) + 0.3 * own[0]
    table = table.assign(group=np.where(control, "control", "trained"), y=rng.normal(y, 0.5))
    table = table[~control | (table["session"] != 2)]
    fitted = fit(table, "link: normal, sigma: '1', half_life: '1', end: 1 + group, loo: true", TASK)
    assert fitted.status == "ok"
    for tree in (fitted.posterior, az.from_netcdf(saved(fitted))):
        summary = az.summary(tree, kind="all_median", round_to="none")
        assert summary.loc["effects[start value: population]", "median"] == approx(effect(fitted, "start")["median"])
        assert summary.loc[["half_life[0]", "half_life[5]"], "median"].isna().tolist() == [False, True]
        loo = az.loo(tree, pointwise=True)
        assert loo.elpd_i["row"].to_numpy().tolist() == fitted.pointwise["row"].tolist()
        assert loo.n_data_points == 4 * 3 + 2 * 2
        assert loo.elpd_i.to_numpy() == approx(fitted.pointwise["elpd"].to_numpy(), abs=0.1)
    az.plot_trace(tree, var_names="half_life", coords={"participant": ["0", "5"]}, backend="matplotlib")
    assert [len(axes.lines) for axes in plt.gcf().axes] == [2, 0]
    plt.close("all")


def test_arviz_cross_validates_trials_even_where_only_a_fixed_lapse_rate_explains_them():
    table, t, _, rng = design(people=1, trials=150)
    table = weibull_trials(table, np.ones(len(t)), rng)
    table.loc[0, ["level", "correct"]] = [1000, 0]
    model = "curve: constant, slope: {fixed: 2}, lapse: {fixed: 0.02}"
    fitted = fit(table, f"{model}, loo: true")
    loo = az.loo(open_fit(saved(fitted)).posterior, pointwise=True)
    assert loo.elpd_i.to_numpy() == approx(fitted.pointwise["elpd"].to_numpy(), abs=0.01)
    assert float(loo.elpd_i[0]) == approx(np.log(0.02))
    assert set(fit(table, model).posterior.children) == {"posterior", "sample_stats"}


def test_the_saved_log_likelihood_is_thinned_to_its_bound_and_left_out_beyond_it(monkeypatch):
    table, t, _, rng = design(people=1, trials=50)
    y = rng.normal(50, 10, len(t))
    prepared = problem(table.assign(y=y), "link: normal, curve: constant, sigma: {fixed: 10}", TASK)
    draws = rng.normal(0, 0.05, (400, 1)), np.empty((400, 1, 0))
    whole = leave_out.leave_trials_out(prepared, *draws)
    means = y.mean() + y.std(ddof=1) * draws[0]
    assert whole.log_likelihood["trial"].to_numpy()[0] == approx(stats.norm.logpdf(y, means, 10))
    monkeypatch.setattr(leave_out, "MOST_SAVED_VALUES", 50 * 120)
    assert leave_out.leave_trials_out(prepared, *draws).log_likelihood["trial"].shape == (1, 120, 50)
    monkeypatch.setattr(leave_out, "MOST_SAVED_VALUES", 50 * 99)
    too_many = leave_out.leave_trials_out(prepared, *draws)
    assert too_many.log_likelihood is None and too_many.table.equals(whole.table)


def test_a_file_without_draws_opens_and_says_why():
    table, t, _, rng = design(people=2, trials=30)
    path = saved(fit(weibull_trials(table, np.ones(len(t)), rng).assign(correct=1), "loo: true"))
    tree = az.from_netcdf(path)
    assert (dict(tree.children), tree.attrs["status"], tree.attrs["format_version"]) == ({}, "ceiling", 1)
