"""exactfit's own replies for least squares and SGD."""

from fractions import Fraction
from functools import reduce
from operator import add, mul

import numpy as np

from reference.linear import Accumulator, LinearFit, fit_linear, sgd_iterates
from reference.oracle.protocol import FIGURES, Message

EXACT_STEPS = 64
"""An exact iterate grows at every step, so no more steps than this are taken exactly."""


def least_squares(request: Message) -> Message:
    """The names in `params` are those of `fit_linear`."""
    params, predict = dict(request["params"]), request["predict"]
    if streams := params.pop("streams", None):
        fit = reduce(add, (_accumulated(request, stream) for stream in streams)).fit()
    else:
        fit = fit_linear(request["X"], request["y"], request["weights"], exact_rank=True, **params)
    reply = {
        "coef": fit.coef,
        "intercept": fit.intercept,
        "predictions": fit.predict(predict),
        "rss": fit.rss,
    }
    if request["model"] == "ridge":
        return reply | {"r_squared": fit.r_squared}
    return reply | _statistics(fit, predict, classical="errors" not in params)


def _accumulated(request: Message, stream: list[list[int]]) -> Accumulator:
    total = Accumulator(request["params"]["intercept"], exact_rank=True)
    X, y, w = (np.array(request[key] or [1.0] * len(request["y"])) for key in ("X", "y", "weights"))
    for rows in filter(None, stream):
        total.add(X[rows], y[rows], w[rows])
    return total


def _statistics(fit: LinearFit, predict: list[list[float]], classical: bool) -> Message:
    summary = fit.summary()
    figures = {name: getattr(summary, name) for name in FIGURES if hasattr(summary, name)}
    figures |= {
        "covariance": fit.covariance(),
        "intervals": [(row.lower, row.upper) for row in summary.rows],
    }
    found = {"confidence_intervals": fit.intervals(predict)}
    if classical:
        found["prediction_intervals"] = fit.intervals(
            predict, "prediction", weights=[1] * len(predict)
        )
    return figures | {name: np.column_stack([v.lower, v.upper]) for name, v in found.items()}


def sgd(request: Message) -> Message:
    """A step that is a Fraction keeps the iterates exact, so that each is rounded once.

    Exact iterates grow longer at every step, so many steps are taken in floats.
    """
    params = request["params"]
    ones: list[float] = [1.0] * params["intercept"]
    start = [params["start"]["intercept"]] * len(ones) + params["start"]["coef"]
    step = Fraction(params["step"]) if len(params["rows"]) <= EXACT_STEPS else params["step"]
    _, *exact = sgd_iterates(request["X"], request["y"], step, params["rows"], start, bool(ones))
    rounded = [[*map(float, iterate)] for iterate in exact]
    iterates = [{"coef": c[len(ones) :], "intercept": c[0] if ones else 0.0} for c in rounded]
    sums = (sum(map(mul, map(Fraction, ones + row), exact[-1])) for row in request["predict"])
    return {**iterates[-1], "iterates": iterates, "predictions": [*map(float, sums)]}
