"""CART with every option. The core grows the tree, from the nodes that `make_node` gives it.

>>> from reference.plain.options.tree_problem import FullSettings, make_problem
>>> settings = FullSettings("entropy", max_depth=1)
>>> tree = grow(make_problem([[1], [2], [None], [4]], ["a", "a", "b", "b"], settings))
>>> predict(tree, [4]), probabilities(tree, [None])
('b', [Fraction(2, 3), Fraction(1, 3)])
"""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import partial, reduce
from typing import Any, Literal, NamedTuple, TypeAlias, cast

from reference.plain import cart
from reference.plain.cart import PlainNode, Position
from reference.plain.options.criteria import best_value, class_weights, error, sums_of
from reference.plain.options.splits import FullCandidate, FullSplit, best_split
from reference.plain.options.surrogates import SurrogateSplit, find_surrogates
from reference.plain.options.tree_problem import (
    Exact,
    Feature,
    FullProblem,
    is_missing,
    rounded,
    value_of,
)
from reference.plain.tree_problem import ZERO, Cell, Row, weight_of

Reason: TypeAlias = Literal[
    "pure",
    "within the allowed error",
    "within the allowed variance",
    "at the greatest depth",
    "too few rows",
    "features all the same",
    "no split leaves enough rows",
    "no split leaves enough rows and a positive y",
    "pruned",
]
"""Why a node is a leaf. Where several reasons hold, the first is recorded."""

Values: TypeAlias = Sequence[Fraction | float | None]
"""A row's features, with each level replaced by its index and each missing value by None."""

Bits: TypeAlias = Any
"""A number below 2³² or, in the engine, an array of those in 64 bits each."""


@dataclass(frozen=True)
class FullNode(PlainNode):
    """A node that has an answer for every row. Its value is a number, or the index of a class."""

    split: FullSplit | None = None
    gain: Exact = ZERO  # type: ignore[assignment]
    """W·Δi, over the rows that the split itself places."""
    surrogates: Sequence[SurrogateSplit] = ()
    heaviest: int | None = None
    """The branch for the rows that neither the split nor a surrogate can place."""

    def branch(self, x: Values) -> int | None:
        """The split's answer or, where its feature is missing, the first of a surrogate."""
        answers = [super().branch(x)]
        if self.split and x[self.split.feature] is None:
            answers += (one.split.branch(x[one.split.feature]) for one in self.surrogates)
        return next((branch for branch in answers if branch is not None), self.heaviest)


class FullTree(NamedTuple):
    """The root comes first among the nodes, and then each level from left to right."""

    problem: FullProblem
    nodes: list[FullNode]


def grow(problem: FullProblem) -> FullTree:
    """Split the root, then its children, and so on until every node has a reason to stop."""
    return FullTree(problem, cart.grow_nodes(problem.rows, partial(make_node, problem)))


def make_node(problem: FullProblem, rows: Sequence[Row], position: Position) -> FullNode:
    """A leaf, or a node with the best split, its surrogates and its first heaviest branch."""
    value, reason = best_value(problem, rows), reason_to_stop(problem, rows, len(position))
    best = None if reason else search(problem, rows, position)
    if best is None:
        return FullNode(rows, value, reason or why_no_split(problem.settings.criterion))
    surrogates = find_surrogates(problem, rows, best.split) if problem.settings.surrogates else []
    node = FullNode(rows, value, split=best.split, gain=best.gain, surrogates=surrogates)
    placed = replace(node, rows=[row for row in rows if node.branch(row.x) is not None])
    weights = [weight_of(group) for group in cart.divide(placed)]
    return replace(node, heaviest=weights.index(max(weights)))


