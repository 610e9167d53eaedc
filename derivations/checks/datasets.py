"""The tables that the checks run on: two real ones, three seeded ones, or the user's."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cache
from pathlib import Path
from random import Random
from typing import Literal, TypeAlias

import numpy as np

from reference.data.columns import Column, Levels, Rationals, Rows, Table
from reference.data.files import Reading, read_table
from reference.data.inputs import as_labels, as_numbers, as_table
from reference.errors import InputError

Task: TypeAlias = Literal["classification", "regression"]
TASKS: tuple[Task, ...] = ("regression", "classification")

_FOLDER = Path(__file__).parents[1] / "data"

_SEEDED_ROWS = 36
"""Enough for every kind of split to win somewhere, and few enough to enumerate at once."""


@dataclass(frozen=True, eq=False)
class Dataset:
    """Features, and a target with no missing values. Classes are sorted, and each has a row."""

    name: str
    X: Table
    y: Rationals | Levels
    built_in: bool = False

    def __len__(self) -> int:
        return self.X.n_rows

    @property
    def task(self) -> Task:
        return "classification" if isinstance(self.y, Levels) else "regression"

    def take(self, rows: Rows) -> "Dataset":
        """Those rows, without the levels that none of them has."""
        table, y = self.X.take(rows), self.y.take(rows)
        columns = tuple(c.compacted() if isinstance(c, Levels) else c for c in table.columns)
        y = y.compacted() if isinstance(y, Levels) else y
        return replace(self, X=replace(table, columns=columns), y=y)

    def sample(self, n_rows: int) -> "Dataset":
        """At most that many rows, the same ones on every run."""
        chosen = Random(0).sample(range(len(self)), min(n_rows, len(self)))
        return self.take(np.array(sorted(chosen), dtype=np.intp))

    def select(self, columns: Sequence[int]) -> "Dataset":
        kept = tuple(self.X.columns[index] for index in columns)
        names = tuple(self.X.names[index] for index in columns)
        return replace(self, X=Table(kept, names, len(self)))

    def extent(self, whole: "Dataset") -> str:
        """How many of the whole table's rows and columns this has, in words for the report."""
        rows = _part(len(self), len(whole), "row")
        return f"{rows}, {_part(len(self.X.columns), len(whole.X.columns), 'column')}"


def fractions(column: Column) -> list[Fraction]:
    """A column's numbers, or its level codes."""
    if isinstance(column, Levels):
        return [Fraction(code) for code in column.codes.tolist()]
    exact = column.exact()
    return [Fraction(numerator, exact.denominator) for numerator in exact.numerators.tolist()]


def seeded_weights(n_rows: int) -> list[Fraction]:
    random = Random(1)
    return [Fraction(random.randint(1, 12), 4) for _ in range(n_rows)]


def from_file(
    path: Path, target: str, task: Task | None, reading: Reading
) -> tuple[Dataset, list[str]]:
    """A file's rows that have the target, and remarks on what was read."""
    if task == "classification":
        reading = replace(reading, nominal=[*reading.nominal, target])
    read = read_table(path, reading, target=target, numeric=[target] * (task == "regression"))
    assert read.y is not None
    kept = read.take(~read.y.missing)
    if not (n_rows := kept.X.n_rows):
        raise InputError(f"{path}: no row has a value for {target!r}")
    remarks = list(read.remarks)
    if dropped := read.X.n_rows - n_rows:
        remarks.append(f"Left out {dropped:,} rows that lack the target.")
    y = _target(kept.y, n_rows, isinstance(kept.y, Levels))
    return Dataset(Path(read.file).name, kept.X, y), remarks


@cache
def built_in() -> tuple[Dataset, ...]:
    """Longley's and Fisher's tables, and seeded ones with what those two lack."""
    real = [
        replace(from_file(_FOLDER / file, target, None, Reading())[0], name=name, built_in=True)
        for name, file, target in [
            ("Longley", "longley.csv", "TOTEMP"),
            ("iris", "iris.csv", "species"),
        ]
    ]
    return (*real, seeded(0), seeded(2), seeded(4))


def seeded(n_classes: int) -> Dataset:
    """A table with ties, floats on a large offset, nominal and ordinal levels, and missing values.

    With 0 classes, its target is a number.
    """
    random = Random(n_classes)
    rows, effects = [], []
    for _ in range(_SEEDED_ROWS):
        count, size, colour, grade = (random.randrange(top) for top in (5, 12, 5, 4))
        effects.append(count + size // 4 + (2 * colour) % 5 * 2 + 2 * grade + random.randrange(4))
        cells = [count, 1e9 + size / 10, "abcde"[colour], "SMLX"[grade]]
        rows.append([None if random.randrange(12) == 0 else cell for cell in cells])
    names = ["count", "size", "colour", "grade"]
    X = as_table(rows, nominal=[2], ordinal={3: list("SMLX")}, names=names)
    y = [effect // 3 % n_classes if n_classes else Fraction(effect, 10) for effect in effects]
    name = f"seeded, {n_classes} classes" if n_classes else "seeded"
    return Dataset(name, X, _target(y, len(y), n_classes > 0), built_in=True)


def _target(values: object, n_rows: int, classes: bool) -> Rationals | Levels:
    if classes:
        return as_labels(values, "the target", n_rows).compacted()
    return as_numbers(values, "the target", n_rows).exact()


def _part(some: int, total: int, noun: str) -> str:
    noun += "" if total == 1 else "s"
    return f"{total:,} {noun}" if some == total else f"{some:,} of {total:,} {noun}"
