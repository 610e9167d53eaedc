"""The rows of text that is delimited or aligned."""

import csv
import io
import os
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import chain, islice
from typing import IO

from reference.data.files.doubts import Doubt
from reference.data.files.layout import has_names
from reference.data.files.options import SEPARATOR, Reading, quoted
from reference.data.files.source import LONG_LINE, MAX_LINE, NumberedRow, RowSource

_ENCODINGS = {"utf-8": "UTF-8", "utf-8-sig": "UTF-8", "utf-16": "UTF-16", "cp1252": "cp1252"}
"""A table has too few words to tell other code pages from cp1252."""

_DELIMITERS = {"comma": ",", "semicolon": ";", "tab": "\t", "bar": "|"}
_NAMED_DELIMITERS = {**_DELIMITERS, "space": " ", "\\t": "\t"}
_BATCH = 1 << 16
_SAMPLE_LINES, _SAMPLE_WIDTH = 30, 500
"""The delimiter is sought in so many lines and characters of each, since the search is slow."""

_LONG_CELL = re.compile(r'"[^"\n]*+"|[^,;\t|"\n]{40,}')


def text_source(
    stream: IO[bytes], reading: Reading, wanted: Collection[str] = (), batch_size: int = _BATCH
) -> RowSource:
    """A text file, in the encoding and with the delimiter that it has or is said to have."""
    size = stream.seek(0, os.SEEK_END)
    encoding = reading.encoding or _encoding(stream)
    lines = (line for batch in _batches(stream, encoding, batch_size) for line in batch.split("\n"))
    head = [*islice(filter(str.strip, lines), _SAMPLE_LINES)]
    delimiter = reading.delimiter or _delimiter(head, wanted)
    delimiter = _NAMED_DELIMITERS.get(delimiter, delimiter)
    if len(delimiter) != 1 or delimiter in '"\r\n':
        problem = f"a delimiter is one character, tab or space, not {quoted(delimiter)}"
        raise Doubt(problem, {"delimiter": ...})
    name = next((name for name, c in _NAMED_DELIMITERS.items() if c == delimiter), delimiter)
    # An apostrophe is taken for a quote only where one pair holds a cell with a delimiter in it.
    sample, d = "\n".join(line[:_SAMPLE_WIDTH] for line in head), re.escape(delimiter)
    held = re.search(rf"(?<![^{d}\s])'[^'\n{d}]++{d}[^'\n]++'(?![^{d}\s])", sample)
    quote = "'" if held and '"' not in sample else '"'
    return RowSource(
        rows=lambda: chain.from_iterable(
            _rows(_batches(stream, encoding, batch_size), delimiter, quote)
        ),
        position=lambda _: (stream.tell(), size),
        description=f"{_ENCODINGS.get(encoding, encoding)}, {name}-separated",
        usual_mark=None if delimiter == ";" else "point",
        delimiter=delimiter,
    )


def _encoding(stream: IO[bytes]) -> str:
    """The sample is the first block that is not ASCII, on which all these encodings agree."""
    stream.seek(0)
    blocks = iter(partial(stream.read, 1 << 17), b"")
    sample = next((block + stream.read(_BATCH) for block in blocks if not block.isascii()), b"")
    if not sample:
        return "utf-8"
    import chardet

    found = chardet.detect(sample, include_encodings=_ENCODINGS, compat_names=False)
    return found["encoding"] or ""


def _delimiter(head: list[str], wanted: Collection[str]) -> str:
    lines = [_LONG_CELL.sub("x", line)[:_SAMPLE_WIDTH] for line in head]
    found, *others = {"".join(d for d in _DELIMITERS.values() if d in x) for x in lines or [""]}
    if others or len(found) != 1:  # Otherwise there is no choice, and the detector is slow to load.
        from clevercsv import Detector

        if not (dialect := Detector().detect("\n".join(lines), delimiters=_DELIMITERS.values())):
            raise Doubt("cannot tell what separates the cells", {"delimiter": ...})
        found = dialect.delimiter or ""
    return " " if _is_aligned(head, found, wanted) else found or ","


