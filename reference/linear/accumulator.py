"""Fitting: all at once, in chunks, or over a cluster. All three add up the same moments."""

import copy
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from reference.data.inputs import Data, Nominal, Ordinal, as_table
from reference.data.options import flag, whole
from reference.errors import InputError
from reference.linear.design import MAX_DEGREE, to_fit
from reference.linear.engine import distributed
from reference.linear.engine.conditioning import CollinearityWarning
from reference.linear.engine.moments import Moments, moments_of
from reference.linear.fit import LinearFit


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
) -> LinearFit:
    """The β that minimises Σwᵢ(yᵢ − β·xᵢ)², exactly.

    `X` is a nested sequence, an array or a data frame, in memory or in Dask. `degree` adds the
    powers of each numeric column. `nominal` and `ordinal` declare columns of levels, which become
    indicators, and `names` names an array's columns. `decimals` reads each float as its shortest
    decimal. `drop_missing` leaves out the rows that have a gap, which is otherwise an error.

    >>> fit = fit_linear([[1], [2], [4]], [1, 2, 3])
    >>> fit
    LinearFit(intercept=0.5, coef={'x0': 0.6428571428571429}, rank=2, n_rows=3)
    >>> fit.exact.coef
    (Fraction(9, 14),)
    """
    total = Accumulator(
        intercept,
        degree,
        nominal=nominal,
        ordinal=ordinal,
        names=names,
        decimals=decimals,
        drop_missing=drop_missing,
    )
    return total.add(X, y, weights)._fit()


@dataclass(frozen=True)
class _Options:
    intercept: bool
    degree: int
    nominal: Nominal
    ordinal: Ordinal | None
    names: Sequence[str] | None
    decimals: bool
    drop_missing: bool

    def moments(self, X: Data, y: Data, weights: Data) -> Moments:
        table = as_table(
            X, nominal=self.nominal, ordinal=self.ordinal, names=self.names, decimals=self.decimals
        )
        rows = to_fit(
            table,
            y,
            weights,
            degree=self.degree,
            decimals=self.decimals,
            drop_missing=self.drop_missing,
        )
        return moments_of(rows)


class Accumulator:
    """Takes rows in chunks, in constant memory. The options are those of `fit_linear`, and so is
    the result, to the bit, however the rows were divided or ordered.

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
    ) -> None:
        self._options = _Options(
            flag("intercept", intercept),
            whole("degree", degree, 1, MAX_DEGREE),
            nominal,
            ordinal,
            names,
            flag("decimals", decimals),
            flag("drop_missing", drop_missing),
        )
        self._moments: Moments | None = None

    @property
    def n_rows(self) -> int:
        """The rows that count so far."""
        return self._moments.n_rows if self._moments else 0

    def add(self, X: Data, y: Data, weights: Data = None) -> Self:
        """Take in more rows, and return this accumulator. A refused chunk changes nothing."""
        summarise, decimals = self._options.moments, self._options.decimals
        if distributed.is_dask(X):
            return self._absorb(distributed.reduce(summarise, X, y, weights, decimals))
        return self._absorb(summarise(X, y, weights))

    def __add__(self, other: "Accumulator") -> Self:
        """A new accumulator with the rows of both."""
        if not isinstance(other, Accumulator):
            return NotImplemented
        for option in ("intercept", "degree", "decimals"):
            if getattr(self._options, option) != getattr(other._options, option):
                raise InputError(f"accumulators that differ in {option} cannot be merged")
        return copy.copy(self)._absorb(other._moments)

    def fit(self) -> LinearFit:
        """The fit to the rows so far. More can be added afterwards."""
        return self._fit()

    def __repr__(self) -> str:
        return f"Accumulator(n_rows={self.n_rows})"

    def _absorb(self, moments: Moments | None) -> Self:
        if moments is not None:
            self._moments = moments if self._moments is None else self._moments + moments
        return self

    def _fit(self) -> LinearFit:
        if self._moments is None:
            raise InputError("there are no rows to fit")
        fit = LinearFit(self._moments.compacted(), self._options.intercept)
        _ = fit.coef  # solved now, so that the wait falls where it is expected
        if fit.conditioning.suspects:
            advice = " If the floats stand for decimals, pass decimals=True."
            remark = fit.conditioning.remark() + ("" if self._options.decimals else advice)
            warnings.warn(remark, CollinearityWarning, stacklevel=3)
        return fit
