"""The well-known variants of CART that a wrong tree may turn out to be."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from fractions import Fraction
from typing import TypeAlias

import msgspec
import numpy as np

from reference.exact.integers import Mask
from reference.oracle.conventions import PRESETS, Conventions
from reference.oracle.judges.tree import importances, judge_once, pruning
from reference.oracle.judges.tree.regions import SOUND, Flaw, Region, Training
from reference.oracle.judges.tree.routing import Visit, walk
from reference.oracle.protocol import Reply, Request
from reference.oracle.verdicts import Judgement
from reference.plain.options.tree_problem import Exact

_CREDITS: dict[str, Callable[[Visit], Exact]] = {
    "the importances count the splits": lambda visit: Fraction(1),
    "the gains are not weighted by their nodes' sizes": lambda v: v.gain / v.region.sums.weight,
}

_LOSSES: dict[str, Callable[[Region], Exact]] = {
    "leaves are measured by their impurity, as in scikit-learn, and not by their errors": (
        lambda leaf: leaf.spread
    ),
    "R is not divided by the total weight": lambda leaf: leaf.risk * leaf.training.root.sums.weight,
}


_Tried: TypeAlias = Callable[[Mask, int], Mask]

_SKIPS: dict[str, _Tried] = {
    "last": lambda cuts, least: cuts & (cuts.cumsum(axis=0) < cuts.sum(axis=0)),
    "first": lambda cuts, least: cuts & (cuts.cumsum(axis=0) > 1),
}


def _unless_alone(tried: _Tried) -> _Tried:
    return lambda cuts, least: np.where(cuts.sum(axis=0) > 1, tried(cuts, least), cuts)


_FLAWS = [
    *(
        (f"the search skips each feature's {end} allowed cut", Flaw(tried))
        for end, skip in _SKIPS.items()
        for tried in (skip, _unless_alone(skip))
    ),
    (
        "the search skips each feature's last allowed cut",  # A loop over rows ends one short.
        Flaw(lambda cuts, least: cuts & (np.arange(len(cuts)) < len(cuts) - least)[:, None]),
    ),
    (
        "the search skips the last feature",
        Flaw(lambda cuts, least: cuts & (np.arange(cuts.shape[1]) < max(1, cuts.shape[1] - 1))),
    ),
    ("the thresholds are rounded to six digits", Flaw(digits=6)),
]


def hints(
    request: Request, reply: Reply, judgement: Judgement, conventions: Conventions
) -> Iterator[str]:
    """Each mistake, or undeclared convention, under which the reply would be right."""
    if judgement.kind in ("importances", "pruning", "pruning path"):
        visits = [*walk(reply.nodes or [], Training(request, conventions))]
        if judgement.kind == "importances":
            tried = {
                h: importances.judge(visits, reply.importances or [], credit)
                for h, credit in _CREDITS.items()
            }
        else:
            tried = {hint: pruning.judge(visits, reply, loss) for hint, loss in _LOSSES.items()}
        yield from (hint for hint, found in tried.items() if found.passes())
        return
    if judgement.kind == "float32 features":
        yield "X is held in float32, which --features float32 declares"
    elif judgement.verdict != "wrong" or request.model == "missing_regression_tree":
        return
    in_search = judgement.kind in ("early leaf", "split", "float32 features") or not reply.nodes
    variants = [(hint, other, conventions, SOUND) for hint, other in _other_requests(request)]
    if in_search:
        variants[:0] = [(hint, request, conventions, flaw) for hint, flaw in _FLAWS]
        variants += [
            (h, request, other, SOUND) for h, other in _other_conventions(request, conventions)
        ]
    for hint, other, declared, flaw in variants:
        yield from [hint] * judge_once(other, reply, declared, flaw, quick=True).passes()


def _other_requests(request: Request) -> Iterator[tuple[str, Request]]:
    params, changed = request.params, request.having
    if request.weights:
        yield "the weights are ignored", msgspec.structs.replace(request, weights=None)
    for name, least in (("max_depth", 0), ("min_samples_split", 2), ("min_samples_leaf", 1)):
        if (limit := getattr(params, name)) is not None and limit > least:
            yield f"{name} acts as if it were one more", changed(**{name: limit + 1})
            yield f"{name} acts as if it were one less", changed(**{name: limit - 1})
            yield f"{name} is ignored", changed(**{name: least or None})
    usual = "gini" if request.classifies else "squared_error"
    if (other := "entropy" if params.criterion == "gini" else usual) != params.criterion:
        yield f"the criterion is {other}", changed(criterion=other)
    for name in ("priors", "costs"):
        if getattr(params, name):
            yield f"the {name} are ignored", changed(**{name: None})
    if params.costs:
        yield "the costs are transposed", changed(costs=tuple(zip(*params.costs, strict=True)))
    if params.branches > 2:
        yield "every split has two branches", changed(branches=2)


def _other_conventions(request: Request, own: Conventions) -> Iterator[tuple[str, Conventions]]:
    sklearn, xgboost, lightgbm = (PRESETS[name] for name in ("sklearn", "xgboost", "lightgbm"))
    yield (
        "it has scikit-learn's absolute tolerances, which --preset sklearn declares",
        replace(
            own, features="float32", feature_gap=sklearn.feature_gap, pure_below=sklearn.pure_below
        ),
    )
    yield (
        f"a split needs a least gain, which --min-gain {xgboost.min_gain:g} declares",
        replace(own, min_gain=xgboost.min_gain),
    )
    if min(filter(None, request.weights or [1])) < (least := lightgbm.min_leaf_weight):
        yield (
            f"a leaf needs a least weight, which --min-leaf-weight {least:g} declares",
            replace(own, min_leaf_weight=least),
        )
    if request.params.nominal:
        yield (
            "levels are cut only in order of their means, which --nominal-search ordered declares",
            replace(own, nominal_search="ordered"),
        )
