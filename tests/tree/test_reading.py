"""What a tree prints must be true: its conditions, its rules and its tables."""

import math
import operator
import random
import re
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

from reference import InputError, cross_validate, fit_classification_tree, fit_regression_tree
from reference.tree import Condition

SIGNS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


def holds(text, row):
    """Read printed conditions on numbers as a user would. `row` maps names to floats or None."""
    if not text:
        return True
    first, rest = re.match(r"(.*?)( \(.*| and .*|)$", text).groups()
    depths = np.cumsum([(char == "(") - (char == ")") for char in rest])
    end = [*depths[1:]].index(0) + 2 if rest.startswith(" (") else 0
    bracket, rest = rest[2 : end - 1] if end else "", rest[end:].removeprefix(" and ")
    value = row[re.search(r"x\d", first)[0]]
    if first.endswith("missing"):
        met = (value is None) == first.endswith("is missing")
    elif value is None:
        met = bracket == "or missing" or (bracket and holds(bracket[len("if missing: ") :], row))
    else:
        words = [w if w in SIGNS else value if w[0] == "x" else float(w) for w in first.split()]
        met = all(SIGNS[words[at]](words[at - 1], words[at + 1]) for at in range(1, len(words), 2))
    return bool(met) and holds(rest, row)


@pytest.mark.parametrize(
    "options", [{}, {"branches": 3}, {"surrogates": False}, {"missing": "best_side"}]
)
def test_each_training_row_meets_the_printed_rule_of_its_leaf_and_no_other(options, effort):
    for seed in range(12 * effort):
        r = random.Random(seed)
        base = [r.randrange(140, 150) for _ in range(30)]
        X = [[None if r.random() < 0.2 else (x + r.randrange(3)) / 10 for _ in "abc"] for x in base]
        tree = fit_regression_tree(X, [x % 4 + x for x in base], max_depth=3, **options)
        texts = {rule.leaf: " and ".join(map(str, rule.conditions)) for rule in tree.rules()}
        for row, leaf in zip(X, tree.apply(X).tolist(), strict=True):
            named = {f"x{index}": value for index, value in enumerate(row)}
            assert [own for own, text in texts.items() if holds(text, named)] == [leaf], seed


def test_a_printed_threshold_parts_the_floats_beside_it():
    strict = 0
    for low in range(-30, 170):
        tree = fit_regression_tree([[low / 10], [(low + 2) / 10]], [0, 1])
        texts, cut = [*map(str, tree.nodes[0].conditions)], tree.nodes[0].threshold
        strict += " < " in texts[0]
        for x in (math.nextafter(cut, -math.inf), cut, math.nextafter(cut, math.inf)):
            assert [holds(text, {"x0": x}) for text in texts] == [x <= cut, x > cut]
    assert strict > 10


def test_the_shortest_form_is_printed():
    tree = fit_regression_tree([[14.37], [14.43]], [0, 1], names=["lstat"])
    assert tree.nodes[0].threshold == 14.399999999999999
    assert [*map(str, tree.nodes[0].conditions)] == ["lstat < 14.4", "lstat >= 14.4"]
    assert str(Condition("x", 14.399999999999999, 15.5)) == "14.4 <= x <= 15.5"
    assert Condition("x", at_most=14.399999999999999).text(brief=True) == "x <\xa014.4"
    assert Condition("x", above=2 / 3).text(brief=True) == "x >\xa00.6666…"


def test_rules_say_where_gaps_go():
    X, y = [[1], [2], [3], [4], *[[None]] * 4], [0, 0, 0, 0, 1, 1, 1, 1]
    assert str(fit_classification_tree(X, y).rules()[-2].conditions[0]).endswith("(or missing)")
    tree = fit_classification_tree(X, y, missing="best_side")
    assert [str(*rule.conditions) for rule in tree.rules()] == [
        "x0 is not missing",
        "x0 is missing",
    ]
    assert (tree.nodes[0].missing_branch, tree.nodes[0].thresholds) == (1, ())
    tree = fit_classification_tree(
        [["a"], ["b"], [None]], [0, 1, 1], nominal=[0], missing="best_side"
    )
    assert [*map(str, tree.nodes[0].conditions)] == ["x0 = a", "x0 = b (or missing)"]


