"""The steps of SGD.

These theorems are about the code of reference.plain.sgd.
"""

from fractions import Fraction
from functools import partial
from itertools import pairwise

from derivations import sgd
from derivations.algorithms.theorems import Numbers, Reals, Table, as_given, theorem
from derivations.proof import Formula, Page
from derivations.proof.errors import require, require_equal
from reference.plain.sgd import bare_rule, largest_safe_step

page = Page("gradient_steps", __doc__)

factor_at = Formula(sgd.factor, sgd.alpha, sgd.norm)


@theorem(
    page,
    [bare_rule],
    lambda n, p: {
        "X": Reals((n, p)),
        "y": Reals((n,)),
        "start": Reals((p + 1,)),
        "step": Reals(),
        "intercept": [False, True],
    },
    up_to=[(4, 2)],
    longer=[(4, 3)],
    label="SGD",
)
def rule(X: Table, y: Numbers, start: Numbers, step: Fraction, intercept: bool) -> None:
    """SGD takes the derived step on each row in turn and then on the first again, from any start,
    at any step size, on any table up to {}.
    """
    design = [[Fraction(1), *row] if intercept else row for row in X]
    start, rows = start[: len(design[0])], [*range(len(X)), 0]
    path = bare_rule(
        X, y, steps=len(rows), step=step, start=start, intercept=intercept, number=as_given
    )
    require_equal("the first β", path[0], start)
    for i, (old, new) in zip(rows, pairwise(path), strict=True):
        moves = [sgd.move_at(design, y, old, len(old), step, i, j) for j in range(len(old))]
        require_equal(f"the step on row {i}", [b - a for a, b in zip(old, new, strict=True)], moves)


@theorem(
    page,
    [bare_rule, largest_safe_step],
    lambda n, p: {"X": Reals((n, p)), "y": Reals((n,))},
    up_to=[(3, 2)],
    longer=[(4, 3)],
)
def defaults(X: Table, y: Numbers) -> None:
    """By default SGD starts at 0, with the largest step size that takes no row's residual past 0,
    on any table up to {}.
    """
    step = largest_safe_step(X)
    factors = [factor_at(step, sum(x * x for x in row)) for row in X]
    require(all(factor >= 0 for factor in factors), "a step changes the sign of its residual")
    require(0 in factors or not (step or any(map(any, X))), "a longer step is safe too")
    run = partial(bare_rule, X, y, steps=1, intercept=False, number=as_given)
    require_equal("the first step", run(), run(step=step, start=[0] * len(X[0])))
