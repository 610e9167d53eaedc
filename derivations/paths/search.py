"""The verdict on a claim: it holds on every path, it fails on a small example, or neither."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from math import prod
from typing import Any, Literal, TypeAlias

from derivations.paths.examples import Point, roundings, simpler_than, small_points
from derivations.paths.numbers import Symbolic
from derivations.paths.path import RING, Path, following, ratio
from derivations.proof.claims import cause
from derivations.proof.errors import Failure, Inapplicable, require, shown

Shapes: TypeAlias = Mapping[str, tuple[int, ...]]
"""The shape of each argument: () for a number, (n,) for a list, (n, p) for a list of rows."""

NO_SOLVER = "z3 is not installed (pip install z3-solver)"

_DRAWS = 24
"""Small points that are tried before z3 is asked for one. Most faults show on any of them."""

_MOST_DOUBTS = 8
"""After so many failures that could be neither shown nor ruled out, the search stops."""


@dataclass(frozen=True)
class Exploration:
    """`reason` says how the claim fails on the `counterexample`, or why nothing was decided."""

    outcome: Literal["holds", "fails", "undecided"]
    n_paths: int = 0
    reason: str = ""
    counterexample: dict[str, Any] | None = None

    def __str__(self) -> str:
        cells = (f"{name} = {shown(value)}" for name, value in (self.counterexample or {}).items())
        return {
            "holds": f"it holds on all {self.n_paths:,} paths",
            "fails": f"at {', '.join(cells)}: {self.reason}",
            "undecided": f"it is undecided, since {self.reason}",
        }[self.outcome]


def explore(
    claim: Callable[..., object],
    shapes: Shapes,
    *,
    replay: Callable[..., object] | None = None,
    most_paths: int = 100_000,
) -> Exploration:
    """Run a claim on symbols, down every path.

    Parameters
    ----------
    claim : callable
        Takes the arguments by name. It fails by raising an exception or returning False, and may
        call `assume`. It must do the same each time that it is given the same arguments.
    shapes : mapping
        The shape of each argument, which is a number or nested lists of numbers.
    replay : callable, optional
        Takes the place of `claim` on `Fraction`s, when a counterexample is confirmed.
    most_paths : int
        With more paths than this, the claim is undecided.

    Returns
    -------
    Exploration
        The outcome is "holds" only if the claim is true of all real arguments of these shapes.
    """
    places = range(RING.nvars() - n_inputs(shapes), RING.nvars())
    require(places.start >= 0, f"a claim may have {RING.nvars()} inputs at most")
    refuted = partial(refute, replay or claim, shapes)
    draws = small_points(len(places), _DRAWS)
    if find_spec("z3") is None:
        return refuted(draws) or Exploration("undecided", 0, NO_SOLVER)
    from derivations.paths.solver import PathTree

    symbols = [Symbolic(ratio(RING.gen(at))) for at in places]
    tree, doubts, n_paths, is_met = PathTree(), list[str](), 0, False
    for _ in range(most_paths):
        path = Path(tree.answer, len(places))
        failure = _run(claim, arguments(shapes, iter(symbols)), path)
        if not tree.is_repeatable or (path.escape and tree.example(places) != "none"):
            doubts.append(path.escape or "it does not do the same each time that it is run")
            break
        if failure is not None:
            if found := refuted(draws):
                return found
            point = tree.example(places)
            if isinstance(point, list) and (found := refuted(roundings(point))):
                return found
            if point != "none":
                doubts.append(f"a failure could be neither shown nor ruled out ({failure})")
        elif not (path.is_excluded or path.escape):  # No input takes a path that escaped here.
            n_paths += 1
            is_met = is_met or tree.example(places) != "none"
        if len(doubts) == _MOST_DOUBTS or not tree.next_path():
            break
    else:
        doubts.append(f"it has more than {most_paths:,} paths")
    if not doubts and is_met:
        return Exploration("holds", n_paths)
    reason = doubts[0] if doubts else "no input meets its assumptions"
    return refuted(draws) or Exploration("undecided", n_paths, reason)


def prove(claim: Callable[..., object], **shapes: tuple[int, ...]) -> int:
    """For a page: the number of paths, if the claim holds on all of them.

    Otherwise `Failure` shows a counterexample, or says why there is no proof. With no z3 the
    claim is `Inapplicable`, and so is skipped.
    """
    found = explore(claim, shapes)
    if found.outcome != "holds":
        raise Inapplicable(NO_SOLVER) if found.reason == NO_SOLVER else Failure(str(found))
    return found.n_paths


def refute(
    claim: Callable[..., object], shapes: Shapes, points: Iterable[Point]
) -> Exploration | None:
    """The failure of a claim at the first of these points where it fails, made simple."""

    def failure(point: Point) -> str | None:
        return _run(claim, arguments(shapes, iter(point)), Path())

    if (point := next(filter(failure, points), None)) is None:
        return None
    for at in [*range(len(point))] * 2:
        simpler = ([*point[:at], value, *point[at + 1 :]] for value in simpler_than(point[at]))
        point = next(filter(failure, simpler), point)
    return Exploration("fails", 0, failure(point) or "", arguments(shapes, iter(point)))


def n_inputs(shapes: Shapes) -> int:
    return sum(map(prod, shapes.values()))


def arguments(shapes: Shapes, values: Iterator[object]) -> dict[str, Any]:
    """The values, dealt out in order into nested lists of these shapes."""

    def nested(shape: tuple[int, ...]) -> object:
        return [nested(shape[1:]) for _ in range(shape[0])] if shape else next(values)

    return {name: nested(shape) for name, shape in shapes.items()}


def _run(claim: Callable[..., object], given: dict[str, Any], path: Path) -> str | None:
    """How the claim fails on one path, if it does. An abandoned run does not fail."""
    with following(path):
        try:
            returned = claim(**given)
            require(returned is None or bool(returned), "the claim is false")
        except Exception as error:
            return None if path.escape or path.is_excluded else cause(error)
    return None
