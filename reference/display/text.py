"""Names, labels and numbers, made fit to look at."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from operator import call

LONGEST_NAME = 80
"""In characters. A survey's question fits, and a pasted page does not."""

_UNSEEN = {"Cc", "Cs", "Cn", "Zl", "Zp"}
"""Controls, line breaks and code points that are no character: they have no glyph, or break XML."""

_REORDERING = {"LRE", "RLE", "LRO", "RLO", "PDF", "LRI", "RLI", "FSI", "PDI"}
"""Marks that would turn round the text that follows them."""


def visible(text: str) -> str:
    r"""The text with an escape for each character that cannot be shown.

    >>> print(visible("größe\n\x00"))
    größe\n\x00
    """
    if text.isascii() and text.isprintable():
        return text
    return "".join(
        ascii(char)[1:-1]
        if unicodedata.category(char) in _UNSEEN or unicodedata.bidirectional(char) in _REORDERING
        else char
        for char in text
    )


def clipped(text: str, length: int) -> str:
    """At most so many characters. The middle goes, since names tend to differ at their ends."""
    kept = (length - 1) // 2
    return text if len(text) <= length else f"{text[:kept]}…{text[-kept:]}"


def shown(value: object) -> str:
    r"""A user's name, label or number in full, to stand among words and signs of ours.

    Text is quoted where it could be mistaken for those, or has an escape in it.

    >>> print(shown("red"), shown("red, dark"), shown("a\nb"), shown(2.0))
    red 'red, dark' 'a\nb' 2
    """
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    text = str(value)
    if text and text == text.strip() and visible(text) == text and not set(text) & set(",{}"):
        return text
    return "'" + visible(text.replace("\\", "\\\\").replace("'", "\\'")) + "'"


def name(value: object) -> str:
    """The same for a picture, where a very long name loses its middle."""
    text = shown(value if isinstance(value, float) else clipped(str(value), LONGEST_NAME))
    # Without this mark, a name in Hebrew or Arabic would draw the next sign and number into itself.
    from_the_right = any(unicodedata.bidirectional(char) in ("R", "AL") for char in text)
    return text + "\N{LEFT-TO-RIGHT MARK}" * from_the_right


def cut_short(number: str) -> str:
    """A number's text, with a long fraction cut off by a mark that says so.

    >>> cut_short("0.6666666666666666"), cut_short("1700000000.5"), cut_short("2.000000001")
    ('0.6666…', '1700000000.5', '2.000000001')
    """
    return re.sub(r"(\.0*[1-9]\d{3})\d{2,}", r"\1…", number)


def mean(value: float) -> str:
    """To six digits, or to the unit where that saves an exponent.

    >>> mean(2 / 3), mean(1234567.89)
    ('0.666667', '1234568')
    """
    return f"{value:.0f}" if 1e5 <= abs(value) < 1e15 else f"{value:.6g}"


def counted(count: int, one: str, many: str = "") -> str:
    """Such as "1 leaf" or "2,000 rows"."""
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def wrapped(text: str, columns: int) -> Iterator[str]:
    """Lines that break at spaces where they can. A wide character takes two columns."""
    line = ""
    for word in re.findall(r"[^ _]+[ _]*|[ _]+", text):
        for piece in [word] if _width(word.rstrip(" ")) <= columns else word:
            if line and _width(piece) and _width(line + piece.rstrip(" ")) > columns:
                yield line.rstrip(" ")
                line = ""
            line += piece
    if line:
        yield line


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    from rich.cells import cell_len  # only now, since it is slow to load

    return cell_len(text)


def abridged(n_rows: int, marked: int | None, most: int) -> Iterator[int | str]:
    """The rows to show of a long table: its ends and the marked row's neighbours, about `most`.

    Where rows are left out, a sentence says so in their place.

    >>> list(abridged(100, None, 4))
    [0, 1, '⋯ 96 rows left out ⋯', 98, 99]
    """
    centres = [0, n_rows] + ([] if marked is None else [marked])
    radius = n_rows if n_rows <= most else most // (2 * len(centres) - 2)
    last = -1
    for row in sorted(
        {row for at in centres for row in range(n_rows)[max(at - radius, 0) : at + radius]}
    ):
        if row > last + 1:
            yield f"⋯ {counted(row - last - 1, 'row')} left out ⋯"
        yield (last := row)


def aligned(rows: Sequence[Sequence[str]], left: int = 0) -> list[str]:
    """The lines of a table. The first `left` columns are flush left, and the others right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    sides = [str.ljust] * left + [str.rjust] * (len(widths) - left)
    return ["  ".join(map(call, sides, row, widths)).rstrip() for row in rows]
