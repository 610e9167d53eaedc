"""The seeded cases. An id, `MODEL/NAME/SEED`, means the same numbers in every release.

A fixed case has a recipe under its name. The name of a drawn case, `DIMENSION-SIZE.NUMBER`, holds
all that its numbers are drawn from.
"""

import re
from collections.abc import Collection
from dataclasses import dataclass
from itertools import product
from typing import cast, get_args

import msgspec

from reference.data.options import choice, whole
from reference.errors import InputError
from reference.oracle.cases import (
    drawn_linear,
    drawn_trees,
    linear,
    linear_variants,
    tree_variants,
    trees,
)
from reference.oracle.cases.draws import SeededDraws
from reference.oracle.cases.plans import Plan
from reference.oracle.cases.plans import Tier as Tier
from reference.oracle.protocol import MODELS, Model, Request

TIERS: tuple[Tier, ...] = get_args(Tier)

MAX_SEED = 10**18 - 1
_ID = re.compile(r"([^/]+/[^/]+)/(0|[1-9][0-9]{0,17})")
_DRAWN = re.compile(r"(\w+)/([a-z-]+)-([1-9][0-9]{0,8})\.(0|[1-9][0-9]{0,8})")

DIMENSIONS = drawn_linear.DIMENSIONS | drawn_trees.DIMENSIONS
DRAWN_VERSION = 3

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
    dimension: str = ""  # These three describe a drawn case.
    size: int = 0
    number: int = 0

    @property
    def every_seed(self) -> str:
        """The id that stands for this case under any seed, in a list of known failures."""
        return f"{self.id.rpartition('/')[0]}/*"

    def request(self) -> Request:
        """The problem itself, drawn afresh."""
        if self.size:
            family = drawn_linear if self.model in drawn_linear.DIMENSIONS else drawn_trees
            turns = DIMENSIONS[self.model][self.dimension].turns
            request = family.drawn(
                Plan(self.model, self.dimension, self.size, self.number, self.seed, turns)
            )
        else:
            request = _CATALOGUE[self.id.rpartition("/")[0]][-1](SeededDraws(self.id))
        request = msgspec.structs.replace(request, id=self.id, model=self.model)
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
    if match and match[1] in _CATALOGUE:
        tier, model, version, _ = _CATALOGUE[match[1]]
        return Case(match[0], tier, model, int(match[2]), version)
    if match and (drawn := _DRAWN.fullmatch(match[1])):
        model, name, size = cast("Model", drawn[1]), drawn[2], int(drawn[3])
        if (own := DIMENSIONS.get(model, {}).get(name)) and 2 <= size <= own.ladder[-1]:
            return Case(
                match[0], own.tier, model, int(match[2]), DRAWN_VERSION, name, size, int(drawn[4])
            )
    raise InputError(f"no case has the id {case_id!r:.80}; ids look like 'linear/plane/0'")
