"""Robust standard errors: how many bits the second pass over the rows takes, and when it is done.

A small table is worked exactly. A large one is worked to about a hundred bits, with a bound on the
error, and again to more bits if that leaves a variance or covariance open.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache, partial, reduce
from typing import TypeAlias

import numpy as np
from flint import arb, fmpq

from reference.errors import InputError
from reference.exact.digit_matrix import MAX_PLACES, Fractions, middles_and_radii, unit
from reference.exact.digits import BASE_BITS
from reference.exact.double_word import GROWTH, TINY
from reference.exact.matrices import Mat
from reference.exact.reals import Precision, lift, settle, to_float
from reference.formulas.sandwich import cluster_factor, hc1_factor
from reference.linear.design import Observations
from reference.linear.engine.levels import (
    LevelMeans,
    alone_in_level,
    count_nested,
    nested_variables,
)
from reference.linear.engine.scores import NEED_LEVERAGE, FullLeverage, Scorer, ScoreSums
from reference.linear.engine.solution import Solution
from reference.linear.statistics.covariance import (
    SURE_BITS,
    Covariance,
    ErrorOptions,
    Errors,
    Sandwich,
)

Pass: TypeAlias = Callable[[Scorer], ScoreSums]
"""Runs a scorer over all the rows of a fit. It is usually called once, and may be called again."""

MAX_LEVELS_WITH_ERRORS = 300
"""A column with more is absorbed: the cost is then linear in its levels, which get no errors."""

_SPARE_BITS = 20
"""About what the bounds on the scores' errors give away."""

_UNDERFLOW_PLACES = 52
"""With so many more places, a covariance that is exactly zero is seen to round to zero."""

FEW_CELLS, _SHORT_BITS = 1024, 2**16
"""With so few cells, and sums so short, exact arithmetic takes only milliseconds."""

FEW_COLUMNS = 32
"""With more, it pays to find in a pass of its own which columns lie within one cluster."""


def robust_covariance(solution: Solution, options: ErrorOptions, run: Pass) -> Covariance:
    """The covariance of a fit under errors that are not classical."""
    moments, kind, lags = solution.moments, options.kind, options.lags
    if lags >= solution.n_rows:
        raise InputError(f"lags must be fewer than the {solution.n_rows:,} rows, but is {lags:,}")
    # A constraint on the slopes that may involve the levels does not let them be absorbed.
    free, widest = {solution.columns[j] for j in solution.estimable}, moments.design.widest
    absorbs = len(widest) > MAX_LEVELS_WITH_ERRORS and (
        not solution.rounded_columns or free.issuperset(widest[solution.has_intercept :])
    )
    draft = Sandwich(kind, lags, n_clusters=0, meat=(), error=fmpq(0), absorbs_levels=absorbs)
    fit = Covariance(solution, draft)
    columns = [fit.columns[k] for k in fit.covered]
    levels = LevelMeans(moments, fit.columns, columns) if absorbs else None
    scored = _scored(fit, kind, run)
    for passes, places in enumerate(_places(fit, kind)):
        if places and not passes and len(scored) < len(columns):
            continue  # This meat is singular, so it would earn the second pass anyway.
        try:
            sums = run(
                Scorer(kind, lags, columns, scored, levels, places, *_row_map(fit, kind, places))
            )
        except FullLeverage as doubt:
            if places is None or _has_leverage_one(fit, doubt.args[0]):
                raise InputError(
                    f"{kind} errors divide by 1 − leverage, and a row has a leverage of 1, as the "
                    "only row of a level does; leave that row out, or use HC1"
                ) from None
            continue
        nested = count_nested(solution, sums.homes) if options.nested_levels == "free" else 0
        sandwich = _finished(fit, replace(draft, n_nested=nested), scored, sums)
        robust = Covariance(solution, sandwich)
        # A singular meat is never sharp throughout, so that earns only one more pass.
        if not sandwich.error or solution.settle(partial(_is_sharp, fit, robust, not passes)):
            return robust
    raise AssertionError("the exact pass has no error")


