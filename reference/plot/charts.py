"""Error against tree size, residuals against fitted values, and SGD's descent."""

import math
from collections.abc import Sequence
from typing import TypeVar

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, LogNorm
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, StrMethodFormatter
from numpy.typing import ArrayLike

from reference.display.text import counted, name, wrapped
from reference.errors import InputError
from reference.exact.integers import FloatArray
from reference.linear import Descent, Epoch
from reference.plot.colours import BLUE, GREY, ORANGE, RED
from reference.plot.figures import Picture, make_literal
from reference.tree import CrossValidation, Tree

T = TypeVar("T", bound=Tree)

_SIZE = 7.0, 4.5
_FONT, _COLUMNS = 10, 70

_MAX_MARKS = 50
"""A line of more points has no markers, and a count that passes it gets a logarithmic axis."""

_MAX_STEPS = 1_000
"""Of a pruning path: about one for each pixel."""

_MAX_POINTS = 5_000
"""More would hide each other, so their density is drawn instead."""

_LOG_RANGE = 100
"""Values that span a greater ratio get a logarithmic axis, which then has two labels or more."""

_FAR = 1e100
"""matplotlib's axes overflow or collapse near the ends of the float range. This is well inside."""


def draw_pruning(pruning: CrossValidation[T] | Tree, chosen: Tree | None = None) -> Figure:
    """Risk against the number of leaves.

    Parameters
    ----------
    pruning : CrossValidation or Tree
        A cross-validation, or a tree whose pruning path is drawn.
    chosen : Tree, optional
        The tree to mark. By default it is the one that the cross-validation chose.

    Returns
    -------
    matplotlib.figure.Figure
    """
    tree: Tree
    if isinstance(pruning, CrossValidation):
        tree, table = pruning.tree, np.array(pruning.table)
        chosen = chosen or tree
    else:
        tree, table = pruning, np.array(pruning.pruning_path())
    leaves = table[:, 1]
    risks, unit = _in_range(table[:, 2:])
    figure = Picture(_SIZE, layout="constrained")
    axes = figure.subplots()
    kept = np.arange(len(table))
    if len(table) > _MAX_STEPS:  # evenly along the logarithmic axis; the root is the last step
        kept = np.unique(len(table) - np.geomspace(1, len(table), _MAX_STEPS).round().astype(int))
        _note(figure, f"The lines join {len(kept):,} of the {len(table):,} trees on the path.")
    _line(axes, leaves[kept], risks[kept, 0], ORANGE, "training rows")
    if isinstance(pruning, CrossValidation):
        _, held_out, error = risks[kept].T
        _line(axes, leaves[kept], held_out, BLUE, "cross-validated, ± one standard error")
        axes.fill_between(leaves[kept], held_out - error, held_out + error, fc=BLUE, alpha=0.18)
        _, least, margin = risks[::-1][risks[::-1, 1].argmin()]
        axes.axhline(least + margin, color=GREY, ls=":", label="least + one standard error")
    if chosen is not None:
        label = f"chosen: {counted(chosen.n_leaves, 'leaf', 'leaves')}"
        axes.axvline(chosen.n_leaves, color=RED, ls="--", lw=1, label=label)
        at = leaves == chosen.n_leaves
        axes.plot(leaves[at], risks[at, :2][:, -1], "o", ms=11, mfc="none", mec=RED, mew=1.5)
    _counting_axis(axes, "leaves", 1, leaves.max())
    axes.set_ylabel(tree.risk_name + unit)
    axes.set_ylim(bottom=0)
    figure.legend(loc="outside upper center", ncols=2, frameon=False)
    return figure


def draw_residuals(fitted: ArrayLike, residuals: ArrayLike, target: str | None = None) -> Figure:
    """Residuals against fitted values: a point for each row or, with many rows, their density.

    Parameters
    ----------
    fitted, residuals : array_like
        One number for each row.
    target : str, optional
        The name of what is predicted.

    Returns
    -------
    matplotlib.figure.Figure
    """
    x, y = np.asarray(fitted, dtype=np.float64), np.asarray(residuals, dtype=np.float64)
    if x.ndim != 1 or x.shape != y.shape:
        raise InputError(
            f"fitted and residuals must have one number for each row, not {x.shape} and {y.shape}"
        )
    figure = Picture(_SIZE, layout="constrained")
    axes = figure.subplots()
    note = draw_points(axes, x, y, f"fitted {name(target) if target else 'value'}", "residual")
    axes.axhline(0, color=RED, lw=1)
    axes.set_title(note, fontsize=_FONT)
    return figure


