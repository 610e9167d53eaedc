"""One run of a function on symbols, and what its comparisons have settled so far."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import lru_cache, reduce
from math import prod
from typing import NamedTuple, NoReturn, TypeAlias
from weakref import WeakValueDictionary

from flint import arb, ctx, fmpq_mpoly, fmpq_mpoly_ctx

from derivations.proof.evaluate import BITS

RING = fmpq_mpoly_ctx.get(("v", 64), "lex")
"""All polynomials share these variables. The inputs take the last, and atoms those before them."""

REMEMBERED = 2**11
"""The results that an operation keeps. A path repeats most of the work of the one before it."""

Signs: TypeAlias = frozenset[int]
"""Some of −1, 0 and 1."""

ANY_SIGN: Signs = frozenset({-1, 0, 1})


@dataclass(frozen=True, eq=False)
class Ratio:
    """A ratio of polynomials. `ratio` makes one object for each, so that it can serve as a key."""

    above: fmpq_mpoly
    below: fmpq_mpoly
    text: str
    variables: frozenset[int]


_ratios = WeakValueDictionary[str, Ratio]()


def ratio(above: fmpq_mpoly, below: fmpq_mpoly = RING.constant(1)) -> Ratio:  # noqa: B008
    text = str(above) if below.is_one() else f"({above})/({below})"
    used = (at for part in (above, below) for at, degree in enumerate(part.degrees()) if degree > 0)
    return _ratios.get(text) or _ratios.setdefault(text, Ratio(above, below, text, frozenset(used)))


class Fact(NamedTuple):
    """left − right has one of the `signs`. `difference` has the same sign, and is simplified."""

    left: Ratio
    right: Ratio
    difference: Ratio
    signs: Signs


class Abandoned(BaseException):
    """Ends a run. It is no `Exception`, so that the function under test does not catch it."""


@dataclass
class Path:
    """`answer` picks the signs that a difference has from here on, and polynomials that are 0.

    An atom is a variable that stands for a logarithm, a root or an exponential. A run on plain
    numbers has only constant atoms, and needs no `answer`.
    """

    answer: Callable[[Fact], tuple[Signs, list[Ratio]]] | None = None
    n_inputs: int = 0
    signs: dict[Ratio, Signs] = field(default_factory=dict)
    zeros: list[Ratio] = field(default_factory=list)
    atoms: dict[tuple[str, Ratio], Ratio] = field(default_factory=dict)
    constants: dict[int, arb] = field(default_factory=dict)
    hashed: set[bool] = field(default_factory=set)
    is_excluded: bool = False
    has_rounded_float: bool = False
    escape: str | None = None
    """Why this run says nothing of all inputs, if so."""
    doubts: list[str] = field(default_factory=list)
    """The same, for a run that goes on, since it may yet show a counterexample."""
    hypotheses: set[str] = field(default_factory=set)
    truth_value: Callable[[bool], object] = bool
    """The type of what a comparison of symbols returns."""

    def decide(self, left: Ratio, right: Ratio, difference: Ratio, wanted: Signs) -> bool:
        """Whether left − right has one of the wanted signs on this path."""
        difference = self.reduced(difference)
        assume(difference.below)  # It was found to be nonzero, so else this path does not exist.
        if not difference.above:
            return 0 in wanted
        if (value := self.enclosure(difference)) is not None:
            if not (value > 0 or value < 0):
                escape("it compares two irrational numbers that may be equal")
            return (value > 0) - (value < 0) in wanted
        positives = (place for place, value in self.constants.items() if value > 0)
        difference = reduce(_without_factor, positives, difference)
        key, flip = _monic(difference)
        signs = frozenset(flip * sign for sign in self.signs.get(key, ANY_SIGN))
        if signs & wanted and signs - wanted:
            if self.answer is None:
                escape("it uses a symbol of another run")
            signs, zeros = self.answer(Fact(left, right, difference, wanted))
            self.signs[key] = frozenset(flip * sign for sign in signs)
            self.zeros += zeros
        return signs <= wanted

    def reduced(self, number: Ratio) -> Ratio:
        """The remainder by each polynomial that is zero on this path, which has the same value."""
        return reduce(_remainder, self.zeros, number)

    def enclosure(self, number: Ratio) -> arb | None:
        """A ball around a number, if it depends on no input."""
        if not number.variables <= self.constants.keys():
            return None
        with ctx.workprec(BITS):
            top, bottom = (
                sum(
                    (prod((self.constants[at] ** m[at] for at in number.variables), start=arb(c)))
                    for m, c in part.terms()
                )
                for part in (number.above, number.below)
            )
            return arb(top / bottom)


@lru_cache(REMEMBERED)
def _remainder(number: Ratio, zero: Ratio) -> Ratio:
    return ratio(number.above % zero.above, number.below % zero.above)


@lru_cache(REMEMBERED)
def _without_factor(number: Ratio, place: int) -> Ratio:
    """A factor such as √2 changes no sign, but the solver would not know that."""
    parts = number.above, number.below
    return ratio(*(p / RING.gen(place) ** p.term_content().degrees()[place] for p in parts))


@lru_cache(REMEMBERED)
def _monic(number: Ratio) -> tuple[Ratio, int]:
    """The multiple whose numerator has the leading coefficient 1, and the sign of that factor."""
    scale = number.above.leading_coefficient()
    return ratio(number.above / scale, number.below), 1 if scale > 0 else -1


_current: ContextVar[Path] = ContextVar("path")
current = _current.get


@contextmanager
def following(path: Path) -> Iterator[Path]:
    """Let `path` decide the comparisons in this block. An abandoned run ends quietly."""
    token = _current.set(path)
    try:
        with suppress(Abandoned):
            yield path
    finally:
        _current.reset(token)


def assume(condition: object) -> None:
    """Leave out the inputs on which the condition is false."""
    if not condition:
        current().is_excluded = True
        raise Abandoned


def escape(reason: str) -> NoReturn:
    """Give up the proof. The reason is kept, even if the function catches everything."""
    current().escape = current().escape or reason
    raise Abandoned
