"""What each column's cells show of their rounding, found without looking at each in Python.

The result is that of `plain.input_rounding.rounding_of`, merged over all the cells. That function
is called only for the few cells that might change the record so far.
"""

from collections.abc import Sequence

import numpy as np

from reference.data.columns import Column, Floats, Levels, Numbers, Table
from reference.exact.integers import FloatArray, IndexArray, Mask, magnitude
from reference.plain.options.input_rounding import (
    FLOAT16_BITS,
    FLOAT32_BITS,
    FLOAT32_DIGITS,
    FLOAT64_BITS,
    FULL_DIGITS,
    LEAST_STEP,
    NO_ROUNDING,
    WHOLE_BITS,
    InputRounding,
    rounding_of,
)

_BITS = {"float32": FLOAT32_BITS, "float16": FLOAT16_BITS}

_POWERS_OF_TEN = np.array([float(10**k) for k in range(23)])
"""All that floats hold exactly."""

_EXACT_PLACES = 12
"""A float32 times a power of ten up to this one is exact in float64."""

_BLOCK_ROWS = 32_768
"""All the columns of so many rows stay in the processor's cache."""

_TILE_CELLS = 16_384
"""So many cells stay in the fastest caches, with what is worked out from them."""

_DENSE_SHARE = 1 / 4
"""To scan more than this share of a matrix's columns, it is faster to read whole rows."""

_FIRST_CELLS = 4
"""Among so many, a column nearly always shows all its digits."""


def table_rounding(table: Table) -> tuple[InputRounding, ...]:
    """The record for each column."""
    found = [*map(_first_rounding, table.columns)]
    open_ = {
        index: column
        for index, column in enumerate(table.columns)
        if not isinstance(column, Levels)
        and _may_be_rounded(column)
        and not _is_final(found[index])
    }
    matrix = table.matrix if table.source == "float64" else None
    for start in range(0, table.n_rows, _BLOCK_ROWS):
        rows, doubtful = slice(start, start + _BLOCK_ROWS), [*open_]
        if matrix is not None and len(open_) > _DENSE_SHARE * len(found):
            short = _short_columns(matrix[rows], found)
            doubtful = [index for index in open_ if not short[index]]
        for index in doubtful:
            found[index] = record = _extended(found[index], open_[index].take(rows))
            if _is_final(record):
                del open_[index]
    return tuple(found)


def _first_rounding(column: Column) -> InputRounding:
    """The record for the first cell, which settles most columns of computed floats."""
    if isinstance(column, Floats) and len(column) and _may_be_rounded(column):
        return rounding_of(column.values.item(0), _BITS.get(column.source, FLOAT64_BITS))
    return NO_ROUNDING


