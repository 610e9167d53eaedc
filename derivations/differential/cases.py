"""Drawing a case from a seed, forcing the engine's routes, and comparing bit for bit."""

import math
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from random import Random
from typing import Any, NamedTuple, TypeAlias
from unittest.mock import Mock, patch

import numpy as np

from derivations.proof.claims import cause
from derivations.proof.errors import Failure
from derivations.proof.evaluate import nearest_float
from reference.linear import CollinearityWarning


@dataclass
class Case:
    """A table, and the keyword arguments of its fit."""

    X: list[list[Any]]
    y: list[Any]
    options: dict[str, Any] = field(default_factory=dict)
    large: bool = False
    """Whether it would take `plain` too long, so that the routes are only held to one another."""
    needless: Sequence[str] = ()
    """Slow fallbacks that this table must not need, since they could hide a broken fast route."""
    routes: Mapping[str, object] = field(default_factory=dict)
    """The thresholds that this table sets for itself."""


class Option(NamedTuple):
    """How often an option is given. `draw` returns None where it does not go with the case."""

    chance: float
    draw: Callable[[Random, Case], object]


Figures: TypeAlias = Iterator[tuple[str, object, object]]
"""For each figure: its name, the engine's value, and the plain one."""


def one_of(chance: float, *values: object) -> Option:
    """An option that goes with any case."""
    return Option(chance, lambda random, _: random.choice(values))


FIRST_BALLS: dict[str, object] = {
    "exact.reals.BITS_FACTOR": Mock(
        __rmul__=Mock(side_effect=Failure("the first balls are too wide"))
    )
}
"""A route with no second attempt, since rationals would hide a fault that only widens a ball."""


@dataclass(frozen=True)
class Model:
    """What a differential check draws, and what it compares."""

    tables: Sequence[Callable[[Random], Case]]
    options: Mapping[str, Option]
    routes: Mapping[str, Sequence[object]]
    figures: Callable[[Random, Case], Figures]

    def draw(self, seed: int) -> Case:
        """The kinds of table take turns. The options that a table sets for itself stay."""
        random = Random(seed)
        case = self.tables[seed % len(self.tables)](random)
        for name, option in () if case.needless else self.options.items():
            is_drawn = name not in case.options and random.random() < option.chance
            if is_drawn and (value := option.draw(random, case)) is not None:
                case.options[name] = value
        return case

    def check(self, seeds: Iterable[int]) -> None:
        """Compare each seed's case. One in four keeps every threshold, and the others move most."""
        for seed in seeds:
            case, random = self.draw(seed), Random(f"routes {seed}")
            chance = 0 if case.needless else random.choice([0, 0.5, 0.8, 1])
            moved = {
                name: random.choice(values)
                for name, values in self.routes.items()
                if random.random() < chance
            } | {**case.routes}
            try:
                with ExitStack() as stack:
                    for name, value in moved.items():
                        stack.enter_context(patch(f"reference.{name}", value))
                    for name in case.needless:
                        needed = Failure(f"an everyday table needs {name}")
                        stack.enter_context(patch(f"reference.{name}", side_effect=needed))
                    self.compare(random, case)
            except Exception as error:
                raise Failure(f"seed {seed}: {cause(error)}\n{case}\nwith {moved}") from error

    def compare(self, random: Random, case: Case) -> None:
        """Require every figure of one case to be the same, and NumPy to warn of nothing."""
        with warnings.catch_warnings(action="error", category=RuntimeWarning):
            warnings.simplefilter("ignore", CollinearityWarning)
            warnings.filterwarnings("ignore", ".* in matmul")  # Some BLAS raise flags for nothing.
            for name, found, plain in self.figures(random, case):
                if not same(found, plain):
                    raise Failure(f"{name}: the engine gives {found}, and plain gives {plain}")


class Near(NamedTuple):
    """A plain figure that the engine works out in floats, and may miss by a share of its size."""

    value: Any
    share: float


def same(found: Any, plain: Any) -> bool:
    """Whether two figures agree. A float must be the nearest to the plain one, or NaN for None.

    >>> from fractions import Fraction
    >>> same([1 / 3, math.nan], [Fraction(1, 3), None]), same(0.3, Fraction(1, 3))
    (True, False)
    """
    if isinstance(plain, Near):
        value = np.array(plain.value, dtype=float)
        limit = plain.share * abs(value).max(initial=0)
        return np.shape(found) == value.shape and bool(np.all(abs(found - value) <= limit))
    if isinstance(found, np.ndarray | list | tuple):
        return len(found) == len(plain) and all(map(same, found, plain))
    if isinstance(found, float):
        rounded = math.nan if plain is None else nearest_float(plain)
        if plain == 0 and not isinstance(plain, float):  # An exact zero has no sign.
            return str(found) == "0.0"
        return found == rounded or (math.isnan(found) and math.isnan(rounded))
    return bool(found == plain)
