"""NumPy on the explorer's numbers.

An array of objects already sorts, masks and multiplies by Python's own operators, so most of NumPy
runs unchanged. What is added here keeps floats out: no array of them is left, a count divides
exactly, and the functions that need a float have exact versions.
"""

import math
import operator
import statistics
from collections.abc import Callable, Iterable, Iterator, MutableSet
from contextlib import suppress
from fractions import Fraction
from functools import partial
from types import SimpleNamespace
from typing import Any, TypeAlias

import numpy as np

from derivations.paths.numbers import Symbolic, lifted
from derivations.paths.path import current, escape

Cells: TypeAlias = Any
"""A number, a list or an array, as NumPy takes them."""


def exactly(value: Cells) -> Cells:
    """A value that NumPy returned, with floats as `Symbolic` numbers and integers as counts."""
    if isinstance(value, np.ndarray) and value.ndim == 0:
        return exactly(value.item())
    if isinstance(value, np.ndarray):
        return (_each(exactly, value) if value.dtype == np.float64 else value).view(ExactArray)
    if type(value) is tuple:
        return tuple(map(exactly, value))
    if isinstance(value, float | Fraction) and math.isfinite(value):
        return lifted(value)
    return Count(value) if type(value) is int or isinstance(value, np.integer) else value


def _counting(name: str) -> Callable[..., Cells]:
    """A method of `int`, whose result is exact too."""
    return lambda self, other: exactly(
        getattr(int, name)(self, int(other) if isinstance(other, np.bool_) else other)
    )


class Count(int):
    """A length or a count. Python would round `len(left) / len(y)` before a symbol met it."""

    __add__, __radd__, __sub__, __rsub__, __mul__, __rmul__, __pow__ = (
        _counting(f"__{name}__") for name in ("add", "radd", "sub", "rsub", "mul", "rmul", "pow")
    )

    def __truediv__(self, other: Cells) -> Cells:
        return number_of(self).__truediv__(other)

    def __rtruediv__(self, other: Cells) -> Cells:
        return number_of(self).__rtruediv__(other)


class Float:
    """Stands for `float`. As a `dtype`, NumPy takes any such class to mean objects."""

    def __new__(cls, value: Cells = 0) -> Cells:
        value = value.item() if isinstance(value, np.ndarray) else value
        if not isinstance(value, Symbolic):
            return exactly(float(value))
        if current().enclosure(value.ratio) is None:
            current().doubts.append("it calls float() on a symbol; leave that call out")
        return value


class ExactSet(MutableSet[Any]):
    """Stands for a set of symbols. It compares its members, as no hash can follow a symbol."""

    def __init__(self, members: Iterable[Any]) -> None:
        self._members: list[Any] = []
        self.update(members)

    def __contains__(self, value: object) -> bool:
        return value in self._members

    def __iter__(self) -> Iterator[Any]:
        return iter(self._members)

    def __len__(self) -> int:
        return len(self._members)

    def update(self, values: Iterable[Any]) -> None:
        for value in values:
            self.add(value)

    def add(self, value: Any) -> None:
        self._members += [] if value in self else [value]

    def discard(self, value: Any) -> None:
        self._members = [member for member in self if member != value]


def exact_set(values: Iterable[Any] = ()) -> MutableSet[Any]:
    members = [*values]
    return set(members) if {*map(type, members)} in ({int}, {Count}) else ExactSet(members)


def _ordering(function: Callable[..., Cells]) -> Callable[..., Cells]:
    """Among floats a NaN wins or comes last. Among objects it is passed over."""

    def ordered(*given: Cells, **options: Any) -> Cells:
        if any(_TESTS["isnan"](each).any() for each in given):
            current().doubts.append("it has NumPy put a NaN in order")
        return exactly(function(*given, **options))

    return ordered


_ORDERS = ("max", "min", "argmax", "argmin", "sort", "argsort", "clip")


class ExactArray(np.ndarray[Any, Any]):
    """An array of `Symbolic` numbers, integers or truth values, whose results are exact too."""

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Cells, **options: Any) -> Any:
        outputs = options.get("out", ())
        options = {name: _plain(value) for name, value in options.items()}
        if method == "__call__" and ufunc.__name__ in UFUNCS:
            return UFUNCS[ufunc.__name__](*inputs, **options)
        result = getattr(ufunc, method)(*_plain(inputs), **options)
        return outputs[0] if outputs else exactly(result)

    max, min, argmax, argmin, sort, argsort, clip = (
        _ordering(getattr(np.ndarray, name)) for name in _ORDERS
    )

    def __getitem__(self, index: Any) -> Cells:
        cells = super().__getitem__(index)
        return cells if isinstance(cells, np.ndarray) else exactly(cells)

    @property  # type: ignore[misc]
    def shape(self) -> Any:
        return exactly(super().shape)

    @property
    def size(self) -> Any:
        return Count(super().size)

    def mean(self, axis: Any = None, **options: Any) -> Cells:  # type: ignore[override]
        return _divide(self.sum(axis, **options), self.size if axis is None else self.shape[axis])

    def var(self, axis: Any = None, *, ddof: int = 0) -> Cells:  # type: ignore[override]
        squares = (self - self.mean(axis, keepdims=True)) ** 2
        count = self.size if axis is None else self.shape[axis]
        return _divide(squares.sum(axis), max(count - ddof, 0))

    def std(self, axis: Any = None, *, ddof: int = 0) -> Cells:  # type: ignore[override]
        return UFUNCS["sqrt"](self.var(axis, ddof=ddof))


