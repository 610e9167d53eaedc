"""What a drawn case is to be like: one size that is stretched, and a choice for each option."""

from dataclasses import dataclass
from typing import Literal, TypeAlias, TypeVar

import numpy as np

from reference.exact.integers import FloatArray
from reference.oracle.cases.draws import SeededDraws
from reference.oracle.protocol import Model

T = TypeVar("T")
Tier: TypeAlias = Literal["ordinary", "hard", "extreme"]


@dataclass(frozen=True)
class Dimension:
    """A way in which a case can be large."""

    ladder: tuple[int, ...]
    """The sizes that are tried first, each once the one before has been answered quickly."""
    tier: Tier = "ordinary"
    share: float = 1.0
    """Its share of the time, beside the others."""
    delay: float = 0.0
    """A costly dimension waits until each of the others has had this many seconds."""
    turns: int = 1
    """The criteria or kinds of errors, which take turns before any other option changes."""
    steep: bool = False
    """Whether a sound subject's time may grow so fast that no size of the ladder is skipped."""


class Plan(SeededDraws):
    """The draws of one case. `number` counts the cases of its model and dimension."""

    def __init__(
        self, model: Model, dimension: str, size: int, number: int, seed: int, turns: int
    ) -> None:
        super().__init__(f"{model}/{dimension}-{size}.{number}/{seed}")
        self.model, self.dimension, self.size = model, dimension, size
        self._series, self._number, self._turns = f"{model}/{dimension}/{seed}", number, turns

    def option(self, name: str, *choices: T) -> T:
        """The choices are dealt like cards to a series of cases, so that each comes soon.

        The first deal is in the order given, which starts with the one that asks most of a
        subject. Each later deal is shuffled, so that the options meet in ever new ways.
        """
        deal, place = divmod(
            self._number // (1 if name in ("criterion", "errors") else self._turns), len(choices)
        )
        shuffled = SeededDraws(f"{self._series}/{name}/{deal}").shuffled(choices)
        return (shuffled if deal else choices)[place]

    def between(self, low: int, high: int) -> int:
        """A whole number on a log scale: first an octave, and then a place in it."""
        low = min(low, high)
        octave, place = self.uniform(2, 0, 1)
        start = low << int(octave * (high // low).bit_length())
        return start + int(place * (min(2 * start, high + 1) - start))

    def count(self, dimension: str, low: int, high: int) -> int:
        """The case's size if this is its dimension, and otherwise a modest number."""
        return self.size if dimension == self.dimension else self.between(low, high)

    def array(self, count: int, low: float = -1.0, high: float = 1.0) -> FloatArray:
        return np.array(self.uniform(count, low, high))

    def order(self, count: int) -> FloatArray:
        """0, 1, … below `count`, shuffled."""
        return self.array(count).argsort(kind="stable").astype(np.float64)

    def weights(self, count: int, *more: str) -> list[float] | None:
        """Uneven or whole weights, whose sums are exact; none; or any of the `more` kinds.

        "inexact" ones use every bit of a float, and of "zeros" one in five is zero.
        """
        kind = self.option(
            "weights", "uneven", *more[:1], "none", "whole", *more[1:], "uneven", "none"
        )
        uneven = np.ldexp(self.array(count, 1, 2), np.floor(self.array(count, -3, 3)).astype(int))
        kinds = {
            "inexact": uneven,
            "uneven": np.ceil(16 * uneven) / 16,
            "whole": np.floor(self.array(count, 1, 6)),
            "zeros": uneven * (self.order(count) % 5 != 4),
        }
        return kinds[kind].tolist() if kind in kinds else None
