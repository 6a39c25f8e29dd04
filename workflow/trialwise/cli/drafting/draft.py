"""Guessing a dataset file from raw files. Whatever the files leave open is marked CHECK."""

import json
import re
from collections import Counter
from pathlib import Path

import pandas as pd

from trialwise.cli.drafting.patterns import FIELD_WORDS, path_pattern
from trialwise.config.sources import Source
from trialwise.errors import InputError, listing
from trialwise.expressions import try_numbers
from trialwise.readers.cells import clean
from trialwise.readers.formats import format_of, read_file
from trialwise.tables import RUN
from trialwise.thresholds.rule import Inferred, best_rule, describe
from trialwise.trials.labels import self_ordering

FILES_SAMPLED = 60
FITS_WELL = 0.02
MOST_CHOICES = 12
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


def _format(path: Path) -> str:
    if (name := format_of(path)) != "text" or path.suffix == ".gz":
        return name
    with path.open("rb") as stream:
        head = stream.read(8000).replace(b"\0", b"")
    marks = {b"*** Header Start": "eprime", b".thisN": "psychopy", b".thisRepN": "psychopy", b"Event Index": "gorilla"}
    return next(
        (kind for mark, kind in marks.items() if mark in head),
        "bids" if path.name.startswith("sub-") and path.suffix == ".tsv" else name,
    )


def _named(role: str, table: pd.DataFrame) -> list[str]:
    """Columns with values whose names suit a role."""
    plain = {name: re.sub(r"\(.*\)|\[.*\]|[\W_]", "", name.casefold()) for name in table if table[name].notna().any()}
    return list(
        dict.fromkeys(
            name
            for word in re.split(r"\|(?![^(]*\))", NAMES[role])
            for name in plain
            if re.fullmatch(word, plain[name])
        )
    )


def _quote(value: str) -> str:
    return (
        value
        if re.fullmatch(r"[A-Za-z_./][\w./ *{}-]*[\w}*]|[A-Za-z]", value)
        else json.dumps(value, ensure_ascii=False)
    )


def _in_expression(column: str) -> str:
    return column if re.fullmatch(r"[A-Za-z_]\w*(\.[A-Za-z_]\w*)*", column) else f"`{column}`"


def _agreements(table: pd.DataFrame) -> dict[str, pd.Series]:
    """Where the response equals a column that could be the right answer, under the expression that says so."""
    found = {}
    for response in _named("response", table)[:1]:
        given = set(table[response].dropna())
        for name in table.columns.drop(response):
            if 2 <= len(values := set(table[name].dropna())) <= MOST_CHOICES and values <= given:
                same = table[response] == table[name]
                if 1 / len(values) + 0.05 < same.mean() < 1:
                    found[f"{_in_expression(response)} == {_in_expression(name)}"] = same.astype(int).astype("str")
    return found


def _staircase(
    table: pd.DataFrame, chosen: dict[str, str], levels: list[str], answers: list[str]
) -> tuple[Inferred, dict[str, str]] | None:
    """The first choice of columns under which the level follows a rule."""
    for level in levels[:4]:
        rows = table[table[level].notna()]
        for correct in [name for name in answers if rows[name].notna().mean() > 0.5][:3]:
            for run in [
                *dict.fromkeys(
                    filter(None, [chosen.get("run"), *_named("run", rows)[:3], "element" * ("element" in rows)])
                ),
                "",
            ]:
                columns = chosen | {"level": level, "correct": correct, "run": run}
                trials = pd.DataFrame(
                    {name: rows[columns[name]].fillna("") if columns.get(name) else "" for name in RUN}, rows.index
                )
                trials = trials.assign(
                    participant=trials["participant"] + rows[" file"],
                    level=try_numbers(rows[level])[0],
                    correct=try_numbers(rows[correct])[0],
                )
                rule = best_rule(trials)
                if rule.mismatch < FITS_WELL and (trials.groupby(RUN)["level"].nunique() > 2).mean() > 0.5:
                    return rule, {name: column for name, column in columns.items() if column}
    return None


