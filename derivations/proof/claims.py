"""What a page is made of, and what becomes of a claim when it is put to the test."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

from sympy import Expr

from derivations.checks.datasets import Dataset, Task
from derivations.proof.errors import Failure, Inapplicable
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
class Section:
    title: str


@dataclass(frozen=True)
class Step:
    """A definition, or something that SymPy worked out from one."""

    kind: Literal["Definition", "Step"]
    text: str
    sides: Sides


@dataclass(frozen=True)
class Claim:
    """A statement, and a test that raises unless it holds.

    The test is handed the tables to check on, and returns a note on each that it takes.
    With a `sign` argument, the last of the `sides` is at least zero for that reason.
    """

    name: str
    statement: str
    level: Level
    test: Callable[[Sequence[Dataset]], Sequence[str] | None]
    sides: Sides = ()
    given: Sequence[str] = ()
    sign: str | None = None
    functions: Sequence[Callable[..., object]] = ()


@dataclass(frozen=True)
class Verdict:
    """`notes` say what was covered on each table, or why a claim was skipped."""

    claim: Claim
    outcome: Literal["holds", "fails", "skipped"]
    notes: Sequence[str] = ()
    failure: str | None = None


class Refusal(InputError):
    """The library refused the user's own table, which says nothing against any claim."""


def decide(claim: Claim, datasets: Sequence[Dataset]) -> Verdict:
    """Put a claim to its test. Whatever the library raises fails the claim."""
    try:
        return Verdict(claim, "holds", claim.test(datasets) or ())
    except Refusal:
        raise
    except Inapplicable as reason:
        return Verdict(claim, "skipped", [str(reason)])
    except Exception as error:
        return Verdict(claim, "fails", failure=_cause(error))


def on_each(
    check: Callable[[Dataset], str], tasks: Sequence[Task], datasets: Sequence[Dataset]
) -> list[str]:
    """Run a check on each table of those tasks.

    One that applies to none is skipped, or fails if the tables are those that were chosen for it.
    """
    notes, checked = [], False
    for data in (data for data in datasets if data.task in tasks):
        try:
            notes.append(f"{data.name}: {check(data)}")
            checked = True
        except Inapplicable as reason:
            notes.append(f"{data.name}: not checked, since {reason}")
        except Exception as error:
            if isinstance(error, InputError) and not data.built_in:
                raise Refusal(f"{data.name}: {error}") from None
            raise Failure(f"{data.name}: {_cause(error)}") from error
    if not checked:
        why = "; ".join(notes) or f"it needs a target for {' or '.join(tasks)}"
        raise Failure(why) if any(data.built_in for data in datasets) else Inapplicable(why)
    return notes


def _cause(error: Exception) -> str:
    return str(error) if isinstance(error, Failure) else f"{type(error).__name__}: {error}"


def full_name(function: Callable[..., object]) -> str:
    return f"{function.__module__}.{function.__qualname__}"
