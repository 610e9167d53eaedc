"""A whole run, through a function or a command."""

import math
import os
import time
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from functools import partial
from typing import get_args

from reference.data.options import choice, whole
from reference.errors import InputError
from reference.oracle.cases import Case, select
from reference.oracle.conventions import Conventions, declared
from reference.oracle.fuzzing import Fuzzer
from reference.oracle.groups import grouped
from reference.oracle.judges import hints, judge
from reference.oracle.process import running
from reference.oracle.protocol import JUDGED_FIELDS, BadReply, Message, Subject
from reference.oracle.results import CaseResult, Report, Status, status
from reference.oracle.stored import Location, read_known
from reference.oracle.timeouts import TIMEOUT, TimeoutBudget, slow_or_hung
from reference.oracle.verdicts import BARE_ROOT

_CASES_A_SECOND = 50  # how a second of drawing counts in the progress, beside the fixed cases


def check(
    subject: Subject | Sequence[str],
    *,
    tiers: Collection[str] = (),
    models: Collection[str] = (),
    ids: Collection[str] = (),
    seed: int = 0,
    fuzz: float = 0.0,
    require: Collection[str] = (),
    conventions: Conventions | str | None = None,
    strict: bool = False,
    allow_unstable: bool = False,
    known_failures: Location | None = None,
    min_judged: int = 1,
    timeout: float = TIMEOUT,
    shrink: bool = True,
    progress: Callable[[float, float], None] = lambda done, total: None,
    replay: Callable[[Case], str] = lambda case: f"check(subject, ids=[{case.id!r}])",
) -> Report:
    """Run the cases through a function from request to reply, or through a command's words.

    Parameters
    ----------
    subject : callable or list of str
        A function from a request to a reply, or the words of a command.
    tiers, models, ids : list of str
        Run only the cases of these tiers and models, or with these ids. By default, all.
    seed : int
        Draws other numbers for the same cases.
    fuzz : float
        After those cases, draw new ones of many sizes and options for this many seconds.
    require : list of str
        Fields such as "coef" or "r_squared". The run fails if a reply lacks one that its case has.
    conventions : Conventions or str, optional
        What the subject is known to do, or the name of a preset such as "sklearn".
    strict : bool
        Whether any fault or inconclusive case fails the run, in any tier.
    allow_unstable : bool
        Whether to accept errors as large as those of a known unstable formula.
    known_failures : path, optional
        A file that lists the cases which are expected to fail.
    min_judged : int
        The run fails if it judges fewer cases than this.
    timeout : float
        The seconds to wait for each reply. Only a command can be timed out.
    shrink : bool
        Whether to look for a small input that fails.
    progress : callable
        Is called with the work done and the total.
    replay : callable
        Gives the words that run one case again, for the report.

    Returns
    -------
    Report
        Each case's verdict, and the faults in groups.

    Examples
    --------
    >>> from reference.oracle.adapter import answer
    >>> check(answer, tiers=["hard"], models=["sgd"]).counts
    {'exact': 2}
    """
    if not 0 < timeout < math.inf:
        raise InputError(f"timeout must be a positive number of seconds, not {timeout}")
    if not 0 <= fuzz < math.inf:
        raise InputError(f"fuzz must be a number of seconds, not {fuzz}")
    chosen = select(tiers, models, seed, ids)
    known = read_known(known_failures) if known_failures else {}
    required = [choice("a required figure", name, JUDGED_FIELDS) for name in require]
    whole("min_judged", min_judged, 1)
    conventions, budget = declared(conventions), TimeoutBudget(timeout)
    results: list[CaseResult] = []
    causes: dict[Case, list[str]] = defaultdict(list)

    def run(case: Case) -> float:
        """Add the case's result, and return the seconds that its reply took."""
        request, refusal, start = case.request(), budget.refusal(case.model), time.monotonic()
        reply, waited = refusal or ask(request.message()), time.monotonic() - start
        judgement = judge(request, reply, conventions, required)
        if judgement.kind == BARE_ROOT:  # Else a subject that never splits could pass.
            judgement = replace(judgement, verdict="unsupported")
        if not (case.size or refusal):
            budget.note(case.model, reply, waited)
            causes[case] = hints(request, reply, judgement, conventions)
        elif judgement.kind == "time-out":
            judgement = slow_or_hung(judgement, ask, request, timeout)
        outcome = status(case, judgement, known, strict, allow_unstable)
        results.append(CaseResult(case, judgement, outcome))
        return waited

    with _opened(subject, timeout) as ask:
        total = len(chosen) + fuzz * _CASES_A_SECOND
        for done, case in enumerate(chosen):
            progress(done, total)
            run(case)
        fuzzer = Fuzzer((r.case.model for r in results if r.judgement.judged), tiers, seed)
        start = time.monotonic()
        while (now := time.monotonic()) < start + fuzz and (drawn := fuzzer.next_case()):
            progress(len(chosen) + (now - start) * _CASES_A_SECOND, total)
            waited = run(drawn)
            fuzzer.note(results[-1], waited, time.monotonic() - now)
        wanted = get_args(Status) if len(chosen) == 1 else ("failed",)
        return Report(
            *grouped(results, causes, replay, ask, conventions, wanted if shrink else ()),
            min_judged,
        )


def _opened(subject: Subject | Sequence[str], timeout: float) -> AbstractContextManager[Subject]:
    if callable(subject):
        return nullcontext(partial(_called, subject))
    if isinstance(subject, str) or not subject:
        raise InputError("subject must be a function, or a command as a list of its words")
    return running([*map(os.fspath, subject)], timeout)


def _called(subject: Subject, request: Message) -> object:
    try:
        return subject(request)
    except Exception as error:
        return BadReply("crash", f"the subject raised {error!r}")
