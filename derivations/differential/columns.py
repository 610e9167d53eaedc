"""Columns of the numbers on which float code goes wrong."""

import math
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from random import Random
from typing import Any, TypeAlias

Kinds: TypeAlias = dict[str, Callable[[Random], Any]]
"""For each kind of column, how to draw one cell."""

FLOATS: Kinds = {
    "normal": lambda r: r.gauss(),
    "uniform": lambda r: r.uniform(1, 2),
    "few": lambda r: float(r.randrange(3)),
    "halves": lambda r: r.randrange(-4, 5) / 2,
    "tenths": lambda r: r.randrange(-99, 99) / 10,
    "neighbours": lambda r: 1 + r.randrange(5) * 2.0**-52,
    "near ties": lambda r: r.randrange(2) + r.randrange(3) * 2.0**-52,
    "offset": lambda r: 1e9 + r.gauss(),
    "scales": lambda r: r.choice([-1, 1, 3]) * 10.0 ** r.randint(-25, 25),
    "outlier": lambda r: r.choice([0.0, 1.0, 3.0] * 3 + [1e25]),
}
EXACT: Kinds = {
    "integers": lambda r: r.randrange(-(2**30), 2**30),
    "long integers": lambda r: 2**70 + r.randrange(6),
    "decimals": lambda r: Decimal(r.randrange(12)) / 10,
    "fractions": lambda r: Fraction(r.randrange(5), r.randint(1, 4)),
}
EXTREME: Kinds = {
    "subnormal": lambda r: r.randint(-4, 4) * 5e-324,
    "huge": lambda r: r.choice([-1.7e308, -1.5e308, 1.2e308, 1.75e308, 1.0, 0.0, -0.0]),
    "anything": lambda r: math.ldexp(r.uniform(-1, 1), r.randint(-1074, 1024)),
    "underflow": lambda r: r.choice([1e150, 3e150, -5e150, 7e150, 1e-200]),
    "past floats": lambda r: r.randrange(-2, 3) * 10**320,
}
NUMBERS = FLOATS | EXACT | EXTREME

WEIGHTS: Kinds = {
    "counts": lambda r: r.randint(0, 3),
    "equal": lambda r: 0.7,
    "uniform": lambda r: r.random(),
    "scales": lambda r: r.choice([1.0, 1e-20, 1e-20, 3e-40]),
    "neighbours": lambda r: 1 + r.randrange(3) * 2.0**-52,
    "thirds": lambda r: Fraction(r.randint(1, 3), 3),
}
EXTREME_WEIGHTS: Kinds = {"extreme": lambda r: r.choice([5e-324, 1.0, 1.7e308])}


def column(random: Random, n_rows: int, kinds: Kinds) -> list[Any]:
    """Cells of one of the kinds."""
    draw = random.choice([*kinds.values()])
    return [draw(random) for _ in range(n_rows)]


def weights(random: Random, n_rows: int, kinds: Kinds = WEIGHTS) -> list[Any]:
    """The first row's weight is not zero."""
    first, *others = column(random, n_rows, kinds)
    return [first or 1, *others]


def rows_of(columns: list[list[Any]]) -> list[list[Any]]:
    return [[*row] for row in zip(*columns, strict=True)]
