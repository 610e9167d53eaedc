"""A tree in Graphviz's DOT language."""

from reference.data.options import whole
from reference.display.text import name, wrapped
from reference.plot.colours import colours
from reference.tree import Tree
from reference.tree.outline import left_out, outline

_COLUMNS = 30
"""Where a label wraps."""

_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;"})
"""Graphviz reads backslash codes and HTML entities even in a quoted label."""


def to_dot(
    tree: Tree, target: str | None = None, *, max_leaves: int = 256, max_depth: int = 32
) -> str:
    """The tree from left to right, each node under the rule that leads to it.

    Parameters
    ----------
    tree : Tree
        A fitted tree.
    target : str, optional
        The name of what is predicted.
    max_leaves, max_depth : int
        A tree past either limit is folded, and the picture says so.

    Returns
    -------
    str
        A graph in DOT, whose nodes are named by their indices in `tree.nodes`.
    """
    entries = outline(tree, whole("max_leaves", max_leaves, 1), whole("max_depth", max_depth, 0))
    fills = colours(tree, entries).fills
    caption = _label(name(target) if target else "", left_out(entries), columns=3 * _COLUMNS)
    lines = [
        f'graph [rankdir=LR, nodesep=0.15, fontname="Helvetica", labelloc=t, label={caption}];',
        'node [shape=box, fontname="Helvetica", fontsize=11, color="#666666"];',
        'edge [color="#666666", arrowsize=0.6, tailport=e, headport=w];',
    ]
    for entry in entries:
        node = entry.node
        share = (
            f" ({node.probabilities[tree.classes.index(node.value)]:.1%})" if tree.classes else ""
        )
        style = "dashed" if entry.hidden else "rounded" if entry.children else "bold"
        label = _label(entry.rule, f"→\xa0{entry.prediction}{share}", entry.size)
        look = f'style="filled,{style}", fillcolor="{fills[node.index]}"'
        lines.append(f"{node.index} [label={label}, {look}];")
        lines += [f"{node.index} -> {child};" for child in entry.children]
    return "digraph tree {\n" + "".join(f"  {line}\n" for line in lines) + "}\n"


def _label(*texts: str, columns: int = _COLUMNS) -> str:
    lines = (line.translate(_ESCAPES) for text in texts for line in wrapped(text, columns))
    return '"' + "\\n".join(lines) + '"'
