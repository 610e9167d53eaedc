"""F tests: of linear hypotheses, of one fit against a smaller one, and of each term in turn."""

import math
from collections.abc import Callable, Iterable, Sequence, Set
from dataclasses import replace
from functools import cache, partial
from typing import Literal, TypeAlias, get_args

from flint import arb, fmpq, fmpq_mat

from reference.data.inputs import TableLike
from reference.errors import InputError
from reference.exact.integers import PRECISION
from reference.exact.matrices import Mat
from reference.exact.rational import rounded
from reference.exact.reals import Precision, lift, settle
from reference.formulas import inference as formulas
from reference.linear.engine.solution import Solution, never_negative
from reference.linear.statistics.contrasts import covered_positions, read_equations, read_hypothesis
from reference.linear.statistics.inference import Figure, Inference, applied
from reference.linear.statistics.nesting import Rows, combinations, equations_of
from reference.linear.statistics.tables import AnovaRow, AnovaTable, FTest

AnovaKind: TypeAlias = Literal["sequential", "II"]
ANOVA_KINDS: tuple[AnovaKind, ...] = get_args(AnovaKind)


class Tests(Inference):
    """The tests of one fit, under its covariance. Positions count the fitted columns."""

    def of_words(self, hypotheses: Iterable[str], level: fmpq) -> FTest:
        """That equations in the coefficients' names hold. A bare name says that it is zero."""
        chosen, equations, covers = set[int](), [], covered_positions(self.solution)
        for text in hypotheses:
            if not isinstance(text, str):
                raise InputError(f"{text!r} is no term; a hypothesis is a name or an equation")
            if text in covers:
                chosen |= covers[text]
            else:
                equations += read_hypothesis(text, self.solution)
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
        row = self.combination(factors, level)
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
        solution, read = self.solution, rows if rows is None or callable(rows) else lambda _: rows
        # A robust F is that of the very combinations, so rounded ones must come from the rows.
        inner = combinations(solution, smaller, read, bool(self.fit.sandwich))
        if not self.fit.sandwich:
            return self._added(smaller.rss, smaller.rank, solution)[1]
        kept = {column for combination in inner for column in combination}
        if any(len(combination) > 1 for combination in inner) or kept - {*solution.columns}:
            return self._of_rows(equations_of(self.fit, inner))
        dropped = {j for j, column in enumerate(solution.columns) if column not in kept}
        self._require_estimable(dropped)
        return self._of_terms(dropped)

    def _require_estimable(self, positions: Set[int]) -> None:
        for j in sorted(positions - self.fit.estimable)[:1]:
            name = self.fit.moments.design.name(self.solution.columns[j])
            raise InputError(
                f"{name!r} cannot be tested: the columns are dependent, so its coefficient "
                "cannot be estimated. Under classical errors, anova tests what a term adds"
            )

    def _of_terms(self, positions: Set[int]) -> FTest:
        """That these coefficients are all zero."""
        fit, solution = self.fit, self.solution
        if not fit.sandwich:
            small = solution.restricted(
                [j for j in range(len(solution.columns)) if j not in positions]
            )
            return self._added(small.rss, small.rank, solution)[1]
        fit.require_errors("tests of its levels", positions)
        picks = [fit.index[j] for j in sorted(positions)]
        return self._wald(partial(fit.picks, picks), [0] * len(picks), picks)

    def of_matrix(self, matrix: object, values: object) -> FTest:
        """That Rβ = q, as the user gives R and q."""
        names = map(self.fit.moments.design.name, self.solution.columns)
        return self.of_equations(read_equations(matrix, values, [*names]))

    def of_equations(self, equations: list[list[fmpq]]) -> FTest:
        """That Rβ = q. An equation that follows from the others is not counted."""
        for number, row in enumerate(equations):
            if not self.solution.is_estimable(row[:-1]):
                raise InputError(
                    f"row {number} of the hypothesis cannot be estimated: the columns are "
                    "dependent, and that combination differs among the equally good fits"
                )
        return self._of_rows([[row[j] for j in [*self.fit.index, -1]] for row in equations])

    def _of_rows(self, equations: list[list[fmpq]]) -> FTest:
        """That Rb = q, given the rows of [R q]."""
        fit = self.fit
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
        solution = self.solution
        if not self.fit.sandwich:
            return self._added(self.tss, solution.spans_constant, solution)[1]
        if solution.spans_constant and not solution.has_intercept and solution.rank > 1:
            return self._of_rows(equations_of(self.fit, [{0: fmpq(1)}]))
        return self._of_terms(set(solution.basis[solution.spans_constant :]))

    def anova(self, kind: AnovaKind) -> AnovaTable:
        """What each effect adds to those before it, or to all that do not contain it."""
        solution, rows = self.solution, []
        effects = self.fit.moments.design.effects(solution.has_intercept)

        @cache
        def fitted(chosen: frozenset[int]) -> Solution:
            columns = [0] * solution.has_intercept + [c for k in chosen for c in effects[k].columns]
            return solution if len(chosen) == len(effects) else solution.of_columns(sorted(columns))

        for k, effect in enumerate(effects):
            apart = {j for j, other in enumerate(effects) if not effect.variables < other.variables}
            others = frozenset(range(k) if kind == "sequential" else apart - {k})
            small = fitted(others)
            squares, test = self._added(small.rss, small.rank, fitted(others | {k}))
            figures = (
                self.rounded(squares),
                self.mean_square(squares, test.df),
                test.f,
                test.p_value,
            )
            rows.append(AnovaRow(effect.name, test.df, *figures))
        mean = self.mean_square(self.fit.rss, self.residual_df)
        residual = AnovaRow("Residual", self.residual_df, self.residual_ss(), mean)
        return AnovaTable(kind, tuple(rows), residual, self.digits)

    def _added(self, rss: Figure | fmpq, rank: int, large: Solution) -> tuple[Figure, FTest]:
        """The sum of squares that a fit adds to one of this RSS and rank, and its test."""
        df, added = large.rank - rank, applied(formulas.explained_squares, large.rss, rss)
        if df < 1 or self.sign(added) < 1:
            return partial(lift, 0), self._result(df, math.nan if self.fit.perfect else 0.0)
        f = applied(formulas.f_ratio, added, df, self.fit.rss, self.residual_df)
        return added, self._result(df, math.inf if self.fit.perfect else f)

    def _wald(
        self, R: Callable[[Precision], Mat], q: Sequence[int | fmpq], picks: Sequence[int] = ()
    ) -> FTest:
        """That Rb = q, over the active columns. The rows of R are independent."""
        fit, df, R = self.fit, len(q), cache(R)
        # The clusters' scores add up to zero, so their meat has a rank of G − 1 at most.
        too_many = fit.sandwich and df > min(
            len(fit.scored), fit.df if fit.sandwich.n_clusters else df
        )
        if not (df and fit.df) or (too_many and not fit.perfect):
            return self._result(df, math.nan)
        discrepancy = cache(lambda bits: R(bits) @ fit.coef(bits) - Mat.column(q, bits))
        holds = not self.sign(lambda bits: (discrepancy(bits).T @ discrepancy(bits))[0, 0])
        if fit.perfect:
            return self._result(df, math.nan if holds else math.inf)
        form = cache(lambda bits: fit.wald_form(R(bits), discrepancy(bits), bits, picks))
        f = applied(formulas.mean_square, lambda bits: never_negative(form(bits)), df)

        def is_regular(bits: Precision) -> bool | None:
            if bits is None:  # If the meat has an error, the bits that were kept cannot tell.
                is_exact = not (fit.sandwich and fit.sandwich.error)
                return is_exact and bool(fit.of(R(None), None).flint.det())
            # The form's root is the greatest ratio of some cᵀd to the standard error of cᵀRb.
            ball = f(bits) / (1 + fit.relative_error(R, bits) * arb(0, 1)) ** 2
            return (ball.is_finite() and (holds or ball.rel_accuracy_bits() > PRECISION)) or None

        if not settle(is_regular, fit.max_bits):
            return self._result(df, math.nan)
        return self._result(df, 0.0 if holds else f)

    def _result(self, df: int, f: Figure | float) -> FTest:
        """A float for F is one that needs no rounding: 0, infinity or NaN."""
        if not (df and self.fit.df):
            value = p_value = math.nan
        elif callable(f):
            value, p_value = self.rounded(f), self.p_value(f, df)
        else:
            value, p_value = f, f if math.isnan(f) else float(f == 0)
        return FTest(value, p_value, df, self.fit.df, self.fit.description, self.digits)
