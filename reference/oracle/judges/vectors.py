"""Exact vectors and matrices from floats, and their norms."""

import math
from collections.abc import Iterable, Sequence
from functools import cache

import numpy as np
from flint import arb, fmpq, fmpq_mat
from numpy.typing import ArrayLike

from reference.exact.balls import working_precision
from reference.exact.rational import rational
from reference.oracle.protocol import BadReply, Coefficients, Reply, Request, sized
from reference.oracle.verdicts import Judgement

FEW_TERMS = 16
"""With more terms, exact coefficients have thousands of digits, and are `shortened`."""

MAX_DIGITS = 17.0
"""A float64 has no more significant digits than this."""

PRINTING = 48
"""Units of roundoff that a number loses in a reply with 15 significant digits, as R writes."""


@cache
def identity(size: int) -> list[list[fmpq]]:
    return [[fmpq(int(i == j)) for j in range(size)] for i in range(size)]


def shortened(value: fmpq) -> fmpq:
    """The value to 256 bits, which are far more than a verdict needs, and quick to work with."""
    with working_precision(256):
        return arb(value).mid().fmpq()


def are_float32(numbers: ArrayLike) -> bool:
    """Whether rounding to float32 changes none of the numbers."""
    with np.errstate(over="ignore"):
        return np.array_equal(np.asarray(numbers).astype(np.float32), numbers, equal_nan=True)


def dot(left: Sequence[fmpq], right: Sequence[fmpq]) -> fmpq:
    return product([left], right)[0]


def quadratic_forms(rows: Sequence[Sequence[fmpq]], matrix: fmpq_mat) -> list[fmpq]:
    """cᵀMc for each row c."""
    if rows is identity(matrix.nrows()):
        return [matrix[j, j] for j in range(len(rows))]
    pairs = zip(rows, (fmpq_mat(rows) * matrix).tolist() if rows else [], strict=True)
    return [sum((a * b for a, b in zip(*pair, strict=True) if a), fmpq()) for pair in pairs]


def norm(values: Iterable[fmpq]) -> arb:
    return sum((arb(value) ** 2 for value in values), arb(0)).sqrt().mid()


def product(rows: Sequence[Sequence[fmpq]] | fmpq_mat, vector: Sequence[fmpq]) -> list[fmpq]:
    """A matrix times a vector."""
    return list((fmpq_mat(rows) * fmpq_mat(len(vector), 1, vector)).entries()) if rows != [] else []


def difference(left: Sequence[fmpq], right: Sequence[fmpq]) -> list[fmpq]:
    return [a - b for a, b in zip(left, right, strict=True)]


def design(rows: Sequence[Sequence[float]], intercept: bool) -> list[list[fmpq]]:
    """The rows, each after a 1 if there is an intercept."""
    return [[*[fmpq(1)] * intercept, *map(rational, row)] for row in rows]


def submitted(request: Request, answer: Reply | Coefficients) -> list[fmpq]:
    """The answer's coefficients, after its intercept if the model has one."""
    coef = sized(answer.coef or [], len(request.X[0]), "coef")
    if not request.params.intercept:
        return [*map(rational, coef)]
    if answer.intercept is None:
        raise BadReply("malformed", "the reply has `coef` but no `intercept`")
    return [*map(rational, [answer.intercept, *coef])]


def needless_intercept(request: Request, answer: Reply | Coefficients) -> Judgement | None:
    if request.params.intercept or not answer.intercept:
        return None
    message = f"expected no intercept, got {answer.intercept!r}"
    return Judgement("wrong", "intercept", message, 0.0)


def term(request: Request, index: int) -> str:
    """The name of an entry of `submitted`."""
    column = index - request.params.intercept
    return "intercept" if column < 0 else f"coef[{column}]"


def digits(error: arb, size: arb) -> float:
    """How many significant digits an error leaves."""
    if error == 0:
        return MAX_DIGITS
    if not error < size:
        return 0.0
    return round(min(MAX_DIGITS, float((size / error).log()) / math.log(10)), 1)


def fewest_digits(found: Sequence[fmpq], exact: Sequence[fmpq]) -> tuple[float, int]:
    """The correct digits of the worst entry, and its index. A zero is measured by the norm."""
    size = norm(exact)
    return min(
        (digits(arb(abs(a - b)), arb(abs(b)) if b else size), index)
        for index, (a, b) in enumerate(zip(found, exact, strict=True))
    )
