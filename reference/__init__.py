"""Exact linear regression and CART: each number is the exact answer, rounded once.

>>> from reference import fit_linear
>>> fit = fit_linear([[0], [1], [2]], [0, 0, 1])
>>> fit.exact.intercept, fit.intercept
(Fraction(-1, 6), -0.16666666666666666)
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from reference.errors import InputError
    from reference.linear import (
        Accumulator,
        CollinearityWarning,
        ConvergenceError,
        Descent,
        LinearFit,
        Summary,
        fit_formula,
        fit_linear,
        fit_sgd,
        regression_table,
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
    "fit_formula",
    "fit_linear",
    "fit_regression_tree",
    "fit_sgd",
    "regression_table",
]


def __getattr__(name: str) -> object:
    """Load a name on first use, so that `reference.plain` and the command start without NumPy."""
    packages = ("errors", "linear", "tree")
    if name in packages:
        return import_module(f"reference.{name}")
    for package in map(__getattr__, packages if name in __all__ else ()):
        if hasattr(package, name):
            return getattr(package, name)
    raise AttributeError(f"module 'reference' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
