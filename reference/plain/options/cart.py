"""CART: growing a tree by the split of greatest gain, and predicting with it.

Start here. `tree_problem` has the records, `criteria` the gains, `splits` the search and its tie
rules, and `surrogates` the stand-ins for missing values. `pruning` and `cross_validation` cut the
tree back.

A first port needs only `grow`, `reason_to_stop`, `divide` and `route`, with `best_split` in place
of `search`. It can leave out the surrogates, which serve gaps, and `state`, which serves
`max_features`.

>>> from reference.plain.options.tree_problem import FullSettings, make_problem
>>> tree = grow(make_problem([[1], [2], [3], [4]], ["a", "a", "b", "b"], FullSettings("gini")))
>>> tree.nodes[0].split.keys, tree.nodes[0].gain
((Fraction(5, 2),), Fraction(2, 1))
>>> predict(tree, [2]), probabilities(tree, [3])
('a', [Fraction(0, 1), Fraction(1, 1)])
"""

from collections import deque
from collections.abc import Hashable, Sequence
from fractions import Fraction
from typing import Literal, NamedTuple, TypeAlias

from reference.plain.options.criteria import ZERO, best_value, class_weights, error, sums_of
from reference.plain.options.splits import FullCandidate, FullSplit, best_split
from reference.plain.options.surrogates import Surrogate, find_surrogates, wants_surrogates
from reference.plain.options.tree_problem import (
    Cell,
    Exact,
    FullProblem,
    Row,
    is_missing,
    number,
    weight_of,
    within,
)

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
"""A row's features, with each level replaced by its index and each gap by None."""


class FullNode(NamedTuple):
    """A node and its training rows. A leaf has a reason, and any other node a split."""

    rows: list[Row]
    value: Fraction
    """What it predicts: a number, or the index of a class."""
    reason: Reason | None = None
    split: FullSplit | None = None
    gain: Exact = ZERO
    """W·Δi, over the rows that the split itself places."""
    surrogates: Sequence[Surrogate] = ()
    heaviest: int = 0
    """The branch for the rows that neither the split nor a surrogate can place."""
    children: Sequence[int] = ()
    """For each branch, an index into the tree's nodes."""


class FullTree(NamedTuple):
    """The root comes first among the nodes, and then each level from left to right."""

    problem: FullProblem
    nodes: list[FullNode]


def grow(problem: FullProblem) -> FullTree:
    """Split the root, then its children, and so on until every node has a reason to stop."""
    nodes: list[FullNode] = []
    with_surrogates = wants_surrogates(problem)
    waiting = deque([(list(problem.rows), 0, mix(problem.settings.seed))])
    while waiting:
        rows, depth, state = waiting.popleft()
        value, reason = best_value(problem, rows), reason_to_stop(problem, rows, depth)
        best = None if reason else search(problem, rows, state)
        if best is None:
            nodes.append(FullNode(rows, value, reason or why_no_split(problem.settings.criterion)))
            continue
        surrogates = find_surrogates(problem, rows, best.split) if with_surrogates else []
        groups, heaviest = divide(rows, best.split, surrogates)
        first_child = len(nodes) + len(waiting) + 1
        children = range(first_child, first_child + len(groups))
        nodes.append(
            FullNode(rows, value, None, best.split, best.gain, surrogates, heaviest, children)
        )
        for branch, group in enumerate(groups):
            waiting.append((group, depth + 1, draw(draw(state, 0), branch)))
    return FullTree(problem, nodes)


def reason_to_stop(problem: FullProblem, rows: Sequence[Row], depth: int) -> Reason | None:
    """Why these rows are a leaf without any search, if they are."""
    settings = problem.settings
    if len({row.y for row in rows}) == 1:
        return "pure"
    if settings.allowed is not None and within(error(problem, rows), settings.allowed):
        by_variance = settings.criterion == "squared_error"
        return "within the allowed variance" if by_variance else "within the allowed error"
    if depth == settings.max_depth:
        return "at the greatest depth"
    if len(rows) < settings.min_samples_split:
        return "too few rows"
    ignored = {None} if settings.missing == "surrogates" else set()
    columns = zip(*(row.x for row in rows), strict=True)
    if all(len(set(column) - ignored) < 2 for column in columns):
        return "features all the same"
    return None


