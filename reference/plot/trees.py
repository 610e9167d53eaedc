"""A tree as boxes, from left to right, so that long rules and many leaves stay readable.

Lengths are in points, and y runs down the page.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate, groupby

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from matplotlib.textpath import text_to_path

from reference.data.options import whole
from reference.display.text import counted, name, wrapped
from reference.plot.colours import GREY, INK, Colours, colours
from reference.plot.figures import Picture, font_for, make_literal, without_glyph_warnings
from reference.tree import Tree
from reference.tree.outline import Entry, left_out, outline

MAX_LEAVES = 1_000
"""A picture of more takes minutes to draw, and is metres long."""

_COLUMNS = 30
"""Where a box's text wraps."""

_FONT, _LINE = 9.0, 12.0
_PAD, _BAR, _MARGIN = 4.0, 4.0, 12.0
_COLUMN_SPACE, _ROW_SPACE = 20.0, 6.0
_LEAST_WIDTH = 320.0
_HINTING = 1.04
"""Text that is fitted to pixels comes out this much wider than its outline."""
_POINTS_PER_INCH = 72


@dataclass(frozen=True)
class _Box:
    """A node's text: the rule that leads to it, over what it predicts."""

    rule: list[str]
    outcome: list[str]
    width: float
    height: float


def draw_tree(
    tree: Tree, target: str | None = None, *, max_leaves: int = 32, max_depth: int = 16
) -> Figure:
    """A box for each node, with its rule, prediction and rows, and a bar of its classes' shares.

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
    matplotlib.figure.Figure
    """
    limits = whole("max_leaves", max_leaves, 1, MAX_LEAVES), whole("max_depth", max_depth, 0)
    entries = outline(tree, *limits)
    painted = colours(tree, entries)
    boxes = {entry.node.index: _box(entry, bool(tree.classes)) for entry in entries}
    widths = [0.0] * (1 + max(entry.node.depth for entry in entries))
    for entry in entries:
        widths[entry.node.depth] = max(widths[entry.node.depth], boxes[entry.node.index].width)
    lefts = list(accumulate((width + _COLUMN_SPACE for width in widths), initial=0.0))
    middles, height = _middles(entries, boxes)

    figure = Picture(facecolor="white")
    figure.set_layout_engine("none")  # whatever the user's settings say
    axes = figure.add_axes((0, 0, 1, 1))
    axes.set_axis_off()
    for entry in entries:
        left, width, middle = (
            lefts[entry.node.depth],
            widths[entry.node.depth],
            middles[entry.node.index],
        )
        fork, end = left + width + _COLUMN_SPACE / 2, lefts[entry.node.depth + 1]
        for child in entry.children:
            path = [left + width, fork, fork, end], [middle] * 2 + [middles[child]] * 2
            axes.plot(*path, color=GREY, linewidth=1, zorder=0)
        _draw_box(axes, entry, boxes[entry.node.index], (left, middle, width), painted)

    leaves = counted(tree.n_leaves, "leaf", "leaves")
    title = f"{name(target)}: " if target else ""
    lines = [f"{title}{leaves}, depth {tree.depth:,}", *wrapped(left_out(entries), 3 * _COLUMNS)]
    longest = max([*map(_width, lines), *(_LINE + _width(meaning) for _, meaning in painted.key)])
    width = max(lefts[-1] - _COLUMN_SPACE, _LEAST_WIDTH, longest)
    top = _draw_heading(axes, lines, painted.key, width)
    axes.set(xlim=(-_MARGIN, width + _MARGIN), ylim=(height + _MARGIN, top - _MARGIN))
    figure.set_size_inches(
        (width + 2 * _MARGIN) / _POINTS_PER_INCH, (height - top + 2 * _MARGIN) / _POINTS_PER_INCH
    )
    return figure


def _box(entry: Entry, has_bar: bool) -> _Box:
    rule = list(wrapped(entry.rule, _COLUMNS))
    size = entry.size.replace(" ", "\xa0")
    outcome = list(wrapped(f"{entry.prediction}  ({size})", _COLUMNS))
    width = max(map(_width, rule + outcome)) + 2 * _PAD
    return _Box(rule, outcome, width, len(rule + outcome) * _LINE + 2 * _PAD + _BAR * has_bar)


