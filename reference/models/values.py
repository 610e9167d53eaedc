"""How labels and columns stand in a model file."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import date, datetime, time
from decimal import Decimal
from fractions import Fraction
from importlib import import_module
from importlib.util import find_spec
from typing import Annotated, TypeAlias

import msgspec

from reference.data.columns import Feature, Kind, Label, Schema
from reference.data.stored import Count, Ratio, Record, ratio, require
from reference.errors import InputError
from reference.exact.rational import fraction, rational
from reference.linear import MAX_TERMS, Design
from reference.linear.model_formula.coding import FormulaDesign
from reference.linear.model_formula.learning import restored
from reference.linear.model_formula.parsing import ModelFormula, checked
from reference.linear.model_formula.reading import parse_factor

_LABEL_TYPES: dict[type, Callable[[str], Label]] = {
    bool: {"True": True, "False": False}.__getitem__,
    int: int,
    float: float,
    Decimal: Decimal,
    Fraction: lambda text: Fraction(*map(int, text.split("/"))),
    datetime: datetime.fromisoformat,
    date: date.fromisoformat,
    time: time.fromisoformat,
}
"""How a label that is not text comes back from its `str`. A subclass stands before its base."""


class TypedLabel(Record):
    type: str
    value: str


StoredLabel: TypeAlias = str | TypedLabel


class StoredFeature(Record):
    name: str
    kind: Kind
    levels: tuple[StoredLabel, ...] = ()


class StoredFormula(Record):
    """A formula as it was typed, and expanded: each factor is text, and each term lists factors."""

    text: str
    target: str
    factors: list[str]
    terms: Annotated[list[list[Count]], msgspec.Meta(max_length=MAX_TERMS)]
    intercept: bool
    offsets: list[str] = msgspec.field(default_factory=list)
    learned: list[list[Ratio]] = msgspec.field(default_factory=list)
    """The means, deviations, recurrences and knots, in the order of the target and the factors."""


class StoredDesign(Record, kw_only=True):
    """The fields of a linear model that say what its terms are. Version 1 has the first four."""

    features: list[StoredFeature]
    named: bool
    degree: Count
    decimals: bool
    few_values: dict[str, list[Ratio]] = msgspec.field(default_factory=dict)
    formula: StoredFormula | None = None


def store_labels(labels: Iterable[Label]) -> tuple[StoredLabel, ...]:
    return tuple(map(_store_label, labels))


def restore_labels(stored: Iterable[StoredLabel]) -> tuple[Label, ...]:
    readers = {kind.__name__: read for kind, read in _LABEL_TYPES.items()} | {"Interval": _bin}
    try:
        labels = tuple(x if isinstance(x, str) else readers[x.type](x.value) for x in stored)
        distinct = len({label for label in labels if label == label}) == len(labels)
    except (KeyError, TypeError, ValueError, ArithmeticError):
        raise InputError("a label is not of its type") from None
    require(distinct, "a label is repeated")
    return labels


def store_features(schema: Schema) -> list[StoredFeature]:
    return [StoredFeature(f.name, f.kind, store_labels(f.levels)) for f in schema.features]


def restore_schema(stored: list[StoredFeature], named: bool) -> Schema:
    require(len({f.name for f in stored}) == len(stored), "a column's name is repeated")
    require(not any(f.levels and f.kind == "quantitative" for f in stored), "a quantity has levels")
    return Schema(tuple(Feature(f.name, f.kind, restore_labels(f.levels)) for f in stored), named)


def store_design(design: Design) -> StoredDesign:
    few = {name: [str(rational(x)) for x in sorted(xs)] for name, xs in sorted(design.few_values)}
    return StoredDesign(
        features=store_features(design.schema),
        named=design.schema.named,
        degree=design.degree,
        decimals=design.decimals,
        few_values=few,
        formula=_store_formula(design.formula) if isinstance(design, FormulaDesign) else None,
    )


def restore_design(stored: StoredDesign) -> Design:
    schema = restore_schema(stored.features, stored.named)
    few = frozenset(
        (name, frozenset(fraction(ratio(text)) for text in texts))
        for name, texts in stored.few_values.items()
    )
    if stored.formula is not None:
        formula, names = _restore_formula(stored.formula), tuple(f.name for f in schema.features)
        fits = names == formula.predictors and stored.degree == 1 and stored.named
        kinds = {feature.name: feature.kind for feature in schema.features}
        fits = fits and all(
            kinds[f.name] != "quantitative" for f in formula.factors if f.kind == "levels"
        )
        require(fits, "the formula does not go with the columns")
        return FormulaDesign(schema, 1, stored.decimals, few, formula=formula)
    return Design(schema, stored.degree, stored.decimals, few)


def _store_formula(formula: ModelFormula) -> StoredFormula:
    position = {factor: index for index, factor in enumerate(formula.factors)}
    terms = [[position[factor] for factor in term] for term in formula.terms]
    texts = [factor.text for factor in position]
    offsets = [factor.text for factor in formula.offsets]
    learned = [[str(rational(x)) for x in numbers] for numbers in formula.learned]
    return StoredFormula(
        formula.text, formula.target.text, texts, terms, formula.intercept, offsets, learned
    )


def _restore_formula(stored: StoredFormula) -> ModelFormula:
    """The terms are stored expanded, so a model opens without formulaic."""
    factors = [parse_factor(text) for text in stored.factors]
    listed = all(term and max(term) < len(factors) for term in stored.terms)
    require(listed, "a term of the formula does not list its factors")
    terms = tuple(tuple(dict.fromkeys(factors[k] for k in term)) for term in stored.terms)
    require(len(set(terms)) == len(terms), "a term of the formula is repeated")
    target, offsets = parse_factor(stored.target), (*map(parse_factor, stored.offsets),)
    learned = tuple((*map(fraction, map(ratio, texts)),) for texts in stored.learned)
    formula = checked(ModelFormula(stored.text, target, terms, stored.intercept, offsets))
    formula = restored(formula, learned)
    require(formula.learned == learned, "the formula has more numbers than it learns")
    return formula


def _bin(text: str) -> Label:
    """A bin of `pandas.cut`, such as "(0, 2.5]". Without pandas, only its text can be asked for."""
    if find_spec("pandas") is None:
        return text
    pandas = import_module("pandas")

    def end(word: str) -> object:
        for kind in (int, float):
            with suppress(ValueError):
                return kind(word)
        return pandas.Timestamp(word)

    closed = {"(]": "right", "[)": "left", "[]": "both", "()": "neither"}[text[:1] + text[-1:]]
    interval: Label = pandas.Interval(*map(end, text[1:-1].split(", ")), closed=closed)
    return interval


def _store_label(label: Label) -> StoredLabel:
    if isinstance(label, str):
        return str.__str__(label)
    with suppress(ValueError):
        if type(label).__name__ == "Interval" and _bin(str(label)) == label:
            return TypedLabel("Interval", str(label))
    for kind, read in _LABEL_TYPES.items():
        with suppress(ValueError):
            if isinstance(label, kind) and read(str(label)) == label:
                return TypedLabel(kind.__name__, str(label))
    raise InputError(f"the label {label!r} cannot be saved; use text, numbers or dates as labels")
