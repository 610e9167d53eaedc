"""Writing a file whole or not at all."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """A stream whose bytes take the file's place once all of them are on the disk."""
    if Path(path).exists() and not Path(path).is_file():  # A pipe or a device is not replaced.
        with open(path, "wb") as stream:
            yield stream
        return
    final = Path(os.path.realpath(path))  # A link stays a link.
    draft = final.with_name(f".exactfit-{secrets.token_hex(8)}.tmp")
    try:
        with open(draft, "xb") as stream:
            if final.exists():
                shutil.copymode(final, draft)
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        os.replace(draft, final)
    except OSError as error:
        if error.errno and error.filename in (None, str(draft)):
            raise OSError(error.errno, error.strerror, os.fspath(path)) from None
        raise
    finally:
        if draft.exists():
            draft.unlink()


def write_atomically(path: str | os.PathLike[str], content: str | bytes) -> None:
    """Write bytes, or text as UTF-8. On any failure the file stays as it was."""
    with replacing(path) as stream:
        stream.write(content.encode() if isinstance(content, str) else content)
