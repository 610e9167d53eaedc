"""The most valuable set of levels that one branch of an allowed split can hold.

This is a knapsack problem with a lower and an upper limit on the rows. A set of levels is a mask
whose highest bit is the first level, so masks compare in the dictionary order that breaks ties.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from flint import fmpq


class _Set(NamedTuple):
    value: int
    mask: int
    rows: int
    marked: int
    regret: int
    """No set that further flips make of this one is worth more than the bound less this."""


@dataclass(frozen=True)
class Knapsack:
    """Levels with `counts` rows. The first level stays left, and the others may go right.

    Each side needs `least_rows` rows, and one of the levels that are `marked`.

    >>> f"{Knapsack([3, 1, 2, 2], [True] * 4, least_rows=3).best([0, 5, -1, -4]):04b}"
    '0110'
    """

    counts: Sequence[int]
    marked: Sequence[bool]
    least_rows: int

    def best(self, values: Sequence[int], first: bool = False) -> int | None:
        """The allowed right side of greatest value, if any. `first` asks for the first of equals.

        Put a price on a row, and take each level that is worth more than its rows cost. That set
        is nearly allowed, and bounds the value of all that are (Lagrangian relaxation). Flipping
        a level in or out loses its margin against the price. So levels are tried in the order of
        their margins, until a flip alone would lose more than the best allowed set does.
        """
        counts, size, least = self.counts, len(self.counts), self.least_rows
        most, all_marked = sum(counts) - least, sum(self.marked)
        if least > min(most, sum(counts[1:])):
            return None
        taken, price = self._greedy(values)
        p, q = int(price.p), int(price.q)  # margins and the bound are in units of 1/q
        margins = [value * q - p * count for value, count in zip(values, counts, strict=True)]
        bound = int(self._bound(values, taken, price) * q)
        start = _Set(
            sum(values[level] for level in taken) * q,
            int("".join("01"[level in taken] for level in range(size)), 2),
            sum(counts[level] for level in taken),
            sum(self.marked[level] for level in taken),
            regret=0,
        )
        # The rows and marked levels that have yet to be tried, on the left and on the right.
        open_rows = [most + least - counts[0] - start.rows, start.rows]
        open_marked = [all_marked - self.marked[0] - start.marked, start.marked]

        def lacks(one: _Set) -> tuple[int, int, bool, bool]:
            """What the levels already tried leave each side short of. Equals have equal futures."""
            return (
                max(0, one.rows + open_rows[0] - most),
                max(0, least - one.rows + open_rows[1]),
                one.marked + open_marked[0] == all_marked,
                one.marked == open_marked[1],
            )

        def is_allowed(one: _Set) -> bool:
            return least <= one.rows <= most and 0 < one.marked < all_marked

        sets, best = [start], start if is_allowed(start) else None
        for level in sorted(range(1, size), key=lambda level: abs(margins[level])):
            loss, was_taken = abs(margins[level]), level in taken
            if best is not None and loss >= bound - best.value + first:
                break
            sign, bit = -1 if was_taken else 1, 1 << (size - 1 - level)
            value, rows, marked = values[level] * q, counts[level], self.marked[level]
            open_rows[was_taken] -= rows
            open_marked[was_taken] -= marked
            flipped = [
                _Set(v + sign * value, mask ^ bit, r + sign * rows, m + sign * marked, lost + loss)
                for v, mask, r, m, lost in sets
            ]
            candidates = [*filter(is_allowed, flipped), *filter(None, [best])]
            best = max(candidates, key=_rank, default=None)
            sets = [
                one
                for one in sets + flipped
                if best is None or one.regret < bound - best.value + first
            ]
            sets = list({lacks(one): one for one in sorted(sets, key=_rank)}.values())
        return None if best is None else best.mask

    def bound(self, values: Sequence[int]) -> int:
        """No allowed right side is worth more than this. It takes only a sort."""
        return int(self._bound(values, *self._greedy(values)).floor())

    def _bound(self, values: Sequence[int], taken: set[int], price: fmpq) -> fmpq:
        """The value of the taken levels, with their rows brought to a limit at this price."""
        rows = sum(self.counts[level] for level in taken)
        limits = self.least_rows, sum(self.counts) - self.least_rows
        return sum(values[level] for level in taken) + max(price * (n - rows) for n in limits)

    def _greedy(self, values: Sequence[int]) -> tuple[set[int], fmpq]:
        """The levels of greatest value for each row, until the rows are enough, and that value.

        It is the price that gives the tightest bound.
        """
        counts, levels = self.counts, range(1, len(self.counts))
        taken = {level for level in levels if values[level] > 0}
        wanted = sum(counts[level] for level in taken)
        room = min(max(wanted, self.least_rows), sum(counts) - self.least_rows)
        if room == wanted:
            return taken, fmpq(0)
        prices, taken = [*map(fmpq, values, counts)], set()
        for level in sorted(levels, key=prices.__getitem__, reverse=True):
            taken.add(level)
            if (room := room - counts[level]) <= 0:
                break
        return taken, prices[level]


def _rank(one: _Set) -> tuple[int, int]:
    return one.value, -one.mask
