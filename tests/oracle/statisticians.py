"""Statistics, ridge and streaming fits in floats, written without the library.

Each is sound, or has the one fault that it is named for.
"""

import numpy as np
from scipy import linalg, special


def arrays(request, dtype=float, zeros=False):
    """The design, target and weights, and the design of the rows to predict."""
    ones = [1.0] * request["params"]["intercept"]
    A, new = (np.array([ones + row for row in request[key]], dtype) for key in ("X", "predict"))
    y = np.array(request["y"], dtype)
    w = np.array(request["weights"] or np.ones(len(y)), dtype)
    kept = (w > 0) | zeros
    return A[kept], y[kept], w[kept], new


def coefficients(request, coef):
    ones = request["params"]["intercept"]
    return {"coef": coef[ones:], "intercept": coef[0] if ones else 0.0}


def sandwich(params, influence, e, leverage, fault):
    """`influence` is (AᵀA)⁻¹Aᵀ. Returns the covariance and its degrees of freedom."""
    (p, n), kind = influence.shape, params["errors"]
    kind = {("HC1", "HC0 for HC1"): "HC0", ("HC3", "HC2 for HC3"): "HC2"}.get((kind, fault), kind)
    scores = influence * e / (1 - leverage) ** {"HC2": 0.5, "HC3": 1}.get(kind, 0)
    if kind == "cluster":
        labels = np.array(params["clusters"])
        sums = np.array([scores[:, labels == c].sum(1) for c in np.unique(labels)])
        G = len(sums)
        factor = 1 if fault == "no cluster factor" else G / (G - 1) * (n - 1) / (n - p)
        return factor * sums.T @ sums, n - p if fault == "cluster tests on n − p" else G - 1
    V = scores @ scores.T * (n / (n - p) if kind == "HC1" else 1)
    lags = (params["lags"] or 0) - (fault == "a lag too few")
    for lag in range(1, lags + 1):
        cross = scores[:, lag:] @ scores[:, :-lag].T
        V += (1 - lag / (lags + 1)) * (cross + cross.T)
    return V, n - p


def statistician(method="qr", dtype=float, fault=""):
    def answer(request):
        if request["model"] not in ("linear", "robust_linear"):
            return {"unsupported": "least squares only"}
        A, y, w, new = arrays(request, dtype, zeros=fault == "counts rows of no weight")
        (n, p), root, ones = A.shape, np.sqrt(w), request["params"]["intercept"]
        B, b = A * root[:, None], y * root
        if n <= p or np.linalg.matrix_rank(B / (np.abs(B).max(0) + 1e-30), 1e-12) < p:
            return {"unsupported": "needs a residual and full rank"}
        if method == "qr":
            Q, R = np.linalg.qr(B)
            influence, coef = linalg.solve_triangular(R, Q.T), linalg.solve_triangular(R, Q.T @ b)
        else:
            coef = (influence := linalg.pinv(B)) @ b
        e = b - B @ coef
        rss = b @ b - coef @ (B.T @ b) if fault == "RSS from raw sums" else e @ e
        rss = np.sum((y - A @ coef) ** 2) if fault == "RSS without weights" else rss
        df = {"divides by n": n, "divides by n − 1": n - 1}.get(fault, n - p)
        V, test_df = rss / df * influence @ influence.T, df
        if "errors" in request["params"] and fault != "never robust":
            V, test_df = sandwich(request["params"], influence, e, (B * influence.T).sum(1), fault)
        if fault == "no covariances":
            V = np.diag(np.diag(V))
        test_df = 1e300 if fault == "normal tests" else test_df
        se = np.sqrt(np.diag(V)) * (1 + 1e-9 * (fault == "errors to nine digits"))
        t, quantile = coef / se, special.stdtrit(test_df, 0.975)
        quantile = 1.96 if fault == "1.96 for t" else quantile
        tail = special.stdtr(test_df, -abs(t))
        tail = 1 - special.stdtr(test_df, abs(t)) if fault == "1 − cdf" else tail
        centred = (ones and fault != "uncentred R²") or fault == "always centres R²"
        tss = w @ (y - centred * np.average(y, weights=w)) ** 2
        terms = p - centred + (fault == "F counts the intercept")
        f = (tss - rss) / terms / (rss / df)
        logs = np.log(w).sum() * (fault != "likelihood without weights")
        top = (logs - n * np.log(2 * np.pi * rss / n) - n) / 2
        means, variances = new @ coef, np.einsum("ij,jk,ik->i", new, V, new)
        noise = rss / df * (fault != "predicts without noise")

        def ends(centre, error):
            return np.column_stack([centre - quantile * error, centre + quantile * error])

        return coefficients(request, coef) | {
            "rss": rss,
            "residual_sd": np.sqrt(rss / df),
            "standard_errors": se,
            "covariance": V,
            "t_values": abs(t) if fault == "t has no sign" else t,
            "p_values": tail * (1 if fault == "one-sided" else 2),
            "intervals": ends(coef, se),
            "confidence_intervals": ends(means, np.sqrt(variances)),
            "prediction_intervals": ends(means, np.sqrt(variances + noise)),
            "r_squared": 1 - rss / tss,
            "adjusted_r_squared": 1 - rss / df / tss * (n - centred * (fault != "adjusts by n")),
            "f": f,
            "f_p_value": special.fdtrc(*(terms, df)[:: -1 if fault == "swaps F's df" else 1], f),
            "log_likelihood": top,
            "aic": (1 if fault == "half the AIC penalty" else 2) * p - 2 * top,
            "bic": p * (np.log10 if fault == "BIC in base ten" else np.log)(n) - 2 * top,
        }

    return answer


