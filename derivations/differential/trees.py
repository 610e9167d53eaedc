"""Trees against `plain`: their nodes and predictions, their pruning, and cross-validation."""

import math
from collections.abc import Callable, Sequence
from dataclasses import fields, replace
from fractions import Fraction
from itertools import product
from random import Random
from typing import Any

import numpy as np

from derivations.differential.cases import Case, Figures, Model
from derivations.differential.tree_cases import NAMES, OPTIONS, TABLES, Table
from derivations.proof.evaluate import nearest_float
from reference.plain.options import cart, criteria, cross_validation, pruning, tree_problem
from reference.plain.options.inference import root
from reference.tree import ClassificationTree, RegressionTree, Tree, cross_validate
from reference.tree.fit import fit_problem
from reference.tree.problem import make_problem
from reference.tree.routes import FORCED, Routes
from reference.tree.settings import TreeSettings
from reference.tree.variants import best_first

ROUTES = {
    "tree.engine.class_weights._FEW_CELLS": [0],
    "tree.engine.segments.TILE_CELLS": [16, 64, 256],
    "tree.engine.search.layer._PACKED_BITS": [0],
    "tree.engine.search.nominal.median_subsets._TILE_CELLS": [64],
    "tree.engine.search.slack.GAIN_SLOPE": [4, 4, 2**32, 2**38, 2**42],
    "tree.engine.structure._CHUNK_ROWS": [5],
}
"""Beside these, each case is grown by every route of `reference.tree.routes.FORCED`.

A far larger slack hands the exact comparisons, and the tests for ties, many cuts that do not tie.
"""


def grown(case: Case, routes: Routes) -> Tree:
    """The engine's tree. Only here, and in the estimators, can every setting be given."""
    settings, others = _apart(case, TreeSettings)
    problem = make_problem(case.X, case.y, TreeSettings(**settings), **others)
    kind = ClassificationTree if problem.classes else RegressionTree
    return fit_problem(kind, replace(problem, routes=routes))


def plain_tree(case: Case) -> cart.FullTree:
    settings, others = _apart(case, tree_problem.FullSettings)
    full = tree_problem.FullSettings(**settings)
    return cart.grow(tree_problem.make_problem(case.X, case.y, full, **others))


def figures(random: Random, case: Case) -> Figures:
    tree, others = grown(case, Routes()), [*FORCED][1 : 7 if case.needless else None]
    for route in others if case.large else random.sample(others, 3):
        yield f"the tree by the route {route!r}", grown(case, FORCED[route]), tree
    if case.large:
        return
    plain = plain_tree(case)
    yield from _of_nodes(tree, plain)
    for rows in (
        case.X,
        _new_rows(random, case, plain),
    ):  # complete floats have a route of their own
        yield from _of_predictions(tree, plain, [*rows])
    if tree.n_leaves > 2:
        yield from random.choice([_of_pruning, _of_pruning, _of_validation])(
            random, case, tree, plain
        )


def _of_nodes(tree: Tree, plain: cart.FullTree) -> Figures:
    problem = plain.problem
    yield "the shape", _shape(tree.nodes), _shape(plain.nodes)
    depths = [(tree.nodes[k].depth, node.depth + 1) for node in tree.nodes for k in node.children]
    yield "the children's depths", [own for own, _ in depths], [below for _, below in depths]
    if isinstance(tree, ClassificationTree):
        labelled = [(row, own.value) for own in plain.nodes if not own.split for row in own.rows]
        pairs = product(range(len(tree.classes)), repeat=2)
        cells = [
            sum(row.weight for row, label in labelled if (row.y, label) == pair) for pair in pairs
        ]
        yield "the confusion matrix", tree.confusion().counts.ravel(), [*map(Fraction, cells)]
    for node, own in zip(tree.nodes, plain.nodes, strict=True):
        at, weight = f"node {node.index}", criteria.sums_of(problem, own.rows).weight
        value = tree.classes.index(node.value) if tree.classes else node.exact_value
        yield f"the rows and value of {at}", (node.n_rows, value), (len(own.rows), own.value)
        yield f"the error of {at}", node.error, criteria.error(problem, own.rows)
        yield f"the impurity of {at}", node.impurity, criteria.impurity(problem, own.rows)
        yield f"the gain of {at}", (node.gain or 0) * weight, own.gain
        found = [(one.feature, one.agreement, one.adjusted) for one in node.surrogates]
        surrogates = [(one.split.feature, one.agreement, one.adjusted) for one in own.surrogates]
        yield f"the surrogates of {at}", found, surrogates
        if split := own.split:
            yield f"the split of {at}", (node.feature, node.heaviest), (split.feature, own.heaviest)
            if problem.features[split.feature].kind == "quantitative":
                yield f"the thresholds of {at}", node.exact_thresholds, split.keys


def _of_predictions(tree: Tree, plain: cart.FullTree, rows: list[list[Any]]) -> Figures:
    yield "the leaves", tree.apply(rows), [cart.apply(plain, row) for row in rows]
    yield "the predictions", tree.predict(rows), [cart.predict(plain, row) for row in rows]
    if isinstance(tree, ClassificationTree):
        shares = [cart.probabilities(plain, row) for row in rows]
        yield "the probabilities", tree.predict_proba(rows), shares
    earned = tree.importance(surrogates=True, shares=False).values()
    yield "the importances", [*earned], cart.importances(plain, True)


