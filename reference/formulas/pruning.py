"""The risk of a tree, and what pruning trades against it."""

from reference.formulas.algebra import F, Indexed, Summation


def label_cost(counts: Indexed[F], costs: Indexed[F], classes: Summation[F]) -> F:
    """What one label costs in a node: Σcₖ·cost(k, label) over the true classes k."""
    return classes(lambda k: counts(k) * costs(k))


def tree_risk(losses: Indexed[F], weight: F, leaves: Summation[F]) -> F:
    """R(T), from each leaf's misclassification cost or squared error and the total weight."""
    return leaves(losses) / weight


def critical_alpha(saving: F, extra_leaves: F) -> F:
    """The α at which a branch ties with its root t.

    `saving` is R(t) − R(T_t), and `extra_leaves` is one less than the branch's leaves.
    """
    return saving / extra_leaves


def variance_of_mean(squares: F, total: F, count: F) -> F:
    """Σ(l − l̄)²/n², from Σl² and Σl: the squared standard error of a mean of n losses."""
    return (squares - total**2 / count) / count**2
