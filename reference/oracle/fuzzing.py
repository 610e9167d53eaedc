"""Which case to draw next, so that the time goes to what a subject answers, and covers it early."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

from reference.data.options import whole
from reference.oracle.cases import DIMENSIONS, Case, drawn_trees, find_case, select
from reference.oracle.cases.plans import Dimension, Plan
from reference.oracle.protocol import Model
from reference.oracle.results import CaseResult
from reference.oracle.verdicts import EXACT

QUICK = 1.0
"""Seconds for a reply. The next size may take twenty times as long, so only a quick one climbs."""

OPENING = 2
"""So many turns of each model's small cases, six cases at most, come first: they cost least."""

CLIMBING = 4
"""A series that has not reached its greatest size gets so many times its share of the time."""


@dataclass
class _Series:
    """The cases of one model that are large in one dimension."""

    model: Model
    name: str
    dimension: Dimension
    ladder: list[int]  # the size that is being tried, and those above it
    number: int = 0
    seconds: float = 0.0
    expected: float = 0.0  # the seconds for the next reply, if its case is of a new size
    declined: int = 0
    answered: int = 0

    def due(self) -> float:
        """The least goes next. What a subject keeps declining comes ever more rarely."""
        if self.name == "mixed" and self.number < min(OPENING * self.dimension.turns, 6):
            return -1 / (1 + self.number)
        climbing = CLIMBING if len(self.ladder) > 1 or not self.number else 1
        waste = (1 + self.declined) / (1 + self.answered)
        return (
            self.dimension.delay
            + (self.seconds + self.expected) * max(waste, 1) / self.dimension.share / climbing
        )

    def climb(self, pace: float) -> None:
        """Go on to the next size, for a subject that takes `pace` seconds for each unit of it."""
        self.ladder, self.number = self.ladder[1:], 0
        self.expected = pace * self.ladder[0]

    def follows(self, other: "_Series") -> bool:
        """Whether it has not begun, and may skip a size that the other has shown to be quick."""
        family = (self.model in drawn_trees.DIMENSIONS) == (other.model in drawn_trees.DIMENSIONS)
        return family and self.name == other.name and not (self.seconds or self.dimension.steep)

    def case(self, seed: int) -> Case:
        """At the greatest size so far, beside a power of two, or anywhere on a log scale."""
        top = self.ladder[0]
        plan = Plan(self.model, self.name, top, self.number, seed, self.dimension.turns)
        power = 1 << plan.between(max(3, top // 16), top - 1).bit_length() - 1
        beside, anywhere = power + plan.option("side", 1, 0, -1), plan.between(top // 32 + 2, top)
        sizes = [top, top, beside, top, anywhere, beside]
        size = plan.option(
            "size", *[plan.between(top // 2, top), anywhere] if self.name == "mixed" else sizes
        )
        return find_case(f"{self.model}/{self.name}-{max(size, 2)}.{self.number}/{seed}")


class Fuzzer:
    """Deals out drawn cases, and learns from how each one went."""

    def __init__(self, models: Iterable[Model], tiers: Collection[str], seed: int) -> None:
        self._seed = seed
        self._series = [
            _Series(model, name, dimension, [*dimension.ladder])
            for model in dict.fromkeys(models)
            for name, dimension in DIMENSIONS.get(model, {}).items()
            if not tiers or dimension.tier in tiers
        ]

    def next_case(self) -> Case | None:
        """The case that is due, or None if every series has ended."""
        self._series.sort(key=_Series.due)
        return self._series[0].case(self._seed) if self._series else None

    def note(self, result: CaseResult, waited: float, seconds: float) -> None:
        """Learn from the last case: how long its reply took, and how long all of it did."""
        series, judgement = self._series[0], result.judgement
        series.number += 1
        series.seconds, series.expected = series.seconds + seconds, 0.0
        series.answered += judgement.judged
        series.declined += not judgement.judged
        too_large = judgement.unanswered or judgement.verdict == "error"
        quick = judgement.judged and waited < QUICK
        if result.status == "failed" or (too_large and series.ladder[0] < 8):
            self._series.pop(0)  # More of its cases would only show the same again.
        elif too_large:
            series.ladder = [series.ladder[0] // 2]
        elif series.ladder[1:] and quick and result.case.size == series.ladder[0]:
            series.climb(waited / result.case.size)
        for other in self._series if quick else ():  # A subject's models mostly share their code.
            if other.ladder[1:] and other.ladder[0] <= result.case.size and other.follows(series):
                other.climb(waited / result.case.size)


def drawn_cases(
    count: int, *, tiers: Collection[str] = (), models: Collection[str] = (), seed: int = 0
) -> list[Case]:
    """Drawn cases of many sizes and options, which are the same on every machine.

    Parameters
    ----------
    count : int
        How many to draw.
    tiers, models : list of str
        Draw only for these. By default, for all.
    seed : int
        Draws other cases.

    Returns
    -------
    list of Case
        Each has an `id`, and its `request()` has `X`, `y`, `weights`, `params` and `predict`.

    Examples
    --------
    >>> [case.id for case in drawn_cases(4, models=["linear"])][2:]
    ['linear/rows-1103.0/0', 'linear/rows-5003.0/0']
    """
    fuzzer = Fuzzer((case.model for case in select(tiers, models, seed)), tiers, seed)
    cases: list[Case] = []
    while len(cases) < whole("count", count, 0) and (case := fuzzer.next_case()):
        cases.append(case)
        fuzzer.note(CaseResult(case, EXACT, "passed"), 0.0, 0.01 + case.size / 20_000)
    return cases
