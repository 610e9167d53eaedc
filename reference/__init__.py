"""Exact linear regression and CART: each number is the exact answer, rounded once.

>>> fit = fit_linear([[0], [1], [2]], [0, 0, 1])
>>> fit.exact.intercept, fit.intercept
(Fraction(-1, 6), -0.16666666666666666)
"""

from reference.errors import InputError
from reference.linear import (
    Accumulator,
    CollinearityWarning,
    ConvergenceError,
    Descent,
    LinearFit,
    Summary,
    fit_linear,
    fit_sgd,
)
from reference.tree import (
    ClassificationTree,
    RegressionTree,
    Tree,
    candidate_splits,
    cross_validate,
    fit_classification_tree,
    fit_regression_tree,
)

__all__ = [
    "Accumulator",
    "ClassificationTree",
    "CollinearityWarning",
    "ConvergenceError",
    "Descent",
    "InputError",
    "LinearFit",
    "RegressionTree",
    "Summary",
    "Tree",
    "candidate_splits",
    "cross_validate",
    "fit_classification_tree",
    "fit_linear",
    "fit_regression_tree",
    "fit_sgd",
]
