"""The trees against scikit-learn's, on data whose splits neither tie nor round in float32."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
import sklearn
from sklearn import tree
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.ensemble import BaggingClassifier
from sklearn.inspection import partial_dependence
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OrdinalEncoder
from sklearn.utils.fixes import parse_version

from reference import InputError
from reference.sklearn import DecisionTreeClassifier, DecisionTreeRegressor

PAIRS = {
    "classes": (DecisionTreeClassifier, tree.DecisionTreeClassifier),
    "means": (DecisionTreeRegressor, tree.DecisionTreeRegressor),
}
LIMITS = [
    {"max_depth": 2},
    {"min_samples_leaf": 0.071},
    {"min_samples_split": 0.3},
    {"min_weight_fraction_leaf": 0.08},
    {"max_leaf_nodes": 6},
    {"max_leaf_nodes": 7, "max_depth": 3, "min_impurity_decrease": 0.01},
    {"min_impurity_decrease": 0.02},
    {"ccp_alpha": 0.015},
    {"ccp_alpha": 0.01, "max_leaf_nodes": 9, "max_features": 1.0},
]


def skip_before_1_9(applies, why):
    if applies and parse_version(sklearn.__version__) < parse_version("1.9"):
        pytest.skip(f"before 1.9, scikit-learn {why}")


def sample(task, seed=0):
    generator = np.random.default_rng(seed)
    X = np.column_stack([generator.permutation(200) for _ in range(3)]) / 64
    y = np.sin(2 * X[:, 0]) + X[:, 1] * X[:, 2] / 4 + generator.normal(size=200)
    labels = np.array(["b", "c", "a"])[np.digitize(y, [0, 1.2])]
    return X, labels if task == "classes" else y, generator.exponential(size=200)


def both(task, seed=0, **params):
    """Small nodes are left out, since there two features often make the same cut."""
    X, y, weights = sample(task, seed)
    return X, *(kind(**{"min_samples_leaf": 8} | params).fit(X, y, weights) for kind in PAIRS[task])


@pytest.mark.parametrize(
    ("task", "params"),
    [
        *((task, limits) for task in PAIRS for limits in LIMITS),
        *(("classes", limits | {"criterion": "entropy"}) for limits in LIMITS[4:]),
        ("classes", {"criterion": "log_loss", "max_depth": 3}),
        ("classes", {"class_weight": "balanced", "min_weight_fraction_leaf": 0.1}),
        ("classes", {"class_weight": {"a": 3, "c": 0.1}, "ccp_alpha": 0.01}),
        ("classes", {"class_weight": {"a": 0}, "max_depth": 2}),
    ],
    ids=str,
)
def test_each_parameter_has_scikit_learns_meaning(task, params, effort):
    for seed in range(2 * effort):
        X, ours, theirs = both(task, seed, **params)
        method = "predict_proba" if task == "classes" else "predict"
        np.testing.assert_allclose(getattr(ours, method)(X), getattr(theirs, method)(X), atol=1e-12)
        np.testing.assert_allclose(ours.feature_importances_, theirs.feature_importances_)
        assert ours.get_depth() == theirs.get_depth()
        assert ours.get_n_leaves() == theirs.get_n_leaves() > 1


@pytest.mark.parametrize("task", PAIRS)
def test_the_nodes_read_as_scikit_learns(task):
    X, ours, theirs = both(task, max_depth=4)
    for name in (
        *("children_left", "children_right", "feature", "threshold", "impurity", "value"),
        *("n_node_samples", "weighted_n_node_samples", "max_depth", "node_count"),
    ):
        found, expected = getattr(ours.tree_, name), getattr(theirs.tree_, name)
        np.testing.assert_allclose(found, expected, atol=1e-12, strict=True, err_msg=name)
    assert np.array_equal(ours.apply(X), theirs.apply(X))
    assert np.array_equal(ours.decision_path(X).toarray(), theirs.decision_path(X).toarray())
    assert tree.export_text(ours) == tree.export_text(theirs)


def test_a_root_alone_and_a_refit_have_their_own_nodes():
    fitted = DecisionTreeClassifier().fit([[0], [1]], ["a", "b"])
    assert fitted.tree_.node_count == 3
    assert fitted.fit([[0], [1]], ["a", "a"]).tree_.value.tolist() == [[[1]]]
    assert fitted.decision_path([[5]]).toarray().tolist() == [[1]]


def test_partial_dependence_is_scikit_learns():
    X, ours, theirs = both("means", max_depth=3)
    found, expected = (partial_dependence(fitted, X, [0])["average"] for fitted in (ours, theirs))
    np.testing.assert_allclose(found, expected)


@pytest.mark.parametrize("task", PAIRS)
def test_the_pruning_path_is_scikit_learns_and_each_alpha_prunes(task):
    X, y, weights = sample(task)
    ours, theirs = (kind(min_samples_leaf=8, ccp_alpha=1) for kind in PAIRS[task])
    found, expected = (one.cost_complexity_pruning_path(X, y, weights) for one in (ours, theirs))
    np.testing.assert_allclose(found.ccp_alphas, expected.ccp_alphas)
    np.testing.assert_allclose(found.impurities, expected.impurities)
    sizes = [
        ours.set_params(ccp_alpha=alpha).fit(X, y, weights).get_n_leaves()
        for alpha in found.ccp_alphas[-4:]
    ]
    assert sizes[0] > sizes[1] > sizes[2] > sizes[3] == 1


def test_a_decrease_or_a_weight_equal_to_its_limit_is_enough():
    X, y = np.arange(10)[:, None], [0] * 9 + [1]  # the root's Gini index is 18/100
    for name, limit in [("min_impurity_decrease", 0.18), ("min_weight_fraction_leaf", 0.1)]:
        assert DecisionTreeClassifier(**{name: limit}).fit(X, y).score(X, y) == 1
        assert DecisionTreeClassifier(**{name: np.nextafter(limit, 1)}).fit(X, y).score(X, y) < 1


def test_balanced_classes_tie_exactly():
    fitted = DecisionTreeClassifier(class_weight="balanced").fit([[0]] * 52, [0] * 49 + [1] * 3)
    assert fitted.predict_proba([[0]]).tolist() == [[0.5, 0.5]]
    assert fitted.predict([[0]]).tolist() == [0]


def test_missing_values_are_split_off_alone():
    X, y = [[1], [2], [3], [4], *[[np.nan]] * 4], [0, 0, 0, 0, 1, 1, 1, 1]
    fitted = DecisionTreeClassifier().fit(X, y)
    assert (fitted.predict(X).tolist(), fitted.tree_.threshold[0]) == (y, np.inf)


@pytest.mark.parametrize("task", PAIRS)
@pytest.mark.parametrize("missing", [0, 0.15])
def test_missing_values_go_where_scikit_learn_sends_them(task, missing, effort):
    skip_before_1_9(missing, "grows other trees from missing values")
    for seed in range(3 * effort):
        X, y, weights = sample(task, seed)
        rng = np.random.default_rng(seed)
        training, new = (
            np.where(rng.random(X.shape) < share, np.nan, X) for share in (missing, 0.3)
        )
        ours, theirs = (
            kind(min_samples_leaf=12, max_depth=3).fit(training, y, weights) for kind in PAIRS[task]
        )
        assert np.array_equal(ours.apply(new), theirs.apply(new))
        assert np.array_equal(ours.tree_.apply(new.astype(np.float32)), ours.apply(new))


@pytest.mark.parametrize("criterion", ["absolute_error", "poisson"])
@pytest.mark.parametrize("limits", [LIMITS[0], LIMITS[4], LIMITS[6], LIMITS[7]], ids=str)
def test_the_other_criteria_are_scikit_learns(criterion, limits):
    skip_before_1_9(criterion == "absolute_error", "grows other trees by weighted medians")
    X, y, weights = sample("means")
    ours, theirs = (
        kind(criterion=criterion, min_samples_leaf=8, **limits).fit(X, y**2, weights)
        for kind in PAIRS["means"]
    )
    assert ours.get_n_leaves() == theirs.get_n_leaves() > 1
    np.testing.assert_allclose(ours.predict(X), theirs.predict(X))
    np.testing.assert_allclose(np.sort(ours.tree_.impurity), np.sort(theirs.tree_.impurity))
    np.testing.assert_allclose(ours.feature_importances_, theirs.feature_importances_)


@pytest.mark.filterwarnings("ignore:.*friedman_mse.*:FutureWarning")
@pytest.mark.parametrize("least", [0, 0.02, 3])
def test_friedman_mse_has_the_meaning_of_the_installed_scikit_learn(least):
    X, ours, theirs = both("means", criterion="friedman_mse", min_impurity_decrease=least)
    np.testing.assert_allclose(ours.predict(X), theirs.predict(X))


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_the_nodes_read_in_float32_give_the_leaves_of_apply(dtype):
    rng = np.random.default_rng(0)
    X, new = (rng.normal(10, 5, size=(n, 3)).round(1).astype(dtype) for n in (300, 2000))
    fitted = DecisionTreeRegressor().fit(X, rng.normal(size=300))
    assert np.array_equal(fitted.tree_.apply(new.astype(np.float32)), fitted.apply(new))


def test_grid_searches_and_bagged_forests_run():
    X, y, _ = sample("classes")
    grid = {"max_features": [1, 0.7, "sqrt", "log2", None]}
    search = GridSearchCV(DecisionTreeClassifier(max_depth=2, random_state=0), grid, cv=2)
    assert np.isfinite(search.fit(X, y).cv_results_["mean_test_score"]).all()
    forest = BaggingClassifier(DecisionTreeClassifier(max_features="sqrt"), random_state=0)
    first = forest.fit(X, y).predict_proba(X)
    assert {one.tree_.feature[0] for one in forest.estimators_} == {0, 1, 2}
    assert np.array_equal(forest.fit(X, y).predict_proba(X), first)
    assert forest.score(X, y) > 0.9


TOWNS = {"size": [1.0, 2, 1, 2, 1, 2], "town": [*"abcabc"]}
"""No threshold on the towns' codes parts b from both a and c."""


