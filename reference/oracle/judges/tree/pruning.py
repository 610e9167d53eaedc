"""The judge of a pruning path, against the submitted tree's own weakest links."""

from fractions import Fraction
from itertools import pairwise
from typing import cast

from reference.oracle.judges.tree.regions import Region, measured
from reference.oracle.judges.tree.routing import Visit, children_of
from reference.oracle.verdicts import EXACT, Bounds, Judgement
from reference.plain.criteria import ZERO
from reference.plain.pruning import weakest_links
from reference.plain.tree_problem import rounded


def bounds(root: Region) -> Bounds:
    """On an α, which is a difference of risks for each unit of weight."""
    gains, weight = root.gain_bounds, measured(root.sums.weight)
    return Bounds(gains.stable / weight, gains.unstable / weight)


def judge(visits: list[Visit], alphas: list[float]) -> Judgement:
    """Floats may part equal αs or merge close ones, so each need only have a near counterpart."""
    root, places = visits[0].region, {visit.index: place for place, visit in enumerate(visits)}
    children = [[places[child] for child in children_of(visit.node)] for visit in visits]
    risks = [visit.region.risk / root.sums.weight for visit in visits]
    exact = [cast("Fraction", step.alpha) for step in weakest_links(children, risks)]
    if alphas == (expected := [*map(rounded, exact)]):
        return EXACT
    found = [ZERO, *map(Fraction, alphas)]
    gaps = [(min(abs(a - b) for b in found), f"lacks {rounded(a)!r}") for a in exact]
    gaps += [(min(abs(a - b) for b in exact), f"has {rounded(a)!r}") for a in found]
    gaps += [(a - b, f"falls to {rounded(b)!r}") for a, b in pairwise(found)]
    gap, fault = max(gaps)
    allowed = bounds(root)
    message = f"expected the alphas {expected}; the reply {fault}: {allowed.explain(measured(gap))}"
    return Judgement(allowed.verdict(measured(gap)), "pruning path", message)
