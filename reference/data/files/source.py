"""From a path to numbered rows of text, which can be gone through more than once."""
# ruff: noqa: SIM115 (an ExitStack closes the files)

import bz2
import gzip
import lzma
import os
import re
import sys
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from tempfile import TemporaryFile
from typing import IO, Literal, NamedTuple, TypeAlias

from reference.data.files.doubts import Doubt
from reference.data.files.options import Mark

NumberedRow: TypeAlias = tuple[int, str]
"""The line on which a row starts, and its cells joined by `SEPARATOR`."""

MAX_LINE = 10_000_000
"""Characters. A line is held whole, and the widest table of full floats needs a twentieth."""

LONG_LINE = f"a line is past the limit of {MAX_LINE:,} characters"

_FORMATS = re.compile(
    rb"(?P<gzip>\x1f\x8b)|(?P<bzip2>BZh\d1AY)|(?P<xz>\xfd7zXZ)|(?P<ZIP>PK\x03\x04)"
    rb"|(?P<XLS>\xd0\xcf\x11\xe0)|(?P<Parquet>PAR1\x15)"  # Those below are named, but not read.
    rb'|(?P<ARFF>(?:\s|%.*+)*+(?i:@relation)\s)|(?P<JSON>\s*+(?:\[\s*+[{\[]|\{\s*+"))'
    rb"|(?P<XML>\s*+<\?xml)|(?P<HTML>\s*+<(?i:!doctype|html|table))|(?P<PDF>%PDF-)"
    rb"|(?P<SQLite>SQLite format)|(?P<Feather>ARROW1\0|FEA1\0)|(?P<HDF5>\x89HDF)"
    rb"|(?P<MATLAB>MATLAB \d\.\d MAT)|(?P<NumPy>\x93NUMPY)|(?P<pickle>\x80[\x02-\x05])"
    rb"|(?P<R>RD[XA]\d\n|X\n\0)|(?P<SAS>\0{12}\xc2\xea|HEADER RECORD\*)|(?P<SPSS>\$FL[23])"
    rb"|(?P<Stata><stata_dta>|[n-s][\x01\x02]\x01)|(?P<tar>(?s:.{257})ustar(?:\0|  \0))"
    rb"|(?P<Zstandard>\x28\xb5\x2f\xfd)"
)
"""How the files of each format start."""


class StatedType(NamedTuple):
    """What a file with types, such as Parquet, says of a column."""

    name: Literal["text", "float32", "nested", "other"] = "other"
    order: tuple[str, ...] = ()
    """The levels of an ordered categorical."""


class RowSource(NamedTuple):
    """A text file or a sheet, before anything is known about the table in it."""

    rows: Callable[[], Iterator[NumberedRow]]
    """Starts at the top. Only the iterator made last may be used."""
    position: Callable[[int], tuple[int, int]]
    """How far that iterator has come at a given line, and how far it has to go in all."""
    description: str
    usual_mark: Mark | None = "point"
    delimiter: str | None = None
    types: Mapping[int, StatedType] = {}
    """By column. A file that states its types has its header in the first row."""


def unpacked(path: str | os.PathLike[str], stack: ExitStack) -> tuple[IO[bytes], str]:
    """The bytes and their format. What is piped or compressed waits in a temporary file."""

    def copied(source: IO[bytes] | gzip.GzipFile) -> IO[bytes]:
        copy, unbroken = stack.enter_context(TemporaryFile()), 0
        while block := source.read(1 << 20):
            unbroken = 0 if b"\n" in block or b"\r" in block else unbroken + len(block)
            if unbroken > 4 * MAX_LINE and _format(copy) == "text":  # 4 bytes hold any character
                raise Doubt(LONG_LINE)
            copy.seek(0, os.SEEK_END)
            copy.write(block)
        return copy

    piped = os.fspath(path) == "-"
    stream: IO[bytes] = sys.stdin.buffer if piped else stack.enter_context(open(path, "rb"))
    stream = stream if stream.seekable() and not piped else copied(stream)
    with readable(form := _format(stream)):
        if library := {"gzip": gzip, "bzip2": bz2, "xz": lzma}.get(form):
            stream = copied(library.open(stream))
        elif form == "ZIP":
            archive = zipfile.ZipFile(stream)
            names = [name for name in archive.namelist() if not re.search("^__MACOSX/|/$", name)]
            if len(names) != 1 and not {"[Content_Types].xml", "mimetype"} & {*names}:
                raise Doubt(f"this is a ZIP archive of {len(names)} files; unpack the one to read")
            stream = stream if names[1:] else copied(archive.open(names[0]))
    if (form := _format(stream)) not in ("text", "ZIP", "XLS", "Parquet"):
        raise Doubt(f"the {form} format is not one that exactfit reads; save the table as CSV")
    return stream, form


@contextmanager
def readable(form: str, *faults: type[Exception]) -> Iterator[None]:
    """Surround a library's reading of a file, which may be damaged."""
    faults += (EOFError, OSError, RuntimeError, UnicodeError)
    faults += (lzma.LZMAError, zipfile.error, zlib.error)
    try:
        yield
    except faults as error:
        raise Doubt(f"this {form} file cannot be read ({error})") from None


def _format(stream: IO[bytes]) -> str:
    stream.seek(0)
    found = _FORMATS.match(stream.read(1 << 16).removeprefix(b"\xef\xbb\xbf"))
    stream.seek(0)
    return str(found.lastgroup) if found else "text"
