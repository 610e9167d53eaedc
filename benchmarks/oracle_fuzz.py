"""When `--fuzz 20` finds each of 20 planted faults: `python -m benchmarks.oracle_fuzz [SEED]`.

One subject has all the faults, and answers all the models of least squares and SGD, or all trees.
"""

import sys
import time

from benchmarks.harness import header, row
from reference.oracle import Conventions, check
from reference.oracle.adapter import answer
from reference.oracle.cases import find_case
from reference.oracle.judges import judge
from reference.oracle.protocol import LINEAR_MODELS, MODELS
from tests.oracle.lurking import FAULTS, lurking

SECONDS = 20


def drawn(models, seed):
    """The cases of a run on a sound subject, each with the second at which it was drawn."""
    times = {}

    def subject(request):
        times[request["id"]] = time.monotonic()
        return answer(request)

    report = check(subject, models=models, seed=seed, fuzz=SECONDS)
    assert report.passed
    ids = [result.case.id for result in report.results if result.case.size]
    return {name: times[name] - times[ids[0]] for name in ids}


def first_to_show(fault, cases):
    model, strikes, _ = FAULTS[fault]
    for case in (find_case(name) for name in cases if name.startswith(f"{model}/")):
        message = (request := case.request()).message()
        if strikes(message) and judge(request, lurking(fault)(message), Conventions()).faulty:
            return f"{cases[case.id]:.1f} s", case.id
    return "MISSED", ""


if __name__ == "__main__":
    linear, seed = {*LINEAR_MODELS, "sgd"}, int([*sys.argv, 0][1])
    cases = drawn(linear, seed) | drawn({*MODELS} - linear, seed)
    header("fault", "found after", f"case, of {len(cases)}")
    for name in FAULTS:
        row(name, *first_to_show(name, cases))
