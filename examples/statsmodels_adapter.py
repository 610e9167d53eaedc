"""exactfit check -- python examples/statsmodels_adapter.py"""

import json
import sys

import numpy as np
from statsmodels.regression.linear_model import WLS

FIGURES = {
    "rss": "ssr",
    "standard_errors": "bse",
    "t_values": "tvalues",
    "p_values": "pvalues",
    "r_squared": "rsquared",
    "adjusted_r_squared": "rsquared_adj",
    "f": "fvalue",
    "f_p_value": "f_pvalue",
    "log_likelihood": "llf",
    "aic": "aic",
    "bic": "bic",
}


def answer(model, X, y, weights, params, predict, **_):
    if model not in ("linear", "robust_linear"):
        return {"unsupported": "least squares only"}
    ones = [1.0] * params["intercept"]
    design, new = (np.array([ones + row for row in rows]) for rows in (X, predict))
    w = np.array(weights or [1.0] * len(y))
    kept = w > 0  # statsmodels would count the other rows in the degrees of freedom
    errors = params.get("errors", "nonrobust")
    labels = np.array(params.get("clusters") or y)[kept]
    options = {
        "cluster": {"groups": np.unique(labels, return_inverse=True)[1]},  # It takes none below 0.
        "HAC": {"maxlags": params.get("lags")},
    }
    fit = WLS(np.array(y)[kept], design[kept], w[kept]).fit(
        cov_type=errors, cov_kwds=options.get(errors), use_t=True
    )
    reply = {"coef": fit.params[len(ones) :], "intercept": fit.params[0] if ones else 0.0}
    reply["predictions"] = fit.predict(new)
    if fit.df_resid:
        reply |= {name: getattr(fit, attribute) for name, attribute in FIGURES.items()}
        reply |= {"covariance": fit.cov_params(), "intervals": fit.conf_int()}
    if fit.df_resid and errors != "cluster":  # whose G − 1 degrees of freedom these would not use
        predicted = fit.get_prediction(new, weights=1.0)
        reply["confidence_intervals"] = predicted.conf_int()
        reply["prediction_intervals"] = predicted.conf_int(obs=True)
    return reply


for line in sys.stdin:
    request = json.loads(line)
    try:
        reply = answer(**request)
    except ValueError as error:
        reply = {"error": str(error)}
    print(json.dumps({"id": request["id"], **reply}, default=lambda a: a.tolist()), flush=True)
