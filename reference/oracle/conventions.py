"""The ways in which right implementations differ, as a user declares them."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, Literal, TypeAlias

from flint import arb

from reference.data.options import amount, choice, flag, whole
from reference.linear.statistics.covariance import ERRORS
from reference.oracle.protocol import FIGURES

Precision: TypeAlias = Literal["float64", "float32"]
Settings: TypeAlias = Sequence[str]

_CHOICES = {
    "precision": ("float64", "float32"),
    "features": ("float64", "float32"),
    "left": ("either", "le", "lt"),
    "threshold": ("any", "midpoint"),
    "zero_gain": ("either", "split", "stop"),
    "nominal_search": ("all", "ordered"),
    "count": ("weighted-rows", "all-rows", "weights"),
    "centre_tss": ("intercept", "always", "never"),
    "nested_levels": ("count", "free"),
}
_FACTORS = ("1", "n/(n-p)", "(n-1)/(n-p)", "n/(n-1)", "G/(G-1)", "G/(G-1)*(n-1)/(n-p)")
_SETTINGS = {
    "small_sample": (("", *ERRORS), _FACTORS),
    "test_df": (("", *ERRORS), ("n-p", "n-1", "G-1", "normal")),
    "digits": (FIGURES, [*map(str, range(1, 17))]),
    "ignore": (("",), (*FIGURES, "probabilities", "importances")),
}
"""For each convention that is a list of `KEY=VALUE`, the keys and the values."""


@dataclass(frozen=True)
class Conventions:
    """What the subject is known to do. By default, every open choice may go either way."""

    precision: Precision = "float64"
    """The floats that it computes in."""
    features: Precision | None = None
    """The floats in which a tree holds X. By default, those that it computes in."""
    left: Literal["either", "le", "lt"] = "either"
    """Whether a row goes left when x ≤ threshold, or only when x < threshold."""
    threshold: Literal["any", "midpoint"] = "any"
    """Where in the gap between two values a threshold lies."""
    zero_gain: Literal["either", "split", "stop"] = "either"
    """What becomes of an impure node whose best split gains nothing."""
    feature_gap: float = 0.0
    """A tree need not cut between feature values that are this close."""
    pure_below: float = 0.0
    """A node whose impurity is at most this may stay a leaf."""
    pruned: bool = False
    """A node may stay a leaf, unless a split would remove nearly all of the root's error."""
    rank_cutoff: float = 0.0
    """Least squares drops directions whose singular value is below this share of the largest."""
    min_gain: float = 0.0
    """A node may stay a leaf if no split gains more than this. A gain is W·Δi."""
    min_leaf_weight: float = 0.0
    """A tree need not try a split that leaves a child lighter than this."""
    nominal_search: Literal["all", "ordered"] = "all"
    """Whether all subsets of levels are tried or, for a quantity or two classes, only the cuts in
    the levels' order by their means. That is as good, unless a limit bars the best cut."""

    depth_limit: int | None = None
    """A node at this depth may stay a leaf, whatever `max_depth` is."""

    small_sample: Settings = ()
    """The factor on a variance, in place of the protocol's: "n/(n-p)", or "HC3=n/(n-p)" for one
    kind of errors. Without a factor, a classical variance has RSS/n."""
    test_df: Settings = ()
    """The degrees of freedom of t, or "normal": "n-p", or "HAC=n-1" for one kind of errors."""
    count: Literal["weighted-rows", "all-rows", "weights"] = "weighted-rows"
    """What n counts: the rows of positive weight, all the rows, or the sum of the weights."""
    centre_tss: Literal["intercept", "always", "never"] = "intercept"
    """When R² and F take the total sum of squares about the mean."""
    nested_levels: Literal["count", "free"] = "count"
    """Whether levels that are nested in the clusters count in the p of a small-sample factor."""
    digits: Settings = ()
    """The correct digits of a statistic, as in "p_values=8". Those of a p-value are decimals."""
    ignore: Settings = ()
    """Figures of a reply that are not to be judged."""

    def __post_init__(self) -> None:
        for name, allowed in _CHOICES.items():
            if (value := getattr(self, name)) is not None or name != "features":
                choice(name, value, allowed)
        for name in ("feature_gap", "pure_below", "rank_cutoff", "min_gain", "min_leaf_weight"):
            amount(name, getattr(self, name))
        for name, (keys, values) in _SETTINGS.items():
            given = getattr(self, name)
            object.__setattr__(self, name, (given,) if isinstance(given, str) else tuple(given))
            for key, _, value in (word.rpartition("=") for word in getattr(self, name)):
                choice(f"in {name}, what stands before =", key, keys)
                choice(name, value, values)
        flag("pruned", self.pruned)
        whole("depth_limit", self.depth_limit or 0, 0)

    @property
    def roundoff(self) -> arb:
        """The unit roundoff u."""
        return arb(2.0**-24 if self.precision == "float32" else 2.0**-53)

    @property
    def narrow(self) -> bool:
        """Whether a tree's features are rounded to float32."""
        return (self.features or self.precision) == "float32"

    @property
    def must_split(self) -> bool:
        """Whether an impure node is split even if that gains nothing."""
        return self.zero_gain == "split" and not (self.pruned or self.min_gain)

    def options(self) -> list[str]:
        """The same declarations on a command line."""
        for name, preset in PRESETS.items():
            if self == preset:
                return ["--preset", name]
        words = []
        for field in fields(self):
            if (given := getattr(self, field.name)) != field.default:
                for value in given if field.name in _SETTINGS else [given]:
                    words += [
                        f"--{field.name.replace('_', '-')}",
                        *[str(value)] * (value is not True),
                    ]
        return words


PRESETS = {
    "sklearn": Conventions(
        features="float32",
        left="le",
        threshold="midpoint",
        zero_gain="split",
        feature_gap=1e-7,
        pure_below=sys.float_info.epsilon,
        rank_cutoff=1e-6,
    ),
    # rpart may put `x >= t` on the left. An adapter swaps such children.
    "rpart": Conventions(
        left="lt",
        threshold="midpoint",
        zero_gain="stop",
        rank_cutoff=1e-7,
        nominal_search="ordered",
        depth_limit=30,
    ),
    "xgboost": Conventions(precision="float32", left="lt", min_gain=1e-6),
    "lightgbm": Conventions(
        precision="float32", features="float64", left="le", min_leaf_weight=1e-3
    ),
    "pyfixest": Conventions(
        small_sample=("HC2=n/(n-p)", "HC3=n/(n-p)", "HAC=n/(n-p)"),
        test_df=("HAC=n-1",),
        centre_tss="always",
        nested_levels="free",
        digits=("p_values=14",),
    ),
}


def setting(settings: Settings, key: str) -> str:
    """The last value that is given for this key or for all, if any.

    >>> setting(["normal", "HC1=n-p"], "HC1"), setting(["HC1=n-p"], "HAC")
    ('n-p', '')
    """
    pairs = (word.rpartition("=") for word in reversed(settings))
    return next((value for own, _, value in pairs if own in ("", key)), "")


def declared(preset: Conventions | str | None = None, **changes: Any) -> Conventions:
    """A preset, with those changes that are not None.

    >>> declared("xgboost", left="le", threshold=None).options()
    ['--precision', 'float32', '--left', 'le', '--min-gain', '1e-06']
    """
    if not isinstance(preset, Conventions):
        preset = Conventions() if preset is None else PRESETS[choice("preset", preset, [*PRESETS])]
    return replace(preset, **{name: value for name, value in changes.items() if value is not None})
