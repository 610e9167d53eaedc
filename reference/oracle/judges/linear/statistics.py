"""Each statistic of a fit: its exact value, and the range that a float error bound allows.

Every statistic is a function of two quantities, such as RSS and TSS, and is monotone in each. So
its range is found at the corners of theirs. docs/oracle-bounds.md derives those.
"""

from collections.abc import Callable, Iterable, Sequence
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
    def of_square(square: arb | fmpq, error: arb, more: arb) -> "Range":
        """A square whose root is off by up to `error`, and which is then off by `more`."""
        root = arb(square).sqrt()
        low = _nonnegative(_nonnegative(root - error) ** 2 - more)
        return Range(low, ((root + error) ** 2 + more).mid())

    @property
    def finite(self) -> bool:
        return self.low.is_finite() and self.high.is_finite()

    def widened(self, relative: arb, absolute: arb | float = 0.0) -> "Range":
        low, high = (abs(end) * relative + absolute for end in self)
        return Range((self.low - low).mid(), (self.high + high).mid())


class Statistics:
    """The ranges of a fit's figures, under some definitions and one allowance for error."""

    def __init__(
        self,
        accuracy: Accuracy,
        queries: list[list[fmpq]],  # the rows to predict
        definitions: Definitions,
        allowance: Allowance,
    ) -> None:
        self.accuracy, self.queries = accuracy, queries
        self.definitions, self.allowance = definitions, allowance
        solution = accuracy.solution
        self._unit = self._allowed(accuracy.unit, accuracy.unit)
        self._special = self._allowed(*[accuracy.roundoff.sqrt()] * 2)
        """Libraries find tails and quantiles by iteration, so these need only half the digits."""
        self._residual_error = self._allowed(*accuracy.fitted)
        """The bound on ‖r̃ − r‖."""
        self._cancellation = self._allowed(accuracy.unit * solution.tss, accuracy.raw_sums)
        """What RSS loses as a difference: of centred sums if stable, and of raw sums if not."""
        self._rss = Range.of_square(solution.rss, self._residual_error, self._cancellation)
        error = self._unit * accuracy.target
        tss = solution.spread if definitions.centred else solution.squares
        self._tss = Range.of_square(tss, error, self._allowed(arb(0), error * accuracy.target))
        df = arb(solution.residual_df)
        self._noise = _over(lambda r: inference.mean_square(r, df) * definitions.scale, self._rss)
        """s²."""

    def figure(self, name: str) -> list[Range]:
        """The range of each number in the field of a reply that has this name, in order."""
        own, rank, tss = self.definitions, self.accuracy.solution.rank, self._tss
        n, df, k = arb(own.count), arb(own.df), arb(rank + own.extra_parameters)
        slopes = rank - own.centred
        # Where the fit is nearly perfect, a difference of sums may come out below zero.
        rss = self._rss._replace(low=-self._cancellation.mid()) if self._rss.low == 0 else self._rss
        match name:
            case "rss":
                return [rss]
            case "residual_sd":
                return [_over(arb.sqrt, self._noise)]
            case "standard_errors":
                return [_over(arb.sqrt, variance) for _, variance in self._terms]
            case "covariance":
                return self.covariance(range(rank**2))
            case "t_values":
                return [_over(lambda coef, var: coef / var.sqrt(), *term) for term in self._terms]
            case "p_values":
                return [*map(self._p_value, self.figure("t_values"))]
            case "intervals":
                return self._ends(self._terms)
            case "confidence_intervals":
                return self._ends(self._combinations(self.queries))
            case "prediction_intervals":  # A new row has the weight 1.
                total = partial(inference.prediction_variance, weight=arb(1))
                noise = self._noise if own.noise else Range(arb(0), arb(0))
                return self._ends(
                    [(mean, _over(total, v, noise)) for mean, v in self._combinations(self.queries)]
                )
            case "r_squared":
                return [_over(inference.r_squared, rss, tss)]
            case "adjusted_r_squared":
                adjusted, total_df = inference.adjusted_r_squared, arb(own.count - own.centred)
                return [_over(lambda r, t: adjusted(r, df, t, total_df), rss, tss)]
            case "f":
                ratio = inference.f_ratio
                return [_over(lambda r, t: ratio(t - r, arb(slopes), r, df), self._rss, tss)]
            case "f_p_value":
                (f,) = self.figure("f")
                return [self._tail(lambda end: _f_tail(_nonnegative(end), slopes, own.df), f)]
            case "aic":
                return [_over(lambda top: likelihood.aic(top, k), self._log_likelihood)]
            case "bic":
                return [_over(lambda top: likelihood.bic(top, k, n, arb.log), self._log_likelihood)]
            case _:  # "log_likelihood"
                return [self._log_likelihood]

    def covariance(self, entries: Iterable[int]) -> list[Range]:
        """Some entries, counted by row. V is BBᵀ, and the errors are the lengths of B's rows."""
        errors, exact = self.figure("standard_errors"), _roots(self._covariance)
        found = []
        for i, j in (divmod(entry, len(exact)) for entry in entries):
            error = errors[i].high * errors[j].high - exact[i] * exact[j]
            found.append(Range.around(arb(self._covariance[i, j]), self._allowed(error, error)))
        return found

    def most_doubtful(self, given: FloatArray) -> int:
        """The entry of a covariance matrix that takes the greatest share of what is allowed."""
        exact = np.reshape([*map(float, arb_mat(self._covariance).entries())], given.shape)
        errors = np.sqrt(exact.diagonal())
        highs = [float(error.high) for error in self.figure("standard_errors")]
        with np.errstate(all="ignore"):
            return int(
                (abs(given - exact) / (np.outer(highs, highs) - np.outer(errors, errors))).argmax()
            )

    def may_cancel(self, of_rows: bool) -> bool:
        """Whether a variance may come out as zero or below, so that its root is NaN."""
        variances = [v for _, v in self._combinations(self.queries)] if of_rows else [self._rss]
        return any(variance.low == 0 for variance in variances)

    def _allowed(self, stable: arb, unstable: arb) -> arb:
        return {"none": arb(0), "stable": stable, "unstable": unstable}[self.allowance]

    @cached_property
    def _log_likelihood(self) -> Range:
        count, weights = arb(self.definitions.count), self.accuracy.solution.weights.tolist()
        logs = [arb(w).log() for w in weights if w != 1 and self.definitions.log_weights]

        def greatest(rss: arb) -> arb:
            variance, total = likelihood.ml_variance(rss, count), sum(logs, arb(0))
            return likelihood.log_likelihood(rss, variance, count, total, arb.log, arb.pi())

        sizes = 2 * count + 2 * sum(map(abs, logs), arb(0))  # of the terms that may cancel
        return _over(greatest, self._rss).widened(self._unit, self._unit * sizes)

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
        solution, errors = accuracy.solution, _roots(matrix)
        forms = quadratic_forms(rows, matrix), solution.leverages(rows)
        relative = self._allowed(accuracy.inverse.stable, accuracy.inverse.unstable)
        gain = sensitivity(solution, self.definitions.errors) * arb(self.definitions.scale).sqrt()
        from_rss = self.definitions.errors.kind == "classical"  # Robust errors use each residual.
        cancellation = self._cancellation if from_rss else self._unit * solution.tss
        found = []
        for row, bounds, *own in zip(rows, accuracy.combinations(rows), *forms, strict=True):
            variance, quadratic = (arb(abs(form)) for form in own)
            error = gain * quadratic.sqrt() * self._residual_error + relative * variance.sqrt()
            # A library may form cᵀVc from V's rounded entries, whose terms cancel.
            sizes = sum((abs(c) * e for c, e in zip(row, errors, strict=True) if c), arb(0))
            entries = self._unit * sizes**2
            more = self._allowed(min(entries.mid(), (VAGUE * variance).mid()), entries)
            more += gain**2 * quadratic * cancellation
            mean = Range.around(
                arb(dot(row, solution.coef)), self._allowed(bounds.stable, bounds.unstable)
            )
            found.append((mean, Range.of_square(variance, error, more)))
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

    def _p_value(self, t: Range) -> Range:
        df, sides = self.definitions.test_df, self.definitions.sides
        sizes = Range(arb(0), max(-t.low, t.high)) if t.low < 0 < t.high else t
        return self._tail(lambda t: _f_tail(t * t, 1, df) * sides / 2, sizes)

    def _tail(self, tail: Callable[[arb], arb], statistic: Range) -> Range:
        """An unstable formula takes the tail as 1 less the distribution function."""
        least = 2.0**-1022 if self.accuracy.roundoff < 2.0**-50 else 2.0**-126  # below, underflow
        absolute = self._allowed(arb(least), self.accuracy.unit)
        return _over(tail, statistic).widened(self._special, absolute)


def _roots(covariance: fmpq_mat) -> list[arb]:
    return [arb(covariance[j, j]).sqrt() for j in range(covariance.nrows())]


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
