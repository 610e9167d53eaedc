"""The symbols that pages are written in, and the forms in which the library takes them."""

from collections.abc import Callable
from functools import cache

from sympy import Add, Dummy, Expr, Idx, IndexedBase, MatrixExpr, Sum, Symbol


def sizes(names: str) -> list[Expr]:
    """Positive whole numbers, such as the number of rows."""
    return [Symbol(name, integer=True, positive=True) for name in names.split()]


def reals(names: str) -> list[Expr]:
    return [Symbol(name, real=True) for name in names.split()]


def positives(names: str) -> list[Expr]:
    return [Symbol(name, positive=True) for name in names.split()]


def real_families(names: str) -> list[IndexedBase]:
    """Indexed real numbers, such as the yᵢ."""
    return [IndexedBase(name, real=True) for name in names.split()]


def positive_families(names: str) -> list[IndexedBase]:
    return [IndexedBase(name, positive=True) for name in names.split()]


def indices(names: str, last: Expr, first: int = 1) -> list[Idx]:
    """Indices that carry their range, so that `Sum(y[i], i)` needs no limits."""
    return [Idx(name, (first, last)) for name in names.split()]


def fresh(index: Idx) -> Idx:
    """An index of the same range that occurs nowhere else, so that no sum can capture it."""
    return Idx(Dummy(index.name, integer=True), (index.lower, index.upper))


@cache
def length_of(index: Idx) -> Expr:
    """The number of values in an index's range."""
    return index.upper - index.lower + 1


def summation(index: Idx) -> Callable[[Callable[[Idx], Expr]], Expr]:
    """The sum over `index`, as the library's formulas take it."""

    def add(term: Callable[[Idx], Expr]) -> Expr:
        bound = fresh(index)
        return Sum(term(bound), bound)

    return add


def entries(family: IndexedBase) -> Callable[[Idx], Expr]:
    """A family, as the library's formulas take it."""
    return lambda index: family[index]


def kept_apart(*terms: Expr) -> Expr:
    """A sum whose terms SymPy does not merge, so that the sign of each stays visible."""
    return Add(*terms, evaluate=False)


def shape_of(expr: Expr) -> tuple[Expr, ...]:
    """A scalar has no axes, and so is never taken for a 1×1 matrix."""
    return expr.shape if isinstance(expr, MatrixExpr) else ()


def is_scalar(expr: Expr) -> bool:
    return all(length == 1 for length in shape_of(expr))


def squared_norm(vector: MatrixExpr) -> MatrixExpr:
    """‖v‖², as a 1×1 matrix: SymPy differentiates that form correctly, and its entry wrongly."""
    return vector.T @ vector
