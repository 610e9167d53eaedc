"""Each statistic of a fit: its exact value, and the range that a float error bound allows.

Every statistic is a function of two quantities, such as RSS and TSS, and is monotone in each. So
its range is found at the corners of theirs. docs/oracle-bounds.md derives those.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import product as corners
from typing import Literal, NamedTuple, TypeAlias, cast

import numpy as np
from flint import arb, arb_mat, fmpq, fmpq_mat

from reference.exact import tails
from reference.exact.integers import FloatArray
from reference.exact.lazy import cached_property
from reference.formulas import inference, likelihood
from reference.oracle.judges.linear.bounds import VAGUE, Accuracy
from reference.oracle.judges.linear.covariance import covariance, sensitivity
from reference.oracle.judges.linear.definitions import Definitions
from reference.oracle.judges.vectors import dot, identity, quadratic_forms

Allowance: TypeAlias = Literal["none", "stable", "unstable"]

TOO_SMALL = 8
"""A standard error that is so many times too small is wrong on every tier."""


class Range(NamedTuple):
    """It is not finite where the statistic has no value, or no bound."""

    low: arb
    high: arb

    @staticmethod
    def around(value: arb, error: arb) -> "Range":
        return Range((value - error).mid(), (value + error).mid())

    @staticmethod
    def of_square(root: arb, error: arb, more: arb) -> "Range":
        """The square of root ± error, and then ± more."""
        low = _nonnegative(_nonnegative(root - error) ** 2 - more)
        return Range(low, ((root + error) ** 2 + more).mid())

    @property
    def finite(self) -> bool:
        return self.low.is_finite() and self.high.is_finite()

    def widened(self, relative: arb, absolute: arb | float = 0.0) -> "Range":
        low, high = (abs(end) * relative + absolute for end in self)
        return Range((self.low - low).mid(), (self.high + high).mid())


@dataclass(frozen=True)
class Statistics:
    """The methods named as a reply's fields give each of that field's numbers, in order."""

    accuracy: Accuracy
    queries: list[list[fmpq]]  # the rows to predict
    definitions: Definitions
    allowance: Allowance

    def rss(self) -> list[Range]:
        return [self._signed_rss]

    def residual_sd(self) -> list[Range]:
        return [_over(arb.sqrt, self._noise)]

    def standard_errors(self) -> list[Range]:
        return [_over(arb.sqrt, variance) for _, variance in self._terms]

    def covariance(self, *entries: int) -> list[Range]:
        """All entries or some, row by row. V is BBᵀ, and the errors are the lengths of B's rows."""
        errors, matrix = self.standard_errors(), self._covariance
        exact = [arb(matrix[j, j]).sqrt() for j in range(len(errors))]
        places = (divmod(entry, len(errors)) for entry in entries or range(len(errors) ** 2))
        return [
            Range.around(arb(matrix[i, j]), errors[i].high * errors[j].high - exact[i] * exact[j])
            if self.allowance != "none"
            else Range(*[arb(matrix[i, j])] * 2)
            for i, j in places
        ]

    def most_doubtful(self, given: FloatArray) -> int:
        """The entry of a covariance matrix that takes the greatest share of what is allowed."""
        exact = np.reshape([*map(float, arb_mat(self._covariance).entries())], given.shape)
        errors, highs = np.sqrt(exact.diagonal()), [float(e.high) for e in self.standard_errors()]
        with np.errstate(all="ignore"):
            return int(
                (abs(given - exact) / (np.outer(highs, highs) - np.outer(errors, errors))).argmax()
            )

    def t_values(self) -> list[Range]:
        return [_over(lambda coef, var: coef / var.sqrt(), *term) for term in self._terms]

    def p_values(self) -> list[Range]:
        df, sides = self.definitions.test_df, self.definitions.sides
        nearest = (
            Range(arb(0), max(-t.low, t.high)) if t.low < 0 < t.high else t for t in self.t_values()
        )
        return [self._tail(_over(lambda t: _f_tail(t * t, 1, df) * sides / 2, t)) for t in nearest]

    def intervals(self) -> list[Range]:
        return self._ends(self._terms)

    def confidence_intervals(self) -> list[Range]:
        return self._ends(self._combinations(self.queries))

    def prediction_intervals(self) -> list[Range]:
        """A new row has the weight 1."""
        total = partial(inference.prediction_variance, weight=arb(1))
        noise = self._noise if self.definitions.noise else Range(arb(0), arb(0))
        return self._ends(
            [(m, _over(total, v, noise)) for m, v in self._combinations(self.queries)]
        )

    def r_squared(self) -> list[Range]:
        return [_over(inference.r_squared, self._signed_rss, self._tss)]

    def adjusted_r_squared(self) -> list[Range]:
        own = self.definitions
        df, total_df = (Range(arb(n), arb(n)) for n in (own.df, own.count - own.centred))
        return [_over(inference.adjusted_r_squared, self._signed_rss, df, self._tss, total_df)]

    def f(self) -> list[Range]:
        df, terms = arb(self.definitions.df), arb(self._regression_df)
        return [_over(lambda r, t: inference.f_ratio(t - r, terms, r, df), self._rss, self._tss)]

    def f_p_value(self) -> list[Range]:
        terms, df = self._regression_df, self.definitions.df
        return [self._tail(_over(lambda f: _f_tail(_nonnegative(f), terms, df), *self.f()))]

    def log_likelihood(self) -> list[Range]:
        count, weights = arb(self.definitions.count), self.accuracy.solution.problem.weights
        logs = [arb(w).log() for w in weights if w != 1 and self.definitions.log_weights]

        def greatest(rss: arb) -> arb:
            variance, total = likelihood.ml_variance(rss, count), sum(logs, arb(0))
            return likelihood.log_likelihood(rss, variance, count, total, arb.log, arb.pi())

        sizes = 2 * count + 2 * sum(map(abs, logs), arb(0))  # of the terms that may cancel
        return [_over(greatest, self._rss).widened(self._unit, self._unit * sizes)]

    def aic(self) -> list[Range]:
        return [_over(lambda top: likelihood.aic(top, self._parameters), *self.log_likelihood())]

    def bic(self) -> list[Range]:
        k, count = self._parameters, arb(self.definitions.count)
        return [_over(lambda top: likelihood.bic(top, k, count, arb.log), *self.log_likelihood())]

    def may_cancel(self, of_rows: bool) -> bool:
        """Whether a variance may come out as zero or below, so that its root is NaN."""
        variances = [v for _, v in self._combinations(self.queries)] if of_rows else [self._rss]
        return any(variance.low == 0 for variance in variances)

    def _allowed(self, stable: arb, unstable: arb) -> arb:
        return {"none": arb(0), "stable": stable, "unstable": unstable}[self.allowance]

    @property
    def _unit(self) -> arb:
        return self._allowed(self.accuracy.unit, self.accuracy.unit)

    @property
    def _residual_error(self) -> arb:
        """The bound on ‖r̃ − r‖."""
        return self._allowed(self.accuracy.fitted.stable, self.accuracy.fitted.unstable)

    @property
    def _special(self) -> arb:
        """Libraries find tails and quantiles by iteration, so these need only half the digits."""
        return self._allowed(*[self.accuracy.roundoff.sqrt()] * 2)

    @property
    def _parameters(self) -> arb:
        return arb(self.accuracy.solution.rank + self.definitions.extra_parameters)

    @property
    def _regression_df(self) -> int:
        return self.accuracy.solution.rank - self.definitions.centred

    @cached_property
    def _cancellation(self) -> arb:
        """What RSS loses as a difference: of centred sums if stable, and of raw sums if not."""
        accuracy = self.accuracy
        return self._allowed(accuracy.unit * accuracy.solution.tss, accuracy.raw_sums)

    @cached_property
    def _rss(self) -> Range:
        root = arb(self.accuracy.solution.rss).sqrt()
        return Range.of_square(root, self._residual_error, self._cancellation)

    @property
    def _signed_rss(self) -> Range:
        """Where the fit is nearly perfect, a difference of sums may come out below zero."""
        low, high = self._rss
        return Range((-self._cancellation).mid() if low == 0 else low, high)

    @cached_property
    def _tss(self) -> Range:
        solution, error = self.accuracy.solution, self._unit * self.accuracy.target
        root = arb(solution.spread if self.definitions.centred else solution.squares).sqrt()
        return Range.of_square(root, error, self._allowed(arb(0), error * self.accuracy.target))

    @cached_property
    def _noise(self) -> Range:
        """s²."""
        solution = self.accuracy.solution
        df, scale = arb(len(solution.problem.y) - solution.rank), self.definitions.scale
        return _over(lambda rss: inference.mean_square(rss, df) * scale, self._rss)

    @cached_property
    def _covariance(self) -> fmpq_mat:
        return covariance(self.accuracy.solution, self.definitions.errors) * self.definitions.scale

    @cached_property
    def _terms(self) -> list[tuple[Range, Range]]:
        """The ranges of each coefficient and of its variance.

        However wide a bound is, a standard error is never far too small if the data determine it:
        that is, if a stable solver gets its residuals and its inverse right to a tenth.
        """
        accuracy, matrix = self.accuracy, self._covariance
        terms = self._combinations(identity(len(accuracy.solution.coef)))
        classical = self.definitions.errors.kind == "classical"  # Any other β only adds to RSS.
        lost = accuracy.unit * accuracy.magnitude if classical else accuracy.fitted.stable
        doubt = lost / arb(accuracy.solution.rss).sqrt() + accuracy.inverse.stable
        floors = [arb(matrix[j, j]) / TOO_SMALL**2 * (doubt < 0.1) for j in range(len(terms))]
        return [
            (coef, Range(max(low, floor.mid()), high))
            for (coef, (low, high)), floor in zip(terms, floors, strict=True)
        ]

    def _combinations(self, rows: Sequence[Sequence[fmpq]]) -> list[tuple[Range, Range]]:
        """For each row c, the ranges of c·β and of its variance cᵀVc."""
        accuracy, matrix = self.accuracy, self._covariance
        solution, errors = (
            accuracy.solution,
            [arb(matrix[j, j]).sqrt() for j in range(matrix.nrows())],
        )
        forms = (quadratic_forms(rows, m) for m in (matrix, solution.frames["given"].inverse))
        relative = self._allowed(accuracy.inverse.stable, accuracy.inverse.unstable)
        gain = sensitivity(solution, self.definitions.errors) * arb(self.definitions.scale).sqrt()
        from_rss = self.definitions.errors.kind == "classical"  # Robust errors use each residual.
        cancellation = self._cancellation if from_rss else self._unit * solution.tss
        found = []
        for row, bounds, *own in zip(rows, accuracy.combinations(rows), *forms, strict=True):
            variance, quadratic = (arb(abs(form)) for form in own)
            error = gain * quadratic.sqrt() * self._residual_error + relative * variance.sqrt()
            # A library may form cᵀVc from V's rounded entries, whose terms cancel.
            entries = (
                self._unit * sum(abs(c) * e for c, e in zip(row, errors, strict=True) if c) ** 2
            )
            more = self._allowed(min(entries.mid(), (VAGUE * variance).mid()), entries)
            more += gain**2 * quadratic * cancellation
            mean = Range.around(
                arb(dot(row, solution.coef)), self._allowed(bounds.stable, bounds.unstable)
            )
            found.append((mean, Range.of_square(variance.sqrt(), error, more)))
        return found

    def _ends(self, estimates: list[tuple[Range, Range]]) -> list[Range]:
        t = _quantile(self.definitions.level, self.definitions.test_df)
        return [
            _over(
                lambda mean, variance, t: inference.interval_end(mean, variance.sqrt(), t),
                *estimate,
                Range.around(side * t, t * self._special),
            )
            for estimate in estimates
            for side in (-1, 1)
        ]

    def _tail(self, p: Range) -> Range:
        """An unstable formula takes the tail as 1 less the distribution function."""
        least = 2.0**-1022 if self.accuracy.roundoff < 2.0**-50 else 2.0**-126  # below, underflow
        return p.widened(self._special, self._allowed(arb(least), self.accuracy.unit))


def _nonnegative(value: arb) -> arb:
    return arb(0) if value.mid() < 0 else value.mid()


def _over(function: Callable[..., arb], *ranges: Range) -> Range:
    """The range of a function that is monotone in each argument."""
    ends = ([r.low] if r.low == r.high else r for r in ranges)
    values = [function(*corner) for corner in corners(*ends)]
    if not all(value.is_finite() for value in values):
        return Range(arb.nan(), arb.nan())
    return Range(min(value.mid() for value in values), max(value.mid() for value in values))


def _f_tail(f: arb, terms: int, df: fmpq | None) -> arb:
    """P(F > f). With one term F is t², and with no `df` t is normal."""
    if df is None:
        return (f / 2).sqrt().erfc()
    if terms < 1 or df <= 0:
        return arb.nan()
    point = inference.beta_point(f, arb(terms), arb(df)).mid()
    return tails.tail(point, df / 2, fmpq(terms, 2))


@cache
def _quantile(level: fmpq, df: fmpq | None) -> arb:
    if df is None:
        return arb(level).erfinv() * arb(2).sqrt()
    return tails.t_quantile(level, cast("int", df)) if df > 0 else arb.nan()
