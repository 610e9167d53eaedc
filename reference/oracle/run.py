"""Running cases through a subject, and grouping and shrinking its failures."""

import math
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import TypeAlias

from reference.oracle.cases import TIERS, Case
from reference.oracle.conventions import Conventions
from reference.oracle.fuzzing import Fuzzer
from reference.oracle.judges import hints, judge
from reference.oracle.judges.linear.solution import LinearProblem, solve
from reference.oracle.protocol import LINEAR_MODELS, BadReply, Message, Model, Request
from reference.oracle.results import CaseResult, Group, Policy, Report
from reference.oracle.shrink import shrink, with_rows
from reference.oracle.sizes import bisected, blamed
from reference.oracle.verdicts import BARE_ROOT, LACKING, Judgement

Subject: TypeAlias = Callable[[Message], object]
Progress: TypeAlias = Callable[[float, float], None]

TIMEOUT = 10.0
"""Seconds for one reply, the subject's start included."""

SHRINK_TRIES = 600
SHRINK_SECONDS, SHRINK_SECONDS_IN_ALL = 3.0, 8.0
"""Shrinking one failure takes no more tries and seconds than these, and shrinking all no more."""

DRAWN_PATIENCE = 3
"""Drawn cases are larger, so shrinking may then take so many times as long."""

CLIFF = 32
"""A time-out is a hang if half the rows take this many times less: a fifth power grows as fast."""

_CASES_A_SECOND = 50  # how a second of drawing counts in the progress, beside the fixed cases
_HINTED_CELLS = 5000  # A larger example gets no hint, since each variant is another fit.


class TimeoutBudget:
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
        return cause and Judgement("error", "not run", f"not run, because earlier {cause.message}")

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
    fuzz: float = 0.0,
    fuzzer: Callable[[list[Model]], Fuzzer] | None = None,
) -> Report:
    """Judge each case and then, for `fuzz` seconds, those that a fuzzer draws.

    The faults are grouped, and one example is shrunk of each group that fails the run.
    """
    budget = TimeoutBudget(timeout)
    causes: dict[Case, list[str]] = defaultdict(list)

    def judged(case: Case) -> tuple[CaseResult, float]:
        """With the seconds that the reply took."""
        if judgement := budget.refusal(case.model):
            return CaseResult(case, judgement, policy.status(case, judgement)), 0.0
        request, start = case.request(), time.monotonic()
        reply, waited = _ask(subject, request), time.monotonic() - start
        fault = reply if isinstance(reply, Judgement) else None
        judgement = fault or judge(request, reply, conventions, policy.required)
        if judgement.kind == BARE_ROOT:  # Else a subject that never splits could pass.
            judgement = replace(judgement, verdict="unsupported")
        if not case.size:
            budget.note(case.model, fault, waited)
            causes[case] = hints(request, reply, judgement, conventions)
        elif judgement.kind == "time-out":
            judgement = (
                replace(judgement, verdict="inconclusive")  # To be slow is no fault.
                if _wait_before_time_out(subject, request) > timeout / CLIFF
                else replace(judgement, size="a hang: the time does not grow by degrees")
            )
        return CaseResult(case, judgement, policy.status(case, judgement)), waited

    results, total = [], len(cases) + fuzz * _CASES_A_SECOND
    for done, case in enumerate(cases):
        progress(done, total)
        results.append(judged(case)[0])
    if fuzz and fuzzer:
        draws, start = (
            fuzzer([r.case.model for r in results if r.judgement.judged]),
            time.monotonic(),
        )
        while (now := time.monotonic()) < start + fuzz and (drawn := draws.next_case()):
            progress(len(cases) + (now - start) * _CASES_A_SECOND, total)
            result, waited = judged(drawn)
            draws.note(result, waited, time.monotonic() - now)
            results.append(result)
    results = _with_hints(results, causes)
    patience = DRAWN_PATIENCE if any(result.case.size for result in results) else 1
    deadline = time.monotonic() + SHRINK_SECONDS_IN_ALL * patience
    groups: dict[object, Group] = {}
    for members in _grouped(results):
        case, judgement = members[0].case, members[0].judgement
        group = Group(members, case.request(), judgement, False, replay(case))
        wanted = shrinking and (group.status == "failed" or len(cases) == 1)
        if wanted and not judgement.unanswered and judgement.kind != LACKING:
            group = _shrunk(group, causes[case], subject, conventions, deadline)
        # Shrinking may withdraw or replace a hint, and two groups may then be one.
        if (hint := group.judgement.hint) != judgement.hint:
            members = tuple(
                _hinted(r, hint * (hint in causes[r.case] or r.case.size > 0)) for r in members
            )
        first = groups.get(key := _cause(_hinted(members[0], hint)), replace(group, results=()))
        groups[key] = replace(first, results=first.results + members)
    final = {result.case: result for group in groups.values() for result in group.results}
    results = [final.get(result.case, result) for result in results]
    return Report(tuple(results), tuple(groups.values()), policy.min_judged)


