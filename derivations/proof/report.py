"""Verdicts as text for the terminal, and as JSON."""

import textwrap
from collections import Counter
from collections.abc import Sequence

from derivations.proof.claims import MEANINGS, Claim, Section, Sides, Step, Verdict, full_name
from derivations.proof.page import Page
from derivations.proof.printing import lowered, text

_MARGIN = " " * 12
"""Wide enough for the longest level."""

_WIDTH = 100


def heading(page: Page) -> str:
    return f"\n\n{page.title}\n{'=' * len(page.title)}\n\n{page.introduction}"


def lines(entry: Section | Step | Verdict) -> str:
    if isinstance(entry, Section):
        return f"\n{entry.title}\n{'-' * len(entry.title)}"
    if isinstance(entry, Step):
        return f"\n{_wrapped(entry.kind.lower(), entry.text)}\n{_MARGIN}  {_equation(entry.sides)}"
    claim = entry.claim
    details = [
        _formula(claim),
        *(f"given: {hypothesis}" for hypothesis in claim.given),
        claim.sign and f"sign: {claim.sign}",
        *(f"library: {full_name(function)}" for function in claim.functions),
        *entry.notes,
        entry.failure and f"failed: {entry.failure}",
    ]
    mark = {"holds": claim.level.upper(), "fails": "FAILED", "skipped": "skipped"}[entry.outcome]
    head = ["", f"{mark:{len(_MARGIN)}}{claim.name}", _wrapped("", claim.statement)]
    return "\n".join(
        head + [textwrap.indent(detail, f"{_MARGIN}  ") for detail in details if detail]
    )


def summary(verdicts: Sequence[Verdict]) -> str:
    decided = [verdict for verdict in verdicts if verdict.outcome != "skipped"]
    if failed := [verdict.claim.name for verdict in decided if verdict.outcome == "fails"]:
        return f"\n{len(failed)} of {len(decided)} claims FAILED: {', '.join(failed)}"
    counts = Counter(verdict.claim.level for verdict in decided)
    levels = ", ".join(f"{counts[level]} {level}" for level in MEANINGS if counts[level])
    skipped = len(verdicts) - len(decided)
    aside = f"\nChecks that do not apply to this table: {skipped}." if skipped else ""
    return f"{aside}\nAll {len(decided)} claims hold: {levels}."


def as_json(verdicts: Sequence[Verdict]) -> dict[str, object]:
    claims = [
        {
            "name": verdict.claim.name,
            "statement": verdict.claim.statement,
            "level": verdict.claim.level,
            "holds": verdict.outcome == "holds",
            "formula": _formula(verdict.claim) or None,
            "hypotheses": verdict.claim.given,
            "sign": verdict.claim.sign,
            "functions": [full_name(function) for function in verdict.claim.functions],
            "notes": verdict.notes,
            "failure": verdict.failure,
        }
        for verdict in verdicts
        if verdict.outcome != "skipped"
    ]
    skipped = {v.claim.name: v.notes[0] for v in verdicts if v.outcome == "skipped"}
    return {"claims": claims, "skipped": skipped}


def _formula(claim: Claim) -> str:
    return _equation(claim.sides) + (" ≥ 0" if claim.sign else "")


def _equation(sides: Sides) -> str:
    return " = ".join(lowered(side) if isinstance(side, str) else text(side) for side in sides)


def _wrapped(mark: str, prose: str) -> str:
    first = mark.ljust(len(_MARGIN))
    return textwrap.fill(prose, _WIDTH, initial_indent=first, subsequent_indent=_MARGIN)
