"""exactfit check -- python examples/statsmodels_adapter.py"""

import json
import sys

import numpy as np
from statsmodels.regression.linear_model import WLS


def answer(model, X, y, weights, params, predict, **_):
    if model != "linear":
        return {"unsupported": "least squares only"}
    ones = [1.0] * params["intercept"]
    design, new = (np.array([row + ones for row in rows]) for rows in (X, predict))
    fit = WLS(np.array(y), design, weights=weights or 1.0).fit()
    return {
        "coef": fit.params[: len(X[0])].tolist(),
        "intercept": fit.params[-1] if ones else 0.0,
        "predictions": fit.predict(new).tolist(),
    }


for line in sys.stdin:
    request = json.loads(line)
    try:
        reply = answer(**request)
    except ValueError as error:
        reply = {"error": str(error)}
    print(json.dumps({"id": request["id"], **reply}), flush=True)
