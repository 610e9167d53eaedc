"""A table in a file: which columns are used, and their rows whole or in chunks."""

import os
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain, islice, repeat, tee
from typing import TypeAlias

import numpy as np

from reference.data.columns import Levels, Schema, Table
from reference.data.files.block import Block
from reference.data.files.dataset import Dataset
from reference.data.files.decimals import Decimals
from reference.data.files.kinds import Sample, survey
from reference.data.files.layout import find_layout
from reference.data.files.notation import BadCell, Notation, evident_mark
from reference.data.files.options import Mark, Reading, cell_message, listing, option, quoted
from reference.data.files.remarks import change_of_unit, described
from reference.data.files.rows import RunningSums, blocks, refuse_nameless
from reference.data.files.selection import Roles, select
from reference.data.files.source import SEPARATOR, Source, rereadable
from reference.data.files.text import text_source
from reference.data.files.workbook import SIGNATURES, workbook_source
from reference.errors import InputError

Progress: TypeAlias = Callable[[int, int], None]

_Columns: TypeAlias = dict[int, Decimals | Levels]

_FIRST_ROWS, _FIRST_CELLS = 5, 2_000
"""These settle most columns' kinds, and are looked at one by one."""

_CHUNK_ROWS, _CHUNK_CELLS = 100, 50_000
"""Enough to spread the cost of each NumPy call, and few enough to take only some megabytes."""

_DOUBTS_SHOWN = 10

_UNCALCULATED = "a formula has no value until a spreadsheet program has saved the workbook"


