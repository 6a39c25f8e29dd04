import json
from typing import get_args

import hdf5storage
import numpy as np
import pandas as pd
import pytest
import rdata
import scipy.io
from helpers import put, read, refuses
from trialwise.config.sources import Format
from trialwise.readers.formats import READERS, guess_format

pytestmark = pytest.mark.usefixtures("folder")
TABLE = pd.DataFrame({"id": ["01", "01", "2"], "delta": [0.1, 1 / 3, 25], "ok": [True, False, True]})
RECORDS = TABLE.to_dict("records")
RUNS = [([0.1, 1 / 3], [1.0, 0.0], "01"), ([25.0, 4, 5], [1.0, 1, 0], "2")]


def trials(name, extra="", columns="participant: id, level: delta, correct: ok"):
    return read(f"sources: [{{files: {name}, columns: {{{columns}}}, {extra}}}]\ntask: {{chance: 0.5}}").trials


WRITERS = {
    "t.xlsx": lambda name: TABLE.to_excel(name, index=False, startrow=2, startcol=1),
    "t.parquet": lambda name: TABLE.set_index("id").to_parquet(name),
    "t.json": lambda name: put(name, json.dumps(RECORDS)),
    "nested.json": lambda name: put(name, json.dumps({"version": 2, "trials": RECORDS})),
    "t.jsonl": lambda name: put(name, "\n".join(map(json.dumps, RECORDS))),
    "jatos.jsonl": lambda name: put(name, f"{json.dumps(RECORDS[:2])}\n\n{json.dumps(RECORDS[2:])}\n"),
    "t.rds": lambda name: rdata.write_rds(name, TABLE.astype({"id": object})),
    "t.RData": lambda name: rdata.write_rda(name, {"trials": TABLE.astype({"id": "category"}), "note": "x"}),
    "vectors.mat": lambda name: scipy.io.savemat(
        name, {"data": {key: values.to_numpy() for key, values in TABLE.items()}}
    ),
    "per_trial.mat": lambda name: scipy.io.savemat(name, {"data": TABLE.to_records(index=False)}),
}


@pytest.mark.parametrize("name", WRITERS)
def test_every_format_gives_the_same_trials(name):
    WRITERS[name](name)
    expected = {"participant": ["01", "01", "2"], "level": [0.1, 1 / 3, 25], "correct": [1, 0, 1]}
    assert trials(name)[list(expected)].to_dict("list") == expected


@pytest.mark.parametrize("name", WRITERS)
def test_a_damaged_file_of_any_format_is_named(name):
    put(name, b"\x80\x04cut short")
    with refuses(name):
        trials(name)


@pytest.mark.parametrize("version", ["5", "7.3"])
def test_a_struct_array_gives_a_run_per_element(version):
    runs = np.empty((1, 2), [(name, object) for name in ("delta", "ok", "id", "order", "other")])
    for index, (delta, ok, participant) in enumerate(RUNS):
        runs[0, index] = np.array([delta]), np.array([ok]), participant, np.array([[7.0, 8.0]]), np.ones((1, 9))
    if version == "5":
        scipy.io.savemat("t.mat", {"data": runs})
    else:
        hdf5storage.savemat("t.mat", {"data": runs}, store_python_metadata=False)
    columns = "participant: id, level: delta, correct: ok, run: element, condition: order"
    found = trials("t.mat", "per_run: order", columns)
    assert found["level"].tolist() == [0.1, 1 / 3, 25, 4, 5]
    assert (found["run"].tolist(), found["condition"].tolist()) == (list("11222"), list("77888"))
    with refuses("differ in length", "per_run"):
        trials("t.mat", "", columns)


def test_copies_of_an_order_that_contradict_each_other_need_a_choice():
    runs = np.empty((1, 2), [(name, object) for name in ("delta", "ok", "id", "order")])
    for index, (delta, ok, participant) in enumerate(RUNS):
        runs[0, index] = np.array([delta]), np.array([ok]), participant, np.array([[7.0, 8.0 + index]])
    scipy.io.savemat("t.mat", {"data": runs})
    columns = "participant: id, level: delta, correct: ok, run: element, condition: order"
    with refuses("order of run 2", "per_run_copy"):
        trials("t.mat", "per_run: order", columns)
    for copy, conditions in {"first": "77888", "own": "77999"}.items():
        assert trials("t.mat", f"per_run: order, per_run_copy: {copy}", columns)["condition"].tolist() == [*conditions]


