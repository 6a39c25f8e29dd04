import numpy as np
import pandas as pd
import pytest
from helpers import STAIRCASE, measured, study
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from trialwise.config.task import Staircase
from trialwise.thresholds.performance import measure_performance
from trialwise.thresholds.rule import best_rule, replay

pytestmark = pytest.mark.usefixtures("folder")
# 2-down-1-up in factors of 2. The reversals are at 4, 8, 2, 8, 4 and, on the last trial, 8.
LEVELS = [8, 8, 4, 8, 8, 4, 4, 2, 4, 8, 8, 4, 8, 8]
ANSWERS = [1, 1, 0, 1, 1, 1, 1, 0, 0, 1, 1, 0, 1, 1]
RUN = pd.DataFrame({"participant": "a", "run": 1, "level": LEVELS, "correct": ANSWERS})
TASK = "task: {chance: 0.5, staircase: {down: 2, last_reversals: 4}}\n"


def performance(table, text=TASK):
    settings, trials, _ = measured(table, text)
    return measure_performance(trials, settings.task, settings.thresholds)


def test_a_reversal_on_the_last_trial_counts():
    assert performance(RUN).staircases.loc[0, ["reversals", "threshold"]].tolist() == approx(
        [6, (2 * 8 * 4 * 8) ** 0.25]
    )


def test_a_reversal_at_the_levels_limit_counts():
    # The level cannot go below 4, so it stays there when the rule says down.
    run = RUN.assign(level=[8, 8, 4, 8, 8, 4, 4, 4, 8, 16, 16, 8, 16, 16])
    assert performance(run).staircases["threshold"][0] == approx((4 * 16 * 8 * 16) ** 0.25)


def test_reversals_are_averaged_on_the_levels_scale_and_runs_arithmetically():
    runs = pd.concat([RUN, RUN.assign(run=2, level=RUN["level"] * 3)])
    assert performance(runs).thresholds["threshold"][0] == approx(2 * 512**0.25)
    assert performance(runs, TASK.replace("{chance", "{scale: linear, chance")).thresholds["threshold"][0] == approx(
        2 * 5.5
    )


def test_a_run_must_have_enough_reversals_to_leave_out_two():
    only_reversals = "thresholds: {reversals: {method: reversals, pooled_fit: false}}"
    runs = performance(pd.concat([RUN, RUN.head(12).assign(run=2)]), TASK + only_reversals)
    assert runs.staircases["status"].tolist() == ["ok", "too_few_reversals"]
    assert runs.thresholds.loc[0, ["runs", "threshold"]].tolist() == approx([1, 512**0.25])


def test_without_a_count_the_last_even_number_of_reversals_is_used():
    assert performance(RUN.head(12), TASK.replace(", last_reversals: 4", "")).staircases["threshold"][0] == approx(
        32**0.5
    )


def test_interleaved_staircases_are_replayed_apart():
    mixed = pd.concat([RUN, RUN.assign(run=2, level=RUN["level"] * 3)]).sort_index(kind="stable")
    assert performance(mixed).staircases["threshold"].tolist() == approx([512**0.25, 3 * 512**0.25])


def test_excluded_trials_stay_in_the_replay_but_their_reversals_are_not_averaged():
    rule = "exclude: {fast: {rule: rt, below: 0.1}}"
    between_reversals = RUN.assign(rt=np.where(np.isin(RUN.index, [0, 3, 5, 12]), 0.05, 0.5))
    assert performance(between_reversals, TASK + rule).staircases["threshold"][0] == approx(512**0.25)
    # Without the last two reversals, the two before them are at 2 and 8.
    two = TASK.replace("last_reversals: 4", "last_reversals: 2") + rule
    last_ones = RUN.assign(rt=np.where(RUN.index >= 11, 0.05, 0.5))
    assert performance(last_ones, two).staircases["threshold"][0] == approx((2 * 8) ** 0.5)
    assert performance(last_ones, TASK + rule).staircases["status"][0] == "too_few_reversals"


def test_a_run_that_is_excluded_whole_gives_no_threshold():
    found = performance(
        pd.concat([RUN, RUN.assign(run=2, level=RUN["level"] * 3)]),
        TASK + "exclude: {practice: {rule: trials, where: run == 1}}",
    )
    assert found.staircases["status"].tolist() == ["excluded", "ok"]
    assert found.thresholds["threshold"][0] == approx(3 * 512**0.25)


def test_psychopys_staircases_go_down_after_one_until_the_first_reversal():
    moves, _ = replay(np.zeros(6), np.array([1.0, 1, 0, 1, 1, 1]), Staircase(down=2, quick_start=True))
    assert moves.tolist() == [-1, -1, 1, 0, -1, 0]


def test_perfect_and_guessing_participants_get_bounds_on_the_right_side():
    def run(participant, answers):
        moves, _ = replay(np.zeros(len(answers)), np.array(answers, float), Staircase(down=2))
        return pd.DataFrame({"participant": participant, "level": 1.1 ** (moves.cumsum() - moves), "correct": answers})

    found = performance(pd.concat([run("a", [1] * 40), run("b", [1, 1, 0, 0, 1, 0] * 20)]))
    assert found.thresholds["status"].tolist() == ["ceiling", "floor"] * 2
    assert found.sessions["bound"].tolist() == ["at_most", "at_least"] and found.sessions["value"].notna().all()


@given(st.integers(1, 5), st.integers(1, 3), st.integers(0, 99))
def test_any_rule_is_inferred_from_a_staircase_that_follows_it(down, up, seed):
    up, rng, level, history, rows = min(up, down), np.random.default_rng(seed), 0, [], []
    for _ in range(300):
        history.append(rng.random() < 0.65)
        rows.append((level, float(history[-1])))
        for answer, needed, step in ((True, down, -1), (False, up, 1)):
            if history[-needed:] == [answer] * needed:
                level, history = level + step, []
    found = best_rule(
        pd.DataFrame(rows, columns=["level", "correct"]).assign(participant=1, session=1, condition=1, run=1)
    )
    assert (found.staircase.down, found.staircase.up, found.harder, found.mismatch) == (down, up, "lower", 0)


def test_reversals_and_psychometric_fits_agree_on_simulated_learners():
    table = performance(study(), STAIRCASE).thresholds.query("status == 'ok'")
    ratio = np.log(
        table.pivot(index=["participant", "session", "condition"], columns="method", values="threshold")
    ).diff(axis=1)
    assert abs(ratio["reversals"].median()) < 0.15


@given(
    st.lists(st.tuples(st.integers(0, 2), st.sampled_from([0.0, 1.0, 1.0, np.nan])), max_size=40),
    st.integers(1, 4),
    st.integers(1, 3),
    st.booleans(),
)
def test_interleaved_runs_replay_as_an_experiment_steps_them(trials, down, up, quick_start):
    states, expected = {}, []
    for run, answer in trials:
        since, last, quick = states.get(run, ([], 0, quick_start))
        since = since + [answer] * (answer in (0, 1))
        harder, easier = (1, 1) if quick else (down, up)
        move = (since[-easier:] == [0] * easier) - (since[-harder:] == [1] * harder)
        expected.append((move, move * last < 0))
        states[run] = ([], move, quick and move * last >= 0) if move else (since, last, quick)
    runs, correct = np.array(trials).reshape(-1, 2).T
    found = replay(runs, correct, Staircase(down=down, up=up, quick_start=quick_start, no_answer="ignored"))
    assert list(zip(*found, strict=True)) == expected
