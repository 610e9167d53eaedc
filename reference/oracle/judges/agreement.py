"""The judge of a tree's predictions alone, by what the optimal trees can predict."""

import heapq
from collections.abc import Callable
from dataclasses import replace
from typing import TypeAlias

import numpy as np
from flint import arb

from reference.oracle.judges.sample import Choice, Region, Sample, measured
from reference.oracle.protocol import sized
from reference.oracle.verdicts import Judgement, Verdict, worst

Slack: TypeAlias = Callable[[Region], arb]

SLACKS: dict[Verdict, Slack] = {
    "exact": lambda region: arb(0),
    "rounding": lambda region: region.gain_bounds.stable,
    "unstable": lambda region: region.gain_bounds.unstable,
}
"""The gain that a tree may lose at each node, for each verdict."""

BASE_WORK, WORK_A_ROW = 200_000, 200
"""How many rows may be sent down splits in all. Ties can make the optimal trees too many."""


def leaves(sample: Sample, slack: Slack) -> list[list[Region]] | None:
    """For each row to predict, its leaves in all trees that lose at most `slack` at each node."""
    found: list[list[Region]] = [[] for _ in sample.queries]
    waiting = {_key(sample.root): (sample.root, set(range(len(found))))}
    queue, work = [*waiting], BASE_WORK + WORK_A_ROW * len(sample.root)
    while queue:
        region, queries = waiting.pop(heapq.heappop(queue))  # the largest, so its parents are done
        may_be_leaf, choices = _options(region, slack(region))
        if may_be_leaf:
            for query in queries:
                found[query].append(region)
        if (work := work - len(region) * len(choices)) < 0:
            return None
        for choice in choices:
            sides = _sides(choice, region, queries)
            for child, arriving in zip(region.children(choice.left), sides, strict=True):
                if arriving and _key(child) not in waiting:
                    heapq.heappush(queue, _key(child))
                if arriving:
                    waiting.setdefault(_key(child), (child, set()))[1].update(arriving)
    return found


def decidable(sample: Sample) -> bool:
    """Whether no split can part a row of no weight from every row that has some."""
    return {*map(tuple, sample.weightless.tolist())} <= {*map(tuple, sample.X.tolist())}


def judge(predictions: list[float], sample: Sample) -> Judgement:
    sized(predictions, len(sample.queries), "predictions")
    if not decidable(sample):
        message = "a tree may give rows of no weight a leaf of their own, with any value"
        return Judgement("inconclusive", "prediction", message)
    misses: list[Judgement] = []
    for verdict, slack in SLACKS.items():
        if (reachable := leaves(sample, slack)) is None:
            return Judgement("inconclusive", "prediction", "the optimal trees are too many to list")
        rows = zip(sample.request.predict, predictions, reachable, strict=True)
        judgement = worst(_nearest(*row) for row in rows)
        if judgement.faulty:
            misses.append(judgement)
            continue
        if verdict == "unstable":
            message = f"{misses[0].message}; an unstable formula for the gain would explain it"
            return Judgement("unstable", "prediction", message)
        agreed = sum(len(possible(regions)) == 1 for regions in reachable)
        message = f"the optimal trees agree on {agreed} of the {len(reachable)} rows to predict"
        if not agreed:
            return Judgement("inconclusive", "prediction", message)
        return Judgement("rounding" if misses else judgement.verdict, "prediction", message)
    return replace(misses[0], verdict=misses[-1].verdict)


def possible(regions: list[Region]) -> list[float]:
    """The values that any of these leaves may have."""
    return sorted({value for region in regions for value in region.values()})


def _options(region: Region, slack: arb) -> tuple[bool, list[Choice]]:
    """Whether the region may be a leaf, and the splits that it may have."""
    if region.pure or region.barred or not (choices := region.choices(slack)):
        return True, []
    habit = region.sample.conventions.zero_gain
    if habit != "either" and choices[0].gain == 0 and region.zero_is_exact:
        return (True, []) if habit == "stop" else (region.may_stop, choices)
    return region.may_stop or not measured(choices[0].gain) > slack, choices


def _nearest(row: list[float], prediction: float, regions: list[Region]) -> Judgement:
    judgements = (region.judge_value(prediction, "prediction") for region in regions)
    best = min(judgements, key=lambda judgement: judgement.severity)
    if not best.faulty:
        return best
    values = possible(regions)
    others = f" (optimal trees give any of {values[:6]})" if len(values) > 1 else ""
    return replace(best, message=f"for the row {row}{others} {best.message}")


def _sides(choice: Choice, region: Region, queries: set[int]) -> tuple[list[int], list[int]]:
    """The rows to predict that may go left, and right. One in the gap may go either way."""
    asked = np.array([*queries], dtype=np.intp)
    x, values = region.sample.queries[asked, choice.feature], region.column(choice.feature)
    left, right = values[choice.left], values[~choice.left]
    if choice.feature in region.sample.params.nominal:
        return asked[~np.isin(x, right)].tolist(), asked[~np.isin(x, left)].tolist()
    return asked[x < right.min()].tolist(), asked[x > left.max()].tolist()


def _key(region: Region) -> tuple[int, int, bytes]:
    limited = region.sample.params.max_depth is not None
    return -len(region), region.depth * limited, region.indices.tobytes()
