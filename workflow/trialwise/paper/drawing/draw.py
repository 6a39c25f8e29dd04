"""Laying out a figure's panels at print size."""

import textwrap
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from itertools import cycle
from string import ascii_uppercase
from typing import Any

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib import font_manager, ticker
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.transforms import ScaledTranslation

from trialwise.config.project import Style
from trialwise.errors import InputError, suggest
from trialwise.paper.drawing.marks import MARKS, Look

MM = 1 / 25.4
MARKERS = "os^Dv<>P"
DASHES = ["-", (0, (4, 1.3)), (0, (1, 1)), (0, (5, 1, 1, 1)), (0, (2.5, 1)), (0, (7, 1.5))]
NEUTRAL = Look("#303030")
# Without dates or versions in them, rebuilt files are the same byte for byte.
SAVE_OPTIONS: dict[str, dict[str, Any]] = {
    "pdf": {"metadata": {"CreationDate": None}},
    "svg": {"metadata": {"Date": None}},
    "png": {"metadata": {"Software": None}},
    "tiff": {"pil_kwargs": {"compression": "tiff_lzw"}},
}


def check_font(style: Style) -> None:
    installed = font_manager.get_font_names()
    if style.font not in installed:
        raise InputError(f'style.font: "{style.font}" is not installed. {suggest(style.font, sorted(installed))}')


@contextmanager
def styled(style: Style) -> Iterator[None]:
    check_font(style)
    size = style.font_size
    settings = {
        "font.family": [style.font, "DejaVu Sans"],
        "font.size": size,
        "axes.titlesize": size,
        "axes.titlepad": 4,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.linewidth": 0.6,
        "axes.formatter.useoffset": False,
        "text.parse_math": False,  # users' labels stay text
        "pdf.fonttype": 42,
        "svg.fonttype": "none",
        "svg.hashsalt": "trialwise",
    }
    for axis in ("xtick", "ytick"):
        settings |= {
            f"{axis}.labelsize": size - 0.5,
            f"{axis}.major.width": 0.6,
            f"{axis}.major.size": 2.5,
            f"{axis}.major.pad": 2,
        }
    with mpl.rc_context(mpl.rcParamsDefault | {"backend": "agg"} | settings):  # type: ignore[arg-type]
        yield


def looks(series: list[str], groups: list[str], style: Style) -> dict[str, Look]:
    """A dataset's groups look the same in every figure. Other series take the colours that follow theirs."""
    order = list(dict.fromkeys([*groups, *filter(None, series)]))
    found = {
        name: Look(style.colours.get(name, colour), marker, dashes)
        for name, colour, marker, dashes in zip(order, cycle(style.palette), cycle(MARKERS), cycle(DASHES))
    }
    for name, marker, dashes in zip(order[len(groups) :], cycle(MARKERS), cycle(DASHES)):
        found[name] = Look(found[name].colour, marker, dashes)
    return found | {"": NEUTRAL if groups or order else Look(style.palette[0])}


def _wrap(text: str, mm: float, style: Style) -> str:
    """A label in the user's own words, broken to fit. A bare number is relabelled only where it names a group."""
    characters = max(int(mm / (0.2 * style.font_size)), 6)
    text = text if text.isdigit() else style.labels.get(text, text)
    return textwrap.fill(text, characters, max_lines=4, placeholder="…", break_on_hyphens=False)


def _log_ticks(axis: Any, limits: tuple[float, float], crowded: bool) -> None:
    low, high = sorted(limits)
    decades = np.log10(high / low)
    if decades < (0.45 if crowded else 0.6):
        axis.set_major_locator(ticker.MaxNLocator(3 if crowded else 5, steps=[1, 2, 5, 10]))
    else:
        axis.set_major_locator(
            ticker.LogLocator(
                subs=(1,) if decades > 2.5 else (1, 3) if crowded and decades > 1.2 else (1, 2, 5), numticks=8
            )
        )
    axis.set_major_formatter(ticker.FuncFormatter(lambda value, _: f"{value:g}"))
    axis.set_minor_locator(ticker.NullLocator())


def _overhang(labels: list[str], width: float, style: Style) -> float:
    """The further height, in mm, of tick labels that must be turned to fit."""
    longest = max((len(word) for label in labels for word in label.split()), default=0) * 0.2 * style.font_size
    fits = longest * len(labels) <= width - 14
    return 0 if fits else min(max(map(len, labels), default=0), 19) * 0.14 * style.font_size


