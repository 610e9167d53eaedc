"""Every formula is tied.

These two claims look for a formula that the pages above leave out, and for one that the fitting
code does not use. They cannot show that it has no second copy of a formula: the checks on data
guard against that.
"""

from derivations.checks import calls
from derivations.proof import Page, book
from derivations.proof.claims import full_name
from derivations.proof.errors import require

page = Page("formulas", __doc__)


def all_are_tied() -> None:
    tied = {f for claim in book.all_claims() if claim.kind == "tie" for f in claim.functions}
    untied = [full_name(function) for function in calls.formulas() if function not in tied]
    require(not untied, f"no page runs {', '.join(untied)} on symbols")


page.claim(
    "checked",
    "all_tied",
    "Each function in reference.formulas is named by a tie, which runs it on symbols.",
    all_are_tied,
)


def all_are_called() -> None:
    called = calls.called_by(calls.fit_everything)
    unused = [full_name(f) for f in calls.formulas() if f.__code__ not in called]
    require(not unused, f"the fitting code never calls {', '.join(unused)}")


page.claim(
    "checked",
    "all_called",
    "Each of them is called at least once while the public routines run on small tables.",
    all_are_called,
)