def _survey(paths: list[Path], encoding: str | None) -> tuple[Source, dict[Path, pd.DataFrame]]:
    if not paths or (absent := [path for path in paths if not path.is_file()]):
        raise InputError(f"there is no file {absent[0]}." if paths else "there are no files in that folder.")
    if len({path.suffix.lower() for path in paths}) > 1:
        raise InputError(
            f"these are files of several kinds ({listing(sorted({path.suffix for path in paths}))}). Add one kind, and"
            " write the others in as further sources."
        )
    source = Source.model_validate({"files": "*", "format": _format(paths[0]), "encoding": encoding})
    tables = {}
    for path in paths[:FILES_SAMPLED]:
        try:
            try:
                raw = read_file(path, source, lambda _: True)
            except InputError as error:
                # Of several MATLAB or R variables, one called like data is the likeliest.
                if not (
                    likely := re.search(r"The choices are: .*?\b(\w*(data|trial|result)\w*)", str(error), re.IGNORECASE)
                ):
                    raise
                source.variable = likely[1]
                raw = read_file(path, source, lambda _: True)
            cells = pd.DataFrame({name: values.to_pandas() for name, values in raw.columns.items()})
            tables[path] = clean(cells, source, pd.Series(0, cells.index))
        except InputError as error:
            raise InputError(f"{path}: {error}") from error
    return source, tables


def draft(paths: list[Path], encoding: str | None = None) -> str:
    source, tables = _survey(paths, encoding)
    table = pd.concat([part.assign(**{" file": str(path)}) for path, part in tables.items()], ignore_index=True)
    agreements = {} if _named("correct", table) else _agreements(table)
    table = table.assign(**agreements)
    numeric = {
        name: values
        for name in table
        if not (parsed := try_numbers(table[name]))[1].any() and (values := parsed[0].dropna()).size
    }
    binary = [name for name, values in numeric.items() if set(values.unique()) == {0, 1}]
    chosen = {
        role: found[0]
        for role in NAMES
        if (found := [n for n in _named(role, table) if role not in ("level", "rt") or n in numeric])
    }
    chosen = {
        role: name
        for role, name in chosen.items()
        if role not in ("group", "session", "condition") or table[name].nunique() > 1
    }
    comments: dict[str, str] = {}
    errors = [name for name in binary if re.search("err|incorrect|wrong", name.casefold())]
    answers = list(
        dict.fromkeys([*(name for name in _named("correct", table) if name in binary), *errors, *agreements, *binary])
    )
    levels = [
        name
        for name in dict.fromkeys([*_named("level", table), *numeric])
        if name in numeric and numeric[name].nunique() > 2 and name not in (chosen.get(r) for r in (*RUN, "rt"))
    ]
    rule = None
    if staircase := _staircase(table, chosen, levels, answers):
        rule, chosen = staircase
    elif "correct" in chosen and chosen["correct"] not in binary:
        comments["correct"] = (
            f"CHECK: it must be 0 or 1, but holds {listing(table[chosen['correct']].dropna().unique(), 5)}"
        )
    elif "correct" not in chosen and (errors or agreements):
        chosen["correct"] = [*errors, *agreements][0]
    if chosen.get("correct") in agreements and not rule:
        comments["correct"] = "CHECK: guessed from how often they agree"
    if "level" in chosen and not rule:
        comments["level"] = "CHECK: guessed from its name"

    # Rows and files that lack the level are other parts of the experiment.
    rows = table[table[chosen["level"]].notna()] if "level" in chosen else table
    skipped = [path for path in tables if str(path) not in set(rows[" file"])]
    chosen = {
        role: name
        for role, name in chosen.items()
        if rows[name].notna().mean() > (0.5 if role in ("correct", "rt", "response") else 0.98)
        and (role, name) != ("response", chosen.get("correct"))
    }
    pattern, fields, unsure = path_pattern([path.as_posix() for path in paths], taken=set(chosen))
    if (
        "run" in chosen
        and not {"session", "level"} & {*chosen, *fields}
        and self_ordering(rows[chosen["run"]].unique())
    ):
        chosen["session"], comments["session"] = chosen.pop("run"), "learning is the first block against the last"
    columns = {role: chosen[role] for role in NAMES if role in chosen and role not in fields}
    if "correct" in columns and (rule.reversed if rule else columns["correct"] in errors):
        columns["correct"] = f"not {_in_expression(columns['correct'])}"

    lines = ["# Drafted by `trialwise add`. docs/config.md describes every key.", "sources:"]
    lines.append(
        f"  - files: {_quote(pattern)}"
        + f"  # CHECK: name each field after its column ({listing(FIELD_WORDS)})" * unsure
    )
    lines += [f"    format: {source.format}"] * (source.format != format_of(paths[0]))
    lines += [f"    {key}: {_quote(value)}" for key in ("encoding", "variable") if (value := getattr(source, key))]
    lines += [
        f"    skip: {json.dumps([p.name for p in skipped])}  # CHECK: these have no {chosen.get('level')!r}"
    ] * bool(skipped)
    if len(rows) < len(table) - sum(len(tables[path]) for path in skipped):
        lines.append(f"    where: {_quote(f'not missing({_in_expression(chosen["level"])})')}")
    elif source.format in ("gorilla", "eprime") or "trial_type" in table:
        lines.append("    # where: column == 'value'  # CHECK: keep only the rows that are trials")
    lines += ["    columns:"] * bool(columns)
    lines += [
        f"      {role}: {_quote(name)}" + f"  # {comments.get(role)}" * (role in comments)
        for role, name in columns.items()
    ]
    lines += [
        f"      # {role}: ?  # CHECK: no column seems to hold it"
        for role in ("participant", "correct")
        if role not in (*columns, *fields)
    ]
    if "participant" not in (*columns, *fields):
        lines.append("    constants: {participant: '1'}  # CHECK: right only if this is one person")
    if "rt" in columns and numeric[columns["rt"]].median() > 50:
        lines.append("    multiply: {rt: 0.001}  # milliseconds to seconds")
    unmapped = [
        json.dumps(name, ensure_ascii=False)[1:-1]
        for name in table.columns.drop([" file", *agreements])
        if name not in chosen.values()
    ]
    lines += [f"    # Left out: {listing(unmapped, 30)}"] * bool(unmapped)
    sessions = list(fields.get("session") or (rows[columns["session"]].unique() if "session" in columns else []))
    if not self_ordering(sessions):
        lines += [
            "design:",
            f"  # sessions: {json.dumps(sessions)}  # CHECK: put these in order, and remove the #",
            "  ids: unique",
        ]
    return "\n".join(lines + _task(rows, chosen, rule)) + "\n"


