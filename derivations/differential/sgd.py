"""Stochastic gradient descent against `plain`.

With a rational step the iterates are the same. Any other descent runs in floats, and is held to
nine digits.
"""

from fractions import Fraction
from random import Random
from types import SimpleNamespace
from typing import cast

import numpy as np

from derivations.differential.cases import Case, Figures, Model, Near, Option, one_of
from reference.linear import ConvergenceError, Descent, fit_sgd
from reference.plain.options import sgd

_DIGITS = 1e-9


def for_the_defaults(random: Random) -> Case:
    """Columns of unlike scales. The first may be dependent or zero, and the last has 3 values."""
    first = random.choice([None, None, 2, 0])
    X = [[random.gauss(), random.gauss(100, 30), k % 3] for k in range(random.choice([7, 12, 20]))]
    X = [[a if first is None else first * b, b, c] for a, b, c in X]
    y = [a + b / 10 + 2 * c + random.gauss() for a, b, c in X]
    limits = {
        "tolerance": random.choice([None, 0.2, 0.02]),
        "max_epochs": random.choice([2, 9, 20]),
    }
    return Case(X, y, limits)


def for_the_bare_rule(random: Random) -> Case:
    """The same, with a number of steps or a list of rows, and perhaps a step size."""
    case = for_the_defaults(random)
    visits: dict[str, object] = random.choice(
        [{"steps": 9}, {"order": random.choices(range(len(case.y)), k=5)}]
    )
    return Case(
        case.X, case.y, {"step": random.choice([None, 2e-6, Fraction(1, 400_000)]), **visits}
    )


def _start(random: Random, case: Case) -> list[float] | None:
    size = 5 if "nominal" in case.options else 3 + case.options.get("intercept", True)
    return [random.gauss() for _ in range(size)] if "step" in case.options else None


TABLES = [for_the_defaults, for_the_bare_rule, for_the_bare_rule]

OPTIONS = {
    "intercept": one_of(0.4, False),
    "order": one_of(0.5, "random"),
    "seed": one_of(1, *range(9)),
    "nominal": one_of(0.4, [2]),
    "start": Option(0.5, _start),
}

ROUTES = {
    "linear.stochastic.steps.FEW_TERMS": [0],
    "linear.stochastic.steps.MAP_STEPS": [1, 2, 3],
    "linear.stochastic.steps.BLOCK_STEPS": [1, 2, 4],
    "linear.stochastic.steps.BATCH_STEPS": [5],
}


def figures(random: Random, case: Case) -> Figures:
    options = dict(case.options)
    generator = np.random.default_rng(options.pop("seed"))  # Plain gets the engine's own draws.
    options["draws"] = SimpleNamespace(
        gauss=generator.standard_normal, randrange=generator.integers
    )
    try:
        descent, converged = fit_sgd(case.X, case.y, **case.options), True
    except ConvergenceError as error:
        descent, converged = cast(Descent, error.descent), False
    if "step" in options:
        iterates, is_exact = (
            sgd.bare_rule(case.X, case.y, **options),
            type(options["step"]) is Fraction,
        )
        yield "the iterates", descent.iterates, iterates if is_exact else Near(iterates, _DIGITS)
        return
    plain = sgd.descend(case.X, case.y, **options)
    yield "whether it converged", converged, plain.converged
    yield "the step sizes", [epoch.step for epoch in descent.trace[1:]], Near(plain.steps, _DIGITS)
    yield "the last β", descent.last, Near(plain.coef, _DIGITS)
    rows = np.array(case.X)
    errors = case.y - descent.predict(rows)
    yield "the last loss", descent.trace[-1].loss, Near(errors @ errors, _DIGITS)
    if "nominal" not in options:
        gradient = 2 * np.append(errors @ rows, errors.sum() * options.get("intercept", True))
        yield "its gradient", descent.trace[-1].gradient_norm, Near(np.linalg.norm(gradient), 1e-4)


MODEL = Model(TABLES, OPTIONS, ROUTES, figures)
