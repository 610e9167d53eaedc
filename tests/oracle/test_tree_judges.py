"""Trees that are small enough to judge by hand."""

import numpy as np
import pytest
from flint import arb

from reference.oracle import Conventions
from reference.oracle.conventions import PRESETS
from reference.oracle.judges import judge, judge_with_hint
from reference.oracle.judges.tree import screen, search
from reference.oracle.judges.tree.regions import Training
from reference.oracle.protocol import Params, Request


def problem(y, x=None, model="regression_tree", predict=(), weights=None, **params):
    X = [[float(value)] for value in x or range(len(y))]
    return Request("", model, X, [*map(float, y)], weights, Params(**params), [*predict])


def split(threshold, left=1, right=2, feature=0):
    return {"feature": feature, "threshold": threshold, "left": left, "right": right}


def stump(threshold, left, right, **more):
    return {"nodes": [split(threshold), {"value": left}, {"value": right}], **more}


def leaf(value):
    return {"nodes": [{"value": value}]}


def judged(request, reply, **conventions):
    judgement = judge(request, reply, Conventions(**conventions))
    return judgement.verdict if not judgement.faulty else f"{judgement.verdict}: {judgement.kind}"


STEP = problem([0, 0, 10, 10], predict=[[1.5]])
CORNERS = [[0, 0], [0, 1], [1, 0], [1, 1]]
XOR = Request("", "regression_tree", CORNERS, [0.0, 1.0, 1.0, 0.0], predict=CORNERS)
XOR_TREE = [split(0.5), split(0.5, 3, 4, 1), split(0.5, 5, 6, 1), *({"value": v} for v in XOR.y)]


@pytest.mark.parametrize(
    ("reply", "conventions", "expected"),
    [
        (stump(1.5, 0, 10), {}, "exact"),
        (stump(1, 0, 10), {}, "exact"),
        (stump(2, 0, 10), {}, "exact"),
        (stump(2, 0, 10), {"left": "le"}, "wrong: split"),
        (stump(1, 0, 10), {"left": "lt"}, "wrong: split"),
        (stump(1.2, 0, 10), {"threshold": "midpoint"}, "wrong: threshold"),
        (stump(1.5, 0, 10, predictions=[0]), {}, "exact"),
        (stump(1.5, 0, 10, predictions=[10]), {}, "exact"),
        (stump(1.5, 0, 10, predictions=[10]), {"left": "le"}, "wrong: prediction"),
        (stump(1.5, 0, 10 + 2e-15), {}, "rounding"),
        (stump(1.5, 0, 10 + 1e-11), {}, "wrong: leaf value"),
        (stump(0.5, 0, 20 / 3), {}, "wrong: split"),
        (stump(7, 5, 0), {}, "wrong: forbidden split"),
        (leaf(5), {}, "wrong: early leaf"),
        (leaf(5), {"pruned": True}, "wrong: early leaf"),
        (leaf(5), {"min_gain": 100}, "exact"),
        (leaf(5), {"min_gain": 99}, "wrong: early leaf"),
        (leaf(5), {"min_leaf_weight": 2.5}, "exact"),
        (leaf(5), {"min_leaf_weight": 2}, "wrong: early leaf"),
        (leaf(5), {"pure_below": 25}, "exact"),
        (leaf(5), {"pure_below": 24.9}, "wrong: early leaf"),
        (leaf(5), {"feature_gap": 1}, "exact"),
        ({"nodes": [split(1.5, 1.0, 2.0, 0.0), {"value": 0}, {"value": 10}]}, {}, "exact"),
    ],
)
def test_replies_for_one_step(reply, conventions, expected):
    assert judged(STEP, reply, **conventions) == expected


