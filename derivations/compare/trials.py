"""A user's function on arrays of given sizes: down every path on symbols, and on small floats.

A run on symbols proves, and a run on floats only refutes. Nothing is reported as a counterexample
until the user's own function, on floats, bears it out.
"""

import inspect
import io
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, redirect_stdout, suppress
from dataclasses import dataclass, field
from fractions import Fraction
from functools import partial
from numbers import Real
from typing import Any, TypeAlias

import numpy as np
from sympy import log

from derivations.compare.arrays import exactly
from derivations.compare.judging import (
    N_LABELS,
    Answer,
    Arguments,
    admitted,
    agree,
    derived,
    is_right,
)
from derivations.compare.results import DerivedResult
from derivations.compare.running import Function
from derivations.compare.vocabularies import ON_ARRAYS
from derivations.paths import Exploration, Symbolic, assume, explore
from derivations.paths.examples import small_points
from derivations.paths.numbers import lifted
from derivations.paths.path import Abandoned, Path, current, following
from derivations.paths.search import Shapes, arguments, n_inputs, refute
from derivations.proof.claims import cause
from derivations.proof.errors import require
from reference.errors import InputError

Size: TypeAlias = Mapping[str, int]
"""The rows n and m, the columns p and the classes K."""

EXACTLY = Fraction(0)

_FLOAT_MARGIN = Fraction(1, 10**6)
"""Far more than floats lose on a few small numbers."""

_LEAST_LOGARITHM = -700
"""Below this a likelihood underflows, which is no evidence against a formula."""

_NOT_FINITE = "gave a NaN or an infinity"
_HASHED = "it uses a symbol as a key, which can be followed only in a set made by set()"

_MOST_PATHS = 20_000
_DRAWS = 36

PROVED_SIZES = {
    "value": [(1, 1, 1), (2, 1, 2), (1, 2, 2), (2, 2, 2), (3, 2, 3), (2, 3, 3), (4, 3, 3)],
    "labels": [(n, 0, 3) for n in range(1, 6)],
    "root": [(1, 1, 0), (2, 1, 0), (3, 1, 0), (2, 2, 0), (3, 2, 0)],
    "split": [(1, 1, 3), (2, 1, 3), (2, 2, 3), (3, 1, 3), (3, 2, 2), (4, 1, 2)],
}
"""Rows, columns and classes. The paths of a split search grow with the factorial of the rows."""

SAMPLED_SIZES = [(5, 2, 3), (6, 3, 4), (8, 1, 2), (8, 2, 5), (12, 3, 3), (24, 2, 6)]


def sizes(result: DerivedResult, larger: bool = False) -> list[Size]:
    """The sizes at which every path is explored, and then the larger ones that are sampled."""
    used = {str(length) for each in result.tensors.values() for length in each.lengths}
    used |= {"K"} if result.classes == "labels" else set()
    kind = "labels" if result.returns == "value" and not result.is_formula else result.returns
    triples = PROVED_SIZES[kind] + SAMPLED_SIZES * larger
    named = (zip("nmpK", (n, p, p, K), strict=True) for n, p, K in triples)
    kept = (tuple(pair for pair in size if pair[0] in used) for size in named)
    return [*map(dict, dict.fromkeys(kept))]


def caller(function: Function, names: Iterable[str]) -> Callable[[Function, Arguments], object]:
    """How to pass arguments to a function, or to an exact version of it.

    A parameter that has an argument's name gets that one. The others get the rest in order.
    """
    names, signature = [*names], inspect.signature(function)
    rest = (name for name in names if name not in signature.parameters)
    mixed = [
        key if key in names else next(rest, "") for key in [*signature.parameters][: len(names)]
    ]
    for in_order, by_name in [([], names), (mixed if len(mixed) == len(names) else names, [])]:
        with suppress(TypeError):
            signature.bind(*in_order, **dict.fromkeys(by_name))
            return lambda f, given: f(*map(given.get, in_order), **{n: given[n] for n in by_name})
    raise InputError(f"the function must take the arguments ({', '.join(names)})")


