"""A user's Python function, made to run on symbols.

`math.log` needs a float, and `2 * np.pi` is rounded before any symbol meets it. So a copy of the
function is run, in which those names mean their exact versions. The original is not changed.
"""

import builtins
import math
from collections.abc import Callable, Iterable
from types import CellType, FunctionType, ModuleType

import numpy as np
from sympy import pi

from derivations.compare.tensors import FUNCTIONS, Tensor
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


_ALIASES = {"absolute": "abs", "fabs": "abs", "matmul": "dot"}
_EXACT: dict[str, object] = {
    **FUNCTIONS,
    **{alias: FUNCTIONS[name] for alias, name in _ALIASES.items()},
    "pi": Tensor(pi),
    "fsum": _sum,
    "asarray": _unchanged,
    "array": _unchanged,
}

_REPLACEMENTS = {
    id(getattr(module, name)): exact
    for module in (math, np)
    for name, exact in _EXACT.items()
    if hasattr(module, name)
}
"""By identity, so that `from math import log as ln` is found too."""


class _ExactModule:
    """Stands for `math` or `numpy`."""

    def __init__(self, module: ModuleType) -> None:
        self._module = module

    def __getattr__(self, name: str) -> object:
        real = getattr(self._module, name)
        return _REPLACEMENTS.get(id(real), real)


def with_exact_names(function: Callable[..., object]) -> Callable[..., object]:
    """A copy of the function, and of the functions beside it in its module."""
    if not isinstance(function, FunctionType):
        return function
    home = function.__globals__
    names: dict[str, object] = {}
    copies: dict[FunctionType, FunctionType] = {}

    def replaced(value: object) -> object:
        if isinstance(value, FunctionType) and value.__globals__ is home:
            return copied(value)
        if isinstance(value, ModuleType) and value in (math, np):
            return _ExactModule(value)
        return _REPLACEMENTS.get(id(value), value)

    def copied(original: FunctionType) -> FunctionType:
        if original not in copies:
            cells = tuple(CellType() for _ in original.__closure__ or ())
            copy = FunctionType(original.__code__, names, None, original.__defaults__, cells)
            copy.__kwdefaults__, copies[original] = original.__kwdefaults__, copy
            for cell, old in zip(cells, original.__closure__ or (), strict=True):
                cell.cell_contents = replaced(old.cell_contents)
        return copies[original]

    names["__builtins__"] = vars(builtins) | {"sum": _sum, "len": _len, "float": _float}
    names |= {name: replaced(value) for name, value in home.items() if name != "__builtins__"}
    return copied(function)