def ridge(fault=""):
    def answer(request):
        if request["model"] != "ridge":
            return {"unsupported": "ridge only"}
        A, y, w, _ = arrays(request)
        penalties = np.full(A.shape[1], request["params"]["ridge"])
        penalties[0] *= fault == "penalises the intercept" or not request["params"]["intercept"]
        penalties *= {
            "takes the mean loss": w.sum(),
            "halves the penalty": 0.5,
            "standardises": np.average((A - np.average(A, 0, w)) ** 2, 0, w),
        }.get(fault, 1)
        Q, R = np.linalg.qr(np.vstack([A * np.sqrt(w)[:, None], np.diag(np.sqrt(penalties))]))
        coef = linalg.solve_triangular(R, Q[: len(y)].T @ (y * np.sqrt(w)))
        rss = w @ (y - A @ coef) ** 2 + penalties @ coef**2 * (fault == "adds the penalty to RSS")
        return coefficients(request, coef) | {"rss": rss}

    return answer


def streaming(fault=""):
    """The weight, means and centred sums of products, merged pairwise."""

    def merge(left, right, between=True):
        (u, a, S), (v, b, T) = left, right
        if not u + v and fault != "divides by an empty stream":
            return left
        share = 0.5 if fault == "averages the means" and u and v else v / (u + v)
        return u + v, a + share * (b - a), S + T + between * u * share * np.outer(b - a, b - a)

    def answer(request):
        if request["model"] != "streaming_linear":
            return {"unsupported": "streams only"}
        Z = np.column_stack([request["X"], request["y"]])
        w = np.array(request["weights"] or np.ones(len(Z)))
        total = empty = (np.float64(0), 0 * Z[0], 0)
        for stream in request["params"]["streams"]:
            own = empty
            for batch in stream:
                own = empty if fault == "forgets earlier batches" else own
                for row in batch:
                    own = merge(own, (w[row], Z[row], 0))
            total = merge(total, own, between=fault != "merges without the gap")
        weight, mean, S = total
        if not request["params"]["intercept"]:
            S, mean = S + weight * np.outer(mean, mean), 0 * mean
        coef = np.linalg.solve(S[:-1, :-1], S[:-1, -1])
        return {"coef": coef, "intercept": mean[-1] - mean[:-1] @ coef}

    return answer


SOUND = {
    "statistics by QR": statistician(),
    "statistics by pseudoinverse": statistician("pinv"),
    "ridge": ridge(),
    "streaming": streaming(),
}

SOUND_IN_FLOAT32 = {"statistics by QR, float32": statistician(dtype=np.float32)}

FAULTS = {
    # fault: the subject, a case that shows it, what is wrong there, and words of the hint
    "divides by n": (statistician, "linear/plane", "residual_sd", "divided by n, and"),
    "divides by n − 1": (statistician, "linear/plane", "residual_sd", "divided by n − 1"),
    "counts rows of no weight": (statistician, "linear/weights-zero", "residual_sd", "weight zero"),
    "RSS without weights": (statistician, "linear/weights", "rss", ""),
    "errors to nine digits": (statistician, "linear/plane", "standard_errors", ""),
    "no covariances": (statistician, "linear/plane", "covariance", ""),
    "t has no sign": (statistician, "linear/plane", "t_values", ""),
    "normal tests": (statistician, "linear/noisy", "p_values", "normal distribution"),
    "one-sided": (statistician, "linear/noisy", "p_values", "one-sided"),
    "1.96 for t": (statistician, "linear/many-rows", "intervals", "1.96 stands in"),
    "predicts without noise": (statistician, "linear/line", "prediction_intervals", "own error"),
    "uncentred R²": (statistician, "linear/plane", "r_squared", "not centred"),
    "always centres R²": (statistician, "linear/no-intercept", "r_squared", "is centred"),
    "adjusts by n": (statistician, "linear/plane", "adjusted_r_squared", ""),
    "F counts the intercept": (statistician, "linear/plane", "f", ""),
    "swaps F's df": (statistician, "linear/plane", "f_p_value", ""),
    "likelihood without weights": (statistician, "linear/weights", "log_likelihood", "Σlog w"),
    "half the AIC penalty": (statistician, "linear/many-columns", "aic", ""),
    "BIC in base ten": (statistician, "linear/plane", "bic", ""),
    "never robust": (statistician, "robust_linear/HC1", "standard_errors", "are classical"),
    "HC0 for HC1": (statistician, "robust_linear/HC1", "standard_errors", "HC0, and not HC1"),
    "HC2 for HC3": (statistician, "robust_linear/HC3", "standard_errors", "HC2, and not HC3"),
    "no cluster factor": (statistician, "robust_linear/cluster", "standard_errors", "G/(G − 1)·"),
    "cluster tests on n − p": (statistician, "robust_linear/cluster", "p_values", "not G − 1"),
    "a lag too few": (statistician, "robust_linear/HAC", "standard_errors", "too few"),
    "penalises the intercept": (ridge, "ridge/plane", "coefficients", "intercept is penalised"),
    "takes the mean loss": (ridge, "ridge/weights", "coefficients", "a mean and not a sum"),
    "halves the penalty": (ridge, "ridge/light", "coefficients", "halved"),
    "standardises": (ridge, "ridge/plane", "coefficients", "standardised"),
    "adds the penalty to RSS": (ridge, "ridge/plane", "rss", ""),
    "forgets earlier batches": (streaming, "streaming_linear/batches", "coefficients", "replaces"),
    "merges without the gap": (
        streaming,
        "streaming_linear/merged",
        "coefficients",
        "the difference",
    ),
    "averages the means": (streaming, "streaming_linear/merged", "coefficients", ""),
}
