"""A fit's figures as `Fraction`s."""

from dataclasses import dataclass, fields
from fractions import Fraction

from flint import fmpz

from reference.exact.rational import fraction
from reference.exact.reals import exactly
from reference.formulas.likelihood import ml_variance
from reference.linear.engine.solution import Solution


@dataclass(frozen=True, repr=False)
class ExactFit:
    """The fit's rational figures, not rounded at all."""

    coef: tuple[Fraction, ...]
    intercept: Fraction
    rss: Fraction
    ml_variance: Fraction

    @staticmethod
    def of(solution: Solution) -> "ExactFit":
        coef = [fraction(exactly(value)) for value in solution.coef(None)]
        intercept = coef.pop(0) if solution.has_intercept else Fraction(0)
        rss = fraction(exactly(solution.rss(None)))
        return ExactFit(tuple(coef), intercept, rss, ml_variance(rss, Fraction(solution.n_rows)))

    def __repr__(self) -> str:
        def written(value: Fraction) -> str:  # Python's own conversion stops at 4,300 digits.
            return f"Fraction({fmpz(value.numerator)}, {fmpz(value.denominator)})"

        coef = ", ".join(map(written, self.coef)) + "," * (len(self.coef) == 1)
        rest = (f"{field.name}={written(getattr(self, field.name))}" for field in fields(self)[1:])
        return f"ExactFit(coef=({coef}), {', '.join(rest)})"
