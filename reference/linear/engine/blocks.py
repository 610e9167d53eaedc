"""The rows of Z = [1, terms, y], exactly and a block at a time.

Most rows are written as digits on a common grid, for the BLAS. A row that does not fit waits for
the next sweep, whose grid is chosen for the rows that are left, so that a few far-off values cost
the others nothing. The last rows are written as integers of any length, for FLINT.
"""

import math
import operator
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import TypeAlias

import numpy as np
from flint import fmpq

from reference.data.columns import Column, Floats, Levels, Numbers, Rationals, Rows, Table
from reference.data.deferred import Products, Sums, cells_of
from reference.exact import digits
from reference.exact.digits import LARGEST_DIGIT, Digits, Grid
from reference.exact.integers import FloatArray, IndexArray, Integers, Mask, magnitude
from reference.linear.design import Observations
from reference.linear.engine.gram_matrix import NO_LEVELS, besides

BLOCK_ROWS = digits.BLOCK_ROWS - 8
"""Lines that start a power of two apart would compete for the same few places in the cache."""

SWEEP_ROWS = 256 * digits.BLOCK_ROWS
"""A row adds at most 2⁴³ to any sum, so those of a sweep stay within int64."""

FEW_ROWS = 128
"""Up to here, integers cost less than setting up a sweep."""

_WEIGHTED_GROUPS = 3
"""With weights, the columns go in so many groups, and only one triangle of those is multiplied."""

_GROUP_STEP = 4
"""The BLAS works on tiles, which a multiple of so many columns fills."""

_SAMPLE_ROWS = 192
_MAX_PRODUCTS = 2**24
"""Of digits in a sweep, or of the places that they add into. An array of them takes 134 MB."""
_LEAST_PROGRESS = 1 / 8
"""Sweeping ends when a smaller share of the rows fits, so it costs eight sweeps at most."""
_INTEGER_ROWS = 512


@dataclass(frozen=True, eq=False)
class Panel:
    """Columns of Z that are written with the same number of places."""

    columns: list[int]
    places: int

    @property
    def size(self) -> int:
        return self.places * len(self.columns)


@dataclass(frozen=True, eq=False)
class Block:
    """Rows as digits, panel under panel. A row that does not fit is all zeros."""

    rows: Rows
    fits: Mask
    digits: FloatArray
    weights: Digits | None


def spans_of(panels: Sequence[Panel]) -> list[slice]:
    """The lines of digits that each panel takes."""
    ends = [*accumulate((panel.size for panel in panels), initial=0)]
    return [*map(slice, ends, ends[1:])]


def by_panel(stacked: Integers, panels: Sequence[Panel]) -> list[Integers]:
    """Views of an array that has a line for each digit, indexed by place, column and the rest."""
    return [
        stacked[span].reshape(panel.places, len(panel.columns), stacked.shape[1])
        for panel, span in zip(panels, spans_of(panels), strict=True)
    ]


def lines(panels: Sequence[Panel]) -> tuple[IndexArray, IndexArray]:
    """For each line of digits, its place counted from the last, and its column of Z."""
    places = [t for panel in panels for t in reversed(range(panel.places)) for _ in panel.columns]
    columns = [j for panel in panels for j in panel.columns * panel.places]
    return np.array(places), np.array(columns)


def _kind(column: Numbers) -> str:
    """How the cells are held: "f" for floats, "i" for int64, and "O" for Python's integers."""
    if isinstance(column, Products):
        return f"({_kind(column.left)}{_kind(column.right)})"
    if isinstance(column, Sums):
        return str([(_kind(x), len(factors)) for x, factors in column.parts])
    return cells_of(column).dtype.kind


