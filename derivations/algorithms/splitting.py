"""The best split.

These theorems are about the code of reference.plain.tree_problem and reference.plain.splits. A
class is any real number here, so every way in which classes can be equal or in order is covered.
Weights are any positive numbers.
"""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from itertools import repeat
from typing import Any

from derivations.algorithms import nodes
from derivations.algorithms.nodes import CRITERIA, moment, problem_of, sides, way_of
from derivations.algorithms.theorems import Numbers, Reals, Table, table, theorem
from derivations.paths import assume
from derivations.proof import Page
from derivations.proof.errors import require, require_equal
from reference.plain import splits
from reference.plain.splits import Split, Sums
from reference.plain.tree_problem import Problem, Row, Settings, make_problem

page = Page("splitting", __doc__)


@theorem(
    page,
    [make_problem],
    lambda n, p: table(n, p) | {"criterion": CRITERIA},
    up_to=[(3, 2)],
    longer=[(4, 3)],
)
def training_rows(X: Table, y: Numbers, w: Numbers, criterion: str) -> None:
    """A tree is grown from the rows of positive weight, 1 by default, of any table up to {}. Each
    number is converted, and no level or class is.
    """

    def number(value: Fraction) -> Fraction:  # a conversion that shows where it was applied
        return value + Fraction(1, 2)

    targets = [*map(number, y)] if criterion == "squared_error" else y
    for given, weights in [(w, w), (None, [Fraction(1)] * len(y))]:
        problem = make_problem(X, y, Settings(criterion), given, nominal=[0], number=number)
        rows = [
            Row((level, *map(number, cells)), target, number(weight))
            for (level, *cells), target, weight in zip(X, targets, weights, strict=True)
            if weight > 0
        ]
        require_equal("the list of rows", problem.rows, rows)
        labels = [] if criterion == "squared_error" else [row.y for row in rows]
        require_equal("the list of classes", problem.classes, sorted({*labels}))


@theorem(
    page,
    [splits.divisions],
    lambda n: table(n, 1) | {"nominal": [False, True]},
    up_to=[(4,)],
    longer=[(5,)],
    label="the candidate splits",
)
def candidates(X: Table, y: Numbers, w: Numbers, nominal: bool) -> None:
    """The candidate splits divide up to {} rows in every way that a feature can, once each: at the
    midpoints of its values in rising order, or by each grouping of its levels in dictionary order.
    """
    problem = problem_of(X, y, w, Settings("squared_error"), nominal)
    rows, found = problem.rows, [*splits.divisions(problem, problem.rows, 0)]
    ways = [way_of(split, rows) for split, _ in found]
    require_equal("the list of divisions", ways, nodes.ways_to_divide(problem, rows, 0))
    for (split, children), way in zip(found, ways, strict=True):
        left, right = sides(rows, way)
        sums = [Sums(len(side), moment(side), moment(side, 1), ()) for side in (left, right)]
        require_equal("the children's sums", children, sums)
        if not nominal:
            ends = max(row.x[0] for row in left), min(row.x[0] for row in right)
            require_equal("the threshold", split.keys[0], sum(ends) / 2)


@theorem(
    page,
    [splits.gain_by, splits.twoing_gain],
    lambda n: {"y": Reals((2, n)), "w": Reals((2, n)), "criterion": CRITERIA},
    up_to=[(4,)],
    longer=[(4,)],  # at 5, twoing is too slow
)
def gains(y: Table, w: Table, criterion: str) -> None:
    """A split's gain is W times the derived one, for any weights of up to {} targets or classes in
    each child, zero included.
    """
    classes = [] if criterion == "squared_error" else range(len(w[0]))
    left, right = ([*map(Row, repeat(()), classes or y[side], w[side])] for side in (0, 1))
    assume(moment(left) > 0 and moment(right) > 0)
    parent, *children = (splits.sums_of(rows, classes) for rows in (left + right, left, right))
    derived = nodes.gain(Problem(left + right, Settings(criterion), (), classes), left, right)
    require_equal("the gain", splits.GAINS[criterion](parent, children), derived)


def require_first_best(best: tuple[Any, Fraction] | None, gains: Mapping[Any, Fraction]) -> None:
    """`gains` has each allowed split in order, and `best` is the one chosen, with its gain."""
    if best is None:
        require(not gains, "no split is chosen, though one is allowed")
        return
    split, gain = best
    require_equal("the chosen split's gain", gain, gains.get(split))
    require(all(gain >= other for other in gains.values()), "another split gains more")
    earlier = [*gains][: [*gains].index(split)]
    require(all(gain > gains[other] for other in earlier), "an earlier split gains as much")


@theorem(
    page,
    [splits.candidates, splits.first_best],
    lambda n: {"gains": Reals((n,)), "n_rows": Reals((n, 2)), "least": Reals()},
    up_to=[(5,)],
    longer=[(6,)],
)
def search(gains: Numbers, n_rows: Sequence[Sequence[int]], least: int) -> None:
    """Of up to {} candidates with any gains, the search keeps the first of greatest gain among
    those that leave enough rows in each child.
    """
    every = [
        (Split(at, (), ()), [Sums(n, gain, gain, ()) for n in n_rows[at]])
        for at, gain in enumerate(gains)
    ]
    best = splits.first_best(splits.candidates(every, lambda children: children[0].total, least))
    allowed = {at: gain for at, gain in enumerate(gains) if all(n >= least for n in n_rows[at])}
    require_first_best(best and (best.split.feature, best.gain), allowed)


@theorem(
    page,
    [splits.best_split],
    lambda n, p: table(n, p) | {"criterion": CRITERIA, "nominal": [False, True]},
    up_to=[(3, 1), (2, 2)],
    longer=[(3, 1), (2, 3)],
    label="the best split",
)
def choice(X: Table, y: Numbers, w: Numbers, criterion: str, nominal: bool) -> None:
    """Under variance, Gini and twoing, the chosen split is the first of greatest derived gain, in
    any table up to {}. Its last feature may be nominal.
    """
    problem = problem_of(X, y, w, Settings(criterion), nominal)
    rows, best = problem.rows, splits.best_split(problem, problem.rows)
    gains = {
        (feature, *way): nodes.gain(problem, *sides(rows, way))
        for feature, way in nodes.allowed_splits(problem, rows)
    }
    require_first_best(best and ((best.split.feature, *way_of(best.split, rows)), best.gain), gains)


@theorem(page, [splits.best_split], table, up_to=[(3, 2)], longer=[(3, 2), (4, 1)])
def choice_by_variance(X: Table, y: Numbers, w: Numbers) -> None:
    """The chosen split is the first of greatest variance gain, in a numeric table up to {}."""
    choice(X, y, w, "squared_error", nominal=False)
