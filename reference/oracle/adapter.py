"""exactfit as a subject of its own oracle: `python -m reference.oracle.adapter`."""

import json
import sys
import warnings

import numpy as np

from reference.oracle.linear_adapter import least_squares, sgd
from reference.oracle.protocol import LINEAR_MODELS, MODELS, Message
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
    fit = {**dict.fromkeys(LINEAR_MODELS, least_squares), "sgd": sgd}.get(request["model"], _tree)
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # of collinearity
        return {"id": request["id"], **fit(request)}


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
