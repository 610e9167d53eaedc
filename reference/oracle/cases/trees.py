"""Cases for trees.

Ordinary cases leave a sound implementation no call as close as float64's rounding. Features are
float32 numbers at least 2⁻¹⁶ apart. Targets are either small integers times a power of two, whose
ties are exact, or generic numbers that are well apart; short decimals would make near ties. No tree
is deeper than 30, which is rpart's limit.
"""

from functools import partial

from reference.oracle.cases import near_ties
from reference.oracle.cases.draws import scaled
from reference.oracle.cases.linear import Recipes
from reference.oracle.cases.tree_builders import (
    given,
    grown,
    nominal,
    parity,
    rearranged,
    repeated,
    steps,
    under,
    whole,
    with_missing,
)
from reference.oracle.protocol import Model

_BASIC: Recipes = {
    "one-feature": partial(grown, n=14, p=1),
    "one-feature-stump": partial(grown, n=40, p=1, max_depth=1),
    "one-feature-depth-2": partial(grown, n=50, p=1, max_depth=2),
    "one-feature-repeats": partial(grown, n=30, p=1, levels=8),
    "one-feature-close": partial(grown, n=24, p=1, unit=2**-16),
    "one-feature-min-leaf": partial(grown, n=30, p=1, min_samples_leaf=3),
    "one-feature-min-split": partial(grown, n=40, p=1, min_samples_split=5),
    "one-feature-weights": partial(grown, n=24, p=1, weighting="fractional", max_depth=2),
    "first-row-apart": partial(steps, y=[1.0] + [0.0] * 7),
    "last-row-apart": partial(steps, y=[0.0] * 39 + [1.0]),
    "full": partial(grown, n=40, p=3),
    "depth-3": partial(grown, n=60, p=4, max_depth=3),
    "few-values": partial(grown, n=40, p=3, levels=4),
    "min-leaf": partial(grown, n=50, p=2, min_samples_leaf=5),
    "all-limits": partial(
        grown, n=60, p=3, levels=12, max_depth=4, min_samples_split=8, min_samples_leaf=2
    ),
    "weights": partial(grown, n=36, p=2, weighting="fractional", max_depth=3),
    "weights-min-leaf": partial(
        grown, n=36, p=2, weighting="whole", min_samples_split=9, min_samples_leaf=3
    ),
    "xor": partial(parity, bits=2),
}
"""The cases that each criterion gets."""


_SEARCH: Recipes = {
    "two-rows": partial(steps, y=[0.0, 1.0]),
    "two-steps": partial(steps, y=[0.0, 0.0, 1.0, 1.0]),
    "deep-chain": partial(steps, y=[0.0, 1.0] * 13),
    "split-at-the-limit": partial(steps, y=[0.0, 0.0, 1.0, 1.0], min_samples_split=4),
    "leaf-at-the-limit": partial(steps, y=[0.0, 0.0, 1.0, 1.0], min_samples_leaf=2),
    "too-few-to-split": partial(steps, y=[0.0, 1.0, 1.0], min_samples_split=4),
    "best-leaf-too-small": partial(steps, y=[1.0] + [0.0] * 8, min_samples_leaf=3),
    "zero-threshold": partial(given, x=[-3, -1, 1, 3], y=[1, 1, 0, 0]),
    "slight-gain": partial(
        given, x=[0.0] * 99 + [1.0] * 101, y=[0.0] * 50 + [1.0] * 100 + [0.0] * 50
    ),
    "one-feature-large": partial(grown, n=20, p=1, unit=2**14),
    "many-values": partial(grown, n=300, p=1, max_depth=3),
    "many-values-one-step": partial(steps, y=[0.0] * 150 + [1.0] * 150, max_depth=1),
    "last-of-many-features": partial(rearranged, arrange=lambda row: [1.0] * 32 + row),
    "many-features": partial(grown, n=30, p=12, max_depth=3),
    "binary-features": partial(grown, n=40, p=5, levels=2),
    "constant-feature": partial(rearranged, arrange=lambda row: [1.0, *row]),
    "repeated-feature": partial(rearranged, arrange=lambda row: [*row, -row[0]]),
    "repeated-rows": partial(repeated, weightless=False),
    "weights-zero": partial(repeated, weightless=True, max_depth=2),
    "weights-inexact": partial(grown, n=24, p=2, weighting="inexact", max_depth=3),
    "weights-small": partial(grown, n=24, p=2, weighting="small"),
    "weights-equal": partial(grown, n=24, p=2, weighting="equal", levels=6),
}
"""The cases that test the search and not the criterion, once for each kind of target."""


