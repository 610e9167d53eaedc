"""A fitted tree: predicting, measuring, reading and pruning."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, replace
from fractions import Fraction
from typing import Literal, Self, TypeAlias, overload

import numpy as np

from reference.data import options
from reference.data.cells import Cells
from reference.data.columns import Label, Schema, Table
from reference.data.inputs import ColumnLike, TableLike, as_fitted
from reference.data.levels import require_known
from reference.data.pairing import paired
from reference.data.sparse import if_sparse
from reference.errors import InputError
from reference.exact.integers import FloatArray, IndexArray
from reference.exact.lazy import cached_property
from reference.exact.logarithms import LogSum, rounded_ratio, to_float
from reference.exact.rational import Number
from reference.exact.running import RunningSum, total
from reference.tree import reading
from reference.tree.conditions import Split
from reference.tree.confusion import Confusion, tallied
from reference.tree.engine.evaluation import Evaluation, changes, evaluate
from reference.tree.engine.grown import Grown
from reference.tree.engine.split_table import FeatureValues
from reference.tree.engine.weakest_links import risk_path, weakest_links
from reference.tree.nodes import Node, RegressionNode, split_reader
from reference.tree.outline import as_html
from reference.tree.problem import observe
from reference.tree.pruning import Path, PruningStep, checked_bound
from reference.tree.settings import TreeSettings
from reference.tree.sql import expression

Measure: TypeAlias = Literal["risk", "impurity"]

_RISK_NAMES = {
    "squared_error": "mean squared error",
    "absolute_error": "mean absolute error",
    "poisson": "mean Poisson deviance",
}


@dataclass(frozen=True, eq=False)
class Tree:
    """A fitted tree. Trees are equal when their columns, classes and nodes are.

    `fit_regression_tree` and `fit_classification_tree` make one. Printing it lists its nodes.

    Attributes
    ----------
    schema : Schema
        The names, kinds and levels of the columns that it was fitted to.
    settings : TreeSettings
        The options that it was grown with.
    """

    schema: Schema
    settings: TreeSettings
    grown: Grown
    """The engine's own form of the tree. It is no part of the public interface."""
    complete_features: frozenset[int] = frozenset()
    """Features that were complete in training. Rules need not say where their missing values go."""

    def __post_init__(self) -> None:
        grown = self.grown
        for part in (grown.structure, grown.structure.splits, grown.sums, grown.diverted):
            for value in vars(part).values():
                if isinstance(value, np.ndarray):
                    value.flags.writeable = False

    @cached_property
    def nodes(self) -> tuple[Node, ...]:
        """The root first, then level by level from left to right."""
        kind = Node if self.classes else RegressionNode
        return tuple(kind(index, self) for index in range(len(self.grown.structure)))

    @cached_property
    def _splits_of(self) -> Callable[[int], list[Split]]:
        """Gives a node's split and then its surrogates."""
        return split_reader(self.grown, self.schema)

    @cached_property
    def _risk_path(self) -> Path:
        """The pruning path in the form that the library works with."""
        return risk_path(self.grown)

    @property
    def classes(self) -> tuple[Label, ...]:
        """The labels in sorted order. A regression tree has none."""
        return self.grown.sums.classes.labels if self.grown.sums.classes else ()

    @property
    def n_leaves(self) -> int:
        return int(self.grown.structure.is_leaf.sum())

    @property
    def depth(self) -> int:
        return len(self.grown.structure.layers) - 1

    @property
    def used_features(self) -> tuple[int, ...]:
        """The indices of the features that its splits and surrogates ask about."""
        return tuple(np.unique(self.grown.structure.splits.feature).tolist())

    @property
    def risk_name(self) -> str:
        """What `risk` measures for this tree, in words."""
        if (classes := self.grown.sums.classes) is None:
            return _RISK_NAMES[self.settings.criterion]
        priors = ", under the priors" * any(factor != 1 for factor in classes.factors)
        return ("share misclassified" if classes.costs is None else "expected cost") + priors

    def apply(self, X: TableLike) -> IndexArray:
        """Each row's leaf, as an index into `nodes`.

        Parameters
        ----------
        X : table
            Rows with the columns that the tree was fitted to.

        Returns
        -------
        array of int
        """
        return self.grown.structure.leaves_of(FeatureValues(self._table(X)))

    def predict(self, X: TableLike) -> Cells:
        """What each row's leaf predicts: a number, rounded once, or a label.

        Parameters
        ----------
        X : table
            Rows with the columns that the tree was fitted to.

        Returns
        -------
        array
        """
        return self.grown.sums.predictions.take(self.apply(X))

    def error(
        self,
        X: TableLike | None = None,
        y: ColumnLike | None = None,
        weights: ColumnLike | None = None,
    ) -> float:
        """The mean loss or the share misclassified.

        Parameters
        ----------
        X, y, weights : table, column, column, optional
            The rows to measure on. By default they are the training rows.

        Returns
        -------
        float
        """
        return to_float(self._evaluation(X, y, weights).unweighed().risk())

    def risk(
        self,
        X: TableLike | None = None,
        y: ColumnLike | None = None,
        weights: ColumnLike | None = None,
    ) -> float:
        """R(T), which is `error` under the tree's priors and costs.

        Parameters
        ----------
        X, y, weights : table, column, column, optional
            The rows to measure on. By default they are the training rows.

        Returns
        -------
        float
        """
        return to_float(self._evaluation(X, y, weights).risk())

    def rules(self) -> list[reading.Rule]:
        """The tree as if-then rules.

        Returns
        -------
        list of Rule
            One for each leaf, from left to right.
        """
        return reading.rules(self)

    def to_sql(self) -> str:
        """One standard SQL expression that equals `predict`, where NULL is a missing value.

        Returns
        -------
        str
            To stand in `SELECT … FROM t`, for a table t whose columns have the features' names.
        """
        return expression(self)

    def importance(self, *, surrogates: bool = False, shares: bool = True) -> dict[str, float]:
        """By feature, the gains of its splits, each times its node's share of the weight.

        Parameters
        ----------
        surrogates : bool
            Whether a surrogate earns its adjusted agreement times its split's gain.
        shares : bool
            Whether to scale the figures so that they add up to 1, unless all are 0.

        Returns
        -------
        dict
            By the features' names.
        """
        names = [feature.name for feature in self.schema.features]
        earned = reading.importances(self.grown, self.settings.rule, len(names), surrogates)
        whole = total(earned)
        if not shares or whole == 0:
            whole = self.grown.sums.splitting_weight(0)
        return {name: rounded_ratio(part, whole) for name, part in zip(names, earned, strict=True)}

    @overload
    def pruning_path(
        self, *, exact: Literal[False] = False, measure: Measure = "risk"
    ) -> list[PruningStep[float]]: ...
    @overload
    def pruning_path(
        self, *, exact: Literal[True], measure: Measure = "risk"
    ) -> list[PruningStep[Fraction | LogSum]]: ...
    def pruning_path(
        self, *, exact: bool = False, measure: Measure = "risk"
    ) -> Sequence[PruningStep[float] | PruningStep[Fraction | LogSum]]:
        """The weakest-link sequence from α = 0 up, which ends at the root.

        Parameters
        ----------
        exact : bool
            Whether to give α and R exactly. If not, steps whose α round alike are one step.
        measure : {"risk", "impurity"}
            Whether R is the leaves' loss or, as in scikit-learn, their weighted impurity.

        Returns
        -------
        list of PruningStep
        """
        path = self._path(measure)
        return path.exact_steps() if exact else path.steps()

    def prune(
        self,
        alpha: Number | LogSum | None = None,
        *,
        n_leaves: int | None = None,
        max_risk: Number | LogSum | None = None,
        validation: tuple[TableLike, ColumnLike]
        | tuple[TableLike, ColumnLike, ColumnLike | None]
        | None = None,
        measure: Measure = "risk",
    ) -> Self:
        """A tree on the pruning path, chosen in one of four ways.

        Parameters
        ----------
        alpha : number, optional
            Take the smallest tree that minimises R + α·leaves.
        n_leaves : int, optional
            Take the largest with at most so many leaves.
        max_risk : number, optional
            Take the smallest whose training risk is at most this.
        validation : (X, y) or (X, y, weights), optional
            Take the smallest of least risk on these rows.
        measure : {"risk", "impurity"}
            Whether R is the leaves' loss or, as in scikit-learn, their weighted impurity.

        Returns
        -------
        Tree
            A new tree of the same kind.
        """
        if sum(demand is not None for demand in (alpha, n_leaves, max_risk, validation)) != 1:
            raise InputError("prune takes just one of alpha, n_leaves, max_risk and validation")
        path = self._path(measure)
        if alpha is not None:
            step = path.at_alpha(checked_bound("alpha", alpha))
        elif n_leaves is not None:
            step = path.first_with_at_most(options.whole("n_leaves", n_leaves, 1))
        elif max_risk is not None:
            if (step := path.last_within(checked_bound("max_risk", max_risk))) < 0:
                raise InputError(
                    f"max_risk is {max_risk}, but even the whole tree's is {path.risks.rounded[0]}"
                )
        elif (
            isinstance(validation, tuple | list)
            and len(validation) in (2, 3)
            and validation[0] is not None
        ):
            terms = changes(self.grown.structure, self._evaluation(*validation).losses())
            step = RunningSum(terms, path.step_of, len(path.alphas)).last_minimum()
        else:
            raise InputError("validation must be (X, y) or (X, y, weights)")
        return replace(self, grown=self.grown.cut_back(path.step_of > step))

    def _path(self, measure: Measure) -> Path:
        by_impurity = options.choice("measure", measure, ("risk", "impurity")) == "impurity"
        return self._impurity_path if by_impurity and self.classes else self._risk_path

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Tree):
            return NotImplemented
        return (self.schema, self.classes, self.nodes) == (other.schema, other.classes, other.nodes)

    def __hash__(self) -> int:
        return hash((self.schema, self.n_leaves))

    def __reduce__(self) -> tuple[type[Self], tuple[object, ...]]:
        """Without what is cached, since balls do not pickle."""
        return type(self), tuple(getattr(self, own.name) for own in fields(self))

    def __str__(self) -> str:
        return "\n".join(reading.lines(self))

    def __repr__(self) -> str:
        size = f"{self.n_leaves} {'leaf' if self.n_leaves == 1 else 'leaves'}, depth {self.depth}"
        return f"<{type(self).__name__} by {self.settings.rule.stored_name}: {size}>"

    def _repr_html_(self) -> str:
        return as_html(repr(self).strip("<>"), self)

    @cached_property
    def _impurity_path(self) -> Path:
        sums = [
            self.grown.sums.splitting_sums([node])[0] for node in range(len(self.grown.structure))
        ]
        risks = [self.settings.rule.impurity(own) * (own[0] / sums[0][0]) for own in sums]
        return weakest_links(self.grown.structure, np.array(risks))

    def _evaluation(self, X: object, y: object, weights: object = None) -> Evaluation:
        if X is None and y is None and weights is None:
            return Evaluation(self.grown, self.grown.sums)
        X, y, weights = paired(X, y=y, weights=weights)
        data, _ = observe(self._table(X), y, weights, self.settings)
        return evaluate(self.grown, self.settings.rule, data.compacted())

    def _table(self, X: object) -> Table:
        """New rows. A sparse matrix stays one if the tree was fitted to so many floats."""
        table = as_fitted(if_sparse(X), self.schema, decimals=self.settings.decimals, by_cell=True)
        require_known(table, self.schema, kinds=["ordinal"])
        return table


