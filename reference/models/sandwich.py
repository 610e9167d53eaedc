"""Robust standard errors in a model file: the meat of the sandwich, and a bound on its error."""

from typing import Literal

from reference.data.stored import MAX_NUMBER, Count, Ratio, Record, ratio, require
from reference.linear import LinearFit, Sandwich


class StoredSandwich(Record):
    kind: Literal["HC0", "HC1", "HC2", "HC3", "cluster", "HAC"]
    meat: list[list[Ratio]]
    """Its lower triangle, over the active columns that are not absorbed."""
    error: Ratio
    lags: Count = 0
    clusters: Count = 0
    absorbs_levels: bool = False
    nested_levels: Count = 0
    """So many were left out of the small-sample factor, which the meat includes."""
    outdated: bool = False


def store_sandwich(sandwich: Sandwich | None) -> StoredSandwich | None:
    if sandwich is None or sandwich.kind == "classical":
        return None
    meat = [[str(entry) for entry in row[: i + 1]] for i, row in enumerate(sandwich.meat)]
    require(
        all(len(entry) <= MAX_NUMBER for row in meat for entry in row),
        f"the exact robust covariance is past the limit of {MAX_NUMBER:,} digits for a number",
    )
    return StoredSandwich(
        sandwich.kind,
        meat,
        str(sandwich.error),
        sandwich.lags,
        sandwich.n_clusters,
        sandwich.absorbs_levels,
        sandwich.n_nested,
        sandwich.is_outdated,
    )


def restore_sandwich(stored: StoredSandwich | None, fit: LinearFit) -> Sandwich | None:
    """The robust errors that were stored beside a fit, if any."""
    if stored is None:
        return None
    size, error = len(stored.meat), ratio(stored.error)
    require([*map(len, stored.meat)] == [*range(1, size + 1)], "the meat is not a triangle")
    lower = [[*map(ratio, row)] for row in stored.meat]
    meat = tuple(tuple(lower[max(i, j)][min(i, j)] for j in range(size)) for i in range(size))
    clusters = range(2, fit.n_rows + 1) if stored.kind == "cluster" else [0]
    require(
        stored.clusters in clusters
        and stored.nested_levels <= (max(fit.rank - 1, 0) if stored.clusters else 0)
        and error >= 0
        and not fit.ridge
        and all(meat[i][i] >= 0 for i in range(size))
        and all(meat[i][j] ** 2 <= meat[i][i] * meat[j][j] for i in range(size) for j in range(i)),
        "no rows could have these robust errors",
    )
    return Sandwich(
        stored.kind,
        stored.lags,
        stored.clusters,
        meat,
        error,
        stored.absorbs_levels,
        stored.nested_levels,
        stored.outdated,
    )
