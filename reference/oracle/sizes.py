"""Shrinking a large failure by bisection, and telling whether a size is its cause."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from msgspec.structs import replace

from reference.oracle.cases.draws import ranks
from reference.oracle.protocol import Request
from reference.oracle.shrink import with_columns, with_rows


class Size(NamedTuple):
    """Something that a request has a number of."""

    words: str  # for a number of them
    few: int  # Any fault may need so many, so that no more are blamed.
    count: Callable[[Request], int]
    cut: Callable[[Request, int], Iterable[Request | None]]  # the same problem with fewer


def _ends(count: int, kept: int) -> list[list[int]]:
    return [[*range(kept)], [*range(count - kept, count)]]


def _merged(values: list[float], count: int) -> list[float]:
    return [float(rank % count) for rank in ranks(values)]


def _levels(request: Request) -> list[float]:
    return [row[j] for j in request.params.nominal[-1:] for row in request.X]


def _fewer_levels(request: Request, count: int) -> Iterator[Request]:
    j = request.params.nominal[-1]
    pairs = zip(request.X, _merged(_levels(request), count), strict=True)
    X = [[*row[:j], level, *row[j + 1 :]] for row, level in pairs]
    yield replace(request, X=X, predict=X)


def _fewer_classes(request: Request, count: int) -> Iterator[Request | None]:
    yield with_rows(replace(request, y=_merged(request.y, count)), [*range(len(request.y))])


def _fewer_clusters(request: Request, count: int) -> Iterator[Request]:
    yield request.having(
        clusters=tuple(map(int, _merged([*(request.params.clusters or ())], count)))
    )


SIZES = (
    Size("{} lags", 4, lambda r: r.params.lags or 0, lambda r, k: [r.having(lags=k)]),
    Size(
        "{} steps",
        8,
        lambda r: len(r.params.rows),
        lambda r, k: [r.having(rows=r.params.rows[:k])],
    ),
    Size("{} clusters", 7, lambda r: len({*(r.params.clusters or ())}), _fewer_clusters),
    Size("{} classes", 7, lambda r: len({*r.y}) * r.classifies, _fewer_classes),
    Size("{} levels", 7, lambda r: len({*_levels(r)}), _fewer_levels),
    Size(
        "a depth of {}",
        4,
        lambda r: r.params.max_depth or 0,
        lambda r, k: [r.having(max_depth=k)],
    ),
    Size(
        "{} columns",
        7,
        lambda r: len(r.X[0]),
        lambda r, k: (with_columns(r, own) for own in _ends(len(r.X[0]), k)),
    ),
    Size(
        "{} rows",
        12,
        lambda r: len(r.X),
        lambda r, k: (with_rows(r, own) for own in _ends(len(r.X), k)),
    ),
    Size(
        "{} rows to predict",
        12,
        lambda r: len(r.predict) * (len(r.predict) != len(r.X)),
        lambda r, k: [replace(r, predict=r.predict[:k])],
    ),
)
"""Many classes or columns need many rows too, so the rows are blamed last."""


def bisected(
    request: Request, fails: Callable[[Request], bool], more: Callable[[], bool]
) -> Request:
    """The request with each size, the greatest first, at about the least that still fails.

    Code changes its method at a power of two or a round number, so the search tries those first.
    """
    for size in sorted(SIZES, key=lambda size: -size.count(request)):
        low, high = size.few - 1, size.count(request)
        start, guesses = request, [size.few, *(2**power + 1 for power in range(3, 18))]
        while high - low > 1 and high > size.few and more():
            count = next((k for k in guesses if low < k < high), (low + high) // 2)
            if found := next(filter(fails, filter(None, size.cut(start, count))), None):
                request, high = found, count
                guesses += [count - 1, count - 2] * (count in guesses[:16])
            else:
                low = count
    return request


def blamed(request: Request, passes: Callable[[Request], bool]) -> str:
    """The sizes of a failing request at which one fewer is right, in words."""
    found, least = [], 0
    for size in SIZES:
        count = size.count(request)
        fewer = (
            [*filter(None, size.cut(request, count - 1))] if count > max(size.few, least) else []
        )
        if fewer and all(map(passes, fewer)):
            found.append(f"right at {size.words.format(count - 1)}, wrong at {count}")
            least = 4 * count
    return "; ".join(found)
