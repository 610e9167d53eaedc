"""`DecisionTreeClassifier` and `DecisionTreeRegressor`, over the library's trees."""

import math
from collections.abc import Mapping, Sequence
from numbers import Integral
from typing import Generic, Literal, Self, TypeAlias, TypeGuard, TypeVar, cast

import numpy as np
from flint import fmpq
from scipy.sparse import csr_matrix
from sklearn import tree as theirs
from sklearn.base import clone, is_regressor
from sklearn.tree._tree import Tree as SklearnTree
from sklearn.utils import Bunch, Tags, check_random_state, compute_class_weight
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from reference.data.cells import Cells
from reference.data.columns import Label, Levels, Numbers, Rationals, Table
from reference.data.inputs import ColumnLike, TableLike, as_table
from reference.data.options import amount, choice
from reference.data.raw import RawColumn, raw_table
from reference.data.sparse import SparseTable
from reference.errors import InputError
from reference.exact.integers import FloatArray, IndexArray, Mask, common_multiples, narrowed
from reference.sklearn.base import Estimator, Seed, exactly, floats_of, row_weights, unsupported
from reference.sklearn.layout import SklearnLayout
from reference.tree import ClassificationTree, RegressionTree, Tree
from reference.tree.fit import MaxFeatures, fit_problem
from reference.tree.problem import make_problem
from reference.tree.settings import MAX_SEED, TreeSettings
from reference.tree.variants import best_first, heaviest_by_rows

T = TypeVar("T", bound=Tree)
Categorical: TypeAlias = Sequence[int] | Sequence[str] | Cells | Literal["from_dtype"] | None

_OUR_CRITERIA = {"log_loss": "entropy", "friedman_mse": "squared_error"}
"""What splits as these criteria of scikit-learn's do."""


