"""Where the table stands among a file's rows: its header and its row names."""

from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

from reference.data.files.doubts import Doubt, Options
from reference.data.files.notation import readings
from reference.data.files.options import SEPARATOR, Reading, listing, quoted, unquoted
from reference.data.files.source import NumberedRow

MAX_FILE_COLUMNS, HEAD_ROWS = 20_000, 100
"""More columns than a spreadsheet can hold, and the rows among which the header is sought."""

_UNNAMED = ("", "Unnamed: 0")
"""The heading of row names; pandas writes the second when it saves such a file again."""


@dataclass(frozen=True)
class TableLayout:
    """The names over a table. A column with no name has the empty one."""

    names: tuple[str, ...]
    line: int
    """The last line above the data: the header's or a title's, or 0 if there is none."""
    title: tuple[int, ...] = ()
    """The lines above the header that are not blank."""
    row_names: int | None = None
    """The column of row numbers or names, if there is one."""
    has_header: bool = True

    def find(self, name: str) -> int:
        """The one column that a name means."""
        column, *others = self.find_all(name)
        if others:
            raise Doubt(f"{self._place} repeats the column name {quoted(name)}", self.renaming)
        return column

    def find_all(self, name: str) -> list[int]:
        """The columns that a name means: in its own letter case, or else in any."""
        self.require([name])
        wanted = unquoted(name)
        alike = self._by_folded_name[wanted.casefold()]
        return [column for column in alike if self.names[column] == wanted] or alike

    def require(self, wanted: Iterable[str], why: str = "", *choices: Options) -> None:
        """Refuse all the names that mean no column."""
        absent = [quoted(n) for n in wanted if unquoted(n).casefold() not in self._by_folded_name]
        if absent:
            names = listing([quoted(own) for own in self.names if own])
            there = "there are no columns" if absent[1:] else "there is no column"
            raise Doubt(f"{there} {listing(absent)}{why}; {self._place} has {names}", *choices)

    @cached_property
    def _by_folded_name(self) -> dict[str, list[int]]:
        columns: dict[str, list[int]] = {}
        for column, name in enumerate(self.names):
            if name:
                columns.setdefault(name.casefold(), []).append(column)
        return columns

    @property
    def _place(self) -> str:
        return f"line {self.line}" if self.has_header else "the table"

    @property
    def renaming(self) -> Options:
        """The options that give each column a name of its own."""
        names = [
            name if name not in ("", *self.names[:c]) or c == self.row_names else f"V{c + 1}"
            for c, name in enumerate(self.names)
        ]
        return {"names": names, "skip": [f"1-{self.line}"]} if self.has_header else {"names": ...}


def find_layout(
    source: Iterable[NumberedRow], reading: Reading, wanted: Collection[str], is_typed: bool
) -> TableLayout:
    """The header, what stands above it, and the row names. It should have the `wanted` names.

    A file that states its columns' types has stated their names too, in the first row.
    """
    if given := tuple(map(unquoted, reading.names)):
        return TableLayout(given, 0, row_names=None if given[0] else 0, has_header=False)
    if not (head := dict(islice((row for row in source if row[1].strip()), HEAD_ROWS))):
        raise Doubt("there is no table: the file is empty")
    rows = [[*map(unquoted, record.split(SEPARATOR, MAX_FILE_COLUMNS))] for record in head.values()]
    lines = tuple(head)
    if max(map(len, rows)) > MAX_FILE_COLUMNS:
        raise Doubt(f"the table is past the limit of {MAX_FILE_COLUMNS:,} columns")
    if reading.no_header:
        start = next((index for index, cells in enumerate(rows) if cells[1:]), 0)
        given = tuple(f"V{column + 1}" for column in range(len(rows[len(rows) // 2])))
        return TableLayout(given, lines[start] - 1, lines[:start], has_header=False)
    start = 0 if is_typed else _header_index(rows, wanted)
    names, body = rows[start], rows[start + 1 :]
    if not is_typed and _is_data(names, body, wanted):
        problem = f"line {lines[start]} has values where the header should be"
        raise Doubt(problem, {"no_header": True}, {"names": ...})
    if names[0] == "#" and {*map(len, body)} == {len(names) - 1}:  # as NumPy's savetxt writes it
        names = names[1:]
    if _lacks_row_name(names, body):
        names = ["", *names]
    row_names = _row_names(names, body)
    if row_names is not None:
        names[row_names] = ""
    return TableLayout(tuple(names), lines[start], lines[:start], row_names)


def has_names(cells: Iterable[str], wanted: Collection[str]) -> bool:
    """Whether a row has every wanted name, in any letter case."""
    folded = {unquoted(cell).casefold() for cell in cells}
    return bool(wanted) and all(unquoted(name).casefold() in folded for name in wanted)


def is_count(cells: list[str]) -> bool:
    """Whether they are 0, 1, 2, … or 1, 2, 3, …"""
    return any(cells == [*map(str, range(start, start + len(cells)))] for start in (0, 1))


def _header_index(head: list[list[str]], wanted: Collection[str]) -> int:
    """The row of words that has the wanted names, or else the first row that is no title."""
    named = [cells for cells in head if has_names(cells, wanted)]
    # A name that stands in rows that differ is a value, as a class is in --target setosa.
    if named and not any(map(readings, named[0])) and all(cells == named[0] for cells in named):
        return head.index(named[0])
    # The lower rows are data, however long the title is. They show where the columns are.
    lower = head[len(head) // 2 :]
    width = Counter(map(len, lower)).most_common(1)[0][0]
    filled = Counter(index for cells in lower for index, cell in enumerate(cells) if cell)
    occupied = sum(2 * count >= len(lower) for count in filled.values())

    def is_title(index: int) -> bool:
        cells, below = head[index], head[min(index + 1, len(head) - 1)]
        count = sum(map(bool, cells))
        is_sparse = 2 * count <= occupied and not (count == 1 == occupied - 1 and not cells[0])
        return is_sparse or (len(cells) < width and not any(map(readings, below)))

    return min(range(len(head)), key=is_title)


def _is_data(names: list[str], body: list[list[str]], wanted: Collection[str]) -> bool:
    """Whether most of a header's cells are numbers, or come again in their columns.

    It is still a header if its numbers count from 0, as pandas's default names do, or if it has the
    wanted names and none of its cells comes again.
    """
    others = [cells for cells in body if cells != names and len(cells) == len(names)]
    again = {name for c, name in enumerate(names) if name and any(r[c] == name for r in others)}
    numbers = [name for name in names if readings(name)]
    counts = numbers and numbers == [*map(str, range(len(numbers)))] and again <= {*numbers}
    if counts or (has_names(names, wanted) and not again):
        return False
    return 2 * sum(name in again or bool(readings(name)) for name in names) > sum(map(bool, names))


def _lacks_row_name(names: list[str], body: list[list[str]]) -> bool:
    """Whether the header is one cell short, over row names, as R and pandas print a table."""
    if {len(cells) for cells in body} != {len(names) + 1} or not any(row[-1] for row in body):
        return False
    first = [cells[0] for cells in body]
    are_names = not any(map(readings, first)) and len({*first}) == len(first)
    return len(body) > 1 and (are_names or is_count(first))


def _row_names(names: list[str], body: list[list[str]]) -> int | None:
    """The first column that holds anything, if it has no name and could number or name the rows."""
    for index, name in enumerate(names):
        if name not in _UNNAMED:
            break
        if values := [cells[index] for cells in body if cells[index:] and cells[index]]:
            return index if all(v.isdigit() or not readings(v) for v in values) else None
    return None
