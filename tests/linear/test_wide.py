"""Fits that are made straight from their rows: wide tables, several targets, sparse matrices."""

import pickle
from fractions import Fraction

import numpy as np
import pytest
from scipy import sparse
from sklearn import linear_model

from reference import Accumulator, CollinearityWarning, InputError, fit_linear
from reference.exact import refinement
from reference.linear import targets
from reference.linear.engine import kept_rows, row_solution
from reference.models import load, save
from reference.sklearn import LinearRegression, Ridge, linear
from tests.linear.problems import noisy
from tests.linear.tables import spectra

pytestmark = pytest.mark.filterwarnings("ignore::reference.CollinearityWarning")


def exact_slopes(X, y, ridge):
    """Xᵀa for (XXᵀ + λI)a = y, by Cramer's rule on two rows, with no intercept."""
    u, v = ([*map(Fraction, row)] for row in X.tolist())
    a, b, d = (sum(map(Fraction.__mul__, *pair)) for pair in ((u, u), (u, v), (v, v)))
    a, d, (s, t) = a + ridge, d + ridge, map(Fraction, y)
    return [
        ((d * s - b * t) * p + (a * t - b * s) * q) / (a * d - b * b)
        for p, q in zip(u, v, strict=True)
    ]


@pytest.mark.parametrize("ridge", [0, Fraction(1, 3)])
def test_thousands_of_columns_are_exact(ridge):
    X, y = noisy(2, 2_500)
    fit = fit_linear(X, y, intercept=False, ridge=ridge)
    assert fit.coef.tolist() == [*map(float, exact_slopes(X, y, ridge))]
    assert fit.rank == 2


def test_a_residual_that_is_trusted_too_soon_is_caught(monkeypatch):
    monkeypatch.setattr(refinement, "ERROR_FACTOR", 0)
    X, y = noisy(2, 2_500)
    assert fit_linear(X, y, intercept=False).coef.tolist() != [*map(float, exact_slopes(X, y, 0))]


def test_zeros_and_ties_among_thousands_of_columns():
    X = np.zeros((2, 2_500))
    X[:, :3] = [[1, 1, 0], [0, 0, 1]]
    assert fit_linear(X, [3, 0], intercept=False).coef[:4].tolist() == [1.5, 1.5, 0, 0]
    fit = fit_linear(np.tile([[1.0], [2.0]], 2_500), [1, 3 * 2**-53])
    assert fit.predict(np.full((1, 2_500), 1.5)).tolist() == [0.5 + 2**-52]


@pytest.mark.parametrize("ours", [LinearRegression(), Ridge(3)])
def test_twenty_thousand_columns_with_weights_and_a_repeated_row(ours):
    (X, y), new = noisy(12, 20_000), noisy(3, 20_000, seed=1)[0]
    X[-1], w = X[0], np.arange(1, 13)
    peer = getattr(linear_model, type(ours).__name__)(**ours.get_params()).fit(X, y, w)
    assert ours.fit(X, y, w).coef_ == pytest.approx(peer.coef_, rel=1e-6, abs=1e-12)
    assert ours.predict(new) == pytest.approx(peer.predict(new))
    assert ours.model_.rank == 11


def test_a_fit_past_the_limit_travels_with_its_rows(tmp_path):
    (X, y), new = noisy(5, 2_100), noisy(3, 2_100, seed=1)[0]
    save(fit := fit_linear(X, y, ridge=2), tmp_path / "model.json")
    shuffled = fit_linear(X[::-1], y[::-1], ridge=2)
    for other in (load(tmp_path / "model.json"), pickle.loads(pickle.dumps(fit)), shuffled):
        assert other == fit != fit_linear(X, -y, ridge=2)
        assert other.predict(new).tolist() == fit.predict(new).tolist()
    with pytest.raises(InputError, match="2,100 terms, past the limit"):
        fit.summary()


def test_past_the_limit_chunks_are_refused():
    with pytest.raises(InputError, match="2,100 terms, past the limit"):
        Accumulator().add(*noisy(5, 2_100))


def test_thousands_of_copies_of_a_column_share_its_slope():
    fit = fit_linear(np.tile([[1.0], [3.0]], 9_000), [1, 2], intercept=False)
    assert {*fit.coef.tolist()} == {float(Fraction(7, 10 * 9_000))}


