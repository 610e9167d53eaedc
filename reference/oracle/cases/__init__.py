"""The seeded cases. An id, `MODEL/NAME/SEED`, means the same numbers in every release."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal, TypeAlias, get_args

import msgspec

from reference.data.options import choice, whole
from reference.errors import InputError
from reference.oracle.cases import linear, linear_variants, tree_variants, trees
from reference.oracle.cases.draws import SeededDraws
from reference.oracle.protocol import MODELS, Model, Request

Tier: TypeAlias = Literal["ordinary", "hard", "extreme"]
TIERS: tuple[Tier, ...] = get_args(Tier)

MAX_SEED = 10**18 - 1
_ID = re.compile(r"([^/]+/[^/]+)/(0|[1-9][0-9]{0,17})")

Recipes: TypeAlias = dict[Tier, dict[Model, dict[str, linear.Recipe]]]

_VERSION_1: Recipes = {
    "ordinary": {
        "linear": linear.ORDINARY,
        "regression_tree": trees.REGRESSION_ORDINARY,
        "classification_tree": trees.CLASSIFICATION_ORDINARY,
        "sgd": linear.SGD_ORDINARY,
        "nominal_regression_tree": trees.NOMINAL_REGRESSION,
        "nominal_classification_tree": trees.NOMINAL_CLASSIFICATION,
        "regression_pruning_path": trees.REGRESSION_PATHS,
        "classification_pruning_path": trees.CLASSIFICATION_PATHS,
    },
    "hard": {
        "linear": linear.HARD,
        "regression_tree": trees.REGRESSION_HARD,
        "classification_tree": trees.CLASSIFICATION_HARD,
        "sgd": linear.SGD_HARD,
        "nominal_regression_tree": trees.NOMINAL_HARD,
        "regression_pruning_path": trees.PATHS_HARD,
        "missing_regression_tree": trees.MISSING_HARD,
    },
    "extreme": {
        "linear": linear.EXTREME,
        "regression_tree": trees.REGRESSION_EXTREME,
        "classification_tree": trees.CLASSIFICATION_EXTREME,
        "sgd": linear.SGD_EXTREME,
    },
}

_VERSION_2: Recipes = {
    "ordinary": {
        "linear": linear_variants.ORDINARY,
        "ridge": linear_variants.RIDGE_ORDINARY,
        "robust_linear": linear_variants.ROBUST_ORDINARY,
        "streaming_linear": linear_variants.STREAMING_ORDINARY,
        **tree_variants.ORDINARY,
    },
    "hard": {
        "linear": linear_variants.HARD,
        "ridge": linear_variants.RIDGE_HARD,
        "robust_linear": linear_variants.ROBUST_HARD,
        "streaming_linear": linear_variants.STREAMING_HARD,
        **tree_variants.HARD,
    },
}
"""A released version never changes, so that stored answers to its export stay complete."""

_CATALOGUE = {
    f"{model}/{name}": (tier, model, version, recipe)
    for tier in TIERS
    for version, tiers in enumerate((_VERSION_1, _VERSION_2), 1)
    for model, recipes in tiers.get(tier, {}).items()
    for name, recipe in recipes.items()
}


@dataclass(frozen=True)
class Case:
    id: str
    tier: Tier
    model: Model
    seed: int
    version: int  # of the catalogue that first had this case

    @property
    def every_seed(self) -> str:
        """The id that stands for this case under any seed, in a list of known failures."""
        return f"{self.id.rpartition('/')[0]}/*"

    def request(self) -> Request:
        """The problem itself, drawn afresh."""
        recipe = _CATALOGUE[self.id.rpartition("/")[0]][-1]
        request = msgspec.structs.replace(recipe(SeededDraws(self.id)), id=self.id)
        return msgspec.convert(msgspec.to_builtins(request), Request)  # integers become floats


def select(
    tiers: Collection[str] = (),
    models: Collection[str] = (),
    seed: int = 0,
    ids: Collection[str] = (),
) -> list[Case]:
    """The cases with these ids, or else those of some tiers and models; none named means all.

    >>> select(["hard"], ["sgd"], seed=7)[0].id
    'sgd/unscaled-features/7'
    """
    seed = whole("seed", seed, 0, MAX_SEED)
    if any(isinstance(names, str) for names in (tiers, models, ids)):
        raise InputError("tiers, models and ids must be lists, such as ['ordinary']")
    tiers = [choice("tier", tier, TIERS) for tier in tiers] or TIERS
    models = [choice("model", model, MODELS) for model in models] or MODELS
    return [*map(find_case, dict.fromkeys(ids))] or [
        Case(f"{name}/{seed}", tier, model, seed, version)
        for name, (tier, model, version, _) in _CATALOGUE.items()
        if tier in tiers and model in models
    ]


def find_case(case_id: object) -> Case:
    """The case with this id."""
    match = _ID.fullmatch(case_id) if isinstance(case_id, str) else None
    if not match or match[1] not in _CATALOGUE:
        raise InputError(f"no case has the id {case_id!r:.80}; ids look like 'linear/plane/0'")
    tier, model, version, _ = _CATALOGUE[match[1]]
    return Case(match[0], tier, model, int(match[2]), version)
