"""What a run makes of a subject that does not reply in time."""

import time
from collections import defaultdict
from dataclasses import replace

from reference.oracle.protocol import BadReply, Model, Request, Subject
from reference.oracle.shrink import with_rows
from reference.oracle.verdicts import Judgement

TIMEOUT = 10.0
"""Seconds for one reply, the subject's start included."""

CLIFF = 32
"""A time-out is a hang if half the rows take this many times less: a fifth power grows as fast."""


class TimeoutBudget:
    """Bounds the time that a run loses to hangs and restarts, counted in time-outs.

    A model is given up after losing two in a row, or one if it has never been answered. All are
    given up after losing six in all, or three if nothing has ever been answered.
    """

    def __init__(self, timeout: float) -> None:
        self._timeout = timeout
        self._answered: set[Model] = set()
        self._lost: defaultdict[Model | None, float] = defaultdict(float)  # None stands for all.
        self._refusals: dict[Model | None, BadReply] = {}

    def refusal(self, model: Model) -> BadReply | None:
        """What stands for the reply, if an earlier fault has ended this model's turn."""
        return self._refusals.get(model) or self._refusals.get(None)

    def note(self, model: Model, reply: object, seconds: float) -> None:
        if not isinstance(reply, BadReply):
            self._answered.add(model)
            self._lost[model] = 0.0
            return
        limits = {
            model: self._timeout * (2 if model in self._answered else 1),
            # A short time-out must not make a few slow restarts end a run that is going well.
            None: 6 * max(self._timeout, TIMEOUT) if self._answered else 3 * self._timeout,
        }
        for scope, limit in limits.items():
            self._lost[scope] += seconds
            if self._lost[scope] >= limit:
                self._refusals[scope] = BadReply("not run", f"not run, because earlier {reply}")


def slow_or_hung(late: Judgement, subject: Subject, request: Request, timeout: float) -> Judgement:
    """The verdict on a time-out, by how the time grows as the rows double up to half of them."""
    waited, n = 0.0, len(request.X)
    parts = (with_rows(request, [*range(n >> k)]) for k in range(n.bit_length() - 1, 0, -1))
    for part in filter(None, parts):
        start, reply = time.monotonic(), subject(part.message())
        if isinstance(reply, BadReply) and reply.kind == "time-out":
            break
        waited = time.monotonic() - start
    if waited > timeout / CLIFF:
        return replace(late, verdict="inconclusive")  # To be slow is no fault.
    return replace(late, size="a hang: the time does not grow by degrees")
