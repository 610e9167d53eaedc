"""What all pictures share: the figure, literal text, and saving."""

import io
import math
import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import matplotlib
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, findfont, fontManager, get_font
from matplotlib.text import Text

from reference.data.writing import write_atomically
from reference.display.text import clipped
from reference.errors import InputError

if TYPE_CHECKING:
    from matplotlib.typing import RcKeyType

_UNDATED: dict[str, dict[str, None]] = {
    "png": {},
    "svg": {"Date": None},
    "pdf": {"CreationDate": None},
}
"""The formats, each with what must be left out for a picture to have the same bytes every time."""

_DPI = 150
_MAX_PIXELS = 40_000_000
_MAX_SIDE = 30_000
"""A larger picture is saved more coarsely, so that it takes little memory and viewers open it."""

_SETTINGS: dict["RcKeyType", str] = {"svg.hashsalt": "exactfit", "svg.fonttype": "none"}
"""An SVG file keeps its text as text, which the viewer draws in its own fonts."""


class Picture(Figure):
    """A figure that a notebook shows even if pyplot was never imported."""

    def _repr_png_(self) -> bytes:
        return _rendered(self, "png", self.dpi)


def require_format(path: str | os.PathLike[str]) -> str:
    """Refuse a picture's name that `save` would refuse, as before a long fit.

    Parameters
    ----------
    path : str or path
        The name.

    Returns
    -------
    str
        The format that its ending names.
    """
    ending = Path(path).suffix.lower().removeprefix(".")
    if ending not in _UNDATED:
        raise InputError(f"{os.fspath(path)}: a picture's name must end in .png, .svg or .pdf")
    return ending


def save(figure: Figure, path: str | os.PathLike[str]) -> None:
    """Write a picture, whole or not at all.

    Parameters
    ----------
    figure : matplotlib.figure.Figure
        The picture.
    path : str or path
        A name that ends in .png, .svg or .pdf.
    """
    write_atomically(path, _rendered(figure, require_format(path), _DPI))


def font_for(text: str, size: float) -> FontProperties:
    """The usual font, and after it those that have the characters which it lacks."""
    others = filter(None, map(_family_with, _lacking(text)))
    return FontProperties(
        family=[*FontProperties().get_family(), *dict.fromkeys(others)], size=size
    )


def make_literal(label: Text, size: float) -> None:
    """Have matplotlib draw a text as it is, and never as mathematics."""
    label.set(fontproperties=font_for(label.get_text(), size), parse_math=False, usetex=False)


@contextmanager
def without_glyph_warnings() -> Iterator[None]:
    """matplotlib warns of each missing character, again and again, and names no remedy."""
    with warnings.catch_warnings():
        warnings.filterwarnings(
            "ignore", r"Glyph \d+ .* missing from|Matplotlib currently does not"
        )
        yield


def _rendered(figure: Figure, kind: str, dpi: float) -> bytes:
    text = "".join(label.get_text() for label in figure.findobj(Text))
    if kind != "svg" and (lost := [char for char in _lacking(text) if not _family_with(char)]):
        warnings.warn(
            f"no installed font has {clipped(''.join(lost), 20)}, so boxes stand in the picture. "
            "Save it as .svg, or install a font that does, such as one of Noto's, and delete "
            f"the font list in {matplotlib.get_cachedir()}",
            stacklevel=3,
        )
    width, height = figure.get_figwidth(), figure.get_figheight()
    dpi = min(dpi, math.sqrt(_MAX_PIXELS / (width * height)), _MAX_SIDE / max(width, height))
    stream = io.BytesIO()
    with matplotlib.rc_context(_SETTINGS), without_glyph_warnings():
        figure.savefig(stream, format=kind, dpi=dpi, metadata=_UNDATED[kind])
    return stream.getvalue()


def _lacking(text: str) -> list[str]:
    """The characters that the usual font does not have."""
    usual = get_font(findfont(FontProperties()))
    return sorted(char for char in set(text) - {"\n"} if not usual.get_char_index(ord(char)))


@cache
def _family_with(char: str) -> str | None:
    """An installed family that has the character. matplotlib tries only those that it is given."""
    for family, file in _regular_fonts():
        if get_font(file).get_char_index(ord(char)):
            return family
    return None


@cache
def _regular_fonts() -> list[tuple[str, str]]:
    """Sans-serif first. The last resort has every character, but only as a placeholder."""
    fonts = {
        (font.name, font.fname)
        for font in fontManager.ttflist
        if (font.style, font.weight) == ("normal", 400)
        and "lastresort" not in font.name.lower().replace(" ", "")
        and os.path.exists(font.fname)  # matplotlib's list outlives a font that is removed
    }
    return sorted(fonts, key=lambda font: ("Sans" not in font[0], font))
