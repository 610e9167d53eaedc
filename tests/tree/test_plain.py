"""What a fitted tree predicts, prunes to and cross-validates to, against `reference.plain`."""

import math
import random
from dataclasses import fields
from fractions import Fraction

import mpmath
import pytest

from reference import InputError, cross_validate
from reference.plain import cart, criteria, cross_validation, pruning
from reference.plain.tree_problem import Settings, make_problem, rounded
from tests.tree.problems import awkward, fit

CRITERIA = ["squared_error", "gini", "twoing", "entropy"]


def plain_tree(X, y, criterion, **options):
    own = {field.name for field in fields(Settings)} & options.keys()
    settings = Settings(criterion, **{name: options.pop(name) for name in own})
    return cart.grow(make_problem(X, y, settings, **options))


def both_trees(criterion, seeds):
    for seed in seeds:
        old = criterion.replace("squared_error", "variance")
        X, y, options = awkward(seed, old)
        tree, plain = fit(X, y, old, **options), plain_tree(X, y, criterion, **options)
        yield seed, tree, plain, (X, y, options.get("weights"))


def new_rows(X, plain, seed):
    """The training cells, shuffled within each column, with gaps, thresholds and a new level."""
    r, columns = random.Random(seed), [[*column, None] for column in zip(*X, strict=True)]
    for index, feature in enumerate(plain.problem.features):
        columns[index] += ["new"] * (feature.kind == "nominal")
    for split in (node.split for node in plain.nodes if node.split):
        if plain.problem.features[split.feature].kind == "quantitative":
            near = filter(math.isfinite, map(rounded, split.keys))
            columns[split.feature] += [*near, *(k for k in split.keys if k.denominator < 10**99)]
    return [[r.choice(column) for column in columns] for _ in range(12)]


def shape(nodes):
    return [(tuple(node.children), node.reason) for node in nodes]


@pytest.mark.parametrize("criterion", CRITERIA)
def test_nodes_and_predictions(criterion, effort):
    for seed, tree, plain, (X, _, _) in both_trees(criterion, range(40 * effort)):
        problem = plain.problem
        assert shape(tree.nodes) == shape(plain.nodes), seed
        for ours, node in zip(tree.nodes, plain.nodes, strict=True):
            assert ours.error == criteria.error(problem, node.rows), seed
            assert ours.impurity == criteria.impurity(problem, node.rows), seed
            assert (ours.gain or 0) * criteria.sums_of(problem, node.rows).weight == node.gain, seed
            agreements = [(one.agreement, one.adjusted) for one in ours.surrogates]
            assert agreements == [one[1:] for one in node.surrogates], seed
        rows = new_rows(X, plain, seed)
        assert tree.apply(rows).tolist() == [cart.apply(plain, row) for row in rows], seed
        said = [cart.predict(plain, row) for row in rows]
        assert tree.predict(rows).tolist() == (said if tree.classes else [*map(rounded, said)]), (
            seed
        )
        if tree.classes:
            shares = [[*map(rounded, cart.probabilities(plain, row))] for row in rows]
            assert tree.predict_proba(rows).tolist() == shares, seed
        for surrogates in (False, True):
            earned = tree.importance(surrogates=surrogates, shares=False).values()
            assert [*earned] == [*map(rounded, cart.importances(plain, surrogates))], seed


@pytest.mark.parametrize("criterion", CRITERIA)
def test_every_way_of_pruning(criterion, effort):
    for seed, tree, plain, (X, y, weights) in both_trees(criterion, range(-25 * effort, 0)):
        r = random.Random(seed)
        for measure in ("impurity", "risk"):
            path = pruning.pruning_path(plain, measure)
            expected = [(step.alpha, len(step.leaves), step.risk) for step in path]
            assert tree.pruning_path(exact=True, measure=measure) == expected, seed
        alpha, risk = r.choice(path).alpha, r.choice(path).risk
        validation = new_rows(X, plain, seed)[: len(y)], y[:12], weights and weights[:12]
        for demand, step in [
            ({"alpha": alpha}, pruning.at_alpha(path, alpha)),
            ({"alpha": rounded(alpha)}, pruning.at_alpha(path, rounded(alpha))),
            ({"max_risk": risk}, pruning.at_most_risk(path, risk)),
            ({"max_risk": rounded(risk)}, pruning.at_most_risk(path, rounded(risk))),
            ({"validation": validation}, pruning.best_on(plain, path, *validation)),
        ]:
            expected = pruning.subtree(plain, step.leaves)
            assert shape(tree.prune(**demand).nodes) == shape(expected.nodes), (seed, demand)
        assert tree.risk(*validation) == rounded(pruning.risk_on(plain, *validation)), seed


def root(square):
    with mpmath.workprec(5000):
        exact = mpmath.sqrt(mpmath.mpf(square.numerator) / square.denominator)
        return rounded(Fraction(int(exact.man)) * Fraction(2) ** exact.exp)


@pytest.mark.parametrize("criterion", CRITERIA)
def test_cross_validation(criterion, effort):
    for seed, tree, plain, data in both_trees(criterion, range(1000, 1000 + 15 * effort)):
        options = {"folds": 3, "seed": seed, "min_alpha": [0, 0, Fraction(1, 20)][seed % 3]}
        if len(plain.problem.rows) == 1:
            with pytest.raises(InputError, match="two folds"):
                cross_validate(tree, *data, **options)
            continue
        folds = cross_validation.seeded_folds(plain.problem, 3, seed)
        table = cross_validation.cross_validate(plain, folds, options["min_alpha"])
        result = cross_validate(tree, *data, **options)
        assert list(result.table) == [
            (rounded(s.alpha), len(s.leaves), rounded(s.risk), rounded(risk), root(variance))
            for s, risk, variance in table
        ], seed
        chosen = cross_validation.within_one_standard_error(table)
        assert result.chosen == table.index(chosen), seed
        assert shape(result.tree.nodes) == shape(
            pruning.subtree(plain, chosen.step.leaves).nodes
        ), seed
        least = cross_validation.least_risk(table)
        assert cross_validate(tree, *data, **options, rule="min").chosen == table.index(least), seed
