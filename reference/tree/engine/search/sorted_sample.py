"""The training rows, sorted and made into integers once for the whole search."""

import math
from dataclasses import replace
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from reference.data.cells import Cells
from reference.data.columns import Column, Floats, Levels
from reference.exact.integers import (
    PRECISION,
    IndexArray,
    Integers,
    Mask,
    common_multiples,
    magnitude,
    narrowed,
)
from reference.exact.lazy import cached_property
from reference.exact.logarithms import Exact
from reference.tree.criteria import ABSOLUTE_ERROR, ENTROPY, GINI, VARIANCE
from reference.tree.engine.medians import Weighted
from reference.tree.engine.search.ordered.value_bins import ValueBins, bins_of_ranks, bins_of_sparse
from reference.tree.engine.segments import Reals, Segments
from reference.tree.engine.split_table import FeatureValues
from reference.tree.problem import TreeProblem
from reference.tree.sparse import SparseTable

NO_RANK = np.iinfo(np.int32).max
"""The rank of a missing value, which sorts last."""

_MANY_ROWS = 2_000
"""From here it pays to look whether a column has only small whole numbers."""

_SMALL = 2**40
"""Seven powers of a weight below this, and two of a target, are far from overflowing a float."""

_NO_OVERFLOW = 2.0**1022
"""Floats below this can be subtracted from one another."""