class _DecisionTree(Estimator, Generic[T]):
    """scikit-learn's limits and pruning, and its ways of reading a tree."""

    model_: T
    max_features_: int
    n_outputs_: int
    is_categorical_: Mask | None

    def fit(
        self,
        X: TableLike,
        y: ColumnLike,
        sample_weight: ColumnLike | None = None,
        check_input: bool = True,
    ) -> Self:
        """Grow the tree, and prune it if `ccp_alpha` is positive.

        Parameters
        ----------
        X : array, sparse matrix or data frame
            The rows.
        y : array
            Their targets.
        sample_weight : array or float, optional
            Their weights.
        check_input : bool
            Has no effect: the input is always checked.

        Returns
        -------
        self
        """
        self._validate_params()
        if nominal := self._nominal(X):  # the library reads X, since scikit-learn has no levels
            target = validate_data(self, y=y, y_numeric=is_regressor(self))
            table = as_table(validate_data(self, X, skip_check_array=True), nominal=nominal)
        else:
            table, target = self._to_fit(X, y)
        self.is_categorical_ = (
            np.array([isinstance(c, Levels) for c in table.columns]) if nominal else None
        )
        self._require_supported()
        tree = self._fit_whole(table, y, target, row_weights(sample_weight, table.n_rows))
        scale = self._impurity_scale
        if self.max_leaf_nodes or self.min_impurity_decrease:
            least = self.min_impurity_decrease * scale
            if self.criterion == "friedman_mse":  # until scikit-learn 1.9 its gain is W·Δi
                least /= float(tree.nodes[0].weight)
            tree = best_first(tree, self.max_leaf_nodes or math.inf, least)
        if self.ccp_alpha:
            tree = tree.prune(self.ccp_alpha * scale, measure="impurity")
        self.model_ = heaviest_by_rows(tree)
        self.max_features_ = tree.settings.max_features or self.n_features_in_
        self.n_outputs_ = 1
        self._layout = SklearnLayout(self.model_, scale, not nominal and _is_float32(table))
        return self

    @property
    def tree_(self) -> SklearnTree:
        """The nodes as scikit-learn keeps them, for `plot_tree`, `export_text` and the like."""
        check_is_fitted(self)
        if self.is_categorical_ is not None:
            raise AttributeError(
                "tree_ cannot hold a split of categorical_features; print model_, or draw it with "
                "reference.plot.draw_tree, and give partial_dependence method='brute'"
            )
        return self._layout.tree

    @property
    def feature_importances_(self) -> FloatArray:
        """Each feature's share of the decrease in impurity."""
        return np.array(list(self._model.importance().values()))

    def get_depth(self) -> int:
        """The depth of the deepest leaf. The root has depth 0."""
        return self._model.depth

    def get_n_leaves(self) -> int:
        """The number of leaves."""
        return self._model.n_leaves

    def apply(self, X: TableLike, check_input: bool = True) -> IndexArray:
        """Each row's leaf, as an index into `tree_`.

        Parameters
        ----------
        X : array, sparse matrix or data frame
            The rows.
        check_input : bool
            Has no effect: the input is always checked.

        Returns
        -------
        array of int
        """
        leaves = self._model.apply(self._rows(X))
        return self._layout.number.take(leaves)

    def decision_path(self, X: TableLike, check_input: bool = True) -> csr_matrix:
        """A sparse matrix of rows × nodes, with 1 where the row passes through the node.

        Parameters
        ----------
        X : array, sparse matrix or data frame
            The rows.
        check_input : bool
            Has no effect: the input is always checked.

        Returns
        -------
        csr_matrix
        """
        leaves = self._model.apply(self._rows(X))
        return self._layout.paths(leaves)

    def cost_complexity_pruning_path(
        self, X: TableLike, y: ColumnLike, sample_weight: ColumnLike | None = None
    ) -> Bunch:
        """`ccp_alphas`, each once, and the total `impurities` of the leaves that they leave.

        Parameters
        ----------
        X : array, sparse matrix or data frame
            The rows.
        y : array
            Their targets.
        sample_weight : array or float, optional
            Their weights.

        Returns
        -------
        Bunch
        """
        whole = clone(self).set_params(ccp_alpha=0.0).fit(X, y, sample_weight).model_
        alphas, _, impurities = np.array(whole.pruning_path(measure="impurity")).T
        scale = self._impurity_scale
        return Bunch(ccp_alphas=alphas / scale, impurities=impurities / scale)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output, tags.input_tags.allow_nan = False, True
        if tags.classifier_tags:
            tags.classifier_tags.multi_label = False
        return tags

    def _fit_whole(self, table: Table, y: ColumnLike, target: Cells, weights: Numbers | None) -> T:
        raise NotImplementedError

    def _to_fit(self, X: object, y: object, reset: bool = True) -> tuple[Table, Cells]:
        if _is_plain_matrix(X) and _is_plain_vector(y) and len(X) == len(y):
            self._time_units = {}
            return self._table(X, validate_data(self, X, reset=reset, skip_check_array=True)), y
        return super()._to_fit(X, y, reset)

    def _table(self, X: object, floats: FloatArray | csr_matrix) -> Table:
        return (
            super()._table(X, floats) if isinstance(floats, np.ndarray) else SparseTable.of(floats)
        )

    def _nominal(self, X: TableLike) -> list[int | str]:
        """`categorical_features` as indices or names."""
        if isinstance(given := self.categorical_features, str):
            choice("categorical_features", given, ["from_dtype"])
            given = [*map(_holds_levels, raw_table(X).columns)] if hasattr(X, "columns") else []
        listed = np.asarray([] if given is None else given)
        if listed.ndim != 1 or (listed.dtype == bool and len(listed) != len(raw_table(X).columns)):
            raise InputError("categorical_features must list columns, or have a flag for each")
        return [*(np.flatnonzero(listed) if listed.dtype == bool else listed).tolist()]

    @property
    def _model(self) -> T:
        """`model_`, or scikit-learn's error if there is none yet."""
        check_is_fitted(self)
        return self.model_

    def _rows(self, X: TableLike) -> TableLike:
        """New rows, checked by scikit-learn unless they plainly need no check."""
        if self.is_categorical_ is not None:
            return cast("TableLike", validate_data(self, X, reset=False, skip_check_array=True))
        needs_frame = self._time_units or hasattr(self, "feature_names_in_")
        is_plain = not needs_frame and _is_plain_matrix(X) and X.shape[1] == self.n_features_in_
        return X if is_plain else self._to_predict(X)

    def _require_supported(self) -> None:
        why = "every split is the best of all"
        if self.splitter != "best":
            raise unsupported("splitter", self.splitter, why)
        if self.monotonic_cst is not None and np.any(self.monotonic_cst):
            raise unsupported("monotonic_cst", self.monotonic_cst, why)
        if not isinstance(self.criterion, str):
            names = (
                "'squared_error', 'absolute_error' or 'poisson'"
                if is_regressor(self)
                else "'gini' or 'entropy'"
            )
            raise unsupported("criterion", self.criterion, f"use {names}")

    @property
    def _impurity_scale(self) -> int:
        """scikit-learn's Poisson impurity is half the deviance, and ours the whole."""
        return 2 if self.criterion == "poisson" else 1

    def _seed(self) -> int:
        """For the draws of `max_features`. A whole number is the library's `seed` itself."""
        if self.max_features is None:
            return 0
        if isinstance(self.random_state, Integral):
            return int(self.random_state)
        return int(check_random_state(self.random_state).randint(MAX_SEED, dtype=np.uint32))

    def _grown(self, kind: type[T], table: Table, y: ColumnLike, weights: Numbers | None) -> T:
        """A float limit is a share of the rows, worked out in floats as scikit-learn does."""
        split, leaf = (
            int(limit) if isinstance(limit, Integral) else math.ceil(limit * table.n_rows)
            for limit in (self.min_samples_split, self.min_samples_leaf)
        )
        depths = self.max_depth, self.max_leaf_nodes and self.max_leaf_nodes - 1
        settings = TreeSettings(
            _OUR_CRITERIA.get(self.criterion) or self.criterion,
            max_depth=min(filter(None, depths), default=None),
            min_samples_split=max(2, split),
            min_samples_leaf=leaf,
            min_weight_share=float(self.min_weight_fraction_leaf),
            missing="best_side",
            seed=self._seed(),
        )
        problem = make_problem(table, y, settings, weights, every_class=True)
        return fit_problem(kind, problem, self.max_features)


