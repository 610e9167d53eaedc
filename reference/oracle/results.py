"""What a run found, and which of it fails the run."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

from reference.oracle.cases import Case
from reference.oracle.protocol import Request
from reference.oracle.verdicts import LACKING, VERDICTS, Judgement, Verdict

Status: TypeAlias = Literal["passed", "skipped", "tolerated", "known", "failed", "stale"]
"""A fault is `tolerated` by its tier or `known` from a list. A `stale` entry has no fault now."""


def status(
    case: Case,
    judgement: Judgement,
    known: Mapping[str, Verdict],
    strict: bool,
    allow_unstable: bool,
) -> Status:
    """Whether a case fails the run. `known` failures are listed by id, or by `every_seed`."""
    verdict = judgement.verdict
    if not (judgement.faulty or (strict and judgement.suspect)):
        # An entry for every seed is never stale, since the fault may show on other seeds.
        if known.get(case.id, verdict) != verdict:
            return "stale"
        return "passed" if judgement.judged else "skipped"
    if any(covers(known.get(name), verdict) for name in (case.id, case.every_seed)):
        return "known"
    if verdict == "unstable" and allow_unstable:
        return "tolerated"
    # Awkward numbers excuse an error. Many levels, or sparse labels, do not.
    fatal = case.tier == "hard" and (
        verdict == "wrong"
        or (verdict == "error" and case.dimension in ("levels", "labels"))
        or judgement.unanswered
        or judgement.kind == LACKING
    )
    return "failed" if strict or case.tier == "ordinary" or fatal else "tolerated"


def covers(listed: Verdict | None, verdict: Verdict) -> bool:
    """Whether a known failure allows a verdict: it is the listed one, or a milder kind of fault."""
    return verdict == listed or (verdict == "unstable" and listed in ("wrong", "error"))


@dataclass(frozen=True)
class CaseResult:
    case: Case
    judgement: Judgement
    status: Status


@dataclass(frozen=True)
class Group:
    """Faults of one kind, with the smallest request known to show it."""

    results: tuple[CaseResult, ...]  # the example's case is first
    request: Request
    judgement: Judgement
    shrunk: bool
    replay: str

    @property
    def status(self) -> Status:
        return self.results[0].status


@dataclass(frozen=True)
class Report:
    """What a run found.

    Parameters
    ----------
    results : tuple of CaseResult
        Each case with its judgement and status, in the order of the run.
    groups : tuple of Group
        The faults by kind and cause, each with a small example.
    min_judged : int
        The fewest cases that the run must judge.
    """

    results: tuple[CaseResult, ...]
    groups: tuple[Group, ...]
    min_judged: int = 1

    @property
    def counts(self) -> dict[Verdict, int]:
        """How many cases have each verdict."""
        return count(self.results)

    @property
    def judged(self) -> int:
        """How many answers were measured against the truth."""
        return sum(result.judgement.judged for result in self.results)

    @property
    def passed(self) -> bool:
        """Whether enough was judged, no case failed and no known failure has gone."""
        enough = self.judged >= self.min_judged
        return enough and not self.having("failed") and not self.having("stale")

    def having(self, status: Status) -> list[CaseResult]:
        """The results with one status.

        Parameters
        ----------
        status : str
            "passed", "skipped", "tolerated", "known", "failed" or "stale".

        Returns
        -------
        list of CaseResult
            Each with its case and judgement, in the order of the run.
        """
        return [result for result in self.results if result.status == status]


def count(results: Sequence[CaseResult]) -> dict[Verdict, int]:
    """How many results have each verdict that occurs."""
    tally = Counter(result.judgement.verdict for result in results)
    return {verdict: tally[verdict] for verdict in VERDICTS if tally[verdict]}
