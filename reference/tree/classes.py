"""The classes of a tree, with the priors and costs that weigh them."""

from collections.abc import Callable, Mapping, Sequence, Set
from dataclasses import dataclass
from decimal import Decimal
from functools import partial
from itertools import starmap
from typing import Any, Literal, TypeAlias, cast

import numpy as np
from flint import fmpq

from reference.data.columns import Label
from reference.data.inputs import ColumnLike, SupportsArray
from reference.data.options import amount, choice
from reference.errors import InputError
from reference.exact.integers import IndexArray, Integers
from reference.exact.lazy import cached_property
from reference.exact.rational import Number
from reference.formulas.algebra import over
from reference.formulas.impurity import prior_factor, splitting_factor

MAX_CLASSES = 1_000
"""The search takes time and memory in proportion to the classes."""

Priors: TypeAlias = Mapping[Any, Number] | ColumnLike | Literal["equal"]
"""A number for each class: by label, or in the labels' sorted order."""
Costs: TypeAlias = Mapping[Any, Priors | Number] | Sequence[Priors] | SupportsArray
"""For each true class, the same for each predicted class; or by pair of classes, a number."""

_Entries: TypeAlias = Callable[..., dict[str, object]]


@dataclass(frozen=True)
class Classes:
    """Sorted labels, what the priors multiply each one's weights by, and costs[true][predicted].

    Without costs, every error costs 1.
    """

    labels: tuple[Label, ...]
    factors: tuple[fmpq, ...]
    costs: tuple[tuple[fmpq, ...], ...] | None = None

    @cached_property
    def splitting_factors(self) -> tuple[fmpq, ...]:
        """What each class's weights are multiplied by in the impurity."""
        if self.costs is None or len(self.labels) == 1:
            return self.factors
        return tuple(
            splitting_factor(factor, row.__getitem__, over(len(row)))
            for factor, row in zip(self.factors, self.costs, strict=True)
        )

    def cost(self, true: IndexArray, predicted: IndexArray) -> Integers:
        """What each of these predictions costs."""
        if self.costs is None:
            return np.not_equal(true, predicted)
        return np.asarray(np.array(self.costs, dtype=object)[true, predicted])


def checked_classes(
    labels: tuple[Label, ...],
    listed: tuple[Label, ...],
    weights: Sequence[fmpq],
    priors: object,
    costs: object,
    decimals: bool = False,
) -> Classes:
    """The classes, from the weight that each has in the data and the user's options.

    The options may have entries for all that y `listed`, with those that have no weight. With
    `decimals`, a float among them means its shortest decimal.
    """
    by_class = partial(_by_class, labels, listed, decimals)
    if isinstance(priors, str):
        priors = choice("priors", priors, ["equal"]) and [1] * len(labels)
    factors = (fmpq(1),) * len(labels) if priors is None else _factors(by_class, weights, priors)
    return Classes(labels, factors, None if costs is None else _costs(by_class, labels, costs))


def _factors(by_class: _Entries, weights: Sequence[fmpq], priors: object) -> tuple[fmpq, ...]:
    """Priors are proportions: they are scaled so that the total weight stays what it was."""
    shares = [amount(place, prior) for place, prior in by_class("priors", priors).items()]
    if not all(shares):
        raise InputError("priors must be positive; to leave a class out, drop its rows")
    pairs = list(zip(shares, weights, strict=True))
    scale = sum(weights, fmpq(0)) / sum((p for p, weight in pairs if weight), fmpq(0))
    return tuple(prior_factor(p * scale, weight) if weight else fmpq(1) for p, weight in pairs)


def _costs(
    by_class: _Entries, labels: tuple[Label, ...], costs: object
) -> tuple[tuple[fmpq, ...], ...]:
    """A pair of classes that a dict leaves out costs 1, or 0 if they are the same."""
    if isinstance(costs, Mapping) and all(_is_pair(*item) for item in costs.items()):
        costs = {true: {b: x for (a, b), x in costs.items() if a == true} for true, _ in costs}
    matrix = []
    for true, (name, row) in enumerate(by_class("costs", costs, {k: {} for k in labels}).items()):
        entries = by_class(name, row, {label: int(k != true) for k, label in enumerate(labels)})
        matrix.append(tuple(starmap(amount, entries.items())))
        if matrix[true][true]:
            raise InputError(f"{[*entries][true]} must be 0: it is a right answer's cost")
        if len(entries) > 1 and not any(matrix[true]):
            raise InputError(f"{name} is all zeros, which would give that class no weight")
    return tuple(matrix)


def _is_pair(key: object, cost: object) -> bool:
    return isinstance(key, tuple) and len(key) == 2 and not np.iterable(cost)


def _by_class(
    labels: tuple[Label, ...],
    listed: tuple[Label, ...],
    decimals: bool,
    name: str,
    given: object,
    defaults: Mapping[Label, object] | None = None,
) -> dict[str, object]:
    """By its place, an entry for each class, from a mapping or a sequence in sorted order."""
    entries: dict[Label, object] = {}
    if hasattr(given, "columns") or isinstance(given, Set):
        pass  # a frame's keys are its columns, and a set has no order
    elif hasattr(given, "keys"):  # a pandas series is no Mapping
        entries = {**(defaults or {}), **dict(cast("Mapping[Label, object]", given))}
    elif np.iterable(given) and len(values := list(given)) in (len(labels), len(listed)):
        entries = dict(zip(labels if len(values) == len(labels) else listed, values, strict=True))
    for label in {*entries} - {*listed}:
        raise InputError(f"{name} names {label!r}, which is none of the classes {list(labels)}")
    if not {*labels} <= {*entries}:
        raise InputError(f"{name} must be a list or dict with an entry for each of {list(labels)}")
    floats = (float, np.floating) if decimals else ()
    entries |= {label: Decimal(str(x)) for label, x in entries.items() if isinstance(x, floats)}
    return {f"{name}[{label!r}]": entries[label] for label in labels}
