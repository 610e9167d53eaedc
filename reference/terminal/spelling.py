"""The library's options as they are typed on a command line, for the advice in messages."""

import csv
import io
import os
import re
import shlex
from collections.abc import Mapping, Sequence

from reference.data.files.doubts import FileError, Options

_SINGLE_WORDS = ("missing", "not_missing")
"""These options are repeated for each word, which may hold a comma. Other lists are CSV."""


def translated(error: FileError, command: Sequence[str], helps: Mapping[str, str]) -> str:
    """A file's doubts with the command's options and their help, then the command to run next."""
    end = command.index("--") if "--" in command else len(command)

    def choice(options: Options) -> str:
        return f"{_line(words := _words(options)):<24}  {helps.get(words[0], '')}".rstrip()

    def whole(options: Options) -> str:
        return _line([*command[:end], *_words(options), *command[end:]])

    return error.explain(choice, whole)


def _words(options: Options) -> list[str]:
    """The arguments that give these options.

    >>> _words({"missing": ["?", "-"], "exclude": ["id", "a,b"], "no_header": True})
    ['--missing', '?', '--missing', '-', '--exclude', 'id,"a,b"', '--no-header']
    """
    words = []
    for name, value in options.items():
        option = "--" + name.replace("_", "-")
        if not isinstance(value, list):
            words += [option] if value is True else [option, "..." if value is ... else str(value)]
        elif name in _SINGLE_WORDS:
            words += (word for item in value for word in (option, item))
        else:
            csv.writer(row := io.StringIO()).writerow(value)
            words += [option, row.getvalue().removesuffix("\r\n")]
    return words


def _line(words: Sequence[str]) -> str:
    """The words, quoted so that a shell passes each on as it is."""
    return " ".join(map(_for_windows if os.name == "nt" else _for_posix, words))


def _for_posix(word: str) -> str:
    r"""A character that a terminal would obey is written as its bytes.

    >>> print(_for_posix("$(date)"), _for_posix("a\x1b"))
    '$(date)' $'\x61\x1b'
    """
    if all(character.isprintable() or character == "\n" for character in word):
        return shlex.quote(word)
    return "$'" + "".join(f"\\x{byte:02x}" for byte in os.fsencode(word)) + "'"


def _for_windows(word: str) -> str:
    """For cmd.exe, which takes everything between double quotes as it is, but for %NAME%."""
    if re.fullmatch(r"[-\w./\\:]+", word):
        return word
    escaped = re.sub(r'(\\+)(?="|\Z)', r"\1\1", word).replace('"', '""')
    return f'"{escaped}"'
