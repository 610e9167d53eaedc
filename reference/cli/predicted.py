"""The columns that `exactfit predict` adds to a table."""

from dataclasses import dataclass
from typing import Annotated, Literal

from reference.cli.needs import widened
from reference.cli.options import exact_number
from reference.cli.reading import described, switch
from reference.data.columns import Table
from reference.data.options import choice
from reference.errors import InputError
from reference.linear import LinearFit
from reference.models.file import Model
from reference.tree import ClassificationTree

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

    def headings(self, model: Model) -> list[str]:
        """The names of the columns. This refuses an option that does not suit the model."""
        if self.probabilities and not isinstance(model, ClassificationTree):
            raise InputError("--probabilities needs a classification tree")
        if self.intervals is not None and not isinstance(model, LinearFit):
            raise InputError("--intervals needs a linear model")
        if self.level is not None and self.intervals is None:
            raise InputError("--level needs --intervals")
        self.cells(model, Table((), (), 0), ".")  # The model checks the options on no rows.
        if self.probabilities and isinstance(model, ClassificationTree):
            return [*(f"probability {label}" for label in model.classes), "prediction"]
        return ["lower", "upper", "prediction"] if self.intervals else ["prediction"]

    def cells(self, model: Model, X: Table, mark: str) -> list[list[str]]:
        """The cells of each column, with `mark` for a decimal point."""

        def text(value: object) -> str:
            return str(value).replace(".", mark) if isinstance(value, float) else str(value)

        X = widened(X, model.schema)
        if self.intervals is not None and isinstance(model, LinearFit):
            kind = choice("--intervals", self.intervals, _KINDS)
            found = model.intervals(X, kind, exact_number("--level", self.level or "0.95"))
            columns = [found.lower, found.upper, found.estimate]
        else:
            columns = [model.predict(X)]
        if self.probabilities and isinstance(model, ClassificationTree):
            columns[:0] = model.predict_proba(X).T
        return [[*map(text, column.tolist())] for column in columns]
