"""What each column's cells show of their rounding, found without looking at each in Python.

The result is that of `plain.input_rounding.rounding_of`, merged over all the cells. That function
is called only for the few cells that might change the record so far.
"""

import numpy as np

from reference.data.columns import Floats, Levels, Numbers, Table
from reference.exact.integers import FloatArray, IndexArray, Mask, magnitude
from reference.plain.input_rounding import (
    FLOAT16_BITS,
    FLOAT32_BITS,
    FLOAT32_DIGITS,
    FLOAT64_BITS,
    FULL_DIGITS,
    NO_ROUNDING,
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

_FIRST_CELLS = 4
"""Among so many, a computed float nearly always shows all its digits."""


def table_rounding(table: Table) -> tuple[InputRounding, ...]:
    """The record for each column."""
    found = [NO_ROUNDING] * len(table.columns)
    open_ = {
        index: column
        for index, column in enumerate(table.columns)
        if not isinstance(column, Levels) and _may_be_rounded(column)
    }
    starts = [0, *range(_FIRST_CELLS, table.n_rows, _BLOCK_ROWS)]
    for rows in map(slice, starts, [*starts[1:], None]):
        for index, column in [*open_.items()]:
            found[index] = record = _extended(found[index], column.take(rows))
            if _is_final(record):
                del open_[index]
    return tuple(found)


def _may_be_rounded(column: Numbers) -> bool:
    return column.source != "exact" and (isinstance(column, Floats) or column.denominator > 1)


def _is_final(record: InputRounding) -> bool:
    """Whether no other cell of the same type can change the record."""
    return record.bits < FLOAT64_BITS or (record.digits == FULL_DIGITS and not record.fits_float32)


def _extended(record: InputRounding, column: Numbers) -> InputRounding:
    """The record with some more cells."""
    bits = _BITS.get(column.source, FLOAT64_BITS)
    if isinstance(column, Floats):
        values = column.values
    else:
        largest = magnitude(column.numerators) // column.denominator + 1
        if largest < 2**bits and _only_digits_matter(record):
            places = _places(record, np.float64(largest))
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
    if record.digits and _only_digits_matter(record) and largest < 2**bits:
        values = values.compress(~_is_decimal(values, _places(record, largest)))
        if not len(values):
            return values
    values = values.compress((np.rint(values) != values) | (np.abs(values) >= 2.0**bits))
    if not record.digits or bits < record.bits:
        return values
    changes = np.zeros(len(values), dtype=bool)
    if not _only_digits_matter(record):
        changes = ~_fit_float32(values)
    if record.digits < FULL_DIGITS:
        sizes = np.abs(values)
        changes |= ~_is_decimal(values, _places(record, sizes)) | (sizes >= 2.0**bits)
    return values.compress(changes)


def _only_digits_matter(record: InputRounding) -> bool:
    """Whether a cell that is no longer than the record's longest is sure not to change it."""
    return not record.fits_float32 or record.digits < min(FLOAT32_DIGITS)


def _fit_float32(values: FloatArray) -> Mask:
    """Cells that are sure to be float32, or one written in 7 to 9 digits."""
    with np.errstate(all="ignore"):
        single = values.astype(np.float32).astype(np.float64)
        fits: Mask = single == values
        if not fits.all():
            sizes = np.abs(values)
            for digits in (min(FLOAT32_DIGITS) - 1, *FLOAT32_DIGITS):
                places = _places(InputRounding(digits), sizes)
                scale = _POWERS_OF_TEN[places]
                fits |= (np.rint(single * scale) / scale == values) & (places <= _EXACT_PLACES)
    return fits


def _places(record: InputRounding, sizes: FloatArray | np.float64) -> IndexArray:
    """How many decimal places a cell of each size, or less, can have and not change the record."""
    # A size a hair below a power of ten counts as that power, whichever way the logarithm rounds.
    with np.errstate(divide="ignore"):
        before_point = np.floor(np.log10(sizes) + 2.0**-30) + 1
    places = record.digits - before_point
    places = places - (-places > record.last_place)
    return np.asarray(np.clip(places, 0, len(_POWERS_OF_TEN) - 1), dtype=np.intp)


def _is_decimal(values: FloatArray, places: IndexArray) -> Mask:
    """Which floats are the nearest to a decimal of so many places."""
    scale = _POWERS_OF_TEN[places]
    same: Mask = np.rint(values * scale) / scale == values
    return same