_AWKWARD: Recipes = {
    "one-row": partial(given, x=[1], y=[0]),
    "one-target": partial(given, x=[0, 1, 2], y=[0, 0, 0]),
    "one-feature-value": partial(given, x=[2, 2, 2], y=[0, 1, 1]),
    "past-float32": partial(given, x=scaled([0, 1, 4, 8], 1, 2**24), y=[0, 1, 1, 0]),
    "timestamps": partial(given, x=scaled([0, 1, 2, 3, 4], 250, 1.7e12), y=[0, 0, 1, 1, 0]),
    "tiny-features": partial(given, x=[1e-12, 2e-12, 3e-12, 4e-12], y=[0, 1, 1, 0]),
    "weights-tiny": partial(
        given, x=[*range(6)], y=[0, 0, 1, 1, 0, 1], weights=[1, 1, 1e-20, 1e-20, 1, 1e-20]
    ),
    "weights-zero-rows": partial(
        given, x=[*range(6)], y=[0, 1, 0, 1, 0, 1], weights=[1, 0, 2, 1, 0, 3]
    ),
    "parity": partial(parity, bits=4),
}


_ENDS: Recipes = {
    "adjacent-floats": partial(given, x=scaled([0, 1, 2, 3], 2**-52, 1), y=[0, 0, 1, 1]),
    "huge-features": partial(
        given, x=scaled([-1.7, -1.5, 1.2, 1.4, 1.6, 1.75], 1e308), y=[0, 1, 1, 1, 0, 0]
    ),
    "subnormal-features": partial(given, x=scaled([0, 1, 2, 3], 5e-324), y=[0, 1, 1, 0]),
    "huge-weights": partial(given, x=[0, 1, 2, 3], y=[0, 0, 1, 0], weights=[1e308] * 4),
}


