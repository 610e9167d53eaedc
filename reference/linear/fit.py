"""A fitted linear model."""

import warnings
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Literal

import numpy as np

from reference.data.columns import Schema, Table
from reference.data.inputs import ColumnLike, TableLike, per_row
from reference.data.options import choice
from reference.data.pairing import require_order
from reference.display import html
from reference.errors import InputError
from reference.exact.integers import FloatArray, Mask
from reference.exact.lazy import cached_property
from reference.exact.matrices import settle_floats
from reference.exact.rational import Number, rational
from reference.linear.design import Observations, to_evaluate, to_predict
from reference.linear.engine.conditioning import CollinearityWarning
from reference.linear.engine.kept_rows import KeptRows
from reference.linear.engine.moments import Moments, moments_of
from reference.linear.engine.prediction import LinearForm
from reference.linear.engine.robust import Pass, robust_covariance
from reference.linear.engine.solution import Solution
from reference.linear.exact_fit import ExactFit
from reference.linear.statistics import diagnostics, report
from reference.linear.statistics.covariance import Covariance, ErrorOptions, Sandwich
from reference.linear.statistics.diagnostics import Influence, Intervals
from reference.linear.statistics.hypotheses import ANOVA_KINDS, AnovaKind, Tests
from reference.linear.statistics.inference import Inference
from reference.linear.statistics.summary import Summary
from reference.linear.statistics.tables import AnovaTable, FTest, checked_level
from reference.linear.terms import MAX_TERMS

LEVEL = Fraction(95, 100)


