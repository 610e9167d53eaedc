"""The statistics of a fit, each the exact value rounded once.

A figure that has no value is NaN. Whether a sum of squares or a coefficient is zero is decided
exactly, before anything is divided by it.
"""

import math
from collections.abc import Callable
from functools import cache, cached_property, partial

import numpy as np
from flint import arb, ctx, fmpq

from reference.exact import matrices, tails
from reference.exact.balls import refine
from reference.exact.integers import FloatArray
from reference.exact.matrices import Precision, Real, lift, sign
from reference.exact.products import Product
from reference.exact.rounding import TO_FLOAT, Rounding
from reference.formulas import inference as formulas
from reference.formulas import likelihood
from reference.formulas.inference import explained_squares
from reference.linear.engine.solution import Solution, never_negative

_UNDERFLOW_REACH = matrices.REACH * matrices.GROWTH
"""Balls this narrow round a zero to zero, far sooner than a large inverse is found in rationals."""


class Inference:
    """Inference under independent normal errors of variance σ²/wᵢ. Terms go by their position."""

    def __init__(
        self, solution: Solution, weight_product: Product, once: Rounding = TO_FLOAT
    ) -> None:
        self._solution, self._weight_product, self._once = solution, weight_product, once
        # These are ints, which mix with balls and rationals alike.
        self._count: Real = solution.n_rows
        self._rank: Real = solution.rank
        self.residual_df: Real = int(formulas.residual_df(fmpq(self._count), fmpq(self._rank)))
        self.regression_df: Real = self._rank - solution.has_intercept
        self.total_df: Real = self._count - solution.has_intercept
        self.tss = never_negative(solution.tss())
        never_negative(self.residual_df)
        self._in_basis = {position: index for index, position in enumerate(solution.basis)}
        self._quantile = cache(lambda level, bits: tails.t_quantile(level, self.residual_df))

    @cached_property
    def perfect(self) -> bool:
        """Whether every residual is zero."""
        return not never_negative(self._sign(self._solution.rss))

    @cached_property
    def _explains_nothing(self) -> bool:
        side = self._sign(lambda bits: explained_squares(self._rss(bits), lift(self.tss, bits)))
        return not never_negative(side)

    # Sums of squares

    def residual_ss(self) -> float:
        return self._of_squares(lambda rss, tss: rss)

    def residual_ms(self) -> float:
        df = self.residual_df
        return self._of_squares(lambda rss, tss: formulas.mean_square(rss, df)) if df else math.nan

    def residual_sd(self) -> float:
        if not (df := self.residual_df):
            return math.nan
        return self._of_squares(lambda rss, tss: formulas.mean_square(rss, df), self._once.root)

    def regression_ss(self) -> float:
        return self._of_squares(explained_squares)

    def regression_ms(self) -> float:
        if not (df := self.regression_df):
            return math.nan
        return self._of_squares(
            lambda rss, tss: formulas.mean_square(explained_squares(rss, tss), df)
        )

    def total_ss(self) -> float:
        return self._of_squares(lambda rss, tss: tss)

    def r_squared(self) -> float:
        return self._of_squares(formulas.r_squared) if self.tss else math.nan

    def adjusted_r_squared(self) -> float:
        if not (self.tss and (df := self.residual_df)):
            return math.nan
        total = self.total_df
        return self._of_squares(lambda rss, tss: formulas.adjusted_r_squared(rss, df, tss, total))

    def f_test(self) -> tuple[float, float]:
        """F against the model of the intercept alone, or of nothing, and its p-value."""
        if not (self.tss and self.residual_df and self.regression_df):
            return math.nan, math.nan
        if self.perfect or self._explains_nothing:
            return (math.inf, 0.0) if self.perfect else (0.0, 1.0)

        def f(rss: Real, tss: Real) -> Real:
            return formulas.f_statistic(rss, self.residual_df, tss, self.regression_df)

        return self._of_squares(f), self._of_squares(f, partial(self._p_value, self.regression_df))

    # The likelihood

    def ml_variance(self) -> float:
        return self._of_squares(lambda rss, tss: likelihood.ml_variance(rss, self._count))

    def log_likelihood(self) -> float:
        return math.inf if self.perfect else self._of_likelihood(lambda maximum: maximum)

    def aic(self) -> float:
        rank = arb(self._rank)
        return -math.inf if self.perfect else self._of_likelihood(lambda m: likelihood.aic(m, rank))

    def bic(self) -> float:
        if self.perfect:
            return -math.inf
        rank, count = arb(self._rank), arb(self._count)
        return self._of_likelihood(lambda maximum: likelihood.bic(maximum, rank, count, arb.log))

    # The coefficients

    def coef(self, j: int) -> float:
        return self._solution.settle(lambda bits: self._once(self._solution.coef(bits)[j]))

    def covariance(self) -> FloatArray:
        solution = self._solution
        matrix = np.full((len(solution.columns),) * 2, np.nan)
        reach = max(solution.reach, _UNDERFLOW_REACH)

        def entry(i: int, j: int, bits: Precision) -> float | None:
            return self._once(self._covariance(i, j, bits))

        known = solution.estimable if self.residual_df else []
        for index, i in enumerate(known):
            for j in known[index:]:
                value = 0.0 if self.perfect else matrices.settle(partial(entry, i, j), reach)
                matrix[i, j] = matrix[j, i] = value
        return matrix

    def t_test(self, j: int) -> tuple[float, float, float]:
        """A coefficient's standard error, t and two-sided p-value."""
        if not (self.residual_df and j in self._solution.estimable):
            return math.nan, math.nan, math.nan
        settle, side = self._solution.settle, self._sign(lambda bits: self._solution.coef(bits)[j])
        if self.perfect:
            return (0.0, side * math.inf, 0.0) if side else (0.0, math.nan, math.nan)
        error = settle(lambda bits: self._once.root(self._covariance(j, j, bits)))
        if not side:
            return error, 0.0, 1.0

        def t_squared(bits: Precision) -> Real:
            return formulas.t_squared(self._solution.coef(bits)[j], self._covariance(j, j, bits))

        t = side * settle(lambda bits: self._once.root(t_squared(bits))) + 0.0
        return error, t, settle(lambda bits: self._p_value(1, t_squared(bits)))

    def interval(self, j: int, level: fmpq) -> tuple[float, float]:
        """A coefficient's confidence interval."""
        solution, once = self._solution, self._once
        if not (self.residual_df and j in solution.estimable):
            return math.nan, math.nan
        if self.perfect:
            return (self.coef(j),) * 2

        def end(side: int, bits: Precision) -> float | None:
            coef, variance = solution.coef(bits)[j], self._covariance(j, j, bits)

            def attempt() -> float | None:
                t = side * self._quantile(level, ctx.prec)
                ball = formulas.interval_end(arb(coef), arb(variance).sqrt(), t)
                if bits is None and ball.is_finite() and once(ball) is None:
                    tie = once.halfway(ball)  # It is the end just when its p-value is 1 − level.
                    t_squared = formulas.t_squared(tie - coef, variance)
                    exact = tails.rational_tail(*self._beta_arguments(1, t_squared))
                    if exact == 1 - level and sign(tie - coef) == side:
                        return once(tie)
                return once(ball)

            return refine(attempt) if bits is None else attempt()

        return solution.settle(partial(end, -1)), solution.settle(partial(end, 1))

    def _sign(self, figure: Callable[[Precision], Real]) -> int:
        return self._solution.settle(lambda bits: sign(figure(bits)))

    def _rss(self, bits: Precision) -> Real:
        return lift(0, bits) if self.perfect else self._solution.rss(bits)

    def _covariance(self, i: int, j: int, bits: Precision) -> Real:
        entry = self._solution.inverse(bits)[self._in_basis[i], self._in_basis[j]]
        return formulas.covariance(self._rss(bits), self.residual_df, entry)

    def _of_squares(
        self,
        figure: Callable[[Real, Real], Real],
        finish: Callable[[Real], float | None] | None = None,
    ) -> float:
        """A function of RSS and TSS, rounded unless there is another way to finish."""
        finish = finish or self._once
        return self._solution.settle(
            lambda bits: finish(figure(self._rss(bits), lift(self.tss, bits)))
        )

    def _beta_arguments(self, df: Real, f: Real) -> tuple[Real, fmpq, fmpq]:
        return formulas.beta_point(f, df, self.residual_df), fmpq(self.residual_df, 2), fmpq(df, 2)

    def _p_value(self, df: int, f: Real) -> float | None:
        return tails.rounded_tail(*self._beta_arguments(df, f), self._once)

    def _of_likelihood(self, figure: Callable[[arb], arb]) -> float:
        """A function of the greatest log-likelihood."""

        def attempt(rss: Real) -> float | None:
            loss, count = arb(rss), arb(self._count)
            variance, log_weights = likelihood.ml_variance(loss, count), self._weight_product.log()
            maximum = likelihood.log_likelihood(
                loss, variance, count, log_weights, arb.log, arb.pi()
            )
            answer = self._once(figure(maximum))
            spent = isinstance(rss, fmpq) and ctx.prec > matrices.REACH
            if answer is None and spent and self._weight_product.truncations:
                raise ArithmeticError("the weights' product is too short to round the likelihood")
            return answer

        def finish(rss: Real) -> float | None:
            return attempt(rss) if isinstance(rss, arb) else refine(lambda: attempt(rss))

        return self._of_squares(lambda rss, tss: rss, finish)
