"""Chunks and merges give the fit of all the rows at once."""

import pickle

import numpy as np
import pandas as pd
import pytest

from reference import Accumulator, InputError, fit_linear
from tests.linear.problems import noisy, regression

pytestmark = pytest.mark.filterwarnings("ignore::reference.CollinearityWarning")


def test_any_chunking_and_order_of_merging(effort):
    for seed in range(30 * effort):
        problem, generator = regression(seed, rows=600, columns=3), np.random.default_rng(seed)
        X, y, weights, intercept, degree = problem.values()
        cuts = np.sort(generator.integers(0, len(y), 4))
        parts = [Accumulator(intercept, degree) for _ in range(3)]
        for rows in np.split(generator.permutation(len(y)), cuts):
            chunk = X[rows], y[rows], None if weights is None else weights[rows]
            parts[generator.integers(3)].add(*chunk)
        merged = (parts[2] + pickle.loads(pickle.dumps(parts[0] + parts[1]))).fit()
        whole = fit_linear(**problem)
        assert (merged, merged.log_likelihood) == (whole, whole.log_likelihood), seed


def test_levels_and_columns_are_matched_across_chunks():
    frame = pd.DataFrame({"x": [1, 2, 4, 3, 8, 1], "g": [*"ccbaba"], "y": [3, 1, 4, 1, 5, 9]})
    total = Accumulator(drop_missing=True).add(pd.DataFrame({"x": [1], "g": [None]}), [1])
    total.add(frame[["x", "g"]][:2], frame.y[:2]).add(frame[["g", "x"]][2:], frame.y[2:])
    assert total.fit() == fit_linear(frame[["x", "g"]], frame.y)


def test_its_size_does_not_grow_with_the_rows():
    X, y = noisy(200, 3)
    total = Accumulator().add(X, y, np.abs(y))
    size = len(pickle.dumps(total))
    for _ in range(20):
        total += total
    assert total.n_rows == 200 << 20
    assert len(pickle.dumps(total)) < size + 100
    assert total.fit().exact.coef == fit_linear(X, y, np.abs(y)).exact.coef


def test_merging_and_fitting_change_neither_side():
    first, second = Accumulator().add([[1], [2]], [1, 2]), Accumulator().add([[4]], [3])
    earlier = first.fit()
    assert ((first + second).n_rows, first.n_rows, second.n_rows) == (3, 2, 1)
    first.add([[9]], [0])
    assert earlier.coef.tolist() == [1]


@pytest.mark.parametrize(
    ("chunk", "message"),
    [
        ({"a": [np.nan]}, "column 'a', row 0 is missing"),
        ({"b": [1]}, "column 'a' is not in every chunk"),
        ({"a": ["text"]}, "quantitative in one chunk and nominal in another"),
    ],
)
def test_a_refused_chunk_loses_nothing(chunk, message):
    total = Accumulator().add(pd.DataFrame({"a": [1, 2, 4]}), [1, 2, 3])
    before = total.fit()
    with pytest.raises(InputError, match=message):
        total.add(pd.DataFrame(chunk), [1])
    assert total.fit() == before


def test_no_rows_and_unlike_options_are_refused():
    with pytest.raises(InputError, match="no rows"):
        Accumulator().fit()
    with pytest.raises(InputError, match="differ in degree"):
        Accumulator() + Accumulator(degree=2)