def _middles(entries: Sequence[Entry], boxes: dict[int, _Box]) -> tuple[dict[int, float], float]:
    """Each box's middle, and the height of them all.

    From the leaves up, a subtree is known by its upper and lower edge in each column, measured from
    its root. Siblings are stacked as closely as those edges allow, and their parent is centred.
    """
    edges: dict[int, list[tuple[float, float]]] = {}
    offsets = {0: 0.0}
    for entry in reversed(entries):
        stacked: list[tuple[float, float]] = []
        shift = 0.0
        for child in entry.children:
            below = edges.pop(child)
            shared = list(zip(stacked, below, strict=False))
            shift = max((above[1] + _ROW_SPACE - under[0] for above, under in shared), default=0.0)
            offsets[child] = shift
            stacked = [
                *((above[0], under[1] + shift) for above, under in shared),
                *stacked[len(shared) :],
                *((upper + shift, lower + shift) for upper, lower in below[len(shared) :]),
            ]
        for child in entry.children:
            offsets[child] -= shift / 2
        half = boxes[entry.node.index].height / 2
        edges[entry.node.index] = [
            (-half, half),
            *((a - shift / 2, b - shift / 2) for a, b in stacked),
        ]
    middles = {0: -min(upper for upper, _ in edges[0])}
    for entry in entries:
        middles |= {child: middles[entry.node.index] + offsets[child] for child in entry.children}
    return middles, middles[0] + max(lower for _, lower in edges[0])


def _draw_box(
    axes: Axes,
    entry: Entry,
    box: _Box,
    place: tuple[float, float, float],
    painted: Colours,
) -> None:
    left, middle, width = place
    top, split = middle - box.height / 2, len(box.rule) * _LINE + _PAD
    fill = painted.fills[entry.node.index]
    axes.add_artist(Rectangle((left, top + split), width, box.height - split, fc=fill, lw=0))
    start, bar = left, zip(painted.classes, entry.node.probabilities, strict=True)
    for colour, run in groupby(bar, lambda pair: pair[0]):
        if length := width * sum(share for _, share in run):
            axes.add_artist(Rectangle((start, top + box.height), length, -_BAR, fc=colour, lw=0))
            start += length
    edge, style = GREY if entry.children else INK, "--" if entry.hidden else "-"
    axes.add_artist(
        Rectangle((left, top), width, box.height, fill=False, ec=edge, ls=style, lw=0.9)
    )
    _write(axes, box.rule, left + _PAD, top + _PAD / 2)
    _write(axes, box.outcome, left + _PAD, top + split + _PAD / 2)


def _draw_heading(
    axes: Axes, lines: Sequence[str], key: Iterable[tuple[str, str]], width: float
) -> float:
    """The lines and then the key, which wraps, all above y = 0. Returns their top."""
    items, x, row = [], 0.0, len(lines)
    for colour, meaning in key:
        length = _LINE + _width(meaning)
        if x and x + length > width:
            x, row = 0.0, row + 1
        items.append((x, row, colour, meaning))
        x += length + _MARGIN
    top = -(row + 1) * (_LINE + _PAD) - _ROW_SPACE
    for row, line in enumerate(lines):
        _write(axes, [line], 0, top + row * (_LINE + _PAD))
    for x, row, colour, meaning in items:
        y = top + row * (_LINE + _PAD)
        axes.add_artist(Rectangle((x, y + 1), _FONT, _FONT, fc=colour, ec=GREY, lw=0.5))
        _write(axes, [meaning], x + _LINE, y)
    return top


def _write(axes: Axes, lines: Sequence[str], left: float, top: float) -> None:
    for row, line in enumerate(lines):
        make_literal(axes.text(left, top + row * _LINE + _FONT, line, color=INK), _FONT)


def _width(line: str) -> float:
    font = font_for(line, _FONT)
    with without_glyph_warnings():
        return _HINTING * text_to_path.get_text_width_height_descent(line, font, ismath=False)[0]
