"""The results that a formula can be compared with. Each is taken from the page that derives it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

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

    `value` is the derived expression, or its entry at `axes`. What the function returns is that
    `value`, the β at which it is zero, or a split at which it is greatest, as `returns` says.
    `classes` says that the arrays are shares that add up to 1 or counts, or that y holds labels.
    """

    meaning: str
    arguments: Sequence[Expr]
    value: Expr
    axes: tuple[Idx, ...] = ()
    classes: Literal["shares", "counts", "labels"] | None = None
    returns: Literal["value", "root", "split"] = "value"

    @property
    def is_formula(self) -> bool:
        """Whether `value` is the result, in the arguments' own symbols."""
        return self.returns == "value" and self.classes != "labels"

    @property
    def tensors(self) -> dict[str, Tensor]:
        """The arguments by name, in order."""
        return {str(symbol_of(each)): Tensor(each, axes_of(each)) for each in self.arguments}

    @property
    def given(self) -> list[Equation]:
        if self.classes != "shares":
            return []
        return [Equation(Sum(p, k), Integer(1), symbol_of(p)) for p in self.arguments]


def symbol_of(argument: Expr) -> Expr:
    return argument.base if isinstance(argument, Indexed) else argument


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
            "β after one step of size α down ½(x·β − y)², for the row x with the target y",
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
        "gini": DerivedResult(
            "the Gini index, from the class shares", [p], gini.gini(p), classes="shares"
        ),
        "gini_gain": DerivedResult(
            "its decrease, from each child's class weights",
            [left, right],
            gini.gain.xreplace(gini.from_counts).xreplace(counts),
            classes="counts",
        ),
        "entropy": DerivedResult(
            "the entropy in bits, from the class shares", [p], bits(p), classes="shares"
        ),
        "entropy_gain": DerivedResult(
            "its decrease, from each child's class weights",
            [left, right],
            decrease(bits((left + right) / both), children[0], children[1]),
            classes="counts",
        ),
        "twoing": DerivedResult(
            "the twoing criterion, from each child's class weights",
            [left, right],
            twoing.in_counts.xreplace(counts),
            classes="counts",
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


def _algorithms() -> dict[str, DerivedResult]:
    X, y = real_families("X y")
    table = [X[i, j], y[i]]
    return {
        "coefficients": DerivedResult(
            "the β of least loss, with no intercept added, given full column rank",
            table,
            FORMULAS["gradient"].value,
            (j,),
            returns="root",
        ),
        "best_split": DerivedResult(
            "(feature, threshold) of most variance gain, where x ≤ threshold goes left, or None",
            table,
            FORMULAS["variance_gain"].value,
            returns="split",
        ),
        "best_gini_split": DerivedResult(
            "the same under Gini, for labels 0, 1, …",
            table,
            FORMULAS["gini_gain"].value,
            classes="labels",
            returns="split",
        ),
        "gini_from_labels": DerivedResult(
            "the Gini index of such labels", [y[i]], FORMULAS["gini"].value, classes="labels"
        ),
    }


FORMULAS = _regression() | _variance() | _classes() | _pruning()
RESULTS = FORMULAS | _algorithms()
