"""Which columns are dependent but for the rounding of the input.

`plain.options.dependence` states the rule. Here one norm clears most tables. In the others, floats
take the pivots for as long as they are sure, balls take the rest, and rationals settle only ties.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import cache, partial
from typing import TypeVar

import numpy as np
from flint import arb, fmpq

from reference.data.cells import objects
from reference.exact.matrices import Mat, as_array, as_mat
from reference.exact.rational import rational
from reference.exact.reals import (
    UNDERFLOW_BITS,
    Precision,
    Real,
    Undecided,
    lift,
    settle,
    sign,
    to_float,
)
from reference.formulas.least_squares import centred_product, eliminated
from reference.linear.engine.equations import Equations
from reference.linear.engine.gram_matrix import Gram
from reference.linear.engine.pivots import sure_pivots
from reference.linear.engine.rank import Dependences, Support, combinations_of, spanned
from reference.linear.engine.term_errors import TermError, TermErrors
from reference.plain.options.input_rounding import LENGTH_SHARE, PIVOT_SHARE, SPREAD_SHARE

T = TypeVar("T")

_SPREAD_SHARE, _LENGTH_SHARE = rational(SPREAD_SHARE**2), rational(LENGTH_SHARE**2)
_PIVOT_SHARE = rational(PIVOT_SHARE)


def _decided(answer: T | None) -> T:
    if answer is None:
        raise Undecided
    return answer


def _at_most(left: Real, right: Real) -> bool:
    return _decided(sign(right - left)) >= 0


def _to_53_bits(value: Real) -> fmpq:
    significand, exponent = arb(value).mid().man_exp()
    scale = fmpq(2) ** (int(exponent) + significand.bit_length())
    return rational(_decided(to_float(value / scale))) * scale


class NearRank:
    """The rule for one Gram matrix. `max_rank` is as in `exact_dependences`."""

    def __init__(
        self,
        gram: Gram,
        errors: TermErrors,
        equations: Callable[[Support], Equations],
        max_rank: int,
        max_bits: int,
    ) -> None:
        self._gram, self._errors, self._equations = gram, errors, equations
        self._max_rank, self._max_bits = max_rank, max(max_bits, UNDERFLOW_BITS)
        self._sums = cache(self._product_and_spread)
        largest = max((e.guessed for own in errors.values() for e in own.values()), default=fmpq(0))
        self._largest_error = largest * max(map(len, errors.values()), default=0)
        """No column's errors from all its sources add up to more."""

    def dependences(self, exact: Dependences, indicators: set[int]) -> Dependences:
        """The dependences when rounding counts, given the exact ones among the same columns."""
        if not self._errors or self._is_clear(exact.basis):
            return exact
        first = [j for j in exact.basis if j in indicators]
        settled = {j: own for j, own in exact.supports.items() if indicators.issuperset(own)}
        others = sorted({*exact.basis, *exact.supports}.difference(first, settled))
        basis = self._independent(first, exact.basis[len(first) :], len(exact.basis))
        if len(basis) < len(exact.basis) and len(settled) < len(exact.supports):
            basis = self._independent(first, others, len(exact.basis))
        if len(basis) == len(exact.basis):
            return exact
        kept = set(basis)
        supports = {j: own for j, own in exact.supports.items() if kept.issuperset(own)}
        rest = [j for j in others if j not in kept and j not in supports]
        return settle(partial(self._regressed, (*sorted(basis),), rest, supports), self._max_bits)

    def is_negligible(self, column: int, basis: Sequence[int]) -> bool:
        """Whether rounding explains what a regression on some independent columns leaves."""

        def attempt(bits: Precision) -> bool:
            coef = (equations := self._equations((*basis,))).regress([column], bits)
            v = dict(zip(basis, -coef[:, 0], strict=True)) | {column: lift(1, bits)}
            return self._is_explained(column, v, equations.left_over([column], coef, bits)[0])

        return settle(attempt, self._max_bits)

    def _is_clear(self, columns: Sequence[int]) -> bool:
        """Whether one norm shows that no combination Xv of these columns is within its rounding.

        The columns are scaled to a squared length below 2. If v has p entries, the allowance is at
        most 2p‖v‖² times the largest error, and ‖Xv‖² is at least ‖v‖²/‖G⁻¹‖.
        """
        T = self._equations((*columns,)).approximate
        return T is not None and 2 * len(columns) * rational(T.norm) * self._largest_error < 1

    def _independent(self, first: list[int], waiting: list[int], rank: int) -> list[int]:
        """The indicators `first`, and those of the waiting columns that the rule keeps."""
        own = {j: self._sums(j, j)[0 in first] for j in waiting}
        sure = sure_pivots(self._gram, first, own, self._equations)
        kept = sure if self._is_clear(sorted(sure)) else first
        own = {j: own[j] for j in sorted(own.keys() - kept)}
        more = partial(self._pivots, sorted(kept), own, rank - len(kept))
        return kept + settle(more, self._max_bits)

    def _pivots(
        self, kept: list[int], own: dict[int, fmpq], most: int, bits: Precision
    ) -> list[int]:
        """Gram and Schmidt's method on the columns that have a squared spread in `own`.

        A residual Xv is held as its products with those columns, and then the entries of v that
        rounding bears on. `start` has each column's residual on those that are already `kept`.
        """
        columns, size = [*own], len(own)
        sides = self._gram.block(columns, kept).T
        coef = self._equations((*kept,)).solve(sides, bits)
        corner = Mat.of(self._gram.block(columns, columns), bits)
        products = as_array(eliminated(corner, Mat.of(sides, bits), as_mat(coef, bits)))
        rounded = [k for k, j in enumerate(kept) if j in self._errors]
        start = np.vstack([products, np.eye(size, dtype=object), -coef[rounded]])
        place = {kept[k]: 2 * size + row for row, k in enumerate(rounded)}
        residuals = Mat.of(np.zeros((len(start), most), dtype=np.int64), bits)
        mix = np.zeros((size, most), dtype=object)
        lengths, spreads = products.diagonal().copy(), objects([*own.values()])
        found, waiting = list[int](), [*range(size)]
        while waiting and len(found) < most:
            shares = [*(lengths[waiting] / spreads[waiting])]
            if not (largest := max(shares)) > 0:  # No ball shows a zero.
                rest = [columns[k] for k in waiting]
                _decided(spanned(self._gram, rest, kept + found, self._max_rank))
                break
            rivals = [share * _PIVOT_SHARE for share in shares if not share < largest]
            k = next(
                k
                for k, share in zip(waiting, shares, strict=True)
                if all(_at_most(rival, share) for rival in rivals)
            )
            waiting.remove(k)
            residual = start[:, k] - as_array(residuals @ Mat.column([*mix[k]], bits))[:, 0]
            v = {j: residual[row] for j, row in place.items()} | {columns[k]: lift(1, bits)}
            if not self._is_explained(columns[k], v, lengths[k]):
                for row, entry in enumerate(residual):
                    residuals.flint[row, len(found)] = entry
                mix[waiting, len(found)] = residual[waiting] / lengths[k]
                lengths[waiting] -= residual[waiting] * mix[waiting, len(found)]
                place[columns[k]] = size + k
                found.append(columns[k])
        return found

    def _regressed(
        self, basis: Support, columns: list[int], supports: dict[int, Support], bits: Precision
    ) -> Dependences:
        """The dependences of some columns, and of others whose exact `supports` are known."""
        equations = self._equations(basis)
        lengths = equations.left_over(columns, coef := equations.regress(columns, bits), bits)
        if doubtful := [j for j, length in zip(columns, lengths, strict=True) if not length > 0]:
            supports = supports | _decided(spanned(self._gram, doubtful, basis, self._max_rank))
        combinations = combinations_of(supports, self._equations, bits)
        rough = cache(equations.corner.rough_inverse)

        def takes_part(k: int, square: Real, limit: Real) -> bool:
            """Whether a squared coefficient exceeds the allowance times that entry of G⁻¹."""
            if equations.approximate and (side := sign(square - limit * rough(k))):
                return side > 0
            return not _at_most(square, limit * equations.inverse(bits)[k, k])

        for j, own, length in zip(columns, coef.T, lengths, strict=True):
            if j not in supports:
                v = dict(zip(basis, -own, strict=True)) | {j: lift(1, bits)}
                limit = self._allowance(v, length)
                combinations[j] = {
                    basis[k]: c for k, c in enumerate(own) if takes_part(k, c * c, limit)
                }
        return Dependences(
            [*basis],
            {j: (*own,) for j, own in combinations.items()},
            frozenset(combinations.keys() - supports.keys()),
            {j: {k: _to_53_bits(c) for k, c in own.items()} for j, own in combinations.items()},
        )

    def _is_explained(self, column: int, v: Mapping[int, Real], length: Real) -> bool:
        is_short = _at_most(length, _LENGTH_SHARE * self._sums(column, column)[0])
        return is_short and _at_most(length, self._allowance(v, length))

    def _allowance(self, v: Mapping[int, Real], length: Real) -> Real:
        """How large ‖Xv‖², which is `length`, could be from rounding alone."""
        sources = defaultdict[Hashable, dict[int, TermError]](dict)
        for column in v:
            for source, error in self._errors.get(column, {}).items():
                sources[source][column] = error
        limit, least_spread = length * 0, length / _SPREAD_SHARE
        for members in sources.values():
            part = spread = 0 * length
            for i in members:
                for j in members:
                    outer, sums = v[i] * v[j], self._sums(i, j)
                    part, spread = part + outer * sums[0], spread + outer * sums[1]
            known, guessed = max(members.values(), key=lambda error: error.guessed)
            known = known if len(members) == 1 else fmpq(0)
            is_guessed = guessed == known or _at_most(least_spread, spread)
            limit += part * (guessed if is_guessed else known)
        return limit

    def _product_and_spread(self, i: int, j: int) -> tuple[fmpq, fmpq]:
        """The product of two columns: as they are, and each less its mean."""
        sums = [*map(fmpq, self._gram.block([i, 0], [j, 0]).flat)]
        return sums[0], centred_product(*sums) / sums[3]
