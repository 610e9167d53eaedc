"""What a run found, and which of it fails the run."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from reference.oracle.cases import Case
from reference.oracle.protocol import Request
from reference.oracle.verdicts import VERDICTS, Judgement, Verdict

Status: TypeAlias = Literal["passed", "skipped", "tolerated", "known", "failed", "stale"]
"""A fault is `tolerated` by its tier or `known` from a list. A `stale` entry has no fault now."""


@dataclass(frozen=True)
class Policy:
    """Which faults fail a run."""

    strict: bool = False
    allow_unstable: bool = False
    known: Mapping[str, Verdict] = field(default_factory=dict)

    def status(self, case: Case, judgement: Judgement) -> Status:
        listed = self.known.get(case.id)
        if not judgement.faulty:
            return "stale" if listed else "passed" if judgement.judged else "skipped"
        if listed == judgement.verdict or (listed and judgement.verdict == "unstable"):
            return "known"
        tier = "ordinary" if self.strict else case.tier
        fatal = {"ordinary": ("unstable", "wrong", "error"), "hard": ("wrong",), "extreme": ()}
        allowed = self.allow_unstable and judgement.verdict == "unstable"
        return "failed" if judgement.verdict in fatal[tier] and not allowed else "tolerated"


@dataclass(frozen=True)
class Result:
    case: Case
    judgement: Judgement
    status: Status


@dataclass(frozen=True)
class Group:
    """Faults of one kind, with the smallest request known to show it."""

    results: tuple[Result, ...]  # the example's case is first
    request: Request
    judgement: Judgement
    shrunk: bool
    replay: str

    @property
    def status(self) -> Status:
        return self.results[0].status


@dataclass(frozen=True)
class Report:
    results: tuple[Result, ...]
    groups: tuple[Group, ...]

    @property
    def counts(self) -> dict[Verdict, int]:
        return count(self.results)

    @property
    def judged(self) -> int:
        return sum(result.judgement.judged for result in self.results)

    @property
    def passed(self) -> bool:
        """Whether something was judged, no case failed and no known failure has gone."""
        return self.judged > 0 and not self.having("failed") and not self.having("stale")

    def having(self, status: Status) -> list[Result]:
        return [result for result in self.results if result.status == status]


def count(results: Sequence[Result]) -> dict[Verdict, int]:
    """How many results have each verdict that occurs."""
    tally = Counter(result.judgement.verdict for result in results)
    return {verdict: tally[verdict] for verdict in VERDICTS if tally[verdict]}