@pytest.mark.parametrize("kind", [DecisionTreeClassifier, DecisionTreeRegressor])
@pytest.mark.parametrize(
    ("X", "given"),
    [
        (pd.DataFrame(TOWNS).astype({"town": "category"}), "from_dtype"),
        (pd.DataFrame(TOWNS), "from_dtype"),
        (pl.DataFrame(TOWNS).cast({"town": pl.Categorical}), "from_dtype"),
        (pd.DataFrame(TOWNS), ["town"]),
        (pd.DataFrame(TOWNS).to_numpy(), [False, True]),
        (np.column_stack([TOWNS["size"], [0, 1, 2] * 2]), np.array([1])),
    ],
)
def test_categorical_features_are_split_into_subsets(kind, X, given):
    y = [0, 1, 0] * 2
    fitted = clone(kind(max_depth=1, categorical_features=given)).fit(X, y)
    assert pickle.loads(pickle.dumps(fitted)).predict(X).tolist() == y
    assert fitted.is_categorical_.tolist() == [False, True]
    assert fitted.feature_importances_.tolist() == [0, 1]
    assert fitted.apply(X).tolist() == [1, 2, 1] * 2
    with pytest.raises(AttributeError, match="tree_ cannot hold a split of categorical_features"):
        tree.export_text(fitted)


