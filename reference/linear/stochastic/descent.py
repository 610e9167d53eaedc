"""What stochastic gradient descent returns, or raises."""

from dataclasses import dataclass
from fractions import Fraction
from typing import TypeAlias

from reference.data.inputs import TableLike
from reference.display import html
from reference.exact.integers import FloatArray
from reference.exact.rational import rational
from reference.exact.reals import lift
from reference.linear.design import Design, to_predict
from reference.linear.engine.prediction import LinearForm
from reference.linear.fit import read_only

Iterate: TypeAlias = tuple[float, ...] | tuple[Fraction, ...]
"""A value of β, intercept first."""


@dataclass(frozen=True)
class Epoch:
    """The squared error and its gradient's norm after `epoch` epochs, in the data's units.

    `step` is the size of the steps that the last of those epochs took.
    """

    epoch: int
    loss: float
    gradient_norm: float
    step: float


class ConvergenceError(ArithmeticError):
    """The descent diverged, or ran out of epochs. `trace` shows how it went.

    If it only ran out of epochs, `descent` holds the last coefficients.
    """

    def __init__(
        self, message: str, trace: tuple[Epoch, ...] = (), descent: "Descent | None" = None
    ) -> None:
        super().__init__(message)
        self.trace, self.descent = trace, descent


@dataclass(frozen=True, repr=False)
class Descent:
    """The result of `fit_sgd`.

    Attributes
    ----------
    last : tuple of float
        The final β, with any intercept first.
    trace : tuple of Epoch
        The state after each epoch, from epoch 0.
    iterates : tuple of tuples
        For the bare rule, β at the start and after each step.
    """

    design: Design
    has_intercept: bool
    last: tuple[float, ...]
    trace: tuple[Epoch, ...]
    iterates: tuple[Iterate, ...] = ()

    @property
    def coef(self) -> FloatArray:
        """One coefficient for each of `terms`, in the data's own units."""
        return read_only(self.last[self.has_intercept :])

    @property
    def intercept(self) -> float:
        """The intercept, which is 0.0 when the model has none."""
        return self.last[0] if self.has_intercept else 0.0

    @property
    def terms(self) -> tuple[str, ...]:
        """What each entry of `coef` multiplies."""
        columns = self.design.fitted_columns(self.has_intercept)
        return tuple(map(self.design.name, columns[self.has_intercept :]))

    def predict(self, X: TableLike) -> FloatArray:
        """Predict from the final coefficients.

        Parameters
        ----------
        X : table
            New rows, with the columns that were fitted.

        Returns
        -------
        ndarray
            The intercept plus X·coef for each row, rounded once.
        """
        columns, coef = self.design.fitted_columns(self.has_intercept), [*map(rational, self.last)]
        form = LinearForm(self.design, columns, lambda bits: [lift(c, bits) for c in coef])
        return form.rounded(to_predict(self.design, X))

    def _repr_html_(self) -> str:
        end, columns = self.trace[-1], self.design.fitted_columns(self.has_intercept)
        title = f"Descent to a squared error of {end.loss:.6g} at epoch {end.epoch:,}"
        return html.coefficients(title, map(self.design.name, columns), self.last)

    def __repr__(self) -> str:
        coef, end = dict(zip(self.terms, self.coef.tolist(), strict=True)), self.trace[-1]
        return (
            f"Descent(intercept={self.intercept}, coef={coef}, epochs={end.epoch}, loss={end.loss})"
        )
