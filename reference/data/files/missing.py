"""The rows that lack a value which the model needs, and how best to do without it."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from reference.data.files.doubts import Doubt, Options
from reference.data.files.options import listing, quoted
from reference.data.files.selection import Sample, TableRequest
from reference.exact.integers import Mask

_DROP: Options = {"drop_missing": True}


@dataclass
class IncompleteRows:
    """A tally over a file's blocks."""

    count: int = 0
    unusable: int = 0
    """Those that lack a target, a weight or a group, and so are lost whatever the features."""
    by_column: Counter[Sample] = field(default_factory=Counter)
    first_lines: dict[Sample, int] = field(default_factory=dict)

    def add(self, lines: Sequence[int], missing: Mapping[Sample, Mask]) -> None:
        """Take in where each column that the model needs is missing."""
        rows, unusable = np.zeros((2, len(lines)), dtype=bool)
        for sample, mask in missing.items():
            if mask.any():
                self.by_column[sample] += int(np.count_nonzero(mask))
                self.first_lines.setdefault(sample, lines[int(mask.argmax())])
                rows |= mask
                unusable |= mask & (sample.role != "feature")
        self.count += int(np.count_nonzero(rows))
        self.unusable += int(np.count_nonzero(unusable))

    def __str__(self) -> str:
        each = [f"{count:,} in {quoted(s.name)}" for s, count in self.by_column.most_common()]
        return f"{self.count:,} ({listing(each)})"

    def doubts(self, n_rows: int, n_features: int, request: TableRequest) -> Iterator[Doubt]:
        """The advice: to drop the rows or, if that is most of them, the emptiest columns."""
        features = [s for s, _ in self.by_column.most_common() if s.role == "feature"]
        is_wasteful = 2 * (self.count - self.unusable) > n_rows - self.unusable
        emptiest = [s for s in features if 2 * self.by_column[s] > n_rows + self.unusable]
        spared = (emptiest or features[:1])[: n_features - 1]
        if is_wasteful and spared and not request.get("schema"):
            for s in spared:
                way: Options = {"formula": ...} if s.name in request.get("named", ()) else {}
                problem = f"column {quoted(s.name)} has no value in {self.by_column[s]:,} of "
                problem += f"{n_rows:,} rows, which leaves only {n_rows - self.count:,} complete"
                yield Doubt(problem, way or s.leaving_out[0], _DROP)
        else:
            sample = min(self.first_lines, key=self.first_lines.__getitem__)
            problem = f"line {self.first_lines[sample]}, column {quoted(sample.name)}: the value "
            problem += "is missing" + f"; of {n_rows:,} rows, {self} lack one" * (self.count > 1)
            yield Doubt(problem, _DROP)
