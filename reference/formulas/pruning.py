"""The risk of a tree, and what pruning trades against it.

Here α is the price of a leaf, which the code calls `alpha`. The α of `descent` is another thing.
"""

from reference.formulas.algebra import F, Indexed, Summation
from reference.formulas.impurity import squared_error


def label_cost(counts: Indexed[F], costs: Indexed[F], classes: Summation[F]) -> F:
    """What one label costs in a node: Σcₖ·cost(k, label) over the true classes k."""
    return classes(lambda k: counts(k) * costs(k))


def value_cost(moments: Indexed[F], value: F) -> F:
    """What one predicted value v costs in a node: Σw(y − v)², from the moments j ↦ Σwyʲ."""
    return moments(2) - 2 * value * moments(1) + value**2 * moments(0)


def value_cost_squares(moments: Indexed[F], value: F) -> F:
    """Σw(y − v)⁴, which is `value_cost` with each weight w replaced by w(y − v)²."""
    return value_cost(lambda j: value_cost(lambda i: moments(i + j), value), value)


def tree_risk(losses: Indexed[F], weight: F, leaves: Summation[F]) -> F:
    """R(T), from each leaf's misclassification cost or squared error and the total weight."""
    return leaves(losses) / weight


def critical_alpha(saving: F, extra_leaves: F) -> F:
    """The price α at which a node t costs the same as a leaf as it does with all below it, T_t.

    `saving` is R(t) − R(T_t), and `extra_leaves` is one less than the leaves of T_t.
    """
    return saving / extra_leaves


def variance_of_mean(squares: F, total: F, weight: F, count: F) -> F:
    """The squared standard error of a mean of n losses l: their weighted variance over n.

    `squares` is Σwl², `total` is Σwl, and `weight` is Σw.
    """
    return squared_error(squares, total, weight) / (weight * count)
