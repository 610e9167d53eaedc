"""The training rows, sorted and made into integers once for the whole search."""

import math
from dataclasses import replace
from fractions import Fraction
from typing import cast

import numpy as np
from numpy.typing import NDArray

from reference.data.cells import Cells
from reference.data.columns import Column, Floats, Levels, Rationals
from reference.data.sparse import SparseTable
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
from reference.tree.criteria import ABSOLUTE_ERROR, ENTROPY, GINI, VARIANCE
from reference.tree.engine.medians import Weighted
from reference.tree.engine.search.ordered.value_bins import ValueBins, bins_of_ranks, bins_of_sparse
from reference.tree.engine.segments import Reals, Segments
from reference.tree.engine.split_table import FeatureValues
from reference.tree.problem import TreeProblem

NO_RANK = np.iinfo(np.int32).max
"""The rank of a missing value, which sorts last."""

_SMALL = 2**40
"""Seven powers of a weight below this, and two of a target, are far from overflowing a float."""

_MANY_ROWS = 2_000
"""With fewer, a shorter type saves less time than it takes to find."""

_NO_OVERFLOW = 2.0**1022
"""Floats below this can be subtracted from one another."""


class SortedSample:
    """A problem's rows, as the search reads them."""

    def __init__(self, problem: TreeProblem, kept: Mask | None = None) -> None:
        """`kept` is trees × rows, for several trees. Each then has its own copy of its rows."""
        settings, table, rule = problem.settings, problem.data.table, problem.settings.rule
        self.settings, self.routes = settings, problem.routes
        self.n_features = len(table.names)
        needs_order = settings.min_weight_share or rule is ABSOLUTE_ERROR
        self._may_count = settings.branches == 2 and not (needs_order or settings.surrogates)
        self.is_sparse = (
            isinstance(table, SparseTable) and self._may_count and not table.has_missing()
        )
        """Whether all features are counted from a sparse matrix. Then none has order or ranks."""
        columns = [] if self.is_sparse else list(table.columns)
        self.order: IndexArray = np.empty((len(columns), table.n_rows), dtype=np.intp)
        """For each feature, the rows in its order. Layers regroup them by node, in place."""
        self.ranks = np.empty_like(self.order, dtype=np.int32)
        """For each feature and row, the place of its value among the different ones."""
        for feature, column in enumerate(columns):
            self.order[feature], self.ranks[feature] = ranked(column)
        highest = self.ranks.max(axis=1) if columns else np.zeros(self.n_features)
        self.complete: Mask = highest != NO_RANK
        self.n_values: IndexArray = highest.astype(np.intp) + 1
        """How many different values each complete feature has."""
        self.untied: Mask = self.n_values == table.n_rows
        """Which features have a different value in every row of a tree."""
        self.roots = Segments(np.array([table.n_rows]) if kept is None else kept.sum(axis=1))
        if kept is not None:
            rows, copy = kept.nonzero()[1], kept.cumsum().reshape(kept.shape) - 1
            own = (self.order[mask.take(self.order)].reshape(-1, mask.sum()) for mask in kept)
            self.order = np.hstack([*map(np.take, copy, own)])
            self.ranks = self.ranks.take(rows, axis=1)
            problem = replace(problem, data=problem.data.take(rows))
        self.problem, self.n_rows = problem, len(problem.data)
        self.values = FeatureValues(problem.data.table)
        self.n_classes = len(problem.classes.labels) if problem.classes else 1
        self.has_means = self.n_classes <= 2
        """Whether levels have an order that holds their best subset: by mean, or by a share."""

        self.row_weights: Integers = narrowed(problem.data.weights.numerators, self.n_rows)
        self.weights = self._impurity_weights()
        self.equal_weights = bool((self.weights == 1).all())
        self.least_rows = min(settings.min_samples_leaf, self.n_rows)
        """Of a leaf. It is capped at the number of rows, so that it fits in an int64."""
        share = Fraction(repr(settings.min_weight_share))
        self.least_weight = math.ceil(share * int(self.row_weights.sum()))
        """Of a leaf, in the unit of `row_weights`. The share means its shortest decimal."""

        self.one_cut: Mask = ~self.values.nominal & (settings.branches == 2)
        """Which features are split by a single threshold."""
        self.is_centred = rule in (VARIANCE, GINI) and self.equal_weights
        """Whether a node's sums are centred: for a sum of squares over W, that keeps the gains."""
        is_many = self.n_classes > self.routes.few_classes * (3 if self.is_centred else 1)
        self.by_sums = not (rule is ABSOLUTE_ERROR or (rule in (GINI, ENTROPY) and is_many))
        """Whether a cut is scored from an array for each sum, and not by medians or the sweep."""
        self.by_rows: Mask = (self.complete | settings.best_side) & (self.by_sums and not share)
        """Which features can be scored row by row, with no need to find their runs."""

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
        commonest = [np.bincount(self.ranks[feature]).max() for feature in np.flatnonzero(rare)]
        rare[rare] = np.array(commonest) >= (1 - routes.rare_share) * self.n_rows
        few = countable & ~rare & (self.n_values <= routes.counted_values)
        return [
            bins_of_ranks(kind.nonzero()[0], self.ranks, kind is rare, routes.block_cells)
            for kind in (rare, few)
            if kind.sum() * self.n_rows >= routes.counted_cells
        ]

    def _impurity_weights(self) -> Integers:
        """Each row's weight in the impurity, with no common factor. Their sums cannot overflow."""
        weights, classes = self.row_weights, self.problem.classes
        if classes and len({*classes.splitting_factors}) > 1:
            weights = weights * common_multiples(classes.splitting_factors)[self.y]
        return narrowed(weights // np.gcd.reduce(weights), self.n_rows)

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
        return cast("Floats | Rationals", self.problem.data.target).exact().numerators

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
        first = np.unique(keys, axis=1, return_index=True)[1]
        return np.bincount(first, minlength=self.n_rows) > 0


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
        order = keys.argsort(kind="stable" if keys.dtype == np.int16 else None)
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
