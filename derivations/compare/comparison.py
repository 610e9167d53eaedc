"""The verdict on a user's formula or function: equal, bounded, different or undecided."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from functools import partial
from typing import Any

import numpy as np
from sympy import Expr, Integer, Rational, log

from derivations.compare import expressions
from derivations.compare.judging import Answer, Arguments, agree, derived, entries, gain_of
from derivations.compare.results import RESULTS, DerivedResult
from derivations.compare.running import Function
from derivations.compare.tensors import Tensor
from derivations.compare.trials import EXACTLY, Size, Trial, caller, quietly, sizes
from derivations.compare.verdict import Comparison, Counterexample, as_fraction, brief
from derivations.compare.vocabularies import ON_TENSORS
from derivations.least_squares import n
from derivations.paths import Exploration
from derivations.paths.numbers import lifted
from derivations.paths.path import Path, escape, following
from derivations.proof.domain import require_well_formed
from derivations.proof.errors import Failure
from derivations.proof.page import assumptions
from derivations.proof.printing import text
from derivations.proof.prover import factorise, prove_equal
from derivations.proof.tracing import refusing_branches
from reference.data.options import choice
from reference.errors import InputError

_LONGEST_DIFFERENCE = 800
"""More characters than this would only bury the counterexample."""

_ROUNDING = Fraction(1, 2**50)
"""A difference below this may come from a decimal that was meant as a fraction."""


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
        The outcome, with the proof's assumptions and sizes, or with a counterexample.

    Raises
    ------
    InputError
        If the string cannot be read, or the function cannot be run.
    """
    name = choice("the result", str(result).lower().replace("-", "_"), [*RESULTS])
    if isinstance(formula, str):
        return _of_text(name, formula)
    if not callable(formula):
        raise InputError(f"the formula must be a function or a string, not {formula!r}")
    return _of_function(name, formula)


def assert_equal(result: str, formula: Function | str) -> None:
    """For a test: raise `AssertionError`, with the explanation, unless equality is proved.

    Parameters
    ----------
    result : str
        The name of a derived result.
    formula : callable or str
        A function or an expression, as for `compare`. The outcome "bounded" passes too.
    """
    __tracebackhide__ = True  # pytest then points at the caller
    if not (comparison := compare(result, formula)):
        raise AssertionError(str(comparison))


def _of_text(name: str, expression: str) -> Comparison:
    if not (result := RESULTS[name]).is_formula:
        raise InputError(f"{name} is an algorithm, so give a function and not an expression")
    yours = expressions.evaluate(expression, result.tensors)
    if yours.lengths != (lengths := Tensor(result.value, result.axes).lengths):
        shapes = f"Yours has the shape {yours.lengths}, and the derived one {lengths}."
        return Comparison(name, "different", remark=shapes)

    entry, domain = yours.at(result.axes), sorted(yours.domain, key=str)
    strict = replace(result, classes=None)  # which leaves log 0 undefined
    scalar = replace(strict, axes=())

    def value(given: Arguments) -> object:
        try:
            for risk in domain:
                entries(scalar, risk, given)
            return entries(strict, entry, given)
        except Failure as unsupported:
            escape(str(unsupported))

    proof = _by_algebra(name, yours)
    refuted = _refuted(name, Trial(result, value), yours, larger=not proof)
    return proof if refuted is None else refuted


def _of_function(name: str, function: Function) -> Comparison:
    """Paths are explored even after a proof for all sizes, which assumes that no divisor is 0."""
    result = RESULTS[name]
    trial, yours = Trial.of(result, function), _on_tensors(result, function)
    for size in sizes(result):
        found = trial.explored(size)
        if found.outcome == "fails":
            return _different(name, trial, size, found, yours)
        if found.outcome == "undecided":
            trial.doubts.insert(0, found.reason)
            break
    proof = None if yours is None else _by_algebra(name, yours)
    if (refuted := _refuted(name, trial, yours, larger=not proof)) is not None:
        return refuted
    if proof and not (trial.doubts and proof.given != _assumed(result)):
        zeros = "With zeros among them, it is proved for up to 3 classes."
        return replace(proof, remark=zeros if result.classes and not trial.doubts else None)
    if trial.doubts:
        remark = f"It was tried on small inputs only, since {trial.doubts[0]}."
        return Comparison(name, "undecided", remark=remark)
    explored = [size for size in sizes(result) if size]
    given = [*_conditions(result), *trial.hypotheses]
    return Comparison(name, "bounded" if explored else "equal", given, sizes=explored)


