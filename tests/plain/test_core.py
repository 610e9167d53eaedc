"""The textbook core against NumPy and the library, on any kind of number, and within its size."""

import ast
import operator
import random
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest

import reference.plain
from reference import fit_classification_tree, fit_regression_tree, fit_sgd
from reference.plain import cart, pruning
from reference.plain.least_squares import least_squares
from reference.plain.matrices import Matrix
from reference.plain.sgd import bare_rule
from reference.plain.tree_problem import Settings, make_problem

CRITERIA = ["gini", "twoing", "squared_error"]


def table(r, n_rows, n_columns):
    """Few different values, so that ties and dependent columns are common."""
    X = [[r.randrange(4) for _ in range(n_columns)] for _ in range(n_rows)]
    weights = [1, *(r.choice([0, 1, 1, 2, 0.5]) for _ in X[1:])]
    return X, [r.randrange(3) for _ in X], weights


@pytest.mark.parametrize("intercept", [False, True])
def test_least_squares_has_the_slopes_of_the_pseudoinverse_at_every_rank(intercept):
    for seed in range(60):
        r = random.Random(seed)
        X, y, w = table(r, r.randint(1, 6), r.randint(1, 4))
        means = np.average(np.c_[X, y], axis=0, weights=w) * intercept
        centred = (np.c_[X, y] - means) * np.sqrt(w)[:, None]
        slopes = np.linalg.pinv(centred[:, :-1].round(13), 1e-9) @ centred[:, -1]
        expected = [means[-1] - means[:-1] @ slopes] * intercept + [*slopes]
        fit = least_squares(X, y, w, intercept=intercept)
        assert [*map(float, fit.coef)] == pytest.approx(expected, abs=1e-8)
        assert float(fit.rss) == pytest.approx(sum((centred @ [*slopes, -1]) ** 2), abs=1e-8)


def test_a_float_means_its_exact_value():
    assert least_squares([[0.1]], [0.3], intercept=False).coef == [Fraction(0.3) / Fraction(0.1)]


@pytest.mark.parametrize("right", [[1, 2], [1, 3]])
def test_a_singular_matrix_is_refused(right):
    with pytest.raises(ZeroDivisionError, match="singular"):
        Matrix([[1, 2], [2, 4]]).solve(Matrix.column(right))


def test_sgd_goes_round_the_rows_from_its_start():
    X, y, _ = table(random.Random(0), 3, 2)
    options = {"steps": 7, "step": Fraction(1, 20), "start": [1, -2, 3]}
    assert [*map(tuple, bare_rule(X, y, **options))] == [*fit_sgd(X, y, **options).iterates]


@pytest.mark.parametrize("criterion", CRITERIA)
def test_trees_grow_predict_and_prune_as_in_the_library(criterion):
    fit = fit_regression_tree if criterion == "squared_error" else fit_classification_tree
    allowed = "allowed_variance" if criterion == "squared_error" else "allowed_error"
    for seed in range(40):
        r = random.Random(seed)
        X, y, w = table(r, r.randint(1, 14), 2)
        limits = {
            "max_depth": r.choice([None, None, 2]),
            "min_samples_split": r.choice([2, 2, 4]),
            "min_samples_leaf": r.choice([1, 1, 2]),
        }
        error = r.choice([None, None, Fraction(1, 4)])
        settings = Settings(criterion, allowed=error, **limits)
        plain = cart.grow(make_problem(X, y, settings, w, nominal=[1]))
        tree = fit(X, y, weights=w, criterion=criterion, nominal=[1], **limits, **{allowed: error})
        assert [(n.reason, len(n.rows)) for n in plain.nodes] == [
            (n.reason, n.n_rows) for n in tree.nodes
        ]
        path, grid = pruning.pruning_path(plain), [[a / 2, b] for a in range(7) for b in range(5)]
        assert [(float(s.alpha), len(s.leaves), float(s.risk)) for s in path] == [
            *map(tuple, tree.pruning_path())
        ]
        alpha = r.choice(path).alpha
        pruned = pruning.subtree(plain, pruning.at_alpha(path, alpha).leaves)
        for ours, theirs in [(plain, tree), (pruned, tree.prune(alpha=alpha))]:
            assert [float(cart.predict(ours, x)) for x in grid] == theirs.predict(grid).tolist()


@pytest.mark.parametrize("y", [[0, 1], [0, 0]])
def test_a_criterion_that_the_core_lacks_is_named_even_if_no_split_is_sought(y):
    with pytest.raises(ValueError, match=r"'gini', 'twoing'.*not 'entropy'.*options"):
        cart.grow(make_problem([[0], [1]], y, Settings("entropy")))


class Opaque:
    """A number with only arithmetic and comparisons: `float` and `Fraction` refuse it."""

    def __init__(self, value):
        self.value = value.value if isinstance(value, Opaque) else Fraction(value)

    def __hash__(self):
        return 0

    def __bool__(self):
        raise TypeError("compare it with zero")

    def __neg__(self):
        return Opaque(-self.value)

    def __abs__(self):
        return Opaque(abs(self.value))


for name in ["add", "sub", "mul", "truediv", "pow"]:
    op = getattr(operator, name)
    setattr(Opaque, f"__{name}__", lambda a, b, op=op: Opaque(op(a.value, Opaque(b).value)))
    setattr(Opaque, f"__r{name}__", lambda a, b, op=op: Opaque(op(Opaque(b).value, a.value)))
for name in ["eq", "lt", "le", "gt", "ge"]:
    op = getattr(operator, name)
    setattr(Opaque, f"__{name}__", lambda a, b, op=op: op(a.value, Opaque(b).value))


@pytest.mark.parametrize("criterion", CRITERIA)
def test_the_core_needs_only_arithmetic_and_comparisons(criterion):
    X, y, w = table(random.Random(1), 9, 2)
    twice = [row * 2 for row in X]

    def results(number):
        tree = cart.grow(make_problem(X, y, Settings(criterion), w, nominal=[1], number=number))
        return (
            least_squares(twice, y, w, number=number),
            bare_rule(X, y, steps=3, number=number),
            pruning.pruning_path(tree),
            [cart.predict(tree, [number(a), b]) for a, b in X],
        )

    opaque = results(Opaque)
    assert isinstance(opaque[0].rss, Opaque)
    assert isinstance(opaque[2][-1].risk, Opaque)
    assert opaque == results(Fraction)


@pytest.mark.parametrize(("start", "most_lines"), [("sgd", 350), ("pruning", 600)])
def test_an_algorithm_with_all_that_it_imports_is_short_enough_to_read(start, most_lines):
    folder, sources, waiting = Path(reference.plain.__file__).parent, {}, {start, "__init__"}
    while waiting:
        name = waiting.pop()
        sources[name] = (folder / f"{name}.py").read_text(encoding="utf-8")
        nodes = ast.walk(ast.parse(sources[name]))
        modules = [node.module for node in nodes if isinstance(node, ast.ImportFrom)]
        waiting |= {m.split(".")[-1] for m in modules if "reference.plain" in m} - sources.keys()
    assert len(sources) >= 4
    assert sum(source.count("\n") for source in sources.values()) <= most_lines
