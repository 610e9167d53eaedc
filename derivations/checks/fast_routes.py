"""Ordinary tables must be settled by the fast routes, and long ones must take their own.

The engines fall back on exact arithmetic when floats cannot decide. If they always did, every other
check would pass on the fallback alone, and the routes that users' tables take would go unchecked.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import TypeVar
from warnings import catch_warnings

import numpy as np

from derivations.checks import routes
from derivations.checks.calls import calls_made_by
from derivations.proof.errors import require, require_equal
from reference.exact.definite import Definite
from reference.linear import CollinearityWarning, fit_linear
from reference.linear.engine import gram, input_rounding, prediction, rank
from reference.linear.engine.equations import Equations
from reference.linear.engine.near_rank import NearRank
from reference.linear.engine.scores import Scorer
from reference.plain.options.input_rounding import rounding_of
from reference.tree import Tree, fit_classification_tree, fit_regression_tree
from reference.tree.engine.search import enumeration, exact_gains, intervals
from reference.tree.engine.search.nominal import cutting_planes, hyperplanes, subsets
from reference.tree.engine.search.ordered import class_sweep, counting, cuts

T = TypeVar("T")
Function = Callable[..., object]


def require_route(
    what: str, work: Callable[[], T], takes: Sequence[Function], avoids: Sequence[Function] = ()
) -> T:
    """The result of some work, which must call some functions and not others."""
    results: list[T] = []
    run = calls_made_by(lambda: results.append(work()))
    for function in takes:
        require(function.__code__ in run, f"{what} does not reach {function.__qualname__}")
    for function in avoids:
        require(function.__code__ not in run, f"{what} falls back on {function.__qualname__}")
    return results[0]


def of_linear_fits() -> None:
    generator = np.random.default_rng(0)
    X, y = generator.uniform(1, 2, (300, 30)), generator.uniform(1, 2, 300)
    slow: list[Function] = [
        rank._modulo,
        NearRank._regression,
        NearRank._inverse,
        NearRank._clear_run,
    ]
    require_route("a fit", lambda: fit_linear(X, y), [gram._digit_sums, Definite._refined], slow)
    fit = fit_linear(X, y)
    require_route("a prediction", partial(fit.predict, X), [prediction._round], [prediction._fill])

    # One norm cannot clear these columns, but their inverse shows that rounding hides nothing.
    close = np.column_stack([X[:, :3], X[:, 0] + X[:, 3] / 5e3]).round(5)
    inverts, regresses = [NearRank._inverse], [NearRank._regression]
    require_route("a fit of close columns", lambda: fit_linear(close, y), inverts, regresses)
    thirds = np.column_stack([X[:, :6], X[:, 0] / 3, X[:, 6:12]])
    with catch_warnings(action="ignore", category=CollinearityWarning):
        calls = calls_made_by(lambda: fit_linear(thirds, y))[NearRank.dependence.__code__]
    require_equal("with one rounded column, the number that are regressed", calls, 1)
    short = X[:, :5].round(7)
    require_route("a fit of rounded columns", lambda: fit_linear(short, y), [], regresses)
    levels = np.column_stack([np.arange(300) % 40, short])
    takes = [Equations._eliminated]
    require_route("a fit of levels", lambda: fit_linear(levels, y, nominal=[0]), takes, regresses)
    for cells in (
        short,
        short.round(3),
        X[:, :5].astype(np.float32).astype(float),
        (short * 9).round(),
    ):
        calls = calls_made_by(partial(fit_linear, cells, y))[rounding_of.__code__]
        require(calls < len(y) / 2, f"{calls} cells are read one by one for their rounding")
    decimals = X.round(3)
    require_route(
        "a fit of decimals", lambda: fit_linear(decimals, y), [], [input_rounding._extended]
    )
    for errors in ("HC0", "HC2", "HC3"):
        work = partial(fit_linear, X[:, :4], y, X[:, 5], errors=errors)
        require_route(f"a fit with {errors} errors", work, [Scorer._scores], [Scorer._exact])


def of_trees() -> None:
    generator = np.random.default_rng(1)
    X, y = generator.random((60, 3)), generator.random(60)
    X[:, 2], few, rationals = -X[:, 0], generator.integers(3, size=60), [exact_gains.exact_gains]
    rounded = (X * 6).round()
    require_route("a tree", lambda: fit_regression_tree(X, y), [cuts._between_rows], rationals)
    for criterion in ("squared_error", "absolute_error"):
        work = partial(fit_regression_tree, rounded, few, criterion=criterion)
        require_route(f"a tree with ties, by {criterion}", work, [], rationals)
    for of_classes in ("gini", "entropy"):
        classify = partial(fit_classification_tree, rounded, few, of_classes)
        require_route(f"a tree with ties, by {of_classes}", classify, [], rationals)
    many = partial(fit_classification_tree, X, np.arange(60) % 20, max_depth=1)
    require_route("a tree of 20 classes", many, [class_sweep.ClassSweep.gains])

    levels = np.arange(60)[:, None] % 15
    stump = partial(fit_regression_tree, max_depth=1)
    searches: list[Function] = [cutting_planes.SubsetSearch.best, hyperplanes.every_subset]
    work = partial(stump, levels, y, nominal=[0])
    require_route(
        "a split of levels", work, [subsets.by_means], [*searches, subsets.by_hyperplanes]
    )
    classify = partial(fit_classification_tree, levels, few, max_depth=1, nominal=[0])
    require_route("a split of levels and classes", classify, [hyperplanes.turns], searches)
    work = partial(stump, np.sort(X[:, :1], axis=0), np.append(y[1:], 1e30), branches=3)
    require_route("a multiway split beside an outlier", work, [intervals._Stretch.leading])
    barred = np.arange(60)[:, None] % 18
    work = partial(stump, barred, y + 99 * (barred[:, 0] == 0), nominal=[0], min_samples_leaf=20)
    require_route("a barred split of levels", work, searches[:1], [enumeration.scored_partitions])
    work = partial(stump, X[:40], y[:40], branches=3)
    require_route(
        "a multiway split",
        work,
        [intervals.best_intervals],
        [intervals._Stretch.leading, enumeration.scored_partitions],
    )


def long_tie_goes_first() -> None:
    """Cutting so many rows' terms to integers moves a gain by more than all its roundings do."""
    x = np.arange(3.0).repeat(300_001)
    tree = fit_regression_tree(x[:, None], x, max_depth=1)
    require_equal("the threshold of node 0", tree.nodes[0].threshold, 0.5)


