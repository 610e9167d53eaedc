"""The normal equations XᵀWXβ = XᵀWy, solved at any rank and to any precision."""

from collections.abc import Callable, Sequence
from functools import cache, lru_cache, partial
from typing import TypeVar

import numpy as np
from flint import fmpq

from reference.errors import InputError
from reference.exact import reals
from reference.exact.integers import Integers, magnitude
from reference.exact.lazy import cached_property
from reference.exact.matrices import Mat, as_array, as_mat
from reference.exact.reals import Precision, Real, lift, sign
from reference.formulas import least_squares
from reference.formulas.impurity import squared_error
from reference.linear.engine.conditioning import condition_number
from reference.linear.engine.constraints import Substituted, constrained
from reference.linear.engine.equations import IMPOSSIBLE, Equations, Inverse
from reference.linear.engine.moments import Moments
from reference.linear.engine.near_rank import NearRank
from reference.linear.engine.prediction import LinearForm
from reference.linear.engine.rank import Dependences, combinations_of, exact_dependences, spanned
from reference.linear.engine.span import Span, span_of
from reference.linear.engine.term_errors import TermErrors, term_errors

T = TypeVar("T")
N = TypeVar("N", bound=int | Real)

_KEPT_EQUATIONS = 4
"""The search for dependent columns comes back to the last few sets that it tried."""

_FEW_LEVEL_WEIGHTS = 100
"""Each different total weight of a level lengthens the denominators of the exact solution."""


