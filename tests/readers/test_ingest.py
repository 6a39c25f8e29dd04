import pandas as pd
import pytest
from helpers import STAIRCASE, put, read, refuses, source_for, study
from hypothesis import given
from hypothesis import strategies as st

pytestmark = pytest.mark.usefixtures("folder")


def table(text="", **columns):
    return read(source_for(pd.DataFrame(columns)) + text)


def by_path(pattern, files, text=""):
    for name, content in files.items():
        put(name, content)
    return read(f"sources: [{{files: '{pattern}', columns: {{rt: rt}}}}]\n{text}").trials


def test_ids_stay_text():
    ids = ["001", "01", "1E3", "NA"]
    assert sorted(table(participant=ids, rt=1).participants["participant"]) == ids


def test_an_id_that_lost_its_zero_in_another_table_stops_the_run():
    put("people.csv", "id,age\n0506,30\n")
    with refuses('"506" (trials.csv)', '"0506" (people.csv)'):
        table("participants: [{files: people.csv, columns: {participant: id, age: age}}]", participant=["506"], rt=1)


@pytest.mark.parametrize(
    "order", [["1", "2", "10"], ["day1", "day2", "day10"], ["2024-09-30", "2024-10-01", "2025-01-01"]]
)
def test_sessions_that_say_their_order_follow_it(order):
    assert table(participant="a", session=order[::-1], rt=1).trials["session"].tolist() == order


@pytest.mark.parametrize("order", [["pre", "post"], ["30/09/2024", "01/10/2024"]])
def test_other_sessions_need_a_declared_order(order):
    with refuses("only the alphabet", "sessions:"):
        table(participant="a", session=order, rt=1)
    found = table(f"design: {{sessions: {order}}}", participant="a", session=[order[1].upper(), order[0]], rt=1)
    assert found.trials["session"].tolist() == order


def test_labels_in_another_case_or_number_format_are_one_label():
    trials = table(
        participant=list("abc"), group=["Control", "control", "x"], condition=["25", "25.0", "025"], rt=1
    ).trials
    assert (trials["group"].nunique(), trials["condition"].unique().tolist()) == (2, ["25"])


def test_columns_align_by_name_and_fields_come_from_paths():
    trials = by_path(
        "d/{participant}_day{session}.csv",
        {"d/a_day10.csv": "x,rt\n9,2\n", "d/a_Day2.CSV": "rt,x\n1,9\n", "d/._a_day2.csv": "junk"},
    )
    assert trials[["session", "rt", "time"]].values.tolist() == [["2", 1, 0], ["10", 2, 1]]


def test_a_pattern_that_fits_a_name_in_two_ways_is_refused():
    with refuses("in two ways"):
        by_path("{participant}_{session}.csv", {"a_1_2.csv": "rt\n1\n"})


def test_a_file_saved_twice_is_named_with_its_copy():
    content = "rt\n" + "".join(f"{n}\n" for n in range(1, 20))
    with refuses("a.csv, b.csv", "saved twice"):
        by_path("{participant}.csv", {"a.csv": content, "b.csv": content})


def test_a_restarted_run_names_both_files():
    with refuses("a_0900.csv", "a_0905.csv", "restarted"):
        by_path("{participant}_*.csv", {"a_0900.csv": "rt\n1\n", "a_0905.csv": "rt\n2\n3\n"})
    with refuses("line 2", "line 4", 'trial "1'):
        table(participant="a", trial=[1, 2, 1, 2, 3], rt=1)


def test_files_that_only_the_alphabet_would_order_stop_the_run_until_a_sheet_orders_them():
    files = {"a_blue.csv": "rt\n1\n", "a_red.csv": "rt\n2\n", "b_blue.csv": "rt\n3\n", "b_red.csv": "rt\n4\n"}
    with refuses("a_blue.csv", "a_red.csv", "alphabet"):
        by_path("{participant}_{run}.csv", files)
    put("order.tsv", "id\tlist\tposition\na\tred\t1\na\tblue\t2\nb\tBlue\t1\nb\tred\t2\n")
    sheet = (
        "participants: [{files: order.tsv, by: [participant, run], columns: {participant: id, run: list, nth:"
        " position}}]"
    )
    assert by_path("{participant}_{run}.csv", files, sheet + "\ndesign: {order_by: nth}")["rt"].tolist() == [2, 1, 3, 4]


def test_numbered_files_follow_their_numbers():
    assert by_path("{participant}_{run}.csv", {"a_10.csv": "rt\n2\n", "a_9.csv": "rt\n1\n"})["rt"].tolist() == [1, 2]


@given(st.permutations(range(8)), st.booleans())
def test_rows_in_any_order_follow_their_trial_numbers(order, restarts):
    rows = pd.DataFrame(
        {
            "participant": "a",
            "run": [1] * 4 + [2] * 4,
            "trial": [1, 2, 3, 4] * 2 if restarts else range(8),
            "rt": range(1, 9),
        }
    )
    found = read(source_for(rows.iloc[list(order)])).trials
    assert found.groupby("run")["rt"].agg(list).tolist() == [[1, 2, 3, 4], [5, 6, 7, 8]]