@dataclass(frozen=True)
class Trial:
    """`exact` and `in_floats` run the user's formula. Text has no run in floats.

    The paths explored so far prove nothing if they left `doubts`, and assume the `hypotheses`.
    """

    result: DerivedResult
    exact: Callable[[Arguments], object]
    in_floats: Callable[[Arguments], object] | None = None
    doubts: list[str] = field(default_factory=list)
    hypotheses: set[str] = field(default_factory=set)

    @classmethod
    def of(cls, result: DerivedResult, function: Function) -> "Trial":
        """The function gets NumPy arrays, unless it raises fewer exceptions on lists."""
        call, exact = caller(function, result.tensors), ON_ARRAYS.version_of(function)

        def run(version: Function, as_lists: bool, given: Arguments) -> object:
            return call(version, _converted(result, given, as_lists, exact=version is exact))

        trials = [
            cls(result, partial(run, exact, how), partial(run, function, how))
            for how in (False, True)
        ]
        trial, answers = min(((t, t._answers()) for t in trials), key=lambda t: _n_errors(t[1]))
        if _n_errors(answers) == len(answers):
            raise InputError(f"the function {answers[-1]}")
        lengths = {len(answer) for answer in answers if not isinstance(answer, str)}
        if result.returns == "split" and not lengths <= {0, 2}:
            raise InputError("the function must return (feature, threshold) or None")
        if result.returns != "split" and lengths == {0}:
            raise InputError("the function returned None")
        return trial

    def explored(self, size: Size) -> Exploration:
        """Every path at one size."""

        def claim(**inputs: Any) -> None:
            given = self.admitted(size, inputs)
            answer = _answer(self.exact, given)
            is_hashed = False in current().hashed  # before the judge makes sets of its own
            why = answer if isinstance(answer, str) else "gave another answer"
            require(is_right(self.result, given, answer, EXACTLY), f"on symbols it {why}")
            self.doubts.extend(current().doubts + [_HASHED] * is_hashed)
            self.hypotheses.update(current().hypotheses)

        replay = partial(self._holds, size, False)
        return explore(claim, self._shapes(size), replay=replay, most_paths=_MOST_PATHS)

    def sampled(self, size: Size) -> Exploration | None:
        """A failure on small numbers, if there is one."""
        shapes = self._shapes(size)
        points = small_points(n_inputs(shapes), _DRAWS)
        return refute(partial(self._holds, size, True), shapes, points)

    def admitted(self, size: Size, inputs: Arguments) -> Arguments:
        n_labels = min(size.get("K", 0), N_LABELS)
        return admitted(self.result, inputs, n_labels, zeros=self.in_floats is not None)

    def wrong_answer(self, given: Arguments, floats_decide: bool) -> Answer | None:
        """What the formula gives at some numbers, if that is surely wrong.

        On small, well-spread numbers `floats_decide`. At a solver's point, floats may lose the
        difference or make one. There the exact run decides, but only if the floats bear it out.
        """
        if self.in_floats is None:
            answer = _answer(self.exact, given)
            return None if is_right(self.result, given, answer, EXACTLY) else answer
        if self.result.value.has(log):
            assume(min(derived(self.result, given)) > _LEAST_LOGARITHM)
        rough = _answer(self.in_floats, given)
        is_far = not is_right(self.result, given, rough, _FLOAT_MARGIN)
        if floats_decide:
            return rough if is_far else None
        exact = self._exact_answer(given)
        if exact is not None and is_right(self.result, given, exact, EXACTLY):
            return None
        if exact is None or isinstance(exact, str) or not agree(rough, exact, _FLOAT_MARGIN):
            return rough if is_far else None
        return exact if is_far or self.result.returns != "split" else None

    def _exact_answer(self, given: Arguments) -> Answer | None:
        """None if the run could not be exact."""
        path, answer = current(), None
        path.has_rounded_float = False
        with suppress(Abandoned):
            answer = _answer(self.exact, given)
        is_exact, path.escape = not (path.escape or path.has_rounded_float), None
        return answer if is_exact else None

    def _holds(self, size: Size, floats_decide: bool, /, **inputs: Any) -> bool:
        return self.wrong_answer(self.admitted(size, inputs), floats_decide) is None

    def _shapes(self, size: Size) -> Shapes:
        tensors = self.result.tensors.items()
        return {name: tuple(size[str(n)] for n in each.lengths) for name, each in tensors}

    def _answers(self) -> list[Answer]:
        """What the function gives on floats, at the small inputs that the result allows."""
        size, answers = sizes(self.result)[-1], []
        for point in small_points(n_inputs(shapes := self._shapes(size)), _DRAWS):
            with following(Path()):
                given = self.admitted(size, arguments(shapes, iter(point)))
                answers.append(_answer(self.in_floats or self.exact, given))
        return answers


def _n_errors(answers: list[Answer]) -> int:
    return sum(isinstance(answer, str) and answer != _NOT_FINITE for answer in answers)


def _converted(result: DerivedResult, given: Arguments, as_lists: bool, exact: bool) -> Arguments:
    """Fresh arrays or lists, which the function may change."""
    converted = {}
    for argument, (name, value) in zip(result.arguments, given.items(), strict=True):
        if (result.classes == "labels" and name == "y") or (argument.is_integer and not exact):
            array = np.array(value, dtype=int)
        elif exact:
            array = np.array(np.frompyfunc(lifted, 1, 1)(value), dtype=object)
        else:
            array = np.array(value, dtype=float)
        if as_lists or argument.is_integer:
            converted[name] = array.tolist()
        else:
            converted[name] = exactly(array) if exact else array[()]
    return converted


@contextmanager
def quietly() -> Iterator[None]:
    """A function that prints or warns would otherwise do so on every path."""
    with (
        warnings.catch_warnings(action="ignore"),
        np.errstate(all="ignore"),
        redirect_stdout(io.StringIO()),
    ):
        yield


def _answer(run: Callable[[Arguments], object], given: Arguments) -> Answer:
    try:
        with quietly():
            cells = np.ravel(np.array(returned := run(given), dtype=object))
    except Exception as error:
        return f"raised {cause(error)}"
    if len(cells) and cells[0] is None:
        return []
    numbers = [lifted(exactly(cell)) for cell in cells]
    if any(number is None for number in numbers):
        is_numeric = all(isinstance(cell, Real | Symbolic) for cell in cells)
        return _NOT_FINITE if is_numeric else f"returned {returned!r}"
    return numbers
