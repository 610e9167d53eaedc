"""The judge of feature importances, against the gains of the submitted tree's own splits."""

from collections.abc import Callable
from fractions import Fraction

from flint import arb

from reference.oracle.judges.tree.regions import measured
from reference.oracle.judges.tree.routing import Visit
from reference.oracle.judges.vectors import PRINTING
from reference.oracle.protocol import sized
from reference.oracle.verdicts import EXACT, Bounds, Judgement
from reference.plain.options.tree_problem import Exact
from reference.plain.tree_problem import ZERO


def bounds(splits: list[Visit], total: Exact) -> Bounds:
    """A share gⱼ/Σg is off by at most twice the gains' errors over Σg."""
    printing = 2 * PRINTING * splits[0].region.training.conventions.roundoff
    errors = zip(*(visit.region.gain_bounds for visit in splits), strict=True)
    return Bounds(*(2 * sum(own, arb(0)) / measured(total) + printing for own in errors))


def judge(
    visits: list[Visit],
    importances: list[float],
    credit: Callable[[Visit], Exact] = lambda visit: visit.gain,
) -> Judgement:
    """Libraries scale importances in many ways, so their shares of the total are compared."""
    root, splits = visits[0].region, [visit for visit in visits if visit.count]
    earned: list[Exact] = [ZERO] * root.training.X.shape[1]
    sized(importances, len(earned), "importances")
    for visit in splits:
        earned[visit.feature] += credit(visit)
    total = sum(earned, ZERO)
    if not total > 0:
        return EXACT
    exact = [measured(own) / measured(total) for own in earned]
    scale = sum(map(Fraction, importances), ZERO)
    got = [measured(Fraction(value) / (scale if scale > 0 else 1)) for value in importances]
    error = max(abs(a - b).mid() for a, b in zip(got, exact, strict=True))
    claim = f"expected importances in the shares {[*map(float, exact)]}, got {[*map(float, got)]}:"
    judgement = bounds(splits, total).judge("importances", claim, error)
    return judgement if judgement.faulty else EXACT  # With no one scale, no float is the exact one.
