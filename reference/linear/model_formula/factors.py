"""What a formula's terms are made of: factors, and the expressions inside them."""

import operator
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Literal, TypeAlias, cast

from reference.data.columns import Label

FUNCTIONS = ("log", "log10", "log2", "log1p", "exp", "sqrt")
"""Those whose value is rounded to a float."""

COMPARISONS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}
CONDITIONS = (*COMPARISONS, "is", "&", "|")
"""Operations whose value is False or True. "is" compares a column of levels with one level."""

SPLINES = ("bs", "ns")


@dataclass(frozen=True)
class Operation:
    """+, -, *, /, a whole power ^, abs, or one of those named above, with its operands."""

    name: str
    operands: tuple["Expression", ...]
    level: str = ""


Expression: TypeAlias = str | Fraction | Operation
"""A column's name, a constant, or an operation on expressions."""


@dataclass(frozen=True)
class Basis(Operation):
    """An operation that learns numbers from the training rows: center, scale, poly, bs or ns."""

    degree: int = 1
    n_knots: int = 0
    """Those between the boundaries."""
    intercept: bool = False
    knots: tuple[Fraction, ...] = ()
    lower: Fraction | None = None
    upper: Fraction | None = None
    learned: tuple[Fraction, ...] = ()
    """The mean and the divisor; the centres and then the scales of poly; or all the knots."""

    @property
    def size(self) -> int:
        """The number of columns."""
        return (1 if self.name == "ns" else self.degree) + self.n_knots + self.intercept


@dataclass(frozen=True)
class Factor:
    """One of the things that a term multiplies. Two spellings of the same factor are equal."""

    text: str = field(compare=False)
    expression: Expression
    kind: Literal["plain", "levels", "powers", "basis", "offset"] = "plain"
    """"levels" for C(...). A plain column has levels too if it holds text or categories."""
    size: int = 1
    """The number of its columns, if it is numeric."""
    baseline: tuple[Label, ...] = ()
    """The level that C(...) puts first, in each spelling that the data may have for it."""

    @property
    def basis(self) -> Basis | None:
        """Its expression, if that gives the columns of poly, bs or ns."""
        return cast(Basis, self.expression) if self.kind == "basis" else None

    @property
    def is_column(self) -> bool:
        """Whether it is a column itself, alone or in C(...), and so may have levels."""
        return isinstance(self.expression, str) and self.kind in ("plain", "levels")

    @property
    def is_condition(self) -> bool:
        """Whether it has the two levels False and True, as I(x > 140) has."""
        return self.kind == "plain" and getattr(self.expression, "name", None) in CONDITIONS

    @property
    def name(self) -> str:
        """What the factor is called in a summary. C(region) is called region."""
        return str(self.expression) if self.is_column else self.text

    def column_name(self, number: object) -> str:
        """What one column of a numeric factor is called. The powers of x are x, x^2 and so on."""
        if self.kind == "powers" and isinstance(self.expression, str):
            return self.expression if number == 1 else f"{self.expression}^{number}"
        return self.name if self.kind == "plain" else f"{self.text}{number}"


def parts_of(expression: Expression) -> list[Expression]:
    """The expression and all that stand within it, from left to right."""
    operands = expression.operands if isinstance(expression, Operation) else ()
    return [expression, *(part for operand in operands for part in parts_of(operand))]


def columns_of(expression: Expression) -> tuple[str, ...]:
    """The columns that an expression uses, in order of first use."""
    return tuple(dict.fromkeys(part for part in parts_of(expression) if isinstance(part, str)))
