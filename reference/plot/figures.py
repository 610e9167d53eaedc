"""What all pictures share: the figure, literal text, and saving."""

import io
import math
import os
from functools import cache
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, findfont, fontManager, get_font

from reference.data.files.writing import replacing
from reference.errors import InputError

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


class Picture(Figure):
    """A figure that a notebook shows even if pyplot was never imported."""

    def _repr_png_(self) -> bytes:
        stream = io.BytesIO()
        self.savefig(stream, format="png", dpi=_dpi(self, self.dpi))
        return stream.getvalue()


def require_format(path: str | os.PathLike[str]) -> str:
    """The format that a file's ending names. Call it to refuse a name before a long fit."""
    ending = Path(path).suffix.lower().removeprefix(".")
    if ending not in _UNDATED:
        raise InputError(f"{os.fspath(path)}: a picture's name must end in .png, .svg or .pdf")
    return ending


def save(figure: Figure, path: str | os.PathLike[str]) -> None:
    """Write a PNG, SVG or PDF file, whole or not at all."""
    kind = require_format(path)
    with replacing(path) as stream, matplotlib.rc_context({"svg.hashsalt": "exactfit"}):
        figure.savefig(stream, format=kind, dpi=_dpi(figure, _DPI), metadata=_UNDATED[kind])


def literal(text: str, size: float) -> dict[str, Any]:
    """The options under which matplotlib draws this text as it is, in fonts that have it."""
    usual = get_font(findfont(FontProperties()))
    lacking = sorted({char for char in text if not usual.get_char_index(ord(char))} - {"\n"})
    families = dict.fromkeys([usual.family_name, *filter(None, map(_family_with, lacking))])
    font = FontProperties(family=list(families), size=size)
    return {"fontproperties": font, "parse_math": False, "usetex": False}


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


def _dpi(figure: Figure, wanted: float) -> float:
    width, height = figure.get_figwidth(), figure.get_figheight()
    return min(wanted, math.sqrt(_MAX_PIXELS / (width * height)), _MAX_SIDE / max(width, height))
