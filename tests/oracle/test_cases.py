"""What the cases cover."""

import json

import numpy as np
import pytest

from reference.oracle import Conventions, check
from reference.oracle.cases import select
from reference.oracle.judges import judge
from reference.oracle.protocol import MODELS, Params, Request, parameters
from tests.oracle.growers import COARSE, Grower
from tests.oracle.subjects import FAULTY, SOUND, predictions_only, reply_of, request_of


def test_seeds_differ():
    first, second = (select(["ordinary"], ["linear"], seed) for seed in (0, 1))
    assert all(request_of(a).y != request_of(b).y for a, b in zip(first, second, strict=True))


def test_every_model_and_parameter_is_exercised():
    requests = [*map(request_of, select())]
    assert {request.model for request in requests} == {*MODELS}
    for model in ("linear", "sgd", "regression_tree", "classification_tree"):
        own = [request_of(case) for case in select(["ordinary"], [model])]
        for name in {*parameters(model)} - {"criterion"}:
            assert len({repr(getattr(request.params, name)) for request in own}) > 1
        assert model == "sgd" or {request.weights is None for request in own} == {True, False}
    criteria = {request.params.criterion for request in requests}
    assert criteria == {"squared_error", "gini", "entropy", "twoing", "absolute_error", "poisson"}


@pytest.mark.parametrize(
    ("model", "sound", "faulty"),
    [
        ("linear", "svd", "linear: hidden ridge of 1e-12"),
        ("regression_tree", "plain", "tree: skips the last cut"),
        ("classification_tree", "plain", "tree: skips the last cut"),
    ],
)
def test_a_subject_that_supports_little_is_still_judged(model, sound, faulty):
    def run(subject):
        def little(request):
            if len(request["X"][0]) > 1 or request["weights"]:
                return {"unsupported": "one feature, no weights"}
            return predictions_only(reply_of(subject, request))

        return check(little, tiers=["ordinary"], models=[model], shrink=False)

    report = run(SOUND[sound])
    assert report.passed
    assert report.judged >= 12
    assert not run(FAULTY[faulty]).passed


@pytest.mark.parametrize("criterion", ["squared_error", "gini", "entropy", "twoing"])
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("ties", ["first", "last"])
def test_near_ties_show_a_coarse_search_under_any_criterion_and_tie_rule(criterion, weighted, ties):
    requests = [request_of(case) for case in select(["ordinary"]) if "near-tie" in case.id]
    own = [r for r in requests if (r.params.criterion, bool(r.weights)) == (criterion, weighted)]
    for fault in ("", *COARSE):
        replies = [
            predictions_only(reply_of(Grower(ties=ties, fault=fault), r.message())) for r in own
        ]
        found = {judge(*pair, Conventions()).verdict for pair in zip(own, replies, strict=True)}
        assert ("wrong" in found) == bool(fault)


def test_the_outside_hard_inputs_are_exact_and_a_spoilt_copy_is_not(shared):
    for case in json.loads((shared / "cases" / "hard_inputs.json").read_text()):
        X, y, expect = np.array(case["X"], float).tolist(), case["y"], case["expect"]
        model = "missing_regression_tree" if np.isnan(X).any() else case["model"]
        if model == "linear":
            reply = {"coef": expect["coef"], "intercept": expect["intercept"]}
            spoilt = reply | {"intercept": 2 * reply["intercept"] + 1}
        else:
            values = expect["predictions"]
            if model == "classification_tree":
                y, values = ([sorted({*y}).index(c) for c in v] for v in (y, values))
            reply, spoilt = {"predictions": values}, {"predictions": [-1, *values[1:]]}
        params = Params(**case["params"])
        request = Request("", model, X, [*map(float, y)], case.get("sample_weight"), params, X)
        assert judge(request, reply, Conventions(zero_gain="split")).verdict == "exact", case["id"]
        assert not judge(request, spoilt, Conventions()).passes(), case["id"]