def _on_tensors(result: DerivedResult, function: Function) -> Tensor | None:
    """What the function returns on arrays of any size, if one run can tell."""
    call = caller(function, result.tensors)
    with suppress(Exception), refusing_branches(), quietly(), following(Path()) as path:
        yours = Tensor.of(call(ON_TENSORS.version_of(function), result.tensors))
        is_sure = result.is_formula and not (path.escape or path.doubts)
        if is_sure and yours.lengths == Tensor(result.value, result.axes).lengths:
            return yours
    return None


def _by_algebra(name: str, yours: Tensor) -> Comparison:
    result, domain = RESULTS[name], sorted(yours.domain, key=str)
    try:
        require_well_formed(domain)
        prove_equal(yours.at(result.axes), result.value, result.given)
    except Failure as failure:
        return Comparison(name, "undecided", remark=f"The prover stopped: {failure}.")
    return Comparison(name, "equal", _assumed(result, *domain))


def _assumed(result: DerivedResult, *domain: Expr) -> Sequence[str]:
    """What the prover assumes: that the result exists, and so does each part of `domain`."""
    return assumptions(result.given, *result.arguments, result.value, *domain)


def _conditions(result: DerivedResult) -> Sequence[str]:
    """What the explorer assumes of the arguments."""
    if result.returns == "root":
        return ["X has full column rank"]
    if result.classes is None:
        return _assumed(result) if result.is_formula else []
    return {
        "shares": ["the shares are at least 0, and add up to 1"],
        "counts": ["the counts are at least 0, and neither child is empty"],
        "labels": ["the labels are among 0, …, K − 1"],
    }[result.classes]


def _refuted(name: str, trial: Trial, yours: Tensor | None, larger: bool) -> Comparison | None:
    for size in sizes(trial.result, larger):
        if (found := trial.sampled(size)) is not None:
            return _different(name, trial, size, found, yours)
    return None


def _different(
    name: str, trial: Trial, size: Size, found: Exploration, yours: Tensor | None
) -> Comparison:
    result, comparison = trial.result, Comparison(name, "different")
    with following(Path()):
        given = trial.admitted(size, found.counterexample or {})
        answer: Answer = trial.wrong_answer(given, False) or trial.wrong_answer(given, True) or []
        right = derived(result, given)
        values = None if isinstance(answer, str) else [*map(as_fraction, answer)]
        example = Counterexample(dict(given), values, [*map(as_fraction, right)])
        comparison = replace(comparison, counterexample=example)
        if isinstance(answer, str):
            return replace(comparison, remark=f"Yours {answer}.")
        if result.returns == "split":
            return replace(comparison, remark=_gains(result, given, answer, right))
        if agree(answer, right, _ROUNDING) and trial.in_floats is None:
            hint = "That is a rounding error: a decimal such as 0.333 is not the fraction 1/3."
            comparison = replace(comparison, remark=hint)
        elif (factor := _factor(trial, given, answer, right)) is not None:
            comparison = replace(comparison, remark=f"Yours is the derived value times {factor}.")
        if yours is not None and agree(
            answer, entries(result, yours.at(result.axes), given), EXACTLY
        ):
            with suppress(Failure):
                difference = text(factorise(yours.at(result.axes) - result.value, result.given))
                if len(difference) <= _LONGEST_DIFFERENCE:
                    return replace(comparison, difference=difference)
    return comparison


def _gains(result: DerivedResult, given: Arguments, *splits: Answer) -> str:
    gains = [gain_of(result, given, split) for split in splits]
    words = ["does not divide the rows" if g is None else f"gains {brief(g)}" for g in gains]
    return f"Yours {words[0]}, and the best split {words[1]}." if splits[1] else "No split exists."


def _factor(
    trial: Trial, given: Arguments, answer: Sequence[Any], right: Sequence[Any]
) -> str | None:
    """A number, perhaps times n, 1/n or log 2, by which the two differ at every size explored."""
    pairs = [(a, b) for a, b in zip(answer, right, strict=False) if a and b]
    scalar = replace(trial.result, axes=())

    def divided(factor: Expr, at: Arguments) -> object:
        return np.array(trial.exact(at), dtype=object) / entries(scalar, factor, at)[0]

    for unit in [Integer(1), 1 / n, n, log(Integer(2))] if pairs else []:
        with suppress(Failure):  # The result may have no n.
            ratio = lifted(pairs[0][0] / pairs[0][1] / entries(scalar, unit, given)[0])
            if ratio is not None and ratio.is_rational:
                factor = Rational(*ratio.constant().as_integer_ratio()) * unit
                scaled = Trial(trial.result, partial(divided, factor))
                if all(scaled.explored(size).outcome == "holds" for size in sizes(trial.result)):
                    return text(factor)
    return None
