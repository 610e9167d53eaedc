"""The pages as Markdown with LaTeX. It depends on the pages alone: on no data, seed or clock."""

import re
from collections.abc import Iterator, Sequence

from derivations.proof.claims import MEANINGS, Claim, full_name
from derivations.proof.page import Page
from derivations.proof.printing import latex, latex_name

_PREFACE = """\
# Derivations

`python -m derivations --markdown docs/derivations.md` writes this page from the scripts in
`derivations/`, and only when every claim holds. Change the scripts, not the page.
[How the proofs work](proofs.md) says what is proved and what is trusted."""


def markdown(pages: Sequence[Page]) -> str:
    levels = [f"| {level} | {meaning} |" for level, meaning in MEANINGS.items()]
    contents = [f"1. [{page.title}](#{_anchor(page.title)})" for page in pages]
    blocks = [_PREFACE, "\n".join(["| level | meaning |", "| --- | --- |", *levels])]
    blocks += ["\n".join(contents), *(block for page in pages for block in _page(page))]
    return "\n\n".join(block for block in blocks if block) + "\n"


def _page(page: Page) -> Iterator[str]:
    yield f"## {page.title}"
    yield _prose(page.introduction)
    for entry in page.entries():
        if isinstance(entry, Claim):
            yield from _claim(entry)
        elif entry.kind == "Section":
            yield f"### {_prose(entry.text)}"
        else:
            yield f"**{entry.kind}.** {_prose(entry.text)}"
            if entry.expr is not None:
                yield _display(f"{latex_name(entry.label)} = {latex(entry.expr)}")


def _claim(claim: Claim) -> Iterator[str]:
    yield f"**Result** (`{claim.name}`, *{claim.level}*). {_prose(claim.statement)}"
    yield from (f"`{side}` is" for side in claim.sides if isinstance(side, str))
    yield _display(_equations(claim)) if claim.sides else ""
    details = [f"Step {n}: {_prose(reason)}" for n, reason in enumerate(claim.reasons, 1) if reason]
    details += [f"Given: {_prose(hypothesis)}" for hypothesis in claim.given]
    details += [f"Sign: {_prose(claim.sign)}"] if claim.sign else []
    details += [f"Function checked: `{full_name(function)}`" for function in claim.functions]
    yield "\n".join(f"- {detail}" for detail in details)


def _equations(claim: Claim) -> str:
    """The sides under their caption. Steps stand one below the other."""
    caption = rf"{latex_name(claim.label)} \colon \quad " if claim.label else ""
    first, *rest = (latex(side) for side in claim.sides if not isinstance(side, str))
    sign = r" \geq 0" if claim.sign else ""
    if len(rest) < 2:
        return caption + " = ".join([first, *rest]) + sign
    rows = " \\\\\n&= ".join([f"{caption}& {first}", *rest])
    return f"\\begin{{aligned}}\n{rows}{sign}\n\\end{{aligned}}"


def _display(formula: str) -> str:
    tidy = re.sub(r" +(?=[ ^_})']|$)", "", formula)
    return f"```math\n{tidy}\n```"


def _prose(text: str) -> str:
    return re.sub(r"[_*<\[$]", r"\\\g<0>", text)


def _anchor(title: str) -> str:
    return re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-")
