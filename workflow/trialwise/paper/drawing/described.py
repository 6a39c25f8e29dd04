"""What drawing needs to know of a figure, beside its marks. It passes between jobs as JSON."""

from dataclasses import dataclass, field


@dataclass
class PlotDescription:
    xlabel: str = ""
    ylabel: str = ""
    caption: str = ""
    title: str = ""
    xscale: str = "linear"
    yscale: str = "linear"
    xticks: list[str] | None = None
    """Labels for the positions 0, 1, ..."""
    yticks: list[str] | None = None
    """Labels for rows 0, 1, ..., from the top."""
    colour_label: str = ""
    """What the `gradient` marks' colour stands for."""
    rows: float = 0
    """Lines of text that the panel must have room for."""
    bare: bool = False
    """Whether it has no axes."""
    span: int = 1
    simulated: bool = False
    drawn_by: str | None = None
    """The name of the function of drawing/plain.py that draws it, if one does."""


@dataclass
class SheetDescription[P: PlotDescription]:
    name: str
    section: str
    """Where the report shows it."""
    caption: str = ""
    plots: list[P] = field(default_factory=list)
    columns: int | None = None
    width_mm: float | None = None
    row_height_mm: float | None = None
    small_multiples: bool = False
    """Whether the panels share their axes, and go without letters."""
