"""The judges of the other kinds of tree, the conventions of real libraries, and hints for trees."""

import numpy as np
import pytest
from sklearn.datasets import load_diabetes, load_iris
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from reference.oracle import Conventions, assert_estimator, check
from reference.oracle.cases import select
from reference.oracle.judges import hints, judge
from reference.oracle.report import as_text
from tests.oracle.growers import Grower
from tests.oracle.subjects import predictions_only, reply_of, request_of, whole
from tests.oracle.test_tree_judges import judged, leaf, problem, stump
from tests.oracle.variant_growers import FAULTS, VariantGrower


@pytest.mark.parametrize("fault", FAULTS)
def test_each_fault_is_found_and_named(fault, effort):
    models, kind, words = FAULTS[fault]

    def shows(request):
        reply = whole(reply_of(VariantGrower(fault), request.message()))
        found = judge(request, reply, Conventions())
        if (found.verdict, found.kind) != ("wrong", kind):
            return False
        return not words or words in " ".join(hints(request, reply, found, Conventions()))

    for seed in range(effort):
        cases = [case for case in select(["ordinary"], seed=seed) if case.model.startswith(models)]
        assert any(map(shows, map(request_of, cases))), seed


def test_any_value_between_two_tied_medians_is_right():
    request = problem(
        [1, 2, 6, 9], model="absolute_error_tree", criterion="absolute_error", max_depth=0
    )
    verdicts = [judged(request, leaf(value)) for value in (2, 4, 4.5, 6, 6.1)]
    assert verdicts == ["exact"] * 4 + ["wrong: leaf value"]


def test_priors_move_the_probabilities_and_costs_the_class():
    """Under the priors the shares are 1/4 and 3/4. Predicting 0 costs 3/4, and 1 costs 4/4."""
    options = {"criterion": "gini", "priors": (0.25, 0.75), "costs": ((0, 4), (1, 0))}
    request = problem([0, 0, 1], [5] * 3, "cost_classification_tree", [[5]], **options)
    assert judged(request, leaf(0) | {"probabilities": [[0.25, 0.75]]}) == "exact"
    assert judged(request, leaf(1)) == "wrong: leaf value"
    assert (
        judged(request, {"predictions": [0], "probabilities": [[0.5, 0.5]]})
        == "wrong: probabilities"
    )
    assert judged(request, leaf(0) | {"probabilities": [[1]]}) == "error: malformed"


def test_pruning_may_cut_any_split_but_one_that_removes_nearly_all_the_error():
    """The first split leaves 1 of 101, and the second tree's leaves 36 of 136."""
    clear, noisy = problem([0, 1, 10, 11]), problem([0, 6, 10, 16])
    assert judged(clear, stump(1.5, 0.5, 10.5), pruned=True) == "exact"
    assert judged(clear, leaf(5.5), pruned=True) == "wrong: early leaf"
    assert judged(noisy, leaf(8), pruned=True) == "exact"
    request = problem([0, 1, 10, 11], predict=[[0], [3]])
    assert judged(request, {"predictions": [5.5, 5.5]}, pruned=True) == "wrong: early leaf"


def test_a_least_leaf_weight_excuses_the_best_cut_and_not_the_next():
    request = problem([90, 0, 0, 0, 1, 1, 1, 1], max_depth=1)
    assert judged(request, stump(1.5, 45, 2 / 3), min_leaf_weight=2) == "exact"
    assert judged(request, stump(2.5, 30, 0.8), min_leaf_weight=2) == "wrong: split"


def test_features_may_be_wider_than_the_sums():
    request, reply = problem([0, 1], [1700000000750, 1700000001000]), stump(1700000000875, 0, 1)
    assert judged(request, reply, precision="float32", features="float64") == "exact"
    assert judged(request, reply, precision="float32") == "wrong: forbidden split"