def test_a_pipeline_is_searched_with_missing_and_unseen_levels():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"town": rng.choice([*"abcd", None], 90), "size": rng.normal(size=90)})
    y, X.loc[0, "town"] = X.town.isin([*"ac"]) | X.town.isna(), "rare"
    encode = make_column_transformer(
        (
            OrdinalEncoder(
                categories=[[*"abcd", "rare"]],
                handle_unknown="use_encoded_value",
                unknown_value=np.nan,
            ),
            ["town"],
        ),
        remainder="passthrough",
    )
    steps = make_pipeline(encode, DecisionTreeClassifier(max_depth=1))
    search = GridSearchCV(steps, {"decisiontreeclassifier__categorical_features": [None, [0]]})
    without, with_levels = search.fit(X, y).cv_results_["mean_test_score"]
    assert without < 0.9 < 88 / 90 < with_levels


@pytest.mark.parametrize("given", ["all", [2], ["city"], [True], 1])
def test_categorical_features_that_name_no_column_are_refused(given):
    with pytest.raises(ValueError, match=r"categorical_features|names the column"):
        DecisionTreeRegressor(categorical_features=given).fit(pd.DataFrame(TOWNS), range(6))


def test_an_unseen_level_goes_as_a_missing_value_does():
    X, y = pd.DataFrame({"g": ["a", "a", "a", "b", None]}), [0, 0, 0, 1, 1]
    fitted = DecisionTreeClassifier(categorical_features=["g"]).fit(X, y)
    assert fitted.predict(pd.DataFrame({"g": ["new", None, "a"]})).tolist() == [1, 1, 0]


def test_from_dtype_leaves_a_table_of_numbers_alone():
    X, y, _ = sample("means")
    for table in (X, pd.DataFrame(X)):
        fitted = DecisionTreeRegressor(categorical_features="from_dtype").fit(table, y)
        assert (fitted.is_categorical_, fitted.tree_.n_leaves) == (None, 200)


@pytest.mark.parametrize(
    "params",
    [
        {"splitter": "random"},
        {"monotonic_cst": [1, 0, 0]},
    ],
)
def test_what_has_no_exact_meaning_here_is_refused_by_name(params):
    with pytest.raises(InputError, match=f"{next(iter(params))}=.* is not supported"):
        DecisionTreeRegressor(**params).fit(*sample("means"))


@pytest.mark.parametrize("estimator", [DecisionTreeClassifier, DecisionTreeRegressor])
@pytest.mark.parametrize(
    ("X", "y", "message"),
    [
        ([[0.0], [np.inf]], [0, 1], "infinity"),
        ([[0.0], [1.0]], [0, np.nan], "NaN"),
        ([[0.0], [1.0]], [0, 1, 1], "inconsistent numbers of samples"),
        ([[], []], [0, 1], "0 feature"),
    ],
)
def test_bad_arrays_are_refused_in_scikit_learns_words(estimator, X, y, message):
    with pytest.raises(ValueError, match=message):
        estimator().fit(np.array(X), np.array(y))


def test_a_fit_to_an_array_forgets_the_frame_of_the_last_fit():
    X, y, _ = sample("means")
    fitted = DecisionTreeRegressor().fit(pd.DataFrame(X).add_prefix("c"), y).fit(X[:, :2], y)
    assert (fitted.n_features_in_, hasattr(fitted, "feature_names_in_")) == (2, False)
