"""What a branch asks of a feature, in the user's terms."""

import math
from dataclasses import dataclass, field, replace
from decimal import Context, Decimal
from fractions import Fraction
from itertools import pairwise

from flint import fmpq

from reference.data.columns import Feature, Label
from reference.exact.integers import PRECISION
from reference.exact.rational import fraction, rounded
from reference.tree.splits import Split


@dataclass(frozen=True)
class Condition:
    """`above` < x ≤ `at_most` for a quantity, or else x among `levels`."""

    name: str
    above: float | None = None
    at_most: float | None = None
    levels: tuple[Label, ...] | None = None
    written: tuple[str, str] = field(default=("", ""), compare=False, repr=False)
    """Those of the two bounds in full that would mislead if printed as floats."""

    def __and__(self, later: "Condition") -> "Condition":
        """Both this and a condition on the same feature from further down the tree."""
        if self.levels is not None and later.levels is not None:
            return replace(self, levels=tuple(filter(set(later.levels).__contains__, self.levels)))
        low = self if later.above is None else later
        high = self if later.at_most is None else later
        written = low.written[0], high.written[1]
        return replace(self, above=low.above, at_most=high.at_most, written=written)

    def __str__(self) -> str:
        name = shown(self.name)
        if self.levels is not None:
            listed = ", ".join(map(shown, self.levels))
            return f"{name} = {listed}" if len(self.levels) == 1 else f"{name} in {{{listed}}}"
        low, high = self.written[0] or shown(self.above), self.written[1] or shown(self.at_most)
        if self.at_most is None:
            return f"{name} > {low}"
        return f"{name} <= {high}" if self.above is None else f"{low} < {name} <= {high}"


def conditions(split: Split, feature: Feature) -> tuple[Condition, ...]:
    """One condition for each branch that the split uses, in the order of the branches."""
    if feature.kind == "quantitative":
        bounds = pairwise([None, *map(rounded, split.keys), None])
        texts = pairwise(["", *map(_in_full, split.keys), ""])
        sides = [
            Condition(feature.name, *pair, written=text)
            for pair, text in zip(bounds, texts, strict=True)
        ]
        return tuple(sides[split.branches.index(b)] for b in sorted(split.branches))
    groups: dict[int, list[Label]] = {branch: [] for branch in sorted(split.branches)}
    if split.nominal:
        for key, branch in zip(split.keys, split.branches, strict=True):
            groups[branch].append(feature.levels[int(key)])
    else:
        ends = [0, *(math.floor(rounded(key)) + 1 for key in split.keys), len(feature.levels)]
        for branch, (start, end) in zip(split.branches, pairwise(ends), strict=True):
            groups[branch] += feature.levels[start:end]
    return tuple(Condition(feature.name, levels=tuple(levels)) for levels in groups.values())


def shown(value: object) -> str:
    """A name, label or number in full. Text is quoted where it could be mistaken for layout."""
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    text = str(value)
    plain = text and text.isprintable() and text == text.strip() and not set(text) & set(",{}")
    return text if plain else repr(text)


def _in_full(key: fmpq) -> str:
    """A threshold as a decimal or a ratio, or nothing if its float's shortest decimal will do.

    That serves for a float as well, except among whole numbers that floats skip.
    """
    near, exact = rounded(key), fraction(key)
    if math.isfinite(near) and Fraction(repr(near)) == exact:
        return ""
    if near == exact and not 2**PRECISION <= abs(near) < 2**64:
        return ""
    digits = key.p.bit_length() + key.q.bit_length()  # more than a decimal that ends can have
    decimal = Context(prec=digits).divide(Decimal(exact.numerator), Decimal(exact.denominator))
    return f"{decimal:f}" if decimal == exact else str(key)
