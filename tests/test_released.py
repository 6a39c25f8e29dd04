"""What users stored with an earlier release still opens, whole."""

from pathlib import Path

import arviz
import pytest
import trialwise
from helpers import ROOT, put, refuses
from pytest import approx
from trialwise.config.load import Document, load_dataset

RELEASED = Path(__file__).parent / "released"
SECTIONS = ["exclude", "scores", "tests", "correlations", "learning", "observers", "simulations", "figures"]


@pytest.mark.parametrize("path", sorted(RELEASED.glob("datasets/*.yaml")), ids=lambda path: path.stem)
def test_a_released_dataset_file_opens_with_every_entry(path):
    dataset, written = load_dataset(path), Document(path).data
    for section in SECTIONS:
        assert set(written.get(section, ())) <= set(getattr(dataset, section))


def test_the_released_default_study_gives_the_tests_that_it_gave(monkeypatch):
    monkeypatch.chdir(ROOT)
    study = trialwise.Study.open(RELEASED / "datasets/simulated_orientation.yaml")
    study.check()
    # Its outlier rule is now blind to group, so the released result is that of the released rule.
    study.dataset.exclude["outliers"].within_groups = True
    released = trialwise.Study.of(study.dataset).test(score="learning", between="group").iloc[0]
    assert released[["n", "statistic", "df"]].tolist() == approx([28, -5.79, 15.65], abs=0.005)


def test_a_released_fit_opens_with_its_draws_and_tables():
    fit = trialwise.open_fit(RELEASED / "fit/posterior.nc")
    draws = fit.posterior["posterior"]
    assert fit.status == "ok" and dict(draws["start"].sizes) == {"chain": 2, "draw": 500, "participant": 2}
    assert draws["effects"].median(["chain", "draw"]).to_numpy() == approx(fit.effects["median"].to_numpy())
    assert set(fit.participants["participant"]) == set(draws["participant"].to_numpy())
    assert len(arviz.summary(fit.posterior, var_names="effects")) == len(fit.effects)


def test_a_file_that_is_no_fit_is_refused(folder):
    with refuses("cannot be opened as a saved fit"):
        trialwise.open_fit(put("posterior.nc", "not a fit"))
