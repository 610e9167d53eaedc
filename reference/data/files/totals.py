"""Noticing a last row that is the sum of the others, though nothing labels it so."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from reference.data.columns import Levels
from reference.data.files.decimals import Decimals

_LEAST_TERMS = 3
"""With fewer, 0, 1, 2, 3 would end in a total."""

_AGREEMENT = 1e-12
"""A spreadsheet adds in floats and exports 15 digits. This raises a question, never an answer."""


@dataclass
class RunningSums:
    """The sum so far of each column that has no negative number, and its count of terms."""

    sums: dict[int, tuple[float, int]] = field(default_factory=dict)
    signed: set[int] = field(default_factory=set)
    last: dict[int, float] = field(default_factory=dict)
    last_has_gap: bool = False

    def add(self, columns: Mapping[int, Decimals | Levels]) -> None:
        self.last, self.last_has_gap = {}, any(column.missing[-1] for column in columns.values())
        for index, column in columns.items():
            if isinstance(column, Levels) or index in self.signed:
                continue
            if column.negative.any():  # Such a sum can be met by chance.
                self.signed.add(index)
                continue
            total, terms = self.sums.get(index, (0.0, 0))
            with np.errstate(all="ignore"):
                values = np.minimum(column.digits, 1e300).astype(float) * 10.0**column.powers
                self.sums[index] = (
                    total + float(values.sum()),
                    terms + int(np.count_nonzero(values)),
                )
            if not column.missing[-1]:
                self.last[index] = float(values[-1])

    def end_in_totals(self) -> bool:
        """Whether most of the last row's numbers are sums: two, or one beside an empty cell."""
        n_sums = sum(
            self.sums[index][1] > _LEAST_TERMS
            and math.isfinite(2 * value)
            and math.isclose(self.sums[index][0], 2 * value, rel_tol=_AGREEMENT)
            for index, value in self.last.items()
        )
        return 2 * n_sums >= len(self.last) and n_sums + self.last_has_gap >= 2
