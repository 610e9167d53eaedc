"""From a request and a reply to a verdict."""

from reference.oracle.conventions import Conventions
from reference.oracle.judges import descent, least_squares, trees
from reference.oracle.protocol import BadReply, Request, as_reply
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
        if request.model == "linear":
            return least_squares.judge(request, reply, conventions)
        if request.model == "sgd":
            return descent.judge(request, reply, conventions)
        return trees.judge(request, reply, conventions)
    except BadReply as fault:
        return Judgement("error", fault.kind, str(fault))
