"""Dependent columns.

When X lacks full column rank, the normal equations have many solutions. They all predict alike,
and the library returns the shortest.
"""

from functools import partial

from sympy import Identity, MatrixExpr, MatrixSymbol, ZeroMatrix

from derivations.checks import linear
from derivations.least_squares import X, Y, gradient_at, gram, h, n, p
from derivations.proof import Equation, Page, prove_equal, sizes, squared_norm
from reference.formulas import least_squares as library
from reference.linear import fit_linear

page = Page("least_norm", __doc__)

(r,) = sizes("r")
A, c, z = MatrixSymbol("A", r, p), MatrixSymbol("c", r, 1), MatrixSymbol("z", r, 1)

page.prove(
    "same_predictions",
    "If two solutions differ by h, then Xh has no length, so they predict alike.",
    squared_norm(X @ h),
    ZeroMatrix(1, 1),
    label="‖Xh‖²",
    given=[Equation(gram @ h, ZeroMatrix(p, 1), h, "β̂ and β̂ + h are both solutions")],
)
shortest = page.define(
    "Let Aβ = c be the r independent normal equations. If z solves AAᵀz = c, this solves them.",
    "β̂",
    A.T @ z,
)
page.prove(
    "shortest",
    "Any other solution β̂ + h has a squared length that is greater by ‖h‖².",
    squared_norm(shortest + h) - squared_norm(shortest),
    squared_norm(h),
    label="‖β̂ + h‖² − ‖β̂‖²",
    given=[Equation(A @ h, ZeroMatrix(r, 1), h, "β̂ + h is a solution too")],
    sign="a sum of squares",
)


def solve_for_z(matrix: MatrixExpr, right_side: MatrixExpr) -> MatrixExpr:
    """The library is handed z only if it asks for the system that z solves."""
    prove_equal(matrix @ z, right_side, [Equation(A @ A.T @ z, c, z)])
    return z


page.tie(library.least_norm, A, c, solve_for_z, equals=shortest)

page.section("When few columns are dependent")

(d,) = sizes("d")
B, C = MatrixSymbol("B", n, r), MatrixSymbol("C", r, d)
gamma, delta, move = MatrixSymbol("γ", r, 1), MatrixSymbol("δ", d, 1), MatrixSymbol("e", d, 1)

page.prove(
    "same_fit",
    "Let the d dependent columns be BC, for the independent columns B with coefficients γ. "
    "Giving the former any slopes δ and the latter γ − Cδ predicts the same.",
    B @ (gamma - C @ delta) + B @ C @ delta,
    B @ gamma,
)


def norm(slopes: MatrixExpr) -> MatrixExpr:
    return squared_norm(gamma - C @ slopes) + squared_norm(slopes)


shared = Equation(C.T @ C @ delta, C.T @ gamma - delta, delta, "δ solves (CᵀC + I)δ = Cᵀγ")
page.prove(
    "shortest_share",
    "Of those solutions, the one with (CᵀC + I)δ = Cᵀγ has the least norm.",
    norm(delta + move) - norm(delta),
    squared_norm(C @ move) + squared_norm(move),
    label="N(δ + e) − N(δ)",
    given=[shared],
    sign="a sum of squares",
)


def solve_for_delta(matrix: MatrixExpr, right_side: MatrixExpr) -> MatrixExpr:
    """The library is handed δ only if it asks for the system that δ solves."""
    prove_equal(matrix @ delta, right_side, [shared])
    return delta


page.tie(library.shared_slopes, C, gamma, Identity(d), solve_for_delta, equals=delta)

page.section("Constraints in place of the least norm")

V, N = MatrixSymbol("V", d, p), MatrixSymbol("B", p, r)
a, step, t = MatrixSymbol("a", r, 1), MatrixSymbol("e", r, 1), MatrixSymbol("t", d, 1)
moment, beta = X.T @ Y, MatrixSymbol("β", p, 1)

page.prove(
    "constraints_are_least_norm",
    "Let the rows of V be the dependences, so that the solutions differ by some Vᵀt. The one with "
    "Vβ = 0 is the shortest. If a dependence holds only but for rounding, Vβ = 0 is required too.",
    squared_norm(beta + V.T @ t) - squared_norm(beta),
    squared_norm(V.T @ t),
    label="‖β + Vᵀt‖² − ‖β‖²",
    given=[Equation(V @ beta, ZeroMatrix(d, 1), beta, "Vβ = 0")],
    sign="a sum of squares",
)
reduced = Equation(N.T @ gram @ N @ a, N.T @ moment, a, "a solves BᵀXᵀXBa = BᵀXᵀY")
best = page.define(
    "Let the columns of B span the β with Vβ = 0, and let a solve BᵀXᵀXBa = BᵀXᵀY. So "
    "B(BᵀXᵀXB)⁻¹Bᵀ takes the place of (XᵀX)⁻¹.",
    "β̂",
    N @ a,
)
page.prove(
    "constrained_minimum",
    "Any other β = β̂ + Be that meets the constraints has a greater loss, on the data as given.",
    squared_norm(Y - X @ (best + N @ step)) - squared_norm(Y - X @ best),
    squared_norm(X @ N @ step),
    label="L(β̂ + Be) − L(β̂)",
    given=[reduced],
    sign="a sum of squares",
)
page.prove(
    "constrained_loss",
    "Its loss follows from the sums, just as without constraints.",
    squared_norm(Y - X @ best),
    Y.T @ Y - best.T @ moment,
    label="L(β̂)",
    given=[reduced],
)


def solve_for_a(right_side: MatrixExpr) -> MatrixExpr:
    """The library is handed a only if it asks for the right side that a solves."""
    prove_equal(N.T @ gram @ N @ a, right_side, [reduced])
    return a


page.tie(library.constrained_solution, N, moment, solve_for_a, equals=best)
page.check(
    "fit",
    "With a dependent column added, the gradient still vanishes, and the slopes are a mix of the "
    "rows of X: the solution of least norm. With an intercept, the rows are centred first.",
    partial(linear.least_norm, gradient_at),
    fit_linear,
    on=["regression"],
)