def test_the_ordering_shortcut_excuses_only_subsets_that_are_out_of_order():
    def verdict(x, y, **conventions):
        options = {"nominal": (0,), "min_samples_leaf": 2}
        request = problem(y, x, "nominal_regression_tree", **options)
        return judged(request, leaf(sum(y) / len(y)), **conventions)

    middle = [0, 1, 1, 1, 2], [0, 0, 1, 1, 1]
    assert verdict(*middle) == "wrong: early leaf"
    assert verdict(*middle, nominal_search="ordered") == "exact"
    assert verdict([0, 1, 1, 2], [0, 5, 5, 1], nominal_search="ordered") == "wrong: early leaf"


def test_predictions_alone_name_the_cause_and_the_expected_split():
    rows = [[0.0], [1.0], [2.0], [3.0]]
    request = problem([0, 2, 10, 12], predict=[*rows, [-9.0]], max_depth=1)
    for predictions, kind in (
        ([6, 6, 6, 6, 6], "early leaf"),
        ([0, 8, 8, 8, 0], "split"),
        ([0, 0, 10, 10, 0], "leaf value"),
        ([0, 2, 10, 12, 0], "forbidden split"),
        ([1, 1, 11, 11, 11], "prediction"),
    ):
        found = judge(request, {"predictions": predictions}, Conventions())
        assert (found.verdict, found.kind) == ("wrong", kind)
        assert ("on x0 between 1.0 and 2.0" in found.message) == (
            kind in ("early leaf", "split", "leaf value")
        )


@pytest.mark.parametrize("view", [whole, predictions_only])
@pytest.mark.parametrize(
    ("fault", "names", "words"),
    [
        ("skips the last cut", "near-tie-1e-5-last", "last allowed cut"),
        ("skips the first cut", "near-tie-1e-5-first", "first allowed cut"),
        ("skips the last feature", "last-of-many-features", "last feature"),
        ("stops one level early", "one-feature-depth-2", "max_depth acts as if it were one less"),
        (
            "needs more than min_samples_leaf",
            "one-feature-min-leaf",
            "leaf acts as if it were one more",
        ),
    ],
)
def test_a_mistake_in_the_search_is_named(fault, names, words, view):
    def subject(request):
        return view(reply_of(Grower(fault=fault), request))

    report = check(subject, ids=[f"regression_tree/{n}/0" for n in names.split()], shrink=False)
    assert report.groups
    assert all(words in group.judgement.hint for group in report.groups)


@pytest.mark.parametrize(
    ("fault", "model", "words"),
    [
        ("prunes by impurity", "classification_pruning_path", "by their impurity"),
        ("prunes by impurity", "pruned_classification_tree", "by their impurity"),
        ("alphas not per weight", "pruned_regression_tree", "total weight"),
    ],
)
def test_a_mistake_in_pruning_is_named(fault, model, words):
    report = check(Grower(fault=fault), tiers=["ordinary"], models=[model], shrink=False)
    assert not report.passed
    assert all(words in group.judgement.hint for group in report.groups)


def test_the_report_counts_what_was_judged_by_criterion():
    def subject(request):
        return (
            Grower()(request) if request["params"]["criterion"] == "gini" else {"unsupported": True}
        )

    text = as_text(check(subject, models=["nominal_classification_tree"]))
    assert "Judged by criterion: gini 2 of 2, entropy 0 of 1, twoing 0 of 1" in text


def test_a_skipped_cut_is_not_blamed_on_tolerances():
    """On the tiny features either would explain the reply, but only one does once it is shrunk."""

    class Hasty(Grower):
        def splits(self, j, x, y):
            return super().splits(j, x, y)[:-1]

    def subject(request):
        return predictions_only(reply_of(Hasty(), request))

    (group,) = check(subject, ids=["classification_tree/gini-tiny-features/0"]).groups
    assert "last allowed cut" in group.judgement.hint


