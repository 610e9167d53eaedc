"""The plain definitions of linear models.

`reference/plain/` states each result again, as a textbook would, in fractions. The oracle judges by
it, so it is held to the derivations just as the fast code is. The pages on trees check its trees.
"""

from functools import partial

from derivations import inference, inference_sandwich, least_squares, likelihood, ridge, sgd
from derivations.checks import plain_linear as checks
from derivations.command import main
from derivations.proof import Page
from reference.plain.least_squares import least_squares as plain_fit
from reference.plain.options import diagnostics, sandwich
from reference.plain.options.inference import regression_test, standard_errors
from reference.plain.sgd import bare_rule, descend

page = Page("plain_linear", __doc__)

page.claim(
    "checked",
    "fit",
    "The derived gradient is zero at the plain fit: with powers, levels and a ridge. Columns that "
    "are dependent, exactly or but for rounding, give the least norm.",
    partial(checks.gradient_vanishes, least_squares.gradient_at, ridge.gradient_at),
    plain_fit,
)
page.check(
    "statistics",
    "With weights, the standard errors, R², F, likelihood and intervals are the derived ones.",
    partial(checks.statistics_are_derived, inference.derived, likelihood.figures_at),
    standard_errors,
    regression_test,
    on=["regression"],
)
page.check(
    "influence",
    "A row's influence and a column's variance inflation are what leaving it out gives.",
    checks.rows_are_left_out,
    diagnostics.influence,
    on=["regression"],
)
page.check(
    "sandwiches",
    "Each robust covariance is the derived sandwich.",
    partial(checks.sandwiches_are_derived, inference_sandwich.derived),
    sandwich.covariance,
    on=["regression"],
)
page.claim(
    "checked",
    "descent",
    "The bare rule takes the derived steps, and the descent ends within 0.1% of the least loss.",
    partial(checks.descent_is_derived, sgd.move_at, least_squares.loss_at),
    bare_rule,
    descend,
)

if __name__ == "__main__":
    main(page)
