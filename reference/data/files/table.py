"""A table in a file: which columns are used, and their rows whole or in chunks."""

import os
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain, repeat
from typing import TypeAlias

import numpy as np

from reference.data.columns import Levels, Schema, Table
from reference.data.files.block import Block
from reference.data.files.dataset import Dataset
from reference.data.files.decimals import Decimals
from reference.data.files.kinds import Sample, survey
from reference.data.files.labels import Labels
from reference.data.files.layout import find_layout
from reference.data.files.notation import BadCell, Notation
from reference.data.files.options import Reading, cell_message, listing, quoted
from reference.data.files.rows import RunningSums, blocks, refuse_nameless
from reference.data.files.selection import Roles, select
from reference.data.files.source import Source, rereadable
from reference.data.files.text import text_source
from reference.data.files.workbook import SIGNATURES, workbook_source
from reference.errors import InputError

Progress: TypeAlias = Callable[[int, int], None]

_Columns: TypeAlias = dict[int, Decimals | Levels]

_FIRST_ROWS, _FIRST_CELLS = 5, 2_000
"""These settle most columns' kinds, and are looked at one by one."""

_CHUNK_ROWS, _CHUNK_CELLS = 100, 50_000
"""Enough to spread the cost of each NumPy call, and few enough to take only some megabytes."""


