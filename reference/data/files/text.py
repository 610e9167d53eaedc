"""The rows of delimited text."""

import csv
import io
import math
import os
from collections.abc import Iterator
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
    delimiter = reading.delimiter or _delimiter(_lines(stream, encoding))
    delimiter = _NAMED_DELIMITERS.get(delimiter, delimiter)
    if len(delimiter) != 1 or delimiter in '"\r\n':
        raise InputError(f"--delimiter takes one character, tab or space, not {quoted(delimiter)}")
    name = next((name for name, c in _NAMED_DELIMITERS.items() if c == delimiter), delimiter)
    return Source(
        rows=lambda: _rows(_lines(stream, encoding), delimiter),
        position=lambda: (stream.tell(), size),
        description=f"{encoding}, {name}-separated",
        usual_mark=None if delimiter == ";" else "point",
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


def _delimiter(lines: Iterator[str]) -> str:
    from clevercsv import Detector

    head = islice(filter(str.strip, lines), _SAMPLE_LINES)
    sample = "\n".join(line[:_SAMPLE_WIDTH] for line in head)
    dialect = Detector().detect(sample, delimiters=_DELIMITERS.values())
    if dialect is None:
        raise InputError("cannot tell what separates the cells; say it with --delimiter")
    return dialect.delimiter or ","


def _lines(stream: BinaryIO, encoding: str) -> Iterator[str]:
    return chain.from_iterable(_batches(stream, encoding))


def _batches(stream: BinaryIO, encoding: str) -> Iterator[list[str]]:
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
            lines = batch.replace("\ufeff", "").removesuffix("\n").split("\n")
            count += len(lines)
            if len(lines[-1]) >= MAX_LINE:
                raise InputError(f"line {count} is past the limit of {MAX_LINE:,} characters")
            yield lines
    except UnicodeError:
        raise InputError(
            f"this is not {encoding} text throughout; give its --encoding, such as cp1252"
        ) from None
    finally:
        if not stream.closed:
            text.detach()  # or it would close the stream


def _rows(lines: Iterator[str], delimiter: str) -> Iterator[Row]:
    taken: list[str] = []

    def ended(line: str) -> str:
        taken.append(line + "\n")
        return taken[-1]

    split = partial(csv.reader, delimiter=delimiter, skipinitialspace=True)
    number = 1
    for line in lines:
        if '"' not in line and delimiter != " ":
            yield number, line.replace(delimiter, SEPARATOR)
            number += 1
            continue
        try:
            cells = next(split(map(ended, chain([line], lines))))
            # Spaces after a quote do no harm, but a stray quote would swallow the rows below it.
            if len(taken) > 1:
                list(split(taken, strict=True))
        except csv.Error:
            limit = f"has a cell past the limit of {csv.field_size_limit():,} characters"
            problem = 'opens a quote (") that is not closed' if len(taken) > 1 else limit
            raise InputError(f"line {number} {problem}") from None
        yield number, SEPARATOR.join(cells)
        number += len(taken)
        taken.clear()
