"""Fitting a regression tree or a classification tree."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal, TypeAlias, TypeVar, get_args

import numpy as np

from reference.data import options
from reference.data.inputs import Data, Nominal, Ordinal
from reference.errors import InputError
from reference.exact.rational import Number
from reference.tree.engine.growth import Progress, grow
from reference.tree.model import ClassificationTree, RegressionTree, Tree
from reference.tree.problem import Problem, make_problem
from reference.tree.settings import Missing, Settings

T = TypeVar("T", bound=Tree)
RegressionCriterion: TypeAlias = Literal["squared_error", "absolute_error", "poisson"]
ClassCriterion: TypeAlias = Literal["gini", "twoing", "entropy"]
MaxFeatures: TypeAlias = int | float | Literal["sqrt", "log2"] | None


def fit_regression_tree(
    X: Data,
    y: Data,
    weights: Data = None,
    max_depth: int | None = None,
    min_samples_split: int = 2,
    min_samples_leaf: int = 1,
    branches: int = 2,
    *,
    criterion: RegressionCriterion = "squared_error",
    allowed_variance: Number | None = None,
    missing: Missing = "surrogates",
    surrogates: bool | None = None,
    max_features: MaxFeatures = None,
    seed: int = 0,
    nominal: Nominal = (),
    ordinal: Ordinal | None = None,
    names: Sequence[str] | None = None,
    drop_missing: bool = False,
    decimals: bool = False,
    progress: Progress | None = None,
) -> RegressionTree:
    """Grow the tree whose every split lowers the loss most.

    The loss is the squared error about the mean, the absolute error about the median, or the
    Poisson deviance. A split has at most `branches` branches. A node whose loss for each unit of
    weight is at most `allowed_variance` is a leaf.

    Rows that lack a split's feature follow surrogate splits, which are found if X has gaps unless
    `surrogates` says otherwise. With `missing="best_side"` they go down the branch that gains most.

    With `max_features`, each node searches only some features, drawn by `seed`: a number of them,
    a share, or the "sqrt" or "log2" of how many there are.

    `nominal`, `ordinal` and `names` say for an array's columns what a data frame says by itself.
    `drop_missing` leaves out the rows that have no y or no weight. With `decimals`, a float means
    the shortest decimal that rounds to it, so that 0.1 is one tenth.

    >>> tree = fit_regression_tree([[0], [1], [2], [3]], [0, 0, 10, 11], max_depth=1)
    >>> tree.nodes[0].threshold, tree.predict([[1], [2]]).tolist()
    (1.5, [0.0, 10.5])
    """
    options.choice("criterion", criterion, get_args(RegressionCriterion))
    limits = max_depth, min_samples_split, min_samples_leaf, branches
    settings = Settings(
        criterion, *limits, allowed_variance, surrogates, missing=missing, seed=seed
    )
    problem = make_problem(
        X,
        y,
        settings,
        weights,
        nominal=nominal,
        ordinal=ordinal,
        names=names,
        drop_missing=drop_missing,
        decimals=decimals,
    )
    return fit_problem(RegressionTree, problem, max_features, progress)


def fit_classification_tree(
    X: Data,
    y: Data,
    criterion: ClassCriterion = "gini",
    priors: Data = None,
    costs: Data = None,
    weights: Data = None,
    max_depth: int | None = None,
    min_samples_split: int = 2,
    min_samples_leaf: int = 1,
    branches: int = 2,
    *,
    allowed_error: Number | None = None,
    missing: Missing = "surrogates",
    surrogates: bool | None = None,
    max_features: MaxFeatures = None,
    seed: int = 0,
    nominal: Nominal = (),
    ordinal: Ordinal | None = None,
    names: Sequence[str] | None = None,
    drop_missing: bool = False,
    decimals: bool = False,
    progress: Progress | None = None,
) -> ClassificationTree:
    """Grow the tree whose every split has the greatest gain under `criterion`.

    `priors` and `costs[true][predicted]` are dicts by label, or lists in the labels' sorted
    order. A node whose error rate is at most `allowed_error` is a leaf. The other options are
    those of `fit_regression_tree`.

    >>> tree = fit_classification_tree([[0, 0], [0, 1], [1, 0], [1, 1]], ["no", "yes", "yes", "no"])
    >>> tree.n_leaves, tree.predict([[1, 0]]).tolist()
    (4, ['yes'])
    """
    options.choice("criterion", criterion, get_args(ClassCriterion))
    limits = max_depth, min_samples_split, min_samples_leaf, branches
    settings = Settings(criterion, *limits, allowed_error, surrogates, missing=missing, seed=seed)
    problem = make_problem(
        X,
        y,
        settings,
        weights,
        priors=priors,
        costs=costs,
        nominal=nominal,
        ordinal=ordinal,
        names=names,
        drop_missing=drop_missing,
        decimals=decimals,
    )
    return fit_problem(ClassificationTree, problem, max_features, progress)


def fit_problem(
    kind: type[T],
    problem: Problem,
    max_features: MaxFeatures = None,
    progress: Progress | None = None,
) -> T:
    """The tree of a checked problem. The fitting functions and the estimators all end here."""
    table, settings = problem.data.table, problem.settings
    if max_features is not None:
        settings = replace(settings, max_features=_n_drawn(max_features, len(table.columns)))
    grown = grow(replace(problem, settings=settings), options.callback(progress))
    grown.sums.predictions.flags.writeable = False  # rounded now, so that predicting is quick
    columns = enumerate(table.columns if settings.surrogates else ())
    complete = frozenset(index for index, column in columns if not column.missing.any())
    return kind(table.schema, settings, grown, problem.inputs, complete)


def _n_drawn(max_features: int | float | str, n_features: int) -> int:
    """How many features a node draws, rounded down as in scikit-learn, and at least one.

    >>> [_n_drawn(given, 40) for given in (3, 0.25, "sqrt", "log2")]
    [3, 10, 6, 5]
    """
    if isinstance(max_features, str):
        options.choice("max_features", max_features, ("sqrt", "log2"))
        drawn = math.isqrt(n_features) if max_features == "sqrt" else n_features.bit_length() - 1
        return max(1, drawn)
    if isinstance(max_features, float | np.floating):
        if not 0 < max_features <= 1:
            raise InputError(f"max_features, as a share, must be in (0, 1], not {max_features}")
        return max(1, int(max_features * n_features))
    return max_features
