from pathlib import Path

import pytest
import yaml
from helpers import ROOT, dataset, put, refuses
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from trialwise.config.dataset import Dataset
from trialwise.config.load import dataset_files, load_dataset, load_project
from trialwise.config.task import Staircase
from trialwise.errors import InputError

SOURCE = "sources: [{files: a.csv}]\n"
pytestmark = pytest.mark.usefixtures("folder")


def test_every_mistake_is_listed_with_its_line_and_a_suggestion():
    text = SOURCE + "task:\n  chanse: 0.5\n  scale: lgo\ntests:\n  a: {test: anovva}\n  b: {against: 1}\n"
    with refuses(
        "dataset.yaml, line 3, task.chanse",
        'Did you mean "chance"',
        'line 4, task.scale: "lgo"',
        'Did you mean "anova"',
        "line 7, tests.b: `score` is needed",
    ):
        dataset(text)


def test_yaml_keeps_ids_and_labels_as_they_were_typed():
    listed = dataset(SOURCE + "exclude: {a: {rule: listed, participants: {010: no, 1E3: null}}}").exclude["a"]
    assert listed.participants == {"010": "no", "1E3": "null"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("tests: {a: {score: x}, a: {score: y}}", '"a" is given twice'),
        ("tests: {a: {score: x, family: f}}", '"f" is not defined'),
        ("task: {chance: 0.5, staircase: {down: 1}}", "not above chance"),
        ("task: [", "not valid YAML"),
        ("title: &a [*a]", "limited to 20 levels"),
        (
            "title: &a [1,1,1,1,1,1,1,1]\n"
            + "".join(f"{b}: &{b} [{f'*{a},' * 8}]\n" for a, b in zip("abcdefgh", "bcdefghi", strict=True)),
            "200,000 values",
        ),
        ("downloads: [{url: 'https://example.org/', sha256: {../x: " + "0" * 64 + "}}]", "relative path"),
        ("learning: {../up: {}}", "must start with a letter"),
        ("alternatives: {sources.0.files: [b.csv]}", "must begin with"),
    ],
)
def test_bad_config_is_refused(text, message):
    with refuses(message):
        dataset(SOURCE + text)


def test_yaml_tags_run_nothing():
    with pytest.raises(InputError):
        dataset(SOURCE + "title: !!python/object/apply:os.mkdir [made]")
    assert not Path("made").exists()


def test_a_dataset_overrides_single_keys_of_the_study():
    put("config/config.yaml", "seed: 7\nsampler: {chains: 3, draws: 900}")
    loaded = load_dataset(put("d.yaml", SOURCE + "sampler: {draws: 100}"), load_project())
    assert (loaded.seed, loaded.sampler.chains, loaded.sampler.draws) == (7, 3, 100)


def test_finding_no_datasets_is_an_error():
    with refuses("no dataset file"):
        dataset_files(load_project())


@pytest.mark.parametrize(
    ("rule", "accuracy"),
    [
        ({"down": 2}, 0.707),
        ({"down": 3}, 0.794),
        ({"down": 4}, 0.841),
        ({"down": 1, "up": 2}, 0.293),
        ({"down": 1, "step_ratio": 3}, 0.75),
    ],
)
def test_staircases_converge_where_levitt_and_kaernbach_say(rule, accuracy):
    assert Staircase(**rule).convergence == approx(accuracy, abs=5e-4)


EXAMPLE = yaml.load((ROOT / "config/datasets/simulated_orientation.yaml").read_text(), yaml.BaseLoader)
WORDS = st.sampled_from(
    [*Dataset.model_fields, "", "1", "-1", "nan", "test", "method", "rule", "measure", "curve", "start", "parameters"]
)
JUNK = st.recursive(
    WORDS, lambda part: st.lists(part, max_size=2) | st.dictionaries(WORDS, part, max_size=2), max_leaves=4
)


@settings(max_examples=150)
@given(st.data())
def test_any_damage_to_a_dataset_file_gives_settings_or_a_clear_error(data):
    def damaged(value):
        if not isinstance(value, dict) or not value or data.draw(st.integers(0, 3)) == 0:
            return data.draw(JUNK)
        key = data.draw(st.sampled_from(list(value)))
        return value | {key: damaged(value[key])}

    try:
        assert isinstance(dataset(yaml.safe_dump(damaged(EXAMPLE | {"learning": {"m": {"curve": "power"}}}))), Dataset)
    except InputError as error:
        assert str(error).startswith("dataset.yaml")


def test_a_colour_is_a_name_or_a_code():
    assert dataset(SOURCE + "style: {palette: [grey, '#b2182b']}").style.palette == ["#808080", "#B2182B"]
    with refuses("style.palette", "in quotes", "greyish"):
        dataset(SOURCE + "style: {palette: [greyish]}")
