"""As much of a tree as can be read, in words. Pictures, DOT and notebooks all show this."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from heapq import heappop, heappush

from reference.display import html
from reference.display.text import counted, mean, name
from reference.exact.logarithms import LogSum
from reference.tree.nodes import Node

_DEEPEST_IN_HTML = 16
"""Deeper rules would be indented out of sight."""


@dataclass(frozen=True)
class Entry:
    """A node that is shown. `rule` leads to it from its parent."""

    index: int
    depth: int
    children: Sequence[int]
    """Those that are shown."""
    rule: str
    prediction: str
    n_rows: int
    hidden: int
    """The leaves below it, if the outline stops here and the tree does not."""

    @property
    def size(self) -> str:
        rows = counted(self.n_rows, "row")
        return f"{rows} in {self.hidden:,} leaves" if self.hidden else rows


def outline(nodes: Sequence[Node], max_leaves: int, max_depth: int) -> list[Entry]:
    """Each shown node before its children. The nodes with the most error are opened first."""
    opened, structure = _opened(nodes, max_leaves, max_depth), nodes[0]._grown.structure
    n_leaves = structure.summed_upward(structure.is_leaf.astype(int))
    entries, stack = [], [(0, "all rows")]
    while stack:
        index, asked = stack.pop()
        node = nodes[index]
        children = node.children if index in opened else ()
        hidden = int(n_leaves[index]) if node.children and not children else 0
        predicted = node.value
        value = (
            mean(predicted)
            if isinstance(predicted, float) and not node.probabilities
            else name(predicted)
        )
        entries.append(Entry(index, node.depth, children, asked, value, node.n_rows, hidden))
        if children:
            rules = [condition.text(brief=True) for condition in node.conditions]
            stack += reversed([*zip(children, rules, strict=True)])
    return entries


def left_out(entries: Sequence[Entry]) -> str:
    """A sentence on what the outline does not show, or nothing."""
    cuts = [entry.hidden for entry in entries if entry.hidden]
    if not cuts:
        return ""
    whole = sum(entry.hidden or 1 for entry in entries if not entry.children)
    return (
        f"Only the top of the tree is shown: {sum(cuts):,} of its {whole:,} leaves are folded "
        f"into {counted(len(cuts), 'node')}."
    )


def as_html(title: str, nodes: Sequence[Node]) -> str:
    """A row for each node, indented under its parent. The leaves are bold."""
    entries = outline(nodes, html.MAX_ROWS // 2, _DEEPEST_IN_HTML)
    rows = [
        ([e.rule, e.prediction, e.size], not (e.children or e.hidden), e.depth) for e in entries
    ]
    body = html.indented(["Rule", "Prediction", "Size"], rows)
    return html.page(html.paragraph(title), body, html.paragraph(left_out(entries)))


def _opened(nodes: Sequence[Node], max_leaves: int, max_depth: int) -> set[int]:
    waiting: list[tuple[Fraction | LogSum, int]] = [(Fraction(0), 0)]
    opened, ends = set(), 1
    while waiting:
        _, index = heappop(waiting)
        children = nodes[index].children
        if children and nodes[index].depth < max_depth and ends + len(children) - 1 <= max_leaves:
            opened.add(index)
            ends += len(children) - 1
            for child in children:
                heappush(waiting, (-nodes[child].weight * nodes[child].error, child))
    return opened
