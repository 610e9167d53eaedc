"""Which functions of reference/formulas there are, and which of them the fitting code runs."""

import cProfile
import inspect
import pkgutil
from collections.abc import Callable
from fractions import Fraction
from functools import partial
from importlib import import_module
from random import Random
from types import FunctionType, ModuleType

import reference.formulas
from derivations.checks.datasets import seeded
from derivations.differential.statistics import ERRORS
from reference.linear import fit_linear, fit_sgd
from reference.linear.stochastic.steps import FEW_TERMS
from reference.tree import cross_validate, fit_classification_tree, fit_regression_tree


def formula_modules() -> list[ModuleType]:
    package = reference.formulas
    found = pkgutil.walk_packages(package.__path__, f"{package.__name__}.")
    return [package, *(import_module(module.name) for module in found)]


def formulas() -> list[FunctionType]:
    """Every function that reference.formulas defines, less Python's own `__annotate__`."""
    return [
        function
        for module in formula_modules()
        for name, function in inspect.getmembers(module, inspect.isfunction)
        if function.__module__ == module.__name__ and name != "__annotate__"
    ]


def called_by(work: Callable[[], object]) -> set[object]:
    """The code of each function that is called."""
    profile = cProfile.Profile()
    profile.runcall(work)
    return {entry.code for entry in profile.getstats()}


def fit_everything() -> list[object]:
    """What the public routines return, with each option that brings in a formula of its own."""
    X, y, classes = [[1], [2], [4], [5], [9]], [1, 2, 3, 7, 8], seeded(4)
    fit, tree = fit_linear(X, y, weights=y), fit_regression_tree(X, y)
    counts = fit_regression_tree(X, y, criterion="poisson")
    costs = [[abs(true - label) for label in range(4)] for true in range(4)]
    classify = partial(fit_classification_tree, classes.X, classes.y, costs=costs, max_depth=1)
    roots = [
        classify(criterion=criterion, priors=[1, 2, 3, 4]).nodes[0]
        for criterion in ("gini", "twoing", "entropy")
    ]
    return [
        (fit.summary(), fit.ml_variance, fit.covariance(), fit.anova(), fit.test(matrix=[[1, 2]])),
        fit_linear(X, y, degree=2, ridge=1),
        [fit_linear([[Fraction(x * k, 7) for k in range(1, end)] for x in y], y) for end in (3, 4)],
        fit_linear([[x, x / 3] for x in y], y),
        fit_linear([[k % 20, k * k] for k in range(30)], range(30), nominal=[0]),
        (fit.influence(X, y, weights=y), fit.vif(), fit.intervals(X, "prediction", weights=y)),
        [fit_linear(X, y, errors=kind, **ERRORS[kind](Random(0), 5)).summary() for kind in ERRORS],
        (fit_sgd(X, y).trace, fit_sgd(X, y, steps=3, step=Fraction(1, 99)).iterates),
        fit_sgd([[j] * (FEW_TERMS + 1) for (j,) in X], y),
        (tree.error(), cross_validate(tree, X, y, folds=2).table),
        [(root.impurity, root.gain, root.error) for root in roots],
        fit_regression_tree(X, y, criterion="absolute_error"),
        (counts.risk(), counts.risk(X, y[::-1])),
    ]
