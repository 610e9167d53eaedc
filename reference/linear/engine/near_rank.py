"""Which columns are dependent but for the rounding of the input.

`plain.dependence` states the rule: regress each column on the independent ones before it, and
compare the residual with what rounding could explain. Here one inverse clears a whole run of
columns at once, so only the few that it cannot clear are regressed.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Sequence
from functools import partial

from flint import fmpq

from reference.exact.balls import working_precision
from reference.exact.rational import rational
from reference.exact.reals import FIRST_BITS, Precision, Real, lift, settle, sign
from reference.formulas.least_squares import centred_product
from reference.linear.engine.equations import Equations
from reference.linear.engine.gram_matrix import Gram
from reference.linear.engine.rank import Dependences, Support
from reference.linear.engine.term_errors import TermError, TermErrors
from reference.plain.options.input_rounding import LENGTH_SHARE, SPREAD_SHARE

Entries = Callable[[int, int], Real]
"""A symmetric matrix, indexed by columns of Z."""

_SPREAD_SHARE, _LENGTH_SHARE = rational(SPREAD_SHARE**2), rational(LENGTH_SHARE**2)


class _Undecided(Exception):
    """The balls are too wide for a comparison."""


def _sign(value: Real) -> int:
    if (side := sign(value)) is None:
        raise _Undecided
    return side


def _at_most(left: Real, right: Real) -> bool:
    return _sign(right - left) >= 0


def _largest(members: dict[int, TermError]) -> TermError:
    return max(members.values(), key=lambda error: error.guessed)


class NearRank:
    """The rule for one Gram matrix. `reach` is the most bits that balls are tried with."""

    def __init__(
        self,
        gram: Gram,
        errors: TermErrors,
        equations: Callable[[Support], Equations],
        reach: int,
    ) -> None:
        self._gram, self._errors, self._equations, self._reach = gram, errors, equations, reach
        largest = max((e.guessed for own in errors.values() for e in own.values()), default=fmpq(0))
        self._largest_error = largest * max(map(len, errors.values()), default=0)
        """No column's errors from all its sources add up to more."""

    def dependences(self, order: Sequence[int], exact: Dependences) -> Dependences:
        """The dependences when rounding counts, given the exact ones among the same columns."""
        waiting = list(exact.basis)
        first = next((k for k, column in enumerate(waiting) if column in self._errors), None)
        if first is None or self._is_clear(waiting, rough=True):
            return exact
        kept, waiting = waiting[:first], waiting[first:]
        supports, rounded = dict(exact.supports), set[int]()
        while True:
            run = self._clear_run(kept, waiting)
            kept, waiting = kept + waiting[:run], waiting[run:]
            if len(kept) == len(exact.basis):
                return exact  # Rounding hides no dependence, so nothing is replaced.
            if not waiting:
                return Dependences(kept, supports, frozenset(rounded))
            column = waiting.pop(0)
            if (found := self.dependence(column, kept)) is None:
                kept.append(column)
                continue
            # The columns that were combinations of this one must be looked at again.
            orphans = [j for j, support in supports.items() if column in support]
            supports = {j: support for j, support in supports.items() if column not in support}
            waiting = sorted(waiting + orphans, key={j: k for k, j in enumerate(order)}.__getitem__)
            supports[column], is_rounded = found
            if is_rounded:
                rounded.add(column)

    def dependence(self, column: int, basis: Sequence[int]) -> tuple[Support, bool] | None:
        """The columns that take part in a column's dependence, and whether it rests on rounding."""

        def attempt(rough: bool, bits: Precision) -> list[tuple[Support, bool]] | None:
            try:
                return self._dependence(column, tuple(basis), rough, bits)
            except _Undecided:
                return None

        with working_precision(FIRST_BITS):
            found = attempt(True, FIRST_BITS)
        found = settle(partial(attempt, False), self._reach) if found is None else found
        return found[0] if found else None

    def _dependence(
        self, column: int, basis: Support, rough: bool, bits: Precision
    ) -> list[tuple[Support, bool]]:
        v, length, limit = self._regression(column, basis, bits)
        if not self._is_negligible(column, length, limit):
            return []
        if is_rounded := _sign(length) > 0:
            inverse = self._inverse(basis, rough, bits)
            taking_part = tuple(
                j for j in basis if not _at_most(v[j] * v[j], limit * inverse(j, j))
            )
            fewer, length, limit = self._regression(column, taking_part, bits)
            if self._is_negligible(column, length, limit):
                basis, v = taking_part, fewer
        return [(tuple(j for j in basis if _sign(v[j])), is_rounded)]

    def _is_negligible(self, column: int, length: Real, limit: Real) -> bool:
        own = _LENGTH_SHARE * self._gram.entry(column, column)
        return _at_most(length, limit) and _at_most(length, own)

    def _regression(
        self, column: int, basis: Support, bits: Precision
    ) -> tuple[dict[int, Real], Real, Real]:
        """The v for which Xv is the residual, ‖Xv‖², and how much rounding could explain."""
        side = self._gram.block([column], basis).T
        coef = self._equations(basis).solve(side, bits)
        v = dict(zip(basis, -coef[:, 0], strict=True)) | {column: lift(1, bits)}
        length = lift(self._gram.entry(column, column), bits) - (coef * side).sum()
        limit = lift(0, bits)
        for members in self._by_source([*v]):
            part, spread = self._part(members, lambda i, j: v[i] * v[j], bits)
            error = _largest(members)
            if len(members) == 1 and error.guessed == error.known:
                limit += part * error.known
            elif _at_most(length, spread * _SPREAD_SHARE):
                limit += part * error.guessed
            elif len(members) == 1:
                limit += part * error.known
        return v, length, limit

    def _clear_run(self, kept: list[int], waiting: list[int]) -> int:
        """How many of the waiting columns are sure to be kept, counting from the first."""
        # Floats are tried for as long as they can succeed, since an inverse in balls is slow.
        rough = self._equations(tuple(kept)).is_well_conditioned

        def fails(count: int) -> bool:
            return not self._is_clear(kept + waiting[:count], rough)

        if not waiting or fails(1):
            return 0
        if not fails(len(waiting)):
            return len(waiting)
        return bisect_left(range(2, len(waiting)), True, key=fails) + 1

    def _is_clear(self, columns: Sequence[int], rough: bool) -> bool:
        """Whether no combination Xv of these columns is within its rounding. False may be wrong.

        For every v, the matrix vvᵀ/‖Xv‖² is at most G⁻¹. So with G⁻¹ in its place, the rule's
        limit becomes an upper bound on limit/‖Xv‖², and it is enough that this is below 1.
        """
        equations = self._equations(tuple(columns))
        if rough and not (equations.is_well_conditioned or len(equations.levels)):
            return False
        if rough and equations.is_well_conditioned and self._is_far_from_dependent(equations):
            return True
        with working_precision(FIRST_BITS):
            inverse, bound = self._inverse(columns, rough, FIRST_BITS), lift(0, FIRST_BITS)
            for members in self._by_source(columns):
                for j, own in members.items():
                    bound += inverse(j, j) * self._gram.entry(j, j) * own.known
                error = _largest(members)
                if len(members) > 1 or error.guessed > error.known:
                    part, spread = self._part(members, inverse, FIRST_BITS)
                    if not spread * _SPREAD_SHARE < 1:
                        bound += part * error.guessed
            return bound < 1

    def _is_far_from_dependent(self, equations: Equations) -> bool:
        """The same from one norm, which is enough for most data.

        The columns are scaled to a squared length below 2. If v has p entries, the limit is then
        at most 2p‖v‖² times the largest error, and ‖Xv‖² is at least ‖v‖²/‖G⁻¹‖.
        """
        assert equations.corner.approximate is not None
        norm = rational(equations.corner.approximate.norm)
        return 2 * len(equations.columns) * norm * self._largest_error < 1

    def _inverse(self, columns: Sequence[int], rough: bool, bits: Precision) -> Entries:
        equations, at = self._equations(tuple(columns)), {j: k for k, j in enumerate(columns)}
        if rough and equations.is_well_conditioned:
            return lambda i, j: equations.corner.rough_inverse(at[i], at[j])
        inverse = equations.inverse(bits)
        return lambda i, j: inverse[at[i], at[j]]

    def _by_source(self, columns: Sequence[int]) -> list[dict[int, TermError]]:
        """For each source of rounding, those of the columns that it moves, with their errors."""
        groups = defaultdict[Hashable, dict[int, TermError]](dict)
        for column in columns:
            for source, error in self._errors.get(column, {}).items():
                groups[source][column] = error
        return [*groups.values()]

    def _part(self, members: Collection[int], outer: Entries, bits: Precision) -> tuple[Real, Real]:
        """The squared length and spread of some columns' part of Xv, given the entries of vvᵀ."""
        entry, length, spread = self._gram.entry, lift(0, bits), lift(0, bits)
        for i in members:
            for j in members:
                product, sums = outer(i, j), (entry(i, j), entry(0, i), entry(0, j), entry(0, 0))
                length += product * sums[0]
                spread += product * centred_product(*map(fmpq, sums))
        return length, spread / entry(0, 0)
