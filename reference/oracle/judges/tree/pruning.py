"""The judge of pruning, against the submitted tree's own weakest links."""

from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from itertools import pairwise

from flint import arb

from reference.exact.rational import fraction
from reference.oracle.judges.tree.leaves import judge_query
from reference.oracle.judges.tree.regions import Region, measured
from reference.oracle.judges.tree.routing import Visit, children_of
from reference.oracle.protocol import Reply
from reference.oracle.verdicts import EXACT, Bounds, Judgement, worst
from reference.plain.options.criteria import ZERO
from reference.plain.options.pruning import Step, at_alpha, weakest_links
from reference.plain.options.tree_problem import Exact, rounded


def bounds(root: Region) -> Bounds:
    """On an α, which is a difference of risks for each unit of weight."""
    gains, weight = root.gain_bounds, measured(root.sums.weight)
    return Bounds(gains.stable / weight, gains.unstable / weight)


def judge(
    visits: list[Visit], reply: Reply, loss: Callable[[Region], Exact] = lambda leaf: leaf.risk
) -> Judgement:
    """The verdict on a path's `alphas`, or on the predictions of the subtree at one α."""
    root, places = visits[0].region, {visit.index: place for place, visit in enumerate(visits)}
    children = [[places[child] for child in children_of(visit.node)] for visit in visits]
    steps = weakest_links(children, [loss(visit.region) / root.sums.weight for visit in visits])
    if root.training.request.model.startswith("pruned"):
        return _at_alpha(visits, reply, steps)
    return _path(root, reply.alphas or [], [step.alpha for step in steps])


def _path(root: Region, alphas: list[float], exact: list[Exact]) -> Judgement:
    """Floats may part equal αs or merge close ones, so each need only have a near counterpart."""
    if alphas == (expected := [*map(rounded, exact)]):
        return EXACT
    found, right = [0.0, *alphas], [*map(measured, exact)]
    misses = [(min(abs(a - b).mid() for b in found), f"lacks {float(a)!r}") for a in right]
    misses += [(min(abs(a - b).mid() for b in right), f"has {a!r}") for a in found]
    misses += [((arb(a) - b).mid(), f"falls to {b!r}") for a, b in pairwise(found)]
    error, fault = max(misses, key=lambda pair: pair[0])
    allowed = bounds(root)
    message = (
        f"expected the alphas {expected}, got {alphas}, which {fault}: {allowed.explain(error)}"
    )
    return Judgement(allowed.verdict(error), "pruning path", message)


def _at_alpha(visits: list[Visit], reply: Reply, steps: list[Step]) -> Judgement:
    """Where floats cannot tell α from a breakpoint, the subtree on either side of it is right.

    They can for a few small whole numbers, where every node has a power of two of rows.
    """
    root = visits[0].region
    alpha = Fraction(root.training.params.alpha)
    whole = (root.weights == 1).all() and (root.y % 1 == 0).all() and abs(root.y).max() < 64
    exact = whole and all(len(visit.region).bit_count() == 1 for visit in visits)
    doubt = ZERO if exact else fraction(bounds(root).stable.mid().fmpq())

    def judged(step: Step) -> Judgement:
        ends = ((visits[leaf].region, q) for leaf in step.leaves for q in visits[leaf].queries)
        found = worst(judge_query(region, reply, query) for region, query in ends)
        if not found.faulty:
            return found
        message = f"at α = {float(alpha)!r} the best subtree has {len(step.leaves)} leaves;"
        return replace(found, kind="pruning", message=f"{message} in one, {found.message}")

    near = (at_alpha(steps, max(alpha + shift, ZERO)) for shift in (0, -doubt, doubt))
    return min(map(judged, near), key=lambda judgement: judgement.severity)
