"""Tables in Markdown and in LaTeX. Every cell and sentence is escaped here, so text stays text."""

import re
from collections.abc import Sequence
from typing import TypeAlias

Cells: TypeAlias = Sequence[Sequence[str]]

_LATEX = str.maketrans(
    {sign: "\\" + sign for sign in "#$%&_{}"}
    # After the end of a row, a bracket or a star would be read as its option.
    | {sign: "{" + sign + "}" for sign in "[]*"}
    | {
        "\\": r"\textbackslash{}",
        "^": r"\textasciicircum{}",
        "~": r"\textasciitilde{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"\textasciigrave{}",
        '"': r"\texttt{\char34}",
        "²": r"\textsuperscript{2}",
    }
)


def markdown(cells: Cells, note: str) -> str:
    """Rows under a row of headings, and then a paragraph."""
    head, *rows = ("| " + " | ".join(map(_in_markdown, row)) + " |" for row in cells)
    rule = "| :-- |" + " --: |" * (len(cells[0]) - 1)
    return "\n".join([head, rule, *rows, "", _in_markdown(note)])


def latex(sections: Sequence[Cells], note: str) -> str:
    """Sections of rows with a rule between them, and then a line across the table."""
    width = len(sections[0][0])
    lines = [rf"\begin{{tabular}}{{l{'c' * (width - 1)}}}", r"\hline"]
    for rows in sections:
        lines += [*(" & ".join(map(_in_latex, row)) + r" \\" for row in rows), r"\hline"]
    last = rf"\multicolumn{{{width}}}{{l}}{{{_in_latex(note)}}} \\"
    return "\n".join([*lines, last, r"\end{tabular}"])


def _in_markdown(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|$&~^@]|:(?=//)", r"\\\g<0>", text)


def _in_latex(text: str) -> str:
    """A number's minus sign is set as one, and two hyphens do not become a dash."""
    return re.sub(r"^-(?=\d)", "$-$", re.sub("-(?=-)", "-{}", text.translate(_LATEX)))
