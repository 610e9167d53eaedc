"""Run a user's code with exact versions of what it calls, and watch where the two could part.

`math.log` needs a float, and `2 * np.pi` is rounded before any symbol meets it. So for the length
of a run, such names mean their exact versions in the user's modules.
"""

import builtins
import dis
import gc
import math
import site
import statistics
import sys
import sysconfig
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cache, partial
from types import CodeType, FrameType, FunctionType, MethodType, ModuleType
from typing import Any, TypeAlias
from unittest.mock import patch

import numpy as np

import derivations
import reference
from derivations.paths.path import current

Function: TypeAlias = Callable[..., object]

MODULES = (math, np, np.linalg, statistics)
ASKS_FOR_A_TYPE = "it asks for the type of a value"

_LIBRARIES = (
    *map(sysconfig.get_path, ("stdlib", "purelib", "platlib")),
    site.getusersitepackages(),
    *derivations.__path__,
    *reference.__path__,
)
_TYPE_NAMES = frozenset({"dtype", "__class__", "getattr"})
_TYPE_TESTS = frozenset({"isinstance", "type", "hasattr", "isscalar"})
"""A vocabulary guards these, but not in a module that the run reaches by some unforeseen way."""
_SAME_ON_FLOATS = (StopIteration, GeneratorExit, LookupError)
"""Any other exception may be the symbols' own doing: NumPy's floats divide by zero without one."""


@dataclass(frozen=True)
class Vocabulary:
    """What stands for some built-in names, and for each thing that `math` or NumPy offers.

    Those are found by identity, so that `from math import log as ln` is replaced too.
    """

    built_in: Mapping[str, object]
    replace: Callable[[Any], Any]
    recompile: Callable[[CodeType], CodeType] = lambda code: code

    def exact(self, value: object) -> Any:
        is_module = isinstance(value, ModuleType) and value in MODULES
        return _ExactModule(value, self) if is_module else self.replace(value)

    def version_of(self, function: Function) -> Function:
        """The function, run in this vocabulary. Each call puts back all that it changed."""
        codes = {each: self.recompile(each.__code__) for each in _functions_of(function)}
        namespaces = {id(each.__globals__): each.__globals__ for each in codes}
        real_import = builtins.__import__

        def exact_import(name: str, globals: Any = None, *rest: Any, **options: Any) -> object:
            module = real_import(name, globals, *rest, **options)
            return self.exact(module) if id(globals) in namespaces else module

        def watch(frame: FrameType, *_: object) -> Any:
            if id(frame.f_globals) in namespaces:
                return _watching(frame, _TYPE_NAMES)
            is_library = _is_library(frame.f_globals.get("__name__", ""))
            return None if is_library else _watching(frame, _TYPE_NAMES | _TYPE_TESTS)

        def run(*given: object, **named: object) -> object:
            with ExitStack() as stack:

                def swap(owner: object, name: str, value: object) -> None:
                    stack.callback(setattr, owner, name, getattr(owner, name))
                    setattr(owner, name, value)

                for each, code in codes.items():
                    swap(each, "__code__", code)
                    for cell in each.__closure__ or ():
                        swap(cell, "cell_contents", self.exact(cell.cell_contents))
                for namespace in namespaces.values():
                    exact = {name: self.exact(value) for name, value in namespace.items()}
                    stack.enter_context(patch.dict(namespace, {**self.built_in, **exact}))
                swap(builtins, "__import__", exact_import)
                stack.callback(sys.settrace, sys.gettrace())
                sys.settrace(watch)
                return self.replace(function)(*given, **named)

        return run


class _ExactModule:
    """Stands for `math` or `numpy`."""

    def __init__(self, module: object, vocabulary: Vocabulary) -> None:
        self._module, self._vocabulary = module, vocabulary

    def __getattr__(self, name: str) -> object:
        return self._vocabulary.exact(getattr(self._module, name))


def _watching(frame: FrameType, type_names: frozenset[str]) -> Function:
    """A test of a type, or a caught exception, can send symbols down a path that floats avoid."""
    code, frame.f_trace_lines = frame.f_code, False
    if type_names.intersection(code.co_names) or dis.opmap["MATCH_CLASS"] in code.co_code[::2]:
        current().doubts.append(ASKS_FOR_A_TYPE)
    if dis.opmap["UNARY_INVERT"] in code.co_code[::2]:  # ~ negates NumPy's True, but not Python's.
        current().truth_value = np.bool_
    return _note_exception


def _note_exception(_: FrameType, event: str, raised: Any) -> Function:
    if event == "exception" and not issubclass(raised[0], _SAME_ON_FLOATS):
        current().doubts.append(f"it catches {raised[0].__name__}, which floats may not raise")
    return _note_exception


@cache
def _is_library(module: str) -> bool:
    file: str | None = getattr(sys.modules.get(module), "__file__", None)
    return file.startswith(_LIBRARIES) if file else module in sys.stdlib_module_names


def _functions_of(root: Function) -> list[FunctionType]:
    """The functions that a callable can reach by name. No library is entered but its own module."""
    home = getattr(root.func if isinstance(root, partial) else root, "__module__", None)

    def is_users(module: str) -> bool:
        return module == home or not _is_library(module)

    def parts(value: object) -> list[object]:
        match value:
            case FunctionType() if is_users(value.__module__):
                named = map(value.__globals__.get, _names_in(value.__code__))
                return [*named, value.__defaults__, *gc.get_referents(*value.__closure__ or ())]
            case type() if is_users(value.__module__):
                return [*vars(value).values(), *value.__bases__]
            case ModuleType() if is_users(value.__name__):
                return [*vars(value).values()]
            case MethodType() | partial() | staticmethod() | classmethod() | property():
                return gc.get_referents(value)
            case dict() | list() | tuple():
                return [*filter(callable, gc.get_referents(value))]
        return [type(value), getattr(value, "__wrapped__", None) if callable(value) else None]

    found: list[object] = [root]
    for value in found:
        found += [part for part in parts(value) if id(part) not in map(id, found)]
    return [each for each in found if isinstance(each, FunctionType) and is_users(each.__module__)]


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for inner in code.co_consts:
        yield from _names_in(inner) if isinstance(inner, CodeType) else ()
