"""From a path to numbered rows of text, which can be gone through more than once."""

import os
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import BinaryIO, TypeAlias

from reference.data.files.options import Mark

Row: TypeAlias = tuple[int, list[str]]
"""The line on which a row starts, and its cells."""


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
