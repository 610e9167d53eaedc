"""Weakest-link pruning.

These theorems are about the code of reference.plain.pruning. A subtree is given by its leaves.
"""

from collections.abc import Iterator
from fractions import Fraction
from itertools import chain, pairwise, product

from derivations import pruning as derived
from derivations.algorithms import nodes
from derivations.algorithms.nodes import moment, problem_of
from derivations.algorithms.theorems import Numbers, Reals, Table, table, theorem
from derivations.paths import assume
from derivations.proof import Formula, Page
from derivations.proof.errors import require, require_equal
from reference.plain import cart, pruning
from reference.plain.pruning import Shape
from reference.plain.tree_problem import Settings

page = Page("weakest_links", __doc__)

cost_at = Formula(derived.split, derived.L, derived.risks, derived.leaves, derived.price)
risk_at = Formula(derived.risk, derived.M, derived.e, derived.W)


def shapes(more_leaves: int, shape: Shape = (), n_nodes: int = 1) -> Iterator[Shape]:
    """Every tree with so many leaves more than one, binary or not. `shape` is its first nodes.

    >>> [len([*shapes(more)]) for more in range(5)]  # the little Schröder numbers
    [1, 1, 3, 11, 45]
    """
    if len(shape) == n_nodes:
        yield from [] if more_leaves else [shape]
        return
    yield from shapes(more_leaves, [*shape, []], n_nodes)
    for width in range(2, more_leaves + 2):
        children = [*range(n_nodes, n_nodes + width)]
        yield from shapes(more_leaves - width + 1, [*shape, children], n_nodes + width)


def subtrees(shape: Shape, top: int = 0) -> list[list[int]]:
    """A subtree is its top alone, or a subtree at each child."""
    below = product(*(subtrees(shape, child) for child in shape[top])) if shape[top] else ()
    return [[top], *(sorted(chain(*parts)) for parts in below)]


@theorem(
    page,
    [pruning.weakest_links, pruning.at_alpha],
    lambda n: {"risks": Reals((2 * n - 1,)), "alpha": Reals(), "shape": shapes(n - 1)},
    up_to=[(4,)],
    longer=[(5,)],
    label="pruning",
)
def optimal(risks: Numbers, alpha: Fraction, shape: Shape) -> None:
    """At every α ≥ 0, the pruning path gives the smallest subtree of least derived cost. This is
    for every tree of up to {} leaves, binary or not, with any risks that no split raises.
    """
    splits = [(node, children) for node, children in enumerate(shape) if children]
    assume(alpha >= 0 and all(risks[t] >= sum(risks[c] for c in below) for t, below in splits))

    def cost(leaves: list[int], price: Fraction | int) -> Fraction:
        return cost_at(len(leaves), [risks[leaf] for leaf in leaves], [1] * len(leaves), price)

    path = pruning.weakest_links(shape, risks)
    require(path[0].alpha == 0 and path[-1].leaves == [0], "the path does not span every α")
    require(all(a.alpha < b.alpha for a, b in pairwise(path)), "α does not rise at each step")
    step = pruning.at_alpha(path, alpha)
    require_equal("the risk", step.risk, cost(step.leaves, 0))
    others, least = subtrees(shape), cost(step.leaves, alpha)
    require(step.leaves in others, f"the leaves {step.leaves} are those of no subtree")
    for other in others:
        if len(other) > len(step.leaves) or other == step.leaves:
            require(cost(other, alpha) >= least, f"the leaves {other} cost less")
        else:
            require(cost(other, alpha) > least, f"the leaves {other} cost no more, and are no more")


@theorem(
    page,
    [pruning.pruning_path, pruning.subtree],
    lambda n: table(n, 1) | {"criterion": ["squared_error"] + ["gini"] * (n < 3)},
    up_to=[(3,)],
    longer=[(3,)],
)
def grown_trees(X: Table, y: Numbers, w: Numbers, criterion: str) -> None:
    """A regression tree on up to {} rows of one feature, or a Gini tree on 2, is pruned by the
    derived risks. Cut back to any subtree, it predicts each training row by that subtree's leaf.
    """
    tree = cart.grow(problem := problem_of(X, y, w, Settings(criterion), nominal=False))
    losses = [nodes.best_leaf(problem, node.rows)[1] for node in tree.nodes]
    risks = [risk_at(1, [loss], moment(problem.rows)) for loss in losses]
    shape = [node.children for node in tree.nodes]
    require_equal("the path", pruning.pruning_path(tree), pruning.weakest_links(shape, risks))
    for leaves in subtrees(shape):
        pruned, kept = pruning.subtree(tree, leaves), [tree.nodes[leaf] for leaf in leaves]
        expected = [cart.PlainNode(old.rows, old.value, old.reason or "pruned") for old in kept]
        require([node for node in pruned.nodes if not node.children] == expected, "a leaf is wrong")
        for row, value in ((row, leaf.value) for leaf in kept for row in leaf.rows):
            require_equal("a training row's prediction", cart.predict(pruned, row.x), value)
