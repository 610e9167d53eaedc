"""How far the rounding of the input may have moved each term of a fit.

Rounding a column moves all the terms that are computed from it together: its powers, its
interactions and its functions. Each of them takes the column's relative error.
"""

from collections import defaultdict
from collections.abc import Hashable
from fractions import Fraction
from functools import cache, lru_cache
from typing import NamedTuple

from flint import fmpq

from reference.exact.rational import rational
from reference.linear.engine.moments import Moments
from reference.plain.options.input_rounding import (
    FULL_DIGITS,
    LEAST_STEP,
    SHORT_DIGITS,
    InputRounding,
)

_FUNCTION_VALUE = InputRounding(FULL_DIGITS, fits_float32=False)
"""A formula's log, exp, sqrt or quotient is a computed float64."""


class TermError(NamedTuple):
    """The squares of a term's relative errors: the one that is known, and the most it may be."""

    known: fmpq
    guessed: fmpq


TermErrors = dict[int, dict[Hashable, TermError]]
"""For each column of Z that rounding may have moved, its error from each source of rounding."""


def term_errors(moments: Moments) -> TermErrors:
    design, errors = moments.design, defaultdict[int, dict[Hashable, TermError]](dict)
    records = moments.rounding_by_name()
    own = {v.name: span.start for v, span in zip(design.variables, design.spans, strict=True)}

    @cache
    def mean_square(name: str) -> Fraction | int:
        record, entry = records[name], moments.gram.entry
        if not (SHORT_DIGITS < record.digits < FULL_DIGITS or record.step > LEAST_STEP):
            return 1  # Its errors do not depend on its size.
        if name in own:
            return Fraction(entry(own[name], own[name]), entry(0, 0))
        return Fraction(100) ** (record.last_place + record.digits - 1)  # by its first digit

    for index, (span, variable) in enumerate(zip(design.spans, design.variables, strict=True)):
        for source, power, is_factor in () if variable.levels else design.origins(index):
            record = records[source] if isinstance(source, str) else _FUNCTION_VALUE
            for degree, column in enumerate(span if record.digits else (), 1):
                size = mean_square(source) if source in records else 1
                errors[column][source] = _error(record, size, power * degree, is_factor)
    return dict(errors)


@lru_cache  # Most columns have one of a few records, whose errors do not depend on their size.
def _error(
    record: InputRounding, mean_square: Fraction | int, power: int, is_factor: bool
) -> TermError:
    """Within a sum or a function, the same relative error is only a guess."""
    known, guessed = (rational(x) * power**2 for x in record.errors(Fraction(mean_square)))
    return TermError(known if is_factor else fmpq(0), guessed)
