"""Impurities, and the forms in sums and counts by which the search ranks splits.

A node has a weight W. In regression it has the sums S = Σwy and Q = Σwy². In classification it
has a weight cₖ for each class, whose shares are pₖ = cₖ/W.

A node's *score* differs from −W·i(t) only by a term that adds over rows. That term cancels in a
split, so the children's scores less the parent's are W·Δi.
"""

from collections.abc import Callable

from reference.formulas.algebra import F, Indexed, Summation, absolute


def mean(total: F, weight: F) -> F:
    """ȳ = S/W, the value that minimises a leaf's squared error."""
    return total / weight


def variance_score(total: F, weight: F) -> F:
    """S²/W."""
    return total**2 / weight


def squared_error(squares: F, total: F, weight: F) -> F:
    """Σw(y − ȳ)² = Q − S²/W, which is W times the variance."""
    return squares - variance_score(total, weight)


def absolute_error(value: F, total: F, weight: F, total_below: F, weight_below: F) -> F:
    """Σw|y − v|, from S and W and from the same sums over the rows below v.

    Rows equal to v may be counted as below it or not. A weighted median minimises this.
    """
    return total - 2 * total_below - value * (weight - 2 * weight_below)


def gini_term(count: F) -> F:
    """c², which is what one class adds to the numerator of `gini_score`."""
    return count**2


def gini_score(counts: Indexed[F], weight: F, classes: Summation[F]) -> F:
    """Σcₖ²/W."""
    return classes(lambda k: gini_term(counts(k))) / weight


def gini(counts: Indexed[F], weight: F, classes: Summation[F]) -> F:
    """1 − Σpₖ²."""
    return 1 - gini_score(counts, weight, classes) / weight


def entropy_term(count: F, log: Callable[[F], F]) -> F:
    """c·log c. `log` may return anything finite at zero, since 0·log 0 = 0."""
    return log(count) * count


def entropy_score(counts: Indexed[F], weight: F, classes: Summation[F], log: Callable[[F], F]) -> F:
    """Σcₖ·log cₖ − W·log W."""
    return classes(lambda k: entropy_term(counts(k), log)) - entropy_term(weight, log)


def entropy(counts: Indexed[F], weight: F, classes: Summation[F], log: Callable[[F], F]) -> F:
    """−Σpₖ·log pₖ."""
    return -entropy_score(counts, weight, classes, log) / weight


def weighted_gain(scores: Indexed[F], parent_score: F, children: Summation[F]) -> F:
    """W·Δi for any number of children, from their scores."""
    return children(scores) - parent_score


def weighted_twoing(
    left: Indexed[F], left_weight: F, right: Indexed[F], right_weight: F, classes: Summation[F]
) -> F:
    """W·(P_l·P_r/4)·(Σ|p_kl − p_kr|)², from the class weights of the two children."""
    distance = classes(lambda k: absolute(left(k) / left_weight - right(k) / right_weight))
    return reduced_weight(left_weight, right_weight) / 4 * distance**2


def reduced_weight(left_weight: F, right_weight: F) -> F:
    """H = W_l·W_r/W.

    Where each sum is centred, so that the parent's is zero, the W·Δi of a two-way split is the
    variance score or Gini score of the left child's sums at the weight H.
    """
    return left_weight * right_weight / (left_weight + right_weight)


def prior_factor(prior: F, class_weight: F) -> F:
    """What a class's weights are multiplied by, so that they add up to its prior."""
    return prior / class_weight


def splitting_factor(factor: F, costs: Indexed[F], classes: Summation[F]) -> F:
    """A class's factor when splitting: its prior factor times its row of costs, summed."""
    return factor * classes(costs)
