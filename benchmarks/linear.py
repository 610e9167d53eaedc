"""Linear regression beside scikit-learn, statsmodels and NumPy: `python -m benchmarks.linear`.

Words on the command line choose the rows whose names contain one of them.
"""

import sys
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import statsmodels.api as sm
import statsmodels.formula.api as smf
from sklearn.linear_model import LinearRegression, Ridge

from benchmarks.harness import Work, against, header, peak_bytes, row, seconds
from reference.data.columns import Rationals, Table
from reference.exact.integers import FloatArray
from reference.linear import CollinearityWarning, LinearFit, fit_formula, fit_linear
from reference.models import save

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


def wanted(name: str) -> bool:
    return not sys.argv[1:] or any(word in name for word in sys.argv[1:])


def normal(rows: int, columns: int) -> tuple[FloatArray, FloatArray]:
    generator = np.random.default_rng(0)
    X = generator.standard_normal((rows, columns))
    return X, X @ generator.standard_normal(columns) + generator.standard_normal(rows)


def with_levels(rows: int, levels: int, columns: int) -> tuple[pd.DataFrame, FloatArray]:
    """Normal columns and a nominal one, "g", in which every level has a row and an effect."""
    X, y = normal(rows, columns)
    codes = np.random.default_rng(1).permutation(rows) % levels
    return pd.DataFrame(X).add_prefix("x").assign(g=pd.Categorical(codes)), y + np.sin(codes)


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
    yield Case("10⁵ × 20, weighted", X, y, 2, weights=np.random.default_rng(1).random(len(y)))
    yield Case("10⁵ × 20, floats of three decimals", X.round(3), y.round(3))
    table = Table(tuple(map(in_thousandths, X.T)), tuple(f"x{j}" for j in range(20)), len(y))
    yield Case("10⁵ × 20, decimals", X.round(3), y.round(3), exact=(table, in_thousandths(y)))
    yield Case("10⁴ × 500", *normal(10**4, 500), 3)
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
    for case in filter(lambda case: wanted(case.name), cases()):
        ours, theirs, *others = fits(case)
        predict = case.fit().predict
        rows = case.exact[0] if case.exact else case.X
        fit, base, predicted = seconds(ours, theirs, partial(predict, rows), budget=2)
        peers = (against(peer / base, None) for peer in seconds(*others, budget=0.5, rounds=2))
        bound = None if case.bound is None else 1
        ratios = against(fit / base, case.bound), *peers, against(predicted / fit, bound)
        row(case.name, f"{base * 1e3:,.1f} ms", *ratios)


Pair = tuple[Work, Work]


def summaries() -> Pair:
    X, y = normal(10**5, 100)
    ones = sm.add_constant(X)
    return lambda: str(fit_linear(X, y).summary()), lambda: str(sm.OLS(y, ones).fit().summary())


def summaries_with_levels() -> Pair:
    X, y = with_levels(10**4, 1_000, 3)
    ones = sm.add_constant(pd.get_dummies(X, drop_first=True, dtype=float))
    return lambda: str(fit_linear(X, y).summary()), lambda: str(sm.OLS(y, ones).fit().summary())


def repeated_row() -> Pair:
    X, y = normal(100, 500)
    repeated = np.vstack([X[:-1], X[:1]])
    return partial(fit_linear, repeated, y), partial(fit_linear, X, y)


def exact_zeros() -> Pair:
    X, _ = with_levels(10**4, 800, 0)
    y = np.random.default_rng(2).random(len(X)) < 0.1
    return partial(fit_linear(X, y).predict, X), partial(fit_linear, X, y)


def ridges() -> Pair:
    X, y = normal(10**5, 20)
    return partial(fit_linear, X, y, ridge=1), lambda: Ridge().fit(X, y)


def fixed_effects() -> Pair:
    """pyfixest gives the five slopes with their errors. Ours has each level's coefficient too."""
    X, y = with_levels(10**6, 10_000, 5)
    feols, frame = import_module("pyfixest").feols, X.assign(y=y)
    formula = f"y ~ {' + '.join(X.columns[:-1])} | g"
    return partial(fit_linear, X, y), partial(feols, formula, frame, vcov="iid")


def formulas(ours: str, theirs: str) -> Pair:
    frame = pd.DataFrame(np.random.default_rng(0).lognormal(3, 0.3, (10**5, 3)), columns=[*"xzy"])
    return lambda: fit_formula(ours, frame).summary(), lambda: smf.ols(theirs, frame).fit().pvalues


FORMULAS = {
    "y ~ poly(x, 3) + z": "y ~ x + I(x**2) + I(x**3) + z",
    "y ~ ns(x, df=4) + z": "y ~ 0 + cr(x, df=5) + z",
    "log(y) ~ log(x) + log(z)": "np.log(y) ~ np.log(x) + np.log(z)",
    "y ~ x + offset(z)": "I(y - z) ~ x",
}

PAIRS: list[tuple[str, str, Callable[[], Pair], float | None]] = [
    ("10⁵ × 100, fit and summary", "statsmodels", summaries, 2),
    ("10⁴ rows, 1,000 levels, fit and summary", "statsmodels", summaries_with_levels, 1),
    ("100 × 500, a repeated row", "our fit without it", repeated_row, 2),
    ("predict, 800 levels, exact zeros", "our fit", exact_zeros, 1),
    ("10⁵ × 20, ridge", "scikit-learn", ridges, None),
    ("10⁶ rows, 10,000 levels", "pyfixest", fixed_effects, None),
    *((f"10⁵ rows, {f}", "statsmodels", partial(formulas, f, g), 8) for f, g in FORMULAS.items()),
]


def pair_table() -> None:
    header("work", "over", "its time", "exactfit")
    for name, peer, works, bound in PAIRS:
        if peer == "pyfixest" and not find_spec(peer):
            row(name, peer, "not installed", "")
        elif wanted(name):
            ours, base = seconds(*works(), budget=1, rounds=2)
            row(name, peer, f"{base * 1e3:,.1f} ms", against(ours / base, bound))


def levels_table() -> None:
    header("levels, at four rows each and three columns", "time", "memory", "model file")
    for levels in (5_000, 50_000):
        fit = partial(fit_linear, *with_levels(4 * levels, levels, 3))
        with TemporaryDirectory() as folder:
            save(fit(), path := Path(folder, "model.json"))
            megabytes = peak_bytes(fit) / 1e6, path.stat().st_size / 1e6
        (time,) = seconds(fit, budget=0, rounds=2)
        row(f"{levels:,}", f"{time:.2f} s", *(f"{size:.1f} MB" for size in megabytes))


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
        if not wanted(f"growth, {name}"):
            continue
        pair = partial(work, rows), partial(work, 10 * rows)
        (short, long), (small, large) = seconds(*pair, budget=1, rounds=2), map(peak_bytes, pair)
        row(name, f"{rows:,} × 10", against(long / short, 15), against(large / small, 10))


if __name__ == "__main__":
    warnings.filterwarnings("ignore", "The design matrix is rank-deficient")
    warnings.simplefilter("ignore", CollinearityWarning)
    fit_table()
    pair_table()
    if wanted("scaling with levels"):
        levels_table()
    if wanted("memory"):
        memory_table()
    growth_table()
