"""As much of a tree as can be read, in words. Pictures, DOT and notebooks all show this."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from heapq import heappop, heappush
from typing import TYPE_CHECKING

from reference.display import html
from reference.display.text import counted, mean, name
from reference.exact.logarithms import LogSum
from reference.tree.nodes import Node, RegressionNode, depth_first

if TYPE_CHECKING:
    from reference.tree.model import Tree

_DEEPEST_IN_HTML = 16
"""Deeper rules would be indented out of sight."""


@dataclass(frozen=True)
class Entry:
    """A node that is shown. `rule` leads to it from its parent."""

    node: Node
    rule: str
    hidden: int
    """The leaves below it, if the outline stops here and the tree does not."""

    @property
    def children(self) -> Sequence[int]:
        """Those that are shown."""
        return () if self.hidden else self.node.children

    @property
    def prediction(self) -> str:
        return (mean if isinstance(self.node, RegressionNode) else name)(self.node.value)

    @property
    def size(self) -> str:
        rows = counted(self.node.n_rows, "row")
        return f"{rows} in {self.hidden:,} leaves" if self.hidden else rows


def outline(tree: "Tree", max_leaves: int, max_depth: int) -> list[Entry]:
    """Each shown node before its children. The nodes with the most error are opened first."""
    waiting: list[tuple[Fraction | LogSum, int]] = [(Fraction(0), 0)]
    nodes, opened, ends = tree.nodes, set(), 1
    while waiting:
        node = nodes[heappop(waiting)[1]]
        if node.children and node.depth < max_depth and ends + len(node.children) <= max_leaves + 1:
            opened.add(node.index)
            ends += len(node.children) - 1
            for child in node.children:
                heappush(waiting, (-nodes[child].weight * nodes[child].error, child))
    n_leaves = tree.grown.structure.summed_upward(tree.grown.structure.is_leaf.astype(int))
    return [
        Entry(
            node,
            asked.text(brief=True) if asked else "all rows",
            0 if node.is_leaf or node.index in opened else int(n_leaves[node.index]),
        )
        for node, asked in depth_first(tree, opened)
    ]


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


def as_html(title: str, tree: "Tree") -> str:
    """A row for each node, indented under its parent. The leaves are bold."""
    entries = outline(tree, html.MAX_ROWS // 2, _DEEPEST_IN_HTML)
    rows = [([e.rule, e.prediction, e.size], e.node.is_leaf, e.node.depth) for e in entries]
    body = html.indented(["Rule", "Prediction", "Size"], rows)
    return html.page(html.paragraph(title), body, html.paragraph(left_out(entries)))
