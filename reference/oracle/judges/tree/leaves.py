"""The judge of what a leaf gives: its value, and its class probabilities."""

from fractions import Fraction
from itertools import accumulate

from flint import arb

from reference.formulas.impurity import mean
from reference.oracle.judges.tree.regions import Region, measured
from reference.oracle.judges.vectors import PRINTING
from reference.oracle.protocol import Reply
from reference.oracle.verdicts import EXACT, Bounds, Judgement, worst
from reference.plain.options.tree_problem import rounded
from reference.plain.tree_problem import ZERO


def values(region: Region) -> list[float]:
    """The exactly right values for a leaf. Of tied medians, the midpoint and the two ends."""
    if region.training.labels:
        costs = _costs(region)
        least = min(costs.values())
        return [label for label, cost in costs.items() if cost == least]
    if region.training.params.criterion != "absolute_error":
        return [rounded(mean(region.sums.total, region.sums.weight))]
    low, high = _medians(region, ZERO)
    return [*dict.fromkeys(map(rounded, ((low + high) / 2, low, high)))]


def value_bounds(region: Region) -> Bounds:
    """On a value's error, or on the share of the weight that a class may lose."""
    training, weight = region.training, measured(region.weight)
    root, unit = training.root, _unit(region)
    total = measured(root.weight)
    own, overall = (weight, total) if training.labels else (region.magnitude, root.magnitude)
    stable = unit * (own / weight + overall / total)
    return Bounds(stable, stable + unit * overall / weight)


def judge_value(region: Region, value: float, kind: str) -> Judgement:
    if value in (right := values(region)):
        return EXACT
    if region.training.labels:
        costs = _costs(region)
        worst_cost = max(*costs.values(), sum(region.shares))
        loss = (costs.get(value, worst_cost) - min(costs.values())) / worst_cost
        claim = f"expected the class {right[0]:g}, got {value:g}, whose share of the loss is"
    elif region.training.params.criterion == "absolute_error":
        low, high = _medians(region, Fraction(float(_unit(region))))
        loss = max(low - Fraction(value), Fraction(value) - high, ZERO)
        claim = f"expected the median {right[0]!r}, got {value!r}:"
        if min(right) < value < max(right):
            return EXACT
    else:
        loss = abs(Fraction(value) - mean(region.sums.total, region.sums.weight))
        claim = f"expected the mean {right[0]!r}, got {value!r}:"
    return value_bounds(region).judge(kind, claim, measured(loss))


def judge_probabilities(region: Region, got: list[float]) -> Judgement:
    """They are for each class that the rows have, or for each from 0 to the greatest."""
    shares = dict(zip(region.training.labels, region.shares, strict=True))
    labels = region.training.listed if len(got) == len(region.training.listed) else range(len(got))
    exact = [shares.get(label, ZERO) for label in labels]
    if got == [rounded(share) if share else 0.0 for share in exact]:
        return EXACT
    triples = zip(got, exact, labels, strict=True)
    loss, k, given, truth = max((abs(Fraction(a) - b), k, a, b) for a, b, k in triples if a or b)
    claim = f"expected the class {k:g} to have the probability {rounded(truth)!r}, got {given!r}:"
    return value_bounds(region).judge("probabilities", claim, measured(loss))


def judge_query(region: Region, reply: Reply, query: int, value: float | None = None) -> Judgement:
    """The verdict on what a reply says of a row that ends here. `value` was already judged."""
    predicted = None if reply.predictions is None else reply.predictions[query]
    shares = reply.probabilities[query] if reply.probabilities and region.training.labels else []
    if (said := (predicted, value, *shares)) not in region.judged:
        found = []
        if predicted is not None and predicted != value:
            found.append(judge_value(region, predicted, "prediction"))
        if shares:
            found.append(judge_probabilities(region, shares))
        region.judged[said] = worst(found)
    return region.judged[said]


def _unit(region: Region) -> arb:
    """Sums are often carried down from the root, so all the rows count."""
    return (2 * len(region.training.root) + PRINTING) * region.training.conventions.roundoff


def _costs(region: Region) -> dict[float, Fraction]:
    """The expected cost of predicting each class."""
    problem, shares = region.training.problem, region.shares
    if problem.costs is None:
        return {label: 1 - p for label, p in zip(region.training.labels, shares, strict=True)}
    return {
        label: sum((p * problem.cost(true, k) for true, p in enumerate(shares)), ZERO)
        for k, label in enumerate(region.training.labels)
    }


def _medians(region: Region, doubt: Fraction) -> tuple[Fraction, Fraction]:
    """The least and the greatest median, if half the weight is known to a relative `doubt`."""
    rows = sorted(region.rows, key=lambda row: row.y)
    half = region.weight / 2
    running = [*zip(accumulate(row.weight for row in rows), rows, strict=True)]
    low = next(row.y for weight, row in running if weight >= half * (1 - doubt))
    return low, next((row.y for weight, row in running if weight > half * (1 + doubt)), rows[-1].y)
