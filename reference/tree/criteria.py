"""The splitting criteria, one object for each.

A node's sums are (W, S) in regression and (W, c₀, c₁, …) in classification, as in
`formulas.impurity`. They are rationals where an answer is decided and float arrays where
candidates are filtered. Both go through the methods here.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import Any, Literal, TypeAlias

import numpy as np

from reference.exact.logarithms import log2
from reference.formulas import impurity
from reference.formulas.algebra import over

CriterionName: TypeAlias = Literal["variance", "gini", "twoing", "entropy"]

Quantity: TypeAlias = Any
"""A rational, a sum of logarithms, or an array of floats: a result is of its arguments' kind."""
Sums: TypeAlias = Sequence[Quantity]


def added(parts: Iterable[Sums]) -> Sums:
    """The sums of several sets of rows together."""
    return tuple(map(sum, zip(*parts, strict=True)))


class Criterion(ABC):
    """How the gain of a split follows from the sums of its children."""

    name: CriterionName
    classifies = False
    multiway = True
    """Whether it can compare splits into more than two branches."""
    quadratic = False
    """Whether its score is a sum of squares over W, so that centred sums give the same gains."""
    logarithmic = False
    """Whether its gains are sums of logarithms, and not rationals."""

    @abstractmethod
    def score(self, sums: Sums) -> Quantity:
        """A node's score: −W·i(t), apart from a term that cancels in every split."""

    def gain(self, children: Sequence[Sums], parent_score: Quantity = None) -> Quantity:
        """W·Δi for a split into `children`, whose joint score may be passed if it is known.

        >>> from flint import fmpq
        >>> GINI.gain([(fmpq(2), 2, 0), (fmpq(3), 1, 2)])
        16/15
        """
        if parent_score is None:
            parent_score = self.score(added(children))
        return impurity.weighted_gain(
            lambda child: self.score(children[child]), parent_score, over(len(children))
        )

    def impurity(self, sums: Sums) -> Quantity:
        """i(t) of a node of classes. In regression it takes more than these sums."""
        raise NotImplementedError

    @property
    def additive(self) -> "Criterion":
        """A criterion whose scores add over children, and which ranks two-class splits alike."""
        return self

    def __reduce__(self) -> str:
        return self.name.upper()  # pickles and copies refer to the one object


class Variance(Criterion):
    """Least squares: a node predicts its mean."""

    name = "variance"
    quadratic = True

    def score(self, sums: Sums) -> Quantity:
        weight, total = sums
        return impurity.variance_score(total, weight)


class Gini(Criterion):
    """The chance that two rows drawn from a node differ in class."""

    name: CriterionName = "gini"
    classifies = quadratic = True

    def score(self, sums: Sums) -> Quantity:
        weight, *counts = sums
        return impurity.gini_score(counts.__getitem__, weight, over(len(counts)))

    def impurity(self, sums: Sums) -> Quantity:
        weight, *counts = sums
        return impurity.gini(counts.__getitem__, weight, over(len(counts)))


class Twoing(Gini):
    """Compares two children directly. It has no impurity of its own, and reports Gini's."""

    name = "twoing"
    multiway = quadratic = False

    def gain(self, children: Sequence[Sums], parent_score: Quantity = None) -> Quantity:
        (left_weight, *left), (right_weight, *right) = children
        return impurity.weighted_twoing(
            left.__getitem__, left_weight, right.__getitem__, right_weight, over(len(left))
        )

    @property
    def additive(self) -> Criterion:
        return GINI


class Entropy(Criterion):
    """The information in a row's class, in bits."""

    name = "entropy"
    classifies = logarithmic = True

    def score(self, sums: Sums) -> Quantity:
        weight, *counts = sums
        return impurity.entropy_score(counts.__getitem__, weight, over(len(counts)), _log2)

    def impurity(self, sums: Sums) -> Quantity:
        weight, *counts = sums
        return impurity.entropy(counts.__getitem__, weight, over(len(counts)), _log2)


VARIANCE, GINI, TWOING, ENTROPY = Variance(), Gini(), Twoing(), Entropy()
CRITERIA: dict[str, Criterion] = {
    "squared_error": VARIANCE,
    **{criterion.name: criterion for criterion in (VARIANCE, GINI, TWOING, ENTROPY)},
}
"""Each criterion by its name. The variance goes by scikit-learn's name too."""


def _log2(weight: Quantity) -> Quantity:
    if isinstance(weight, np.ndarray):
        return np.log2(np.maximum(weight, 1))  # the filter's weights are whole, so this spares 0
    return log2(weight)