class Solution:
    """The least-squares solution. `coef`, `rss` and `inverse` are each worked out once a precision.

    Positions count the fitted `columns` of Z, with the intercept first if there is one. The sums
    are kept as integers, since their common denominator cancels from the equations. Any `errors`
    take the place of those that the columns' cells show.
    """

    def __init__(
        self,
        moments: Moments,
        has_intercept: bool,
        exact_rank: bool = False,
        ridge: fmpq | None = None,
        columns: Sequence[int] | None = None,
        errors: TermErrors | None = None,
    ) -> None:
        self.moments, self.has_intercept, self.n_rows = moments, has_intercept, moments.n_rows
        self.exact_rank, self.ridge, self._errors = exact_rank, ridge or fmpq(0), errors
        self.columns = [
            *(moments.design.fitted_columns(has_intercept) if columns is None else columns)
        ]
        self._gram = gram = moments.gram
        self._target, self._max_rank = gram.width - 1, moments.n_rows - moments.repeats
        # Long sums come from far-apart scales or high powers, which may cancel as many bits.
        longest = magnitude(gram.squares(range(gram.width))).bit_length()
        self.max_bits = max(reals.MAX_BITS, 4 * longest)
        if len({*gram.squares(gram.levels)}) > _FEW_LEVEL_WEIGHTS:
            self.max_bits = max(self.max_bits, reals.UNDERFLOW_BITS)
        self._equations = lru_cache(_KEPT_EQUATIONS)(partial(Equations, gram))
        self.coef, self.rss, self._fitted = cache(self._coef), cache(self._rss), cache(self._fit)
        self.inverse, self._combinations = cache(self._inverse), cache(self._regressions)

    def settle(self, attempt: Callable[[Precision], T | None]) -> T:
        """The first answer of `attempt`, in ever narrower balls and at last in rationals."""
        return reals.settle(attempt, self.max_bits)

    def restricted(self, positions: Sequence[int]) -> "Solution":
        """The fit to only some of the columns."""
        return self.of_columns([self.columns[position] for position in positions])

    def of_columns(self, columns: Sequence[int]) -> "Solution":
        """The fit to any columns of Z, in rising order."""
        return Solution(self.moments, 0 in columns, self.exact_rank, self.ridge, columns)

    @property
    def form(self) -> LinearForm:
        """The predictions."""
        return LinearForm(self.moments.design, self.columns, self.coef, self.max_bits)

    def sums(self) -> tuple[Integers, Integers, Integers]:
        """The numerators of XᵀWX, XᵀWy and yᵀWy."""
        columns, y, block = self.columns, [self._target], self._gram.block
        return block(columns, columns), block(columns, y), block(y, y)

    # The rank

    @cached_property
    def basis(self) -> list[int]:
        """The positions of the independent columns."""
        dependent = self.dependences.supports
        return [k for k, column in enumerate(self.columns) if column not in dependent]

    @cached_property
    def active(self) -> list[int]:
        """The positions over which `inverse` and `solve` are given.

        They are the basis and, once a dependence rests on rounding, the columns constrained by it.
        """
        columns = {*self._active.columns.tolist()}
        return [k for k, column in enumerate(self.columns) if column in columns]

    @property
    def rank(self) -> int:
        return len(self.basis)

    @cached_property
    def estimable(self) -> list[int]:
        """The positions in no dependence. A constant column leaves the intercept estimable."""
        supports = {*self.dependences.supports.values()}
        involved = {column for support in supports if support != (0,) for column in support}
        return [k for k in self.basis if self.columns[k] not in involved]

    @cached_property
    def rounded_columns(self) -> list[int]:
        """The positions of the columns that are dependent only but for rounding."""
        rounded = () if self.ridge else self.dependences.rounded
        return [k for k, column in enumerate(self.columns) if column in rounded]

    @cached_property
    def shared_columns(self) -> list[int]:
        """The columns of Z that are exact combinations of others, and not constant."""
        if self.ridge:  # It leaves them nothing to share.
            return []
        found = self.dependences
        return sorted({j for j, support in found.supports.items() if any(support)} - found.rounded)

    @cached_property
    def spans_constant(self) -> bool:
        """Whether some combination of the columns is constant, exactly or but for rounding."""
        if self.has_intercept:
            return True
        basis = self.dependences.basis
        if spanned(self._gram, [0], basis, self._max_rank):
            if not self.rounded_columns:
                return True
        elif self.exact_rank or self.ridge or not self._near.is_negligible(0, basis):
            return False
        # Where rounding takes part, the constant may fit a hair better than the model does.
        return self.settle(lambda bits: sign(self._squares(centred=True) - self.rss(bits))) >= 0

    @cached_property
    def condition(self) -> float:
        """An estimate of the condition number of the independent columns, each at unit length."""
        return condition_number(self._independent)

    def is_estimable(self, row: Sequence[fmpq]) -> bool:
        """Whether all equally good fits agree on row·β."""
        entry = dict(zip(self.columns, row, strict=True))

        def misfit(column: int, bits: Precision) -> int | None:
            parts = (c * entry[k] for k, c in self._combinations(bits)[column].items())
            return sign(lift(entry[column], bits) - sum(parts))

        return not any(
            self.settle(partial(misfit, column))
            for column, support in self.dependences.supports.items()
            if any(support) or entry[column]  # A constant is as good as absent.
        )

    @cached_property
    def span(self) -> Span | None:
        """What new rows must keep to, or the data cannot tell their predictions."""
        if self.ridge or self.rank == len(self.columns):
            return None
        return span_of(self.moments, self.dependences, self._equations, self.max_bits)

    @cached_property
    def _near(self) -> NearRank:
        errors = term_errors(self.moments) if self._errors is None else self._errors
        return NearRank(self._gram, errors, self._equations, self._max_rank, self.max_bits)

    @cached_property
    def dependences(self) -> Dependences:
        terms = self.moments.design.terms
        indicators = {j for j in self._nonzero if not j or terms[j - 1].code is not None}
        order = sorted(self._nonzero, key=lambda j: j not in indicators)
        exact = exact_dependences(self._equations(tuple(order)), self._max_rank)
        exact.supports.update(dict.fromkeys(sorted({*self.columns}.difference(order)), ()))
        if self.exact_rank or self.ridge:
            return exact
        return self._near.dependences(exact, indicators)

    @cached_property
    def _nonzero(self) -> list[int]:
        """The columns less those of zeros. Most cells of an interaction may have no row."""
        squares = self._gram.squares(self.columns)
        return [column for column, square in zip(self.columns, squares, strict=True) if square]

    @cached_property
    def _independent(self) -> Equations:
        return self._equations(tuple(self.columns[position] for position in self.basis))

    @cached_property
    def _active(self) -> Equations | Substituted:
        return constrained(self._gram, self._independent, self.dependences.combinations)

    def _regressions(self, bits: Precision) -> dict[int, dict[int, Real]]:
        return combinations_of(self.dependences.supports, self._equations, bits)

    # The fit

    def tss(self) -> fmpq:
        """The squared error about the mean, or about zero if the columns span no constant."""
        return self._squares(self.spans_constant)

    def solve(self, right: Mat, bits: Precision) -> Mat:
        """`inverse` times a matrix."""
        return as_mat(self._active.solve(as_array(right), bits), bits) * self._gram.denominator

    def _squares(self, centred: bool) -> fmpq:
        entry, y = self._gram.entry, self._target
        squares = fmpq(entry(y, y))
        if centred:
            squares = squared_error(squares, fmpq(entry(0, y)), fmpq(entry(0, 0)))
        return squares / self._gram.denominator

    @cached_property
    def _solved(self) -> Equations | Substituted:
        return Equations(self._gram, self._nonzero, self.ridge) if self.ridge else self._active

    def _fit(self, bits: Precision) -> tuple[Integers, Integers]:
        """The right side of the equations that are solved, and their solution."""
        moment = self._gram.block([self._target], self._solved.columns.tolist()).T
        return moment, self._solved.solve(moment, bits)

    def _coef(self, bits: Precision) -> list[Real]:
        columns, coef = self._solved.columns.tolist(), [*self._fitted(bits)[1][:, 0]]
        supports = {} if self.ridge or self.rounded_columns else self.dependences.supports
        if dependent := [column for column, support in supports.items() if support]:
            found = self._combinations(bits)
            mix = np.array([[found[j].get(k, 0) for j in dependent] for k in columns])
            columns, coef = columns + dependent, self._shared_coef(mix, bits)
        by_column, zero = dict(zip(columns, coef, strict=True)), lift(0, bits)
        return [by_column.get(column, zero) for column in self.columns]

    def _shared_coef(self, mix: Integers, bits: Precision) -> list[Real]:
        """Dependent columns take a share of the slopes. The intercept is no part of the norm.

        They are the independent ones times `mix`. There is an equation for each of them, or for
        each other column if those are fewer.
        """
        coef, first = self._fitted(bits)[1], int(self.has_intercept)
        identity, slopes = np.eye(min(mix[first:].shape), dtype=object), as_mat(coef[first:], bits)
        if len(identity) == mix.shape[1]:
            shared = least_squares.shared_slopes(
                as_mat(mix[first:], bits), slopes, as_mat(identity, bits), Mat.solve
            )
        else:
            equations = as_mat(np.hstack([identity, mix[first:]]), bits)
            shortest = least_squares.least_norm(equations, slopes, Mat.solve)
            shared = Mat.column(shortest.entries()[len(identity) :], bits)
        rest = least_squares.residuals(as_mat(mix, bits), as_mat(coef, bits), shared)
        return rest.entries() + shared.entries()

    def _rss(self, bits: Precision) -> Real:
        if not self.ridge and self.rank == self.n_rows:
            return lift(0, bits)
        moment, coef = self._fitted(bits)
        squares = Mat.column([self._gram.entry(self._target, self._target)], bits)
        least = least_squares.least_loss(Mat.of(moment, bits), squares, as_mat(coef, bits))
        loss = least[0, 0] / self._gram.denominator
        if self.ridge:  # That loss includes the penalty.
            slopes = as_mat(coef[self.has_intercept :], bits)
            loss -= least_squares.cross_products(slopes, slopes)[0, 0] * self.ridge
        return loss

    def _inverse(self, bits: Precision) -> Inverse | Integers:
        """(XᵀWX)⁻¹ over `active`, or what takes its place under the constraints.

        Its entries for estimable terms are the same for any basis.
        """
        return self._active.inverse(bits, self._gram.denominator)


def never_negative(value: N) -> N:
    """Only sums that were made up can fail this. No precision would decide their square roots."""
    if value < 0:
        raise InputError(IMPOSSIBLE)
    return value
