"""Faults that show only past some size, or where two options meet.

Each is a sound subject that, where a condition holds, answers a slightly different request.
"""

import numpy as np

from reference.oracle.adapter import answer


def rows(request):
    return len(request["y"])


def columns(request):
    return len(request["X"][0])


def param(name):
    return lambda request: request["params"].get(name)


def having(request, **params):
    return request | {"params": request["params"] | params}


def unweighted(request):
    return request | {"weights": request["weights"] and [float(w > 0) for w in request["weights"]]}


def without_remainder(block):
    def change(request):
        weights, kept = request["weights"] or [1.0] * rows(request), rows(request) // block * block
        return request | {"weights": weights[:kept] + [0.0] * (rows(request) - kept)}

    return change


def with_X(change):
    return lambda request: request | {"X": change(np.array(request["X"], float)).tolist()}


def binned(X):
    ranks = X.argsort(0).argsort(0) * 256 // len(X) * len(X) // 256
    return np.take_along_axis(np.sort(X, 0), ranks, 0)


def blind_from(count):
    return with_X(lambda X: X * (np.arange(X.shape[1]) < count))


def clusters(change):
    return lambda request: having(request, clusters=[*map(change, request["params"]["clusters"])])


def always(request):
    return True


FAULTS = {
    # fault: the model, where it strikes, and what is answered instead
    "loses a remainder past 4096 rows": ("linear", lambda r: rows(r) > 4096, without_remainder(64)),
    "loses a remainder past 512 rows": ("linear", lambda r: rows(r) > 512, without_remainder(64)),
    "float32 past 1000 rows": (
        "ridge",
        lambda r: rows(r) > 1000,
        with_X(lambda X: X.astype("f4").astype(float)),
    ),
    "a ridge past 64 columns": (
        "linear",
        lambda r: 64 < columns(r) < rows(r),
        lambda r: having(r, ridge=1e-6) | {"model": "ridge"},
    ),
    "no weights in the dual ridge": ("ridge", lambda r: columns(r) > rows(r), unweighted),
    "no weights in a ridge through the origin": (
        "ridge",
        lambda r: not r["params"]["intercept"],
        unweighted,
    ),
    "no weights under HC3 on many rows": (
        "robust_linear",
        lambda r: r["params"]["errors"] == "HC3" and rows(r) > 1000,
        unweighted,
    ),
    "at most 16 lags": (
        "robust_linear",
        param("lags"),
        lambda r: having(r, lags=min(16, r["params"]["lags"])),
    ),
    "clusters in a byte": ("robust_linear", param("clusters"), clusters(lambda c: c % 251)),
    "clusters lose their sign": ("robust_linear", param("clusters"), clusters(abs)),
    "forgets streams past the eighth": (
        "streaming_linear",
        always,
        lambda r: having(r, streams=r["params"]["streams"][:8]),
    ),
    "a row's index in ten bits": (
        "sgd",
        always,
        lambda r: having(r, rows=[i % 1024 for i in r["params"]["rows"]]),
    ),
    "bins past 2048 rows": ("regression_tree", lambda r: rows(r) > 2048, with_X(binned)),
    "sees 64 features": ("classification_tree", lambda r: columns(r) > 64, blind_from(64)),
    "classes in seven bits": (
        "classification_tree",
        lambda r: len({*r["y"]}) > 128,
        lambda r: r | {"y": [c if c < 128 or c == max(r["y"]) else c - 128 for c in r["y"]]},
    ),
    "levels in five bits": (
        "nominal_regression_tree",
        lambda r: columns(r) < 4,
        lambda r: with_X(lambda X: np.column_stack([X[:, :-1], X[:, -1] % 32]))(r),
    ),
    "a hidden depth of 64": (
        "regression_tree",
        lambda r: r["params"]["max_depth"] is None,
        lambda r: having(r, max_depth=64),
    ),
    "no weights under entropy with a least leaf": (
        "classification_tree",
        lambda r: r["params"]["criterion"] == "entropy" and r["params"]["min_samples_leaf"] > 1,
        unweighted,
    ),
    "no weights beside surrogates": ("surrogate_regression_tree", always, unweighted),
    "no costs under a least leaf": (
        "cost_classification_tree",
        lambda r: r["params"]["min_samples_leaf"] > 1,
        lambda r: having(r, costs=None),
    ),
}


def lurking(fault):
    model, strikes, change = FAULTS[fault]

    def subject(request):
        if request["model"] != model:
            return {"unsupported": "another model"}
        return answer(change(request) if strikes(request) else request)

    return subject
