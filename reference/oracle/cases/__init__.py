"""The seeded cases. An id, `MODEL/NAME/SEED`, means the same numbers in every release."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from itertools import product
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

_VERSIONS = {1: (linear, trees), 2: (linear_variants, tree_variants)}
"""A released version never changes, so that stored answers to its export stay complete."""

_CATALOGUE: dict[str, tuple[Tier, Model, int, linear.Recipe]] = {
    f"{model}/{name}": (tier, model, version, recipe)
    for tier in TIERS
    for version, modules in _VERSIONS.items()
    for model, module in product(MODELS, modules)
    for name, recipe in getattr(module, tier.upper(), {}).get(model, {}).items()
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
