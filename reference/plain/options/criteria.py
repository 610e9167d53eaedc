"""What a node predicts, what that loses, and what a split gains, under every criterion.

The core has Gini, twoing and the squared error. Priors and costs give it rows of other weights, and
each further criterion gives it another score.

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

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import partial
from itertools import accumulate
from typing import cast

from reference.exact.logarithms import ln, log2
from reference.formulas import impurity as formulas
from reference.formulas.algebra import over
from reference.formulas.deviance import poisson_deviance, poisson_score
from reference.formulas.pruning import label_cost
from reference.plain import cart, splits
from reference.plain.options.tree_problem import Exact, FullProblem
from reference.plain.splits import GAINS, Sums, gain_by
from reference.plain.tree_problem import ZERO, Row, weight_of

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
    return Fraction(cart.best_value(rows, classes=()))


def median(pairs: Sequence[tuple[Fraction, Fraction]]) -> Fraction:
    """The weighted median of rising (value, weight) pairs. If two values tie, their midpoint.

    >>> median([(Fraction(1), Fraction(2)), (Fraction(2), Fraction(1)), (Fraction(9), Fraction(1))])
    Fraction(3, 2)
    """
    so_far = list(accumulate(weight for _, weight in pairs))
    reaches, passes = bisect_left(so_far, so_far[-1] / 2), bisect_right(so_far, so_far[-1] / 2)
    return splits.midpoint(pairs[reaches][0], pairs[passes][0])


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
    counts = splits.sums_of(rows, range(len(factors))).counts
    return [count * factor for count, factor in zip(counts, factors, strict=True)]


def sums_of(problem: FullProblem, rows: Sequence[Row]) -> Sums:
    """The core's sums, with the weights as the impurity counts them, under priors and costs.

    For the absolute error, each of the problem's different targets is counted as a class.
    """
    if problem.classes:
        counts = class_weights(rows, problem.splitting_factors)
        return Sums(len(rows), sum(counts, ZERO), ZERO, tuple(counts))
    by_median = problem.settings.criterion == "absolute_error"
    return splits.sums_of(rows, problem.targets if by_median else ())


def gain(problem: FullProblem, parent: Sums, children: Sequence[Sums]) -> Exact:
    """W·Δi, for the split of `parent` into `children`."""
    if problem.settings.criterion in GAINS:
        return GAINS[problem.settings.criterion](parent, children)
    return gain_by(partial(_further_score, problem), parent, children)


def _further_score(problem: FullProblem, sums: Sums) -> Fraction:
    """The score under a criterion that the core does not have."""
    criterion, counts = problem.settings.criterion, sums.counts
    if criterion == "poisson":
        return poisson_score(sums.total, sums.weight, _ln)
    if criterion == "entropy":
        return formulas.entropy_score(counts.__getitem__, sums.weight, over(len(counts)), _log2)
    pairs = [(y, weight) for y, weight in zip(problem.targets, counts, strict=True) if weight]
    middle = median(pairs)
    return -sum((weight * abs(y - middle) for y, weight in pairs), ZERO)
