"""The linear estimators against scikit-learn's, and against exact answers."""

import warnings
from itertools import product

import numpy as np
import pandas as pd
import pytest
from sklearn import datasets, linear_model
from sklearn.decomposition import PCA
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import SplineTransformer

from reference import CollinearityWarning, ConvergenceError, InputError
from reference.sklearn import LinearRegression, Ridge, SGDRegressor

X, Y = datasets.make_regression(40, 4, n_targets=2, noise=30, bias=5, random_state=0)
X = X * [1, -1, 1, -1]
y = Y[:, 0]
WEIGHTS = np.random.default_rng(0).exponential(size=len(X))


@pytest.mark.parametrize(
    ("fit_intercept", "positive", "target", "weights"),
    list(product([True, False], [False, True], [y, Y, Y[:, :1]], [None, WEIGHTS, 2.0])),
)
def test_attributes_have_scikit_learns_values_and_shapes(fit_intercept, positive, target, weights):
    ours, theirs = (
        kind(fit_intercept=fit_intercept, positive=positive).fit(X, target, weights)
        for kind in (LinearRegression, linear_model.LinearRegression)
    )
    for name in ["coef_", "intercept_", *["rank_"] * (not positive)]:
        np.testing.assert_allclose(getattr(ours, name), getattr(theirs, name), 1e-9, strict=False)
        assert np.shape(getattr(ours, name)) == np.shape(getattr(theirs, name))
    np.testing.assert_allclose(ours.predict(X), theirs.predict(X), 1e-9, strict=True)


@pytest.mark.parametrize(
    ("fit_intercept", "target", "weights"),
    list(product([True, False], [y, Y, Y[:, :1]], [None, WEIGHTS])),
)
def test_ridge_has_scikit_learns_values_and_shapes(fit_intercept, target, weights):
    alpha = np.array([0.5, 30]) if target is Y else 7
    ours, theirs = (
        kind(alpha, fit_intercept=fit_intercept).fit(X, target, weights)
        for kind in (Ridge, linear_model.Ridge)
    )
    for name in ("coef_", "intercept_"):
        np.testing.assert_allclose(getattr(ours, name), getattr(theirs, name), 1e-9)
        assert np.shape(getattr(ours, name)) == np.shape(getattr(theirs, name))
    np.testing.assert_allclose(ours.predict(X), theirs.predict(X), 1e-9, strict=True)


@pytest.mark.parametrize("params", [{"positive": True}, {"alpha": np.ones(3)}, {"alpha": -1}])
def test_ridge_names_the_parameter_that_it_refuses(params):
    with pytest.raises(ValueError, match=next(iter(params))):
        Ridge(**params).fit(X, y)


def both_scores(step, X, y, **options):
    kinds = LinearRegression, linear_model.LinearRegression
    return [cross_val_score(make_pipeline(step, kind()), X, y, **options) for kind in kinds]


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_principal_components_that_are_noise_are_set_aside(dtype):
    X, y = datasets.load_digits(return_X_y=True)
    with pytest.warns(CollinearityWarning, match="rounding noise"):
        ours, theirs = both_scores(PCA(), X[:300].astype(dtype), y[:300], cv=3)
    assert ours == pytest.approx(theirs, abs=1e-3)


@pytest.mark.filterwarnings("ignore::reference.CollinearityWarning")
def test_a_spline_basis_scores_as_with_scikit_learn(shared):
    cars = pd.read_csv(shared / "data/rpart/mtcars.csv")
    splines = SplineTransformer(n_knots=3, degree=2)
    ours, theirs = both_scores(
        splines, cars[["wt", "hp"]], cars.mpg, scoring="neg_mean_squared_error"
    )
    assert ours == pytest.approx(theirs, rel=1e-6)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("scales", [(1e-9, 1e6), (20, 1e17), (1e-30, 1e-28)])
def test_a_small_column_that_is_no_noise_is_kept(scales):
    fitted = LinearRegression().fit(X[:, :2] * scales, X[:, 0] + X[:, 1])
    assert fitted.coef_ * scales == pytest.approx([1, 1])


def test_float32_shares_are_dependent():
    iris = datasets.load_iris().data.astype(np.float32)
    shares = iris[:, :3] / iris[:, :3].sum(axis=1, keepdims=True)
    with warnings.catch_warnings(action="ignore", category=CollinearityWarning):
        assert LinearRegression().fit(shares, iris[:, 3]).rank_ == 2


def test_a_quintic_is_recovered_to_the_bit():
    powers = np.arange(21.0)[:, None] ** np.arange(1, 6)
    fitted = LinearRegression().fit(powers, 1 + powers.sum(axis=1))
    assert (fitted.intercept_, *fitted.coef_) == (1,) * 6


def test_positive_reaches_the_least_error_of_any_subset_with_no_negative_slope(effort):
    for seed in range(40 * effort):
        generator = np.random.default_rng(seed)
        A = generator.integers(0, 4, size=(generator.integers(2, 8), 5)).astype(float)
        b = generator.integers(0, 9, size=len(A))
        errors = []
        for kept in product([0, 1], repeat=5):
            coef = np.linalg.lstsq(A * kept, b)[0]
            errors += [((A * kept @ coef - b) ** 2).sum()] * int(coef.min() > -1e-12)
        fitted = LinearRegression(positive=True, fit_intercept=False).fit(A, b)
        assert fitted.coef_.min() >= 0
        assert fitted.model_.rss == pytest.approx(min(errors), abs=1e-9)


