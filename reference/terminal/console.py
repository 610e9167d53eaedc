"""What every command shares: results, remarks, progress, and the way it ends."""

import io
import json
import os
import re
import stat
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn, TextIO

import typer

from reference.data.extras import MissingExtra
from reference.data.files.doubts import FileError
from reference.data.interrupts import stopping_at_once
from reference.errors import InputError
from reference.terminal.spelling import translated

if TYPE_CHECKING:
    from rich.progress import Progress

BAD_INPUT = 2
INTERRUPTED, CLOSED_PIPE = 130, 141
"""What a shell reports for Ctrl-C and for a closed pipe: 128 and the signal's number."""

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
"""Characters that a terminal obeys, or that reorder the text around them."""

_bars: list["Progress"] = []
"""The line of progress of each step that is under way."""


def printable(text: str) -> str:
    r"""Text that a terminal shows and does not obey.

    >>> print(printable("\x1b[31m[bold]"))
    \x1b[31m[bold]
    """
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text)


def show(text: str) -> None:
    """Print a result."""
    with writing_output():
        print(printable(text))


def show_json(value: object) -> None:
    """Print a result as JSON, which has no number for infinity or NaN: those become strings."""
    show(json.dumps(json.loads(json.dumps(value), parse_constant=str), indent=2))


def remark(text: str) -> None:
    """Print something that is not a result."""
    try:
        with _bar_hidden():
            print(printable(text), file=sys.stderr, flush=True)
    except OSError:  # That nobody reads the remarks is no reason to lose the result.
        _silence(sys.stderr)


@contextmanager
def writing_output() -> Iterator[None]:
    """Surround writes to standard output, so that a failure shows now and only once."""
    try:
        if _bars and not stat.S_ISREG(os.fstat(1).st_mode):
            _bars[-1].stop()  # The terminal now shows the results, perhaps through a pager.
        yield
        sys.stdout.flush()
    except OSError as error:
        _silence(sys.stdout)
        if isinstance(error, BrokenPipeError):
            raise typer.Exit(CLOSED_PIPE) from None
        raise OSError(error.errno, error.strerror, "standard output") from None


@contextmanager
def progress(description: str) -> Iterator[Callable[[float, float], None]]:
    """Surround a step of the work. On a terminal, a line names it and shows the time so far.

    This gives a function to call with the work done and the total, which fills the line's bar.
    Steps may nest, and the innermost one shows. It serves as a decorator too.
    """
    if not sys.stderr.isatty():
        yield lambda done, total: None
        return
    from rich.console import Console
    from rich.progress import Progress, TimeElapsedColumn

    columns = *Progress.get_default_columns()[:-1], TimeElapsedColumn()
    bar = Progress(
        *columns,
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
        redirect_stderr=False,
    )
    task = bar.add_task(description, total=None)
    with _bar_hidden():
        _bars.append(bar)
        try:
            _start(bar)
            yield lambda done, total: bar.update(task, completed=done, total=total)
        finally:
            _bars.pop().stop()


@contextmanager
def _bar_hidden() -> Iterator[None]:
    """Clear the line of progress, so that something else can be written there."""
    shown = [bar for bar in _bars if bar.live.is_started]
    for bar in shown:
        bar.stop()
    yield
    for bar in shown:
        _start(bar)


def _start(bar: "Progress") -> None:
    bar.start()
    bar.console.show_cursor()  # After Ctrl-C nothing would bring it back.


def application() -> typer.Typer:
    """A command line whose help and errors are plain text, so that brackets stay brackets."""
    return typer.Typer(
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )


def run(app: typer.Typer, arguments: list[str] | None = None) -> NoReturn:
    """Run a command line. What the user can mend ends with one message and no traceback."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # The locale's encoding may lack some letters.
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        with stopping_at_once(), warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: remark(f"Warning: {message}")
            app(arguments, windows_expand_args=False)  # or * would become file names
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)
    except FileError as error:
        _fail(translated(error, command := _typed(arguments), _helps(app, command)))
    except (InputError, MissingExtra) as error:
        _fail(str(error))
    except OSError as error:
        _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except MemoryError:
        _fail("there is not enough memory")
    sys.exit(0)


def _typed(arguments: list[str] | None) -> list[str]:
    """The command line, which starts with exactfit or with such words as python -m derivations."""
    if arguments is None and Path(sys.argv[0]).stem != "exactfit":
        return sys.orig_argv
    return ["exactfit", *(sys.argv[1:] if arguments is None else arguments)]


def _helps(app: typer.Typer, words: list[str]) -> dict[str, str]:
    """The help of each option of the command that these words run."""
    command = typer.main.get_command(app)
    offered = getattr(command, "commands", {})
    command = next((offered[word] for word in words if word in offered), command)
    return {name: getattr(each, "help", "") for each in command.params for name in each.opts}


def _fail(message: str) -> NoReturn:
    remark(f"Error: {message}")
    sys.exit(BAD_INPUT)


def _silence(stream: TextIO) -> None:
    """Python flushes again as it exits, and would report the same failure with a traceback."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
