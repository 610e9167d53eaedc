"""Least squares and SGD in floats, written without the library: sound, and with one fault each."""

import math

import numpy as np
from scipy import linalg


def householder(A, b):
    if len(A) < A.shape[1]:
        raise ValueError("too few rows")
    Q, R = np.linalg.qr(A)
    return linalg.solve_triangular(R, Q.T @ b)


def givens(A, b):
    """Row by row, so that the rounding errors of n updates pile up."""
    p = A.shape[1]
    R = np.zeros((p, p + 1), A.dtype)
    for row in np.column_stack([A, b]):
        for j in range(p):
            if row[j]:
                c, s = np.array([R[j, j], row[j]]) / np.hypot(R[j, j], row[j])
                R[j], row = c * R[j] + s * row, c * row - s * R[j]
                row[j] = 0
    return linalg.solve_triangular(R[:, :p], R[:, p])


def gram_schmidt(A, b):
    """The modified form, with b as one more column."""
    V, p = np.column_stack([A, b]), A.shape[1]
    R = np.zeros((p, p + 1), A.dtype)
    for j in range(p):
        q = V[:, j] / np.linalg.norm(V[:, j])
        R[j, j:] = q @ V[:, j:]
        V[:, j:] -= np.outer(q, R[j, j:])
    return linalg.solve_triangular(R[:, :p], R[:, p])


def svd(A, b):
    return np.linalg.lstsq(A, b)[0] if A.dtype == float else linalg.lstsq(A, b)[0]


def pivoted(A, b):
    return linalg.lstsq(A, b, cond=np.finfo(A.dtype).eps * max(A.shape), lapack_driver="gelsy")[0]


def pseudoinverse(A, b):
    return linalg.pinv(A) @ b


def equilibrated(A, b):
    norms = np.linalg.norm(A, axis=0)
    norms[norms == 0] = 1
    return svd(A / norms, b) / norms


def normal_equations(A, b):
    return linalg.lu_solve(linalg.lu_factor(A.T @ A), A.T @ b)


def inverse(A, b):
    return np.linalg.inv(A.T @ A) @ (A.T @ b)


def ridge(A, b):
    return svd(np.vstack([A, 1e-6 * np.eye(A.shape[1])]), np.append(b, np.zeros(A.shape[1])))


def unfinished_descent(A, b):
    coef = np.zeros(A.shape[1])
    for _ in range(2000):
        coef += A.T @ (b - A @ coef) / np.sum(A**2)
    return coef


def columns_alone(A, b):
    return A.T @ b / np.sum(A**2, axis=0)


def linear(solve=svd, centre=False, dtype=float, fault=""):
    def answer(request):
        if request["model"] != "linear":
            return {"unsupported": "least squares only"}
        X, y, new = (np.array(request[key], dtype) for key in ("X", "y", "predict"))
        w = np.array(request["weights"] or np.ones(len(y)), dtype)
        ones = request["params"]["intercept"] or fault == "always fits an intercept"
        match fault:
            case "ignores weights":
                w = np.ones(len(y))
            case "squares weights":
                w = w**2
            case "inverts weights":
                w = np.divide(1, w, out=np.zeros(len(w)), where=w > 0)
            case "takes weight zero for one":
                w = np.where(w == 0, 1, w)
            case "rounds weights up":
                w = np.ceil(w)
            case "floors tiny weights":
                w = np.where(w > 0, np.maximum(w, 1e-6), 0)
            case "drops the last row":
                X, y, w = X[:-1], y[:-1], w[:-1]
            case "reads 256 rows at most":
                X, y, w = X[:256], y[:256], w[:256]
            case "drops repeated rows":
                kept = np.unique(np.column_stack([X, y]), axis=0, return_index=True)[1]
                X, y, w = X[kept], y[kept], w[kept]
            case "holds y in float32":
                y = y.astype(np.float32).astype(float)
        root = np.sqrt(w)
        b = y if fault == "weights X but not y" else root * y
        if (centre and ones) or fault == "centres without an intercept":
            shares = None if fault == "centres without weights" else w
            middle, level = np.average(X, 0, shares), np.average(y, 0, shares)
            coef = solve(root[:, None] * (X - middle), root * (y - level))
            intercept = (level - middle @ coef * (fault != "intercept is the mean")) * ones
        else:
            coef = solve(root[:, None] * np.column_stack([X, *[np.ones_like(y)] * ones]), b)
            coef, intercept = (coef[:-1], coef[-1]) if ones else (coef, 0.0)
        match fault:
            case "rounds to ten decimals":
                coef, intercept = np.round(coef, 10), np.round(intercept, 10)
            case "zeroes small coefficients":
                coef = np.where(abs(coef) < 1e-8, 0, coef)
            case "reverses coefficients":
                coef = coef[::-1]
        predictions = new @ coef + intercept * (fault != "predicts without the intercept")
        if fault == "clips predictions":
            predictions = predictions.clip(y.min(), y.max())
        return {"coef": coef, "intercept": intercept, "predictions": predictions}

    return answer


