"""How far the rounding of the input may have moved each term of a fit.

Rounding a column moves all the terms that are computed from it together: its powers, its
interactions and its functions. Each of them takes the column's relative error.
"""

from collections import defaultdict
from collections.abc import Hashable
from fractions import Fraction
from functools import lru_cache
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
    of_column, of_function = _column_errors(moments), _error(_FUNCTION_VALUE, 1)
    for index, (span, variable) in enumerate(zip(design.spans, design.variables, strict=True)):
        for source, power, is_factor in () if variable.levels else design.origins(index):
            error = of_column.get(source) if isinstance(source, str) else of_function
            if error is None:
                continue
            for degree, column in enumerate(span, 1):
                # Within a sum or a function, the same relative error is only a guess.
                growth = (power * degree) ** 2
                if growth == 1 and is_factor:
                    errors[column][source] = error
                else:
                    known = error.known * growth if is_factor else fmpq(0)
                    errors[column][source] = TermError(known, error.guessed * growth)
    return dict(errors)


def _column_errors(moments: Moments) -> dict[str, TermError]:
    """The error of each of the user's columns that may have been rounded."""
    gram, design, errors = moments.gram, moments.design, {}
    own = {v.name: span.start for v, span in zip(design.variables, design.spans, strict=True)}
    for name, record in moments.rounding_by_name().items():
        if SHORT_DIGITS < record.digits < FULL_DIGITS or record.step > LEAST_STEP:
            # Where the column is no term, its first digit gives its size.
            mean_square = Fraction(100) ** (record.last_place + record.digits - 1)
            if name in own:
                mean_square = Fraction(gram.entry(own[name], own[name]), gram.entry(0, 0))
            errors[name] = _error(record, mean_square)
        elif record.digits:
            errors[name] = _error(record, 1)
    return errors


@lru_cache  # Most columns have one of a few records, whose errors do not depend on their size.
def _error(record: InputRounding, mean_square: Fraction | int) -> TermError:
    return TermError(*map(rational, record.errors(Fraction(mean_square))))
