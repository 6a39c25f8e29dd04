"""Results as APA-style strings, sentences and tables."""

from typing import Any

import numpy as np
import pandas as pd

from trialwise.paper.report.text import Rich, Table, join, rich
from trialwise.tables import OK

ALPHA = 0.05
SUPERSCRIPTS = str.maketrans("0123456789-", "⁰¹²³⁴⁵⁶⁷⁸⁹⁻")


def _power_of_ten(log10: float, digits: int) -> str:
    mantissa, carry = f"{10 ** (log10 % 1):.{digits - 1}e}".split("e")
    return f"{mantissa} × 10{str(int(log10 // 1) + int(carry)).translate(SUPERSCRIPTS)}"


def number(value: float, digits: int = 3) -> str:
    """To some significant digits, with a real minus sign."""
    if pd.isna(value):
        return ""
    sign, size = "−" * bool(value < 0), abs(float(f"{value:.{digits}g}"))
    if size == 0 or np.isinf(size):
        return "0" if size == 0 else f"{sign}∞"
    if not 1e-4 <= size < 1e6:
        return sign + _power_of_ten(np.log10(size), digits)
    return f"{sign}{abs(value):,.{max(digits - 1 - int(np.floor(np.log10(size))), 0)}f}"


def decimals(value: float, places: int = 2, bounded: bool = False) -> str:
    """APA drops the leading zero of a value that cannot exceed 1."""
    if not np.isfinite(value):
        return number(value)
    text = f"{value:z.{places}f}".replace("-", "−")
    return text.replace("0.", ".", 1) if bounded else text


def p_value(p: float) -> str:
    """With its sign, and with enough places to show which side of .05 it is on."""
    if pd.isna(p):
        return ""
    places = 4 if round(p, 3) == ALPHA != p else 3
    return "< .001" if p < 0.001 else "> .999" if p > 0.999 else f"= {decimals(p, places, bounded=True)}"


def bayes_factor(log10_bf: float) -> str:
    if pd.isna(log10_bf):
        return ""
    return number(10**log10_bf) if -4 <= log10_bf < 6 else _power_of_ten(log10_bf, 3)


def evidence(log10_bf: float) -> str:
    """The labels of Lee and Wagenmakers (2013)."""
    strength = ["anecdotal", "moderate", "strong", "very strong", "extreme"][
        np.searchsorted(np.log10([3, 10, 30, 100]), abs(log10_bf))
    ]
    return (
        "inconclusive evidence"
        if strength == "anecdotal"
        else f"{strength} evidence {'for' if log10_bf > 0 else 'against'} an effect"
    )


def _is_bounded(row: Any) -> bool:
    return row.quantity.startswith("partial η²") or (row.quantity.startswith("r(") and ") - r(" not in row.quantity)


def _estimate(row: Any, value: float) -> str:
    return decimals(value, bounded=True) if _is_bounded(row) else number(value)


def fields(row: Any) -> dict[str, Rich]:
    """A result's parts, each ready to stand in a sentence."""
    degrees = ", ".join(
        f"{df:.0f}" if df == round(df) else f"{df:.2f}" for df in (row.df, row.df_error) if pd.notna(df)
    )
    symbol = rich("χ²") if row.statistic_name == "χ²" else rich(f"*{row.statistic_name}*")
    size = {"d": "*d*", "partial η²": "η²~p~", "rank-biserial r": "*r*~rb~"}.get(row.effect_size_name, "")
    value = f"{row.statistic:g}" if row.statistic_name in ("U", "V") else decimals(row.statistic)
    adjusted = pd.notna(row.p_adjusted)
    parts = {
        "n": (row.n, rich("{}", row.n)),
        "estimate": (row.estimate, rich("{}", _estimate(row, row.estimate))),
        "ci": (row.low, rich("95% CI [{}, {}]", _estimate(row, row.low), _estimate(row, row.high))),
        "statistic": (row.statistic, rich("{}{} = {}", symbol, f"({degrees})" * bool(degrees), value)),
        "p": (
            row.p,
            rich(
                "*p*" + "~adj~" * adjusted + " {}" + " (one-sided)" * (row.alternative in ("greater", "less")),
                p_value(row.p_adjusted if adjusted else row.p),
            ),
        ),
        "effect": (
            row.effect_size,
            rich(size + " = {}", decimals(row.effect_size, bounded=row.effect_size_name != "d")),
        ),
        "bf": (row.log10_bf10, rich("BF~10~ = {}", bayes_factor(row.log10_bf10))),
    }
    if row.status != OK:
        return dict.fromkeys([*parts, "apa"], rich("[{}]", row.status.replace("_", " ")))
    found = {name: text for name, (present, text) in parts.items() if pd.notna(present)}
    lead = (
        [rich("*r* = {}", found["estimate"]), found["ci"]]
        if row.quantity.startswith("r(") and _is_bounded(row) and "estimate" in found
        else []
    )
    tested = [found[name] for name in ("statistic", "p", "effect", "bf") if name in found]
    return found | {"apa": join(lead + tested or [found["estimate"], found["ci"]], ", ")}


def title(row: Any) -> str:
    return row.name.replace("_", " ") + f" ({row.term})" * bool(row.term)


def sentence(row: Any) -> Rich:
    """A result in plain words, with its statistics."""
    parts, p = fields(row), row.p_adjusted if pd.notna(row.p_adjusted) else row.p
    verdicts = ["significant" if p < ALPHA else "not significant"] * pd.notna(p)
    verdicts += (
        [
            evidence(row.log10_bf10).replace(
                "an effect", "more than a negligible effect" if row.h0.startswith("δ between") else "an effect"
            )
        ]
        if pd.notna(row.log10_bf10)
        else []
    )
    estimate = (
        rich("{} was {}, {}", row.quantity, parts["estimate"], parts["ci"])
        if "estimate" in parts
        else rich("{} has no estimate", row.quantity)
    )
    tested = join([parts[name] for name in ("statistic", "p", "bf") if name in parts], ", ")
    verdict = rich(" This is {} ({}).", ", with ".join(verdicts), tested) if verdicts else ""
    return rich("{}{}: {} (*n* = {}).{}", title(row)[0].upper(), title(row)[1:], estimate, row.n, verdict)


def results_table(caption: str, table: pd.DataFrame) -> Table:
    rows = []
    for row in table.itertuples():
        parts = fields(row)
        if row.status == OK:
            estimate = join([parts.get("estimate", ""), str(parts.get("ci", "")).removeprefix("95% CI ")])
            cells = [
                parts["n"],
                estimate,
                parts.get("statistic", ""),
                parts.get("p", ""),
                parts.get("effect", ""),
                bayes_factor(row.log10_bf10),
            ]
        else:
            cells = ["", parts["apa"], "", "", "", ""]
        rows.append([rich("{}", cell) for cell in (title(row), *cells)])
    header = ["Analysis", "*n*", "Estimate [95% CI]", "Statistic", "*p*", "Effect size", "BF~10~"]
    return Table(caption, list(map(rich, header)), rows, [0.21, 0.05, 0.21, 0.17, 0.12, 0.12, 0.12])
