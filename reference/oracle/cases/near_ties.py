"""Stumps with only two cuts to choose from, of which a coarse search takes the worse.

A table has three groups of rows, and counts the targets 0, 1, … in each. The cut after the first
group is the better. The two cuts predict differently for the second group.
"""

from functools import partial
from itertools import product
from typing import TypeAlias

from reference.oracle.cases import tree_builders as build
from reference.oracle.cases.draws import SeededDraws
from reference.oracle.cases.linear import Recipes
from reference.oracle.protocol import Request
from reference.plain.options.tree_problem import Criterion

Table: TypeAlias = list[list[int]]

NEAR_TIES: dict[Criterion, dict[str, Table]] = {
    "squared_error": {
        "1e-5": [[0, 4, 9], [0, 1, 0], [13, 1, 2]],
        "1e-9": [[8, 0, 26], [10, 6, 11], [65, 81, 9]],
    },
    "gini": {
        "1e-5": [[1, 9, 1], [2, 1, 0], [5, 2, 10]],
        "1e-9": [[61, 33, 2], [0, 6, 1], [7, 19, 56]],
    },
    # Only the better cut leaves a side without some class, so log(p + ε) favours the other.
    "entropy": {
        "1e-5": [[7, 0, 4], [1, 1, 2], [3, 9, 1]],
        "1e-9": [[0, 7, 5], [18, 24, 5], [29, 10, 14]],
    },
    "twoing": {
        "1e-5": [[8, 1, 3], [1, 1, 0], [3, 12, 5]],
        "1e-9": [[7, 0, 3], [3, 76, 69], [18, 19, 47]],
    },
}
"""By the share of the gain that the worse cut loses, to a factor of two."""

LATE_CLASSES: Table = [[1] * 32 + [0, 12], [1] * 32 + [8, 0], [3] + [1] * 31 + [8, 0]]
"""The first 32 classes favour the worse cut."""


def _stump(
    draws: SeededDraws, table: Table, weighted: bool, last: bool, criterion: Criterion
) -> Request:
    """Counts are repeated rows and both cuts are on one feature, or weights and one is on each."""
    groups = enumerate(table[::-1] if last else table)
    cells = [(x, y, count) for x, group in groups for y, count in enumerate(group) if count]
    if not weighted:
        cells = [(x, y, 1) for x, y, count in cells for _ in range(count)]
    cells = draws.shuffled(cells)
    X = [[float(x > 0), float(x > 1)] if weighted else [float(x)] for x, _, _ in cells]
    weights = [count / 4 for _, _, count in cells] if weighted else None
    targets = [float(y) for _, y, _ in cells]
    return build.tree_request(draws, X, targets, weights, criterion=criterion, max_depth=1)


def recipes(criterion: Criterion) -> Recipes:
    """Each near tie with the better cut first and last, since a search may keep either of a tie."""
    stump = partial(_stump, criterion=criterion)
    found: Recipes = {
        f"near-tie-{margin}-{'last' if last else 'first'}{'-weights' * weighted}": partial(
            stump, table=table, weighted=weighted, last=last
        )
        for margin, table in NEAR_TIES[criterion].items()
        for weighted, last in product((False, True), repeat=2)
    }
    if criterion != "squared_error":
        found["late-classes"] = partial(stump, table=LATE_CLASSES, weighted=False, last=False)
    return found
