"""What users read from a tree, against outside answers, hand sums and a brute force."""

import json
import math
import pickle
import tracemalloc
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import polars as pl
import pytest

from reference import InputError, fit_classification_tree, fit_regression_tree
from reference.tree import candidate_splits
from tests.tree.problems import awkward, fit


def brute_force(rows, criterion, depth, options):
    """CART from the textbook, sharing nothing with the library: its nodes, depth first."""

    def shares(part):
        total = sum(w for _, _, w in part)
        return {
            k: sum(w for _, y, w in part if y == k) / total for k in sorted({r[1] for r in rows})
        }

    def impurity(part):
        p = shares(part)
        if criterion == "variance":
            mean = sum(p[y] * y for y in p)
            return sum(p[y] * (y - mean) ** 2 for y in p)
        return sum(p[k] * p[other] for k in p for other in p if k != other)

    def gain(left, right):
        share = sum(w for _, _, w in left) / sum(w for _, _, w in rows)
        if criterion == "twoing":
            p, q = shares(left), shares(right)
            return share * (1 - share) / 4 * sum(abs(p[k] - q[k]) for k in p) ** 2
        return impurity(rows) - share * impurity(left) - (1 - share) * impurity(right)

    p, splits = shares(rows), []
    value = sum(p[y] * y for y in p) if criterion == "variance" else max(p, key=p.get)
    if (
        len(p) > 1
        and depth != options.get("max_depth")
        and len(rows) >= options.get("min_samples_split", 2)
    ):
        for feature in range(len(rows[0][0])):
            for low in sorted({x[feature] for x, _, _ in rows})[:-1]:
                sides = [[r for r in rows if (r[0][feature] > low) == side] for side in (0, 1)]
                if min(map(len, sides)) >= options.get("min_samples_leaf", 1):
                    splits.append((gain(*sides), feature, sides))
    if not splits:
        return [(len(rows), value, impurity(rows), None, None)]
    best, feature, sides = max(splits, key=lambda split: split[0])
    below = [node for side in sides for node in brute_force(side, criterion, depth + 1, options)]
    return [(len(rows), value, impurity(rows), feature, best), *below]


@pytest.mark.parametrize("criterion", ["variance", "gini", "twoing"])
def test_equals_an_independent_brute_force(criterion, effort):
    def depth_first(node):
        yield node.n_rows, node.exact_value, node.impurity, node.feature, node.gain
        for child in node.children:
            yield from depth_first(tree.nodes[child])

    for seed in range(40 * effort):
        X, y, options = awkward(seed, criterion, plain=True)
        tree = fit(X, y, criterion, **options)
        targets = map(Fraction, y) if criterion == "variance" else y
        weights = map(Fraction, options.get("weights", [1] * len(y)))
        rows = [row for row in zip(X, targets, weights, strict=True) if row[2]]
        assert list(depth_first(tree.nodes[0])) == brute_force(rows, criterion, 0, options), seed
        for node in tree.nodes if criterion == "variance" else ():
            assert abs(node.exact_value) > 10**309 or node.value == float(node.exact_value)


def test_the_hard_cases(shared):
    cases = json.loads((shared / "cases" / "hard_inputs.json").read_text())
    cases = [case for case in cases if case["model"].endswith("tree")]
    assert len(cases) == 11
    for case in cases:
        params = case["params"] | {"weights": case.get("sample_weight")}
        criterion = params.pop("criterion").replace("squared_error", "variance")
        tree = fit(case["X"], case["y"], criterion, **params)
        found = {
            "predictions": tree.predict(case["X"]).tolist(),
            "n_leaves": tree.n_leaves,
            "root_feature": tree.nodes[0].feature,
            "alphas": [step.alpha for step in tree.pruning_path()],
        }
        assert {key: found[key] for key in case["expect"]} == case["expect"], case["id"]


def test_a_tree_five_thousand_levels_deep():
    x = np.arange(5_001)
    tree = fit_classification_tree(x[:, None], x % 2)
    assert tree.depth == 5_000
    assert (tree.predict(x[:, None]) == x % 2).all()
    assert tree.prune(alpha=1).n_leaves == 1
    assert len(tree.rules()) == 5_001
    assert len(str(tree)) < 300 * len(tree.nodes)
    assert pickle.loads(pickle.dumps(tree)).depth == 5_000


