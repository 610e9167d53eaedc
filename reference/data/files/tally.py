"""What a pass over a file's rows adds up: the missing values, and the numbers themselves."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from reference.data.columns import Column, Levels
from reference.data.files.decimals import Decimals
from reference.data.files.doubts import Doubt, Options
from reference.data.files.options import listing, quoted
from reference.data.files.selection import Sample, TableRequest
from reference.exact.integers import Mask

_LEAST_TERMS, _AGREEMENT = 3, 1e-12
"""With fewer terms, 0, 1, 2, 3 would end in a total. A spreadsheet's sum has some 15 digits."""


def incomplete(columns: Mapping[Sample, Column | Decimals]) -> Mask:
    """Which rows lack a value that the model needs."""
    return np.asarray(np.any([c.missing for s, c in columns.items() if s.is_needed], axis=0))


@dataclass
class Tally:
    """The rows so far, and those that lack a value."""

    n_rows: int = 0
    n_incomplete: int = 0
    n_unusable: int = 0
    """Those that lack a target, a weight or a group, and so are lost whatever the features."""
    n_missing: Counter[Sample] = field(default_factory=Counter)
    first_lines: dict[Sample, int] = field(default_factory=dict)
    """Where each column is first missing."""

    def add(self, lines: Sequence[int], columns: Mapping[Sample, Decimals | Levels]) -> None:
        gappy = {sample: column for sample, column in columns.items() if column.missing.any()}
        self.n_rows += len(lines)
        self.n_incomplete += int(incomplete(gappy).sum())
        self.n_unusable += int(
            incomplete({s: gappy[s] for s in gappy if s.role != "feature"}).sum()
        )
        for sample, column in gappy.items():
            self.n_missing[sample] += int(column.missing.sum())
            self.first_lines.setdefault(sample, lines[int(column.missing.argmax())])

    @property
    def lacking(self) -> str:
        """The number of incomplete rows, and how many of them lack each column."""
        each = [
            f"{n:,} in {quoted(s.name)}" for s, n in self.n_missing.most_common() if s.is_needed
        ]
        return f"{self.n_incomplete:,} ({listing(each)})"

    def doubts(self, n_features: int, request: TableRequest) -> Iterator[Doubt]:
        """The advice: to drop the incomplete rows or, if they are most, the emptiest columns."""
        n_rows, counts, drop = self.n_rows, self.n_missing, {"drop_missing": True}
        features = [s for s, _ in counts.most_common() if s.is_needed and s.role == "feature"]
        is_wasteful = 2 * (self.n_incomplete - self.n_unusable) > n_rows - self.n_unusable
        emptiest = [s for s in features if 2 * counts[s] > n_rows + self.n_unusable]
        spared = (emptiest or features[:1])[: n_features - 1]
        if is_wasteful and spared and not request.get("schema"):
            for s in spared:
                way: Options = {"formula": ...} if s.name in request.get("named", ()) else {}
                problem = (
                    f"column {quoted(s.name)} has no value in {counts[s]:,} of {n_rows:,} rows, "
                    f"which leaves only {n_rows - self.n_incomplete:,} complete"
                )
                yield Doubt(problem, way or s.leaving_out[0], drop)
        else:
            s = min((s for s in counts if s.is_needed), key=self.first_lines.__getitem__)
            more = f"; of {n_rows:,} rows, {self.lacking} lack one" * (self.n_incomplete > 1)
            place = f"line {self.first_lines[s]}, column {quoted(s.name)}"
            ways = ({"leave_blank": True}, drop) if "leave_blank" in request else (drop,)
            yield Doubt(f"{place}: the value is missing{more}", *ways)


class RunningSums:
    """Notices a last row that is the sum of the others, though nothing labels it so."""

    def __init__(self, n_columns: int) -> None:
        self.sums, self.terms, self.last = np.zeros((3, n_columns))

    @np.errstate(all="ignore")
    def add(self, columns: Iterable[Decimals | Levels]) -> None:
        """A column with a negative number gets the sum NaN, since chance could meet its sum."""
        for index, column in enumerate(columns):
            if isinstance(column, Levels) or np.isnan(self.sums[index]) or column.negative.any():
                values = np.array([np.nan])
            else:
                values = np.minimum(column.digits, 1e300).astype(float) * 10.0**column.powers
            self.sums[index] += values.sum()
            self.terms[index] += np.count_nonzero(values)
            self.last[index] = -1 if column.missing[-1] else values[-1]

    @np.errstate(all="ignore")
    def end_in_totals(self) -> bool:
        """Whether most of the last row's numbers are sums: two, or one beside an empty cell."""
        agrees = abs(self.sums / self.last - 2) < 2 * _AGREEMENT
        n_sums = np.count_nonzero(agrees & (self.terms > _LEAST_TERMS))
        return bool(2 * n_sums >= sum(self.last >= 0) and n_sums + any(self.last < 0) >= 2)
