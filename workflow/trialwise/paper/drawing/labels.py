"""Fitting labels into the room that they have. Lengths are in mm."""

import textwrap

from trialwise.config.project import Style

# Sizes of text, in mm for each point of the font's size
LETTER_WIDTH = 0.2
LINE_HEIGHT = 0.52
TURNED_LETTER_HEIGHT = 0.14
TURNED_LABEL_WIDTH = 0.55

Y_AXIS_WIDTH = 14
ROW_LABELS_SHARE = 0.6
"""The share of a panel's width that the labels of its rows may take."""
FEWEST_LETTERS = 6
MOST_LINES = 4
LONGEST_TURNED = 19


def wrap(text: str, width: float, style: Style) -> str:
    """A label in the user's own words, broken to fit. A bare number is relabelled only where it names a group."""
    letters = max(int(width / (LETTER_WIDTH * style.font_size)), FEWEST_LETTERS)
    text = text if text.isdigit() else style.labels.get(text, text)
    return textwrap.fill(text, letters, max_lines=MOST_LINES, placeholder="…", break_on_hyphens=False)


def shortened(label: str) -> str:
    return label if len(label) <= LONGEST_TURNED else label[: LONGEST_TURNED - 1] + "…"


def overhang(labels: list[str], panel_width: float, style: Style) -> float:
    """The further height of tick labels that must be turned to fit."""
    longest = max((len(word) for label in labels for word in label.split()), default=0) * LETTER_WIDTH * style.font_size
    if longest * len(labels) <= panel_width - Y_AXIS_WIDTH:
        return 0
    return min(max(map(len, labels), default=0), LONGEST_TURNED) * TURNED_LETTER_HEIGHT * style.font_size
