"""P-values of F and t, and the ends of t intervals, each rounded once.

The arguments are rationals or balls. A ball that is too wide to decide the answer gives None, and
must be given at the working precision.
"""

from flint import arb, ctx, fmpq, fmpz

from reference.exact import tails
from reference.exact.reals import Real, exactly, sign
from reference.exact.rounding import TO_FLOAT, Rounding
from reference.formulas import inference as formulas


class Student:
    """Student's t and Fisher's F, for a variance that was estimated on `df` degrees of freedom.

    >>> one = Student(df=1)
    >>> one.p_value(fmpq(1)), one.interval(fmpq(10), fmpq(4), level=fmpq(1, 2))
    (0.5, (8.0, 12.0))
    """

    def __init__(self, df: int, rounding: Rounding = TO_FLOAT) -> None:
        self.df, self._rounding = df, rounding
        self._quantiles: dict[tuple[fmpz, fmpz, int], arb] = {}

    def p_value(self, f: Real, df: int = 1) -> float | None:
        """The chance that F, with `df` above, exceeds `f`. For a two-sided t test, give t²."""
        return tails.rounded_tail(*self._beta_arguments(f, df), self._rounding)

    def interval(self, centre: Real, variance: Real, level: fmpq) -> tuple[float, float] | None:
        """centre ± t·√variance, which holds the true value with the chance `level`."""
        lower, upper = (self._end(centre, variance, level, side) for side in (-1, 1))
        return None if lower is None or upper is None else (lower, upper)

    def _end(self, centre: Real, variance: Real, level: fmpq, side: int) -> float | None:
        def ball() -> arb:
            error = arb(variance).nonnegative_part().sqrt()
            return formulas.interval_end(arb(centre), error, side * self.quantile(level))

        def equals(tie: fmpq) -> bool:
            """A number on this side is the end just when its p-value is 1 − level."""
            x, a, b = self._beta_arguments(formulas.t_squared(tie - centre, variance), 1)
            return sign(tie - centre) == side and tails.rational_tail(exactly(x), a, b) == 1 - level

        if variance == 0:
            return self._rounding(centre)
        if isinstance(centre, arb) or isinstance(variance, arb):
            return self._rounding(ball())
        return self._rounding.enclosed(ball, equals)

    def quantile(self, level: fmpq) -> arb:
        """A ball about the t within ±t of which Student's t lies with the chance `level`."""
        if (key := (level.p, level.q, ctx.prec)) not in self._quantiles:  # An fmpq hashes slowly.
            self._quantiles[key] = tails.t_quantile(level, self.df)
        return self._quantiles[key]

    def _beta_arguments(self, f: Real, df: int) -> tuple[Real, fmpq, fmpq]:
        kind = type(f)
        return formulas.beta_point(f, kind(df), kind(self.df)), fmpq(self.df, 2), fmpq(df, 2)
