"""One fitted model on its user's data, from the command and from pytest."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from sklearn.datasets import load_diabetes, load_iris
from sklearn.linear_model import Lasso, LinearRegression, Ridge
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from reference import InputError
from reference.oracle import (
    Conventions,
    assert_estimator,
    assert_linear,
    assert_passes,
    assert_tree,
    check,
)
from tests.oracle.subjects import FAULTY, SOUND

STEPS = "x,y\n0,0\n1,0\n2,10\n3,12\n"
CLASSES = "x,y\n0,0\n1,0\n2,1\n3,1\n4,1\n5,9\n"


def stump(threshold, left, right):
    root = {"feature": 0, "threshold": threshold, "left": 1, "right": 2}
    return {"nodes": [root, {"value": left}, {"value": right}]}


@pytest.fixture
def audit(exactfit):
    def run(table, answer, *options):
        Path("rows.csv").write_text(table)
        Path("answer.json").write_text(json.dumps(answer, indent=2))
        return exactfit("audit", "rows.csv", "--target", "y", "answer.json", *options)

    return run


@pytest.mark.parametrize(
    ("table", "answer", "options", "verdict", "cause"),
    [
        (STEPS, {"coef": [4.6], "intercept": -1.4}, [], "exact", ""),
        (STEPS, {"coef": [4.61], "intercept": -1.4}, [], "wrong", "expected coef[0] = 4.6,"),
        (STEPS, {"coef": [4]}, [], "exact", ""),
        (STEPS, {"coef": [4], "intercept": 0}, [], "wrong", "pass --no-intercept"),
        (STEPS, {"predictions": [0, 4, 8, 12]}, ["--no-intercept"], "exact", ""),
        (STEPS, stump(1.5, 0, 11), [], "exact", ""),
        (STEPS, stump(1.5, 0, 11), ["--max-depth", "2"], "wrong", "pass --min-samples-leaf 2"),
        (STEPS, stump(1.5, 0, 11) | {"params": {"max_depth": 2.0}}, [], "wrong", "got a leaf"),
        (STEPS, stump(2.5, 10 / 3, 12), [], "wrong", "expected x0 between 1.0 and 2.0"),
        (STEPS, {"predictions": [0, 0, 11, 11]}, ["--max-depth", "1"], "exact", ""),
        (STEPS, {"nodes": []}, [], "error", "is empty"),
        (CLASSES, stump(1.5, 0, 1), [], "exact", ""),
        (CLASSES, stump(1.5, 0, 1), ["--model", "regression_tree"], "wrong", "--criterion gini"),
        ("x,y\n0,b\n1,b\n2,a\n3,a\n", stump(1.5, 1, 0), [], "exact", ""),
        ("x,y,w\n1,1,3\n1,5,1\n", {"coef": [2]}, ["--weights", "w"], "exact", ""),
        # As decimals the slope is 3. As floats it is the float below.
        ("x,y\n0.1,0.3\n", {"coef": [0.3 / 0.1]}, [], "exact", ""),
        ("x,y\n0.1,0.3\n", {"coef": [3]}, [], "rounding", ""),
    ],
)
def test_audit(audit, table, answer, options, verdict, cause):
    status, output, _ = audit(table, answer, "--json", *options)
    found = json.loads(output)
    assert (found["verdict"], status) == (verdict, verdict in ("wrong", "error"))
    assert cause in found["message"]
    assert f"Verdict: {verdict}" in audit(table, answer, *options)[1]


@pytest.mark.parametrize(
    ("table", "answer", "cause"),
    [
        (STEPS, {"predictions": [0, 0, 11, 11]}, "pass --model"),
        (STEPS, stump(1.5, 0, 11) | {"params": {"max_depth": "deep"}}, "max_depth"),
        ("x,y\n1,2\n,3\n", {"coef": [1]}, "line 3"),
        ("x,y\n1e400,2\n2,3\n", {"coef": [1]}, "past the range of a float"),
        ("x,y\na,2\nb,3\na,1\n", {"nodes": [], "params": {"criterion": "x"}}, "criterion"),
    ],
)
def test_what_cannot_be_audited_is_named(audit, table, answer, cause):
    status, output, remarks = audit(table, answer)
    assert (status, output) == (2, "")
    assert cause in remarks


def test_levels_and_a_formula_are_judged_as_statsmodels_codes_them(exactfit):
    random = np.random.default_rng(0)
    data = pd.DataFrame({"g": np.repeat([*"cab"], 20), "x": random.uniform(1, 2, 60)})
    data = data.assign(y=random.uniform(1, 9, 60), firm=np.arange(60) // 20)
    data.to_csv("rows.csv", index=False)

    def audit(formula, *options, **errors):
        fit = smf.ols(formula, data).fit(**errors)
        reply = {"intercept": fit.params.iloc[0], "coef": [*fit.params.iloc[1:]]}
        Path("fit.json").write_text(json.dumps(reply | {"standard_errors": [*fit.bse]}))
        return exactfit("audit", "rows.csv", "fit.json", *options)

    status, _, remarks = audit("y ~ g + x", "--target", "y", "--exclude", "firm")
    assert (status, "x0 is 'g[b]', x1 is 'g[c]', x2 is 'x'" in remarks) == (0, True)
    assert audit("np.log(y) ~ g * x", "--formula", "log(y) ~ g * x")[0] == 0
    assert audit("y ~ g * x", "--formula", "log(y) ~ g * x")[0] == 1
    assert audit("y ~ g", "--formula", "y ~ g", "--require", "r_squared")[0] == 1
    assert audit("y ~ g", "--formula", "y ~ g", "--target", "y")[0] == 2


def test_a_tree_is_judged_on_nominal_features_of_many_levels():
    X, y = [[level] for level in range(40)], [9 * (level % 3 == 0) for level in range(40)]

    def tree(levels, left, right):
        root = {"feature": 0, "left_levels": levels, "left": 1, "right": 2}
        return [root, {"value": left}, {"value": right}]

    assert assert_tree(X, y, tree([*range(0, 40, 3)], 9, 0), nominal=[0]).verdict == "exact"
    with pytest.raises(AssertionError, match=r"wrong \(split\)"):
        assert_tree(X, y, tree([0], 9, 3), nominal=[0], max_depth=1)
    with pytest.raises(InputError, match="must be whole"):
        assert_tree([[0.5], [1]], [0, 1], predictions=[0, 1], nominal=[0])


def test_features_are_counted_in_the_order_that_is_shown(audit):
    status, _, remarks = audit("[bold]b,y,a\n1,2,0\n0,3,1\n", {"coef": [2, 3]})
    assert status == 0
    assert "x0 is '[bold]b', x1 is 'a'" in remarks


def test_the_trees_that_scikit_learn_grows_on_iris_differ_and_are_all_optimal():
    X, y = load_iris(return_X_y=True, as_frame=True)
    y = pd.Series(np.array(["setosa", "versicolor", "virginica"])[y])
    fits = [DecisionTreeClassifier(random_state=seed).fit(X, y) for seed in range(8)]
    assert len({fit.tree_.feature.tobytes() for fit in fits}) > 1
    assert {assert_estimator(fit, X, y).verdict for fit in fits} == {"exact"}


@pytest.mark.parametrize(
    "estimator",
    [
        LinearRegression(),
        LinearRegression(fit_intercept=False),
        Ridge(0.5),
        DecisionTreeRegressor(max_depth=4, min_samples_leaf=0.02, random_state=0),
        DecisionTreeRegressor(ccp_alpha=100, random_state=0),
    ],
)
def test_an_estimator_is_right_for_its_weights_and_wrong_without(estimator):
    X, y = load_diabetes(return_X_y=True)
    weights = 1 + np.arange(len(y)) % 3
    estimator.fit(X, y, weights)
    assert assert_estimator(estimator, X, y, weights=weights).passes()
    with pytest.raises(AssertionError, match=r"wrong .*expected"):
        assert_estimator(estimator, X, y)


def test_an_answer_in_float32_is_judged_in_float32_unless_conventions_are_given():
    X, y = np.float32([[1], [2], [4]]), np.float32([1, 3, 4])
    fit = LinearRegression().fit(X, y)
    coef, intercept = np.float32([13 / 14]), np.float32(0.5)
    assert assert_estimator(fit, X, y).verdict == "rounding"
    assert assert_linear(X, y, coef, intercept).verdict == "rounding"
    assert assert_linear(X, y, [*coef], intercept).verdict == "rounding"
    assert assert_tree(X * 0, y, predictions=np.float32([8 / 3] * 3)).verdict == "rounding"
    for refused in (
        lambda: assert_estimator(fit, X, y, conventions=Conventions()),
        lambda: assert_estimator(Lasso(0.01).fit(X, y), X, y),
        lambda: assert_linear(X, y, coef, intercept, conventions=Conventions()),
        lambda: assert_linear(X, y, coef.astype(float), 0.5),
        lambda: assert_linear(X, y, coef * 1.001, intercept),
    ):
        with pytest.raises(AssertionError, match="wrong"):
            refused()


def test_an_estimator_of_another_problem_is_wrong_or_refused():
    X, y = load_diabetes(return_X_y=True)
    with pytest.raises(AssertionError, match="wrong"):
        assert_estimator(Lasso(1e-3).fit(X, y), X, y)
    with pytest.raises(InputError, match="max_features"):
        assert_estimator(DecisionTreeRegressor(max_features=2).fit(X, y), X, y)


def test_assertions_fail_with_the_expected_and_the_actual():
    X, y = [[0], [1], [2], [3]], [0, 0, 10, 10]
    with pytest.raises(AssertionError, match=r"expected coef\[0\] = 4.0, got 4.1"):
        assert_linear(X, y, [4.1], -1)
    with pytest.raises(AssertionError, match=r"expected the mean 0.0, got 5.0"):
        assert_tree(X, y, predictions=[5] * 4)
    assert_passes(check(SOUND["sgd"], models=["sgd"]))
    with pytest.raises(AssertionError, match=r"FAILED: wrong \(iterates\)"):
        assert_passes(check(FAULTY["linear: sgd doubles the step"], models=["sgd"]))
