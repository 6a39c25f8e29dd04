"""Which figures a dataset gets, and each one's panels."""

from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import batched
from string import ascii_uppercase
from typing import Any

import pandas as pd
from pydantic import TypeAdapter

from trialwise.config import figures as settings
from trialwise.config.analyses import Anova, Contrast, Correlation, RectifiedFit
from trialwise.errors import Problems
from trialwise.inference.linear import cell_formulas
from trialwise.inference.run import with_standard
from trialwise.paper.panels import of_curves, of_effects, of_learning, of_models, of_scores
from trialwise.paper.panels.panel import NothingToShow, Plot, words
from trialwise.paper.results import Results
from trialwise.scores.standard import roles_in
from trialwise.tables import ALL, OK

PANELS: dict[type, Callable[[Any, Results], Plot]] = {
    settings.LearningCurves: of_curves.learning_curves,
    settings.PsychometricFunctions: of_learning.psychometric,
    settings.FunctionsOverTime: of_learning.over_time,
    settings.StaircaseTraces: of_learning.staircases,
    settings.PredictiveCheck: of_learning.predictive_check,
    settings.OfFit: of_learning.of_fit,
    settings.Comparison: of_scores.comparison,
    settings.Scatter: of_scores.scatter,
    settings.Forest: of_effects.forest,
    settings.OfAnalysis: of_scores.of_analysis,
    settings.OfObserver: of_models.observer,
    settings.OfPlan: of_models.plan,
    settings.Flow: of_scores.flow,
}
# A standard figure stops at this many panels; a named figure can show any of the rest.
MOST_PANELS = 12
PARTICIPANTS_PER_PAGE = 36


@dataclass
class Sheet:
    """A figure, ready to draw."""

    name: str
    section: str
    """Where the report shows it."""
    caption: str
    plots: list[Plot] = field(default_factory=list)
    columns: int | None = None
    width_mm: float | None = None
    row_height_mm: float | None = None
    small_multiples: bool = False
    """Whether the panels share their axes, and go without letters."""

    def full_caption(self) -> str:
        letters: dict[str, list[str]] = {}
        for letter, plot in zip(ascii_uppercase, self.plots[:1] if self.small_multiples else self.plots, strict=False):
            letters.setdefault(plot.caption, []).append(letter)
        parts = [f"({', '.join(own)}) {text}" if len(letters) > 1 else text for text, own in letters.items()]
        return " ".join(
            filter(None, [self.caption, *parts, "Simulated data." * any(plot.simulated for plot in self.plots)])
        )

    def described(self) -> dict[str, Any]:
        """As plain data, without its marks."""
        plots = [vars(plot) | {"marks": None} for plot in self.plots]
        return vars(self) | {"caption": self.full_caption(), "plots": plots}

    def marks(self) -> pd.DataFrame:
        """Those of every panel, with `panel` counting from 0."""
        return pd.concat([plot.table().assign(panel=index) for index, plot in enumerate(self.plots)], ignore_index=True)


def groups_of(results: Results) -> list[str]:
    """The dataset's groups, in the order in which they get their colours."""
    return [group for group in results.evidence.scores["group"].cat.categories if group != ALL]


def _plot(panel: Any, results: Results) -> Plot:
    plot = PANELS[type(panel)](panel, results)
    for label in ("title", "xlabel", "ylabel"):
        if getattr(panel, label) is not None:
            setattr(plot, label, getattr(panel, label))
    plot.span, plot.simulated = panel.span, plot.simulated or results.dataset.simulated
    return plot


def _of_tests(results: Results) -> list[dict[str, Any]]:
    dataset = results.dataset
    panels: dict[str, dict[str, Any]] = {}
    panel: dict[str, Any]
    standard = with_standard("tests", {}, dataset.standard, results.evidence)
    for name, test in {**standard, **dataset.tests}.items():
        if isinstance(test, Contrast):
            panel = {"scores": [test.score, *filter(None, [test.paired_with])], "by": test.between or "group"}
            panel |= {"reference": test.against} if not test.between and not test.paired_with else {}
        elif isinstance(test, Anova) and len(cell_formulas(test)) <= 12:
            cells = cell_formulas(test)
            panel = {"scores": list(cells.values()), "by": (test.between or ["group"])[0]}
            panel |= (
                {
                    "labels": [", ".join(cell) for cell in cells],
                    "xlabel": words(", ".join(test.within)),
                    "ylabel": words(test.score.split("_{")[0]),
                }
                if test.within
                else {}
            )
        else:
            continue
        # The standard tests of each group share one panel.
        panel |= {"where": test.where, "title": words(name)} if name in dataset.tests else {}
        panels.setdefault(repr([panel["scores"], panel["by"], panel.get("where")]), panel)
    return [{"panel": "comparison"} | panel for panel in panels.values()]


