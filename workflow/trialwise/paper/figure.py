"""One figure in memory, from its settings."""

from matplotlib.figure import Figure

from trialwise.config import figures as settings
from trialwise.errors import InputError
from trialwise.paper.drawing.draw import draw, styled
from trialwise.paper.panels.sheets import groups_of, named_sheets
from trialwise.paper.results import Results


def figure_of(figure: settings.Figure, results: Results) -> Figure:
    """Its caption is the figure's label, which `get_label()` gives."""
    if any(panel.dataset not in (None, results.name) for panel in figure.panels):
        raise InputError("a panel of another `dataset` can only be drawn by Snakemake.")
    (sheet,) = named_sheets({"figure": figure}, lambda _: results)
    with styled(results.dataset.style):
        drawn = draw(sheet.described(), sheet.marks(), groups_of(results), results.dataset.style)
        drawn.draw_without_rendering()  # ticks are made when they are first drawn, and must get this style
    drawn.set_label(sheet.full_caption())
    return drawn
