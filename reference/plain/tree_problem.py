"""What a tree is grown from: its training rows, and the settings that govern its growth."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any, NamedTuple, TypeAlias

ZERO = Fraction(0)

Cell: TypeAlias = Any
"""An entry of the table: a number, or a label of any type that sorts, such as text."""


class Row(NamedTuple):
    """A training row: its features, its target, and how much it counts."""

    x: tuple[Cell, ...]
    y: Cell
    weight: Fraction


@dataclass(frozen=True, kw_only=True)
class Settings:
    """How a split is chosen, and when growth stops."""

    criterion: str = field(kw_only=False)
    """To predict a class it is "gini" or "twoing", and to predict a number "squared_error"."""
    allowed: Fraction | float | None = None
    """The error allowed in a leaf: its share of wrong classes, or the variance of its y."""
    max_depth: int | None = None
    """The depth at which every node is a leaf. The root has depth 0."""
    min_samples_split: int = 2
    """A node with fewer rows than this is a leaf."""
    min_samples_leaf: int = 1
    """The fewest rows that a split may send down a branch."""


class Problem(NamedTuple):
    """Everything that decides a tree."""

    rows: Sequence[Row]
    settings: Settings
    nominal: Collection[int]
    """The features that hold levels: labels in no order. The others hold numbers."""
    classes: Sequence[Cell]
    """The different labels in y, sorted. In regression there are none."""


def make_problem(
    X: Sequence[Sequence[Cell]],
    y: Sequence[Cell],
    settings: Settings,
    weights: Sequence[Fraction | float] | None = None,
    *,
    nominal: Collection[int] = (),
    number: Callable[[Any], Fraction] = Fraction,
) -> Problem:
    """Turn a table into the records that `cart.grow` takes.

    Parameters
    ----------
    X, y
        The features of each row, and the target of each row.
    settings
        The criterion and the stopping rules.
    weights
        How much each row counts, by default 1. A row of weight zero is left out.
    nominal
        The positions of the features that hold levels.
    number
        Turns each given number into the kind to compute with.

    Returns
    -------
    Problem
        The rows, with the settings.
    """
    regression = settings.criterion == "squared_error"
    rows = []
    for cells, target, weight in zip(X, y, weights or [1] * len(y), strict=True):
        if weight > 0:
            x = tuple(cell if j in nominal else number(cell) for j, cell in enumerate(cells))
            rows.append(Row(x, number(target) if regression else target, number(weight)))
    classes = [] if regression else sorted({row.y for row in rows})
    return Problem(rows, settings, nominal, classes)


def weight_of(rows: Sequence[Row]) -> Fraction:
    """W, the total weight of some rows."""
    return sum((row.weight for row in rows), ZERO)
