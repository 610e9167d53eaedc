"""exactfit check --preset sklearn -- python examples/sklearn_adapter.py"""

import json
import sys

import numpy as np
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

TREES = {
    "regression_tree": DecisionTreeRegressor,
    "classification_tree": DecisionTreeClassifier,
    "regression_pruning_path": DecisionTreeRegressor,
    "missing_regression_tree": DecisionTreeRegressor,
}


def node(fit, i):
    tree = fit.tree_
    if tree.children_left[i] < 0:
        value = tree.value[i, 0]
        return {"value": fit.classes_[value.argmax()] if hasattr(fit, "classes_") else value[0]}
    children = {"left": tree.children_left[i], "right": tree.children_right[i]}
    return {"feature": tree.feature[i], "threshold": tree.threshold[i], **children}


def answer(model, X, y, weights, params, predict, **_):
    X, predict = np.array(X, dtype=float), np.array(predict, dtype=float)
    if model in ("linear", "ridge"):
        fit = Ridge(params["ridge"]) if model == "ridge" else LinearRegression()
        fit.set_params(fit_intercept=params["intercept"]).fit(X, y, weights)
        return {"coef": fit.coef_, "intercept": fit.intercept_, "predictions": fit.predict(predict)}
    if model not in TREES or params["criterion"] == "twoing":
        return {"unsupported": "not in scikit-learn"}
    fit = TREES[model](**params, random_state=0).fit(X, y, weights)
    reply = {"predictions": fit.predict(predict)}
    if model == "regression_pruning_path":
        reply["alphas"] = fit.cost_complexity_pruning_path(X, y, weights).ccp_alphas
    if model != "missing_regression_tree":
        reply["nodes"] = [node(fit, i) for i in range(fit.tree_.node_count)]
    return reply


for line in sys.stdin:
    request = json.loads(line)
    try:
        reply = answer(**request)
    except ValueError as error:
        reply = {"error": str(error)}
    print(json.dumps({"id": request["id"], **reply}, default=lambda a: a.tolist()), flush=True)