def test_a_residual_whose_square_underflows_is_not_taken_for_zero():
    X, share = np.array([[1.0, 0, 0, 2], [1, 0, 0, 2], [0, 1, 2, 0]]), Fraction(1e-200)
    fit = fit_linear(X, [0, 1, 0], [1, 1e-200, 1], intercept=False)
    assert fit.coef[0] == float(share / (1 + share) / 5)


def figures(fit, rows):
    return (
        fit.coef[:9].tolist(),
        fit.intercept,
        fit.rank,
        fit.rss,
        fit.r_squared,
        [*fit.predict(rows)],
    )


@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("ridge", [0, 1e-30, 2])
@pytest.mark.parametrize(
    "kind", ["free", "repeated", "sum", "mean", "zero", "times", "few columns"]
)
def test_past_the_limit_a_fit_is_that_of_the_sums(kind, ridge, intercept):
    """Columns of zeros take the table past the limit, and change nothing else."""
    X, (y, w) = np.rint(noisy(6, 9)[0] * 50) * 2, (noisy(6, 1)[1], [1, 2, 0.5, 3, 1, 0.1])
    X[5] = {"repeated": X[0], "sum": X[0] + X[1], "mean": (X[0] + X[1]) / 2, "zero": 0}.get(
        kind, X[5]
    )
    X[:, 0] *= 1e13 if kind == "times" else 1
    X[:, 3:] = X[:, :1] * np.arange(6) if kind == "few columns" else X[:, 3:]
    wide = np.pad(X, ((0, 0), (0, 2_000)))
    sums = Accumulator(intercept, ridge=ridge).add(X, y, weights=w).fit()
    assert figures(fit_linear(wide, y, w, intercept, ridge=ridge), wide) == figures(sums, X)


@pytest.mark.parametrize("write", [np.float64, np.float32, lambda X: X.round(6)])
def test_past_the_limit_an_averaged_row_counts_as_dependent(write, tmp_path):
    X, y = noisy(5, 2_100)
    X[-1], y = X[:3].mean(axis=0), y + 1e6
    peer = linear_model.LinearRegression().fit(X, y)
    save(fit := fit_linear(X := write(X), y), tmp_path / "model.json")
    assert (fit.rank, fit_linear(X, y, exact_rank=True).rank) == (4, 5)
    assert fit.coef == pytest.approx(peer.coef_, abs=1e-5 * abs(peer.coef_).max())
    assert fit.rss == pytest.approx((fit.residuals(X, y) ** 2).sum(), rel=1e-14)
    assert not fit._outside(fit._new_rows(X)).any()
    for other in (
        load(tmp_path / "model.json"),
        pickle.loads(pickle.dumps(fit)),
        fit_linear(X[::-1], y[::-1]),
    ):
        assert figures(other, X) == figures(fit, X)


@pytest.mark.parametrize(("write", "error"), [(np.float64, 1e-9), (np.float32, 1e-4)])
def test_past_the_limit_smooth_spectra_predict_new_ones(write, error):
    X, y = spectra(np.random.default_rng(0), 50, 2_100)
    fit = fit_linear(write(X[:40]), y[:40])
    assert fit.rank < 40
    assert fit.predict(write(X[40:])) == pytest.approx(y[40:], abs=error)


def test_past_the_limit_a_large_offset_makes_no_row_dependent():
    X, y = noisy(5, 2_100)
    assert fit_linear((X / X.std() + 1e6).round(1), y).rank == 5


def test_past_the_limit_a_large_table_that_floats_cannot_guide_is_refused(monkeypatch):
    monkeypatch.setattr(row_solution, "MAX_BALL_CELLS", 10_000)
    X, y = noisy(5, 2_100)
    X[:, 0] *= 1e18
    with pytest.raises(InputError, match="Scale the columns"):
        fit_linear(X, y)


@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("unit", [1, 1 / 4])
def test_products_of_dummies_are_fitted_from_the_rows(intercept, unit):
    """Two dummies differ in three rows, so their products with five columns are dependent."""
    (X, y), w = noisy(60, 5), 1 + np.arange(60) % 3
    X, first = np.rint(X * [1, 10, 100, 1e3, 1e4]) * unit, np.arange(60)[:, None] % 2
    X = np.hstack([X, first, first, X * first, X * (first ^ (np.arange(60)[:, None] < 3))])
    fit, sums = fit_linear(X, y, w, intercept), Accumulator(intercept).add(X, y, weights=w).fit()
    assert isinstance(fit.source, kept_rows.KeptRows)
    assert (fit.coef.tolist(), fit.rank) == (sums.coef.tolist(), sums.rank)
    assert fit._solver.shared_columns == sums._solver.shared_columns
    assert fit._outside(fit._new_rows(np.r_[X[:2], X[:1] + np.arange(17)])).tolist() == [0, 0, 1]