def reason_to_stop(problem: FullProblem, rows: Sequence[Row], depth: int) -> str | None:
    """The core's rules. A float limit is compared with the rounded error.

    Under surrogates, a feature does not vary just because some of its values are missing.
    """
    settings = problem.settings
    exact = ZERO if settings.allowed is None else error(problem, rows)
    compared = rounded(exact) if isinstance(settings.allowed, float) else exact
    reason = cart.reason_to_stop(settings, rows, depth, cast("Fraction", compared))
    columns = zip(*(row.x for row in rows), strict=True)
    if settings.missing == "surrogates" and all(len({*column} - {None}) < 2 for column in columns):
        return reason or "features all the same"
    return reason


def why_no_split(criterion: str) -> Reason:
    """Why a node is a leaf when its features vary, but none of their splits is allowed."""
    if criterion == "poisson":
        return "no split leaves enough rows and a positive y"
    return "no split leaves enough rows"


def search(problem: FullProblem, rows: Sequence[Row], position: Position) -> FullCandidate | None:
    """The best split on any feature or, under `max_features`, on the first few that are drawn.

    If none of those has an allowed split, more are drawn one at a time. The draws depend only on
    the seed and the branches that lead to the node.
    """
    seed = mix(problem.settings.seed)
    state = reduce(lambda parent, branch: draw(draw(parent, 0), branch), position, seed)
    features = sorted(range(len(problem.features)), key=lambda index: draw(draw(state, 1), index))
    count = problem.settings.max_features or len(features)
    for drawn in [features[:count], *([feature] for feature in features[count:])]:
        if best := best_split(problem, rows, drawn):
            return best
    return None


def draw(state: Bits, index: Bits) -> Bits:
    """One of a stream of pseudo-random 32-bit numbers, all different, that `state` decides."""
    return mix((state + 0x9E3779B9 * (index + 1)) & 0xFFFFFFFF)


def mix(bits: Bits) -> Bits:
    """Scramble 32 bits, one to one. The constants are those of MurmurHash3's finaliser."""
    bits = (bits ^ (bits >> 16)) * 0x85EBCA6B & 0xFFFFFFFF
    bits = (bits ^ (bits >> 13)) * 0xC2B2AE35 & 0xFFFFFFFF
    return bits ^ (bits >> 16)


def values_of(problem: FullProblem, cells: Sequence[Cell]) -> Values:
    """A new row, ready for `cart.route`. A float stays one, to meet the rounded thresholds."""

    def value(feature: Feature, cell: Cell) -> Fraction | float | None:
        is_float = feature.kind == "quantitative" and isinstance(cell, float)
        if is_float and not problem.decimals and not is_missing(cell):
            return float(cell)
        return value_of(feature, cell, problem.decimals)

    return [value(*pair) for pair in zip(problem.features, cells, strict=True)]


def apply(tree: FullTree, cells: Sequence[Cell]) -> int:
    """The index of the leaf that a new row reaches."""
    return cart.route(tree.nodes, values_of(tree.problem, cells))[-1]


def predict(tree: FullTree, cells: Sequence[Cell]) -> Fraction | Hashable:
    """The number or the label that a new row's leaf predicts."""
    value = tree.nodes[apply(tree, cells)].value
    return tree.problem.classes[int(value)] if tree.problem.classes else value


def probabilities(tree: FullTree, cells: Sequence[Cell]) -> list[Fraction]:
    """Each class's share of the weight in a new row's leaf, under the priors."""
    counts = class_weights(tree.nodes[apply(tree, cells)].rows, tree.problem.prior_factors)
    return [count / sum(counts) for count in counts]


def importances(tree: FullTree, surrogates: bool = False) -> list[Exact]:
    """For each feature, the gains of its splits over the root's weight.

    With `surrogates`, a surrogate also earns its adjusted agreement times its primary's gain.
    Divide by their sum for shares that add up to 1.
    """
    earned: list[Exact] = [ZERO] * len(tree.problem.features)
    for node in tree.nodes:
        if node.split is not None:
            earned[node.split.feature] += node.gain
        for surrogate in node.surrogates if surrogates else ():
            earned[surrogate.split.feature] += node.gain * surrogate.adjusted
    weight = sums_of(tree.problem, tree.problem.rows).weight
    return [gain / weight for gain in earned]