WEATHER = {
    "sky": ["sun", "sun", "rain", "rain", "fog", "fog", "sun"],
    "wind": [1.0, 9.0, 2.0, 8.0, 3.0, 7.0, 2.0],
}
WALK = ["yes", "no", "no", "no", "no", "no", "yes"]


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_reading_a_tree(frame):
    tree = fit_classification_tree(frame(WEATHER), WALK)
    assert str(tree).splitlines() == [
        "root: no (7 rows, error 0.286) {no: 5, yes: 2}",
        "|   sky in {fog, rain}: no (4 rows, error 0) {no: 4} [leaf: pure]",
        "|   sky = sun: yes (3 rows, error 0.333) {no: 1, yes: 2}",
        "|   |   wind <= 5.5: yes (2 rows, error 0) {yes: 2} [leaf: pure]",
        "|   |   wind > 5.5: no (1 row, error 0) {no: 1} [leaf: pure]",
    ]
    assert str(tree.rules()[1]) == "if sky = sun and wind <= 5.5 then yes (support 0.286, error 0)"
    # The root's Gini is 20/49, of which 3/7 · 4/9 is left for the wind to remove.
    assert tree.importance(shares=False) == {"sky": 32 / 147, "wind": 4 / 21}
    assert tree.importance() == {"sky": 8 / 15, "wind": 7 / 15}
    new = frame({"wind": [1.0, 1.0], "other": [0, 0], "sky": ["sun", "snow"]})
    assert tree.predict(new).tolist() == ["yes", "no"]
    assert tree.apply(new).tolist() == [3, 1]
    assert tree.error(new, ["yes", "maybe"], weights=[3, 1]) == 0.25
    assert tree.prune(1).predict_proba(new).tolist() == [[5 / 7, 2 / 7]] * 2


def test_rules_merge_the_conditions_on_a_feature():
    tree = fit_regression_tree([[0], [1], [2], [3]], [0, 1, 10, 11], names=["x"])
    assert [str(rule.conditions[0]) for rule in tree.rules()] == [
        "x <= 0.5",
        "0.5 < x <= 1.5",
        "1.5 < x <= 2.5",
        "x > 2.5",
    ]
    tree = fit_regression_tree([*map(list, "abcd")], [0, 1, 10, 11], ordinal={0: "abcd"})
    assert [str(*rule.conditions) for rule in tree.rules()] == [f"x0 = {level}" for level in "abcd"]


def test_an_ordinal_level_that_a_node_never_saw_goes_by_its_place():
    tree = fit_regression_tree([["a"], ["d"], ["d"]], [0, 1, 1], ordinal={0: "abcde"})
    assert tree.predict([*map(list, "bce")]).tolist() == [0, 1, 1]
    with pytest.raises(InputError, match=r"column 0, row 1 is 'z', .*which has no place"):
        tree.predict([["a"], ["z"]])


def test_missing_values_follow_surrogates_and_then_the_heaviest_branch():
    X, y = [[1, 9], [2, 8], [3, 3], [4, 2], [5, 1]], [0, 0, 1, 1, 1]
    gaps = [[None, 9], [math.nan, 1], [None, None]]
    assert fit_regression_tree(X, y).predict(gaps).tolist() == [1, 1, 1]
    tree = fit_regression_tree(X, y, surrogates=True)
    assert tree.predict(gaps).tolist() == [0, 1, 1]
    (surrogate,) = tree.nodes[0].surrogates
    assert (str(surrogate.conditions[0]), surrogate.agreement) == ("x1 > 5.5", 1)


def test_a_gain_counts_only_the_rows_that_have_the_feature():
    tree = fit_regression_tree([[0], [1], [None], [None]], [0, 2, 50, 70])
    assert tree.nodes[0].gain == Fraction(1, 2)


def test_a_float_meets_the_rounded_threshold_and_an_exact_number_the_exact_one():
    tree = fit_regression_tree([[Decimal("0.1")], [Decimal("0.3")]], [0, 1])
    assert (tree.nodes[0].threshold, tree.nodes[0].exact_thresholds) == (0.2, (Fraction(1, 5),))
    assert tree.predict([[0.2]]).tolist() == [0]
    assert tree.predict([[Decimal("0.2")], [Fraction(0.2)]]).tolist() == [0, 1]


@pytest.mark.parametrize(
    ("X", "y", "options", "reason"),
    [
        ([[0]], [1], {}, "pure"),
        ([[0], [1]], [0, 1], {"allowed": 0.25}, "within the allowed variance"),
        ([[0], [1]], [0, 1], {"allowed": 0.5, "criterion": "gini"}, "within the allowed error"),
        ([[0], [1]], [0, 1], {"max_depth": 0}, "at the greatest depth"),
        ([[0], [1]], [0, 1], {"min_samples_split": 10**30}, "too few rows"),
        ([[0], [0], [None]], [0, 1, 2], {}, "features all the same"),
        ([[], []], [0, 1], {}, "features all the same"),
        ([[0], [1]], [0, 1], {"min_samples_leaf": 10**30}, "no split leaves enough rows"),
    ],
)
def test_each_leaf_records_why_it_is_one(X, y, options, reason):
    tree = fit(X, y, **{"criterion": "variance"} | options)
    assert [node.reason for node in tree.nodes] == [reason]
    assert len(set(tree.predict(X))) == 1