def test_a_rule_names_the_levels_that_a_surrogate_never_saw():
    X = [[1, "a"], [2, "a"], [2, "b"], [4, "b"], [5, "b"], [5, "b"], [5, "b"], [None, "c"]]
    tree = fit_regression_tree(X, [0, 0, 0, 9, 9, 9, 9, 5], nominal=[1], max_depth=1)
    assert str(tree.nodes[0].conditions[1]) == "x0 > 3 (if missing: x1 = b (or missing or in {c}))"
    assert tree.apply(X[-1:]).tolist() == [2]


def test_class_counts_are_rows_or_weights():
    X, y = [[0]] * 3, ["a", "b", "b"]
    assert "(3 rows, error 0.333) {a: 1, b: 2}" in str(fit_classification_tree(X, y))
    tree = fit_classification_tree(X, y, priors=[9, 1], weights=[0.5, 1, 2])
    assert "weights {a: 0.5, b: 3}" in str(tree)
    assert tree.nodes[0].counts == (Fraction(1, 2), 3)
    assert "9: 1 and 2 more}" in str(fit_classification_tree([[0]] * 12, range(12)))


def test_a_cross_validation_prints_as_a_short_table():
    X = np.arange(200)[:, None]
    y = 10 * (X[:, 0] > 99) + np.random.default_rng(0).normal(size=200)
    result = cross_validate(fit_regression_tree(X, y), X, y, folds=2)
    lines = str(result).splitlines()
    assert len(result.table) > 100 > 45 > len(lines)
    assert max(map(len, lines)) < 80
    assert [line.split()[0] for line in lines if line.endswith("chosen")] == ["2"]
    assert (lines[2].split()[0], lines[-1].split()[0]) == ("1", "200")


def test_decimals_are_remembered():
    X, y = np.array([[0.1], [0.2], [0.7], [np.nextafter(0.7, 1)]]), [0.1, 0.2, 0.3, 0.4]
    tree = fit_regression_tree(X, y, decimals=True)
    assert str(*tree.rules()[0].conditions) == "x0 <= 0.15"
    assert tree.nodes[0].exact_value == Fraction(1, 4)
    assert (tree.predict(X).tolist(), tree.error(X, y)) == (y, 0)
    assert cross_validate(tree, X, y, folds=2).table[0].n_leaves == 4


def test_drop_missing_leaves_out_rows_with_no_target_or_weight():
    X, y, weights = [[0], [1], [None], [3], [4]], [0, None, 5, 6, 7], [1, 1, 1, math.nan, 2]
    kept = [[0], [None], [4]], [0, 5, 7], [1, 1, 2]
    tree = fit_regression_tree(X, y, weights, drop_missing=True)
    assert tree == fit_regression_tree(*kept)
    assert tree.error(X, y, weights) == tree.error()
    by_fold = cross_validate(tree, X, y, weights, folds=[0, None, 1, 1, 1])
    assert by_fold == cross_validate(tree, *kept, folds=[0, 1, 1])
    with pytest.raises(InputError, match=r"y, row 1 is missing.*drop_missing=True"):
        fit_regression_tree(X, y)


def test_rows_in_another_order_are_refused():
    d = pd.DataFrame({"x": [3, 1, 4, 2], "y": [7, 3, 9, 5]})
    tree, shuffled = fit_regression_tree(d[["x"]], d.y), d[["x"]].sort_values("x")
    for call in (fit_regression_tree, tree.error, lambda X, y: cross_validate(tree, X, y)):
        with pytest.raises(InputError, match="index"):
            call(shuffled, d.y)


def test_what_the_poisson_deviance_cannot_measure_is_refused():
    X, y = [[0], [1], [2]], [0, 0, 3]
    tree = fit_regression_tree(X, y, criterion="poisson")
    assert tree.error() == pytest.approx(2 * math.log(3), rel=1e-15)
    with pytest.raises(InputError, match="negative"):
        tree.error(X, [0, -1, 3])
    with pytest.raises(InputError, match="one fold has every positive y"):
        cross_validate(tree, X, y)


@pytest.mark.parametrize("bad", [0, 1.5, -0.5, "half", True])
def test_senseless_max_features(bad):
    with pytest.raises(InputError, match="max_features"):
        fit_regression_tree([[0], [1]], [0, 1], max_features=bad)
