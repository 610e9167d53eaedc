"""The columns that `exactfit predict` adds to a table."""

from dataclasses import dataclass
from typing import Annotated

from reference.cli.needs import widened
from reference.cli.reading import switch
from reference.data.columns import Table
from reference.errors import InputError
from reference.models.file import Model
from reference.tree import ClassificationTree


@dataclass(frozen=True, kw_only=True)
class Answers:
    """Each field is the option of the same name."""

    probabilities: Annotated[bool, switch("--probabilities", "Add each class's probability.")] = (
        False
    )

    def headings(self, model: Model) -> list[str]:
        """The names of the columns. This refuses an option that does not suit the model."""
        if not self.probabilities:
            return ["prediction"]
        if not isinstance(model, ClassificationTree):
            raise InputError("--probabilities needs a classification tree")
        return [*(f"probability {label}" for label in model.classes), "prediction"]

    def cells(self, model: Model, X: Table, mark: str) -> list[list[str]]:
        """The cells of each column, with `mark` for a decimal point."""

        def text(value: object) -> str:
            return str(value).replace(".", mark) if isinstance(value, float) else str(value)

        X = widened(X, model.schema)
        columns = [model.predict(X)]
        if self.probabilities and isinstance(model, ClassificationTree):
            columns[:0] = model.predict_proba(X).T
        return [[*map(text, column.tolist())] for column in columns]
