"""Growing a tree, and predicting with it.

These theorems are about the code of reference.plain.cart. They use best_split, of which the page
on splitting has proved what it returns. The theorem on stopping takes a node at depth 1, with the
greatest depth 1, 2 or none. Whole trees are grown with any allowed error, and in regression also
with a greatest depth of 1, or with leaves of at least 2 rows.
"""

from fractions import Fraction
from typing import Any

from derivations.algorithms import nodes
from derivations.algorithms.nodes import Rows, moment, problem_of, sides, way_of
from derivations.algorithms.theorems import Numbers, Reals, Table, table, theorem
from derivations.proof import Page
from derivations.proof.errors import require, require_equal
from reference.plain import cart
from reference.plain.splits import best_split
from reference.plain.tree_problem import Row, Settings

page = Page("tree_growth", __doc__)


def first_reason(settings: Settings, rows: Rows, depth: int, error: Fraction) -> str | None:
    """The stopping rules, in their order."""
    measure = "variance" if settings.criterion == "squared_error" else "error"
    rules = {
        "pure": len({row.y for row in rows}) == 1,
        f"within the allowed {measure}": settings.allowed is not None and error <= settings.allowed,
        "at the greatest depth": settings.max_depth is not None and depth >= settings.max_depth,
        "too few rows": len(rows) < settings.min_samples_split,
        "features all the same": len({row.x for row in rows}) == 1,
    }
    return next((reason for reason, holds in rules.items() if holds), None)


@theorem(
    page,
    [cart.reason_to_stop],
    lambda n, p: (
        table(n, p)
        | {"error": Reals(), "allowed": Reals(), "least": Reals()}
        | {"criterion": ["squared_error", "gini"], "max_depth": [None, 1, 2]}
    ),
    up_to=[(3, 1), (2, 2)],
    longer=[(3, 2)],
)
def stopping(X: Table, y: Numbers, w: Numbers, error: Fraction, least: int, **limits: Any) -> None:
    """A node's reason to stop is the first rule that holds, for any limits on its error and its
    rows, and any table up to {}.
    """
    node = Settings(min_samples_split=least, **limits), [*map(Row, map(tuple, X), y, w)], 1, error
    require_equal("the reason", cart.reason_to_stop(*node), first_reason(*node))


@theorem(
    page,
    [cart.best_value, cart.loss],
    lambda n: table(n, 0) | {"criterion": ["squared_error", "gini"]},
    up_to=[(3,)],
    longer=[(4,)],
)
def leaf_value(X: Table, y: Numbers, w: Numbers, criterion: str) -> None:
    """A node of up to {} rows predicts the derived mean, or the first of its heaviest classes, and
    has the derived loss.
    """
    rows, _, _, classes = problem = problem_of(X, y, w, Settings(criterion), nominal=False)
    value = cart.best_value(rows, classes)
    found = value, cart.loss(rows, value, classes)
    require_equal("the value, with its loss,", found, nodes.best_leaf(problem, rows))


LIMITS = [{}, {"max_depth": 1}, {"min_samples_leaf": 2}]


@theorem(
    page,
    [cart.grow],
    lambda n, p: table(n, p) | {"allowed": Reals(), "limits": LIMITS},
    up_to=[(3, 1), (2, 2)],
    longer=[(3, 1), (2, 3)],
    label="growing a tree",
)
def growth(
    X: Table,
    y: Numbers,
    w: Numbers,
    allowed: Fraction,
    limits: Any,
    criterion: str = "squared_error",
) -> None:
    """In a regression tree on any table of numbers up to {}, a node is a leaf just when a stopping
    rule holds or no split is allowed. Any other has the best split, and its children divide its
    rows by that split.
    """
    problem = problem_of(X, y, w, Settings(criterion, allowed=allowed, **limits), nominal=False)
    tree, expected = cart.grow(problem), [(problem.rows, 0)]
    for index, (rows, depth) in enumerate(expected):  # the list grows as it is read
        node, (value, loss) = tree.nodes[index], nodes.best_leaf(problem, rows)
        require(node.rows == rows, f"node {index} has the wrong rows")
        require_equal(f"the value of node {index}", node.value, value)
        reason = first_reason(problem.settings, rows, depth, loss / moment(rows))
        if not reason and not any(nodes.allowed_splits(problem, rows)):
            reason = "no split leaves enough rows"
        require_equal(f"the reason of node {index}", node.reason, reason)
        best = None if reason else best_split(problem, rows)
        require((node.split, node.gain) == (best or (None, 0)), f"node {index} has the wrong split")
        children = sides(rows, way_of(best.split, rows)) if best else []
        places = [len(expected) + branch for branch in range(len(children))]
        require_equal(f"the list of children of node {index}", [*node.children], places)
        expected += [(child, depth + 1) for child in children]
    require_equal("the number of nodes", len(tree.nodes), len(expected))


@theorem(
    page,
    [cart.grow],
    lambda n, p: table(n, p) | {"allowed": Reals(), "criterion": ["gini", "twoing"]},
    up_to=[(2, 2)],
    longer=[(3, 1), (2, 3)],
)
def growth_of_classes(X: Table, y: Numbers, w: Numbers, allowed: Fraction, criterion: str) -> None:
    """A classification tree stops and splits by the same rules, on any numeric table up to {}."""
    growth(X, y, w, allowed, {}, criterion)


@theorem(
    page,
    [cart.predict, cart.route],
    lambda n, p: table(n, p) | {"new": Reals((p,)), "nominal": [False, True]},
    up_to=[(3, 1), (2, 2)],
    longer=[(3, 1), (2, 3)],
)
def prediction(X: Table, y: Numbers, w: Numbers, new: Numbers, nominal: bool) -> None:
    """A fully grown regression tree on any table up to {} predicts a training row by its own leaf.
    A new row goes left if it is at most the threshold. It follows the training rows of its level
    or, if there are none, takes the first of the heaviest children.
    """
    tree = cart.grow(problem_of(X, y, w, Settings("squared_error"), nominal))
    for leaf in (node for node in tree.nodes if not node.children):
        for row in leaf.rows:
            require_equal("a training row's prediction", cart.predict(tree, row.x), leaf.value)
    node = tree.nodes[0]
    while node.split:
        feature, (left, right) = node.split.feature, (tree.nodes[at] for at in node.children)
        if feature not in tree.problem.nominal:
            node = left if new[feature] <= node.split.keys[0] else right
        elif new[feature] in [row.x[feature] for row in node.rows]:
            node = left if new[feature] in [row.x[feature] for row in left.rows] else right
        else:
            node = left if moment(left.rows) >= moment(right.rows) else right
    require_equal("the new row's prediction", cart.predict(tree, new), node.value)
