"""The pages as Markdown with LaTeX. It depends on the pages alone: on no data, seed or clock."""

import re
from collections.abc import Iterator, Sequence

from derivations.proof.claims import MEANINGS, Claim, Section, Sides, Step, full_name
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
    for entry in page.entries:
        if isinstance(entry, Section):
            yield f"### {_prose(entry.title)}"
        elif isinstance(entry, Step):
            yield f"**{entry.kind}.** {_prose(entry.text)}"
            yield _display(entry.sides)
        else:
            yield from _claim(entry)


def _claim(claim: Claim) -> Iterator[str]:
    yield f"**Result** (`{claim.name}`, *{claim.level}*). {_prose(claim.statement)}"
    yield _display(claim.sides, r" \geq 0" if claim.sign else "")
    details = [f"Given: {_prose(hypothesis)}" for hypothesis in claim.given]
    details += [f"Sign: {_prose(claim.sign)}"] if claim.sign else []
    details += [f"Function checked: `{full_name(function)}`" for function in claim.functions]
    yield "\n".join(f"- {detail}" for detail in details)


def _display(sides: Sides, suffix: str = "") -> str:
    line = " = ".join(latex_name(side) if isinstance(side, str) else latex(side) for side in sides)
    line = re.sub(r" +(?=[ ^_})']|$)", "", line + suffix)
    return f"```math\n{line}\n```" if sides else ""


def _prose(text: str) -> str:
    return re.sub(r"[_*<\[$]", r"\\\g<0>", text)


def _anchor(title: str) -> str:
    return re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-")
