"""What a branch asks of a feature, in the user's terms. Text, rules and pictures all print this."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from decimal import Context, Decimal
from fractions import Fraction
from itertools import zip_longest
from typing import NamedTuple, TypeAlias

from flint import fmpq

from reference.data.columns import Feature, Label
from reference.display import text
from reference.exact.integers import PRECISION
from reference.exact.logarithms import to_float
from reference.exact.rational import fraction, rational, rounded

Key: TypeAlias = float | fmpq
"""A threshold or a level's index, exactly."""

_LONGEST_LIST = 100
"""In characters. A brief condition counts the levels that come after so many."""

_SIGNS = " < ", " <= ", " > ", " >= "
_BRIEF_SIGNS = " <\xa0", " ≤\xa0", " >\xa0", " ≥\xa0"
"""In pictures, a space that does not break keeps each sign by what follows it."""


@dataclass(frozen=True, slots=True)
class Condition:
    """`above` < x ≤ `at_most` for a quantity, or else x among `levels`.

    With no bound and no levels, every value that is not missing meets it. With `levels=()`, none.

    >>> print(Condition("age", at_most=14.399999999999999, if_missing=()))
    age < 14.4 (or missing)
    """

    name: str
    above: float | None = None
    at_most: float | None = None
    levels: tuple[Label, ...] | None = None
    if_missing: tuple["Condition", ...] | None = None
    """A row that lacks the feature meets the condition if it meets all of these, which come from
    surrogates. So () lets every such row through, and None lets none through."""
    exact_bounds: tuple[Key | None, Key | None] = field(
        default=(None, None), compare=False, repr=False
    )
    """The two bounds before they were rounded to floats."""
    like_missing: tuple[Label, ...] = ()
    """Levels that count as missing here, because this is a surrogate that never saw them."""

    def __and__(self, later: "Condition") -> "Condition":
        """Both this and a condition on the same feature from further down the tree."""
        if_missing = None
        if self.if_missing is not None and later.if_missing is not None:
            if_missing = tuple(dict.fromkeys(self.if_missing + later.if_missing))
        if later.levels is not None:
            levels = tuple(filter(set(later.levels).__contains__, self.levels or ()))
            return Condition(self.name, levels=levels, if_missing=if_missing)
        low = self if later.above is None else later
        high = self if later.at_most is None else later
        exact = low.exact_bounds[0], high.exact_bounds[1]
        return Condition(self.name, low.above, high.at_most, None, if_missing, exact)

    def __str__(self) -> str:
        return self.text()

    def text(self, brief: bool = False) -> str:
        """The condition in words.

        Parameters
        ----------
        brief : bool
            Whether to put "…" in place of what is too long for a picture.

        Returns
        -------
        str
        """
        show = text.name if brief else text.shown
        others = self.if_missing or ()
        stand_ins = [one._as_first_of_chain() if brief else str(one) for one in others]
        missing = "missing"
        if self.like_missing:
            missing += f" or in {_listed(self.like_missing, show, brief)}"
        if self.levels == ():
            absent = f"{show(self.name)} is {missing}"
            return " and ".join([f"({absent})" if self.like_missing else absent, *stand_ins])
        if self.levels is None:
            asked = self._interval(show(self.name), brief)
        elif len(self.levels) == 1:
            asked = f"{show(self.name)} = {show(self.levels[0])}"
        else:
            asked = f"{show(self.name)} in {_listed(self.levels, show, brief)}"
        if self.if_missing is None:
            return asked
        if not others:
            return f"{asked} (or {missing})"
        return f"{asked} (if {missing}: {' and '.join(stand_ins)})"

    def _as_first_of_chain(self) -> str:
        """A surrogate in brief, with "…" for those that it falls back on."""
        alone = replace(self, if_missing=() if self.levels == () else None)
        return alone.text(brief=True) + " …" * (self.if_missing is not None)

    def _interval(self, name: str, brief: bool) -> str:
        less, at_most, more, at_least = _BRIEF_SIGNS if brief else _SIGNS
        low, high = (
            None if near is None else _written(near if exact is None else exact, brief)
            for near, exact in zip((self.above, self.at_most), self.exact_bounds, strict=True)
        )
        if high is not None:
            start = "" if low is None else low[0] + (at_most if low[1] else less)
            return start + name + (less if high[1] else at_most) + high[0]
        if low is not None:
            return name + (at_least if low[1] else more) + low[0]
        return f"{name} is not missing"


