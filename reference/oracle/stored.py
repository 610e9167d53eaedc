"""The files that the oracle reads: answers, and lists of known failures."""

import io
import json
import os
from collections.abc import Collection
from typing import IO, Literal, TypeAlias

import msgspec

from reference.data.writing import write_atomically
from reference.errors import InputError
from reference.oracle.cases import TIERS, Case, find_case, select
from reference.oracle.protocol import FORMAT, ONE_LINE, BadReply, Message, parse
from reference.oracle.results import Report, covers
from reference.oracle.verdicts import Verdict

Location: TypeAlias = str | os.PathLike[str]

MAX_FILE = 16 * 2**20
"""Bytes in a file. This holds a tree of 200,000 nodes, or the answers to twenty seeds."""


class _KnownFailures(msgspec.Struct):
    format: int
    failures: dict[str, Literal["inconclusive", "unstable", "wrong", "error"]]


def read_object(path: Location) -> Message:
    """A file that holds one JSON object."""
    try:
        with open(path, "rb") as stream:
            return parse(_content(stream, path))
    except BadReply as fault:
        raise InputError(f"{path}: {fault}") from None


def read_known(path: Location) -> dict[str, Verdict]:
    """Each listed id, whose seed may be `*`, and the verdict that it is allowed."""
    content = read_object(path)
    try:
        if content.get("format") != FORMAT:
            found = f"{content.get('format')!r:.20}"
            raise InputError(f"its `format` is {found}, and this release reads {FORMAT}")
        listed = msgspec.convert(content, _KnownFailures).failures
        for name in listed:
            find_case(name.removesuffix("*") + "0" if name.endswith("/*") else name)
        return dict(listed)
    except (msgspec.ValidationError, UnicodeError, InputError) as error:
        raise InputError(f"{path} is not a usable list of known failures: {error}") from None


def write_known(path: Location, report: Report) -> None:
    """List the run's failures. Entries for every seed, or for cases outside the run, stay."""
    failures = read_known(path) if os.path.isfile(path) and os.path.getsize(path) else {}
    for result in report.results:
        case, verdict = result.case, result.judgement.verdict
        if result.status in ("failed", "known"):
            if not covers(failures.get(case.every_seed), verdict):
                failures[case.id] = verdict
        elif not result.judgement.faulty and failures.get(case.id) != verdict:
            failures.pop(case.id, None)
    content = {"format": FORMAT, "failures": dict(sorted(failures.items()))}
    write_atomically(path, json.dumps(content, indent=2) + "\n")


def read_answers(stream: IO[bytes], name: str) -> dict[Case, Message]:
    """One reply a line, each naming its case."""
    answers: dict[Case, Message] = {}
    for number, line in enumerate(io.BytesIO(_content(stream, name)), 1):
        if line.isspace():
            continue
        try:
            message = parse(line)
            if (case := find_case(message.get("id"))) in answers:
                raise InputError(f"{case.id} is answered a second time")
        except (BadReply, InputError) as error:
            hint = f"; {ONE_LINE}" * isinstance(error, BadReply)
            raise InputError(f"{name}, line {number}: {error}{hint}") from None
        answers[case] = message
    return answers


def cases_to_judge(
    answered: Collection[Case],
    tiers: Collection[str],
    models: Collection[str],
    ids: Collection[str],
) -> list[Case]:
    """The selected cases that a file of answers must have.

    The tiers and seeds are by default those that the answers touch. A case of theirs with no
    answer is an error, so that an adapter which stopped half way cannot pass.

    Answers to an older export are judged on the cases that it had. An export starts with its
    newest cases, so a file that was cut short does not look older than it is. Drawn cases are the
    newest, and those that the file answers are judged.
    """
    touched = sorted({(c.seed, TIERS.index(c.tier)) for c in answered if not c.size}) or [(0, 0)]
    found = (select(tiers or [TIERS[tier]], models, seed, ids) for seed, tier in touched)
    chosen = [*dict.fromkeys(case for cases in found for case in cases)]
    if ids:
        return chosen
    drawn = (case for case in answered if case.size and case.tier in (tiers or TIERS))
    chosen += [case for case in drawn if case.model in (models or [case.model])]
    version = max((case.version for case in answered), default=0)
    return [case for case in chosen if case.version <= version] or chosen


def _content(stream: IO[bytes], name: Location) -> bytes:
    """The whole text as UTF-8, with newlines. PowerShell redirects output as UTF-16."""
    content = stream.read(MAX_FILE + 1)
    if len(content) > MAX_FILE:
        raise InputError(f"{name} is past the limit of {MAX_FILE // 2**20} MiB")
    try:
        return io.TextIOWrapper(io.BytesIO(content), json.detect_encoding(content)).read().encode()
    except UnicodeError as error:
        raise InputError(f"{name} is not JSON text: {error}") from None
