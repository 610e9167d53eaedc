"""Every formula is tied.

The pages above matter only if they leave no formula out, and if the fitting code has no second
copy of one. These two claims close both gaps.
"""

from derivations import TOPICS
from derivations.checks import calls
from derivations.command import main
from derivations.proof import Page, book
from derivations.proof.claims import full_name
from derivations.proof.errors import require

page = Page("formulas", __doc__)


def all_are_tied() -> None:
    claims = [claim for topic in TOPICS for claim in book.load(topic).claims]
    tied = {f for claim in claims if claim.level in ("proved", "bounded") for f in claim.functions}
    untied = [full_name(function) for function in calls.formulas() if function not in tied]
    require(not untied, f"no page runs {', '.join(untied)} on symbols")


page.claim(
    "enumerated",
    "all_tied",
    "Each function in reference.formulas is run on symbols by a claim above.",
    all_are_tied,
)


def all_are_called() -> None:
    runs = [run for topic in TOPICS for run in book.load(topic).sample_runs]
    called = calls.code_run_by(lambda: [run() for run in [calls.fit_everything, *runs]])
    unused = [full_name(f) for f in calls.formulas() if f.__code__ not in called]
    require(not unused, f"the fitting code never calls {', '.join(unused)}")


page.claim(
    "checked",
    "all_called",
    "Each of them is seen to run while the public routines fit, describe and prune seeded tables.",
    all_are_called,
)

if __name__ == "__main__":
    main(page)
