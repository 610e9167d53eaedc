"""The judge of least squares and its variants: first the fit, and then its statistics."""

from dataclasses import replace

from reference.oracle.conventions import Conventions
from reference.oracle.judges.linear import figures, least_squares
from reference.oracle.judges.linear.solution import solve
from reference.oracle.protocol import Reply, Request
from reference.oracle.verdicts import Judgement, worst


def fields(request: Request) -> list[str]:
    """The fields that a reply to this request can have. A figure that has no value is not one."""
    solution = solve(request)
    names = figures.wanted(solution)
    if request.model == "ridge":  # even with no penalty
        names = ["rss", "r_squared"]
    elif not (solution.residual_df and solution.rss):  # a perfect fit
        names = ["rss"]
    elif solution.rank == solution.spans_constant:  # a constant alone
        names = [name for name in names if name not in ("f", "f_p_value")]
    return ["coef", "predictions", *["intercept"] * request.params.intercept, *names]


def judge(request: Request, reply: Reply, conventions: Conventions) -> Judgement:
    solution = solve(request)
    fit = least_squares.judge(request, reply, solution, conventions)
    if not fit.passes() and (fit.verdict, fit.kind) != ("unstable", "coefficients"):
        return fit  # The statistics would be those of another fit.
    statistics = figures.judge(request, reply, solution, conventions)
    if request.model == "robust_linear" and not {*statistics.figures} & {*figures.OF_TERMS}:
        message = "robust errors are judged by a figure such as `standard_errors`"
        return worst([fit, statistics, Judgement("unsupported", "unsupported", message)])
    return replace(worst([fit, statistics]), digits=fit.digits, figures=statistics.figures)
