"""Which of a file's columns are used, and what is known or has been seen of each."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Literal, TypedDict

from reference.data.columns import Feature, Schema
from reference.data.files.decimals import CellBlock
from reference.data.files.doubts import Doubt, Options
from reference.data.files.layout import TableLayout
from reference.data.files.notation import BadCell, readings
from reference.data.files.options import UNCALCULATED, Reading, cell_message, quoted, tidy, unquoted
from reference.data.files.source import StatedType

FEW_VALUES = 20
NO_SAVED_VALUE = "is a formula with no saved value; save the workbook in a spreadsheet program"

MARKER = re.compile(r"'?(?:[?.]|n/a|n\.a\.|null|<na>|\\N|#[A-Z/0]+[!?])'?", re.IGNORECASE)
"""A word that often stands for a missing value, but may be a level."""


class TableRequest(TypedDict, total=False):
    """What a caller wants of a file. The features are the columns that have no other role."""

    target: str | None
    weights: str | None
    groups: str | None
    """The column of clusters or folds. It is a feature too only if `Reading.columns` lists it."""
    numeric: Collection[str]
    schema: Schema | None
    """A model's features, which are then the only ones."""
    units: Mapping[str, str] | None
    """The percent and currency signs of the model's columns, which the file's must suit."""
    fitting: Literal["linear", "tree"] | None
    """A row that lacks what this kind of model needs is refused, or left out by `drop_missing`."""
    drop_missing: bool
    leave_blank: bool
    """The same, for a caller who keeps a blank for each such row. Giving it at all offers it."""
    choose: Callable[[list[str]], Sequence[str]] | None
    """Picks the features, whatever other role they have, from the names on offer."""
    named: Mapping[str, bool]
    """The columns that a formula names, and whether it declares each to hold levels."""
    progress: Callable[[int, int], None] | None


@dataclass(eq=False)
class Sample:
    """What the survey has seen of one column."""

    column: int
    name: str
    role: str
    is_needed: bool
    """Whether the model cannot do without a value in this column."""
    declared: Feature | None
    missing_words: frozenset[str]
    stated: str = "other"
    """The name of its `StatedType`."""
    counts: Counter[str] = field(default_factory=Counter)
    """How often each cell occurs, as it is written."""
    values: dict[str, int] = field(default_factory=dict)
    """Each different value that is not missing, and the first line that has it."""

    def __post_init__(self) -> None:
        self.levels = self.declared.levels if self.declared else ()
        # A declared NA is a level.
        self.missing_words = self.missing_words.difference(self.levels) | {""}

    def add(self, lines: Sequence[int], cells: Sequence[str]) -> None:
        known = len(self.counts)
        self.counts.update(cells)
        if new := [*islice(reversed(self.counts), len(self.counts) - known)]:
            first_line = dict(zip(cells[::-1], lines[::-1], strict=True))
            for cell in reversed(new):
                if (value := tidy(cell)) not in self.missing_words:
                    self.values.setdefault(value, first_line[cell])

    @property
    def count(self) -> int:
        """The number of cells that are not missing."""
        return sum(count for cell, count in self.counts.items() if tidy(cell) in self.values)

    @property
    def has_levels(self) -> bool:
        """Whether the user or a model says that it holds levels."""
        return self.declared is not None and self.declared.kind != "quantitative"

    @property
    def has_numbers(self) -> bool:
        """Whether it has shown some numbers, and nothing else."""
        has_levels = self.has_levels or (self.stated == "text" and not self.declared)
        return not has_levels and bool(self.values) and all(map(readings, self.values))

    @property
    def has_few_values(self) -> bool:
        """Whether it has a few values, which occur twice each on average."""
        return len(self.values) <= FEW_VALUES and 2 * len(self.values) <= self.count

    @property
    def leaving_out(self) -> list[Options]:
        return [{"exclude": [self.name]}] * (self.role == "feature")

    @property
    def ways_out(self) -> list[Options]:
        """The choices for a column that is neither plain numbers nor plain levels."""
        ways: list[Options] = [*self.leaving_out, {"nominal": [self.name]}]
        return [] if self.declared else ways[::-1] if self.has_few_values else ways

    def about(self, value: str, problem: str, *choices: Options) -> Doubt:
        """A doubt about one of its values."""
        return Doubt(cell_message(self.values[value], self.name, value, problem), *choices)

    def bad_cell(self, block: CellBlock, bad: BadCell, is_top: bool) -> Doubt:
        """The doubt about a cell that is no number: a missing value, a level or a unit."""
        row, problem, choices = bad.args[0], bad.args[1], [*bad.args[2:], *self.ways_out]
        cells = [*map(tidy, block.cells(self.column))]
        if (cell := cells[row]) == UNCALCULATED:
            problem, choices = NO_SAVED_VALUE, self.leaving_out
        elif not readings(cell):
            words = {
                word for word in cells if word not in self.missing_words and not readings(word)
            }
            is_common = self.has_few_values and 10 * cells.count(cell) > len(cells)
            is_level = is_common or len(words) > 3 or re.search(r"\d", cell)
            is_missing = MARKER.fullmatch(cell) or not (is_level and any(map(str.isalnum, cell)))
            if not (len(words) > 3 and re.search(r"\d", cell)):  # as (2.5) and the other negatives
                choices.insert(0 if is_missing else len(choices), {"missing": [unquoted(cell)]})
            is_alone = cells.count(cell) == 1 and not (re.search(r"\d", cell) and len(words) > 1)
            if is_top and not row and is_alone and not MARKER.fullmatch(cell):
                choices.insert(0, {"skip": [str(block.lines[0])]})  # where units would stand
        return Doubt(cell_message(block.lines[row], self.name, cell, problem), *choices)

    def change_of_unit(self, found: str, fitted: str | None) -> Iterator[Doubt]:
        """A model's currency sign may come or go. Its percent sign may not: 4 may be 4% or 400%."""
        first = next(filter(readings, self.values), None)
        if first and found != fitted and ("%" in (found, fitted) or (found and fitted)):
            new, old = (f"the sign {sign}" if sign else "no sign" for sign in (found, fitted))
            problem = f"has {new}, but the model was fitted to numbers with {old}"
            problem += "; 4% is read as 0.04, as a workbook holds it" * ("%" in (found, fitted))
            yield self.about(first, problem, {"ignore_unit": [self.name]})