def _standard(results: Results) -> list[tuple[Sheet, list[dict[str, Any]]]]:
    dataset, scores = results.dataset, results.evidence.scores
    roles = [role for role in roles_in(results.evidence.sessions) if "scores" in dataset.standard]
    main = [role.name for role in roles if role.is_main and not role.is_transfer]
    fit = {"fit": "default" if "default" in dataset.learning else "none"}
    curves = [
        {"panel": "learning_curves", "role": r.name} | (fit if r.is_main else {"fit": "none", "quantity": r.measure})
        for r in roles
    ]
    groups = [{"where": f"group == {group!r}", "title": f"Group {group}"} for group in scores["group"].unique()]
    scatters = [
        {"panel": "scatter", "correlation": name, "title": words(name)}
        for name, a in dataset.correlations.items()
        if isinstance(a, Correlation | RectifiedFit)
    ]
    for role in (role for role in roles if role.is_main and "correlations" in dataset.standard):
        x, y = (role.trained.change, role.change) if role.is_transfer else (role.score("initial"), role.change)
        scatters.insert(0, {"panel": "scatter", "x": x, "y": y, "title": "Raw scores, which share noise"})
    with_bayes = results.sensitivity.drop_duplicates(["name", "term"])
    sheets: list[tuple[Sheet, list[dict[str, Any]]]] = [
        (Sheet("flow", "exclusions", ""), [{"panel": "flow", "span": 2}]),
        (Sheet("learning_curves", "performance", "", columns=min(len(curves), 2) or 1), curves),
        (
            Sheet("psychometric", "performance", ""),
            [
                {"panel": "psychometric", "role": role} | group
                for role in main
                for group in (groups if len(groups) > 1 else [{}])
            ],
        ),
        (Sheet("staircases", "quality", "", row_height_mm=50), [{"panel": "staircases", "span": 3}]),
        (Sheet("comparisons", "tests", "", columns=4), _of_tests(results)),
        (Sheet("effects", "tests", ""), [{"panel": "forest", "span": 2}]),
        (Sheet("correlations", "correlations", ""), scatters),
        (
            Sheet("prior_widths", "robustness", "", columns=4),
            [{"panel": "sensitivity", "analysis": r.name, "term": r.term} for r in with_bayes.itertuples()],
        ),
    ]
    if dataset.alternatives:
        summary = results.robustness.sort_values("holds", kind="stable").head(3)
        panels = [
            {"panel": "specification_curve", "analysis": row.name, "term": row.term} for row in summary.itertuples()
        ]
        sheets.append(
            (
                Sheet(
                    "specifications",
                    "robustness",
                    "Analyses whose conclusion changes come first.",
                    columns=1,
                    width_mm=140,
                ),
                panels,
            )
        )
    for name in (name for name, model in dataset.learning.items() if not model.lenient):
        fitted = results.fit(name)
        changes = fitted.about.model.changes if fitted.about.model and fitted.status == OK else []
        panels = [{"panel": "learning_curves", "quantity": quantity} for quantity in changes]
        checks = fitted.checks.drop_duplicates(["check", "by"])
        panels += [{"panel": "psychometric_over_time"}]
        panels += [{"panel": "predictive_check", "check": row.check, "by": row.by} for row in checks.itertuples()]
        panels += [{"panel": "prior_and_posterior"}, {"panel": "model_comparison"}]
        sheets.append((Sheet(f"model_{name}", f"learning/{name}", ""), [panel | {"fit": name} for panel in panels]))
        panels = [{"panel": "forest", "fit": name, "scale": scale, "span": 2} for scale in ("ratios", "differences")]
        sheets.append((Sheet(f"model_{name}_effects", f"learning/{name}", ""), panels))
    for name in dataset.observers:
        panels = [{"panel": "observer", "view": view} for view in results.family_fit(name).views["view"].unique()]
        panels = [panel | {"observer": name} for panel in [*panels, {"panel": "observer_comparison"}]]
        sheets.append((Sheet(f"observer_{name}", f"observers/{name}", "", columns=2), panels))
    if dataset.plan:
        sheets.append(
            (
                Sheet("plan", "plan", "", columns=2, width_mm=140),
                [{"panel": "plan", "quantity": name} for name in of_models.PLANNED],
            )
        )
    pages = list(batched(results.joined.scores["participant"], PARTICIPANTS_PER_PAGE, strict=False))
    shown = {"role": main[0]} if main else {}
    if main or "default" in dataset.learning:
        for number, page in enumerate(pages, 1):
            sheet = Sheet(
                "participants" + f"_{number}" * (len(pages) > 1),
                "quality",
                "Each participant.",
                columns=6,
                row_height_mm=25,
                small_multiples=True,
            )
            sheets.append((sheet, [{"panel": "learning_curves", "participant": p} | shown | fit for p in page]))
    return sheets


def standard_sheets(results: Results) -> list[Sheet]:
    parse = TypeAdapter(settings.Panel).validate_python  # type: ignore[var-annotated]
    sheets = []
    for sheet, panels in _standard(results):
        for panel in panels:
            if len(sheet.plots) == MOST_PANELS and not sheet.small_multiples:
                sheet.caption = f"The first {MOST_PANELS} analyses. {sheet.caption}".strip()
                break
            try:
                sheet.plots.append(_plot(parse(panel), results))
            except NothingToShow:
                continue
        sheets += [sheet] * bool(sheet.plots)
    return sheets


def named_sheets(figures: dict[str, settings.Figure], results: Callable[[str | None], Results]) -> list[Sheet]:
    sheets, problems = [], Problems()
    for name, figure in figures.items():
        sheets.append(
            Sheet(name, "figures", figure.caption or "", [], figure.columns, figure.width_mm, figure.row_height_mm)
        )
        for number, panel in enumerate(figure.panels):
            with problems.gather(f"figures.{name}.panels.{number}"):
                try:
                    plot = _plot(panel, results(panel.dataset))
                except NothingToShow as reason:
                    plot = Plot(caption=str(reason), bare=True, span=panel.span)
                    plot.add("boxes", text=str(reason), x=0, y=0)
                sheets[-1].plots.append(plot)
    problems.stop()
    return sheets
