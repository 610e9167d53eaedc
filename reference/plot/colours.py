"""The colours of a tree's nodes."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

from reference.display.text import name
from reference.tree import Tree
from reference.tree.outline import Entry

PALETTE = (
    *("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442"),
    *("#7b4fbf", "#8c564b", "#9acd32"),
)
"""The first seven are Okabe and Ito's, which colour-blind readers can tell apart."""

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
    return (_by_class if tree.classes else _by_mean)(tree, entries)


def _by_class(tree: Tree, entries: Sequence[Entry]) -> Colours:
    nodes = [tree.nodes[entry.index] for entry in entries]
    codes = [tree.classes.index(node.value) for node in nodes]
    # If colours run short, they go to the classes that are predicted, and then the commonest.
    predicted, shares = set(codes), nodes[0].probabilities
    ranked = sorted(range(len(shares)), key=lambda code: (code not in predicted, -shares[code]))
    own = dict(zip(sorted(ranked[: len(PALETTE)]), PALETTE, strict=False))
    key = [(colour, name(tree.classes[code])) for code, colour in own.items()]
    if others := len(shares) - len(own):
        key.append((GREY, f"{others:,} more"))
    classes = [own.get(code, GREY) for code in range(len(shares))]
    fills = {
        node.index: _tint(classes[code], node.probabilities[code] ** 2)
        for node, code in zip(nodes, codes, strict=True)
    }
    return Colours(fills, classes, key)


def _by_mean(tree: Tree, entries: Sequence[Entry]) -> Colours:
    means: dict[int, Fraction] = {e.index: tree.nodes[e.index].exact_value for e in entries}
    low, high = (end(entries, key=lambda entry: means[entry.index]) for end in (min, max))
    least, spread = means[low.index], means[high.index] - means[low.index]
    fills = {
        index: _tint(PALETTE[0], float((mean - least) / (spread or 1)))
        for index, mean in means.items()
    }
    ends = [(low, "lowest"), (high, "highest")] if spread else []
    return Colours(fills, (), [(fills[e.index], f"{word}: {e.prediction}") for e, word in ends])


def _tint(colour: str, depth: float) -> str:
    strength = _PALEST + (_DEEPEST - _PALEST) * depth
    return "#" + bytes(round(255 - (255 - c) * strength) for c in bytes.fromhex(colour[1:])).hex()
