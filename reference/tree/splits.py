"""A split of one feature, and the rules that all searches for one share."""

from dataclasses import dataclass

from flint import fmpq

from reference.data.columns import Column, Floats, Levels
from reference.exact.rational import rational, rounded


@dataclass(frozen=True)
class Split:
    """Sends a value of one feature down a branch. A level's value is its code.

    For a nominal feature, the level `keys[i]` takes `branches[i]`. Otherwise the keys are rising
    thresholds: a value takes the branch of the first that it does not exceed, or else the last.
    """

    feature: int
    keys: tuple[fmpq, ...]
    branches: tuple[int, ...]
    gaps: int | None = None
    """The branch for missing values, if the split was chosen with one."""

    @property
    def nominal(self) -> bool:
        return len(self.keys) == len(self.branches)


def is_nominal(column: Column) -> bool:
    return isinstance(column, Levels) and not column.ordered


def exact_values(column: Column) -> list[fmpq | None]:
    """A column's numbers or level codes, with None where it is missing."""
    if isinstance(column, Levels):
        values = [fmpq(code) for code in column.codes.tolist()]
    else:
        values = column.exact().rationals()
    return [None if gap else value for value, gap in zip(values, column.missing, strict=True)]


def threshold(column: Column, lower: fmpq, upper: fmpq) -> fmpq:
    """The midpoint of two neighbouring values. Between floats it is a float below the upper."""
    middle = (lower + upper) / 2
    if isinstance(column, Floats):
        middle = rational(rounded(middle))
    return middle if middle < upper else lower
