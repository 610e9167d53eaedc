"""Listing the splits among which a fit chooses. `reference.plain` does the work."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction

from flint import fmpq

from reference.data.columns import Column, Floats, Levels
from reference.data.inputs import ColumnLike, Nominal, Ordinal, TableLike
from reference.exact.logarithms import LogSum
from reference.exact.rational import fraction, rational
from reference.plain.options import criteria, splits, tree_problem
from reference.tree.classes import Classes, Costs, Priors
from reference.tree.conditions import Condition, Split
from reference.tree.problem import TreeProblem, make_problem
from reference.tree.settings import Missing, TreeSettings


@dataclass(frozen=True)
class CandidateSplit:
    """A way to split some rows, with the gain that `Node.gain` would report for it.

    Attributes
    ----------
    feature : int
        The index of the column that it asks about.
    conditions : tuple of Condition
        What each branch asks.
    gain : Fraction or LogSum
        Its decrease in impurity, exactly.
    """

    feature: int
    conditions: tuple[Condition, ...]
    gain: Fraction | LogSum


def candidate_splits(
    X: TableLike,
    y: ColumnLike,
    criterion: str,
    weights: ColumnLike | None = None,
    *,
    priors: Priors | None = None,
    costs: Costs | None = None,
    min_samples_leaf: int = 1,
    branches: int = 2,
    missing: Missing = "surrogates",
    nominal: Nominal = (),
    ordinal: Ordinal | None = None,
    names: Sequence[str] | None = None,
    drop_missing: bool = False,
    decimals: bool = False,
) -> Iterator[CandidateSplit]:
    """Every allowed split of the rows, one at a time. A fit takes the first of greatest gain.

    Parameters
    ----------
    X, y, weights : table, column, column
        The rows, as the fitting functions take them.
    criterion : str
        Any criterion of `fit_regression_tree` or `fit_classification_tree`.
    priors, costs, min_samples_leaf, branches, missing
        What decides a split's gain and whether it is allowed, as in `fit_classification_tree`.
    nominal, ordinal, names, drop_missing, decimals
        How the rows are read, as in `fit_regression_tree`.

    Returns
    -------
    iterator of CandidateSplit
        In the order that breaks ties.

    Examples
    --------
    >>> for split in candidate_splits([[1], [2], [3]], [0, 0, 3], "squared_error"):
    ...     print(split.conditions[0], "gains", split.gain)
    x0 <= 1.5 gains 1/2
    x0 <= 2.5 gains 2
    """
    settings = TreeSettings(
        criterion,
        min_samples_leaf=min_samples_leaf,
        branches=branches,
        missing=missing,
        drop_missing=drop_missing,
        decimals=decimals,
    )
    checked = make_problem(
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
    problem, features = plain_problem(checked), checked.data.table.schema.features
    weight = criteria.sums_of(problem, problem.rows).weight

    def described(split: splits.FullSplit, gain: Fraction | LogSum) -> CandidateSplit:
        keys, side = [*map(rational, split.keys)], -1 if split.missing is None else split.missing
        asked = Split(
            split.feature, features[split.feature], keys, split.branches, side
        ).conditions()
        return CandidateSplit(split.feature, tuple(asked.values()), gain / weight)

    found = splits.candidates(problem, problem.rows, range(len(features)))
    return (described(*candidate) for candidate in found)


def _fractions(column: Column) -> list[Fraction | None]:
    """A column's numbers or level codes, with None where it is missing."""
    values = (
        map(fmpq, column.codes.tolist())
        if isinstance(column, Levels)
        else column.exact().rationals()
    )
    return [
        None if absent else fraction(x) for x, absent in zip(values, column.missing, strict=True)
    ]


def plain_problem(problem: TreeProblem) -> tree_problem.FullProblem:
    """A checked problem for `reference.plain`, with the settings that bear on a split."""
    data, classes, given = problem.data, problem.classes or Classes((), ()), problem.settings
    settings = tree_problem.FullSettings(
        given.criterion,
        min_samples_leaf=given.min_samples_leaf,
        branches=given.branches,
        missing=given.missing,
    )
    features = tuple(
        tree_problem.Feature(feature.kind, feature.levels, isinstance(column, Floats))
        for feature, column in zip(data.table.schema.features, data.table.columns, strict=True)
    )
    columns = map(_fractions, (data.weights, data.target, *data.table.columns))
    rows = tuple(tree_problem.Row(tuple(x), y, w) for w, y, *x in zip(*columns, strict=True))
    factors = tuple(map(fraction, classes.factors))
    costs = tuple(tuple(map(fraction, row)) for row in classes.costs or ())
    return tree_problem.FullProblem(
        features, rows, settings, classes.labels, factors, costs or None
    )
