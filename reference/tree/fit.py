"""Fitting a tree, and listing the splits among which a fit chooses."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Literal, TypeAlias, TypeVar, get_args

from reference.data import options
from reference.data.inputs import Data, Nominal, Ordinal
from reference.exact.logarithms import LogSum, to_public
from reference.exact.rational import Number
from reference.tree import definition
from reference.tree.conditions import Condition, conditions
from reference.tree.engine.growth import Progress, grow
from reference.tree.model import ClassificationTree, RegressionTree, Tree
from reference.tree.problem import Problem, make_problem
from reference.tree.rows import rows_of
from reference.tree.settings import Settings

T = TypeVar("T", bound=Tree)
ClassCriterion: TypeAlias = Literal["gini", "twoing", "entropy"]


def fit_regression_tree(
    X: Data,
    y: Data,
    weights: Data = None,
    max_depth: int | None = None,
    min_samples_split: int = 2,
    min_samples_leaf: int = 1,
    branches: int = 2,
    *,
    allowed_variance: Number | None = None,
    surrogates: bool | None = None,
    nominal: Nominal = (),
    ordinal: Ordinal | None = None,
    names: Sequence[str] | None = None,
    progress: Progress | None = None,
) -> RegressionTree:
    """Grow the tree whose every split lowers the squared error most.

    A split has at most `branches` branches. A node whose variance is at most `allowed_variance`
    is a leaf. Surrogates are found if X has gaps, unless `surrogates` says otherwise. `nominal`,
    `ordinal` and `names` say for an array's columns what a data frame says by itself.

    >>> tree = fit_regression_tree([[0], [1], [2], [3]], [0, 0, 10, 11], max_depth=1)
    >>> tree.nodes[0].threshold, tree.predict([[1], [2]]).tolist()
    (1.5, [0.0, 10.5])
    """
    limits = max_depth, min_samples_split, min_samples_leaf, branches
    settings = Settings("variance", *limits, allowed_variance, surrogates)
    problem = make_problem(X, y, settings, weights, nominal=nominal, ordinal=ordinal, names=names)
    return _fitted(RegressionTree, problem, progress)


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
    surrogates: bool | None = None,
    nominal: Nominal = (),
    ordinal: Ordinal | None = None,
    names: Sequence[str] | None = None,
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
    settings = Settings(criterion, *limits, allowed_error, surrogates)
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
    return _fitted(ClassificationTree, problem, progress)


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
    nominal: Nominal = (),
    ordinal: Ordinal | None = None,
    names: Sequence[str] | None = None,
) -> Iterator[CandidateSplit]:
    """Every allowed split of the rows, one at a time. A fit takes the first of greatest gain.

    >>> for split in candidate_splits([[1], [2], [3]], [0, 0, 3], "variance"):
    ...     print(split.conditions[0], "gains", split.gain)
    x0 <= 1.5 gains 1/2
    x0 <= 2.5 gains 2
    """
    settings = Settings(criterion, min_samples_leaf=min_samples_leaf, branches=branches)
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
    rows, features = rows_of(problem), problem.data.table.schema.features
    weight = sum(row.sums[0] for row in rows)
    return (
        CandidateSplit(s.feature, conditions(s, features[s.feature]), to_public(gain / weight))
        for s, gain in definition.candidates(problem, rows)
    )


def _fitted(kind: type[T], problem: Problem, progress: Progress | None) -> T:
    grown = grow(problem, options.callback(progress))
    tree = kind(problem.data.table.schema, problem.settings, grown)
    tree.grown.sums.predictions.flags.writeable = False  # rounded now, so predicting is quick
    return tree
