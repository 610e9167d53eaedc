"""What the pages derived of a node and of a split, as functions of the rows themselves."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import product
from typing import TypeAlias

from derivations import gini, twoing, variance
from derivations.algorithms.theorems import Numbers, Table, as_given
from derivations.paths import assume
from derivations.proof import Formula
from reference.plain.splits import Split
from reference.plain.tree_problem import Problem, Row, Settings, make_problem

Rows: TypeAlias = Sequence[Row]

CRITERIA = ("squared_error", "gini", "twoing")

_of_classes = (gini.K, gini.W_l, gini.c_l, gini.W_r, gini.c_r)
_CLASS_GAINS = {
    "gini": Formula(gini.gain.xreplace(gini.from_counts), *_of_classes),
    "twoing": Formula(twoing.in_counts, *_of_classes),
}
_variance_gain = Formula(variance.gain, *variance.left.values(), *variance.right.values())
_mean = Formula(variance.mean, variance.W, variance.S)
_squared_error = Formula(variance.error, variance.n, variance.w, variance.y, variance.v)


def problem_of(X: Table, y: Numbers, w: Numbers, settings: Settings, nominal: bool) -> Problem:
    """The core's records of a table with positive weights. Its last feature may be nominal."""
    assume(all(weight > 0 for weight in w))
    return make_problem(X, y, settings, w, nominal=[len(X[0]) - 1] * nominal, number=as_given)


def moment(rows: Rows, power: int = 0) -> Fraction:
    """Σwyᵏ, which for k = 0, 1 and 2 is W, S and Q."""
    return as_given(sum(row.weight * row.y**power for row in rows))


def counts(problem: Problem, rows: Rows) -> list[Fraction]:
    """The weight of each class."""
    return [moment([row for row in rows if row.y == label]) for label in problem.classes]


def gain(problem: Problem, left: Rows, right: Rows) -> Fraction:
    """W times the derived Δi, or Φ under twoing."""
    weight = moment([*left, *right])
    if not problem.classes:
        return weight * _variance_gain(
            *(moment(rows, k) for rows in (left, right) for k in range(3))
        )
    sums = moment(left), counts(problem, left), moment(right), counts(problem, right)
    return weight * _CLASS_GAINS[problem.settings.criterion](len(problem.classes), *sums)


def best_leaf(problem: Problem, rows: Rows) -> tuple[Fraction, Fraction]:
    """The value of least loss, and that loss. Of classes that lose the same, it is the first."""
    if problem.classes:
        losses = [moment(rows) - count for count in counts(problem, rows)]
        return problem.classes[losses.index(min(losses))], min(losses)
    mean, w, y = _mean(moment(rows), moment(rows, 1)), [r.weight for r in rows], [r.y for r in rows]
    return mean, _squared_error(len(rows), w, y, mean)


def ways_to_divide(problem: Problem, rows: Rows, feature: int) -> list[list[bool]]:
    """Whether each row goes right, for each division by a feature, in the order that breaks ties.

    A division keeps equal values together, sends the lowest left, and sends something right. If the
    feature holds numbers, then all that goes right is above all that goes left.
    """
    values = sorted({row.x[feature] for row in rows})
    ways = [way for way in product([False, True], repeat=len(values)) if any(way) and not way[0]]
    if feature not in problem.nominal:
        ways = [way for way in reversed(ways) if [*way] == sorted(way)]
    return [[way[values.index(row.x[feature])] for row in rows] for way in ways]


def way_of(split: Split, rows: Rows) -> list[int | None]:
    """The branch that the code gives each row."""
    return [split.branch(row.x[split.feature]) for row in rows]


def sides(rows: Rows, goes_right: Sequence[object]) -> list[Rows]:
    """The rows that go left, and those that go right."""
    return [
        [row for row, own in zip(rows, goes_right, strict=True) if own == side] for side in (0, 1)
    ]


def allowed_splits(problem: Problem, rows: Rows) -> Iterator[tuple[int, list[bool]]]:
    """Each feature, with each of its divisions that leaves enough rows on both sides."""
    for feature in range(len(rows[0].x)):
        for way in ways_to_divide(problem, rows, feature):
            if min(map(len, sides(rows, way))) >= problem.settings.min_samples_leaf:
                yield feature, way
