"""The sums of a fit, taken in chunks or over a cluster. Any division gives the same sums."""

import copy
from collections.abc import Callable, Sequence
from functools import partial
from typing import Self, TypeVar

from reference.data.inputs import ColumnLike, Nominal, Ordinal, TableLike
from reference.data.options import amount, flag, whole
from reference.data.pairing import is_dask
from reference.errors import InputError
from reference.exact.rational import Number, fraction
from reference.linear.design import MAX_DEGREE, Observations, observe
from reference.linear.engine import distributed
from reference.linear.engine.moments import Moments, moments_of
from reference.linear.fit import LinearFit, with_warnings
from reference.linear.model_formula.parsing import ModelFormula
from reference.linear.statistics.covariance import Errors

T = TypeVar("T")

Chunk = tuple[object, object, object, object]
"""Some rows: X, y, the weights and the clusters."""


def summed(summarise: Callable[..., T], rows: Chunk) -> T:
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
        return self._absorb(self._summed((X, y, weights, None)))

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

    def _summed(self, rows: Chunk) -> Moments:
        return summed(partial(_moments, self._observe), rows)

    def _absorb(self, moments: Moments | None) -> Self:
        if moments is not None:
            self._moments = moments if self._moments is None else self._moments + moments
        return self
