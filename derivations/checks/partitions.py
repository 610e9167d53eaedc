"""Rows that come in parts, held to the fit of all of them at once."""

from fractions import Fraction
from importlib import import_module
from importlib.util import find_spec

import numpy as np

from derivations.checks.linear import as_column, as_diagonal, coefficients, require_zero
from derivations.proof.evaluate import MatrixFormula, as_matrix
from reference.linear import Accumulator, fit_linear

_ROWS = 12


def parts_add(gradient: MatrixFormula) -> None:
    """`gradient` takes X, Y, the weights and β. In Dask, X, y and the weights are cut unalike."""
    generator = np.random.default_rng(0)
    X, (y, weights) = generator.integers(99, size=(_ROWS, 2)), generator.integers(1, 9, (2, _ROWS))
    first, *others = (Accumulator().add(X[k::5], y[k::5], weights[k::5]) for k in range(5))
    fits = [sum(others, first).fit()]
    if find_spec("dask"):
        cut = import_module("dask.array").from_array
        parts = cut(X, chunks=((1, 4, 2, 2, 3), 2))
        unknown = parts[parts[:, 0] >= 0]  # Dask does not know how many rows a filter leaves.
        fits.append(fit_linear(parts, cut(y, chunks=5), weights))
        fits.append(fit_linear(unknown, cut(y, chunks=((3, 2, 2, 4, 1),)), cut(weights, chunks=7)))
    design, Y = as_matrix([[1, *row] for row in X.tolist()]), as_column(y.tolist())
    W = as_diagonal([*map(Fraction, weights.tolist())])
    for fit in fits:
        require_zero(gradient(design, Y, W, coefficients(fit)))
