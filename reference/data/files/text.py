"""The rows of delimited text."""

import csv
import io
import math
import os
import re
from collections import deque
from collections.abc import Generator, Iterator
from functools import partial
from itertools import chain, islice
from typing import BinaryIO

from reference.data.files.options import Reading, quoted
from reference.data.files.source import SEPARATOR, Row, Source
from reference.errors import InputError

MAX_LINE = 10_000_000
"""Characters. A line is held whole, and the widest table of full floats needs a twentieth."""

_ENCODINGS = {"utf_16": "UTF-16", "utf_8": "UTF-8", "cp1252": "cp1252"}
"""From the strictest to the laxest: cp1252 makes something of nearly any bytes."""

_DELIMITERS = {"comma": ",", "semicolon": ";", "tab": "\t", "bar": "|"}
_NAMED_DELIMITERS = {**_DELIMITERS, "space": " ", "\\t": "\t"}
_BATCH = 1 << 16
_SAMPLE_BYTES = 1 << 18
_SAMPLE_LINES = 30
_SAMPLE_WIDTH = 500
"""The dialect is sought in this many characters of so many lines, since the search is slow."""


def text_source(stream: BinaryIO, reading: Reading) -> Source:
    """A CSV or TSV file, in the encoding and with the delimiter that it has or is said to have."""
    size = stream.seek(0, os.SEEK_END)
    encoding = reading.encoding or _encoding(stream)
    delimiter = reading.delimiter or _delimiter(_batches(stream, encoding))
    delimiter = _NAMED_DELIMITERS.get(delimiter, delimiter)
    if len(delimiter) != 1 or delimiter in '"\r\n':
        raise InputError(f"--delimiter takes one character, tab or space, not {quoted(delimiter)}")
    name = next((name for name, c in _NAMED_DELIMITERS.items() if c == delimiter), delimiter)
    return Source(
        rows=lambda: _rows(_batches(stream, encoding), delimiter),
        position=lambda: (stream.tell(), size),
        description=f"{encoding}, {name}-separated",
        usual_mark=None if delimiter == ";" else "point",
        delimiter=delimiter,
    )


def _encoding(stream: BinaryIO) -> str:
    from charset_normalizer import from_bytes

    stream.seek(0)
    # All three agree on ASCII, so the sample is the first block that has anything else.
    blocks = iter(partial(stream.read, _SAMPLE_BYTES), b"")
    sample = bytearray(next((block for block in blocks if not block.isascii()), b""))
    while (
        not sample[-1:].isascii() and len(sample) < 2 * _SAMPLE_BYTES and (more := stream.read(2))
    ):
        sample += more  # Do not end inside a character.
    # A table is no prose, so how messy it looks says nothing: keep every reading that decodes.
    matches = from_bytes(bytes(sample), cp_isolation=[*_ENCODINGS], threshold=math.inf)
    possible = {match.encoding for match in matches}
    for encoding, name in _ENCODINGS.items():
        if encoding in possible:
            return name
    raise InputError("this is not UTF-8, UTF-16 or cp1252 text; if it is text, give its --encoding")


def _delimiter(batches: Iterator[str]) -> str:
    from clevercsv import Detector

    lines = (line for batch in batches for line in batch.split("\n"))
    head = islice(filter(str.strip, lines), _SAMPLE_LINES)
    sample = "\n".join(line[:_SAMPLE_WIDTH] for line in head)
    dialect = Detector().detect(sample, delimiters=_DELIMITERS.values())
    if dialect is None:
        raise InputError("cannot tell what separates the cells; say it with --delimiter")
    return dialect.delimiter or ","


def _batches(stream: BinaryIO, encoding: str) -> Iterator[str]:
    """The text, some whole lines at a time, without the last one's end."""
    stream.seek(0)
    try:
        text = io.TextIOWrapper(stream, encoding)
    except (LookupError, ValueError):
        raise InputError(f"--encoding {quoted(encoding)} is not a known text encoding") from None
    count = 0
    try:
        while batch := text.read(_BATCH) + text.readline(MAX_LINE):
            if (nul := batch.find("\0")) >= 0:
                line = count + batch.count("\n", 0, nul) + 1
                raise InputError(
                    f"line {line} has a NUL character, so this is damaged or not {encoding} text; "
                    "if it is other text, give its --encoding, such as utf-16-le"
                )
            batch = batch.replace("\ufeff", "").removesuffix("\n")
            count += batch.count("\n") + 1
            if len(batch) - batch.rfind("\n") > MAX_LINE:
                raise InputError(f"line {count} is past the limit of {MAX_LINE:,} characters")
            yield batch
    except UnicodeError:
        raise InputError(
            f"this is not {encoding} text throughout; give its --encoding, such as cp1252"
        ) from None
    finally:
        if not stream.closed:
            text.detach()  # or it would close the stream


def _rows(batches: Iterator[str], delimiter: str) -> Iterator[Row]:
    """A batch is split at once if its quotes hold whole cells that would need none."""
    inner = f"[^{re.escape(delimiter)}\n]"
    needless = rf'(?<!{inner})"[^"{re.escape(delimiter)}\n]*+"(?!{inner})'
    plain = re.compile(rf'[^"]*+(?:{needless}[^"]*+)*+')
    number = 1
    for batch in batches:
        if delimiter != " " and ('"' not in batch or plain.fullmatch(batch)):
            records = batch.replace('"', "").replace(delimiter, SEPARATOR).split("\n")
            yield from enumerate(records, number)
            number += len(records)
        else:
            number = yield from _quoted_rows(batch, batches, delimiter, number)


def _quoted_rows(
    batch: str, later: Iterator[str], delimiter: str, number: int
) -> Generator[Row, None, int]:
    """The rows up to one that ends with a batch, and then the number of the next line."""
    waiting, taken = deque[str](), list[str]()

    def lines() -> Iterator[str]:
        for text in chain([batch], later):
            waiting.extend(text.split("\n"))
            while waiting:
                taken.append(waiting.popleft() + "\n")
                yield taken[-1]

    split = partial(csv.reader, delimiter=delimiter, skipinitialspace=True)
    try:
        for cells in split(lines()):
            # Spaces after a quote do no harm, but a stray quote would swallow the rows below it.
            if len(taken) > 1:
                list(split(taken, strict=True))
            yield number, SEPARATOR.join(cells)
            number += len(taken)
            taken.clear()
            if not waiting:
                break
    except csv.Error:
        limit = f"has a cell past the limit of {csv.field_size_limit():,} characters"
        problem = 'opens a quote (") that is not closed' if len(taken) > 1 else limit
        raise InputError(f"line {number} {problem}") from None
    return number