def _of_pruning(random: Random, case: Case, tree: Tree, plain: cart.FullTree) -> Figures:
    for measure in ("impurity", "risk"):
        path = pruning.pruning_path(plain, measure)
        steps = [(step.alpha, len(step.leaves), step.risk) for step in path]
        yield f"the path by {measure}", tree.pruning_path(exact=True, measure=measure), steps
    alpha, risk, most = random.choice(path).alpha, random.choice(path).risk, random.randint(1, 6)
    y: list[Any] = case.y if tree.classes else [*(Fraction(value) / 3 for value in case.y[1:]), 1]
    other = _new_rows(random, case, plain), y, case.options.get("weights")
    demands: list[tuple[dict[str, Any], pruning.Step]] = [
        *(({"alpha": a}, pruning.at_alpha(path, a)) for a in (alpha, nearest_float(alpha))),
        *(({"max_risk": r}, pruning.at_most_risk(path, r)) for r in (risk, nearest_float(risk))),
        ({"n_leaves": most}, pruning.at_most_leaves(path, most)),
        ({"validation": other}, pruning.best_on(plain, path, *other)),
    ]
    for demand, step in demands:
        left = pruning.subtree(plain, step.leaves)
        yield f"pruning by {demand}", _shape(tree.prune(**demand).nodes), _shape(left.nodes)
    yield (
        "the risk on other rows",
        tree.risk(*other[:2], weights=other[2]),
        pruning.risk_on(plain, *other),
    )
    if tree.classes and not {"priors", "costs"} & case.options.keys():
        labels = [*tree.classes, max(case.y) * 99] * len(case.y)
        wrong = tree.predict(case.X) != np.array(labels := labels[: len(case.y)])
        yield "the error, with a new class", tree.error(case.X, labels), wrong.mean()
    if tree.settings.branches == 2:
        limits = most + 1, random.choice([0.0, 0.05])
        found, left = best_first(tree, *limits), pruning.best_first(plain, *limits)
        yield "the best splits first", _shape(found.nodes), _shape(left.nodes)


def _of_validation(random: Random, case: Case, tree: Tree, plain: cart.FullTree) -> Figures:
    seed, least = random.randrange(99), Fraction(random.choice([0, 0, 1]), 20)
    shuffled = np.random.RandomState(seed).permutation(len(rows := plain.problem.rows))
    folds = cross_validation.dealt_folds(plain.problem, 3, shuffled.tolist())
    positive = {fold for row, fold in zip(rows, folds, strict=True) if row.y}
    if case.options["criterion"] == "poisson" and (len(positive) == 1 or max(case.y) > 1e290):
        return  # A fold's tree would have no positive count, or a loss past the floats.
    table, rule = cross_validation.cross_validate(plain, folds, least), random.choice([*_RULES])
    options: dict[str, Any] = {"folds": 3, "seed": seed, "min_alpha": least, "rule": rule}
    found = cross_validate(tree, case.X, case.y, weights=case.options.get("weights"), **options)
    steps = [(s.alpha, len(s.leaves), s.risk, risk, root(variance)) for s, risk, variance in table]
    yield f"the table with {options}", found.table, steps
    chosen = _RULES[rule](table)
    left = pruning.subtree(plain, chosen.step.leaves)
    yield "the chosen step", found.chosen, table.index(chosen)
    yield "the chosen tree", _shape(found.tree.nodes), _shape(left.nodes)


_RULES = {"one_se": cross_validation.within_one_standard_error, "min": cross_validation.least_risk}


def _new_rows(random: Random, case: Case, plain: cart.FullTree) -> list[list[Any]]:
    """The cells, shuffled within each column, with missing values, thresholds and a new level."""
    features, columns = (
        plain.problem.features,
        [[*cells, None] for cells in zip(*case.X, strict=True)],
    )
    for index in case.options.get("nominal", ()):
        columns[index].append("new")
    for split in (node.split for node in plain.nodes if node.split):
        if features[split.feature].kind == "quantitative":
            near = filter(math.isfinite, map(nearest_float, split.keys))
            columns[split.feature] += [*near, *(k for k in split.keys if k.denominator < 10**99)]
    return [[random.choice(cells) for cells in columns] for _ in case.y]


def _shape(nodes: Sequence[Any]) -> list[object]:
    return [(node.children, node.reason) for node in nodes]


def _apart(case: Case, settings: type) -> list[dict[str, Any]]:
    """The options that are settings, and those that describe the table."""
    names = {field.name for field in fields(settings)}
    return [{k: v for k, v in case.options.items() if (k in names) == own} for own in (True, False)]


def _under(table: Table, criterion: str) -> Callable[[Random], Case]:
    def draw(random: Random) -> Case:
        case = table(random, criterion)
        return replace(case, options={"criterion": criterion, **case.options})

    return draw


def model(names: Sequence[str] = NAMES, tables: Sequence[Table] = TABLES) -> Model:
    """Each of these kinds of table, under each of these criteria."""
    return Model(
        [_under(table, name) for table in tables for name in names], OPTIONS, ROUTES, figures
    )


MODEL = model()
