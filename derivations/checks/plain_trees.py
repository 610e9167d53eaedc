"""The plain definition of CART, held to the trees that the checks accept.

A check that judges a fitted tree by the derived gains also grows the plain tree of the same rows
and options, and requires the same nodes. So a fault in either, or in both alike, fails it.
"""

from collections.abc import Sequence
from fractions import Fraction
from typing import Literal, TypedDict, Unpack

from derivations.checks.datasets import Dataset, fractions
from derivations.proof.errors import require_equal
from reference.data.columns import Column, Floats, Levels
from reference.exact.rational import Number
from reference.plain import cart
from reference.plain.options import criteria
from reference.plain.tree_problem import Cell, Criterion, Settings, make_problem
from reference.tree import Tree


class Growth(TypedDict, total=False):
    """The settings that the plain and the fast trees take alike."""

    max_depth: int | None
    min_samples_split: int
    min_samples_leaf: int
    branches: int
    surrogates: bool | None
    min_weight_share: float
    missing: Literal["surrogates", "best_side"]
    max_features: int | None
    seed: int


class Options(Growth, total=False):
    """Those settings, and what a split is judged by."""

    criterion: Criterion
    priors: Sequence[Number] | None
    costs: Sequence[Sequence[Number]] | None


def cells(data: Dataset) -> list[list[Cell]]:
    """The rows as lists, with a level's index for the level."""
    columns = [*map(_cells, data.X.columns)]
    return [[column[row] for column in columns] for row in range(len(data))]


def grow(
    data: Dataset,
    weights: Sequence[Fraction] | None = None,
    *,
    criterion: Criterion | None = None,
    priors: Sequence[Number] | None = None,
    costs: Sequence[Sequence[Number]] | None = None,
    allowed_variance: Number | None = None,
    allowed_error: Number | None = None,
    **growth: Unpack[Growth],
) -> cart.Tree:
    """The options are those of the fitting functions. A class is given by its index."""
    allowed = allowed_error if allowed_variance is None else allowed_variance
    criterion = criterion or ("squared_error" if data.task == "regression" else "gini")
    levels = {at: c for at, c in enumerate(data.X.columns) if isinstance(c, Levels)}
    problem = make_problem(
        cells(data),
        fractions(data.y),
        Settings(criterion, allowed=allowed, **growth),
        weights,
        nominal=[at for at, column in levels.items() if not column.ordered],
        ordinal={at: range(len(column.levels)) for at, column in levels.items()},
        priors=priors,
        costs=costs,
    )
    return cart.grow(problem)


def require_same(tree: Tree, plain: cart.Tree, data: Dataset) -> None:
    """The same nodes, and the same leaf and prediction for each row."""
    require_equal("the plain tree's size", len(plain.nodes), len(tree.nodes))
    for own, node in zip(plain.nodes, tree.nodes, strict=True):
        found = _figures(plain, own)
        expected: dict[str, object] = {
            "children": node.children,
            "reason": node.reason,
            "value": tree.classes.index(node.value) if tree.classes else node.exact_value,
            "impurity": node.impurity,
            "feature": node.feature,
            "thresholds": node.exact_thresholds,
            "gain": node.gain,
            "heaviest branch": node.heaviest,
            "surrogates": [(s.feature, s.agreement, s.adjusted) for s in node.surrogates],
        }
        for what, value in expected.items():
            require_equal(f"the plain node {node.index}'s {what}", found.get(what), value)
    rows, leaves = cells(data), tree.apply(data.X).tolist()
    require_equal("the plain tree's leaves", [cart.apply(plain, row) for row in rows], leaves)
    require_equal("its prediction", cart.predict(plain, rows[0]), plain.nodes[leaves[0]].value)


def _figures(tree: cart.Tree, node: cart.Node) -> dict[str, object]:
    problem = tree.problem
    figures: dict[str, object] = {
        "children": tuple(node.children),
        "reason": node.reason,
        "value": node.value,
        "impurity": criteria.impurity(problem, node.rows),
        "thresholds": (),
        "surrogates": [(s.split.feature, s.agreement, s.adjusted) for s in node.surrogates],
    }
    if node.split is not None:
        figures["feature"], figures["heaviest branch"] = node.split.feature, node.heaviest
        figures["gain"] = node.gain / criteria.sums_of(problem, node.rows).weight
        if problem.features[node.split.feature].kind == "quantitative":
            figures["thresholds"] = node.split.keys
    return figures


def _cells(column: Column) -> list[Cell]:
    values = column.values.tolist() if isinstance(column, Floats) else fractions(column)
    return [None if gap else value for value, gap in zip(values, column.missing, strict=True)]
