"""Fitting a regression tree or a classification tree."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal, TypeAlias, TypeVar, get_args

import numpy as np

from reference.data import options
from reference.data.inputs import ColumnLike, Nominal, Ordinal, TableLike
from reference.errors import InputError, LimitError
from reference.exact.rational import Number
from reference.tree.classes import Costs, Priors
from reference.tree.engine.growth import Progress, grow
from reference.tree.model import ClassificationTree, RegressionTree, Tree
from reference.tree.problem import TreeProblem, make_problem
from reference.tree.settings import Missing, TreeSettings

T = TypeVar("T", bound=Tree)
RegressionCriterion: TypeAlias = Literal["squared_error", "absolute_error", "poisson"]
ClassCriterion: TypeAlias = Literal["gini", "twoing", "entropy"]
MaxFeatures: TypeAlias = int | float | Literal["sqrt", "log2"] | None


def fit_regression_tree(
    X: TableLike,
    y: ColumnLike,
    weights: ColumnLike | None = None,
    *,
    criterion: RegressionCriterion = "squared_error",
    max_depth: int | None = None,
    min_samples_split: int = 2,
    min_samples_leaf: int = 1,
    branches: int = 2,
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

    Parameters
    ----------
    X : table
        The features: rows of values, an array, a dict of columns or a data frame. Values may be
        missing.
    y : column of numbers
        The target.
    weights : column of numbers, optional
        A weight for each row. A row of weight zero is left out.
    criterion : {"squared_error", "absolute_error", "poisson"}
        The loss: the squared error about the mean, the absolute error about the median, or the
        Poisson deviance.
    max_depth : int, optional
        The depth at which every node is a leaf. The root has depth 0.
    min_samples_split : int
        A node with fewer rows is a leaf.
    min_samples_leaf : int
        The fewest rows that a split may send down a branch.
    branches : int
        The most branches that a split may have.
    allowed_variance : number, optional
        A node whose loss for each unit of weight is at most this is a leaf.
    missing : {"surrogates", "best_side"}
        Rows that lack a split's feature follow surrogate splits, or else go together down the
        branch that gains most.
    surrogates : bool, optional
        Whether to find surrogate splits. By default they are found if X has missing values.
    max_features : int, float, "sqrt" or "log2", optional
        How many features each node draws to search among: a number, a share, or that function of
        how many there are. By default it searches all.
    seed : int
        Decides the draws of `max_features`.
    nominal : list of names or indices
        The columns whose values are levels with no order. A data frame's text needs no listing.
    ordinal : dict, optional
        For each column of ordered levels, by name or index, those levels in order.
    names : list of str, optional
        What an array's columns are called.
    drop_missing : bool
        Whether to leave out the rows that have no y or no weight, and not refuse them.
    decimals : bool
        Whether a float means the shortest decimal that rounds to it, so that 0.1 is one tenth.
    progress : callable, optional
        Is called with the share of the work done so far.

    Returns
    -------
    RegressionTree
        The whole tree. `Tree.prune` and `cross_validate` cut it back.

    Examples
    --------
    >>> tree = fit_regression_tree([[0], [1], [2], [3]], [0, 0, 10, 11], max_depth=1)
    >>> tree.nodes[0].threshold, tree.predict([[1], [2]]).tolist()
    (1.5, [0.0, 10.5])
    """
    options.choice("criterion", criterion, get_args(RegressionCriterion))
    settings = TreeSettings(
        criterion,
        max_depth,
        min_samples_split,
        min_samples_leaf,
        branches,
        allowed_variance,
        surrogates,
        missing=missing,
        seed=seed,
        drop_missing=drop_missing,
        decimals=decimals,
    )
    problem = make_problem(X, y, settings, weights, nominal=nominal, ordinal=ordinal, names=names)
    return fit_problem(RegressionTree, problem, max_features, progress)


def fit_classification_tree(
    X: TableLike,
    y: ColumnLike,
    weights: ColumnLike | None = None,
    *,
    criterion: ClassCriterion = "gini",
    priors: Priors | None = None,
    costs: Costs | None = None,
    max_depth: int | None = None,
    min_samples_split: int = 2,
    min_samples_leaf: int = 1,
    branches: int = 2,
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

    Parameters
    ----------
    X : table
        The features: rows of values, an array, a dict of columns or a data frame. Values may be
        missing.
    y : column of labels
        Each row's class.
    weights : column of numbers, optional
        A weight for each row. A row of weight zero is left out.
    criterion : {"gini", "twoing", "entropy"}
        What a split's gain is measured by.
    priors : dict, list or "equal", optional
        Each class's share of the population, by label or in the labels' sorted order. By default
        it is the class's share of the training weight.
    costs : dict or list of lists, optional
        `costs[true][predicted]` or `costs[true, predicted]`. An error that a dict leaves out costs
        1, and a right answer costs 0.
    allowed_error : number, optional
        A node whose error rate is at most this is a leaf.
    max_depth, min_samples_split, min_samples_leaf, branches : int
        The limits on a node and its split, as in `fit_regression_tree`.
    missing, surrogates : str, bool
        Where rows go that lack a split's feature, as in `fit_regression_tree`.
    max_features, seed : int
        Which features each node searches, as in `fit_regression_tree`.
    nominal, ordinal, names, drop_missing, decimals
        How the rows are read, as in `fit_regression_tree`.
    progress : callable, optional
        Is called with the share of the work done so far.

    Returns
    -------
    ClassificationTree
        The whole tree. `Tree.prune` and `cross_validate` cut it back.

    Examples
    --------
    >>> tree = fit_classification_tree([[0, 0], [0, 1], [1, 0], [1, 1]], ["no", "yes", "yes", "no"])
    >>> tree.n_leaves, tree.predict([[1, 0]]).tolist()
    (4, ['yes'])
    """
    options.choice("criterion", criterion, get_args(ClassCriterion))
    settings = TreeSettings(
        criterion,
        max_depth,
        min_samples_split,
        min_samples_leaf,
        branches,
        allowed_error,
        surrogates,
        missing=missing,
        seed=seed,
        drop_missing=drop_missing,
        decimals=decimals,
    )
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
    )
    return fit_problem(ClassificationTree, problem, max_features, progress)


def fit_problem(
    kind: type[T],
    problem: TreeProblem,
    max_features: MaxFeatures = None,
    progress: Progress | None = None,
) -> T:
    """The tree of a checked problem. The fitting functions and the estimators all end here."""
    table, settings = problem.data.table, problem.settings
    if max_features is not None:
        settings = replace(settings, max_features=_n_drawn(max_features, len(table.names)))
    try:
        grown = grow(replace(problem, settings=settings), options.callback(progress))
    except MemoryError as error:
        advice = "; twoing and nominal features take some for each class" if problem.classes else ""
        raise LimitError(
            f"there is not enough memory to search {table.n_rows:,} rows{advice}"
        ) from error
    grown.sums.predictions.flags.writeable = False  # rounded now, so that predicting is quick
    columns = enumerate(table.columns if settings.surrogates else ())
    complete = frozenset(index for index, column in columns if not column.missing.any())
    return kind(table.schema, settings, grown, complete)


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