def test_priors_and_costs_choose_the_label():
    X, y = [[0]] * 4, ["well", "well", "well", "ill"]
    assert fit_classification_tree(X, y, priors={"ill": 0.5, "well": 0.5}).nodes[0].value == "ill"
    tree = fit_classification_tree(X, y, costs=[[0, 4], [1, 0]])
    assert (tree.nodes[0].value, tree.risk(), tree.error()) == ("ill", 0.75, 0.75)
    tree = fit_classification_tree(X, y, costs=[[0, 2], [1, 0]])
    assert (tree.nodes[0].value, tree.risk(), tree.error()) == ("well", 0.5, 0.25)


def test_entropy_is_exact_and_in_bits():
    root = fit_classification_tree([[0], [1], [2], [3]], list("aabc"), criterion="entropy").nodes[0]
    assert (root.impurity, root.gain) == (Fraction(3, 2), 1)
    assert [
        s.gain for s in candidate_splits([[0], [1], [2], [3]], list("aabc"), criterion="entropy")
    ][1] == 1


def test_labels_come_back_as_they_were_given():
    for labels in ([False, True], [1, 2**70], ["a", "a\0"], [(1, 2), (3, 4)], [1, 2.5]):
        predicted = fit_classification_tree([[0], [1]], labels).predict([[0], [1]]).tolist()
        assert [(x, type(x)) for x in predicted] == [(x, type(x)) for x in labels]


def test_a_tree_and_its_inputs_share_nothing():
    X, y = np.array([[3.0], [1.0], [2.0]]), np.array([5.0, 7.0, 6.0])
    tree = fit_regression_tree(X, y)
    assert (X.ravel().tolist(), y.tolist()) == ([3, 1, 2], [5, 7, 6])
    X[:], y[:], tree.predict(X)[:] = 0, 0, 0
    assert tree.predict([[1], [2], [3]]).tolist() == [7, 6, 5]
    assert tree.predict([]).shape == (0,)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"X": [], "y": []}, "X has no rows"),
        ({"X": [[0], [1, 2]]}, "X, row 1 has 2 cells"),
        ({"X": [[0], [math.inf]]}, "column 0, row 1 is inf"),
        ({"y": [0]}, "y has 1 rows, but X has 2"),
        ({"y": [0, math.nan]}, "y, row 1 is missing"),
        ({"y": [0, "a"]}, "y has labels that cannot be sorted"),
        ({"weights": [1, -1]}, "weights, row 1 is negative"),
        ({"weights": [0, 0]}, "weights are all zero"),
        ({"criterion": "variance"}, "criterion must be one of"),
        ({"criterion": "twoing", "branches": 3}, "branches must be 2"),
        ({"branches": 21}, "branches is past its limit of 20"),
        ({"max_depth": -1}, "max_depth must be at least 0"),
        ({"max_depth": 2.5}, "max_depth must be a whole number"),
        ({"min_samples_leaf": 0}, "min_samples_leaf must be at least 1"),
        ({"allowed_error": -0.1}, "allowed_error must not be negative"),
        ({"priors": [1]}, r"priors must be a list or dict with an entry for each of \[0, 1\]"),
        ({"priors": {0: 1, 2: 1}}, "priors names 2, which is none of the classes"),
        ({"priors": {0.2, 0.8}}, "priors must be a list or dict"),
        ({"priors": np.array(3)}, "priors must be a list or dict"),
        ({"progress": 3}, "progress must be a function"),
        ({"priors": [1, 0]}, "priors must be positive"),
        ({"costs": [[1, 1], [1, 0]]}, r"costs\[0\]\[0\] must be 0"),
        ({"costs": [[0, 0], [1, 0]]}, r"costs\[0\] is all zeros"),
        ({"costs": [[0, "a"], [1, 0]]}, r"costs\[0\]\[1\] is 'a'"),
        ({"X": [[0]] * 1001, "y": range(1001)}, "1,001 classes"),
    ],
)
def test_bad_input_names_its_place(change, message):
    with pytest.raises(InputError, match=message):
        fit_classification_tree(**{"X": [[0], [1]], "y": [0, 1]} | change)


def test_a_cell_goes_the_same_way_whatever_stands_beside_it():
    tree = fit_regression_tree([[Decimal("0.1")], [Decimal("0.3")]], [0, 1])
    assert tree.predict([[0.2], [Fraction(0.2)], [None]]).tolist() == [0, 1, 0]
    assert tree.error([[0.2], [Fraction(0.2)]], [0, 1]) == 0
    tree = fit_regression_tree([[2**53 - 1], [2**53]], [0, 1])
    assert tree.predict([[2**53], [2.0**53], [0.5]]).tolist() == [1, 0, 0]


