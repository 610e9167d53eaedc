"""Saving and loading: the format's name, its version and a checksum, around a model."""

import hashlib
import json
import os
from collections.abc import Mapping, Sequence
from typing import NamedTuple, TypeAlias

import msgspec

from reference.data.stored import require
from reference.data.writing import write_atomically
from reference.errors import InputError
from reference.linear import LinearFit
from reference.models.linear import StoredLinear, restore_linear, store_linear
from reference.models.tree import StoredTree, restore_tree, store_tree
from reference.tree import ClassificationTree, RegressionTree, Tree

FORMAT = "exactfit model"
VERSION = 3
"""Each version only adds fields, whose defaults mean what the earlier versions did."""

MAX_BYTES = 1 << 30
"""A tree grown in full on a million rows takes about a quarter of this."""

Model: TypeAlias = LinearFit | RegressionTree | ClassificationTree


class Saved(NamedTuple):
    """A model, and what `save` was told about the file that it was fitted to."""

    model: Model
    missing: tuple[str, ...]
    units: Mapping[str, str]


class _File(msgspec.Struct):
    """What every version has, so that a newer file is told from a damaged one."""

    format: str = ""
    version: int = 0
    sha256: str = ""
    model: object = None


def save(
    model: LinearFit | Tree,
    path: str | os.PathLike[str],
    *,
    missing: Sequence[str] = (),
    units: Mapping[str, str] | None = None,
) -> None:
    """Write a model's file. If that fails, a file that was there stays as it was.

    Parameters
    ----------
    model : LinearFit or Tree
        The fitted model.
    path : str or path
        The file to write.
    missing : list of str, optional
        Cells, such as "-999", that `exactfit predict` is to take for missing values.
    units : dict, optional
        The percent or currency sign of each column that was written with one.
    """
    if not isinstance(model, LinearFit | Tree):
        raise InputError(f"a linear fit or a tree can be saved, but not a {type(model).__name__}")
    stored = store_linear(model) if isinstance(model, LinearFit) else store_tree(model)
    stored.missing = tuple(map(str, missing))
    stored.units = {str(name): str(sign) for name, sign in (units or {}).items()}
    plain = msgspec.to_builtins(stored)
    try:
        content = msgspec.json.encode(_File(FORMAT, VERSION, _checksum(plain), plain)) + b"\n"
    except UnicodeEncodeError as error:
        raise InputError(f"{error.object!r} cannot be saved: it is not valid Unicode") from None
    if len(content) > MAX_BYTES:
        raise InputError(f"the model is past the limit of {MAX_BYTES:,} bytes; prune it first")
    write_atomically(path, content)


def load(path: str | os.PathLike[str]) -> Model:
    """Read a model file, of this release or an earlier one. Nothing in the file is run.

    Parameters
    ----------
    path : str or path
        The file that `save` wrote.

    Returns
    -------
    LinearFit, RegressionTree or ClassificationTree
    """
    return load_saved(path).model


def load_saved(path: str | os.PathLike[str]) -> Saved:
    """The model, with what it needs to read new rows."""
    name, content = os.fspath(path), _content(path)
    try:
        text = content.decode(json.detect_encoding(content))  # as an editor may have saved it
        file = msgspec.json.decode(text, type=_File)
        checksum = _checksum(file.model)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        reason = "it is nested too deeply" if isinstance(error, RecursionError) else error
        raise InputError(f"{name} is not a model file, or is damaged: {reason}") from None
    if file.format != FORMAT:
        raise InputError(f'{name} is not a model file: its "format" is not "{FORMAT}"')
    if file.version > VERSION:
        raise InputError(
            f"{name} has the format version {file.version}, which is newer than this "
            f"release's {VERSION}; upgrade exactfit to read it"
        )
    try:
        require(file.version >= 1, f"there is no format version {file.version}")
        require(file.sha256 == checksum, "its checksum shows a change since it was saved")
        stored = msgspec.convert(file.model, StoredLinear | StoredTree)
        if isinstance(stored, StoredLinear):
            return Saved(restore_linear(stored, file.version), stored.missing, stored.units)
        return Saved(restore_tree(stored), stored.missing, stored.units)
    except (msgspec.ValidationError, InputError) as error:
        raise InputError(f"{name} is damaged: {error}") from None


def _content(path: str | os.PathLike[str]) -> bytearray:
    with open(path, "rb") as stream:
        content = bytearray()
        size = os.fstat(stream.fileno()).st_size  # A pipe's is 0, so count what comes too.
        while max(size, len(content)) <= MAX_BYTES and (block := stream.read(1 << 20)):
            content += block
    if max(size, len(content)) > MAX_BYTES:
        raise InputError(f"{os.fspath(path)} is past the limit of {MAX_BYTES:,} bytes for a model")
    return content


def _checksum(model: object) -> str:
    """Of the JSON's values, so that it survives a change of layout or of line ends."""
    canonical = json.dumps(model, sort_keys=True, separators=(",", ":"))
    return hashlib.sha256(canonical.encode()).hexdigest()
