"""The results that a formula can be compared with. Each is taken from the page that derives it."""

from collections.abc import Sequence
from dataclasses import dataclass

from sympy import Expr, Idx, Indexed, Integer, Sum, log, sqrt

from derivations import gini, least_squares, likelihood, pruning, sgd, twoing, variance
from derivations.compare.tensors import Tensor
from derivations.gini import k
from derivations.impurity import decrease
from derivations.least_squares import i, j, n, other
from derivations.more_trees import entropy
from derivations.proof import (
    Equation,
    expand,
    factorise,
    indices,
    positive_families,
    positives,
    real_families,
    reals,
    sizes,
)


@dataclass(frozen=True)
class DerivedResult:
    """`arguments` are symbols, or an array's entry at its own indices, such as X[i, j].

    `value` is the derived expression, or its entry at `axes`. `shares` adds up to 1.
    """

    meaning: str
    arguments: Sequence[Expr]
    value: Expr
    axes: tuple[Idx, ...] = ()
    shares: Expr | None = None

    @property
    def tensors(self) -> dict[str, Tensor]:
        """The arguments by name, in order."""
        return {name_of(each): Tensor(each, axes_of(each)) for each in self.arguments}

    @property
    def given(self) -> list[Equation]:
        if not isinstance(self.shares, Indexed):
            return []
        return [Equation(Sum(self.shares, *axes_of(self.shares)), Integer(1), self.shares.base)]


def name_of(argument: Expr) -> str:
    return argument.base.name if isinstance(argument, Indexed) else str(argument)


def axes_of(argument: Expr) -> tuple[Idx, ...]:
    found = argument.indices if isinstance(argument, Indexed) else ()
    return tuple(index for index in found if isinstance(index, Idx))


def _regression() -> dict[str, DerivedResult]:
    X, y, beta, x = real_families("X y beta x")
    (target,), (alpha, sigma, rss, s2, count) = reals("y"), positives("alpha sigma rss variance k")
    table = [X[i, j], y[i], beta[j]]
    renamed: dict[Expr, Expr] = {least_squares.x: X, least_squares.y: y, least_squares.b: beta}
    loss = least_squares.row_sum.xreplace(renamed)
    one_row = {X[i, j]: x[j], X[i, other]: x[other], y[i]: target, sgd.alpha: alpha}
    named = {likelihood.rss: rss, likelihood.L: rss, likelihood.k: count}
    return {
        "loss": DerivedResult("the sum of squared errors ‖Xβ − y‖²", table, loss),
        "gradient": DerivedResult(
            "the gradient of that loss in β", table, expand(loss.diff(beta[j])), (j,)
        ),
        "sgd_step": DerivedResult(
            "β after one step of size α on the row x with the target y",
            [beta[j], x[j], target, alpha],
            beta[j] + sgd.move(j).xreplace(renamed).xreplace(one_row),
            (j,),
        ),
        "log_likelihood": DerivedResult(
            "the normal log-likelihood at β and the standard deviation σ",
            [*table, sigma],
            likelihood.in_rows.xreplace(renamed | {likelihood.sigma: sigma}),
        ),
        "log_likelihood_from_rss": DerivedResult(
            "the same from the sum of squared residuals, σ² and the number of rows",
            [rss, s2, n],
            likelihood.ell.xreplace(named | {likelihood.sigma: sqrt(s2)}),
        ),
        "ml_variance": DerivedResult(
            "the σ² of greatest likelihood", [rss, n], likelihood.deviation.xreplace(named) ** 2
        ),
        "aic": DerivedResult(
            "AIC, with k coefficients", [rss, n, count], likelihood.aic.xreplace(named)
        ),
        "bic": DerivedResult(
            "BIC, with k coefficients", [rss, n, count], likelihood.bic.xreplace(named)
        ),
    }


def _variance() -> dict[str, DerivedResult]:
    (weight, w_left, w_right), (total, squares) = (
        positives("weight w_left w_right"),
        reals("total squares"),
    )
    (left, right), (n_left, n_right) = real_families("left right"), sizes("n m")
    (row,), (other_row,) = indices("i", n_left), indices("j", n_right)
    sum_left, sum_right, mean_left, mean_right = reals("sum_left sum_right mean_left mean_right")
    in_sums = factorise(variance.gain)

    def gain(*sums: Expr) -> Expr:
        symbols = [variance.W_l, variance.S_l, variance.W_r, variance.S_r]
        return in_sums.xreplace(dict(zip(symbols, sums, strict=True)))

    return {
        "variance": DerivedResult(
            "a node's variance, from Σw, Σwy and Σwy²",
            [weight, total, squares],
            variance.variance.xreplace(
                {variance.W: weight, variance.S: total, variance.Q: squares}
            ),
        ),
        "variance_gain": DerivedResult(
            "the decrease in variance, from each child's Σw and Σwy",
            [w_left, sum_left, w_right, sum_right],
            gain(w_left, sum_left, w_right, sum_right),
        ),
        "variance_gain_from_means": DerivedResult(
            "the same from each child's weight and mean",
            [w_left, mean_left, w_right, mean_right],
            gain(w_left, w_left * mean_left, w_right, w_right * mean_right),
        ),
        "variance_gain_from_rows": DerivedResult(
            "the same from each child's targets",
            [left[row], right[other_row]],
            gain(n_left, Sum(left[row], row), n_right, Sum(right[other_row], other_row)),
        ),
    }


def _classes() -> dict[str, DerivedResult]:
    p, left, right = (family[k] for family in positive_families("p left right"))
    w_left, w_right, both = Sum(left, k), Sum(right, k), Sum(left, k) + Sum(right, k)
    counts = {gini.c_l[k]: left, gini.c_r[k]: right, gini.W_l: w_left, gini.W_r: w_right}

    def bits(share: Expr) -> Expr:
        return entropy.entropy(share) / log(Integer(2))

    children = [(w / both, bits(c / w)) for c, w in [(left, w_left), (right, w_right)]]
    return {
        "gini": DerivedResult("the Gini index, from the class shares", [p], gini.gini(p), shares=p),
        "gini_gain": DerivedResult(
            "its decrease, from each child's class weights",
            [left, right],
            gini.gain.xreplace(gini.from_counts).xreplace(counts),
        ),
        "entropy": DerivedResult(
            "the entropy in bits, from the class shares", [p], bits(p), shares=p
        ),
        "entropy_gain": DerivedResult(
            "its decrease, from each child's class weights",
            [left, right],
            decrease(bits((left + right) / both), children[0], children[1]),
        ),
        "twoing": DerivedResult(
            "the twoing criterion, from each child's class weights",
            [left, right],
            twoing.in_counts.xreplace(counts),
        ),
    }


def _pruning() -> dict[str, DerivedResult]:
    (root, branch), (leaves,) = reals("root_risk branch_risk"), sizes("leaves")
    named = {pruning.root_risk: root, pruning.branch_risk: branch, pruning.M: leaves}
    meaning = "the α at which a branch costs as much as its root alone"
    return {
        "critical_alpha": DerivedResult(
            meaning, [root, branch, leaves], pruning.critical.xreplace(named)
        )
    }


RESULTS = _regression() | _variance() | _classes() | _pruning()
