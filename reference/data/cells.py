"""From a one-dimensional array of the user's cells to a column of numbers or levels."""

import math
import reprlib
from collections.abc import Sequence
from dataclasses import replace
from datetime import date, datetime, time, timedelta, timezone
from decimal import Decimal
from fractions import Fraction
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from reference.data.columns import Column, Floats, Label, Levels, Numbers, Rationals, Source
from reference.errors import InputError, LimitError
from reference.exact.integers import PRECISION, IndexArray, magnitude, narrowed
from reference.exact.rational import nearest

Cells: TypeAlias = NDArray[Any]

MAX_DIGITS = 1_100
"""The most digits of a numerator or denominator. Any float64, written out, needs at most 1,075."""

MAX_COMMON_DIGITS = 10_000
"""The most digits of a column's common denominator, which lengthens every cell of the column."""

_CELL_LIMIT = 10**MAX_DIGITS
_COMMON_LIMIT = 10**MAX_COMMON_DIGITS
_FAITHFUL_DIGITS = 15
"""No two decimals of this many digits round to the same normal float64."""

_SOURCES: dict[type, Source] = {
    np.float16: "float16",
    np.float32: "float32",
    np.float64: "float64",
    np.longdouble: "float64",
    float: "float64",
    Decimal: "decimal",
}
"""A column that mixes these types counts as the first of them that it has."""


def is_missing(cell: object) -> bool:
    """Whether a cell is None, a NaN of any type, or a marker of pandas or NumPy for no value."""
    if isinstance(cell, Decimal):
        return cell.is_nan()
    if isinstance(cell, float | np.floating | np.datetime64 | np.timedelta64):
        return bool(cell != cell)
    return cell is None or cell is np.ma.masked or type(cell).__name__ in ("NAType", "NaTType")


def ratio(cell: object, place: str, row: int | None = None) -> tuple[int, int]:
    """The numerator and denominator of one finite number: an option, or a cell of a column."""
    subject = f"{place} is" if row is None else "is"
    if isinstance(cell, np.integer | np.bool_) and not isinstance(cell, np.timedelta64):
        return int(cell), 1
    if not isinstance(cell, int | float | Fraction | Decimal | np.floating):
        raise InputError(f"{subject} {reprlib.repr(cell)}, which is not a number", place, row)
    # Checked before the conversion, which for 1e999999999 would not end.
    if not (isinstance(cell, Decimal) and cell and abs(cell.adjusted()) > MAX_DIGITS):
        try:
            numerator, denominator = cell.as_integer_ratio()
        except (OverflowError, ValueError):
            raise InputError(
                f"{subject} {cell}, which is not a finite number", place, row
            ) from None
        if abs(numerator) < _CELL_LIMIT and denominator < _CELL_LIMIT:
            return int(numerator), int(denominator)
    raise LimitError(f"{subject} past the limit of {MAX_DIGITS:,} digits for a number", place, row)


def to_numbers(cells: Cells, place: str, decimals: bool = False, by_cell: bool = False) -> Numbers:
    """The exact values of the cells, or with `decimals` each float's shortest decimal.

    Floats mixed with integers that floats hold make a column of floats, unless `by_cell`.
    """
    types = every_type = (
        {*map(type, cells.tolist())} if cells.dtype == object else {cells.dtype.type}
    )
    if len(types) > 1:  # a NaN that marks a missing value is no rounded number
        types = {type(cell) for cell in cells.tolist() if not is_missing(cell)}
    if cells.dtype.kind in "mM" or any(issubclass(kind, date | time | timedelta) for kind in types):
        raise InputError(f"{place} holds dates or durations; convert them to numbers")
    source: Source = next((name for kind, name in _SOURCES.items() if kind in types), "exact")
    source = "decimal" if decimals and source == "float64" else source
    is_boolean = bool(types) and types <= {bool, np.bool_}
    if cells.dtype.kind in "biu" or (every_type <= {int, bool} and magnitude(cells) < _CELL_LIMIT):
        integers = narrowed(cells + 0 if cells.dtype == object else cells)  # True + 0 is 1.
        return Rationals(integers, 1, np.zeros(len(cells), dtype=bool), is_boolean=is_boolean)
    if every_type == {float}:
        cells = cells.astype(np.float64)
    elif cells.dtype == object and not decimals and _are_floats(cells, types, place, by_cell):
        cells = np.array([math.nan if is_missing(cell) else cell for cell in cells], np.float64)
    if cells.dtype.kind == "f" and cells.itemsize <= 8:
        for row in np.isinf(cells).nonzero()[0][:1]:
            raise InputError(f"is {cells[row]}, which is not a finite number", place, row)
        if decimals:
            return replace(_shortest(cells, place), source=source)
        return Floats(cells.astype(np.float64, copy=False), source)
    listed = cells.tolist()
    floats = np.array([isinstance(cell, float | np.floating) for cell in listed], dtype=bool)
    if decimals:  # before any float32 is widened, which would lengthen its decimal
        listed = [Decimal(str(x)) if f else x for x, f in zip(listed, floats, strict=True)]
    marked = floats if by_cell and not decimals else None
    return replace(_rationals(listed, place), floats=marked, source=source, is_boolean=is_boolean)


