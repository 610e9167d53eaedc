"""exactfit check --preset sklearn -- python examples/sklearn_adapter.py"""

import json
import sys

import numpy as np
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

TREES = [
    *(
        f"{kind}{task}_tree"
        for kind in ("", "best_side_")
        for task in ("regression", "classification")
    ),
    *("absolute_error_tree", "poisson_tree", "missing_regression_tree", "regression_pruning_path"),
]


def node(fit, i):
    tree = fit.tree_
    if tree.children_left[i] < 0:
        value = tree.value[i, 0]
        return {"value": fit.classes_[value.argmax()] if hasattr(fit, "classes_") else value[0]}
    threshold = tree.threshold[i] if tree.threshold[i] < np.inf else None  # parts only the gaps
    split = {"feature": tree.feature[i], "threshold": threshold}
    split["missing_left"] = bool(tree.missing_go_to_left[i])
    return split | {"left": tree.children_left[i], "right": tree.children_right[i]}


def answer(model, X, y, weights, params, predict, **_):
    X, predict = np.array(X, dtype=float), np.array(predict, dtype=float)
    if model in ("linear", "ridge"):
        fit = Ridge(params["ridge"]) if model == "ridge" else LinearRegression()
        fit.set_params(fit_intercept=params["intercept"]).fit(X, y, weights)
        return {"coef": fit.coef_, "intercept": fit.intercept_, "predictions": fit.predict(predict)}
    if model not in TREES or params["criterion"] == "twoing":
        return {"unsupported": "not in scikit-learn"}
    Tree = DecisionTreeClassifier if "classification" in model else DecisionTreeRegressor
    fit = Tree(**params, random_state=0).fit(X, y, weights)
    reply = {"nodes": [node(fit, i) for i in range(fit.tree_.node_count)]}
    reply |= {"predictions": fit.predict(predict), "importances": fit.feature_importances_}
    if "classification" in model:
        reply["probabilities"] = fit.predict_proba(predict)
    if model == "regression_pruning_path":
        reply["alphas"] = fit.cost_complexity_pruning_path(X, y, weights).ccp_alphas
    return reply


for line in sys.stdin:
    request = json.loads(line)
    try:
        reply = answer(**request)
    except ValueError as error:
        reply = {"error": str(error)}
    print(json.dumps({"id": request["id"], **reply}, default=lambda a: a.tolist()), flush=True)
