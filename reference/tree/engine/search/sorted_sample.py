"""The training rows, sorted and made into integers once for the whole search."""

import math
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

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
from reference.tree.engine.segments import Segments
from reference.tree.engine.split_table import Values
from reference.tree.problem import Problem

NO_RANK = np.iinfo(np.int32).max
"""The rank of a missing value, which sorts last."""

_NO_OVERFLOW = 2.0**1022
"""Floats below this can be subtracted from one another."""


class SortedSample:
    """A problem's rows, as the search reads them."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.settings = problem.settings
        self.values = Values(problem.data.table)
        self.n_rows = len(problem.data)
        shape = len(self.values.columns), self.n_rows
        self.order: IndexArray = np.empty(shape, dtype=np.intp)
        """For each feature, the rows in its order. Growth regroups them by node, in place."""
        self.ranks: NDArray[np.int32] = np.empty(shape, dtype=np.int32)
        """For each feature and row, the place of its value among the different ones."""
        for feature, column in enumerate(self.values.columns):
            self.order[feature], self.ranks[feature] = ranked(column)
        highest = self.ranks.max(axis=1)
        self.complete: Mask = highest != NO_RANK
        self.n_values: IndexArray = highest.astype(np.intp) + 1
        """How many different values each complete feature has."""
        self.untied: Mask = self.n_values == self.n_rows
        """Which features have a different value in every row."""
        self.row_weights: Integers = narrowed(problem.data.weights.numerators, self.n_rows)

    @cached_property
    def weights(self) -> Integers:
        """Each row's weight in the impurity, in some common unit. Their sums cannot overflow."""
        if self.problem.classes is None:
            return self.row_weights
        whole = common_multiples(self.problem.classes.splitting_factors)
        if (whole == whole[0]).all():
            return self.row_weights
        return narrowed(self.row_weights * whole[self.y], self.n_rows)

    @cached_property
    def least_weight(self) -> int:
        """Of a leaf, in the unit of `row_weights`. The share means its shortest decimal."""
        share = Fraction(repr(self.settings.min_weight_share))
        return math.ceil(share * int(self.row_weights.sum())) if share else 0

    @cached_property
    def equal_weights(self) -> bool:
        return bool((self.weights == self.weights[0]).all())

    @cached_property
    def exact_sums(self) -> list[Integers]:
        """What each row adds to each of a node's sums, in units that keep the order of gains."""
        target = self.problem.data.target
        if isinstance(target, Levels):
            return [
                self.weights,
                *(self.weights * (self.y == k) for k in range(len(target.levels))),
            ]
        products = target.exact().numerators.astype(object)
        if not self.equal_weights:
            products *= self.weights
        return [self.weights, narrowed(products, self.n_rows)]

    @cached_property
    def y(self) -> NDArray[Any]:
        """Class codes, or a multiple of the target whose differences cannot overflow."""
        target = self.problem.data.target
        if isinstance(target, Levels):
            return target.codes
        if isinstance(target, Floats) and np.abs(target.values).max() < _NO_OVERFLOW:
            return target.values
        return subtractable(target.exact().numerators)

    @cached_property
    def is_first_copy(self) -> Mask:
        """True for one among each set of rows with the same features and target."""
        if self.untied.any():
            return np.ones(self.n_rows, dtype=bool)
        keys = np.vstack([ranked(self.problem.data.target)[1], self.ranks])
        order = np.lexsort(keys)
        first = np.zeros(self.n_rows, dtype=bool)
        first[order[Segments.of_equal(*keys[:, order]).starts]] = True
        return first


def subtractable(integers: Integers) -> NDArray[Any]:
    """Floats if they are exact, else Python integers. Either way − and / round at most once."""
    return integers.astype(np.float64 if magnitude(integers) <= 2**PRECISION else object)


def ranked(column: Column) -> tuple[IndexArray, NDArray[np.int32]]:
    """The rows in the order of their values, with missing ones last, and each row's rank."""
    if isinstance(column, Floats):
        keys: NDArray[Any] = np.ascontiguousarray(column.values)
        missing = np.isnan(keys)
    else:
        keys = column.codes if isinstance(column, Levels) else column.numerators
        missing = column.missing
    if missing.any():
        present = np.flatnonzero(~missing)
        order = np.concatenate([present[np.argsort(keys[present])], np.flatnonzero(missing)])
    else:
        order = np.argsort(keys)
    in_order = keys.take(order)
    ranks = np.zeros(len(keys), dtype=np.int32)
    ranks[order[1:]] = np.cumsum(in_order[1:] != in_order[:-1], dtype=np.int32)
    ranks[missing] = NO_RANK
    return order, ranks