class SortedSample:
    """A problem's rows, as the search reads them."""

    def __init__(self, problem: TreeProblem, kept: Mask | None = None) -> None:
        """`kept` is trees × rows, for several trees. Each then has its own copy of its rows."""
        settings, table = problem.settings, problem.data.table
        self.settings, self.routes = settings, problem.routes
        self.n_features = len(table.names)
        needs_order = settings.min_weight_share or settings.rule is ABSOLUTE_ERROR
        self._may_count = settings.branches == 2 and not (needs_order or settings.surrogates)
        self.is_sparse = (
            isinstance(table, SparseTable) and self._may_count and not table.has_missing()
        )
        """Whether all features are counted from a sparse matrix. Then none has order or ranks."""
        columns = () if self.is_sparse else table.columns
        shape = len(columns), table.n_rows
        self.order: IndexArray = np.empty(shape, dtype=np.intp)
        """For each feature, the rows in its order. Layers regroup them by node, in place."""
        self.ranks: NDArray[np.int32] = np.empty(shape, dtype=np.int32)
        """For each feature and row, the place of its value among the different ones."""
        highest = np.zeros(self.n_features, dtype=np.intp)
        for feature, column in enumerate(columns):
            self.order[feature], self.ranks[feature] = ranked(column)
        highest[: shape[0]] = self.ranks.max(axis=1)
        self.complete: Mask = highest != NO_RANK
        self.n_values: IndexArray = highest + 1
        """How many different values each complete feature has."""
        self.untied: Mask = self.n_values == table.n_rows
        """Which features have a different value in every row of a tree."""
        self.roots = Segments(np.array([table.n_rows]) if kept is None else kept.sum(axis=1))
        if kept is not None:
            rows, copy = kept.nonzero()[1], kept.cumsum().reshape(kept.shape) - 1
            own = (self.order[mask.take(self.order)].reshape(-1, mask.sum()) for mask in kept)
            self.order = np.hstack([*map(np.take, copy, own)])
            self.ranks, problem = (
                self.ranks.take(rows, axis=1),
                replace(problem, data=problem.data.take(rows)),
            )
        self.problem, self.n_rows = problem, len(problem.data)
        self.values = FeatureValues(problem.data.table)
        self.row_weights: Integers = narrowed(problem.data.weights.numerators, self.n_rows)
        self.n_classes = len(problem.classes.labels) if problem.classes else 1
        self.one_cut: Mask = ~self.values.nominal & (self.settings.branches == 2)
        """Which features are split by a single threshold."""
        self.known_gains: dict[tuple[tuple[int, ...], ...], Exact] = {}
        """The exact gains met so far, by their children's sums."""

    @cached_property
    def by_sums(self) -> bool:
        """Whether a cut is scored from an array for each sum, and not by medians or the sweep."""
        rule = self.settings.rule
        if rule in (GINI, ENTROPY):
            return self.n_classes <= self.routes.few_classes * (3 if self.is_centred else 1)
        return rule is not ABSOLUTE_ERROR

    @cached_property
    def is_centred(self) -> bool:
        """Whether a node's sums are centred: for a sum of squares over W, that keeps the gains."""
        return self.settings.rule in (VARIANCE, GINI) and self.equal_weights

    @cached_property
    def by_rows(self) -> Mask:
        """Which features can be scored row by row, with no need to find their runs."""
        possible = self.by_sums and not self.least_weight
        return (self.complete | self.settings.best_side) & possible

    def counted(self) -> list[ValueBins]:
        """The features that are quicker to count than to keep in order.

        They are those with one dominant value, and those with few values.
        """
        table, routes = self.problem.data.table, self.routes
        if isinstance(table, SparseTable) and self.is_sparse:
            return [bins_of_sparse(table)]
        if not self._may_count or self.ranks.size < routes.counted_cells:
            return []
        countable = self.one_cut & self.complete
        rare = countable & (self.n_values <= 1 + routes.rare_share * self.n_rows)
        for feature in rare.nonzero()[0].tolist():
            rare[feature] = (
                np.bincount(self.ranks[feature]).max() >= (1 - routes.rare_share) * self.n_rows
            )
        few = countable & ~rare & (self.n_values <= routes.counted_values)
        return [
            bins_of_ranks(kind.nonzero()[0], self.ranks, kind is rare, routes.block_cells)
            for kind in (rare, few)
            if kind.sum() * self.n_rows >= routes.counted_cells
        ]

    @cached_property
    def weights(self) -> Integers:
        """Each row's weight in the impurity, in some common unit. Their sums cannot overflow."""
        weights = self.row_weights
        if self.problem.classes is not None:
            whole = common_multiples(self.problem.classes.splitting_factors)
            if (whole != whole[0]).any():
                weights = weights * whole[self.y]
        if (weights == weights[0]).all():
            return np.ones(self.n_rows, dtype=np.int64)
        return narrowed(weights // np.gcd.reduce(weights), self.n_rows)

    @cached_property
    def least_rows(self) -> int:
        """Of a leaf. It is capped at the number of rows, so that it fits in an int64."""
        return min(self.settings.min_samples_leaf, self.n_rows)

    @cached_property
    def least_weight(self) -> int:
        """Of a leaf, in the unit of `row_weights`. The share means its shortest decimal."""
        share = Fraction(repr(self.settings.min_weight_share))
        return math.ceil(share * int(self.row_weights.sum())) if share else 0

    @cached_property
    def equal_weights(self) -> bool:
        return bool((self.weights == self.weights[0]).all())

    @cached_property
    def small_and_whole(self) -> bool:
        """Whether the weights and `y` are integers of a modest size."""
        if object in (self.weights.dtype, self.y.dtype) or magnitude(self.weights) > _SMALL:
            return False
        return bool(np.abs(self.y).max() <= _SMALL and (self.y == np.rint(self.y)).all())

    def exact_terms(self, rows: IndexArray) -> list[Integers]:
        """What these rows add to each of a node's sums, in units that keep the order of gains."""
        weights = self.weights.take(rows)
        if not self.settings.rule.classifies:
            return [weights, self._exact_products.take(rows)]
        y = self.y.take(rows)
        return [weights, *(weights * (y == k) for k in range(self.n_classes))]

    @cached_property
    def exact_targets(self) -> Weighted:
        """The targets of a regression, as integers."""
        ranks = ranked(self.problem.data.target)[1].astype(np.intp)
        return Weighted.exactly(ranks, self._whole_targets, self.weights)

    @cached_property
    def _whole_targets(self) -> Integers:
        target = self.problem.data.target
        assert not isinstance(target, Levels)
        return target.exact().numerators

    @cached_property
    def _exact_products(self) -> Integers:
        y = self._whole_targets
        return narrowed(y if self.equal_weights else y.astype(object) * self.weights, self.n_rows)

    @cached_property
    def y(self) -> Cells:
        """Class codes, or a multiple of the target whose differences cannot overflow."""
        target = self.problem.data.target
        if isinstance(target, Levels):
            return target.codes
        if isinstance(target, Floats) and np.abs(target.values).max() < _NO_OVERFLOW:
            return target.values
        return subtractable(self._whole_targets)

    @cached_property
    def is_first_copy(self) -> Mask:
        """True for one among each set of rows with the same features and target."""
        if self.untied.any():
            return np.ones(self.n_rows, dtype=bool)
        keys = np.vstack([ranked(self.problem.data.target)[1], self.ranks, self.roots.owner])
        order = np.lexsort(keys)
        first = np.zeros(self.n_rows, dtype=bool)
        first[order[Segments.of_equal(*keys[:, order]).starts]] = True
        return first


def subtractable(integers: Integers) -> Reals:
    """Floats if they are exact, else Python integers. Either way − and / round at most once."""
    return integers.astype(np.float64 if magnitude(integers) <= 2**PRECISION else object)


def ranked(column: Column) -> tuple[IndexArray, NDArray[np.int32]]:
    """The rows in the order of their values, with missing ones last, and each row's rank."""
    if isinstance(column, Floats):
        keys: Reals = np.ascontiguousarray(column.values)
        missing = np.isnan(keys)
    else:
        keys = column.codes if isinstance(column, Levels) else column.numerators
        missing = column.missing
    if np.count_nonzero(missing):
        present = np.flatnonzero(~missing)
        order = np.concatenate([present[np.argsort(keys[present])], np.flatnonzero(missing)])
    else:
        keys = _short_if_whole(keys)
        order = keys.argsort(kind="stable" if keys.itemsize == 2 else None)
    in_order = keys.take(order)
    ranks = np.zeros(len(keys), dtype=np.int32)
    ranks[order[1:]] = (in_order[1:] != in_order[:-1]).cumsum(dtype=np.int32)
    ranks[missing] = NO_RANK
    return order, ranks


def _short_if_whole(keys: Reals) -> Reals:
    """Codes, counts or indicators as int16, which NumPy sorts several times faster, by radix."""
    if len(keys) < _MANY_ROWS or keys.dtype == object or (keys[:8] % 1).any():
        return keys
    short = keys.clip(-(2**15), 2**15 - 1).astype(np.int16)
    return short if (short == keys).all() else keys
