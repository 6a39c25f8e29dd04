import pytest
from helpers import STAIRCASE, refuses, results, study, study_of
from pytest import approx

pytestmark = pytest.mark.usefixtures("folder")
RULE = "\nexclude: {far: {rule: outliers, scores: initial, sd: 1.2, within_groups: true}}"


def specifications(text):
    own = study_of(study(), STAIRCASE + text)
    return own.specifications, own.robustness


def test_each_specification_is_what_the_pipeline_gives_with_those_settings():
    table, summary = specifications(
        RULE + "\nalternatives: {exclude.far: [none], exclude.far.sd: [0.9], task.staircase.last_reversals: [4],"
        " tests.*.prior_scale: [1]}"
    )
    # The limit of a rule that is switched off changes nothing, so of 16 combinations at most 12 are distinct.
    assert summary["specifications"].between(2, 12).all()
    assert set(table["exclude.far.sd"][table["exclude.far"] == "none"]) == {"as set"}
    chosen = table.set_index(
        ["name", "exclude.far", "exclude.far.sd", "task.staircase.last_reversals", "tests.*.prior_scale"]
    ).sort_index()
    test = "\ntests: {learning_0: {score: learning, where: group == 0, prior_scale: 1}}"
    for key, text in {
        ("none", "as set", "4", "1"): STAIRCASE.replace("6", "4") + test,
        ("as set", "0.9", "as set", "as set"): STAIRCASE + RULE.replace("1.2", "0.9"),
    }.items():
        columns = ["n", "estimate", "p", "log10_bf10"]
        assert chosen.loc[("learning_0", *key), columns].tolist() == approx(
            results(study(), text).loc["learning_0", columns].tolist()
        )


def test_a_conclusion_holds_only_if_no_alternative_changes_it():
    tests = "\ntests: {firm: {score: initial}, shaky: {score: initial}}\nalternatives: {tests.shaky.against: [6]}"
    assert specifications(tests)[1].set_index("name")["holds"][["firm", "shaky"]].tolist() == [True, False]


def test_a_setting_that_does_not_reach_an_analysis_makes_no_new_specification():
    table, summary = specifications(
        "\ntests: {it: {score: learning}, other: {score: initial}}"
        "\nalternatives: {task.staircase.last_reversals: [2, 4], task.threshold: [psychometric],"
        " tests.other.against: [1]}"
    )
    # Three numbers of reversals, and one psychometric fit, which counts none.
    assert summary.set_index("name")["specifications"][["it", "other"]].tolist() == [4, 8]
    assert table.query("name == 'it'")["task.threshold"].tolist().count("psychometric") == 1


def test_an_impossible_alternative_is_named():
    with refuses("alternatives.exclude.far.sd", "greater than 0"):
        specifications(RULE + "\nalternatives: {exclude.far.sd: [-1]}")
