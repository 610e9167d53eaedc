"""Each check of a tree's options catches a fault in what it checks."""

from dataclasses import replace

import pytest

from derivations import tree_options
from derivations.checks.datasets import built_in
from derivations.proof.claims import decide
from reference import Tree
from reference.tree import Node
from tests.derivations.test_faults import member, option, routine, setting


def regression(fault):
    return routine("fit_regression_tree", fault)


def pruning(name, change):
    return member(Tree, "prune", setting(name, lambda value: value and change(value)))


def without_gaps(real, self):
    return [
        replace(rule, conditions=tuple(replace(c, if_missing=None) for c in rule.conditions))
        for rule in real(self)
    ]


def new_levels_as_gaps(real, self, X):
    if X.n_rows == 1:
        X = replace(X, columns=tuple(replace(c, codes=c.codes - 1) for c in X.columns))
    return real(self, X)


FAULTS = [
    ("stopping", regression(setting("max_depth", lambda depth: depth and depth + 1))),
    ("stopping", regression(setting("min_samples_split", lambda least: least + 4))),
    ("stopping", regression(setting("min_samples_leaf", lambda least: 1))),
    ("stopping", regression(option(allowed_variance=None))),
    ("best_side", regression(option(missing="surrogates"))),
    ("max_features", regression(option(min_samples_leaf=4))),
    ("absolute_error", regression(option(min_samples_leaf=4))),
    ("medians", regression(option(criterion="squared_error"))),
    ("poisson", regression(option(min_samples_leaf=4))),
    ("poisson", member(Node, "impurity", lambda real, self: real(self) / 2)),
    ("ways_to_prune", pruning("n_leaves", lambda most: most + 1)),
    ("ways_to_prune", pruning("max_risk", lambda risk: risk * 2)),
    ("ways_to_prune", pruning("validation", lambda rows: [part.take([0]) for part in rows])),
    ("choice", routine("cross_validate", option(rule="min"))),
    ("importances", member(Tree, "importance", option(surrogates=False))),
    ("rules", member(Tree, "rules", without_gaps)),
    ("new_levels", member(Tree, "apply", new_levels_as_gaps)),
]


@pytest.mark.parametrize(("name", "plant"), FAULTS, ids=[name for name, _ in FAULTS])
def test_a_broken_routine_is_caught(monkeypatch, name, plant):
    claim = next(c for c in tree_options.page.claims if c.name == f"tree_options.{name}")
    plant(monkeypatch)
    verdict = decide(claim, built_in())
    assert verdict.outcome == "fails"
    assert "Error" not in verdict.failure, "the fault should give a wrong answer, and not crash"
