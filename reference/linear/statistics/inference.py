"""The statistics of a fit, each the exact value rounded once.

A figure that has no value is NaN. Whether a sum of squares, a variance or a coefficient is zero is
decided exactly, before anything is divided by it.
"""

from collections.abc import Callable
from functools import cache, partial
from itertools import compress
from math import inf, nan
from typing import TypeAlias

import numpy as np
from flint import arb, ctx, fmpq

from reference.data.options import whole
from reference.errors import LimitError
from reference.exact import reals
from reference.exact.balls import refine
from reference.exact.integers import FloatArray
from reference.exact.lazy import cached_property
from reference.exact.reals import Precision, Real, lift, sign
from reference.exact.rounding import to_digits
from reference.exact.student import Student
from reference.formulas import inference as formulas
from reference.formulas import likelihood
from reference.linear.engine.solution import never_negative
from reference.linear.statistics.covariance import Covariance
from reference.linear.statistics.summary import TermRow
from reference.linear.statistics.tables import MAX_SHOWN_DIGITS, SHOWN_DIGITS

MAX_COVARIANCE_TERMS = 5_000
"""Their covariance takes 200 MB, and each entry is rounded by itself."""


Figure: TypeAlias = Callable[[Precision], Real]
"""A number that can be worked out to any precision."""


def applied(formula: Callable[..., Real], *parts: Figure | fmpq | int) -> Figure:
    """A formula of other figures and of exact numbers."""
    return cache(lambda bits: formula(*(x(bits) if callable(x) else lift(x, bits) for x in parts)))


