"""Which terms a linear model has, and what they are called.

The design matrix is Z = [1, terms, y]. Its terms are the powers of each numeric variable and the
indicators of each level. The variables are the user's columns, unless a formula builds others.
"""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from itertools import accumulate, pairwise
from typing import NamedTuple, Self

from reference.data.columns import Feature, Schema
from reference.data.levels import merged_feature
from reference.data.options import whole
from reference.errors import InputError, LimitError

INTERCEPT = "(Intercept)"

MAX_TERMS = 2_000
"""The most powers and indicators. Memory grows with their square, and time with their cube."""

MAX_COLUMNS = 100_000
"""The most columns of a table of numbers with few rows, which is fitted without its sums."""

MAX_LEVELS = 100_000
"""The most levels of the one variable that has the most. They do not count toward `MAX_TERMS`."""

MAX_DEGREE = 50
"""The length of the exact powers grows with the degree, and their condition number faster."""

MAX_POWER_BITS = 50_000
"""The most bits of a term's numerators or denominator. Any floats fit up to degree 23."""


class Term(NamedTuple):
    """A power of a numeric variable, or the indicator of the level with a given code."""

    feature: int
    """The index among `Design.variables`."""
    power: int = 1
    code: int | None = None


class Effect(NamedTuple):
    """Terms that are tested together: those of one column, or of one term of a formula."""

    name: str
    columns: tuple[int, ...]
    """The columns of Z that get a coefficient."""
    variables: frozenset[str]
    """An interaction contains the effects whose variables are a subset of its own."""
    aliases: tuple[str, ...] = ()
    """Other names by which a test may ask for it."""


class Origin(NamedTuple):
    """Something that a variable is computed from, and whose rounding therefore moves it."""

    source: Hashable
    """The name of one of the user's columns, or a function whose value is rounded to a float."""
    power: int = 1
    is_factor: bool = True
    """Whether the variable is that power of the source times something else."""


@dataclass(frozen=True)
class Design:
    """How the user's columns become those of Z = [1, terms, y]. In Z, every level has a term."""

    schema: Schema
    degree: int = 1
    decimals: bool = False
    few_values: frozenset[tuple[str, frozenset[Fraction]]] = frozenset()
    """The name and values of each numeric column that has no more values than the degree."""

    def __post_init__(self) -> None:
        whole("degree", self.degree, 1, MAX_DEGREE)
        is_plain = type(self) is Design and self.degree == 1 and not self.widest
        require_within_limits(
            self.width - 2, self.variables, MAX_COLUMNS if is_plain else MAX_TERMS
        )

    @property
    def variables(self) -> tuple[Feature, ...]:
        """The columns whose powers and indicators are the terms."""
        return self.schema.features

    def origins(self, variable: int) -> list[Origin]:
        """What a numeric variable is computed from."""
        return [Origin(self.variables[variable].name)]

    @cached_property
    def terms(self) -> tuple[Term, ...]:
        terms: list[Term] = []
        for index, feature in enumerate(self.variables):
            if feature.kind == "quantitative":
                terms += [Term(index, power) for power in range(1, self.degree + 1)]
            else:
                terms += [Term(index, code=code) for code in range(len(feature.levels))]
        return tuple(terms)

    @cached_property
    def spans(self) -> tuple[range, ...]:
        """The columns of Z that come from each variable."""
        sizes = (self.degree if f.kind == "quantitative" else len(f.levels) for f in self.variables)
        return tuple(range(*ends) for ends in pairwise(accumulate(sizes, initial=1)))

    @cached_property
    def widest(self) -> range:
        """The indicators of the variable with the most levels. No row is 1 in two of them."""
        spans = (span for span, f in zip(self.spans, self.variables, strict=True) if f.levels)
        return max(spans, key=len, default=range(1, 1))

    @property
    def width(self) -> int:
        """The number of columns of Z."""
        return self.spans[-1].stop + 1 if self.spans else 2

    def effects(self, intercept: bool) -> tuple[Effect, ...]:
        """The fitted columns of Z, in order, and grouped by the user's column that they come from.

        An intercept stands for each first level, and no power repeats the lower ones.
        """
        highest = self._highest_powers(has_constant=intercept or bool(self.widest))
        return tuple(
            Effect(
                f.name,
                tuple(span[intercept:] if f.levels else span[: highest.get(f.name)]),
                frozenset([f.name]),
            )
            for f, span in zip(self.variables, self.spans, strict=True)
        )

    def fitted_columns(self, intercept: bool) -> list[int]:
        """The columns of Z that get a coefficient, in rising order."""
        return [0] * intercept + [j for effect in self.effects(intercept) for j in effect.columns]

    def name(self, column: int) -> str:
        """What a column of Z is called: "x", "x^2" or "group[b]"."""
        if column == 0:
            return INTERCEPT
        term = self.terms[column - 1]
        feature = self.variables[term.feature]
        if term.code is not None:
            return f"{feature.name}[{feature.levels[term.code]}]"
        return feature.name if term.power == 1 else f"{feature.name}^{term.power}"

    def merged(self, other: "Design") -> Self:
        """The design for the rows of both. Columns are matched by name, and levels by label."""
        mine, theirs = ({f.name: f for f in design.schema.features} for design in (self, other))
        if mine.keys() != theirs.keys():
            raise InputError(f"column {min(mine.keys() ^ theirs.keys())!r} is not in every chunk")
        features = tuple(merged_feature(mine[name], theirs[name]) for name in mine)
        few = dict(other.few_values)
        joint = ((name, values | few[name]) for name, values in self.few_values if name in few)
        return replace(
            self,
            schema=Schema(features, self.schema.named or other.schema.named),
            few_values=frozenset(
                pair for pair in joint if len(pair[1]) <= self._degree_of(pair[0])
            ),
        )

    def columns_in(self, whole: "Design") -> list[int]:
        """Where each column of this design's Z stands in that of a design that includes it."""
        position = {key: column for column, key in enumerate(whole._keys(), 1)}
        return [0, *(position[key] for key in self._keys()), whole.width - 1]

    def _degree_of(self, column: str) -> int:
        return self.degree

    def _highest_powers(self, has_constant: bool) -> dict[str, int]:
        """On k values, each power from k up is a combination of the lower ones and the constant."""
        return {
            name: max(1, len(values) - 1 if has_constant else len(values - {0}))
            for name, values in self.few_values
        }

    def _keys(self) -> list[Hashable]:
        """What identifies each term from one chunk to the next."""
        features = self.variables
        return [
            (features[index].name, power if code is None else features[index].levels[code])
            for index, power, code in self.terms
        ]


def require_within_limits(
    n_terms: int, variables: tuple[Feature, ...], most: int = MAX_TERMS
) -> None:
    """Refuse a design that would take too much memory."""
    if n_terms <= most:
        return
    widest, second, *_ = sorted(
        [*variables, Feature(""), Feature("")], key=lambda f: -len(f.levels)
    )
    if len(widest.levels) > MAX_LEVELS:
        raise LimitError(
            f"column {widest.name!r} has {len(widest.levels):,} levels, past the limit of "
            f"{MAX_LEVELS:,}"
        )
    if (others := n_terms - len(widest.levels)) > most:
        beside = f" beside the levels of {widest.name!r}" if widest.levels else ""
        cause = f"; column {second.name!r} has {len(second.levels):,} levels"
        raise LimitError(
            f"the model has {others:,} terms{beside}, past the limit of {most:,}"
            + (cause if second.levels else "")
        )
