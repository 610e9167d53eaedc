"""A whole run, through a function or a command."""

import math
import os
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext

from reference.errors import InputError
from reference.oracle.cases import TIERS, Case, select
from reference.oracle.conventions import Conventions, declared
from reference.oracle.fuzzing import Fuzzer
from reference.oracle.process import running
from reference.oracle.protocol import BadReply, Message
from reference.oracle.results import Policy, Report
from reference.oracle.run import TIMEOUT, Progress, Subject, run
from reference.oracle.stored import Location, read_known


def check(
    subject: Subject | Sequence[str],
    *,
    tiers: Collection[str] = (),
    models: Collection[str] = (),
    ids: Collection[str] = (),
    seed: int = 0,
    fuzz: float = 0.0,
    require: Collection[str] = (),
    conventions: Conventions | str | None = None,
    strict: bool = False,
    allow_unstable: bool = False,
    known_failures: Location | None = None,
    min_judged: int = 1,
    timeout: float = TIMEOUT,
    shrink: bool = True,
    progress: Progress = lambda done, total: None,
    replay: Callable[[Case], str] = lambda case: f"check(subject, ids=[{case.id!r}])",
) -> Report:
    """Run the cases through a function from request to reply, or through a command's words.

    Parameters
    ----------
    subject : callable or list of str
        A function from a request to a reply, or the words of a command.
    tiers, models, ids : list of str
        Run only the cases of these tiers and models, or with these ids. By default, all.
    seed : int
        Draws other numbers for the same cases.
    fuzz : float
        After those cases, draw new ones of many sizes and options for this many seconds.
    require : list of str
        Fields such as "coef" or "r_squared". The run fails if a reply lacks one that its case has.
    conventions : Conventions or str, optional
        What the subject is known to do, or the name of a preset such as "sklearn".
    strict : bool
        Whether any fault or inconclusive case fails the run, in any tier.
    allow_unstable : bool
        Whether to accept errors as large as those of a known unstable formula.
    known_failures : path, optional
        A file that lists the cases which are expected to fail.
    min_judged : int
        The run fails if it judges fewer cases than this.
    timeout : float
        The seconds to wait for each reply. Only a command can be timed out.
    shrink : bool
        Whether to look for a small input that fails.
    progress : callable
        Is called with the work done and the total.
    replay : callable
        Gives the words that run one case again, for the report.

    Returns
    -------
    Report
        Each case's verdict, and the faults in groups.

    Examples
    --------
    >>> from reference.oracle.adapter import answer
    >>> check(answer, tiers=["hard"], models=["sgd"]).counts
    {'exact': 2}
    """
    if not 0 < timeout < math.inf:
        raise InputError(f"timeout must be a positive number of seconds, not {timeout}")
    if not 0 <= fuzz < math.inf:
        raise InputError(f"fuzz must be a number of seconds, not {fuzz}")
    chosen = select(tiers, models, seed, ids)
    known = read_known(known_failures) if known_failures else {}
    policy = Policy(strict, allow_unstable, known, min_judged, require)
    conventions = declared(conventions)
    with _opened(subject, timeout) as ask:
        return run(
            ask,
            chosen,
            conventions,
            policy,
            replay=replay,
            timeout=timeout,
            shrinking=shrink,
            progress=progress,
            fuzz=fuzz,
            fuzzer=lambda answered: Fuzzer(answered, tiers, seed),
        )


def check_answers(
    answers: Mapping[Case, Message],
    selection: tuple[Collection[str], Collection[str], Collection[str]],
    conventions: Conventions,
    policy: Policy,
    *,
    replay: Callable[[Case], str],
    progress: Progress,
) -> Report:
    """Judge stored replies to the selected tiers, models and ids.

    The tiers and seeds are by default those that the answers touch. A case of theirs with no
    answer is an error, so that an adapter which stopped half way cannot pass.

    Answers to an older export are judged on the cases that it had. An export starts with its
    newest cases, so a file that was cut short does not look older than it is. Drawn cases are the
    newest, and those that the file answers are judged.
    """
    tiers, models, ids = selection
    touched = sorted(
        {(case.seed, TIERS.index(case.tier)) for case in answers if not case.size}
    ) or [(0, 0)]
    found = (select(tiers or [TIERS[tier]], models, seed, ids) for seed, tier in touched)
    chosen = [*dict.fromkeys(case for cases in found for case in cases)]
    wanted = (case for case in answers if case.size and case.model in (models or [case.model]))
    chosen += [case for case in wanted if case.tier in (tiers or TIERS) and not ids]
    version = max((case.version for case in answers), default=0)
    if not ids and (older := [case for case in chosen if case.version <= version]):
        chosen = older
    replies = {case.id: reply for case, reply in answers.items()}

    def look_up(request: Message) -> Message:
        if request["id"] not in replies:
            advice = 'reply "unsupported" to what is not implemented, or pass --model'
            raise BadReply("no answer", f"the file has no reply to this case; {advice}")
        return replies[request["id"]]

    return run(
        look_up, chosen, conventions, policy, replay=replay, shrinking=False, progress=progress
    )


def _opened(subject: Subject | Sequence[str], timeout: float) -> AbstractContextManager[Subject]:
    def call(request: Message) -> object:
        assert callable(subject)
        try:
            return subject(request)
        except Exception as error:
            raise BadReply("crash", f"the subject raised {error!r}") from error

    if callable(subject):
        return nullcontext(call)
    if isinstance(subject, str) or not subject:
        raise InputError("subject must be a function, or a command as a list of its words")
    return running([*map(os.fspath, subject)], timeout)
