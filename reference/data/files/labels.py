"""From the ways in which a column spells its levels to their codes."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from typing import NamedTuple

import numpy as np

from reference.data.columns import Label, Levels
from reference.data.files.decimals import CellBlock
from reference.data.files.options import Mark, boolean, listing, quoted, tidy, unquoted
from reference.data.files.selection import Sample
from reference.display.text import counted
from reference.errors import InputError

_NUMERAL = re.compile(r"-?(?:0|[1-9][0-9]{0,99})(?:\.0+|\.[0-9]{0,8}[1-9])?")
"""A level that loses nothing by becoming a number, as 007 and 1.10 would."""


class Labels(NamedTuple):
    """How one column writes its levels."""

    levels: tuple[Label, ...]
    codes: Mapping[str, int]
    ordered: bool

    @property
    def description(self) -> tuple[str, str]:
        return "ordinal" if self.ordered else "nominal", counted(len(self.levels), "level")

    def read(self, block: CellBlock, column: int) -> Levels:
        cells = block.cells(column)
        try:
            codes = np.fromiter(map(self.codes.__getitem__, cells), np.intp, len(cells))
        except KeyError:
            raise InputError("the file changed while it was being read") from None
        return Levels(codes, self.levels, self.ordered)


def labels_of(sample: Sample, mark: Mark | None) -> Labels:
    """The code of each different cell. Declared levels keep their codes, and others follow them."""
    values, declared = sample.values, sample.levels
    if declared:
        label = _matched(values, declared, mark)
        levels = tuple(dict.fromkeys([*declared, *label.values()]))
    else:
        label = {value: _meaning(value, mark) for value in values}
        if None in label.values() or sample.stated == "text":
            label = {value: unquoted(value) for value in values}
        levels = tuple(sorted({*label.values()}))  # type: ignore[type-var]
    code = {level: index for index, level in enumerate(levels)}
    ordered = sample.declared is not None and sample.declared.kind == "ordinal"
    for value in values if ordered else ():
        if code[label[value]] >= len(declared):
            order = listing([quoted(str(level)) for level in declared])
            raise sample.about(value, f"has no place in the column's order ({order})")
    codes = {cell: code[label[tidy(cell)]] if tidy(cell) in label else -1 for cell in sample.counts}
    return Labels(levels, codes, ordered)


def twins(values: Iterable[str]) -> tuple[str, str] | None:
    """The first two values that may be one level, typed in two ways."""
    first: dict[str, str] = {}
    pairs = ((first.setdefault(_loosely(value), value), value) for value in values)
    return next(((a, b) for a, b in pairs if a != b and unquoted(a) != unquoted(b)), None)


def _loosely(text: str) -> str:
    """Text without its quotes, letter case, letters' width, extra spaces and last full stop."""
    words = unicodedata.normalize("NFKC", unquoted(text)).casefold().split()
    return " ".join(words).removesuffix(".")


def _meaning(text: str, mark: Mark | None) -> int | float | None:
    """The number or the boolean that a level such as 4, 4.0, 2.5 or TRUE names."""
    plain = unquoted(text.replace(",", ".") if mark == "comma" else text)
    if not _NUMERAL.fullmatch(plain):
        return boolean(plain)
    value = Decimal(plain)
    return int(value) if value == int(value) else float(value) if len(plain) < 16 else None


def _matched(values: Iterable[str], levels: Sequence[Label], mark: Mark | None) -> dict[str, Label]:
    """For each value: the level spelled so, or else the only one like it, or else itself."""

    def key(text: str, mark: Mark | None) -> Label:
        number = _meaning(text, mark)
        return _loosely(text) if number is None else number

    spelled = {tidy(str(level)): level for level in levels}
    alike: dict[Label, list[Label]] = {}
    for level in levels:
        alike.setdefault(key(tidy(str(level)), "point"), []).append(level)
    found: dict[str, Label] = {}
    are_text = any(isinstance(level, str) for level in levels)
    for value in values:
        like = alike.get(meaning := key(value, mark), [])
        new = unquoted(value) if are_text or isinstance(meaning, str) else meaning
        found[value] = spelled.get(value, like[0] if len(like) == 1 else new)
    return found
