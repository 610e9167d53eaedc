"""The colours of a tree's nodes."""

from collections.abc import Sequence
from dataclasses import dataclass

from reference.data.columns import Label
from reference.display.text import mean, name
from reference.tree import Node, Tree
from reference.tree.outline import Entry

PALETTE = (
    *("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442"),
    *("#7b4fbf", "#8c564b", "#9acd32"),
)
"""The first seven are Okabe and Ito's, which colour-blind readers can tell apart."""

BLUE, ORANGE, RED = PALETTE[0], PALETTE[1], PALETTE[5]
GREY = "#999999"
INK = "#222222"

_PALEST, _DEEPEST = 0.06, 0.55
"""The strengths of a fill that stand out from the page, and still leave dark text easy to read."""


@dataclass(frozen=True)
class Colours:
    """Each shown node's fill, each class's colour, and a key of (colour, meaning)."""

    fills: dict[int, str]
    classes: Sequence[str]
    key: list[tuple[str, str]]


def colours(tree: Tree, entries: Sequence[Entry]) -> Colours:
    """The predicted class's colour, deeper where it is purer; or deeper for a greater mean."""
    nodes = [entry.node for entry in entries]
    return _by_class(tree.classes, nodes) if tree.classes else _by_mean(nodes)


def _by_class(labels: Sequence[Label], nodes: Sequence[Node]) -> Colours:
    codes = [labels.index(node.value) for node in nodes]
    # If colours run short, they go to the classes that are predicted, and then the commonest.
    predicted, shares = set(codes), nodes[0].probabilities
    ranked = sorted(range(len(shares)), key=lambda code: (code not in predicted, -shares[code]))
    own = dict(zip(sorted(ranked[: len(PALETTE)]), PALETTE, strict=False))
    key = [(colour, name(labels[code])) for code, colour in own.items()]
    if others := len(shares) - len(own):
        key.append((GREY, f"{others:,} more"))
    classes = [own.get(code, GREY) for code in range(len(shares))]
    fills = {
        node.index: _tint(classes[code], node.probabilities[code] ** 2)
        for node, code in zip(nodes, codes, strict=True)
    }
    return Colours(fills, classes, key)


def _by_mean(nodes: Sequence[Node]) -> Colours:
    low, high = (end(nodes, key=lambda node: node.exact_value) for end in (min, max))
    spread = high.exact_value - low.exact_value
    fills = {
        node.index: _tint(BLUE, float((node.exact_value - low.exact_value) / (spread or 1)))
        for node in nodes
    }
    ends = [(low, "lowest"), (high, "highest")] if spread else []
    return Colours(fills, (), [(fills[n.index], f"{word}: {mean(n.value)}") for n, word in ends])


def _tint(colour: str, depth: float) -> str:
    strength = _PALEST + (_DEEPEST - _PALEST) * depth
    return "#" + bytes(round(255 - (255 - c) * strength) for c in bytes.fromhex(colour[1:])).hex()