def _is_aligned(head: list[str], delimiter: str, wanted: Collection[str]) -> bool:
    """Whether white space parts the lower lines into equally many cells, better than `delimiter`.

    Under a title, or among decimal commas, only the wanted names can show that it does.
    """
    lines = [re.sub(r"""(?<!\S)(?:"[^"]*+"|'[^']*+')""", "x", line).strip() for line in head]
    widths = {len(line.split()) for line in lines[len(lines) // 2 :]}
    rows = [line for line in lines if {len(line.split())} == widths != {1}]
    cells = [line.split(delimiter or ",") for line in head]
    header_widths = {len(row) for row in cells if has_names(row, wanted)}
    if not header_widths and any(has_names(line.split(), wanted) for line in head):
        return bool(rows) or not delimiter
    if not rows or len(lines[0].split()) == 1 or len(cells[-1]) in header_widths:
        return False
    tabs = {row.count("\t") for row in rows if "\t" in row}
    is_spaced = len(tabs) != 1 or all(re.search(r"\S  +\S", row) for row in rows)
    return is_spaced and delimiter in ("", "\t")


def _batches(stream: IO[bytes], encoding: str, size: int) -> Iterator[str]:
    """The text, some whole lines at a time, without the last one's end."""
    stream.seek(0)
    try:
        text = io.TextIOWrapper(stream, encoding)
    except (LookupError, ValueError):
        raise Doubt("the text encoding is unknown", {"encoding": ...}) from None
    try:
        while batch := text.read(size) + text.readline(MAX_LINE):
            if "\0" in batch:
                raise Doubt(f"this is not {encoding} text: it has a NUL", {"encoding": ...})
            batch = batch.replace("\ufeff", "").removesuffix("\n")
            if len(batch) - batch.rfind("\n") > MAX_LINE:
                raise Doubt(LONG_LINE)
            yield batch
    except UnicodeError:
        raise Doubt(f"this is not {encoding} text throughout", {"encoding": ...}) from None
    finally:
        if not stream.closed:
            text.detach()  # or it would close the stream


def _rows(batches: Iterator[str], delimiter: str, quote: str) -> Iterator[Iterable[NumberedRow]]:
    """The rows of each batch. A quoted cell may run on into the batches after it."""
    split = partial(csv.reader, delimiter=delimiter, quotechar=quote, skipinitialspace=True)
    if delimiter == " ":
        batches = ("\n".join(map(str.strip, b.replace("\t", " ").split("\n"))) for b in batches)
    number, padding, seen = 1, delimiter + "  ", list[str]()

    def noted(batch: str) -> list[str]:
        seen.extend(lines := [*io.StringIO(batch + "\n")])
        return lines

    for batch in batches:
        if delimiter != " " and quote not in batch and not (" " in batch and padding in batch):
            records = lines = batch.replace(delimiter, SEPARATOR).split("\n")
        else:
            records, lines = [], batch.split("\n")
            with suppress(csv.Error):
                records = [*map(SEPARATOR.join, split(lines, strict=True))]
        if len(records) == len(lines):
            yield enumerate(records, number)
            number += len(lines)
            continue
        seen.clear()  # Some row takes several lines, or is not strict CSV.
        reader, done = split(chain.from_iterable(map(noted, chain([batch], batches)))), 0
        try:
            for cells in reader:
                # Spaces after a quote do no harm, but a stray quote would swallow the rows below.
                if reader.line_num > done + 1:
                    list(split(seen[done : reader.line_num], strict=True))
                yield [(number + done, SEPARATOR.join(cells))]
                if (done := reader.line_num) == len(seen):
                    break
        except csv.Error:
            limit = f"has a cell past the limit of {csv.field_size_limit():,} characters"
            problem = "opens a quote that is not closed" if reader.line_num > done + 1 else limit
            raise Doubt(f"line {number + done} {problem}") from None
        number += done
