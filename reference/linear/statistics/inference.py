"""The statistics of a fit, each the exact value rounded once.

A figure that has no value is NaN. Whether a sum of squares, a variance or a coefficient is zero is
decided exactly, before anything is divided by it.
"""

from collections.abc import Callable
from functools import cache, partial
from itertools import compress
from math import inf, nan

import numpy as np
from flint import arb, ctx, fmpq

from reference.errors import LimitError
from reference.exact import reals
from reference.exact.balls import refine
from reference.exact.integers import FloatArray
from reference.exact.lazy import cached_property
from reference.exact.reals import Precision, Real, lift, sign
from reference.exact.rounding import TO_FLOAT, Rounding
from reference.exact.student import Student
from reference.formulas import inference as formulas
from reference.formulas import likelihood
from reference.formulas.inference import explained_squares
from reference.linear.engine.solution import never_negative
from reference.linear.statistics.covariance import Covariance
from reference.linear.statistics.summary import Anova, TermRow

MAX_COVARIANCE_TERMS = 5_000
"""Their covariance takes 200 MB, and each entry is rounded by itself."""


class Inference:
    """The figures of a summary. Terms go by their position among the fitted columns.

    A ridge fit has its sums of squares and R², and NaN for all that needs degrees of freedom.
    """

    def __init__(self, covariance: Covariance, rounding: Rounding = TO_FLOAT) -> None:
        self._fit, self._solution, self._rounding = covariance, covariance.solution, rounding
        solution = covariance.solution
        self.residual_df = 0 if solution.ridge else covariance.residual_df
        self.regression_df = 0 if solution.ridge else solution.rank - solution.spans_constant
        self.total_df = solution.n_rows - solution.spans_constant
        self.tss = never_negative(solution.tss())
        self._estimable = (
            covariance.estimable - covariance.absorbed if self.residual_df else frozenset()
        )
        self._student = Student(covariance.df, rounding)

    # Sums of squares

    def residual_ss(self) -> float:
        return self._of_squares(lambda rss, tss: rss)

    def residual_ms(self) -> float:
        return self._of_squares(formulas.mean_square, self.residual_df, tss=False)

    def residual_sd(self) -> float:
        if not self.residual_df:
            return nan
        return self._solution.settle(lambda b: self._rounding.root(self._fit.error_variance(b)))

    def anova(self) -> Anova:
        def mean_explained(rss: Real, tss: Real, df: Real) -> Real:
            return formulas.mean_square(explained_squares(rss, tss), df)

        return Anova(
            regression_df=self.regression_df,
            regression_ss=self._of_squares(explained_squares),
            regression_ms=self._of_squares(mean_explained, self.regression_df),
            residual_df=self.residual_df,
            residual_ss=self.residual_ss(),
            residual_ms=self.residual_ms(),
            total_df=self.total_df,
            total_ss=self._of_squares(lambda rss, tss: tss),
        )

    def r_squared(self) -> float:
        return self._of_squares(formulas.r_squared) if self.tss else nan

    def adjusted_r_squared(self) -> float:
        def adjusted(rss: Real, tss: Real, df: Real, total_df: Real) -> Real:
            return formulas.adjusted_r_squared(rss, df, tss, total_df)

        return self._of_squares(adjusted, self.residual_df, self.total_df) if self.tss else nan

    # The likelihood

    def ml_variance(self) -> float:
        return self._of_squares(likelihood.ml_variance, self._solution.n_rows, tss=False)

    def log_likelihood(self) -> float:
        return self._of_likelihood(lambda maximum: maximum, if_perfect=inf)

    def aic(self) -> float:
        return self._of_likelihood(
            lambda maximum: likelihood.aic(maximum, arb(self._solution.rank))
        )

    def bic(self) -> float:
        rank, count = arb(self._solution.rank), arb(self._solution.n_rows)
        return self._of_likelihood(lambda maximum: likelihood.bic(maximum, rank, count, arb.log))

    # The coefficients

    def covariance(self) -> FloatArray:
        if (size := len(self._solution.columns)) > MAX_COVARIANCE_TERMS:
            raise LimitError(
                f"the whole covariance of {size:,} terms is past the limit of "
                f"{MAX_COVARIANCE_TERMS:,}; summary() has their standard errors"
            )
        matrix = np.full((size, size), np.nan)
        max_bits, index = max(self._solution.max_bits, reals.UNDERFLOW_BITS), self._fit.index

        def entry(i: int, j: int, bits: Precision) -> float | None:
            return self._rounding(self._fit.entry(index[i], index[j], bits))

        known = sorted(self._estimable)
        if known and (words := self._fit.words()):
            places = [index[j] for j in known]
            with np.errstate(all="ignore"):
                matrix[np.ix_(known, known)] = words.rounded()[np.ix_(places, places)]
        for place, i in enumerate(known):
            for j in compress(known[place:], np.isnan(matrix[i, known[place:]])):
                matrix[i, j] = matrix[j, i] = reals.settle(partial(entry, i, j), max_bits)
        return matrix

    def term(self, j: int, name: str, level: fmpq) -> TermRow:
        """A coefficient with its standard error, its t test and its confidence interval."""
        if j in self._estimable:
            return self.combination({j: fmpq(1)}, level, name)
        estimate = self._solution.settle(lambda bits: self._rounding(self._solution.coef(bits)[j]))
        return TermRow(name, estimate, nan, nan, nan, nan, nan, j not in self.inestimable)

    def combination(self, factors: dict[int, fmpq], level: fmpq, name: str = "") -> TermRow:
        """The same for a combination of the coefficients at some positions, if it is estimable."""
        settle, rounding, student = self._solution.settle, self._rounding, self._student
        active = [(self._fit.index[j], x) for j, x in factors.items() if j in self._fit.index]

        @cache
        def coef(bits: Precision) -> Real:
            return sum(
                (self._solution.coef(bits)[j] * x for j, x in factors.items()), lift(0, bits)
            )

        @cache
        def variance(bits: Precision) -> Real:
            terms = (self._fit.entry(i, j, bits) * x * y for i, x in active for j, y in active)
            return sum(terms, lift(0, bits))

        def t_squared(bits: Precision) -> Real:
            return formulas.t_squared(coef(bits), variance(bits))

        estimate = settle(lambda bits: rounding(coef(bits)))
        if not self.residual_df:
            return TermRow(name, estimate, nan, nan, nan, nan, nan, True)
        side = settle(lambda bits: sign(coef(bits)))
        if not never_negative(settle(lambda bits: sign(variance(bits)))):
            # Unless the fit is perfect, a robust variance of zero shows only that it is blind.
            point = estimate if self._fit.perfect else nan
            t, p_value = (side * inf, 0.0) if side and self._fit.perfect else (nan, nan)
            return TermRow(name, estimate, 0.0, t, p_value, point, point, True)
        error, t, p_value = settle(lambda bits: rounding.root(variance(bits))), 0.0, 1.0
        if side:
            t = side * settle(lambda bits: rounding.root(t_squared(bits))) + 0.0
            p_value = settle(lambda bits: student.p_value(t_squared(bits)))
        ends = settle(lambda bits: student.interval(coef(bits), variance(bits), level))
        return TermRow(name, estimate, error, t, p_value, *ends, True)

    @cached_property
    def inestimable(self) -> set[int]:
        """The terms whose coefficients differ among the equally good fits. Ridge has one fit."""
        every = range(0 if self._solution.ridge else len(self._solution.columns))
        return set(every).difference(self._solution.estimable)

    def _of_squares(self, figure: Callable[..., Real], *counts: int, tss: bool = True) -> float:
        """A function of RSS, then TSS if it is wanted, then counts. NaN if a count is zero."""
        if not all(counts):
            return nan
        rest = [self.tss] * tss + [*counts]
        return self._solution.settle(
            lambda bits: self._rounding(figure(self._fit.rss(bits), *(lift(x, bits) for x in rest)))
        )

    def _of_likelihood(self, figure: Callable[[arb], arb], if_perfect: float = -inf) -> float:
        """A function of the greatest log-likelihood, which a ridge fit does not reach."""
        if self._solution.ridge or self._fit.perfect:
            return nan if self._solution.ridge else if_perfect
        product = self._fit.moments.weight_product

        def attempt(rss: Real) -> float | None:
            loss, count = arb(rss), arb(self._solution.n_rows)
            variance = likelihood.ml_variance(loss, count)
            maximum = likelihood.log_likelihood(
                loss, variance, count, product.log(), arb.log, arb.pi()
            )
            answer = self._rounding(figure(maximum))
            spent = isinstance(rss, fmpq) and ctx.prec > reals.MAX_BITS
            if answer is None and spent and product.truncations:
                raise ArithmeticError("the weights' product is too short to round the likelihood")
            return answer

        def finish(bits: Precision) -> float | None:
            rss = self._fit.rss(bits)
            return refine(lambda: attempt(rss)) if bits is None else attempt(rss)

        return self._solution.settle(finish)
