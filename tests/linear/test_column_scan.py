"""The engine's scan of a long column finds the rounding that `plain` finds cell by cell."""

from decimal import Decimal
from functools import reduce
from operator import or_

import numpy as np
import pytest

from reference.data.inputs import as_table
from reference.linear.engine import input_rounding
from reference.plain.options.input_rounding import rounding_of
from tests.linear.problems import EXTREME, ORDINARY, column, spaced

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
        table = as_table(spaced(cells[:, None]) if seed % 3 == 0 else cells[:, None])
        assert input_rounding.table_rounding(table) == (expected,), seed


def test_the_scan_of_a_column_misses_no_cell(monkeypatch, effort):
    check_scans(300 * effort)
    monkeypatch.setattr(input_rounding, "_is_decimal", lambda values, _: values == values)
    with pytest.raises(AssertionError):
        check_scans(300)
