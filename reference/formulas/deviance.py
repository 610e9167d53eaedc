"""The Poisson deviance, which measures how badly a predicted mean fits a count.

A node has the weight W and the sum S = Σwy, as in `impurity`. `log` is the natural logarithm. It
may return anything finite at zero, since 0·ln 0 = 0.
"""

from collections.abc import Callable

from reference.formulas.algebra import F


def poisson_deviance(y: F, value: F, log: Callable[[F], F]) -> F:
    """2·(y·ln(y/v) − (y − v)): what predicting the mean v > 0 loses on the count y ≥ 0."""
    return (log(y / value) * y - (y - value)) * 2


def poisson_score(total: F, weight: F, log: Callable[[F], F]) -> F:
    """2·S·ln(S/W). A node's deviance about its mean is 2·Σw·y·ln y less this."""
    return log(total / weight) * total * 2


def node_deviance(logarithms: F, total: F, weight: F, log: Callable[[F], F]) -> F:
    """A node's deviance about its mean, where `logarithms` is Σw·y·ln y."""
    return logarithms * 2 - poisson_score(total, weight, log)