def _task(rows: pd.DataFrame, chosen: dict[str, str], rule: Inferred | None) -> list[str]:
    if "correct" not in chosen:
        return []
    options = rows[chosen["response"]].value_counts(normalize=True) if "response" in chosen else pd.Series()
    choices = int((options > 0.02).sum()) if 2 <= (options > 0.02).sum() <= MOST_CHOICES else 2
    lines = ["task:", f"  chance: {1 / choices:.4g}  # CHECK: accuracy when guessing, here among {choices} choices"]
    if "level" in chosen:
        level = try_numbers(rows[chosen["level"]])[0]
        steps = Counter(
            level.groupby([rows[" file"], *(rows[chosen[name]] for name in RUN if name in chosen)])
            .diff()
            .abs()
            .round(6)
            .dropna()
        )
        even = rule and len(steps) <= 12 and level.nunique() > len(steps) + 2
        if (level < 0).any() or even:
            lines.append(
                f"  scale: linear  # CHECK: {'the steps are of equal size' if even else 'some levels are negative'};"
                " write db for decibels"
            )
    if rule:
        lines += [f"  harder: {rule.harder}"] * (rule.harder != "lower")
        lines.append(
            f"  staircase: {describe(rule.staircase)}  # explains {1 - rule.mismatch:.1%} of the steps; you may add"
            " last_reversals"
        )
    return lines
