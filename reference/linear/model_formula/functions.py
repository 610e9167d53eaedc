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
from reference.exact.integers import UNIT_ROUNDOFF, FloatArray, IndexArray
from reference.exact.rounding import TO_FLOAT
from reference.linear.model_formula.arithmetic import Quotients, finite, refuse

_BASES = {"log10": 10, "log2": 2}

_EXP_RANGE = 800
"""Beyond ±800, exp(x) rounds to infinity or to zero."""

_STEPS = 512
"""The tables have so many entries for each unit, so a series' argument is below 1/512."""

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
    """Outside the function's domain, or its tables, the rounding stays open.

    With w whole, exp x = exp w · exp c · exp t, where c is in a table and t = x − w − c is small.
    Likewise log x = w log 2 − log r + log(1 + t), where r is in a table and t = 2⁻ʷxr − 1.
    """
    if name == "sqrt":
        return x.sqrt()
    if name == "exp":
        steps = _place(x.high, -_EXP_RANGE, _EXP_RANGE)
        t = x - DoubleWord.exact(steps / _STEPS - _EXP_RANGE)
        wholes, parts = _exponentials()
        return wholes[steps // _STEPS] * parts[steps % _STEPS] * (1 + _series(t, _EXP_SERIES))
    x = x + 1 if name == "log1p" else x
    whole = np.frexp(x.high / 0.75)[1] - 1  # 0 near x = 1, so that nothing cancels there
    x = x.scaled(np.ldexp(1.0, -whole))
    steps, (reciprocals, logarithms) = _place(x.high, 0.75, 1.5), _logarithms()
    series = _series(x * DoubleWord.exact(reciprocals[steps]) - 1, _LOG_SERIES)
    logarithm = DoubleWord.of([arb(2).log()]) * DoubleWord.exact(whole) + logarithms[steps] + series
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


def _place(x: FloatArray, first: float, last: float) -> IndexArray:
    """The nearest entry of a table that runs from `first` to `last`. NaN takes the first."""
    return np.rint((np.fmin(np.fmax(x, first), last) - first) * _STEPS).astype(np.intp)


@cache
def _exponentials() -> tuple[DoubleWord, DoubleWord]:
    """The table, as its factors: exp of each whole number, and of each step from 0 to 1."""
    wholes = DoubleWord.of([arb(w).exp() for w in range(-_EXP_RANGE, _EXP_RANGE + 1)])
    return wholes, DoubleWord.of([arb(k / _STEPS).exp() for k in range(_STEPS)])


@cache
def _logarithms() -> tuple[FloatArray, DoubleWord]:
    """The floats r, and −log r."""
    reciprocals = _STEPS / np.arange(0.75 * _STEPS, 1.5 * _STEPS + 1)
    return reciprocals, DoubleWord.of([-arb(r).log() for r in reciprocals.tolist()])