def _grouped(table: Table, parts: int) -> Iterator[dict[int, Numbers]]:
    """The numeric columns by their index, with those of each kind in up to so many groups."""
    kinds = defaultdict(list)
    for index, column in enumerate(table.columns):
        if not isinstance(column, Levels):
            kinds[_kind(column)].append((index, column))
    for members in kinds.values():
        size = _GROUP_STEP * (len(members) // (parts * _GROUP_STEP) + 1)
        yield from (dict(members[k : k + size]) for k in range(0, len(members), size))


class _Group:
    """Numeric columns of one type, on a grid chosen for the given rows.

    If they are the columns of one `matrix`, they are read from that, which is faster.
    """

    def __init__(
        self, columns: Sequence[Numbers], rows: IndexArray, matrix: FloatArray | None = None
    ) -> None:
        self.matrix = matrix
        self.cells = [*map(cells_of, columns)]
        self.floats = isinstance(columns[0], Floats)
        self.grid: Grid
        if self.floats:
            sample = self._gather(rows[:: (len(rows) // _SAMPLE_ROWS) | 1])
            # Within one block, another place costs less than another sweep.
            self.grid = digits.float_grid(sample, spare=len(rows) <= BLOCK_ROWS)
        else:
            largest = max(magnitude(cells[rows[0] : rows[-1] + 1]) for cells in self.cells)
            self.grid = digits.integer_grid(len(columns), largest)
        self.places = self.grid.places
        self.units = [
            unit / column.denominator if isinstance(column, Rationals) else unit
            for unit, column in zip(self.grid.units(), columns, strict=True)
        ]

    def split(self, rows: Rows, out: Digits) -> Mask | bool:
        if self.floats:
            return digits.split_floats(self._gather(rows), self.grid, out)
        digits.split_integers(self._gather(rows), out)
        return True

    def _gather(self, rows: Rows) -> Integers:
        """A copy of some rows, indexed by column and row."""
        if self.matrix is not None:
            return self.matrix[rows].T.copy()
        return np.array([cells[rows] for cells in self.cells])


class _ProductGroup:
    """Products of one kind, whose digits come from those of their factors."""

    def __init__(self, columns: Sequence[Products], rows: IndexArray, shared: "_Shared") -> None:
        self.left = _group([column.left for column in columns], rows, shared)
        self.right = _group([column.right for column in columns], rows, shared)
        self.places: int = self.left.places + self.right.places
        self.units: list[fmpq] = [*map(operator.mul, self.left.units, self.right.units)]

    def split(self, rows: Rows, out: Digits) -> Mask | bool:
        left, right = np.split(np.empty_like(out), [self.left.places])
        fits: Mask | bool = self.left.split(rows, left) & self.right.split(rows, right)
        with np.errstate(all="ignore"):  # in rows that do not fit
            digits.multiply(left, right, out)
        return fits


class _Powers:
    """The digits of a group's powers. Those of the latest block are kept, for other sums to use."""

    def __init__(self, group: "_Group | _ProductGroup | _SumGroup") -> None:
        self.group = group
        self._rows: Rows | None = None

    def up_to(self, degree: int, rows: Rows, shape: tuple[int, ...]) -> list[Digits]:
        if rows is not self._rows:
            self._rows, self._found = rows, [np.empty((self.group.places, *shape))]
            self.fits: Mask | bool = self.group.split(rows, self._found[0])
        for power in range(len(self._found) + 1, degree + 1):
            self._found.append(np.empty((power * self.group.places, *shape)))
            digits.multiply(self._found[-2], self._found[0], self._found[-1])
        return self._found[:degree]


_Shared: TypeAlias = dict[tuple[Numbers, ...], _Powers]
"""The powers of the operands that a sweep has met."""


class _SumGroup:
    """Sums of polynomials of one kind, whose digits come from those of their operands' powers.

    Each such digit has a whole factor in the sum. One matrix product multiplies them by the digits
    of those factors, and then the places are carried.
    """

    def __init__(self, columns: Sequence[Sums], rows: IndexArray, shared: _Shared) -> None:
        self.operands = []
        for k, (_, polynomial) in enumerate(columns[0].parts):
            if (key := tuple(column.operands[k] for column in columns)) not in shared:
                shared[key] = _Powers(_group(key, rows, shared))
            self.operands.append((shared[key], len(polynomial) - 1))
        self.units: list[fmpq] = []
        factors = []
        for j, column in enumerate(columns):
            worth = [sum((polynomial[0] for _, polynomial in column.parts), fmpq())] + [
                polynomial[power] * operand.group.units[j] ** power * digits.BASE**place
                for (operand, degree), (_, polynomial) in zip(
                    self.operands, column.parts, strict=True
                )
                for power in range(1, degree + 1)
                for place in reversed(range(power * operand.group.places))
            ]
            unit = fmpq(math.gcd(*(int(x.p) for x in worth)), math.lcm(*(int(x.q) for x in worth)))
            self.units.append(unit)
            factors.append([int(x / unit) for x in worth])
        whole = np.array(factors, dtype=object)
        self.places: int = digits.integer_grid(1, abs(whole).sum(1).max() * LARGEST_DIGIT).places
        self.factors = np.empty((self.places, *whole.shape))
        digits.split_integers(whole, self.factors)

    @np.errstate(all="ignore")  # in rows that do not fit
    def split(self, rows: Rows, out: Digits) -> Mask | bool:
        fits: Mask | bool = self.factors.shape[2] < digits.BLOCK_ROWS  # so that the sums are exact
        stack = [np.ones((1, *out.shape[1:]))]
        for operand, degree in self.operands:
            stack += operand.up_to(degree, rows, out.shape[1:])
            fits &= operand.fits
        powers = np.concatenate(stack)
        np.matmul(self.factors.swapaxes(0, 1), powers.swapaxes(0, 1), out=out.swapaxes(0, 1))
        for place in range(self.places - 1, 0, -1):
            out[place - 1] += (carried := np.rint(out[place] * (1 / digits.BASE)))
            out[place] -= carried * digits.BASE
        return fits


def _group(
    columns: Sequence[Numbers], rows: IndexArray, shared: _Shared, matrix: FloatArray | None = None
) -> _Group | _ProductGroup | _SumGroup:
    if sums := [column for column in columns if isinstance(column, Sums)]:
        return _SumGroup(sums, rows, shared)
    products = [column for column in columns if isinstance(column, Products)]
    return _ProductGroup(products, rows, shared) if products else _Group(columns, rows, matrix)


class Sweep:
    """One pass over some rows. Its panels are the indicators, y, and each group's powers.

    `units` says what a 1 in the last place is worth, in each column of Z. The indicators
    `without` are left out.
    """

    def __init__(self, data: Observations, rows: IndexArray, without: range = NO_LEVELS) -> None:
        self._rows, self._degree = rows, data.design.degree
        variables = list(zip(data.table.columns, data.design.spans, strict=True))
        self._levels = [
            (column.codes, span)
            for column, span in variables
            if isinstance(column, Levels) and span != without
        ]
        indicators = [0, *(j for _, span in self._levels for j in span)]
        # A 1 is written as the largest digit, so that a prediction's error bound is tight.
        self.units = [fmpq(1, LARGEST_DIGIT)] * data.design.width
        shared: _Shared = {}
        self._target = _group([data.target], rows, shared)
        self.units[-1] = self._target.units[0]
        self.panels = [Panel(indicators, 1), Panel([len(self.units) - 1], self._target.places)]
        self._groups: list[_Group | _ProductGroup | _SumGroup] = []
        in_parts = data.weights is not None and len(rows) > BLOCK_ROWS
        for members in _grouped(data.table, _WEIGHTED_GROUPS if in_parts else 1):
            matrix = data.table.matrix
            if matrix is not None:
                matrix = matrix[:, min(members) : max(members) + 1]
            group = _group([*members.values()], rows, shared, matrix)
            self._groups.append(group)
            for power in range(1, self._degree + 1):
                columns = [data.design.spans[k][power - 1] for k in members]
                self.panels.append(Panel(columns, power * group.places))
                for j, unit in zip(columns, group.units, strict=True):
                    self.units[j] = unit**power
        self._weights = None if data.weights is None else _Group([data.weights], rows)
        self.weight_unit = self._weights.units[0] if self._weights else fmpq(1)
        self.weight_places = self._weights.grid.places if self._weights else 0
        self.weighted_panels = [
            Panel(panel.columns, panel.places + self.weight_places) for panel in self.panels
        ]
        self.size = sum(panel.size for panel in self.panels)

    def blocks(self, pending: Mask) -> Iterator[Block]:
        """Each block, written over the last. The rows that fit are struck from `pending`."""
        space = np.empty(self.size * min(len(self._rows), BLOCK_ROWS))
        for start in range(0, len(self._rows), BLOCK_ROWS):
            block = self._block(self._rows[start : start + BLOCK_ROWS], space)
            pending[block.rows] = ~block.fits
            yield block

    def _block(self, indices: IndexArray, space: FloatArray) -> Block:
        count, first = len(indices), indices[0]
        rows = slice(first, first + count) if indices[-1] - first < count else indices
        stacked = space[: self.size * count].reshape(self.size, count)
        views = iter(by_panel(stacked, self.panels))
        indicators, line = next(views)[0], 1
        indicators[0], indicators[1:] = LARGEST_DIGIT, 0
        for codes, span in self._levels:
            indicators[line + codes[rows], np.arange(count)] = LARGEST_DIGIT
            line += len(span)
        fits = np.ones(count, dtype=bool)
        fits &= self._target.split(rows, next(views))
        for group in self._groups:
            base = power = next(views)
            fits &= group.split(rows, base)
            for _ in range(1, self._degree):
                with np.errstate(all="ignore"):  # in rows that do not fit
                    digits.multiply(power, base, power := next(views))
        weights = None
        if self._weights:
            weights = np.empty((self.weight_places, 1, count))
            fits &= self._weights.split(rows, weights)
            weights[:, :, ~fits] = 0
        stacked[:, np.flatnonzero(~fits)] = 0
        return Block(rows, fits, stacked, weights)


def sweeps(data: Observations, pending: Mask, without: range = NO_LEVELS) -> Iterator[Sweep]:
    """Sweeps over the pending rows, for as long as they pay. Run each before taking the next."""
    columns = [*data.table.columns, data.target, data.weights]
    long = (c.numerators for c in columns if isinstance(c, Rationals) and _kind(c) == "O")
    if any(magnitude(cells) >= digits.BASE**digits.MAX_PLACES for cells in long):
        return
    for start in range(0, len(data), SWEEP_ROWS):
        part, worthwhile = pending[start : start + SWEEP_ROWS], float(SWEEP_ROWS)
        while FEW_ROWS < len(rows := np.flatnonzero(part) + start) <= worthwhile:
            sweep, worthwhile = Sweep(data, rows, without), len(rows) * (1 - _LEAST_PROGRESS)
            places, width = max(p.places for p in sweep.panels), data.design.width - len(without)
            if max(sweep.size**2, places * width**2) <= _MAX_PRODUCTS:
                yield sweep


def level_codes(data: Observations, levels: range) -> IndexArray:
    """Which of one variable's indicators is 1 in each row. With no indicators, all are 0."""
    if not levels:
        return np.broadcast_to(np.intp(0), len(data))
    column = data.table.columns[data.design.spans.index(levels)]
    assert isinstance(column, Levels)
    return column.codes


def first_twins(columns: Sequence[Column], rows: IndexArray) -> IndexArray:
    """For each of some rows, the first of them that has the same cells in these columns."""
    if len(rows) < 2 or not columns:
        return rows
    taken = (column.take(rows) for column in columns)
    cells = (c.codes if isinstance(c, Levels) else cells_of(c) for c in taken)
    first: dict[tuple[object, ...], int] = {}
    keys = zip(*(column.tolist() for column in cells), strict=True)
    return np.fromiter(map(first.setdefault, keys, rows.tolist()), dtype=np.intp, count=len(rows))


def integer_blocks(
    data: Observations, pending: Mask, without: range = NO_LEVELS
) -> Iterator[tuple[IndexArray, Integers, list[fmpq]]]:
    """The pending rows in blocks: their indices, Z in Python integers, and each column's unit.

    Z lacks the indicators `without`. A block has as many rows as there are of those, so that work
    for each level in each block stays linear.
    """
    indices, step = np.flatnonzero(pending), max(_INTEGER_ROWS, len(without))
    for start in range(0, len(indices), step):
        part = data.take(rows := indices[start : start + step])
        columns = [part.column(j).exact() for j in besides(without, data.design.width)]
        Z = np.array([column.numerators for column in columns], dtype=object).T
        yield rows, Z, [fmpq(1, column.denominator) for column in columns]
