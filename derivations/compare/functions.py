"""A user's Python function, made to run on symbols.

`math.log` needs a float, and `2 * np.pi` is rounded before any symbol meets it. So a copy of the
function is run, in which those names mean their exact versions. The original is not changed.
"""

import builtins
import math
import operator
from collections.abc import Callable, Iterable
from types import CellType, FunctionType, MethodType, ModuleType

import numpy as np
from sympy import pi

from derivations.compare.tensors import FUNCTIONS, Tensor
from derivations.proof.errors import Unsupported
from derivations.proof.tracing import Scalar


def _sum(terms: Iterable[Scalar], start: int = 0) -> object:
    return terms.sum(0) + start if isinstance(terms, Tensor) else sum(terms, start)


def _len(value: Tensor | list[object]) -> object:
    return value.length() if isinstance(value, Tensor) else len(value)


def _float(value: str | float | Tensor) -> object:
    return value if isinstance(value, Tensor) else float(value)


def _unchanged(value: object, dtype: object = None) -> Tensor:
    """`np.asarray(p, dtype=float)`. A conversion to any other type could change the values."""
    if dtype not in (None, _float, np.float64):
        raise TypeError(f"it converts an array to {dtype}")
    return Tensor.of(value)


def _norm(vector: Tensor) -> Scalar:
    return Tensor.of(vector**2).sum() ** 0.5


def _not_on_symbols(question: Callable[..., object]) -> Callable[..., object]:
    """A symbol's type is not that of a number, so the answer would pick another path."""

    def ask(value: object, *rest: object) -> object:
        if isinstance(value, Tensor):
            raise Unsupported("it asks for the type of a value")
        return question(value, *rest)

    return ask


def _import(*arguments: object) -> object:
    return _exact(__import__(*arguments))  # type: ignore[arg-type]


_BUILTINS = {
    **{
        name: _not_on_symbols(getattr(builtins, name)) for name in ("isinstance", "type", "hasattr")
    },
    "sum": _sum,
    "len": _len,
    "float": _float,
    "__import__": _import,
}
_MODULES = (math, np, np.linalg)
_ALIASES = {"absolute": "abs", "fabs": "abs", "matmul": "dot"}
_EXACT: dict[str, object] = {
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
    "norm": _norm,
    "isscalar": _not_on_symbols(np.isscalar),
    "asarray": _unchanged,
    "array": _unchanged,
}

_REPLACEMENTS = {
    id(getattr(module, name)): exact
    for module in _MODULES
    for name, exact in _EXACT.items()
    if hasattr(module, name)
}
"""By identity, so that `from math import log as ln` is found too."""


class _ExactModule:
    """Stands for `math` or `numpy`."""

    def __init__(self, module: ModuleType) -> None:
        self._module = module

    def __getattr__(self, name: str) -> object:
        return _exact(getattr(self._module, name))


def _exact(value: object) -> object:
    if isinstance(value, ModuleType) and value in _MODULES:
        return _ExactModule(value)
    return _REPLACEMENTS.get(id(value), value)


def with_exact_names(function: Callable[..., object]) -> Callable[..., object]:
    """A copy of the function, and of the functions beside it in its module."""
    if isinstance(function, MethodType):
        return MethodType(with_exact_names(function.__func__), function.__self__)
    if not isinstance(function, FunctionType):
        return function
    home = function.__globals__
    names: dict[str, object] = {}
    copies: dict[FunctionType, FunctionType] = {}

    def replaced(value: object) -> object:
        if isinstance(value, FunctionType) and value.__globals__ is home:
            return copied(value)
        return _exact(value)

    def copied(original: FunctionType) -> FunctionType:
        if original not in copies:
            cells = tuple(CellType() for _ in original.__closure__ or ())
            copy = FunctionType(original.__code__, names, None, original.__defaults__, cells)
            copy.__kwdefaults__, copies[original] = original.__kwdefaults__, copy
            for cell, old in zip(cells, original.__closure__ or (), strict=True):
                cell.cell_contents = replaced(old.cell_contents)
        return copies[original]

    names["__builtins__"] = vars(builtins) | _BUILTINS
    names |= {name: replaced(value) for name, value in home.items() if name != "__builtins__"}
    return copied(function)
