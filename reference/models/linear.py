"""A linear fit as its exact sums, from which every figure follows again."""

from typing import Annotated

import msgspec
import numpy as np

from reference.linear import Design, Gram, LinearFit, Moments, Product
from reference.models.values import (
    Count,
    Integer,
    Positive,
    Record,
    StoredFeature,
    integer,
    integer_text,
    require,
    restore_schema,
    store_features,
)


class StoredProduct(Record):
    significand: Positive
    exponent: Annotated[int, msgspec.Meta(ge=-(2**53), le=2**53)]
    truncations: Count


class StoredLinear(Record, tag="linear"):
    features: list[StoredFeature]
    named: bool
    intercept: bool
    degree: Count
    decimals: bool
    rows: Count
    sums: list[list[Integer]]
    """The lower triangle of ZᵀWZ, times the denominator."""
    denominator: Positive
    weight_product: StoredProduct
    missing: tuple[str, ...] = ()
    units: dict[str, str] = msgspec.field(default_factory=dict)


def store_linear(fit: LinearFit) -> StoredLinear:
    design, gram, product = fit.moments.design, fit.moments.gram, fit.moments.weight_product
    return StoredLinear(
        features=store_features(design.schema),
        named=design.schema.named,
        intercept=fit.has_intercept,
        degree=design.degree,
        decimals=design.decimals,
        rows=fit.n_rows,
        sums=[[*map(integer_text, row[: index + 1])] for index, row in enumerate(gram.sums)],
        denominator=integer_text(gram.denominator),
        weight_product=StoredProduct(
            integer_text(product.significand), product.exponent, product.truncations
        ),
    )


def restore_linear(stored: StoredLinear) -> LinearFit:
    design = Design(restore_schema(stored.features, stored.named), stored.degree, stored.decimals)
    lengths = [*range(1, design.width + 1)]
    require([*map(len, stored.sums)] == lengths, "the sums do not go with the columns")
    sums = np.empty((design.width, design.width), dtype=object)
    for index, row in enumerate(stored.sums):
        sums[index, : index + 1] = sums[: index + 1, index] = [*map(integer, row)]
    squares = sums.diagonal()
    require((sums**2 <= np.outer(squares, squares)).all(), "no rows could have these sums")
    product = stored.weight_product
    moments = Moments(
        design,
        stored.rows,
        Gram(sums, integer(stored.denominator)),
        Product(integer(product.significand), product.exponent, product.truncations),
    )
    return LinearFit(moments, stored.intercept)
