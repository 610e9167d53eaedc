"""The commands that judge another implementation: check, cases, judge and audit."""

import json
import os
import shlex
import signal
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from reference.cli.conventions import Declared, declares
from reference.data.files.options import Reading, quoted
from reference.errors import InputError
from reference.terminal import console
from reference.terminal.options import check_outputs
from reference.terminal.reading import Words, described, gathering, listed, reads_table

if TYPE_CHECKING:
    from reference.oracle.protocol import Subject

AsJson = Annotated[bool, typer.Option("--json", help="Print the report as JSON.")]
Seed = Annotated[int, typer.Option(metavar="N", help="Draw other numbers for the same cases.")]
Require = Annotated[
    Words, described("FIGURE", "Fail if a reply lacks this, where its case has it.")
]
AllowUnstable = Annotated[
    bool,
    typer.Option("--allow-unstable", help="Accept errors as large as a known unstable formula's."),
]


@dataclass(frozen=True, kw_only=True)
class Selection:
    tier: Annotated[Words, described("ordinary|hard|extreme", "Use only this tier.")] = None
    model: Annotated[Words, described("NAME", "Use only this model, such as linear.")] = None
    case: Annotated[Words, described("ID", "Use only this case, such as linear/plane/0.")] = None

    @property
    def tiers(self) -> list[str]:
        return [] if "all" in listed(self.tier) else listed(self.tier)


@dataclass(frozen=True, kw_only=True)
class Outcome:
    strict: Annotated[
        bool, typer.Option("--strict", help="Fail on any fault or inconclusive case, in any tier.")
    ] = False
    allow_unstable: AllowUnstable = False
    min_judged: Annotated[
        int, typer.Option(metavar="N", min=1, help="Fail if fewer cases than this are judged.")
    ] = 1
    known_failures: Annotated[
        Path | None, described("FILE", "Expect the cases that this file lists to fail.")
    ] = None
    write_known_failures: Annotated[
        Path | None, described("FILE", "List this run's failures in a file.")
    ] = None
    require: Require = None
    as_json: AsJson = False
    junit: Annotated[Path | None, described("FILE", "Also write the report as JUnit XML.")] = None

    def check_paths(self, *inputs: str) -> None:
        """Refuse an output that would replace an input. A list of known failures may be updated."""
        listing = {"--write-known-failures": self.write_known_failures}
        check_outputs({"--junit": self.junit} | listing, map(Path, inputs))
        check_outputs({"--junit": self.junit}, [self.known_failures])

    def run(
        self,
        subject: "Subject | list[str]",
        declared: Declared,
        replay: Callable[[str, list[str]], list[str]],
        **options: Any,
    ) -> None:
        """Check a subject, deliver the report, and exit.

        `replay` gives the words that run one case again, from its id and the shared flags.
        """
        from reference import oracle
        from reference.data.writing import write_atomically
        from reference.oracle.report import as_json, as_junit, as_text
        from reference.oracle.stored import write_known

        flags = [*declared.options(), *["--strict"] * self.strict]
        flags += ["--allow-unstable"] * self.allow_unstable
        flags += [word for name in listed(self.require) for word in ("--require", name)]
        with console.progress("Judging") as progress:
            report = oracle.check(
                subject,
                require=listed(self.require),
                conventions=declared,
                strict=self.strict,
                allow_unstable=self.allow_unstable,
                known_failures=self.known_failures,
                min_judged=self.min_judged,
                progress=progress,
                replay=lambda case: shlex.join(["exactfit", *replay(case.id, flags)]),
                **options,
            )
        try:
            console.show_json(as_json(report)) if self.as_json else console.show(as_text(report))
        finally:  # The files are wanted even if nobody reads the output to its end.
            if self.junit:
                write_atomically(self.junit, as_junit(report))
            if self.write_known_failures:
                write_known(self.write_known_failures, report)
                console.remark(f"The failures are listed in {self.write_known_failures}.")
        raise typer.Exit(0 if report.passed else 1)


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
    fuzz: Annotated[
        float, described("SECONDS", "Then draw new cases of many sizes and options for so long.")
    ] = 0,
    timeout: Annotated[
        float | None, described("SECONDS", "Wait this long for each reply; by default 10.")
    ] = None,
    shrink: Annotated[bool, typer.Option(help="Look for a small input that fails.")] = True,
    selection: Selection,
    outcome: Outcome,
    conventions: Declared,
) -> None:
    """Run seeded cases through your code, and judge its replies.

    The adapter reads one JSON request a line and prints one JSON reply a line. The options from
    --preset on declare its conventions. docs/oracle.md has a first adapter.

    \b
    Example:
      exactfit check --tier ordinary -- python adapter.py
      exactfit check --fuzz 20 --require coef -- python adapter.py
    """
    from reference.oracle.timeouts import TIMEOUT

    outcome.check_paths(*filter(os.path.isfile, command))
    waiting = [] if timeout is None else ["--timeout", f"{timeout:g}"]
    for number in signal.Signals:  # Unwind, so that the subject is stopped too.
        if (
            number.name in ("SIGINT", "SIGTERM", "SIGHUP")
            and signal.getsignal(number) != signal.SIG_IGN
        ):
            signal.signal(number, lambda received, _: sys.exit(128 + received))
    outcome.run(
        command,
        conventions,
        lambda case, flags: ["check", "--case", case, *flags, *waiting, "--", *command],
        tiers=selection.tiers,
        models=listed(selection.model),
        ids=listed(selection.case),
        seed=seed,
        fuzz=fuzz,
        timeout=TIMEOUT if timeout is None else timeout,
        shrink=shrink,
    )


