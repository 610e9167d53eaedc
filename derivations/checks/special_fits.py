"""Fits at the edges of the theory: dependent columns, no error left, or no slope below zero."""

import math
import pickle
from collections.abc import Iterable, Sequence
from contextlib import suppress
from fractions import Fraction
from random import Random
from warnings import catch_warnings

import numpy as np

from derivations.checks.inference import Derived, Solved, require_rounded
from derivations.checks.linear import as_column
from derivations.proof.errors import Failure, require, require_equal
from derivations.proof.evaluate import Formula, MatrixFormula, as_matrix, natural_log, nearest_float
from reference.data.inputs import as_numbers, as_table
from reference.exact.rational import fraction
from reference.linear import Accumulator, CollinearityWarning, ConvergenceError, fit_linear, fit_sgd
from reference.linear.positive import positive_terms
from reference.linear.stochastic.sgd import sgd_iterates

_NAN, _INF = math.nan, math.inf


def dependent_columns(derived: Derived) -> None:
    """The last column is twice the first, so only the middle slope and the intercept are known."""
    random = Random(0)
    rows = [[random.randrange(20), random.randrange(20)] for _ in range(9)]
    solved = _solved(rows, [random.randrange(50) for _ in rows])
    fit = fit_linear([[*row, 2 * row[0]] for row in rows], solved.y)
    require_equal("the terms that cannot be estimated", fit.inestimable, ("x0", "x2"))
    entries = (fraction(solved.inverse[j, j]) for j in (0, 2))
    first, middle = (nearest_float(derived.standard_error(solved.rss, 9, 3, g)) for g in entries)
    _require_floats("the errors", fit.summary().standard_errors, [first, _NAN, middle, _NAN])
    require_equal("the VIF of a dependent column", fit.vif()["x0"], _INF)

    f = derived.f(solved.rss, solved.refit([0, 2]).rss, 1, 6)
    require_rounded("F for the known mix of the slopes", fit.test(matrix=[0, 1, 0, 2]).f, f)
    require_rounded("F for the first column", fit.anova()["x0"].f, _first_f(derived, solved))
    _require_floats("F for the last", [fit.anova()["x2"].f], [_NAN])
    with catch_warnings(record=True, action="always") as warned:
        ends = fit.intervals([[1, 1, 2], [1, 1, 3]]).lower
    require_equal("the rows outside the span", [*np.isnan(ends), len(warned)], [False, True, 1])


def rows_outside_the_span() -> None:
    """A new row that keeps the dependences to a rounding is inside, and one that is 1% off is not.

    One column is a function of a level, and three of very different sizes are mixes of two others.
    """
    random = Random(1)

    def row(level: int) -> list[float]:
        a, b = (float(random.randrange(100, 999)) for _ in range(2))
        return [
            level,
            a,
            b * 2**-30,
            level * level + 1,
            a + b,
            (a - 2 * b) * 2**40,
            float(f"{a / 7:.9g}"),
        ]

    for n_levels in (3, 24):
        rows = [row(k % n_levels) for k in range(n_levels + 8)]
        inside = [row(2) for _ in range(4)]
        outside = [[x * 1.01 if j == k else x for j, x in enumerate(row(1))] for k in range(1, 7)]
        with catch_warnings(action="ignore", category=CollinearityWarning):
            fit = fit_linear(rows, [random.random() for _ in rows], nominal=[0])
            unknown = np.isnan(fit.intervals([*inside, *outside]).lower).tolist()
        require_equal("the rows outside the span", unknown, [False] * 4 + [True] * 6)


def no_error_left() -> None:
    """Each figure takes its limit, or is NaN where it has none."""
    X = [[0], [1], [2], [4]]
    perfect = fit_linear(X, [0, 3, 6, 12])
    summary = perfect.summary()
    _require_floats("a perfect fit's t", summary.t_values, [_NAN, _INF])
    _require_floats("its p-values", summary.p_values, [_NAN, 0])
    figures: Sequence[float]
    figures = summary.f, summary.f_p_value, summary.r_squared, summary.log_likelihood, summary.aic
    _require_floats("its figures", figures, [_INF, 0, 1, _INF, -_INF])
    tests = perfect.test("x0"), perfect.test(matrix=[0, 1]), perfect.test(matrix=[0, 1], values=[3])
    _require_floats("its tests", [test.f for test in tests], [_INF, _INF, _NAN])
    _require_floats("its interval", perfect.intervals([[5]]).upper, [15])
    _require_floats("its influence", perfect.influence(X, [0, 3, 6, 12]).studentized, [_NAN] * 4)

    saturated = fit_linear(X[:2], [1, 5])
    summary = saturated.summary()
    figures = summary.residual_sd, summary.f, summary.adjusted_r_squared, *summary.standard_errors
    _require_floats("with no degrees of freedom, the figures", figures, [_NAN] * 5)
    _require_floats("a test", [saturated.test(matrix=[0, 1]).p_value], [_NAN])
    _require_floats("R² of a constant", [fit_linear(X, [7] * 4).summary().r_squared], [_NAN])

    flat = fit_linear([[-1], [0], [1], [0]], [1, 5, 1, 2])
    summary = flat.summary()
    figures = summary.f, summary.f_p_value, summary.t_values[1], flat.test("x0").p_value, flat.rank
    _require_floats("with a slope of zero, the figures", figures, [0, 1, 0, 1, 2])
    studentized = fit_linear(X, [0, 3, 7, 12]).influence(X, [0, 3, 7, 12]).studentized
    require_equal("the only row off the line", studentized[2], _INF)
    gappy = perfect.residuals([[1], [None], [2]], [4, 1, 4])
    _require_floats("the residuals beside a gap", gappy, [1, _NAN, -2])