def test_an_id_in_two_groups_stops_the_run_unless_the_design_explains_it():
    columns = {
        "participant": ["1", "1", "2", "2"],
        "group": ["drug", "placebo", "placebo", "drug"],
        "session": [1, 2, 1, 2],
        "rt": 1,
    }
    with refuses('participant "1"', "ids: restart", "ids: crossover"):
        table(**columns)
    assert len(table("design: {ids: restart}", **columns).participants) == 4
    crossover = table("design: {ids: crossover}", **columns)
    assert crossover.participants["group"].tolist() == ["drug then placebo", "placebo then drug"]
    assert crossover.trials["condition"].tolist() == columns["group"]


def test_mapping_recodes_scales_derives_and_counts_blocks():
    put("t.csv", "1;f;left;-0.5;500\n1;j;left;2;-99\n1;J;right;1;700\n")
    text = """
    sources:
      - files: t.csv
        header: [id, key, answer, ratio, ms]
        constants: {condition: dots}
        columns: {participant: id, response: key, correct: response == answer, level: abs(ratio), rt: ms}
        recode: {response: {f: left, j: right}}
        missing: [-99.0]
        multiply: {rt: 0.001}
    design: {block_trials: 2}
    task: {chance: 0.5}
    """
    trials = read(text).trials
    assert trials[["correct", "level", "session", "condition"]].values.tolist() == [
        [1, 0.5, "1", "dots"],
        [0, 2, "1", "dots"],
        [1, 1, "2", "dots"],
    ]
    assert trials["rt"].dropna().tolist() == pytest.approx([0.5, 0.7])


def test_a_participant_table_joins_by_id_and_may_stand_alone():
    put("people.csv", "id,arm,age,email\nb,y,31,-\na,x,,-\nc,x,22,-\n")
    people = "participants: [{files: people.csv, columns: {participant: id, group: arm, age: age}}]"
    data = table(people, participant=["a", "b"], rt=1)
    assert data.participants.fillna({"age": 0}).values.tolist() == [["a", "x", 0], ["b", "y", 31]]
    assert "1 rows without trials: c" in data.notes[0]
    assert read(people).participants["participant"].tolist() == ["a", "b", "c"]
    with refuses("d have no group"):
        table(people, participant=["a", "d"], rt=1)


def roles(sessions, text=""):
    """From each participant's conditions in each session."""
    rows = [(p, s, c, 1) for p, days in sessions.items() for s, day in enumerate(days.split("/")) for c in day]
    trials = read(source_for(pd.DataFrame(rows, columns=["participant", "session", "condition", "rt"])) + text).trials
    return trials.groupby(["participant", "condition"])["role"].first().to_dict()


def test_roles_are_inferred_when_counterbalanced():
    expected = {("a", "x"): "trained", ("a", "y"): "untrained", ("b", "x"): "untrained", ("b", "y"): "trained"}
    assert roles({"a": "xy/x/xy", "b": "xy/y/xy"}) == expected


@pytest.mark.parametrize(
    "sessions",
    [{"a": "xy/xy"}, {"a": "xy/xy/xy"}, {"a": "xy/x/xy", "b": "xy/y/xy", "c": "xy//xy"}, {"a": "x/x/x", "b": "y/y/y"}],
)
def test_in_doubt_each_condition_is_analysed_alone(sessions):
    assert all(role == condition for (_, condition), role in roles(sessions).items())


def test_declared_roles_never_pool_conditions():
    assert roles({"a": "xy/xy"}, "design: {roles: {trained: condition == 'y', near: condition == 'x'}}") == {
        ("a", "x"): "near",
        ("a", "y"): "trained",
    }
    with refuses("never pooled"):
        roles({"a": "xy/xy"}, "design: {roles: {trained: rt > 0}}")


def test_negative_levels_need_a_declared_scale():
    with refuses("trials.csv, line 3", "scale: db"):
        table("task: {chance: 0.5}", participant="a", level=[1, -3], correct=1)


def test_a_wrong_staircase_rule_is_caught_and_the_right_one_named():
    with refuses("breaks the declared staircase rule", "{down: 3, up: 1, quick_start: false}"):
        read(source_for(study()) + STAIRCASE.replace("down: 3", "down: 2"))


def test_a_psychopy_staircase_without_its_quick_start_is_told_what_to_write():
    source = source_for(study()).replace("files:", "format: psychopy, files:")
    with refuses("quick_start: false"):
        read(source + STAIRCASE)
    assert len(read(source + STAIRCASE.replace("down: 3", "quick_start: false, down: 3")).trials) == len(study())


def test_a_rule_that_only_the_first_participants_follow_is_not_recommended():
    trials = study()
    late = trials.index >= len(trials) / 2
    assert (~late).sum() > 4000
    with refuses("breaks the declared staircase rule", "Check `run`"):
        read(source_for(trials.assign(level=trials["level"].mask(late, trials["trial"]))) + STAIRCASE)


def test_correct_mapped_to_an_error_column_is_caught():
    errors = study().assign(correct=lambda trials: 1 - trials["correct"])
    with refuses("well below chance", "column of errors", "{down: 3, up: 1, quick_start: false}"):
        read(source_for(errors) + STAIRCASE)


def test_a_task_that_gets_harder_as_the_level_rises_must_say_so():
    with refuses("task.harder"):
        read(source_for(study().assign(level=lambda trials: 1 / trials["level"])) + "task: {chance: 0.5}")