def simple_regression(request):
    """One feature, an intercept, no weights and predictions alone."""
    if request["model"] != "linear" or len(request["X"][0]) > 1 or request["weights"]:
        return {"unsupported": "one feature only"}
    if not request["params"]["intercept"]:
        return {"unsupported": "always has an intercept"}
    x, y = [row[0] for row in request["X"]], request["y"]
    mx, my = sum(x) / len(x), sum(y) / len(y)
    slope = sum((a - mx) * (b - my) for a, b in zip(x, y, strict=True))
    slope /= math.fsum((a - mx) ** 2 for a in x)
    return {"predictions": [my + slope * (row[0] - mx) for row in request["predict"]]}


def sgd(dtype=float, fault=""):
    def answer(request):
        if request["model"] != "sgd":
            return {"unsupported": "SGD only"}
        params = request["params"]
        X, y, new = (np.array(request[key], dtype) for key in ("X", "y", "predict"))
        coef, level = np.array(params["start"]["coef"], dtype), dtype(params["start"]["intercept"])
        if fault == "starts from zero":
            coef, level = 0 * coef, 0.0
        iterates = []
        for t, i in enumerate(params["rows"]):
            i = t % len(y) if fault == "takes rows in turn" else i
            step = dtype(params["step"]) * (2 if fault == "doubles the step" else 1)
            step /= 1 + 1e-4 * t * (fault == "decays the step")
            move = step * (y[i] - level - X[i] @ coef)
            coef = coef * (1 - 1e-8 * (fault == "shrinks the coefficients")) + move * X[i]
            if fault == "updates the intercept from the new coefficients":
                move = step * (y[i] - level - X[i] @ coef)
            level = level + move * params["intercept"]
            iterates.append({"coef": coef, "intercept": level})
        return {"iterates": iterates, **iterates[-1], "predictions": new @ coef + level}

    return answer


STABLE = (householder, givens, gram_schmidt, svd, pivoted, pseudoinverse, equilibrated)

SOUND = {
    **{solve.__name__: linear(solve) for solve in STABLE},
    "centred householder": linear(householder, centre=True),
    "centred svd": linear(svd, centre=True),
    "simple regression": simple_regression,
    "sgd": sgd(),
}

SOUND_IN_FLOAT32 = {
    **{f"{solve.__name__}, float32": linear(solve, dtype=np.float32) for solve in STABLE},
    "centred svd, float32": linear(svd, centre=True, dtype=np.float32),
    "sgd, float32": sgd(np.float32),
}

UNSTABLE = {
    "normal equations": linear(normal_equations),
    "centred normal equations": linear(normal_equations, centre=True),
    "explicit inverse": linear(inverse),
}

FAULTY = {
    "hidden ridge of 1e-12": linear(ridge),
    "unfinished descent": linear(unfinished_descent),
    "fits each column alone": linear(columns_alone, centre=True),
    "cuts the rank at 1e-3": linear(lambda A, b: np.linalg.lstsq(A, b, rcond=1e-3)[0]),
    "solves in float32": linear(dtype=np.float32),
    "centres without weights": linear(centre=True, fault="centres without weights"),
    "intercept is the mean": linear(centre=True, fault="intercept is the mean"),
    **{
        fault: linear(fault=fault)
        for fault in (
            "always fits an intercept",
            "centres without an intercept",
            "ignores weights",
            "squares weights",
            "inverts weights",
            "takes weight zero for one",
            "rounds weights up",
            "floors tiny weights",
            "weights X but not y",
            "drops the last row",
            "reads 256 rows at most",
            "drops repeated rows",
            "holds y in float32",
            "rounds to ten decimals",
            "zeroes small coefficients",
            "reverses coefficients",
            "predicts without the intercept",
            "clips predictions",
        )
    },
    **{
        f"sgd {fault}": sgd(fault=fault)
        for fault in (
            "starts from zero",
            "takes rows in turn",
            "doubles the step",
            "decays the step",
            "shrinks the coefficients",
            "updates the intercept from the new coefficients",
        )
    },
}