@dataclass(frozen=True, repr=False)
class LinearFit:
    """The least-squares fit to some rows. Each float is the exact figure, rounded once.

    It works out each figure when first asked: from the rows' sums, or for a small or wide table
    from a private copy of the rows.
    """

    source: Moments | KeptRows
    has_intercept: bool
    exact_rank: bool = False
    ridge: Fraction = Fraction(0)
    sandwich: Sandwich | None = None
    """What robust standard errors need, or None for classical ones."""

    def __post_init__(self) -> None:
        if not self.source.n_rows:
            raise InputError("there are no rows to fit (rows of weight zero do not count)")
        if self.sandwich and len(self.sandwich.meat) != len(self._covariance.covered):
            raise InputError("the robust errors do not go with the fit's columns")

    @property
    def moments(self) -> Moments:
        """The exact sums over the rows."""
        return self.source if isinstance(self.source, Moments) else self.source.moments

    @property
    def coef(self) -> FloatArray:
        """One coefficient for each of `terms`. Where columns are dependent, those of least norm."""
        return self._rounded[self.has_intercept :]

    @property
    def intercept(self) -> float:
        """The fitted constant, or 0.0 when none is fitted."""
        return float(self._rounded[0]) if self.has_intercept else 0.0

    @property
    def terms(self) -> tuple[str, ...]:
        """What each entry of `coef` multiplies."""
        return self._names[self.has_intercept :]

    @property
    def rank(self) -> int:
        """The number of independent columns, counting the intercept."""
        return (self._solution if self.ridge and not self._wide_rows else self._solver).rank

    @property
    def inestimable(self) -> tuple[str, ...]:
        """The terms whose coefficients differ among the equally good fits."""
        return tuple(self._names[j] for j in sorted(self._inference.inestimable))

    @property
    def rounded_terms(self) -> tuple[str, ...]:
        """The terms that count as dependent on others, since only rounding sets them apart."""
        return tuple(self._names[j] for j in self._solver.rounded_columns)

    @property
    def n_rows(self) -> int:
        """The number of rows that were used."""
        return self.source.n_rows

    @property
    def schema(self) -> Schema:
        """The names and kinds of the columns that the fit needs."""
        return self.source.design.schema

    @property
    def condition(self) -> float:
        """An estimate of the condition number of the independent columns, each at unit length."""
        return self._solution.condition

    @cached_property
    def exact(self) -> ExactFit:
        """The coefficients and the squared error as `Fraction`s."""
        return ExactFit.of(self._solution)

    @property
    def rss(self) -> float:
        """The residual sum of squares, Σwᵢrᵢ²."""
        return (self._wide_rows or self._inference).residual_ss()

    @property
    def r_squared(self) -> float:
        """The share of the target's variation that the fit explains, as in `summary`."""
        return (self._wide_rows or self._inference).r_squared()

    @property
    def ml_variance(self) -> float:
        """The maximum-likelihood σ², RSS/n."""
        return self._inference.ml_variance()

    @property
    def log_likelihood(self) -> float:
        """The greatest log-likelihood under normal errors of variance σ²/wᵢ."""
        return self._inference.log_likelihood()

    @property
    def aic(self) -> float:
        """Akaike's criterion, with the rank as the number of parameters."""
        return self._inference.aic()

    @property
    def bic(self) -> float:
        """Schwarz's criterion, with the rank as the number of parameters."""
        return self._inference.bic()

    def predict(self, X: TableLike) -> FloatArray:
        """X·β for each row, with the exact β.

        Parameters
        ----------
        X : table
            The new rows. Columns are matched by name if both tables have names.

        Returns
        -------
        ndarray
            After a fit with `drop_missing`, a row with a missing value gets NaN. Otherwise it is
            refused.
        """
        self._within_span(data := self._new_rows(X))
        return _aligned(self._mean.rounded(data), data)

    def residuals(self, X: TableLike, y: ColumnLike | None = None) -> FloatArray:
        """y − X·β for each row, with the exact β.

        Parameters
        ----------
        X, y
            The rows and their targets. A formula's fit finds the targets in `X`.

        Returns
        -------
        ndarray
            They are not weighted. A row with a missing value gets NaN.
        """
        require_order(X, "residuals")
        data = to_evaluate(self.source.design, X, y, drop_missing=True)
        return _aligned(self._mean.rounded(data, residual=True), data)

    def covariance(self) -> FloatArray:
        """The coefficients' estimated covariance, under the fit's standard errors.

        Returns
        -------
        ndarray
            A square matrix, with the intercept first, and NaN for a term that has no variance.
        """
        return self._inference.covariance()

    def summary(self, level: Number = LEVEL, *, digits: int | None = None) -> Summary:
        """The table of estimates, standard errors, tests and confidence intervals.

        Parameters
        ----------
        level : number, default 0.95
            The confidence level of the intervals.
        digits : int, optional
            Round each exact figure straight to so many significant digits, up to 15.

        Returns
        -------
        Summary
        """
        return report.summary(Tests(self._covariance, digits), self._names, checked_level(level))

    def intervals(
        self,
        X: TableLike,
        kind: Literal["confidence", "prediction"] = "confidence",
        level: Number = LEVEL,
        weights: ColumnLike | str | None = None,
    ) -> Intervals:
        """Each new row's prediction, with an interval about it.

        Parameters
        ----------
        X : table
            The new rows.
        kind : {"confidence", "prediction"}
            An interval for the mean at the row, or for a new observation there.
        level : number, default 0.95
            The chance that the interval holds that value.
        weights : column or the name of one, optional
            The new observations' weights, which a weighted fit's prediction intervals need.

        Returns
        -------
        Intervals
        """
        is_new = choice("kind", kind, ("confidence", "prediction")) == "prediction"
        fit = self._inferring(f"{kind} intervals", classical=is_new)
        fit.require_errors("intervals for rows", fit.absorbed)
        confidence, data = checked_level(level), self._new_rows(X)
        data = diagnostics.with_weights(fit, data, X, per_row(X, "weights", weights), is_new)
        ends = diagnostics.interval_ends(
            fit, self._mean, data, self._within_span(data), confidence, is_new
        )
        return Intervals(*(_aligned(column, data) for column in (self._mean.rounded(data), *ends)))

    def test(
        self,
        terms: "str | Iterable[str] | LinearFit | None" = None,
        *,
        matrix: TableLike | ColumnLike | None = None,
        values: ColumnLike | Number | None = None,
        data: TableLike | Callable[[Schema], TableLike] | None = None,
        level: Number = LEVEL,
        digits: int | None = None,
    ) -> FTest:
        """The F test of a hypothesis, under the fit's standard errors.

        Parameters
        ----------
        terms : str, list of str or LinearFit, optional
            Terms whose coefficients are all zero. A column's name covers every term that uses it.
            Or linear equations in the terms' names, such as "2*educ + exper = 1", to test jointly.
            Or a smaller fit to the same rows, whose columns this fit's must span.
        matrix : table, optional
            R of the hypothesis Rβ = q, in place of `terms`. The intercept comes first in β.
        values : column or number, default 0
            q of that hypothesis.
        data : table, or function from a schema to a table, optional
            The fitted rows, where only they show that the smaller fit is nested in this one.
        level : number, default 0.95
            The confidence level of the interval that comes with a single equation.
        digits : int, optional
            As in `summary`.

        Returns
        -------
        FTest
        """
        tests = Tests(self._inferring("tests"), digits)
        if (terms is None) == (matrix is None) or (matrix is None and values is not None):
            raise InputError("test takes either terms or a smaller fit, or a matrix and its values")
        if terms is None:
            return tests.of_matrix(matrix, values)
        if isinstance(terms, LinearFit):
            return tests.against(terms._inferring("tests").solution, data)
        if not isinstance(terms, Iterable):
            raise InputError(f"terms must be a list of names, not {terms!r}")
        return tests.of_words([terms] if isinstance(terms, str) else terms, checked_level(level))

    def anova(self, kind: AnovaKind = "sequential", *, digits: int | None = None) -> AnovaTable:
        """The sum of squares and the F test of each column, or of each term of a formula.

        Parameters
        ----------
        kind : {"sequential", "II"}
            Add the terms in their order, or add each to all the others that do not contain it.
        digits : int, optional
            As in `summary`.

        Returns
        -------
        AnovaTable
        """
        fit = self._inferring("analyses of variance", classical=True)
        return Tests(fit, digits).anova(choice("kind", kind, ANOVA_KINDS))

    def influence(
        self, X: TableLike, y: ColumnLike | None = None, weights: ColumnLike | str | None = None
    ) -> Influence:
        """Each fitted row's leverage, scaled residuals and Cook's distance.

        Parameters
        ----------
        X, y, weights
            The table, the target and the weights that were fitted. A formula's fit needs no `y`,
            and `weights` may be the name of a column.

        Returns
        -------
        Influence
        """
        require_order(X, "influence measures")
        data = to_evaluate(
            self.source.design, X, y, per_row(X, "weights", weights), drop_missing=True
        )
        if moments_of(data).gram != self.moments.gram:
            raise InputError(
                "influence needs the rows, target and weights that were fitted; pass any weights "
                "again, and leave out any row whose cluster is missing"
            )
        return influence_in(self, data)

    def vif(self, *, digits: int | None = None) -> dict[str, float]:
        """The factor by which the other terms inflate each term's variance.

        Parameters
        ----------
        digits : int, optional
            As in `summary`.

        Returns
        -------
        dict
            For each term, 1/(1 − R²) of its fit to the others.
        """
        figures = Inference(self._inferring("variance inflation factors"), digits)
        slopes = enumerate(self.terms, self.has_intercept)
        return {name: diagnostics.variance_inflation(figures, j) for j, name in slopes}

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, LinearFit):
            return NotImplemented
        return self._identity() == other._identity() and (
            not self.sandwich or self.covariance().tobytes() == other.covariance().tobytes()
        )

    def __hash__(self) -> int:
        return hash((self.source.design, self.n_rows))

    def __repr__(self) -> str:
        coef = dict(zip(self.terms, self.coef.tolist(), strict=True))
        return (
            f"LinearFit(intercept={self.intercept}, coef={coef}, rank={self.rank}, "
            f"n_rows={self.n_rows})"
        )

    def _repr_html_(self) -> str:
        title = f"LinearFit of rank {self.rank} to {self.n_rows:,} rows"
        notes = [] if self._wide_rows else report.notes(self._inference, self._names)
        return html.coefficients(title, self._names, self._rounded.tolist(), notes)

    def __reduce__(self) -> tuple[type["LinearFit"], tuple[object, ...]]:
        """The fields, without what has been worked out from them. Only a wide table goes along."""
        source = self.source if self.source.design.width - 1 > self.n_rows else self.moments
        return LinearFit, (source, self.has_intercept, self.exact_rank, self.ridge, self.sandwich)

    def _identity(self) -> tuple[object, ...]:
        """What equal fits share, in whatever order their rows came."""
        options = self.source.design, self.has_intercept, self.exact_rank, self.ridge, self.sandwich
        if rows := self._wide_rows:
            return *options, sorted(row.tobytes() for row in rows.cells() + 0.0)
        return *options, self.moments

    @property
    def _wide_rows(self) -> KeptRows | None:
        """The rows of a fit that has too many terms for its sums."""
        rows = self.source
        return rows if isinstance(rows, KeptRows) and len(rows.names) > MAX_TERMS else None

    @property
    def _solver(self) -> KeptRows | Solution:
        """What gives the coefficients and predictions."""
        return self.source if isinstance(self.source, KeptRows) else self._solution

    @cached_property
    def _solution(self) -> Solution:
        return Solution(self.moments, self.has_intercept, self.exact_rank, rational(self.ridge))

    @cached_property
    def _covariance(self) -> Covariance:
        return Covariance(self._solution, self.sandwich)

    @cached_property
    def _inference(self) -> Inference:
        return Inference(self._covariance)

    @cached_property
    def _mean(self) -> LinearForm:
        return self._solver.form

    @cached_property
    def _names(self) -> tuple[str, ...]:
        return tuple(map(self.source.design.name, self._solver.columns))

    @cached_property
    def _rounded(self) -> FloatArray:
        floats = np.full(len((solver := self._solver).columns), np.nan)
        if isinstance(solver, KeptRows):
            floats[:] = solver.rounded[solver.columns.start : -1, solver.target]
        # The form remembers each precision's coefficients, but is slow to set up for a wide table.
        return read_only(settle_floats(floats, lambda bits: self._mean.coef(bits), solver.max_bits))

    def _inferring(self, figures: str, classical: bool = False) -> Covariance:
        """The covariance, unless the figures that were asked for make no sense for this fit."""
        if self.ridge:
            raise InputError(f"a ridge fit is biased on purpose, so it has no {figures}")
        if classical and self.sandwich:
            raise InputError(
                f"{figures} assume errors of one variance, so they need classical standard errors; "
                "confidence intervals and tests of terms use the robust ones"
            )
        return self._covariance

    def _new_rows(self, X: TableLike) -> Observations:
        return to_predict(self.source.design, X, True if self.source.dropped else None)

    def _outside(self, data: Observations) -> Mask:
        """The rows whose predictions the fitted rows do not determine."""
        return span.outside(data) if (span := self._solver.span) else np.zeros(len(data), bool)

    def _within_span(self, data: Observations) -> Mask:
        """The other rows. Those draw a warning."""
        if (outside := self._outside(data)).any():
            warn_outside(_aligned(outside.astype(float), data) > 0)
        return ~outside


