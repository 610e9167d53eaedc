"""The judge of a tree's predictions alone, by what the optimal trees can predict."""

import heapq
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import pairwise
from typing import TypeAlias

import numpy as np
from flint import arb

from reference.exact.integers import FloatArray, IndexArray, Mask
from reference.oracle.judges.tree import leaves
from reference.oracle.judges.tree.regions import UNPLACED, Division, Region, Training
from reference.oracle.judges.tree.search import (
    Undecided,
    best_split,
    best_splits,
    forgone,
    may_stop,
)
from reference.oracle.protocol import Reply
from reference.oracle.verdicts import Judgement, Verdict, because, worst

Slack: TypeAlias = Callable[[Region], arb]

SLACKS: dict[Verdict, Slack] = {
    "exact": lambda region: arb(0),
    "rounding": lambda region: region.gain_bounds.stable,
    "unstable": lambda region: region.gain_bounds.unstable,
}
"""The gain that a tree may lose at each node, for each verdict."""

LISTED_ROWS = 64
"""With more rows, the engine's tree is tried before all optimal trees are listed."""

BASE_WORK, WORK_A_ROW = 200_000, 200
"""How many rows may be sent down splits in all. Ties can make the optimal trees too many."""


def reachable(training: Training, slack: Slack | None) -> list[list[Region]]:
    """For each row to predict, its leaves in all trees that lose at most `slack` at each node.

    With no `slack`, it is the leaf in just one optimal tree.
    """
    if training.surrogates:
        raise Undecided("the surrogates decide where rows go")
    if len(training.weightless) and {*map(tuple, training.weightless)} - {*map(tuple, training.X)}:
        raise Undecided("a tree may give rows of no weight a leaf of their own, with any value")
    found: list[list[Region]] = [[] for _ in training.queries]
    waiting = {training.root.key: (training.root, set(range(len(found))))}
    queue, work = [*waiting], BASE_WORK + WORK_A_ROW * len(training.root)
    while queue:
        region, queries = waiting.pop(heapq.heappop(queue))  # the largest, so its parents are done
        may_be_leaf, splits = _options(region, slack)
        for query in queries if may_be_leaf else ():
            found[query].append(region)
        if (work := work - len(region) * len(splits)) < 0:
            raise Undecided("the optimal trees are too many to list")
        asked = np.array([*queries], dtype=np.intp)
        for child, sent in _sent(splits, asked):
            if child.key not in waiting:
                heapq.heappush(queue, child.key)
            waiting.setdefault(child.key, (child, set()))[1].update(sent)
    return found


def judge(reply: Reply, training: Training, quick: bool = False) -> Judgement:
    """Tries each verdict from the best down or, if `quick`, only whether the reply passes."""
    if len(training.root) > LISTED_ROWS:
        judgement = worst(_nearest(reply, *pair) for pair in enumerate(reachable(training, None)))
        if judgement.passes():
            return judgement
    misses: list[Judgement] = []
    for verdict, slack in [("rounding", SLACKS["rounding"])] if quick else SLACKS.items():
        regions = reachable(training, slack)
        judgement = worst(_nearest(reply, *pair) for pair in enumerate(regions))
        if judgement.faulty:
            misses.append(
                judgement if misses or quick else _diagnosed(judgement, reply, regions, training)
            )
            continue
        if verdict == "unstable":
            return because(
                misses[0], "an unstable formula for the gain would explain it", "unstable"
            )
        agreed = sum(len(possible(own)) == 1 for own in regions)
        message = f"the optimal trees agree on {agreed} of the {len(regions)} rows to predict"
        if not agreed and not quick:
            raise Undecided(message)
        return Judgement("rounding" if misses else judgement.verdict, "prediction", message)
    return replace(misses[0], verdict=misses[-1].verdict)


def possible(regions: list[Region]) -> list[float]:
    """The values that any of these leaves may have."""
    return sorted({value for region in regions for value in leaves.values(region)})