@pytest.mark.parametrize(("digits", "rank"), [(17, 4), (7, 3)])
def test_a_close_column_is_fitted_from_the_rows_unless_rounding_explains_it(digits, rank):
    X, y = noisy(30, 3)
    X[:, 2] = X[:, 0] + X[:, 1] + 1e-8 * X[:, 2]
    fit = fit_linear(np.char.mod(f"%.{digits}g", X).astype(float), y)
    assert (fit.rank, isinstance(fit.source, kept_rows.KeptRows)) == (rank, rank == 4)


@pytest.mark.parametrize("kind", [np.asarray, sparse.csr_matrix])
def test_an_estimator_knows_float32_for_rounded(kind):
    X, y = noisy(30, 2)
    X = np.c_[X, X.sum(axis=1)]
    for scale in (1, 1e12):
        model = LinearRegression().fit(kind(np.float32(X * scale)), y, np.arange(30))
        assert model.rank_ == 2


def test_only_new_rows_of_a_wide_table_draw_a_warning():
    X, y = noisy(6, 40)
    with pytest.warns(CollinearityWarning, match="more terms than rows"):
        fit = fit_linear(X[:5], y[:5])
    with pytest.warns(CollinearityWarning, match="^row 5: "):
        fit.predict([*X, X[:2].mean(axis=0)])


def test_a_fit_has_its_own_copy_and_pickles_a_tall_table_as_sums():
    X, y = noisy(3_000, 2)
    expected, fit = Accumulator().add(X, y).fit(), fit_linear(X, y)
    X[:], y[:] = 0, 0
    assert fit.summary() == expected.summary()
    assert len(pickle.dumps(fit)) < 3_000


@pytest.mark.parametrize(
    "model", [LinearRegression(), LinearRegression(positive=True), Ridge(np.array([1, 1, 2]))]
)
@pytest.mark.parametrize("shape", [(60, 4), (60, 30), (8, 20)])
def test_several_targets_have_the_bits_of_the_sums(model, shape, monkeypatch):
    (X, y), w = noisy(*shape), np.arange(shape[0]) % 3
    Y, new = np.c_[y, X[:, 0] * 2 + 1, -y * 1e-20], np.r_[X, X[:1] * 0 - 0.5]
    found = model.fit(X, Y, w).coef_.tolist(), model.predict(new).tolist()
    monkeypatch.setattr(kept_rows, "MAX_ROWS", 0)
    assert found == (model.fit(X, Y, w).coef_.tolist(), model.predict(new).tolist())


def test_a_wrong_guess_at_the_positive_slopes_is_not_taken(monkeypatch):
    X, y = noisy(60, 6)
    expected = linear_model.LinearRegression(positive=True).fit(X, y).coef_
    for guess in ([1.0] * 6, [0.0] * 6, (expected > 0) & (expected < expected.max())):
        monkeypatch.setattr(linear, "nnls", lambda *_, guess=guess: [np.array(guess)])
        assert LinearRegression(positive=True).fit(X, y).coef_ == pytest.approx(expected)


@pytest.mark.parametrize("model", [LinearRegression(), LinearRegression(positive=True), Ridge()])
def test_a_large_sparse_matrix_is_never_dense_whole(model, monkeypatch):
    (X, y), w = noisy(5_000, 3), np.arange(5_000) // 2_100
    X[X < 1] = 0
    expected = model.fit(X, y, w).predict(X).tolist()
    heights, toarray = [], sparse.csr_matrix.toarray
    monkeypatch.setattr(
        sparse.csr_matrix, "toarray", lambda m: heights.append(m.shape[0]) or toarray(m)
    )
    for module in (linear, targets):
        monkeypatch.setattr(module, "CHUNK_CELLS", 100)
    assert model.fit(given := sparse.csr_matrix(X), y, w).predict(given).tolist() == expected
    assert max(heights) < 2_500


@pytest.mark.parametrize("n_rows", [30, 3_000])
def test_large_whole_numbers_of_float32_count_as_rounded(n_rows):
    X, y = noisy(n_rows, 2)
    X = np.rint(np.c_[X, X.sum(axis=1)] * 1e10).astype(np.float32)
    X[0] = 0
    assert LinearRegression().fit(X, y).rank_ == 2
    assert Ridge().fit(X, y).model_.moments.rounding[0].bits == 24
