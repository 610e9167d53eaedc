"""The two vocabularies in which a user's function runs on symbols.

One is for tensors of any size, and one for the explorer's arrays of a given size.
"""

import inspect
import math
import operator
from collections.abc import Callable, Iterable
from types import CodeType
from typing import Any

import numpy as np
from sympy import pi

from derivations.compare import arrays, linalg
from derivations.compare.running import ASKS_FOR_A_TYPE, MODULES, Function, Vocabulary
from derivations.compare.tensors import FUNCTIONS, Tensor
from derivations.paths import numbers
from derivations.paths.path import escape


def _not_on_symbols(question: Callable[..., object]) -> Callable[..., object]:
    """A symbol's type is not that of a number, so the answer would pick another path."""
    stand_ins = (Tensor, numbers.Symbolic, arrays.Count, arrays.ExactSet, float, np.ndarray)

    def ask(value: object, *rest: object) -> object:
        is_sure = question is isinstance and isinstance(value, np.ndarray)
        if isinstance(value, stand_ins) and not is_sure:
            escape(ASKS_FOR_A_TYPE)
        return question(value, *rest)

    return ask


_TYPE_TESTS = {ask.__name__: _not_on_symbols(ask) for ask in (isinstance, type, hasattr)}


def _sum(terms: Iterable[Tensor], start: int = 0) -> object:
    return terms.sum(0) + start if isinstance(terms, Tensor) else sum(terms, start)


def _unchanged(value: object, dtype: object = None) -> Tensor:
    """`np.asarray(p, dtype=float)`. A conversion to any other type could change the values."""
    if dtype not in (None, float, np.float64):
        raise TypeError(f"it converts an array to {dtype}")
    return Tensor.of(value)


_ALIASES = {"absolute": "abs", "fabs": "abs", "matmul": "dot"}
_TENSOR_NAMES: dict[str, object] = {
    **FUNCTIONS,
    **{alias: FUNCTIONS[name] for alias, name in _ALIASES.items()},
    "pi": Tensor(pi),
    "tau": Tensor(2 * pi),
    "fsum": _sum,
    "pow": operator.pow,
    "power": operator.pow,
    "multiply": operator.mul,
    "divide": operator.truediv,
    "subtract": operator.sub,
    "add": operator.add,
    "transpose": Tensor.transpose,
    "norm": lambda vector: Tensor.of(vector**2).sum() ** 0.5,
    "isscalar": _not_on_symbols(np.isscalar),
    "asarray": _unchanged,
    "array": _unchanged,
}
_FOR_TENSORS = {
    id(getattr(module, name)): exact
    for module in MODULES
    for name, exact in _TENSOR_NAMES.items()
    if hasattr(module, name)
}

ON_TENSORS = Vocabulary(
    {
        **_TYPE_TESTS,
        "sum": _sum,
        "len": lambda value: value.length() if isinstance(value, Tensor) else len(value),
    },
    lambda value: _FOR_TENSORS.get(id(value), value),
)

_EXACT_VERSIONS = arrays.EXACT_VERSIONS | linalg.EXACT_VERSIONS
_FOR_ARRAYS = {id(name): exact for name, exact in _EXACT_VERSIONS.items()}
_FOR_ARRAYS[id(np.isscalar)] = _TENSOR_NAMES["isscalar"]
_CONSTANTS: dict[float, Callable[[], object]] = {
    math.pi: numbers.pi,
    math.tau: lambda: 2 * numbers.pi(),
    math.e: lambda: arrays.UFUNCS["exp"](1),
}


def _returning_exactly(function: Function) -> Function:
    return lambda *given, **options: arrays.exactly(function(*given, **options))


def _for_arrays(value: Any) -> object:
    if isinstance(value, float) and value in _CONSTANTS:
        return _CONSTANTS[value]()
    if id(value) in _FOR_ARRAYS:
        return _FOR_ARRAYS[id(value)]
    if not inspect.isroutine(value) or not str(value.__module__).startswith("numpy"):
        return value
    return _returning_exactly(value)


def _with_exact_constants(code: CodeType) -> CodeType:
    """So that `1.0 * count / n` is not rounded, nor a ratio of the function's own counters."""

    def exact(value: object) -> object:
        if isinstance(value, CodeType):
            return _with_exact_constants(value)
        is_simple = (
            type(value) is float and math.isfinite(value) and numbers.meant_by(value) is not None
        )
        return arrays.exactly(value) if is_simple or type(value) is int else value

    return code.replace(co_consts=tuple(map(exact, code.co_consts)))


ON_ARRAYS = Vocabulary(
    {
        **_TYPE_TESTS,
        "sum": _returning_exactly(sum),
        "len": _returning_exactly(len),
        "float": arrays.Float,
        "set": arrays.exact_set,
    },
    _for_arrays,
    _with_exact_constants,
)
