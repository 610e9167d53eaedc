"""Stochastic gradient descent.

One row at a time, the coefficients move a step of size α against the gradient of that row's loss.
"""

from fractions import Fraction
from functools import partial

from sympy import Expr, Idx, MatrixSymbol, Sum

from derivations.checks import descent
from derivations.least_squares import X, Y, b, beta, i, j, n, other, p, row_sum, x, y
from derivations.proof import (
    Equation,
    Formula,
    Inequality,
    Page,
    factorise,
    indices,
    multiply_out,
    positives,
    real_families,
    reals,
    solution,
    squared_norm,
)
from derivations.proof.evaluate import Value, evaluate
from reference.formulas import descent as library
from reference.linear import fit_sgd

page = Page("sgd", __doc__)

(alpha,) = positives("α")


page.section("The rule")

residual = y[i] - Sum(b[other] * x[i, other], other)
row_loss = page.define("The loss of row i.", "L_i", residual**2)


partial_derivative = page.step(
    "SymPy differentiates it.", "∂L_i/∂β_j", factorise(row_loss.diff(b[j]))
)
rule = page.define(
    "Each βⱼ moves against that slope, all from the old β. The ½ only rescales α.",
    "Δβ_j",
    -alpha / 2 * partial_derivative,
)


def move(index: Idx) -> Expr:
    return rule.xreplace({j: index})


(met,) = real_families("r")
named_residual = [Equation(y[i] - residual, y[i] - met[i], met, "rᵢ is the row's residual")]
in_residual = page.step("Write rᵢ for the row's residual.", "Δβ_j", factorise(rule, named_residual))
page.prove(
    "is_gradient_step",
    "That step is the textbook's rule: α times the row's residual times its cell.",
    -alpha / 2 * row_loss.diff(b[j]),
    in_residual.xreplace({met[i]: residual}),
    label="−(α/2)·∂L_i/∂β_j",
)

row, target = MatrixSymbol("x_i", p, 1), MatrixSymbol("y_i", 1, 1)
stepped = page.step(
    "The same step, with the row as a column vector.",
    "β′",
    multiply_out(beta - alpha / 2 * squared_norm(target - row.T @ beta).diff(beta)),
)
page.tie(library.sgd_step, beta, row, target, alpha, equals=stepped)

one_row: dict[Expr, Value] = {p: 1, i: 0, j: 0, x: [[1]], y: [1], b: [0]}
page.refute(
    "partial_derivative",
    "(yᵢ − β·xᵢ)xᵢⱼ is the partial derivative.",
    "It is −½ of it. At x = y = 1 and β = 0 it is 1, and the derivative is −2.",
    lambda: (
        evaluate(residual * x[i, j], one_row) + evaluate(partial_derivative, one_row) == [1, -2]
    ),
)


page.section("The mean step")

page.prove(
    "mean_step",
    "Over a uniformly drawn row, the mean step is −α/(2n) times the whole gradient.",
    -alpha / (2 * n) * row_sum.diff(b[j]),
    Sum(move(j), i) / n,
    label="−α/(2n)·∂L/∂β_j",
)


page.section("Safe steps")

(norm,), (r,) = positives("‖x_i‖²"), reals("r")
named_norm = [Equation(Sum(x[i, j] ** 2, j), norm, norm)]
new_residual = y[i] - Sum((b[j] + move(j)) * x[i, j], j)
factor = factorise(new_residual / residual, named_norm)
page.prove(
    "residual_factor",
    "A step multiplies its row's residual by 1 − α‖xᵢ‖².",
    new_residual,
    (1 - alpha * norm) * residual,
    label="y_i − β′·x_i",
    given=named_norm,
)
page.prove(
    "safe_steps",
    "So the row's residual r does not grow while α is at most 2/‖xᵢ‖².",
    r**2 - (factor * r) ** 2,
    alpha * norm * (2 - alpha * norm) * r**2,
    given=[Inequality(2 - alpha * norm)],
    sign="a square times factors that are at least zero",
)
longest = page.step(
    "This step lands on the row, and a longer one overshoots. The longest row sets the limit.",
    "α",
    solution(factor, alpha),
)
page.tie(library.residual_factor, alpha, norm, equals=factor)
page.tie(library.safe_step, norm, equals=longest)

