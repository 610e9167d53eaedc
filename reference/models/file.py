"""Saving and loading: the format's name, its version and a checksum, around a model."""

import hashlib
import json
import os
from typing import TypeAlias

import msgspec

from reference.data.files.writing import write_atomically
from reference.errors import InputError
from reference.linear import LinearFit
from reference.models.linear import StoredLinear, restore_linear, store_linear
from reference.models.tree import StoredTree, restore_tree, store_tree
from reference.tree import ClassificationTree, RegressionTree, Tree

FORMAT = "exactfit model"
VERSION = 1

MAX_BYTES = 1 << 30
"""A tree grown in full on a million rows takes about a quarter of this."""

Model: TypeAlias = LinearFit | RegressionTree | ClassificationTree
_Stored: TypeAlias = StoredLinear | StoredTree


class _Heading(msgspec.Struct):
    """What every version has, so that a newer file is told from a damaged one."""

    format: str = ""
    version: int = 0


class _File(msgspec.Struct, forbid_unknown_fields=True):
    format: str
    version: int
    sha256: str
    model: _Stored


def save(model: LinearFit | Tree, path: str | os.PathLike[str]) -> None:
    """Write a model's file. If that fails, a file that was there stays as it was."""
    if not isinstance(model, LinearFit | Tree):
        raise InputError(f"a linear fit or a tree can be saved, but not a {type(model).__name__}")
    stored = store_linear(model) if isinstance(model, LinearFit) else store_tree(model)
    try:
        content = msgspec.json.encode(_File(FORMAT, VERSION, _checksum(stored), stored)) + b"\n"
    except UnicodeEncodeError as error:
        raise InputError(f"{error.object!r} cannot be saved: it is not valid Unicode") from None
    if len(content) > MAX_BYTES:
        raise InputError(f"the model is past the limit of {MAX_BYTES:,} bytes; prune it first")
    write_atomically(path, content)


def load(path: str | os.PathLike[str]) -> Model:
    """The model that was saved. Nothing in the file is run."""
    name = os.fspath(path)
    with open(path, "rb") as stream:
        content = bytearray()
        size = os.fstat(stream.fileno()).st_size  # A pipe's is 0, so count what comes too.
        while max(size, len(content)) <= MAX_BYTES and (block := stream.read(1 << 20)):
            content += block
    if max(size, len(content)) > MAX_BYTES:
        raise InputError(f"{name} is past the limit of {MAX_BYTES:,} bytes for a model")
    try:
        text = content.decode(json.detect_encoding(content))  # as an editor may have saved it
        heading = msgspec.json.decode(text, type=_Heading)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        reason = "it is nested too deeply" if isinstance(error, RecursionError) else error
        raise InputError(f"{name} is not a model file, or is damaged: {reason}") from None
    if heading.format != FORMAT:
        raise InputError(f'{name} is not a model file: its "format" is not "{FORMAT}"')
    if heading.version > VERSION:
        raise InputError(
            f"{name} has the format version {heading.version}, which is newer than this "
            f"release's {VERSION}; upgrade exactfit to read it"
        )
    try:
        return _restored(msgspec.json.decode(text, type=_File))
    except (msgspec.DecodeError, UnicodeError, RecursionError, InputError) as error:
        raise InputError(f"{name} is damaged: {error}") from None


def _restored(file: _File) -> Model:
    if file.version != VERSION:
        raise InputError(f"there is no format version {file.version}")
    if file.sha256 != _checksum(file.model):
        raise InputError("its checksum does not match, so it has changed since it was saved")
    stored = file.model
    return restore_linear(stored) if isinstance(stored, StoredLinear) else restore_tree(stored)


def _checksum(stored: _Stored) -> str:
    """Of the content, so that it survives a change of layout or of line ends."""
    canonical = json.dumps(msgspec.to_builtins(stored), sort_keys=True, separators=(",", ":"))
    return hashlib.sha256(canonical.encode()).hexdigest()
