"""The judge of a linear fit's coefficients and predictions, in the notation of `solution`."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import repeat

import numpy as np
from flint import arb, fmpq

from reference.exact.rational import rational, rounded
from reference.oracle.conventions import Conventions
from reference.oracle.judges.linear.bounds import RATIO, VAGUE, Accuracy
from reference.oracle.judges.linear.solution import ExactSolution
from reference.oracle.judges.vectors import (
    design,
    difference,
    digits,
    fewest_digits,
    identity,
    needless_intercept,
    norm,
    product,
    submitted,
    term,
)
from reference.oracle.protocol import BadReply, Reply, Request, sized
from reference.oracle.verdicts import EXACT, Bounds, Judgement, because, short, worst

CUT_OFF = "rank cut-off"
"""The kind of a judgement on a fit that dropped a direction which the data determine."""

_NO_BETTER = 0.999999
"""An error that is this share of the mean's own is no better than the mean, rounding aside."""


def judge(
    request: Request, reply: Reply, solution: ExactSolution, conventions: Conventions
) -> Judgement:
    """The verdict on coefficients, on predictions, or on both."""
    if reply.coef is None and reply.predictions is None:
        raise BadReply("malformed", "the reply has neither `coef` nor `predictions`")
    if reply.coef is None:
        return _predictions(request, reply.predictions or [], solution, conventions)
    found = submitted(request, reply)
    verdict = needless_intercept(request, reply) or _fit(request, found, solution, conventions)
    if reply.predictions is None or verdict.verdict == "wrong":
        return verdict
    follow = following(request, reply.predictions, found, solution.coef, conventions)
    if follow.faulty:  # They may come from better coefficients than those that were shown.
        direct = _predictions(request, reply.predictions, solution, conventions)
        follow = direct if direct.passes() else follow
    return replace(worst([verdict, follow]), digits=verdict.digits)


def following(
    request: Request,
    predictions: list[float],
    found: Sequence[fmpq],
    exact: Sequence[fmpq],
    conventions: Conventions,
) -> Judgement:
    """Whether the predictions are those of the submitted coefficients."""
    rows = design(request.predict, request.params.intercept)
    if sized(predictions, len(rows), "predictions") == [*map(rounded, product(rows, exact))]:
        return EXACT
    # A model may predict from centred columns, so the training rows' sizes count too.
    (widths,) = design(
        [np.abs([*request.X, *request.predict]).max(axis=0)], request.params.intercept
    )
    magnitude = norm(widths[j] * c for j, c in enumerate(found)) + max(map(abs, request.y))
    bound = conventions.roundoff * (RATIO + len(found)) * math.sqrt(len(found)) * magnitude
    for index, (got, own) in enumerate(zip(predictions, product(rows, found), strict=True)):
        if (error := arb(abs(rational(got) - own))) > bound:
            message = (
                f"for the row {request.predict[index]} the reply's own coefficients give"
                f" {rounded(own)!r}, but it predicts {got!r}: off by {short(error)}, where"
                f" rounding explains {short(bound)}"
            )
            return Judgement("wrong", "prediction", message)
    return Judgement("rounding", "prediction", "the predictions are right to within rounding")


def _fit(
    request: Request, found: list[fmpq], solution: ExactSolution, conventions: Conventions
) -> Judgement:
    """The fitted values are judged at any rank, and each coefficient at full rank."""
    exact, delta = solution.coef, difference(found, solution.coef)
    error = arb(solution.squared_length(delta)).sqrt()
    correct, index = fewest_digits(found, exact)
    if not solution.full_rank:
        correct = digits(error, arb(solution.squares).sqrt())
    if error == 0 or [*map(rounded, found)] == [*map(rounded, exact)]:
        return replace(EXACT, digits=correct)

    def stated(j: int) -> str:
        return (
            f"expected {term(request, j)} = {rounded(exact[j])!r}, got {rounded(found[j])!r}"
            f" ({digits(arb(abs(delta[j])), arb(abs(exact[j]))):g} correct digits)"
        )

    accuracy = Accuracy(solution, conventions.roundoff, found)
    vague = error > VAGUE * arb(solution.tss).sqrt() + 10 * accuracy.unit * accuracy.target
    if solution.full_rank:
        each, scaled = accuracy.combinations(identity(len(exact))), solution.frames["scaled"]
        terms = (
            each[j].judge("coefficients", f"{stated(j)}:", arb(abs(delta[j])))
            for j in (index, *range(len(exact)))
        )
        whole = accuracy.fitted.judge(
            "coefficients", f"{stated(index)}. The fitted values are", error
        )
        condition = f"with scaled columns the condition number is {short(scaled.condition)}"
        judgement = because(worst([*terms, whole]), condition)
        size = norm(scaled.coordinates(exact)) + accuracy.target
        vague = vague or norm(scaled.coordinates(delta)) > VAGUE * size
    else:
        claim = (
            f"the columns are dependent; one right answer is {_listed(exact)}, and got"
            f" {_listed(found)}. The fitted values have {correct:g} correct digits: in norm"
            " they are"
        )
        judgement = accuracy.fitted.judge("fitted values", claim, error)
    useless = error > _NO_BETTER * arb(solution.tss - solution.loss).sqrt()
    return _in_context(replace(judgement, digits=correct), vague, useless, accuracy, conventions)


