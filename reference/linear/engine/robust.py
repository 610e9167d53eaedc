"""Robust standard errors: how many bits the second pass over the rows takes, and when it is done.

A small table is worked exactly. A large one is worked to about a hundred bits, with a bound on the
error, and again to more bits if that leaves a variance or covariance open.
"""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain, compress, starmap
from operator import add
from typing import TypeAlias

import numpy as np
from flint import arb, fmpq

from reference.errors import InputError
from reference.exact.digits import BASE_BITS
from reference.exact.double_word import GROWTH, TINY
from reference.exact.matrices import Mat
from reference.exact.reals import Precision, Real, exactly, lift, to_float
from reference.formulas.sandwich import cluster_factor, hc1_factor
from reference.linear.design import Observations
from reference.linear.engine.fixed_point import MAX_PLACES, Fractions
from reference.linear.engine.levels import (
    LevelMeans,
    alone_in_level,
    count_nested,
    nested_variables,
)
from reference.linear.engine.row_blocks import RowBlock
from reference.linear.engine.scores import (
    NEED_LEVERAGE,
    Scorer,
    ScoreSums,
    TooFewPlaces,
    leverage_of_one,
)
from reference.linear.fit import LinearFit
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


def with_sandwich(classical: LinearFit, options: ErrorOptions, run: Pass) -> LinearFit:
    """The same fit, with the given kind of standard errors."""
    if options.kind == "classical":
        return classical
    solution, moments, kind, lags = (
        classical._solution,
        classical.moments,
        options.kind,
        options.lags,
    )
    if lags >= solution.n_rows:
        raise InputError(f"lags must be fewer than the {solution.n_rows:,} rows, but is {lags:,}")
    # A constraint on the slopes that may involve the levels does not let them be absorbed.
    free, widest = {solution.columns[j] for j in solution.estimable}, moments.design.widest
    absorbs = len(widest) > MAX_LEVELS_WITH_ERRORS and (
        not solution.rounded_columns or free.issuperset(widest[solution.has_intercept :])
    )
    draft = Sandwich(kind, lags, n_clusters=0, meat=(), error=fmpq(0), absorbs_levels=absorbs)
    fit = Covariance(moments, solution, draft)
    columns = [fit.columns[k] for k in fit.covered]
    levels = LevelMeans.of(moments, fit.columns, columns) if absorbs else None
    scored = _scored(fit, kind, run)
    for passes, places in enumerate(_places(fit, kind)):
        if places and not passes and len(scored) < len(columns):
            continue  # This meat is singular, so it would earn the second pass anyway.
        try:
            sums = run(
                Scorer(kind, lags, columns, scored, levels, places, *_row_map(fit, kind, places))
            )
        except TooFewPlaces as doubt:
            if _has_leverage_one(fit, doubt.args[0]):
                raise leverage_of_one(kind) from None
            continue
        nested = count_nested(solution, sums.homes) if options.nested_levels == "free" else 0
        sandwich = _finished(fit, replace(draft, n_nested=nested), scored, sums)
        robust = replace(classical, sandwich=sandwich)
        vars(robust)["_solution"] = solution  # so that nothing is solved twice
        vars(robust._covariance).update(_dense=fit._dense)
        # A singular meat is never sharp throughout, so that earns only one more pass.
        if not sandwich.error or solution.settle(
            partial(_is_sharp, robust._covariance, not passes)
        ):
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
    """A scorer's `matrix` and `radii`."""
    solution, covered = fit.solution, tuple(fit.covered)

    def attempt(bits: Precision) -> list[list[Real]] | None:
        if bits is not None and (places is None or bits < BASE_BITS * places):
            return None
        rows = [[*(-fit.coef(bits)[k, 0] for k in covered), lift(1, bits)]]
        if kind in NEED_LEVERAGE:
            inverse = fit.part_of_inverse(covered, covered, bits)
            rows += [[*row, lift(0, bits)] for row in inverse.flint.tolist()]
        return rows if all(_is_tight(row, places or 0) for row in rows) else None

    entries = np.array(solution.settle(attempt), dtype=object)
    middles, radii = np.frompyfunc(_middle_and_radius, 1, 2)(entries)
    return middles, radii


def _is_tight(row: list[Real], places: int) -> bool:
    """Whether the balls' radii lie past the last place of the largest."""
    if not (balls := [entry for entry in row if isinstance(entry, arb)]):
        return True
    limit = max(ball.abs_lower() for ball in balls) * arb(2) ** -(BASE_BITS * places)
    return all(ball.is_finite() and ball.rad() <= limit for ball in balls)


def _middle_and_radius(value: Real) -> tuple[fmpq, fmpq]:
    return (value, fmpq(0)) if isinstance(value, fmpq) else (value.mid().fmpq(), value.rad().fmpq())


def _has_leverage_one(fit: Covariance, row: Observations) -> bool:
    if alone_in_level(row, fit.solution)[0]:
        return True
    weight = 1 if row.weights is None else row.weights.exact().rationals()[0]
    return weight * exactly(fit.unscaled(RowBlock.of(row, fit.columns, None), None)[0]) == 1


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


def _is_sharp(robust: Covariance, throughout: bool, bits: Precision) -> bool | None:
    """Whether the kept meat decides the whole covariance and its roots, with bits to spare.

    A covariance is the product of two vectors. If their lengths are s and t, and they are off by d
    and e, then it is off by at most s·e + d·(t + e). `throughout` also asks for `SURE_BITS` of the
    standard error of every combination.
    """
    if bits is None or not robust.sandwich:
        return False
    covered, whole, error = [*robust.covered], robust.whole(bits), robust.sandwich.error
    s = [arb(whole[k, k]).abs_upper().sqrt() for k in range(len(covered))]
    d = [error * entry.sqrt() for entry in robust.inverse_diagonal.values()]

    def entry(i: int, j: int) -> arb:
        return whole[i, j] + arb(0, s[i] * d[j] + d[i] * (s[j] + d[j]))

    is_open = np.ones((len(s), len(s)), dtype=bool)
    if words := robust.words():
        with np.errstate(all="ignore"):
            a, b = (np.array([float(x.upper()) for x in xs]) + TINY for xs in (s, d))
            radius = words.radius + (np.outer(a, b) + np.outer(b, a + b)) * GROWTH
            is_open = np.isnan(replace(words, radius=radius).rounded())
    variances = [entry(k, k) for k in range(len(s))]
    others: Iterable[Real]
    if isinstance(whole, Mat):  # All are open, and one product of balls widens them all.
        left = Mat.filled((2, len(s)), [arb(0, x) for x in s + d], bits).T
        widened = whole + left @ Mat.filled((2, len(s)), [*d, *map(add, s, d)], bits)
        others = compress(widened.flint.entries(), np.tril(is_open).ravel().tolist())
    else:
        others = starmap(entry, np.argwhere(np.tril(is_open)).tolist())
    if any(variance.rel_accuracy_bits() < SURE_BITS for variance in variances) or None in map(
        to_float, chain(others, map(arb.sqrt, variances))
    ):
        return None
    if not throughout or robust.error_throughout * 2**SURE_BITS < 1:
        return True
    return (
        robust.relative_error(*robust.of(robust.picks(covered, bits), bits)) * 2**SURE_BITS < 1
        or None
    )
