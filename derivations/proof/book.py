"""The pages by topic, the tables to check them on, and a run through them."""

from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

from derivations import TOPICS
from derivations.checks.datasets import TASKS, Dataset, built_in, from_file
from derivations.proof import document, report
from derivations.proof.claims import Claim, decide
from derivations.proof.page import Page
from reference.cli import console
from reference.data.files import Reading
from reference.data.files.writing import write_atomically
from reference.data.options import choice
from reference.errors import InputError


def load(topic: str) -> Page:
    page: Page = import_module(f"derivations.{topic}").page
    return page


def whole_book() -> list[Page]:
    return [load(topic) for topic in TOPICS]


def tables(
    path: Path | None, target: str | None, task: str | None, reading: Reading
) -> Sequence[Dataset]:
    """The user's table, or else the built-in ones."""
    if path is None:
        if target is not None or task is not None or any(vars(reading).values()):
            raise InputError("--target, --task and the reading options need --data FILE")
        return built_in()
    if target is None:
        raise InputError("--data needs --target COLUMN")
    chosen = None if task is None else choice("--task", task, TASKS)
    data, remarks = from_file(path, target, chosen, reading)
    for remark in remarks:
        console.remark(remark)
    return [data]


def run(
    pages: Sequence[Page], datasets: Sequence[Dataset], json: bool, markdown: Path | None
) -> bool:
    """Decide every claim, printing each page as it goes, and say whether all hold."""
    show = (lambda text: None) if json else console.show
    verdicts = []
    for page in pages:
        show(report.heading(page))
        for entry in page.entries:
            if isinstance(entry, Claim):
                verdicts.append(decide(entry, datasets))
            show(report.lines(verdicts[-1] if isinstance(entry, Claim) else entry))
    if json:
        console.show_json(report.as_json(verdicts))
    show(report.summary(verdicts))
    holds = all(verdict.outcome != "fails" for verdict in verdicts)
    if holds and markdown is not None:
        write_atomically(markdown, document.markdown(pages))
    return holds
