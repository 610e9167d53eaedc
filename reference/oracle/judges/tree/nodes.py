"""The judge of a submitted tree: each node, on the training rows that reach it."""

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction

import numpy as np

from reference.exact.integers import IndexArray
from reference.oracle.judges.tree import leaves, surrogates
from reference.oracle.judges.tree.regions import SOUND, Region, Training, measured
from reference.oracle.judges.tree.routing import Visit, thresholds_of, walk
from reference.oracle.judges.tree.search import best_split, forgone, may_stop
from reference.oracle.judges.vectors import PRINTING
from reference.oracle.protocol import Reply, SubmittedNode
from reference.oracle.verdicts import EXACT, Judgement, short, worst
from reference.plain.options.tree_problem import rounded


def judge(visits: list[Visit], reply: Reply) -> Judgement:
    def judged(visit: Visit) -> Judgement:
        judgement = worst(_leaf(visit, reply) if visit.is_leaf else _split(visit))
        place = f"node {visit.index} (depth {visit.region.depth}, {len(visit.region)} row(s))"
        if judgement.verdict == "exact":
            return judgement
        return replace(judgement, message=f"{place}: {judgement.message}")

    return worst(map(judged, visits))


def misfits(
    nodes: list[SubmittedNode], predictions: list[float] | None, training: Training
) -> tuple[int, int]:
    """How many nodes are at odds with their rows, and how many predictions with their leaves."""
    odd = astray = 0
    for visit in walk(nodes, training):
        if not visit.is_leaf:
            odd += not all(map(len, visit.parts))
            continue
        value = visit.node.value or 0.0
        odd += leaves.judge_value(visit.region, value, "leaf value").faulty
        astray += sum(predictions[query] != value for query in visit.queries) if predictions else 0
    return odd, astray


def _leaf(visit: Visit, reply: Reply) -> Iterator[Judgement]:
    region, value = visit.region, visit.node.value or 0.0
    conventions = region.training.conventions
    yield leaves.judge_value(region, value, "leaf value")
    if not may_stop(region) and (best := best_split(region)):
        if best.gain > 0 and (loss := forgone(best)) > 0:
            bounds, gain = region.gain_bounds, short(measured(best.gain))
            message = f"expected a split, got a leaf; {best} is allowed and gains {gain}"
            message += ", nearly all of the root's error" * conventions.pruned
            message += f", so the leaf is {bounds.explain(loss)}"
            yield Judgement(bounds.verdict(loss), "early leaf", message)
        elif conventions.must_split:
            yield _against_convention(
                region, "expected a split of zero gain, as declared, got a leaf"
            )
    for query in visit.queries.tolist():
        if (judgement := leaves.judge_query(region, reply, query, value)) != EXACT:
            row = region.training.request.predict[query]
            message = f"for the row {row}, which ends here, {judgement.message}"
            yield replace(judgement, message=message)


def _split(visit: Visit) -> Iterator[Judgement]:
    region, training = visit.region, visit.region.training
    conventions, rule = training.conventions, _described(visit)
    if not region.barred and not all(map(len, visit.parts)) and len(training.weightless):
        yield Judgement("unsupported", "split", f"the split on {rule} leaves one side no weight")
        return
    if message := _forbidden(visit):
        yield Judgement("wrong", "forbidden split", message)
        return
    if region.pure:
        message = "expected a leaf, as all targets are equal, got a split that changes nothing"
        if conventions.zero_gain == "either":
            yield Judgement("rounding", "split", message)
        else:
            yield _against_convention(region, message)
        return
    best = best_split(region)
    if training.flaw is not SOUND and (best is None or visit.gain > best.gain):
        yield Judgement("wrong", "split", "a search with this flaw would not have found the split")
    elif best and not _alike(best.branches, visit.branches) and best.gain > visit.gain:
        bounds, loss = region.gain_bounds, measured(best.gain - visit.gain)
        message = (
            f"expected {best}, which gains {short(measured(best.gain))}; got {rule}, which gains"
            f" {short(measured(visit.gain))}: {bounds.explain(loss)}"
        )
        yield Judgement(bounds.verdict(loss), "split", message)
    elif conventions.zero_gain == "stop" and visit.gain == 0:
        yield _against_convention(region, "expected a leaf, as declared, got a split of zero gain")
    ordered = visit.feature not in training.params.nominal
    if conventions.threshold == "midpoint" and ordered and not len(training.weightless):
        yield from _at_midpoints(visit)
    if training.surrogates:
        yield from surrogates.judge(visit)


def _alike(first: IndexArray, second: IndexArray) -> bool:
    """Whether two splits make the same parts, so that their gains need not be worked out."""
    return bool((first == second).all() or ((first + second == 1) & (first * second == 0)).all())


def _forbidden(visit: Visit) -> str:
    """Why the split is not allowed, if it is not."""
    params, parts = visit.region.training.params, visit.parts
    if visit.region.barred:
        return f"expected a leaf, as {visit.region.barred}, got a split"
    if len(parts) > params.branches:
        return f"expected at most {params.branches} branches, got {len(parts)}"
    split = f"the split on {_described(visit)}"
    if (smaller := min(map(len, parts))) < params.min_samples_leaf:
        return (
            f"{split} leaves {smaller} row(s) on one side; the least is {params.min_samples_leaf}"
        )
    if params.criterion == "poisson" and not all(part.sums.total for part in parts):
        return f"{split} leaves only zeros on one side, which the Poisson criterion forbids"
    return ""


def _described(visit: Visit) -> str:
    node = visit.node
    if visit.feature in visit.region.training.params.nominal:
        return f"x{visit.feature} in {node.levels or node.left_levels}"
    missing = (
        np.isnan(visit.region.column(visit.feature)).any() and not visit.region.training.surrogates
    )
    side = f" with the missing values on the {'left' if node.missing_left else 'right'}" * bool(
        missing
    )
    return f"x{visit.feature} at {' and '.join(map(repr, thresholds_of(node)))}{side}"


def _against_convention(region: Region, message: str) -> Judgement:
    return Judgement("wrong" if region.zero_is_exact else "rounding", "zero gain", message)


def _at_midpoints(visit: Visit) -> Iterator[Judgement]:
    columns = (part.column(visit.feature) for part in visit.parts)
    present = [values[~np.isnan(values)].tolist() for values in columns]
    for threshold, below, above in zip(
        thresholds_of(visit.node), present, present[1:], strict=False
    ):
        if below and above:
            lower, upper = Fraction(max(below)), Fraction(min(above))
            middle = (lower + upper) / 2
            slack = PRINTING * visit.region.training.conventions.roundoff
            slack *= measured(max(abs(lower), abs(upper)))
            if threshold != rounded(middle) and measured(abs(Fraction(threshold) - middle)) > slack:
                message = (
                    f"expected the midpoint {rounded(middle)!r}, as declared, got {threshold!r}"
                )
                yield Judgement("wrong", "threshold", message)
