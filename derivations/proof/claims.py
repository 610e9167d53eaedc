"""What a page is made of, and what becomes of a claim when it is tested."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias
from warnings import catch_warnings

from sympy import Expr

from derivations import MODULES
from derivations.checks.datasets import Dataset, Task
from derivations.proof.errors import Failure, Inapplicable
from reference.errors import InputError, LimitError
from reference.linear import CollinearityWarning

Level: TypeAlias = Literal["proved", "bounded", "enumerated", "checked", "refuted"]

MEANINGS: dict[Level, str] = {
    "proved": "an identity for symbolic sizes, whose difference reduces to a literal zero",
    "bounded": "true for all real entries, at the sizes that it lists",
    "enumerated": "true in every case up to the size that it states",
    "checked": "true in exact rationals on real and on seeded data",
    "refuted": "a tempting statement, shown false by an exact counterexample",
}

Kind: TypeAlias = Literal["theorem", "tie", "algorithm", "check"]
"""A theorem is about mathematics. A tie runs one of the library's formulas on symbols. An
algorithm's claim does so with the textbook code, and a check runs the fitting code on data."""

Outcome: TypeAlias = Literal["holds", "fails", "skipped"]


@dataclass(frozen=True)
class Passage:
    """What stands between the claims. No machine checks it.

    A remark draws a conclusion from the claims around it. A definition has an expression with the
    name `label`, and so has a step, which SymPy worked out.
    """

    kind: Literal["Section", "Remark", "Definition", "Step"]
    text: str
    label: str = ""
    expr: Expr | None = None


@dataclass(frozen=True)
class Claim:
    """A statement, and a test that raises an exception unless it holds.

    The test is handed the tables to check on, and returns a note on each one that it uses.
    `sides` are the expressions that the prover finds equal, and `reasons` explain the move from
    each to the next. The first side of a tie is the call, as text. `label` is only a caption.
    With a `sign` argument, the last side is at least zero for that reason. `longer` is the same
    claim at larger sizes, for a longer run.
    """

    name: str
    statement: str
    level: Level
    test: Callable[[Sequence[Dataset]], Sequence[str] | None]
    sides: Sequence[Expr | str] = ()
    reasons: Sequence[str] = ()
    label: str | None = None
    given: Sequence[str] = ()
    sign: str | None = None
    functions: Sequence[Callable[..., object]] = ()
    longer: "Claim | None" = None

    @property
    def kind(self) -> Kind:
        if ".algorithms." in MODULES.get(self.name.partition(".")[0], ""):
            return "algorithm"
        if ".library." in self.name:
            return "tie"
        return "check" if self.level == "checked" else "theorem"


@dataclass(frozen=True)
class Verdict:
    """`notes` say what was covered on each table, or why a claim was skipped."""

    claim: Claim
    outcome: Outcome
    notes: Sequence[str] = ()
    failure: str | None = None


class Refusal(InputError):
    """The user's table is past a stated limit of the library. That refutes no claim."""


def decide(claim: Claim, datasets: Sequence[Dataset]) -> Verdict:
    """Test a claim. An exception inside the library fails it. Dependent columns are meant here."""
    try:
        with catch_warnings(action="ignore", category=CollinearityWarning):
            return Verdict(claim, "holds", claim.test(datasets) or ())
    except Refusal:
        raise
    except Inapplicable as reason:
        return Verdict(claim, "skipped", [str(reason)])
    except Exception as error:
        return Verdict(claim, "fails", failure=cause(error))


def on_each(
    check: Callable[[Dataset], str], tasks: Sequence[Task], datasets: Sequence[Dataset]
) -> list[str]:
    """Run a check on each table that has one of the tasks.

    A check that does not apply to the user's table is skipped. One that applies to no built-in
    table fails, since it would otherwise pass on nothing.
    """
    notes, checked = [], False
    for data in (data for data in datasets if data.task in tasks):
        try:
            notes.append(f"{data.name}: {check(data)}")
            checked = True
        except Inapplicable as reason:
            notes.append(f"{data.name}: not checked, since {reason}")
        except Exception as error:
            if isinstance(error, LimitError) and not data.built_in:
                raise Refusal(f"{data.name}: {error}") from None
            raise Failure(f"{data.name}: {cause(error)}") from error
    if not checked:
        why = "; ".join(notes) or f"it needs a target for {' or '.join(tasks)}"
        raise Failure(why) if any(data.built_in for data in datasets) else Inapplicable(why)
    return notes


def cause(error: Exception) -> str:
    """The reason for a failure, with the exception's type if it was unexpected."""
    return str(error) if isinstance(error, Failure) else f"{type(error).__name__}: {error}"


def full_name(function: Callable[..., object]) -> str:
    return f"{function.__module__}.{function.__qualname__}"
