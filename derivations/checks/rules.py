"""A splitting criterion as its page derived it, evaluated on a node's sums.

The sums are (W, S, Q) in regression, and (W, c₁, c₂, …) in classification.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from typing import Literal, TypeAlias

from derivations.checks.enumeration import Sums, added
from derivations.proof.evaluate import Formula

Criterion: TypeAlias = Literal["squared_error", "gini", "twoing", "entropy"]


@dataclass(frozen=True)
class Rule:
    """`gain` takes the children's sums to Δi. In regression, `mean` takes W and S."""

    criterion: Criterion
    impurity: Callable[[Sums], Fraction]
    gain: Callable[[Sequence[Sums]], Fraction]
    mean: Formula | None = None

    @classmethod
    def of_impurity(
        cls, criterion: Criterion, impurity: Formula, decrease: Formula, mean: Formula | None = None
    ) -> "Rule":
        """`impurity` takes W, S, Q or K, W, c. `decrease` takes L, i(t), shares, impurities."""

        @lru_cache(maxsize=4096)
        def of_node(sums: Sums) -> Fraction:
            return impurity(*sums) if mean else impurity(len(sums) - 1, sums[0], sums[1:])

        def gain(children: Sequence[Sums]) -> Fraction:
            parent = added(children)
            shares = [Fraction(child[0], parent[0]) for child in children]
            return decrease(len(children), of_node(parent), shares, [*map(of_node, children)])

        return cls(criterion, of_node, gain, mean)


def value_sums(values: Sequence[int | Fraction]) -> Sums:
    """The sums of rows with these targets, each of weight 1."""
    return len(values), sum(values), sum(value**2 for value in values)


def class_sums(labels: Sequence[int], n_classes: int) -> Sums:
    """The sums of rows of these classes, each of weight 1."""
    return len(labels), *map(labels.count, range(n_classes))