def to_levels(cells: Cells, place: str, order: Sequence[Label] | None = None) -> Levels:
    """The cells as nominal levels or, given their order, as ordinal ones."""
    if cells.dtype.kind in "biuU" and order is None:
        unique, codes = np.unique(cells, return_inverse=True)
        return Levels(codes, tuple(unique.tolist()))
    if cells.dtype.kind in "mM":
        cells = objects(list(cells))  # `tolist` would turn nanoseconds into bare integers
    distinct, codes = _factorised(cells.tolist())
    if any(isinstance(cell, datetime) and cell.tzinfo for cell in distinct):
        distinct, codes = _factorised([*map(_at_fixed_offset, cells.tolist())])
    labels = [None if is_missing(cell) else _plain(cell) for cell in distinct]
    try:
        present: set[Any] = set(labels) - {None}
        levels = tuple(sorted(present) if order is None else map(_plain, order))
        index = {level: code for code, level in enumerate(levels)}
    except TypeError:
        kinds = ", ".join(sorted({type(x).__name__ for x in labels if x is not None}))
        raise InputError(f"{place} has labels that cannot be sorted ({kinds})") from None
    if len(index) < len(levels):
        raise InputError(f"the order given for {place} repeats a level")
    for code, label in enumerate(labels):
        if label is not None and label not in index:
            row = int((codes == code).argmax())
            raise InputError(f"is {label!r}, which its order does not list", place, row)
    found = np.array([index.get(label, -1) for label in labels], dtype=np.intp)
    return Levels(found[codes], levels, ordered=order is not None)


def to_cells(column: Column) -> Cells:
    """A column's cells as labels. A decimal such as 0.1 names the same level as the float does."""
    if isinstance(column, Floats):
        narrow = column.source in ("float32", "float16")
        return column.values.astype(column.source) if narrow else column.values
    if isinstance(column, Levels):
        return objects([*column.levels, None])[column.codes]
    distinct, codes = np.unique(column.numerators, return_inverse=True)
    labels = [to_label(Fraction(n, column.denominator)) for n in distinct.tolist()]
    return objects([*labels, None])[np.where(column.missing, -1, codes)]


def objects(items: Sequence[object]) -> Cells:
    """The items in an array, untouched by NumPy's conversions."""
    return np.fromiter(items, dtype=object, count=len(items))


def _factorised(cells: list[object]) -> tuple[list[object], IndexArray]:
    """The distinct cells as they first appear, and each cell's index among them."""
    try:
        index = {cell: code for code, cell in enumerate(dict.fromkeys(cells))}
    except TypeError:  # A masked cell has no hash.
        return cells, np.arange(len(cells))
    return list(index), np.fromiter(map(index.__getitem__, cells), np.intp, len(cells))


def _at_fixed_offset(cell: object) -> object:
    """Python takes two times of one zone for equal if the clocks read alike, even an hour apart."""
    if isinstance(cell, datetime) and cell.tzinfo:
        return cell.astimezone(timezone(cell.utcoffset() or timedelta()))
    return cell


def _plain(cell: object) -> Label:
    """The Python object for a NumPy scalar. A date is the same label in any unit."""
    if isinstance(cell, np.datetime64 | np.timedelta64) and isinstance(cell.item(), int):
        coarser = cell.astype(f"{cell.dtype.kind}8[us]")
        return coarser.item() if coarser == cell else cell
    value = cell.item() if isinstance(cell, np.generic) else cell
    return value + 0.0 if isinstance(value, float) else value  # −0.0 and 0.0 are one level


def to_label(value: Fraction) -> Label:
    """A number as a level: an integer, or the float that prints as it, or else itself."""
    if value.denominator == 1:
        return value.numerator
    close = nearest(value.numerator, value.denominator)
    return close if math.isfinite(close) and Fraction(repr(close)) == value else value


def _are_floats(cells: Cells, types: set[type], place: str, by_cell: bool) -> bool:
    """Whether the cells are floats or, unless `by_cell`, floats and integers that floats hold."""
    short = float if by_cell else (float, np.float32, np.float16)
    others = {kind for kind in types if not issubclass(kind, short)}
    return others < types and all(
        not by_cell
        and isinstance(cell, int | np.integer)
        and abs(ratio(cell, place)[0]) <= 2**PRECISION
        for cell in cells
        if type(cell) in others and not is_missing(cell)
    )


def _rationals(cells: Sequence[object], place: str) -> Rationals:
    missing = [is_missing(cell) for cell in cells]
    ratios = [(0, 1) if missing[row] else ratio(cell, place, row) for row, cell in enumerate(cells)]
    common = 1
    for denominator in {denominator for _, denominator in ratios}:
        common = math.lcm(common, denominator)
        if common >= _COMMON_LIMIT:
            raise LimitError(
                f"the common denominator of {place} is past the limit of "
                f"{MAX_COMMON_DIGITS:,} digits"
            )
    numerators = objects([numerator * (common // below) for numerator, below in ratios])
    return Rationals(narrowed(numerators), common, np.array(missing, dtype=bool))


def _shortest(floats: Cells, place: str) -> Rationals:
    """Each float as the shortest decimal that rounds to it."""
    missing = np.isnan(floats)
    values = np.where(missing, 0, floats)
    if floats.dtype == np.float64:
        largest = float(np.abs(values).max(initial=0))
        for scale in (10**places for places in range(_FAITHFUL_DIGITS + 1)):
            if largest * scale >= 10**_FAITHFUL_DIGITS:
                break
            digits = np.rint(values * scale)
            if np.array_equal(digits / scale, values):
                return Rationals(digits.astype(np.int64), scale, missing)
    return _rationals([Decimal(text) for text in floats.astype(str).tolist()], place)
