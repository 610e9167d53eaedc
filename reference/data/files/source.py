"""From a path to numbered rows of text, which can be gone through more than once."""

import os
import re
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import BinaryIO, TypeAlias

from reference.data.files.options import Mark, Reading, quoted
from reference.errors import InputError

SEPARATOR = "\r"
"""No cell holds this character, because every kind of line end has become a line feed."""

Row: TypeAlias = tuple[int, str]
"""The line on which a row starts, and its cells joined by `SEPARATOR`."""

_KINDS_OF_ROW = ("totals", "headers", "ragged")


@dataclass(frozen=True)
class Source:
    """A text file or a sheet, before anything is known about the table in it."""

    rows: Callable[[], Iterator[Row]]
    """Starts at the top. Only the iterator made last may be used."""
    position: Callable[[], tuple[int, int]]
    """How far that iterator has come, and how far it has to go in all."""
    description: str
    usual_mark: Mark | None
    """The decimal mark of such files, if they have a usual one."""
    delimiter: str | None = None
    """A sheet has none."""


@contextmanager
def rereadable(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """The file's bytes. Standard input, which is "-", and other pipes wait on the disk."""
    with ExitStack() as stack:
        piped = os.fspath(path) == "-"
        stream = sys.stdin.buffer if piped else stack.enter_context(open(path, "rb"))
        if stream.seekable() and not piped:
            yield stream
            return
        copy = stack.enter_context(tempfile.TemporaryFile())
        shutil.copyfileobj(stream, copy)
        copy.seek(0)
        yield copy


def unskipped(source: Source, reading: Reading) -> Iterator[Row]:
    """The rows, less those that `--skip` gives by their lines."""
    skipped = [_range(item) for item in reading.skip if item not in _KINDS_OF_ROW]
    rows = source.rows()
    return (row for row in rows if not any(row[0] in r for r in skipped)) if skipped else rows


def _range(item: str) -> range:
    found = re.fullmatch(r"([0-9]{1,18})(?:-([0-9]{1,18}))?", item.strip())
    if found and (lines := range(int(found[1]), int(found[2] or found[1]) + 1)):
        return lines
    raise InputError(
        f"--skip takes lines, as 7 or 1-3, or one of {', '.join(_KINDS_OF_ROW)}; not {quoted(item)}"
    )
