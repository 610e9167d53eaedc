"""Each data check catches a routine that is broken outside the formulas.

A fault is planted around a public routine: it is handed other rows or options than it should be,
or its answer is bent. So these tests do not depend on how the library is built inside.
"""

import inspect
import math
import sys
from dataclasses import replace
from fractions import Fraction
from types import FunctionType, SimpleNamespace

import numpy as np
import pytest

import reference
from derivations import gini, twoing
from derivations.checks.datasets import built_in
from derivations.more_trees import subsets
from derivations.proof.claims import decide
from derivations.proof.errors import Failure
from reference import LinearFit, Tree
from reference.data.columns import Levels
from reference.formulas import likelihood
from reference.tree import Node


def routine(name, fault):
    """Replace a routine wherever the checks have imported it, by `fault(real, ...)`."""

    def plant(monkeypatch):
        real = getattr(reference, name)
        for module in [m for key, m in sys.modules.items() if key.startswith("derivations.")]:
            if getattr(module, name, None) is real:
                monkeypatch.setattr(module, name, lambda *a, **k: fault(real, *a, **k))

    return plant


def member(owner, name, fault):
    """Replace a method or a property, by `fault(real, self, ...)`."""

    def plant(monkeypatch):
        real = vars(owner)[name]

        def get(self):
            return real.__get__(self, owner)

        if callable(real):
            monkeypatch.setattr(owner, name, lambda *a, **k: fault(real, *a, **k))
        else:
            monkeypatch.setattr(owner, name, property(lambda self: fault(get, self)))

    return plant


def one_float_up(real, self):
    return np.nextafter(real(self), math.inf)


def drops_a_row(real, X, y, *rest, **options):
    return real(X.take(slice(1, None)), y.take(slice(1, None)), *rest, **options)


def setting(name, change):
    """Change an argument, whether the checks pass it by position or by name."""

    def fault(real, *arguments, **options):
        call = inspect.signature(real).bind(*arguments, **options)
        call.apply_defaults()
        call.arguments[name] = change(call.arguments[name])
        return real(*call.args, **call.kwargs)

    return fault


def option(**changed):
    return lambda real, *arguments, **options: real(*arguments, **options | changed)


def only_cuts_levels_in_order(X):
    columns = (replace(c, ordered=True) if isinstance(c, Levels) else c for c in X.columns)
    return replace(X, columns=tuple(columns))


def forgets_the_last_feature(X):
    constant = X.columns[-1].take(np.zeros(X.n_rows, dtype=np.intp))
    return replace(X, columns=(*X.columns[:-1], constant))


def a_longer_solution(real, self):
    """The last column is a mix of the first and the last but one, so this fits as well."""
    exact = real(self)
    first, *middle, before, last = exact.coef
    return replace(exact, coef=(first + 1, *middle, before + 2, last - 1))


def bent_leverages(real, *arguments, **options):
    found = real(*arguments, **options)
    return replace(found, leverage=np.nextafter(found.leverage, 2))


def bent(field):
    def fault(real, self):
        summary = real(self)
        return replace(summary, **{field: math.nextafter(getattr(summary, field), 2)})

    return fault


REGRESSION, CLASSES = "fit_regression_tree", "fit_classification_tree"

