"""Verdicts as text for the terminal, and as JSON."""

import textwrap
from collections import Counter
from collections.abc import Sequence

from derivations.proof.claims import MEANINGS, Claim, Sides, Step, Verdict, full_name
from derivations.proof.page import Page
from derivations.proof.printing import text

_MARGIN = " " * 12
"""Wide enough for the longest level."""

_WIDTH = 100


def heading(page: Page) -> str:
    return f"\n{page.title}\n{'=' * len(page.title)}"


def step_lines(step: Step) -> str:
    return "\n".join(["", _wrapped(step.kind.lower(), step.text), _MARGIN + _equation(step.sides)])


def verdict_lines(verdict: Verdict) -> str:
    claim = verdict.claim
    details = [
        _formula(claim),
        claim.given and f"given: {'; '.join(claim.given)}",
        claim.sign and f"sign: {claim.sign}",
        *(f"library: {full_name(function)}" for function in claim.functions),
        *verdict.notes,
        verdict.failure and f"failed: {verdict.failure}",
    ]
    mark = claim.level.upper() if verdict.holds else "FAILED"
    head = ["", f"{mark:{len(_MARGIN)}}{claim.name}", _wrapped("", claim.statement)]
    return "\n".join(head + [f"{_MARGIN}  {detail}" for detail in details if detail])


def summary(verdicts: Sequence[Verdict]) -> str:
    failed = [verdict.claim.name for verdict in verdicts if not verdict.holds]
    if failed:
        return f"\n{len(failed)} of {len(verdicts)} claims FAILED: {', '.join(failed)}"
    counts = Counter(verdict.claim.level for verdict in verdicts)
    levels = ", ".join(f"{counts[level]} {level}" for level in MEANINGS if counts[level])
    return f"\nAll {len(verdicts)} claims hold: {levels}."


def as_json(verdicts: Sequence[Verdict]) -> dict[str, object]:
    claims = [
        {
            "name": verdict.claim.name,
            "statement": verdict.claim.statement,
            "level": verdict.claim.level,
            "holds": verdict.holds,
            "formula": _formula(verdict.claim) or None,
            "hypotheses": verdict.claim.given,
            "sign": verdict.claim.sign,
            "functions": [full_name(function) for function in verdict.claim.functions],
            "notes": verdict.notes,
            "failure": verdict.failure,
        }
        for verdict in verdicts
    ]
    return {"claims": claims}


def _formula(claim: Claim) -> str:
    return _equation(claim.sides) + (" ≥ 0" if claim.sign else "")


def _equation(sides: Sides) -> str:
    return " = ".join(side if isinstance(side, str) else text(side) for side in sides)


def _wrapped(mark: str, prose: str) -> str:
    first = mark.ljust(len(_MARGIN))
    return textwrap.fill(prose, _WIDTH, initial_indent=first, subsequent_indent=_MARGIN)
