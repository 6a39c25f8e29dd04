"""Guessing the pattern, with fields, that some file names follow."""

import os
import re
from dataclasses import dataclass

FIELD_WORDS = {
    "participant": "sub|subj|subject|participant|pp|p|s|id|obs|observer",
    "session": "ses|sess|session|day|d|visit",
    "run": "run|block|staircase",
    "condition": "task|cond|condition",
    "group": "group|grp",
}
_STAMP = r"\d{4}[-_](?:\d\d|[A-Z][a-z]{2})[-_]\d\d(?:[_T ][\dh.:-]*\d)?"
_TOKEN = re.compile(rf"{_STAMP}|[0-9]+|[^\W\d_]+|.")
# For names that differ in their number of tokens, as Baseline and Week1 do: folders, then the ending, then words.
_COARSER = [re.compile(pattern) for pattern in (r"[^/]+|/", r".+(?=\.)|.+", r"[^_]+|_", r"[^\W_]+|.")]

type Part = tuple[str, ...]
"""One piece of the path, in each file."""


@dataclass
class PathPattern:
    text: str
    fields: dict[str, list[str]]
    """Each field's values."""
    is_guess: bool
    """Whether the meaning of any field is a guess."""


def _varies(part: Part) -> bool:
    return len(set(part)) > 1


def _is_field(part: Part) -> bool:
    return _varies(part) and not re.fullmatch(_STAMP, part[0])


def _pieces(texts: Part, coarser: list[re.Pattern[str]]) -> list[Part]:
    """The finest split that gives every text the same number of pieces."""
    for splitter in (_TOKEN, *coarser[:1]):
        split = [splitter.findall(text) for text in texts]
        if len(set(map(len, split))) == 1:
            pieces = list(zip(*split, strict=True))
            return pieces if splitter is _TOKEN else [p for piece in pieces for p in _pieces(piece, coarser[1:])]
    return [texts]


def _parts(pieces: list[Part]) -> list[Part]:
    """Letters and digits that both vary and touch, as in A01 and B02, are one field."""
    parts: list[Part] = []
    for values in pieces:
        if parts and _is_field(parts[-1]) and _is_field(values) and parts[-1][0].isalpha():
            parts[-1] = tuple(a + b for a, b in zip(parts[-1], values, strict=True))
        else:
            parts.append(values)
    return parts


def path_pattern(paths: list[str], taken: set[str]) -> PathPattern:
    """`taken` are the columns that the files themselves hold."""
    if len({path.count("/") for path in paths}) > 1:
        folder, anywhere = os.path.commonpath(paths), f"**/*.{paths[0].rsplit('.')[-1]}"
        return PathPattern(f"{folder}/{anywhere}" if folder else anywhere, {}, is_guess="participant" not in taken)
    parts = _parts(_pieces(tuple(paths), _COARSER))
    names: dict[Part, str] = {}
    for index, values in enumerate(parts):
        before = re.findall(r"[a-z]+", "".join(part[0] for part in parts[:index][-2:] if not _varies(part)).casefold())
        for name, words in FIELD_WORDS.items():
            if _is_field(values) and before and re.fullmatch(words, before[-1]) and name not in names.values():
                names.setdefault(values, name)
    unnamed = [values for values in dict.fromkeys(parts) if _is_field(values) and values not in names]
    unsure = False
    # Of the fields that no word names, the participant is likely to have the most values.
    for values in sorted(unnamed, key=lambda values: -len(set(values))):
        if "participant" in taken and len(set(values)) == len(values):
            continue
        people = next((own for own, name in names.items() if name == "participant"), None)
        between = people and len(set(zip(people, values, strict=True))) == len(set(people))
        likely = ["group"] if between else FIELD_WORDS
        if free := [name for name in likely if name not in (*names.values(), *taken)]:
            names[values], unsure = free[0], True
    pattern = ""
    for part in parts:
        if part in names:
            pattern += f"{{{names[part]}}}"
        else:
            pattern += "*" if _varies(part) else part[0]
    fields = {name: list(dict.fromkeys(values)) for values, name in names.items()}
    return PathPattern(re.sub(r"\*+", "*", pattern), fields, is_guess=unsure)