def _draw_panel(
    ax: Axes, plot: dict[str, Any], marks: pd.DataFrame, look: dict[str, Look], size: tuple[float, float], style: Style
) -> None:
    width, height = size
    ax.set(xscale=plot["xscale"], yscale=plot["yscale"])
    bottom = ax
    if len(choices := marks[marks["mark"] == "choices"].drop_duplicates("y")):
        spec = ax.get_subplotspec().subgridspec(2, 1, height_ratios=[9, len(choices)])  # type: ignore[union-attr]
        ax.set_subplotspec(spec[0])
        bottom = ax.figure.add_subplot(spec[1], sharex=ax)
        bottom.set_yticks(choices["y"], [textwrap.shorten(text, 60, placeholder="…") for text in choices["text"]])
        bottom.set_ylim(len(choices) - 0.5, -0.5)
        bottom.xaxis.set_major_locator(ticker.MaxNLocator(integer=True))
        ax.tick_params(labelbottom=False)
        height *= 9 / (9 + len(choices))
    for (mark, series), rows in marks.groupby(["mark", "series"], sort=False):
        drawn = MARKS[mark](bottom if mark == "choices" else ax, rows, look[series])
        if mark == "gradient":
            bar = ax.figure.colorbar(
                drawn, ax=ax, label=style.labels.get(plot["colour_label"], plot["colour_label"]), aspect=25, pad=0.02
            )
            bar.outline.set_linewidth(0.4)
    ax.autoscale_view()
    ax.set_title(_wrap(plot["title"], width - 16, style))
    bottom.set_xlabel(_wrap(plot["xlabel"], width * (0.55 if plot["yticks"] else 0.75), style))
    ax.set_ylabel(_wrap(plot["ylabel"], height - 12, style))
    if (ticks := plot["xticks"]) is not None:
        room = (width - 14) / len(ticks)
        labels = [style.labels.get(t, t) if t in set(marks["series"]) or not t.isdigit() else t for t in ticks]
        if not _overhang(labels, width, style):
            ax.set_xticks(range(len(ticks)), [_wrap(label, room, style) for label in labels])
        else:
            step = int(np.ceil(0.55 * style.font_size / room))
            turned: dict[str, Any] = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"}
            ax.set_xticks(
                range(0, len(ticks), step),
                [label if len(label) < 20 else label[:18] + "…" for label in labels[::step]],
                **turned,
            )
        ax.set_xlim(-0.55, len(ticks) - 0.45)
    elif plot["xscale"] == "linear" and bottom is ax:
        ax.locator_params(axis="x", nbins=max(2, int(width * (0.6 if plot["yticks"] else 1) / 11)))
    if ticks := plot["yticks"]:
        ax.set_yticks(range(len(ticks)), [_wrap(label, 0.6 * width, style) for label in ticks])
        ax.set_ylim(len(ticks) - 0.4, -0.6)
    if plot["bare"]:
        ax.set_axis_off()


def _places(plots: list[dict[str, Any]], columns: int) -> list[tuple[int, int, int]]:
    """Each panel's row, first column and span."""
    places, row, column = [], 0, 0
    for plot in plots:
        span = min(plot["span"], columns)
        row, column = (row + 1, 0) if column + span > columns else (row, column)
        places.append((row, column, span))
        column += span
    return places


