"""The absolute error, the Poisson deviance and the best side: peers, examples, limits."""

import numpy as np
import pytest
from sklearn.tree import DecisionTreeRegressor

from reference import InputError, fit_classification_tree, fit_regression_tree
from tests.sklearn.test_trees import skip_before_1_9
from tests.tree.problems import agrees, fit


@pytest.mark.parametrize("criterion", ["squared_error", "absolute_error", "poisson"])
@pytest.mark.parametrize("missing", [False, True])
def test_agrees_with_scikit_learn(criterion, missing, effort):
    """Continuous weights and large leaves leave nothing to ties, and float32 holds the features."""
    skip_before_1_9(missing or criterion == "absolute_error", "grows other trees in these cases")
    for seed in range(3 * effort):
        rng = np.random.default_rng(seed)
        X = rng.integers(2**16, size=(400, 4)) / 2**16
        y = rng.gamma(1 + 4 * X[:, 0] * X[:, 1]) * (rng.random(400) < 0.9)
        X[(rng.random(X.shape) < 0.3 * (y > 1)[:, None] + 0.05) & missing] = np.nan
        weights = rng.uniform(0.5, 2, 400)
        options = {"criterion": criterion, "max_depth": 3, "min_samples_leaf": 15}
        ours = fit_regression_tree(X, y, weights, missing="best_side", **options)
        theirs = DecisionTreeRegressor(random_state=0, **options).fit(X, y, weights)
        assert ours.n_leaves == theirs.get_n_leaves() > 4
        assert ours.predict(X) == pytest.approx(theirs.predict(X), rel=1e-12), seed


def test_a_tied_median_is_the_midpoint_and_weights_move_it():
    def median(weights):
        tree = fit_regression_tree([[0]] * 4, [1, 2, 4, 90], weights, criterion="absolute_error")
        return tree.nodes[0].value

    assert [*map(median, ([1, 1, 1, 1], [1, 1, 1, 3], [1, 1, 1, 4], [3, 1, 1, 0]))] == [
        3,
        47,
        90,
        1,
    ]


def test_no_poisson_leaf_predicts_zero():
    tree = fit_regression_tree([[x] for x in range(6)], [0, 0, 0, 4, 6, 0], criterion="poisson")
    assert tree.predict([[x] for x in range(6)]).tolist() == [1, 1, 1, 1, 3, 3]


@pytest.mark.parametrize("tiny", [5e-324, 1e-30])
def test_a_count_too_small_for_the_floats_still_allows_a_poisson_split(tiny):
    tree = fit_regression_tree([[0], [1]], [tiny, 1e300], criterion="poisson")
    assert tree.predict([[0], [1]]).tolist() == [tiny, 1e300]


@pytest.mark.parametrize(
    ("y", "side"), [("aabbaa", [0, 0, 1, 1]), ("aabbbb", [0, 0, 1, 1]), ("aaaabb", [0, 0, 0, 0])]
)
def test_gaps_go_left_or_right_or_alone(y, side):
    X = [[1], [2], [3], [4], [None], [None]]
    tree = fit_classification_tree(X, [*y], missing="best_side")
    assert (tree.n_leaves, "".join(tree.predict(X))) == (2, y)
    assert (tree.apply(X[:4]) - 1).tolist() == side


def test_a_node_draws_until_some_feature_can_split():
    X = np.zeros((8, 50))
    X[:, 37] = range(8)
    for seed in range(3):
        assert fit_regression_tree(X, range(8), max_features=1, seed=seed).n_leaves == 8


@pytest.mark.parametrize(
    "options",
    [
        {"priors": [0.3, 0.1], "costs": [[0, 1], [3, 0]]},
        {"priors": [1, 3], "costs": [[0, 0.3], [0.1, 0]]},
    ],
)
@pytest.mark.parametrize(("decimals", "label"), [(True, "a"), (False, "b")])
def test_decimals_reach_priors_and_costs(options, decimals, label):
    """In decimals 3 · 0.1 ties with 0.3, and the first class wins. In binary it is greater."""
    given = [[0], [0]], ["a", "b"], "gini"
    assert fit(*given, decimals=decimals, **options).nodes[0].value == label
    assert agrees(*given, decimals=decimals, **options)


def test_a_poisson_leaf_with_rows_to_spare_says_that_it_lacks_counts():
    root = fit_regression_tree([[x] for x in range(9)], [1] + [0] * 8, criterion="poisson").nodes[0]
    assert root.reason == "no split leaves enough rows and a positive y"


@pytest.mark.parametrize("criterion", ["squared_error", "absolute_error", "poisson"])
def test_a_bad_allowed_variance_is_called_by_its_name(criterion):
    with pytest.raises(InputError, match="allowed_variance"):
        fit_regression_tree([[0], [1]], [1, 2], criterion=criterion, allowed_variance=-1)


@pytest.mark.parametrize(
    ("criterion", "y", "options", "message"),
    [
        ("poisson", [1, -1], {}, "negative"),
        ("poisson", [0, 0], {}, "not positive"),
        ("poisson", [1, 0], {"weights": [0, 1]}, "not positive"),
        ("poisson", [1, 2], {"branches": 3}, "branches must be 2"),
        ("absolute_error", [1, 2], {"branches": 3}, "branches must be 2"),
        ("gini", [1, 2], {"branches": 3, "missing": "best_side"}, "branches must be 2"),
        ("gini", [1, 2], {"surrogates": True, "missing": "best_side"}, "no surrogates"),
        ("gini", [1, 2], {"min_weight_share": 0.1, "nominal": [0]}, "nominal"),
        ("gini", [1, 2], {"min_weight_share": 0.6}, "at most 0.5"),
        ("gini", [1, 2], {"max_features": 0}, "max_features"),
        ("gini", [1, 2], {"seed": 2**32}, "seed"),
    ],
)
def test_refusals(criterion, y, options, message):
    with pytest.raises(InputError, match=message):
        fit([[0], [1]], y, criterion, **options)
