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
from reference.linear import LinearFit, fit_linear

MEMORY_BOUND = 100
"""Megabytes beyond the input, at a million rows."""


@dataclass(frozen=True)
class Case:
    name: str
    X: FloatArray
    y: FloatArray
    bound: float | None = None
    weights: FloatArray | None = None
    exact: tuple[Table, Rationals] | None = None
    """What we are given in place of the peers' floats."""

    def fit(self) -> LinearFit:
        X, y = self.exact or (self.X, self.y)
        return fit_linear(X, y, self.weights)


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
        case.fit,
        lambda: LinearRegression().fit(X, y, weights),
        lambda: (sm.OLS(y, ones) if weights is None else sm.WLS(y, ones, weights)).fit(),
        lambda: np.linalg.lstsq(
            *((ones, y) if roots is None else (ones * roots[:, None], y * roots))
        ),
    ]


def fit_table() -> None:
    header("fit", "scikit-learn", "exactfit", "statsmodels", "lstsq", "predict, over our fit")
    for case in cases():
        ours, theirs, *others = fits(case)
        predict = case.fit().predict
        rows = case.exact[0] if case.exact else case.X
        fit, base, predicted = seconds(ours, theirs, partial(predict, rows), budget=2)
        peers = (against(peer / base, None) for peer in seconds(*others, budget=0.5, rounds=2))
        bound = None if case.bound is None else 1
        ratios = against(fit / base, case.bound), *peers, against(predicted / fit, bound)
        row(case.name, f"{base * 1e3:,.1f} ms", *ratios)


def summary_table() -> None:
    header("fit and summary", "statsmodels", "exactfit")
    X, y = normal(10**5, 100)
    ones = sm.add_constant(X)
    table, base = seconds(
        lambda: str(fit_linear(X, y).summary()), lambda: str(sm.OLS(y, ones).fit().summary())
    )
    row("10⁵ × 100", f"{base * 1e3:,.1f} ms", against(table / base, 2))


def memory_table() -> None:
    header("memory beyond the input", "scikit-learn", "exactfit")
    used, peer = (peak_bytes(work) / 1e6 for work in fits(Case("", *normal(10**6, 20)))[:2])
    verdict = "at most" if used <= MEMORY_BOUND else "MISSES"
    row("10⁶ × 20", f"{peer:.0f} MB", f"{used:.0f} MB ({verdict} {MEMORY_BOUND} MB)")


def growth_table() -> None:
    header("ten times the rows", "from", "time", "memory")
    X, y = normal(10**6, 10)
    fit = fit_linear(X, y)
    scattered = X[:20_000] * 10.0 ** np.random.default_rng(1).integers(-300, 300, (20_000, 10))
    works: list[tuple[str, int, Callable[[int], object]]] = [
        ("plain", 10**5, lambda n: fit_linear(X[:n], y[:n])),
        ("weighted", 10**5, lambda n: fit_linear(X[:n], y[:n], abs(y[:n]))),
        ("degree 3", 10**4, lambda n: fit_linear(X[:n], y[:n], degree=3)),
        ("cells from 1e-300 to 1e300", 2_000, lambda n: fit_linear(scattered[:n], y[:n])),
        ("predict", 10**5, lambda n: fit.predict(X[:n])),
    ]
    for name, rows, work in works:
        pair = partial(work, rows), partial(work, 10 * rows)
        (short, long), (small, large) = seconds(*pair, budget=1, rounds=2), map(peak_bytes, pair)
        row(name, f"{rows:,} × 10", against(long / short, 15), against(large / small, 10))


if __name__ == "__main__":
    warnings.filterwarnings("ignore", "The design matrix is rank-deficient")
    fit_table()
    summary_table()
    memory_table()
    growth_table()
