"""Verdicts as text for the terminal, in brief or as whole pages, and as JSON."""

import textwrap
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from sympy import Expr

from derivations.proof.claims import MEANINGS, Claim, Verdict, full_name
from derivations.proof.page import Page
from derivations.proof.printing import lowered, text

_MARGIN = " " * 12
"""Wide enough for the longest level."""

_WIDTH, _CAPTION = 100, 26


def heading(title: str, rule: str = "=") -> str:
    return f"\n{title}\n{rule * len(title)}"


def whole_page(page: Page, verdicts: Mapping[str, Verdict]) -> Iterator[str]:
    """A page's prose and steps, and those of its claims that have a verdict."""
    if entries := page.entries(verdicts):
        yield f"\n{heading(page.title)}\n\n{page.introduction}"
    for entry in entries:
        if isinstance(entry, Claim):
            yield in_full(verdicts[entry.name])
        elif entry.kind == "Section":
            yield heading(entry.text, "-")
        else:
            yield f"\n{_wrapped(entry.kind.lower(), entry.text)}"
            if entry.expr is not None:
                yield f"{_MARGIN}  {lowered(entry.label)} = {text(entry.expr)}"


def in_full(verdict: Verdict) -> str:
    """A claim with its steps, its hypotheses, what it covered and why it failed."""
    claim = verdict.claim
    details = [
        *_equations(claim),
        *(f"given: {hypothesis}" for hypothesis in claim.given),
        claim.sign and f"sign: {claim.sign}",
        *(f"library: {full_name(function)}" for function in claim.functions),
        *verdict.notes,
        verdict.failure and f"failed: {verdict.failure}",
    ]
    mark = {"holds": claim.level.upper(), "fails": "FAILED", "skipped": "skipped"}[verdict.outcome]
    head = ["", f"{mark:{len(_MARGIN)}}{claim.name}", _wrapped("", claim.statement)]
    return "\n".join(
        head + [textwrap.indent(detail, f"{_MARGIN}  ") for detail in details if detail]
    )


def first_screen(pages: Sequence[Page], verdicts: Mapping[str, Verdict]) -> Iterator[str]:
    """The main results, as a textbook's summary. A page has none unless all its theorems hold."""
    for page in pages:
        theorems = [verdicts.get(claim.name) for claim in page.claims if claim.kind == "theorem"]
        if page.headlines and all(verdict and verdict.outcome == "holds" for verdict in theorems):
            yield heading(page.title, "-")
            yield from (f"{words:{_CAPTION}}{line}" for words, line in page.headlines)


def algorithms(verdicts: Mapping[str, Verdict]) -> Iterator[str]:
    """The main results on the textbook code, with their sizes. They are those with a label."""
    own = [v for v in verdicts.values() if v.claim.kind == "algorithm" and v.claim.label]
    held = [verdict.claim for verdict in own if verdict.outcome == "holds"]
    yield from [heading("The textbook code, run on symbols down every path", "-")] if held else []
    yield from (_wrapped(claim.label or "", claim.statement, _CAPTION) for claim in held)


def data_checks(verdicts: Mapping[str, Verdict]) -> Iterator[str]:
    """How much of the user's table each check took, or why it took none."""
    yield heading("Checks on your table")
    for name, verdict in verdicts.items():
        if verdict.notes:
            mark = "skipped, as " * (verdict.outcome == "skipped")
            yield f"{name}: {mark}{'; '.join(verdict.notes)}"


def topics(pages: Sequence[Page]) -> str:
    names = ", ".join(page.name for page in pages)
    return "\n" + textwrap.fill(
        f"To read a page, run python -m derivations TOPIC with one of: {names}.", _WIDTH
    )


def summary(verdicts: Sequence[Verdict]) -> str:
    decided = [verdict for verdict in verdicts if verdict.outcome != "skipped"]
    if failed := [verdict.claim.name for verdict in decided if verdict.outcome == "fails"]:
        return f"\n{len(failed)} of {len(decided)} claims FAILED: {', '.join(failed)}"
    kinds = Counter(verdict.claim.kind for verdict in decided)
    counts = Counter(v.claim.level for v in decided if v.claim.kind == "theorem")
    levels = ", ".join(f"{counts[level]} {level}" for level in MEANINGS if counts[level])
    skipped = Counter(verdict.claim.kind for verdict in verdicts) - kinds
    lines = [
        counts and f"Theorems: {levels}.",
        kinds["tie"] and f"Ties of the library's formulas to the theorems: {kinds['tie']}.",
        kinds["algorithm"]
        and f"Claims on the textbook code, for all inputs at small sizes: {kinds['algorithm']}.",
        skipped["algorithm"]
        and f"NOT TESTED without z3-solver: {skipped['algorithm']} claims on the textbook code.",
        kinds["check"] and f"Checks of the fitting code on data: {kinds['check']}.",
        skipped["check"] and f"Checks that do not apply to this table: {skipped['check']}.",
        f"All {len(decided)} claims hold." if decided else "No claim was tested.",
    ]
    return "".join(f"\n{line}" for line in lines if line)


def as_json(verdicts: Sequence[Verdict]) -> dict[str, object]:
    claims = [
        {
            "name": verdict.claim.name,
            "statement": verdict.claim.statement,
            "kind": verdict.claim.kind,
            "level": verdict.claim.level,
            "holds": verdict.outcome == "holds",
            "label": verdict.claim.label,
            "formula": " = ".join(_sides(verdict.claim)) or None,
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


def _sides(claim: Claim) -> list[str]:
    sides = [text(side) if isinstance(side, Expr) else side for side in claim.sides]
    return [*sides[:-1], f"{sides[-1]} ≥ 0"] if claim.sign else sides


def _equations(claim: Claim) -> list[str]:
    """The sides as the prover got them: on one line if they fit, and else one below the other."""
    if not claim.sides:
        return []
    first, *rest = _sides(claim)
    steps = zip(rest, claim.reasons, strict=True)
    lines = [f"= {side}    [{reason}]" if reason else f"= {side}" for side, reason in steps]
    if claim.label and lowered(claim.label) != first:
        first = f"{lowered(claim.label)}:  {first}"
    one_line = " ".join([first, *lines])
    fits = len(lines) < 2 and len(one_line) <= _WIDTH - len(_MARGIN)
    return [one_line] if fits else [first, *(f"  {line}" for line in lines)]


def _wrapped(mark: str, prose: str, margin: int = len(_MARGIN)) -> str:
    first, rest = mark.ljust(margin), " " * margin
    return textwrap.fill(prose, _WIDTH, initial_indent=first, subsequent_indent=rest)
