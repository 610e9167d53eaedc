"""How nearly dependent the columns are. This informs the user, and decides no fitted number."""

import math
from dataclasses import dataclass

import numpy as np
from flint import arb

from reference.exact.balls import refine
from reference.exact.integers import PRECISION, Integers
from reference.exact.matrices import FIRST_BITS, Mat
from reference.linear.design import Design
from reference.linear.engine.solution import Solution, never_negative

NEARLY_DEPENDENT = 2.0**-43
"""A column this close to the others' span, for its length, differs from it in its last ten bits."""

_TRUSTED = 1e-10
"""An eigenvalue this far below the largest still has some five digits in floats."""


class CollinearityWarning(UserWarning):
    """The fit is exact, but the last digits of the data decide some of its coefficients."""


@dataclass(frozen=True)
class Conditioning:
    """The condition number of the independent columns at unit length, and those at fault."""

    number: float
    suspects: tuple[str, ...] = ()

    def remark(self) -> str:
        return (
            f"{', '.join(self.suspects)}: dependent but for the data's last digits (condition "
            f"number {self.number:.1e}). The fit is exact, but any rounding in the data decides "
            "these coefficients. Dropping one of the columns would settle them."
        )


def conditioning(solution: Solution, design: Design) -> Conditioning:
    if not solution.rank:
        return Conditioning(math.nan)
    gram = solution.gram[np.ix_(solution.basis, solution.basis)]
    halves = np.array([squares.bit_length() // 2 for squares in gram.diagonal()], dtype=object)
    scaled = ((gram << PRECISION) >> (halves + halves[:, None])).astype(np.float64)
    lengths = np.sqrt(scaled.diagonal())
    smallest, largest = np.linalg.eigvalsh(scaled / lengths / lengths[:, None])[[0, -1]]
    if smallest > _TRUSTED * largest:
        return Conditioning(math.sqrt(largest / smallest))
    inverse = refine(lambda: _unit_inverse(gram))
    trace = sum(inverse.diagonal(), arb(0))
    share = np.linalg.eigvalsh((inverse / trace).astype(np.float64))[-1]
    # A diagonal entry is 1/d², where d is the column's distance from the span of the others.
    near = [
        solution.columns[position]
        for position, entry in zip(solution.basis, inverse.diagonal(), strict=True)
        if entry > NEARLY_DEPENDENT**-2
    ]
    terms = [design.terms[column - 1] for column in near if column]
    if len({term.feature for term in terms}) == 1 and any(term.power > 1 for term in terms):
        near = []  # The powers of one column are exact, so its rounding moves them together.
    number = float((trace * float(share * largest)).sqrt())
    return Conditioning(number, tuple(map(design.name, near)))


def _unit_inverse(gram: Integers) -> Integers | None:
    """The inverse of the Gram matrix of unit columns, if the balls give it to a float's bits."""
    lengths = np.array([arb(squares).sqrt() for squares in gram.diagonal()], dtype=object)
    entries = np.array(Mat.of(gram, FIRST_BITS).inverse().entries(), dtype=object)
    inverse = entries.reshape(gram.shape) * lengths * lengths[:, None]
    for entry in inverse.diagonal():
        never_negative(entry - 1)  # a unit column is at most 1 from the others' span
    sharp = all(entry.rel_accuracy_bits() > PRECISION for entry in inverse.diagonal())
    return inverse if sharp else None