def _options(region: Region, slack: Slack | None) -> tuple[bool, list[Division]]:
    """Whether the region may be a leaf, and the splits that it may have."""
    if region.pure or region.barred:
        return True, []
    allowed = slack(region) if slack else arb(0)
    best, splits = (
        best_splits(region, allowed) if slack else (one := best_split(region), [one] if one else [])
    )
    if best is None or may_stop(region):
        return True, splits
    conventions = region.training.conventions
    if conventions.zero_gain != "either" and best.gain == 0 and region.zero_is_exact:
        return (
            (True, []) if conventions.zero_gain == "stop" else (not conventions.must_split, splits)
        )
    return not forgone(best) > allowed, splits


def _nearest(reply: Reply, query: int, regions: list[Region]) -> Judgement:
    judgements = (leaves.judge_query(region, reply, query) for region in regions)
    best = min(
        judgements, key=lambda judgement: (judgement.severity, judgement.kind == "prediction")
    )
    if not best.faulty:
        return best
    values, row = possible(regions), regions[0].training.request.predict[query]
    others = f" (optimal trees give any of {values[:6]})" if len(values) > 1 else ""
    return replace(best, message=f"for the row {row}{others} {best.message}")


def _diagnosed(
    miss: Judgement, reply: Reply, regions: list[list[Region]], training: Training
) -> Judgement:
    """The fault of the first mispredicted training row, with its cause, if there is such a row."""
    queries = {row.tobytes(): query for query, row in enumerate(training.queries)}
    asked = [queries.get(row.tobytes()) for row in training.X]
    missed = (
        (row, found)
        for row, query in enumerate(asked)
        if query is not None and (found := _nearest(reply, query, regions[query])).faulty
    )
    row, first = next(missed, (0, None))
    if first is None or first.kind != "prediction" or reply.predictions is None:
        return miss
    predicted = {i: reply.predictions[query] for i, query in enumerate(asked) if query is not None}
    kind, cause = _departure(training, row, predicted)
    return replace(first, kind=kind, message=f"{first.message}. {cause}")


def _departure(training: Training, row: int, predicted: dict[int, float]) -> tuple[str, str]:
    """Follow a row down an optimal tree, to where the predictions for the training rows leave it.

    The result is the kind of fault, and its cause.
    """

    def given(region: Region) -> set[float]:
        return {predicted[i] for i in region.indices if i in predicted}

    region, expected = training.root, ""
    while not may_stop(region) and (split := best_split(region)):
        expected = f"An optimal tree splits {len(region)} rows at depth {region.depth} on {split}"
        value, *others = given(region)
        if not others and not leaves.judge_value(region, value, "").faulty:
            return "early leaf", f"{expected}, but they are predicted as one leaf"
        if not training.labels and any(a & b for a, b in pairwise(map(given, split.parts))):
            return "split", f"{expected}, but rows on both sides share a prediction"
        region = next(child for child in split.parts if row in child.indices)
    if training.labels and expected:  # Leaves share classes, so the predictions show no more.
        return "split", expected
    if len(given(region)) > 1:
        return "forbidden split", f"An optimal tree has its {len(region)} rows as one leaf"
    return "leaf value", expected or "An optimal tree is one leaf"


def _sent(splits: list[Division], queries: IndexArray) -> Iterator[tuple[Region, list[int]]]:
    """Each branch that some of the queries may take, with those queries."""
    for split in splits:
        x = split.region.training.queries[queries, split.feature]
        for branch, part in enumerate(split.parts):
            inside = _may_take(split, branch, x)
            inside[np.isnan(x)] = split.missing_branch in (UNPLACED, branch)
            if inside.any():
                yield part, queries[inside].tolist()


def _may_take(split: Division, branch: int, x: FloatArray) -> Mask:
    """Which of these values may take a branch. One that training leaves open takes several."""
    before, own, after = split.values[:branch], split.values[branch], split.values[branch + 1 :]
    if split.nominal:
        return ~np.isin(x, np.concatenate(before + after))
    below = before[-1].max(initial=-np.inf) if before else -np.inf
    above = after[0].min(initial=np.inf) if after else np.inf
    if (digits := split.region.training.flaw.digits) and len(own):
        ends = (below / 2 + own.min() / 2, own.max() / 2 + above / 2)
        low, high = (float(f"{end:.{digits}g}") for end in ends)
        return (low <= x) & (x <= high)
    return np.asarray((below < x) & (x < above))
