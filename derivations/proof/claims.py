"""What a page is made of, and what becomes of a claim when it is put to the test."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

from sympy import Expr

from derivations.checks.datasets import Dataset, Task
from derivations.proof.errors import Failure
from reference.errors import InputError

Level: TypeAlias = Literal["proved", "bounded", "enumerated", "checked", "refuted"]

MEANINGS: dict[Level, str] = {
    "proved": "an identity for symbolic sizes, whose difference reduces to a literal zero",
    "bounded": "an identity for symbolic entries, at the sizes that it lists",
    "enumerated": "true in every case up to the size that it states",
    "checked": "true in exact rationals on real and on seeded data",
    "refuted": "a tempting statement, shown false by an exact counterexample",
}

Sides: TypeAlias = tuple[Expr | str, ...]
"""Things that are equal. A string is a name, such as ∇L."""


@dataclass(frozen=True)
class Step:
    """A definition, or something that SymPy worked out from one."""

    kind: Literal["Definition", "Step"]
    text: str
    sides: Sides


@dataclass(frozen=True)
class Claim:
    """A statement, and a test that raises unless it holds.

    With `tasks`, the test runs on each data set of those tasks and says what it covered.
    With a `sign` argument, the last of the `sides` is at least zero for that reason.
    """

    name: str
    statement: str
    level: Level
    test: Callable[[], None] | None = None
    data_test: Callable[[Dataset], str] | None = None
    tasks: Sequence[Task] = ()
    sides: Sides = ()
    given: Sequence[str] = ()
    sign: str | None = None
    functions: Sequence[Callable[..., object]] = ()


@dataclass(frozen=True)
class Verdict:
    """`failure` is None if the claim holds. `notes` say what was covered on each data set."""

    claim: Claim
    failure: str | None = None
    notes: tuple[str, ...] = ()

    @property
    def holds(self) -> bool:
        return self.failure is None


def decide(claim: Claim, datasets: Sequence[Dataset]) -> Verdict | None:
    """Put a claim to its test. A claim about data has no verdict if no data set suits it.

    Whatever the library raises fails the claim, except its refusal of the user's own table.
    """
    suited = [data for data in datasets if data.task in claim.tasks]
    notes: list[str] = []
    data = None
    try:
        if claim.test is not None:
            claim.test()
        elif claim.data_test is not None and suited:
            for data in suited:
                notes.append(f"{data.name}: {claim.data_test(data)}")
        else:
            return None
    except Exception as error:
        if isinstance(error, InputError) and data is not None and not data.built_in:
            raise
        cause = str(error) if isinstance(error, Failure) else f"{type(error).__name__}: {error}"
        return Verdict(claim, cause if data is None else f"{data.name}: {cause}", tuple(notes))
    return Verdict(claim, None, tuple(notes))


def full_name(function: Callable[..., object]) -> str:
    return f"{function.__module__}.{function.__qualname__}"