@pytest.mark.parametrize(
    ("nodes", "cause"),
    [
        ([], "is empty"),
        ([split(1.5, 0, 1), {"value": 0}], "cycle"),
        ([split(1.5, 1, 1), {"value": 0}], "shared child"),
        ([split(1.5, 1, 9), {"value": 0}], "bad child index 9"),
        ([split(1.5, -1, 1), {"value": 0}], "bad child index -1"),
        ([split(1.5, 1, None), {"value": 0}], "only one child"),
        ([split(1.5, feature=1), {"value": 0}, {"value": 10}], "bad `feature` index 1"),
        ([split(1.5, feature=0.5), {"value": 0}, {"value": 10}], "Expected `int"),
        ([split(None), {"value": 0}, {"value": 10}], "no `threshold`"),
        ([split(np.inf), {"value": 0}, {"value": 10}], "Infinity at `$.nodes[0].threshold`"),
        ([{}], "neither children nor a `value`"),
    ],
)
def test_what_is_not_a_tree_is_named(nodes, cause):
    judgement = judge(STEP, {"nodes": nodes}, Conventions())
    assert judgement.verdict == "error"
    assert cause in judgement.message


@pytest.mark.parametrize(
    "limit", [{"max_depth": 0}, {"min_samples_split": 5}, {"min_samples_leaf": 3}]
)
def test_a_limit_forbids_the_split_and_excuses_the_leaf(limit):
    request = problem([0, 0, 10, 10], **limit)
    assert judged(request, stump(1.5, 0, 10)) == "wrong: forbidden split"
    assert judged(request, leaf(5)) == "exact"


def test_either_of_two_tied_splits_or_classes_is_right():
    request = problem([1, 4, 4, 1], max_depth=1)
    assert judged(request, stump(0.5, 1, 3)) == judged(request, stump(2.5, 3, 1)) == "exact"
    tie = problem([0, 1, 2, 2, 0], [1] * 5, "classification_tree", criterion="gini")
    assert [judged(tie, leaf(c)) for c in range(3)] == ["exact", "wrong: leaf value", "exact"]


def test_a_zero_gain_fails_only_against_a_declaration():
    for reply, habit, other in (
        (leaf(0.5), "stop", "split"),
        ({"nodes": XOR_TREE}, "split", "stop"),
    ):
        assert judged(XOR, reply) == judged(XOR, reply, zero_gain=habit) == "exact"
        assert judged(XOR, reply, zero_gain=other) == "wrong: zero gain"


def test_a_declared_zero_gain_decides_predictions_too():
    for values, habit, other in (([0.5] * 4, "stop", "split"), (XOR.y, "split", "stop")):
        assert judged(XOR, {"predictions": values}) == "unsupported"
        assert judged(XOR, {"predictions": values}, zero_gain=habit) == "exact"
        assert judged(XOR, {"predictions": values}, zero_gain=other).startswith("wrong")


def test_a_lost_gain_is_graded_by_its_size():
    """The cut at 0.5 loses about ε; with the offset, Σy² is 10¹⁶ times the squared error."""

    def verdict(epsilon, offset=0.0):
        y = [offset, offset + 1, offset + 2 + epsilon]
        return judged(problem(y, max_depth=1), stump(0.5, y[0], (y[1] + y[2]) / 2))

    assert verdict(2**-50) == "rounding"
    assert verdict(2**-40) == "wrong: split"
    assert verdict(0.5, 1e8) == "unstable: split"


def test_a_lost_entropy_is_measured_as_finely():
    """The cuts at 0.5 and 1.5 tie but for the last weight's excess."""

    def verdict(excess):
        options = {"weights": [1.1, 1.1, 1.1 + excess], "criterion": "entropy", "max_depth": 1}
        request = problem([0, 1, 0], model="classification_tree", **options)
        return judged(request, stump(0.5, 0, 0))

    assert verdict(1e-15) == "rounding"
    assert verdict(3e-13) == "wrong: split"