class TableFile:
    """An open file whose header and kinds of column are known. `open_table` makes one."""

    def __init__(
        self,
        name: str,
        source: Source,
        reading: Reading,
        roles: Roles,
        progress: Progress | None,
        whole: bool,
    ) -> None:
        self.name, self._source, self._reading, self._progress = name, source, reading, progress
        self.n_rows = 0
        """Those handed on so far."""
        self._n_missing = Counter[int]()
        self.delimiter = source.delimiter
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
        first_pass = self._blocks(sizes)
        first_pass, *self._kept = tee(first_pass) if whole else [first_pass]
        self._readers, doubts = survey(first_pass, self._samples, reading, source.usual_mark)
        if roles.units is not None:
            doubts += self._changes_of_unit(roles.units)
        if doubts:  # This raises them, with those that the other columns' first rows add.
            self._columns(self._head(), doubts)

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
        whole = self._dataset([*chain(*lines)], columns)
        return replace(whole, remarks=self.remarks, units=self.units)

    def refuse_empty(self, *, features: bool = True) -> None:
        """Refuse the columns that hold no value. Without `features`, those may be empty."""
        empty = [
            s for s in self._samples.values() if not s.count and (features or not s.is_feature)
        ]
        cause = f" ({_UNCALCULATED})" * (self.delimiter is None)
        messages = [
            f"column {quoted(s.name)} has no value in any row{cause}"
            + f"; {option('exclude', s.name)} leaves the column out" * s.is_feature
            for s in empty[:_DOUBTS_SHOWN]
        ]
        if messages:
            raise InputError(f"{self.name}: " + "\n".join(messages))

    def decimal_mark(self) -> Mark | None:
        """That of the columns in use, or else of any in the first rows. Ask before `chunks`."""
        marks = [reader.mark for reader in self._notations.values()]
        known = next(filter(None, [self._reading.decimal, *marks, self._source.usual_mark]), None)
        with _about(self.name):
            return known or evident_mark(self._head().data.decode().split(SEPARATOR))

    @property
    def units(self) -> dict[str, str]:
        """The percent or currency sign of each column that has one."""
        return {self.layout.names[c]: n.unit for c, n in self._notations.items() if n.unit}

    @property
    def remarks(self) -> tuple[str, ...]:
        """What has been read: the encoding, the rows, and each column's kind."""
        layout, kinds = self.layout, dict[str, list[str]]()
        for column, reader in self._readers.items():
            kind, item = described(self._samples[column], reader, self._n_missing[column])
            kinds.setdefault(kind, []).append(item)
        if "empty" in kinds and self.delimiter is None:
            kinds["empty"][-1] += f" ({_UNCALCULATED})"
        unused = [quoted(n) for c, n in enumerate(layout.names) if n and c not in self._readers]
        kinds["not used"] = ["the row names"] * (layout.row_names is not None) + unused
        kinds["taken for a title"] = [f"line {line}" for line in layout.title]
        rows = f"{self.n_rows:,} row{'s' * (self.n_rows != 1)}"
        return (
            f"Read {rows} from {self.name} ({self._source.description}).",
            *(f"  {kind}: {listing(items)}" for kind, items in kinds.items() if items),
        )

    @property
    def _notations(self) -> dict[int, Notation]:
        return {c: reader for c, reader in self._readers.items() if isinstance(reader, Notation)}

    def _changes_of_unit(self, fitted: Mapping[str, str]) -> Iterator[str]:
        exempt = {self._chosen.weights, *map(self.layout.find, self._reading.ignore_unit)}
        for column, notation in self._notations.items():
            sample = self._samples[column]
            if sample.declared and column not in exempt:
                unit = fitted.get(sample.declared.name, "")
                yield from filter(None, [change_of_unit(sample, notation.unit, unit)])

    def _head(self) -> Block:
        for block in self._blocks(repeat(self._chunk_rows)):
            return block
        raise InputError("there are no rows below the header")

    def _blocks(self, sizes: Iterator[int]) -> Iterator[Block]:
        for block in blocks(self._source, self._reading, self.layout, sizes):
            if not (self._has_model or self._reading.columns):
                refuse_nameless(block, self.layout)
            yield block
            if self._progress:
                self._progress(*self._source.position())

    def _parsed(self, rows: int | None) -> Iterator[tuple[Block, _Columns]]:
        self.n_rows, self._n_missing, sums = 0, Counter(), RunningSums()
        with _about(self.name):
            sizes = repeat(rows or self._chunk_rows)
            for block in _first_two_joined(self._kept.pop()) if self._kept else self._blocks(sizes):
                columns = self._columns(block, [])
                self._n_missing.update(
                    {c: int(np.count_nonzero(v.missing)) for c, v in columns.items()}
                )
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

    def _columns(self, block: Block, doubts: list[str]) -> _Columns:
        """Doubts are raised together, so that the user need not run the command again for each."""
        columns = {}
        for column in self._readers:
            try:
                columns[column] = self._column(block, column)
            except InputError as doubt:
                doubts.append(str(doubt))
            if len(doubts) >= _DOUBTS_SHOWN:
                break
        if doubts:
            raise InputError("\n".join(doubts[:_DOUBTS_SHOWN]))
        return columns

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
    units: Mapping[str, str] | None = None,
    progress: Progress | None = None,
    whole: bool = False,
) -> Iterator[TableFile]:
    """Open a CSV or TSV file, a workbook, or standard input if the path is "-".

    The features are the columns other than `target` and `weights`, unless `reading` chooses them,
    or a model's `schema` does and gives their kinds. `numeric` names columns that must be numbers.
    `units` has the percent and currency signs of the model's columns, which the file's must suit.
    `whole` promises that `read` comes next, so the rows seen in settling the kinds are kept for it.
    """
    name = "standard input" if os.fspath(path) == "-" else os.fspath(path)
    reading, roles = reading or Reading(), Roles(target, weights, numeric, schema, units)
    with rereadable(path) as stream:
        with _about(name):
            is_workbook = stream.read(len(SIGNATURES[0])) in SIGNATURES
            stream.seek(0)
            if is_workbook:
                source = workbook_source(stream, reading, roles.names(reading))
            else:
                source = text_source(stream, reading)
            file = TableFile(name, source, reading, roles, progress, whole)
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
        path,
        reading,
        target=target,
        weights=weights,
        numeric=numeric,
        progress=progress,
        whole=True,
    ) as file:
        return file.read()


@contextmanager
def _about(name: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{name}: {error}") from None


def _first_two_joined(blocks: Iterator[Block]) -> Iterator[Block]:
    """The survey's first block is short, and doubts are raised together only within a block."""
    if head := [*islice(blocks, 2)]:
        lines = [line for block in head for line in block.lines]
        yield Block(lines, b"".join(block.data for block in head), head[0].width)
    yield from blocks


def _joined(pieces: Sequence[Decimals | Levels]) -> Decimals | Levels:
    if levels := [piece for piece in pieces if isinstance(piece, Levels)]:
        return replace(levels[0], codes=np.concatenate([piece.codes for piece in levels]))
    return Decimals.joined([piece for piece in pieces if isinstance(piece, Decimals)])
