"""Damaged replies and stored files give a verdict or a clear error, and never a traceback."""

import io
import json
import random
from collections import Counter
from xml.etree import ElementTree

import numpy as np
import pytest

from reference import InputError
from reference.oracle import Conventions, check
from reference.oracle.adapter import answer
from reference.oracle.audit import audit
from reference.oracle.cases import find_case
from reference.oracle.conventions import PRESETS
from reference.oracle.judges import judge
from reference.oracle.protocol import BadReply, parse
from reference.oracle.report import as_json, as_junit, as_text
from reference.oracle.stored import read_answers, read_known

CASES = [
    f"{name}/0"
    for name in (
        "linear/line",
        "linear/repeated-column",
        "linear/scales-at-both-ends",
        "robust_linear/cluster",
        "sgd/line-no-intercept",
        "regression_tree/outlier",
        "regression_tree/weights-zero-rows",
        "regression_tree/huge-targets",
        "classification_tree/entropy-xor",
        "nominal_regression_tree/middle-level",
        "regression_pruning_path/tied-decimals",
        "missing_regression_tree/gaps",
    )
]
ODD = [None, True, "", "x", "\ud800", "1", [], [[]], [0], {}, {"\ud800": 0}, {"value": 1}]
ODD += [0, 1, 2, -1, 0.5, 1e-320, 1.7e308, -1.7e308, 2**64, 10**400, np.nan, np.inf]
FIELDS = "coef intercept iterates nodes alphas predictions left right feature threshold value"
FIELDS += " left_levels error unsupported model params max_depth criterion format failures id"
FIELDS += " level rss standard_errors covariance intervals errors clusters lags ridge"


def spoil(value, draw):
    """A copy with one part replaced, dropped, repeated or added."""
    if not isinstance(value, dict | list) or not value or draw.random() < 0.1:
        return draw.choice(ODD)
    copy = value.copy()
    key = draw.choice([*copy]) if isinstance(copy, dict) else draw.randrange(len(copy))
    if (chance := draw.random()) < 0.7:
        copy[key] = spoil(copy[key], draw)
    elif chance < 0.85:
        del copy[key]
    elif isinstance(copy, list):
        copy.append(copy[key])
    else:
        copy[draw.choice(FIELDS.split())] = draw.choice([*ODD, copy[key]])
    return copy


def damaged(value, draw):
    """The value's text, with its structure spoilt, or else its bytes."""
    if draw.random() < 0.75:
        for _ in range(draw.randint(1, 3)):
            value = spoil(value, draw)
        return json.dumps(value).encode()
    text = json.dumps(value).encode()
    start = draw.randrange(len(text))
    patch = bytes(draw.choices(b'{}[]",:\\-+.e09 \n\x00\xff', k=draw.randint(0, 2)))
    return text[:start] + patch + text[start + draw.choice([0, 1, 5, len(text)]) :]


@pytest.mark.parametrize("name", CASES)
def test_replies(name, effort):
    draw, request, seen = random.Random(name), find_case(name).request(), Counter()
    right = answer(request.message())
    for _ in range(150 * effort):
        text = damaged(draw.choice([right, {"predictions": right["predictions"]}]), draw)
        try:
            reply = parse(text)
        except BadReply:
            continue
        conventions = draw.choice([Conventions(), *PRESETS.values()])
        seen[judge(request, reply, conventions).verdict] += 1
    assert seen["error"]
    assert len(seen) > 2


def test_reports_of_damaged_replies(effort):
    draw = random.Random(0)
    for _ in range(10 * effort):
        report = check(lambda request: spoil(answer(request), draw), ids=CASES, shrink=False)
        assert as_text(report).splitlines()[-1].startswith(("PASSED: ", "FAILED: "))
        assert len(json.loads(json.dumps(as_json(report), allow_nan=False))["results"]) == len(
            CASES
        )
        assert len([*ElementTree.fromstring(as_junit(report)).iter("testcase")]) >= len(CASES)


def outcomes(read, samples, count):
    draw, seen = random.Random(0), set()
    for _ in range(count):
        try:
            read(damaged(draw.choice(samples), draw))
            seen.add("read")
        except (InputError, BadReply):
            seen.add("refused")
    return seen


def test_files_of_answers(effort):
    sample = {"id": CASES[0], "coef": [1.5], "intercept": 2}
    found = outcomes(lambda text: read_answers(io.BytesIO(text), "f"), [sample], 1000 * effort)
    assert found == {"read", "refused"}


def test_lists_of_known_failures(effort, tmp_path):
    def read(text):
        (tmp_path / "known").write_bytes(text)
        read_known(tmp_path / "known")

    sample = {"format": 1, "failures": dict.fromkeys(CASES[:2], "wrong")}
    assert outcomes(read, [sample], 1000 * effort) == {"read", "refused"}


def test_audited_answers(effort):
    X, y = [[0], [1], [2], [3]], [0, 0, 1, 1]
    nodes = [{"feature": 0, "threshold": 1.5, "left": 1, "right": 2}, {"value": 0}, {"value": 1}]
    params = {"criterion": "gini", "max_depth": 1, "min_samples_split": 2, "min_samples_leaf": 1}
    samples = [
        {"model": "linear", "coef": [0.4], "intercept": -0.1, "params": {"intercept": True}},
        {"nodes": nodes, "predictions": y, "params": params},
        {"nodes": nodes},
    ]

    def read(text):
        audit(X, y, None, parse(text), {}, Conventions()).as_text()

    assert outcomes(read, samples, 1000 * effort) == {"read", "refused"}


def test_a_function_may_return_anything():
    loop = {}
    loop["coef"] = loop
    request = find_case(CASES[0]).request()
    for reply in (loop, object(), {"coef": [1j]}, {(1, 2): 3}, {"coef": np.ones((1, 1))}):
        assert judge(request, reply, Conventions()).verdict == "error"
