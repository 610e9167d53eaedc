"""Where the table stands among a file's rows: its header and its row names."""

from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

from reference.data.files.notation import readings
from reference.data.files.options import Reading, listing, quoted, tidy
from reference.data.files.source import SEPARATOR, Source, unskipped
from reference.errors import InputError

MAX_COLUMNS = 20_000
"""More than a spreadsheet can hold."""

HEAD_ROWS = 100
"""The header is sought among this many rows."""

_UNNAMED = ("", "Unnamed: 0")
"""The heading of row names; pandas writes the second when it saves such a file again."""


@dataclass(frozen=True)
class Layout:
    """The names over a table. A column with no name has the empty one."""

    names: tuple[str, ...]
    line: int
    """The header's line, or 0 if the names were given."""
    title: tuple[int, ...] = ()
    """The lines above the header that are not blank."""
    row_names: int | None = None
    """The column of row numbers or names, if there is one."""

    def find(self, name: str) -> int:
        """The one column that a name means."""
        column, *others = self.find_all(name)
        if others:
            raise InputError(
                f"{self._place} repeats the column name {quoted(name)}; {self.renaming}"
            )
        return column

    def find_all(self, name: str) -> list[int]:
        """The columns that a name means: in its own letter case, or else in any."""
        self.require([name])
        wanted = tidy(name)
        alike = self._by_folded_name[wanted.casefold()]
        return [column for column in alike if self.names[column] == wanted] or alike

    def require(self, wanted: Iterable[str], why: str = "") -> None:
        """Refuse all the names that mean no column."""
        absent = [quoted(n) for n in wanted if tidy(n).casefold() not in self._by_folded_name]
        if not absent:
            return
        names = listing([quoted(own) for own in self.names if own])
        advice = ". If that is not the header, see --skip, --names, --delimiter and --sheet"
        raise InputError(
            f"there {'are no columns' if absent[1:] else 'is no column'} {listing(absent)}{why}; "
            f"{self._place} has {names}" + (advice if self.line else "")
        )

    @cached_property
    def _by_folded_name(self) -> dict[str, list[int]]:
        columns: dict[str, list[int]] = {}
        for column, name in enumerate(self.names):
            if name:
                columns.setdefault(name.casefold(), []).append(column)
        return columns

    @property
    def _place(self) -> str:
        return f"line {self.line}" if self.line else "--names"

    @property
    def renaming(self) -> str:
        """How to give other names."""
        skip = f"--skip 1-{self.line} " if self.line else ""
        return f"give each column a name of its own with {skip}--names A,B,..."


def find_layout(source: Source, reading: Reading, wanted: Collection[str]) -> Layout:
    """The header, what stands above it, and the row names. It should have the `wanted` names."""
    if reading.names:
        return Layout(tuple(map(tidy, reading.names)), 0)
    filled_rows = (row for row in unskipped(source, reading) if row[1].strip())
    head = [(line, _cells(record)) for line, record in islice(filled_rows, HEAD_ROWS)]
    if not head:
        raise InputError("there is no table: the file is empty")
    start = _header_index([cells for _, cells in head], wanted)
    line, names = head[start]
    body = [cells for _, cells in head[start + 1 :]]
    if len(names) > MAX_COLUMNS:
        raise InputError(f"line {line} is past the limit of {MAX_COLUMNS:,} columns")
    numbers = [name for name in names if readings(name)]
    counting = numbers == [str(index) for index in range(len(numbers))]  # pandas's default names
    if 2 * len(numbers) > sum(map(bool, names)) and not counting and not has_names(names, wanted):
        raise InputError(
            f"line {line} has numbers where the header should be; "
            "name the columns with --names A,B,..."
        )
    if _lacks_row_name(names, body):
        names = ["", *names]
    row_names = _row_names(names, body)
    if row_names is not None:
        names[row_names] = ""
    return Layout(tuple(names), line, tuple(above for above, _ in head[:start]), row_names)


def has_names(cells: Iterable[str], wanted: Collection[str]) -> bool:
    """Whether a row has every wanted name, in any letter case."""
    folded = {tidy(cell).casefold() for cell in cells}
    return bool(wanted) and all(tidy(name).casefold() in folded for name in wanted)


def _header_index(head: list[list[str]], wanted: Collection[str]) -> int:
    """The row of words that has the wanted names, or else the first row that is no title."""
    named = [cells for cells in head if has_names(cells, wanted)]
    # A name that stands in rows that differ is a value, as a class is in --target setosa.
    if named and _is_words(named[0]) and all(cells == named[0] for cells in named):
        return head.index(named[0])
    # The lower rows are data, however long the title is. They show where the columns are.
    lower = head[len(head) // 2 :]
    width = Counter(map(len, lower)).most_common(1)[0][0]
    filled = Counter(index for cells in lower for index, cell in enumerate(cells) if cell)
    occupied = sum(2 * count >= len(lower) for count in filled.values())

    def is_title(index: int) -> bool:
        cells, below = head[index], head[min(index + 1, len(head) - 1)]
        if len(cells) < width and _is_words(below):
            return True
        count = sum(map(bool, cells))
        return 2 * count <= occupied and not (count == 1 == occupied - 1 and not cells[0])

    return min(range(len(head)), key=is_title)


def _cells(record: str) -> list[str]:
    return [*map(tidy, record.split(SEPARATOR, MAX_COLUMNS))]


def _is_words(cells: list[str]) -> bool:
    return not any(map(readings, cells))


def _lacks_row_name(names: list[str], body: list[list[str]]) -> bool:
    """Whether the header is one cell short, over row names, as R's `write.table` leaves it."""
    if {len(cells) for cells in body} != {len(names) + 1} or not any(row[-1] for row in body):
        return False
    first = [cells[0] for cells in body]
    counted = [str(number) for number in range(1, len(body) + 1)]
    return len(body) > 1 and (
        first == counted or (_is_words(first) and len({*first}) == len(first))
    )


def _row_names(names: list[str], body: list[list[str]]) -> int | None:
    """The first column that holds anything, if it has no name and could number or name the rows."""
    for index, name in enumerate(names):
        if name not in _UNNAMED:
            break
        if values := [cells[index] for cells in body if cells[index:] and cells[index]]:
            return (
                index if all(value.isdigit() or not readings(value) for value in values) else None
            )
    return None