def _scored(fit: Covariance, kind: Errors, run: Pass) -> list[int]:
    """The places in the meat that may not be zero.

    By the normal equations, a column's scores add up to zero. So if only one cluster has that
    column, as with a trend for each firm, its sum is zero in every cluster. Absorbed levels must
    then be nested in the clusters too, since their means are taken from the column.
    """
    design, local = fit.moments.design, set[int]()
    if kind == "cluster" and len(fit.covered) > FEW_COLUMNS and not fit.solution.rounded_columns:
        none = np.empty(0, dtype=object)
        sums = run(Scorer(kind, 0, [], [], None, None, none, none, only_homes=True))
        local = {j for k in nested_variables(sums.homes) for j in design.spans[k]}
        local = local if not fit.absorbed or design.widest.start in local else set()
    return [place for k, place in fit.covered.items() if fit.columns[k] not in local]


def _places(fit: Covariance, kind: Errors) -> Iterator[int | None]:
    """The places to try in turn, and at last None, for exact arithmetic."""
    solution, gram = fit.solution, fit.moments.gram
    length = sum(int(squares).bit_length() for squares in gram.squares(fit.columns))
    length *= solution.n_rows if kind in NEED_LEVERAGE else 1  # Each row has its own 1 − h.
    is_small = solution.n_rows * solution.rank <= FEW_CELLS and length <= _SHORT_BITS
    if fit.covered and not (is_small or fit.perfect):
        lost = solution.settle(partial(_lost_bits, fit, kind))
        first = math.ceil((SURE_BITS + _SPARE_BITS + lost) / BASE_BITS)
        last = [2 * first + _UNDERFLOW_PLACES] if kind in NEED_LEVERAGE else []
        yield from (places for places in (first, 2 * first, *last) if places <= MAX_PLACES)
    yield None


def _lost_bits(fit: Covariance, kind: Errors, bits: Precision) -> float | None:
    """About how many bits cancel in the residuals, and in the product with (XᵀWX)⁻¹.

    This is a guess that bears on speed alone.
    """
    target = fit.moments.design.width - 1
    *squares, total = (fit.sums([j], [j], bits)[0, 0] for j in [*fit.columns, target])
    sizes = (b * b * s for b, s in zip(fit.coef(bits).entries(), squares, strict=True))
    inflation = sum((x * squares[k] for k, x in fit.inverse_diagonal.items()), lift(0, bits))
    ratio = sum(sizes, total) / fit.rss(bits) * inflation ** (3 if kind in NEED_LEVERAGE else 1)
    # The bound on a residual, and that on the whole, each add up a term for every column.
    lost = float(
        arb(ratio * fit.solution.n_rows * fmpq(max(len(fit.covered), 10), 10) ** 4)
        .log_base(4)
        .upper()
    )
    return lost if math.isfinite(lost) else None


def _row_map(fit: Covariance, kind: Errors, places: int | None) -> tuple[Fractions, Fractions]:
    """A scorer's `matrix` and `radii`. The radii lie past the last place of their row's largest."""

    def attempt(bits: Precision) -> tuple[Fractions, Fractions] | None:
        rows = [[*(-fit.coef(bits)[k, 0] for k in fit.covered), lift(1, bits)]]
        if kind in NEED_LEVERAGE:
            inverse = fit.solution.inverse(bits)
            rows += [[*(inverse[i, j] for j in fit.covered), lift(0, bits)] for i in fit.covered]
        middles, radii = middles_and_radii(np.array(rows))
        is_tight = radii.max(axis=1) <= abs(middles).max(axis=1) * unit(places or 0)
        return (middles, radii) if is_tight.all() else None

    return settle(attempt, fit.solution.max_bits if places else 0)


