"""The commands that judge another implementation: check, cases, judge and audit."""

import json
import shlex
import signal
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from reference.cli import console
from reference.cli.reading import Words, described, gathering, listed, reads_table
from reference.data.files.options import Reading, quoted

if TYPE_CHECKING:
    from reference.oracle import Report

Declared = dict[str, Any]
AsJson = Annotated[bool, typer.Option("--json", help="Print the report as JSON.")]
Seed = Annotated[int, typer.Option(metavar="N", help="Another seed draws other numbers.")]
AllowUnstable = Annotated[
    bool, typer.Option("--allow-unstable", help="Accept what a known unstable formula loses.")
]


def _conventions(
    *,
    preset: Annotated[str | None, described("sklearn|rpart", "That library's conventions.")] = None,
    precision: Annotated[str | None, described("float64|float32", "Of all arithmetic.")] = None,
    features: Annotated[str | None, described("float64|float32", "Of a tree's X.")] = None,
    left: Annotated[str | None, described("le|lt", "Left is x <= t, or x < t.")] = None,
    threshold: Annotated[str | None, described("midpoint", "Where a threshold lies.")] = None,
    zero_gain: Annotated[str | None, described("split|stop", "If no split gains.")] = None,
    feature_gap: Annotated[
        float | None, described("X", "Values this close count as equal.")
    ] = None,
    pure_below: Annotated[float | None, described("X", "This impurity counts as pure.")] = None,
    pruned: Annotated[bool, typer.Option("--pruned", help="Any node may stay a leaf.")] = False,
    rank_cutoff: Annotated[float | None, described("X", "Of least squares, relative.")] = None,
) -> Declared:
    return locals() | {"pruned": pruned or None}


@dataclass(frozen=True, kw_only=True)
class Selection:
    tier: Annotated[Words, described("ordinary|hard|extreme", "Only this tier.")] = None
    model: Annotated[Words, described("NAME", "Only this model, such as linear.")] = None
    case: Annotated[Words, described("ID", "Only this case, such as linear/plane/0.")] = None

    @property
    def tiers(self) -> list[str]:
        return [] if "all" in listed(self.tier) else listed(self.tier)


@dataclass(frozen=True, kw_only=True)
class Outcome:
    strict: Annotated[bool, typer.Option("--strict", help="Treat every tier as ordinary.")] = False
    allow_unstable: AllowUnstable = False
    known_failures: Annotated[Path | None, described("FILE", "Cases that must still fail.")] = None
    write_known_failures: Annotated[Path | None, described("FILE", "List this run's failures.")] = (
        None
    )
    as_json: AsJson = False
    junit: Annotated[Path | None, described("FILE", "Also write JUnit XML.")] = None

    def flags(self) -> list[str]:
        return ["--strict"] * self.strict + ["--allow-unstable"] * self.allow_unstable

    def deliver(self, report: "Report") -> None:
        from reference.data.files.writing import write_atomically
        from reference.oracle.report import as_json, as_junit, as_text
        from reference.oracle.stored import write_known

        try:
            console.show_json(as_json(report)) if self.as_json else console.show(as_text(report))
        finally:  # The files are wanted even if nobody reads the output to its end.
            if self.junit:
                write_atomically(self.junit, as_junit(report))
            if self.write_known_failures:
                write_known(self.write_known_failures, report)
                console.remark(f"The failures are listed in {self.write_known_failures}.")
        raise typer.Exit(0 if report.passed else 1)


declares = gathering("habits", _conventions)
selects = gathering("selection", Selection)
reports = gathering("outcome", Outcome)


@declares
@reports
@selects
def check(
    command: Annotated[
        list[str], typer.Argument(metavar="COMMAND", help="Your adapter, after --.")
    ],
    *,
    seed: Seed = 0,
    timeout: Annotated[float | None, described("SECONDS", "For each reply; by default 10.")] = None,
    shrink: Annotated[bool, typer.Option(help="Look for a small input that fails.")] = True,
    selection: Selection,
    outcome: Outcome,
    habits: Declared,
) -> None:
    """Run seeded cases through your code, and judge its replies.

    The adapter reads one JSON request a line and prints one JSON reply a line. The options from
    --preset on declare its conventions. docs/oracle.md has a first adapter.

    \b
    Example:
      exactfit check --tier ordinary -- python adapter.py
    """
    from reference import oracle
    from reference.oracle.conventions import declared
    from reference.oracle.run import TIMEOUT

    conventions = declared(**habits)
    options = [*conventions.options(), *outcome.flags()]
    options += [] if timeout is None else ["--timeout", f"{timeout:g}"]
    for number in signal.Signals:  # Unwind, so that the subject is stopped too.
        if number.name in ("SIGTERM", "SIGHUP") and signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, lambda received, _: sys.exit(128 + received))
    with console.progress("Judging") as progress:
        report = oracle.check(
            command,
            tiers=selection.tiers,
            models=listed(selection.model),
            ids=listed(selection.case),
            seed=seed,
            conventions=conventions,
            strict=outcome.strict,
            allow_unstable=outcome.allow_unstable,
            known_failures=outcome.known_failures,
            timeout=TIMEOUT if timeout is None else timeout,
            shrink=shrink,
            progress=progress,
            replay=lambda case: shlex.join(
                ["exactfit", "check", "--case", case.id, *options, "--", *command]
            ),
        )
    outcome.deliver(report)