def with_warnings(fit: LinearFit) -> LinearFit:
    """Solve now, so that the wait falls where it is expected, and warn of dependent columns."""
    is_wide = len(fit.coef) > fit.n_rows
    if fit.rounded_terms:
        warnings.warn(report.rounded_away(fit.rounded_terms), CollinearityWarning, stacklevel=3)
    elif columns := fit._solver.shared_columns:
        names = map(fit.source.design.name, columns)
        message = report.OUTNUMBERED if is_wide else report.shared(names)
        warnings.warn(message, CollinearityWarning, stacklevel=3)
    return fit


def predicted(fits: Sequence[LinearFit], table: Table) -> tuple[FloatArray, Mask]:
    """A column for each of some fits that were made together, and which rows break a dependence."""
    kept, X = fits[0].source, table.matrix
    if not (isinstance(kept, KeptRows) and X is not None):
        data = fits[0]._new_rows(table)
        return np.column_stack([fit._mean.rounded(data) for fit in fits]), fits[0]._outside(data)
    values = kept.predict(X)
    for k in np.flatnonzero(np.isnan(values).any(axis=0)).tolist():
        rows = np.isnan(values[:, k])
        values[rows, k] = fits[k]._mean.rounded(fits[k]._new_rows(table.take(rows)))
    return values, kept.span.outside_matrix(X) if kept.span else np.zeros(len(X), bool)


