"""The pages by topic, and the deciding of many claims at once."""

import multiprocessing
import signal
import sys
from collections.abc import Generator, Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from importlib import import_module

from derivations import MODULES, TOPICS
from derivations.checks.datasets import Dataset, built_in
from derivations.proof.claims import Claim, Outcome, Verdict, cause, decide
from derivations.proof.errors import Failure
from derivations.proof.page import Page
from reference.data.interrupts import unwinding

BROKEN = "runs"
"""The name of the one claim of a page that could not be set up."""

_work: list[tuple[Claim, Sequence[Dataset]]] = []
"""What the worker processes inherit. A claim holds closures, and so cannot be sent to them."""


def load(topic: str) -> Page:
    """A topic's page. If its script raises an exception, the page has one claim, which fails."""
    try:
        page: Page = import_module(MODULES.get(topic, f"derivations.{topic}")).page
    except Exception as error:
        return failed_page(topic, "The topic's script runs to its end.", error)
    return page


def failed_page(name: str, statement: str, error: Exception) -> Page:
    """A page that reports, as a failed claim, an exception from before any claim was tested."""

    def fail() -> None:
        raise Failure(cause(error))

    page = Page(name, None)
    page.claim("checked", BROKEN, statement, fail)
    return page


def whole_book() -> list[Page]:
    return [load(topic) for topic in TOPICS]


def all_claims() -> list[Claim]:
    return [claim for page in whole_book() for claim in page.claims]


def first_failure(claims: Sequence[Claim]) -> Verdict | None:
    """Test claims in this process, on the built-in tables, until one fails."""
    return next((v for v in verdicts(claims, built_in()) if v.outcome == "fails"), None)


def verdicts(
    claims: Sequence[Claim], datasets: Sequence[Dataset], jobs: int = 1
) -> Generator[Verdict, None, None]:
    """The verdict on each claim, in order. Only Linux can safely fork `jobs` processes for it."""
    if jobs == 1 or sys.platform != "linux":
        yield from (decide(claim, datasets) for claim in claims)
        return
    _work[:] = [(claim, datasets) for claim in claims]
    ends_quietly = (signal.SIGINT, signal.SIG_DFL)
    pool = ProcessPoolExecutor(
        jobs, multiprocessing.get_context("fork"), signal.signal, ends_quietly
    )
    done = 0
    try:
        with unwinding():  # or a signal to this process alone would leave the others waiting
            for fields in pool.map(_decide, range(len(claims))):
                yield Verdict(claims[done], *fields)
                done += 1
    except BrokenExecutor:
        failure = "a process died while testing this claim or a later one; --jobs 1 shows which"
        yield from (Verdict(claim, "fails", failure=failure) for claim in claims[done:])
    finally:
        pool.shutdown(cancel_futures=True)


def _decide(place: int) -> tuple[Outcome, Sequence[str], str | None]:
    verdict = decide(*_work[place])
    return verdict.outcome, verdict.notes, verdict.failure
