"""The column with the most levels, as inference meets it row by row.

Its indicators can be absorbed: by the theorem of Frisch, Waugh and Lovell, the other coefficients
and the residuals are those of the fit in which each column is less its mean in the row's level.
"""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from typing import TypeAlias

import numpy as np
from flint import fmpq

from reference.data.columns import Floats, Label, Levels
from reference.exact.digit_matrix import Fractions
from reference.exact.integers import Mask
from reference.linear.design import Observations
from reference.linear.engine.blocks import level_codes
from reference.linear.engine.moments import Moments
from reference.linear.engine.solution import Solution

Home: TypeAlias = tuple[int, int, Label]
"""A variable, one of its levels, and a cluster that has it."""


class LevelMeans:
    """Figures for each level. They are zero for a level with no indicator, such as the baseline."""

    def __init__(
        self, moments: Moments, independent: Sequence[int], remaining: Sequence[int]
    ) -> None:
        gram, levels = moments.gram, moments.design.widest
        absorbed = set(independent)
        pairs = zip(levels, gram.squares(levels), strict=True)
        shares = np.array([[fmpq(1, weight) if j in absorbed else fmpq(0) for j, weight in pairs]])
        self.means: Fractions = gram.block([*remaining, gram.width - 1], levels) * shares
        """Of each remaining column and of y, by column and level."""
        self.reciprocals: Fractions = shares * gram.denominator
        """One row, with 1 over each level's weight. Times a row's weight, it adds to a leverage."""


def homes_of(data: Observations, numbers: bool = False) -> Iterator[Home]:
    """Each variable's levels, with the clusters that they lie in.

    One pair more than a variable has levels shows that it is not nested, so the rest are left out.
    With `numbers`, the rows in which a numeric variable is not zero count as its one level.
    """
    if (clusters := data.clusters) is None:
        return
    for variable, column in enumerate(data.table.columns):
        if isinstance(column, Levels):
            pairs, most = column.codes * len(clusters.levels) + clusters.codes, len(column.levels)
        elif numbers:
            cells = column.values if isinstance(column, Floats) else column.numerators
            pairs, most = clusters.codes[np.flatnonzero(cells)], 1
        else:
            continue
        for pair in np.unique(pairs)[: most + 1].tolist():
            yield (
                variable,
                pair // len(clusters.levels),
                clusters.levels[pair % len(clusters.levels)],
            )


def nested_variables(homes: Collection[Home]) -> list[int]:
    """The variables whose every level lies in one cluster."""
    counts = Counter(home[:2] for home in homes)
    return sorted({k for k, _ in counts} - {k for (k, _), count in counts.items() if count > 1})


def count_nested(solution: Solution, homes: Collection[Home]) -> int:
    """The rank of those variables, beyond the constant's."""
    spans = solution.moments.design.spans
    return (
        solution.of_columns([0, *(j for k in nested_variables(homes) for j in spans[k])]).rank - 1
    )


def alone_in_level(data: Observations, solution: Solution) -> Mask:
    """Which fitted rows are the only one of a level that has its own mean. Their leverage is 1.

    No ball decides that, and with many levels the solution in rationals is slow.
    """
    gram, levels = solution.moments.gram, data.design.widest
    fitted = sum(column in levels for column in solution.columns) + solution.has_intercept
    tied = solution.dependences.combinations.values()  # A constraint can hold a level's mean.
    if not levels or fitted < len(levels) or any(j in levels for own in tied for j in own):
        return np.zeros(len(data), dtype=bool)
    totals = gram.squares(levels)[level_codes(data, levels)]
    if data.weights is None:
        return np.asarray(totals == gram.denominator, dtype=bool)
    weights = data.weights.exact()
    own = weights.numerators.astype(object) * gram.denominator
    return np.asarray(totals * weights.denominator == own, dtype=bool)
