"""exactfit check -- python examples/first_adapter.py"""

import json
import sys


def fit_line(x, y):
    """Stands for your code. The guard against dividing by zero is a planted fault."""
    n, sx, sy = len(x), sum(x), sum(y)
    sxy, sxx = sum(a * b for a, b in zip(x, y, strict=True)), sum(a * a for a in x)
    slope = (n * sxy - sx * sy) / (n * sxx - sx * sx + 1e-9)
    return slope, (sy - slope * sx) / n


def answer(request):
    if request["model"] != "linear" or len(request["X"][0]) > 1:
        return {"unsupported": "only lines"}
    if request["weights"] or not request["params"]["intercept"]:
        return {"unsupported": "no weights, and always an intercept"}
    slope, intercept = fit_line([row[0] for row in request["X"]], request["y"])
    return {"coef": [slope], "intercept": intercept}


for line in sys.stdin:
    request = json.loads(line)
    print(json.dumps({"id": request["id"], **answer(request)}), flush=True)