FAULTS = {
    "a fit drops a row": ("least_squares.fit", routine("fit_linear", drops_a_row), "gradient"),
    "a coefficient is one float off": (
        "least_squares.fit",
        member(LinearFit, "coef", one_float_up),
        "as floats",
    ),
    "a prediction is worked in floats": (
        "least_squares.fit",
        member(LinearFit, "predict", lambda real, self, X: real(self, X) * (1 + 2**-52)),
        "prediction",
    ),
    "a solution is not the shortest": (
        "least_norm.fit",
        member(LinearFit, "exact", a_longer_solution),
        "shorter",
    ),
    "a fit ignores its weights": (
        "weights.fit",
        routine("fit_linear", setting("weights", lambda _: None)),
        "gradient",
    ),
    "R² is one float off": (
        "inference.summary",
        member(LinearFit, "summary", bent("r_squared")),
        "r_squared",
    ),
    "a p-value is one float off": (
        "inference.summary",
        member(LinearFit, "summary", bent("f_p_value")),
        "f_p_value",
    ),
    "an interval is too wide": (
        "inference_intervals.intervals",
        member(LinearFit, "intervals", option(level=0.951)),
        "ends at",
    ),
    "a test forgets its values": (
        "inference_intervals.tests",
        member(LinearFit, "test", option(values=[0, 0])),
        "f is",
    ),
    "a leverage is one float off": (
        "inference_rows.influence",
        member(LinearFit, "influence", bent_leverages),
        "influence",
    ),
    "a lag is left out": (
        "inference_sandwich.covariance",
        routine("fit_linear", setting("lags", lambda lags: lags and lags - 1)),
        "HAC",
    ),
    "ridge is half as strong": (
        "ridge.fit",
        routine("fit_linear", setting("ridge", lambda ridge: ridge / 2)),
        "gradient",
    ),
    "AIC is one float off": ("likelihood.fit", member(LinearFit, "aic", one_float_up), "aic"),
    "the descent skips a row": (
        "sgd.iterates",
        routine("fit_sgd", option(order=[0, 1, 2, 3] * 2)),
        "step 5",
    ),
    "the outermost thresholds are skipped": (
        "variance.splits",
        routine(REGRESSION, setting("min_samples_leaf", lambda _: 2)),
        "best candidate",
    ),
    "a feature is skipped": (
        "entropy.splits",
        routine(CLASSES, setting("X", forgets_the_last_feature)),
        "best candidate",
    ),
    "subsets are not searched": (
        "variance.splits",
        routine(REGRESSION, setting("X", only_cuts_levels_in_order)),
        "best candidate",
    ),
    "growth stops early": (
        "variance.splits",
        routine(REGRESSION, setting("max_depth", lambda _: 3)),
        "impure leaf",
    ),
    "twoing is Gini": (
        "twoing.splits",
        routine(CLASSES, setting("criterion", lambda _: "gini")),
        "gain",
    ),
    "a tree ignores its weights": (
        "gini.splits",
        routine(CLASSES, setting("weights", lambda _: None)),
        "node",
    ),
    "a leaf's mean is one float off": (
        "variance.splits",
        member(Node, "value", one_float_up),
        "the mean",
    ),
    "priors are ignored": (
        "costs.splits",
        routine(CLASSES, setting("priors", lambda _: None)),
        "node",
    ),
    "costs are transposed": (
        "costs.splits",
        routine(CLASSES, setting("costs", lambda c: [*zip(*c, strict=True)])),
        "node",
    ),
    "the path skips a step": (
        "pruning.path",
        member(Tree, "pruning_path", lambda real, self, **options: real(self, **options)[::2]),
        "the path",
    ),
    "a tie keeps the larger tree": (
        "pruning.path",
        member(
            Tree,
            "prune",
            lambda real, self, alpha: real(self, alpha=alpha * Fraction(10**30 - 1, 10**30)),
        ),
        "path",
    ),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_broken_routine_is_caught(claims, monkeypatch, fault):
    name, plant, complaint = FAULTS[fault]
    plant(monkeypatch)
    verdict = decide(claims[name], built_in())
    assert verdict.outcome == "fails"
    assert complaint in verdict.failure
    assert "Error" not in verdict.failure, "the fault should give a wrong answer, and not crash"


def test_a_formula_that_no_page_ties_is_caught(claims, monkeypatch):
    def newcomer(value):
        return value

    newcomer.__module__ = likelihood.__name__
    monkeypatch.setattr(likelihood, "newcomer", newcomer, raising=False)
    for name in ("formulas.all_tied", "formulas.all_called"):
        assert "newcomer" in decide(claims[name], built_in()).failure


def test_a_private_copy_of_a_formula_is_caught(claims, monkeypatch):
    real = likelihood.aic
    copy = FunctionType(real.__code__.replace(co_name="copy"), real.__globals__)
    for module in [m for key, m in sys.modules.items() if key.startswith("reference.linear.")]:
        for name, value in [*vars(module).items()]:
            if value is real:
                monkeypatch.setattr(module, name, copy)
            elif value is likelihood:
                monkeypatch.setattr(module, name, SimpleNamespace(**vars(value) | {"aic": copy}))
    assert "likelihood.aic" in decide(claims["formulas.all_called"], built_in()).failure


WRONG_ORDER = {
    "a gain that is not convex": lambda children: -max(child[0] for child in children),
    "a gain that favours mixed children": lambda children: -gini.rule.gain(children),
}


@pytest.mark.parametrize("name", WRONG_ORDER)
def test_the_ordering_by_means_is_not_best_for_every_gain(name):
    with pytest.raises(Failure, match="best gain"):
        subsets.order_suffices(WRONG_ORDER[name], subsets.counts, 4)


@pytest.mark.parametrize(
    ("page", "name"),
    [
        (gini, "subsets_hyperplane.hyperplane_three_classes"),
        (twoing, "subsets_ordering.twoing_orderings"),
    ],
)
def test_the_claims_on_three_classes_need_their_criterion(claims, monkeypatch, page, name):
    gain = page.rule.gain
    monkeypatch.setattr(page, "rule", replace(page.rule, gain=lambda children: -gain(children)))
    assert "the best" in decide(claims[name], ()).failure
