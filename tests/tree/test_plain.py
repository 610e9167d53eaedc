"""What a fitted tree predicts, prunes to and cross-validates to, against `reference.plain`."""

import math
import random
from fractions import Fraction
from inspect import signature

import mpmath
import pytest

from reference import (
    ClassificationTree,
    InputError,
    RegressionTree,
    cross_validate,
    fit_classification_tree,
    fit_regression_tree,
)
from reference.plain.options import cart, criteria, cross_validation, pruning
from reference.plain.options.tree_problem import FullSettings, make_problem, rounded
from reference.tree.fit import fit_problem
from reference.tree.variants import best_first
from tests.tree.problems import CRITERIA, plain_tree, problem_of, with_any_options


def both_trees(criterion, seeds):
    for seed in seeds:
        X, y, options = with_any_options(seed, criterion)
        if seed % 5 == 0:
            options["decimals"] = True
        if seed % 7 == 0 and "priors" not in options and "costs" not in options:
            X, y, options["drop_missing"] = [*X, X[0]], [*y, None], True
            if "weights" in options:
                options["weights"] = [*options["weights"], 1]
        problem, plain = (make(X, y, criterion, **options) for make in (problem_of, plain_tree))
        tree = fit_problem(ClassificationTree if problem.classes else RegressionTree, problem)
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
    for seed, tree, plain, (X, _, _) in both_trees(criterion, range(25 * effort)):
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
    for seed, tree, plain, (X, y, weights) in both_trees(criterion, range(-15 * effort, 0)):
        r = random.Random(seed)
        for measure in ("impurity", "risk"):
            path = pruning.pruning_path(plain, measure)
            expected = [(step.alpha, len(step.leaves), step.risk) for step in path]
            assert tree.pruning_path(exact=True, measure=measure) == expected, seed
        alpha, risk = r.choice(path).alpha, r.choice(path).risk
        n = min(12, len(y) - (None in y))
        validation = new_rows(X, plain, seed)[:n], y[:n], weights and weights[:n]
        for demand, step in [
            ({"alpha": alpha}, pruning.at_alpha(path, alpha)),
            ({"alpha": rounded(alpha)}, pruning.at_alpha(path, rounded(alpha))),
            ({"n_leaves": (most := r.randint(1, 6))}, pruning.at_most_leaves(path, most)),
            ({"max_risk": risk}, pruning.at_most_risk(path, risk)),
            ({"max_risk": rounded(risk)}, pruning.at_most_risk(path, rounded(risk))),
            ({"validation": validation}, pruning.best_on(plain, path, *validation)),
        ]:
            expected = pruning.subtree(plain, step.leaves)
            assert shape(tree.prune(**demand).nodes) == shape(expected.nodes), (seed, demand)
        assert tree.risk(*validation) == rounded(pruning.risk_on(plain, *validation)), seed


@pytest.mark.parametrize("criterion", CRITERIA)
def test_the_best_splits_first(criterion, effort):
    for seed, tree, plain, _ in both_trees(criterion, range(2000, 2000 + 8 * effort)):
        if tree.settings.branches == 2:
            limits = 2 + seed % 4, [0.0, 0.05][seed % 2]
            expected = pruning.best_first(plain, *limits)
            assert shape(best_first(tree, *limits).nodes) == shape(expected.nodes), seed


def test_every_option_of_a_fit_has_its_plain_statement():
    stated = {*signature(FullSettings).parameters, *signature(make_problem).parameters}
    stated |= {"allowed_error", "allowed_variance"}  # both are `allowed`
    for fit in (fit_classification_tree, fit_regression_tree):
        assert {*signature(fit).parameters} - stated == {"names", "progress"}


def root(square):
    with mpmath.workprec(5000):
        exact = mpmath.sqrt(mpmath.mpf(square.numerator) / square.denominator)
        return rounded(Fraction(int(exact.man)) * Fraction(2) ** exact.exp)


@pytest.mark.parametrize("criterion", CRITERIA)
def test_cross_validation(criterion, effort):
    for seed, tree, plain, data in both_trees(criterion, range(1000, 1000 + 10 * effort)):
        options = {"folds": 3, "seed": seed, "min_alpha": [0, 0, Fraction(1, 20)][seed % 3]}
        if len(plain.problem.rows) == 1:
            with pytest.raises(InputError, match="two folds"):
                cross_validate(tree, *data, **options)
            continue
        folds = cross_validation.seeded_folds(plain.problem, 3, seed)
        if criterion == "poisson":
            rows = plain.problem.rows
            if max(row.y for row in rows) > 1e290:  # its losses may be past the floats
                continue
            if len({fold for row, fold in zip(rows, folds, strict=True) if row.y}) == 1:
                with pytest.raises(InputError, match="one fold has every positive y"):
                    cross_validate(tree, *data, **options)
                continue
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
