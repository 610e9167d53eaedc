"""Short HTML for notebooks. Every cell and sentence is escaped here."""

from collections.abc import Iterable, Sequence
from html import escape

from reference.display.text import abridged, clipped, visible

MAX_ROWS = 64
"""Of a table: about two screens."""

_LONGEST_TEXT = 400
"""In characters. Only a list of hundreds of names, or a name as long, is cut."""


_INDENT = 1.25
"""In em, for each level of a tree."""


def page(*parts: str) -> str:
    """Pieces of HTML as one. The classes keep MathJax, old and new, from reading `$x$`."""
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


def paragraph(text: str) -> str:
    return f'<p style="margin:0.3em 0">{_escaped(text)}</p>' if text else ""


def table(cells: Sequence[Sequence[str]], marked: int | None = None, most: int = MAX_ROWS) -> str:
    """Rows under a row of headings. A long table keeps its ends and the `marked` row's neighbours.

    The marked row, counted from 0 below the headings, is bold.
    """
    headings, *rows = cells
    lines = [
        f'<tr><td colspan="{len(headings)}" style="text-align:center">{row}</td></tr>'
        if isinstance(row, str)
        else _row(rows[row], bold=row == marked)
        for row in abridged(len(rows), marked, most)
    ]
    return _table(headings, lines)


def coefficients(
    title: str, terms: Iterable[str], values: Iterable[float], notes: Iterable[str] = ()
) -> str:
    """A linear model's coefficients, with every digit."""
    rows = [[term, repr(value)] for term, value in zip(terms, values, strict=True)]
    return page(paragraph(title), table([["", "Estimate"], *rows]), *map(paragraph, notes))


def indented(headings: Sequence[str], rows: Iterable[tuple[Sequence[str], bool, int]]) -> str:
    """A table whose rows each give their cells, whether they are bold, and their depth."""
    return _table(headings, (_row(*row) for row in rows))


def _table(headings: Sequence[str], lines: Iterable[str]) -> str:
    head = _row(headings, bold=True, tag="th")
    return f"<table><thead>{head}</thead><tbody>{''.join(lines)}</tbody></table>"


def _row(cells: Sequence[str], bold: bool, depth: int = 0, tag: str = "td") -> str:
    first = f"text-align:left;white-space:pre-wrap;padding-left:{0.5 + depth * _INDENT}em"
    styles = [first, *["text-align:right"] * (len(cells) - 1)]
    inner = "".join(
        f'<{tag} style="{style}">{_escaped(cell)}</{tag}>'
        for style, cell in zip(styles, cells, strict=True)
    )
    return f'<tr style="font-weight:{"bold" if bold else "normal"}">{inner}</tr>'


def _escaped(text: str) -> str:
    return escape(visible(clipped(text, _LONGEST_TEXT)))