def _ask(subject: Subject, request: Request) -> object:
    """The subject's reply, or the verdict on its failure to give one."""
    try:
        return subject(request.message())
    except BadReply as fault:
        return Judgement("error", fault.kind, str(fault))


def _wait_before_time_out(subject: Subject, request: Request) -> float:
    """The seconds that the last reply takes, as the rows double up to half of the request's."""
    waited, n = 0.0, len(request.X)
    parts = (with_rows(request, [*range(n >> k)]) for k in range(n.bit_length() - 1, 0, -1))
    for part in filter(None, parts):
        start, reply = time.monotonic(), _ask(subject, part)
        if isinstance(reply, Judgement) and reply.kind == "time-out":
            break
        waited = time.monotonic() - start
    return waited


def _hinted(result: CaseResult, hint: str) -> CaseResult:
    return replace(result, judgement=replace(result.judgement, hint=hint))


def _with_hints(
    results: Sequence[CaseResult], causes: Mapping[Case, list[str]]
) -> list[CaseResult]:
    """Where several mistakes explain a case, take the one that explains the most cases."""
    explained = Counter(hint for found in causes.values() for hint in found)
    return [
        _hinted(result, max(causes.get(result.case, []), key=explained.__getitem__, default=""))
        for result in results
    ]


def _cause(result: CaseResult) -> tuple[object, ...]:
    """What the faults of one group have in common."""
    found = result.judgement
    model = None if found.unanswered or found.kind == "crash" else result.case.model
    return result.status, found.verdict, found.kind, found.hint, model


def _grouped(results: Sequence[CaseResult]) -> list[tuple[CaseResult, ...]]:
    """The faults by kind and cause, with failures first. The plainest case leads each group."""
    groups: defaultdict[object, list[CaseResult]] = defaultdict(list)
    for result in results:
        if result.status in ("failed", "known", "tolerated"):
            groups[_cause(result)].append(result)

    def plainness(result: CaseResult) -> tuple[int, int]:
        if result.case.size:  # A fixed case is plainer, and drawing this one again takes time.
            return len(TIERS), result.case.size
        request = result.case.request()
        return TIERS.index(result.case.tier), len(request.X) * len(request.X[0])

    ordered = (tuple(sorted(members, key=plainness)) for members in groups.values())
    return sorted(ordered, key=lambda members: members[0].status != "failed")


def _shrunk(
    group: Group, causes: list[str], subject: Subject, conventions: Conventions, deadline: float
) -> Group:
    """The group with a smaller example. Its hint is one of `causes` that explains that one too."""
    drawn, tries = group.results[0].case.size > 0, 0
    deadline = min(deadline, time.monotonic() + SHRINK_SECONDS * (DRAWN_PATIENCE if drawn else 1))
    original = group.judgement
    last: tuple[object, Judgement] | None = None

    def regular(request: Request) -> bool:
        if request.params.criterion == "poisson":
            return any(request.y)
        return request.model not in LINEAR_MODELS or solve(LinearProblem.of(request)).full_rank

    # A singular design, or counts that are all zero, would give any subject a reason to fail.
    keep_rank = regular(group.request)

    def tried(request: Request) -> tuple[object, Judgement]:
        nonlocal tries
        tries += 1
        if keep_rank and not regular(request):
            return None, Judgement("unsupported")
        reply = _ask(subject, request)
        return reply, reply if isinstance(reply, Judgement) else judge(request, reply, conventions)

    def fails(request: Request, lost: float = 1) -> bool:
        nonlocal last
        reply, judgement = tried(request)
        # With many more correct digits, the example would no longer speak for itself.
        faded = (judgement.digits or 0) > (original.digits or 0) + lost
        if faded or _symptom(judgement) != _symptom(original):
            return False
        last = reply, judgement
        return True

    def more() -> bool:
        return tries < SHRINK_TRIES and time.monotonic() < deadline

    small, size = group.request, ""
    if drawn:
        small = bisected(small, partial(fails, lost=math.inf), more)
        original = last[1] if last else original
    small = shrink(small, fails, more)
    if time.monotonic() < deadline + SHRINK_SECONDS and drawn:
        size = blamed(small, lambda request: tried(request)[1].passes())
    if last is None:
        return replace(group, judgement=replace(original, size=size))
    reply, judgement = last
    cells = len(small.X) * len(small.X[0])
    still = hints(small, reply, judgement, conventions) if cells <= _HINTED_CELLS else []
    hint = next((cause for cause in (original.hint, *causes, *still * drawn) if cause in still), "")
    judgement = replace(judgement, hint=hint, size=size)
    return replace(group, request=small, judgement=judgement, shrunk=True)


def _symptom(judgement: Judgement) -> tuple[str, str, str]:
    """What must stay the same while a failure shrinks. An error keeps its words, less numbers."""
    words = "".join(filter(str.isalpha, judgement.message)) if judgement.verdict == "error" else ""
    return judgement.verdict, judgement.kind, words
