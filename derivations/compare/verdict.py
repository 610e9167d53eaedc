"""What `compare` returns, and how it is printed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Literal, cast

from flint import arb

from derivations.compare.results import RESULTS
from derivations.paths import Symbolic
from derivations.paths.path import current
from derivations.proof.errors import shown
from derivations.proof.evaluate import Value, nearest_float
from reference.exact.rational import fraction

_LONGEST_FRACTION = 15
"""Characters. A longer value is shown as a float."""


@dataclass(frozen=True)
class Counterexample:
    """The arguments by name, and both values there, entry by entry.

    `yours` is None where it is undefined. A split is a feature and a threshold, and None is empty.
    """

    arguments: dict[str, Value]
    yours: Sequence[Fraction] | None
    derived: Sequence[Fraction]


@dataclass(frozen=True)
class Comparison:
    """It is true only if the formula was proved equal to the result, for all sizes or at `sizes`.

    `given` lists what that proof assumes. `difference` is yours minus the derived expression.
    """

    result: str
    outcome: Literal["equal", "bounded", "different", "undecided"]
    given: Sequence[str] = ()
    difference: str | None = None
    counterexample: Counterexample | None = None
    remark: str | None = None
    sizes: Sequence[Mapping[str, int]] = ()

    def __bool__(self) -> bool:
        return self.outcome in ("equal", "bounded")

    def __str__(self) -> str:
        opening = {
            "equal": f"Equal: your formula is the derived {self.result} for all inputs.",
            "bounded": f"Bounded: yours is the derived {self.result} at the sizes below.",
            "different": f"Different: your formula is not the derived {self.result}.",
            "undecided": "Undecided: neither a proof nor a counterexample was found.",
        }
        sizes = [", ".join(f"{name} = {n}" for name, n in size.items()) for size in self.sizes]
        lines = [f"sizes: {'; '.join(sizes)}"] if sizes else []
        lines += [f"given: {each}" for each in self.given]
        lines += [f"yours − derived = {self.difference}"] if self.difference else []
        if (example := self.counterexample) is not None:
            yours = "undefined" if example.yours is None else self._answer(example.yours)
            lines += _table(example.arguments)
            lines += [f"yours is {yours}, and the derived value is {self._answer(example.derived)}"]
        return "\n  ".join([opening[self.outcome], *lines, *filter(None, [self.remark])])

    def _answer(self, values: Sequence[Fraction]) -> str:
        if RESULTS[self.result].returns == "split" and len(values) == 2:
            return f"x{values[0]} ≤ {brief(values[1])}"
        return brief(values[0] if len(values) == 1 else values) if values else "None"


def as_fraction(value: int | Fraction | Symbolic) -> Fraction:
    """A constant. One with logarithms or roots is given to some hundreds of bits."""
    if not isinstance(value, Symbolic) or value.is_rational:
        return value.constant() if isinstance(value, Symbolic) else Fraction(value)
    return fraction(cast("arb", current().enclosure(value.ratio)).mid().fmpq())


def _table(arguments: Mapping[str, Any]) -> list[str]:
    """X and y stand side by side, a row on each line. Inputs are never rounded."""
    others = [
        f"{name} = {shown(v)}"
        for name, v in arguments.items()
        if name != "X" and (name != "y" or "X" not in arguments)
    ]
    if "X" not in arguments:
        return [f"at {', '.join(others)}:"]
    rows = [[*map(str, row), str(y)] for row, y in zip(arguments["X"], arguments["y"], strict=True)]
    rows.insert(0, [*(f"x{j}" for j in range(len(rows[0]) - 1)), "y"])
    width = 2 + max(len(cell) for row in rows for cell in row)
    opening = f"at {', '.join(others)}, on the table" if others else "on the table"
    return [opening, *("".join(cell.rjust(width) for cell in row) for row in rows)]


def brief(value: Fraction | Sequence[Fraction]) -> str:
    """Short fractions as they are, and the others as floats."""
    if isinstance(value, Sequence):
        return f"[{', '.join(map(brief, value))}]"
    return f"about {nearest_float(value)}" if len(str(value)) > _LONGEST_FRACTION else str(value)
