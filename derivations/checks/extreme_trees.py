"""Trees of numbers that floats cannot tell apart or cannot hold, and their risks on other rows."""

import math
import sys
from collections.abc import Callable
from fractions import Fraction
from random import Random

import numpy as np

from derivations.checks import subtrees
from derivations.checks.datasets import Dataset
from derivations.proof.errors import require, require_equal
from derivations.proof.evaluate import nearest_float
from reference.data.inputs import as_numbers, as_table
from reference.tree import Tree, fit_classification_tree, fit_regression_tree

_DEPTH = 13

_HAIR = Fraction(1, 2**90)

_MOVES: list[tuple[float | Fraction, int]] = [
    (2.0**1022, 0),
    (2.0**-1070, 0),
    (2**58, 0),
    (1, 2**53),
    (_HAIR, 7),
]
"""Scales and shifts that change no target by a rounding."""


def thresholds_separate() -> None:
    """The midpoint of two floats is rounded, and is the lower one if it rounds to the upper."""
    odd, largest, third = math.nextafter(1, 2), sys.float_info.max, Fraction(1, 3)
    cases: list[tuple[float | Fraction, float | Fraction, float | Fraction]] = [
        (odd, math.nextafter(odd, 2), odd),
        (largest / 2, largest, nearest_float(Fraction(largest) * 3 / 4)),
        (third, third + 2 * _HAIR, third + _HAIR),
        (10**400, 10**400 + 2, 10**400 + 1),
    ]
    for low, high, middle in cases:
        for branches in (2, 3):
            tree = fit_regression_tree([[low], [high]], [0, 1], branches=branches)
            require_equal("the threshold", tree.nodes[0].exact_thresholds, (Fraction(middle),))
            above = Fraction(middle) + _HAIR / 2
            for x, side in [(low, 0), (middle, 0), (above, 1), (high, 1)]:
                require_equal(f"the prediction at {x}", tree.predict([[x]]).tolist(), [side])
    # A float is compared with the rounded threshold, even beside exact numbers.
    tree = fit_regression_tree([[0], [Fraction(1, 5)]], [0, 1])
    found = tree.predict([[0.1], [Fraction(0.1)], [Fraction(1, 10)], [third]]).tolist()
    require_equal("the predictions at a tenth", found, [0, 1, 0, 1])


def targets_of_any_size() -> None:
    """Scaling the targets, or shifting them, changes no split."""
    random = Random(0)
    X, y = (
        [[random.random(), random.randrange(3)] for _ in range(12)],
        random.choices(range(-3, 4), k=12),
    )
    for criterion in ("squared_error", "absolute_error"):
        grow: Callable[..., Tree] = fit_regression_tree
        tree = grow(X, y, criterion=criterion, nominal=[1])
        for scale, shift in _MOVES:
            moved = grow(
                X, [value * scale + shift for value in y], criterion=criterion, nominal=[1]
            )
            found = [(Fraction(node.exact_value) - shift) / Fraction(scale) for node in moved.nodes]
            require_equal("the nodes' values", found, [node.exact_value for node in tree.nodes])


def many_nodes_halve() -> None:
    """With y = x = 0, 1, 2, …, a cut gains as the product of its sizes, so the middle is best."""
    x = np.random.default_rng(0).permutation(2**_DEPTH).astype(float)
    thresholds = fit_regression_tree(x[:, None], x).arrays.threshold[: len(x) - 1].tolist()
    middles = [(k + 0.5) * 2 ** (_DEPTH - d) - 0.5 for d in range(_DEPTH) for k in range(2**d)]
    require(thresholds == middles, "a node is not cut in the middle")


def links_that_round_alike(derived: subtrees.Derived) -> None:
    """Four pairs of rows save the same but for a hair, or just the same."""
    y = [value for k, hair in enumerate((2, 0, 1, 0)) for value in (9**k, 9**k + 1 + hair * _HAIR)]
    X = as_table([[row] for row in range(len(y))])
    subtrees.path_is_optimal(derived, Dataset("near ties", X, as_numbers(y, "y", len(y)).exact()))


def risks_on_other_rows() -> None:
    """The new rows have other denominators in their targets and weights, and a new class."""
    random, n = Random(1), 14
    X, new = ([[random.randrange(9)] for _ in range(n)] for _ in range(2))
    y, truth = ([Fraction(random.randint(1, 30), unit) for _ in X] for unit in (4, 3))
    weights, others = ([Fraction(random.randint(1, 9), unit) for _ in X] for unit in (5, 7))

    def require_risk(found: float, tree: Tree, loss: Callable[[int, Fraction], Fraction]) -> None:
        values = [tree.nodes[leaf].exact_value for leaf in tree.apply(new)]
        total = sum(others[row] * loss(row, value) for row, value in enumerate(values))
        require_equal(f"the {tree.risk_name}", found, nearest_float(Fraction(total / sum(others))))

    tree: Tree = fit_regression_tree(X, y, weights, max_depth=2)
    require_risk(tree.risk(new, truth, others), tree, lambda row, v: (truth[row] - v) ** 2)
    tree = fit_regression_tree(X, y, weights, max_depth=2, criterion="absolute_error")
    require_risk(tree.risk(new, truth, others), tree, lambda row, v: abs(truth[row] - v))

    counts = [0, 2, 0, 5, 1, 0, 3] * 2
    tree = fit_regression_tree(X, counts, max_depth=2, criterion="poisson")
    require_equal("the deviance on its own rows", tree.risk(X, counts), tree.risk())

    labels, true = ([k % 3 for k in random.sample(range(n), n)] for _ in range(2))
    costs, priors = [[0, 1, 4], [2, 0, 1], [3, 5, 0]], [Fraction(k, 6) for k in (1, 2, 3)]
    tree = fit_classification_tree(X, labels, priors=priors, costs=costs, max_depth=2)
    factors = [prior * n / labels.count(k) for k, prior in enumerate(priors)]
    weighed = [[factor * cost for cost in row] for factor, row in zip(factors, costs, strict=True)]
    require_risk(tree.risk(new, true, others), tree, lambda row, v: weighed[true[row]][int(v)])
    require_risk(tree.error(new, true, others), tree, lambda row, v: Fraction(true[row] != v))
    tree, true[0] = fit_classification_tree(X, labels, max_depth=2), 9
    require_risk(tree.risk(new, true, others), tree, lambda row, v: Fraction(true[row] != v))
    for names, kind in [(["a", "b"], "U"), (["a", "a\0"], "O"), ([1, 2**70], "O")]:
        found = fit_classification_tree([[0], [1]], names).predict([[0], [1]])
        require_equal(
            "the labels and their type", (found.tolist(), found.dtype.kind), (names, kind)
        )
