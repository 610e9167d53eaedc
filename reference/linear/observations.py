"""The checked rows of a linear model, and the columns of their design matrix."""

from collections import Counter
from dataclasses import dataclass, replace

import numpy as np

from reference.data.columns import Levels, Numbers, Rationals, Rows, Schema, Table
from reference.data.deferred import cells_of
from reference.data.inputs import as_labels, as_numbers, as_weights, require_complete
from reference.exact.integers import Mask
from reference.linear.terms import Design

_NO_DESIGN = Design(Schema((), named=False))


@dataclass(frozen=True)
class Dropped:
    """How many rows were left out for a missing value, and how many of them lack each column."""

    n_rows: int
    by_column: Counter[str]

    def __add__(self, other: "Dropped") -> "Dropped":
        return Dropped(self.n_rows + other.n_rows, self.by_column + other.by_column)


@dataclass(frozen=True, eq=False)
class Observations:
    """Rows with no missing cell, no unknown level and no weight of zero."""

    design: Design
    table: Table
    """The cells of `design.variables`."""
    target: Numbers
    weights: Numbers | None = None
    clusters: Levels | None = None
    kept: Mask | None = None
    """Which of the user's rows these are, if some were left out."""
    given: Table | None = None
    """The user's own cells, if a formula has built the variables from them."""
    offset: Numbers | None = None
    """What a formula adds to each prediction. `target` has had it taken off."""
    dropped: Dropped | None = None
    """None unless rows with a missing value were to be left out."""

    def __len__(self) -> int:
        return self.table.n_rows

    def take(self, rows: Rows) -> "Observations":
        weights = None if self.weights is None else self.weights.take(rows)
        clusters = None if self.clusters is None else self.clusters.take(rows)
        table, target = self.table.take(rows), self.target.take(rows)
        offset = None if self.offset is None else self.offset.take(rows)
        return Observations(self.design, table, target, weights, clusters, offset=offset)

    def column(self, index: int) -> Numbers:
        """A column of the design matrix Z = [1, terms, y], exactly."""
        if index == self.design.width - 1:
            return self.target
        if index == 0:
            return Rationals.indicator(np.ones(len(self), dtype=bool))
        term = self.design.terms[index - 1]
        if isinstance(variable := self.table.columns[term.feature], Levels):
            return Rationals.indicator(variable.codes == term.code)
        if term.power == 1:
            return variable
        base = variable.exact()
        powers = base.numerators.astype(object) ** term.power
        return Rationals(powers, base.denominator**term.power, base.missing)


def complete_rows(
    table: Table,
    y: object,
    weights: object,
    clusters: object,
    decimals: bool,
    drop_missing: bool | None,
) -> Observations:
    """The rows of positive weight with no missing value, under a design still to be chosen."""
    n_rows = table.n_rows
    target = as_numbers(y, "y", n_rows, decimals=decimals)
    counts = None if weights is None else as_weights(weights, n_rows, decimals=decimals)
    groups = None if clusters is None else as_labels(clusters, "clusters", n_rows)
    keep = np.ones(n_rows, dtype=bool) if counts is None else cells_of(counts) != 0
    advice = "" if drop_missing is None else "; drop_missing=True leaves out such rows"
    complete, by_column = keep.copy(), Counter[str]()
    searched = table.columns if table.has_missing() else ()  # One pass clears a matrix.
    features = [(table.place(index), column) for index, column in enumerate(searched)]
    for place, column in [*features, ("y", target), ("clusters", groups)]:
        if column is not None and drop_missing:
            complete &= ~column.missing
            by_column[str(place)] = int((keep & column.missing).sum())
        elif column is not None:
            require_complete(column, place, advice, among=keep)
    rows = Observations(_NO_DESIGN, table, target, counts, groups)
    rows = rows if complete.all() else replace(rows.take(complete), kept=complete)
    dropped = Dropped(int(keep.sum()) - len(rows), +by_column) if drop_missing else None
    return replace(rows, dropped=dropped)
