"""Robust errors, intervals and diagnostics beside statsmodels: `python -m benchmarks.inference`.

Words on the command line choose the rows whose names contain one of them.
"""

import sys
from collections.abc import Iterator

import numpy as np
import statsmodels.api as sm

from benchmarks.harness import Work, against, header, row, seconds
from benchmarks.linear import normal
from reference.linear import fit_linear

ROWS, COLUMNS = 10**5, 20


def cases() -> Iterator[tuple[str, Work, Work, float | None]]:
    """A name, our work, the peer's, and the bound on their ratio. Both start from the rows."""
    X, y = normal(ROWS, COLUMNS)
    Z = sm.add_constant(X)
    for kind, bound in (("HC1", 3), ("HC3", None)):
        yield (
            kind,
            lambda kind=kind: fit_linear(X, y, errors=kind).summary(),  # type: ignore[misc]
            lambda kind=kind: sm.OLS(y, Z).fit(cov_type=kind).pvalues,  # type: ignore[misc]
            bound,
        )
    for count in (1_000, 20_000):
        groups = np.random.default_rng(1).integers(count, size=ROWS)
        yield (
            f"clustered, {count:,} clusters",
            lambda g=groups: fit_linear(X, y, errors="cluster", clusters=g).summary(),  # type: ignore[misc]
            lambda g=groups: sm.OLS(y, Z).fit(cov_type="cluster", cov_kwds={"groups": g}).pvalues,  # type: ignore[misc]
            3,
        )
    yield (
        "Newey–West, 10 lags",
        lambda: fit_linear(X, y, errors="HAC", lags=10).summary(),
        lambda: sm.OLS(y, Z).fit(cov_type="HAC", cov_kwds={"maxlags": 10}).pvalues,
        None,
    )
    yield (
        "intervals for every row",
        lambda: fit_linear(X, y).intervals(X),
        lambda: sm.OLS(y, Z).fit().get_prediction(Z).conf_int(),
        None,
    )
    yield (
        "influence of every row",
        lambda: fit_linear(X, y).influence(X, y),
        lambda: sm.OLS(y, Z).fit().get_influence().cooks_distance,
        None,
    )


def main(words: list[str]) -> None:
    header("10⁵ × 20", "exactfit", "statsmodels", "ratio")
    for name, ours, theirs, bound in cases():
        if not words or any(word in name for word in words):
            mine, peer = seconds(ours, theirs, budget=0, rounds=3 if bound else 1)
            row(name, f"{mine:.2f} s", f"{peer:.2f} s", against(mine / peer, bound))


if __name__ == "__main__":
    main(sys.argv[1:])
