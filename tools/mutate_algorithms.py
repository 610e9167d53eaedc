"""`python -m tools.mutate_algorithms`: do the proofs alone notice a changed operator in the core?

Every operator and comparison in the functions of the textbook core is changed in turn, as
`mutate_engines` changes them. A mutant meets only the claims on the algorithms, and no data.
"""

import os
from functools import partial
from typing import Annotated

import typer

from derivations.proof import book
from derivations.proof.claims import Claim
from reference.plain import cart, least_squares, matrices, pruning, sgd, splits, tree_problem
from reference.terminal import console
from tools.mutate_engines import Fate, Mutant, by_operator, fate, judge

CORE = [matrices, least_squares, sgd, tree_problem, splits, cart, pruning]

LEAST_CAUGHT = 0.9

_MOST_SECONDS = 40
"""For one claim. The slowest takes about a third of that."""


def mutate_algorithms(
    jobs: Annotated[int, typer.Option(min=1, help="Processes to use.")] = os.cpu_count() or 1,
) -> None:
    """Change each operator in the textbook core, one at a time and in memory.

    The status is 1 unless the claims on the algorithms fail with at least nine in ten of them.
    """
    claims = [claim for claim in book.all_claims() if claim.kind == "algorithm"]

    def fate_of(mutant: Mutant | None) -> Fate:
        def is_about_other_code(claim: Claim) -> bool:
            return not mutant or mutant.module.__name__ != claim.functions[0].__module__

        tests = (partial(book.first_failure, [c]) for c in sorted(claims, key=is_about_other_code))
        return fate(mutant, tests, _MOST_SECONDS)

    mutants = [mutant for module in CORE for own in by_operator(module) for mutant in own]
    judge(mutants, fate_of, "the textbook core", LEAST_CAUGHT, jobs)


if __name__ == "__main__":
    app = console.application()
    app.command()(mutate_algorithms)
    console.run(app)