class DecisionTreeClassifier(_DecisionTree[ClassificationTree], theirs.DecisionTreeClassifier):  # type: ignore[misc]
    """A classification tree whose every split is the exact optimum.

    Parameters
    ----------
    categorical_features : list, mask or "from_dtype", optional
        The columns whose values are levels with no order: by index, by name, by a mask, or those
        of a data frame whose type is categorical or text. They are split into exact best subsets.
    criterion, splitter, max_depth, min_samples_split, min_samples_leaf, min_weight_fraction_leaf
        As in scikit-learn. `splitter` must be "best".
    max_features, random_state, max_leaf_nodes, min_impurity_decrease, class_weight, ccp_alpha
        As in scikit-learn, but with other random draws.
    monotonic_cst : None
        Not supported.

    Attributes
    ----------
    model_ : ClassificationTree
        The library's own tree.
    is_categorical_ : array of bool or None
        Which columns were taken as levels, if any.
    """

    classes_: Cells
    n_classes_: int

    def __init__(
        self,
        *,
        criterion: Literal["gini", "entropy", "log_loss"] = "gini",
        splitter: Literal["best"] = "best",
        max_depth: int | None = None,
        min_samples_split: int | float = 2,
        min_samples_leaf: int | float = 1,
        min_weight_fraction_leaf: float = 0.0,
        max_features: MaxFeatures = None,
        random_state: Seed = None,
        max_leaf_nodes: int | None = None,
        min_impurity_decrease: float = 0.0,
        class_weight: Mapping[Label, float] | Literal["balanced"] | None = None,
        ccp_alpha: float = 0.0,
        monotonic_cst: None = None,
        categorical_features: Categorical = None,
    ) -> None:
        super().__init__(
            criterion=criterion,
            splitter=splitter,
            max_depth=max_depth,
            min_samples_split=min_samples_split,
            min_samples_leaf=min_samples_leaf,
            min_weight_fraction_leaf=min_weight_fraction_leaf,
            max_features=max_features,
            random_state=random_state,
            max_leaf_nodes=max_leaf_nodes,
            min_impurity_decrease=min_impurity_decrease,
            class_weight=class_weight,
            ccp_alpha=ccp_alpha,
            monotonic_cst=monotonic_cst,
        )
        self.categorical_features = categorical_features

    def predict(self, X: TableLike, check_input: bool = True) -> Cells:
        """The heaviest class in each row's leaf, or the first of those that tie.

        Parameters
        ----------
        X : array, sparse matrix or data frame
            The rows.
        check_input : bool
            Has no effect: the input is always checked.

        Returns
        -------
        array of labels
        """
        leaves = self._model.apply(self._rows(X))
        return self.classes_.take(self.model_.grown.sums.values.take(leaves))

    def predict_proba(self, X: TableLike, check_input: bool = True) -> FloatArray:
        """Rows × `classes_`: each class's share of the weight in the row's leaf.

        Parameters
        ----------
        X : array, sparse matrix or data frame
            The rows.
        check_input : bool
            Has no effect: the input is always checked.

        Returns
        -------
        array of float
        """
        return self._model.predict_proba(self._rows(X))

    def _fit_whole(
        self, table: Table, y: ColumnLike, target: Cells, weights: Numbers | None
    ) -> ClassificationTree:
        if target.dtype.kind not in "biu" or 2 * len(np.unique(target)) > len(target):
            check_classification_targets(target)  # slow, and silent on a few whole numbers
        self.classes_, codes = np.unique(target, return_inverse=True)
        self.n_classes_ = len(self.classes_)
        if self.class_weight is not None:
            weights = _scaled(weights, self._class_factors(target, codes), codes)
        labels = Levels(codes, tuple(self.classes_.tolist()))
        return self._grown(ClassificationTree, table, labels, weights)

    def _class_factors(self, target: Cells, codes: IndexArray) -> list[fmpq]:
        if self.class_weight == "balanced":  # in rationals, so that the classes tie at the root
            return [fmpq(len(codes), self.n_classes_ * n) for n in np.bincount(codes).tolist()]
        factors = compute_class_weight(self.class_weight, classes=self.classes_, y=target)
        return [amount("class_weight", factor) for factor in factors]


