"""Which columns are exactly dependent, and on which others.

Elimination modulo a prime is fast, and what it finds independent is independent. What it finds
dependent is then confirmed exactly.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np
from flint import fmpq, fmpz, nmod_mat

from reference.data.cells import objects
from reference.exact.integers import Integers
from reference.exact.matrices import integer_matrix
from reference.exact.reals import Precision, Real
from reference.linear.engine.equations import Equations
from reference.linear.engine.gram_matrix import Gram

PRIME = 2**61 - 1
"""The first that is tried. Any prime of one word would do."""

Support = tuple[int, ...]
"""The independent columns of which another is a combination."""


@dataclass(frozen=True)
class Dependences:
    """Independent columns of Z, and for each of the rest those that it is a combination of."""

    basis: list[int]
    supports: dict[int, Support]
    rounded: frozenset[int] = frozenset()
    """The columns that are such a combination only but for rounding."""
    combinations: dict[int, dict[int, fmpq]] = field(default_factory=dict)
    """If there are such columns, every dependent column's coefficients, rounded to 53 bits."""


def by_support(supports: dict[int, Support]) -> dict[Support, list[int]]:
    """Dependent columns, in groups that can be solved for together."""
    groups = defaultdict(list)
    for column, support in supports.items():
        groups[support].append(column)
    return groups


def combinations_of(
    supports: dict[int, Support], equations: Callable[[Support], Equations], bits: Precision
) -> dict[int, dict[int, Real]]:
    """Each dependent column's coefficients on its support."""
    return {
        column: dict(zip(support, coef, strict=True))
        for support, columns in by_support(supports).items()
        for column, coef in zip(columns, equations(support).regress(columns, bits).T, strict=True)
    }


def exact_dependences(equations: Equations, max_rank: int) -> Dependences:
    """Each column that is a combination of those before it. Eliminated levels come first.

    `max_rank` is the number of different rows, or any more. So many columns span everything.
    """
    if len(equations.columns) <= max_rank and equations.approximate:
        return Dependences(equations.columns.tolist(), {})
    primes = (prime for prime in _primes() if (equations.diagonal % prime).all())
    guesses = (_modulo(equations, prime) for prime in primes)
    supports = next(guess for guess in guesses if _confirmed(equations.gram, guess, max_rank))
    return Dependences([j for j in equations.columns.tolist() if j not in supports], supports)


def _primes() -> Iterator[int]:
    return (n for n in range(PRIME, 2, -2) if fmpz(n).is_prime())


def _modulo(equations: Equations, prime: int) -> dict[int, Support]:
    """The dependences modulo a prime that divides no level's weight."""
    columns, levels = (equations.columns[at] for at in (equations.others, equations.levels))
    border = nmod_mat(equations.border_integers, prime)
    reciprocals = objects([pow(weight, -1, prime) for weight in equations.diagonal])
    means = _residues(equations.border * reciprocals[:, None], prime)
    echelon, rank = (_residues(equations.corner.entries, prime) - border.transpose() * means).rref()
    if rank == len(columns):
        return {}
    rows = _integers(_residues(np.eye(rank, len(columns), dtype=np.int64), prime) * echelon)
    pivots = (rows != 0).argmax(axis=1)
    free = np.setdiff1d(np.arange(len(columns)), pivots)
    null = np.zeros((len(columns), len(free)), dtype=np.int64)
    null[pivots], null[free, np.arange(len(free))] = rows[:, free], -1
    basis = np.concatenate([levels, columns[pivots]])
    mix = np.vstack([_integers(means * _residues(null, prime)), rows[:, free]])
    return {
        int(column): tuple(basis[own != 0].tolist())
        for column, own in zip(columns[free], mix.T, strict=True)
    }


def _residues(entries: Integers, prime: int) -> nmod_mat:
    """FLINT takes short integers much faster than long ones, so they are reduced first."""
    return nmod_mat(integer_matrix(entries % prime), prime)


def _integers(matrix: nmod_mat) -> Integers:
    entries = np.fromiter(map(int, matrix.entries()), dtype=np.int64)
    return entries.reshape(matrix.nrows(), matrix.ncols())


def _confirmed(gram: Gram, supports: dict[int, Support], max_rank: int) -> bool:
    return all(
        len(support) == max_rank or _leave_nothing(Equations(gram, support), columns)
        for support, columns in by_support(supports).items()
    )


def _leave_nothing(equations: Equations, columns: list[int]) -> bool:
    """Whether the regressions of some columns all fit perfectly. Many need not be solved for.

    Their residual sums of squares are not negative, so it is enough that the total is zero. That
    is t = squares − tr(G⁻¹BBᵀ). The integer t·det G is at most `squares` times the product of G's
    diagonal, so it is zero if primes whose product is larger all divide it.
    """
    if not 0 < (size := len(equations.columns)) < len(columns) or len(equations.levels):
        return not equations.left_over(columns, equations.regress(columns, None), None).any()
    side = integer_matrix(equations.gram.block(equations.columns.tolist(), columns))
    outer, squares = side * side.transpose(), sum(equations.gram.squares(columns))
    bound = squares * int(np.prod(equations.corner.entries.diagonal()))
    for prime in _primes():
        if not bound:
            break
        with suppress(ZeroDivisionError):
            solved = nmod_mat(equations.corner.integers, prime).solve(nmod_mat(outer, prime))
            if (sum(int(solved[i, i]) for i in range(size)) - squares) % prime:
                return False
            bound //= prime
    return True


def spanned(
    gram: Gram, columns: Sequence[int], basis: Sequence[int], max_rank: int
) -> dict[int, Support] | None:
    """The supports of some columns, if each is exactly a combination of the independent `basis`."""
    found = exact_dependences(Equations(gram, [*basis, *columns]), max_rank).supports
    return found if len(found) == len(columns) else None
