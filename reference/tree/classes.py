"""The classes of a tree, with the priors and costs that weigh them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from flint import fmpq
from numpy.typing import NDArray

from reference.data.columns import Label
from reference.data.options import amount
from reference.errors import InputError
from reference.formulas.algebra import over
from reference.formulas.impurity import prior_factor, splitting_factor

MAX_CLASSES = 1_000
"""The search takes time and memory in proportion to the classes."""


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

    @cached_property
    def cost_matrix(self) -> NDArray[np.object_]:
        """The costs, whether given or not."""
        if self.costs is None:
            return np.where(np.eye(len(self.labels)), 0, 1).astype(object)
        return np.array(self.costs, dtype=object)


def checked_classes(
    labels: tuple[Label, ...], weights: Sequence[fmpq], priors: object, costs: object
) -> Classes:
    """The classes, from the weight that each has in the data and the user's options."""
    factors = (fmpq(1),) * len(labels) if priors is None else _factors(labels, weights, priors)
    return Classes(labels, factors, None if costs is None else _costs(labels, costs))


def _factors(
    labels: tuple[Label, ...], weights: Sequence[fmpq], priors: object
) -> tuple[fmpq, ...]:
    """Priors are proportions: they are scaled so that the total weight stays what it was."""
    shares = [amount(place, prior) for place, prior in _by_class("priors", priors, labels)]
    if not all(shares):
        raise InputError("priors must be positive; to leave a class out, drop its rows")
    pairs = list(zip(shares, weights, strict=True))
    scale = sum(weights, fmpq(0)) / sum((p for p, weight in pairs if weight), fmpq(0))
    return tuple(prior_factor(p * scale, weight) if weight else fmpq(1) for p, weight in pairs)


def _costs(labels: tuple[Label, ...], costs: object) -> tuple[tuple[fmpq, ...], ...]:
    matrix = []
    for true, (name, row) in enumerate(_by_class("costs", costs, labels)):
        matrix.append(tuple(amount(place, cost) for place, cost in _by_class(name, row, labels)))
        if matrix[true][true]:
            raise InputError(f"{name}[{labels[true]!r}] must be 0: it is a right answer's cost")
        if len(labels) > 1 and not any(matrix[true]):
            raise InputError(f"{name} is all zeros, which would give that class no weight")
    return tuple(matrix)


def _by_class(name: str, given: Any, labels: tuple[Label, ...]) -> list[tuple[str, object]]:
    """An entry for each class with its place, from a mapping or a sequence in sorted order."""
    if isinstance(given, Mapping) or hasattr(given, "keys"):  # a pandas series is no Mapping
        entries = [given[label] for label in labels] if {*given.keys()} == {*labels} else []
    else:
        entries = list(given) if isinstance(given, Iterable) else []
    if len(entries) != len(labels) or getattr(given, "columns", None) is not None:
        raise InputError(f"{name} must be a list or dict with an entry for each of {list(labels)}")
    return [(f"{name}[{label!r}]", entry) for label, entry in zip(labels, entries, strict=True)]
