"""The search's gains in floats, measured.

The slack is proved for a row and for a score. The code that adds up the rows and calls the scores
is checked here: while trees are grown, the error of each gain is compared with half the slack.
"""

from dataclasses import replace
from fractions import Fraction
from functools import cache
from random import Random
from unittest.mock import patch

import numpy as np

from derivations.bounds.provers import BoundsPage
from derivations.differential.cases import Case
from derivations.differential.tree_cases import NAMES
from derivations.differential.trees import grown
from derivations.proof.errors import require
from reference.exact.integers import FloatArray
from reference.plain.options import splits
from reference.plain.options.tree_problem import Exact, FullSettings, make_problem
from reference.tree.criteria import CRITERIA
from reference.tree.engine.search import choice, layer, slack
from reference.tree.engine.search.ordered.cuts import Cuts, leading_cuts
from reference.tree.routes import FORCED_CUTS

page = BoundsPage("gains", __doc__)

ROWS, MOST_ROWS, NODES = 400, 30, 2
"""Of each layer, the last few nodes with at most so many rows are measured."""

_POWERS = {"squared_error": 2, "absolute_error": 1, "poisson": 1}
"""The power of the target's unit in a gain."""


def largest_error(criterion: str, weighted: bool) -> float:
    """The largest error of a cut's gain by any route, as a share of its bound."""
    random, shares = Random(0), list[float]()
    X = [[random.random(), random.randrange(5)] for _ in range(ROWS)]
    y = [Fraction(random.randint(1, 3 if CRITERIA[criterion].classifies else 99)) for _ in X]
    w = [Fraction(random.random() if weighted else 1) for _ in X]

    @cache
    def true_gains(rows: tuple[int, ...]) -> dict[tuple[int, int], Exact]:
        """By feature and rows on the left, for a weight of 1 and targets within [0, 1]."""
        own_X, own_y, own_w = [X[i] for i in rows], [y[i] for i in rows], [w[i] for i in rows]
        problem = make_problem(own_X, own_y, FullSettings(criterion), own_w)
        unit = sum(own_w) * (max(own_y) - min(own_y) * (criterion != "poisson")) ** _POWERS.get(
            criterion, 0
        )
        return {
            (split.feature, sum(x[split.feature] <= split.keys[0] for x in own_X)): gain / unit
            for split, gain in splits.candidates(problem, problem.rows, range(2))
        }

    def measure(one: layer.Layer) -> None:
        keeps_all = replace(one)
        vars(keeps_all)["slack"] = np.full(len(one.nodes), 1e300)
        cuts = leading_cuts(keeps_all, np.zeros(len(one.nodes)))
        for at in np.flatnonzero(
            np.isin(cuts.node, np.flatnonzero(one.nodes.sizes <= MOST_ROWS)[-NODES:])
        ):
            node = cuts.node[at]
            rows = sorted(one.rows[one.nodes.starts[node] : one.nodes.ends[node]].tolist())
            true = true_gains(tuple(rows))[cuts.feature[at], cuts.n_left[at]] * Fraction(
                slack.TOTAL
            )
            shares.append(abs(float(true - Fraction(cuts.gain[at]))) / (one.slack[node] / 2))

    def measuring(one: layer.Layer, best: FloatArray) -> Cuts:
        """Only a copy of the layer has fewer bits, so that the tree still grows small nodes."""
        for total in (slack.TOTAL, 2.0**14):
            with patch.object(slack, "TOTAL", total), patch.object(layer, "TOTAL", total):
                measure(replace(one))
        return leading_cuts(one, best)

    case = Case(X, y, {"criterion": criterion, "weights": w, "max_depth": 9})
    for routes in FORCED_CUTS.values():
        with patch.object(choice, "leading_cuts", measuring):
            grown(case, routes)
    return max(shares)


@page.bound("checked", leading_cuts)
def cuts() -> str:
    """Under every criterion and by every route, with and without weights, a cut's gain in floats is
    within half the slack of the plain one. So it is with sums of 14 bits in place of 60, in which
    a unit that is misplaced is no longer hidden by the roundings."""
    errors = {}
    for name in NAMES:
        errors[name] = share = max(largest_error(name, weighted) for weighted in (False, True))
        require(share <= 1, f"under {name}, a gain errs by more than its bound ({share:.2g}×)")
    return f"measured; the largest error is {max(errors.values()):.2g} of its bound"
