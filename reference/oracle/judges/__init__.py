"""From a request and a reply to a verdict, and to the mistakes that would explain a bad one."""

from dataclasses import replace

from reference.oracle.conventions import Conventions
from reference.oracle.judges import descent, figures, least_squares, linear_mistakes, trees
from reference.oracle.judges.solution import Problem, solve
from reference.oracle.protocol import LINEAR_MODELS, BadReply, Reply, Request, as_reply
from reference.oracle.verdicts import Judgement, worst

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
            return _linear(request, reply, conventions)
        if request.model == "sgd":
            return descent.judge(request, reply, conventions)
        return trees.judge(request, reply, conventions)
    except BadReply as fault:
        return Judgement("error", fault.kind, str(fault))


def hints(
    request: Request, message: object, judgement: Judgement, conventions: Conventions
) -> list[str]:
    """Each well-known mistake that would give this faulty reply, the likeliest first."""
    if judgement.verdict not in ("unstable", "wrong") or request.model not in LINEAR_MODELS:
        return []
    found = linear_mistakes.hints(request, as_reply(message), judgement, conventions)
    return [*dict.fromkeys(found)]


def judge_with_hint(request: Request, message: object, conventions: Conventions) -> Judgement:
    """The verdict on one reply alone, with the likeliest mistake if it is faulty."""
    judgement = judge(request, message, conventions)
    return replace(judgement, hint=next(iter(hints(request, message, judgement, conventions)), ""))


def _linear(request: Request, reply: Reply, conventions: Conventions) -> Judgement:
    """The statistics of a fit are judged once the fit itself is right."""
    solution = solve(Problem.of(request))
    fit = least_squares.judge(request, reply, solution, conventions)
    judges_figures = fit.passes() or (fit.verdict, fit.kind) == ("unstable", "coefficients")
    if not judges_figures:
        return fit
    statistics = figures.judge(request, reply, solution, conventions)
    if request.model == "robust_linear" and not statistics.figures:
        return Judgement("unsupported", "unsupported", "the reply has no `standard_errors`")
    return replace(worst([fit, statistics]), digits=fit.digits, figures=statistics.figures)