class Inference:
    """The figures of a summary. Terms go by their position among the fitted columns.

    A ridge fit has its sums of squares and R², and NaN for all that needs degrees of freedom.
    """

    def __init__(self, fit: Covariance, digits: int | None = None) -> None:
        """Figures go straight to the `digits` that the user asked for, or else to floats."""
        self.fit, self.solution = fit, fit.solution
        count = None if digits is None else whole("digits", digits, 1, MAX_SHOWN_DIGITS)
        self.rounding, self.digits = to_digits(count), count or SHOWN_DIGITS
        self.residual_df = 0 if fit.solution.ridge else fit.residual_df
        self.tss = never_negative(fit.solution.tss())
        self.student = Student(fit.df, self.rounding)
        self._estimable = fit.estimable - fit.absorbed if self.residual_df else frozenset()

    def rounded(self, figure: Figure) -> float:
        return self.solution.settle(lambda bits: self.rounding(figure(bits)))

    def root(self, square: Figure) -> float:
        return self.solution.settle(lambda bits: self.rounding.root(square(bits)))

    def sign(self, figure: Figure) -> int:
        return self.solution.settle(lambda bits: sign(figure(bits)))

    # Sums of squares

    def mean_square(self, squares: Figure, df: int) -> float:
        return self.rounded(applied(formulas.mean_square, squares, df)) if df else nan

    def residual_ss(self) -> float:
        return self.rounded(self.fit.rss)

    def r_squared(self) -> float:
        share = applied(formulas.r_squared, self.fit.rss, self.tss)
        return self.rounded(share) if self.tss else nan

    # The likelihood

    def ml_variance(self) -> float:
        return self.rounded(applied(likelihood.ml_variance, self.fit.rss, self.solution.n_rows))

    def log_likelihood(self) -> float:
        return self._of_likelihood(lambda maximum: maximum, if_perfect=inf)

    def aic(self) -> float:
        return self._of_likelihood(lambda maximum: likelihood.aic(maximum, arb(self.solution.rank)))

    def bic(self) -> float:
        rank, count = arb(self.solution.rank), arb(self.solution.n_rows)
        return self._of_likelihood(lambda maximum: likelihood.bic(maximum, rank, count, arb.log))

    # The coefficients

    def covariance(self) -> FloatArray:
        if (size := len(self.solution.columns)) > MAX_COVARIANCE_TERMS:
            raise LimitError(
                f"the whole covariance of {size:,} terms is past the limit of "
                f"{MAX_COVARIANCE_TERMS:,}; summary() has their standard errors"
            )
        matrix = np.full((size, size), np.nan)
        known, max_bits = sorted(self._estimable), max(self.solution.max_bits, reals.UNDERFLOW_BITS)
        indices = [self.fit.index[j] for j in known]
        if known and (words := self.fit.words()):
            with np.errstate(all="ignore"):
                matrix[np.ix_(known, known)] = words.rounded()[np.ix_(indices, indices)]

        def entry(i: int, j: int, bits: Precision) -> float | None:
            return self.rounding(self.fit.entry(self.fit.index[i], self.fit.index[j], bits))

        for place, i in enumerate(known):
            for j in compress(known[place:], np.isnan(matrix[i, known[place:]])):
                matrix[i, j] = matrix[j, i] = reals.settle(partial(entry, i, j), max_bits)
        return matrix

    def term(self, j: int, name: str, level: fmpq) -> TermRow:
        """A coefficient with its standard error, its t test and its confidence interval."""
        if j in self._estimable:
            return self.combination({j: fmpq(1)}, level, name)
        estimate = self.rounded(lambda bits: self.solution.coef(bits)[j])
        return TermRow(name, estimate, nan, nan, nan, nan, nan, j not in self.inestimable)

    def combination(self, factors: dict[int, fmpq], level: fmpq, name: str = "") -> TermRow:
        """The same for a combination of the coefficients at some positions, if it is estimable."""
        fit, settle = self.fit, self.solution.settle
        active = [(fit.index[j], x) for j, x in factors.items() if j in fit.index]

        @cache
        def coef(bits: Precision) -> Real:
            return sum((self.solution.coef(bits)[j] * x for j, x in factors.items()), lift(0, bits))

        @cache
        def variance(bits: Precision) -> Real:
            terms = (fit.entry(i, j, bits) * x * y for i, x in active for j, y in active)
            return sum(terms, lift(0, bits))

        estimate, t_squared = self.rounded(coef), applied(formulas.t_squared, coef, variance)
        if not self.residual_df:
            return TermRow(name, estimate, nan, nan, nan, nan, nan, True)
        side = self.sign(coef)
        if not never_negative(self.sign(variance)):
            # Unless the fit is perfect, a robust variance of zero shows only that it is blind.
            point = estimate if fit.perfect else nan
            t, p_value = (side * inf, 0.0) if side and fit.perfect else (nan, nan)
            return TermRow(name, estimate, 0.0, t, p_value, point, point, True)
        t = side * self.root(t_squared) + 0.0 if side else 0.0
        p_value = self.p_value(t_squared) if side else 1.0
        ends = settle(lambda bits: self.student.interval(coef(bits), variance(bits), level))
        return TermRow(name, estimate, self.root(variance), t, p_value, *ends, True)

    def p_value(self, f: Figure, df: int = 1) -> float:
        """The chance of a larger F, or of a larger t²."""
        return self.solution.settle(lambda bits: self.student.p_value(f(bits), df))

    @cached_property
    def inestimable(self) -> set[int]:
        """The terms whose coefficients differ among the equally good fits. Ridge has one fit."""
        every = range(0 if self.solution.ridge else len(self.solution.columns))
        return set(every).difference(self.solution.estimable)

    def _of_likelihood(self, figure: Callable[[arb], arb], if_perfect: float = -inf) -> float:
        """A function of the greatest log-likelihood, which a ridge fit does not reach."""
        if self.solution.ridge or self.fit.perfect:
            return nan if self.solution.ridge else if_perfect
        product = self.fit.moments.weight_product

        def attempt(rss: Real) -> float | None:
            loss, count = arb(rss), arb(self.solution.n_rows)
            variance = likelihood.ml_variance(loss, count)
            maximum = likelihood.log_likelihood(
                loss, variance, count, product.log(), arb.log, arb.pi()
            )
            answer = self.rounding(figure(maximum))
            spent = isinstance(rss, fmpq) and ctx.prec > reals.MAX_BITS
            if answer is None and spent and product.truncations:
                raise ArithmeticError("the weights' product is too short to round the likelihood")
            return answer

        def finish(bits: Precision) -> float | None:
            rss = self.fit.rss(bits)
            return refine(lambda: attempt(rss)) if bits is None else attempt(rss)

        return self.solution.settle(finish)