def robust_errors_can_be_blind() -> None:
    """A level with one row has no residual, and within a cluster the residuals add up to zero."""
    for n_rows in (6, 400):
        levels, y = [min(k, 2) for k in range(n_rows)], [k * k % 7 for k in range(n_rows)]
        X = [[level] for level in levels]
        summary = fit_linear(X, y, nominal=[0], errors="HC0").summary()
        figures = *summary.standard_errors[:2], *summary.p_values[:2], summary.f
        _require_floats("for levels of one row, the figures", figures, [0, 0, _NAN, _NAN, _NAN])
        require("Wald F: NaN" in repr(summary), "the printed F is not NaN")
    summary = fit_linear(X, y, nominal=[0], errors="cluster", clusters=levels).summary()
    _require_floats("with the levels as clusters, t", summary.t_values, [_NAN] * 3)
    # With one column of ±1 and no intercept, HC1 is the classical error.
    robust, classical = (
        fit_linear([[k % 2 * 2 - 1] for k in range(4)], [1, 3, -3, 5], intercept=False, errors=kind)
        for kind in ("HC1", "classical")
    )
    require_equal("the robust F about zero", robust.summary().f, classical.summary().f)


def figures_are_printed(derived: Derived) -> None:
    """The mean is 1.25 + 10⁻²⁰, which a float would take down to 1.2 at two digits."""
    tiny = Fraction(1, 10**20)
    for mean, shown in [
        (Fraction(5, 4) + tiny, 1.3),
        (Fraction(5, 4), 1.2),
        (Fraction(27, 20), 1.4),
    ]:
        found = fit_linear([[]] * 2, [mean - 1, mean + 1]).summary(digits=2).coefficients
        require_equal(f"{mean} to two digits", found, (shown,))

    rows = [[0], [1], [3], [4], [7]]
    solved = _solved(rows, [2, 1, 5, 9, 11])
    fit, rss, tss = fit_linear(rows, solved.y), solved.rss, solved.refit([0]).rss
    slope, f = fraction(solved.coef[1, 0]), derived.f(rss, tss, 1, 3)
    error = derived.standard_error(rss, 5, 2, fraction(solved.inverse[1, 1]))

    def line(*figures: Fraction | int) -> str:
        return " ".join(f"{float(figure):.4g}" for figure in figures)

    tail = derived.tail(f, 1, 3)
    explained = line(1, tss - rss, tss - rss, f, tail)
    for result, parts in [
        (
            fit.summary(digits=4),
            [
                f"x0 {line(slope, error, slope / error, tail)}",
                f"Regression {explained} Residual {line(3, rss, rss / 3)}",
                f"R-squared: {line(derived.r_squared(rss, tss))},",
            ],
        ),
        (fit.anova(digits=4), [f"x0 {explained} Residual {line(3, rss, rss / 3)}"]),
        (fit.test("x0", digits=4), [f"F: {line(f)} on 1 and 3", f"p-value: {line(tail)}"]),
        (
            fit_linear(rows, solved.y, ridge=30).summary(digits=4),
            [f"x0 {line(slope / 2)} Ridge: 30"],
        ),
        (fit, [f"coef={{'x0': {float(slope)}}}"]),
        (fit.exact, [f"coef=({slope!r},)", f"rss={rss!r}"]),
    ]:
        text = " ".join(repr(result).split())
        for part in parts:
            require(part in text, f"{part!r} is not in {text!r}")
    pages = [fit._repr_html_(), fit.summary()._repr_html_(), fit.anova()._repr_html_()]
    for html, figure in zip(pages, (slope, error, f), strict=True):
        require(f">{float(figure):.6g}<" in html, f"{float(figure):.6g} is not in the HTML table")
    require(
        pickle.loads(pickle.dumps(fit)) == fit != fit_linear(rows[::-1], solved.y), "== is wrong"
    )


def weights_enter_the_likelihood(log_likelihood: Formula) -> None:
    """Weights with a very long product, as floats and as fractions, in two chunks."""
    random = Random(2)
    y, floats = (
        [random.randrange(9) for _ in range(400)],
        [random.choice([0.3, 7e-9]) for _ in range(400)],
    )
    for weights in (floats, [Fraction(w) / 3 for w in floats]):
        exact = [Fraction(w) for w in weights]
        rss = Solved(as_matrix([[1]] * len(y)), [*map(Fraction, y)], exact).rss
        logs = sum(natural_log(w) * exact.count(w) for w in {*exact})
        sums = Accumulator().add([[]] * 300, y[:300], weights[:300])
        found = sums.add([[]] * 100, y[300:], weights[300:]).fit().log_likelihood
        require_rounded("the log-likelihood", found, log_likelihood(rss, len(y), 1, logs))


