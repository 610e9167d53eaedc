"""A tree to be grown: checked rows, and the settings that say when to stop."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from flint import fmpq

from reference.data.columns import Column, Floats, Levels, Rationals, Rows, Table
from reference.data.inputs import (
    Nominal,
    Ordinal,
    as_labels,
    as_numbers,
    as_table,
    as_weights,
    require_complete,
)
from reference.data.pairing import paired
from reference.data.sparse import if_sparse
from reference.errors import InputError, LimitError
from reference.exact.integers import Mask
from reference.tree.classes import MAX_CLASSES, Classes, checked_classes
from reference.tree.routes import Routes
from reference.tree.settings import TreeSettings

_ADVICE = "; a tree fitted with drop_missing=True leaves out such rows"


@dataclass(frozen=True, eq=False)
class LabelledRows:
    """Features, a target that is never missing, and positive weights."""

    table: Table
    target: Column
    weights: Rationals

    def __len__(self) -> int:
        return self.table.n_rows

    def take(self, rows: Rows) -> "LabelledRows":
        return LabelledRows(self.table.take(rows), self.target.take(rows), self.weights.take(rows))

    def compacted(self) -> "LabelledRows":
        """The same rows, less the classes that none of them has."""
        target = self.target
        return replace(self, target=target.compacted()) if isinstance(target, Levels) else self


@dataclass(frozen=True, eq=False)
class TreeProblem:
    """All that decides a tree. `classes` is None in regression."""

    data: LabelledRows
    classes: Classes | None
    settings: TreeSettings
    routes: Routes = field(default_factory=Routes)


def observe(
    table: Table, y: object, weights: object, settings: TreeSettings
) -> tuple[LabelledRows, Mask]:
    """The checked rows, less those that are dropped or weigh nothing, and which rows those are."""
    if not (n_rows := table.n_rows):
        raise InputError("X has no rows")
    target: Column
    if settings.rule.classifies:
        target = as_labels(y, "y", n_rows).compacted()
    else:
        target = as_numbers(y, "y", n_rows, decimals=settings.decimals)
    given = np.ones(n_rows, dtype=np.int64) if weights is None else weights
    exact = as_numbers(given, "weights", n_rows, decimals=settings.decimals).exact()
    if settings.drop_missing:  # a row that is dropped gets the weight zero
        if (dropped := target.missing | exact.missing).all():
            raise InputError("every row lacks its y or its weight, which leaves no rows")
        numerators = np.where(dropped, 0, exact.numerators)
        exact = replace(exact, numerators=numerators, missing=np.zeros(n_rows, dtype=bool))
    require_complete(exact, "weights", _ADVICE)
    data, kept = (
        LabelledRows(table, target, as_weights(exact, n_rows).exact()),
        exact.numerators > 0,
    )
    require_complete(target, "y", _ADVICE, among=kept)
    if not kept.any():
        raise InputError("weights are all zero, which leaves no rows")
    return data if kept.all() else data.take(kept), kept


def make_problem(
    X: object,
    y: object,
    settings: TreeSettings,
    weights: object = None,
    *,
    priors: object = None,
    costs: object = None,
    nominal: Nominal = (),
    ordinal: Ordinal | None = None,
    names: Sequence[str] | None = None,
    every_class: bool = False,
) -> TreeProblem:
    """Check the data given to `fit_regression_tree` or `fit_classification_tree`.

    A class whose rows all weigh nothing is dropped with them, unless `every_class`.
    """
    X, y, weights = paired(X, y=y, weights=weights)
    table = as_table(
        if_sparse(X), nominal=nominal, ordinal=ordinal, names=names, decimals=settings.decimals
    )
    data, _ = observe(table, y, weights, settings)
    if settings.min_weight_share and any(f.kind == "nominal" for f in table.schema.features):
        raise InputError("a least share of the weight in a leaf cannot go with nominal features")
    if settings.surrogates is None:
        settings = replace(settings, surrogates=not settings.best_side and data.table.has_missing())
    if not isinstance(data.target, Levels):
        targets = data.target.values if isinstance(data.target, Floats) else data.target.numerators
        settings.rule.check_targets(targets)
        if not settings.rule.admits(targets.max()):
            raise InputError(
                "the sum of y is not positive, but a Poisson tree needs a positive mean"
            )
        return TreeProblem(data, None, settings)
    listed = data.target.levels
    target = data.target if every_class else data.target.compacted()
    data, labels = replace(data, target=target), target.levels
    if len(labels) > MAX_CLASSES:
        raise LimitError(
            f"y has {len(labels):,} classes, past the limit of {MAX_CLASSES:,}; "
            "if it is a quantity, fit a regression tree"
        )
    totals = np.zeros(len(labels), dtype=object)
    np.add.at(totals, target.codes, data.weights.numerators.astype(object))
    classes = checked_classes(
        labels, listed, [*map(fmpq, totals)], priors, costs, settings.decimals
    )
    return TreeProblem(data, classes, settings)
