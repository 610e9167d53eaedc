"""The columns that `exactfit predict` adds to a table, and the rows for which it can."""

import warnings
from collections.abc import Callable, Iterator
from typing import Annotated, Literal, TypeAlias

import numpy as np

from reference.cli.needs import widened
from reference.data.cells import Cells
from reference.data.columns import Levels, Table
from reference.data.files import Dataset
from reference.data.files.doubts import Doubt
from reference.data.files.options import cell_message
from reference.data.inputs import ColumnLike
from reference.data.levels import unknown_rows
from reference.errors import InputError
from reference.exact.integers import IndexArray
from reference.linear import LinearFit
from reference.linear.statistics.report import OutsideSpanWarning
from reference.models.file import Model
from reference.terminal.options import exact_number
from reference.terminal.reading import described, one_of, switch
from reference.tree import ClassificationTree

_BLANK = {"leave_blank": True}

Answer: TypeAlias = Callable[[Model, Table, ColumnLike | None], dict[str, Cells]]
"""`added_columns`, with its options given."""


def added_columns(
    model: Model,
    X: Table,
    weights: ColumnLike | None,
    *,
    probabilities: Annotated[
        bool, switch("--probabilities", "Add each class's probability.")
    ] = False,
    intervals: Annotated[
        Literal["confidence", "prediction"] | None,
        one_of(("confidence", "prediction"), "Add an interval for the mean, or for a new value."),
    ] = None,
    level: Annotated[
        str | None, described("P", "The confidence level of the intervals.  [default: 0.95]")
    ] = None,
) -> dict[str, Cells]:
    """The columns by their headings. This refuses an option that does not suit the model."""
    X = widened(X, model.schema)
    shares = {}
    if probabilities:
        if not isinstance(model, ClassificationTree):
            raise InputError("--probabilities needs a classification tree")
        headings = (f"probability {label}" for label in model.classes)
        shares = dict(zip(headings, model.predict_proba(X).T, strict=True))
    if level is not None and intervals is None:
        raise InputError("--level needs --intervals")
    if intervals and not isinstance(model, LinearFit):
        raise InputError("--intervals needs a linear model")
    if weights is not None and intervals != "prediction":
        raise InputError("--weights needs --intervals prediction")
    if intervals and isinstance(model, LinearFit):
        found = model.intervals(X, intervals, exact_number("--level", level or "0.95"), weights)
        return {"lower": found.lower, "upper": found.upper, "prediction": found.estimate}
    return {**shares, "prediction": model.predict(X)}


def predicted(
    chunk: Dataset, model: Model, answer: Answer, leave_blank: bool, remarks: dict[object, str]
) -> Iterator[tuple[IndexArray, dict[str, Cells]]]:
    """The lines that can be predicted, some at a time, with their columns.

    Where the library names a row by its index, this names its line. `remarks` keeps the first
    remark on each subject.
    """
    try:
        with warnings.catch_warnings(record=True, action="always") as caught:
            columns = answer(model, chunk.X, chunk.weights)
    except InputError as error:  # such as a formula's log of 0
        if error.row is None:
            raise
        if not leave_blank:
            raise Doubt(error.located(f"line {chunk.lines[error.row]}"), _BLANK) from None
        # The error names only the first such row, so find the others by halving.
        is_early = np.arange(len(chunk.lines)) < len(chunk.lines) // 2
        for half in (is_early, ~is_early) if is_early.any() else ():
            yield from predicted(chunk.take(half), model, answer, leave_blank, remarks)
        return
    for warning in (record.message for record in caught):
        if isinstance(warning, OutsideSpanWarning):
            warning = OutsideSpanWarning(chunk.lines[warning.rows], "line")
        remarks.setdefault(type(warning), f"Warning: {chunk.file}: {warning}")
    yield chunk.lines, columns


def without_new_levels(
    chunk: Dataset, model: Model, leave_blank: bool, remarks: dict[object, str]
) -> Dataset:
    """Only a tree can take a new level, and only a nominal one."""
    features = {feature.name: feature for feature in model.schema.features}
    kept = np.ones(len(chunk.lines), dtype=bool)
    for name, column in zip(chunk.X.names, chunk.X.columns, strict=True):
        if isinstance(column, Levels) and len(rows := unknown_rows(column, features[name])):
            line, level = int(chunk.lines[rows[0]]), str(column.levels[column.codes[rows[0]]])
            message = cell_message(line, name, level, "is new to the model")
            if features[name].kind == "nominal" and not isinstance(model, LinearFit):
                remark = f"{chunk.file}: {message}; such a level takes the heaviest branch."
                remarks.setdefault(name, remark)
            elif leave_blank:
                kept[rows] = False
            else:
                raise Doubt(message, _BLANK)
    return chunk if kept.all() else chunk.take(kept)
