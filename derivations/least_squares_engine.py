"""Each route through the linear engine.

The engine treats long, wide and extreme tables in ways of their own, for speed. Each check makes up
a table that takes one of those routes, and requires the fit at which the derived gradient is zero,
rounded once.
"""

from functools import partial

from derivations.checks import fast_routes
from derivations.checks import linear_routes as routes
from derivations.command import main
from derivations.least_squares import gradient_at
from derivations.proof import Page
from reference.linear import fit_linear

page = Page("least_squares_engine", __doc__)

STATEMENTS: dict[routes.Route, str] = {
    routes.long_table: "A long table is summed exactly, even when its digits are the largest.",
    routes.weighted_table: "So is a long table with weights.",
    routes.many_columns: "A table of many columns gets exact coefficients and predictions.",
    routes.more_columns_than_rows: "More columns than rows give the solution of least norm.",
    routes.far_off_magnitudes: "Cells of any magnitude give exact predictions and residuals.",
    routes.many_levels: "Eliminating a column's levels gives the fit of their indicators.",
    routes.levels_in_chunks: "So it does in chunks that lack some levels, with the covariance.",
    routes.powers_and_levels: "Powers, and two columns of levels, are summed exactly.",
    routes.long_integers: "So are integers of 130 bits, and decimals.",
    routes.many_dependent_columns: "Many columns of low rank give the solution of least norm.",
    routes.unlucky_prime: "Columns that are dependent only modulo a prime count as independent.",
    routes.coefficients_at_midpoints: "Coefficients at or near the midpoint of two floats round "
    "rightly.",
    routes.dependent_but_for_rounding: "A column that is dependent but for rounding gives the "
    "least-norm fit of the table in which it is replaced by its projection.",
    routes.rounding_midpoints: "Predictions at or near the midpoint of two floats round rightly.",
    routes.largest_products: "Predictions from the largest digits and coefficients round rightly.",
}
for route, statement in STATEMENTS.items():
    check = partial(routes.on_seeded_rows, route, gradient_at)
    page.check(route.__name__, statement, check, fit_linear, on=["regression"])
page.claim(
    "checked",
    "routes",
    "Ordinary tables take the routes that are meant for them, and need no slower one.",
    fast_routes.of_linear_fits,
    fit_linear,
)

if __name__ == "__main__":
    main(page)
