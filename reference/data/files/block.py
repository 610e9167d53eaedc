"""Consecutive rows of a table as one run of bytes, so that no cell need become a Python object."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from reference.data.files.decimals import Scan, scan
from reference.data.files.source import SEPARATOR, Row
from reference.exact.integers import IndexArray, ranges

_PADDING = re.compile(f"(?<! ) ++{SEPARATOR} *+|{SEPARATOR} ++")
"""A run of spaces is tried from its start alone, or a long one would take quadratic time."""


@dataclass(frozen=True, eq=False)
class Block:
    """Rows of equal width. In `data`, which is UTF-8, a separator follows every cell."""

    lines: Sequence[int]
    data: bytes
    width: int

    @staticmethod
    def of(rows: Sequence[Row], width: int) -> "Block":
        lines = [line for line, _ in rows]
        text = SEPARATOR.join([record for _, record in rows] + [""])
        if " " in text:  # Only for speed: a padded number would be read on its own.
            text = text.replace(SEPARATOR + " ", SEPARATOR)
            text = _PADDING.sub(SEPARATOR, text) if SEPARATOR + " " in text else text
        return Block(lines, text.encode(errors="replace"), width)

    def cells(self, column: int, rows: IndexArray | slice = slice(None)) -> list[str]:
        """A column's cells as text."""
        starts = self._bounds[column : -1 : self.width][rows] + 1
        ends = self._bounds[column + 1 :: self.width][rows]
        picked = np.frombuffer(self.data, np.uint8).take(ranges(starts, ends + 1 - starts))
        return picked.tobytes().decode().split(SEPARATOR)[:-1]

    def decimals(self, column: int) -> Scan:
        """Those of a column's cells that are plain decimals."""
        return Scan._make(part[column :: self.width].copy() for part in self._scan)

    @cached_property
    def _bounds(self) -> IndexArray:
        return np.append(-1, np.flatnonzero(np.frombuffer(self.data, np.uint8) == ord(SEPARATOR)))

    @cached_property
    def _scan(self) -> Scan:
        return scan(self.data)
