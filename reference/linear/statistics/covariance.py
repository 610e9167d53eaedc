"""The covariance of the coefficients: classical, or a sandwich that is robust.

It is that of the fit to the solution's active columns alone, whose coefficients are called b here.
Whatever can be estimated is a combination of b. A⁻¹ is the inverse of XᵀWX over those columns or,
where rounded dependences constrain the slopes, the matrix that takes its place.
"""

from collections.abc import Callable, Sequence, Set
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, lru_cache
from typing import Literal, TypeAlias, get_args

import numpy as np
from flint import arb, fmpq, fmpq_mat

from reference.data.options import amount, choice, whole
from reference.errors import InputError
from reference.exact.balanced import Balanced
from reference.exact.balls import working_precision
from reference.exact.definite import Definite
from reference.exact.double_word import DoubleWord
from reference.exact.integers import Integers
from reference.exact.lazy import cached_property
from reference.exact.matrices import Mat, as_array, as_mat
from reference.exact.products import KEPT_BITS
from reference.exact.reals import FIRST_BITS, Precision, Real, lift, sign
from reference.formulas import inference as formulas
from reference.linear.engine.equations import Inverse
from reference.linear.engine.solution import Solution, never_negative

Errors: TypeAlias = Literal["classical", "HC0", "HC1", "HC2", "HC3", "cluster", "HAC"]
ERRORS: tuple[Errors, ...] = get_args(Errors)
NestedLevels: TypeAlias = Literal["free", "count"]

SURE_BITS = 75
"""Each variance is known to so many bits at least. A float takes 53, and the rest are for tests and
intervals, which are worked out when the rows are gone."""

MAX_LAGS = 10_000
"""So many rows' scores are kept at each end of a chunk."""

MANY_TERMS = 30
"""From here on, the first attempt at A⁻¹ and V is faster in digits than in balls."""


@dataclass(frozen=True)
class ErrorOptions:
    """The standard errors that the user asked for."""

    kind: Errors
    lags: int = 0
    nested_levels: NestedLevels = "free"


def checked_errors(
    errors: object,
    clustered: bool,
    lags: object,
    nested_levels: object,
    ridge: object,
    dashes: str = "",
) -> ErrorOptions:
    """The options of the standard errors, if they go together. The command gives its `dashes`."""
    kind = choice(f"{dashes}errors", errors, ERRORS)
    for owner, option, given in (
        ("cluster", "clusters", clustered),
        ("HAC", "lags", lags is not None),
    ):
        spelled = f"--errors {owner}" if dashes else f"errors={owner!r}"
        if kind == owner and not given:
            raise InputError(f"{spelled} needs {dashes}{option}")
        if given and kind != owner:
            raise InputError(f"{dashes}{option} needs {spelled}")
    if kind != "classical" and amount("ridge", ridge):
        raise InputError("a ridge fit is biased on purpose, so it has no standard errors")
    return ErrorOptions(
        kind,
        0 if lags is None else whole(f"{dashes}lags", lags, 0, MAX_LAGS),
        choice(
            "--nested-levels" if dashes else "nested_levels", nested_levels, get_args(NestedLevels)
        ),
    )


@dataclass(frozen=True)
class Sandwich:
    """What a fit keeps of its second pass over the rows.

    The covariance of b is V = A⁻¹MA⁻¹. For every
    combination c, the standard error √(cᵀVc) that `meat` gives is within `error`·√(cᵀA⁻¹c) of the
    exact one. The meat's last bits depend on how the rows were cut, so equality leaves it out.
    """

    kind: Errors
    lags: int
    n_clusters: int
    meat: tuple[tuple[fmpq, ...], ...] = field(compare=False, repr=False)
    """M, with the small-sample factor."""
    error: fmpq = field(compare=False, repr=False)
    absorbs_levels: bool = False
    """If so, the column with the most levels is absorbed. M and V are then for the other terms."""
    n_nested: int = 0
    """So many levels are nested in the clusters, and do not count in the small-sample factor."""
    is_outdated: bool = False
    """Whether an older model file had errors for a fit of another rank. There are none then."""

    def description(self) -> str:
        """What a summary calls these errors."""
        if self.kind == "cluster":
            return f"clustered, in {self.n_clusters:,} clusters"
        if self.kind == "HAC":
            return f"Newey-West (HAC), with {self.lags:,} lag{'s' * (self.lags != 1)}"
        return f"heteroskedasticity-robust ({self.kind})"


