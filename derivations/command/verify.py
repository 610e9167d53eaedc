"""The stages of a run: reading the tables, testing the claims, and printing the verdicts."""

from collections.abc import Sequence
from contextlib import closing
from itertools import islice
from pathlib import Path

import typer

from derivations import TOPICS
from derivations.checks.datasets import TASKS, Dataset, built_in, from_file
from derivations.proof import book, report
from derivations.proof.claims import Verdict
from derivations.proof.page import Page
from reference.data.files import Reading
from reference.data.options import choice
from reference.errors import InputError
from reference.terminal import console


def users_table(
    path: Path | None, target: str | None, task: str | None, reading: Reading
) -> Dataset | None:
    """The table that --data names, if it names one."""
    if path is None:
        if target is not None or task is not None or any(vars(reading).values()):
            raise InputError("--target, --task and the reading options need --data FILE")
        return None
    if target is None:
        raise InputError("--data needs --target COLUMN")
    chosen = None if task is None else choice("--task", task, TASKS)
    data, remarks = from_file(path, target, chosen, reading)
    for remark in remarks:
        console.remark(remark)
    return data


def prepare(
    alone: Page | None, topics: Sequence[str], table: Dataset | None
) -> tuple[list[Page], Sequence[Dataset]]:
    """The pages to test, and the tables to test them on."""
    try:
        datasets = built_in() if table is None else [table]
    except Exception as error:  # These tables are not the user's input, so the library is at fault.
        return [book.failed_page("tables", "The library reads the built-in tables.", error)], []
    pages = {alone.name: alone} if alone else {}
    pages |= {
        name: book.load(name)
        for name in (topics if alone or topics else TOPICS)
        if name not in pages
    }
    return [*pages.values()], datasets


def decide_all(
    pages: Sequence[Page],
    datasets: Sequence[Dataset],
    kinds: str | None,
    fail_fast: bool,
    jobs: int,
    *,
    longer: bool = False,
) -> list[Verdict]:
    """Test the pages' claims, or only those of one kind. A broken page always counts."""
    claims = [
        claim.longer if longer and claim.longer else claim
        for page in pages
        for claim in page.claims
        if kinds in (None, f"{claim.kind}s") or claim.name == f"{page.name}.{book.BROKEN}"
    ]
    verdicts: list[Verdict] = []
    with closing(book.verdicts(claims, datasets, jobs)) as coming:
        verdicts += islice(coming, 1)  # The workers start here, before the bar's thread does.
        with console.progress("Verifying") as advance:
            while len(verdicts) < len(claims) and not (
                fail_fast and verdicts[-1].outcome == "fails"
            ):
                verdicts.append(next(coming))
                advance(len(verdicts), len(claims))
    return verdicts


def conclude(
    pages: Sequence[Page], verdicts: Sequence[Verdict], json: bool, full: bool, own_table: bool
) -> None:
    """Print the verdicts, and end with the status 1 if a claim failed."""
    if json:
        console.show_json(report.as_json(verdicts))
    else:
        show(pages, verdicts, full, own_table)
    if any(verdict.outcome == "fails" for verdict in verdicts):
        raise typer.Exit(1)


def show(pages: Sequence[Page], verdicts: Sequence[Verdict], full: bool, own_table: bool) -> None:
    """Print whole pages or the brief report. Either has every failure in full."""
    by_name = {verdict.claim.name: verdict for verdict in verdicts}
    if full:
        lines = [line for page in pages for line in report.whole_page(page, by_name)]
    else:
        lines = [
            *(report.data_checks(by_name) if own_table else report.first_screen(pages, by_name))
        ]
        lines += [*report.algorithms(by_name), report.topics(pages)]
        lines += [report.in_full(verdict) for verdict in verdicts if verdict.outcome == "fails"]
    console.show("\n".join([*lines, report.summary(verdicts)]).lstrip("\n"))
