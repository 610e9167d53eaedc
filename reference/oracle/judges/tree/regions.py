"""A tree's training rows, and the exact facts about the rows that reach any node.

The facts come from `reference.plain`. docs/oracle-bounds.md derives the bounds.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import pairwise
from typing import TypeAlias

import numpy as np
from flint import arb

from reference.exact.balls import FIRST_PRECISION, working_precision
from reference.exact.integers import FloatArray, IndexArray, Integers, Mask, over_power_of_two
from reference.exact.lazy import cached_property
from reference.exact.logarithms import LogSum, ball
from reference.exact.rational import rational
from reference.formulas.algebra import over
from reference.formulas.impurity import gini, squared_error
from reference.oracle.conventions import Conventions
from reference.oracle.protocol import Request
from reference.oracle.verdicts import Bounds, Judgement
from reference.plain.options import criteria
from reference.plain.options.tree_problem import Exact, FullSettings, make_problem
from reference.plain.splits import Sums
from reference.plain.tree_problem import ZERO, Row

UNPLACED = -1
"""The branch of a row that a split does not place."""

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
        rows = np.array([*request.X, *request.predict], float)
        if conventions.narrow:
            largest = np.finfo(np.float32).max
            rows = rows.clip(-largest, largest).astype(np.float32).astype(np.float64)
        X, self.queries = np.split(rows, [len(weights)])
        self.X, self.weightless = X[weights > 0], X[weights == 0]
        self.y, self.weights = np.array(request.y)[weights > 0], weights[weights > 0]
        self.strict = conventions.left == "lt"
        """Whether a value that equals a threshold goes right."""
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
        self.problem = make_problem(
            [[0] * X.shape[1]] * len(listed),
            listed,
            settings,
            [totals.get(label, 0) for label in listed] if self.labels else None,
            priors=params.priors,
            costs=params.costs,
            nominal=params.nominal,
        )
        self.optimal: dict[Key, Division] = {}
        """What `engine` has found so far."""


@dataclass(frozen=True, eq=False)
class Region:
    """The rows that reach one node."""

    training: Training
    indices: IndexArray
    depth: int
    judged: dict[object, Judgement] = field(default_factory=dict)
    """The verdicts so far on what a reply says of rows that end here, which mostly repeats."""

    def __len__(self) -> int:
        return len(self.indices)

    def column(self, feature: int) -> FloatArray:
        return np.asarray(self.training.X[self.indices, feature])

    def children(self, branches: IndexArray, count: int) -> list["Region"]:
        """The rows that take each branch. An `UNPLACED` row takes none."""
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
    def weight(self) -> Fraction:
        """Σw, before any priors and costs."""
        return self.moment(0)

    @cached_property
    def sums(self) -> Sums:
        if not self.training.labels:
            return Sums(len(self), self.weight, self.moment(1), ())
        pairs = zip(self.class_weights, self.training.problem.splitting_factors, strict=True)
        counts = tuple(count and count * factor for count, factor in pairs)
        return Sums(len(self), sum(filter(None, counts), ZERO), ZERO, counts)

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
        return criteria.loss(problem, self.rows, criteria.best_value(problem, self.rows))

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


@dataclass(frozen=True, eq=False)
class Division:
    """A region's rows, as a split on one feature parts them. A leaf has no parts."""

    region: Region
    feature: int
    branches: IndexArray  # each row's, as the split is scored, which is before any surrogates
    count: int  # of the branches

    @property
    def nominal(self) -> bool:
        return self.feature in self.region.training.params.nominal

    @cached_property
    def parts(self) -> list[Region]:
        return self.region.children(self.branches, self.count)

    @cached_property
    def gain(self) -> Exact:
        """W·Δi."""
        if self.region.training.params.criterion == "absolute_error":  # which no sums determine
            return self.region.spread - sum((part.spread for part in self.parts), ZERO)
        first, *rest = sums = [part.sums for part in self.parts]
        return criteria.gain(self.region.training.problem, sum(rest, first), sums)

    @cached_property
    def values(self) -> list[FloatArray]:
        """The feature's values in each branch, less the missing ones."""
        columns = (part.column(self.feature) for part in self.parts)
        return [column[~np.isnan(column)] for column in columns]

    @property
    def missing_branch(self) -> int:
        """Where the rows that lack the feature go, if any do and the split places them."""
        return int(self.branches[np.isnan(self.region.column(self.feature))].max(initial=UNPLACED))

    @property
    def missing_side(self) -> str:
        """That branch, as the end of a sentence."""
        side = "right" if self.missing_branch else "left"
        return f" with the missing values on the {side}" * (self.missing_branch != UNPLACED)

    def __str__(self) -> str:
        parts = [values.tolist() for values in self.values]
        if self.nominal:
            named = parts[:1] if self.count == 2 else parts
            levels = " against ".join(str(sorted({*map(int, part)})) for part in named)
            return f"x{self.feature} in {levels}"
        if not parts[-1]:
            return f"x{self.feature} missing against present"
        cuts = (f"between {max(a)!r} and {min(b)!r}" for a, b in pairwise(parts))
        return f"x{self.feature} {' and '.join(cuts)}{self.missing_side}"


def measured(value: Exact) -> arb:
    """A number as a narrow ball. An entropy's logarithms cancel, so 53 bits would not do."""
    if not isinstance(value, LogSum):
        return arb(rational(value))
    with working_precision(FIRST_PRECISION):
        return ball(value)
