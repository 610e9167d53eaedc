"""One run of a function on symbols, and what its comparisons have settled so far."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from math import prod
from typing import NoReturn, TypeAlias

from flint import arb, ctx, fmpq_mpoly, fmpq_mpoly_ctx

RING = fmpq_mpoly_ctx.get(("v", 64), "lex")
"""All polynomials share these variables. The inputs take the last, and atoms those before them."""

BITS = 400
"""The precision at which a constant such as log 2 is enclosed."""

Ratio: TypeAlias = tuple[fmpq_mpoly, fmpq_mpoly]
Signs: TypeAlias = frozenset[int]
"""Some of −1, 0 and 1."""

ANY_SIGN: Signs = frozenset({-1, 0, 1})


class Abandoned(BaseException):
    """Ends a run. It is no `Exception`, so that the function under test does not catch it."""


@dataclass(frozen=True)
class Question:
    """Whether left − right has one of the `wanted` signs. `difference` is that, simplified."""

    left: Ratio
    right: Ratio
    difference: Ratio
    wanted: Signs


@dataclass
class Path:
    """`answer` picks the signs that a difference has from here on, and a polynomial that is 0.

    An atom is a variable that stands for a logarithm, a root or an exponential. A run on plain
    numbers has only constant atoms, and needs no `answer`.
    """

    answer: Callable[[Question], tuple[Signs, fmpq_mpoly | None]] | None = None
    n_inputs: int = 0
    signs: dict[str, Signs] = field(default_factory=dict)
    zeros: list[fmpq_mpoly] = field(default_factory=list)
    atoms: dict[str, int] = field(default_factory=dict)
    meanings: dict[str, tuple[str, Ratio]] = field(default_factory=dict)
    constants: dict[int, arb] = field(default_factory=dict)
    hashed: set[bool] = field(default_factory=set)
    is_excluded: bool = False
    has_rounded_float: bool = False
    escape: str | None = None
    """Why this run says nothing of all inputs, if so."""
    doubts: list[str] = field(default_factory=list)
    """The same, for a run that goes on, since it may yet show a counterexample."""
    hypotheses: set[str] = field(default_factory=set)

    def decide(self, left: Ratio, right: Ratio, difference: Ratio, wanted: Signs) -> bool:
        """Whether left − right has one of the wanted signs on this path."""
        above, below = map(self.reduced, difference)
        assume(not below.is_zero())  # It was found to be nonzero, so this path does not exist.
        if above.is_zero():
            return 0 in wanted
        if (value := self.enclosure((above, below))) is not None:
            if not (value > 0 or value < 0):
                escape("it compares two irrational numbers that may be equal")
            return (value > 0) - (value < 0) in wanted
        above, below = map(self._without_positive_constants, (above, below))
        scale = above.leading_coefficient()
        key, flip = f"{above / scale} over {below}", 1 if scale > 0 else -1
        signs = frozenset(flip * sign for sign in self.signs.get(key, ANY_SIGN))
        if signs & wanted and signs - wanted:
            if self.answer is None:
                escape("it uses a symbol of another run")
            signs, zero = self.answer(Question(left, right, (above, below), wanted))
            self.signs[key] = frozenset(flip * sign for sign in signs)
            self.zeros += [] if zero is None else [zero]
        return signs <= wanted

    def reduced(self, polynomial: fmpq_mpoly) -> fmpq_mpoly:
        """The remainder by each polynomial that is zero on this path, which has the same value."""
        for zero in self.zeros:
            polynomial %= zero
        return polynomial

    def _without_positive_constants(self, polynomial: fmpq_mpoly) -> fmpq_mpoly:
        """A factor such as √2 changes no sign, but the solver would not know that."""
        for place, value in self.constants.items():
            if value > 0:
                polynomial /= RING.gen(place) ** polynomial.term_content().degrees()[place]
        return polynomial

    def enclosure(self, ratio: Ratio) -> arb | None:
        """A ball around the ratio, if it depends on no input."""
        above, below = ratio
        if not self.constants and not (above.is_constant() and below.is_constant()):
            return None
        used = variables_in(*ratio)
        if not used <= self.constants.keys():
            return None
        with ctx.workprec(BITS):
            top, bottom = (
                sum(
                    (prod((self.constants[at] ** m[at] for at in used), start=arb(c)))
                    for m, c in part.terms()
                )
                for part in ratio
            )
            return arb(top / bottom)


def variables_in(*polynomials: fmpq_mpoly) -> frozenset[int]:
    return frozenset(at for p in polynomials for at, degree in enumerate(p.degrees()) if degree > 0)


_current: ContextVar[Path] = ContextVar("path")
current = _current.get


@contextmanager
def following(path: Path) -> Iterator[Path]:
    """Let `path` decide the comparisons in this block. An abandoned run ends quietly."""
    token = _current.set(path)
    try:
        yield path
    except Abandoned:
        pass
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
