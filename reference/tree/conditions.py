"""What a branch asks of a feature, in the user's terms."""

import math
from dataclasses import dataclass, replace
from itertools import pairwise

from reference.data.columns import Feature, Label
from reference.exact.rational import rounded
from reference.tree.splits import Split


@dataclass(frozen=True)
class Condition:
    """`above` < x ≤ `at_most` for a quantity, or else x among `levels`."""

    name: str
    above: float | None = None
    at_most: float | None = None
    levels: tuple[Label, ...] | None = None

    def __and__(self, later: "Condition") -> "Condition":
        """Both this and a condition on the same feature from further down the tree."""
        if self.levels is not None and later.levels is not None:
            return replace(self, levels=tuple(filter(set(later.levels).__contains__, self.levels)))
        return replace(
            self,
            above=self.above if later.above is None else later.above,
            at_most=self.at_most if later.at_most is None else later.at_most,
        )

    def __str__(self) -> str:
        name = shown(self.name)
        if self.levels is not None:
            listed = ", ".join(map(shown, self.levels))
            return f"{name} = {listed}" if len(self.levels) == 1 else f"{name} in {{{listed}}}"
        if self.at_most is None:
            return f"{name} > {shown(self.above)}"
        start = "" if self.above is None else f"{shown(self.above)} < "
        return f"{start}{name} <= {shown(self.at_most)}"


def conditions(split: Split, feature: Feature) -> tuple[Condition, ...]:
    """One condition for each branch that the split uses, in the order of the branches."""
    if feature.kind == "quantitative":
        sides = [
            Condition(feature.name, *ends)
            for ends in pairwise([None, *map(rounded, split.keys), None])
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
