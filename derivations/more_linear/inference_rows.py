"""Leaving out a row, or a column.

One row x of X has the target y, the residual e = y − xᵀβ̂ and the leverage h = xᵀGx, where G is the
inverse of XᵀX. The fit to the other rows follows from these, with no second fit.
"""

from functools import partial

from sympy import MatrixSymbol, Trace, ZeroMatrix, sqrt

from derivations.checks import inference
from derivations.least_squares import (
    G,
    X,
    Y,
    best,
    beta,
    full_rank,
    gradient,
    loss,
    n,
    normal_equations,
    p,
)
from derivations.more_linear.inference import e as pick
from derivations.more_linear.inference import g, hat, model, noise, one, picked, rss, sigma, tss
from derivations.proof import (
    Equation,
    Formula,
    Page,
    expectation,
    factorise,
    positives,
    reals,
    squared_norm,
)
from reference.formulas import diagnostics as library
from reference.linear import LinearFit

page = Page("inference_rows", __doc__)

x, a = MatrixSymbol("x", p, 1), MatrixSymbol("a", n, 1)
y, e, h = reals("y e h")
w, variance = positives("w s²")
given = [
    normal_equations,
    *full_rank,
    Equation(x.T @ G @ x, h * one, h, "the leverage"),
    Equation(x.T @ best, (y - e) * one, e, "the residual"),
]


page.section("A residual's variance")

residual = page.define("Let a pick the row out of a column.", "e", a.T @ (Y - hat @ Y))
noisy = residual.xreplace(model)
page.prove(
    "residual_variance",
    "The residual has this variance.",
    expectation(noisy @ noisy.T, noise, sigma**2),
    sigma**2 * (a.T @ a - a.T @ X @ G @ X.T @ a),
    label="Var(e)",
    given=full_rank,
)
page.remark(
    "Here aᵀa = 1 and aᵀX = xᵀ, so that is σ²(1 − h). The fit leans toward the row, and its "
    "residual varies less than its error."
)
scaled = page.define(
    "A standardized residual r is over its standard error. A studentized one takes s² from the "
    "other rows.",
    "r²",
    e**2 / (variance * (1 - h)),
)


page.section("The fit without the row")

step = e / (1 - h) * G @ x
others = page.define("Move the estimate away from the row.", "β_0", best - step)
page.derive(
    "deleted_residual",
    "The row's residual grows by the factor 1/(1 − h).",
    missed := y * one - x.T @ others,
    ("Multiply out.", (y * one - x.T @ best) + e / (1 - h) * x.T @ G @ x),
    ("These are the residual and the leverage.", (e + e * h / (1 - h)) * one),
    ("Add the fractions.", e / (1 - h) * one),
    label="y − xᵀβ_0",
    given=given,
)
page.derive(
    "deleted_is_best",
    "Without the row's share, the gradient vanishes there.",
    gradient.xreplace({beta: others}) + 2 * x @ missed,
    ("The normal equations hold at β̂.", -2 * X.T @ X @ step + 2 * x @ missed),
    ("G is the inverse of XᵀX.", -2 * e / (1 - h) * x + 2 * x @ missed),
    ("That is the deleted residual.", ZeroMatrix(p, 1)),
    label="∇L(β_0) + 2x(y − xᵀβ_0)",
    given=given,
)
page.remark("So β_0 is the fit to the other rows.")
page.derive(
    "fitted_values_move",
    "All the fitted values move by this much together.",
    moved := squared_norm(X @ step),
    ("G is the inverse of XᵀX.", e**2 / (1 - h) ** 2 * x.T @ G @ x),
    ("That is the leverage.", h * e**2 / (1 - h) ** 2 * one),
    label="‖X(β̂ − β_0)‖²",
    given=given,
)
page.derive(
    "deleted_rss",
    "The other rows' sum of squares falls short of the RSS by e²/(1 − h).",
    fall := loss(best) - (loss(others) - squared_norm(missed)),
    ("The loss rises by the squared change of the fitted values.", squared_norm(missed) - moved),
    ("Both are known.", (e**2 - h * e**2) / (1 - h) ** 2 * one),
    ("Cancel 1 − h.", e**2 / (1 - h) * one),
    label="RSS − RSS_0",
    given=given,
)

weighted = {e: sqrt(w) * e}
deleted = factorise(Trace(missed), given)
rest = page.step(
    "A weight multiplies the row by √w, and so its residual.",
    "RSS_0",
    rss - factorise(Trace(fall), given).xreplace(weighted),
)
distance = page.step(
    "Cook's distance is the fitted values' move over p·s².",
    "D",
    factorise(Trace(moved), given).xreplace(weighted) / (p * variance),
)
page.tie(library.deleted_residual, e, h, equals=deleted)
page.tie(library.deleted_rss, rss, w, e, h, equals=rest)
page.tie(library.studentized_squared, w, e, h, variance, equals=scaled.xreplace(weighted))
page.tie(library.cooks_distance, w, e, h, variance, p, equals=distance)


page.section("Variance inflation")

of_column = [*full_rank, picked[1]]
mix = page.define(
    "Now let e pick a column, with g = eᵀGe. This mix of the columns has the share 1 of that one.",
    "z",
    X @ G @ pick / g,
)
page.prove(
    "column_residual",
    "It is orthogonal to all the other columns.",
    X.T @ mix,
    pick / g,
    label="Xᵀz",
    given=of_column,
)
page.remark("So it is that column's residual on them.")
page.prove(
    "column_rss", "Its RSS is 1/g.", squared_norm(mix), one / g, label="‖z‖²", given=of_column
)
inflation = page.step(
    "The coefficient's variance is σ²g, and would be σ²/TSS with no other column to explain this "
    "one. Their ratio is TSS/RSS, or 1/(1 − R²).",
    "VIF",
    tss / factorise(Trace(squared_norm(mix)), of_column),
)
page.tie(library.variance_inflation, g, tss, equals=inflation)

page.check(
    "influence",
    "With weights, a row's leverage, scaled residuals and Cook's distance are those of a fit that "
    "really leaves it out, rounded once.",
    partial(inference.influence_is_derived, Formula(scaled.xreplace(weighted), w, e, h, variance)),
    LinearFit.influence,
    on=["regression"],
)