class RegressionTree(Tree):
    """A tree whose leaves hold means or medians."""

    nodes: tuple[RegressionNode, ...]

    def predict(self, X: TableLike) -> FloatArray:
        """The mean or median of each row's leaf, rounded once.

        Parameters
        ----------
        X : table
            Rows with the columns that the tree was fitted to.

        Returns
        -------
        array of float
        """
        return super().predict(X)


class ClassificationTree(Tree):
    """A tree whose leaves hold labels."""

    def predict_proba(self, X: TableLike) -> FloatArray:
        """Each class's share of each row's leaf, under the priors.

        Parameters
        ----------
        X : table
            Rows with the columns that the tree was fitted to.

        Returns
        -------
        array of float
            Rows × `classes`.
        """
        return self.grown.sums.probabilities(self.apply(X))

    def confusion(
        self,
        X: TableLike | None = None,
        y: ColumnLike | None = None,
        weights: ColumnLike | None = None,
    ) -> Confusion:
        """How many rows of each class are given each label.

        Parameters
        ----------
        X, y, weights : table, column, column, optional
            The rows to count. By default they are the training rows.

        Returns
        -------
        Confusion
            Classes that the tree never saw come after its own.
        """
        found = self._evaluation(X, y, weights)
        assert found.sums.classes
        pairs = found.outcomes(self.grown.structure.is_leaf)
        return tallied(found.sums.classes.labels, [pairs], found.sums.weight_unit)
