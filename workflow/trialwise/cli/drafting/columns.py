"""Guessing which of a file's columns are ours."""

import re
from dataclasses import dataclass, field

import pandas as pd

from trialwise.errors import listing
from trialwise.expressions import try_numbers
from trialwise.tables import RUN
from trialwise.thresholds.rule import Inferred, best_rule

MOST_MISMATCHES = 0.02
MOST_CHOICES = 12
LEAST_ABOVE_CHANCE = 0.05
# How many columns are tried as each part of a staircase
LEVELS_TRIED, ANSWERS_TRIED, RUNS_TRIED = 4, 3, 3
FEWEST_LEVELS = 3
# The share of trials in which an answer, and any other column, must have a value
ANSWERS_FILLED, OTHERS_FILLED = 0.5, 0.98
LIKE_ERRORS = re.compile("err|incorrect|wrong", re.IGNORECASE)
# For each of our columns, the names that it goes by, likeliest first, in lower case, without signs or bracketed units.
NAMES = {
    "participant": "participant(id|privateid)?|sub(j|ject)?(id|idx|no|nr|num|number)?|observer|pid|pp|id|name",
    "group": r"\w*group|grp|arm|cohort",
    "session": "session(no|nr|number)?|day|sess|ses|visit|phase",
    "condition": "condition|cond|task|reference",
    "run": r"stair(case)?(id|no|nr|num)?|\w*label|run|track|block(no|nr|num)?",
    "level": r"\w*intensity|level|contrast|coherence|delta|sns?|snr|strength|difference|offset",
    "correct": r"correct|\w*corr|acc|accuracy|iscorrect|\w*slideacc|hit",
    "rt": r"rt(\d|ms|s|sec)?|rtdec|reactiontime|responsetime|\w+rt|latency",
    "response": r"response|resp|choice|\w*keys|key|keypress",
}


@dataclass
class Guess:
    table: pd.DataFrame
    """The files' cells, and a column for each expression that could say whether an answer was right."""
    chosen: dict[str, str]
    """Our columns, each with one of the table's."""
    rule: Inferred | None = None
    """The staircase that the chosen columns follow, if there is one."""
    marks_errors: bool = False
    """Whether the column chosen for `correct` is true for wrong answers."""
    comments: dict[str, str] = field(default_factory=dict)

    @property
    def trials(self) -> pd.DataFrame:
        """Rows that lack the level are other parts of the experiment."""
        return self.table.dropna(subset=self.chosen["level"]) if "level" in self.chosen else self.table


def _named(ours: str, table: pd.DataFrame) -> list[str]:
    """The columns with values whose names suit one of ours."""
    plain = {name: re.sub(r"\(.*\)|\[.*\]|[\W_]", "", name.casefold()) for name in table if table[name].notna().any()}
    words = re.split(r"\|(?![^(]*\))", NAMES[ours])
    return list(dict.fromkeys(name for word in words for name in plain if re.fullmatch(word, plain[name])))


def in_expression(column: str) -> str:
    return column if re.fullmatch(r"[A-Za-z_]\w*(\.[A-Za-z_]\w*)*", column) else f"`{column}`"


def _agreements(table: pd.DataFrame) -> dict[str, pd.Series]:
    """Where the response equals a column that could be the right answer, under the expression that says so."""
    found = {}
    for response in _named("response", table)[:1]:
        given = set(table[response].dropna())
        for name in table.columns.drop(response):
            if 2 <= len(values := set(table[name].dropna())) <= MOST_CHOICES and values <= given:
                same = table[response] == table[name]
                if 1 / len(values) + LEAST_ABOVE_CHANCE < same.mean() < 1:
                    found[f"{in_expression(response)} == {in_expression(name)}"] = same.astype(int).astype("str")
    return found


def _rule_of(rows: pd.DataFrame, file: pd.Series, columns: dict[str, str]) -> Inferred | None:
    """The rule that the level follows under this choice of columns, if it follows one."""
    trials = pd.DataFrame({name: rows[columns[name]].fillna("") if name in columns else "" for name in RUN}, rows.index)
    trials["participant"] += file[rows.index]
    for name in ("level", "correct"):
        trials[name], _ = try_numbers(rows[columns[name]])
    rule = best_rule(trials)
    most_runs_move = (trials.groupby(RUN)["level"].nunique() >= FEWEST_LEVELS).mean() > 0.5
    return rule if rule.mismatch < MOST_MISMATCHES and most_runs_move else None


