"""F tests: of linear hypotheses, of one fit against a smaller one, and of each term in turn."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence, Set
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Literal, TypeAlias, get_args

from flint import arb, fmpq, fmpq_mat

from reference.data.inputs import TableLike
from reference.errors import InputError
from reference.exact.integers import PRECISION
from reference.exact.matrices import Mat
from reference.exact.rational import rounded
from reference.exact.reals import Precision, Real, lift, settle, sign
from reference.exact.student import Student
from reference.formulas import inference as formulas
from reference.linear.design import Effect
from reference.linear.engine.solution import Solution
from reference.linear.statistics.contrasts import read_hypothesis
from reference.linear.statistics.covariance import Covariance
from reference.linear.statistics.inference import Inference
from reference.linear.statistics.nesting import Rows, combinations, equations_of
from reference.linear.statistics.restrictions import covered_positions, read_equations
from reference.linear.statistics.tables import AnovaRow, FTest, Shown

AnovaKind: TypeAlias = Literal["sequential", "II"]
ANOVA_KINDS: tuple[AnovaKind, ...] = get_args(AnovaKind)

_Figure: TypeAlias = Callable[[Precision], Real]


@dataclass(frozen=True)
class Tests:
    """The tests of one fit, under its covariance. Positions count the fitted columns."""

    covariance: Covariance
    shown: Shown

    def of_words(self, hypotheses: Iterable[str], level: fmpq) -> FTest:
        """That equations in the coefficients' names hold. A bare name says that it is zero."""
        solution, chosen, equations = self.covariance.solution, set(), []
        covers = covered_positions(solution)
        for text in hypotheses:
            if not isinstance(text, str):
                raise InputError(f"{text!r} is no term; a hypothesis is a name or an equation")
            if text in covers:
                chosen |= covers[text]
            else:
                equations += read_hypothesis(text, solution)
        if not (chosen or equations):
            raise InputError("there is no term to test")
        self._require_estimable(chosen)
        if not equations:
            return self._of_terms(chosen)
        equations += [[fmpq(int(k == j)) for k in range(len(equations[0]))] for j in chosen]
        test = self.of_equations(equations)
        if len(equations) > 1:
            return test
        factors = {j: factor for j, factor in enumerate(equations[0][:-1]) if factor}
        row = Inference(self.covariance, self.shown.rounding).combination(factors, level)
        return replace(
            test,
            estimate=row.coefficient,
            standard_error=row.standard_error,
            lower=row.lower,
            upper=row.upper,
            level=rounded(level),
        )

    def against(self, smaller: Solution, rows: TableLike | Rows | None) -> FTest:
        """That the mean lies in the span of a smaller fit's columns."""
        solution = self.covariance.solution
        read = rows if rows is None or callable(rows) else lambda _: rows
        # A robust F is that of the very combinations, so rounded ones must come from the rows.
        inner = combinations(solution, smaller, read, bool(self.covariance.sandwich))
        if not self.covariance.sandwich:
            return self._result(*self._nested(smaller.rss, smaller.rank, solution)[1:])
        kept = {column for combination in inner for column in combination}
        if any(len(combination) > 1 for combination in inner) or not kept.issubset(
            solution.columns
        ):
            return self._of_rows(equations_of(self.covariance, inner))
        dropped = {j for j, column in enumerate(solution.columns) if column not in kept}
        self._require_estimable(dropped)
        return self._of_terms(dropped)

    def _require_estimable(self, positions: Set[int]) -> None:
        fit = self.covariance
        for j in sorted(positions - fit.estimable)[:1]:
            name = fit.moments.design.name(fit.solution.columns[j])
            raise InputError(
                f"{name!r} cannot be tested: the columns are dependent, so its coefficient "
                "cannot be estimated. Under classical errors, anova tests what a term adds"
            )

    def _of_terms(self, positions: Set[int]) -> FTest:
        """That these coefficients are all zero."""
        fit, solution = self.covariance, self.covariance.solution
        if not fit.sandwich:
            others = [j for j in range(len(solution.columns)) if j not in positions]
            small = solution.restricted(others)
            return self._result(*self._nested(small.rss, small.rank, solution)[1:])
        fit.require_errors("tests of its levels", positions)
        picks = [fit.index[j] for j in sorted(positions)]
        return self._wald(cache(partial(fit.picks, picks)), [0] * len(picks), picks)

    def of_matrix(self, matrix: object, values: object) -> FTest:
        """That Rβ = q, as the user gives R and q."""
        names = map(self.covariance.moments.design.name, self.covariance.solution.columns)
        return self.of_equations(read_equations(matrix, values, [*names]))

    def of_equations(self, equations: list[list[fmpq]]) -> FTest:
        """That Rβ = q. An equation that follows from the others is not counted."""
        for number, row in enumerate(equations):
            if not self.covariance.solution.is_estimable(row[:-1]):
                raise InputError(
                    f"row {number} of the hypothesis cannot be estimated: the columns are "
                    "dependent, and that combination differs among the equally good fits"
                )
        return self._of_rows([[row[j] for j in [*self.covariance.index, -1]] for row in equations])

    def _of_rows(self, equations: list[list[fmpq]]) -> FTest:
        """That Rb = q, given the rows of [R q]."""
        fit = self.covariance
        used = {j for j, k in fit.index.items() if any(row[k] for row in equations)}
        fit.require_errors("tests of its levels", used)
        reduced, rank = fmpq_mat(equations).rref()
        rows = reduced.tolist()[:rank]
        if not any(x for row in rows for x in row[:-1]):
            raise InputError(
                "the hypothesis has only zeros for its factors, so there is nothing to test. A "
                "baseline level has no coefficient of its own"
            )
        if not any(rows[-1][:-1]):
            raise InputError("the equations of the hypothesis contradict each other")
        R = partial(Mat.filled, (rank, len(fit.columns)), [x for row in rows for x in row[:-1]])
        return self._wald(R, [row[-1] for row in rows])

    def of_regression(self) -> FTest:
        """That the mean is a constant, if the columns span one, and otherwise that it is zero."""
        fit, solution = self.covariance, self.covariance.solution
        if not fit.sandwich:
            tss = partial(lift, solution.tss())
            return self._result(*self._nested(tss, solution.spans_constant, solution)[1:])
        if solution.spans_constant and not solution.has_intercept and solution.rank > 1:
            return self._of_rows(equations_of(fit, [{0: fmpq(1)}]))
        return self._of_terms(set(solution.basis[solution.spans_constant :]))

    def anova(self, effects: Sequence[Effect], kind: AnovaKind) -> Iterator[AnovaRow]:
        """What each effect adds to those before it, or to all that do not contain it."""
        solution = self.covariance.solution
        position = {column: j for j, column in enumerate(solution.columns)}

        @cache
        def fitted(chosen: frozenset[int]) -> Solution:
            if len(chosen) == len(effects):
                return solution
            columns = [0] * solution.has_intercept + [c for k in chosen for c in effects[k].columns]
            return solution.restricted(sorted(position[column] for column in columns))

        for k, effect in enumerate(effects):
            if kind == "sequential":
                others = frozenset(range(k))
            else:
                apart = (j for j, e in enumerate(effects) if not effect.variables < e.variables)
                others = frozenset(apart) - {k}
            squares, df, f = self._nested(
                fitted(others).rss, fitted(others).rank, fitted(others | {k})
            )
            test = self._result(df, f)
            mean = self._mean_square(squares, df) if df else math.nan
            yield AnovaRow(effect.name, df, self._rounded(squares), mean, test.f, test.p_value)

    def _nested(
        self, rss: _Figure, rank: int, large: Solution
    ) -> tuple[_Figure, int, _Figure | float]:
        """What a fit adds to one of this RSS and rank: a sum of squares, its df, and F."""
        fit, df = self.covariance, large.rank - rank

        def added(bits: Precision) -> Real:
            return formulas.explained_squares(large.rss(bits), rss(bits))

        def f(bits: Precision) -> Real:
            dfs = lift(df, bits), lift(fit.residual_df, bits)
            return formulas.f_ratio(added(bits), dfs[0], fit.rss(bits), dfs[1])

        if df < 1 or fit.solution.settle(lambda bits: sign(added(bits))) < 1:
            return lambda bits: lift(0, bits), df, math.nan if fit.perfect else 0.0
        return added, df, math.inf if fit.perfect else f

    def _wald(
        self, R: Callable[[Precision], Mat], q: Sequence[int | fmpq], picks: Sequence[int] = ()
    ) -> FTest:
        """That Rb = q, over the active columns. The rows of R are independent."""
        fit, solution, df = self.covariance, self.covariance.solution, len(q)
        # The clusters' scores add up to zero, so their meat has a rank of G − 1 at most.
        too_many = fit.sandwich and df > min(
            len(fit.scored), fit.df if fit.sandwich.n_clusters else df
        )
        if not (df and fit.df) or (too_many and not fit.perfect):
            return self._result(df, math.nan)

        def discrepancy(bits: Precision) -> Mat:
            return R(bits) @ fit.coef(bits) - Mat.column(q, bits)

        form = cache(lambda bits: fit.wald_form(R(bits), discrepancy(bits), bits, picks))

        def f(bits: Precision) -> Real:
            return formulas.mean_square(form(bits)[0], lift(df, bits))

        holds = not solution.settle(lambda b: sign((discrepancy(b).T @ discrepancy(b))[0, 0]))

        def is_regular(bits: Precision) -> bool | None:
            if bits is not None:
                ball = f(bits) / (1 + form(bits)[1] * arb(0, 1)) ** 2
                is_sharp = holds or ball.rel_accuracy_bits() > PRECISION
                return (ball.is_finite() and is_sharp) or None
            if fit.sandwich and fit.sandwich.error:  # The bits that were kept cannot tell.
                return False
            return bool(fit.of(R(None), None)[0].flint.det())

        if fit.perfect:
            return self._result(df, math.nan if holds else math.inf)
        if not settle(is_regular, fit.max_bits):
            return self._result(df, math.nan)
        return self._result(df, 0.0 if holds else f)

    def _result(self, df: int, f: _Figure | float) -> FTest:
        """A float for F is one that needs no rounding: 0, infinity or NaN."""
        fit = self.covariance
        if not (df and fit.df):
            value = p_value = math.nan
        elif callable(f):
            student = Student(fit.df, self.shown.rounding)
            value = self._rounded(f)
            p_value = fit.solution.settle(lambda bits: student.p_value(f(bits), df))
        else:
            value, p_value = f, f if math.isnan(f) else float(f == 0)
        return FTest(value, p_value, df, fit.df, fit.description, self.shown.digits)

    def _rounded(self, figure: _Figure) -> float:
        return self.covariance.solution.settle(lambda bits: self.shown.rounding(figure(bits)))

    def _mean_square(self, squares: _Figure, df: int) -> float:
        return self._rounded(lambda bits: formulas.mean_square(squares(bits), lift(df, bits)))
