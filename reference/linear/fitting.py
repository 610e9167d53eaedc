"""Fitting least squares to a table: the sums, and then any second pass for robust errors."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial

from reference.data.inputs import Data, Nominal, Ordinal
from reference.data.pairing import is_dask, require_order
from reference.exact.rational import Number
from reference.linear.accumulator import Accumulator, Chunk, summed
from reference.linear.design import to_evaluate
from reference.linear.engine.robust import with_sandwich
from reference.linear.engine.scores import Scorer, ScoreSums, total
from reference.linear.fit import LinearFit
from reference.linear.statistics.covariance import (
    ErrorOptions,
    Errors,
    NestedLevels,
    checked_errors,
)


def fit_linear(
    X: Data,
    y: Data,
    weights: Data = None,
    intercept: bool = True,
    degree: int = 1,
    *,
    nominal: Nominal = (),
    ordinal: Ordinal | None = None,
    names: Sequence[str] | None = None,
    decimals: bool = False,
    drop_missing: bool = False,
    exact_rank: bool = False,
    ridge: Number = 0,
    errors: Errors = "classical",
    clusters: Data = None,
    lags: int | None = None,
    nested_levels: NestedLevels = "free",
) -> LinearFit:
    """The β that minimises Σwᵢ(yᵢ − β·xᵢ)², exactly.

    `X` is a nested sequence, an array or a data frame, in memory or in Dask. `degree` adds the
    powers of each numeric column. `nominal` and `ordinal` declare columns of levels, which become
    indicators, and `names` names an array's columns. `decimals` reads each float as its shortest
    decimal. `drop_missing` leaves out the rows that have a gap, which is otherwise an error.

    A column that is a combination of others but for the data's own rounding counts as dependent,
    unless `exact_rank` is set. `ridge` adds that multiple of the slopes' squares to the loss.

    `errors` chooses the standard errors: "classical", "HC0" to "HC3", "cluster" with a label for
    each row in `clusters`, or "HAC" with a number of `lags`. Levels that are nested in the
    clusters cost no degrees of freedom, unless `nested_levels` is "count".

    >>> fit = fit_linear([[1], [2], [4]], [1, 2, 3])
    >>> fit
    LinearFit(intercept=0.5, coef={'x0': 0.6428571428571429}, rank=2, n_rows=3)
    >>> fit.exact.coef
    (Fraction(9, 14),)
    """
    asked = checked_errors(errors, clusters is not None, lags, nested_levels, ridge)
    if asked.kind == "HAC":
        require_order(X, "HAC errors")
    sums = Accumulator(
        intercept,
        degree,
        nominal=nominal,
        ordinal=ordinal,
        names=names,
        decimals=decimals,
        drop_missing=drop_missing,
        exact_rank=exact_rank,
        ridge=ridge,
    )
    rows = X, y, weights, clusters
    fit = sums._absorb(summed(sums._options.moments, rows))._fit()
    score = partial(sums._options.scores, fit.moments.design, not is_dask(X))
    return with_sandwich(fit, asked, lambda scorer: summed(partial(score, scorer), rows))


def with_errors(
    fit: LinearFit, asked: ErrorOptions, chunks: Callable[[], Iterable[Chunk]]
) -> LinearFit:
    """The fit with other standard errors. `chunks` gives its rows again, each time it is called."""

    def run(scorer: Scorer) -> ScoreSums:
        return total(scorer(to_evaluate(fit.moments.design, *chunk)) for chunk in chunks())

    return with_sandwich(fit, asked, run)