class Covariance:
    """The estimated covariance V of b, to any precision. Indices count the active columns.

    A sandwich's figures are those of the meat that was kept. The pass over the rows made that so
    close to the exact meat that they round alike.
    """

    def __init__(self, solution: Solution, sandwich: Sandwich | None) -> None:
        self.moments, self.solution, self.sandwich = solution.moments, solution, sandwich
        active, design = solution.active, solution.moments.design
        self.columns = [solution.columns[position] for position in active]
        """The active columns of Z."""
        self.index = {position: index for index, position in enumerate(active)}
        self.estimable = frozenset(solution.estimable)
        levels = design.widest if sandwich and sandwich.absorbs_levels else range(0)
        levels = range(design.width) if sandwich and sandwich.is_outdated else levels
        covered = (k for k, column in enumerate(self.columns) if column not in levels)
        self.covered = {k: place for place, k in enumerate(covered)}
        """The indices that V has, each with its place in the meat. Absorbed ones have none."""
        self.absorbed = frozenset(j for j, k in self.index.items() if k not in self.covered)
        """The positions of the terms that have no robust error."""
        df = formulas.residual_df(fmpq(solution.n_rows), fmpq(solution.rank))
        self.residual_df = never_negative(int(df))
        clusters = sandwich.n_clusters if sandwich and self.residual_df else 0
        self.df = clusters - 1 if clusters else self.residual_df
        """The degrees of freedom of tests and intervals."""
        self.description = sandwich.description() if sandwich else "classical"
        self.coef, self.constant = cache(self._coef), cache(self._constant)
        self.meat, self.whole = cache(self._lift), cache(self._all)
        self.of, self._inverse = lru_cache(maxsize=1)(self._of), cache(self._whole_inverse)

    @cached_property
    def perfect(self) -> bool:
        """Whether every residual is zero."""
        return not never_negative(self.solution.settle(lambda bits: sign(self.solution.rss(bits))))

    @cached_property
    def max_bits(self) -> int:
        """The most bits worth giving a ball. A long meat may cancel several times its length."""
        meat = self.sandwich.meat if self.sandwich else ()
        longest = max((row[k].height_bits() for k, row in enumerate(meat)), default=0)
        return max(self.solution.max_bits, 4 * longest)

    @cached_property
    def scored(self) -> tuple[int, ...]:
        """The indices whose row of the meat is not zero. `meat` has only those."""
        meat = self.sandwich.meat if self.sandwich else ()
        return tuple(k for k, place in self.covered.items() if any(meat[place]))

    @cached_property
    def inverse_diagonal(self) -> dict[int, arb]:
        """For each index that V has, a bound from above on its entry of A⁻¹.

        Floats give one, unless most columns are absorbed or the columns are nearly dependent.
        """
        if self._dense and self._dense.approximate:
            rough, denominator = self._dense.rough_inverse, self.moments.gram.denominator
            return {k: rough(k).upper() * denominator for k in self.covered}

        def attempt(bits: Precision) -> dict[int, arb] | None:
            found = {k: arb(self.solution.inverse(bits)[k, k]) for k in self.covered}
            is_narrow = all(x.rad() <= abs(x.mid()) for x in found.values())
            return {k: x.abs_upper() for k, x in found.items()} if is_narrow else None

        return self.solution.settle(attempt)

    @cached_property
    def _dense(self) -> Definite | None:
        """A's numerators, unless most columns are absorbed or the slopes are constrained."""
        if len(self.columns) > 3 * len(self.covered) or self.solution.rounded_columns:
            return None
        return Definite(self.moments.gram.block(self.columns, self.columns))

    @cached_property
    def _inverse_in_digits(self) -> Balanced | None:
        if len(self.columns) >= MANY_TERMS and self._dense:
            with suppress(np.linalg.LinAlgError):
                return Balanced.inverse_of(self._dense, self.moments.gram.denominator)
        return None

    @cached_property
    def _whole_meat(self) -> tuple[Definite, int]:
        """The meat's numerators, and their denominator."""
        assert self.sandwich is not None
        whole, denominator = fmpq_mat(self.sandwich.meat).numer_denom()
        numerators = np.fromiter(map(int, whole.entries()), object)
        return Definite(numerators.reshape(whole.nrows(), -1)), int(denominator)

    def inverse(self, bits: Precision) -> Balanced | Inverse | Integers:
        """A⁻¹, entry by entry. Where most columns are levels, it is faster to eliminate them."""
        is_dense = 2 * len(self.moments.design.widest) <= len(self.columns)
        in_digits = bits == FIRST_BITS and is_dense and self._inverse_in_digits
        return in_digits or self.solution.inverse(bits)

    def words(self, unscaled: bool = False) -> DoubleWord | None:
        """All of V, or else of A⁻¹, in double words, if it is known in digits."""
        if len(self.columns) < MANY_TERMS or self.perfect:
            return None
        with working_precision(FIRST_BITS), np.errstate(all="ignore"):
            is_whole = unscaled or self.sandwich
            matrix = (self.whole if self.sandwich and not unscaled else self.inverse)(FIRST_BITS)
            if not isinstance(matrix, Balanced):
                return None
            return matrix.words(1 if is_whole else self.error_variance(FIRST_BITS))

    @property
    def is_weighted(self) -> bool:
        """Whether some weight is not 1. Only ones have both a mean and a product of 1."""
        moments, gram = self.moments, self.moments.gram
        with working_precision(KEPT_BITS):
            is_product_one = moments.weight_product.log().contains(0)
        return not (is_product_one and gram.entry(0, 0) == moments.n_rows * gram.denominator)

    def rss(self, bits: Precision) -> Real:
        return lift(0, bits) if self.perfect else self.solution.rss(bits)

    def error_variance(self, bits: Precision) -> Real:
        """s², the estimate of σ²."""
        return formulas.mean_square(self.rss(bits), lift(self.residual_df, bits))

    def sums(self, rows: list[int], columns: list[int], bits: Precision) -> Mat:
        """A block of ZᵀWZ."""
        gram = self.moments.gram
        return Mat.of(gram.block(rows, columns), bits) * lift(fmpq(1, gram.denominator), bits)

    def require_errors(self, figures: str, positions: Set[int]) -> None:
        """Refuse figures that need the robust errors of absorbed levels."""
        if not self.absorbed.isdisjoint(positions):
            raise InputError(f"{self.absorption()}, and there are no {figures}")

    def absorption(self) -> str:
        """Says which column's levels have no robust errors."""
        if self.sandwich and self.sandwich.is_outdated:
            return "The model file's robust errors belong to a fit of another rank"
        design = self.moments.design
        name = design.variables[design.terms[design.widest.start - 1].feature].name
        return f"{name} has {len(design.widest):,} levels, too many for robust errors of their own"

    def picks(self, indices: Sequence[int], bits: Precision) -> Mat:
        """The matrix that picks these entries out of b."""
        rows = np.equal.outer(np.array(indices, dtype=np.intp), np.arange(len(self.columns)))
        return Mat.of(rows.astype(np.int64), bits)

    def entry(self, i: int, j: int, bits: Precision) -> Real:
        """Vᵢⱼ."""
        if self.perfect:
            return lift(0, bits)
        if self.sandwich:
            return self.whole(bits)[self.covered[i], self.covered[j]]
        df = lift(self.residual_df, bits)
        return formulas.covariance(self.rss(bits), df, self.inverse(bits)[i, j])

    def _of(self, R: Mat, bits: Precision) -> Mat:
        """RVRᵀ, the covariance of Rb."""
        bread = self._solved(R.T, bits).T
        if not self.sandwich:
            return bread @ R.T * self.error_variance(bits)
        if len(self.scored) < len(self.columns):
            bread = bread @ self.picks(self.scored, bits).T
        return formulas.covariance_of(bread, self.meat(bits))

    def wald_form(self, R: Mat, discrepancy: Mat, bits: Precision, picks: Sequence[int]) -> Real:
        """dᵀ(RVRᵀ)⁻¹d for d = Rb − q. A ball is not finite unless it shows that RVRᵀ is regular.

        If R only picks some entries of b under a sandwich, `picks` lists them.
        """
        if len(picks) >= MANY_TERMS and bits == FIRST_BITS:
            with suppress(np.linalg.LinAlgError):
                if isinstance(whole := self.whole(bits), Balanced):
                    return whole.inverse_form(picks, discrepancy.entries())
        return formulas.wald_form(discrepancy, self.of(R, bits), Mat.solve)[0, 0]

    def relative_error(self, R: Callable[[Precision], Mat], bits: int) -> arb:
        """By what share the meat's error may move the standard error of any combination of Rb.

        Each is off by `error` times the root of a ratio of two forms, which this trace bounds.
        """
        if not (self.sandwich and self.sandwich.error):
            return arb(0)
        if self.error_throughout * 2**SURE_BITS < 1:
            return self.error_throughout
        unscaled = R(bits) @ self._solved(R(bits).T, bits)
        trace: arb = self.of(R(bits), bits).solve(unscaled).flint.trace()
        return trace.abs_upper().sqrt() * self.sandwich.error

    @cached_property
    def error_throughout(self) -> arb:
        """The same bound for all combinations of b, from floats alone, or infinity.

        With a = A⁻¹c, that ratio is aᵀAa/aᵀMa. Scale both until M's diagonal is at most 2.
        The ratio is then at most A's trace times ‖M⁻¹‖. Absorbing levels only lessens aᵀAa.
        """
        assert self.sandwich is not None
        if len(self.scored) < len(self.covered) or not (inverse := self._whole_meat[0].approximate):
            return arb.pos_inf()
        gram = self.moments.gram
        squares = gram.squares([self.columns[k] for k in self.covered])
        trace = (
            2
            * sum(squares / [row[k] for k, row in enumerate(self.sandwich.meat)])
            / gram.denominator
        )
        return (arb(trace) * inverse.norm).sqrt() * self.sandwich.error

    def _solved(self, right: Mat, bits: Precision) -> Mat:
        """A⁻¹ times a matrix. For many columns, one inverse serves every later need too."""
        is_few = self.absorbed or 2 * right.shape[1] < len(self.columns)
        return self.solution.solve(right, bits) if is_few else self._inverse(bits) @ right

    def _whole_inverse(self, bits: Precision) -> Mat:
        inverse, every = self.solution.inverse(bits), range(len(self.columns))
        return Mat.filled((len(every),) * 2, [inverse[i, j] for i in every for j in every], bits)

    def _coef(self, bits: Precision) -> Mat:
        """b, as a column."""
        if len(self.columns) == len(self.solution.columns):
            return Mat.column(self.solution.coef(bits), bits)
        target = self.moments.design.width - 1
        return self.solution.solve(self.sums(self.columns, [target], bits), bits)

    def _constant(self, bits: Precision) -> Mat:
        """The combination of the active columns that is nearest to a column of ones."""
        return self.solution.solve(self.sums(self.columns, [0], bits), bits)

    def _lift(self, bits: Precision) -> Mat:
        assert self.sandwich is not None
        places = [self.covered[k] for k in self.scored]
        entries = [self.sandwich.meat[i][j] for i in places for j in places]
        return Mat.filled((len(places),) * 2, entries, bits)

    def _all(self, bits: Precision) -> Mat | Balanced:
        """A sandwich's V. It takes one solution for each row of the meat that is not zero."""
        is_dense = not self.absorbed and 2 * len(self.scored) >= len(self.columns)
        if bits == FIRST_BITS and is_dense and self._inverse_in_digits:
            return self._inverse_in_digits.around(*self._whole_meat)
        solved = as_array(self._solved(self.picks(self.scored, bits).T, bits))
        bread = solved.reshape(len(self.columns), len(self.scored))[[*self.covered]]
        return formulas.covariance_of(as_mat(bread, bits), self.meat(bits))
