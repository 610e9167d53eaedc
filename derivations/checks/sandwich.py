"""Robust covariances, held to the derived sandwich with Ω written out entry by entry."""

from collections.abc import Callable, Mapping
from fractions import Fraction
from itertools import product
from typing import Any

from derivations.checks.datasets import Dataset
from derivations.checks.inference import WeightedFit
from derivations.proof.errors import Inapplicable, require_equal
from derivations.proof.evaluate import Formula, MatrixFormula, as_matrix, nearest_float

_LAGS = 2


def windows_give(weight: Formula) -> None:
    for rows, lags in product(range(1, 9), range(9)):
        windows = [range(start, start + lags + 1) for start in range(-lags, rows)]
        for i, j in product(range(rows), repeat=2):
            shared = Fraction(sum(i in window and j in window for window in windows), lags + 1)
            expected = weight(abs(i - j), lags) if abs(i - j) <= lags else 0
            require_equal(f"the weight of rows {i} and {j} with {lags} lags", shared, expected)


def covariances_are_derived(
    covariance: MatrixFormula,
    variances: Mapping[str, Formula],
    cluster_factor: Formula,
    lag_weight: Formula,
    data: Dataset,
) -> str:
    """`covariance` takes the inverse and the meat. A variance takes a residual, its h, n and p."""
    own = WeightedFit(data, n_rows=24)
    n, p, e, h = own.n, own.p, own.residuals, own.leverages
    if 1 in h:
        raise Inapplicable("a row has a leverage of 1")
    clusters, factor = [i // 2 for i in range(n)], cluster_factor((n + 1) // 2, n, p)

    def require_sandwich(omega: Callable[[int, int], Fraction | int], **options: Any) -> None:
        middle = as_matrix([[omega(i, j) for j in range(n)] for i in range(n)])
        derived = covariance(own.G, own.X.transpose() * own.W * middle * own.W * own.X)
        found = [*own.fit(weights=own.weights, **options).covariance().flat]
        require_equal(f"the {options['errors']} covariance", found, [*map(nearest_float, derived)])

    for kind, variance in variances.items():
        require_sandwich(lambda i, j: i == j and variance(e[i], h[i], n, p), errors=kind)  # noqa: B023
    require_sandwich(
        lambda i, j: clusters[i] == clusters[j] and factor * e[i] * e[j],
        errors="cluster",
        clusters=clusters,
        nested_levels="count",
    )
    require_sandwich(
        lambda i, j: abs(i - j) <= _LAGS and lag_weight(abs(i - j), _LAGS) * e[i] * e[j],
        errors="HAC",
        lags=_LAGS,
    )
    return own.extent