def long_tables_are_counted(gains: Mapping[str, routes.Gain]) -> None:
    """A row of whole weight w is repeated w times. The tree must be that of the weighted rows."""
    generator = np.random.default_rng(2)
    sorting: list[Function] = [cuts._between_rows]
    # In the last, most rows soon reach a leaf, and then the rest are sorted.
    tables = [("squared_error", 3, 1_500, 16), ("gini", 24, 400, 16), ("gini", 6, 4_000, 1)]
    for criterion, n_features, copies, n_common in tables:
        X, y = generator.integers(5, size=(16, n_features)) / 2, generator.integers(3, size=16)
        X[:12, 1] = 1
        repeats, own = copies + generator.integers(copies, size=16), generator.integers(1, 4, 16)
        repeats[n_common:] = 1
        for weights in (own * 0 + 1, own):
            grow: Callable[..., Tree] = (
                fit_classification_tree if criterion == "gini" else fit_regression_tree
            )
            long = [np.repeat(part, repeats, axis=0) for part in (X, y, weights)]
            work = partial(grow, *long[:2], weights=long[2], max_depth=5)
            takes: list[Function] = [counting.counted_runs, *sorting * (n_common == 1)]
            tree = require_route(
                "a long table", work, takes, sorting * (n_common > 1 and n_features > 3)
            )
            case = routes.Case(X.tolist(), y.tolist(), (repeats * weights).tolist(), max_depth=5)
            routes.judge(case, tree, gains[criterion])
