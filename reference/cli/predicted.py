"""The columns that `exactfit predict` adds to a table, and the rows for which it can."""

import warnings
from dataclasses import dataclass, field
from itertools import chain
from typing import Annotated, Literal

import numpy as np

from reference.cli.needs import widened
from reference.data.columns import Levels, Table
from reference.data.files import Dataset
from reference.data.files.doubts import Doubt
from reference.data.files.options import cell_message
from reference.data.inputs import ColumnLike
from reference.data.levels import unknown_rows
from reference.data.options import choice
from reference.errors import InputError
from reference.exact.integers import IndexArray
from reference.linear import LinearFit
from reference.linear.statistics.report import OutsideSpanWarning
from reference.models.file import Model
from reference.terminal.options import exact_number
from reference.terminal.reading import described, switch
from reference.tree import ClassificationTree

BLANK = {"leave_blank": True}
_KINDS: tuple[Literal["confidence", "prediction"], ...] = ("confidence", "prediction")


@dataclass(frozen=True, kw_only=True)
class Answers:
    """Each field is the option of the same name."""

    probabilities: Annotated[bool, switch("--probabilities", "Add each class's probability.")] = (
        False
    )

    intervals: Annotated[
        str | None,
        described("confidence|prediction", "Add an interval for the mean, or for a new value."),
    ] = None
    level: Annotated[
        str | None, described("P", "The confidence level of the intervals.  [default: 0.95]")
    ] = None
    weights: Annotated[
        str | None, described("COLUMN", "The new rows' weights, for prediction intervals.")
    ] = None

    def headings(self, model: Model) -> list[str]:
        """The names of the columns. This refuses an option that does not suit the model."""
        if self.probabilities and not isinstance(model, ClassificationTree):
            raise InputError("--probabilities needs a classification tree")
        if self.intervals is not None and not isinstance(model, LinearFit):
            raise InputError("--intervals needs a linear model")
        if self.level is not None and self.intervals is None:
            raise InputError("--level needs --intervals")
        if self.weights is not None and self.intervals != "prediction":
            raise InputError("--weights needs --intervals prediction")
        # The model checks the options on no rows.
        self.cells(model, Table((), (), 0), None if self.weights is None else [], ".")
        if self.probabilities and isinstance(model, ClassificationTree):
            return [*(f"probability {label}" for label in model.classes), "prediction"]
        return ["lower", "upper", "prediction"] if self.intervals else ["prediction"]

    def cells(
        self, model: Model, X: Table, weights: ColumnLike | None, mark: str
    ) -> list[list[str]]:
        """The cells of each column, with `mark` for a decimal point."""

        def text(value: object) -> str:
            return str(value).replace(".", mark) if isinstance(value, float) else str(value)

        X = widened(X, model.schema)
        if self.intervals is not None and isinstance(model, LinearFit):
            kind = choice("--intervals", self.intervals, _KINDS)
            found = model.intervals(X, kind, exact_number("--level", self.level or "0.95"), weights)
            columns = [found.lower, found.upper, found.estimate]
        else:
            columns = [model.predict(X)]
        if self.probabilities and isinstance(model, ClassificationTree):
            columns[:0] = model.predict_proba(X).T
        return [[*map(text, column.tolist())] for column in columns]


@dataclass(frozen=True)
class Predictor:
    """Predicts a file's chunks. Where the library names a row by its index, this names its line."""

    model: Model
    answers: Answers
    leave_blank: bool
    remarks: dict[object, str] = field(default_factory=dict)
    """The first remark on each subject."""

    def cells(self, chunk: Dataset, mark: str) -> tuple[IndexArray, list[list[str]]]:
        """The lines that can be predicted, and the cells of each added column on those lines."""
        chunk = self._without_new_levels(chunk)
        try:
            with warnings.catch_warnings(record=True, action="always") as caught:
                cells = self.answers.cells(self.model, chunk.X, chunk.weights, mark)
        except InputError as error:  # such as a formula's log of 0
            if error.row is None:
                raise
            if not self.leave_blank:
                raise Doubt(error.located(f"line {chunk.lines[error.row]}"), BLANK) from None
            # The error names only the first such row, so find the others by halving.
            is_early = np.arange(len(chunk.lines)) < len(chunk.lines) // 2
            halves = (is_early, ~is_early) if is_early.any() else (is_early,)
            found = [self.cells(chunk.take(half), mark) for half in halves]
            lines, parts = zip(*found, strict=True)
            return np.concatenate(lines), [[*chain(*each)] for each in zip(*parts, strict=True)]
        for warning in (record.message for record in caught):
            if isinstance(warning, OutsideSpanWarning):
                warning = OutsideSpanWarning(chunk.lines[warning.rows], "line")
            self.remarks.setdefault(type(warning), f"Warning: {chunk.file}: {warning}")
        return chunk.lines, cells

    def _without_new_levels(self, chunk: Dataset) -> Dataset:
        """Only a tree can take a new level, and only a nominal one."""
        features = {feature.name: feature for feature in self.model.schema.features}
        kept = np.ones(len(chunk.lines), dtype=bool)
        for name, column in zip(chunk.X.names, chunk.X.columns, strict=True):
            if isinstance(column, Levels) and len(rows := unknown_rows(column, features[name])):
                line, level = int(chunk.lines[rows[0]]), str(column.levels[column.codes[rows[0]]])
                message = cell_message(line, name, level, "is new to the model")
                if features[name].kind == "nominal" and not isinstance(self.model, LinearFit):
                    remark = f"{chunk.file}: {message}; such a level takes the heaviest branch."
                    self.remarks.setdefault(name, remark)
                elif self.leave_blank:
                    kept[rows] = False
                else:
                    raise Doubt(message, BLANK)
        return chunk if kept.all() else chunk.take(kept)
