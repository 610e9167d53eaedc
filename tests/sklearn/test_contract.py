"""What scikit-learn asks of any estimator, and what its tools do with one."""

import pickle
import subprocess
import sys
from decimal import Decimal
from fractions import Fraction

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn import base, datasets, ensemble, linear_model, tree
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.utils.estimator_checks import (
    check_dataframe_column_names_consistency,
    check_estimator,
)

from reference import InputError
from reference.sklearn import (
    DecisionTreeClassifier,
    DecisionTreeRegressor,
    LinearRegression,
    Ridge,
    SGDRegressor,
)

KINDS = [LinearRegression, Ridge, SGDRegressor, DecisionTreeClassifier, DecisionTreeRegressor]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "estimator", [*(kind() for kind in KINDS), LinearRegression(positive=True)], ids=repr
)
def test_check_estimator(estimator):
    results = check_estimator(estimator)
    assert sum(result["status"] == "passed" for result in results) > 40
    check_dataframe_column_names_consistency(type(estimator).__name__, estimator)


@pytest.mark.parametrize(
    ("ours", "theirs", "grid"),
    [
        (LinearRegression, linear_model.LinearRegression, {"positive": [False, True]}),
        (DecisionTreeRegressor, tree.DecisionTreeRegressor, {"max_depth": [1, 2]}),
        (
            SGDRegressor,
            linear_model.SGDRegressor,
            {"alpha": [0.01, 1.0], "shuffle": [False], "max_iter": [3], "tol": [None]},
        ),
    ],
)
def test_a_search_over_a_pipeline_scores_as_with_scikit_learn(ours, theirs, grid):
    X, y = datasets.make_regression(120, 4, noise=20, random_state=0)
    grid = {f"{ours.__name__.lower()}__{name}": values for name, values in grid.items()}
    found, expected = (
        GridSearchCV(make_pipeline(StandardScaler(), kind()), grid, cv=3, error_score="raise")
        .fit(X, y)
        .cv_results_["mean_test_score"]
        for kind in (ours, theirs)
    )
    assert found == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize("kind", [ensemble.AdaBoostClassifier, ensemble.BaggingClassifier])
def test_ensembles_predict_as_with_scikit_learn(kind):
    X, y = datasets.make_classification(200, 5, random_state=1)
    found, expected = (
        kind(stump(max_depth=1), n_estimators=5, random_state=0).fit(X, y).predict_proba(X)
        for stump in (DecisionTreeClassifier, tree.DecisionTreeClassifier)
    )
    assert found == pytest.approx(expected)


def test_one_hot_columns_give_each_group_its_mean():
    pipeline = make_pipeline(OneHotEncoder(), LinearRegression())
    pipeline.fit([["a"], ["a"], ["b"], ["c"]], [0, 1, 3, 7])
    assert pipeline.predict([["a"], ["b"], ["c"]]).tolist() == [0.5, 3, 7]


BIG = [2**60, 2**60 + 1, 2**60 + 2]


@pytest.mark.parametrize(
    "X",
    [
        [[x, 0.5] for x in BIG],
        np.array([[x, 0] for x in BIG]),
        pd.DataFrame({"a": BIG, "b": 0.5}),
        pl.DataFrame({"a": BIG, "b": 0.5}),
        [[1 + Fraction(k, 10**30), 0] for k in range(3)],
        [[Decimal(f"1.0000000000000000000{k}"), 0] for k in range(3)],
    ],
    ids=["lists", "array", "pandas", "polars", "fractions", "decimals"],
)
@pytest.mark.parametrize("kind", [LinearRegression, DecisionTreeClassifier, DecisionTreeRegressor])
@pytest.mark.filterwarnings("ignore::reference.CollinearityWarning")
def test_values_that_floats_would_merge_stay_apart(kind, X):
    assert kind().fit(X, [0, 1, 2]).predict(X).tolist() == [0, 1, 2]


def test_the_target_keeps_its_digits():
    assert LinearRegression().fit([[0], [1], [2]], BIG).coef_.tolist() == [1]
    assert DecisionTreeRegressor().fit([[0], [1], [2]], BIG).get_n_leaves() == 3


def test_categorical_numbers_are_quantities_as_in_scikit_learn():
    X = pd.DataFrame({"a": pd.Categorical([1, 2, 4]), "b": ["0", "0", "0"]})
    assert LinearRegression().fit(X, [2, 4, 8]).coef_.tolist() == [2, 0]


@pytest.mark.parametrize("kind", KINDS)
def test_the_model_has_the_frames_names_and_survives_pickling(kind):
    X = pd.DataFrame({"größe": [0.0, 1.0, 2.0, 3.0]})
    fitted = kind().fit(X, [0, 0, 1, 1])
    assert "größe" in fitted.model_._repr_html_()
    assert kind.__name__ in fitted._repr_html_()
    assert np.array_equal(pickle.loads(pickle.dumps(fitted)).predict(X), fitted.predict(X))
    assert not hasattr(base.clone(fitted), "model_")


DATES = pd.Series(pd.date_range("2020-01-01", periods=4), name="day").dt.as_unit("us")


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    "form", [pd.DataFrame, lambda x: x.to_numpy()[:, None]], ids=["frame", "array"]
)
def test_dates_in_another_unit_are_refused(kind, form):
    fitted = kind().fit(form(DATES), [0, 1, 2, 3])
    assert fitted.predict(form(DATES)) == pytest.approx([0, 1, 2, 3], abs=1e-2)
    for other in (DATES.dt.as_unit("s"), DATES.astype("int64"), DATES - DATES[0]):
        with pytest.raises(InputError, match="in the fit it counted us since 1970"):
            fitted.predict(form(other))


def test_a_missing_date_is_a_gap():
    X = pd.DataFrame(DATES.where(DATES[0] < DATES))
    with pytest.raises(InputError, match="row 0 is missing"):
        LinearRegression().fit(X, [0, 1, 2, 3])
    assert DecisionTreeRegressor().fit(X, [9, 0, 9, 9]).get_n_leaves() == 2


def test_rows_go_by_position_as_in_scikit_learn_and_a_dask_shuffle_is_refused():
    frame = pd.DataFrame({"x": [3, 1, 2], "y": [1, 2, 3]})
    assert LinearRegression().fit(frame[["x"]].sort_values("x"), frame.y).coef_.tolist() == [1]
    shuffled = dd.from_pandas(frame, npartitions=2).shuffle("x", shuffle_method="disk")
    with pytest.raises(InputError, match="Dask shuffle"):
        LinearRegression().fit(shuffled[["x"]], shuffled.y)


@pytest.mark.parametrize(
    "model", [DecisionTreeRegressor(criterion="absolute_error"), SGDRegressor()]
)
def test_a_sparse_matrix_too_large_to_make_dense_is_refused(model):
    with pytest.raises(InputError, match=r"100,000 × 100,000 .*past the limit"):
        model.fit(sparse.eye(10**5), np.zeros(10**5))


@pytest.mark.parametrize(
    ("absent", "line", "extra"),
    [
        ("sklearn", "import reference.sklearn", "sklearn"),
        ("matplotlib", "from reference.plot import to_dot, draw_tree", "plot"),
    ],
)
def test_a_missing_extra_says_what_to_install(absent, line, extra):
    script = f"import sys; sys.modules[{absent!r}] = None; {line}"
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert f'pip install ".[{extra}]"' in run.stderr.splitlines()[-1]
