"""What a node predicts, what that prediction loses, and what a split gains.

A node t has a weight W and an impurity i(t). A split into children of weights W₁, W₂, … gains

    W·Δi = W·i(t) − W₁·i(t₁) − W₂·i(t₂) − …

| criterion      | a node predicts         | its impurity i(t)                        |
| -------------- | ----------------------- | ---------------------------------------- |
| gini           | the class of least cost | 1 − Σpₖ², for the classes' shares pₖ     |
| entropy        | the class of least cost | −Σpₖ·log₂ pₖ                             |
| twoing         | the class of least cost | none: it scores the two children at once |
| squared_error  | the mean v              | the mean of (y − v)²                     |
| absolute_error | the median v            | the mean of abs(y − v)                   |
| poisson        | the mean v              | the mean of 2·(y·ln(y/v) − (y − v))      |

All means and shares are weighted. The formulas themselves are in `reference.formulas`.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from operator import add, sub
from typing import cast

from reference.exact.logarithms import ln, log2
from reference.formulas import impurity as formulas
from reference.formulas.algebra import over
from reference.formulas.deviance import poisson_deviance, poisson_score
from reference.formulas.pruning import label_cost
from reference.plain.options.tree_problem import Exact, FullProblem, Row, weight_of

ZERO = Fraction(0)

# A formula is typed for one kind of number. Exact logarithms add and scale as fractions do.
_ln, _log2 = (cast("Callable[[Fraction], Fraction]", log) for log in (ln, log2))


def best_value(problem: FullProblem, rows: Sequence[Row]) -> Fraction:
    """The prediction of least loss: a mean, a median, or the index of a class."""
    if problem.classes:
        counts = class_weights(rows, problem.prior_factors)

        def cost(label: int) -> Fraction:
            return label_cost(
                counts.__getitem__, lambda k: problem.cost(k, label), over(len(counts))
            )

        return Fraction(min(range(len(counts)), key=cost))  # the first of equal costs
    if problem.settings.criterion == "absolute_error":
        return median(sorted((row.y, row.weight) for row in rows))
    return formulas.mean(sum((row.weight * row.y for row in rows), ZERO), weight_of(rows))


def median(pairs: Sequence[tuple[Fraction, Fraction]]) -> Fraction:
    """The weighted median of rising (value, weight) pairs. If two values tie, their midpoint.

    >>> median([(Fraction(1), Fraction(2)), (Fraction(2), Fraction(1)), (Fraction(9), Fraction(1))])
    Fraction(3, 2)
    """
    half, so_far = sum(weight for _, weight in pairs) / 2, ZERO
    for index, (value, weight) in enumerate(pairs):
        so_far += weight
        if so_far == half:
            return (value + pairs[index + 1][0]) / 2
        if so_far > half:
            return value
    raise ValueError("there are no values")


def row_loss(problem: FullProblem, y: Fraction, value: Fraction) -> Exact:
    """What is lost, for each unit of weight, by predicting `value` where the truth is `y`."""
    if problem.classes:
        return problem.prior_factors[int(y)] * problem.cost(int(y), int(value))
    if problem.settings.criterion == "absolute_error":
        return abs(y - value)
    if problem.settings.criterion == "poisson":
        return poisson_deviance(y, value, _ln)
    return (y - value) ** 2


def loss(problem: FullProblem, rows: Sequence[Row], value: Fraction) -> Exact:
    """What is lost by predicting `value` for all the rows."""
    return sum((row.weight * row_loss(problem, row.y, value) for row in rows), ZERO)


def error(problem: FullProblem, rows: Sequence[Row]) -> Exact:
    """The least loss of the rows for each unit of their weight, under the priors."""
    weight = weight_of(rows)
    if problem.classes:
        weight = sum(class_weights(rows, problem.prior_factors), ZERO)
    return loss(problem, rows, best_value(problem, rows)) / weight


def impurity(problem: FullProblem, rows: Sequence[Row]) -> Exact:
    """i(t). Twoing has none of its own, so its nodes report the Gini index."""
    if not problem.classes:
        return error(problem, rows)
    counts = class_weights(rows, problem.splitting_factors)
    if problem.settings.criterion == "entropy":
        return formulas.entropy(counts.__getitem__, sum(counts, ZERO), over(len(counts)), _log2)
    return formulas.gini(counts.__getitem__, sum(counts, ZERO), over(len(counts)))


def class_weights(rows: Sequence[Row], factors: Sequence[Fraction]) -> list[Fraction]:
    """The weight that each class has among the rows, times that class's factor."""
    counts = [ZERO] * len(factors)
    for row in rows:
        counts[int(row.y)] += row.weight * factors[int(row.y)]
    return counts


