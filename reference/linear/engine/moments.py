"""What is kept of the rows: a summary of constant size, which merges by addition."""

from dataclasses import dataclass, field, replace

import numpy as np

from reference.data.columns import Feature, Floats, Numbers, Schema
from reference.errors import InputError
from reference.exact.digits import BLOCK_ROWS
from reference.exact.integers import PRECISION
from reference.exact.products import Product
from reference.linear.design import Design, Observations
from reference.linear.engine.gram import Gram, gram_of


@dataclass(frozen=True)
class Moments:
    """The sufficient statistic of a linear model.

    The weights' product serves the likelihood alone. It is an enclosure, whose far digits depend
    on the order of the rows, so equality leaves it out.
    """

    design: Design
    n_rows: int
    gram: Gram = field(repr=False)
    weight_product: Product = field(default=Product(), compare=False, repr=False)

    def __post_init__(self) -> None:
        sums, product = self.gram.sums, self.weight_product
        if sums.shape != (self.design.width,) * 2 or not np.array_equal(sums, sums.T):
            raise InputError(f"the sums must be a symmetric matrix of side {self.design.width}")
        least = min(self.n_rows, product.truncations, *sums.diagonal())
        if least < 0 or min(self.gram.denominator, product.significand) < 1:
            raise InputError("a count, denominator or sum of squares has an impossible sign")
        if (self.n_rows == 0) != (sums[0, 0] == 0):
            raise InputError("the number of rows does not go with their total weight")

    def __add__(self, other: "Moments") -> "Moments":
        """The moments of both sets of rows. Columns are matched by name, and levels by label."""
        if not (self.n_rows and other.n_rows):  # with no cell to go by, a column's kind is a guess
            return self if self.n_rows else other
        design = _merged(self.design, other.design)
        product = self.weight_product * other.weight_product
        gram = self._gram_in(design) + other._gram_in(design)
        return Moments(design, self.n_rows + other.n_rows, gram, product)

    def compacted(self) -> "Moments":
        """The same moments, less the ordinal levels that no row had."""
        keys, diagonal = _keys(self.design), self.gram.sums.diagonal()[1:-1]
        seen = {key for key, squares in zip(keys, diagonal, strict=True) if squares}
        features = tuple(
            replace(f, levels=tuple(x for x in f.levels if (f.name, x) in seen)) if f.levels else f
            for f in self.design.schema.features
        )
        if features == self.design.schema.features:
            return self
        design = replace(self.design, schema=replace(self.design.schema, features=features))
        return replace(self, design=design, gram=self.gram.take(_columns(design, self.design)))

    def _gram_in(self, design: Design) -> Gram:
        if design == self.design:
            return self.gram
        return self.gram.placed(_columns(self.design, design), design.width)


def moments_of(data: Observations) -> Moments:
    product = Product() if data.weights is None else _product(data.weights)
    return Moments(data.design, len(data), gram_of(data), product)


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


def _keys(design: Design) -> list[tuple[str, object]]:
    """What identifies each term from one chunk to the next: its feature, and power or level."""
    features = design.schema.features
    return [
        (features[index].name, power if code is None else features[index].levels[code])
        for index, power, code in design.terms
    ]


def _columns(part: Design, whole: Design) -> list[int]:
    """Where each column of one design's Z stands in that of a design that includes it."""
    position = {key: column for column, key in enumerate(_keys(whole), 1)}
    return [0, *(position[key] for key in _keys(part)), whole.width - 1]


def _merged(first: Design, second: Design) -> Design:
    mine, theirs = ({f.name: f for f in design.schema.features} for design in (first, second))
    if mine.keys() != theirs.keys():
        raise InputError(f"column {min(mine.keys() ^ theirs.keys())!r} is not in every chunk")
    features = tuple(_merged_feature(mine[name], theirs[name]) for name in mine)
    return replace(first, schema=Schema(features, first.schema.named or second.schema.named))


def _merged_feature(first: Feature, second: Feature) -> Feature:
    place = f"column {first.name!r}"
    if first.kind != second.kind:
        raise InputError(f"{place} is {first.kind} in one chunk and {second.kind} in another")
    if first.levels == second.levels:
        return first
    if first.kind == "ordinal":
        raise InputError(f"{place} orders its levels differently in two chunks")
    try:
        return replace(first, levels=tuple(sorted({*first.levels, *second.levels})))  # type: ignore[type-var]
    except TypeError:
        raise InputError(f"{place} has labels that cannot be sorted across chunks") from None
