"""Putting cases to a subject."""

import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TypeAlias

from reference.oracle.cases import TIERS, Case
from reference.oracle.conventions import Conventions
from reference.oracle.judges import judge
from reference.oracle.judges.solution import solve
from reference.oracle.protocol import BadReply, Message, Model, Request
from reference.oracle.results import Group, Policy, Report, Result
from reference.oracle.shrink import shrink
from reference.oracle.verdicts import Judgement

Subject: TypeAlias = Callable[[Message], object]
Progress: TypeAlias = Callable[[int, int], None]

TIMEOUT = 10.0
"""Seconds for one reply, the subject's start included."""

SHRINK_TRIES = 600
SHRINK_SECONDS, SHRINK_SECONDS_IN_ALL = 3.0, 8.0
"""Shrinking one failure takes no more tries and seconds than these, and shrinking all no more."""

_UNSHRINKABLE = ("time-out", "flood", "stray output", "no answer")  # the input is not their cause


class Patience:
    """Bounds the time that a run loses to hangs and restarts, counted in time-outs.

    A model is given up after losing two in a row, or one if it has never been answered. All are
    given up after losing six in all, or three if nothing has ever been answered.
    """

    def __init__(self, timeout: float) -> None:
        self._timeout = timeout
        self._answered: set[Model] = set()
        self._lost: defaultdict[Model, float] = defaultdict(float)
        self._lost_in_all = 0.0
        self._causes: dict[Model | None, Judgement] = {}

    def refusal(self, model: Model) -> Judgement | None:
        """The last error, if it has ended this model's turn."""
        cause = self._causes.get(model) or self._causes.get(None)
        return cause and replace(cause, message=f"not run, because earlier {cause.message}")

    def note(self, model: Model, fault: Judgement | None, seconds: float) -> None:
        if fault is None:
            self._answered.add(model)
            self._lost[model] = 0.0
            return
        self._lost[model] += seconds
        self._lost_in_all += seconds
        if self._lost[model] >= self._timeout * (2 if model in self._answered else 1):
            self._causes[model] = fault
        # A short time-out must not make a few slow restarts end a run that is going well.
        limit = 6 * max(self._timeout, TIMEOUT) if self._answered else 3 * self._timeout
        if self._lost_in_all >= limit:
            self._causes[None] = fault


def run(
    subject: Subject,
    cases: Sequence[Case],
    conventions: Conventions,
    policy: Policy,
    *,
    replay: Callable[[Case], str],
    timeout: float = TIMEOUT,
    shrinking: bool = True,
    progress: Progress = lambda done, total: None,
) -> Report:
    """Judge each case, group the faults, and shrink one example of each that fails the run."""
    patience, results = Patience(timeout), []
    for done, case in enumerate(cases):
        progress(done, len(cases))
        judgement = patience.refusal(case.model)
        if judgement is None:
            request, start = case.request(), time.monotonic()
            reply = _ask(subject, request)
            fault = reply if isinstance(reply, Judgement) else None
            patience.note(case.model, fault, time.monotonic() - start)
            judgement = fault or judge(request, reply, conventions)
        results.append(Result(case, judgement, policy.status(case, judgement)))
    deadline, groups = time.monotonic() + SHRINK_SECONDS_IN_ALL, []
    for members in _grouped(results):
        case, judgement = members[0].case, members[0].judgement
        group = Group(members, case.request(), judgement, False, replay(case))
        wanted = shrinking and (group.status == "failed" or len(cases) == 1)
        if wanted and judgement.kind not in _UNSHRINKABLE:
            group = _shrunk(group, subject, conventions, deadline)
        groups.append(group)
    return Report(tuple(results), tuple(groups))


def _ask(subject: Subject, request: Request) -> object:
    """The subject's reply, or the verdict on its failure to give one."""
    try:
        return subject(request.message())
    except BadReply as fault:
        return Judgement("error", fault.kind, str(fault))


def _grouped(results: Sequence[Result]) -> list[tuple[Result, ...]]:
    """The faults by kind, those that fail the run first. The plainest case leads each group."""
    groups: defaultdict[object, list[Result]] = defaultdict(list)
    for result in results:
        if (judgement := result.judgement).faulty:
            model = None if judgement.kind in (*_UNSHRINKABLE, "crash") else result.case.model
            groups[result.status, judgement.verdict, judgement.kind, model].append(result)

    def plainness(result: Result) -> tuple[bool, int, int]:
        request = result.case.request()
        skipped = result.judgement.message.startswith("not run")
        return skipped, TIERS.index(result.case.tier), len(request.X) * len(request.X[0])

    ordered = (tuple(sorted(members, key=plainness)) for members in groups.values())
    return sorted(ordered, key=lambda members: members[0].status != "failed")


def _shrunk(group: Group, subject: Subject, conventions: Conventions, deadline: float) -> Group:
    deadline, tries = min(deadline, time.monotonic() + SHRINK_SECONDS), 0
    original = found = group.judgement

    def regular(request: Request) -> bool:
        return request.model != "linear" or solve(request, conventions).full_rank

    # A singular design would give any solver a reason of its own to fail.
    keep_rank = regular(group.request)

    def fails(request: Request) -> bool:
        nonlocal found, tries
        tries += 1
        if keep_rank and not regular(request):
            return False
        reply = _ask(subject, request)
        judgement = reply if isinstance(reply, Judgement) else judge(request, reply, conventions)
        # With many more correct digits, the example would no longer speak for itself.
        faded = (judgement.digits or 0) > (original.digits or 0) + 1
        if faded or _symptom(judgement) != _symptom(original):
            return False
        found = judgement
        return True

    small = shrink(
        group.request, fails, lambda: tries < SHRINK_TRIES and time.monotonic() < deadline
    )
    return replace(group, request=small, judgement=found, shrunk=small is not group.request)


def _symptom(judgement: Judgement) -> tuple[str, str, str]:
    """What must stay the same while a failure shrinks. An error keeps its words, less numbers."""
    words = "".join(filter(str.isalpha, judgement.message)) if judgement.verdict == "error" else ""
    return judgement.verdict, judgement.kind, words
