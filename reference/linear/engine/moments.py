"""What is kept of the rows: a summary of constant size, which merges by addition."""

from dataclasses import dataclass, field, replace

import numpy as np

from reference.data.columns import Floats, Numbers
from reference.errors import LimitError
from reference.exact.digits import BLOCK_ROWS
from reference.exact.integers import PRECISION
from reference.exact.products import Product
from reference.linear.design import MAX_TERMS, Design, Observations
from reference.linear.engine.blocks import first_twins
from reference.linear.engine.gram import gram_of
from reference.linear.engine.gram_matrix import Gram
from reference.linear.engine.input_rounding import table_rounding
from reference.linear.observations import Dropped
from reference.plain.options.input_rounding import InputRounding


@dataclass(frozen=True)
class Moments:
    """The sufficient statistic of a linear model.

    The weights' product serves the likelihood alone. It is an enclosure, whose far digits depend
    on the order of the rows, so equality leaves it out.
    """

    design: Design
    n_rows: int
    gram: Gram = field(repr=False)
    weight_product: Product = field(compare=False, repr=False)
    rounding: tuple[InputRounding, ...] = field(repr=False)
    """What each of the user's columns shows of its rounding."""
    repeats: int = field(default=0, compare=False, repr=False)
    """At least so many rows have the terms of another. For wide data, that bounds the rank."""
    dropped: Dropped | None = field(default=None, compare=False, repr=False)
    """None unless rows with a missing value were to be left out."""

    def __add__(self, other: "Moments") -> "Moments":
        """The moments of both sets of rows. Columns are matched by name, and levels by label."""
        both = self.dropped and other.dropped and self.dropped + other.dropped
        dropped = both or self.dropped or other.dropped
        if not (self.n_rows and other.n_rows):  # with no cell to go by, a column's kind is a guess
            return replace(self if self.n_rows else other, dropped=dropped)
        design = self.design.merged(other.design)
        product = self.weight_product * other.weight_product
        gram = self._gram_in(design) + other._gram_in(design)
        mine, theirs = self.rounding_by_name(), other.rounding_by_name()
        rounding = tuple(mine[name] | theirs[name] for name in mine)
        return Moments(
            design,
            self.n_rows + other.n_rows,
            gram,
            product,
            rounding,
            self.repeats + other.repeats,
            dropped,
        )

    def rounding_by_name(self) -> dict[str, InputRounding]:
        names = (feature.name for feature in self.design.schema.features)
        return dict(zip(names, self.rounding, strict=True))

    def _gram_in(self, design: Design) -> Gram:
        if design == self.design:
            return self.gram
        return self.gram.placed(self.design.columns_in(design), design)


def moments_of(data: Observations) -> Moments:
    """The summary of some rows."""
    if (terms := data.design.width - 2 - len(data.design.widest)) > MAX_TERMS:
        raise LimitError(
            f"the model has {terms:,} terms, past the limit of {MAX_TERMS:,} for its exact sums. "
            f"Without those, fit_linear and the estimators take up to {MAX_TERMS:,} rows of "
            "floats of ordinary sizes, and give the coefficients, rank, RSS, R² and predictions"
        )
    product = Product() if data.weights is None else _product(data.weights)
    rows = np.arange(len(data) if len(data) < data.design.width else 0)
    repeats = int((first_twins(data.table.columns, rows) != rows).sum())
    rounding = table_rounding(data.given or data.table)[: len(data.design.schema.features)]
    return Moments(data.design, len(data), gram_of(data), product, rounding, repeats, data.dropped)


def _product(weights: Numbers) -> Product:
    product = Product()
    for start in range(0, len(weights), BLOCK_ROWS):
        part = weights.take(slice(start, start + BLOCK_ROWS))
        if isinstance(part, Floats):
            significands, exponents = np.frexp(part.values)
            whole = np.ldexp(significands, PRECISION).astype(np.int64)
            product *= Product(1, int((exponents - PRECISION).sum())).times(whole.tolist(), 1)
        else:
            product = product.times(part.numerators.tolist(), part.denominator)
    return product
