"""Figures for each row, which are intervals and influence, and each column's variance inflation."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from flint import fmpq

from reference.data.deferred import words_of
from reference.data.inputs import as_weights
from reference.data.pairing import paired
from reference.errors import InputError
from reference.exact.double_word import DoubleWord
from reference.exact.integers import FloatArray, Mask
from reference.exact.reals import Precision, Real, lift, sign, to_float
from reference.exact.rounding import TO_FLOAT
from reference.exact.student import Student
from reference.formulas import diagnostics as formulas
from reference.formulas.impurity import squared_error
from reference.formulas.inference import interval_end, mean_square, prediction_variance
from reference.linear.design import Observations
from reference.linear.engine.levels import alone_in_level
from reference.linear.engine.prediction import LinearForm, QuadraticForm, settled_words
from reference.linear.engine.row_blocks import Figures, WordBlock, by_row
from reference.linear.statistics.covariance import Covariance
from reference.linear.statistics.inference import Inference, applied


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
    fit: Covariance,
    mean: LinearForm,
    data: Observations,
    wanted: Mask,
    level: fmpq,
    for_new_row: bool,
) -> FloatArray:
    """The lower and the upper ends for the `wanted` rows, and NaN for the others."""
    if not fit.df:
        return np.full((2, len(data)), np.nan)
    student, max_bits = Student(fit.df), fit.solution.max_bits
    form = QuadraticForm(data, fit.columns, fit.entry, max_bits, fit.words())
    constants = settled_words(
        lambda bits: [student.quantile(level), fit.error_variance(bits)], max_bits
    )

    def in_words(rows: Observations) -> list[DoubleWord]:
        centre, variance = mean.in_words(rows, X := WordBlock.of(rows)), form.in_words(X)
        if for_new_row:
            variance = prediction_variance(variance, constants[1], _weight_words(rows))
        error = variance.sqrt()
        return [interval_end(centre, error, t) for t in (-constants[0], constants[0])]

    def in_balls(rows: Observations, bits: Precision) -> Iterator[Figures]:
        variances, own = (
            form.in_balls(rows, bits),
            fit.error_variance(bits),
        )
        for centre, variance, w in zip(
            mean.in_balls(rows, bits), variances, _weights(rows, bits), strict=True
        ):
            spread = prediction_variance(variance, own, w) if for_new_row else variance
            yield student.interval(centre, spread, level)

    return by_row(data, in_words, in_balls, max_bits, wanted)


def influence_figures(fit: Covariance, mean: LinearForm, data: Observations) -> FloatArray:
    """The leverages, the standardized and the studentized residuals, and Cook's distances."""
    solution, df = fit.solution, fit.residual_df
    form = QuadraticForm(
        data,
        fit.columns,
        lambda i, j, bits: solution.inverse(bits)[i, j],
        solution.max_bits,
        fit.words(unscaled=True),
    )
    rss = settled_words(lambda bits: [fit.rss(bits)], solution.max_bits)

    def in_words(rows: Observations) -> list[DoubleWord]:
        """A root that has a radius is not zero, so the residual's sign is then certain."""
        X, w, variance = (
            WordBlock.of(rows),
            _weight_words(rows),
            mean_square(rss, DoubleWord.exact(df)),
        )
        e, h = mean.in_words(rows, X, residual=True), w * form.in_words(X)
        without = mean_square(formulas.deleted_rss(rss, w, e, h), DoubleWord.exact(df - 1))
        roots = (formulas.studentized_squared(w, e, h, v).sqrt() for v in (variance, without))
        distance = formulas.cooks_distance(w, e, h, variance, DoubleWord.exact(solution.rank))
        return [h, *(root.scaled(np.copysign(1, e.high)) for root in roots), distance]

    def in_balls(rows: Observations, bits: Precision) -> Iterator[Figures]:
        forms = form.in_balls(rows, bits)
        residuals = mean.in_balls(rows, bits, residual=True)
        for e, own, w in zip(residuals, forms, _weights(rows, bits), strict=True):
            yield _influence(fit, w, e, w * own, bits)

    alone = alone_in_level(data, solution)
    result = by_row(data, in_words, in_balls, solution.max_bits, ~alone)
    result[0, alone] = 1
    return result


def variance_inflation(figures: Inference, position: int) -> float:
    """1/(1 − R²) for a column's fit to the others. R² is centred if they span a constant."""
    fit, solution, gram = figures.fit, figures.solution, figures.fit.moments.gram
    pair = [0, solution.columns[position]]
    (weight, total), (_, squares) = gram.block(pair, pair).tolist()
    spread = squared_error(fmpq(squares), fmpq(total), fmpq(weight))
    if (index := fit.index.get(position)) is None or position not in fit.estimable:
        is_flat = not (spread if solution.has_intercept else squares)
        return math.nan if is_flat else math.inf
    centred = solution.has_intercept or (
        solution.spans_constant and not figures.sign(lambda bits: fit.constant(bits)[index, 0])
    )
    tss = (spread if centred else fmpq(squares)) / gram.denominator
    return figures.rounded(
        applied(formulas.variance_inflation, lambda bits: fit.inverse(bits)[index, index], tss)
    )


def _influence(fit: Covariance, w: Real, e: Real, h: Real, bits: Precision) -> Figures:
    if fit.perfect or h == 1:
        return to_float(h), math.nan, math.nan, math.nan
    if (side := sign(e)) is None:
        return None

    def scaled(rss: Real, df: int) -> float | None:
        """The residual over its standard error, by this estimate of σ²."""
        if not df or rss == 0:
            return side * math.inf if df else math.nan
        variance = mean_square(rss, lift(df, bits))
        size = TO_FLOAT.root(formulas.studentized_squared(w, e, h, variance))
        return None if size is None else side * size + 0.0

    rss, df, rank = fit.rss(bits), fit.residual_df, fit.solution.rank
    distance: float | None = math.nan
    if rank:
        variance = fit.error_variance(bits)
        distance = to_float(formulas.cooks_distance(w, e, h, variance, lift(rank, bits)))
    return (
        to_float(h),
        scaled(rss, df),
        scaled(formulas.deleted_rss(rss, w, e, h), df - 1),
        distance,
    )


def _weight_words(rows: Observations) -> DoubleWord:
    return DoubleWord.exact(1) if rows.weights is None else words_of(rows.weights)


def _weights(rows: Observations, bits: Precision) -> list[Real]:
    return [lift(weight, bits) for weight in (rows.weights or rows.column(0)).exact().rationals()]
