"""The splitting criteria, one object for each.

A node's sums are (W, S) in regression and (W, c₀, c₁, …) in classification, as in
`formulas.impurity`. They are rationals where an answer is decided and float arrays where
candidates are filtered. Both go through the methods here.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Literal, TypeAlias, cast

import numpy as np

from reference.errors import InputError
from reference.exact.logarithms import ln, log2
from reference.formulas import impurity
from reference.formulas.algebra import Indexed, Summation, over
from reference.formulas.deviance import poisson_score

CriterionName: TypeAlias = Literal[
    "variance", "absolute_error", "poisson", "gini", "twoing", "entropy"
]
"""As model files and the command's JSON have them."""

Quantity: TypeAlias = Any
"""A rational, a sum of logarithms, or an array of floats: a result is of its arguments' kind."""
Sums: TypeAlias = Sequence[Quantity]


def added(parts: Iterable[Sums]) -> Sums:
    """The sums of several sets of rows together."""
    return tuple(map(sum, zip(*parts, strict=True)))


class Criterion(ABC):
    """How the gain of a split follows from the sums of its children."""

    name: str
    classifies = False
    multiway = True
    """Whether it can compare splits into more than two branches."""

    @property
    def stored_name(self) -> CriterionName:
        """Its name in model files and reports, where the squared error is the variance."""
        return cast("CriterionName", self.name.replace("squared_error", "variance"))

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

    def allowed_gain(self, children: Sequence[Sums], parent_score: Quantity = None) -> Quantity:
        """`gain` for arrays of floats, with −∞ for a split that has a child it does not admit."""
        return self.gain(children, parent_score)

    def admits(self, total: Quantity) -> Quantity:
        """Whether a child may have this Σwy."""
        return True

    def check_targets(self, y: Quantity) -> None:
        """Refuse targets on which the criterion is not defined."""
        return

    def impurity(self, sums: Sums) -> Quantity:
        """i(t) of a node of classes. In regression it takes more than these sums."""
        raise NotImplementedError

    def __reduce__(self) -> str:
        return self.stored_name.upper()  # pickles and copies refer to the one object


class Variance(Criterion):
    """Least squares: a node predicts its mean."""

    name = "squared_error"

    def score(self, sums: Sums) -> Quantity:
        weight, total = sums
        return impurity.variance_score(total, weight)


class AbsoluteError(Criterion):
    """Least absolute deviation: a node predicts its median."""

    name = "absolute_error"
    multiway = False

    def score(self, sums: Sums) -> Quantity:
        raise TypeError("the absolute error depends on a node's targets, and not just their sums")


class Poisson(Criterion):
    """The deviance of counts: a node predicts its mean, which must be positive."""

    name = "poisson"
    multiway = False

    def score(self, sums: Sums) -> Quantity:
        weight, total = sums
        return poisson_score(total, weight, _ln)

    def allowed_gain(self, children: Sequence[Sums], parent_score: Quantity = None) -> Quantity:
        is_allowed = np.all([self.admits(total) for _, total in children], axis=0)
        return np.where(is_allowed, self.gain(children, parent_score), -np.inf)

    def admits(self, total: Quantity) -> Quantity:
        return total > 0

    def check_targets(self, y: Quantity) -> None:
        if y.min() < 0:
            raise InputError("Some values of y are negative, so they have no Poisson deviance")


class ByClass(Criterion):
    """A criterion whose score adds up one term for each class."""

    classifies = True

    @abstractmethod
    def score_over(
        self, counts: Indexed[Quantity], weight: Quantity, classes: Summation[Quantity]
    ) -> Quantity:
        """The score, with the sum over the classes left to the caller."""

    @abstractmethod
    def class_term(self, count: Quantity) -> Quantity:
        """What a class of this weight adds to that sum."""

    def score(self, sums: Sums) -> Quantity:
        weight, *counts = sums
        return self.score_over(counts.__getitem__, weight, over(len(counts)))

    def score_of_terms(self, terms: Quantity, weight: Quantity) -> Quantity:
        """The score of a node whose classes' terms add up to `terms`."""
        return self.score_over(lambda k: k, weight, lambda term: terms)


class Gini(ByClass):
    """The chance that two rows drawn from a node differ in class."""

    name = "gini"

    def score_over(
        self, counts: Indexed[Quantity], weight: Quantity, classes: Summation[Quantity]
    ) -> Quantity:
        return impurity.gini_score(counts, weight, classes)

    def class_term(self, count: Quantity) -> Quantity:
        return impurity.gini_term(count)

    def impurity(self, sums: Sums) -> Quantity:
        weight, *counts = sums
        return impurity.gini(counts.__getitem__, weight, over(len(counts)))


class Twoing(Gini):
    """Compares two children directly. It has no impurity of its own, and reports Gini's."""

    name = "twoing"
    multiway = False

    def gain(self, children: Sequence[Sums], parent_score: Quantity = None) -> Quantity:
        (left_weight, *left), (right_weight, *right) = children
        return impurity.weighted_twoing(
            left.__getitem__, left_weight, right.__getitem__, right_weight, over(len(left))
        )


class Entropy(ByClass):
    """The information in a row's class: in bits, unless another `log` is given."""

    name = "entropy"

    def __init__(self, log: Callable[[Quantity], Quantity] | None = None) -> None:
        self.log = log or _log2

    def score_over(
        self, counts: Indexed[Quantity], weight: Quantity, classes: Summation[Quantity]
    ) -> Quantity:
        return impurity.entropy_score(counts, weight, classes, self.log)

    def class_term(self, count: Quantity) -> Quantity:
        return impurity.entropy_term(count, self.log)

    def impurity(self, sums: Sums) -> Quantity:
        weight, *counts = sums
        return impurity.entropy(counts.__getitem__, weight, over(len(counts)), self.log)


def _log2(weight: Quantity) -> Quantity:
    if isinstance(weight, np.ndarray):
        return np.log2(np.maximum(weight, 1))  # the filter's weights are whole, so this spares 0
    return log2(weight)


def _ln(mean: Quantity) -> Quantity:
    if isinstance(mean, np.ndarray):
        return np.log(np.maximum(mean, np.finfo(np.float64).tiny))  # this too spares only 0
    return ln(mean)


VARIANCE, ABSOLUTE_ERROR, POISSON = Variance(), AbsoluteError(), Poisson()
GINI, TWOING, ENTROPY = Gini(), Twoing(), Entropy()
CRITERIA: dict[str, Criterion] = {
    name: rule
    for rule in (VARIANCE, ABSOLUTE_ERROR, POISSON, GINI, TWOING, ENTROPY)
    for name in (rule.name, rule.stored_name)
}