class DecisionTreeRegressor(_DecisionTree[RegressionTree], theirs.DecisionTreeRegressor):  # type: ignore[misc]
    """A regression tree whose every split is the exact optimum.

    Parameters
    ----------
    categorical_features : list, mask or "from_dtype", optional
        The columns whose values are levels with no order: by index, by name, by a mask, or those
        of a data frame whose type is categorical or text. They are split into exact best subsets.
    criterion, splitter, max_depth, min_samples_split, min_samples_leaf, min_weight_fraction_leaf
        As in scikit-learn. `splitter` must be "best".
    max_features, random_state, max_leaf_nodes, min_impurity_decrease, ccp_alpha
        As in scikit-learn, but with other random draws.
    monotonic_cst : None
        Not supported.

    Attributes
    ----------
    model_ : RegressionTree
        The library's own tree.
    is_categorical_ : array of bool or None
        Which columns were taken as levels, if any.
    """

    def __init__(
        self,
        *,
        criterion: Literal["squared_error", "absolute_error", "poisson"] = "squared_error",
        splitter: Literal["best"] = "best",
        max_depth: int | None = None,
        min_samples_split: int | float = 2,
        min_samples_leaf: int | float = 1,
        min_weight_fraction_leaf: float = 0.0,
        max_features: MaxFeatures = None,
        random_state: Seed = None,
        max_leaf_nodes: int | None = None,
        min_impurity_decrease: float = 0.0,
        ccp_alpha: float = 0.0,
        monotonic_cst: None = None,
        categorical_features: Categorical = None,
    ) -> None:
        super().__init__(
            criterion=criterion,
            splitter=splitter,
            max_depth=max_depth,
            min_samples_split=min_samples_split,
            min_samples_leaf=min_samples_leaf,
            min_weight_fraction_leaf=min_weight_fraction_leaf,
            max_features=max_features,
            random_state=random_state,
            max_leaf_nodes=max_leaf_nodes,
            min_impurity_decrease=min_impurity_decrease,
            ccp_alpha=ccp_alpha,
            monotonic_cst=monotonic_cst,
        )
        self.categorical_features = categorical_features

    def predict(self, X: TableLike, check_input: bool = True) -> FloatArray:
        """The mean or median of each row's leaf, rounded once.

        Parameters
        ----------
        X : array, sparse matrix or data frame
            The rows.
        check_input : bool
            Has no effect: the input is always checked.

        Returns
        -------
        array of float
        """
        return self._model.predict(self._rows(X))

    def _fit_whole(
        self, table: Table, y: ColumnLike, target: Cells, weights: Numbers | None
    ) -> RegressionTree:
        return self._grown(RegressionTree, table, exactly(y, target)[0], weights)


def _is_plain_matrix(X: object) -> TypeGuard[FloatArray]:
    """Whether X is an array that scikit-learn's slow checks would pass as it is."""
    return (
        type(X) is np.ndarray
        and X.dtype == np.float64
        and X.ndim == 2
        and X.size > 0
        and not np.isinf(X).any()
    )


def _is_plain_vector(y: object) -> TypeGuard[Cells]:
    """The same for y."""
    return (
        type(y) is np.ndarray
        and y.dtype.kind in "biuf"
        and y.ndim == 1
        and bool(np.isfinite(y).all())
    )


def _holds_levels(column: RawColumn) -> bool:
    """Whether a frame's column is categorical or text."""
    is_text = isinstance(column, np.ndarray) and column.dtype == object and str in map(type, column)
    return is_text or isinstance(column, Levels)


def _is_float32(table: Table) -> bool:
    """Whether float32 holds every value. A few rows are enough to tell for most tables."""
    with np.errstate(over="ignore"):
        values = table.cells.data if isinstance(table, SparseTable) else floats_of(table)
        return all(
            np.array_equal(x, x.astype(np.float32), equal_nan=True) for x in (values[:100], values)
        )


def _scaled(weights: Numbers | None, factors: list[fmpq], codes: IndexArray) -> Rationals:
    """Each row's weight times its class's factor, exactly."""
    *multiples, unit = common_multiples([*factors, fmpq(1)])
    numerators = np.array(multiples, dtype=object).take(codes)
    if weights is not None:
        exact = weights.exact()
        numerators, unit = numerators * exact.numerators, unit * exact.denominator
    return Rationals(narrowed(numerators), unit, np.zeros(len(codes), dtype=bool))
