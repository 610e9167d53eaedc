"""The rows of Z = [1, terms, y], exactly and a block at a time.

Most rows are written as digits on a common grid, for the BLAS. A row that does not fit waits for
the next sweep, whose grid is chosen for the rows that are left, so that a few far-off values cost
the others nothing. The last rows are written as integers of any length, for FLINT.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import accumulate, pairwise, starmap
from typing import TypeAlias

import numpy as np
from flint import fmpq

from reference.data.columns import Column, Floats, Levels, Numbers, Rationals, Rows
from reference.data.deferred import Polynomials, Products, cells_of
from reference.exact import digits
from reference.exact.digits import BASE, LARGEST_DIGIT, Digits
from reference.exact.integers import FloatArray, IndexArray, Integers, Mask, magnitude
from reference.linear.observations import Observations

BLOCK_ROWS = digits.BLOCK_ROWS - 8
"""Lines that start a power of two apart would compete for the same few places in the cache."""

SWEEP_ROWS = 256 * digits.BLOCK_ROWS
"""A row adds at most 2⁴² to any sum, so those of a sweep stay within int64."""

FEW_ROWS = 128
"""Up to here, integers cost less than setting up a sweep."""

MAX_SUMS = 2**24
"""Of digits' products in a sweep, or of the places that they add into. So many take 134 MB."""

MANY_COLUMNS = 64
"""From here on, a spare place for y costs less than the rows that would wait for it, and it pays to
multiply the terms' last place only in the rows that use it."""

_PANELS = 3
"""With weights, the columns go in about so many groups, so that one triangle of those will do."""

_TILE = 4
"""The BLAS works on tiles, which a multiple of so many columns fills."""

_SAMPLE_ROWS = 192

_LEAST_PROGRESS = 1 / 8
"""Sweeping ends when a smaller share of the rows fits, so it costs eight sweeps at most."""


@dataclass(frozen=True, eq=False)
class Group:
    """Columns that are written with the same number of places."""

    places: int
    units: Integers
    """What a 1 in the last place is worth, in each column."""
    write: Callable[..., Mask | bool]
    """Given some rows, room for their digits and the operands' digits, it says which rows fit."""
    operands: Sequence["Group"] = ()


_Shared: TypeAlias = dict[tuple[tuple[Column, ...], int], Group]
"""The powers that a sweep has met. Their digits are found once, for all that is made of them."""


def _indicators(variables: Sequence[Levels]) -> Group:
    """The column of ones, and then an indicator for each level."""
    starts = np.cumsum([1, *(len(variable.levels) for variable in variables)])

    def write(rows: Rows, out: Digits) -> bool:
        out[0, 0], out[0, 1:] = 1, 0
        for start, variable in zip(starts, variables, strict=False):
            out[0, start + variable.codes[rows], np.arange(out.shape[2])] = 1
        return True

    return Group(1, np.full(starts[-1], fmpq(1)), write)


