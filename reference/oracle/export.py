"""Cases with their exact answers and bounds, for tests that run without Python."""

import math
from collections.abc import Sequence
from dataclasses import replace

import msgspec
import numpy as np
from flint import arb

from reference.oracle.adapter import answer
from reference.oracle.cases import Case
from reference.oracle.conventions import Conventions
from reference.oracle.judges import descent
from reference.oracle.judges.linear import figures
from reference.oracle.judges.linear.bounds import VAGUE
from reference.oracle.judges.linear.definitions import right_definitions
from reference.oracle.judges.linear.least_squares import determined
from reference.oracle.judges.linear.solution import solve
from reference.oracle.judges.tree import agreement, importances, leaves, pruning, without_missing
from reference.oracle.judges.tree.regions import Training, measured
from reference.oracle.judges.tree.routing import walk
from reference.oracle.judges.tree.search import Undecided, best_splits
from reference.oracle.judges.vectors import design, identity, norm
from reference.oracle.protocol import FORMAT, LINEAR_MODELS, Message, Reply, Request, SubmittedNode


def exported(case: Case, conventions: Conventions) -> Message:
    """The request, with exactfit's own reply and the bounds of the verdict `rounding`."""
    request = case.request()
    message = request.message()
    expected = answer(message)
    del expected["id"]
    if case.model in LINEAR_MODELS:
        bounds = _linear(request, expected, conventions)
    elif case.model == "sgd":
        bounds = _sgd(request, conventions)
    else:
        bounds = _tree(request, expected, conventions)
    return message | {"format": FORMAT, "tier": case.tier, "expected": expected, "bounds": bounds}


def _linear(request: Request, expected: Message, conventions: Conventions) -> Message:
    solution = solve(request)
    judge = figures.FigureJudge(request, Reply(), solution, conventions)
    accuracy, coef = judge.accuracy, solution.coef
    distance = norm(b.stable.mid().fmpq() for b in accuracy.combinations(identity(len(coef))))
    spread, known = _spread(solution.y.tolist()), determined(request, solution)
    rows = accuracy.combinations(design(request.predict, request.params.intercept))
    bounds: Message = {
        "coefficients": _tight(distance, norm(coef)) if solution.full_rank else None,
        "predictions": [
            _tight(b.stable, spread) if i in known else None for i, b in enumerate(rows)
        ],
    }
    disputed = solution.spans_constant and not request.params.intercept
    protocol = right_definitions(request, Reply(), solution, Conventions())[0]
    for name in figures.wanted(solution) if judge.usual == protocol else ():  # as `expected` is
        if expected.get(name) is None or name in conventions.ignore:
            continue
        values = np.array(expected[name], dtype=float)
        # Where two definitions are right, no one bound serves.
        if name not in ("aic", "bic") and not (name in figures.OF_TSS and disputed):
            size = arb(float(np.abs(values).max()))
            ranges = zip(
                values.ravel().tolist(), judge.ranges(name, judge.usual, "stable"), strict=True
            )
            found = [_tight(max(high - value, value - low), size) for value, (low, high) in ranges]
            bounds[name] = np.reshape(np.array(found, dtype=object), values.shape).tolist()
    return bounds


def _sgd(request: Request, conventions: Conventions) -> Message:
    exact = descent.iterates(request, conventions)
    bounds = [_tight(iterate.bound, norm(iterate.coef)) for iterate in exact]
    lengths = [*map(norm, design(request.predict, request.params.intercept))]
    coef, last = exact[-1]
    return {
        "coefficients": bounds[-1],
        "iterates": bounds,
        "predictions": [_tight(2 * last * length, norm(coef) * length) for length in lengths],
    }


def _tree(request: Request, expected: Message, conventions: Conventions) -> Message:
    if request.model == "missing_regression_tree":
        request = without_missing(request) or request
    training = Training(request, conventions)
    unlisted: Message = {"any_of": None, "predictions": None}
    if request.model.startswith("pruned"):
        return unlisted
    try:
        reachable = agreement.reachable(training, agreement.SLACKS["rounding"])
    except Undecided:
        return unlisted
    bounds: Message = {"any_of": [*map(agreement.possible, reachable)]}
    if request.classifies:
        bounds["predictions"] = [0.0] * len(reachable)
        bounds["probabilities"] = [  # where all optimal trees agree on them
            [_tight(leaves.value_bounds(own[0]).stable, arb(1)) if agreed else None] * len(row)
            for own, row in zip(reachable, expected["probabilities"], strict=True)
            for agreed in [all(leaf.shares == own[0].shares for leaf in own)]
        ]
    else:
        widest = (max(leaves.value_bounds(leaf).stable.mid() for leaf in own) for own in reachable)
        bounds["predictions"] = [_tight(bound, _spread(request.y)) for bound in widest]
    if len(request.X[0]) == len(
        expected.get("importances", ())
    ):  # unless missing cells were left out
        bounds["importances"] = _importances(training, expected)
    if request.model.endswith("pruning_path"):
        root = training.root
        size = measured(root.risk / root.sums.weight)
        bounds["alphas"] = _tight(pruning.bounds(root).stable, size)
    return bounds


def _importances(training: Training, expected: Message) -> list[float | None] | None:
    """On each feature's share, if no node has two splits that rounding could make the best."""
    nodes, declared = msgspec.convert(expected["nodes"], list[SubmittedNode]), training.conventions
    if replace(declared, threshold="any", zero_gain="either", left="either") != Conventions():
        return None  # The subject may grow another tree.
    splits = [visit for visit in walk(nodes, training) if visit.count]
    rivals = (best_splits(visit.region, visit.region.gain_bounds.stable)[1] for visit in splits)
    if not splits or any(len(own) > 1 for own in rivals) or not all(visit.gain for visit in splits):
        return None
    total = sum((visit.gain for visit in splits[1:]), splits[0].gain)
    return [_tight(importances.bounds(splits, total).stable, arb(1))] * training.X.shape[1]


def _spread(y: Sequence[float]) -> arb:
    """The range of the targets, or their size if they are all equal."""
    return arb(max(y)) - min(y) if max(y) > min(y) else arb(abs(y[0]))


def _tight(bound: arb, size: arb) -> float | None:
    """A bound that leaves fewer than three digits of `size` would pass wrong answers.

    It is rounded up to three digits, which hides how one machine's SVD differs from another's.
    """
    value = float(f"{float(bound * 1.01):.3g}")
    return value if bound <= VAGUE * size and math.isfinite(value) else None
