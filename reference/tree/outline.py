"""As much of a tree as can be read, in words. Pictures, DOT and notebooks all show this."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from reference.display import html
from reference.display.text import counted, mean, name
from reference.tree.nodes import Node, RegressionNode
from reference.tree.walks import best_first, depth_first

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
    structure, losses = tree.grown.structure, tree.grown.sums.losses
    opened = best_first(
        structure,
        lambda node: losses[node] if structure.depth[node] < max_depth else None,
        max_leaves,
    )
    n_leaves = structure.summed_upward(structure.is_leaf.astype(int))
    hidden = np.where(structure.is_leaf | opened, 0, n_leaves).tolist()
    return [
        Entry(tree.nodes[node], asked.text(brief=True) if asked else "all rows", hidden[node])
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
