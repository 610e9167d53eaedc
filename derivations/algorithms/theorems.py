"""How a function of real numbers becomes a claim, for all its inputs up to some sizes."""

import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import partial
from itertools import product
from typing import Any, NamedTuple, TypeAlias

from derivations.paths import prove
from derivations.proof import Page
from derivations.proof.claims import Claim
from derivations.proof.errors import Failure

Numbers: TypeAlias = Sequence[Fraction]
"""In a proof these are symbols. They are fractions when a counterexample is replayed."""

Table: TypeAlias = Sequence[Numbers]

Size: TypeAlias = tuple[int, ...]
Theorem: TypeAlias = Callable[..., None]


class Reals(NamedTuple):
    """Any real numbers, in nested lists of this shape. With no shape, it is one number."""

    shape: Size = ()


Ranges: TypeAlias = Mapping[str, Reals | Iterable[object]]
"""What each argument of a theorem ranges over: all reals, or the choices that are listed."""

Inputs: TypeAlias = Callable[..., Ranges]
"""The ranges at each size."""


def table(n_rows: int, n_columns: int) -> dict[str, Reals]:
    """Any features X, targets y and weights w."""
    return {"X": Reals((n_rows, n_columns)), "y": Reals((n_rows,)), "w": Reals((n_rows,))}


def as_given(value: Any) -> Fraction:
    """The core's `number`. It makes an integer a fraction, and leaves a symbol as it is."""
    number: Fraction = Fraction(1) * value
    return number


def theorem(
    page: Page,
    functions: Sequence[Callable[..., object]],
    inputs: Inputs,
    *,
    up_to: Sequence[Size],
    longer: Sequence[Size],
    label: str | None = None,
) -> Callable[[Theorem], Theorem]:
    """Claim that the decorated function, which runs `functions`, raises on none of its inputs.

    It is proved at every size that is within one of `up_to`, or of `longer` in a longer run. Those
    take the place of {} in its docstring, so that a statement cannot claim more than was run.
    A theorem with a `label` is a main result, and is shown on the first screen.
    """

    def claim(function: Theorem, largest: Sequence[Size]) -> Claim:
        sizes = " or ".join(" × ".join(map(str, size)) for size in largest)
        statement = " ".join((inspect.getdoc(function) or "").split()).format(sizes)
        test = partial(_prove_up_to, function, inputs, largest)
        return Claim(
            function.__name__, statement, "bounded", test, label=label, functions=functions
        )

    def add(function: Theorem) -> Theorem:
        page.add(replace(claim(function, up_to), longer=claim(function, longer)))
        return function

    return add


def _prove_up_to(
    function: Theorem, inputs: Inputs, largest: Sequence[Size], _tables: object
) -> list[str]:
    """The small sizes go first, so that a counterexample is as small as it can be."""
    within = {size for most in largest for size in product(*(range(1, n + 1) for n in most))}
    n_paths = 0
    for ranges in (inputs(*size) for size in sorted(within, key=lambda size: (sum(size), size))):
        shapes = {name: each.shape for name, each in ranges.items() if isinstance(each, Reals)}
        listed = {name: each for name, each in ranges.items() if name not in shapes}
        for choices in product(*listed.values()):
            chosen = dict(zip(listed, choices, strict=True))
            try:
                n_paths += prove(partial(function, **chosen), **shapes)
            except Failure as failure:
                given = "".join(f"with {name} = {value!r}, " for name, value in chosen.items())
                raise Failure(f"{given}{failure}") from None
    return [f"{n_paths:,} paths"]
