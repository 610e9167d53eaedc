"""The engine gives what `reference.plain.options.least_squares` states, under every option."""

import inspect
import warnings
from decimal import Decimal
from functools import reduce
from operator import or_

import numpy as np
import pytest

from reference import Accumulator, fit_linear
from reference.data.inputs import as_table
from reference.exact import definite, digit_products
from reference.linear.engine import blocks, gram_matrix, input_rounding, near_rank
from reference.plain.options.input_rounding import rounding_of
from reference.plain.options.least_squares import least_squares
from tests.linear.brute import nearest
from tests.linear.problems import EXTREME, ORDINARY, awkward, column

pytestmark = pytest.mark.filterwarnings("ignore::reference.CollinearityWarning")


def check(seed):
    """Compare one problem's fits, and say whether a column was replaced."""
    problem = awkward(seed)
    fit, truth = fit_linear(**problem), least_squares(**problem)
    names = ["(Intercept)"] * fit.has_intercept + [*fit.terms]
    assert [fit.exact.intercept] * fit.has_intercept + [*fit.exact.coef] == truth.coef, seed
    assert [fit.intercept] * fit.has_intercept + [*fit.coef] == [*map(nearest, truth.coef)], seed
    assert (fit.rank, fit.exact.rss, fit.rss) == (truth.rank, truth.rss, nearest(truth.rss)), seed
    assert [*fit.rounded_terms] == [names[j] for j in truth.rounded_columns], seed
    assert fit._solution.spans_constant == truth.spans_constant, seed
    if not problem["ridge"]:
        assert {*names} - {*fit.inestimable} == {names[j] for j in truth.estimable}, seed
    X, y, weights = (problem.pop(name) for name in ("X", "y", "weights"))
    rows = [row for k, row in enumerate(X) if weights is None or weights[k]]
    as_given = least_squares(X, y, weights, **problem | {"exact_rank": True}).rows
    with warnings.catch_warnings(action="error"):  # The fitted rows keep every dependence.
        assert fit.predict(rows).tolist() == [*map(nearest, truth.predict(as_given))], seed
    total = Accumulator(**problem)
    for part in (slice(1, None, 2), slice(None, None, 2)):
        total.add(X[part], y[part], weights and weights[part])
    assert total.fit() == fit, seed
    return bool(truth.rounded_columns)


@pytest.fixture(params=["small", "large"])
def first_seed(request, monkeypatch):
    """Small inputs go their own way, and then the way of long, wide and many-levelled ones."""
    if request.param == "small":
        return 0
    monkeypatch.setattr(blocks, "FEW_ROWS", 0)
    monkeypatch.setattr(gram_matrix, "FEW_LEVELS", 0)
    monkeypatch.setattr(definite, "_ELIMINATION_SIZE", 0)
    monkeypatch.setattr(digit_products, "MANY_COLUMNS", 2)
    return 10**6


def test_every_option(first_seed, effort):
    assert sum(map(check, range(first_seed, first_seed + 60 * effort))) >= 4 * effort


def test_the_problems_vary_every_option():
    stated = {*inspect.signature(least_squares).parameters} - {"float_bits"}
    for option in stated:
        assert len({repr(awkward(seed)[option]) for seed in range(60)}) > 1, option


def test_the_problems_catch_columns_cleared_on_trust(monkeypatch):
    monkeypatch.setattr(near_rank.NearRank, "_is_clear", lambda *_, **__: True)
    with pytest.raises(AssertionError):
        sum(map(check, range(60)))


WRITTEN = [
    lambda values, digits: values,
    lambda values, digits: values.astype(np.float32).astype(float),
    lambda values, digits: values.astype(np.float32),
    lambda values, digits: values.astype(np.float32).astype(str).astype(float),
    lambda values, digits: np.array([float(f"{x:.{digits}g}") for x in values]),
    lambda values, digits: np.array([float(f"{x:.{digits}f}") for x in values]),
    lambda values, digits: np.array([Decimal(f"{x:.{digits // 2}f}") for x in values]),
]


def check_scans(count):
    """Columns of one form, in which one late cell has another."""
    for seed in range(count):
        generator = np.random.default_rng(seed)
        with np.errstate(over="ignore"):
            values = column(generator, 60, ORDINARY + EXTREME[3:4]) * 10.0 ** (seed % 5 - 2)
            write, digits = WRITTEN[seed % len(WRITTEN)], generator.integers(1, 17)
            cells, other = write(values, digits), write(values * 9.9, digits + seed % 2)
        cells[-1 - seed % 40] = other[0]
        bits = 24 if cells.dtype == np.float32 else 53
        expected = reduce(or_, (rounding_of(cell, bits) for cell in cells.tolist()))
        assert input_rounding.table_rounding(as_table(cells[:, None])) == (expected,), seed


def test_the_scan_of_a_column_misses_no_cell(monkeypatch, effort):
    monkeypatch.setattr(input_rounding, "_BLOCK_ROWS", 16)
    check_scans(300 * effort)
    monkeypatch.setattr(input_rounding, "_is_decimal", lambda values, _: values == values)
    with pytest.raises(AssertionError):
        check_scans(300)