def why_no_split(criterion: str) -> Reason:
    """Why a node is a leaf when its features vary, but none of their splits is allowed."""
    if criterion == "poisson":
        return "no split leaves enough rows and a positive y"
    return "no split leaves enough rows"


def search(problem: FullProblem, rows: Sequence[Row], state: int) -> FullCandidate | None:
    """The best split on any feature or, under `max_features`, on the first few that are drawn.

    If none of those has an allowed split, more are drawn one at a time. The draws depend only on
    `state`, which comes from the seed and the branches that lead to the node.
    """
    features = sorted(range(len(problem.features)), key=lambda index: draw(draw(state, 1), index))
    count = problem.settings.max_features or len(features)
    for drawn in [features[:count], *([feature] for feature in features[count:])]:
        if best := best_split(problem, rows, drawn):
            return best
    return None


def draw(state: int, index: int) -> int:
    """One of a stream of pseudo-random 32-bit numbers, all different, that `state` decides."""
    return mix((state + 0x9E3779B9 * (index + 1)) % 2**32)


def mix(bits: int) -> int:
    """Scramble 32 bits, one to one. The constants are those of MurmurHash3's finaliser."""
    bits = (bits ^ (bits >> 16)) * 0x85EBCA6B % 2**32
    bits = (bits ^ (bits >> 13)) * 0xC2B2AE35 % 2**32
    return bits ^ (bits >> 16)


def divide(
    rows: Sequence[Row], split: FullSplit, surrogates: Sequence[Surrogate]
) -> tuple[list[list[Row]], int]:
    """The rows of each child, and the first heaviest branch, which takes those with no answer."""
    groups: list[list[Row]] = [[] for _ in range(split.n_branches)]
    unplaced: list[Row] = []
    for row in rows:
        branch = branch_of(row.x, split, surrogates)
        (unplaced if branch is None else groups[branch]).append(row)
    heaviest = max(range(len(groups)), key=lambda branch: weight_of(groups[branch]))
    groups[heaviest] += unplaced
    return groups, heaviest


def branch_of(x: Values, split: FullSplit, surrogates: Sequence[Surrogate]) -> int | None:
    """The split's answer or, where its feature is missing, that of the first surrogate with one."""
    if x[split.feature] is not None or not surrogates:
        return split.branch(x[split.feature])
    answers = (one.split.branch(x[one.split.feature]) for one in surrogates)
    return next((branch for branch in answers if branch is not None), None)


def route(tree: FullTree, x: Values) -> list[int]:
    """The nodes that a row passes through, from the root to its leaf."""
    path, node = [0], tree.nodes[0]
    while node.split is not None:
        branch = branch_of(x, node.split, node.surrogates)
        path.append(node.children[node.heaviest if branch is None else branch])
        node = tree.nodes[path[-1]]
    return path


def values_of(problem: FullProblem, cells: Sequence[Cell]) -> Values:
    """A new row, ready for `route`. A nominal level that training never saw becomes −1."""
    values: list[Fraction | float | None] = []
    for feature, cell in zip(problem.features, cells, strict=True):
        if is_missing(cell):
            values.append(None)
        elif feature.kind == "quantitative":
            stays_float = isinstance(cell, float) and not problem.decimals
            values.append(cell if stays_float else number(cell, problem.decimals))
        elif feature.kind == "nominal" and cell not in feature.levels:
            values.append(Fraction(-1))
        else:
            values.append(Fraction(feature.levels.index(cell)))
    return values


def apply(tree: FullTree, cells: Sequence[Cell]) -> int:
    """The index of the leaf that a new row reaches."""
    return route(tree, values_of(tree.problem, cells))[-1]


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
