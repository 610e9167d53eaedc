"""The verdict on a user's formula: equal for all inputs, different, or undecided."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Literal, TypeAlias

import numpy as np

from derivations.compare import expressions
from derivations.compare.counterexamples import (
    Counterexample,
    Point,
    agree,
    arguments_at,
    entries,
    search,
)
from derivations.compare.functions import with_exact_names
from derivations.compare.results import RESULTS, DerivedResult
from derivations.compare.tensors import Tensor
from derivations.proof.claims import cause
from derivations.proof.domain import require_well_formed
from derivations.proof.errors import Branching, Failure
from derivations.proof.evaluate import Value, evaluate, nearest_float
from derivations.proof.examples import allowed_rounding
from derivations.proof.page import assumptions
from derivations.proof.printing import text
from derivations.proof.prover import factorise, prove_equal
from derivations.proof.tracing import refusing_branches
from reference.data.options import choice
from reference.errors import InputError

Function: TypeAlias = Callable[..., object]

_FLOAT_MARGIN = Fraction(1, 10**6)
"""Far more than floats lose on a few small integers. Floats can refute, and never prove."""

_LONGEST_DIFFERENCE = 800
"""More characters than this would only bury the counterexample."""


@dataclass(frozen=True)
class Comparison:
    """It is true only if the formula was proved equal to the result.

    `given` lists what that proof assumes. `difference` is yours minus the derived expression.
    """

    result: str
    outcome: Literal["equal", "different", "undecided"]
    given: Sequence[str] = ()
    difference: str | None = None
    counterexample: Counterexample | None = None
    remark: str | None = None

    def __bool__(self) -> bool:
        return self.outcome == "equal"

    def __str__(self) -> str:
        opening = {
            "equal": f"Equal: your formula is the derived {self.result} for all inputs.",
            "different": f"Different: your formula is not the derived {self.result}.",
            "undecided": "Undecided: neither a proof nor a counterexample was found.",
        }
        lines = [opening[self.outcome], *(f"  given: {each}" for each in self.given)]
        lines += [f"  yours − derived = {self.difference}"] if self.difference else []
        if (example := self.counterexample) is not None:
            at = ", ".join(f"{name} = {_shown(value)}" for name, value in example.arguments.items())
            yours = "undefined" if example.yours is None else _entries_shown(example.yours)
            lines += [
                f"  at {at}:",
                f"  yours is {yours}, and the derived value is {_entries_shown(example.derived)}",
            ]
        return "\n".join(lines + ([f"  {self.remark}"] if self.remark else []))


def compare(result: str, formula: Function | str) -> Comparison:
    """Compare a Python function, or an expression in a string, with one of the `RESULTS`.

    Parameters
    ----------
    result : str
        The name of a derived result. `python -m derivations.compare` lists them.
    formula : callable or str
        A function gets by name the arguments whose names it uses, and the others in order.
        A string is arithmetic on those names, and is never run as code.

    Returns
    -------
    Comparison
        The outcome, with the proof's assumptions or a counterexample.

    Raises
    ------
    InputError
        If the formula branches on a value, or cannot be run.
    """
    name = choice("the result", str(result).lower().replace("-", "_"), [*RESULTS])
    if not (isinstance(formula, str) or callable(formula)):
        raise InputError(f"the formula must be a function or a string, not {formula!r}")
    try:
        yours = _on_symbols(formula, RESULTS[name])
    except InputError:
        raise
    except Branching as refusal:
        raise InputError(str(refusal)) from None
    except Exception as error:
        if isinstance(formula, str):
            raise InputError(f"cannot evaluate the expression: {error}") from None
        why = (
            error
            if isinstance(error, Failure)
            else "it does something that cannot be done on symbols"
        )
        return _by_floats(name, formula, why)
    comparison = _by_algebra(name, yours)
    has_values = comparison or (comparison.counterexample and comparison.counterexample.yours)
    if has_values and not isinstance(formula, str):
        # The symbols can miss what the function does, such as changing an array under two names.
        as_traced = replace(RESULTS[name], value=yours.at(RESULTS[name].axes))
        if _search_in_floats(as_traced, formula):
            return _by_floats(name, formula, "on floats it does not do what it does on symbols")
    return comparison


def assert_equal(result: str, formula: Function | str) -> None:
    """For a test: raise `AssertionError`, with the explanation, unless equality is proved.

    Parameters
    ----------
    result : str
        The name of a derived result.
    formula : callable or str
        A function or an expression, as for `compare`.
    """
    __tracebackhide__ = True  # pytest then points at the caller
    if not (comparison := compare(result, formula)):
        raise AssertionError(str(comparison))


def _on_symbols(formula: Function | str, result: DerivedResult) -> Tensor:
    with refusing_branches():
        if isinstance(formula, str):
            return expressions.evaluate(formula, result.tensors)
        return Tensor.of(_call(formula, with_exact_names(formula), result.tensors))


def _call(original: Function, function: Function, arguments: Mapping[str, object]) -> object:
    """A parameter that has an argument's name gets that one. The others get the rest in order."""
    signature = inspect.signature(original)
    rest = (value for key, value in arguments.items() if key not in signature.parameters)
    own_names = [*signature.parameters][: len(arguments)]
    mixed = [arguments[key] if key in arguments else next(rest, None) for key in own_names]
    mixed = mixed if len(mixed) == len(arguments) else [*arguments.values()]
    for in_order, by_name in [([], arguments), (mixed, {})]:
        try:
            signature.bind(*in_order, **by_name)
        except TypeError:
            continue
        return function(*in_order, **by_name)
    raise InputError(f"the function must take the arguments ({', '.join(arguments)})")


