"""What the reader hands on: features, target and weights, with the line of each row."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from reference.data.columns import Column, Table
from reference.data.files.options import option, quoted
from reference.errors import InputError
from reference.exact.integers import IndexArray, Mask


@dataclass(frozen=True, eq=False)
class Dataset:
    """A file's rows, or one chunk of them."""

    X: Table
    y: Column | None
    weights: Column | None
    lines: IndexArray
    file: str
    target: str | None
    weights_name: str | None
    remarks: tuple[str, ...] = ()
    """What was read, for the user. A chunk has none."""
    units: Mapping[str, str] = field(default_factory=dict)
    """The percent or currency sign of each column that has one. A chunk has none."""

    def complete(self, *, drop: bool = False, features: bool = True) -> "Dataset":
        """Refuse the first missing cell, or `drop` the rows that have one.

        Without `features`, only the target and the weights must be present.
        """
        named = [(self.target, self.y), (self.weights_name, self.weights)]
        named += zip(self.X.names, self.X.columns, strict=True) if features else ()
        gaps = {str(name): column.missing for name, column in named if column is not None}
        incomplete = np.logical_or.reduce([np.zeros(len(self.lines), dtype=bool), *gaps.values()])
        if not incomplete.any():
            return self
        if not drop:
            row = incomplete.argmax()
            name = next(name for name, missing in gaps.items() if missing[row])
            place = f"{self.file}: line {self.lines[row]}, column {quoted(name)}"
            if name in self.X.names and len(self.lines) > 1 and gaps[name].all():
                raise InputError(
                    f"{place}: the value is missing, as are those below it; "
                    f"{option('exclude', name)} leaves the column out"
                )
            raise InputError(f"{place}: the value is missing")
        return self.take(~incomplete)

    def take(self, rows: Mask) -> "Dataset":
        y, weights = (None if c is None else c.take(rows) for c in (self.y, self.weights))
        return replace(self, X=self.X.take(rows), y=y, weights=weights, lines=self.lines[rows])
