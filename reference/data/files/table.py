"""A table in a file: its rows whole or in chunks, and what was read."""

import os
from collections import Counter, deque
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from itertools import chain, repeat, tee
from tempfile import TemporaryFile
from typing import TypeAlias, Unpack, cast

import numpy as np

from reference.data.columns import Column, Levels, Schema, Table
from reference.data.files.decimals import CellBlock, Decimals
from reference.data.files.doubts import Doubt, FileError, Options, all_doubts, merged
from reference.data.files.kinds import survey
from reference.data.files.layout import find_layout
from reference.data.files.notation import BadCell, Notation, evident_mark
from reference.data.files.options import SEPARATOR, Mark, Reading, listing, quoted
from reference.data.files.parquet import parquet_source
from reference.data.files.rows import blocks, refuse_nameless, unskipped
from reference.data.files.selection import Sample, TableRequest, select, wanted_names
from reference.data.files.source import RowSource, unpacked
from reference.data.files.tally import RunningSums, Tally, incomplete
from reference.data.files.text import text_source
from reference.data.files.workbook import workbook_source
from reference.display.text import counted
from reference.errors import InputError
from reference.exact.integers import IndexArray, Mask

_Columns: TypeAlias = dict[Sample, Decimals | Levels]

_FIRST_ROWS, _FIRST_CELLS = 5, 2_000
"""These settle most columns' kinds, and are looked at one by one."""

_CHUNK_ROWS, _CHUNK_CELLS = 100, 50_000
"""Enough to spread the cost of each NumPy call, and few enough to take only some megabytes."""


@dataclass(frozen=True, eq=False)
class Dataset:
    """A file's rows, or one chunk of them.

    Attributes
    ----------
    X : Table
        The features.
    y, weights, groups : Column or None
        The columns that were asked for in those roles.
    lines : ndarray of int
        The line of the file on which each row starts.
    file, target, weights_name : str
        The names of the file and, where there are such, of the target's and the weights' columns.
    remarks : tuple of str
        What was read and what was left out. A chunk has none.
    units : mapping of str to str
        The percent or currency sign of each column that has one. A chunk has none.
    """

    X: Table
    y: Column | None
    weights: Column | None
    groups: Column | None
    lines: IndexArray
    file: str
    target: str | None
    weights_name: str | None
    remarks: tuple[str, ...] = ()
    units: Mapping[str, str] = field(default_factory=dict)

    def complete(self) -> "Dataset":
        """The same rows. They are refused if one lacks its target, its weight or a feature."""
        names = self.target, self.weights_name, *self.X.names
        named = zip(names, (self.y, self.weights, *self.X.columns), strict=True)
        firsts = (
            (n, name) for name, c in named if c is not None for n in self.lines[c.missing][:1]
        )
        for line, name in sorted(firsts):
            place = f"{self.file}: line {line}, column {quoted(str(name))}"
            raise InputError(f"{place}: the value is missing")
        return self

    def take(self, rows: Mask) -> "Dataset":
        """Some of the rows.

        Parameters
        ----------
        rows : ndarray of bool
            Whether to keep each row.

        Returns
        -------
        Dataset
            Those rows, with their lines.
        """
        y, w, g = (None if c is None else c.take(rows) for c in (self.y, self.weights, self.groups))
        return replace(self, X=self.X.take(rows), y=y, weights=w, groups=g, lines=self.lines[rows])


