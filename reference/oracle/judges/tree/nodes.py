"""The judge of a submitted tree: each node, on the training rows that reach it."""

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from functools import partial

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
        if visit.count:
            judgement = _unwanted(visit) or worst(_split(visit))
        else:
            judgement = worst(_leaf(visit, reply))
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
        if visit.count:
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
            gain = short(measured(best.gain))
            claim = f"expected a split, got a leaf; {best} is allowed and gains {gain}"
            claim += ", nearly all of the root's error" * conventions.pruned
            yield region.gain_bounds.judge("early leaf", f"{claim}, so the leaf is", loss)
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
    """The faults of a split that the node may have."""
    region, training = visit.region, visit.region.training
    conventions = training.conventions
    best = best_split(region)
    if training.flaw is not SOUND and (best is None or visit.gain > best.gain):
        yield Judgement("wrong", "split", "a search with this flaw would not have found the split")
    elif best and not _alike(best.branches, visit.branches) and best.gain > visit.gain:
        claim = (
            f"expected {best}, which gains {short(measured(best.gain))}; got"
            f" {_described(visit)}, which gains {short(measured(visit.gain))}:"
        )
        yield region.gain_bounds.judge("split", claim, measured(best.gain - visit.gain))
    elif conventions.zero_gain == "stop" and visit.gain == 0:
        yield _against_convention(region, "expected a leaf, as declared, got a split of zero gain")
    if conventions.threshold == "midpoint" and not (visit.nominal or len(training.weightless)):
        yield from _at_midpoints(visit)
    if training.surrogates:
        yield from surrogates.judge(visit)


def _alike(first: IndexArray, second: IndexArray) -> bool:
    """Whether two splits make the same parts, so that their gains need not be worked out."""
    return bool((first == second).all() or ((first + second == 1) & (first * second == 0)).all())


def _unwanted(visit: Visit) -> Judgement | None:
    """The verdict on a split that is not to be compared with the best, if this is one."""
    region, params, parts = visit.region, visit.region.training.params, visit.parts
    forbidden = partial(Judgement, "wrong", "forbidden split")
    split, smaller = f"the split on {_described(visit)}", min(map(len, parts))
    if region.barred:
        return forbidden(f"expected a leaf, as {region.barred}, got a split")
    if not smaller and len(region.training.weightless):
        return Judgement("unsupported", "split", f"{split} leaves one side no weight")
    if len(parts) > params.branches:
        return forbidden(f"expected at most {params.branches} branches, got {len(parts)}")
    if smaller < params.min_samples_leaf:
        return forbidden(
            f"{split} leaves {smaller} row(s) on one side; the least is {params.min_samples_leaf}"
        )
    if params.criterion == "poisson" and not all(part.sums.total for part in parts):
        return forbidden(
            f"{split} leaves only zeros on one side, which the Poisson criterion forbids"
        )
    if region.pure:
        message = "expected a leaf, as all targets are equal, got a split that changes nothing"
        return _against_convention(region, message)
    return None


def _described(visit: Visit) -> str:
    if visit.nominal:
        return f"x{visit.feature} in {visit.node.levels or visit.node.left_levels}"
    thresholds = " and ".join(map(repr, thresholds_of(visit.node)))
    return f"x{visit.feature} at {thresholds}{visit.missing_side}"


def _against_convention(region: Region, message: str) -> Judgement:
    """The verdict on a split or a leaf where no split gains."""
    if region.training.conventions.zero_gain == "either":
        return Judgement("rounding", "split", message)
    return Judgement("wrong" if region.zero_is_exact else "rounding", "zero gain", message)


def _at_midpoints(visit: Visit) -> Iterator[Judgement]:
    sides = zip(thresholds_of(visit.node), visit.values, visit.values[1:], strict=False)
    for threshold, below, above in sides:
        if len(below) and len(above):
            lower, upper = Fraction(below.max()), Fraction(above.min())
            middle = (lower + upper) / 2
            slack = PRINTING * visit.region.training.conventions.roundoff
            slack *= measured(max(abs(lower), abs(upper)))
            if threshold != rounded(middle) and measured(abs(Fraction(threshold) - middle)) > slack:
                message = (
                    f"expected the midpoint {rounded(middle)!r}, as declared, got {threshold!r}"
                )
                yield Judgement("wrong", "threshold", message)
