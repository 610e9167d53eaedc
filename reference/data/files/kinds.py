"""Whether a column holds numbers or levels, and how it writes them.

This is settled before any row is handed on, so every chunk of a file is read in the same way.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from reference.data.columns import Feature
from reference.data.files.block import Block
from reference.data.files.labels import Labels, labels_of, twins
from reference.data.files.notation import Notation, evident_mark, readings, shows_groups, unit
from reference.data.files.options import Mark, Reading, cell_message, option, quoted, tidy
from reference.errors import InputError

MAX_LEVELS = 10_000
"""Of one column. The survey holds no more values than this, so its memory is bounded too."""

_FEW_LEVELS = 20
"""Up to this many levels, a text column is taken for names only if no value at all repeats."""

_MONTH = r"(?:jan|feb|m[aä]r|apr|ma[iy]|jun|jul|aug|sep|o[ck]t|nov|de[cz])[a-z]{0,6}\.?"
_DATE = re.compile(
    r"(?:[a-z]{3,9},? )?(?:\d{1,4}([-/.]) ?\d\d?\1 ?\d{1,4}|\d\d?:\d\d"
    rf"|\d\d?\.?[- /]?{_MONTH}[- /]?\d\d|{_MONTH}[- /]\d\d?,? ?\d|\d{{4}}年).*"
    r"|(?:19|20)\d\d[-/](?:0[1-9]|1[0-2])|\d\d?/(?:19|20)\d\d",
    re.IGNORECASE,
)
_NEAR_NUMBER = re.compile(
    r"[^\w]{0,3}(?:[A-Z]{3} )?\d[\d.,'’\s]*+(?!(?:st|nd|rd|th)\b)\D{0,8}[23]?"  # (70), 12 kg, 5-
    r"|\D{1,8}\d++[.,]\d[\d.,]*"  # ca. 1.5
    r"|[-+]?(?i:inf|infinity|∞)"
)


@dataclass
class Sample:
    """What the survey has seen of one column."""

    name: str
    declared: Feature | None
    gaps: frozenset[str]
    is_feature: bool
    lines: dict[str, int] = field(default_factory=dict)
    """Each different cell, as written, and the first line that has it."""
    count: int = 0
    """Of the cells that are not missing."""

    def __post_init__(self) -> None:
        if self.declared:  # A declared level is a level, even if it is spelled NA.
            self.gaps = self.gaps.difference(self.declared.levels) | {""}

    def add(self, lines: Sequence[int], cells: Sequence[str]) -> None:
        counts = Counter(cells)
        if not counts.keys() <= self.lines.keys():
            for line, cell in zip(lines, cells, strict=True):
                self.lines.setdefault(cell, line)
        self.count += sum(count for cell, count in counts.items() if cell.strip() not in self.gaps)

    def values(self) -> dict[str, int]:
        """Each different value that is not missing, and the first line that has it."""
        found: dict[str, int] = {}
        for cell, line in self.lines.items():
            found.setdefault(tidy(cell), line)
        return {value: line for value, line in found.items() if value not in self.gaps}

    @property
    def ways_out(self) -> str:
        """What to add to a complaint about one of the column's cells."""
        if self.declared:
            return "\n  This column must hold numbers."
        leave = f"; to leave it out, {option('exclude', self.name)}" if self.is_feature else ""
        return f"\n  To take its values as levels, pass {option('nominal', self.name)}{leave}"

    @property
    def has_levels(self) -> bool:
        """Whether it is declared to."""
        return self.declared is not None and self.declared.kind != "quantitative"

    @property
    def has_numbers(self) -> bool:
        """Whether it has shown some, and nothing else."""
        return not self.has_levels and self.count > 0 and all(map(readings, self.values()))


