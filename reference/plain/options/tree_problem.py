"""The core's records, with missing values, ordered levels, priors, costs and every setting.

A level or a class is replaced by its index here, and a missing value by None.
"""

import math
from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from fractions import Fraction
from functools import cached_property, partial
from typing import Literal, NamedTuple, TypeAlias

from reference.exact.logarithms import LogSum
from reference.exact.rational import Number, nearest
from reference.formulas.algebra import over
from reference.formulas.impurity import prior_factor, splitting_factor
from reference.plain.tree_problem import Cell as Cell
from reference.plain.tree_problem import Row as Row
from reference.plain.tree_problem import Settings
from reference.plain.tree_problem import weight_of as weight_of

Exact: TypeAlias = Fraction | LogSum
"""A rational number or, under entropy and the Poisson deviance, a sum of logarithms."""

Criterion: TypeAlias = Literal[
    "gini", "twoing", "entropy", "squared_error", "absolute_error", "poisson"
]
FOR_CLASSES = ("gini", "twoing", "entropy")


@dataclass(frozen=True, kw_only=True)
class FullSettings(Settings):
    """The core's settings, under any `Criterion`, and those that only the options read."""

    branches: int = 2
    """The most branches that a split may have. Twoing allows only two."""
    surrogates: bool | None = None
    """Whether to find surrogate splits. For None, `make_problem` asks if a value is missing."""
    min_weight_share: float = 0.0
    """The least share of all the training weight that a split may send down a branch."""
    missing: Literal["surrogates", "best_side"] = "surrogates"
    """Whether a missing value follows surrogates, or goes down the branch that gains most."""
    max_features: int | None = None
    """How many features are drawn at each node to be searched. None searches them all."""
    seed: int = 0
    """Decides those draws. It is below 2³²."""


class Feature(NamedTuple):
    """A column of X."""

    kind: Literal["quantitative", "ordinal", "nominal"]
    levels: tuple[Hashable, ...] = ()
    """Ordinal levels in their order, or nominal levels sorted."""
    floats: bool = False
    """Whether the column holds floats, so that its thresholds must be floats too."""


@dataclass(frozen=True)
class FullProblem:
    """Everything that decides a tree. In regression there are no classes, priors or costs."""

    features: tuple[Feature, ...]
    rows: tuple[Row, ...]
    settings: FullSettings
    classes: tuple[Hashable, ...] = ()
    """The labels, sorted."""
    prior_factors: tuple[Fraction, ...] = ()
    """What the weights of each class are multiplied by, so that its share is its prior."""
    costs: tuple[tuple[Fraction, ...], ...] | None = None
    """`costs[true][predicted]`. None means that every error costs 1."""
    decimals: bool = False
    """Whether a float, in these rows or in later ones, means its shortest decimal."""

    def cost(self, true: int, predicted: int) -> Fraction:
        """What it costs to predict one class for a row of another."""
        return self.costs[true][predicted] if self.costs else Fraction(true != predicted)

    @cached_property
    def splitting_factors(self) -> tuple[Fraction, ...]:
        """What the weights of each class are multiplied by when splits are compared.

        A class counts for more when it is costly to get wrong. This is CART's altered prior.
        """
        if self.costs is None or len(self.classes) == 1:
            return self.prior_factors
        return tuple(
            splitting_factor(factor, costs.__getitem__, over(len(costs)))
            for factor, costs in zip(self.prior_factors, self.costs, strict=True)
        )

    @cached_property
    def targets(self) -> list[Fraction]:
        """The different values of y, in rising order."""
        return sorted({row.y for row in self.rows})

    @cached_property
    def weight(self) -> Fraction:
        """The weight of all the training rows."""
        return weight_of(self.rows)


