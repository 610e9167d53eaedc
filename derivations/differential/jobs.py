"""Everyday jobs, and the steps that each is meant to take. Many lie near a route's threshold."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.random import RandomState

from reference.exact.integers import FloatArray


def floats(random: RandomState, X: FloatArray) -> FloatArray:
    """These use all their bits. Normal draws take logarithms, which differ between machines."""
    first, second, third = random.rand(3, len(X))
    return np.asarray(5 * (first - second) * third)


COLUMNS: dict[object, Callable[[RandomState, FloatArray], Any]] = {
    "floats": floats,
    "single": lambda r, X: floats(r, X).astype(np.float32),
    "printed": lambda r, X: floats(r, X).astype(np.float32).astype(str).astype(float),
    "difference": lambda r, X: (floats(r, X) + 4096) - 4096,
    "cents": lambda r, X: r.randint(99_999, size=len(X)) / 100,
    "digits": lambda r, X: r.randint(10**8, 10**9, size=len(X)) / 10**8,
    "outliers": lambda r, X: floats(r, X) * np.where(r.rand(len(X)) < 0.01, 1e40, 1),
    "gaps": lambda r, X: np.where(r.rand(len(X)) < 0.1, np.nan, floats(r, X)),
    "rare": lambda r, X: r.rand(len(X)) < 0.1,
    "weights": lambda r, X: 1 + r.rand(len(X)),
    "constant": lambda r, X: np.full(len(X), 3),
    "copy": lambda r, X: X[:, -1],
    "near copy": lambda r, X: X[:, -1] + floats(r, X) / 2**17,
    "total": lambda r, X: X[:, -1] + X[:, -2],
}
"""Each kind of column is drawn beside those before it."""


class Job(NamedTuple):
    """A table, and the options of its fit. With a criterion, that is a tree.

    A number k among the `columns` stands for the whole values below k. An option may be drawn as a
    column is. Two more options describe the target: `y` replaces it, and `classes` cuts it up.
    """

    n_rows: int
    columns: Sequence[str | int]
    options: Mapping[str, Any]
    steps: str
    """Functions of the engines, each with the most calls after a colon, unless that is 1."""
    refusal: str = ""
    """The message, if the job is refused."""

    @property
    def most_calls(self) -> dict[str, int]:
        parts = (step.partition(":") for step in self.steps.split())
        return {name: int(most or 1) for name, _, most in parts}


WEIGHTED = {"weights": COLUMNS["weights"]}
VARIANCE, GINI, MEDIAN = (
    {"criterion": name} for name in ("squared_error", "gini", "absolute_error")
)
ONE_SUBSET = {"nominal": [0], "max_depth": 1}

JOBS = [
    # Small tables are solved from their rows.
    Job(2500, ["floats"] * 8, {}, "by_columns.times:3"),
    Job(
        300,
        ["floats", "cents", "single", 9] * 5,
        WEIGHTED | {"intercept": False},
        "by_columns.times:3",
    ),
    Job(
        300,
        ["floats", "copy", "constant", 9, 9, "total"],
        WEIGHTED,
        "by_columns.times:3 by_qr dependent_columns",
    ),
    Job(12, ["floats", "near copy"], {}, "by_columns.times:5 rounding_of:2"),
    Job(20, ["floats"] * 60, {}, "by_rows.times:3"),
    Job(20, ["floats"] * 60, {"ridge": 1, "intercept": False}, "by_rows.times:3"),
    Job(10, ["floats"] * 2100, WEIGHTED, "by_rows.times:3"),
    Job(
        300,
        [2, "floats", "copy"],
        {"y": lambda r, X: X[:, 0] - X[:, 1] + r.rand(len(X)), "held at zero": {1, 2}},
        "by_columns.times:3",
    ),
    Job(
        300,
        [2, "weights"],
        WEIGHTED | {"y": lambda r, X: 1 / X[:, 1] + X[:, 0], "held at zero": {1}},
        "by_columns.times:3",
    ),
    Job(
        300,
        [2, 2],
        {"held at zero": {1}},
        "by_columns.times:7 positive_terms Sweep.__init__ rounding_of:2",
    ),
    # Others go through their sums, in one sweep.
    Job(2600, ["floats"] * 8, {}, "Sweep.__init__ Gram.__add__ rounding_of:8 Solution._fit"),
    Job(
        5000,
        ["floats", "cents", "single", "digits", 9],
        {"errors": "classical"},
        "Sweep.__init__:2 Gram.__add__:2 rounding_of:36 _unexplained:6 Solution._fit "
        "Inverse.__init__ t_quantile.excess:8 _far_t_tail",
    ),
    Job(
        5000,
        ["cents", "floats"],
        WEIGHTED | {"degree": 3},
        "Sweep.__init__ Gram.__add__ rounding_of:2 Solution._fit",
    ),
    Job(
        5000, ["floats", "outliers"], {}, "Sweep.__init__ Gram.__add__ rounding_of:2 Solution._fit"
    ),
    Job(
        500,
        ["cents", "digits"],
        {"decimals": True},
        "Sweep.__init__ rounding_of:8 _unexplained:4 Solution._fit",
    ),
    Job(
        2600,
        ["cents", "single", "digits", "printed"],
        {},
        "Sweep.__init__ Gram.__add__ rounding_of:23 _unexplained:5 Solution._fit",
    ),
    Job(
        2600,
        ["difference", "printed"] + [9] * 7,
        {"degree": 2},
        "Sweep.__init__ Gram.__add__ rounding_of:48 _unexplained:5 Solution._fit",
    ),
    Job(
        200,
        ["floats"] * 30 + ["total"],
        {},
        "by_qr dependent_columns Sweep.__init__ rounding_of:32 _unexplained Solution._fit _modulo "
        "NearRank._is_explained Definite._refined.times:14",
    ),
    Job(
        2000,
        [100, "floats", "floats"],
        {"nominal": [0], "errors": "classical"},
        "Sweep.__init__:2 rounding_of:4 Solution._fit _modulo NearRank._is_explained:2 "
        "Inverse.__init__ t_quantile.excess:8",
    ),
    Job(
        300,
        [30, 3, "cents", "copy"],
        {"nominal": [0, 1], "errors": "classical"},
        "Sweep.__init__:2 rounding_of:4 _unexplained:4 Solution._fit _modulo _leave_nothing "
        "NearRank._is_explained Inverse.__init__ t_quantile.excess:8 _far_t_tail",
    ),
    Job(
        200,
        [100, "floats"],
        {"nominal": [0], "errors": "classical"},
        "Sweep.__init__:2 rounding_of:2 Solution._fit:3 _modulo NearRank._is_explained "
        "RowBlock.of:7 Inverse.__init__ t_quantile.excess:9",
    ),
    Job(
        200,
        [100, "floats"],
        WEIGHTED | {"nominal": [0], "errors": "HC2"},
        "Sweep.__init__ rounding_of Solution._fit _modulo NearRank._is_explained Inverse.__init__ "
        "Scorer._in_digits _matmul:23",
        "HC2 errors divide by 1 − leverage, and a row has a leverage of 1, as the only row of a"
        " level does; leave that row out, or use HC1",
    ),
    Job(
        300,
        [5, 3],
        {"nominal": [0, 1], "y": lambda _, X: X[:, 0], "errors": "classical"},
        "Sweep.__init__:2 Solution._fit:3 RowBlock.of:12 Inverse.__init__",
    ),
    # Robust errors take one more pass, which is exact only for a few cells.
    Job(
        20,
        ["floats"] * 2,
        {"errors": "HC3"},
        "rounding_of:2 Solution._fit:3 Inverse.__init__:2 Scorer._exact t_quantile.excess:9",
    ),
    Job(
        300,
        ["floats"] * 50,
        {"errors": "HC1"},
        "Sweep.__init__ rounding_of:51 _unexplained Solution._fit:2 Definite._refined.times:7 "
        "Scorer._in_digits _matmul:83 Balanced.inverse_of _is_sharp.entry:54 t_quantile.excess:8 "
        "_far_t_tail",
    ),
    Job(
        300,
        ["floats"] * 4,
        WEIGHTED | {"errors": "HC3"},
        "Sweep.__init__ rounding_of:4 Solution._fit:2 Inverse.__init__:2 Scorer._in_digits "
        "_matmul:19 _is_sharp.entry:21 t_quantile.excess:8 _far_t_tail",
    ),
    Job(
        300,
        ["floats", "near copy", "cents"],
        {"errors": "HC2", "exact_rank": True},
        "Sweep.__init__ rounding_of:3 Solution._fit:3 _from_inverse Inverse.__init__:4 "
        "Scorer._in_digits _matmul:32 _is_sharp.entry:15 t_quantile.excess:8 _far_t_tail",
    ),
    Job(
        300,
        ["floats"] * 4,
        {"errors": "HAC", "lags": 3, "y": lambda r, X: X[:, 0] + r.rand(len(X)) / 1e9},
        "Sweep.__init__ rounding_of:4 Solution._fit:2 Inverse.__init__ Scorer._in_digits "
        "_matmul:8 _is_sharp.entry:21 t_quantile.excess:8 _far_t_tail:2",
    ),
    Job(
        2000,
        [400, "floats", "floats"],
        {"nominal": [0], "errors": "cluster", "clusters": lambda _, X: X[:, 0] // 4},
        "Sweep.__init__ rounding_of:2 Solution._fit:4 _modulo:5 _leave_nothing:2 "
        "NearRank._is_explained:6 Inverse.__init__ Scorer._in_digits:2 LevelMeans.of _matmul:18 "
        "_is_sharp.entry:29 t_quantile.excess:9 _far_t_tail",
    ),
    Job(
        400,
        [40, "floats"],
        {"nominal": [0], "errors": "cluster", "clusters": lambda _, X: X[:, 0] // 2},
        "Sweep.__init__ rounding_of Solution._fit:3 _modulo:3 _leave_nothing "
        "NearRank._is_explained:2 Scorer._in_digits _matmul:12 _is_sharp.entry:948 "
        "t_quantile.excess:9 _far_t_tail:34",
    ),
    # Thresholds are scored row by row, by runs, by counting, or by the sweep over the classes.
    Job(
        500,
        ["floats", "floats", "copy"],
        VARIANCE,
        "_centred_scorer.gains:17 spans_of:16 Structure._by_thresholds:5",
    ),
    Job(
        500,
        ["gaps", "floats", "gaps"],
        VARIANCE | WEIGHTED | {"max_depth": 4},
        "_prefix_scorer:12 runs_of:12 spans_of",
    ),
    Job(
        500,
        ["gaps", "floats"],
        VARIANCE | {"missing": "best_side", "max_depth": 4},
        "_centred_scorer.gains:8 _bar_equal_values:8",
    ),
    Job(
        500,
        ["floats"] * 9,
        VARIANCE | {"max_features": 3, "max_depth": 4},
        "_centred_scorer.gains:4 _among_drawn:4 spans_of Layer.sorted_by:4 _bar_equal_values:4 "
        "Structure._by_thresholds",
    ),
    Job(
        500,
        ["floats"] * 9,
        VARIANCE | {"max_features": 4, "max_depth": 4},
        "_centred_scorer.gains:4 Structure._by_thresholds",
    ),
    Job(
        2000,
        [9] * 10,
        GINI | {"classes": 3},
        "_centred_scorer.gains:14 _prefix_scorer:9 _counted:9 Layer.sorted_by:10 "
        "_bar_equal_values:14 Structure._by_thresholds:6",
    ),
    Job(
        3000,
        [32] * 7,
        GINI | {"classes": 3, "max_depth": 2},
        "_prefix_scorer:2 _counted:2 Structure._by_thresholds",
    ),
    Job(
        3000,
        [33] * 7,
        VARIANCE | {"max_depth": 2},
        "_prefix_scorer:2 runs_of:2 Structure._by_thresholds",
    ),
    Job(
        3000,
        [257] * 7,
        VARIANCE | {"max_depth": 2},
        "_centred_scorer.gains _prefix_scorer runs_of _bar_equal_values Structure._by_thresholds",
    ),
    Job(
        17000,
        [20, 20],
        VARIANCE | WEIGHTED,
        "_prefix_scorer:36 runs_of:2 _counted:24 Layer.sorted_by:2 _bar_equal_values:10 "
        "Structure._by_thresholds:27",
    ),
    Job(
        2000,
        ["rare"] * 10,
        GINI | {"classes": 2, "max_depth": 4},
        "_prefix_scorer:4 _sorted:4 Structure._by_thresholds",
    ),
    Job(
        300,
        ["floats"] * 2,
        GINI | {"classes": 12},
        "_centred_scorer.gains:16 Structure._by_thresholds:4",
    ),
    Job(
        300,
        ["floats"] * 2,
        GINI | WEIGHTED | {"classes": 5, "max_depth": 4},
        "swept_gains:4 runs_of:4 Structure._by_thresholds",
    ),
    Job(
        100,
        ["floats"] * 2,
        {"criterion": "entropy", "classes": 20},
        "swept_gains:15 runs_of:9 spans_of:6 Structure._by_thresholds:3",
    ),
    Job(
        100,
        ["floats", 5],
        MEDIAN | {"max_depth": 6, "y": lambda r, X: r.randint(-9, 3, len(X)).clip(0)},
        "runs_of:6 absolute_gains Structure._by_thresholds:2",
    ),
    Job(
        100,
        [3, 3, 3],
        {"criterion": "poisson", "y": lambda r, X: r.randint(3, size=len(X))},
        "_prefix_scorer:7 _bar_equal_values:7 Structure._by_thresholds:2",
    ),
    Job(
        200,
        ["floats"] * 3,
        {"criterion": "twoing", "classes": 4},
        "_prefix_scorer:10 Structure._by_thresholds:3",
    ),
    Job(
        60,
        ["floats"] * 2,
        MEDIAN,
        "runs_of:12 spans_of:20 absolute_gains:15 exact_gains:2 Structure._by_thresholds:3",
    ),
    Job(
        20000,
        ["floats"] * 4,
        VARIANCE | WEIGHTED | {"max_depth": 2},
        "_prefix_scorer:2 Structure._by_thresholds:3",
    ),
    # Subsets of levels are listed if they are few, and else searched, unless they cannot win.
    Job(
        500,
        [40, "floats"],
        VARIANCE | ONE_SUBSET,
        "_centred_scorer.gains runs_of by_means GroupingSearch.offer",
    ),
    Job(
        1000,
        [40, "floats"],
        GINI | ONE_SUBSET | {"y": lambda _, X: X[:, 1].round().clip(-1, 1)},
        "_centred_scorer.gains runs_of",
    ),
    Job(
        400,
        [15],
        VARIANCE | ONE_SUBSET | {"min_samples_leaf": 199},
        "runs_of spans_of by_means scored_partitions:2 GroupingSearch.offer:2",
    ),
    Job(
        400,
        [16],
        VARIANCE | ONE_SUBSET | {"min_samples_leaf": 199},
        "runs_of by_means SubsetSearch._cut:6 Knapsack.best.lacks:4625 GroupingSearch.offer:2",
    ),
    Job(
        400,
        [24],
        GINI | ONE_SUBSET | {"classes": 3, "min_samples_leaf": 199},
        "runs_of turns:2 SubsetSearch._cut:13 Knapsack.best.lacks:1461 GroupingSearch.offer:2",
    ),
    Job(
        300,
        [10],
        GINI | ONE_SUBSET | {"classes": 4},
        "runs_of scored_partitions:2 GroupingSearch.offer",
    ),
    Job(
        300, [11], GINI | ONE_SUBSET | {"classes": 5}, "runs_of every_subset:2 GroupingSearch.offer"
    ),
    Job(500, [25], GINI | ONE_SUBSET | {"classes": 3}, "runs_of turns:2 GroupingSearch.offer"),
    Job(
        2000,
        [60],
        GINI | ONE_SUBSET | {"classes": 5},
        "runs_of every_subset:2 _best_gains:8 GroupingSearch.offer",
    ),
    Job(
        2000,
        [150],
        GINI | ONE_SUBSET | {"classes": 4},
        "runs_of turns:2 _best_gains:8 GroupingSearch.offer",
    ),
    Job(
        500,
        [25],
        ONE_SUBSET | {"criterion": "twoing", "classes": 10},
        "runs_of spans_of _by_superclasses:2 GroupingSearch.offer",
    ),
    Job(
        400,
        [30],
        VARIANCE | ONE_SUBSET | {"y": lambda _, X: X[:, 0] // 10},
        "runs_of by_means GroupingSearch.offer",
    ),
    Job(
        400,
        [30],
        ONE_SUBSET | {"criterion": "poisson", "y": lambda _, X: (X[:, 0] - 26).clip(0)},
        "runs_of spans_of by_means SubsetSearch._cut:3 Knapsack.best.lacks:224 "
        "GroupingSearch.offer:2",
    ),
    Job(
        400,
        [20],
        ONE_SUBSET | {"criterion": "entropy", "classes": 3, "min_samples_leaf": 195},
        "runs_of spans_of scored_partitions:17 turns:2 GroupingSearch.offer:17",
    ),
    Job(100, [12], MEDIAN | ONE_SUBSET, "runs_of absolute_gains GroupingSearch.offer"),
    Job(
        100,
        [13],
        MEDIAN | ONE_SUBSET | {"min_samples_leaf": 49},
        "runs_of absolute_gains best_subset.bounded:62 GroupingSearch.offer",
    ),
    # More branches.
    Job(
        200,
        [20, "floats"],
        VARIANCE | ONE_SUBSET | {"branches": 4},
        "runs_of best_intervals.solve:9 best_intervals.scores:17 GroupingSearch.offer:2",
    ),
    Job(
        100,
        ["floats"],
        VARIANCE
        | {"branches": 3, "max_depth": 1, "y": lambda _, X: np.where(X.max() > X, X, 1e30)[:, 0]},
        "runs_of best_intervals.solve:107 best_intervals.scores:104 _Stretch.leading "
        "GroupingSearch.offer",
    ),
    Job(
        200,
        [35],
        VARIANCE | {"branches": 3, "max_depth": 1},
        "runs_of scored_partitions:3 GroupingSearch.offer:2",
    ),
    Job(
        200,
        [36],
        VARIANCE | {"branches": 3, "max_depth": 1},
        "runs_of best_intervals.solve:4 best_intervals.scores:6 GroupingSearch.offer",
    ),
    Job(
        100,
        [50],
        VARIANCE | {"branches": 4, "max_depth": 1, "y": lambda _, X: X[:, 0] // 25},
        "runs_of Structure._by_thresholds best_intervals.solve:3 best_intervals.scores:6 "
        "GroupingSearch.offer",
    ),
    # Past the limits.
    Job(
        200,
        [14],
        GINI | ONE_SUBSET | {"classes": 3, "branches": 3},
        "runs_of",
        "column 0 has 14 levels in one node. With more than two classes and branches=3 every "
        "grouping must be tried, for which the limit is 13 levels; merge some levels, declare "
        "them ordinal, or use branches=2",
    ),
    Job(
        900,
        [40],
        GINI | ONE_SUBSET | {"classes": 10, "min_samples_leaf": 2},
        "runs_of",
        "column 0 has 40 levels in one node. With 10 classes the exact search for their best "
        "subset is past its limit; merge some levels, declare them ordinal, lower "
        'min_samples_leaf, or use criterion="twoing"',
    ),
    Job(
        900,
        [40],
        GINI | ONE_SUBSET | {"classes": 11},
        "runs_of",
        "column 0 has 40 levels in one node. With 11 classes the exact search for their best "
        "subset is past its limit; merge some levels, declare them ordinal, or merge some "
        "classes",
    ),
    Job(
        10001,
        ["floats"],
        VARIANCE | {"branches": 3},
        "runs_of",
        "column 0 has 10,001 different values, and for branches=3 the limit is 10,000; round "
        "them, or use branches=2",
    ),
]