class TableFile:
    """An open file whose header and kinds of column are known. `open_table` makes one."""

    def __init__(
        self, name: str, source: Source, reading: Reading, roles: Roles, progress: Progress | None
    ) -> None:
        self.name, self._source, self._reading, self._progress = name, source, reading, progress
        self.n_rows = 0
        """Those handed on so far."""
        self._has_model = roles.schema is not None
        self.layout = layout = find_layout(source, reading, roles.names(reading))
        self._chosen = chosen = select(layout, reading, roles)
        self._samples = {
            c: Sample(layout.names[c], chosen.declared.get(c), reading.gaps, c in chosen.features)
            for c in chosen.used
        }
        self._chunk_rows = max(_CHUNK_ROWS, _CHUNK_CELLS // len(layout.names))
        first_rows = max(_FIRST_ROWS, _FIRST_CELLS // len(layout.names))
        sizes = chain([first_rows], repeat(self._chunk_rows))
        self._readers = survey(self._blocks(sizes), self._samples, reading, source.usual_mark)

    def chunks(self, rows: int | None = None) -> Iterator[Dataset]:
        """The table, some rows at a time. Every chunk has the same kinds and levels."""
        return (chunk for chunk, _ in self.chunks_with_text(rows))

    def chunks_with_text(self, rows: int | None = None) -> Iterator[tuple[Dataset, Block]]:
        """Each chunk, and its rows as they are written."""
        return ((self._dataset(b.lines, columns), b) for b, columns in self._parsed(rows))

    def read(self) -> Dataset:
        """The whole table."""
        lines, pieces = zip(*((b.lines, columns) for b, columns in self._parsed(None)), strict=True)
        columns = {c: _joined([piece.pop(c) for piece in pieces]) for c in self._readers}
        return replace(self._dataset([*chain(*lines)], columns), remarks=self.remarks)

    @property
    def remarks(self) -> tuple[str, ...]:
        """What has been read: the encoding, the rows, and each column's kind."""
        layout, kinds = self.layout, dict[str, list[str]]()
        for column, reader in self._readers.items():
            kind, detail = _described(reader)
            kinds.setdefault(kind, []).append(quoted(layout.names[column]) + detail)
        unused = [quoted(n) for c, n in enumerate(layout.names) if n and c not in self._readers]
        kinds["not used"] = ["the row names"] * (layout.row_names is not None) + unused
        kinds["taken for a title"] = [f"line {line}" for line in layout.title]
        rows = f"{self.n_rows:,} row{'s' * (self.n_rows != 1)}"
        return (
            f"Read {rows} from {self.name} ({self._source.description}).",
            *(f"  {kind}: {listing(items)}" for kind, items in kinds.items() if items),
        )

    def _blocks(self, sizes: Iterator[int]) -> Iterator[Block]:
        for block in blocks(self._source, self._reading, self.layout, sizes):
            if not (self._has_model or self._reading.columns):
                refuse_nameless(block, self.layout)
            yield block
            if self._progress:
                self._progress(*self._source.position())

    def _parsed(self, rows: int | None) -> Iterator[tuple[Block, _Columns]]:
        self.n_rows, sums = 0, RunningSums()
        with _about(self.name):
            for block in self._blocks(repeat(rows or self._chunk_rows)):
                columns = {column: self._column(block, column) for column in self._readers}
                sums.add(columns)
                self.n_rows += len(block.lines)
                yield block, columns
            if not self.n_rows:
                raise InputError("there are no rows below the header")
            if sums.end_in_totals() and not (self._has_model or self._reading.keep_totals):
                line = block.lines[-1]
                raise InputError(
                    f"line {line} looks like a totals row: it holds the sums of the rows above. "
                    f"Leave it out with --skip {line}; if it is data, pass --keep-totals"
                )

    def _column(self, block: Block, column: int) -> Decimals | Levels:
        try:
            values = self._readers[column].read(block, column)
            if column == self._chosen.weights and isinstance(values, Decimals):
                for row in np.flatnonzero(values.negative & (values.digits > 0))[:1].tolist():
                    raise BadCell(row, "is negative, which a weight cannot be")
        except BadCell as bad:
            sample = self._samples[column]
            line, cell = block.lines[bad.row], block.cells(column)[bad.row]
            message = cell_message(line, sample.name, cell, str(bad))
            if not (self.n_rows or bad.row):  # where a row of units would stand
                message += f"; if the line is not data, --skip {line}"
            raise InputError(message + sample.ways_out) from None
        return values

    def _dataset(self, lines: Sequence[int], parsed: _Columns) -> Dataset:
        columns = {c: v.exact() if isinstance(v, Decimals) else v for c, v in parsed.items()}
        features, roles = self._chosen.features, (self._chosen.target, self._chosen.weights)
        X = Table(tuple(columns[c] for c in features), tuple(features.values()), len(lines))
        y, weights = (None if column is None else columns[column] for column in roles)
        target, weighing = (None if c is None else self.layout.names[c] for c in roles)
        return Dataset(X, y, weights, np.array(lines, dtype=np.intp), self.name, target, weighing)


@contextmanager
def open_table(
    path: str | os.PathLike[str],
    reading: Reading | None = None,
    *,
    target: str | None = None,
    weights: str | None = None,
    numeric: Collection[str] = (),
    schema: Schema | None = None,
    progress: Progress | None = None,
) -> Iterator[TableFile]:
    """Open a CSV or TSV file, a workbook, or standard input if the path is "-".

    The features are the columns other than `target` and `weights`, unless `reading` chooses them,
    or a model's `schema` does and gives their kinds. `numeric` names columns that must be numbers.
    """
    name = "standard input" if os.fspath(path) == "-" else os.fspath(path)
    reading, roles = reading or Reading(), Roles(target, weights, numeric, schema)
    with rereadable(path) as stream:
        with _about(name):
            is_workbook = stream.read(len(SIGNATURES[0])) in SIGNATURES
            stream.seek(0)
            if is_workbook:
                source = workbook_source(stream, reading, roles.names(reading))
            else:
                source = text_source(stream, reading)
            file = TableFile(name, source, reading, roles, progress)
        yield file


def read_table(
    path: str | os.PathLike[str],
    reading: Reading | None = None,
    *,
    target: str | None = None,
    weights: str | None = None,
    numeric: Collection[str] = (),
    progress: Progress | None = None,
) -> Dataset:
    """The whole table in a file, read as `open_table` reads it."""
    with open_table(
        path, reading, target=target, weights=weights, numeric=numeric, progress=progress
    ) as file:
        return file.read()


@contextmanager
def _about(name: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{name}: {error}") from None


def _joined(pieces: Sequence[Decimals | Levels]) -> Decimals | Levels:
    if levels := [piece for piece in pieces if isinstance(piece, Levels)]:
        return replace(levels[0], codes=np.concatenate([piece.codes for piece in levels]))
    return Decimals.joined([piece for piece in pieces if isinstance(piece, Decimals)])


def _described(reader: Notation | Labels) -> tuple[str, str]:
    if isinstance(reader, Labels):
        count = f" ({len(reader.levels):,} level{'s' * (len(reader.levels) != 1)})"
        return "ordinal" if reader.ordered else "nominal", count
    detail = " (percent, divided by 100)" if reader.unit == "%" else f" ({reader.unit})"
    return "numbers" + " with decimal commas" * (reader.mark == "comma"), detail * bool(reader.unit)
