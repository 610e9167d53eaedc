"""The files that a command is asked to write."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from reference.errors import InputError


def check_outputs(
    outputs: Mapping[str, Path | None],
    inputs: Iterable[Path | None],
    pictures: Iterable[Path | None] = (),
) -> None:
    """Refuse, before the work and not after it, a path that is unusable or would lose a file."""
    taken = {_identity(path): "an input" for path in inputs if path}
    for option, path in outputs.items():
        if path is None:
            continue
        if path.is_dir() or str(path) == "-":
            raise InputError(f"{option} needs the name of a file, not {path}")
        if not path.parent.is_dir():
            raise InputError(f"{option} {path}: there is no folder {path.parent}")
        if (other := taken.setdefault(_identity(path), option)) != option:
            raise InputError(f"{option} {path} would replace {other}")
    for path in filter(None, pictures):
        from reference.plot import require_format

        require_format(path)


def _identity(path: Path) -> object:
    """The same for every name of one file."""
    return (path.stat().st_dev, path.stat().st_ino) if path.exists() else os.path.realpath(path)
