"""What a judge says of a reply."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple, TypeAlias, get_args

from flint import arb

Verdict: TypeAlias = Literal[
    "exact", "rounding", "unsupported", "inconclusive", "unstable", "wrong", "error"
]
VERDICTS: tuple[Verdict, ...] = get_args(Verdict)
"""From best to worst."""


@dataclass(frozen=True)
class Judgement:
    """A verdict and its grounds.

    Parameters
    ----------
    verdict : str
        One of `VERDICTS`, such as "exact" or "wrong".
    kind : str
        The question that decided it. Failures are grouped by it.
    message : str
        The expected and the actual values.
    digits : float, optional
        The correct significant digits of a linear answer.
    figures : tuple of str
        The optional fields of the reply that were judged.
    hint : str
        A well-known mistake that would give the same wrong answer.
    fields : tuple of str
        The model's own fields of the reply that were judged, such as "coef".
    ignored : tuple of str
        The fields of the reply that were not judged, whether or not the protocol knows them.
    size : str
        The size at which the fault starts, if a size is its cause.
    """

    verdict: Verdict
    kind: str = ""
    message: str = ""
    digits: float | None = None
    figures: tuple[str, ...] = ()
    hint: str = ""
    fields: tuple[str, ...] = ()
    ignored: tuple[str, ...] = ()
    size: str = ""

    @property
    def explanation(self) -> str:
        """The message, and any hint or size."""
        causes = {"Likely cause:": self.hint, "It is": self.size}
        more = "".join(f"\n{lead} {cause}." for lead, cause in causes.items() if cause)
        return self.message + "." * bool(more) + more

    @property
    def unanswered(self) -> bool:
        """Whether no reply to the case was read, for a cause other than a crash on its numbers."""
        return self.kind in ("time-out", "flood", "stray output", "no answer", "not run")

    @property
    def severity(self) -> int:
        return VERDICTS.index(self.verdict)

    @property
    def faulty(self) -> bool:
        return self.verdict in ("unstable", "wrong", "error")

    @property
    def suspect(self) -> bool:
        """Whether this is a fault, or would be one but for a declared convention."""
        return self.faulty or self.verdict == "inconclusive"

    @property
    def judged(self) -> bool:
        """Whether an answer was measured against the truth."""
        return self.verdict in ("exact", "rounding", "unstable", "wrong")

    def passes(self, allow_unstable: bool = False) -> bool:
        """Whether an answer that is judged alone may be trusted.

        Parameters
        ----------
        allow_unstable : bool
            Whether to trust one that has lost what an unstable formula does.

        Returns
        -------
        bool
            True for the verdicts "exact" and "rounding".
        """
        return self.verdict in ("exact", "rounding", *["unstable"] * allow_unstable)


EXACT = Judgement("exact")

LACKING = "required figure"
"""The kind of a reply that lacks a figure which the user requires."""

BARE_ROOT = "bare root"
"""The kind of a right tree that was pruned to its root, and so shows nothing of the search."""


class Bounds(NamedTuple):
    """What a stable algorithm may lose, and what a known unstable formula may.

    They are FLINT's numbers, which neither overflow nor underflow.
    """

    stable: arb
    unstable: arb

    def judge(self, kind: str, claim: str, loss: arb) -> Judgement:
        """The verdict on an answer that is not exact. The message goes on from the `claim`."""
        beyond: Verdict = "wrong" if loss > self.unstable else "unstable"
        message = (
            f"{claim} off by {short(loss)}, where a stable algorithm may lose {short(self.stable)}"
            f" and an unstable formula {short(max(self.stable, self.unstable))}"
        )
        return Judgement(beyond if loss > self.stable else "rounding", kind, message)


def because(
    found: Judgement, reason: str, verdict: Verdict | None = None, kind: str = ""
) -> Judgement:
    """The judgement with one more reason, which may change its verdict or its kind."""
    message = f"{found.message}; {reason}"
    return replace(
        found, verdict=verdict or found.verdict, kind=kind or found.kind, message=message
    )


def worst(judgements: Iterable[Judgement]) -> Judgement:
    """The first of the worst. Nothing after a `wrong` is looked at."""
    found: Judgement | None = None
    for judgement in judgements:
        if found is None or judgement.severity > found.severity:
            found = judgement
        if found.verdict == "wrong":
            break
    return found or EXACT


def short(number: arb) -> str:
    """Three significant digits, also beyond the float range."""
    middle = number.mid()
    in_range = middle == 0 or 1e-300 < abs(middle) < 1e300
    return f"{float(middle):.3g}" if in_range else middle.str(3, radius=False)
