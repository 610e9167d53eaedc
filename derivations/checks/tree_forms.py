"""The other forms of a tree: its arrays, its text, its stored lists and scikit-learn's variants."""

import pickle
import re
from fractions import Fraction
from itertools import pairwise

import numpy as np

from derivations.checks.datasets import Dataset
from derivations.checks.tree_options import Loss, Rows
from derivations.proof.errors import require, require_equal
from derivations.proof.evaluate import nearest_float
from reference.plain import pruning
from reference.plain.options import cross_validation
from reference.plain.tree_problem import Criterion
from reference.tree import Tree, cross_validate, flat, variants

_FOLDS = 3

_LINE = re.compile(r"((?:\|   )*).*\((\d+) rows?, error (\S+)\)")


def forms_show_the_rows(losses: dict[str, Loss], whole: Dataset) -> str:
    """`losses` has for each task the loss of a node's best prediction."""
    table = Rows.of(whole)
    tree = table.fit(max_depth=3)
    nodes, arrays = table.in_nodes(tree), tree.arrays
    parents = {child: node.index for node in tree.nodes for child in node.children}
    depths, lines = {0: 0}, {}
    for node, rows in nodes:
        at, weight = node.index, table.weight(rows)
        depths |= dict.fromkeys(node.children, depths[at] + 1)
        error = nearest_float(table.loss(losses[whole.task], rows) / weight)
        found = arrays.depth[at], arrays.n_rows[at], arrays.weight[at], arrays.error[at]
        require_equal(f"node {at}'s arrays", found, (depths[at], len(rows), float(weight), error))
        require_equal(f"node {at}'s parent", node.parent, parents.get(at))
        feature = -1 if node.feature is None else node.feature
        require_equal("its feature in the arrays", arrays.feature[at], feature)
        require_equal("its impurity there", arrays.impurity[at], float(node.impurity))
        if node.threshold is not None:
            require_equal("its threshold there", arrays.threshold[at], node.threshold)
        if tree.classes:
            classes = range(len(tree.classes))
            counts = [table.weight([row for row in rows if table.y[row] == k]) for k in classes]
            require_equal(f"node {at}'s counts", [*node.counts], counts)
            shares = [nearest_float(count / weight) for count in counts]
            require_equal("its probabilities", arrays.outputs[at].tolist(), shares)
        lines[at] = "|   " * depths[at], str(len(rows)), f"{error:.3g}"

    def downward(at: int) -> list[tuple[str, str, str]]:
        return [lines[at], *(line for child in tree.nodes[at].children for line in downward(child))]

    require_equal("the printed tree", _LINE.findall(str(tree)), downward(0))
    return f"{table.data.extent(whole)}; {len(nodes)} nodes"


def storing_loses_nothing(whole: Dataset) -> str:
    table = Rows.of(whole)
    trees = [table.fit(max_depth=3), table.fit(max_depth=3, missing="best_side")]
    if whole.task == "regression":
        trees.append(table.fit(max_depth=3, criterion="absolute_error"))
        trees.append(table.as_counts().fit(max_depth=2, criterion="poisson"))

    def figures(tree: Tree) -> list[object]:
        gains = [node.gain for node in tree.nodes]
        return [tree.nodes, gains, tree.pruning_path(), tree.apply(table.data.X).tolist()]

    for tree in trees:
        stored = flat.assemble(flat.flatten(tree), tree.schema, tree.settings, tree.inputs)
        require(figures(stored) == figures(tree), "the tree from the lists is another")
    require(pickle.loads(pickle.dumps(trees[0])) == trees[0], "the unpickled tree is another")
    return f"{table.data.extent(whole)}; {len(trees)} trees"


def best_first_takes_the_greatest_gains(losses: dict[str, Loss], whole: Dataset) -> str:
    table = Rows.of(whole)
    tree, plain = table.fit_both(max_depth=3, missing="best_side")
    gains = {
        node.index: table.gain(losses[whole.task], table.sent(node, tree, gaps=True))
        for node in tree.nodes
        if node.children
    }
    leaves = [0]
    while open_leaves := sorted(gains.keys() & leaves):
        best = max(open_leaves, key=gains.__getitem__)
        leaves = [*(leaf for leaf in leaves if leaf != best), *tree.nodes[best].children]
        sizes = sorted(tree.nodes[leaf].n_rows for leaf in leaves)
        kept = variants.best_first(tree, len(leaves), 0).nodes
        require_equal("the leaves' rows", sorted(n.n_rows for n in kept if n.is_leaf), sizes)
        own = pruning.best_first(plain, len(leaves)).nodes
        require_equal("the plain leaves' rows", sorted(len(n.rows) for n in own if n.reason), sizes)
    for node in variants.heaviest_by_rows(tree).nodes:
        for left, right in pairwise(tree.nodes[child].n_rows for child in node.children):
            require_equal("the branch with more rows", node.heaviest, int(left <= right))
    return f"{table.data.extent(whole)}; up to {len(leaves)} leaves"


def seeded_folds_are_numpys(whole: Dataset) -> str:
    """The rows are sorted by the last feature first, and dealt by NumPy's seeded permutation."""
    table = Rows.of(whole)
    if whole.task == "regression":  # Its losses are logarithms, which take a route of their own.
        table = table.as_counts(least=1)
    criterion: Criterion = "poisson" if whole.task == "regression" else "gini"
    data, (tree, plain) = table.data, table.fit_both(max_depth=2, criterion=criterion)

    def key(row: int) -> list[tuple[bool, Fraction]]:
        cells = [*(x[row] for x in reversed(table.x)), table.y[row], table.weights[row]]
        return [(cell is None, cell or Fraction()) for cell in cells]

    folds = np.empty(len(data), dtype=int)
    folds[sorted(range(len(data)), key=key)] = np.random.RandomState(7).permutation(len(data))
    folds %= _FOLDS
    seeded = cross_validation.seeded_folds(plain.problem, _FOLDS, seed=7)
    require_equal("the plain folds", seeded, folds.tolist())
    if len(data) < _FOLDS:
        return f"{data.extent(whole)}; too few rows to hold out"
    found = cross_validate(tree, data.X, data.y, table.weights, folds=_FOLDS, seed=7)
    given = cross_validate(tree, data.X, data.y, table.weights, folds=folds)
    require_equal("the table of the seeded folds", found.table, given.table)
    risks = [float(row.risk) for row in cross_validation.cross_validate(plain, seeded)]
    require([row.cv_risk for row in found.table] == risks, "the plain held-out risks differ")
    _, _, *lines = (line.split() for line in repr(found).splitlines())
    printed = [(int(line[0]), float(line[3]), "chosen" in line) for line in reversed(lines)]
    steps = enumerate(found.table)
    expected = [(s.n_leaves, float(f"{s.cv_risk:.6g}"), at == found.chosen) for at, s in steps]
    require_equal("the printed table", printed, expected)
    return f"{data.extent(whole)}; {len(risks)} steps"
