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


def name(value: object) -> str:
    """A user's name or label, to stand among words and signs of ours."""
    text = visible(clipped(str(value), LONGEST_NAME))
    if not text or text != text.strip() or ", " in text:
        text = f"“{text}”"
    # Without this mark, a name in Hebrew or Arabic would draw the next sign and number into itself.
    from_the_right = any(unicodedata.bidirectional(char) in ("R", "AL") for char in text)
    return text + "\N{LEFT-TO-RIGHT MARK}" * from_the_right


def threshold(value: float) -> str:
    """To 15 digits, which hides a midpoint's rounding. A long fraction is cut off, and says so.

    >>> threshold(2.4499999999999997), threshold(2 / 3), threshold(1700000000.5)
    ('2.45', '0.6666…', '1700000000.5')
    """
    if abs(value) >= 1e14:
        return repr(value).removesuffix(".0")
    return re.sub(r"(\.0*[1-9]\d{3})\d{2,}", r"\1…", f"{value:.15g}")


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
    spacing = (char for char in text if unicodedata.category(char) not in ("Mn", "Mc", "Cf"))
    return sum(1 + (unicodedata.east_asian_width(char) in "WF") for char in spacing)


def aligned(rows: Sequence[Sequence[str]], left: int = 0) -> list[str]:
    """The lines of a table. The first `left` columns are flush left, and the others right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    sides = [str.ljust] * left + [str.rjust] * (len(widths) - left)
    return ["  ".join(map(call, sides, row, widths)).rstrip() for row in rows]