@declares
@selects
def cases(
    *,
    seed: Seed = 0,
    drawn: Annotated[int, described("N", "Add so many drawn cases of many sizes and options.")] = 0,
    selection: Selection,
    conventions: Declared,
) -> None:
    """Print the cases, with their exact answers and bounds.

    Each line is one JSON request.

    \b
    Example:
      exactfit cases --tier ordinary > cases.jsonl
      ./adapter < cases.jsonl > answers.jsonl
      exactfit judge answers.jsonl
    """
    from reference.oracle.cases import select
    from reference.oracle.export import exported
    from reference.oracle.fuzzing import drawn_cases

    chosen = select(selection.tiers, listed(selection.model), seed, listed(selection.case))
    chosen += drawn_cases(drawn, tiers=selection.tiers, models=listed(selection.model), seed=seed)
    for case in sorted(chosen, key=lambda case: -case.version):  # `judge` relies on this order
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
    conventions: Declared,
) -> None:
    """Judge a file of replies to the output of `exactfit cases`.

    Every case of the tiers that the file touches needs a reply, if only "unsupported".

    \b
    Example:
      exactfit judge answers.jsonl --junit report.xml
    """
    from reference.oracle.cases import find_case
    from reference.oracle.protocol import BadReply
    from reference.oracle.stored import cases_to_judge, read_answers

    outcome.check_paths(answers)
    with sys.stdin.buffer if answers == "-" else open(answers, "rb") as stream:
        replies = read_answers(stream, answers)
    tiers, models = selection.tiers, listed(selection.model)
    chosen = cases_to_judge(replies, tiers, models, listed(selection.case))
    advice = 'reply "unsupported" to what is not implemented, or pass --model'
    missing = BadReply("no answer", f"the file has no reply to this case; {advice}")
    outcome.run(
        lambda request: replies.get(find_case(request["id"]), missing),
        conventions,
        lambda case, flags: ["judge", answers, *flags, "--case", case],
        ids=[case.id for case in chosen],
        tiers=tiers or [case.tier for case in replies] or ["ordinary"],  # if no case is chosen
        models=models,
        shrink=False,
    )


