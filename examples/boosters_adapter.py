"""One full tree of a boosting library, with the learning rate 1 and no penalty.

exactfit check --preset xgboost -- python examples/boosters_adapter.py xgboost
exactfit check --preset lightgbm -- python examples/boosters_adapter.py lightgbm
"""

import json
import sys

import numpy as np


def xgboost(X, y, weights, params):
    import xgboost

    if params["min_samples_leaf"] > 1:
        return None
    mean = float(np.float32(np.average(y, weights=weights)))  # from which the tree fits the rest
    options = {"tree_method": "exact", "max_depth": params["max_depth"] or len(y), "nthread": 1}
    options |= {"eta": 1, "lambda": 0, "min_child_weight": 0, "base_score": mean}
    booster = xgboost.train(options, xgboost.DMatrix(X, y, weight=weights), 1)
    (tree,) = json.loads(booster.save_raw("json"))["learner"]["gradient_booster"]["model"]["trees"]
    numbers = np.float32(tree["split_conditions"]).tolist()  # a threshold, or a leaf's value
    rows = zip(
        tree["split_indices"], numbers, tree["left_children"], tree["right_children"], strict=True
    )
    return [
        {"value": mean + t}
        if left < 0
        else {"feature": j, "threshold": t, "left": left, "right": right}
        for j, t, left, right in rows
    ]


def lightgbm(X, y, weights, params):
    import lightgbm

    if weights and params["min_samples_leaf"] > 1:
        return None  # It estimates a leaf's rows from its weight.
    options = {"learning_rate": 1, "num_leaves": len(y) + 1, "max_depth": params["max_depth"] or -1}
    options |= {
        "min_data_in_leaf": params["min_samples_leaf"] * (not weights),
        "min_data_in_bin": 1,
    }
    options |= {"max_bin": 4 * len(y), "feature_pre_filter": False, "enable_bundle": False}
    options |= {"num_threads": 1, "verbose": -1}
    booster = lightgbm.train(options, lightgbm.Dataset(X, y, weight=weights), 1)
    nodes = []

    def add(node):
        index = len(nodes)
        nodes.append({"value": node.get("leaf_value")})
        if "split_feature" in node:
            nodes[index] = {"feature": node["split_feature"], "threshold": node["threshold"]}
            nodes[index] |= {side: add(node[f"{side}_child"]) for side in ("left", "right")}
        return index

    add(booster.dump_model()["tree_info"][0]["tree_structure"])
    return nodes


grow = {"xgboost": xgboost, "lightgbm": lightgbm}[sys.argv[1]]
for line in sys.stdin:
    request, reply = json.loads(line), {"unsupported": "not in this library"}
    if request["model"] == "regression_tree" and request["params"]["min_samples_split"] == 2:
        X, y = np.array(request["X"]), np.array(request["y"])
        try:
            nodes = grow(X, y, request["weights"], request["params"])
            reply = {"nodes": nodes} if nodes else reply
        except Exception as error:
            reply = {"error": str(error)}
    print(json.dumps({"id": request["id"], **reply}), flush=True)
