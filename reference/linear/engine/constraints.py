"""The normal equations under constraints Vβ = 0, one for each dependent column.

The solutions of Vβ = 0 are β = Ba, where a holds the coefficients of the independent columns. Then
B(BᵀGB)⁻¹Bᵀ takes the place of G⁻¹.
"""

from functools import partial

import numpy as np
from flint import fmpq

from reference.exact.definite import Definite
from reference.exact.integers import Integers, common_multiples
from reference.exact.matrices import Mat, as_array, as_mat, integer_matrix, integer_product
from reference.exact.reals import Precision
from reference.formulas.least_squares import constrained_solution
from reference.linear.engine.equations import Equations
from reference.linear.engine.gram_matrix import Gram

Combinations = dict[int, dict[int, fmpq]]
"""For each dependent column of Z, its coefficients on independent ones."""


def constrained(
    gram: Gram, independent: Equations, combinations: Combinations
) -> "Equations | Substituted":
    """The equations in which each dependent column's slope is its combination of the others'.

    The intercept is no part of that. So a constant column has the slope 0, and is left out.
    """
    slopes = {j: {k: c for k, c in own.items() if k} for j, own in combinations.items()}
    if not (slopes := {j: own for j, own in slopes.items() if own}):
        return independent
    columns = sorted([*independent.columns.tolist(), *slopes])
    return (Bordered if len(independent.levels) else Substituted)(gram, columns, slopes)


class Substituted:
    """Gβ = b for β = Ba. Each column of B is scaled to whole numbers, which only rescales a."""

    def __init__(self, gram: Gram, columns: list[int], slopes: Combinations) -> None:
        self.columns, is_free = np.array(columns), np.isin(columns, [*slopes], invert=True)
        dependent = [slopes[j] for j in self.columns[~is_free]]
        scales, mix = np.hsplit(
            np.array(
                [
                    common_multiples([fmpq(1), *(own.get(j, fmpq(0)) for own in dependent)])
                    for j in self.columns[is_free]
                ]
            ),
            [1],
        )

        def across(rows: Integers) -> Integers:
            """Bᵀ times a matrix. Most of B is diagonal, so this is faster than a product."""
            rest = integer_product(mix, rows[~is_free])
            return np.asarray(scales * rows[is_free] + rest)

        B = np.empty((len(columns), len(scales)), dtype=object)
        B[is_free], B[~is_free] = np.diag(scales[:, 0]), mix.T
        self._directions = integer_matrix(B)
        self._reduced = Definite(across(across(gram.block(columns, columns)).T))

    def solve(self, right: Integers, bits: Precision) -> Integers:
        """B(BᵀGB)⁻¹Bᵀ times a matrix, as an array of balls or rationals."""
        directions, solve = Mat.of(self._directions, bits), partial(self._reduced.solve, bits=bits)
        return as_array(constrained_solution(directions, as_mat(right, bits), solve))

    def inverse(self, bits: Precision, factor: int) -> Integers:
        return self.solve(np.eye(len(self.columns), dtype=object) * factor, bits)


class Bordered(Equations):
    """The same by Lagrange's multipliers: Gβ + Vᵀλ = b and Vβ = 0.

    Substituting could fill in the zeros between many levels. This only adds an unknown for each λ.
    """

    def __init__(self, gram: Gram, columns: list[int], slopes: Combinations) -> None:
        super().__init__(gram, columns)
        self.n_constraints = count = len(slopes)
        V = np.zeros((count, len(columns)), dtype=object)
        for row, (j, own) in zip(V, slopes.items(), strict=True):
            row[self.columns.searchsorted([j, *own])] = common_multiples([fmpq(-1), *own.values()])
        edge, zeros = V[:, self.others], np.zeros((count, count), dtype=object)
        self.corner = Definite(np.block([[self.corner.entries, edge.T], [edge, zeros]]))
        self.corner.approximate = None  # It is not definite after all, so it takes elimination.
        self.border = np.hstack([self.border, V[:, self.levels].T])
        self.others = np.append(self.others, len(columns) + np.arange(count))

    def solve(self, right: Integers, bits: Precision) -> Integers:
        zeros = np.zeros((self.n_constraints, right.shape[1]), dtype=object)
        return super().solve(np.vstack([right, zeros]), bits)[: len(right)]