def _by_algebra(name: str, yours: Tensor) -> Comparison:
    result = RESULTS[name]
    if yours.lengths != (lengths := Tensor(result.value, result.axes).lengths):
        shapes = f"Yours has the shape {yours.lengths}, and the derived one {lengths}."
        return Comparison(name, "different", remark=shapes)
    entry, domain = yours.at(result.axes), sorted(yours.domain, key=str)

    def exactly(point: Point) -> list[Fraction]:
        for risk in domain:
            evaluate(risk, point)
        return entries(result, entry, point)

    example = None
    try:
        example = search(result, exactly, allowed_rounding(entry) + allowed_rounding(result.value))
        if example is None:
            require_well_formed(domain)
            prove_equal(entry, result.value, result.given)
            return Comparison(
                name, "equal", assumptions(result.given, *result.arguments, result.value, *domain)
            )
    except Failure as failure:
        return Comparison(name, "undecided", remark=f"The prover stopped: {failure}.")
    comparison = Comparison(name, "different", counterexample=example)
    if example.yours is None:
        return comparison
    if agree(example.yours, example.derived, Fraction(1, 2**40)):
        hint = "That is a rounding error: a float such as 0.1 or 1/3 is not that fraction exactly."
        comparison = replace(comparison, remark=hint)
    with suppress(Failure):
        difference = text(factorise(entry - result.value, result.given))
        if len(difference) <= _LONGEST_DIFFERENCE:
            return replace(comparison, difference=difference)
    return comparison


def _by_floats(name: str, function: Function, why: Failure | str) -> Comparison:
    example = _search_in_floats(RESULTS[name], function)
    remark = f"It was tried on small inputs only, since {why}."
    return Comparison(name, "different" if example else "undecided", (), None, example, remark)


def _search_in_floats(result: DerivedResult, function: Function) -> Counterexample | None:
    """Run the function as its author does, on floats and NumPy arrays."""
    whole = {str(argument) for argument in result.arguments if argument.is_integer}
    errors: list[Exception | None] = []

    def in_floats(point: Point) -> list[Fraction]:
        arguments = {
            key: value if key in whole else np.array(value, dtype=float)[()]
            for key, value in arguments_at(result, point).items()
        }
        try:
            with np.errstate(all="raise"):
                returned = np.ravel(np.array(_call(function, function, arguments)))
            values = [Fraction(float(value)) for value in returned]
        except Exception as error:  # An underflow, say, is no evidence against the formula.
            errors.append(error)
            raise OverflowError from None
        errors.append(None)
        return values

    example = search(result, in_floats, _FLOAT_MARGIN)
    if all(errors) and errors[0] is not None:
        raise InputError(f"the function raised {cause(errors[0])}") from errors[0]
    return example


def _entries_shown(values: Sequence[Fraction]) -> str:
    return _shown(values[0] if len(values) == 1 else values)


def _shown(value: Value) -> str:
    """Short fractions as they are, and the others as floats."""
    if isinstance(value, Sequence):
        return f"[{', '.join(map(_shown, value))}]"
    long = isinstance(value, Fraction) and len(str(value)) > 15
    return f"about {nearest_float(value)}" if long and isinstance(value, Fraction) else str(value)
