"""Which functions of reference/formulas there are, and which of them the fitting code runs."""

import inspect
import pkgutil
import sys
from collections import Counter
from collections.abc import Callable
from fractions import Fraction
from importlib import import_module
from random import Random
from types import CodeType, FrameType, FunctionType, ModuleType

import reference.formulas
from derivations.checks.datasets import seeded, seeded_weights
from derivations.checks.linear import Regression
from derivations.differential.statistics import ERRORS
from reference.linear import fit_linear, fit_sgd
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


def calls_made_by(work: Callable[[], object]) -> Counter[CodeType]:
    """How often each Python function is called."""
    calls = Counter[CodeType]()

    def note(frame: FrameType, event: str, argument: object) -> None:
        if event == "call":
            calls[frame.f_code] += 1

    before = sys.getprofile()
    sys.setprofile(note)
    try:
        work()
    finally:
        sys.setprofile(before)
    return calls


def fit_everything() -> list[object]:
    """What the public routines return, with each option that brings in a formula of its own."""
    numbers, classes = Regression.of(seeded(0)).data.select([0]), seeded(4)
    X, y = numbers.X, numbers.y
    fit = fit_linear(X, y, weights=seeded_weights(len(numbers)))
    results: list[object] = [fit.summary(), fit.ml_variance, fit.covariance().tolist()]
    results += [fit_linear([[1, 2], [2, 4], [4, 8]], [1, 2, 3]).exact]
    for errors, draw in ERRORS.items():
        options = {"errors": errors, **draw(Random(0), len(numbers))}
        results += [fit_linear(X, y, exact_rank=True, **options).covariance()]
    results += [fit_sgd(X, y).trace, fit_sgd(X, y, steps=3, step=Fraction(1, 99)).iterates]

    tree = fit_regression_tree(X, y, max_depth=2)
    results += [tree.error(), cross_validate(tree, X, y, folds=2).table]
    priors, costs = [1, 2, 3, 4], [[abs(true - label) for label in range(4)] for true in range(4)]
    for criterion in ("gini", "twoing", "entropy"):
        grown = fit_classification_tree(
            classes.X, classes.y, criterion=criterion, priors=priors, costs=costs, max_depth=1
        )
        results += [(node.impurity, node.gain, node.error) for node in grown.nodes]
    return results
