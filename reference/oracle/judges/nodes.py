"""The judge of a submitted tree: each node, on the training rows that reach it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from flint import arb

from reference.exact.integers import FloatArray, IndexArray, Mask
from reference.exact.rational import rational, rounded
from reference.oracle.judges.sample import Choice, Region, Sample, measured
from reference.oracle.judges.vectors import PRINTING
from reference.oracle.protocol import BadReply, Node, sized
from reference.oracle.verdicts import EXACT, Judgement, short, worst


@dataclass(frozen=True)
class Visit:
    """A node, the rows that reach it, and the rows to predict that do."""

    index: int
    node: Node
    region: Region
    queries: IndexArray
    left: Mask | None  # which of the region's rows go left; None at a leaf


def check_shape(nodes: list[Node], sample: Sample) -> None:
    """Refuse what is not a tree with its root first."""
    if not nodes:
        raise BadReply("not a tree", "`nodes` is empty")
    reached, seen = [0], {0}
    for index in reached:
        node = nodes[index]
        if node.left is None and node.right is None:
            if node.value is None:
                raise BadReply("not a tree", f"node {index} has neither children nor a `value`")
            continue
        if node.feature is None or not 0 <= node.feature < sample.X.shape[1]:
            problem = f"the bad `feature` index {node.feature}; X has {sample.X.shape[1]} column(s)"
            raise BadReply("not a tree", f"node {index} has {problem}, counted from 0")
        rule = "left_levels" if node.feature in sample.params.nominal else "threshold"
        if getattr(node, rule) is None:
            raise BadReply("not a tree", f"node {index} has children but no `{rule}`")
        for child in (node.left, node.right):
            if child is None or not 0 <= child < len(nodes):
                problem = f"the bad child index {child}; the nodes are 0 to {len(nodes) - 1}"
                raise BadReply("not a tree", f"node {index} has {problem}")
            if child in seen:
                problem = f"node {child} a second time, which makes a cycle or a shared child"
                raise BadReply("not a tree", f"node {index} leads to {problem}")
            reached.append(child)
            seen.add(child)


def walk(nodes: list[Node], sample: Sample) -> Iterator[Visit]:
    """The nodes that training rows reach, each before its children."""
    pending = [(0, sample.root, np.arange(len(sample.queries)))]
    while pending:
        index, region, queries = pending.pop()
        node = nodes[index]
        if node.feature is None or node.left is None or node.right is None:
            yield Visit(index, node, region, queries, None)
            continue
        left = _sent_left(node, region.column(node.feature), sample)
        yield Visit(index, node, region, queries, left)
        asked = _sent_left(node, sample.queries[queries, node.feature], sample)
        first, second = region.children(left)
        branches = [(node.right, second, queries[~asked]), (node.left, first, queries[asked])]
        pending += [branch for branch in branches if len(branch[1])]


def judge(nodes: list[Node], predictions: list[float] | None, sample: Sample) -> Judgement:
    if predictions is not None:
        sized(predictions, len(sample.queries), "predictions")

    def judged(visit: Visit) -> Judgement:
        found = _leaf(visit, predictions) if visit.left is None else _split(visit, visit.left)
        judgement = worst(found)
        place = f"node {visit.index} (depth {visit.region.depth}, {len(visit.region)} row(s))"
        if judgement.verdict == "exact":
            return judgement
        return replace(judgement, message=f"{place}: {judgement.message}")

    return worst(map(judged, walk(nodes, sample)))


def misfits(nodes: list[Node], predictions: list[float] | None, sample: Sample) -> tuple[int, int]:
    """How many nodes are at odds with their rows, and how many predictions with their leaves."""
    odd = astray = 0
    for visit in walk(nodes, sample):
        if visit.left is not None:
            odd += bool(visit.left.all() or not visit.left.any())
            continue
        value = visit.node.value or 0.0
        odd += visit.region.judge_value(value, "leaf value").faulty
        astray += sum(predictions[query] != value for query in visit.queries) if predictions else 0
    return odd, astray


def _leaf(visit: Visit, predictions: list[float] | None) -> Iterator[Judgement]:
    region, value = visit.region, visit.node.value or 0.0
    yield region.judge_value(value, "leaf value")
    if not region.may_stop and (choices := region.choices(arb(0))):
        best, bounds = choices[0], region.gain_bounds
        if best.gain > 0:
            loss = measured(best.gain)
            message = (
                f"expected a split, got a leaf; {_described(best, region)} is allowed and gains"
                f" {short(loss)}, so the leaf is {bounds.explain(loss)}"
            )
            yield Judgement(bounds.verdict(loss), "early leaf", message)
        elif region.sample.conventions.zero_gain == "split":
            yield _against_habit(region, "expected a split of zero gain, as declared, got a leaf")
    for query in visit.queries.tolist() if predictions else ():
        if predictions and predictions[query] != value:
            judgement = region.judge_value(predictions[query], "prediction")
            row = region.sample.request.predict[query]
            yield replace(
                judgement, message=f"for the row {row}, which ends here, {judgement.message}"
            )


def _split(visit: Visit, left: Mask) -> Iterator[Judgement]:
    region, node, sample = visit.region, visit.node, visit.region.sample
    feature, children = node.feature or 0, region.children(left)
    nominal = feature in sample.params.nominal
    rule = f"x{feature} " + (f"in {node.left_levels}" if nominal else f"at {node.threshold!r}")
    smaller, least = min(map(len, children)), sample.params.min_samples_leaf
    if region.barred:
        yield Judgement(
            "wrong", "forbidden split", f"expected a leaf, as {region.barred}, got a split"
        )
        return
    if not smaller and len(sample.weightless):
        yield Judgement("inconclusive", "split", f"the split on {rule} leaves one side no weight")
        return
    if smaller < least:
        message = f"the split on {rule} leaves {smaller} row(s) on one side; the least is {least}"
        yield Judgement("wrong", "forbidden split", message)
        return
    if region.pure:
        message = "expected a leaf, as all targets are equal, got a split that changes nothing"
        declared = sample.conventions.zero_gain != "either"
        yield (
            _against_habit(region, message) if declared else Judgement("rounding", "split", message)
        )
        return
    own = sample.criterion.gain([child.sums for child in children])
    if (choices := region.choices(arb(0))) and choices[0].gain > own:
        best, bounds = choices[0], region.gain_bounds
        loss = measured(best.gain - own)
        message = (
            f"expected {_described(best, region)}, which gains {short(measured(best.gain))}; got"
            f" {rule}, which gains {short(measured(own))}: {bounds.explain(loss)}"
        )
        yield Judgement(bounds.verdict(loss), "split", message)
    elif own == 0 and sample.conventions.zero_gain == "stop":
        yield _against_habit(region, "expected a leaf, as declared, got a split of zero gain")
    if sample.conventions.threshold == "midpoint" and not nominal and not len(sample.weightless):
        yield _at_midpoint(node.threshold or 0.0, region.column(feature), left, sample)


def _against_habit(region: Region, message: str) -> Judgement:
    return Judgement("wrong" if region.zero_is_exact else "rounding", "zero gain", message)


def _at_midpoint(threshold: float, values: FloatArray, left: Mask, sample: Sample) -> Judgement:
    lower, upper = rational(values[left].max()), rational(values[~left].min())
    middle = (lower + upper) / 2
    slack = PRINTING * sample.conventions.roundoff * max(abs(lower), abs(upper))
    if threshold == rounded(middle) or not abs(rational(threshold) - middle) > slack:
        return EXACT
    message = f"expected the midpoint {rounded(middle)!r}, as declared, got {threshold!r}"
    return Judgement("wrong", "threshold", message)


def _sent_left(node: Node, values: FloatArray, sample: Sample) -> Mask:
    if node.feature in sample.params.nominal:
        levels = set(node.left_levels or ())
        return np.array([value in levels for value in values.tolist()], dtype=bool)
    threshold = node.threshold or 0.0
    return values < threshold if sample.conventions.left == "lt" else values <= threshold


def _described(choice: Choice, region: Region) -> str:
    values = region.column(choice.feature)
    left, right = values[choice.left].tolist(), values[~choice.left].tolist()
    if choice.feature in region.sample.params.nominal:
        return f"x{choice.feature} in {sorted(set(map(int, left)))}"
    return f"x{choice.feature} between {max(left)!r} and {min(right)!r}"
