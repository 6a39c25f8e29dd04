import numpy as np
import pandas as pd
import pytest
from helpers import dataset, measured, refuses, results, scores, source_for
from pytest import approx
from trialwise.exclusion.participants import exclude_participants
from trialwise.exclusion.trials import exclude_trials
from trialwise.trials.build import ingest

pytestmark = pytest.mark.usefixtures("folder")
MEAN = "scores: {m: {measure: mean, of: u}}\n"


def excluded(table, rule, text=""):
    found = scores(table, f"{text}exclude: {{it: {rule}}}")
    return found.index[found["excluded"].notna()].tolist()


def one_each(values, **columns):
    return pd.DataFrame({"participant": [f"p{index}" for index in range(len(values))], "u": values, **columns})


def test_nothing_is_excluded_unless_the_dataset_asks():
    _, trials, evidence = measured(one_each([1, 1, 1, 1, 1, 1, 999], rt=[0.001, 99, None, 1, 1, 1, 1]), MEAN)
    assert trials["excluded"].isna().all() and evidence.scores["excluded"].isna().all()


def test_trials_are_marked_with_a_reason_and_left_out_of_scores():
    table = pd.DataFrame(
        {
            "participant": "a",
            "rt": [0.05, 0.5, 4, None, 0.7, 0.9],
            "u": [9, 1, 9, 9, 9, 3],
            "practice": [0, 0, 0, 0, 1, 0],
        }
    )
    rules = (
        "exclude: {speed: {rule: rt, below: 0.1, above: 3}, none: {rule: timeouts}, warm_up: {rule: trials, where:"
        " practice}}\n"
    )
    settings = dataset(source_for(table) + rules)
    trials, record = exclude_trials(ingest(settings).trials, settings.exclude)
    assert len(trials) == 6
    assert record[["rule", "reason", "line"]].values.tolist() == [
        ["speed", "response time below 0.1", 2],
        ["speed", "response time above 3", 4],
        ["none", "no answer or no response time", 5],
        ["warm_up", "practice", 6],
    ]
    assert scores(table, rules + MEAN)["m"]["a"] == 2


def test_limits_in_the_wrong_unit_are_caught():
    with refuses("every trial", "units"):
        scores(one_each([1], rt=500), "exclude: {slow: {rule: rt, above: 3}}")


def test_outliers_are_judged_within_their_group_if_asked_and_only_once():
    values = [0, 1, 0, 1, 0, 1, 0, 1, 6, 30]
    table = one_each(values + [100 + value % 2 for value in range(10)], group=list("a" * 10 + "b" * 10))
    assert excluded(table, "{rule: outliers, scores: m, sd: 2, within_groups: true}", MEAN) == ["p9"]
    assert excluded(table, "{rule: outliers, scores: m, mad: 3, within_groups: true}", MEAN) == ["p8", "p9"]


@pytest.mark.parametrize("groups", ["aaaaabbbbb", "ababababab", "aaaaaaaaaa"])
def test_outliers_are_the_same_however_the_groups_are_labelled(groups):
    # The median is 5.5 and the MAD 2.5, so 3 scaled MADs reach to 16.6. The mean is 7.7 and the SD 8.4.
    table = one_each([1, 2, 3, 4, 5, 6, 7, 8, 11, 30], group=list(groups))
    assert excluded(table, "{rule: outliers, scores: m, mad: 3}", MEAN) == ["p9"]
    assert excluded(table, "{rule: outliers, scores: m, sd: 2}", MEAN) == ["p9"]


def test_a_condition_and_a_list():
    assert excluded(one_each([1, 5, None]), "{rule: participants, where: m > 2}", MEAN) == ["p1"]
    assert excluded(one_each([1, 5]), "{rule: listed, participants: {p0: fell asleep}}") == ["p0"]
    with refuses('no participant "P1"', 'Did you mean "p1"'):
        excluded(one_each([1, 5]), "{rule: listed, participants: {P1: fell asleep}}")


def test_dekkers_rules():
    table = pd.DataFrame(
        {
            "participant": list("aaaabbbbcccc"),
            "response": list("lrrrrrllllll"),
            "rt": [0.1, 0.1, 1, 1, 0.1, 1, 1, 1, 1, 1, 1, 1],
        }
    )
    assert excluded(table, "{rule: same_response, more_than: 3}") == ["c"]
    assert excluded(table, "{rule: fast_responses, below: 0.3, at_least: 2}") == ["a"]


def test_unfinished_participants():
    table = pd.DataFrame({"participant": list("aaabbcc"), "session": [1, 2, 2, 1, 1, 1, 2], "rt": 1})
    assert excluded(table, "{rule: unfinished}") == ["b"]
    assert excluded(table, "{rule: unfinished, trials: 3}") == ["b", "c"]


def test_one_persons_extra_session_leaves_the_others_finished():
    last = {"a": 4, "b": 4, "c": 4, "d": 4, "e": 4, "extra": 5, "left": 2}
    rows = [(who, session, 1) for who, end in last.items() for session in range(1, end + 1) for _ in range(12)]
    assert excluded(pd.DataFrame(rows, columns=["participant", "session", "rt"]), "{rule: unfinished}") == ["left"]


def test_accuracy_must_be_significantly_above_chance():
    # One-sided p is .021 for 15 of 20, and .058 for 14.
    table = pd.DataFrame({"participant": np.repeat(["a", "b"], 20), "correct": [1] * 15 + [0] * 5 + [1] * 14 + [0] * 6})
    assert excluded(table, "{rule: chance}", "task: {chance: 0.5}\n") == ["b"]


def test_the_flow_adds_up_and_every_reason_is_recorded():
    rules = (
        "exclude: {high: {rule: participants, where: m > 2}, left: {rule: listed, participants: {p2: left, p0: ill}}}"
    )
    settings, trials, evidence = measured(one_each([1, 2, 5, 6]), MEAN + rules)
    found = exclude_participants(evidence.scores, trials, settings.exclude, None)
    assert found.flow.set_index("stage")["n"].to_dict() == {
        "recruited": 4,
        "excluded: high": 2,
        "excluded: left": 1,
        "analysed": 1,
    }
    assert found.record["reason"].tolist() == ["m > 2", "m > 2", "left", "ill"]


def test_a_test_shows_its_result_for_everyone_beside_it():
    row = results(
        one_each([1, 2, 3, 30]), MEAN + "exclude: {high: {rule: participants, where: m > 9}}\ntests: {t: {score: m}}"
    ).loc["t"]
    assert row[["n", "estimate", "n_everyone", "estimate_everyone"]].tolist() == approx([3, 2, 4, 9])


def test_limits_in_the_wrong_unit_are_caught_though_time_outs_escape_them():
    trials = one_each([1, 1], rt=500.0)
    trials.iloc[0, trials.columns.get_loc("rt")] = None
    with refuses("every trial", "units"):
        scores(trials, "exclude: {slow: {rule: rt, above: 3}}")