@declares
@selects
def cases(*, seed: Seed = 0, selection: Selection, habits: Declared) -> None:
    """Print the cases, with their exact answers and bounds.

    Each line is one JSON request.

    \b
    Example:
      exactfit cases --tier ordinary > cases.jsonl
      ./adapter < cases.jsonl > answers.jsonl
      exactfit judge answers.jsonl
    """
    from reference.oracle.cases import select
    from reference.oracle.conventions import declared
    from reference.oracle.export import exported

    conventions = declared(**habits)
    chosen = select(selection.tiers, listed(selection.model), seed, listed(selection.case))
    for case in chosen:
        console.show(json.dumps(exported(case, conventions), separators=(",", ":")))


@declares
@reports
@selects
def judge(
    answers: Annotated[
        str, typer.Argument(metavar="ANSWERS", help="One reply a line; - is stdin.")
    ],
    *,
    selection: Selection,
    outcome: Outcome,
    habits: Declared,
) -> None:
    """Judge a file of replies to the output of `exactfit cases`.

    Every case of the tiers that the file touches needs a reply, if only "unsupported".

    \b
    Example:
      exactfit judge answers.jsonl --junit report.xml
    """
    from reference.oracle.checking import check_answers
    from reference.oracle.conventions import declared
    from reference.oracle.results import Policy
    from reference.oracle.stored import read_answers, read_known

    conventions = declared(**habits)
    known = read_known(outcome.known_failures) if outcome.known_failures else {}
    words = ["exactfit", "judge", answers, *conventions.options(), *outcome.flags(), "--case"]
    with sys.stdin.buffer if answers == "-" else open(answers, "rb") as stream:
        replies = read_answers(stream, answers)
    with console.progress("Judging") as progress:
        report = check_answers(
            replies,
            (selection.tiers, listed(selection.model), listed(selection.case)),
            conventions,
            Policy(outcome.strict, outcome.allow_unstable, known),
            replay=lambda case: shlex.join([*words, case.id]),
            progress=progress,
        )
    outcome.deliver(report)


@reads_table
@declares
def audit(
    file: Annotated[str, typer.Argument(metavar="FILE", help="The rows that were fitted.")],
    answer: Annotated[Path, typer.Argument(metavar="ANSWER", help="The model, as one reply.")],
    *,
    target: Annotated[str, described("COLUMN", "The column that was predicted.")],
    weights: Annotated[str | None, described("COLUMN", "The column of weights.")] = None,
    model: Annotated[str | None, described("NAME", "Where the answer does not show it.")] = None,
    no_intercept: Annotated[bool, typer.Option("--no-intercept", help="None was fitted.")] = False,
    criterion: Annotated[
        str | None, described("NAME", "squared_error, gini, entropy, twoing.")
    ] = None,
    max_depth: Annotated[int | None, described("N", "By default, the tree's own depth.")] = None,
    min_samples_split: Annotated[int | None, described("N", "By default 2.")] = None,
    min_samples_leaf: Annotated[int | None, described("N", "By default 1.")] = None,
    allow_unstable: AllowUnstable = False,
    as_json: AsJson = False,
    habits: Declared,
    reading: Reading,
) -> None:
    """Judge one fitted model on your own data, read as floats.

    ANSWER is a JSON file with `coef` and `intercept`, with `nodes`, or with `predictions` for
    the file's rows.

    \b
    Example:
      exactfit audit cars.csv --target mpg tree.json --max-depth 4 --preset sklearn
    """
    from reference.data.files import read_table
    from reference.oracle import audit as auditing
    from reference.oracle.conventions import declared
    from reference.oracle.stored import read_object

    conventions, submitted = declared(**habits), read_object(answer)
    with console.progress("Reading") as progress:
        data = read_table(file, reading=reading, target=target, weights=weights, progress=progress)
    for remark in data.remarks:
        console.remark(remark)
    data = data.complete()
    places = (f"x{j} is {quoted(name)}" for j, name in enumerate(data.X.names))
    console.remark(f"Features count from 0: {', '.join(places)}.")
    options = {
        "model": model,
        "intercept": False if no_intercept else None,
        "criterion": criterion,
        "max_depth": max_depth,
        "min_samples_split": min_samples_split,
        "min_samples_leaf": min_samples_leaf,
    }
    given = {name: value for name, value in options.items() if value is not None}
    found = auditing.audit(data.X, data.y, data.weights, submitted, given, conventions)
    passed = found.judgement.passes(allow_unstable)
    if as_json:
        console.show_json(found.as_json() | {"passed": passed})
    else:
        console.show(found.as_text())
    raise typer.Exit(0 if passed else 1)