def test_predictions_alone_are_held_to_the_optimal_trees():
    request = problem([1, 4, 4, 1], max_depth=1, predict=[[0], [1], [3]])
    assert judged(request, {"predictions": [1, 3, 3]}) == "exact"
    assert judged(request, {"predictions": [3, 3, 1]}) == "exact"
    assert judged(request, {"predictions": [2.5, 2.5, 2.5]}) == "wrong: early leaf"
    assert judged(STEP, {"predictions": [10]}) == "unsupported"  # The row lies in the gap.


def test_the_fault_is_reported_under_the_reading_that_the_predictions_follow():
    request = problem([0, 1, 2], predict=[[0.5]])
    assert judged(request, stump(0.5, 0, 1.5, predictions=[1.5])) == "wrong: early leaf"


def test_a_convention_that_would_explain_a_fault_is_named():
    y = [0, 0, 1, 1]
    for request, verdict, option in (
        (problem(y, [2**26 + k for k in range(4)]), "unstable", "--features float32"),
        (problem(y, [k * 2**-30 for k in range(4)]), "wrong", "--preset sklearn"),
        (problem([0, 1e-8, 3e-8, 2e-8]), "wrong", "--preset sklearn"),
    ):
        reply = leaf(sum(request.y) / 4)
        found = judge_with_hint(request, reply, Conventions())
        assert (found.verdict, option in found.hint) == (verdict, True)
        assert judge(request, reply, PRESETS["sklearn"]).passes()


def test_a_subset_of_levels_is_judged():
    request = problem([0, 9, 0], model="nominal_regression_tree", nominal=(0,), max_depth=1)

    def tree(levels, left, right):
        root = {"feature": 0, "left_levels": levels, "left": 1, "right": 2}
        return {"nodes": [root, {"value": left}, {"value": right}]}

    assert judged(request, tree([0, 2], 0, 9)) == judged(request, tree([1], 9, 0)) == "exact"
    assert judged(request, tree([0], 0, 4.5)) == "wrong: split"


@pytest.mark.parametrize(
    ("alphas", "expected"),
    [
        ([0, 25], "exact"),
        ([25, 25], "rounding"),
        ([0, 100], "wrong: pruning path"),
        ([0], "wrong: pruning path"),
        ([25, 0], "wrong: pruning path"),
        ([25] * 100, "error: malformed"),
        (None, "error: malformed"),
    ],
)
def test_the_path_of_a_stump_ends_at_its_variance(alphas, expected):
    request = problem([0, 0, 10, 10], model="regression_pruning_path")
    assert judged(request, stump(1.5, 0, 10, alphas=alphas)) == expected


def screened_and_plain(seed):
    """The best splits of a node that is full of ties, with the float screen and without."""
    random = np.random.default_rng(seed)
    criterion = ("squared_error", "gini", "entropy", "twoing")[seed % 4]
    half = random.integers(0, 3, 8) * (1.0 if seed % 4 else 0.1)
    weights = random.uniform(0.1, 1, 8) * 10.0 ** random.integers(-(seed % 9), 1, 8)
    X = np.column_stack([np.arange(16), random.integers(0, 5, 16)]).tolist()
    model = "classification_tree" if seed % 4 else "regression_tree"
    y = [*half, *(2 - half[::-1] if seed % 4 else half[::-1])]
    request = Request("", model, X, y, [*weights, *weights[::-1]], Params(criterion=criterion))
    for slack in (arb(0), arb("inf")):  # The screen passes every cut that is within the slack.
        best, choices = search.best_splits(Training(request, Conventions()).root, slack)
        yield {(one.feature, one.branches.tobytes()) for one in choices if one.gain == best.gain}


def test_the_screen_keeps_every_best_split_and_needs_its_margin(monkeypatch, effort):
    def losses(count):
        pairs = (screened_and_plain(seed) for seed in range(count))
        return sum(screened != plain for screened, plain in pairs)

    assert losses(80 * effort) == 0
    monkeypatch.setattr(screen, "MARGIN", 0.0)
    assert losses(80) > 0
