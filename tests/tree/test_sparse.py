"""A sparse matrix gives the tree of its dense copy, and is not made dense."""

import tracemalloc

import numpy as np
import pytest
from scipy import sparse

from reference import InputError, cross_validate, fit_classification_tree, fit_regression_tree
from reference.sklearn import DecisionTreeClassifier
from tests.tree.problems import CRITERIA, agrees, fit


def table(seed):
    """Columns that are empty, full and in between, with negative values and repeats."""
    rng = np.random.default_rng(seed)
    X = rng.integers(-2, 4, size=(24, 6)) / 3 * (rng.random((24, 6)) < [0, 0.1, 0.2, 0.3, 0.6, 1])
    X[:, -1] += X[:, -1] == 0
    return X[:, rng.permutation(6)], rng.integers(1, 4, size=24), rng


@pytest.mark.parametrize("criterion", CRITERIA)
def test_equals_the_dense_tree(criterion, effort):
    for seed in range(12 * effort):
        X, y, rng = table(seed)
        options = [
            {},
            {"weights": rng.random(24) * (np.arange(24) > 2)},
            {"min_samples_leaf": 3, "max_features": 2},
            {"max_features": 1, "missing": "best_side"},
            {"surrogates": True},
            {"decimals": True},
        ][seed % 6]
        X[0, 0] = np.nan if seed % 5 == 4 else X[0, 0]
        kind = [sparse.csr_array, sparse.csc_matrix, sparse.coo_array][seed % 3]
        tree, new = fit(kind(X), y, criterion, **options), table(seed + 1)[0]
        assert tree == fit(X, y, criterion, **options), seed
        assert tree.apply(kind(new)).tolist() == tree.apply(new).tolist()
    assert agrees(X, y, criterion, **options)


def test_stored_zeros_and_repeats_mean_their_sum():
    X = sparse.coo_array(([1.0, -1.0, 0.0, 2.0, 3.0], ([0, 0, 1, 2, 2], [0] * 5)), shape=(3, 1))
    assert fit_regression_tree(X, [0, 1, 9]).nodes[0].threshold == 2.5
    assert X.nnz == 5


def test_it_is_cross_validated_as_its_dense_copy():
    X, y, _ = table(0)
    tables = (
        cross_validate(fit_classification_tree(x, y), x, y).table for x in (X, sparse.csr_array(X))
    )
    assert next(tables) == next(tables)


def test_a_matrix_of_a_billion_cells_is_fitted_in_little_memory():
    rows = np.arange(20_000)
    X = sparse.csr_array((rows + 1.0, (rows, np.where(rows % 2, rows, 0))), shape=(20_000, 50_000))
    tracemalloc.start()
    fitted = DecisionTreeClassifier().fit(X, rows % 2)
    assert (fitted.get_n_leaves(), fitted.score(X, rows % 2)) == (2, 1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10**8
    with pytest.raises(InputError, match="with these options a sparse X is made dense"):
        fit_regression_tree(X, rows, criterion="absolute_error")


@pytest.mark.parametrize("cell", [np.inf, 2**53 + 1, 1j])
def test_what_floats_cannot_hold_is_refused(cell):
    with pytest.raises(InputError, match="a sparse X"):
        fit_regression_tree(sparse.csr_array([[cell], [0]]), [0, 1])