def _short_columns(matrix: FloatArray, records: Sequence[InputRounding]) -> Mask:
    """Columns that are sure not to change their records, since all their cells are short decimals.

    A decimal is short if it has fewer digits than the record, or as many and ends no higher. The
    first rows suggest the number of places. With none, it is whole, which changes no record.
    """
    digits, last_place = np.array(
        [(_harmless_digits(record), record.last_place) for record in records]
    ).T
    first = matrix[: _TILE_CELLS // len(records) + 1]
    places = _places(np.abs(first).max(axis=0), digits, last_place) * (digits > 0)
    longest = np.where(places, digits - (-places > last_place), FULL_DIGITS)
    # NumPy is slow to broadcast along short rows.
    scales, limits = np.empty((2, *first.shape))
    scales[...], limits[...] = _POWERS_OF_TEN[places], _POWERS_OF_TEN[longest]
    short = np.ones(first.shape, dtype=bool)
    with np.errstate(all="ignore"):
        for start in range(0, len(matrix), len(first)):
            cells = matrix[start : start + len(first)]
            some = slice(len(cells))
            whole = np.rint(cells * scales[some])
            short[some] &= (whole / scales[some] == cells) & (np.abs(whole) < limits[some])
    return np.asarray(short.all(axis=0))


def _may_be_rounded(column: Numbers) -> bool:
    return column.source != "exact" and (isinstance(column, Floats) or column.denominator > 1)


def _is_final(record: InputRounding) -> bool:
    """Whether no other cell of the same type can change the record."""
    is_full = (record.digits, record.fits_float32, record.step) == (FULL_DIGITS, False, LEAST_STEP)
    return is_full or record.bits < FLOAT64_BITS


def _extended(record: InputRounding, column: Numbers) -> InputRounding:
    """The record with some more cells."""
    bits = _BITS.get(column.source, FLOAT64_BITS)
    if isinstance(column, Floats):
        values = column.values
    else:
        largest = magnitude(column.numerators) // column.denominator + 1
        if largest < 2**bits:
            places = _places(np.float64(largest), _harmless_digits(record), record.last_place)
            if not 10 ** int(places) % column.denominator:
                return record
        values = column.rounded()
        if column.source == "decimal":
            values = values[np.abs(values) < 2**bits]
    batch = _FIRST_CELLS
    while True:
        if len(values) > batch:
            values = _unexplained(record, values, bits)
        for cell in values[:batch].tolist():
            if _is_final(record := record | rounding_of(cell, bits)):
                return record
        values, batch = values[batch:], 2 * batch
        if not len(values):
            return record


def _unexplained(record: InputRounding, values: FloatArray, bits: int) -> FloatArray:
    """The cells that might change a record. Any that are left out are sure not to."""
    values = values.copy()  # A column of a matrix is slow to read again and again.
    largest = np.float64(max(values.max(), -values.min()))
    if (digits := _harmless_digits(record)) and largest < 2**bits:
        places = _places(largest, digits, record.last_place)
        values = values.compress(~_is_decimal(values, places))
        if not len(values):
            return values
    values = values.compress((np.rint(values) != values) | (np.abs(values) >= 2.0**bits))
    if not record.digits or bits < record.bits:
        return values
    changes = np.zeros(len(values), dtype=bool) if digits else ~_fit_float32(values)
    sizes = np.abs(values)
    places = _places(sizes, min(record.digits, FULL_DIGITS - 1), record.last_place)
    is_longer = ~_is_decimal(values, places) | (sizes >= 2.0**bits)
    if record.digits == FULL_DIGITS:
        is_longer &= _is_finer(values, record.step)
    return values.compress(changes | is_longer)


def _is_finer(values: FloatArray, step: int) -> Mask:
    """Cells that are no multiple of a step, or that use nearly all their bits."""
    significands, exponents = np.frexp(values)
    scaled = np.ldexp(significands, np.minimum(exponents - step, WHOLE_BITS - 1))
    return np.asarray((np.rint(scaled) != scaled) & (step > LEAST_STEP))


def _harmless_digits(record: InputRounding) -> int:
    """A cell of up to so many digits, which ends no higher, is sure not to change the record."""
    if record.fits_float32 and record.digits >= min(FLOAT32_DIGITS):
        return 0
    return min(record.digits, FULL_DIGITS - 1)


def _fit_float32(values: FloatArray) -> Mask:
    """Cells that are sure to be float32, or one written in 7 to 9 digits."""
    with np.errstate(all="ignore"):
        single = values.astype(np.float32).astype(np.float64)
        fits: Mask = single == values
        if not fits.all():
            sizes = np.abs(values)
            for digits in (min(FLOAT32_DIGITS) - 1, *FLOAT32_DIGITS):
                places = _places(sizes, digits)
                scale = _POWERS_OF_TEN[places]
                fits |= (np.rint(single * scale) / scale == values) & (places <= _EXACT_PLACES)
    return fits


def _places(
    sizes: FloatArray | np.float64, digits: IndexArray | int, last_place: IndexArray | int = 0
) -> IndexArray:
    """How many decimal places a cell of each size, or less, can have and not change a record."""
    # A size a hair below a power of ten counts as that power, whichever way the logarithm rounds.
    with np.errstate(divide="ignore"):
        before_point = np.floor(np.log10(sizes) + 2.0**-30) + 1
    places = digits - before_point
    places = np.maximum(places - (-places > last_place), 0)
    return np.asarray(np.minimum(places, len(_POWERS_OF_TEN) - 1), dtype=np.intp)


def _is_decimal(values: FloatArray, places: IndexArray) -> Mask:
    """Which floats are the nearest to a decimal of so many places."""
    scale = _POWERS_OF_TEN[places]
    same: Mask = np.rint(values * scale) / scale == values
    return same