def warn_outside(outside: Mask) -> None:
    """Warn the caller of `predict` of any rows that break a dependence."""
    if outside.any():
        warnings.warn(report.OutsideSpanWarning(np.flatnonzero(outside)), stacklevel=4)


def read_only(values: Sequence[float] | FloatArray) -> FloatArray:
    """The values as an array that cannot be changed."""
    array = np.array(values, dtype=np.float64)
    array.setflags(write=False)
    return array


def with_sandwich(classical: LinearFit, options: ErrorOptions, run: Pass) -> LinearFit:
    """The same fit, with the given kind of standard errors."""
    if options.kind == "classical":
        return classical
    covariance = robust_covariance(classical._solution, options, run)
    robust = replace(classical, sandwich=covariance.sandwich)
    # So that nothing is solved twice.
    vars(robust).update(_solution=classical._solution, _covariance=covariance)
    return robust


def influence_in(fit: LinearFit, chunk: Observations) -> Influence:
    """`LinearFit.influence` for a chunk of the fitted rows, which the caller vouches for."""
    figures = diagnostics.influence_figures(fit._inferring("influence measures"), fit._mean, chunk)
    columns = fit._mean.rounded(chunk), fit._mean.rounded(chunk, residual=True), *figures
    return Influence(fit.rank, *(_aligned(column, chunk) for column in columns))


def _aligned(values: FloatArray, data: Observations) -> FloatArray:
    """One value for each of the user's rows, with NaN for those that were left out."""
    if data.kept is None:
        return values
    spread = np.full(len(data.kept), np.nan)
    spread[data.kept] = values
    return spread