def _predictions(
    request: Request, predictions: list[float], solution: ExactSolution, conventions: Conventions
) -> Judgement:
    sized(predictions, len(request.predict), "predictions")
    if not (known := determined(request, solution)):
        return Judgement("unsupported", "prediction", "the data determine no row to predict")
    rows = design([request.predict[index] for index in known], request.params.intercept)
    got, exact = [predictions[index] for index in known], product(rows, solution.coef)
    errors = difference([*map(rational, got)], exact)
    largest = max(map(abs, errors))
    correct = digits(arb(largest), arb(max(map(abs, exact))))
    if got == [*map(rounded, exact)]:
        return replace(EXACT, digits=correct)
    accuracy = Accuracy(solution, conventions.roundoff, solution.coef)

    def on_row(i: int, bounds: Bounds) -> Judgement:
        if not solution.full_rank:  # Without a decision on the rank, β̃ can have any size.
            bounds = Bounds(bounds.stable, arb("inf"))
        claim = (
            f"for the row {request.predict[known[i]]} expected {rounded(exact[i])!r},"
            f" got {got[i]!r}:"
        )
        return replace(bounds.judge("prediction", claim, arb(abs(errors[i]))), digits=correct)

    judgement = worst(on_row(*pair) for pair in enumerate(accuracy.combinations(rows)))
    if judgement.faulty and accuracy.well_determined and accuracy.beyond_any_cutoff(rows, errors):
        return because(judgement, "the fit is worse than predicting zero", "wrong")
    mean = solution.moment[0] / solution.weight if solution.params.intercept else fmpq()
    deviations = norm(value - mean for value in exact)
    targets = [*map(rational, solution.y.tolist())]
    spread = deviations + norm(value - mean for value in targets)
    vague = largest > VAGUE * spread + 10 * accuracy.unit * norm(targets)
    useless = deviations > 0 and norm(errors) > _NO_BETTER * deviations
    return _in_context(judgement, vague, useless, accuracy, conventions)


def determined(request: Request, solution: ExactSolution) -> list[int]:
    """The rows to predict on which all minimisers are sure to agree."""
    seen = {*map(tuple, solution.X.tolist())}
    return [i for i, row in enumerate(request.predict) if solution.full_rank or tuple(row) in seen]


def _in_context(
    judgement: Judgement, vague: bool, useless: bool, accuracy: Accuracy, conventions: Conventions
) -> Judgement:
    """A bound can be so wide that it says nothing, so being within it is not enough to pass.

    A `vague` answer has fewer than three digits, and a `useless` one is no better than the mean.
    """
    if not (judgement.faulty or vague):
        return judgement
    by_coefficients = judgement.kind != "prediction"
    if accuracy.truncated(repeat(conventions.rank_cutoff), by_coefficients):
        return because(judgement, "the declared rank cut-off applies", "inconclusive", CUT_OFF)
    if not judgement.faulty and conventions.precision == "float32":
        return because(judgement, "float32, as declared, is too coarse here", "inconclusive")
    truncated = accuracy.truncated(accuracy.known_cutoffs, by_coefficients)
    if useless and accuracy.well_determined and not truncated:
        reason = "the fit is no better than the mean, although the data determine it well"
        return because(judgement, reason, "wrong")
    if truncated:
        reason = "a rank cut-off would explain it, and --rank-cutoff declares one"
        return because(judgement, reason, "unstable", CUT_OFF)
    if not judgement.faulty:
        return because(judgement, "but fewer than three digits are right", "unstable")
    return judgement


def _listed(values: Sequence[fmpq]) -> str:
    return f"[{', '.join(f'{rounded(v):.6g}' for v in values[:8])}{', …' * (len(values) > 8)}]"
