"""The splitting criteria, as functions of a node's sums.

A node's sums are (W, S) in regression and (W, c₀, c₁, …) in classification, as in
`formulas.impurity`. They are rationals where an answer is decided and float arrays where
candidates are filtered. Both go through the functions here.
"""

from collections.abc import Iterable, Sequence
from typing import Any, Literal, TypeAlias

import numpy as np

from reference.exact.logarithms import log2
from reference.formulas import impurity
from reference.formulas.algebra import over

Criterion: TypeAlias = Literal["variance", "gini", "twoing", "entropy"]
Sums: TypeAlias = Sequence[Any]


def added(parts: Iterable[Sums]) -> Sums:
    """The sums of several sets of rows together."""
    return tuple(map(sum, zip(*parts, strict=True)))


def score(criterion: Criterion, sums: Sums) -> Any:
    """A node's score. Twoing has none of its own, and takes Gini's."""
    weight, *counts = sums
    if criterion == "variance":
        return impurity.variance_score(sums[1], weight)
    if criterion == "entropy":
        return impurity.entropy_score(counts.__getitem__, weight, over(len(counts)), _log)
    return impurity.gini_score(counts.__getitem__, weight, over(len(counts)))


def gain(criterion: Criterion, children: Sequence[Sums], parent_score: Any = None) -> Any:
    """W·Δi for a split into `children`, whose joint score may be passed if it is known.

    >>> from flint import fmpq
    >>> gain("gini", [(fmpq(2), 2, 0), (fmpq(3), 1, 2)])
    16/15
    """
    if criterion == "twoing":
        (left_weight, *left), (right_weight, *right) = children
        return impurity.weighted_twoing(
            left.__getitem__, left_weight, right.__getitem__, right_weight, over(len(left))
        )
    if parent_score is None:
        parent_score = score(criterion, added(children))
    return impurity.weighted_gain(
        lambda child: score(criterion, children[child]), parent_score, over(len(children))
    )


def class_impurity(criterion: Criterion, sums: Sums) -> Any:
    """i(t) of a node of classes: its entropy in bits, or else its Gini index."""
    weight, *counts = sums
    if criterion == "entropy":
        return impurity.entropy(counts.__getitem__, weight, over(len(counts)), _log)
    return impurity.gini(counts.__getitem__, weight, over(len(counts)))


def _log(weight: Any) -> Any:
    if isinstance(weight, np.ndarray):
        return np.log2(np.maximum(weight, 1))  # the filter's weights are whole, so this spares 0
    return log2(weight)
