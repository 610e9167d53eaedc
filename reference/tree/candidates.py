"""Listing the splits among which a fit chooses. `reference.plain` does the work."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields
from fractions import Fraction

from flint import fmpq

from reference.data.columns import Floats
from reference.data.inputs import Data, Nominal, Ordinal
from reference.exact.logarithms import LogSum
from reference.exact.rational import fraction, rational
from reference.plain.options import criteria, splits, tree_problem
from reference.tree.conditions import Condition, conditions
from reference.tree.problem import Problem, make_problem
from reference.tree.settings import Missing, Settings
from reference.tree.splits import exact_values


@dataclass(frozen=True)
class CandidateSplit:
    """A way to split some rows, with the gain that `Node.gain` would report for it."""

    feature: int
    conditions: tuple[Condition, ...]
    gain: Fraction | LogSum


def candidate_splits(
    X: Data,
    y: Data,
    criterion: str,
    weights: Data = None,
    *,
    priors: Data = None,
    costs: Data = None,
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

    >>> for split in candidate_splits([[1], [2], [3]], [0, 0, 3], "squared_error"):
    ...     print(split.conditions[0], "gains", split.gain)
    x0 <= 1.5 gains 1/2
    x0 <= 2.5 gains 2
    """
    settings = Settings(
        criterion, min_samples_leaf=min_samples_leaf, branches=branches, missing=missing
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
        drop_missing=drop_missing,
        decimals=decimals,
    )
    problem, features = plain_problem(checked), checked.data.table.schema.features
    weight = criteria.sums_of(problem, problem.rows).weight

    def described(split: splits.FullSplit, gain: Fraction | LogSum) -> CandidateSplit:
        keys = [*map(rational, split.keys)]
        asked = conditions(features[split.feature], keys, split.branches, split.missing)
        return CandidateSplit(split.feature, tuple(asked.values()), gain / weight)

    found = splits.candidates(problem, problem.rows, range(len(features)))
    return (described(*candidate) for candidate in found)


def plain_problem(problem: Problem) -> tree_problem.FullProblem:
    """A checked problem in the records of `reference.plain`."""
    data, classes = problem.data, problem.classes
    given = {field.name: getattr(problem.settings, field.name) for field in fields(Settings)}
    given["criterion"] = given["criterion"].replace("variance", "squared_error")
    if isinstance(given["allowed"], fmpq):
        given["allowed"] = fraction(given["allowed"])
    features = tuple(
        tree_problem.Feature(feature.kind, feature.levels, isinstance(column, Floats))
        for feature, column in zip(data.table.schema.features, data.table.columns, strict=True)
    )
    columns = [
        [None if value is None else fraction(value) for value in exact_values(column)]
        for column in (data.weights, data.target, *data.table.columns)
    ]
    rows = tuple(tree_problem.Row(tuple(x), y, w) for w, y, *x in zip(*columns, strict=True))
    if classes is None:
        return tree_problem.FullProblem(features, rows, tree_problem.FullSettings(**given))
    factors = tuple(map(fraction, classes.factors))
    costs = tuple(tuple(map(fraction, row)) for row in classes.costs or ())
    return tree_problem.FullProblem(
        features, rows, tree_problem.FullSettings(**given), classes.labels, factors, costs or None
    )
