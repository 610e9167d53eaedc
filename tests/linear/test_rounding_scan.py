"""The scan of a whole matrix gives each column the record that its cells give one by one."""

from functools import reduce
from operator import or_

import numpy as np
import pytest

from reference.data.inputs import as_table
from reference.linear.engine import input_rounding
from reference.plain.options.input_rounding import rounding_of
from tests.linear.problems import SEVERAL_BLOCKS, spaced


def written(generator, rows):
    """Decimals of one length and place, and one that is longer, higher, lower or not short."""
    digits, place = generator.integers(1, 16), generator.integers(-25, 5)
    whole = generator.integers(-(10**digits), 10**digits, rows) // generator.choice([1, 1, 20])
    cells = [f"{number}e{place}" for number in whole]
    odd = generator.integers(10 ** (digits - 1), 10**digits) * generator.choice([-1, 1])
    others = [f"{odd}1e{place}", f"{odd}e{place + 1}", f"{odd}1e{place - 1}", f"{odd}e{place}"]
    cells[generator.integers(rows)] = generator.choice([*others, "1e300", "5e-324", "0"])
    return [*map(float, cells)]


def check_matrices(count):
    for seed in range(count):
        generator = np.random.default_rng(seed)
        columns = [written(generator, 50) for _ in range(4)]
        expected = tuple(reduce(or_, map(rounding_of, cells)) for cells in columns)
        table = as_table(spaced(np.array(columns).T))
        assert input_rounding.table_rounding(table) == expected, seed


def test_the_scan_of_a_matrix_misses_no_cell(monkeypatch, effort):
    check_matrices(100 * effort)
    monkeypatch.setattr(input_rounding, "_short_columns", lambda _, records: [True] * len(records))
    with pytest.raises(AssertionError):
        check_matrices(200)


@pytest.mark.parametrize(
    ("first", "middle", "last"),
    [
        (0.01234567, 1.5, 12.34567),  # as many digits, which end higher
        (1.2345678, 1.5, 3.0000001),  # as many digits, which no float32 has
        (
            float(str(np.float32(1.2345678e-30))),
            0.0,
            1.23456789012e-11,
        ),  # zeros say nothing of the places
    ],
)
def test_a_late_cell_of_few_places_changes_the_record(first, middle, last):
    cells = [first, *[middle] * SEVERAL_BLOCKS, last]
    expected = reduce(or_, map(rounding_of, [first, middle, last]))
    assert expected != rounding_of(first)
    assert input_rounding.table_rounding(as_table(np.array([cells]).T)) == (expected,)
