"""A small table, the ways to save it, and its values written out independently."""

import csv
import io
from fractions import Fraction

from reference.data.columns import Levels

ROWS = [
    ["price", "area", "town", "rooms"],
    ["1250.5", "81.25", "Köln", "3"],
    ["2300", "120", "Paris", "4"],
    ["980.75", "55.5", "Köln", "2"],
    ["1500", "-70", "None", "3"],
    ["3100.25", "150.125", "Paris", "5"],
]
EXPECTED = {
    name: cells if name == "town" else [*map(Fraction, cells)]
    for name, *cells in zip(*ROWS, strict=True)
}


def written(rows=ROWS, end="\n", **form):
    text = io.StringIO()
    csv.writer(text, lineterminator=end, **form).writerows(rows)
    return text.getvalue()


def cells(column):
    if isinstance(column, Levels):
        return [None if code < 0 else column.levels[code] for code in column.codes]
    pairs = zip(column.numerators.tolist(), column.missing, strict=True)
    return [None if gap else Fraction(n, column.denominator) for n, gap in pairs]


def contents(data):
    return dict(zip(data.X.names, map(cells, data.X.columns), strict=True))
