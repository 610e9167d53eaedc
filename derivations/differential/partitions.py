"""A table in partitions gives the bits of the whole, however its columns are cut.

Dask need not be installed. A stand-in runs each task at once, so this checks how the engine lines
up and adds the partitions. The tests run it on Dask itself.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from random import Random
from types import SimpleNamespace
from typing import Any, cast

import numpy as np

from derivations.differential.cases import Case, Figures, Model
from derivations.differential.statistics import ERRORS
from reference.linear import fit_linear

_ROWS = 14


@dataclass(frozen=True)
class Done:
    """A task that has run. It came from no shuffle, so its graph is empty."""

    value: Any
    dask = ()

    def compute(self) -> Any:
        return self.value

    def __add__(self, other: "Done") -> "Done":
        return Done(self.value + other.value)


def delayed(task: Any, traverse: bool = True) -> Done | Callable[..., Done]:
    def run(*arguments: object) -> Done:
        return Done(task(*(x.value if isinstance(x, Done) else x for x in arguments)))

    return run if callable(task) else Done(task)


_DASK = SimpleNamespace(delayed=delayed, compute=lambda *tasks: tuple(map(Done.compute, tasks)))


class Partitioned:
    """An array that is cut at random. Like Dask's, it may not know the sizes of its parts."""

    __dask_graph__ = None

    def __init__(self, values: Any, random: Random) -> None:
        cuts = [0, *sorted(random.sample(range(1, _ROWS), random.choice([0, 2, 2, 3]))), _ROWS]
        self.parts = [Done(values[start:end]) for start, end in pairwise(cuts)]
        self.ndim, self.npartitions, self.chunks = values.ndim, len(self.parts), [(*np.diff(cuts),)]
        self.shape = (random.choice([_ROWS, math.nan]), *values.shape[1:])

    def rechunk(self, sizes: object) -> "Partitioned":
        return self

    def to_delayed(self, optimize_graph: bool) -> Any:
        return np.array(self.parts)


def with_errors(random: Random) -> Case:
    X = [[random.gauss(), random.randrange(9)] for _ in range(_ROWS)]
    errors = random.choice([*ERRORS])
    options = {"errors": errors, "weights": [random.uniform(1, 2) for _ in X]}
    options |= ERRORS[errors](random, _ROWS)
    stand_in = {"linear.engine.distributed.import_module": lambda _: _DASK}
    return Case(X, [random.gauss() for _ in X], options, routes=stand_in)


def figures(random: Random, case: Case) -> Figures:
    """Each column beside X is in memory, or is cut in its own way."""
    given: dict[str, Any] = {"y": case.y, **case.options}
    cut: dict[str, Any] = {
        name: Partitioned(np.array(values), random)
        for name, values in given.items()
        if isinstance(values, list) and random.random() < 0.7
    }
    fit = fit_linear(cast(Any, Partitioned(np.array(case.X), random)), **given | cut)
    yield "the fit to the partitions", fit, fit_linear(case.X, **given)


MODEL = Model([with_errors], {}, {}, figures)
