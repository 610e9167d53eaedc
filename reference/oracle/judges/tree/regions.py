"""A tree's training rows, and the exact facts about the rows that reach any node.

The facts come from `reference.plain`. docs/oracle-bounds.md derives the bounds.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import TYPE_CHECKING, TypeAlias

import numpy as np
from flint import arb

from reference.exact.balls import FIRST_PRECISION, working_precision
from reference.exact.integers import FloatArray, IndexArray, Integers, Mask, over_power_of_two
from reference.exact.lazy import cached_property
from reference.exact.logarithms import LogSum, ball
from reference.exact.rational import rational
from reference.formulas.algebra import over
from reference.formulas.impurity import gini, mean, squared_error
from reference.oracle.conventions import Conventions
from reference.oracle.protocol import Request
from reference.oracle.verdicts import Bounds, Judgement
from reference.plain.options import criteria
from reference.plain.options.criteria import ZERO, FullSums
from reference.plain.options.tree_problem import Exact, Feature, FullSettings, Row, make_problem

if TYPE_CHECKING:
    from reference.oracle.judges.tree.routing import Visit

Key: TypeAlias = tuple[int, int, bytes]

SPLIT_FACTOR = 16
"""The c in c·n·u·SSE: two gains are compared, and each is off by at most (3n + 4)·u·SSE."""

_EXACT_SQUARES = 2**10  # whole targets up to this have sums of squares that even float32 holds


@dataclass(frozen=True)
class Flaw:
    """A way in which a search is often wrong. It is assumed only to see if it explains a reply."""

    tried: Callable[[Mask, int], Mask] = lambda cuts, least: cuts
    """The cuts that are tried, from those allowed and the fewest rows in a leaf.

    `cuts[i, j]` is the cut after the row i in the order of the feature j.
    """
    digits: int | None = None
    """Thresholds are rounded to this many significant digits before they are used to predict."""


SOUND = Flaw()


class Training:
    """The rows of positive weight, as the subject holds them. A missing value is NaN."""

    def __init__(self, request: Request, conventions: Conventions, flaw: Flaw = SOUND) -> None:
        self.request, self.conventions, self.flaw = request, conventions, flaw
        self.params = params = request.params
        weights = np.array(request.weights or [1.0] * len(request.y))
        X, width = np.array(request.X, float), len(request.X[0])
        self.X, self.weightless = self._held(X[weights > 0]), self._held(X[weights == 0])
        self.queries = self._held(np.array(request.predict, float).reshape(-1, width))
        self.y, self.weights = np.array(request.y)[weights > 0], weights[weights > 0]
        self.surrogates = request.model.startswith("surrogate")
        settings = FullSettings(
            params.criterion,
            min_samples_leaf=params.min_samples_leaf,
            branches=params.branches,
            missing="surrogates" if self.surrogates else "best_side",
        )
        # Only the classes' total weights are needed here. A search brings its own rows.
        labels, self.classes = np.unique(self.y * request.classifies, return_inverse=True)
        self.labels: list[float] = labels.tolist() if request.classifies else []
        (w, w_unit), (y, y_unit) = (over_power_of_two(own) for own in (self.weights, self.y))
        w, y = w.astype(object), y.astype(object)
        self.moments: Integers = np.array([w, w * y, w * y * y, w * abs(y)])
        """Each row's w, wy, wy² and w|y|, as whole numbers of the `units`."""
        self.units = [w_unit * y_unit**power for power in (0, 1, 2, 1)]
        self.root = Region(self, np.arange(len(self.y)), 0)
        totals = dict(zip(self.labels, self.root.class_weights, strict=False))
        self.listed = listed = sorted({*request.y}) if self.labels else [0.0]
        problem = make_problem(
            [()] * len(listed),
            listed,
            settings,
            [totals.get(label, 0) for label in listed] if self.labels else None,
            priors=params.priors,
            costs=params.costs,
        )
        kinds = [
            Feature("nominal" if j in params.nominal else "quantitative") for j in range(width)
        ]
        self.problem = replace(problem, features=tuple(kinds))
        self.optimal: dict[Key, Visit] = {}
        """What `engine` has found so far."""

    def _held(self, X: FloatArray) -> FloatArray:
        if not self.conventions.narrow:
            return X
        largest = np.finfo(np.float32).max
        return X.clip(-largest, largest).astype(np.float32).astype(np.float64)


