"""exactfit check --preset pyfixest --allow-unstable -- python examples/pyfixest_adapter.py"""

import json
import sys

import numpy as np
import pandas as pd
import pyfixest


def answer(model, X, y, weights, params, **_):
    errors = params.get("errors", "iid")
    if model not in ("linear", "robust_linear") or errors == "HC0":
        return {"unsupported": "not in pyfixest"}
    names = [f"x{j}" for j in range(len(X[0]))]
    data = pd.DataFrame(X, columns=names).assign(y=y, w=weights or 1.0, time=range(len(y)))
    fit = pyfixest.feols(
        f"y ~ {' + '.join(names)}{'' if params['intercept'] else ' - 1'}",
        data.assign(cluster=params.get("clusters") or 0).query("w > 0"),
        vcov={"cluster": {"CRV1": "cluster"}, "HAC": "NW"}.get(errors, errors),
        vcov_kwargs={"lag": params["lags"], "time_id": "time"} if errors == "HAC" else None,
        weights="w" if weights else None,
    )
    coef = fit.coef()
    reply = {"coef": coef.reindex(names, fill_value=0), "intercept": coef.get("Intercept", 0)}
    reply |= {"standard_errors": fit.se(), "t_values": fit.tstat(), "p_values": fit.pvalue()}
    return reply | {"intervals": fit.confint(), "r_squared": fit._r2}


for line in sys.stdin:
    request = json.loads(line)
    try:
        reply = answer(**request)
    except (ValueError, ArithmeticError) as error:
        reply = {"error": str(error)}
    text = json.dumps({"id": request["id"], **reply}, default=lambda a: np.asarray(a).tolist())
    print(text, flush=True)
