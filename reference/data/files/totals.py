"""Noticing a last row that is the sum of the others, though nothing labels it so."""

from dataclasses import dataclass, field
from fractions import Fraction

import numpy as np

from reference.data.columns import Column, Rationals
from reference.exact.integers import narrowed

_LEAST_TERMS = 3
"""With fewer, 0, 1, 2, 3 would end in a total."""

_AGREEMENT = Fraction(1, 10**12)
"""A spreadsheet adds in floats and exports 15 digits. This decides a question, never a result."""


@dataclass
class RunningSums:
    """The sum so far of each column that has no negative number, and its count of terms."""

    sums: dict[int, tuple[Fraction, int]] = field(default_factory=dict)
    signed: set[int] = field(default_factory=set)
    last: dict[int, Fraction] = field(default_factory=dict)
    last_has_gap: bool = False

    def add(self, columns: dict[int, Column]) -> None:
        self.last, self.last_has_gap = {}, any(column.missing[-1] for column in columns.values())
        for index, column in columns.items():
            if not isinstance(column, Rationals) or index in self.signed:
                continue
            values = column.numerators
            if values.min() < 0:  # Such a sum can be met by chance.
                self.signed.add(index)
                continue
            total, terms = self.sums.get(index, (Fraction(0), 0))
            total += Fraction(int(narrowed(values, len(values)).sum()), column.denominator)
            self.sums[index] = total, terms + int(np.count_nonzero(values))
            if not column.missing[-1]:
                self.last[index] = Fraction(int(values[-1]), column.denominator)

    def end_in_totals(self) -> bool:
        """Whether most of the last row's numbers are sums: two, or one beside an empty cell."""
        n_sums = sum(
            self.sums[index][1] > _LEAST_TERMS
            and abs(self.sums[index][0] - 2 * value) <= value * _AGREEMENT
            for index, value in self.last.items()
        )
        return 2 * n_sums >= len(self.last) and n_sums + self.last_has_gap >= 2