def _has_leverage_one(fit: Covariance, row: Observations) -> bool:
    if alone_in_level(row, fit.solution)[0]:
        return True
    x = Mat.column([row.column(j).exact().rationals()[0] for j in fit.columns], None)
    weight = 1 if row.weights is None else row.weights.exact().rationals()[0]
    return (x.T @ fit.solution.solve(x, None))[0, 0] * weight == 1


def _finished(fit: Covariance, draft: Sandwich, scored: list[int], sums: ScoreSums) -> Sandwich:
    """The meat with its small-sample factor, and one bound for the errors of its columns.

    If column j of S is off by rⱼ, then Sa is off by Σ|aⱼ|rⱼ. For a = A⁻¹c, Cauchy and Schwarz
    give |aⱼ|² ≤ A⁻¹ⱼⱼ·cᵀA⁻¹c. The factor is at least 1, and so no less than its root.
    """
    solution, n_clusters = fit.solution, sums.n_closed + len(sums.clusters)
    if sums.n_rows != solution.n_rows:
        raise InputError("the rows changed between the fit and the pass for its robust errors")
    if n_clusters == 1:
        raise InputError("clustered errors need two clusters or more, but all rows are in one")
    count, rank, factor = fmpq(solution.n_rows), fmpq(solution.rank), fmpq(1)
    if fit.residual_df and draft.kind == "HC1":
        factor = hc1_factor(count, rank)
    elif fit.residual_df and draft.kind == "cluster":
        factor = cluster_factor(fmpq(n_clusters), count, rank - draft.n_nested)
    roots = [entry.sqrt() for entry in fit.inverse_diagonal.values()] if any(sums.errors) else []
    error = sum((r * roots[k] for k, r in zip(scored, sums.errors, strict=True) if r), arb(0))
    meat = np.full((len(fit.covered),) * 2, fmpq(0))
    meat[np.ix_(scored, scored)] = sums.whole_meat() * factor
    return replace(
        draft,
        n_clusters=n_clusters,
        meat=tuple(map(tuple, meat.tolist())),
        error=factor * error.upper().fmpq(),
    )


def _is_sharp(
    draft: Covariance, robust: Covariance, throughout: bool, bits: Precision
) -> bool | None:
    """Whether the kept meat decides the whole covariance and its roots, with bits to spare.

    A covariance is the product of two vectors, whose lengths s and t are standard errors. If each
    is off by at most a share ρ of its length, then the product is off by at most (2ρ + ρ²)·s·t.
    `throughout` also asks for `SURE_BITS` of the standard error of every combination.
    """
    if bits is None or not robust.sandwich:
        return False
    whole, error = robust.whole(bits), robust.sandwich.error
    lengths = [arb(whole[k, k]).sqrt() for k in robust.covered.values()]
    pairs = zip(draft.inverse_diagonal.values(), lengths, strict=True)
    share = reduce(arb.max, (error * entry.sqrt() / length for entry, length in pairs))
    slack = [(length * (share * (2 + share)).sqrt()).upper() for length in lengths]

    def entry(i: int, j: int) -> arb:
        return whole[i, j] + arb(0, slack[i] * slack[j])

    for variance in map(entry, range(len(slack)), range(len(slack))):
        if variance.rel_accuracy_bits() < SURE_BITS or to_float(variance.sqrt()) is None:
            return None
    is_open = np.tri(len(slack), dtype=bool)
    if words := robust.words():
        with np.errstate(all="ignore"):
            sizes = np.array([*map(float, slack)]) + TINY
            radius = words.radius + np.outer(sizes, sizes) * GROWTH
            is_open &= np.isnan(replace(words, radius=radius).rounded())
    if any(to_float(entry(i, j)) is None for i, j in np.argwhere(is_open).tolist()):
        return None
    if not throughout:
        return True
    # A finite bound comes from the meat's error, which more bits here would not lessen.
    share = robust.relative_error(cache(partial(robust.picks, [*robust.covered])), bits)
    return share * 2**SURE_BITS < 1 if share.is_finite() else None
