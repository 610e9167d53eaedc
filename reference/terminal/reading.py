"""The options of every command that reads a table."""

import csv
import functools
import inspect
from collections.abc import Callable, Iterable, Sequence
from typing import Annotated, get_args

import typer

from reference.data.files.options import Mark, Reading, quoted
from reference.data.options import choice
from reference.errors import InputError

Command = Callable[..., None]
Words = list[str] | None


def described(metavar: str, help: str) -> object:
    """An option that takes a value."""
    return typer.Option(metavar=metavar, help=help, show_default=False)


def switch(name: str, help: str) -> object:
    """An option that takes no value, and has no --no- form."""
    return typer.Option(name, help=help)


def one_of(words: Sequence[str], help: str, metavar: str = "") -> object:
    """An option whose value is one of some words."""

    def checked(option: typer.CallbackParam, word: str | None) -> str | None:
        return None if word is None else choice(option.opts[0], word, words)

    return typer.Option(
        metavar=metavar or "|".join(words),
        help=help,
        show_default=False,
        parser=str,
        callback=checked,
    )


def listed(values: Iterable[str] | None) -> list[str]:
    """The items of an option that may be repeated, or given a list as in a line of CSV.

    >>> listed(["a, b", '"c,d"'])
    ['a', 'b', 'c,d']
    """
    try:
        rows = [next(csv.reader([value], skipinitialspace=True)) for value in values or ()]
    except csv.Error:
        raise InputError("in a list, an item with a line break needs double quotes") from None
    return [item for row in rows for item in row]


def gathering(name: str, gather: Callable[..., object]) -> Callable[[Command], Command]:
    """Share options: a command gets the keyword-only parameters of `gather` as options.

    Its own parameter `name` is the result of `gather` or, if that takes further arguments, a
    function of just those.
    """
    taken = inspect.signature(gather, eval_str=True).parameters
    shared = {key: p for key, p in taken.items() if p.kind is p.KEYWORD_ONLY}

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def wrapped(**options: object) -> None:
            bound = functools.partial(gather, **{key: options.pop(key) for key in shared})
            command(**options, **{name: bound() if len(shared) == len(taken) else bound})

        own = inspect.signature(command, eval_str=True).parameters
        parameters = [p for key in own for p in (shared.values() if key == name else [own[key]])]
        wrapped.__dict__["__signature__"] = inspect.Signature(parameters)
        wrapped.__annotations__ = {p.name: p.annotation for p in parameters}
        return wrapped

    return decorate


def _reading(
    *,
    columns: Annotated[Words, described("A,B", "Use only these columns as features.")] = None,
    exclude: Annotated[Words, described("A,B", "Leave these columns out.")] = None,
    nominal: Annotated[Words, described("A,B", "Read these columns as unordered levels.")] = None,
    ordinal: Annotated[
        Words, described("A=LOW,HIGH", "Give a column's levels in order. Repeat for each column.")
    ] = None,
    numeric: Annotated[
        Words, described("A,B", "Read these columns as numbers, even if they only count the rows.")
    ] = None,
    missing: Annotated[Words, described("WORD", "Read this word as a missing value.")] = None,
    not_missing: Annotated[
        Words, described("WORD", "Read this word as an ordinary level, even if it is NA or ?.")
    ] = None,
    ignore_unit: Annotated[
        Words,
        described("A,B", "Let these columns' percent or currency sign differ from the model's."),
    ] = None,
    skip: Annotated[
        Words, described("LINES", "Leave out lines (7 or 1-3), totals, headers or ragged rows.")
    ] = None,
    keep_totals: Annotated[
        bool, switch("--keep-totals", "Keep rows that look like totals.")
    ] = False,
    pad_rows: Annotated[bool, switch("--pad-rows", "Fill short rows with missing values.")] = False,
    no_header: Annotated[
        bool, switch("--no-header", "Read the first row as data, and name the columns V1, V2, ...")
    ] = False,
    names: Annotated[Words, described("A,B", "Name the columns of a file with no header.")] = None,
    decimal: Annotated[
        Mark | None, one_of(get_args(Mark), "The decimal mark. The other one groups digits.")
    ] = None,
    delimiter: Annotated[
        str | None, described("CHAR", "The character between cells, or the word tab or space.")
    ] = None,
    encoding: Annotated[
        str | None, described("NAME", "The file's text encoding, such as cp1251 or gbk.")
    ] = None,
    sheet: Annotated[str | None, described("NAME", "The sheet to read from a workbook.")] = None,
) -> Reading:
    orders = {}
    for declared in ordinal or ():
        name, _, levels = declared.partition("=")
        if not levels:
            raise InputError(f"--ordinal takes COLUMN=LOW,...,HIGH, not {quoted(declared)}")
        orders[name] = listed([levels])
    return Reading(
        encoding=encoding,
        delimiter=delimiter,
        decimal=decimal,
        sheet=sheet,
        skip=listed(skip),
        names=listed(names),
        missing=missing or (),
        not_missing=not_missing or (),
        no_header=no_header,
        numeric=listed(numeric),
        pad_rows=pad_rows,
        keep_totals=keep_totals,
        columns=listed(columns),
        exclude=listed(exclude),
        nominal=listed(nominal),
        ordinal=orders,
        ignore_unit=listed(ignore_unit),
    )


reads_table = gathering("reading", _reading)
