"""Special cases.

The theory assumes independent columns and some error left over. These checks take small tables
where that fails, or where the question has no answer at all.
"""

from collections.abc import Callable
from functools import partial

from derivations.checks import refusals, special_fits
from derivations.command import main
from derivations.inference import derived
from derivations.least_squares import gradient_at
from derivations.likelihood import figures_at
from derivations.proof import Page
from reference.linear import fit_linear, fit_sgd
from reference.tree import fit_regression_tree

page = Page("special_cases", __doc__)


page.section("Linear fits")

CHECKS: dict[str, tuple[str, Callable[[], None]]] = {
    "dependent": (
        "With dependent columns, what can be estimated has the derived errors and tests, and the "
        "rest is NaN.",
        partial(special_fits.dependent_columns, derived),
    ),
    "span": (
        "A new row gets no interval just when it breaks a dependence by more than rounding.",
        special_fits.rows_outside_the_span,
    ),
    "no_error": (
        "When a fit is perfect, explains nothing or has no degrees of freedom left, each figure "
        "takes its limit, or is NaN where it has none.",
        special_fits.no_error_left,
    ),
    "blind": (
        "Where a robust variance is zero by construction, there is no test.",
        special_fits.robust_errors_can_be_blind,
    ),
    "printed": (
        "The printed tables show the derived figures, rounded straight to the digits asked for.",
        partial(special_fits.figures_are_printed, derived),
    ),
    "weights": (
        "The likelihood is the derived one for 400 weights, whose product has 20,000 bits.",
        partial(special_fits.weights_enter_the_likelihood, figures_at["log_likelihood"]),
    ),
    "condition": (
        "The condition number of two columns at an angle θ is cot(θ/2). With levels it is NumPy's.",
        special_fits.condition_numbers,
    ),
    "positive": (
        "When no slope may be negative, the derived gradient is zero along the positive slopes, "
        "and not negative along the others.",
        partial(special_fits.positive_slopes, gradient_at),
    ),
}
for name, (statement, test) in CHECKS.items():
    page.claim("checked", name, statement, test, fit_linear)
page.claim(
    "checked",
    "descent",
    "Where floats are exact, the bare rule takes the derived steps in them, and predicts from the "
    "last. The trace ends in the derived loss and gradient.",
    partial(special_fits.descent_predicts, gradient_at),
    fit_sgd,
)


page.section("Questions with no answer")

for questions, what in {
    refusals.of_linear_fits: "A test of what cannot be estimated, or HC3 at a leverage of 1",
    refusals.of_formulas: "A formula with the logarithm of zero, or a level that no row has",
    refusals.of_trees: "A Poisson tree of negative counts, or a search past its limit",
}.items():
    page.claim(
        "checked",
        f"refusals_{questions.__name__}",
        f"{what}, is refused with its cause. So are other such requests.",
        partial(refusals.are_refused, questions),
        fit_regression_tree if questions is refusals.of_trees else fit_linear,
    )

if __name__ == "__main__":
    main(page)