def _floats(gather: Callable[[Rows], FloatArray], swept: IndexArray, spare: bool = False) -> Group:
    """`gather` copies some rows of the columns. The grid is chosen for those that are `swept`."""
    shifts, places = digits.float_grid(gather(swept[:: (len(swept) // _SAMPLE_ROWS) | 1]))
    # Within one block, another place costs less than another sweep.
    places += spare or len(swept) <= BLOCK_ROWS
    units = np.array([fmpq(2) ** -shift for shift in shifts.tolist()]) / BASE ** (places - 1)
    return Group(places, units, lambda rows, out: digits.split_floats(gather(rows), shifts, out))


def _integers(columns: Sequence[Rationals], swept: IndexArray) -> Group:
    def write(rows: Rows, out: Digits) -> bool:
        digits.split_integers(np.array([column.numerators[rows] for column in columns]), out)
        return True

    largest = max(magnitude(column.numerators[swept[0] : swept[-1] + 1]) for column in columns)
    units = np.array([fmpq(1, column.denominator) for column in columns])
    return Group(digits.places_for(largest), units, write)


def _product(left: Group, right: Group) -> Group:
    def write(rows: Rows, out: Digits, first: Digits, second: Digits) -> bool:
        digits.multiply(first, second, out)
        return True

    return Group(left.places + right.places, left.units * right.units, write, (left, right))


def _sum(constants: list[fmpq], terms: list[tuple[Integers, Group]]) -> Group:
    """Constants, plus some groups times their coefficients.

    Each digit of those has a whole factor in the sum. One matrix product multiplies them by the
    digits of those factors, and then the places are carried.
    """
    by_digit = [c * x.units * BASE**place for c, x in terms for place in reversed(range(x.places))]
    worth = np.array([constants, *by_digit]).T
    units = np.array(
        [fmpq(math.gcd(*(int(x.p) for x in xs)), math.lcm(*(int(x.q) for x in xs))) for xs in worth]
    )
    whole = np.frompyfunc(int, 1, 1)(worth / units[:, None])
    places = digits.places_for(abs(whole).sum(axis=1).max() * LARGEST_DIGIT)
    digits.split_integers(whole, factors := np.empty((places, *whole.shape)))

    def write(rows: Rows, out: Digits, *operands: Digits) -> bool:
        stacked = np.concatenate([np.ones_like(out[:1]), *operands])
        np.matmul(factors.swapaxes(0, 1), stacked.swapaxes(0, 1), out=out.swapaxes(0, 1))
        digits.carried_floats(out)
        return bool(len(stacked) < digits.BLOCK_ROWS)  # so that the sums are exact

    return Group(places, units, write, [group for _, group in terms])


def _kind(column: Numbers) -> str:
    """How the cells are held: "f" for floats, "i" for int64, and "O" for Python's integers."""
    if isinstance(column, Products):
        return f"({_kind(column.left)}{_kind(column.right)})"
    if isinstance(column, Polynomials):
        return str([(_kind(x), len(factors)) for x, factors in column.parts])
    return cells_of(column).dtype.kind


def _group(
    columns: Sequence[Numbers], swept: IndexArray, shared: _Shared, spare: bool = False
) -> Group:
    """Columns of one kind."""
    if floats := [column.values for column in columns if isinstance(column, Floats)]:
        return _floats(lambda rows: np.array([cells[rows] for cells in floats]), swept, spare)
    if pairs := [column.operands for column in columns if isinstance(column, Products)]:
        return _product(*(_power(side, 1, swept, shared) for side in zip(*pairs, strict=True)))
    if sums := [column for column in columns if isinstance(column, Polynomials)]:
        terms = [
            (np.array([x.parts[k][1][d] for x in sums]), _power(operands, d, swept, shared))
            for k, operands in enumerate(zip(*(x.operands for x in sums), strict=True))
            for d in range(1, len(sums[0].parts[k][1]))
        ]
        return _sum([sum((c[0] for _, c in x.parts), fmpq()) for x in sums], terms)
    return _integers([column.exact() for column in columns], swept)


def _power(columns: tuple[Numbers, ...], degree: int, swept: IndexArray, shared: _Shared) -> Group:
    if (columns, degree) not in shared:
        factors = (_power(columns, k, swept, shared) for k in (degree - 1, 1))
        shared[columns, degree] = (
            _product(*factors) if degree > 1 else _group(columns, swept, shared)
        )
    return shared[columns, degree]


def _groups(data: Observations, swept: IndexArray, without: range) -> dict[Group, list[int]]:
    """Groups and their columns of Z: the indicators, y, and the powers of each kind of column."""
    table, width = data.table, len(data.table.names)
    in_panels = data.weights is not None and len(swept) > BLOCK_ROWS
    panel = _TILE * (width // (_PANELS * _TILE) + 1) if in_panels else width
    kinds, levels, indicators = defaultdict(list), [], [0]
    for index, (column, span) in enumerate(zip(table.columns, data.design.spans, strict=True)):
        if not isinstance(column, Levels):
            kinds[index - index % panel, _kind(column)].append((column, span))
        elif span != without:
            levels.append(column)
            indicators += span
    shared: _Shared = {}
    target = _group([data.target], swept, shared, width >= MANY_COLUMNS)
    groups = {_indicators(levels): indicators, target: [data.design.width - 1]}
    for (first, _), members in kinds.items():
        columns, spans = zip(*members, strict=True)
        if table.matrix is not None:  # faster to read than its columns
            part = table.matrix[:, first : first + panel]
            shared[columns, 1] = _floats(partial(_transposed, part), swept)
        for k in range(data.design.degree):
            groups[_power(columns, k + 1, swept, shared)] = [span[k] for span in spans]
    return groups


def _transposed(matrix: FloatArray, rows: Rows) -> FloatArray:
    return matrix[rows].T.copy()


def _with_operands(groups: Iterable[Group]) -> list[Group]:
    """All the groups that these are made of, each after its own operands."""
    return [*dict.fromkeys(x for group in groups for x in (*_with_operands(group.operands), group))]


def _spans(groups: Collection[Group], more: int = 0) -> dict[Group, slice]:
    """The lines that each group takes, one under the other, if each has so many `more` places."""
    ends = accumulate(((x.places + more) * len(x.units) for x in groups), initial=0)
    return dict(zip(groups, starmap(slice, pairwise(ends)), strict=True))


class Lines:
    """The digits of Z, line under line. Those of WZ have as many `more` places as the weights."""

    def __init__(self, groups: dict[Group, list[int]], more: int = 0) -> None:
        self.spans = _spans(groups, more)
        lines = [(t, j) for x in groups for t in range(x.places + more)[::-1] for j in groups[x]]
        self.places, self.columns = np.array(lines).T
        """For each line, its place counted from the last, and its column of Z."""


class Sweep:
    """One pass over some rows, for the digits of Z and of WZ, less the indicators `without`."""

    def __init__(self, data: Observations, rows: IndexArray, without: range) -> None:
        self._rows, self.groups = rows, _groups(data, rows, without)
        self.weights = None if data.weights is None else _group([data.weights], rows, {})
        self.plain = Lines(self.groups)
        self.weighted = Lines(self.groups, self.weights.places) if self.weights else self.plain

    def blocks(self, pending: Mask) -> Iterator[tuple[Rows, FloatArray, FloatArray, slice]]:
        """Some rows, their first lines of Z, the lines of WZ that those meet, and which these are.

        With weights, each group comes in turn, and meets only itself and those before it. The rows
        that fit are struck from `pending`, and the others are all zeros.
        """
        steps = _with_operands([*self.groups, *filter(None, [self.weights])])
        spans = _spans(dict.fromkeys([*self.groups, *steps]))
        size = max(span.stop for span in spans.values())
        space = np.empty(size * min(len(self._rows), BLOCK_ROWS))
        for start in range(0, len(self._rows), BLOCK_ROWS):
            indices = self._rows[start : start + BLOCK_ROWS]
            first, count = indices[0], len(indices)
            rows = slice(first, first + count) if indices[-1] - first < count else indices
            lines, fits = space[: size * count].reshape(size, count), np.ones(count, dtype=bool)
            found = {x: lines[span].reshape(x.places, -1, count) for x, span in spans.items()}
            for group in steps:
                fits &= group.write(rows, found[group], *map(found.get, group.operands))
            pending[rows] = ~fits
            lines[:, np.flatnonzero(~fits)] = 0
            if not self.weights:
                plain = lines[: len(self.plain.places)]
                yield rows, plain, plain, slice(None)
                continue
            for group, own in self.weighted.spans.items():
                weighted = digits.multiplied(found[group], found[self.weights])
                yield rows, lines[: spans[group].stop], weighted.reshape(-1, count), own


def sweeps(data: Observations, pending: Mask, without: range = range(0)) -> Iterator[Sweep]:
    """Sweeps over the pending rows, for as long as they pay. Run each before taking the next."""
    columns = [*data.table.columns, data.target, data.weights]
    long = (c.numerators for c in columns if isinstance(c, Rationals) and _kind(c) == "O")
    if any(magnitude(cells) >= BASE**digits.MAX_PLACES for cells in long):
        return
    for start in range(0, len(data), SWEEP_ROWS):
        part, worthwhile = pending[start : start + SWEEP_ROWS], float(SWEEP_ROWS)
        while FEW_ROWS < len(rows := np.flatnonzero(part) + start) <= worthwhile:
            sweep, worthwhile = Sweep(data, rows, without), len(rows) * (1 - _LEAST_PROGRESS)
            places, width = sweep.plain.places, data.design.width - len(without)
            if max(len(places) ** 2, (places.max() + 1) * width**2) <= MAX_SUMS:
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
