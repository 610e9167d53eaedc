"""The judge of SGD's iterates."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from flint import arb, fmpq

from reference.exact.rational import rational, rounded
from reference.formulas.descent import residual_factor, sgd_step
from reference.oracle.conventions import Conventions
from reference.oracle.judges.linear.bounds import RATIO
from reference.oracle.judges.linear.least_squares import following
from reference.oracle.judges.vectors import (
    design,
    difference,
    dot,
    fewest_digits,
    needless_intercept,
    norm,
    product,
    shortened,
    submitted,
    term,
)
from reference.oracle.linear_adapter import EXACT_STEPS
from reference.oracle.protocol import BadReply, Coefficients, Reply, Request, sized
from reference.oracle.verdicts import EXACT, Judgement, short, worst


class Iterate(NamedTuple):
    coef: list[fmpq]
    bound: arb  # on the norm of a float implementation's error


def iterates(request: Request, conventions: Conventions) -> list[Iterate]:
    """The exact coefficients after each step. Those past the `EXACT_STEPS` are `shortened`.

    A step stretches earlier errors by at most max(1, |1 − α‖x‖²|), and adds its own roundings.
    """
    params = request.params
    found: list[Iterate] = []
    rows, step = design(request.X, params.intercept), rational(params.step)
    coef = submitted(request, params.start)
    unit = conventions.roundoff * (RATIO + len(coef))
    bound = unit * norm(coef)
    for index in params.rows:
        row, target, old = rows[index], rational(request.y[index]), norm(coef)
        coef = [*sgd_step(np.array(coef), np.array(row), target, step)]
        if len(found) >= EXACT_STEPS:
            coef = [*map(shortened, coef)]
        stretch = max(fmpq(1), abs(residual_factor(step, dot(row, row))))
        move = step * norm(row) * (abs(target) + norm(row) * old)
        bound = bound * stretch + unit * (norm(coef) + move)
        found.append(Iterate(coef, bound))
    return found


def fields(request: Request) -> list[str]:
    """The fields that a reply to this request can have."""
    return ["coef", "iterates", "predictions", *["intercept"] * request.params.intercept]


def judge(request: Request, reply: Reply, conventions: Conventions) -> Judgement:
    """The verdict on whichever the reply has of iterates, last coefficients and predictions."""
    exact = iterates(request, conventions)
    answers: list[tuple[int, Reply | Coefficients]] = [*enumerate(reply.iterates or [])]
    if reply.iterates is not None and len(answers) != len(exact):
        message = f"`iterates` has {len(answers)} entries, and should have one after each step"
        raise BadReply("malformed", f"{message}: {len(exact)}")
    if reply.coef is not None:
        answers.append((len(exact) - 1, reply))
    judgements = [_iterate(request, answer, step + 1, exact[step]) for step, answer in answers]
    if reply.predictions is not None and answers:
        found = submitted(request, answers[-1][1])
        judgements.append(following(request, reply.predictions, found, exact[-1].coef, conventions))
    elif reply.predictions is not None:
        judgements += _predictions(request, reply.predictions, exact[-1])
    if not judgements:
        raise BadReply("malformed", "the reply has none of `iterates`, `coef` and `predictions`")
    correct = [judgement.digits for judgement in judgements if judgement.digits is not None]
    return replace(worst(judgements), digits=min(correct, default=None))


def _iterate(
    request: Request, answer: Reply | Coefficients, step: int, exact: Iterate
) -> Judgement:
    found = submitted(request, answer)
    if fault := needless_intercept(request, answer):
        return fault
    correct, index = fewest_digits(found, exact.coef)
    if [*map(rounded, found)] == [*map(rounded, exact.coef)]:
        return replace(EXACT, digits=correct)
    error = norm(difference(found, exact.coef))
    message = (
        f"after step {step} expected {term(request, index)} = {rounded(exact.coef[index])!r}, got"
        f" {rounded(found[index])!r} ({correct:g} correct digits). In norm the coefficients are"
        f" off by {short(error)}, where rounding explains {short(exact.bound)}"
    )
    return Judgement("wrong" if error > exact.bound else "rounding", "iterates", message, correct)


def _predictions(request: Request, predictions: list[float], last: Iterate) -> Iterator[Judgement]:
    rows = design(request.predict, request.params.intercept)
    sized(predictions, len(rows), "predictions")
    for index, expected in enumerate(product(rows, last.coef)):
        got = predictions[index]
        error, bound = arb(abs(rational(got) - expected)), 2 * last.bound * norm(rows[index])
        message = (
            f"for the row {request.predict[index]} expected {rounded(expected)!r}, got {got!r}:"
            f" off by {short(error)}, where rounding explains {short(bound)}"
        )
        inexact = Judgement("wrong" if error > bound else "rounding", "prediction", message)
        yield EXACT if got == rounded(expected) else inexact
