"""The files that the oracle reads: answers, and lists of known failures."""

import json
import os
from collections.abc import Iterator
from typing import IO, Literal, TypeAlias

import msgspec

from reference.data.files.writing import write_atomically
from reference.errors import InputError
from reference.oracle.cases import Case, find_case
from reference.oracle.protocol import FORMAT, MAX_BYTES, BadReply, Message, parse
from reference.oracle.results import Report
from reference.oracle.verdicts import Verdict

Location: TypeAlias = str | os.PathLike[str]

MAX_ANSWER_BYTES = 2 * MAX_BYTES
"""The size of a file of answers, which is held in memory. One seed's answers take under 1 MB."""


class _KnownFailures(msgspec.Struct):
    format: int
    failures: dict[str, Literal["unstable", "wrong", "error"]]


def read_object(path: Location) -> Message:
    """A file that holds one JSON object, within a reply's limits."""
    with open(path, "rb") as stream:
        content = stream.read(MAX_BYTES + 1)
    try:
        return parse(content, "the file")
    except BadReply as fault:
        raise InputError(f"{path}: {fault}") from None


def read_known(path: Location) -> dict[str, Verdict]:
    """Each listed case's id, and its verdict when it was listed."""
    content = read_object(path)
    try:
        if content.get("format") != FORMAT:
            found = f"{content.get('format')!r:.20}"
            raise InputError(f"its `format` is {found}, and this release reads {FORMAT}")
        listed = msgspec.convert(content, _KnownFailures).failures
        return {find_case(name).id: verdict for name, verdict in listed.items()}
    except (msgspec.ValidationError, UnicodeError, InputError) as error:
        raise InputError(f"{path} is not a usable list of known failures: {error}") from None


def write_known(path: Location, report: Report) -> None:
    """List the run's failures. Entries for cases outside the run stay as they are."""
    failures = read_known(path) if os.path.isfile(path) and os.path.getsize(path) else {}
    for result in report.results:
        if result.status in ("failed", "known"):
            failures[result.case.id] = result.judgement.verdict
        elif not result.judgement.faulty:
            failures.pop(result.case.id, None)
    content = {"format": FORMAT, "failures": dict(sorted(failures.items()))}
    write_atomically(path, json.dumps(content, indent=2) + "\n")


def read_answers(stream: IO[bytes], name: str) -> dict[Case, Message]:
    """One reply a line, each naming its case."""
    answers: dict[Case, Message] = {}
    for number, line in _lines(stream, name):
        try:
            message = parse(line)
            if (case := find_case(message.get("id"))) in answers:
                raise InputError(f"{case.id} is answered a second time")
        except (BadReply, InputError) as error:
            raise InputError(f"{name}, line {number}: {error}") from None
        answers[case] = message
    return answers


def _lines(stream: IO[bytes], name: str) -> Iterator[tuple[int, bytes]]:
    content = stream.read(MAX_ANSWER_BYTES + 1)
    if len(content) > MAX_ANSWER_BYTES:
        raise InputError(f"{name} is past the limit of {MAX_ANSWER_BYTES // 2**20} MiB")
    try:  # PowerShell redirects output as UTF-16.
        lines = content.decode(json.detect_encoding(content)).encode().splitlines()
    except UnicodeError as error:
        raise InputError(f"{name} is not JSON text: {error}") from None
    return ((number, line) for number, line in enumerate(lines, 1) if line.strip())
