"""Rich text and tables as Markdown, LaTeX, HTML and Word."""

import re
from collections.abc import Callable
from datetime import datetime
from io import BytesIO

from markupsafe import Markup, escape

from trialwise.paper.report.references import WORKS
from trialwise.paper.report.text import Block, Heading, Rich, Table

_LATEX = {
    **{sign: f"\\{sign}" for sign in "&%$#_{}"},
    **{
        sign: f"\\ensuremath{{{math}}}"
        for sign, math in zip(
            "<>|−×≠∞±δηρχε",
            [
                r"<",
                r">",
                r"|",
                r"-",
                r"\times",
                r"\neq",
                r"\infty",
                r"\pm",
                r"\delta",
                r"\eta",
                r"\rho",
                r"\chi",
                r"\varepsilon",
            ],
            strict=True,
        )
    },
    **{sign: f"{{{sign}}}" for sign in "[]*"},  # after a line break, LaTeX would read these as its options
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    '"': "''",
    "\n": " ",
}
_PLAIN_DIGITS = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻₀₁", "0123456789-01")


def escape_latex(text: str) -> str:
    text = text.translate(str.maketrans(_LATEX))
    for signs, place in (("⁰¹²³⁴⁵⁶⁷⁸⁹⁻", "^"), ("₀₁", "_")):
        text = re.sub(
            f"[{signs}]+",
            lambda run, place=place: f"\\ensuremath{{{{}}{place}{{{run[0].translate(_PLAIN_DIGITS)}}}}}",  # type: ignore[misc]
            text,
        )  # type: ignore[misc]
    return text


def escape_markdown(text: str) -> str:
    return re.sub(r"([\\`*_\[\]{}<>|~^$@#&])", r"\\\1", text).replace("\n", " ")


def _render(text: Rich, escaped: Callable[[str], str], italic: str, subscript: str, cite: Callable[[str], str]) -> str:
    wrappers = {"plain": "%s", "italic": italic, "subscript": subscript}
    return "".join(
        cite(span.text) if span.style == "citation" else wrappers[span.style] % escaped(span.text) for span in text
    )


def inline_markdown(text: Rich) -> str:
    return _render(text, escape_markdown, "*%s*", "~%s~", "[@{}]".format)


def inline_latex(text: Rich) -> str:
    return _render(text, escape_latex, r"\textit{%s}", r"\textsubscript{%s}", r"\citep{{{}}}".format)


def inline_html(text: Rich) -> Markup:
    return Markup(_render(text, escape, "<i>%s</i>", "<sub>%s</sub>", lambda key: escape(f"({WORKS[key].short})")))


def markdown(blocks: list[Block]) -> str:
    parts = []
    for block in blocks:
        if isinstance(block, Table):
            head, *rows = ("| " + " | ".join(map(inline_markdown, row)) + " |" for row in (block.header, *block.rows))
            rule = "|" + "|".join("-" * round(60 * width) for width in block.widths) + "|"
            parts.append("\n".join([head, rule, *rows, "", f": {escape_markdown(block.caption)}"]))
        else:
            parts.append(f"## {escape_markdown(block.text)}" if isinstance(block, Heading) else inline_markdown(block))
    return "\n\n".join(parts) + "\n"


def latex(blocks: list[Block]) -> str:
    """A fragment for \\input. Tables need the packages array, booktabs and longtable, and citations natbib."""
    parts = []
    for block in blocks:
        if isinstance(block, Table):
            columns = "".join(
                f">{{\\raggedright\\arraybackslash}}p{{\\dimexpr {width}\\linewidth-2\\tabcolsep}}"
                for width in block.widths
            )
            head, *rows = (" & ".join(map(inline_latex, row)) + r" \\" for row in (block.header, *block.rows))
            lines = [
                rf"{{\scriptsize\setlength{{\tabcolsep}}{{3pt}}\begin{{longtable}}{{{columns}}}",
                rf"\caption{{{escape_latex(block.caption)}}} \\",
            ]
            parts.append(
                "\n".join([*lines, r"\toprule", head, r"\midrule\endhead", *rows, r"\bottomrule", r"\end{longtable}}"])
            )
        else:
            parts.append(
                rf"\subsection*{{{escape_latex(block.text)}}}" if isinstance(block, Heading) else inline_latex(block)
            )
    return "\n\n".join(parts) + "\n"


def cited(blocks: list[Block]) -> list[str]:
    return sorted(
        {span.text for block in blocks if isinstance(block, Rich) for span in block if span.style == "citation"}
    )


def word(blocks: list[Block]) -> bytes:
    import docx
    from docx.shared import Pt
    from docx.text.paragraph import Paragraph

    def fill(paragraph: Paragraph, text: Rich, size: int = 11) -> None:
        for span in text:
            content = f"({WORKS[span.text].short})" if span.style == "citation" else span.text
            run = paragraph.add_run(re.sub(r"[\x00-\x1f]", " ", content))
            run.font.size, run.italic, run.font.subscript = (
                Pt(size),
                span.style == "italic" or None,
                span.style == "subscript" or None,
            )

    document = docx.Document()
    properties = document.core_properties
    properties.author, properties.comments, properties.created = "trialwise", "", datetime(2000, 1, 1)
    for block in blocks:
        if isinstance(block, Heading):
            document.add_heading(block.text, 2)
        elif isinstance(block, Table):
            document.add_paragraph(block.caption, "Caption")
            table = document.add_table(0, len(block.header), "Table Grid")
            for row in (block.header, *block.rows):
                for cell, text in zip(table.add_row().cells, row, strict=True):
                    fill(cell.paragraphs[0], text, 8)
        else:
            fill(document.add_paragraph(), block)
    if keys := cited(blocks):
        document.add_heading("References", 2)
        for key in keys:
            document.add_paragraph(str(WORKS[key]))
    document.save(stream := BytesIO())
    return stream.getvalue()
