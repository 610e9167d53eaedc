"""How far the rounding of the input may have moved each term of a fit."""

from collections.abc import Hashable
from dataclasses import dataclass
from fractions import Fraction
from functools import cache

from flint import fmpq

from reference.exact.rational import rational
from reference.linear.engine.moments import Moments
from reference.plain.input_rounding import InputRounding


@dataclass(frozen=True)
class TermError:
    """The squares of a term's relative errors: the one that is known, and the most it may be."""

    origin: Hashable
    """Terms of one origin are exact functions of one column, such as its powers."""
    known: fmpq
    guessed: fmpq


def term_errors(moments: Moments) -> dict[int, TermError]:
    """The errors of the columns of Z that may have been rounded."""
    gram, design = moments.gram, moments.design
    of_origin: dict[Hashable, TermError] = {}
    origins = [*map(design.origin, range(len(design.spans)))]
    for origin, record, span in zip(origins, moments.rounding, design.spans, strict=True):
        if record.digits and origin not in of_origin:
            known = guessed = _known_error(record)
            if record.has_guessed_error:
                mean_square = Fraction(gram.entry(span.start, span.start), gram.entry(0, 0))
                guessed = max(known, rational(record.guessed_error(mean_square)))
            of_origin[origin] = TermError(origin, known, guessed)
    return {
        column: TermError(origin, error.known * power**2, error.guessed * power**2)
        for origin, span, variable in zip(origins, design.spans, design.variables, strict=True)
        if not variable.levels and (error := of_origin.get(origin))
        for power, column in enumerate(span, 1)
    }


@cache  # There are few records.
def _known_error(record: InputRounding) -> fmpq:
    return rational(record.known_error())
