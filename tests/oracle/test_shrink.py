"""A failure comes back small, and still fails."""

import json
from dataclasses import replace

import pytest

from reference.oracle import Conventions, check
from reference.oracle.judges import judge
from tests.oracle.subjects import FAULTY, SOUND, reply_of, whole


@pytest.mark.parametrize(
    ("name", "case", "sound", "most"),
    [
        ("linear: ignores weights", "linear/weights/0", "svd", 3),
        ("linear: drops repeated rows", "linear/whole-numbers/0", "svd", 4),
        ("linear: sgd doubles the step", "sgd/columns/0", "sgd", 1),
        ("tree: a leaf takes the median", "regression_tree/depth-3/0", "plain", 4),
        ("tree: skips the last feature", "classification_tree/gini-full/0", "plain", 4),
        ("tree: searches without weights", "regression_tree/weights/0", "plain", 4),
        ("tree: takes levels for numbers", "nominal_regression_tree/mixed/0", "plain", 4),
        ("path: divides by the leaves", "regression_pruning_path/full/0", "plain", 2),
    ],
)
@pytest.mark.usefixtures("unhurried")
def test_a_fault_shrinks_to_a_few_rows_of_short_numbers(name, case, sound, most):
    (group,) = check(FAULTY[name], ids=[case]).groups
    small = group.request
    assert len(small.X) <= most
    assert small.weights is None or len(small.weights) == len(small.X)
    assert all(len(json.dumps(value)) <= 6 for row in (*small.X, small.y) for value in row)

    def verdict(subject):
        return judge(small, whole(reply_of(subject, small.message())), Conventions())

    assert verdict(FAULTY[name]) == replace(group.judgement, hint="")
    assert group.judgement.verdict == "wrong"
    assert verdict(SOUND[sound]).passes()


def test_failures_of_one_kind_share_a_group():
    report = check(FAULTY["linear: squares weights"], tiers=["ordinary"], models=["linear"])
    (group,) = report.groups
    assert len(group.results) == len(report.having("failed")) > 1