ORDINARY: dict[Model, Recipes] = {
    "regression_tree": {
        **_BASIC,
        **_SEARCH,
        "whole-targets": partial(grown, n=30, p=2, levels=6, target=whole),
        "small-targets": partial(grown, n=16, p=1, target=partial(whole, factor=2**-20)),
        "small-targets-depth-2": partial(grown, n=24, p=2, target=lambda y: y * 1e-4, max_depth=2),
        "large-targets": partial(grown, n=20, p=1, target=lambda y: y * 1e9),
        "offset-targets": partial(grown, n=20, p=1, target=partial(whole, offset=1000)),
        "close-targets": partial(steps, y=scaled([0, 0, 0, 1, 1, 1], 1, 2**18)),
        "outlier": partial(steps, y=[1.0, 2.0, 2.0, 4.0, 300.0, 5.0, 7.0, 7.0, 9.0], max_depth=3),
        **near_ties.recipes("squared_error"),
    },
    "classification_tree": {
        **under(_BASIC | _SEARCH, "gini-", classes=3),
        **under(_BASIC, "entropy-", classes=3, criterion="entropy"),
        **under(_BASIC, "twoing-", classes=5, criterion="twoing"),
        **under(_BASIC, "two-classes-", classes=2),
        "gini-many-classes": partial(grown, n=60, p=2, classes=12, max_depth=4),
        "entropy-many-classes": partial(
            grown, n=40, p=2, classes=7, criterion="entropy", max_depth=3
        ),
        **under(near_ties.recipes("gini"), "gini-"),
        **under(near_ties.recipes("entropy"), "entropy-"),
        **under(near_ties.recipes("twoing"), "twoing-"),
    },
    "nominal_regression_tree": {
        "stump": partial(nominal, levels=6, max_depth=1),
        "full": partial(nominal, levels=7),
        "mixed": partial(nominal, levels=5, p=2, max_depth=3),
        "weights": partial(nominal, levels=6, weighting="fractional", max_depth=2),
    },
    "nominal_classification_tree": {
        "two-classes": partial(nominal, levels=6, classes=2, max_depth=2),
        "gini": partial(nominal, levels=6, p=2, classes=4, max_depth=3),
        "entropy": partial(nominal, levels=5, classes=3, criterion="entropy"),
        "twoing": partial(nominal, levels=5, classes=4, criterion="twoing", weighting="whole"),
    },
    "regression_pruning_path": {
        "one-feature": partial(grown, n=12, p=1),
        "full": partial(grown, n=30, p=2),
        "weights": partial(grown, n=24, p=2, weighting="fractional", max_depth=4),
        "tied-alphas": partial(
            given,
            x=[0, 0, 1, 1, *range(2, 10)],
            y=[1, 3, 1, 3, 10, 11, 14, 15, 30, 31, 34, 35],
        ),
    },
    "classification_pruning_path": {
        "full": partial(grown, n=40, p=2, classes=3),
        "depth-3": partial(grown, n=40, p=2, classes=2, max_depth=3),
        "weights": partial(grown, n=30, p=1, classes=3, weighting="fractional"),
    },
}


HARD: dict[Model, Recipes] = {
    "regression_tree": {
        **_AWKWARD,
        "tiny-targets": partial(steps, y=scaled([1, 1, 1, 5, 5, 9], 1e-10)),
        "far-offset": partial(grown, n=20, p=2, target=partial(whole, offset=1e8)),
        "far-offset-stump": partial(grown, n=12, p=2, target=lambda y: y + 1e10, max_depth=1),
        "decimal-targets": partial(grown, n=30, p=1, target=lambda y: round(y + 10, 1)),
        "equal-decimals": partial(steps, y=[12.3] * 7 + [2.0] * 3),
        "tie-under-weights": partial(
            steps, y=[1, 1, 4, 4, 4, 4, 1, 1], weights=[0.7] * 8, max_depth=1
        ),
    },
    "classification_tree": {
        **under(_AWKWARD, "gini-", criterion="gini"),
        "entropy-weights-tiny": under(_AWKWARD, criterion="entropy")["weights-tiny"],
        "entropy-weights-inexact": partial(
            grown, n=40, p=2, classes=3, criterion="entropy", weighting="inexact"
        ),
        "twoing-parity": partial(parity, bits=4, criterion="twoing"),
    },
    "nominal_regression_tree": {
        # No prefix of the levels in order of their means leaves two rows on each side.
        "middle-level": partial(
            given, x=[0, 1, 1, 1, 2], y=[0, 0, 1, 1, 1], min_samples_leaf=2, nominal=(0,)
        ),
        "min-leaf": partial(nominal, levels=8, min_samples_leaf=7),
    },
    "regression_pruning_path": {
        "far-offset": partial(grown, n=12, p=1, target=partial(whole, offset=1e6)),
        "tied-decimals": partial(steps, y=[0.1, 0.7, 10.1, 10.7, 30.1, 30.7, 70.1, 70.7]),
    },
    "missing_regression_tree": {"gaps": with_missing},
}


EXTREME: dict[Model, Recipes] = {
    "regression_tree": {
        **_ENDS,
        "huge-targets": partial(steps, y=scaled([1.7, 1.6, -1.5, -1.7, 1.0], 1e308), max_depth=1),
        "subnormal-targets": partial(steps, y=scaled([1, 1, 4, 5, 9], 5e-324), max_depth=1),
    },
    "classification_tree": under(_ENDS, "gini-", criterion="gini"),
}