class TableFile:
    """An open file whose header and kinds of column are known. `open_table` makes one."""

    def __init__(
        self, name: str, source: RowSource, reading: Reading, request: TableRequest, whole: bool
    ):
        self.name, self.delimiter, self._source = name, source.delimiter, source
        self._reading, self._request = reading, request
        self._has_model = bool(request.get("schema"))
        self._has_target = bool(request.get("target") or request.get("choose"))
        self.explaining: Callable[[], AbstractContextManager[None]] = nullcontext
        """Surrounds work on the rows, to add the file's other doubts to any that it raises."""
        self.nested = [column for column, kind in source.types.items() if kind.name == "nested"]
        """The columns whose cells have no text, such as Parquet's lists."""
        self._tally, self._skipped = Tally(), Counter[str]()
        wanted = wanted_names(reading, request)
        self.layout = layout = find_layout(
            unskipped(source, reading), reading, wanted, bool(source.types)
        )
        self._samples = samples = select(layout, reading, request, source.types)
        self._chunk_rows = max(_CHUNK_ROWS, _CHUNK_CELLS // len(layout.names))
        first_rows = max(_FIRST_ROWS, _FIRST_CELLS // len(layout.names))
        first_pass = self._blocks(chain([first_rows], repeat(self._chunk_rows)))
        first_pass, *self._kept = tee(first_pass) if whole else [first_pass]
        self._readers, doubts = survey(first_pass, samples, reading, request, source.usual_mark)
        self._notations = {s: r for s, r in self._readers.items() if isinstance(r, Notation)}
        self.units = {s.name: found.unit for s, found in self._notations.items() if found.unit}
        exempt, fitted = {*map(layout.find, reading.ignore_unit)}, request.get("units")
        for s, notation in self._notations.items():
            if fitted is not None and s.declared and s.column not in exempt and s.role != "weights":
                doubts += s.change_of_unit(notation.unit, fitted.get(s.declared.name))
            if not s.values and s.is_needed and self._has_target:
                doubts.append(Doubt(f"column {quoted(s.name)} has no value at all", *s.leaving_out))
        if doubts:
            raise FileError(doubts)

    @property
    def n_rows(self) -> int:
        """The rows read so far, with any that were left out for a missing value."""
        return self._tally.n_rows

    def chunks(self, rows: int | None = None) -> Iterator[Dataset]:
        """The table from its top, some rows at a time.

        Parameters
        ----------
        rows : int, optional
            The most rows in a chunk. By default, those that hold some 50,000 cells.

        Returns
        -------
        iterator of Dataset
            The chunks, which all have the same kinds of column and the same levels.
        """
        return (chunk for chunk, _ in self.chunks_with_text(rows))

    def chunks_with_text(self, rows: int | None = None) -> Iterator[tuple[Dataset, CellBlock]]:
        """Each chunk, and its rows as they are written.

        Parameters
        ----------
        rows : int, optional
            The most rows in a chunk.

        Returns
        -------
        iterator of (Dataset, CellBlock)
            The block has every column, and also the rows that the chunk leaves out.
        """
        for block, columns in self._parsed(rows):
            yield self._dataset(block.lines, columns), block

    def read(self) -> Dataset:
        """The whole table.

        Returns
        -------
        Dataset
            All the rows, with remarks on what was read.
        """
        return replace(self._whole([*self._readers]), remarks=self.remarks, units=self.units)

    def features(self, names: Collection[str]) -> Dataset:
        """Some of the features, whole, with the rows that lack a value too.

        Parameters
        ----------
        names : collection of str
            The features to read.

        Returns
        -------
        Dataset
            Those columns in every row, with no target or weights.
        """
        chosen = [s for s in self._readers if s.role == "feature" and s.name in names]
        return self._whole(chosen, keep_all=True)

    def for_model(self, schema: Schema) -> Table:
        """The columns that some model needs, whole, whichever of them are in use here.

        Parameters
        ----------
        schema : Schema
            The model's features.

        Returns
        -------
        Table
            Those columns in every row, with the rows that lack a value too.
        """
        with self.explaining():
            return (
                TableFile(self.name, self._source, self._reading, {"schema": schema}, True).read().X
            )

    def _whole(self, samples: Sequence[Sample], keep_all: bool = False) -> Dataset:
        parts = ((b.lines, {s: found[s] for s in samples}) for b, found in self._parsed(None))
        lines, pieces = zip(*parts, strict=True)
        columns = {s: _joined([piece.pop(s) for piece in pieces]) for s in samples}
        return self._dataset([*chain(*lines)], columns, keep_all)

    def _rehearse(self, advice: Options) -> None:
        """Read to the end under some advice, which must not skip most of the rows."""
        deque(self._parsed(None), maxlen=0)
        if "skip" in advice and (count := self._skipped.total()) > self.n_rows:
            raise Doubt(f"skipping such rows would lose {count:,} and keep only {self.n_rows:,}")

    def decimal_mark(self) -> Mark | None:
        """That of the columns in use, or else of any in the first rows. Ask before `chunks`."""
        marks = [self._reading.decimal, *(notation.mark for notation in self._notations.values())]
        with self.explaining():
            head = next(self._blocks(repeat(self._chunk_rows))).data.decode().split(SEPARATOR)
        return next(filter(None, marks), self._source.usual_mark) or evident_mark(head)

    @property
    def remarks(self) -> tuple[str, ...]:
        """What has been read: the encoding, the rows, and each column's kind."""
        layout, kinds, used = self.layout, dict[str, list[str]](), {s.name for s in self._samples}
        for sample, reader in self._readers.items():
            kind, detail = reader.description if sample.values else ("empty", "")
            count = (
                f"{n:,} missing" if sample.values and (n := self._tally.n_missing[sample]) else ""
            )
            count += ", counting NA" * (
                kind == "nominal" and "NA" in sample.missing_words & {*sample.counts}
            )
            details = ", ".join(filter(None, [detail, count]))
            kinds.setdefault(kind, []).append(quoted(sample.name) + f" ({details})" * bool(details))
        unused = [quoted(name) for name in layout.names if name and name not in used]
        kinds["not used"] = ["the row names"] * (layout.row_names is not None) + unused
        kinds["taken for a title"] = [f"line {line}" for line in layout.title]
        kinds["rows skipped"] = [f"{count:,} ({kind})" for kind, count in self._skipped.items()]
        kinds["rows that lack a needed value"] = [self._tally.lacking] * (
            self._tally.n_incomplete > 0
        )
        rows = counted(self.n_rows, "row")
        lines = (f"  {k}: {listing([*dict.fromkeys(each)])}" for k, each in kinds.items() if each)
        return (f"Read {rows} from {self.name} ({self._source.description}).", *lines)

    def _blocks(self, sizes: Iterator[int]) -> Iterator[CellBlock]:
        block, self._skipped = None, Counter()
        for block in blocks(self._source, self._reading, self.layout, sizes, self._skipped):
            if not (self._has_model or self._reading.columns):
                refuse_nameless(block, self.layout)
            yield block
            if progress := self._request.get("progress"):
                progress(*self._source.position(block.lines[-1]))
        if block is None:
            raise Doubt("there are no rows below the header")

    def _parsed(self, rows: int | None) -> Iterator[tuple[CellBlock, _Columns]]:
        self._tally = tally = Tally()
        sums, sizes = RunningSums(len(self._readers)), repeat(rows or self._chunk_rows)
        may_drop = self._request.get("drop_missing") or self._request.get("leave_blank")
        with self.explaining():
            for block in self._kept.pop() if self._kept else self._blocks(sizes):
                columns = self._columns(block)
                sums.add(columns.values())
                tally.add(block.lines, columns)
                if may_drop or not tally.n_incomplete:  # or else read on, only to count
                    yield block, columns
            if tally.n_incomplete and not may_drop:
                n_features = sum(sample.role == "feature" for sample in self._samples)
                raise FileError([*tally.doubts(n_features, self._request)])
            if tally.n_incomplete == tally.n_rows and self._has_target:
                raise Doubt("\n".join(["every row has a missing value", *self.remarks[1:]]))
            if sums.end_in_totals() and not (self._has_model or self._reading.keep_totals):
                problem = f"line {block.lines[-1]} looks like a totals row: it holds the sums above"
                raise Doubt(problem, {"skip": [str(block.lines[-1])]}, {"keep_totals": True})

    def _columns(self, block: CellBlock) -> _Columns:
        columns, doubts = {}, []
        for sample, reader in self._readers.items():
            try:
                columns[sample] = values = reader.read(block, sample.column)
                if sample.role == "weights" and isinstance(values, Decimals):
                    for row in np.flatnonzero(values.negative & (values.digits > 0)).tolist():
                        raise BadCell(row, "is negative, which a weight cannot be")
            except BadCell as bad:
                doubts.append(sample.bad_cell(block, bad, is_top=not self.n_rows))
        if doubts:
            raise FileError(doubts)
        return columns

    def _dataset(self, lines: Sequence[int], parsed: _Columns, keep_all: bool = False) -> Dataset:
        """The columns in their roles, less the rows that lack a needed value unless `keep_all`."""
        columns: dict[Sample, Column] = {
            s: column if isinstance(column, Levels) else column.exact(s.stated == "float32")
            for s, column in parsed.items()
        }
        features = [
            sample for sample in self._samples if sample.role == "feature" and sample in parsed
        ]
        named = (s.declared if s.declared and self._has_model else s for s in features)
        X = Table((*map(columns.__getitem__, features),), (*(s.name for s in named),), len(lines))
        by_role, names = {s.role: c for s, c in columns.items()}, {s.role: s.name for s in columns}
        y, weights, groups = map(by_role.get, ("target", "weights", "groups"))
        target, weighing = names.get("target"), names.get("weights")
        data = Dataset(X, y, weights, groups, np.array(lines), self.name, target, weighing)
        lacking = incomplete(columns)
        return data.take(~lacking) if lacking.any() and not keep_all else data


@contextmanager
def open_table(
    path: str | os.PathLike[str],
    reading: Reading | None = None,
    *,
    whole: bool = False,
    **request: Unpack[TableRequest],
) -> Iterator[TableFile]:
    """Open a table in a file, to read it in chunks.

    Parameters
    ----------
    path : str or path
        Delimited text, a workbook or Parquet, perhaps compressed. "-" is standard input.
    reading : Reading, optional
        What the file does not show by itself, such as a word that means a missing value.
    whole : bool, default False
        A promise that `read` comes next, so that the rows seen in settling the kinds are kept.
    **request
        The columns' roles, such as `target="y"` and `weights="w"`. `TableRequest` lists them all.

    Yields
    ------
    TableFile
        The open file, with its header and the kind of each column known.

    Raises
    ------
    InputError
        If the file is ambiguous. The message lists every doubt, with the options that settle it.
    """
    name = "standard input" if os.fspath(path) == "-" else os.fspath(path)
    given = vars(reading or Reading())

    def opened(options: Options, whole: bool = False) -> TableFile:
        fields = merged(given, {n: v for n, v in options.items() if n in given})
        how = Reading(**fields)  # type: ignore[arg-type]
        asked = cast(TableRequest, request | {n: v for n, v in options.items() if n not in given})
        if (target := asked.get("target")) != (old := request.get("target")):
            how = replace(how, nominal=[str(target) if n == old else n for n in how.nominal])
            asked["numeric"] = [str(target) if n == old else n for n in request.get("numeric", ())]
        if form == "Parquet":
            source = parquet_source(stream, stack.enter_context(TemporaryFile()))  # noqa: SIM115
        else:
            read = text_source if form == "text" else workbook_source
            source = read(stream, how, wanted_names(how, asked))
        return TableFile(name, source, how, asked, whole)

    @contextmanager
    def explaining() -> Iterator[None]:
        try:
            yield
        except InputError as error:
            raise all_doubts(error, name, lambda more: opened(more)._rehearse(more)) from None

    with ExitStack() as stack:
        with explaining():
            stream, form = unpacked(path, stack)
            file = opened({}, whole)
        file.explaining = explaining
        yield file


def read_table(
    path: str | os.PathLike[str], reading: Reading | None = None, **request: Unpack[TableRequest]
) -> Dataset:
    """Read the whole table in a file.

    Parameters
    ----------
    path : str or path
        Delimited text, a workbook or Parquet, perhaps compressed. "-" is standard input.
    reading : Reading, optional
        What the file does not show by itself, such as a word that means a missing value.
    **request
        The columns' roles, such as `target="y"` and `weights="w"`. `TableRequest` lists them all.

    Returns
    -------
    Dataset
        The rows, with each number exactly as it is written. Any fit takes its `X` and `y`.
    """
    with open_table(path, reading, whole=True, **request) as file:
        return file.read()


def _joined(pieces: Sequence[Decimals | Levels]) -> Decimals | Levels:
    if levels := [piece for piece in pieces if isinstance(piece, Levels)]:
        return replace(levels[0], codes=np.concatenate([piece.codes for piece in levels]))
    return Decimals(*map(np.concatenate, zip(*cast(list[Decimals], pieces), strict=True)))
