"""The options that say how a tree is grown. They check themselves when they are made."""

from dataclasses import dataclass
from typing import Literal, TypeAlias, get_args

from flint import fmpq

from reference.data import options
from reference.errors import InputError
from reference.exact.lazy import cached_property
from reference.exact.rational import Number, fraction
from reference.plain.options.cart import Reason as Reason
from reference.tree.criteria import CRITERIA, Criterion

MAX_BRANCHES = 20
MAX_SEED = 2**32 - 1

Missing: TypeAlias = Literal["surrogates", "best_side"]


@dataclass(frozen=True)
class TreeSettings:
    """How to grow a tree. `fit_regression_tree` explains the options."""

    criterion: str
    """The criterion's name. `rule` is the criterion itself."""
    max_depth: int | None = None
    min_samples_split: int = 2
    min_samples_leaf: int = 1
    branches: int = 2
    allowed: Number | fmpq | None = None
    """The error at or below which a node is a leaf. `allowed_bound` is its checked form."""
    surrogates: bool | None = None
    """None leaves it to `make_problem`, which asks for surrogates if X has missing values."""
    min_weight_share: float = 0.0
    """The least share of the training weight in a branch: `min_weight_fraction_leaf`."""
    missing: Missing = "surrogates"
    max_features: int | None = None
    """How many features each node draws to search among. None is all of them."""
    seed: int = 0
    drop_missing: bool = False
    decimals: bool = False
    """This and `drop_missing` say how rows are read, in the fit and after it."""

    def __post_init__(self) -> None:
        def whole_or_none(name: str, least: int) -> int | None:
            value = getattr(self, name)
            return None if value is None else options.whole(name, value, least)

        rule = CRITERIA[options.choice("criterion", self.criterion, list(CRITERIA))]
        surrogates = self.surrogates
        checked = {
            "criterion": rule.name,
            "max_depth": whole_or_none("max_depth", 0),
            "min_samples_split": options.whole("min_samples_split", self.min_samples_split, 2),
            "min_samples_leaf": options.whole("min_samples_leaf", self.min_samples_leaf, 1),
            "branches": options.whole("branches", self.branches, 2, MAX_BRANCHES),
            "allowed": self.allowed_bound,
            "surrogates": None if surrogates is None else options.flag("surrogates", surrogates),
            "min_weight_share": float(options.bound("min_weight_share", self.min_weight_share)),
            "missing": options.choice("missing", self.missing, get_args(Missing)),
            "max_features": whole_or_none("max_features", 1),
            "seed": options.whole("seed", self.seed, 0, MAX_SEED),
            "drop_missing": options.flag("drop_missing", self.drop_missing),
            "decimals": options.flag("decimals", self.decimals),
        }
        for name, value in checked.items():
            object.__setattr__(self, name, value)
        if self.min_weight_share > 1 / 2:
            raise InputError(f"min_weight_share must be at most 0.5, not {self.min_weight_share}")
        if self.best_side and self.surrogates:
            raise InputError("missing='best_side' uses no surrogates, so surrogates cannot be True")
        two_way_only = {
            self.criterion: not self.rule.multiway,
            "missing='best_side'": self.best_side,
            "min_weight_share": self.min_weight_share > 0,
        }
        for option, given in two_way_only.items():
            if given and self.branches != 2:
                raise InputError(f"with {option}, branches must be 2, not {self.branches}")

    @property
    def rule(self) -> Criterion:
        return CRITERIA[self.criterion]

    @cached_property
    def allowed_bound(self) -> options.Bound | None:
        """`allowed` as a float or a rational that is not negative."""
        name = "allowed_error" if self.rule.classifies else "allowed_variance"
        given = fraction(self.allowed) if isinstance(self.allowed, fmpq) else self.allowed
        return None if given is None else options.bound(name, given)

    @property
    def best_side(self) -> bool:
        """Whether the search decides where missing values go, in place of surrogates."""
        return self.missing == "best_side"