def _staircase(
    table: pd.DataFrame, file: pd.Series, chosen: dict[str, str], levels: list[str], answers: list[str]
) -> Guess | None:
    """The first choice of columns under which the level follows a rule."""
    for level in levels[:LEVELS_TRIED]:
        rows = table[table[level].notna()]
        runs = [chosen.get("run"), *_named("run", rows)[:RUNS_TRIED]]
        if "element" in rows:  # of a MATLAB struct array
            runs.append("element")
        for correct in [name for name in answers if rows[name].notna().mean() > ANSWERS_FILLED][:ANSWERS_TRIED]:
            for run in [*dict.fromkeys(filter(None, runs)), ""]:
                tried = chosen | {"level": level, "correct": correct, "run": run}
                columns = {ours: name for ours, name in tried.items() if name}
                if rule := _rule_of(rows, file, columns):
                    return Guess(table, columns, rule, marks_errors=bool(rule.reversed))
    return None


def _numeric(table: pd.DataFrame) -> dict[str, pd.Series]:
    """The columns that hold numbers and nothing else, without their missing values."""
    found = {}
    for name in table:
        values, is_text = try_numbers(table[name])
        if not is_text.any() and values.notna().any():
            found[name] = values.dropna()
    return found


def _by_name(table: pd.DataFrame, numeric: dict[str, pd.Series]) -> dict[str, str]:
    chosen = {}
    for ours in NAMES:
        found = [name for name in _named(ours, table) if ours not in ("level", "rt") or name in numeric]
        if found and (ours not in ("group", "session", "condition") or table[found[0]].nunique() > 1):
            chosen[ours] = found[0]
    return chosen


def _without_staircase(table: pd.DataFrame, chosen: dict[str, str], binary: list[str], agreements: list[str]) -> Guess:
    guess, errors = Guess(table, chosen), list(filter(LIKE_ERRORS.search, binary))
    if "correct" in chosen and chosen["correct"] not in binary:
        values = table[chosen["correct"]].dropna().unique()
        guess.comments["correct"] = f"CHECK: it must be 0 or 1, but holds {listing(values, most=5)}"
    elif "correct" not in chosen and (errors or agreements):
        chosen["correct"] = [*errors, *agreements][0]
    if chosen.get("correct") in agreements:
        guess.comments["correct"] = "CHECK: guessed from how often they agree"
    if "level" in chosen:
        guess.comments["level"] = "CHECK: guessed from its name"
    guess.marks_errors = chosen.get("correct") in errors
    return guess


def guess_columns(table: pd.DataFrame, file: pd.Series) -> Guess:
    agreements = {} if _named("correct", table) else _agreements(table)
    table = table.assign(**agreements)
    numeric = _numeric(table)
    binary = [name for name, values in numeric.items() if set(values.unique()) == {0, 1}]
    chosen = _by_name(table, numeric)
    named_answers = [name for name in _named("correct", table) if name in binary]
    answers = list(dict.fromkeys([*named_answers, *filter(LIKE_ERRORS.search, binary), *agreements, *binary]))
    taken = [chosen.get(ours) for ours in (*RUN, "rt")]
    levels = [
        name
        for name in dict.fromkeys([*_named("level", table), *numeric])
        if name in numeric and numeric[name].nunique() >= FEWEST_LEVELS and name not in taken
    ]
    guess = _staircase(table, file, chosen, levels, answers)
    guess = guess or _without_staircase(table, chosen, binary, list(agreements))

    trials = guess.trials
    if guess.chosen.get("response") == guess.chosen.get("correct"):
        guess.chosen.pop("response", None)
    for ours, name in list(guess.chosen.items()):
        needed = ANSWERS_FILLED if ours in ("correct", "rt", "response") else OTHERS_FILLED
        if not trials[name].notna().mean() > needed:
            del guess.chosen[ours]
    return guess
