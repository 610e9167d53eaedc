"""The design of a formula: a column for each product of its factors' numbers and indicators."""

import itertools
import math
import operator
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, partial, reduce
from typing import NamedTuple, Self

import numpy as np

from reference.data.columns import Column, Feature, Label, Levels, Numbers, Rationals, Table
from reference.data.inputs import as_labels
from reference.errors import InputError, LimitError
from reference.linear.model_formula import arithmetic, evaluation
from reference.linear.model_formula.bases import Pieces
from reference.linear.model_formula.evaluation import values_of
from reference.linear.model_formula.factors import Factor, Operation, columns_of, parts_of
from reference.linear.model_formula.parsing import ModelFormula
from reference.linear.terms import INTERCEPT, MAX_LEVELS, MAX_TERMS, Design, Effect, Origin


class _Cell(NamedTuple):
    """A column of Z: a term of the formula, and the position of a level or power in each factor."""

    term: tuple[Factor, ...]
    positions: tuple[int, ...]


@dataclass(frozen=True)
class FormulaDesign(Design):
    """Z has every combination of levels, so that chunks merge whichever baseline they have seen.

    `schema` lists the predictors. A term of levels alone is one variable, whose levels are the
    combinations. Any other term has a numeric variable for each of its columns.
    """

    formula: ModelFormula = field(kw_only=True)

    def __post_init__(self) -> None:
        count = sum(math.prod(map(self._size, term)) for term in self.formula.terms)
        if count > MAX_LEVELS + MAX_TERMS:  # refused before so many columns are listed
            raise LimitError(f"the formula has {count:,} columns, past the limit of {MAX_TERMS:,}")
        super().__post_init__()

    @cached_property
    def variables(self) -> tuple[Feature, ...]:
        variables = []
        for term in self.formula.terms:
            name, cells = _term_name(term), list(self._cells_of(term))
            if all(map(self._has_levels, term)):
                variables.append(Feature(name, "nominal", tuple(map(self._labels, cells))))
            else:
                variables += [Feature(self._name(cell)) for cell in cells]
        return tuple(variables)

    @property
    def target_features(self) -> list[Feature]:
        """The columns that only the target uses. One that is compared with text holds levels."""
        parts = parts_of(self.formula.target.expression)
        texts = [p.operands[0] for p in parts if isinstance(p, Operation) and p.name == "is"]
        names = self.formula.columns[len(self.schema.features) :]
        return [Feature(name, "nominal" if name in texts else "quantitative") for name in names]

    def origins(self, variable: int) -> list[Origin]:
        origins: dict[Hashable, Origin] = {}
        for factor, k in zip(*self._cells[self.spans[variable].start - 1], strict=True):
            expression, power = factor.expression, k + 1 if factor.kind == "powers" else 1
            if self._has_levels(factor):
                continue
            if evaluation.is_rounded(expression):
                origins[expression] = Origin(expression, power)
            if factor.basis and factor.basis.name != "poly":
                origins[factor, k] = Origin((factor, k))
            for name in columns_of(expression):
                origins[name] = Origin(name, power, expression == name and not factor.basis)
        return [*origins.values()]

    def offset(self, table: Table) -> Numbers | None:
        """The sum of the formula's offsets, if it has any."""
        parts = [values_of(factor, table) for factor in self.formula.offsets]
        return reduce(partial(arithmetic.total, sign=1), parts) if parts else None

    def built(self, table: Table) -> Table:
        given = dict(zip(table.names, table.columns, strict=True))
        codes, powers = {}, {}
        for factor in self.formula.factors:
            if factor.is_condition:
                codes[factor] = values_of(factor, table).rounded().astype(np.intp)
            elif self._has_levels(factor) and isinstance(column := given[factor.name], Levels):
                codes[factor] = column.codes
            elif factor.basis:
                powers[factor] = self._pieces[factor].columns(values_of(factor, table))
            else:
                base = values_of(factor, table)
                powers[factor] = [arithmetic.power(base, k + 1) for k in range(factor.size)]
        columns: list[Column] = []
        for term in self.formula.terms:
            if all(factor in codes for factor in term):
                joint = np.zeros(table.n_rows, dtype=np.intp)
                for factor in reversed(term):
                    joint = joint * self._size(factor) + codes[factor]
                columns.append(Levels(joint, self.variables[len(columns)].levels))
                continue
            for cell in self._cells_of(term):
                chosen = list(zip(term, cell.positions, strict=True))
                masks = [codes[factor] == k for factor, k in chosen if factor in codes]
                numbers = [powers[factor][k] for factor, k in chosen if factor in powers]
                rows = reduce(np.logical_and, masks) if masks else None
                columns.append(arithmetic.product(numbers, rows))
        return Table(tuple(columns), tuple(f.name for f in self.variables), table.n_rows)

    def effects(self, intercept: bool) -> tuple[Effect, ...]:
        """The fitted columns of each term, by R's rule.

        A factor loses its first level where the rest of its term is empty or lies within an earlier
        term. With no intercept, the first factor that has levels keeps them all.
        """
        self._require_baselines()
        effects, start, may_drop = [], 1, intercept
        for index, term in enumerate(self.formula.terms):
            allowed = []
            highest = self._highest_powers(has_constant=intercept and len(term) == 1)
            for factor in term:
                rest, earlier = {*term} - {factor}, self.formula.terms[:index]
                if self._has_levels(factor):
                    drops = may_drop and (not rest or any(map(rest.issubset, earlier)))
                    allowed.append(range(drops, self._size(factor)))
                    may_drop = True
                else:
                    most = highest.get(str(factor.expression)) if factor.kind == "powers" else None
                    allowed.append(range(most or factor.size))
            cells = list(enumerate(self._cells_of(term), start))
            columns = tuple(
                j for j, cell in cells if all(map(operator.contains, allowed, cell.positions))
            )
            variables = frozenset(factor.name for factor in term)
            effects.append(Effect(_term_name(term), columns, variables, _aliases(term)))
            start += len(cells)
        return tuple(effects)

    def name(self, column: int) -> str:
        """What a column of Z is called: "log(x)" or "x:group[b]"."""
        return self._name(self._cells[column - 1]) if column else INTERCEPT

    def merged(self, other: Design) -> Self:
        if not isinstance(other, FormulaDesign) or other.formula != self.formula:
            raise InputError("the chunks' formulas have different terms")
        return super().merged(other)

    def _degree_of(self, column: str) -> int:
        return self.formula.degrees[column]

    def _keys(self) -> list[Hashable]:
        return [(cell.term, self._labels(cell)) for cell in self._cells]

    @cached_property
    def _features(self) -> Mapping[str, Feature]:
        return {feature.name: feature for feature in self.schema.features}

    @cached_property
    def _pieces(self) -> Mapping[Factor, Pieces]:
        return {factor: Pieces(factor.basis) for factor in self.formula.factors if factor.basis}

    @cached_property
    def _cells(self) -> list[_Cell]:
        return [cell for term in self.formula.terms for cell in self._cells_of(term)]

    def _cells_of(self, term: tuple[Factor, ...]) -> Iterator[_Cell]:
        """As in R, the first factor varies fastest."""
        backwards = itertools.product(*(range(self._size(factor)) for factor in reversed(term)))
        return (_Cell(term, positions[::-1]) for positions in backwards)

    def _has_levels(self, factor: Factor) -> bool:
        is_nominal = factor.is_column and self._features[factor.name].kind != "quantitative"
        return is_nominal or factor.is_condition

    def _levels(self, factor: Factor) -> tuple[Label, ...]:
        return (False, True) if factor.is_condition else self._features[factor.name].levels

    def _size(self, factor: Factor) -> int:
        return len(self._levels(factor)) if self._has_levels(factor) else factor.size

    def _labels(self, cell: _Cell) -> tuple[Label, ...]:
        """The level or the power of each factor."""
        return tuple(
            self._levels(factor)[k] if self._has_levels(factor) else k + 1
            for factor, k in zip(*cell, strict=True)
        )

    def _name(self, cell: _Cell) -> str:
        return ":".join(
            f"{factor.name}[{label}]" if self._has_levels(factor) else factor.column_name(label)
            for factor, label in zip(cell.term, self._labels(cell), strict=True)
        )

    def _require_baselines(self) -> None:
        for factor in self.formula.factors:
            if factor.baseline:
                levels = self._features[factor.name].levels
                if levels and levels[0] not in factor.baseline:
                    raise InputError(
                        f"no row has the baseline of the formula's {factor.text}; its levels "
                        f"begin {list(levels[:10])}"
                    )


