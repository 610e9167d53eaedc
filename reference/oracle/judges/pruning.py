"""The judge of a pruning path, against the submitted tree's own weakest links."""

from itertools import pairwise

from flint import arb, fmpq

from reference.exact.rational import rational, rounded
from reference.formulas.pruning import critical_alpha
from reference.oracle.judges.nodes import walk
from reference.oracle.judges.sample import Sample
from reference.oracle.protocol import Node
from reference.oracle.verdicts import EXACT, Bounds, Judgement


def path(nodes: list[Node], sample: Sample) -> list[fmpq]:
    """Each α from 0 up at which the smallest best subtree changes."""
    visits, weight = [*walk(nodes, sample)], sample.root.sums[0]
    risks = {visit.index: visit.region.risk / weight for visit in visits}
    splits = {v.index: (v.node.left or 0, v.node.right or 0) for v in visits if v.left is not None}
    alphas = {fmpq()}
    while splits:
        branches = {index: (risk, 1) for index, risk in risks.items()}  # risks and leaves
        links = {}
        for index, (left, right) in reversed(splits.items()):  # children before their parents
            (first, k), (second, m) = branches[left], branches[right]
            risk, leaves = branches[index] = first + second, k + m
            links[index] = critical_alpha(risks[index] - risk, fmpq(leaves - 1))
        cut = [min(links, key=links.__getitem__)]
        alphas.add(links[cut[0]])
        for index in cut:
            cut += splits.pop(index, ())
    return sorted(alphas)


def bounds(sample: Sample) -> Bounds:
    """On an α, which is a difference of risks for each unit of weight."""
    gains, weight = sample.root.gain_bounds, sample.root.sums[0]
    return Bounds(gains.stable / weight, gains.unstable / weight)


def judge(nodes: list[Node], alphas: list[float], sample: Sample) -> Judgement:
    """Floats may part equal αs or merge close ones, so each need only have a near counterpart."""
    exact = path(nodes, sample)
    if alphas == (expected := [*map(rounded, exact)]):
        return EXACT
    found = [fmpq(), *map(rational, alphas)]
    gaps = [(min(abs(a - b) for b in found), f"lacks {rounded(a)!r}") for a in exact]
    gaps += [(min(abs(a - b) for b in exact), f"has {rounded(a)!r}") for a in found]
    gaps += [(a - b, f"falls to {rounded(b)!r}") for a, b in pairwise(found)]
    gap, fault = max(gaps)
    allowed = bounds(sample)
    message = f"expected the alphas {expected}; the reply {fault}: {allowed.explain(arb(gap))}"
    return Judgement(allowed.verdict(arb(gap)), "pruning path", message)
