"""The logarithms, exp and sqrt of a column, each rounded once.

Double words decide nearly every row, from a table and a short series. Balls decide the rest.
"""

import math
from functools import cache, partial

import numpy as np
from flint import arb, fmpq

from reference.data.columns import Floats
from reference.exact.balls import FIRST_PRECISION, decided, refine, working_precision
from reference.exact.double_word import DoubleWord
from reference.exact.integers import UNIT_ROUNDOFF, FloatArray
from reference.exact.rounding import TO_FLOAT
from reference.linear.model_formula.arithmetic import Quotients, finite, refuse

_BASES = {"log10": 10, "log2": 2}

_EXP_RANGE = 800
"""Beyond ±800, exp(x) rounds to infinity or to zero."""

_STEPS = 512
"""The table of exp has so many entries for each unit, so a series' argument is below 1/512."""

_LOG_SERIES = [(-1) ** (k + 1) / k for k in range(7, 1, -1)]
_EXP_SERIES = [1 / math.factorial(k) for k in range(7, 1, -1)]
"""The coefficients of t⁷ down to t², in log(1 + t) and in exp(t)."""


def function_of(name: str, argument: Quotients) -> Floats:
    """The float nearest to the function's value in each row."""

    def on_ball(x: arb) -> arb:
        ball: arb = x.log() / arb(_BASES[name]).log() if name in _BASES else getattr(x, name)()
        return ball

    @cache
    def nearest(above: int, below: int) -> float:
        x = fmpq(above, below)
        if name == "exp" and abs(x) > _EXP_RANGE:
            return math.inf if x > 0 else 0.0
        if name == "sqrt":  # only a root can lie just between two floats
            return TO_FLOAT.exact_root(x)
        return refine(lambda: decided(on_ball(arb(x))))

    with working_precision(FIRST_PRECISION):
        values, left = argument.attempt(partial(in_words, name))
        above, below = argument.take(left).integers()
        if name.startswith("log"):
            least = -below if name == "log1p" else 0
            refuse(left[above <= least], "takes the log of a number that is not positive")
        if name == "sqrt":
            refuse(left[above < 0], "takes the square root of a negative number")
        values[left] = [*map(nearest, above.tolist(), below.tolist())]
    return finite(values)


def in_words(name: str, x: DoubleWord) -> DoubleWord:
    """Outside the function's domain, or the table of exp, the rounding stays open.

    With c in that table, exp x = exp c · exp t, where t = x − c is small. Likewise
    log x = log(1 + t) − c, where c is near −log x, so that t = x · exp c − 1 is small.
    """
    if name == "sqrt":
        return x.sqrt()
    if name == "exp":
        c, exp_c = _nearest_entry(x.high)
        return exp_c * (1 + _series(x - c, _EXP_SERIES))
    x = x + 1 if name == "log1p" else x
    c, exp_c = _nearest_entry(-np.log(x.high))
    logarithm = _series(x * exp_c - 1, _LOG_SERIES) - c
    return logarithm * DoubleWord.of([1 / arb(_BASES[name]).log()]) if name in _BASES else logarithm


def _series(t: DoubleWord, coefficients: list[float]) -> DoubleWord:
    """t and the higher terms. Those are so small that floats suffice, at the high word h of t.

    With |t| ≤ 2⁻⁹ and u = 2⁻⁵³, they lose under 2uh² to their own roundings, uh²/8 to the terms
    left out, and 1.1uh² and the radius to the difference between t and h.
    """
    square = t.high * t.high
    radius = np.where(
        abs(t.high) + t.radius <= 1 / _STEPS, 4 * UNIT_ROUNDOFF * square + t.radius, np.nan
    )
    return t + DoubleWord(square * np.polyval(coefficients, t.high), np.zeros(1), radius)


def _nearest_entry(x: FloatArray) -> tuple[DoubleWord, DoubleWord]:
    """The c in the table that is nearest to each x, and exp c. NaN takes the first."""
    steps = np.rint(np.fmin(np.fmax(x + _EXP_RANGE, 0), 2 * _EXP_RANGE) * _STEPS).astype(np.intp)
    wholes, parts = _exponentials()
    c = DoubleWord.exact(steps / _STEPS - _EXP_RANGE)
    return c, wholes[steps // _STEPS] * parts[steps % _STEPS]


@cache
def _exponentials() -> tuple[DoubleWord, DoubleWord]:
    """The table, as its factors: exp of each whole number, and of each step from 0 to 1."""
    wholes = DoubleWord.of([arb(w).exp() for w in range(-_EXP_RANGE, _EXP_RANGE + 1)])
    return wholes, DoubleWord.of([arb(k / _STEPS).exp() for k in range(_STEPS)])
