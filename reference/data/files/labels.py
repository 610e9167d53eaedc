"""From the ways in which a column spells its levels to their codes."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal

import numpy as np

from reference.data.columns import Feature, Label, Levels
from reference.data.files.block import Block
from reference.data.files.options import Mark, cell_message, listing, quoted, tidy
from reference.errors import InputError

_NUMERAL = re.compile(r"-?(?:0|[1-9][0-9]{0,99})(?:\.0+|\.[0-9]{0,8}[1-9])?")
"""A level that loses nothing by becoming a number, as 007 and 1.10 would."""


@dataclass(frozen=True)
class Labels:
    """How one column writes its levels."""

    levels: tuple[Label, ...]
    codes: Mapping[str, int]
    ordered: bool

    def read(self, block: Block, column: int) -> Levels:
        cells = block.cells(column)
        try:
            codes = np.fromiter(map(self.codes.__getitem__, cells), np.intp, len(cells))
        except KeyError:
            raise InputError("the file changed while it was being read") from None
        return Levels(codes, self.levels, self.ordered)


def labels_of(
    feature: Feature, cells: Iterable[str], values: Mapping[str, int], mark: Mark | None
) -> Labels:
    """The code of each different cell. `values` has the tidy ones that are not missing, with lines.

    The feature's own levels keep their codes, and any others follow them.
    """
    if feature.levels:
        label = _matched(values, feature.levels, mark)
        levels = tuple(dict.fromkeys([*feature.levels, *label.values()]))
    else:
        numerals = {value: _numeral(value, mark) for value in values}
        label = {v: v for v in values} if None in numerals.values() else dict(numerals)
        levels = tuple(sorted({*label.values()}))  # type: ignore[type-var]
    code = {level: index for index, level in enumerate(levels)}
    ordered = feature.kind == "ordinal"
    for value, line in values.items():
        if ordered and code[label[value]] >= len(feature.levels):
            order = listing([quoted(str(level)) for level in feature.levels])
            problem = f"has no place in the --ordinal order ({order})"
            raise InputError(cell_message(line, feature.name, value, problem))
    codes = {cell: code[label[tidy(cell)]] if tidy(cell) in label else -1 for cell in cells}
    return Labels(levels, codes, ordered)


def twins(values: Iterable[str]) -> tuple[str, str] | None:
    """The first two values that may be one level, typed in two ways."""
    first: dict[str, str] = {}
    pairs = ((first.setdefault(_loosely(value), value), value) for value in values)
    return next(((earlier, later) for earlier, later in pairs if earlier != later), None)


def _loosely(text: str) -> str:
    """Text without its letter case, its letters' width, extra spaces and a last full stop."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split()).removesuffix(".")


def _numeral(text: str, mark: Mark | None) -> int | float | None:
    """The number that a level such as 4, 4.0 or 2.5 names."""
    plain = text.replace(",", ".") if mark == "comma" else text
    if not _NUMERAL.fullmatch(plain):
        return None
    value = Decimal(plain)
    return int(value) if value == int(value) else float(value) if len(plain) < 16 else None


def _matched(values: Iterable[str], levels: Sequence[Label], mark: Mark | None) -> dict[str, Label]:
    """For each value: the level spelled so, or else the only one like it, or else itself."""

    def key(text: str, mark: Mark | None) -> Label:
        number = _numeral(text, mark)
        return _loosely(text) if number is None else number

    spelled = {tidy(str(level)): level for level in levels}
    alike: dict[Label, list[Label]] = {}
    for level in levels:
        alike.setdefault(key(tidy(str(level)), "point"), []).append(level)
    found: dict[str, Label] = {}
    for value in values:
        like = alike.get(key(value, mark), [])
        found[value] = spelled.get(value, like[0] if len(like) == 1 else value)
    return found
