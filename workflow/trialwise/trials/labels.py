"""Labels: one spelling for each, an order for sessions, and who is one participant."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from trialwise.config.sources import Design
from trialwise.errors import InputError, Problems, listing, suggest
from trialwise.expressions import NO_NUMBER, text, try_numbers
from trialwise.tables import ALL, as_labels, is_number, label

EXACT_DIGITS = 15
"""A longer number would change on its way through a float."""


def canonical(labels: Iterable[str], preferred: Iterable[str] = ()) -> dict[str, str]:
    """One spelling for labels that differ only in letter case, or as `2`, `02` and `2.0` do."""
    spellings: dict[str, str] = {}
    chosen = {}
    for name in [*preferred, *sorted(labels)]:
        plain = label(float(name)) if is_number(name) and len(name) <= EXACT_DIGITS else name
        chosen[name] = spellings.setdefault(plain.casefold(), plain)
    return chosen


def unify(values: pd.Series, preferred: Iterable[str] = ()) -> pd.Series:
    codes, distinct = pd.factorize(values)
    spelling = canonical(distinct, preferred)
    merged = pd.Categorical([spelling[name] for name in distinct])
    return as_labels(pd.Series(merged.take(codes, allow_fill=True), values.index))


def typed(values: pd.Series) -> pd.Series:
    """A column of the user's own: numbers if it holds nothing else, otherwise labels."""
    parsed, is_text = try_numbers(values)
    if not is_text.any():
        return parsed
    values = text(values)
    return unify(values.mask(values.str.casefold().isin(set(NO_NUMBER) - {"none"})))


def self_ordering(labels: Iterable[str]) -> bool:
    """Whether labels say their own order: numbers, one name with a number in it, or dates with the year first."""
    labels = list(labels)
    skeletons = {re.sub(r"[0-9]+", "0", name.casefold()) for name in labels}
    return (
        len(labels) < 2
        or all(is_number(name) for name in labels)
        or (len(skeletons) == 1 and skeletons.pop().count("0") == 1)
        or all(re.match(r"\d{4}[-/_.]\d\d[-/_.]\d\d", name) for name in labels)
    )


def order_sessions(trials: pd.DataFrame, declared: list[str]) -> pd.Series:
    sessions = unify(trials["session"], declared)
    labels = list(sessions.cat.categories)
    if declared:
        order = list(dict.fromkeys(canonical([], declared).values()))
        if unknown := [name for name in labels if name not in order]:
            file = trials["file"][sessions == unknown[0]].iloc[0]
            raise InputError(
                f'{file}: session "{unknown[0]}" is not in `design.sessions`. {suggest(unknown[0], order)}'
            )
        return as_labels(sessions, order)
    if self_ordering(labels):
        return sessions
    raise InputError(
        f"only the alphabet would order the sessions {listing(labels)}. List them in order, as in "
        "`design: {sessions: [pre, post]}`."
    )


def _blurred(participant: str) -> str:
    """What an ID may turn into in a spreadsheet or in someone's typing."""
    digits = re.sub(r"(?<![0-9])0+(?=[0-9])", "", participant.casefold().removesuffix(".0"))
    return re.sub(r"^(sub|subj|subject|participant|s|p)(?=[0-9])", "", re.sub(r"[\s_-]", "", digits))


def check_near_matches(tables: list[pd.DataFrame]) -> None:
    """Stop at IDs that are probably one person's: alike across tables, or alike but for letter case anywhere."""
    homes = [table.drop_duplicates("participant").set_index("participant")["file"].to_dict() for table in tables]
    alike: dict[str, dict[str, str]] = {}
    for home in homes:
        for participant, file in home.items():
            alike.setdefault(_blurred(participant), {}).setdefault(participant, file)
    problems = Problems()
    for spellings in (spellings for spellings in alike.values() if len(spellings) > 1):
        told_apart = any(all(name in home for name in spellings) for home in homes)
        if not told_apart or len({name.casefold() for name in spellings}) < len(spellings):
            named = " and ".join(f'"{name}" ({file})' for name, file in spellings.items())
            problems.append(f"participants {named} nearly match. `recode` one to the other, or to a distinct ID.")
    problems.stop()


def restart_ids(table: pd.DataFrame) -> pd.DataFrame:
    if "group" not in table:
        raise InputError(f"{table['file'].iloc[0]}: with `ids: restart`, every source must give `group`.")
    return table.assign(participant=text(table["group"]) + "/" + text(table["participant"]))


def settle_groups(table: pd.DataFrame, design: Design) -> pd.DataFrame:
    """Give each participant one group. In a crossover that is their sequence, and the treatment joins the condition."""
    if "group" not in table:
        return table.assign(group=pd.Categorical.from_codes(np.zeros(len(table), int), [ALL], ordered=True))
    first = table.dropna(subset="group").drop_duplicates(["participant", "group"])
    if ungrouped := sorted(set(table["participant"].unique()) - set(first["participant"])):
        raise InputError(f"participants {listing(ungrouped)} have no group. Give them one, or `skip` their files.")
    if design.ids == "crossover" and "session" in table:
        if table["group"].isna().any():
            raise InputError("with `ids: crossover`, every source must give `group`.")
        treatment, condition = text(table["group"]), text(table["condition"])
        table = table.assign(condition=as_labels(treatment.where(condition == ALL, treatment + "/" + condition)))
        groups = text(first["group"]).groupby(first["participant"]).agg(" then ".join)
    elif len(twice := first[first.duplicated("participant", keep=False)].sort_values("participant", kind="stable")):
        one, other = twice.iloc[0], twice.iloc[1]
        raise InputError(
            f'participant "{one.participant}" is in group "{one.group}" ({one.file}) and in "{other.group}" '
            f"({other.file}). If IDs restart in each group, add `design: {{ids: restart}}`; if one person took part "
            "in both, `design: {ids: crossover}`."
        )
    else:
        groups = text(first["group"]).set_axis(first["participant"])
    by_code = pd.Categorical(groups.reindex(table["participant"].cat.categories))
    return table.assign(group=as_labels(pd.Series(by_code.take(table["participant"].cat.codes), table.index)))
