"""From a request and a reply to a verdict, and to the mistakes that would explain a bad one."""

from dataclasses import replace

from reference.oracle.conventions import Conventions
from reference.oracle.judges import descent, linear, tree
from reference.oracle.judges.linear import mistakes as linear_mistakes
from reference.oracle.judges.tree import mistakes as tree_mistakes
from reference.oracle.protocol import LINEAR_MODELS, BadReply, Request, as_reply
from reference.oracle.verdicts import Judgement

_QUOTED = 500  # characters of a subject's own words that a report repeats


def judge(request: Request, message: object, conventions: Conventions) -> Judgement:
    """The verdict on whatever a subject sent."""
    try:
        reply = as_reply(message)
        if reply.error:
            raise BadReply("reported", f"the subject reports: {reply.error[:_QUOTED]}")
        if reply.unsupported:
            return Judgement("unsupported", "unsupported", str(reply.unsupported)[:_QUOTED])
        if request.model in LINEAR_MODELS:
            return linear.judge(request, reply, conventions)
        if request.model == "sgd":
            return descent.judge(request, reply, conventions)
        return tree.judge(request, reply, conventions)
    except BadReply as fault:
        return Judgement("error", fault.kind, str(fault))


def hints(
    request: Request, message: object, judgement: Judgement, conventions: Conventions
) -> list[str]:
    """Each well-known mistake that would give this faulty reply, the likeliest first."""
    if judgement.verdict not in ("unstable", "wrong") or request.model == "sgd":
        return []
    explain = linear_mistakes.hints if request.model in LINEAR_MODELS else tree_mistakes.hints
    return [*dict.fromkeys(explain(request, as_reply(message), judgement, conventions))]


def judge_with_hint(request: Request, message: object, conventions: Conventions) -> Judgement:
    """The verdict on one reply alone, with the likeliest mistake if it is faulty."""
    judgement = judge(request, message, conventions)
    return replace(judgement, hint=next(iter(hints(request, message, judgement, conventions)), ""))
