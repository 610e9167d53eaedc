"""A user's Python function, made to run on symbols.

`math.log` needs a float, and `2 * np.pi` is rounded before any symbol meets it. So a copy of the
function is run, in which such names mean their exact versions. There are two vocabularies: one for
tensors of any size, and one for the explorer's arrays of a given size.
"""

import builtins
import inspect
import math
import operator
import site
import statistics
import sysconfig
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import lru_cache, partial
from types import CellType, CodeType, FunctionType, MethodType, ModuleType
from typing import Any, TypeAlias

import numpy as np
from sympy import pi

import derivations
import reference
from derivations.compare import arrays
from derivations.compare.tensors import FUNCTIONS, Tensor
from derivations.paths import numbers
from derivations.paths.path import escape
from derivations.proof.errors import Unsupported
from derivations.proof.tracing import Scalar
from reference.errors import InputError

Function: TypeAlias = Callable[..., object]

_MODULES = (math, np, np.linalg, statistics)
_LIBRARIES = (
    *map(sysconfig.get_path, ("stdlib", "purelib", "platlib")),
    site.getusersitepackages(),
    *derivations.__path__,
    *reference.__path__,
)
_ASKING_FOR_TYPES = ("isinstance", "type", "hasattr")


def caller(
    function: Function, names: Iterable[str]
) -> Callable[[Function, Mapping[str, object]], object]:
    """How to pass arguments to a function, or to a copy of it.

    A parameter that has an argument's name gets that one. The others get the rest in order.
    """
    names, signature = [*names], inspect.signature(function)
    rest = (name for name in names if name not in signature.parameters)
    mixed = [
        key if key in names else next(rest, "") for key in [*signature.parameters][: len(names)]
    ]
    for in_order, by_name in [([], names), (mixed if len(mixed) == len(names) else names, [])]:
        try:
            signature.bind(*in_order, **dict.fromkeys(by_name))
        except TypeError:
            continue
        return lambda f, given: f(*map(given.get, in_order), **{n: given[n] for n in by_name})
    raise InputError(f"the function must take the arguments ({', '.join(names)})")


@dataclass(frozen=True)
class Vocabulary:
    """What stands for some built-in names, and for each thing that `math` or NumPy offers.

    Those are found by identity, so that `from math import log as ln` is replaced too.
    """

    built_in: Mapping[str, object]
    replace: Callable[[Any], Any]
    recompile: Callable[[CodeType], CodeType] = lambda code: code

    def exact(self, value: object) -> object:
        is_module = isinstance(value, ModuleType) and value in _MODULES
        return _ExactModule(value, self) if is_module else self.replace(value)

    def run(self, function: Function, call: Callable[[Function], object]) -> object:
        """Call a copy of the function, and of the functions beside it in its module.

        Only a copy can have other closures, constants and imports. For the sake of methods and
        of functions elsewhere, the user's modules themselves have the exact names meanwhile.
        """
        if isinstance(function, MethodType):
            return self.run(function.__func__, lambda f: call(MethodType(f, function.__self__)))
        if isinstance(function, partial):
            preset = function.args, function.keywords
            return self.run(function.func, lambda f: call(partial(f, *preset[0], **preset[1])))
        if not isinstance(function, FunctionType):
            return call(self.replace(function))
        home, names = function.__globals__, dict[str, object]()
        copies: dict[FunctionType, FunctionType] = {}

        def replaced(value: object) -> Any:
            if not (isinstance(value, FunctionType) and value.__globals__ is home):
                return self.exact(value)
            if value not in copies:
                cells = tuple(CellType() for _ in value.__closure__ or ())
                copy = FunctionType(
                    self.recompile(value.__code__), names, None, value.__defaults__, cells
                )
                copy.__kwdefaults__, copies[value] = value.__kwdefaults__, copy
                for cell, old in zip(cells, value.__closure__ or (), strict=True):
                    cell.cell_contents = replaced(old.cell_contents)
            return copies[value]

        importing = {"__import__": lambda *what: self.exact(__import__(*what))}
        names["__builtins__"] = {**vars(builtins), **self.built_in, **importing}
        names |= {name: replaced(value) for name, value in home.items() if name != "__builtins__"}
        with ExitStack() as stack:
            for namespace in _namespaces(function):
                stack.enter_context(self._speaking(namespace))
            return call(replaced(function))

    @contextmanager
    def _speaking(self, namespace: dict[str, object]) -> Iterator[None]:
        """Give a module the exact names, for as long as the block lasts."""
        changed = {k: new for k, old in namespace.items() if (new := self.exact(old)) is not old}
        added = {name: new for name, new in self.built_in.items() if name not in namespace}
        original = {name: namespace[name] for name in changed}
        namespace |= changed | added
        try:
            yield
        finally:
            namespace |= original
            for name in added:
                del namespace[name]


@lru_cache(maxsize=1)
def _namespaces(function: FunctionType) -> list[dict[str, object]]:
    """The function's module, and the user's other modules that it can reach. No library is one."""
    found = [function.__globals__]
    closure = [cell.cell_contents for cell in function.__closure__ or ()]
    for namespace in found:
        for value in [*namespace.values(), *closure]:
            module = inspect.getmodule(value) if not isinstance(value, ModuleType) else value
            file = getattr(module, "__file__", None)
            if (
                file
                and not file.startswith(_LIBRARIES)
                and all(vars(module) is not n for n in found)
            ):
                found.append(vars(module))
    return found


class _ExactModule:
    """Stands for `math` or `numpy`."""

    def __init__(self, module: object, vocabulary: Vocabulary) -> None:
        self._module, self._vocabulary = module, vocabulary

    def __getattr__(self, name: str) -> object:
        return self._vocabulary.exact(getattr(self._module, name))


def _not_on_symbols(question: Callable[..., object]) -> Callable[..., object]:
    """A symbol's type is not that of a number, so the answer would pick another path."""

    def ask(value: object, *rest: object) -> object:
        if isinstance(value, Tensor):
            raise Unsupported("it asks for the type of a value")
        is_sure = question is isinstance and isinstance(value, np.ndarray)
        if isinstance(value, numbers.Symbolic | arrays.Count | float | np.ndarray) and not is_sure:
            escape("it asks for the type of a value")
        return question(value, *rest)

    return ask


_TYPE_TESTS = {name: _not_on_symbols(getattr(builtins, name)) for name in _ASKING_FOR_TYPES}


def _sum(terms: Iterable[Scalar], start: int = 0) -> object:
    return terms.sum(0) + start if isinstance(terms, Tensor) else sum(terms, start)


def _float(value: str | float | Tensor) -> object:
    return value if isinstance(value, Tensor) else float(value)


def _unchanged(value: object, dtype: object = None) -> Tensor:
    """`np.asarray(p, dtype=float)`. A conversion to any other type could change the values."""
    if dtype not in (None, _float, np.float64):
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
    for module in _MODULES
    for name, exact in _TENSOR_NAMES.items()
    if hasattr(module, name)
}

ON_TENSORS = Vocabulary(
    {
        **_TYPE_TESTS,
        "sum": _sum,
        "len": lambda value: value.length() if isinstance(value, Tensor) else len(value),
        "float": _float,
    },
    lambda value: _FOR_TENSORS.get(id(value), value),
)

_FOR_ARRAYS = {id(name): exact for name, exact in arrays.EXACT_VERSIONS.items()}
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


@lru_cache(maxsize=256)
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
    },
    _for_arrays,
    _with_exact_constants,
)
