"""A run's faults in groups, each with its likeliest cause and a small example."""

import math
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial

import msgspec

from reference.oracle.cases import TIERS, Case
from reference.oracle.conventions import Conventions
from reference.oracle.judges import hints, judge
from reference.oracle.judges.linear.solution import solve
from reference.oracle.protocol import LINEAR_MODELS, Request, Subject
from reference.oracle.results import CaseResult, Group, Status
from reference.oracle.shrink import shrink
from reference.oracle.sizes import bisected, blamed
from reference.oracle.verdicts import LACKING, Judgement

SHRINK_TRIES = 600
SHRINK_SECONDS, SHRINK_SECONDS_IN_ALL = 3.0, 8.0
"""Shrinking one failure takes no more tries and seconds than these, and shrinking all no more."""

DRAWN_PATIENCE = 3
"""Drawn cases are larger, so shrinking may then take so many times as long."""

_HINTED_CELLS = 5000  # A larger example gets no hint, since each variant is another fit.


def grouped(
    results: Sequence[CaseResult],
    causes: Mapping[Case, list[str]],
    replay: Callable[[Case], str],
    subject: Subject,
    conventions: Conventions,
    to_shrink: Collection[Status],
) -> tuple[tuple[CaseResult, ...], tuple[Group, ...]]:
    """The results with their hints, and their faults by kind and cause.

    Where several `causes` explain a case, its hint is the one that explains the most cases.
    A group's example is shrunk if its status is one of those `to_shrink`.
    """
    explained = Counter(hint for found in causes.values() for hint in found)
    results = [
        _hinted(result, max(causes[result.case], key=explained.__getitem__, default=""))
        for result in results
    ]
    patience = DRAWN_PATIENCE if any(result.case.size for result in results) else 1
    deadline = time.monotonic() + SHRINK_SECONDS_IN_ALL * patience
    groups: dict[object, Group] = {}
    for members in _alike(results):
        case, judgement = members[0].case, members[0].judgement
        group = Group(members, case.request(), judgement, False, replay(case))
        if group.status in to_shrink and not judgement.unanswered and judgement.kind != LACKING:
            group = _shrunk(group, causes[case], subject, conventions, deadline)
        # Shrinking may withdraw or replace a hint, and two groups may then be one.
        if (hint := group.judgement.hint) != judgement.hint:
            members = tuple(
                _hinted(r, hint * (hint in causes[r.case] or r.case.size > 0)) for r in members
            )
        first = groups.get(key := _cause(_hinted(members[0], hint)), replace(group, results=()))
        groups[key] = replace(first, results=first.results + members)
    final = {result.case: result for group in groups.values() for result in group.results}
    return tuple(final.get(result.case, result) for result in results), tuple(groups.values())


def _hinted(result: CaseResult, hint: str) -> CaseResult:
    return replace(result, judgement=replace(result.judgement, hint=hint))


def _cause(result: CaseResult) -> tuple[object, ...]:
    """What the faults of one group have in common."""
    found = result.judgement
    model = None if found.unanswered or found.kind == "crash" else result.case.model
    return result.status, found.verdict, found.kind, found.hint, model


def _alike(results: Iterable[CaseResult]) -> list[tuple[CaseResult, ...]]:
    """The faults by kind and cause, with failures first. The plainest case leads each group."""
    groups: defaultdict[object, list[CaseResult]] = defaultdict(list)
    for result in results:
        if result.status in ("failed", "known", "tolerated"):
            groups[_cause(result)].append(result)
    ordered = (tuple(sorted(members, key=_plainness)) for members in groups.values())
    return sorted(ordered, key=lambda members: members[0].status != "failed")


def _plainness(result: CaseResult) -> tuple[int, int]:
    if result.case.size:  # A fixed case is plainer, and drawing this one again takes time.
        return len(TIERS), result.case.size
    return TIERS.index(result.case.tier), result.case.request().cells


def _shrunk(
    group: Group, causes: list[str], subject: Subject, conventions: Conventions, deadline: float
) -> Group:
    """The group with a smaller example. Its hint is one of `causes` that explains that one too."""
    small, drawn = group.request, group.results[0].case.size > 0
    deadline = min(deadline, time.monotonic() + SHRINK_SECONDS * (DRAWN_PATIENCE if drawn else 1))
    keep_regular = _regular(small)
    trials: dict[bytes, tuple[object, Judgement]] = {
        msgspec.json.encode(small): (None, group.judgement)
    }

    def tried(request: Request) -> tuple[object, Judgement]:
        """The reply and its verdict. No request is sent twice."""
        if (key := msgspec.json.encode(request)) not in trials:
            unfair = keep_regular and not _regular(request)
            reply = {"unsupported": True} if unfair else subject(request.message())
            trials[key] = reply, judge(request, reply, conventions)
        return trials[key]

    def fails(original: Judgement, digits: float, request: Request) -> bool:
        """With many more correct `digits`, an example would no longer speak for itself."""
        found = tried(request)[1]
        faded = (found.digits or 0) > (original.digits or 0) + digits
        return not faded and _symptom(found) == _symptom(original)

    def more() -> bool:
        return len(trials) <= SHRINK_TRIES and time.monotonic() < deadline

    if drawn:
        small = bisected(small, partial(fails, group.judgement, math.inf), more)
    small = shrink(small, partial(fails, tried(small)[1], 1), more)
    reply, judgement = tried(small)
    if drawn and time.monotonic() < deadline + SHRINK_SECONDS:
        judgement = replace(judgement, size=blamed(small, lambda part: tried(part)[1].passes()))
    if small is group.request:
        return replace(group, judgement=judgement)
    still = hints(small, reply, judgement, conventions) if small.cells <= _HINTED_CELLS else []
    hint = next((h for h in (group.judgement.hint, *causes, *still * drawn) if h in still), "")
    return replace(group, request=small, judgement=replace(judgement, hint=hint), shrunk=True)


def _regular(request: Request) -> bool:
    """A singular design, or counts that are all zero, would give any subject a reason to fail."""
    if request.params.criterion == "poisson":
        return any(request.y)
    return request.model not in LINEAR_MODELS or solve(request).full_rank


def _symptom(judgement: Judgement) -> tuple[str, str, str]:
    """What must stay the same while a failure shrinks. An error keeps its words, less numbers."""
    words = "".join(filter(str.isalpha, judgement.message)) if judgement.verdict == "error" else ""
    return judgement.verdict, judgement.kind, words
