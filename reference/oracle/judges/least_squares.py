"""The judge of least squares, in the notation of `solution`."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from flint import arb, fmpq

from reference.exact.rational import rational, rounded
from reference.oracle.conventions import Conventions
from reference.oracle.judges.solution import RATIO, Solution, solve
from reference.oracle.judges.vectors import (
    design,
    difference,
    digits,
    fewest_digits,
    needless_intercept,
    norm,
    product,
    submitted,
    term,
)
from reference.oracle.protocol import BadReply, Reply, Request, sized
from reference.oracle.verdicts import EXACT, Bounds, Judgement, Verdict, short, worst

VAGUE = 1e-3
"""An answer with this relative error is never called rounding, however wide the bound."""

USUAL_CUTOFF = 1e-6
"""The largest rank cut-off among the common libraries' defaults: scikit-learn's."""


def judge(request: Request, reply: Reply, conventions: Conventions) -> Judgement:
    """The verdict on coefficients, on predictions, or on both."""
    if reply.coef is None and reply.predictions is None:
        raise BadReply("malformed", "the reply has neither `coef` nor `predictions`")
    solution = solve(request, conventions)
    if reply.coef is None:
        return _predictions(request, reply.predictions or [], solution, conventions)
    found = submitted(request, reply)
    measure = _coefficients if solution.full_rank else _fitted_values
    verdict = needless_intercept(request, reply) or measure(request, found, solution, conventions)
    if reply.predictions is None or verdict.verdict == "wrong":
        return verdict
    follow = following(request, reply.predictions, found, solution.coef, conventions)
    if follow.faulty:  # They may come from better coefficients than those that were shown.
        direct = _predictions(request, reply.predictions, solution, conventions)
        follow = direct if direct.judged and not direct.faulty else follow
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
    reach = norm(widths[j] * c for j, c in enumerate(found)) + max(map(abs, request.y))
    bound = conventions.roundoff * (RATIO + len(found)) * math.sqrt(len(found)) * reach
    for index, (got, own) in enumerate(zip(predictions, product(rows, found), strict=True)):
        if (error := arb(abs(rational(got) - own))) > bound:
            message = (
                f"for the row {request.predict[index]} the reply's own coefficients give"
                f" {rounded(own)!r}, but it predicts {got!r}: off by {short(error)}, where"
                f" rounding explains {short(bound)}"
            )
            return Judgement("wrong", "prediction", message)
    return Judgement("rounding", "prediction", "the predictions are right to within rounding")


def _coefficients(
    request: Request, found: list[fmpq], solution: Solution, conventions: Conventions
) -> Judgement:
    exact = solution.coef
    correct, index = fewest_digits(found, exact)
    if found == _stored(exact):
        return replace(EXACT, digits=correct)
    delta = difference(found, exact)
    error, bounds = norm(delta), solution.coefficient_bounds(norm(found))
    message = (
        f"expected {term(request, index)} = {rounded(exact[index])!r}, got"
        f" {rounded(found[index])!r} ({correct:g} correct digits). In norm the coefficients are"
        f" {bounds.explain(error)}; the condition number is {_kappa(solution)}"
    )
    judgement = Judgement(bounds.verdict(error), "coefficients", message, correct)
    vague = solution.on_scaled_columns(delta) > VAGUE * solution.on_scaled_columns(exact)
    if vague and not judgement.faulty:
        return _because(judgement, "inconclusive", "the bound is too wide to vouch for them")
    return _cut_off(judgement, request, solution, delta, conventions)


def _fitted_values(
    request: Request, found: list[fmpq], solution: Solution, conventions: Conventions
) -> Judgement:
    """With dependent columns every minimiser is right, and all have the same fitted values."""
    delta = difference(found, solution.coef)
    (squared,) = product([delta], product(solution.gram, delta))
    error, bounds = arb(squared).sqrt(), solution.fitted_bounds(norm(found))
    correct = digits(error, solution.target)
    if squared == 0 or found == _stored(solution.coef):
        return replace(EXACT, digits=correct)
    message = (
        f"the columns are dependent; one right answer is {_listed(solution.coef)}, and got"
        f" {_listed(found)}. The fitted values have {correct:g} correct digits: in norm they are"
        f" {bounds.explain(error)}"
    )
    judgement = Judgement(bounds.verdict(error), "fitted values", message, correct)
    if judgement.faulty or not error > VAGUE * solution.target:
        return _cut_off(judgement, request, solution, delta, conventions)
    if error > solution.fitted_bounds(arb(0)).stable:
        return _because(judgement, "unstable", "huge coefficients have fitted rounding noise")
    return _because(judgement, "inconclusive", "the bound is too wide to vouch for them")


def _predictions(
    request: Request, predictions: list[float], solution: Solution, conventions: Conventions
) -> Judgement:
    rows = design(request.predict, request.params.intercept)
    sized(predictions, len(rows), "predictions")
    exact, unit = product(rows, solution.coef), solution.row_bounds()
    size = max((abs(value) for value in exact), default=fmpq())

    def judged() -> Iterator[Judgement]:
        for index in _determined(request, solution):
            got, expected = predictions[index], exact[index]
            error, length = arb(abs(rational(got) - expected)), norm(rows[index])
            correct = digits(error, arb(size))
            if got == rounded(expected):
                yield replace(EXACT, digits=correct)
                continue
            bounds = Bounds(unit.stable * length, unit.unstable * length)
            message = (
                f"for the row {request.predict[index]} expected {rounded(expected)!r}, got {got!r}"
                f" ({correct:g} correct digits): {bounds.explain(error)}"
            )
            judgement = Judgement(bounds.verdict(error), "prediction", message, correct)
            if not judgement.faulty and error > VAGUE * arb(size):
                judgement = _because(judgement, "inconclusive", "the bound is too wide")
            yield _cut_off(judgement, request, solution, None, conventions)

    if not (judgements := list(judged())):
        return Judgement("inconclusive", "prediction", "the data determine no row to predict")
    return replace(worst(judgements), digits=min(j.digits or 0.0 for j in judgements))


def _determined(request: Request, solution: Solution) -> list[int]:
    """The rows to predict on which all minimisers are sure to agree."""
    weights = request.weights or [1.0] * len(request.y)
    seen = {tuple(row) for row, weight in zip(request.X, weights, strict=True) if weight}
    return [i for i, row in enumerate(request.predict) if solution.full_rank or tuple(row) in seen]


def _cut_off(
    judgement: Judgement,
    request: Request,
    solution: Solution,
    delta: Sequence[fmpq] | None,
    conventions: Conventions,
) -> Judgement:
    """Soften a verdict that dropping small singular values, or nearly dependent columns, explains.

    A cut-off τ acts only if κτ ≥ 1, and leaves a gradient ‖AᵀA(β̃ − β)‖ of at most √p·τσ₁‖b‖.
    """
    terms = len(solution.coef)

    def explains(cutoff: float) -> bool:
        limit = math.sqrt(terms) * cutoff * solution.largest * solution.target
        if solution.condition * cutoff < 1:
            return False
        return delta is None or not norm(product(solution.gram, delta)) > limit

    if judgement.faulty and explains(conventions.rank_cutoff):
        return _because(judgement, "inconclusive", "the declared rank cut-off applies")
    relative = 2 * float(conventions.roundoff) * max(terms, len(request.y))  # NumPy's default
    if judgement.verdict == "wrong" and explains(max(USUAL_CUTOFF, relative)):
        reason = "a rank cut-off would explain it, and --rank-cutoff declares one"
        return _because(replace(judgement, kind="rank cut-off"), "unstable", reason)
    return judgement


def _because(judgement: Judgement, verdict: Verdict, reason: str) -> Judgement:
    return replace(judgement, verdict=verdict, message=f"{judgement.message}; {reason}")


def _stored(exact: Sequence[fmpq]) -> list[fmpq] | None:
    """Each number rounded once, or None if one overflows."""
    floats = [*map(rounded, exact)]
    return [*map(rational, floats)] if all(map(math.isfinite, floats)) else None


def _listed(values: Sequence[fmpq]) -> str:
    return f"[{', '.join(f'{rounded(v):.6g}' for v in values[:8])}{', …' * (len(values) > 8)}]"


def _kappa(solution: Solution) -> str:
    return "past 1e16" if solution.condition > 2**53 else short(solution.condition)
