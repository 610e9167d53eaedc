"""A tree to be grown: checked rows, and the settings that say when to stop."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from flint import fmpq

from reference.data.columns import Column, Floats, Levels, Rationals, Rows, Table
from reference.data.inputs import (
    Data,
    Nominal,
    Ordinal,
    as_labels,
    as_numbers,
    as_table,
    as_weights,
    require_complete,
)
from reference.data.pairing import paired
from reference.errors import InputError
from reference.tree.classes import MAX_CLASSES, Classes, checked_classes
from reference.tree.settings import MAX_BRANCHES as MAX_BRANCHES
from reference.tree.settings import Reason as Reason
from reference.tree.settings import Settings as Settings
from reference.tree.splits import is_nominal


@dataclass(frozen=True, eq=False)
class Observations:
    """Features, a target with no gaps, and positive weights."""

    table: Table
    target: Column
    weights: Rationals

    def __len__(self) -> int:
        return self.table.n_rows

    def take(self, rows: Rows) -> "Observations":
        return Observations(self.table.take(rows), self.target.take(rows), self.weights.take(rows))

    def compacted(self) -> "Observations":
        """The same rows, less the classes that none of them has."""
        target = self.target
        return replace(self, target=target.compacted()) if isinstance(target, Levels) else self


@dataclass(frozen=True, eq=False)
class Problem:
    """All that decides a tree. `classes` is None in regression."""

    data: Observations
    classes: Classes | None
    settings: Settings


def observe(table: Table, y: Data, weights: Data, classify: bool) -> Observations:
    """The checked rows, less those of weight zero."""
    n_rows = table.n_rows
    if not n_rows:
        raise InputError("X has no rows")
    target = as_labels(y, "y", n_rows).compacted() if classify else as_numbers(y, "y", n_rows)
    given = np.ones(n_rows, dtype=np.int64) if weights is None else weights
    data = Observations(table, target, as_weights(given, n_rows).exact())
    positive = data.weights.numerators > 0
    require_complete(target, "y", among=positive)
    if not positive.any():
        raise InputError("weights are all zero, which leaves no rows")
    return data if positive.all() else data.take(positive)


def require_counts(target: Column) -> None:
    """Refuse a target that has no Poisson deviance."""
    assert not isinstance(target, Levels)
    values = target.values if isinstance(target, Floats) else target.numerators
    if values.min() < 0:
        raise InputError("y has a negative value, which the criterion 'poisson' does not allow")
    if values.max() == 0:
        raise InputError("y is all zeros, but the criterion 'poisson' needs a positive mean")


def make_problem(
    X: Data,
    y: Data,
    settings: Settings,
    weights: Data = None,
    *,
    priors: object = None,
    costs: object = None,
    nominal: Nominal = (),
    ordinal: Ordinal | None = None,
    names: Sequence[str] | None = None,
    every_class: bool = False,
) -> Problem:
    """Check the data given to `fit_regression_tree` or `fit_classification_tree`.

    A class whose rows all weigh nothing is dropped with them, unless `every_class`.
    """
    X, y, weights = paired(X, y=y, weights=weights)
    table = as_table(X, nominal=nominal, ordinal=ordinal, names=names)
    data = observe(table, y, weights, settings.rule.classifies)
    if settings.rule.needs_positive:
        require_counts(data.target)
    if settings.min_weight_share and any(map(is_nominal, table.columns)):
        raise InputError("min_weight_share cannot be used with nominal features")
    if settings.surrogates is None:
        settings = replace(settings, surrogates=not settings.best_side and data.table.has_gaps())
    if not isinstance(data.target, Levels):
        return Problem(data, None, settings)
    listed = data.target.levels
    target = data.target if every_class else data.target.compacted()
    data, labels = replace(data, target=target), target.levels
    if len(labels) > MAX_CLASSES:
        raise InputError(
            f"y has {len(labels):,} classes, past the limit of {MAX_CLASSES:,}; "
            "if it is a quantity, fit a regression tree"
        )
    totals = np.zeros(len(labels), dtype=object)
    np.add.at(totals, target.codes, data.weights.numerators.astype(object))
    classes = checked_classes(labels, listed, [*map(fmpq, totals)], priors, costs)
    return Problem(data, classes, settings)