def draw(sheet: dict[str, Any], marks: pd.DataFrame, groups: list[str], style: Style) -> Figure:
    """One figure, inside `styled`. `marks` has a `panel` column that counts from 0."""
    plots, small = sheet["plots"], sheet["small_multiples"]
    total = sum(plot["span"] for plot in plots)
    planned = sheet["columns"] or 3
    columns = min(planned, total)
    width = sheet["width_mm"] or style.width_mm * max(columns / max(planned, 2), 0.45)
    places = _places(plots, columns)
    line = 0.52 * style.font_size
    heights = [0.0] * (places[-1][0] + 1)
    for plot, (row, _, span) in zip(plots, places, strict=True):
        lines = max(
            [_wrap(label, 0.6 * width * span / columns, style).count("\n") + 1 for label in plot["yticks"] or [""]]
        )
        overhang = _overhang(plot["xticks"] or [], width * span / columns, style)
        usual = float(np.clip(0.9 * width / columns, 42, 62)) + overhang
        heights[row] = max(
            heights[row],
            sheet["row_height_mm"] or 0,
            (14 + plot["rows"] * line * (0.3 + 0.7 * lines)) * bool(plot["rows"]),
            0 if sheet["row_height_mm"] or (plot["rows"] and len(plots) == 1) else usual,
        )

    # A legend is needed where a panel holds several series, or the panels differ in theirs.
    named = marks[marks["series"] != ""].drop_duplicates(["panel", "series"])
    labelled = named["panel"].map(
        lambda index: set(named["series"][named["panel"] == index]) <= set(plots[index]["xticks"] or ())
    )
    series = list(named["series"].unique())
    look = looks(series, groups, style)
    legend = [name for name in look if name in set(named["series"][~labelled.astype(bool)])] if len(series) > 1 else []
    labels = [
        style.labels.get(name, f"Group {name}" if name in groups and name[:1].isdigit() else name) for name in legend
    ]
    across = max(1, min(len(legend), int(width / (12 + 0.2 * style.font_size * max(map(len, labels), default=0)))))
    simulated = any(plot["simulated"] for plot in plots)
    extra = line * (np.ceil(len(legend) / across) * 1.2 + simulated + 3 * small)

    figure = Figure(figsize=(width * MM, (sum(heights) + extra) * MM), layout="constrained")
    grid = figure.add_gridspec(len(heights), columns, height_ratios=heights)
    axes: list[Axes] = []
    for index, (plot, (row, column, span)) in enumerate(zip(plots, places, strict=True)):
        axes.append(ax := figure.add_subplot(grid[row, column : column + span]))
        shown = plot | {"xlabel": "", "ylabel": ""} if small else plot
        _draw_panel(
            ax, shown, marks[marks["panel"] == index], look, (width * span / columns + 10 * small, heights[row]), style
        )
        if len(plots) > 1 and not small:
            lift = (4 + 1.2 * style.font_size * ax.get_title().count("\n")) / 72
            corner = ax.transAxes + ScaledTranslation(-14 / 72, lift, figure.dpi_scale_trans)
            ax.text(0, 1, ascii_uppercase[index], transform=corner, weight="bold", size=style.font_size + 2, ha="right")
    if small:
        _share_limits(axes, places, plots)
        figure.supxlabel(_wrap(plots[0]["xlabel"], width, style), size=style.font_size)
        figure.supylabel(_wrap(plots[0]["ylabel"], sum(heights), style), size=style.font_size)
    for ax, plot in zip(axes, plots, strict=True):
        for axis, limits, scale in (
            (ax.xaxis, ax.get_xlim(), plot["xscale"]),
            (ax.yaxis, ax.get_ylim(), plot["yscale"]),
        ):
            if scale == "log":
                _log_ticks(axis, limits, small or axis is ax.xaxis)
    if legend:
        lined = set(marks["series"][marks["mark"].isin(["line", "outline", "steps"])])
        handles = [
            Line2D(
                [],
                [],
                color=look[n].colour,
                marker=look[n].marker,
                ls=look[n].dashes if n in lined else "",
                ms=3.5,
                lw=1,
            )
            for n in legend
        ]
        figure.legend(
            handles,
            labels,
            loc="outside upper center",
            ncols=across,
            frameon=False,
            borderaxespad=0.2,
            handlelength=2.6,
        )
    if simulated:
        figure.get_layout_engine().set(rect=(0, (strip := line / (sum(heights) + extra)), 1, 1 - strip))  # type: ignore[union-attr, call-arg]
        figure.text(0.995, 0.15 * strip, "Simulated data", ha="right", va="bottom", color="0.35", style="italic")
    return figure


def _share_limits(axes: list[Axes], places: list[tuple[int, int, int]], plots: list[dict[str, Any]]) -> None:
    """Only the outer panels keep their ticks. Matplotlib's own sharing takes time that grows as the panels squared."""
    spans = {
        name: [
            getattr(ax, f"get_{name}")()
            for ax, p in zip(axes, plots, strict=True)
            if p["xlabel"] == plots[0]["xlabel"] or name == "ylim"
        ]
        for name in ("xlim", "ylim")
    }
    taken = {(row, column) for row, column, _ in places}
    # Each panel's own margin is too thin for a marker on the shared scale.
    scale = axes[0].yaxis.get_transform()
    low, high = scale.transform(np.array([np.min(spans["ylim"]), np.max(spans["ylim"])]))
    bottom, top = scale.inverted().transform(np.array([low, high]) + 0.05 * (high - low) * np.array([-1, 1]))
    for ax, plot, (row, column, _) in zip(axes, plots, places, strict=True):
        ax.set_ylim(bottom, top)
        ax.tick_params(labelleft=column == 0)
        if plot["xlabel"] == plots[0]["xlabel"]:
            ax.set_xlim(np.min(spans["xlim"]), np.max(spans["xlim"]))
            ax.tick_params(labelbottom=(row + 1, column) not in taken)


def render(sheet: dict[str, Any], marks: pd.DataFrame, groups: list[str], style: Style) -> dict[str, bytes]:
    """The figure's files, by format."""
    files: dict[str, bytes] = {}
    with styled(style):
        figure = draw(sheet, marks, groups, style)
        figure.get_layout_engine().execute(figure)  # type: ignore[union-attr]
        figure.set_layout_engine(None)  # so that it is laid out once, and not again for each format
        for kind in dict.fromkeys(["png", *style.formats]):
            figure.savefig(stream := BytesIO(), format=kind, dpi=style.dpi, **SAVE_OPTIONS[kind])
            files[kind] = stream.getvalue()
    return files