page.headline("one row's loss", "L_i = r_i², where r_i = {}", residual)
page.headline("the rule", "β_j ← β_j − (α/2)·∂L_i/∂β_j = β_j + {}", in_residual)
page.headline("what a step does", "r_i ← ({})·r_i", factor)

move_at = Formula(move(j), x, y, b, p, alpha, i, j)
page.check(
    "iterates",
    "In rationals, each iterate is the one before plus the derived step.",
    partial(descent.iterates_are_derived, move_at),
    fit_sgd,
    on=["regression"],
)


page.section("Many steps at once")

(t,) = real_families("t")
(k,) = indices("k", n)
reached = page.define(
    "Let rₖ be the residual that the step on row k meets, and let tᵢₖ be 1 if that step comes "
    "before the step on row i, and 0 otherwise. Just before the step on row i, βⱼ has become this.",
    "β′_j",
    b[j] + alpha * Sum(t[i, k] * met[k] * x[k, j], k),
)
page.prove(
    "block_system",
    "So the residual that row i meets is linear in the earlier ones.",
    y[i] - Sum(reached * x[i, j], j),
    residual - alpha * Sum(t[i, k] * met[k] * Sum(x[i, j] * x[k, j], j), k),
    label="r_i",
)
page.remark(
    "For all rows together that is (I + αT)r = Y − Xβ, where Tᵢₖ = tᵢₖxᵢ·xₖ is the part of XXᵀ "
    "below its diagonal."
)
inverse = MatrixSymbol("K", n, n)
after_block = page.step(
    "With K = (I + αT)⁻¹ the residuals are K(Y − Xβ). Each step adds α times its residual times "
    "its row, so all of them together give this.",
    "β′",
    multiply_out(beta + alpha * X.T @ inverse @ (Y - X @ beta)),
)
page.tie(library.block_step, beta, X, Y, alpha * X.T, lambda r: inverse @ r, equals=after_block)


page.section("A constant step need not converge")

(start,) = reals("β")


def after(coef: Expr, value: int) -> Expr:
    """One step on the row x = 1, y = value."""
    return coef - alpha / 2 * ((value - start) ** 2).diff(start).xreplace({start: coef})


two_steps = page.step(
    "Take x = 1, with y = −1 and then y = 1.", "β′′", factorise(after(after(start, -1), 1))
)
limit = page.step(
    "Two steps leave one point where it is.", "β_c", factorise(solution(two_steps - start, start))
)
page.prove(
    "cycle_attracts",
    "Every two steps multiply the distance from it by (1 − α)².",
    two_steps - limit,
    (1 - alpha) ** 2 * (start - alpha / (2 - alpha)),
    label="β′′ − β_c",
)
page.remark("That factor is below 1 for 0 < α < 2.")
page.prove(
    "cycle_alternates",
    "Between those two steps, the iterate is at the opposite point.",
    after(limit, -1),
    -alpha / (2 - alpha),
    label="β′",
)


def alternates() -> bool:
    half, third = Fraction(1, 2), Fraction(1, 3)
    fit = fit_sgd([[1], [1]], [-1, 1], intercept=False, steps=4, step=half, start=[third])
    iterates = [coef for (coef,) in fit.iterates]
    return Formula(limit, alpha)(half) == third and iterates == [third, -third] * 2 + [third]


page.refute(
    "converges",
    "SGD with a constant step converges.",
    "It ends up alternating between ±α/(2 − α). At α = ½ that is ±⅓, and the minimum is at 0.",
    alternates,
    fit_sgd,
)

if __name__ == "__main__":
    from derivations.command import main

    main(page)