def with_declared_levels(formula: ModelFormula, table: Table) -> Table:
    """The table with levels in each column that stands in C(...), and any baseline first.

    As in R, a boolean has two levels where it stands alone, and is 0 or 1 in arithmetic.
    """
    columns = dict(zip(table.names, table.columns, strict=True))
    alone = {factor.name: factor for factor in formula.factors if factor.is_column}
    for name, column in columns.items():
        if name not in alone:
            columns[name] = evaluation.booleans_as_numbers(column)
            continue
        if isinstance(column, Rationals) and column.is_boolean:
            codes = np.where(column.missing, -1, column.numerators).astype(np.intp)
            columns[name] = column = Levels(codes, (False, True))
        factor = alone[name]
        if factor.baseline or (factor.kind == "levels" and not isinstance(column, Levels)):
            column = as_labels(column, f"column {name!r}", table.n_rows)
            order = dict.fromkeys([*factor.baseline, *column.categories])
            columns[name] = replace(column, categories=tuple(order))
    return replace(table, columns=tuple(columns.values()))


def _aliases(term: tuple[Factor, ...]) -> tuple[str, ...]:
    """A term as it was typed and with its factors reversed, and each column that it uses."""
    columns = (name for factor in term for name in columns_of(factor.expression))
    return ":".join(factor.text for factor in term), _term_name(term[::-1]), *columns


def _term_name(term: tuple[Factor, ...]) -> str:
    return ":".join(factor.name for factor in term)