class Split(NamedTuple):
    """One of a node's splits or surrogates, on the column whose index is `feature`.

    The level whose code is `keys[i]` takes `branches[i]`, or else the keys are rising thresholds.
    """

    feature: int
    column: Feature
    keys: Sequence[Key]
    branches: Sequence[int]
    missing_branch: int
    """Negative if it has no branch of its own for missing values."""
    had_missing: bool = False
    """Whether surrogates or the heaviest branch placed any training row of its node."""

    def conditions(self) -> dict[int, Condition]:
        """By branch, in rising order, what it asks."""
        name, levels, near = self.column.name, self.column.levels, [*map(to_float, self.keys)]
        if self.column.kind == "quantitative":
            bounds, exact = [None, *near, None], (None, *self.keys, None)
            found = {
                branch: Condition(
                    name, bounds[at], bounds[at + 1], None, None, (exact[at], exact[at + 1])
                )
                for at, branch in enumerate(self.branches)
            }
        else:
            ends = [math.floor(key) + 1 for key in near]
            starts = [end - 1 for end in ends] if self.column.kind == "nominal" else [0, *ends]
            groups: dict[int, list[Label]] = {branch: [] for branch in self.branches}
            for branch, start, end in zip_longest(self.branches, starts, ends):
                groups[branch] += levels[start:end]
            found = {branch: Condition(name, levels=tuple(own)) for branch, own in groups.items()}
        if (side := self.missing_branch) >= 0:
            found[side] = replace(found.get(side, Condition(name, levels=())), if_missing=())
        return dict(sorted(found.items()))


def exact_key(key: Key) -> Fraction:
    """The number that a key stands for, in whichever form it is kept."""
    return Fraction(key) if isinstance(key, float) else fraction(key)


def _listed(levels: Sequence[Label], show: Callable[[object], str], brief: bool) -> str:
    listed: list[str] = []
    for level in levels:
        if brief and len(", ".join(listed)) > _LONGEST_LIST:
            return f"{{{', '.join(listed)} and {len(levels) - len(listed):,} more}}"
        listed.append(show(level))
    return f"{{{', '.join(listed)}}}"


def _written(key: Key, brief: bool) -> tuple[str, bool]:
    """The shortest way to write a threshold t, and whether it is the float just above t.

    Among floats, x ≤ t says the same as x < that next float, whose decimal may be far shorter.
    A float's shortest decimal stands for it, except among the whole numbers that floats skip.
    """
    near, is_next = to_float(key), False
    is_float = isinstance(key, float) or (math.isfinite(near) and rational(near) == key)
    if is_float and not 2**PRECISION <= abs(near) < 2**64:
        own, following = text.shown(near), text.shown(math.nextafter(near, math.inf) + 0.0)
        is_next = len(following) < len(own)
        digits = following if is_next else own
    else:
        digits = _in_full(rational(key) if isinstance(key, float) else key)
    return text.cut_short(digits) if brief else digits, is_next


def _in_full(key: fmpq) -> str:
    """A rational as a decimal if it has one, and else as a ratio."""
    near, exact = rounded(key), fraction(key)
    if math.isfinite(near) and Fraction(repr(near)) == exact:
        return text.shown(near)
    digits = key.p.bit_length() + key.q.bit_length()  # more than a decimal that ends can have
    decimal = Context(prec=digits).divide(Decimal(exact.numerator), Decimal(exact.denominator))
    return f"{decimal:f}" if decimal == exact else str(key)
