"""Cases with their exact answers and bounds, for tests that run without Python."""

import math

from flint import arb

from reference.oracle.adapter import answer
from reference.oracle.cases import Case
from reference.oracle.conventions import Conventions
from reference.oracle.judges import agreement, descent, pruning
from reference.oracle.judges.sample import Sample
from reference.oracle.judges.solution import solve
from reference.oracle.judges.trees import without_gaps
from reference.oracle.judges.vectors import design, norm
from reference.oracle.protocol import FORMAT, Message, Request


def exported(case: Case, conventions: Conventions) -> Message:
    """The request, with exactfit's own reply and the bounds of the verdict `rounding`."""
    request = case.request()
    message = request.message()
    expected = answer(message)
    del expected["id"]
    measure = {"linear": _linear, "sgd": _sgd}.get(case.model, _tree)
    extras = {"format": FORMAT, "tier": case.tier, "expected": expected}
    return message | extras | {"bounds": measure(request, conventions)}


def _linear(request: Request, conventions: Conventions) -> Message:
    solution = solve(request, conventions)
    unit, rows = solution.row_bounds().stable, design(request.predict, request.params.intercept)
    return {
        "coefficients": _bound(unit) if solution.full_rank else None,
        "predictions": [_bound(unit * norm(row)) for row in rows],
    }


def _sgd(request: Request, conventions: Conventions) -> Message:
    bounds = [iterate.bound for iterate in descent.iterates(request, conventions)]
    rows = design(request.predict, request.params.intercept)
    return {
        "coefficients": _bound(bounds[-1]),
        "iterates": [*map(_bound, bounds)],
        "predictions": [_bound(2 * bounds[-1] * norm(row)) for row in rows],
    }


def _tree(request: Request, conventions: Conventions) -> Message:
    if request.model == "missing_regression_tree":
        request = without_gaps(request) or request
    sample = Sample(request, conventions)
    reachable = agreement.leaves(sample, agreement.SLACKS["rounding"])
    if reachable is None or not agreement.decidable(sample):
        return {"any_of": None, "predictions": None}
    widest = (max(leaf.value_bounds.stable.mid() for leaf in leaves) for leaves in reachable)
    bounds: Message = {
        "any_of": [*map(agreement.possible, reachable)],
        "predictions": [0.0 if request.classifies else _bound(bound) for bound in widest],
    }
    if request.model.endswith("pruning_path"):
        bounds["alphas"] = _bound(pruning.bounds(sample).stable)
    return bounds


def _bound(bound: arb) -> float | None:
    """Rounded up to three digits, which hides how one machine's SVD differs from another's."""
    value = float(f"{float(bound * 1.01):.3g}")
    return value if math.isfinite(value) else None