@pytest.mark.parametrize("seed", range(6))
def test_positive_holds_for_columns_that_are_dependent_but_for_rounding(seed):
    generator = np.random.default_rng(seed)
    shares = generator.dirichlet([1, 1, 1], 30)
    target = shares @ [1, -2, 3] + generator.standard_normal(30) / 10
    ours, theirs = (
        kind(positive=True).fit(shares, target)
        for kind in (LinearRegression, linear_model.LinearRegression)
    )
    assert 0 <= ours.coef_.min() <= ours.coef_.max() < 10
    assert ours.score(shares, target) == pytest.approx(theirs.score(shares, target))


@pytest.mark.parametrize("kind", [LinearRegression, SGDRegressor])
def test_coefficients_that_the_caller_sets_are_used(kind):
    fitted = kind().fit([[0], [1]], [0, 1])
    fitted.coef_[0], fitted.intercept_ = 3, 1
    assert fitted.predict([[2]]).tolist() == [7]


@pytest.mark.skipif(not hasattr(LinearRegression(), "tol"), reason="tol came in scikit-learn 1.7")
def test_tol_is_refused_just_when_it_would_cut_the_solution():
    assert LinearRegression(tol=0.01).fit(X, y).rank_ == 4
    with pytest.raises(InputError, match=r"tol=0\.01"):
        LinearRegression(tol=0.01).fit(X * [1, 1, 1, 1e-3], y)


@pytest.mark.parametrize("fit_intercept", [True, False])
def test_sgd_reaches_the_least_error_on_raw_columns(fit_intercept):
    raw = X * [1e-3, 1, 1e3, 1e6]
    least = linear_model.LinearRegression(fit_intercept=fit_intercept).fit(X, y).predict(X)
    fitted = SGDRegressor(fit_intercept=fit_intercept, penalty=None, random_state=1).fit(raw, y)
    assert ((fitted.predict(raw) - y) ** 2).sum() <= 1.001 * ((least - y) ** 2).sum()


@pytest.mark.parametrize(
    "params",
    [
        {},
        {"tol": 1.0, "n_iter_no_change": 2},
        {"tol": None, "max_iter": 7, "penalty": "l2", "alpha": 0.5, "power_t": 0.5},
        {"learning_rate": "constant", "eta0": 0.02, "fit_intercept": False},
        {"learning_rate": "adaptive"},
    ],
    ids=str,
)
def test_sgd_follows_scikit_learns_schedules_and_stops_with_it(params, monkeypatch):
    monkeypatch.setattr("reference.sklearn.schedule.KEPT_STEPS", 16)
    monkeypatch.setattr("reference.sklearn.schedule.BLOCK_STEPS", 5)
    params = {"shuffle": False, "tol": 0.1, "penalty": None} | params
    ours, theirs = (kind(**params).fit(X, y) for kind in (SGDRegressor, linear_model.SGDRegressor))
    for name in ("coef_", "intercept_", "n_iter_", "t_"):
        np.testing.assert_allclose(getattr(ours, name), getattr(theirs, name), 1e-9, strict=True)


def test_sgd_takes_all_of_scikit_learns_defaults():
    params = linear_model.SGDRegressor().get_params()
    assert SGDRegressor(**params).get_params() == params


def test_sgd_resumes_as_scikit_learn_does():
    params = {"shuffle": False, "warm_start": True, "max_iter": 2, "tol": None}
    ours, theirs = (
        kind(**params).partial_fit(X[:9], y[:9]).partial_fit(X[9:], y[9:]).fit(X, y)
        for kind in (SGDRegressor, linear_model.SGDRegressor)
    )
    np.testing.assert_allclose(ours.predict(X), theirs.predict(X), 1e-9)


def test_sgd_shuffles_by_its_random_state():
    first, again, other = (
        SGDRegressor(tol=None, max_iter=1, random_state=seed).fit(X, y).coef_.tolist()
        for seed in (1, 1, 2)
    )
    assert first == again != other


@pytest.mark.parametrize("params", [{}, {"tol": 1e-3}])
def test_sgd_warns_when_it_runs_out_of_epochs(params):
    with pytest.warns(ConvergenceWarning, match="in 2 epochs"):
        assert SGDRegressor(max_iter=2, **params).fit(X, y).n_iter_ == 2


@pytest.mark.parametrize("method", ["fit", "partial_fit"])
@pytest.mark.parametrize("scale", [30, 1e100])
def test_sgd_never_returns_a_diverged_result(method, scale):
    with pytest.raises(ConvergenceError, match="diverged"):
        getattr(SGDRegressor(eta0=0.01, random_state=0), method)(X * scale, y)


@pytest.mark.parametrize(
    "params",
    [
        {"loss": "huber"},
        {"penalty": "l1"},
        {"learning_rate": "optimal"},
        {"eta0": 0},
        {"average": True},
        {"tol": -1},
    ],
)
def test_sgd_names_the_parameter_that_it_refuses(params):
    with pytest.raises(ValueError, match=next(iter(params))):
        SGDRegressor(**params).fit(X, y)
