"""exactfit as a subject of its own oracle: `python -m reference.oracle.adapter`."""

import json
import sys
import warnings
from functools import partial
from typing import Any

import msgspec
import numpy as np

from reference.data.inputs import ColumnLike
from reference.exact.integers import FloatArray
from reference.oracle.linear_adapter import least_squares, sgd
from reference.oracle.protocol import LINEAR_MODELS, MODELS, Message
from reference.tree import (
    ClassificationTree,
    Node,
    Tree,
    fit_classification_tree,
    fit_regression_tree,
)


def answer(request: Message) -> Message:
    """exactfit's reply to a request."""
    if request["model"] not in MODELS:
        return {"id": request["id"], "unsupported": f"no model {request['model']}"}
    fit = {**dict.fromkeys(LINEAR_MODELS, least_squares), "sgd": sgd}.get(request["model"], _tree)
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # of collinearity
        reply = {"id": request["id"], **fit(request)}
    # As JSON has it: arrays are lists, and a figure that is not finite is null.
    return dict(msgspec.json.decode(msgspec.json.encode(reply, enc_hook=lambda a: a.tolist())))


def fitted_tree(model: str, X: FloatArray, y: ColumnLike, **params: Any) -> Tree:
    """The names in `params` are those of the fitting functions."""
    fit = fit_classification_tree if "classification" in model else fit_regression_tree
    return fit(X, y, missing="best_side" if "best_side" in model else "surrogates", **params)


def _tree(request: Message) -> Message:
    model, params = request["model"], {**request["params"], "weights": request["weights"]}
    X, new = (np.array(request[key], dtype=float) for key in ("X", "predict"))
    alpha = params.pop("alpha", None)
    tree = fitted_tree(model, X, request["y"], **params)
    reply: Message = {"nodes": protocol_nodes(tree, X)}
    if alpha is not None:
        tree = tree.prune(alpha=alpha)
    reply["predictions"] = tree.predict(new)
    if model.endswith("pruning_path"):
        reply["alphas"] = [step.alpha for step in tree.pruning_path()]
    if isinstance(tree, ClassificationTree):
        probabilities = np.zeros((len(new), max(request["y"]) + 1))
        probabilities[:, np.array(tree.classes, dtype=int)] = tree.predict_proba(new)
        reply["probabilities"] = probabilities
    return reply | ({"importances": [*tree.importance().values()]} if alpha is None else {})


def protocol_nodes(tree: Tree, X: FloatArray) -> list[Message]:
    """A tree in the protocol's form, with its rules for missing values if X has any."""
    return [*map(partial(_node, missing=bool(np.isnan(X).any())), tree.nodes)]


def _node(node: Node, missing: bool) -> Message:
    if not (children := node.children):
        return {"value": node.value}
    levels = [np.array(own, dtype=int).tolist() for own in node.levels]
    if len(children) > 2:
        rule = {"levels": levels} if levels else {"thresholds": [*node.thresholds]}
        return {"feature": node.feature, "children": [*children], **rule}
    left, right = children
    split: Message = {"feature": node.feature, "left": left, "right": right}
    split |= {"left_levels": levels[0]} if levels else {"threshold": node.threshold}
    if missing:
        split["missing_left"] = node.missing_branch == 0
        split["surrogates"] = [
            {"feature": surrogate.feature, "threshold": low.at_most, "reversed": branch == 1}
            for surrogate in node.surrogates
            for low, branch in zip(surrogate.conditions, surrogate.branches, strict=True)
            if low.at_most is not None
        ]
    return split


if __name__ == "__main__":
    for line in sys.stdin:
        print(json.dumps(answer(json.loads(line))), flush=True)
