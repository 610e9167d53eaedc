"""Linear regression beside scikit-learn, statsmodels and NumPy: `python -m benchmarks.linear`."""

import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
import statsmodels.api as sm
from sklearn.linear_model import LinearRegression

from benchmarks.harness import against, header, peak_bytes, row, seconds
from reference.data.columns import Rationals, Table
from reference.exact.integers import FloatArray
from reference.linear import fit_linear

MEMORY_BOUND = 100e6
"""Bytes beyond the input, at a million rows."""


@dataclass(frozen=True)
class Case:
    name: str
    X: FloatArray
    y: FloatArray
    bound: float | None = None
    weights: FloatArray | None = None
    exact: tuple[Table, Rationals] | None = None
    """What we are given in place of the peers' floats."""


def normal(rows: int, columns: int) -> tuple[FloatArray, FloatArray]:
    generator = np.random.default_rng(0)
    X = generator.standard_normal((rows, columns))
    return X, X @ generator.standard_normal(columns) + generator.standard_normal(rows)


def in_thousandths(values: FloatArray) -> Rationals:
    """A column as the reader makes it from a file with three decimals."""
    return Rationals(np.rint(values * 1000).astype(np.int64), 1000, np.zeros(len(values), bool))


def cases() -> Iterator[Case]:
    yield Case("10³ × 10", *normal(10**3, 10), 2)
    yield Case("10⁵ × 20", *normal(10**5, 20), 1.2)
    X, y = normal(10**6, 20)
    yield Case("10⁶ × 20", X, y, 1)
    cells = np.arange(5) * 200_003, np.arange(5) * 4
    X[cells] = 1e-250
    yield Case("10⁶ × 20, five cells 1e-250", X, y, 2)
    X, y = normal(10**5, 100)
    yield Case("10⁵ × 100", X, y, 1.5)
    X[:, -1] = X[:, 0]
    yield Case("10⁵ × 100, a repeated column", X, y)
    X, y = normal(10**5, 20)
    yield Case("10⁵ × 20, weighted", X, y, weights=np.random.default_rng(1).random(len(y)))
    table = Table(tuple(map(in_thousandths, X.T)), tuple(f"x{j}" for j in range(20)), len(y))
    yield Case("10⁵ × 20, decimals", X.round(3), y.round(3), exact=(table, in_thousandths(y)))
    yield Case("10⁴ × 500", *normal(10**4, 500))
    yield Case("50 × 500", *normal(50, 500))


def fits(case: Case) -> list[Callable[[], object]]:
    """Ours, scikit-learn's, statsmodels' and NumPy's. The last two are given their ones."""
    X, y, weights = case.X, case.y, case.weights
    ones = sm.add_constant(X)
    roots = None if weights is None else np.sqrt(weights)
    return [
        partial(fit_linear, *(case.exact or (X, y)), weights),
        lambda: LinearRegression().fit(X, y, weights),
        lambda: (sm.OLS(y, ones) if weights is None else sm.WLS(y, ones, weights)).fit(),
        lambda: np.linalg.lstsq(
            *((ones, y) if roots is None else (ones * roots[:, None], y * roots))
        ),
    ]


def main() -> None:
    warnings.filterwarnings("ignore", "The design matrix is rank-deficient")
    header("fit", "scikit-learn", "exactfit", "statsmodels", "lstsq", "predict, over our fit")
    for case in cases():
        ours, theirs, *others = fits(case)
        predict = fit_linear(*(case.exact or (case.X, case.y)), case.weights).predict
        rows = case.exact[0] if case.exact else case.X
        fit, base, predicted = seconds(ours, theirs, partial(predict, rows), budget=2)
        peers = (against(peer / base, None) for peer in seconds(*others, budget=0.5, rounds=2))
        bound = None if case.bound is None else 1
        ratios = against(fit / base, case.bound), *peers, against(predicted / fit, bound)
        row(case.name, f"{base * 1e3:.3g} ms", *ratios)

    header("fit and summary", "statsmodels", "exactfit")
    X, y = normal(10**5, 100)
    ones = sm.add_constant(X)
    table, base = seconds(
        lambda: str(fit_linear(X, y).summary()), lambda: str(sm.OLS(y, ones).fit().summary())
    )
    row("10⁵ × 100", f"{base * 1e3:.3g} ms", against(table / base, 2))

    header("memory beyond the input", "scikit-learn", "exactfit")
    X, y = normal(10**6, 20)
    used, peer = (peak_bytes(work) for work in fits(Case("", X, y))[:2])
    verdict = "at most" if used <= MEMORY_BOUND else "MISSES"
    row(
        "10⁶ × 20",
        f"{peer / 1e6:.0f} MB",
        f"{used / 1e6:.0f} MB ({verdict} {MEMORY_BOUND / 1e6:.0f} MB)",
    )


if __name__ == "__main__":
    main()
