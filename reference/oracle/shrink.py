"""From a failing request to a small one that fails in the same way."""

import math
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import takewhile
from typing import TypeVar

import msgspec
import numpy as np
from msgspec.structs import replace

from reference.oracle.cases.draws import ranks, rows
from reference.oracle.protocol import Params, Request

T = TypeVar("T")


def shrink(request: Request, fails: Callable[[Request], bool], more: Callable[[], bool]) -> Request:
    """A request that no move makes smaller while it `fails`, or the smallest before `more` ends."""

    def smaller(candidates: Iterator[Request]) -> Request | None:
        in_time = takewhile(lambda _: more(), candidates)
        return next((one for one in in_time if _size(one) < _size(request) and fails(one)), None)

    before = None
    while request is not before:
        before = request
        for move in (_fewer_options, _fewer_columns, _fewer_rows, _fewer_queries, _shorter):
            while found := smaller(move(request)):
                request = found
    return request


def _size(request: Request) -> tuple[int, int, int]:
    params = request.params
    limits = params.min_samples_split + params.min_samples_leaf + (params.lags or 0)
    return len(request.X), len(msgspec.json.encode(request)), limits


def _parts(items: Sequence[T]) -> Iterator[list[T]]:
    """The items less a half, then less a quarter, and so on down to one. Some always remain."""
    size = len(items)
    while size > 1:
        size = (size + 1) // 2
        for start in range(0, len(items), size):
            yield [*items[:start], *items[start + size :]]


def _fewer_options(request: Request) -> Iterator[Request]:
    params = request.params
    yield replace(request, weights=None)
    eased: list[dict[str, object]] = [
        {"min_samples_split": 2, "min_samples_leaf": 1},
        {"min_samples_split": max(2, params.min_samples_split - 1)},
        {"min_samples_leaf": params.min_samples_leaf // 2 + 1},
        {"lags": params.lags and params.lags - 1},
        {"clusters": params.clusters and tuple(ranks(params.clusters))},
        {"ridge": params.ridge and 1.0},
        {"streams": tuple(filter(None, (tuple(filter(None, own)) for own in params.streams)))},
    ]
    yield from (request.having(**changes) for changes in eased)
    yield from (request.having(rows=tuple(steps)) for steps in _parts(params.rows))


def with_columns(request: Request, kept: list[int]) -> Request:
    """The request with only these columns."""
    params = request.params
    X, predict, start = (
        [[row[j] for j in kept if row] for row in matrix]
        for matrix in (request.X, request.predict, [params.start.coef])
    )
    nominal = tuple(kept.index(j) for j in params.nominal if j in kept)
    fewer = replace(params, nominal=nominal, start=replace(params.start, coef=start[0]))
    return replace(request, X=X, predict=predict, params=fewer)


def with_rows(request: Request, kept: list[int]) -> Request | None:
    """The request with only these rows, unless that leaves no weight or no step."""
    X, y = [request.X[i] for i in kept], [request.y[i] for i in kept]
    weights = request.weights and [request.weights[i] for i in kept]
    params = _for_classes(_for_rows(request.params, kept), y)
    if (weights and not any(weights)) or (request.params.rows and not params.rows):
        return None
    own_rows = np.array_equal(request.predict, request.X, equal_nan=True)
    renamed = request.classifies and max(request.y) < len({*request.y})  # 0, 1, … stay so
    y = [*map(float, ranks(y))] if renamed else y
    predict = X if own_rows else request.predict
    return replace(request, X=X, y=y, weights=weights, params=params, predict=predict)


def _fewer_columns(request: Request) -> Iterator[Request]:
    return (with_columns(request, kept) for kept in _parts(range(len(request.X[0]))))


def _fewer_rows(request: Request) -> Iterator[Request]:
    """Rows go in runs of each feature's order too, since a tree's fault lives in one branch."""
    for column in [*rows(request.X)[:3], None]:
        order = sorted(range(len(request.X)), key=column.__getitem__ if column else int)
        yield from filter(None, (with_rows(request, sorted(part)) for part in _parts(order)))


def _for_rows(params: Params, kept: list[int]) -> Params:
    """The parameters that refer to rows, once only these rows are kept."""
    places = {row: place for place, row in enumerate(kept)}

    def renumbered(indices: Sequence[int]) -> tuple[int, ...]:
        return tuple(places[row] for row in indices if row in places)

    return replace(
        params,
        rows=renumbered(params.rows),
        clusters=params.clusters and tuple(params.clusters[row] for row in kept),
        streams=tuple(tuple(map(renumbered, stream)) for stream in params.streams),
    )


def _for_classes(params: Params, y: list[float]) -> Params:
    """The priors and costs of the classes that are left."""
    kept = [int(label) for label in sorted({*y})] if params.priors or params.costs else []
    priors, costs = params.priors, params.costs
    return replace(
        params,
        priors=priors and tuple(priors[k] / math.fsum(priors[j] for j in kept) for k in kept),
        costs=costs and tuple(tuple(costs[true][k] for k in kept) for true in kept),
    )


def _fewer_queries(request: Request) -> Iterator[Request]:
    yield replace(request, predict=request.X)
    for predict in _parts(request.predict):
        yield replace(request, predict=predict)
    if (depth := request.params.max_depth) is not None and depth > 1:
        yield from _fewer_rows(request.having(max_depth=depth - 1))


def _shorter(request: Request) -> Iterator[Request]:
    """Each vector becomes its ranks or loses digits; failing that, one number at a time does."""
    n, params = len(request.X), request.params
    columns = rows([*request.X, *request.predict])
    for j, column in enumerate(columns):
        for new in _simpler(column, n):
            X = rows([*columns[:j], new, *columns[j + 1 :]])
            yield replace(request, X=X[:n], predict=X[n:])
    if not request.classifies:
        yield from (replace(request, y=y) for y in _simpler(request.y, n))
    for weights in _simpler(request.weights or [], n):
        yield replace(request, weights=weights if all(weights) else [w + 1 for w in weights])
    if request.model == "sgd":
        for step, *start in _simpler(
            [params.step, params.start.intercept or 0, *params.start.coef], 0
        ):
            begin = replace(params.start, intercept=start[0], coef=start[1:])
            yield request.having(step=step, start=begin)


def _simpler(values: list[float], n_ranked: int) -> Iterator[list[float]]:
    """Ranks are taken among the first `n_ranked` values; the others keep their places between."""
    if not values:
        return
    if known := sorted({value for value in values[:n_ranked] if not math.isnan(value)}):
        yield [
            v if math.isnan(v) else bisect_left(known, v) - 0.5 * (v not in known) for v in values
        ]
    for digits in (1, 2, 3, 6):
        yield [*map(partial(_rounded, digits=digits), values)]
    for digits in (1, 3):
        for index, value in enumerate(values):
            yield [*values[:index], _rounded(value, digits), *values[index + 1 :]]


def _rounded(value: float, digits: int) -> float:
    short = float(f"{value:.{digits}g}")
    return short if math.isfinite(short) else value
