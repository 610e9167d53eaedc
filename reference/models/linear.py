"""A linear fit as its exact sums, from which every figure follows again."""

from collections import Counter
from dataclasses import replace
from fractions import Fraction
from typing import Annotated, Literal

import msgspec
import numpy as np

from reference.data.stored import (
    Count,
    Integer,
    Positive,
    Ratio,
    Record,
    integer,
    integer_text,
    ratio,
    require,
)
from reference.exact.rational import fraction, rational
from reference.linear import Design, Gram, LinearFit, Moments, Product
from reference.linear.design import to_evaluate
from reference.linear.fitting import fit_observed
from reference.linear.observations import Dropped
from reference.linear.old_errors import with_old_errors
from reference.models.sandwich import StoredSandwich, restore_sandwich, store_sandwich
from reference.models.values import StoredDesign, restore_design, store_design
from reference.plain.options.input_rounding import FULL_DIGITS, LEAST_STEP, InputRounding


class StoredProduct(Record):
    significand: Positive
    exponent: Annotated[int, msgspec.Meta(ge=-(2**53), le=2**53)]
    truncations: Count


class StoredRounding(Record):
    digits: Annotated[int, msgspec.Meta(ge=0, le=FULL_DIGITS)]
    last_place: Annotated[int, msgspec.Meta(ge=-400, le=400)]
    bits: Literal[11, 24, 53]
    fits_float32: bool
    step: Annotated[int, msgspec.Meta(ge=LEAST_STEP, le=1023)] = LEAST_STEP


class StoredDropped(Record):
    rows: Count
    columns: dict[str, Count]


class StoredLinear(StoredDesign, tag="linear", kw_only=True):
    intercept: bool
    rows: Count
    sums: list[list[Integer]] = msgspec.field(default_factory=list)
    """The lower triangle of ZᵀWZ, times the denominator, but for what `level_sums` holds."""
    denominator: Positive = "1"
    weight_product: StoredProduct = msgspec.field(default_factory=lambda: StoredProduct("1", 0, 0))
    cells: list[list[float]] = msgspec.field(default_factory=list)
    """In place of the sums, where those would be too many: each row's terms, target and weight."""
    level_sums: list[list[Integer]] = msgspec.field(default_factory=list)
    """For each level of the column that has many, its indicator's products with the other terms."""
    rounding: dict[str, StoredRounding] = msgspec.field(default_factory=dict)
    """Of each column that may have been rounded. The others are taken as meant."""
    exact_rank: bool = True
    """Version 1 had no other kind."""
    ridge: Ratio = "0"
    sandwich: StoredSandwich | None = None
    dropped: StoredDropped | None = None
    missing: tuple[str, ...] = ()
    units: dict[str, str] = msgspec.field(default_factory=dict)


def store_linear(fit: LinearFit) -> StoredLinear:
    dropped = fit.source.dropped
    stored = StoredLinear(
        **msgspec.structs.asdict(store_design(fit.source.design)),
        intercept=fit.has_intercept,
        rows=fit.n_rows,
        exact_rank=fit.exact_rank,
        ridge=str(rational(fit.ridge)),
        sandwich=store_sandwich(fit.sandwich),
        dropped=StoredDropped(dropped.n_rows, dict(dropped.by_column)) if dropped else None,
    )
    if rows := fit._wide_rows:
        return msgspec.structs.replace(stored, cells=rows.cells().tolist())
    gram, product = fit.moments.gram, fit.moments.weight_product
    square, rounding = np.delete(gram.sums, gram.levels, axis=1), fit.moments.rounding_by_name()
    return msgspec.structs.replace(
        stored,
        sums=[[*map(integer_text, row[: index + 1])] for index, row in enumerate(square)],
        denominator=integer_text(gram.denominator),
        weight_product=StoredProduct(
            integer_text(product.significand), product.exponent, product.truncations
        ),
        level_sums=[[*map(integer_text, gram.sums[:, level])] for level in gram.levels],
        rounding={name: StoredRounding(**vars(x)) for name, x in rounding.items() if x.digits},
    )


def restore_linear(stored: StoredLinear, version: int) -> LinearFit:
    design, product = restore_design(stored), stored.weight_product
    dropped = (
        Dropped(stored.dropped.rows, Counter(stored.dropped.columns)) if stored.dropped else None
    )
    require((ridge := fraction(ratio(stored.ridge))) >= 0, "the ridge is negative")
    if stored.cells:
        return _refitted(stored, design, ridge, dropped)
    known = {
        name: InputRounding(**msgspec.structs.asdict(own)) for name, own in stored.rounding.items()
    }
    numeric = {f.name for f in design.schema.features if f.kind == "quantitative"}
    require(known.keys() <= numeric, "a rounding belongs to no numeric column")
    moments = Moments(
        design,
        stored.rows,
        _restore_gram(stored, design),
        Product(integer(product.significand), product.exponent, product.truncations),
        tuple(known.get(feature.name, InputRounding()) for feature in design.schema.features),
        dropped=dropped,
    )
    fit = LinearFit(moments, stored.intercept, stored.exact_rank, ridge)
    sandwich = restore_sandwich(stored.sandwich, fit)
    if sandwich and version == 2 and known and not stored.exact_rank:
        return with_old_errors(fit, sandwich)
    return replace(fit, sandwich=sandwich)


def _refitted(
    stored: StoredLinear, design: Design, ridge: Fraction, dropped: Dropped | None
) -> LinearFit:
    require({*map(len, stored.cells)} == {design.width}, "the rows do not go with the columns")
    X, y, weights = np.hsplit(np.array(stored.cells), [-2, -1])
    data = replace(to_evaluate(design, X, y[:, 0], weights[:, 0]), dropped=dropped)
    require(len(data) == stored.rows, "the rows are not the fit's")
    return fit_observed(data, stored.intercept, stored.exact_rank, ridge)


def _restore_gram(stored: StoredLinear, design: Design) -> Gram:
    levels = design.widest if stored.level_sums else range(0)
    side = design.width - len(levels)
    lengths = [*map(len, stored.sums), *map(len, stored.level_sums)]
    expected = [*range(1, side + 1), *[side] * len(levels)]
    require(lengths == expected, "the sums do not go with the columns")
    square = np.empty((side, side), dtype=object)
    for index, row in enumerate(stored.sums):
        square[index, : index + 1] = square[: index + 1, index] = [*map(integer, row)]
    totals = np.array([[*map(integer, row)] for row in stored.level_sums], dtype=object)
    before, after = np.hsplit(square, [levels.start])
    sums = np.hstack([before, totals.reshape(-1, side).T, after])
    gram = Gram(sums, integer(stored.denominator), levels)
    squares = gram.squares(range(design.width))
    limits = np.outer(np.delete(squares, levels), squares)
    require(squares.min() >= 0 and (gram.sums**2 <= limits).all(), "no rows could have these sums")
    require(bool(stored.rows) == bool(squares[0]), "the rows do not go with their total weight")
    return gram.placed(range(design.width), design)