@pytest.mark.parametrize("save", [scipy.io.savemat, hdf5storage.savemat])
def test_a_plain_matrix_takes_its_names_from_header(save):
    save("t.mat", {"m": np.array([[1, 0.5, 1], [1, 0.25, 0]])})
    assert trials("t.mat", "header: [id, delta, ok]")["level"].tolist() == [0.5, 0.25]


def test_a_sheet_and_range_are_read_and_several_sheets_need_a_choice():
    with pd.ExcelWriter("t.xlsx") as book:
        pd.DataFrame({"notes": ["x"]}).to_excel(book, sheet_name="About")
        pd.concat([TABLE, TABLE.assign(id="mean")]).to_excel(book, sheet_name="Trials", startrow=1)
    with refuses("About, Trials", "`sheet`"):
        trials("t.xlsx")
    assert trials("t.xlsx", "sheet: Trials, cells: 'B2:D5'")["participant"].tolist() == ["01", "01", "2"]


def test_a_sheet_of_notes_beside_the_table_is_passed_over():
    with pd.ExcelWriter("t.xlsx") as book:
        pd.DataFrame({"notes": ["x"]}).to_excel(book, sheet_name="About", index=False)
        TABLE.to_excel(book, sheet_name="Trials", index=False)
    assert trials("t.xlsx")["participant"].tolist() == ["01", "01", "2"]


def test_nested_json_keys_are_joined_by_dots():
    put("t.json", json.dumps([{"id": 12345678901234567890, "response": {"Q0": 1}, "stim": [1, 2]}]))
    found = trials("t.json", columns="participant: id, correct: response.Q0")
    assert found.loc[0, ["participant", "correct"]].tolist() == ["12345678901234567890", 1]


def test_psychopy_rows_outside_loops_are_dropped_and_single_keys_unwrapped():
    put("t.csv", "trials.thisN,key.keys,key.rt,id,\n,,,a,\n0,['left'],[0.5],a,\n1,None,,a,\n")
    found = trials("t.csv", "format: psychopy", "participant: id, correct: key.keys == 'left', rt: key.rt")
    assert (len(found), found["correct"][0], found["rt"][0], found["timeout"][1]) == (2, 1, 0.5, True)


def test_an_eprime_trial_inherits_from_its_block_and_the_header():
    def frame(level, **fields):
        return [
            f"Level: {level}",
            "*** LogFrame Start ***",
            *(f"{k}: {v}" for k, v in fields.items()),
            "*** LogFrame End ***",
        ]

    lines = ["*** Header Start ***", "Subject: 007", "*** Header End ***", *frame(3, ACC=1), *frame(3, ACC=0)]
    put(
        "t.txt",
        "\r\n".join([*lines, *frame(2, Task="a"), *frame(3, ACC=1), *frame(2, Task="b"), *frame(1)]).encode("utf-16"),
    )
    found = trials("t.txt", "format: eprime", "participant: Subject, correct: ACC, condition: Task")
    assert found[["participant", "correct", "condition"]].values.tolist() == [
        ["007", 1, "a"],
        ["007", 0, "a"],
        ["007", 1, "b"],
    ]


def test_pickles_have_no_reader():
    TABLE.to_pickle("t.pkl")
    with refuses('no reader takes ".pkl"'):
        trials("t.pkl")


def test_the_formats_that_a_source_can_name_are_the_readers():
    assert set(get_args(Format)) == set(READERS)


def test_no_two_readers_claim_one_ending():
    endings = [ending for reader in READERS.values() for ending in reader.endings]
    assert len(endings) == len(set(endings))


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("t.csv", "id,ok\n", "text"),
        ("t.csv", "trials.thisN,ok\n", "psychopy"),
        ("t.csv", "Event Index,ok\n", "gorilla"),
        ("sub-01_events.tsv", "onset\tok\n", "bids"),
        ("t.txt", "*** Header Start ***".encode("utf-16"), "eprime"),
        ("t.json", '[{"trials.thisN": 1}]', "json"),
    ],
)
def test_a_text_file_shows_which_program_wrote_it(name, content, expected):
    assert guess_format(put(name, content)) == expected
