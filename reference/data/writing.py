"""Writing a file whole or not at all."""

import os
import secrets
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import BinaryIO

from reference.data.interrupts import unwinding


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
        # While the caller works, the bytes have no name, so a killed process leaves nothing behind.
        with tempfile.TemporaryFile(dir=final.parent, prefix=draft.name) as held:
            yield held
            held.seek(0)
            with unwinding(), ExitStack() as stack:
                stack.callback(draft.unlink, missing_ok=True)
                with open(draft, "xb") as stream:
                    if final.exists():
                        shutil.copymode(final, draft)
                    shutil.copyfileobj(held, stream)
                    stream.flush()
                    os.fsync(stream.fileno())
                os.replace(draft, final)
    except OSError as error:
        if error.errno and str(error.filename or draft).startswith(str(draft)):
            raise OSError(error.errno, error.strerror, os.fspath(path)) from None
        raise


def write_atomically(path: str | os.PathLike[str], content: str | bytes) -> None:
    """Write bytes, or text as UTF-8. On any failure the file stays as it was."""
    with replacing(path) as stream:
        stream.write(content.encode() if isinstance(content, str) else content)