def test_rounded_thresholds_do_not_hide_behind_float32():
    def subject(request):
        nodes = Grower()(request)["nodes"]
        for node in nodes:
            node["threshold"] = float(f"{node.get('threshold', 0):.6g}")

        def predict(node, x):
            side = "left" if x < node["threshold"] else "right"
            return predict(nodes[node[side]], x) if side in node else node["value"]

        return {"predictions": [predict(nodes[0], x) for (x,) in request["predict"]]}

    ids = [f"classification_tree/gini-{name}/0" for name in ("timestamps", "seven-digits")]
    report = check(subject, ids=ids, shrink=False)
    assert not report.passed
    assert as_text(report).count("the thresholds are rounded to six digits") == 2


def test_wrong_predictions_beside_missing_values_get_their_hints():
    """Each variant must place the rows that lack the feature, rounded thresholds too."""
    rows = [[0.0], [1.0], [np.nan]]
    request = problem([0, 9, 9], [0, 1, np.nan], "best_side_regression_tree", rows)
    found = judge(request, reply := {"predictions": [0, 9, 0]}, Conventions())
    assert (found.verdict, hints(request, reply, found, Conventions())) == ("wrong", [])


def test_three_branches_on_adjacent_floats_are_judged_under_a_strict_comparison():
    """With this many rows the best split is the engine's, whose own comparison is x ≤ t."""
    x = [1, 1 + 2**-52, 1 + 2**-51]
    request = problem([0, 4, 9] * 6, x * 6, "multiway_regression_tree", branches=3, max_depth=1)
    root = {"feature": 0, "thresholds": x[1:], "children": [1, 2, 3]}
    three = {"nodes": [root, {"value": 0}, {"value": 4}, {"value": 9}]}
    found = [judge(request, reply, Conventions(left="lt")) for reply in (three, stump(x[2], 2, 9))]
    assert [(own.verdict, own.kind) for own in found] == [("exact", ""), ("wrong", "split")]


def test_probabilities_that_could_not_be_judged_are_not_counted_as_judged():
    request = problem([0, 1], [0, 0], "classification_tree", [[0.0]], criterion="gini")
    found = judge(request, {"predictions": [0], "probabilities": [[0.5, 0.5]]}, Conventions())
    assert (found.verdict, found.figures) == ("unsupported", ())


def test_an_estimators_probabilities_and_importances_are_judged():
    class Smoothed(DecisionTreeClassifier):
        def predict_proba(self, X):
            return super().predict_proba(X) * 0.97 + 0.01

    X, y = load_iris(return_X_y=True)
    found = assert_estimator(DecisionTreeClassifier(max_depth=3).fit(X, y), X, y)
    assert found.figures == ("probabilities", "importances")
    with pytest.raises(AssertionError, match=r"wrong \(probabilities\)"):
        assert_estimator(Smoothed(max_depth=3).fit(X, y), X, y, conventions="sklearn")


@pytest.mark.parametrize("criterion", ["absolute_error", "poisson"])
def test_an_estimator_of_another_criterion_is_judged_at_any_size(criterion):
    X, y = load_diabetes(return_X_y=True)
    fit = DecisionTreeRegressor(criterion=criterion, max_depth=1).fit(X[:40, :3], y[:40])
    assert assert_estimator(fit, X[:40, :3], y[:40]).passes()
    X, y = np.vstack([X, X])[:, :3], np.append(y, y)
    with pytest.raises(AssertionError, match="wrong"):
        assert_estimator(fit, X, y)
    assert assert_estimator(fit.fit(X, y), X, y).passes()


def test_an_estimator_may_be_pruned_to_its_root_only_by_a_large_alpha():
    X, y = [[0], [1]], [0, 2]
    fit = DecisionTreeRegressor(ccp_alpha=1.5).fit(X, y)
    assert assert_estimator(fit, X, y).verdict == "exact"
    with pytest.raises(AssertionError, match="early leaf"):
        assert_estimator(fit.set_params(ccp_alpha=0.5), X, y)
