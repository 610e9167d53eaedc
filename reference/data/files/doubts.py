"""What stops a file from being read, and the options that would let it be."""

from collections.abc import Callable, Mapping, Sequence
from types import EllipsisType
from typing import TypeAlias

from reference.errors import InputError

Options: TypeAlias = Mapping[str, bool | str | list[str] | EllipsisType]
"""Values for fields of `Reading` and arguments of `open_table`. Only the user can fill in `...`."""

_SHOWN = _ROUNDS = 20
"""A message shows this many doubts, and the file is read at most this many times to find them."""


class Doubt(InputError):
    """One problem, and the choices that settle it. The likeliest choice comes first."""

    def __init__(self, problem: str, *choices: Options) -> None:
        super().__init__(problem)
        self.choices = choices


class FileError(InputError):
    """A file's doubts. If `settling` has options, the file is known to be readable with them."""

    def __init__(self, doubts: Sequence[Doubt], file: str = "", settling: Options | None = None):
        super().__init__(file)
        self.args = doubts, file, settling  # from which a copy is made
        self.doubts, self.file, self.settling = doubts, file, settling

    def __str__(self) -> str:
        def spell(options: Options) -> str:
            return ", ".join(f"{n}={'...' if v is ... else repr(v)}" for n, v in options.items())

        return self.explain(spell, spell)

    def explain(self, spell: Callable[[Options], str], call: Callable[[Options], str]) -> str:
        """The message. `spell` writes one choice, and `call` the whole call with options added."""
        lines = []
        for doubt in self.doubts[:_SHOWN]:
            lines += [f"{self.file}: {doubt}", *(f"    {spell(each)}" for each in doubt.choices)]
        if more := self.doubts[_SHOWN:]:
            lines.append(f"Doubts not shown: {len(more):,}.")
        if self.settling:
            lines.append(f"To take the first choice each time:\n  {call(self.settling)}")
        return "\n".join(lines)


def all_doubts(error: InputError, file: str, read: Callable[[Options], object]) -> FileError:
    """An error, and those that it hides: take each first choice, and `read` the file again."""
    found: dict[str, Doubt] = {}
    options: Options = {}
    for _ in range(_ROUNDS):
        one = error if isinstance(error, Doubt) else Doubt(str(error))
        new = error.doubts if isinstance(error, FileError) else [one]
        found |= {str(doubt): doubt for doubt in new}
        firsts = [d.choices[0] for d in new if d.choices and ... not in d.choices[0].values()]
        tried, options = options, merged(options, *firsts)
        if len(firsts) < len(new) or options == tried:
            break
        try:
            read(options)
            return FileError([*found.values()], file, options)
        except InputError as later:
            error = later
    return FileError([*found.values()], file)


def merged(options: Options, *more: Options) -> Options:
    """Lists are joined, as those of a repeated option are. Otherwise the last value stands."""
    for name, value in (item for each in more for item in each.items()):
        if isinstance(value, list) and isinstance(earlier := options.get(name), Sequence):
            value = [*earlier, *(item for item in value if item not in earlier)]
        options = {**options, name: value}
    return options
