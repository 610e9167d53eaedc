"""The work that each of the everyday `jobs` takes, at full size and with no threshold moved.

Every route gives the same bits, so the bits cannot show that a fast route has broken and left its
work to a slow one. Each job lists the steps that it is meant to take, with the most calls of each.
It must take those, and no step that only other jobs list. Calls are counted, and nothing is timed.

The limits are what the engines take today, with room where the BLAS's rounding bears on a count.
A change that is meant to move a route changes them too, and the failure gives the new counts.
"""

import cProfile
from collections import Counter
from functools import partial
from random import Random
from typing import Any, cast

import numpy as np
from numpy.random import RandomState

from derivations.differential.cases import Case, Figures, Model
from derivations.differential.jobs import COLUMNS, JOBS, Job, floats
from derivations.differential.trees import grown
from reference.data.columns import Floats
from reference.data.inputs import as_table
from reference.errors import InputError
from reference.linear import LinearFit, fit_linear
from reference.linear.targets import fit_positive
from reference.tree import Tree
from reference.tree.routes import FORCED, Routes

_STEPS = {name for job in JOBS for name in job.most_calls}


def table_of(job: Job) -> Case:
    """The target follows the first two columns, with noise."""
    random, X = RandomState(0), np.zeros((job.n_rows, len(job.columns)))
    for j, kind in enumerate(job.columns):
        if isinstance(kind, int):
            X[:, j] = random.randint(kind, size=len(X))
        else:
            X[:, j] = COLUMNS[kind](random, X[:, :j])
    options = {name: v(random, X) if callable(v) else v for name, v in job.options.items()}
    y = options.pop("y", np.nansum(X[:, :2] % 2, axis=1) + floats(random, X))
    if classes := options.pop("classes", 0):
        y = y.argsort().argsort() * classes // len(y)
    return Case(cast(Any, X), y, options)  # An array is read far faster than lists.


def fitted(table: Case) -> LinearFit | Tree:
    """Fit and predict. A tree is pruned too, and a fit that names its errors is summarised."""
    if "criterion" in table.options:
        tree = grown(table, Routes())
        tree.predict(table.X)
        tree.pruning_path()
        return tree
    if guess := table.options.get("held at zero"):
        weights = Floats(table.options["weights"]) if "weights" in table.options else None
        return fit_positive(as_table(table.X), Floats(np.array(table.y)), weights, True, guess)[0]
    fit = fit_linear(table.X, table.y, **table.options)
    fit.predict(table.X)
    if "errors" in table.options:
        fit.summary()
    if table.options.get("errors") == "classical":
        fit.influence(table.X, table.y)
    return fit


def figures(_: Random, case: Case) -> Figures:
    job, profile = Job(**case.options), cProfile.Profile()
    table = table_of(job)
    try:
        fit, refusal = profile.runcall(fitted, table), ""
    except InputError as error:
        fit, refusal = None, str(error)
    yield "the refusal", refusal, job.refusal
    calls = Counter[str]()
    for entry in profile.getstats():
        calls[getattr(entry.code, "co_qualname", "").replace(".<locals>", "")] += entry.callcount
    taken, most = {name: calls[name] for name in sorted(_STEPS & calls.keys())}, job.most_calls
    is_meant = taken.keys() == most.keys() and all(taken[name] <= most[name] for name in most)
    yield f"whether its steps are those of the job, which took {taken}", is_meant, True
    if isinstance(fit, Tree):
        yield "the tree by another route", grown(table, FORCED["runs and the class sweep"]), fit


def _described(job: Job, _: Random) -> Case:
    """A failure prints the job, and not its long table."""
    return Case([], [], job._asdict())


MODEL = Model([partial(_described, job) for job in JOBS], {}, {}, figures)
