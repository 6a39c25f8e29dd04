import pandas as pd
import pytest
from helpers import read, source_for
from hypothesis import given
from hypothesis import strategies as st

pytestmark = pytest.mark.usefixtures("folder")
FULL = [1, 2, 3, 4]


def attending(sessions, trials=20, **columns):
    """Each participant, with the sessions that they did."""
    rows = [
        {"participant": who, "session": session, "correct": trial % 2}
        for who, own in sessions.items()
        for session in own
        for trial in range(trials)
    ]
    return pd.DataFrame(rows).assign(**columns)


def regulars(count=5, sessions=FULL, name="p"):
    return {f"{name}{number}": sessions for number in range(count)}


def ingested(table, text=""):
    return read(source_for(table) + text)


def marked(trials, column):
    return set(trials[trials[column]].groupby(["participant", "session"]).groups)


@pytest.mark.parametrize("extra", [[0], [5], [5, 6]])
def test_one_persons_extra_sessions_are_unplanned_and_controls_stay_controls(extra):
    people = regulars() | {"keen": sorted(FULL + extra)} | regulars(4, [1, 4], "c")
    data = ingested(attending(people, group=lambda t: t["participant"].str.startswith("c")))
    assert marked(data.trials, "unplanned") == {("keen", str(session)) for session in extra}
    assert {who for who, _ in marked(data.trials, "tests_only")} == {"c0", "c1", "c2", "c3"}
    assert f"keen (session {extra[0]})" in data.notes[0]


def test_dropouts_and_a_group_that_trains_for_longer_make_no_session_unplanned():
    dropouts = regulars(4) | regulars(3, [1, 2, 3], "late") | regulars(3, [1, 2], "early")
    longer = attending(regulars(12, [1, 2]) | regulars(3, name="x"), group=lambda t: t["participant"].str[0])
    for table in (attending(dropouts), longer):
        assert not ingested(table).trials[["unplanned", "tests_only"]].any().any()


def test_a_control_who_dropped_out_is_still_a_control():
    people = regulars() | regulars(3, [1, 4], "c") | {"c_gone": [1]}
    trials = ingested(attending(people, group=lambda t: t["participant"].str[0])).trials
    assert ("c_gone", "1") in marked(trials, "tests_only")


def test_an_extra_session_does_not_hide_which_condition_was_trained():
    trained = attending(regulars() | {"keen": [*FULL, 5]}, condition="left")
    untrained = attending(regulars(sessions=[1, 4]) | {"keen": [1, 4]}, condition="right")
    trials = ingested(pd.concat([trained, untrained])).trials
    assert trials.groupby("condition")["role"].first().to_dict() == {"left": "trained", "right": "untrained"}
    assert trials["tests_only"].equals(trials["condition"] == "right")


@given(st.integers(3, 6), st.data())
def test_a_lost_session_keeps_its_place_in_time(sessions, data):
    planned, lost = list(range(1, sessions + 1)), data.draw(st.integers(1, sessions - 1))
    found = ingested(attending(regulars(sessions=planned) | {"unlucky": [s for s in planned if s != lost]}))
    starts = found.trials.groupby(["participant", "session"])["time"].min()
    assert all(start == 20 * (int(session) - 1) for (_, session), start in starts.items())
    assert not found.trials["tests_only"].any()
    assert f"unlucky (session {lost})" in found.notes[0]


def test_controls_without_a_group_have_not_lost_the_training():
    trials = ingested(attending(regulars(8) | {"c": [1, 4]})).trials
    assert trials.loc[trials["participant"] == "c", "time"].max() == 39
    assert marked(trials, "tests_only") == {("c", "1"), ("c", "4")}


@pytest.mark.parametrize(("trials", "short"), [(402, {"5"}), (390, set())])
def test_a_short_last_block_is_unplanned(trials, short):
    table = attending(regulars(sessions=[1]), trials).drop(columns="session")
    found = ingested(table, "design: {block_trials: 100}").trials
    assert set(found.loc[found["unplanned"], "session"]) == short


def test_an_answer_that_cannot_be_scored_is_no_time_out():
    table = pd.DataFrame(
        {"participant": 1, "response": [1, 0, None, 1], "correct": [1, None, None, 0], "rt": [0.5, 0.6, 2, None]}
    )
    assert ingested(table).trials["timeout"].tolist() == [False, False, True, True]
