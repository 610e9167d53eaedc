"""Sums of very many rationals, whose common denominator can run to millions of digits."""

from collections.abc import Iterable
from itertools import accumulate
from typing import Protocol, Self, TypeVar

import numpy as np
from flint import arb, fmpq
from numpy.typing import NDArray

from reference.exact.balls import FIRST_PRECISION, decided, working_precision
from reference.exact.integers import IndexArray
from reference.exact.lazy import cached_property
from reference.exact.logarithms import Exact, ball, to_float


class _Summable(Protocol):
    def __add__(self, other: Self, /) -> Self: ...


S = TypeVar("S", bound=_Summable)


def total(terms: Iterable[S]) -> S | fmpq:
    """The exact sum, taken in pairs so that few of the partial sums are long."""
    sums = list(terms)
    while len(sums) > 1:
        odd_one = sums[len(sums) // 2 * 2 :]
        sums = [a + b for a, b in zip(sums[::2], sums[1::2], strict=False)] + odd_one
    return sums[0] if sums else fmpq(0)


class RunningSum:
    """For each step, the sum of the terms that have come in by then.

    Balls give nearly every sum's rounding. An exact sum is formed only when it is asked for.

    >>> sums = RunningSum(np.array([fmpq(1, 3), fmpq(2, 3)]), np.array([2, 0]), n_steps=3)
    >>> sums.rounded, sums.exact(1)
    ([0.6666666666666666, 0.6666666666666666, 1.0], 2/3)
    """

    def __init__(self, terms: NDArray[np.object_], steps: IndexArray, n_steps: int) -> None:
        order = np.flatnonzero(terms)
        order = order[np.argsort(steps[order], kind="stable")]
        self._terms = terms[order]
        self._ends = np.searchsorted(steps[order], np.arange(n_steps), side="right").tolist()
        self._last: tuple[int, Exact] = 0, fmpq(0)

    @cached_property
    def balls(self) -> list[arb]:
        with working_precision(FIRST_PRECISION):
            sums = list(accumulate(map(ball, self._terms), initial=arb(0)))
        return [sums[end] for end in self._ends]

    @cached_property
    def rounded(self) -> list[float]:
        with working_precision(FIRST_PRECISION):
            floats = list(map(decided, self.balls))
        return [to_float(self.exact(k)) if x is None else x for k, x in enumerate(floats)]

    def exact(self, step: int) -> Exact:
        """One sum, continued from the last that was asked for."""
        (start, value), end = self._last, self._ends[step]
        value = value + total(self._terms[start:end]) - total(self._terms[end:start])
        self._last = end, value
        return value

    def last_minimum(self) -> int:
        """The last step at which the sum is least. Rounding keeps order, so it rounds least."""
        least = min(self.rounded)
        steps = [step for step, value in enumerate(self.rounded) if value == least]
        return steps[0] if len(steps) == 1 else min(reversed(steps), key=self.exact)