def _plain(value: Cells) -> Cells:
    if type(value) is tuple:
        return tuple(map(_plain, value))
    return np.asarray(value) if isinstance(value, ExactArray) else value


def _each(function: Callable[..., object], *arrays: Cells, **options: Any) -> Cells:
    objects = (np.asarray(each, dtype=object) for each in arrays)
    return np.frompyfunc(function, len(arrays), 1)(*objects, **options)


def _ufunc(on_floats: np.ufunc, exact: Callable[..., object]) -> Callable[..., Cells]:
    """Outside its domain it gives an infinity or a NaN, as NumPy does, and raises no exception."""

    def cell(*values: Cells) -> object:
        numbers = [*map(lifted, values)]
        with suppress(ZeroDivisionError, ValueError):
            if all(number is not None for number in numbers):
                return exact(*numbers)
        signs = (
            v if n is None else int(n > 0) - int(n < 0)
            for v, n in zip(values, numbers, strict=True)
        )
        return exactly(float(on_floats(*signs)))

    return lambda *arrays, **options: exactly(_each(cell, *arrays, **options))


def _truths(question: Callable[..., bool], *arrays: Cells) -> Cells:
    return np.asarray(_each(question, *arrays), dtype=bool).view(ExactArray)[()]


def _test(question: Callable[[float], bool]) -> Callable[[Cells], Cells]:
    """A question to which every finite number gives the same answer."""
    return partial(_truths, lambda value: question(value if isinstance(value, float) else 0.0))


def number_of(value: Cells) -> Symbolic:
    number = lifted(value)
    return escape("it takes a function of an infinity or a NaN") if number is None else number


def log(value: Cells, base: Cells = None) -> Symbolic:
    return number_of(value).log() if base is None else log(value) / log(base)


_ON_NUMBERS: dict[str, Callable[..., object]] = {
    "log": log,
    "log2": partial(log, base=2),
    "log10": partial(log, base=10),
    "sqrt": lambda value: number_of(value).sqrt(),
    "exp": lambda value: number_of(value).exp(),
}
_TESTS = {name: _test(getattr(math, name)) for name in ("isnan", "isinf", "isfinite")}
_divide = _ufunc(np.divide, operator.truediv)

UFUNCS = {name: _ufunc(getattr(np, name), exact) for name, exact in _ON_NUMBERS.items()}
UFUNCS |= _TESTS | {"divide": _divide}


def array(values: Cells) -> Cells:
    return np.asarray(values, dtype=object).view(ExactArray)


def _isclose(a: Cells, b: Cells, rtol: float = 1e-5, atol: float = 1e-8) -> Cells:
    def cell(x: Cells, y: Cells) -> bool:
        return bool(x == y if y in (-math.inf, math.inf) else abs(x - y) <= atol + rtol * abs(y))

    return _truths(cell, a, b)


def _nan_to_num(values: Cells, nan: float = 0) -> Cells:
    if _TESTS["isinf"](values).any():
        escape("it replaces an infinity by the largest float")
    return exactly(np.where(_TESTS["isnan"](values), nan, values))


def _bincount(labels: Cells, weights: Cells = None, minlength: int = 0) -> Cells:
    counts = exactly(np.bincount(labels, minlength=minlength))
    return (
        counts if weights is None else np.equal.outer(range(len(counts)), labels) @ array(weights)
    )


def _finfo(kind: type) -> SimpleNamespace:
    limits = np.finfo(float if kind is Float else kind)
    names = ("eps", "tiny", "min", "max")
    return SimpleNamespace(**{n: lifted(Fraction(float(getattr(limits, n)))) for n in names})


def _method(name: str, **preset: object) -> Callable[..., Cells]:
    return lambda values, *rest, **options: getattr(array(values), name)(*rest, **preset | options)


def _average(values: Cells, axis: int | None = None, weights: Cells = None) -> Cells:
    if weights is None:
        return array(values).mean(axis)
    return (array(values) * weights).sum(axis) / array(weights).sum(axis)


EXACT_VERSIONS: dict[object, object] = {
    **{getattr(math, name): exact for name, exact in (_ON_NUMBERS | _TESTS).items()},
    **{getattr(np, name): exact for name, exact in UFUNCS.items()},
    **{getattr(np, name): _method(name) for name in ("mean", "var", "std")},
    **{
        getattr(np, name): _ordering(getattr(np, name))
        for name in (*_ORDERS, "amax", "amin", "maximum", "minimum", "unique")
    },
    math.fabs: abs,
    math.fsum: sum,
    math.pow: operator.pow,
    math.isclose: lambda a, b, rel_tol=1e-9, abs_tol=0: bool(
        _isclose(a, b, 0, abs_tol) or _isclose(a, b, rel_tol, 0) or _isclose(b, a, rel_tol, 0)
    ),
    statistics.mean: _method("mean"),
    statistics.fmean: _method("mean"),
    statistics.pvariance: _method("var"),
    statistics.variance: _method("var", ddof=1),
    np.float64: Float,
    np.finfo: _finfo,
    np.average: _average,
    np.isclose: _isclose,
    np.allclose: lambda *rest, **options: _isclose(*rest, **options).all(),
    np.nan_to_num: _nan_to_num,
    np.bincount: _bincount,
}
"""Each function that needs floats, and what takes its place."""
