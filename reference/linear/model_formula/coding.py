"""The design of a formula: a column for each product of its factors' numbers and indicators."""

import itertools
import math
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, partial, reduce
from typing import Self, TypeAlias

import numpy as np

from reference.data.columns import Column, Feature, Label, Levels, Numbers, Rationals, Table
from reference.data.inputs import as_labels
from reference.errors import InputError, LimitError
from reference.linear.model_formula import arithmetic, evaluation
from reference.linear.model_formula.bases import Pieces
from reference.linear.model_formula.evaluation import values_of
from reference.linear.model_formula.factors import SPLINES, Factor, Operation, columns_of, parts_of
from reference.linear.model_formula.parsing import ModelFormula
from reference.linear.terms import INTERCEPT, MAX_LEVELS, MAX_TERMS, Design, Effect, Origin

_Cell: TypeAlias = dict[Factor, int]
"""A column of Z: the factors of a term, and for each the position of a level or of a column."""


@dataclass(frozen=True)
class FormulaDesign(Design):
    """Z has every combination of levels, so that chunks merge whichever baseline they have seen.

    `schema` lists the predictors. A term of levels alone is one variable, whose levels are the
    combinations. Any other term has a numeric variable for each of its columns.
    """

    formula: ModelFormula = field(kw_only=True)

    def __post_init__(self) -> None:
        count = sum(math.prod(self._shape(term)) for term in self.formula.terms)
        if count > MAX_LEVELS + MAX_TERMS:  # refused before so many columns are listed
            raise LimitError(f"the formula has {count:,} columns, past the limit of {MAX_TERMS:,}")
        super().__post_init__()

    @cached_property
    def variables(self) -> tuple[Feature, ...]:
        variables = []
        for term in self.formula.terms:
            cells = self._cells_of(term)
            if self._levels.keys() >= {*term}:
                variables.append(Feature(_term_name(term), "nominal", (*map(self._labels, cells),)))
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
        for factor, k in self._cells[self.spans[variable].start - 1].items():
            if factor in self._levels:
                continue
            expression = factor.basis.operands[0] if factor.basis else factor.expression
            power = k + 1 if factor.kind == "powers" else 1
            if evaluation.is_rounded(expression):
                origins[expression] = Origin(expression, power)
            if factor.basis and factor.basis.name in SPLINES:
                origins[factor, k] = Origin((factor, k))
            for name in columns_of(expression):
                origins[name] = Origin(name, power, factor.expression == name)
        return [*origins.values()]

    def offset(self, table: Table) -> Numbers | None:
        """The sum of the formula's offsets, if it has any."""
        parts = [values_of(factor, table) for factor in self.formula.offsets]
        return reduce(partial(arithmetic.total, sign=1), parts) if parts else None

    def built(self, table: Table) -> Table:
        codes, numbers = {}, {}
        for factor in self.formula.factors:
            if factor.is_condition:
                codes[factor] = values_of(factor, table).rounded().astype(np.intp)
            elif factor in self._levels and isinstance(column := table.column(factor.name), Levels):
                codes[factor] = column.codes
            elif factor.basis:
                x = values_of(factor, table)  # first, since it refuses a basis that has not learned
                numbers[factor] = self._pieces[factor].columns(x)
            else:
                base = values_of(factor, table)
                numbers[factor] = [arithmetic.power(base, k + 1) for k in range(factor.size)]
        columns: list[Column] = []
        for term in self.formula.terms:
            if codes.keys() >= {*term}:
                joint = np.ravel_multi_index([codes[f] for f in term], self._shape(term), order="F")
                columns.append(Levels(joint, self.variables[len(columns)].levels))
                continue
            for cell in self._cells_of(term):
                masks = [codes[factor] == k for factor, k in cell.items() if factor in codes]
                parts = [numbers[factor][k] for factor, k in cell.items() if factor in numbers]
                rows = reduce(np.logical_and, masks) if masks else None
                columns.append(arithmetic.product(parts, rows))
        return Table(tuple(columns), tuple(f.name for f in self.variables), table.n_rows)

    def effects(self, intercept: bool) -> tuple[Effect, ...]:
        """The fitted columns of each term, by R's rule.

        A factor loses its first level where the rest of its term is empty or lies within an earlier
        term. With no intercept, the first factor that has levels keeps them all.
        """
        self._require_baselines()
        effects: list[Effect] = []
        places = itertools.count(1)
        may_drop = intercept
        for index, term in enumerate(self.formula.terms):
            allowed = {}
            highest = self._highest_powers(has_constant=intercept and len(term) == 1)
            for factor in term:
                rest, earlier = {*term} - {factor}, self.formula.terms[:index]
                if factor in self._levels:
                    drops = may_drop and (not rest or any(map(rest.issubset, earlier)))
                    allowed[factor] = range(drops, len(self._levels[factor]))
                    may_drop = True
                else:
                    most = highest.get(str(factor.expression)) if factor.kind == "powers" else None
                    allowed[factor] = range(most or factor.size)
            columns = tuple(
                j
                for cell, j in zip(self._cells_of(term), places, strict=False)
                if all(k in allowed[factor] for factor, k in cell.items())
            )
            variables = frozenset(factor.name for factor in term)
            effects.append(Effect(_term_name(term), columns, variables, _aliases(term)))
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
        return [((*cell,), self._labels(cell)) for cell in self._cells]

    @cached_property
    def _levels(self) -> Mapping[Factor, tuple[Label, ...]]:
        """Those of each factor that has levels."""
        nominal = {f.name: f.levels for f in self.schema.features if f.kind != "quantitative"}
        factors = self.formula.factors
        columns = {f: nominal[f.name] for f in factors if f.is_column and f.name in nominal}
        return columns | {f: (False, True) for f in factors if f.is_condition}

    @cached_property
    def _pieces(self) -> Mapping[Factor, Pieces]:
        return {factor: Pieces(factor.basis) for factor in self.formula.factors if factor.basis}

    @cached_property
    def _cells(self) -> list[_Cell]:
        return [cell for term in self.formula.terms for cell in self._cells_of(term)]

    def _cells_of(self, term: tuple[Factor, ...]) -> list[_Cell]:
        """As in R, the first factor varies fastest."""
        backwards = itertools.product(*map(range, self._shape(term)[::-1]))
        return [dict(zip(term, positions[::-1], strict=True)) for positions in backwards]

    def _shape(self, term: tuple[Factor, ...]) -> tuple[int, ...]:
        """The number of levels or of columns that each factor has."""
        return tuple(len(self._levels[f]) if f in self._levels else f.size for f in term)

    def _labels(self, cell: _Cell) -> tuple[Label, ...]:
        """The level or the power of each factor."""
        return tuple(self._levels[f][k] if f in self._levels else k + 1 for f, k in cell.items())

    def _name(self, cell: _Cell) -> str:
        return ":".join(
            f"{factor.name}[{label}]" if factor in self._levels else factor.column_name(label)
            for factor, label in zip(cell, self._labels(cell), strict=True)
        )

    def _require_baselines(self) -> None:
        for factor, levels in self._levels.items():
            if factor.baseline and levels and levels[0] not in factor.baseline:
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
