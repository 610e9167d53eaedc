"""A fitted linear model."""

from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property

import numpy as np

from reference.data.columns import Schema
from reference.data.inputs import Data, as_numbers, require_complete
from reference.data.options import amount, whole
from reference.display import html
from reference.errors import InputError
from reference.exact.integers import FloatArray
from reference.exact.matrices import Precision, Real, lift, to_float
from reference.exact.rational import Number, fraction, rounded
from reference.exact.rounding import to_digits
from reference.formulas.likelihood import ml_variance
from reference.linear.design import to_predict
from reference.linear.engine.conditioning import Conditioning, conditioning
from reference.linear.engine.moments import Moments
from reference.linear.engine.prediction import combine
from reference.linear.engine.solution import Solution
from reference.linear.inference import Inference
from reference.linear.summary import MAX_SHOWN_DIGITS, SHOWN_DIGITS, Anova, Summary, TermRow


@dataclass(frozen=True)
class ExactFit:
    """The fit's rational figures, not rounded at all."""

    coef: tuple[Fraction, ...]
    intercept: Fraction
    rss: Fraction
    ml_variance: Fraction


@dataclass(frozen=True, repr=False)
class LinearFit:
    """The least-squares fit to some rows. Each float is the exact figure, rounded once.

    It keeps their moments and not the rows, and works out each figure when first asked.
    """

    moments: Moments
    has_intercept: bool

    def __post_init__(self) -> None:
        if not self.moments.n_rows:
            raise InputError("there are no rows to fit (rows of weight zero do not count)")

    @property
    def coef(self) -> FloatArray:
        """One coefficient for each of `terms`. Where columns are dependent, those of least norm."""
        return read_only(self._rounded[self.has_intercept :])

    @property
    def intercept(self) -> float:
        """0.0 when none is fitted."""
        return float(self._rounded[0]) if self.has_intercept else 0.0

    @property
    def terms(self) -> tuple[str, ...]:
        """What each entry of `coef` multiplies."""
        return self._names[self.has_intercept :]

    @property
    def rank(self) -> int:
        """The exact rank, counting the intercept."""
        return self._solution.rank

    @property
    def inestimable(self) -> tuple[str, ...]:
        """The terms whose coefficients differ among the equally good fits."""
        known = set(self._solution.estimable)
        return tuple(name for j, name in enumerate(self._names) if j not in known)

    @property
    def n_rows(self) -> int:
        """The rows that were used."""
        return self.moments.n_rows

    @property
    def schema(self) -> Schema:
        return self.moments.design.schema

    @property
    def condition(self) -> float:
        """An estimate of the condition number of the independent columns, each at unit length."""
        return self.conditioning.number

    @cached_property
    def conditioning(self) -> Conditioning:
        return conditioning(self._solution, self.moments.design)

    @cached_property
    def exact(self) -> ExactFit:
        coef, rss = list(map(fraction, self._solution.coef(None))), self._solution.rss(None)
        intercept = coef.pop(0) if self.has_intercept else Fraction(0)
        variance = ml_variance(rss, lift(self.n_rows, None))
        return ExactFit(tuple(coef), intercept, fraction(rss), fraction(variance))

    @property
    def rss(self) -> float:
        """The least squared error, Σwᵢrᵢ²."""
        return self._inference.residual_ss()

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

    def predict(self, X: Data) -> FloatArray:
        """X·β for each row, with the exact β."""
        data = to_predict(self.moments.design, X)
        return combine(data, lambda bits: self._over_z(bits, 1, 0), self._solution.reach)

    def residuals(self, X: Data, y: Data) -> FloatArray:
        """y − X·β for each row, with the exact β."""
        data = to_predict(self.moments.design, X)
        target = as_numbers(y, "y", len(data), decimals=data.design.decimals)
        require_complete(target, "y")
        data = replace(data, target=target)
        return combine(data, lambda bits: self._over_z(bits, -1, 1), self._solution.reach)

    def covariance(self) -> FloatArray:
        """The coefficients' estimated covariance, intercept first, and NaN where there is none."""
        return self._inference.covariance()

    def summary(self, level: Number = Fraction(95, 100), digits: int | None = None) -> Summary:
        """The inference table, with confidence intervals at the given level.

        Given up to 15 `digits`, each exact figure is rounded straight to so many decimal digits.
        """
        confidence = amount("level", level)
        if not 0 < confidence < 1:
            raise InputError(f"level must lie between 0 and 1, as 0.95 does, but is {level}")
        shown = SHOWN_DIGITS if digits is None else whole("digits", digits, 1, MAX_SHOWN_DIGITS)
        figures = Inference(self._solution, self.moments.weight_product, to_digits(digits))
        known = set(self._solution.estimable)
        rows = (
            TermRow(
                name,
                figures.coef(j),
                *figures.t_test(j),
                *figures.interval(j, confidence),
                estimable=j in known,
            )
            for j, name in enumerate(self._names)
        )
        anova = Anova(
            *(figures.regression_df, figures.regression_ss(), figures.regression_ms()),
            *(figures.residual_df, figures.residual_ss(), figures.residual_ms()),
            *(figures.total_df, figures.total_ss()),
        )
        f, f_p_value = figures.f_test()
        return Summary(
            rows=tuple(rows),
            level=rounded(confidence),
            n_rows=self.n_rows,
            rank=self.rank,
            residual_sd=figures.residual_sd(),
            r_squared=figures.r_squared(),
            adjusted_r_squared=figures.adjusted_r_squared(),
            f=f,
            f_p_value=f_p_value,
            anova=anova,
            log_likelihood=figures.log_likelihood(),
            aic=figures.aic(),
            bic=figures.bic(),
            condition=self.condition,
            notes=self._notes(),
            digits=shown,
        )

    def __repr__(self) -> str:
        coef = dict(zip(self.terms, self.coef.tolist(), strict=True))
        return (
            f"LinearFit(intercept={self.intercept}, coef={coef}, rank={self.rank}, "
            f"n_rows={self.n_rows})"
        )

    def _repr_html_(self) -> str:
        title = f"LinearFit of rank {self.rank} to {self.n_rows:,} rows"
        return html.coefficients(title, self._names, self._rounded, self._notes())

    def __reduce__(self) -> tuple[type["LinearFit"], tuple[Moments, bool]]:
        return LinearFit, (self.moments, self.has_intercept)  # without what has been worked out

    @cached_property
    def _solution(self) -> Solution:
        return Solution(self.moments, self.has_intercept)

    @cached_property
    def _inference(self) -> Inference:
        return Inference(self._solution, self.moments.weight_product)

    @cached_property
    def _names(self) -> tuple[str, ...]:
        return tuple(map(self.moments.design.name, self._solution.columns))

    @cached_property
    def _rounded(self) -> tuple[float, ...]:
        solution = self._solution

        def attempt(bits: Precision) -> tuple[float, ...] | None:
            floats = tuple(x for x in map(to_float, solution.coef(bits)) if x is not None)
            return floats if len(floats) == len(solution.columns) else None

        return solution.settle(attempt)

    def _over_z(self, bits: Precision, sign: int, target: int) -> list[Real]:
        """sign·β, spread over the columns of Z = [1, terms, y], and the coefficient of y."""
        spread = [lift(0, bits)] * (self.moments.design.width - 1) + [lift(target, bits)]
        for column, coef in zip(self._solution.columns, self._solution.coef(bits), strict=True):
            spread[column] = sign * coef
        return spread

    def _notes(self) -> tuple[str, ...]:
        figures, notes = self._inference, []
        if self.inestimable:
            notes.append(
                f"{', '.join(self.inestimable)}: not estimable, since the columns are dependent. "
                "The slopes shown are those of least norm."
            )
        if self.conditioning.suspects:
            notes.append(self.conditioning.remark())
        if not figures.residual_df:
            notes.append("No degrees of freedom are left to estimate the error.")
        elif figures.perfect:
            notes.append("The fit is perfect: every residual is exactly zero.")
        if not figures.tss:
            notes.append("The target does not vary, so R-squared and F are undefined.")
        elif not self.has_intercept:
            notes.append("With no intercept, R-squared and F measure variation about zero.")
        return tuple(notes)


def read_only(values: tuple[float, ...]) -> FloatArray:
    array = np.array(values, dtype=np.float64)
    array.setflags(write=False)
    return array