def survey(
    blocks: Iterator[Block], samples: Mapping[int, Sample], reading: Reading, usual: Mark | None
) -> tuple[dict[int, Notation | Labels], list[str]]:
    """How to read each column, and a question about each of those that raise one.

    The first block settles a column of numbers that raise no doubt. Any other column is followed
    to the end of the file, or until it has more than `MAX_LEVELS` different cells.
    """
    unsettled, numeric = dict(samples), set[int]()
    for index, block in enumerate(blocks):
        has_marks = b"." in block.data or b"," in block.data
        for column, sample in unsettled.items():
            if has_marks or column not in numeric:  # Numbers are followed only for their marks.
                sample.add(block.lines, block.cells(column))
        if index == 0:
            numeric = {column for column, sample in samples.items() if sample.has_numbers}
            known = reading.decimal or _file_mark(samples.values(), None)
            for column in numeric:
                if _is_settled(samples[column].values(), known, usual):
                    del unsettled[column]
        unsettled = {c: s for c, s in unsettled.items() if len(s.lines) <= MAX_LEVELS}
        if not unsettled:
            break
    mark = _file_mark(samples.values(), usual)
    readers, doubts = {}, []
    for column, sample in samples.items():
        try:
            readers[column] = _decide(sample, reading, mark)
        except InputError as doubt:
            doubts.append(str(doubt))
    return readers, doubts


def _file_mark(samples: Iterable[Sample], usual: Mark | None) -> Mark | None:
    """The decimal mark on which all the columns of numbers that show one agree."""
    marks = {evident_mark(sample.values()) for sample in samples if sample.has_numbers} - {None}
    return usual if not marks else marks.pop() if len(marks) == 1 else None


def _is_settled(values: Collection[str], known: Mark | None, usual: Mark | None) -> bool:
    """Whether these numbers have a decimal mark to go by, and none of them has the other mark."""
    mark = evident_mark(values) or known or usual
    return mark is not None and not any(("," if mark == "point" else ".") in v for v in values)


def _decide(sample: Sample, reading: Reading, file_mark: Mark | None) -> Notation | Labels:
    values = sample.values()
    if sample.has_levels or (sample.declared is None and _is_text(sample, values)):
        return _labels(sample, values, reading.decimal or file_mark or evident_mark(values))
    mark = reading.decimal or evident_mark(values) or file_mark
    grouped = mark is not None and (reading.decimal is not None or shows_groups(values, mark))
    return Notation(mark, grouped, unit(next(filter(readings, values), "")), sample.gaps)


def _is_text(sample: Sample, values: dict[str, int]) -> bool:
    """Whether a column that nobody declared holds levels. If there is doubt, the user decides."""
    words = [value for value in values if not readings(value)]
    if not words:
        return False
    dates = [word for word in words if _DATE.fullmatch(word)]
    near = [word for word in words if _NEAR_NUMBER.fullmatch(word)]
    n_numbers = len(values) - len(words)
    # A third is enough, since a column of 0 and 1 has few different numbers to set against words.
    if 3 * len(dates) >= len(values):
        example, problem = dates[0], "is a date or a time, not a number"
    elif 3 * n_numbers >= len(values):
        return False  # Reading it as numbers names the first word.
    elif 3 * (n_numbers + len(near)) >= len(values):
        example, problem = near[0], "is not a plain number; write the numbers alone"
    elif len(values) == sample.count > 2:
        example, problem = words[0], "is one of text values that all differ, as names do"
    elif len(values) > max(_FEW_LEVELS, sample.count // 2):
        example, problem = words[0], "is one of text values that nearly all differ, as names do"
    elif pair := twins(values):
        example, problem = pair[1], f"is nearly {quoted(pair[0])}; spell them alike if they are one"
    else:
        return True
    raise InputError(cell_message(values[example], sample.name, example, problem) + sample.ways_out)


def _labels(sample: Sample, values: dict[str, int], mark: Mark | None) -> Labels:
    if len(sample.lines) > MAX_LEVELS:
        raise InputError(
            f"column {quoted(sample.name)} is past the limit of {MAX_LEVELS:,} levels; "
            f"leave it out with {option('exclude', sample.name)}"
        )
    return labels_of(sample.declared or Feature(sample.name, "nominal"), sample.lines, values, mark)