def make_problem(
    X: Sequence[Sequence[Cell]],
    y: Sequence[Cell],
    settings: FullSettings,
    weights: Sequence[Number] | None = None,
    *,
    priors: Sequence[Number] | None = None,
    costs: Sequence[Sequence[Number]] | None = None,
    nominal: Collection[int] = (),
    ordinal: Mapping[int, Sequence[Hashable]] | None = None,
    drop_missing: bool = False,
    decimals: bool = False,
) -> FullProblem:
    """The rows as exact numbers. `priors` and `costs` list the classes in sorted order.

    A row of weight zero is dropped, and so is a class that no other row has. With `drop_missing`,
    a row with no y or no weight is dropped too. With `decimals`, a float means the shortest decimal
    that rounds to it, so that 0.1 is one tenth.
    """

    features = []
    for index, column in enumerate(zip(*X, strict=True)):
        present = [cell for cell in column if not is_missing(cell)]
        if index in nominal:
            features.append(Feature("nominal", tuple(sorted(set(present)))))
        elif ordinal and index in ordinal:
            features.append(Feature("ordinal", tuple(ordinal[index])))
        else:
            features.append(Feature("quantitative", floats=not decimals and _are_floats(present)))

    value = partial(value_of, decimals=decimals)
    kept = [
        (tuple(map(value, features, cells)), target, number(weight, decimals))
        for cells, target, weight in zip(X, y, weights or [1] * len(y), strict=True)
        if not (drop_missing and (is_missing(target) or is_missing(weight))) and weight > 0
    ]
    if settings.surrogates is None:
        has_missing = any(None in x for x, _, _ in kept)
        settings = replace(settings, surrogates=has_missing and settings.missing == "surrogates")
    if settings.criterion not in FOR_CLASSES:
        rows = tuple(Row(x, number(target, decimals), weight) for x, target, weight in kept)
        return FullProblem(tuple(features), rows, settings, decimals=decimals)

    classes = tuple(sorted({target for _, target, _ in kept}))
    rows = tuple(Row(x, Fraction(classes.index(target)), weight) for x, target, weight in kept)
    listed = sorted({target for target in y if not is_missing(target)})
    places = [listed.index(label) for label in classes]
    factors = [Fraction(1)] * len(classes)
    if priors is not None:  # they are scaled so that the total weight stays what it was
        shares = [number(priors[place], decimals) for place in places]
        scale = weight_of(rows) / sum(shares)
        factors = [
            prior_factor(share * scale, weight_of([row for row in rows if row.y == k]))
            for k, share in enumerate(shares)
        ]
    matrix = None
    if costs is not None:
        matrix = tuple(tuple(number(costs[i][j], decimals) for j in places) for i in places)
    return FullProblem(tuple(features), rows, settings, classes, tuple(factors), matrix, decimals)


def value_of(feature: Feature, cell: Cell, decimals: bool) -> Fraction | None:
    """A cell of X as a number. A nominal level that training never saw becomes −1."""
    if is_missing(cell):
        return None
    if feature.kind == "nominal" and cell not in feature.levels:
        return Fraction(-1)
    return Fraction(feature.levels.index(cell)) if feature.levels else number(cell, decimals)


def number(cell: Cell, decimals: bool) -> Fraction:
    """A cell's exact value: for a float, its binary value or else its shortest decimal."""
    return Fraction(repr(cell) if decimals and isinstance(cell, float) else cell)


def is_missing(cell: Cell) -> bool:
    """Whether a cell is None or NaN."""
    return cell is None or (isinstance(cell, float | Decimal) and math.isnan(cell))


def rounded(value: Exact) -> float:
    """The nearest float."""
    return float(value) if isinstance(value, LogSum) else nearest(*value.as_integer_ratio())


def within(value: Exact, limit: Number | LogSum) -> bool:
    """Whether value ≤ limit. A float limit is compared with the rounded value.

    >>> Fraction(3, 10) <= 0.3, within(Fraction(3, 10), 0.3)
    (False, True)
    """
    if isinstance(limit, float):
        return rounded(value) <= limit
    return value <= (limit if isinstance(limit, LogSum) else Fraction(limit))


def _are_floats(cells: Sequence[Cell]) -> bool:
    """Whether the cells are floats, perhaps mixed with integers that floats hold exactly."""
    others = [cell for cell in cells if not isinstance(cell, float)]
    whole = all(isinstance(cell, int) and abs(cell) <= 2**53 for cell in others)
    return whole and len(others) < len(cells)
