"""Fitting least squares, to a whole table or in chunks, with any second pass for robust errors."""

import copy
from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from functools import partial
from typing import Self, TypeVar

from reference.data.inputs import ColumnLike, Nominal, Ordinal, TableLike, as_table
from reference.data.options import amount, flag, whole
from reference.data.pairing import is_dask, require_order
from reference.errors import InputError
from reference.exact.rational import Number, fraction
from reference.linear.design import MAX_DEGREE, Design, Observations, observe, to_evaluate
from reference.linear.engine import distributed
from reference.linear.engine.kept_rows import kept_rows
from reference.linear.engine.moments import Moments, moments_of
from reference.linear.engine.scores import Scorer, ScoreSums, total
from reference.linear.fit import LinearFit, with_sandwich, with_warnings
from reference.linear.model_formula.parsing import ModelFormula
from reference.linear.statistics.covariance import (
    ErrorOptions,
    Errors,
    NestedLevels,
    checked_errors,
)

T = TypeVar("T")

Chunk = tuple[object, object, object, object]
"""Some rows: X, y, the weights and the clusters."""


def _summed(summarise: Callable[..., T], rows: Chunk) -> T:
    """The sums over rows that are in memory or in Dask."""
    X, y, weights, clusters = rows
    if is_dask(X):
        return distributed.reduce(summarise, X, y=y, weights=weights, clusters=clusters)
    return summarise(*rows)


def _moments(observed: Callable[..., Observations], *rows: object, **named: object) -> Moments:
    return moments_of(observed(*rows, **named))


class Accumulator:
    """Takes rows in chunks, in constant memory.

    The result is that of `fit_linear`, to the bit, however the rows were divided or ordered.

    Parameters
    ----------
    intercept, degree, nominal, ordinal, names, decimals, drop_missing, exact_rank, ridge
        As in `fit_linear`.
    errors : {"classical"}
        It sees each row once, which is not enough for robust errors.

    Examples
    --------
    >>> from reference import fit_linear
    >>> here, there = Accumulator(), Accumulator()
    >>> here.add([[1]], [1]).add([[2]], [2])
    Accumulator(n_rows=2)
    >>> (here + there.add([[4]], [3])).fit() == fit_linear([[1], [2], [4]], [1, 2, 3])
    True
    """

    def __init__(
        self,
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
    ) -> None:
        if errors != "classical":
            raise InputError(
                "robust errors take a second pass over the rows, which an Accumulator does not "
                "keep; give fit_linear a Dask table, or run exactfit linear on a file"
            )
        self._observe = partial(
            observe,
            nominal=nominal,
            ordinal=ordinal,
            names=names,
            degree=whole("degree", degree, 1, MAX_DEGREE),
            decimals=flag("decimals", decimals),
            drop_missing=flag("drop_missing", drop_missing),
        )
        self._fit_to = partial(
            LinearFit,
            has_intercept=flag("intercept", intercept),
            exact_rank=flag("exact_rank", exact_rank),
            ridge=fraction(amount("ridge", ridge)),
        )
        self._moments: Moments | None = None

    @property
    def n_rows(self) -> int:
        """The rows that count so far."""
        return self._moments.n_rows if self._moments else 0

    def add(
        self,
        X: TableLike,
        y: ColumnLike | ModelFormula | None = None,
        weights: ColumnLike | None = None,
    ) -> Self:
        """Take in more rows. A refused chunk changes nothing.

        Parameters
        ----------
        X, y, weights
            As in `fit_linear`. Columns are matched by name, and levels by label.

        Returns
        -------
        Accumulator
            This one.
        """
        return self._absorb(_summed(partial(_moments, self._observe), (X, y, weights, None)))

    def __add__(self, other: "Accumulator") -> Self:
        """A new accumulator with the rows of both."""
        if not isinstance(other, Accumulator):
            return NotImplemented
        mine, theirs = (side._observe.keywords | side._fit_to.keywords for side in (self, other))
        for option in ("has_intercept", "degree", "decimals", "exact_rank", "ridge"):
            if mine[option] != theirs[option]:
                name = option.removeprefix("has_")
                raise InputError(f"accumulators that differ in {name} cannot be merged")
        return copy.copy(self)._absorb(other._moments)

    def fit(self) -> LinearFit:
        """The fit to the rows so far. More can be added afterwards.

        Returns
        -------
        LinearFit
        """
        if self._moments is None:
            raise InputError("there are no rows to fit")
        return with_warnings(self._fit_to(self._moments))

    def __repr__(self) -> str:
        return f"Accumulator(n_rows={self.n_rows})"

    def _absorb(self, moments: Moments | None) -> Self:
        if moments is not None:
            self._moments = moments if self._moments is None else self._moments + moments
        return self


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
        fit = sums._fit_to(_summed(partial(_moments, sums._observe), rows))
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
    return with_sandwich(fit, asked, lambda scorer: _summed(partial(scores, scorer), rows))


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