@dataclass(frozen=True, eq=False)
class Region:
    """The rows that reach one node."""

    training: Training
    indices: IndexArray
    depth: int

    def __len__(self) -> int:
        return len(self.indices)

    def column(self, feature: int) -> FloatArray:
        return np.asarray(self.training.X[self.indices, feature])

    def children(self, branches: IndexArray, count: int) -> list["Region"]:
        """The rows that take each branch. A row whose branch is −1 takes none."""
        parts = (self.indices[branches == branch] for branch in range(count))
        return [Region(self.training, part, self.depth + 1) for part in parts]

    @cached_property
    def y(self) -> FloatArray:
        return self.training.y[self.indices]

    @cached_property
    def weights(self) -> FloatArray:
        return self.training.weights[self.indices]

    @cached_property
    def rows(self) -> list[Row]:
        y = self.training.classes[self.indices] if self.training.labels else self.y
        pairs = zip(y.tolist(), self.weights.tolist(), strict=True)
        return [Row((), Fraction(target), Fraction(weight)) for target, weight in pairs]

    @cached_property
    def key(self) -> Key:
        """The same for two regions that have the same subtrees. Larger regions sort first."""
        limited = self.training.params.max_depth or self.training.conventions.depth_limit
        return -len(self), self.depth * bool(limited), self.indices.tobytes()

    @cached_property
    def judged(self) -> dict[object, Judgement]:
        """The verdicts so far on what a reply says of rows that end here, which mostly repeats."""
        return {}

    def moment(self, index: int) -> Fraction:
        """One of Σw, Σwy, Σwy² and Σw|y|."""
        training = self.training
        return Fraction(training.moments[index, self.indices].sum(), training.units[index])

    @cached_property
    def class_weights(self) -> list[Fraction]:
        """Each class's weight, before any priors."""
        training, sums = self.training, np.zeros(len(self.training.labels) or 1, dtype=object)
        np.add.at(sums, training.classes[self.indices], training.moments[0, self.indices])
        return [Fraction(own, training.units[0]) if own else ZERO for own in sums]

    @cached_property
    def value(self) -> Fraction:
        """The mean, or under the absolute error the median."""
        if self.training.params.criterion == "absolute_error":
            return criteria.best_value(self.training.problem, self.rows)
        return mean(self.sums.total, self.sums.weight)

    @cached_property
    def sums(self) -> FullSums:
        weight, factors = self.moment(0), self.training.problem.splitting_factors
        if not self.training.labels:
            return FullSums(len(self), weight, self.moment(1), (), weight)
        counts = tuple(c and c * f for c, f in zip(self.class_weights, factors, strict=True))
        return FullSums(len(self), sum(filter(None, counts), ZERO), ZERO, counts, weight)

    @cached_property
    def pure(self) -> bool:
        return len(set(self.y.tolist())) == 1

    @cached_property
    def squares(self) -> Fraction:
        """Σwy². For classes it is W, since a class's indicators have one 1."""
        return self.sums.weight if self.training.labels else self.moment(2)

    @cached_property
    def spread(self) -> Exact:
        """W·i(t), with the Gini impurity for every criterion of classes."""
        sums, problem = self.sums, self.training.problem
        if self.training.labels:
            return sums.weight * gini(sums.counts.__getitem__, sums.weight, over(len(sums.counts)))
        if problem.settings.criterion == "squared_error":
            return squared_error(self.squares, sums.total, sums.weight)
        return criteria.loss(problem, self.rows, self.value)

    @cached_property
    def shares(self) -> list[Fraction]:
        """Each class's probability, under the priors."""
        pairs = zip(self.class_weights, self.training.problem.prior_factors, strict=True)
        total = sum(filter(None, counts := [count and count * f for count, f in pairs]), ZERO)
        return [count and count / total for count in counts]

    @cached_property
    def risk(self) -> Exact:
        """What the region loses as a leaf, such as its squared error or misclassified weight."""
        if not (problem := self.training.problem).classes:
            return self.spread
        rows = [Row((), Fraction(k), weight) for k, weight in enumerate(self.class_weights)]
        return criteria.loss(problem, rows, criteria.best_value(problem, rows))

    @property
    def barred(self) -> str:
        """The rule that forbids a split here, if any."""
        params = self.training.params
        if params.max_depth is not None and self.depth >= params.max_depth:
            return f"max_depth is {params.max_depth}"
        if len(self) < params.min_samples_split:
            return f"min_samples_split is {params.min_samples_split}"
        return ""

    @property
    def zero_is_exact(self) -> bool:
        """Whether floats too find a zero gain zero, as in XOR. Only then does a convention bind."""
        y, params = self.y, self.training.params
        if params.criterion == "poisson" or params.priors or params.costs:
            return False
        counts = np.unique(y, return_counts=True)[1].tolist()
        halves = counts == [len(y) // 2] * 2 and len(y).bit_count() == 1
        whole = (self.weights == 1).all() and (y % 1 == 0).all() and (abs(y) < _EXACT_SQUARES).all()
        return bool(whole and (halves or self.pure))

    @cached_property
    def magnitude(self) -> arb:
        """Σw|y|."""
        return measured(self.moment(3))

    @cached_property
    def gain_bounds(self) -> Bounds:
        """On the gain that a float search may lose here."""
        u, criterion = self.training.conventions.roundoff, self.training.params.criterion
        unit = SPLIT_FACTOR * len(self) * u
        if criterion == "absolute_error":
            perturbed = 4 * u * self.magnitude  # by rounding each y once
            return Bounds(
                unit * measured(self.spread) + perturbed, unit * self.magnitude + perturbed
            )
        if criterion == "poisson":
            logarithm = abs(np.log(self.y[self.y > 0])).max(initial=0) + math.log(len(self))
            bound = 2 * unit * self.magnitude * (1 + float(logarithm))
            return Bounds(bound, bound)
        if criterion == "entropy":
            unit *= 1 + math.log2(len(self))
        spread, raw = measured(self.spread), measured(self.squares)
        perturbed = 4 * u * (spread * raw).sqrt()
        if not self.training.labels:
            # A side's weight, taken as W less the other's, is off by u·W even if it is light.
            largest = float(abs(self.y).max()) or 1.0
            mean_square = arb(largest) ** 2 * float(np.mean((self.y / largest) ** 2))
            raw = max(raw, measured(self.sums.weight) * mean_square)
        return Bounds(unit * spread + perturbed, unit * raw + perturbed)


def measured(value: Exact) -> arb:
    """A number as a narrow ball. An entropy's logarithms cancel, so 53 bits would not do."""
    if not isinstance(value, LogSum):
        return arb(rational(value))
    with working_precision(FIRST_PRECISION):
        return ball(value)