def condition_numbers() -> None:
    """Two unit columns at an angle θ have the condition number cot(θ/2)."""
    for angle in (1e-2, 1e-9):
        fit = fit_linear([[1, 1], [0, angle]], [1, 2], intercept=False, exact_rank=True)
        ratio = fit.condition * math.tan(math.atan(angle) / 2)
        require(math.isclose(ratio, 1, rel_tol=1e-6), f"at {angle} it is off by a factor {ratio}")
    # With many levels, the reference is NumPy's singular values of the columns at unit length.
    for noise in (1, 1e-7):
        rows = [[k % 20, k % 20 + noise * (k * k % 7), k % 3] for k in range(50)]
        X = np.array([[1, *(level == k for k in range(1, 20)), *rest] for level, *rest in rows])
        found = fit_linear(rows, range(50), nominal=[0], exact_rank=True).condition
        ratio = found / np.linalg.cond(X / np.linalg.norm(X, axis=0))
        require(math.isclose(ratio, 1, rel_tol=1e-5), f"with levels it is off by a factor {ratio}")


def positive_slopes(gradient: MatrixFormula) -> None:
    """The loss is convex. So a fit is best if no free slope can move, and no zero one can rise."""
    random = Random(5)
    for _ in range(12):
        shared = [random.randrange(30) for _ in range(8)]
        rows = [[base + random.randrange(9) for _ in range(5)] for base in shared]
        whole = _solved(rows, [base + random.randrange(9) for base in shared])
        free = positive_terms(as_table(rows), as_numbers(whole.y, "y", len(rows)), None, True)
        columns = [0, *(1 + j for j in sorted(free))]
        coef = dict(zip(columns, map(fraction, whole.refit(columns).coef.entries()), strict=True))
        beta = as_column([coef.get(j, Fraction()) for j in range(6)])
        require(all(coef[j] > 0 for j in columns[1:]), f"a slope of {free} is not positive")
        require(min(gradient(whole.X, as_column(whole.y), beta)) >= 0, f"{free} is not the best")


def descent_predicts(gradient: MatrixFormula) -> None:
    """A step of ¼ on whole numbers is exact in floats too."""
    rows, y, beta = [[1], [-1], [1]], [3, 1, 2], [Fraction(0)] * 2
    path = [beta]
    for row, target in zip(rows, y, strict=True):
        slopes = gradient(as_matrix([[1, *row]]), as_matrix([[target]]), as_column(beta))
        path.append(beta := [b - slope / 8 for b, slope in zip(beta, slopes, strict=True)])
    require_equal("the iterates", [*map(list, sgd_iterates(rows, y, 0.25, [0, 1, 2]))], path)
    descent = fit_sgd(rows, y, step=0.25, steps=3)
    require_equal("the end", [descent.intercept, *descent.coef, *descent.terms], [*beta, "x0"])
    require_equal("the prediction", descent.predict([[3]]).tolist(), [beta[0] + 3 * beta[1]])

    for text in (repr(descent), descent._repr_html_()):
        require(str(float(beta[1])) in text, f"the slope is not in {text!r}")
    with suppress(ConvergenceError):
        raise Failure(f"steps of 9 diverge, yet give {fit_sgd(rows, y, step=9.0, steps=30)}")

    whole = _solved([[100], [300], [200], [700]], [10, 40, 30, 70])
    descent = fit_sgd([[x] for x in whole.column(1)], whole.y, tolerance=0.0001)
    last, Y = as_column([*map(Fraction, descent.last)]), as_column(whole.y)
    loss = sum(fraction(error) ** 2 for error in (Y - whole.X * last).entries())
    require(loss <= whole.rss * Fraction("1.0001"), "the descent stops short of its tolerance")
    norm, end = math.hypot(*gradient(whole.X, Y, last)), descent.trace[-1]
    for found, derived in [(end.loss, loss), (end.gradient_norm, norm)]:
        require(
            math.isclose(found, derived, rel_tol=1e-6),
            f"the trace has {found} for {float(derived)}",
        )


def _solved(rows: Sequence[Sequence[int]], y: Sequence[int]) -> Solved:
    return Solved(
        as_matrix([[1, *row] for row in rows]), [*map(Fraction, y)], [Fraction(1)] * len(y)
    )


def _first_f(derived: Derived, solved: Solved) -> Fraction:
    added = solved.refit([0]).rss - solved.refit([0, 1]).rss
    return derived.f(solved.rss, solved.rss + added, 1, solved.X.nrows() - solved.X.ncols())


def _require_floats(what: str, found: Iterable[float], expected: Sequence[float]) -> None:
    """Here NaN equals NaN."""
    require_equal(what, [repr(float(x)) for x in found], [repr(float(x)) for x in expected])
