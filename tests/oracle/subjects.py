"""All the float subjects, and ways to show less of their replies."""

import json
import warnings
from functools import cache, lru_cache

import numpy as np

from reference.oracle import Conventions
from reference.oracle.cases import Case, select
from reference.oracle.judges import judge
from tests.oracle import growers, solvers, statisticians
from tests.oracle.variant_growers import VariantGrower

SOUND = solvers.SOUND | statisticians.SOUND | growers.SOUND | {"other trees": VariantGrower()}
SOUND_IN_FLOAT32 = (
    solvers.SOUND_IN_FLOAT32 | statisticians.SOUND_IN_FLOAT32 | growers.SOUND_IN_FLOAT32
)
FAULTY = {
    **{f"linear: {name}": subject for name, subject in solvers.FAULTY.items()},
    **{f"tree: {name}": subject for name, subject in growers.FAULTY.items()},
    **{f"path: {name}": subject for name, subject in growers.FAULTY_PATHS.items()},
}

UNDECLARED = Conventions()
request_of = cache(Case.request)


def reply_of(subject, request):
    """The subject's reply, as the text that an adapter would print."""
    try:
        with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
            reply = subject(request)
    except (ValueError, ArithmeticError) as error:
        reply = {"error": repr(error)}
    return json.dumps(reply, default=lambda value: value.tolist())


def whole(text):
    return json.loads(text)


def predictions_only(text):
    kept = ("predictions", "error", "unsupported")
    return {key: value for key, value in json.loads(text).items() if key in kept}


def fifteen_digits(text):
    """As R's jsonlite writes numbers."""
    return json.loads(text, parse_float=lambda number: float(f"{float(number):.15g}"))


def verdicts(subject, tier, seed, view=whole, conventions=UNDECLARED):
    """Each case's id and judgement, lazily."""
    for case in select([tier], seed=seed):
        text = reply_of(subject, request_of(case).message())
        yield case.id, _judged(case, text, view, conventions)


@lru_cache(maxsize=20_000)  # A faulty subject mostly replies as a sound one did.
def _judged(case, text, view, conventions):
    return judge(request_of(case), view(text), conventions)
