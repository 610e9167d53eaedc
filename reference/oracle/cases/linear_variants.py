"""Cases for a fit's statistics, and for ridge, robust errors and streaming fits."""

from collections.abc import Sequence
from functools import partial
from itertools import count, islice

from msgspec.structs import replace

from reference.linear.statistics.covariance import Errors
from reference.oracle.cases import linear
from reference.oracle.cases.draws import SeededDraws, rows
from reference.oracle.cases.linear import Recipe, Recipes, fractional, independent, with_target
from reference.oracle.protocol import Message, Model, Request

_LINE = partial(independent, n=12, scales=[2])
_PLANE = partial(independent, n=20, scales=[1, 3])
_WEIGHTED = partial(_PLANE, weights=fractional)
_THROUGH_ORIGIN = partial(_PLANE, intercept=False)
_FAR_OFFSET = partial(independent, n=12, scales=[1], offset=1e6)
_TIMESTAMPS = partial(independent, n=12, scales=[1e3], offset=1.7e9)


def _spanning(draws: SeededDraws) -> Request:
    """No intercept, but indicators that add up to one. Libraries differ on R² here."""
    codes = draws.codes(15, 2)
    X = rows([codes, [1 - code for code in codes], draws.uniform(15)])
    return with_target(draws, X, intercept=False)


def _ridge(base: Recipe, penalty: float) -> Recipe:
    return lambda draws: base(draws).having(ridge=penalty)


def _robust(base: Recipe, errors: Errors, draws: SeededDraws) -> Request:
    """Clusters are of unequal sizes, and their rows are not together."""
    request = base(draws)
    clusters = tuple(min(int(code), 4) for code in draws.codes(len(request.y), 6))
    options: dict[Errors, Message] = {"cluster": {"clusters": clusters}, "HAC": {"lags": 3}}
    return request.having(errors=errors, **options.get(errors, {}))


def _streaming(base: Recipe, sizes: Sequence[Sequence[int]], draws: SeededDraws) -> Request:
    """`sizes` has each stream's batch sizes. The rows are sorted, so the batches' means differ."""
    request, indices = base(draws), count()
    order = sorted(range(len(request.y)), key=request.X.__getitem__)
    streams = tuple(tuple(tuple(islice(indices, size)) for size in own) for own in sizes)
    return replace(
        request,
        X=[request.X[row] for row in order],
        y=[request.y[row] for row in order],
        weights=request.weights and [request.weights[row] for row in order],
        params=replace(request.params, streams=streams),
    )


ORDINARY: dict[Model, Recipes] = {
    "linear": {
        "line-noisy": partial(independent, n=9, scales=[1], noise=20),
        "noisy": partial(_PLANE, noise=20),
        "constant-in-span": _spanning,
    },
    "ridge": {
        "line": _ridge(_LINE, 3),
        "line-no-intercept": _ridge(partial(_LINE, intercept=False), 3),
        "plane": _ridge(_PLANE, 2.5),
        "light": _ridge(_PLANE, 1e-6),
        "heavy": _ridge(_PLANE, 1e4),
        "no-intercept": _ridge(_THROUGH_ORIGIN, 0.3),
        "weights": _ridge(_WEIGHTED, 6),
        "weights-zero": _ridge(partial(linear.zero_weights, wild=100.0), 3),
        "repeated-column": _ridge(
            partial(linear.dependent, last=lambda a, b: a, weighted=False), 3
        ),
        "more-columns-than-rows": _ridge(partial(linear.wide, n=3, p=5), 0.3),
    },
    "robust_linear": {
        f"{errors}{suffix}": partial(_robust, base, errors)
        for errors in ("HC0", "HC1", "HC2", "HC3", "cluster", "HAC")
        for suffix, base in (
            ("", _PLANE),
            ("-weights", _WEIGHTED),
            ("-no-intercept", _THROUGH_ORIGIN),
        )
    },
    "streaming_linear": {
        "line-row-by-row": partial(_streaming, _LINE, [[1] * 12]),
        "line-merged": partial(_streaming, _LINE, [[4], [8]]),
        "line-no-intercept": partial(_streaming, partial(_LINE, intercept=False), [[2, 3], [7]]),
        "batches": partial(_streaming, _PLANE, [[1, 6, 2, 11]]),
        "merged": partial(_streaming, _PLANE, [[3, 4], [1], [5, 7]]),
        "weights-batches": partial(_streaming, _WEIGHTED, [[7, 2, 11]]),
        "weights-merged": partial(_streaming, _WEIGHTED, [[3, 4], [1], [5, 7]]),
    },
}


HARD: dict[Model, Recipes] = {
    "linear": {
        "line-offset-million": _FAR_OFFSET,
        "offset-columns": partial(independent, n=20, scales=[1, 3], offset=1e5),
    },
    "ridge": {
        "line-far-offset": _ridge(_FAR_OFFSET, 3),
        "nearly-dependent": _ridge(partial(linear.correlated, distance=1e-9, noise=0.1), 1e-8),
        "no-penalty": _ridge(_PLANE, 0),
    },
    "robust_linear": {
        "HC1-far-offset": partial(_robust, _FAR_OFFSET, "HC1"),
        "HC3-few-rows": partial(_robust, partial(independent, n=5, scales=[1, 2]), "HC3"),
    },
    "streaming_linear": {
        "line-timestamps": partial(_streaming, _TIMESTAMPS, [[1] * 12]),
        "line-timestamps-merged": partial(_streaming, _TIMESTAMPS, [[2, 3], [7]]),
        "line-empty-streams": partial(_streaming, _LINE, [[], [], [5], [], [0, 7]]),
    },
}
