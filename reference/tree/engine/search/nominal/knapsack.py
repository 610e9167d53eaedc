"""The most valuable set of levels that one branch of an allowed split can hold.

This is a knapsack problem with a lower and an upper limit on the rows.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from flint import fmpq


class _Set(NamedTuple):
    """Levels on the right. Sets sort by value, and of equals the one that wins a tie comes last."""

    value: int
    left: int
    """A bit for each level that is not in the set. The first level's is the highest."""
    rows: int
    marked: int
    regret: int
    """No set that further flips make of this one is worth more than the bound less this."""


@dataclass(frozen=True)
class Knapsack:
    """Levels with `counts` rows. The first level stays left, and the others may go right.

    Each side needs `least_rows` rows, and one of the levels that are `marked`.

    >>> Knapsack([3, 1, 2, 2], [True] * 4, least_rows=3).best([0, 5, -1, -4])
    [False, True, True, False]
    """

    counts: Sequence[int]
    marked: Sequence[bool]
    least_rows: int

    def best(self, values: Sequence[int], first: bool = False) -> list[bool]:
        """Which levels make the allowed right side of greatest value. It is empty if there is none.

        `first` asks for the first of equals in dictionary order.

        Put a price on a row, and take each level that is worth more than its rows cost. That set
        is nearly allowed, and bounds the value of all that are (Lagrangian relaxation). Flipping
        a level in or out loses its margin against the price. So levels are tried in the order of
        their margins, until a flip alone would lose more than the best allowed set does.
        """
        counts, size, least = self.counts, len(self.counts), self.least_rows
        most, all_marked = sum(counts) - least, sum(self.marked)
        if least > min(most, sum(counts[1:])):
            return []
        taken, price, relaxed = self.relaxed(values)
        p, q = int(price.p), int(price.q)  # margins and the bound are in units of 1/q
        margins = [value * q - p * count for value, count in zip(values, counts, strict=True)]
        bound = int(relaxed * q)
        start = _Set(
            sum(values[level] for level in taken) * q,
            int("".join("10"[level in taken] for level in range(size)), 2),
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
                _Set(v + sign * value, left ^ bit, r + sign * rows, m + sign * marked, lost + loss)
                for v, left, r, m, lost in sets
            ]
            candidates = [*filter(is_allowed, flipped), *filter(None, [best])]
            best = max(candidates, default=None)
            sets = [
                one
                for one in sets + flipped
                if best is None or one.regret < bound - best.value + first
            ]
            sets = list({lacks(one): one for one in sorted(sets)}.values())
        return [] if best is None else [bit == "0" for bit in f"{best.left:b}"]

    def relaxed(self, values: Sequence[int]) -> tuple[set[int], fmpq, fmpq]:
        """The levels of greatest value for each row until the rows are enough, a price, a bound.

        The price is the last one's value for each row. The bound is their value, with their rows
        brought to a limit at that price. No allowed right side is worth more.
        """
        counts, levels = self.counts, range(1, len(self.counts))
        taken, price = {level for level in levels if values[level] > 0}, fmpq(0)
        wanted = sum(counts[level] for level in taken)
        room = min(max(wanted, self.least_rows), sum(counts) - self.least_rows) - wanted
        if room:
            prices, taken, room = [*map(fmpq, values, counts)], set(), room + wanted
            for level in sorted(levels, key=prices.__getitem__, reverse=True):
                taken.add(level)
                price = prices[level]
                if (room := room - counts[level]) <= 0:
                    break
        return taken, price, sum(values[level] for level in taken) + price * room
