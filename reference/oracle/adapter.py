"""exactfit as a subject of its own oracle: `python -m reference.oracle.adapter`."""

import json
import sys
import warnings
from fractions import Fraction
from operator import mul

import numpy as np

from reference.exact.rational import nearest
from reference.linear import fit_linear, sgd_iterates
from reference.oracle.protocol import MODELS, Message
from reference.tree import (
    ClassificationTree,
    Node,
    RegressionTree,
    fit_classification_tree,
    fit_regression_tree,
)


def answer(request: Message) -> Message:
    """exactfit's reply to a request."""
    if request["model"] not in MODELS:
        return {"id": request["id"], "unsupported": f"no model {request['model']}"}
    fit = {"linear": _linear, "sgd": _sgd}.get(request["model"], _tree)
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # of collinearity
        return {"id": request["id"], **fit(request)}


def _linear(request: Message) -> Message:
    fit = fit_linear(request["X"], request["y"], request["weights"], request["params"]["intercept"])
    predictions = fit.predict(request["predict"]).tolist()
    return {"coef": fit.coef.tolist(), "intercept": fit.intercept, "predictions": predictions}


def _sgd(request: Message) -> Message:
    """A step that is a Fraction keeps the iterates exact, so that each is rounded once."""
    params = request["params"]
    ones: list[float] = [1.0] * params["intercept"]
    start = [params["start"]["intercept"]] * len(ones) + params["start"]["coef"]
    _, *exact = sgd_iterates(
        request["X"], request["y"], Fraction(params["step"]), params["rows"], start, bool(ones)
    )
    rounded = [[nearest(*value.as_integer_ratio()) for value in iterate] for iterate in exact]
    iterates = [{"coef": c[len(ones) :], "intercept": c[0] if ones else 0.0} for c in rounded]
    sums = (sum(map(mul, map(Fraction, ones + row), exact[-1])) for row in request["predict"])
    predictions = [nearest(*total.as_integer_ratio()) for total in sums]
    return {**iterates[-1], "iterates": iterates, "predictions": predictions}


def _tree(request: Message) -> Message:
    params, X = dict(request["params"]), np.array(request["X"], dtype=float)
    tree: ClassificationTree | RegressionTree
    if (criterion := params.pop("criterion")) == "squared_error":
        tree = fit_regression_tree(X, request["y"], request["weights"], **params)
    else:
        tree = fit_classification_tree(
            X, request["y"], criterion, weights=request["weights"], **params
        )
    predictions = tree.predict(np.array(request["predict"], dtype=float)).tolist()
    reply = {"nodes": [*map(_node, tree.nodes)], "predictions": predictions}
    if request["model"].endswith("pruning_path"):
        reply["alphas"] = [step.alpha for step in tree.pruning_path()]
    return reply


def _node(node: Node) -> Message:
    if not node.children:
        return {"value": node.value}
    left, right = node.children
    split: Message = {"feature": node.feature, "left": left, "right": right}
    if node.levels:
        return split | {"left_levels": np.array(node.levels[0], dtype=int).tolist()}
    return split | {"threshold": node.threshold}


if __name__ == "__main__":
    for line in sys.stdin:
        print(json.dumps(answer(json.loads(line))), flush=True)
