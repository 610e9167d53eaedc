"""The weakest-link sequence: for every α, the smallest subtree that minimises R + α·leaves."""

from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from itertools import compress
from operator import ne
from typing import Generic, NamedTuple, TypeVar

from reference.data import options
from reference.exact.integers import IndexArray
from reference.exact.logarithms import Exact, LogSum, to_public
from reference.exact.rational import rational
from reference.exact.running import RunningSum
from reference.tree.criteria import Quantity

N = TypeVar("N")


class PruningStep(NamedTuple, Generic[N]):
    """The subtree that is optimal from `alpha` up to the next step's."""

    alpha: N
    n_leaves: int
    risk: N


@dataclass(frozen=True, eq=False)
class Path:
    """The steps, from α = 0 up. The exact α rise strictly."""

    alphas: tuple[Exact, ...]
    rounded_alphas: tuple[float, ...]
    n_leaves: tuple[int, ...]
    risks: RunningSum
    step_of: IndexArray
    """For each node, the first step at which it is not split."""

    def steps(self) -> list[PruningStep[float]]:
        """Of steps whose α round alike, only the last: the one that the rounded α selects."""
        steps = zip(self.rounded_alphas, self.n_leaves, self.risks.rounded, strict=True)
        last = [*map(ne, self.rounded_alphas, self.rounded_alphas[1:]), True]
        return [*map(PruningStep._make, compress(steps, last))]

    def exact_steps(self) -> list[PruningStep[Fraction | LogSum]]:
        return [
            PruningStep(to_public(alpha), self.n_leaves[step], to_public(self.risks.exact(step)))
            for step, alpha in enumerate(self.alphas)
        ]

    def at_alpha(self, alpha: float | Exact) -> int:
        """The step of the smallest tree that minimises R + α·leaves."""
        alphas: tuple[Quantity, ...] = (
            self.rounded_alphas if isinstance(alpha, float) else self.alphas
        )
        return bisect_left(alphas, True, key=lambda value: value > alpha) - 1

    def first_with_at_most(self, n_leaves: int) -> int:
        """The step of the largest tree that has no more leaves than this."""
        return bisect_left(self.n_leaves, True, key=lambda own: own <= n_leaves)

    def last_within(self, risk: float | Exact) -> int:
        """The step of the smallest tree whose risk is at most this, or −1 if there is none."""
        risks = self.risks
        at: Callable[[int], Quantity] = (
            risks.rounded.__getitem__ if isinstance(risk, float) else risks.exact
        )
        return bisect_left(range(len(self.alphas)), True, key=lambda step: at(step) > risk) - 1


def checked_bound(name: str, value: object) -> float | Exact:
    """A bound on α or the risk. An exact path's own figures are taken, however long they are."""
    if isinstance(value, LogSum | Fraction) and value >= 0:
        return value if isinstance(value, LogSum) else rational(value)
    return options.bound(name, value)