@dataclass(frozen=True)
class FullSums:
    """All that the search needs to know of some rows.

    FullSums add and subtract, so the search can move rows from one child to the other without
    looking at the rest again.
    """

    n_rows: int
    raw_weight: Fraction
    """Σw, before priors and costs."""
    total: Fraction
    """S = Σwy, in regression."""
    counts: tuple[Fraction, ...]
    """The weight cₖ of each class or, for the absolute error, of each of the problem's targets."""

    @property
    def weight(self) -> Fraction:
        """W, as the impurity weighs the rows."""
        return sum(self.counts, ZERO) if self.counts else self.raw_weight

    def __add__(self, other: "FullSums") -> "FullSums":
        counts = tuple(map(add, self.counts, other.counts))
        n_rows, weight = self.n_rows + other.n_rows, self.raw_weight + other.raw_weight
        return FullSums(n_rows, weight, self.total + other.total, counts)

    def __sub__(self, other: "FullSums") -> "FullSums":
        counts = tuple(map(sub, self.counts, other.counts))
        n_rows, weight = self.n_rows - other.n_rows, self.raw_weight - other.raw_weight
        return FullSums(n_rows, weight, self.total - other.total, counts)


def sums_of(problem: FullProblem, rows: Sequence[Row]) -> FullSums:
    """The sums of some rows."""
    counts = class_weights(rows, problem.splitting_factors) if problem.classes else []
    if problem.settings.criterion == "absolute_error":
        counts = [weight_of([row for row in rows if row.y == y]) for y in problem.targets]
    total = ZERO if counts else sum((row.weight * row.y for row in rows), ZERO)
    return FullSums(len(rows), weight_of(rows), total, tuple(counts))


def score(problem: FullProblem, sums: FullSums) -> Fraction:
    """−W·i(t), but for a term that adds over rows and so cancels in every gain."""
    criterion, counts = problem.settings.criterion, sums.counts
    if criterion == "squared_error":
        return formulas.variance_score(sums.total, sums.weight)
    if criterion == "poisson":
        return poisson_score(sums.total, sums.weight, _ln)
    if criterion == "absolute_error":
        pairs = [(y, weight) for y, weight in zip(problem.targets, counts, strict=True) if weight]
        middle = median(pairs)
        return -sum((weight * abs(y - middle) for y, weight in pairs), ZERO)
    if criterion == "entropy":
        return formulas.entropy_score(counts.__getitem__, sums.weight, over(len(counts)), _log2)
    return formulas.gini_score(counts.__getitem__, sums.weight, over(len(counts)))


def gain(problem: FullProblem, parent: FullSums, children: Sequence[FullSums]) -> Exact:
    """W·Δi, for the split of `parent` into `children`."""
    if problem.settings.criterion == "twoing":
        left, right = children
        return formulas.weighted_twoing(
            left.counts.__getitem__,
            left.weight,
            right.counts.__getitem__,
            right.weight,
            over(len(parent.counts)),
        )
    scores = [score(problem, child) for child in children]
    return formulas.weighted_gain(scores.__getitem__, score(problem, parent), over(len(scores)))
