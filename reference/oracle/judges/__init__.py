"""From a request and a reply to a verdict, and to the mistakes that would explain a bad one."""

import re
from collections.abc import Collection, Mapping
from dataclasses import replace

import msgspec

from reference.oracle.conventions import Conventions
from reference.oracle.judges import descent, linear, tree
from reference.oracle.judges.linear import mistakes as linear_mistakes
from reference.oracle.judges.tree import mistakes as tree_mistakes
from reference.oracle.protocol import (
    JUDGED_FIELDS,
    LINEAR_MODELS,
    OWN_FIELDS,
    BadReply,
    Request,
    SubmittedNode,
    as_reply,
)
from reference.oracle.verdicts import LACKING, Judgement

_MOST_IGNORED = 30
_LONG_LIST = re.compile(r"(\[(?:[^][,]+, ){12})[^][]*\]")
_QUOTED = 500  # characters of a subject's own words that a report repeats


_UNJUDGED = ("id", "model", "params", "level", "unsupported", "error")


def judge(
    request: Request, message: object, conventions: Conventions, required: Collection[str] = ()
) -> Judgement:
    """The verdict on whatever a subject sent, which must have any `required` field that applies."""
    if isinstance(message, BadReply):
        return Judgement("error", message.kind, str(message))
    try:
        reply = msgspec.structs.replace(as_reply(message), **dict.fromkeys(conventions.ignore))
        if reply.error:
            raise BadReply("reported", f"the subject reports: {reply.error[:_QUOTED]}")
        if reply.unsupported:
            return Judgement("unsupported", "unsupported", str(reply.unsupported)[:_QUOTED])
        family = (
            linear
            if request.model in LINEAR_MODELS
            else descent
            if request.model == "sgd"
            else tree
        )
        found = family.judge(request, reply, conventions)
        found = replace(found, message=_LONG_LIST.sub(r"\1…]", found.message))
    except BadReply as fault:
        return _with_ignored(Judgement("error", fault.kind, str(fault)), message, JUDGED_FIELDS)
    if not found.judged or found.verdict == "wrong":
        return _with_ignored(found, message, JUDGED_FIELDS)
    possible = family.fields(request)
    own = tuple(
        name for name in OWN_FIELDS if name in possible and getattr(reply, name) is not None
    )
    judged = (*own, *found.figures)
    if lacking := [name for name in required if name in possible and name not in judged]:
        names = ", ".join(f"`{name}`" for name in lacking)
        found = Judgement("error", LACKING, f"the reply lacks {names}, which is required")
    return _with_ignored(replace(found, fields=own), message, (*judged, "intercept"))


def _with_ignored(judgement: Judgement, message: object, used: Collection[str]) -> Judgement:
    """With the names of the other fields that the message has, its nodes' included."""
    if not isinstance(message, Mapping):
        return judgement
    names = [name for name, value in message.items() if value is not None]
    nodes = nodes if isinstance(nodes := message.get("nodes"), list) else []
    inner = {name for node in nodes if isinstance(node, Mapping) for name in node}
    names += sorted(f"nodes[].{name}" for name in inner - {*SubmittedNode.__struct_fields__})
    others = [f"{name!s:.40}" for name in names if name not in (*used, *_UNJUDGED)]
    return replace(judgement, ignored=tuple(others[:_MOST_IGNORED]))


def hints(
    request: Request, message: object, judgement: Judgement, conventions: Conventions
) -> list[str]:
    """Each well-known mistake that would give this faulty reply, the likeliest first."""
    if judgement.verdict not in ("unstable", "wrong") or request.model == "sgd":
        return []
    explain = linear_mistakes.hints if request.model in LINEAR_MODELS else tree_mistakes.hints
    return [*dict.fromkeys(explain(request, as_reply(message), judgement, conventions))]


def judge_with_hint(
    request: Request, message: object, conventions: Conventions, required: Collection[str] = ()
) -> Judgement:
    """The verdict on one reply alone, with the likeliest mistake if it is faulty."""
    judgement = judge(request, message, conventions, required)
    return replace(judgement, hint=next(iter(hints(request, message, judgement, conventions)), ""))