@pytest.mark.parametrize(
    ("pair", "threshold"),
    [
        ((17 * 10**17 + 1, 17 * 10**17 + 2), "1700000000000000001.5"),
        ((2**60 + 255, 2**60 + 257), "1152921504606847232"),
        ((Fraction(1, 3), Fraction(1, 2)), "5/12"),
        ((Decimal("0.1"), Decimal("0.2")), "0.15"),
        ((0.1, 0.2), "0.15000000000000002"),
        ((10**400, 3 * 10**400), "2" + "0" * 400),
    ],
)
def test_a_printed_threshold_parts_the_values(pair, threshold):
    rules = fit_regression_tree([[x] for x in pair], [0, 1]).rules()
    assert [str(*rule.conditions) for rule in rules] == [f"x0 <= {threshold}", f"x0 > {threshold}"]


def test_rows_of_no_weight_take_their_class_and_their_gaps_with_them():
    costs = [[0, 3, 1], [3, 0, 1], [1, 1, 0]]
    without = fit_classification_tree([[0]] * 2, [*"ab"], costs=[[0, 3], [3, 0]])
    for given in (costs, [[0, 3], [3, 0]]):
        tree = fit_classification_tree([[0]] * 4, [*"abc", None], costs=given, weights=[1, 1, 0, 0])
        assert tree == without
        assert tree.risk([[0]] * 2, [*"ac"], [1, 0]) == 0
    assert fit_regression_tree([[0]] * 2, [1, math.nan], [1, 0]).nodes[0].value == 1


def test_a_trees_arrays_cannot_be_written():
    grown = fit_regression_tree([[0], [1]], [0, 1]).grown
    for array in (grown.structure.splits.key, grown.structure.n_children, grown.sums.table):
        with pytest.raises(ValueError, match="read-only"):
            array.fill(9)


def test_a_node_takes_memory_only_for_the_classes_that_it_has():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(3_000, 2)), rng.permutation(3_000) % 1_000
    tracemalloc.start()
    tree = fit_classification_tree(X, y)
    assert (tree.predict(X) == y).all()
    assert tree.predict_proba(X[:2]).argmax(axis=1).tolist() == y[:2].tolist()
    assert tree.prune(n_leaves=1).error() == 0.999
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * tree.n_leaves * 2 * 1_000 / 2


def test_a_fit_that_runs_out_of_memory_says_so():
    def exhausted(share):
        raise MemoryError

    with pytest.raises(InputError, match="not enough memory to search 2 rows"):
        fit_classification_tree([[0], [1]], [0, 1], progress=exhausted)


def test_the_table_of_a_drop_missing_fit_can_be_predicted():
    X, y = [[1], [None], [3], [4]], [0, 0, None, 8]
    assert fit_regression_tree(X, y, drop_missing=True).predict(X).tolist() == [0, 0, 8, 8]


def test_both_fits_take_the_weights_third():
    X, y, weights = [[0]] * 2, [0, 1], [1, 3]
    assert fit_regression_tree(X, y, weights).predict(X)[0] == 0.75
    assert fit_classification_tree(X, y, weights).predict_proba(X)[0, 1] == 0.75


def test_the_confusion_matrix_counts_weights_and_new_classes():
    tree = fit_classification_tree([[0], [0], [0], [1]], [*"aabb"], [1, 1, 0.5, 2])
    assert tree.confusion().counts.tolist() == [[2, 0], [0.5, 2]]
    found = tree.confusion([[0], [1], [1]], [*"bca"])
    assert (found.classes, found.counts.tolist()) == ((*"abc",), [[0, 1, 0], [1, 0, 0], [0, 1, 0]])


def test_equal_priors_and_costs_for_some_pairs():
    X, y = [[0]] * 7, [*"aaaabbc"]
    assert fit_classification_tree(X, y, priors="equal").predict_proba(X)[0].tolist() == [1 / 3] * 3
    for costs in ({("c", "a"): 9, ("c", "b"): 4}, {"c": {"a": 9, "b": 4}}):
        tree = fit_classification_tree(X, y, costs=costs)  # a costs 2 + 9, b 4 + 4, and c 4 + 2
        assert (tree.nodes[0].value, tree.risk()) == ("c", 6 / 7)
    for costs in ({("c", "z"): 2}, {("z", "c"): 2}, {"z": {"a": 2}}):
        with pytest.raises(InputError, match="names 'z', which is none of the classes"):
            fit_classification_tree(X, y, costs=costs)
    with pytest.raises(InputError, match=r"priors must be.*equal"):
        fit_classification_tree(X, y, priors="balanced")
