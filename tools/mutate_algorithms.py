"""`python -m tools.mutate_algorithms`: do the proofs alone notice a changed operator in the core?

Every operator and comparison in the functions of the textbook core is changed in turn, as
`mutate_engines` changes them. A mutant meets only the claims on the algorithms, and no data.
"""

import os
import time
from functools import partial
from typing import Annotated

import typer

from derivations.proof import book
from derivations.proof.claims import decide
from reference.plain import cart, least_squares, matrices, pruning, sgd, splits, tree_problem
from reference.terminal import console
from tools.mutate_engines import Fate, Mutant, by_operator, fate, judge, plant

CORE = [matrices, least_squares, sgd, tree_problem, splits, cart, pruning]

LEAST_CAUGHT = 0.9

_LEEWAY = 4
"""A mutant has hung if a claim takes so many times its usual seconds, and so many more."""


def mutate_algorithms(
    jobs: Annotated[int, typer.Option(min=1, help="Processes to use.")] = os.cpu_count() or 1,
) -> None:
    """Change each operator in the textbook core, one at a time and in memory.

    The status is 1 unless the claims on the algorithms fail with at least nine in ten of them.
    """
    claims = [claim for claim in book.all_claims() if claim.kind == "algorithm"]
    seconds, all_hold = {}, True
    for claim in claims:
        start = time.process_time()
        all_hold &= decide(claim, ()).outcome == "holds"
        seconds[claim.name] = time.process_time() - start

    def fate_of(mutant: Mutant | None) -> Fate:
        """The claims on the mutant's own module go first, and of those the quickest."""
        if mutant is None:
            return "survived" if all_hold else "caught"
        plant(mutant)
        own = mutant.module.__name__
        for claim in sorted(
            claims, key=lambda c: (c.functions[0].__module__ != own, seconds[c.name])
        ):
            test = partial(book.first_failure, [claim])
            if fate(None, [test], _LEEWAY * (seconds[claim.name] + 1)) == "caught":
                return "caught"
        return "survived"

    mutants = [mutant for module in CORE for own in by_operator(module) for mutant in own]
    judge(mutants, fate_of, "the textbook core", LEAST_CAUGHT, jobs)


if __name__ == "__main__":
    app = console.application()
    app.command()(mutate_algorithms)
    console.run(app)
