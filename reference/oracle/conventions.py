"""The ways in which right implementations differ, as a user declares them."""

import sys
from dataclasses import dataclass, fields, replace
from typing import Any, Literal, TypeAlias

from flint import arb

from reference.data.options import amount, choice, flag, whole

Precision: TypeAlias = Literal["float64", "float32"]

_CHOICES = {
    "precision": ("float64", "float32"),
    "features": ("float64", "float32"),
    "left": ("either", "le", "lt"),
    "threshold": ("any", "midpoint"),
    "zero_gain": ("either", "split", "stop"),
    "nominal_search": ("all", "ordered"),
}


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

    ignore: tuple[str, ...] = ()
    """Figures of a reply that are not to be judged."""

    def __post_init__(self) -> None:
        for name, allowed in _CHOICES.items():
            if (value := getattr(self, name)) is not None or name != "features":
                choice(name, value, allowed)
        for name in ("feature_gap", "pure_below", "rank_cutoff", "min_gain", "min_leaf_weight"):
            amount(name, getattr(self, name))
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
            if (value := getattr(self, field.name)) != field.default:
                words += [f"--{field.name.replace('_', '-')}", *[str(value)] * (value is not True)]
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
}


def declared(preset: Conventions | str | None = None, **changes: Any) -> Conventions:
    """A preset, with those changes that are not None.

    >>> declared("xgboost", left="le", threshold=None).options()
    ['--precision', 'float32', '--left', 'le', '--min-gain', '1e-06']
    """
    if not isinstance(preset, Conventions):
        preset = Conventions() if preset is None else PRESETS[choice("preset", preset, [*PRESETS])]
    return replace(preset, **{name: value for name, value in changes.items() if value is not None})
