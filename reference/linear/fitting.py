"""Fitting least squares to a table: the sums, and then any second pass for robust errors."""

from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from functools import partial

from reference.data.inputs import ColumnLike, Nominal, Ordinal, TableLike, as_table
from reference.data.pairing import is_dask, require_order
from reference.exact.rational import Number
from reference.linear.accumulator import Accumulator, Chunk, summed
from reference.linear.design import Design, Observations, to_evaluate
from reference.linear.engine.kept_rows import kept_rows
from reference.linear.engine.moments import moments_of
from reference.linear.engine.robust import with_sandwich
from reference.linear.engine.scores import Scorer, ScoreSums, total
from reference.linear.fit import LinearFit, with_warnings
from reference.linear.model_formula.parsing import ModelFormula
from reference.linear.statistics.covariance import (
    ErrorOptions,
    Errors,
    NestedLevels,
    checked_errors,
)


def fit_linear(
    X: TableLike,
    y: ColumnLike | ModelFormula,
    weights: ColumnLike | None = None,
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
    clusters: ColumnLike | None = None,
    lags: int | None = None,
    nested_levels: NestedLevels = "free",
) -> LinearFit:
    """The β that minimises Σwᵢ(yᵢ − β·xᵢ)², exactly.

    Parameters
    ----------
    X : table
        A list of rows, an array, a dict of columns or a data frame, in memory or in Dask.
    y : column
        The target of each row.
    weights : column, optional
        How much each row counts. A row of weight zero is left out.
    intercept : bool, default True
        Whether the model has a constant term.
    degree : int, default 1
        Add each numeric column's exact powers up to this one, with no interactions.
    nominal : list of int or str, optional
        Columns whose values are levels with no order. Each level gets an indicator.
    ordinal : dict, optional
        For some columns, their levels in order. The first is the baseline.
    names : list of str, optional
        What the columns of an array are called.
    decimals : bool, default False
        Read each float as its shortest decimal, in `predict` too.
    drop_missing : bool, default False
        Leave out the rows with a missing value, which are otherwise refused.
    exact_rank : bool, default False
        Take every digit as meant. By default, a column that is a combination of others but for
        the data's own rounding counts as dependent.
    ridge : number, default 0
        Add this multiple of the slopes' squares to the loss.
    errors : {"classical", "HC0", "HC1", "HC2", "HC3", "cluster", "HAC"}
        The kind of standard errors.
    clusters : column, optional
        Each row's cluster, for `errors="cluster"`.
    lags : int, optional
        How many rows apart errors may be correlated, for `errors="HAC"`.
    nested_levels : {"free", "count"}
        Whether levels that are nested in the clusters cost degrees of freedom.

    Returns
    -------
    LinearFit

    Warns
    -----
    CollinearityWarning
        If a column that is not constant depends on others, exactly or but for rounding.

    Examples
    --------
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
    if is_dask(X) or asked.kind != "classical":
        fit = sums._fit_to(sums._summed(rows))
    else:
        fit = fit_observed(sums._observe(*rows), **sums._fit_to.keywords)
    with_warnings(fit)

    def scores(
        scorer: Scorer, X: object, y: object, weights: object, clusters: object
    ) -> ScoreSums:
        if names is not None:
            only = y.columns if isinstance(y, ModelFormula) else None
            X = as_table(
                X, nominal=nominal, ordinal=ordinal, names=names, decimals=decimals, only=only
            )
        return scorer(to_evaluate(design, X, y, weights, clusters, drop_missing), is_whole)

    design, is_whole = fit.source.design, not is_dask(X)
    return with_sandwich(fit, asked, lambda scorer: summed(partial(scores, scorer), rows))


def fit_observed(
    data: Observations, has_intercept: bool, exact_rank: bool, ridge: Fraction
) -> LinearFit:
    """The fit to checked rows. It keeps them if it can, and otherwise their sums."""
    is_plain = type(design := data.design) is Design and design.degree == 1 and not design.decimals
    kept = kept_rows(data, [data.target], has_intercept, exact_rank, ridge) if is_plain else []
    return LinearFit(kept[0] if kept else moments_of(data), has_intercept, exact_rank, ridge)


def with_errors(
    fit: LinearFit, asked: ErrorOptions, chunks: Callable[[], Iterable[Chunk]]
) -> LinearFit:
    """The fit with other standard errors. `chunks` gives its rows again, each time it is called."""

    def run(scorer: Scorer) -> ScoreSums:
        return total(scorer(to_evaluate(fit.source.design, *chunk)) for chunk in chunks())

    return with_sandwich(fit, asked, run)
