"""The judge of the statistics that a linear reply adds, such as standard errors and R²."""

import math
from dataclasses import replace
from functools import cache, partial

import numpy as np
from flint import arb

from reference.exact.balls import working_precision
from reference.exact.integers import FloatArray
from reference.oracle.conventions import Conventions, setting
from reference.oracle.judges.linear.bounds import MILD, Accuracy
from reference.oracle.judges.linear.covariance import is_plain
from reference.oracle.judges.linear.definitions import Definitions, right_definitions
from reference.oracle.judges.linear.solution import ExactSolution
from reference.oracle.judges.linear.statistics import Allowance, Range, Statistics
from reference.oracle.judges.vectors import FEW_TERMS, PRINTING, design, submitted
from reference.oracle.protocol import FIGURES, BadReply, Reply, Request
from reference.oracle.verdicts import EXACT, Judgement, because, short, worst

_BITS = 192  # enough to round a figure whose terms cancel by half a float's digits
OF_TERMS = ("standard_errors", "covariance", "t_values", "p_values", "intervals")
_OF_ROWS = ("confidence_intervals", "prediction_intervals")
OF_TSS = ("r_squared", "adjusted_r_squared", "f", "f_p_value")
_CLASSICAL = ("prediction_intervals", "f", "f_p_value")


def wanted(solution: ExactSolution) -> list[str]:
    """The figures that have one agreed definition for this problem."""
    if solution.params.ridge:
        return ["rss", "r_squared"]
    left_out: tuple[str, ...] = ()
    if solution.params.errors != "classical":
        # The terms of xᵀVx cancel by up to κ², which a rounded sandwich bears only if κ is mild.
        fine = is_plain(solution) or solution.frames["given"].condition < MILD
        left_out += _CLASSICAL + _OF_ROWS * (not fine)
    if not solution.has_variances(solution.errors):
        left_out += (*OF_TERMS, *_OF_ROWS)
    return [name for name in FIGURES if name not in left_out]


def judge(
    request: Request, reply: Reply, solution: ExactSolution, conventions: Conventions
) -> Judgement:
    """The worst verdict on any figure of the reply."""
    names = tuple(name for name in wanted(solution) if getattr(reply, name) is not None)
    if not names:
        return EXACT
    judged = FigureJudge(request, reply, solution, conventions)

    def best(name: str) -> Judgement:
        found = judged(name, judged.usual)
        others = (judged(name, other) for other in judged.also_right if found.faulty)
        found = min([found, *others], key=lambda judgement: judgement.severity)
        if found.verdict == "wrong" and (ratio := judged.ratio(name, judged.usual, fewest=2)):
            return because(found, f"all are {ratio:.10g} times the expected")
        return found

    return replace(worst(map(best, names)), figures=names)


class FigureJudge:
    """Judges one figure of a reply at a time, under any definitions."""

    def __init__(
        self, request: Request, reply: Reply, solution: ExactSolution, conventions: Conventions
    ) -> None:
        found = solution.coef if reply.coef is None else submitted(request, reply)
        self.accuracy = Accuracy(solution, conventions.roundoff, found)
        self.usual, *self.also_right = right_definitions(request, reply, solution, conventions)
        self._reply, self._conventions = reply, conventions
        self._terms, self._rows = len(found), len(request.predict)
        queries = design(request.predict, request.params.intercept)
        self._statistics = cache(partial(Statistics, self.accuracy, queries))

    @working_precision(_BITS)
    def ranges(
        self, name: str, definitions: Definitions, allowance: Allowance, *entries: int
    ) -> list[Range]:
        """For each number of a figure, the values that it may have in a reply."""
        statistics = self._statistics(definitions, allowance)
        found = statistics.covariance(entries) if entries else statistics.figure(name)
        if allowance == "none":
            return found
        if digits := setting(self._conventions.digits, name):
            ends = (abs(end) for own in found if own.finite for end in own)
            size = 1 if "p_value" in name else max(ends, default=0) * ("intervals" in name)
            found = [own.widened(share := arb(10) ** -int(digits), share * size) for own in found]
        return [own.widened(PRINTING * self._conventions.roundoff) for own in found]

    @working_precision(_BITS)
    def __call__(self, name: str, definitions: Definitions) -> Judgement:
        given, chosen = self._given(name), []
        if name == "covariance" and self._terms > FEW_TERMS:
            chosen = [self._statistics(definitions, "stable").most_doubtful(given)]
        ranges = cache(lambda allowance: self.ranges(name, definitions, allowance, *chosen))

        def on_entry(index: int, entry: int) -> Judgement:
            exact, got = ranges("none")[index].low, float(given.flat[entry])
            if not math.isfinite(float(exact)) or got == float(exact):
                return EXACT  # A figure that has no value may be given as anything.
            if _within(got, stable := ranges("stable")[index]):
                return Judgement("rounding", name, "the statistics are right to within rounding")
            place = name + "".join(f"[{i}]" for i in np.unravel_index(entry, given.shape))
            message = f"expected {place} = {float(exact)!r}, got {got!r}"
            if math.isfinite(got):
                allowed = stable.high - exact if got > exact else exact - stable.low
                message += (
                    f": off by {short(abs(exact - got))}, where a stable algorithm may lose"
                    f" {short(allowed)}"
                )
            loosest = self._statistics(definitions, "unstable")
            cancelled = math.isnan(got) and loosest.may_cancel(name in _OF_ROWS)
            if cancelled or _within(got, ranges("unstable")[index]):
                # The terms of a row's xᵀVx cancel.
                if self._conventions.precision == "float32" and name in _OF_ROWS:
                    return Judgement("inconclusive", name, f"{message}; float32 is too coarse here")
                reason = "a formula whose terms cancel may lose this much"
                return Judgement("unstable", name, f"{message}; {reason}")
            return Judgement("wrong", name, message)

        return worst(on_entry(*pair) for pair in enumerate(chosen or range(given.size)))

    def ratio(
        self, name: str, definitions: Definitions, within: float = 1e-7, fewest: int = 1
    ) -> float:
        """What the exact numbers of a figure are all multiplied by in the reply, or else 0."""
        exact = np.array([float(own.low) for own in self.ranges(name, definitions, "none")])
        given = self._given(name).ravel()
        with np.errstate(all="ignore"):
            ratios = (given / exact)[exact != 0]
            constant = len(ratios) >= fewest and np.ptp(ratios) <= within * abs(ratios[0]) < np.inf
        return float(ratios[0]) if constant else 0.0

    def _given(self, name: str) -> FloatArray:
        """The numbers of a figure in the reply. A null becomes NaN."""
        given = getattr(self._reply, name)
        shape: tuple[int, ...] = ()
        if name in (*OF_TERMS, *_OF_ROWS):
            count = self._terms if name in OF_TERMS else self._rows
            shape = (count, *[count] * (name == "covariance"), *[2] * name.endswith("intervals"))
        if np.array(given, dtype=object).shape != shape and (given or shape[0]):
            each = "term, the intercept first" if name in OF_TERMS else "row to predict"
            size = " × ".join(map(str, shape))
            raise BadReply("malformed", f"`{name}` should have {size} numbers, by {each}")
        return np.array(given, dtype=float)


def _within(value: float, allowed: Range) -> bool:
    return not allowed.finite or bool(allowed.low <= arb(value) <= allowed.high)