def wanted_names(reading: Reading, request: TableRequest) -> list[str]:
    """The names that the header must have, by which it can be found."""
    schema = request.get("schema")
    features = [f.name for f in schema.features] if schema and schema.named else reading.columns
    roles = request.get("target"), request.get("weights")
    return [*filter(None, [*roles, *request.get("named", ()), *features])]


def select(
    layout: TableLayout, reading: Reading, request: TableRequest, types: Mapping[int, StatedType]
) -> list[Sample]:
    """An empty sample for each column in use, with the features in the model's order."""
    names = {r: str(n) for r in ("target", "weights", "groups") if (n := request.get(r))}
    if reading.no_header and "target" in names:
        layout.require([names["target"]], "", {"target": layout.names[-1]})
    places = {role: layout.find(name) for role, name in names.items()}
    if "weights" in places and places["weights"] == places.get("target"):
        raise Doubt("the target and the weights are the same column")
    known = _matched(layout, reading, schema) if (schema := request.get("schema")) else {}
    taken = [c for role, c in places.items() if role != "groups" or not (reading.columns or schema)]
    features = [c for c in (known if schema else _candidates(layout, reading)) if c not in taken]
    if choose := request.get("choose"):
        offered = [layout.names[column] for column in _candidates(layout, reading)]
        features = [*map(layout.find, choose(offered))]
    levels = (name for name, has_levels in request.get("named", {}).items() if has_levels)
    declared = {layout.find(name): Feature(name, "nominal") for name in levels}
    declared |= _declarations(layout, reading, request) | known

    fitting = request.get("fitting")

    def sample(column: int, role: str) -> Sample:
        name, (stated, order) = layout.names[column], types.get(column, StatedType())
        own = declared.get(
            column, Feature(name, "ordinal", (*map(tidy, order),)) if order else None
        )
        own = Feature(name, "nominal") if role == "groups" else own
        is_text = stated == "text" and not (own and own.kind == "quantitative")
        words = reading.missing_words(frozenset()) if is_text else reading.missing_words()
        is_needed = fitting == "linear" or (fitting == "tree" and role != "feature")
        return Sample(column, name, role, is_needed, own, words, stated)

    return [*(sample(c, "feature") for c in features), *(sample(c, r) for r, c in places.items())]


def _candidates(layout: TableLayout, reading: Reading) -> list[int]:
    """The columns that are chosen, or else all that have names, less the excluded ones."""
    excluded = {column for name in reading.exclude for column in layout.find_all(name)}
    names = reading.columns or [n for c, n in enumerate(layout.names) if n and c not in excluded]
    return [column for column in dict.fromkeys(map(layout.find, names)) if column not in excluded]


def _matched(layout: TableLayout, reading: Reading, schema: Schema) -> dict[int, Feature]:
    """The column for each of a model's features: by name or, if it was given none, by place."""
    names = [feature.name for feature in schema.features]
    by_name = schema.named or {*names} <= {*layout.names}
    layout.require(names if by_name else (), ", which the model needs")
    columns = [*map(layout.find, names)] if by_name else _candidates(layout, reading)
    if len(columns) != len(names):
        problem = f"the model has {len(names)} columns with no names, and this has {len(columns)}"
        raise Doubt(problem, {"columns": ...})
    if len({*columns}) < len(columns):
        raise Doubt("two of the model's columns have names that mean the same one here")
    return dict(zip(columns, schema.features, strict=True))


def _declarations(
    layout: TableLayout, reading: Reading, request: TableRequest
) -> dict[int, Feature]:
    numeric = (*request.get("numeric", ()), *reading.numeric, request.get("weights"))
    features = [
        *(Feature(name) for name in numeric if name is not None),
        *(Feature(name, "nominal") for name in reading.nominal),
        *(Feature(n, "ordinal", tuple(map(tidy, order))) for n, order in reading.ordinal.items()),
    ]
    declared: dict[int, Feature] = {}
    for feature in features:
        kind, name = declared.setdefault(layout.find(feature.name), feature).kind, feature.name
        if kind != feature.kind:
            raise Doubt(f"column {quoted(name)} cannot be both {kind} and {feature.kind}")
        if len({*feature.levels}) < len(feature.levels):
            raise Doubt(f"the order of column {quoted(name)} repeats a level")
    return declared
