"""Drawing one panel. Lengths are in mm."""

import textwrap
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.axis import Axis

from trialwise.config.project import Style
from trialwise.paper.drawing import plain
from trialwise.paper.drawing.described import PlotDescription
from trialwise.paper.drawing.labels import ROW_LABELS_SHARE, TURNED_LABEL_WIDTH, Y_AXIS_WIDTH, overhang, shortened, wrap
from trialwise.paper.drawing.marks import MARKS, Look

TITLE_MARGIN = 16
Y_LABEL_MARGIN = 12
X_LABEL_SHARE, X_LABEL_SHARE_BESIDE_ROWS = 0.75, 0.55
TICK_SPACING = 11
TICKS_SHARE_BESIDE_ROWS = 0.6
ROWS_ABOVE_CHOICES = 9
LONGEST_CHOICE = 60
# A log axis has evenly spaced values below the first of these spans, in decades, and only powers of ten above the last.
NEARLY_LINEAR, NEARLY_LINEAR_IF_CROWDED = 0.6, 0.45
TWO_TICKS_A_DECADE_IF_CROWDED = 1.2
ONE_TICK_A_DECADE = 2.5


def log_ticks(axis: Axis, limits: tuple[float, float], crowded: bool) -> None:
    low, high = sorted(limits)
    decades = np.log10(high / low)
    if decades < (NEARLY_LINEAR_IF_CROWDED if crowded else NEARLY_LINEAR):
        axis.set_major_locator(ticker.MaxNLocator(nbins=3 if crowded else 5, steps=[1, 2, 5, 10]))
    elif decades > ONE_TICK_A_DECADE:
        axis.set_major_locator(ticker.LogLocator(subs=(1,), numticks=8))
    elif crowded and decades > TWO_TICKS_A_DECADE_IF_CROWDED:
        axis.set_major_locator(ticker.LogLocator(subs=(1, 3), numticks=8))
    else:
        axis.set_major_locator(ticker.LogLocator(subs=(1, 2, 5), numticks=8))
    axis.set_major_formatter(ticker.FuncFormatter(lambda value, _: f"{value:g}"))
    axis.set_minor_locator(ticker.NullLocator())


def _axes_for_choices(ax: Axes, choices: pd.DataFrame) -> Axes:
    """Give the lower part of a panel to the settings of a specification curve."""
    spec = ax.get_subplotspec()
    assert spec
    parts = spec.subgridspec(2, 1, height_ratios=[ROWS_ABOVE_CHOICES, len(choices)])
    ax.set_subplotspec(parts[0])
    bottom = ax.figure.add_subplot(parts[1], sharex=ax)
    labels = [textwrap.shorten(text, LONGEST_CHOICE, placeholder="…") for text in choices["text"]]
    bottom.set_yticks(choices["y"], labels)
    bottom.set_ylim(len(choices) - 0.5, -0.5)
    bottom.xaxis.set_major_locator(ticker.MaxNLocator(integer=True))
    ax.tick_params(labelbottom=False)
    return bottom


def _label_positions(ax: Axes, ticks: list[str], series: set[str], width: float, style: Style) -> None:
    room = (width - Y_AXIS_WIDTH) / len(ticks)
    labels = [style.labels.get(tick, tick) if tick in series or not tick.isdigit() else tick for tick in ticks]
    if overhang(labels, width, style):
        step = int(np.ceil(TURNED_LABEL_WIDTH * style.font_size / room))
        turned: dict[str, Any] = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"}
        ax.set_xticks(range(0, len(ticks), step), [shortened(label) for label in labels[::step]], **turned)
    else:
        ax.set_xticks(range(len(ticks)), [wrap(label, room, style) for label in labels])
    ax.set_xlim(-0.55, len(ticks) - 0.45)


def draw_panel(
    ax: Axes,
    plot: PlotDescription,
    marks: pd.DataFrame,
    looks: dict[str, Look],
    style: Style,
    *,
    width: float,
    height: float,
) -> None:
    ax.set(xscale=plot.xscale, yscale=plot.yscale)
    bottom = ax
    if plot.drawn_by:
        getattr(plain, plot.drawn_by)(ax, marks, looks)
    else:
        if len(choices := marks[marks["mark"] == "choices"].drop_duplicates("y")):
            bottom = _axes_for_choices(ax, choices)
            height *= ROWS_ABOVE_CHOICES / (ROWS_ABOVE_CHOICES + len(choices))
        for (mark, series), rows in marks.groupby(["mark", "series"], sort=False):
            drawn = MARKS[mark](bottom if mark == "choices" else ax, rows, looks[series])
            if mark == "gradient":
                label = style.labels.get(plot.colour_label, plot.colour_label)
                ax.figure.colorbar(drawn, ax=ax, label=label, aspect=25, pad=0.02).outline.set_linewidth(0.4)
    ax.autoscale_view()
    ax.set_title(wrap(plot.title, width - TITLE_MARGIN, style))
    bottom.set_xlabel(wrap(plot.xlabel, width * (X_LABEL_SHARE_BESIDE_ROWS if plot.yticks else X_LABEL_SHARE), style))
    ax.set_ylabel(wrap(plot.ylabel, height - Y_LABEL_MARGIN, style))
    if plot.xticks is not None:
        _label_positions(ax, plot.xticks, set(marks["series"]), width, style)
    elif plot.xscale == "linear" and bottom is ax:
        axis_width = width * TICKS_SHARE_BESIDE_ROWS if plot.yticks else width
        ax.locator_params(axis="x", nbins=max(2, int(axis_width / TICK_SPACING)))
    if plot.yticks:
        ax.set_yticks(range(len(plot.yticks)), [wrap(label, ROW_LABELS_SHARE * width, style) for label in plot.yticks])
        ax.set_ylim(len(plot.yticks) - 0.4, -0.6)
    if plot.bare:
        ax.set_axis_off()