@reads_table
@declares
def audit(
    file: Annotated[str, typer.Argument(metavar="FILE", help="The rows that were fitted.")],
    answer: Annotated[Path, typer.Argument(metavar="ANSWER", help="The model, as one reply.")],
    *,
    target: Annotated[str | None, described("COLUMN", "The column that was predicted.")] = None,
    formula: Annotated[str | None, described("TEXT", "A linear model in R's notation.")] = None,
    weights: Annotated[str | None, described("COLUMN", "The column of weights.")] = None,
    model: Annotated[
        str | None, described("NAME", "The model, if the answer does not show it.")
    ] = None,
    no_intercept: Annotated[
        bool, typer.Option("--no-intercept", help="The model was fitted without an intercept.")
    ] = False,
    ridge: Annotated[float | None, described("X", "The penalty on the squared slopes.")] = None,
    errors: Annotated[
        str | None, described("NAME", "The kind of standard errors: HC0 to HC3, cluster or HAC.")
    ] = None,
    clusters: Annotated[
        str | None, described("COLUMN", "The column that names each row's cluster.")
    ] = None,
    lags: Annotated[int | None, described("N", "The number of lags of HAC errors.")] = None,
    criterion: Annotated[
        str | None, described("NAME", "The tree's criterion, such as squared_error or gini.")
    ] = None,
    max_depth: Annotated[
        int | None, described("N", "The limit on the depth; by default the tree's own depth.")
    ] = None,
    min_samples_split: Annotated[
        int | None, described("N", "The fewest rows in a node that was split; by default 2.")
    ] = None,
    min_samples_leaf: Annotated[
        int | None, described("N", "The fewest rows in a leaf; by default 1.")
    ] = None,
    allow_unstable: AllowUnstable = False,
    require: Require = None,
    as_json: AsJson = False,
    conventions: Declared,
    reading: Reading,
) -> None:
    """Judge one fitted model on your own data, read as floats.

    ANSWER is a JSON file with `coef` and `intercept`, with `nodes`, or with `predictions` for
    the file's rows. It may add figures such as `standard_errors`.

    \b
    Example:
      exactfit audit cars.csv --target mpg tree.json --max-depth 4 --preset sklearn
      exactfit audit pay.csv --formula "log(wage) ~ educ * region" fit.json
    """
    from reference.cli.linear import PendingFormula
    from reference.data.files import read_table
    from reference.data.options import choice
    from reference.linear.model_formula.parsing import named_columns
    from reference.oracle import audit as auditing
    from reference.oracle.protocol import JUDGED_FIELDS
    from reference.oracle.stored import read_object

    if (target is None) == (formula is None):
        raise InputError("give either --target COLUMN or --formula TEXT")
    required = [choice("--require", name, JUDGED_FIELDS) for name in listed(require)]
    submitted, wording = (
        read_object(answer),
        PendingFormula(formula, [n for n in (weights, clusters) if n]),
    )
    with console.progress("Reading") as progress:
        data = read_table(
            file,
            reading=reading,
            target=target,
            weights=weights,
            groups=clusters,
            choose=wording.columns if formula else None,
            named=named_columns(formula or ""),
            progress=progress,
        )
    for remark in data.remarks:
        console.remark(remark)
    data, parsed = data.complete(), wording.parsed
    y = data.y if parsed is None else parsed
    assert y is not None
    options = {
        "model": model,
        "intercept": False if no_intercept else parsed and parsed.intercept,
        "ridge": ridge,
        "errors": errors,
        "clusters": data.groups,
        "lags": lags,
        "criterion": criterion,
        "max_depth": max_depth,
        "min_samples_split": min_samples_split,
        "min_samples_leaf": min_samples_leaf,
    }
    given = {name: value for name, value in options.items() if value is not None}
    with console.progress("Judging"):
        found = auditing.audit(data.X, y, data.weights, submitted, given, conventions, required)
    places = (f"x{j} is {quoted(name)}" for j, name in enumerate(found.names))
    console.remark(f"Features count from 0: {', '.join(places)}.")
    passed = found.judgement.passes(allow_unstable)
    if as_json:
        console.show_json(found.as_json() | {"passed": passed})
    else:
        console.show(found.as_text())
    raise typer.Exit(0 if passed else 1)
