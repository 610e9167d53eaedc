"""Figures for each row, which are intervals and influence, and each column's variance inflation."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from flint import fmpq

from reference.data.inputs import as_weights
from reference.data.pairing import paired
from reference.errors import InputError
from reference.exact.integers import FloatArray, Mask
from reference.exact.reals import Precision, Real, lift, sign, to_float
from reference.exact.rounding import TO_FLOAT, Rounding
from reference.exact.student import Student
from reference.formulas import diagnostics as formulas
from reference.formulas.impurity import squared_error
from reference.formulas.inference import mean_square, prediction_variance
from reference.linear.design import Observations
from reference.linear.engine.levels import alone_in_level
from reference.linear.engine.row_blocks import Figures, RowBlock, by_row
from reference.linear.statistics.covariance import Covariance


@dataclass(frozen=True, eq=False)
class Intervals:
    """For each row, the prediction and the two ends of its interval."""

    estimate: FloatArray
    lower: FloatArray
    upper: FloatArray


@dataclass(frozen=True, eq=False)
class Influence:
    """One figure for each row, and NaN for a row that the fit left out."""

    rank: int
    """The fit's rank, which is the sum of the leverages."""
    fitted: FloatArray
    residuals: FloatArray
    leverage: FloatArray
    """The share that a row's own target has in its fitted value."""
    standardized: FloatArray
    """The residual over its standard error, with σ estimated from all the rows."""
    studentized: FloatArray
    """The same with σ estimated from the other rows. It follows Student's t."""
    cooks_distance: FloatArray
    """How far all the fitted values move when the row is left out."""


def with_weights(
    fit: Covariance, data: Observations, X: object, weights: object, for_new_row: bool
) -> Observations:
    """New rows with the weights that their prediction intervals are for."""
    if weights is None:
        if for_new_row and fit.is_weighted:
            raise InputError(
                "the fit is weighted, so a prediction interval needs the new rows' weights, on "
                "the same scale: a row of weight w has the variance σ²/w. Pass them as weights, "
                "or to exactfit predict as --weights COLUMN"
            )
        return data
    if not for_new_row:
        raise InputError("weights bear only on prediction intervals")
    kept = np.ones(len(data), dtype=bool) if data.kept is None else data.kept
    column = as_weights(paired(X, weights=weights)[1], len(kept), decimals=data.design.decimals)
    for row in np.flatnonzero(kept & (column.exact().numerators == 0))[:1]:
        raise InputError("is zero, which would mean an infinite variance", "weights", row)
    return replace(data, weights=column.take(kept))


def interval_ends(
    fit: Covariance, data: Observations, wanted: Mask, level: fmpq, for_new_row: bool
) -> FloatArray:
    """The lower and the upper ends for the `wanted` rows, and NaN for the others."""
    student, every = Student(fit.df), fit.solution.columns

    def ends(rows: Observations, bits: Precision) -> Iterator[Figures]:
        X = RowBlock.of(rows, fit.columns, bits)
        whole = X if len(every) == len(fit.columns) else RowBlock.of(rows, every, bits)
        centres = whole.times(fit.solution.coef(bits), bits)
        variances, own = fit.variances(X, bits), fit.error_variance(bits)
        for centre, variance, weight in zip(centres, variances, _weights(rows, bits), strict=True):
            spread = prediction_variance(variance, own, weight) if for_new_row else variance
            yield student.interval(centre, spread, level)

    return by_row(data, wanted & (fit.df > 0), ends, 2, fit.solution.max_bits)


def influence_figures(fit: Covariance, data: Observations) -> FloatArray:
    """The leverages, the standardized and the studentized residuals, and Cook's distances."""
    coef = cache(lambda bits: fit.coef(bits).entries())

    def figures(rows: Observations, bits: Precision) -> Iterator[Figures]:
        X, targets = RowBlock.of(rows, fit.columns, bits), rows.target.exact().rationals()
        fitted, forms = X.times(coef(bits), bits), fit.unscaled(X, bits)
        for y, estimate, form, w in zip(targets, fitted, forms, _weights(rows, bits), strict=True):
            yield _influence(fit, w, y - estimate, w * form, bits)

    alone = alone_in_level(data, fit.solution)
    result = by_row(data, ~alone, figures, 4, fit.solution.max_bits)
    result[0, alone] = 1
    return result


def variance_inflation(fit: Covariance, position: int, rounding: Rounding) -> float:
    """1/(1 − R²) for a column's fit to the others. R² is centred if they span a constant."""
    solution, column, gram = fit.solution, fit.solution.columns[position], fit.moments.gram
    (weight, total), (_, squares) = gram.block([0, column], [0, column]).tolist()
    spread = squared_error(fmpq(squares), fmpq(total), fmpq(weight))
    if (index := fit.index.get(position)) is None or position not in fit.estimable:
        is_flat = not (spread if solution.has_intercept else squares)
        return math.nan if is_flat else math.inf
    centred = solution.has_intercept or (
        solution.spans_constant and not solution.settle(lambda b: sign(fit.constant(b)[index, 0]))
    )
    tss = (spread if centred else fmpq(squares)) / gram.denominator

    def attempt(bits: Precision) -> float | None:
        entry = solution.inverse(bits)[index, index]
        return rounding(formulas.variance_inflation(entry, lift(tss, bits)))

    return solution.settle(attempt)


def _influence(fit: Covariance, w: Real, e: Real, h: Real, bits: Precision) -> Figures:
    if fit.perfect or h == 1:
        return to_float(h), math.nan, math.nan, math.nan
    variance, others = fit.error_variance(bits), formulas.deleted_rss(fit.rss(bits), w, e, h)
    if (side := sign(e)) is None:
        return None

    def scaled(variance: Real) -> float | None:
        size = TO_FLOAT.root(formulas.studentized_squared(w, e, h, variance))
        return None if size is None else side * size + 0.0

    studentized: float | None = math.nan  # if the other rows leave no degree of freedom
    if fit.residual_df > 1 and others == 0:
        studentized = side * math.inf
    elif fit.residual_df > 1:
        studentized = scaled(mean_square(others, lift(fit.residual_df - 1, bits)))
    distance: float | None = math.nan
    if rank := fit.solution.rank:
        distance = to_float(formulas.cooks_distance(w, e, h, variance, lift(rank, bits)))
    return to_float(h), scaled(variance), studentized, distance


def _weights(rows: Observations, bits: Precision) -> list[Real]:
    if rows.weights is None:
        return [lift(1, bits)] * len(rows)
    return [lift(weight, bits) for weight in rows.weights.exact().rationals()]