def draw_points(axes: Axes, x: FloatArray, y: FloatArray, x_label: str, y_label: str) -> str:
    """Draw the finite points, or their density if they are many, and say what was drawn."""
    finite = np.isfinite(x) & np.isfinite(y)
    (x, x_unit), (y, y_unit) = _in_range(x[finite]), _in_range(y[finite])
    note = counted(len(x), "row")
    if len(x) <= _MAX_POINTS:
        axes.scatter(x, y, s=16, color=BLUE, alpha=0.8 if len(x) < 500 else 0.35, linewidths=0)
    else:
        shades = LinearSegmentedColormap.from_list("density", ["#a6cee8", BLUE, "#00182b"])
        cells = axes.hexbin(x, y, gridsize=70, mincnt=1, cmap=shades, norm=LogNorm(1), lw=0.2)
        axes.figure.colorbar(cells, ax=axes, label="rows in the cell")
        note += ", counted by cell"
    if lost := int((~finite).sum()):
        note += f"; {lost:,} more left out as not finite"
    make_literal(axes.set_xlabel("\n".join(wrapped(x_label + x_unit, _COLUMNS))), _FONT)
    axes.set_ylabel(y_label + y_unit)
    return note


def draw_descent(descent: Descent | Sequence[Epoch], least: float | None = None) -> Figure:
    """The squared error, the gradient's norm and the step at each epoch.

    Parameters
    ----------
    descent : Descent or sequence of Epoch
        A descent, or the trace of a `ConvergenceError`.
    least : float, optional
        The exact fit's `rss`. The error is then drawn as its excess over that, in which the last
        epochs still show.

    Returns
    -------
    matplotlib.figure.Figure
    """
    trace = descent.trace if isinstance(descent, Descent) else descent
    if not trace:
        raise InputError("the trace has no epochs")
    rows = [(e.epoch, e.loss - (least or 0), e.gradient_norm, e.step) for e in trace]
    epochs, *series = np.array(rows).T
    figure = Picture((_SIZE[0], 6.0), layout="constrained")
    panels = figure.subplots(3, sharex=True, height_ratios=[3, 2, 1.3])
    error = "squared error" + ("" if least is None else f"\nabove the least, {least:.6g}")
    for axes, values, label in zip(panels, series, (error, "gradient's norm", "step"), strict=True):
        low, drawn = values <= 1 / _FAR, (values > 1 / _FAR) & (values < _FAR)
        _line(axes, epochs, np.where(drawn, values, np.nan), BLUE)
        if drawn.any() and values[drawn].max() > _LOG_RANGE * values[drawn].min():
            axes.set_yscale("log")
        for off, edge, mark in [(low, 0, "v"), (~low & ~drawn, 1, "^")]:
            if off.any():
                at = epochs[off], np.full(off.sum(), edge)
                axes.plot(*at, mark, c=RED, clip_on=False, transform=axes.get_xaxis_transform())
                _note(figure, f"Triangles mark values outside {1 / _FAR:g} to {_FAR:g}.")
        axes.set_ylabel(label)
    _counting_axis(panels[-1], "epoch", 0, epochs.max())
    figure.align_ylabels()
    return figure


def _line(axes: Axes, x: FloatArray, y: FloatArray, colour: str, label: str = "") -> None:
    axes.plot(x, y, color=colour, label=label, marker="o" if len(x) <= _MAX_MARKS else "", ms=3.5)
    axes.grid(True, alpha=0.25)


def _counting_axis(axes: Axes, label: str, first: int, last: float) -> None:
    if last > _MAX_MARKS:
        axes.set_xscale("symlog", linthresh=1, linscale=0.3, subs=range(2, 10))
        axes.set_xlim(first * 0.9 - 0.1, last * 1.15)
    else:
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        axes.set_xlim(first - 0.5, last + 0.5)
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    axes.set_xlabel(label)


def _note(figure: Figure, text: str) -> None:
    figure.supxlabel(text, fontsize=_FONT - 1, color="#555555")


def _in_range(values: FloatArray) -> tuple[FloatArray, str]:
    """Values that an axis can hold, and what its label must add."""
    largest = np.abs(values[np.isfinite(values)]).max(initial=0)
    if not largest or 1 / _FAR < largest < _FAR:
        return values, ""
    power = max(math.floor(math.log10(largest)), -300)  # smaller powers of ten lose digits
    return values / 10.0**power, f", in units of 1e{power}"
