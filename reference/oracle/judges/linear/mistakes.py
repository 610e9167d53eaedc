"""The well-known variants of least squares that a wrong answer may turn out to equal."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import chain
from itertools import product as pairs

import numpy as np
from flint import arb, fmpq
from msgspec.structs import replace as changed

from reference.exact.integers import FloatArray
from reference.exact.rational import rational, rounded
from reference.linear.statistics.covariance import ERRORS
from reference.oracle.conventions import Conventions
from reference.oracle.judges.linear import least_squares
from reference.oracle.judges.linear.definitions import (
    Definitions,
    small_sample_factors,
)
from reference.oracle.judges.linear.figures import OF_TERMS, FigureJudge
from reference.oracle.judges.linear.solution import ErrorModel, ExactSolution, solve
from reference.oracle.judges.vectors import are_float32, difference, dot, product, submitted
from reference.oracle.protocol import FIGURES, Figure, Reply, Request
from reference.oracle.verdicts import Judgement

_MATCH = 1e-3  # Where a bound is wide, many variants pass. Only one that is this near is named.
_KNOWN_AS = {"HC1": " (Stata's `robust`)", "HC3": " (the default of R's `vcovHC`)"}
_WITHIN_1_96 = rational(math.erf(1.96 / math.sqrt(2)))  # the normal distribution's share


def hints(
    request: Request, reply: Reply, judgement: Judgement, conventions: Conventions
) -> Iterator[str]:
    """Each mistake under which the faulty part of the reply would be right."""
    solution = solve(request)
    if judgement.kind in FIGURES:
        judged = FigureJudge(request, reply, solution, conventions)
        right, given = judged.usual, getattr(reply, judgement.kind)
        if judgement.kind in ("p_values", "f_p_value"):
            exact = [float(p.low) for p in judged.ranges(judgement.kind, right, "none")]
            hint = "a small p-value is taken as 1 − cdf, which loses its digits"
            yield from [hint] * _subtracted_from_one(given, exact)
        if judgement.kind in OF_TERMS and request.params.intercept:
            moved = changed(reply, **{judgement.kind: given[-1:] + given[:-1]})
            verdict = FigureJudge(request, moved, solution, conventions)(judgement.kind, right)
            yield from ["the intercept's entry is last, and should be first"] * verdict.passes()
        # Another kind of errors would already have shown in the first figure that uses them.
        first = next((name for name in judgement.figures if name in OF_TERMS), None)
        found = [
            hint
            for hint, variant in _other_definitions(request, solution, right)
            if variant != right and (variant.errors == right.errors or judgement.kind == first)
            if solution.has_variances(variant.errors) and judged(judgement.kind, variant).passes()
            if abs(judged.ratio(judgement.kind, variant, _MATCH) - 1) < _MATCH
        ]
        yield from found or _named_ratios(judged.ratio(judgement.kind, right), solution, right)
        return
    if judgement.verdict != "wrong":
        return
    for hint, problem in _other_problems(request, reply, solution):
        yield from [hint] * _solves(request, reply, problem, conventions)
    # Being as accurate as float32's numbers is not evidence enough.
    if are_float32(reply.coef or reply.predictions or []) and _solves(
        request, reply, request, replace(conventions, precision="float32")
    ):
        yield "it computes in float32, which --precision float32 declares"


def _named_ratios(ratio: float, solution: ExactSolution, right: Definitions) -> Iterator[str]:
    """The formulas that have this value."""
    n = right.count
    factors = small_sample_factors(n, solution.rank, fmpq(len({*right.errors.clusters})))
    values = factors | {"Σw/n": solution.weight / n, "n": n, "Σw": solution.weight, "2": fmpq(2)}
    forms = {"{} times the": 1, "√({}) times the": 0.5, "1/({}) of the": -1, "1/√({}) of the": -0.5}
    for (name, value), (form, power) in pairs(values.items(), forms.items()):
        if value != 1 and math.isclose(ratio, float(arb(value) ** power), rel_tol=1e-9):
            yield f"the figure is {form.format(name.replace('-', ' − '))} expected one"


def _solves(request: Request, reply: Reply, problem: Request, conventions: Conventions) -> bool:
    """With dependent columns too many answers are right for a match to mean anything."""
    weights = problem.weights or [1.0]
    numbers = np.concatenate([np.ravel(problem.X), problem.y, weights, [problem.params.ridge]])
    if not (any(weights) and np.isfinite(numbers).all() and solve(problem).full_rank):
        return False
    return least_squares.judge(request, reply, solve(problem), conventions).passes()


def _subtracted_from_one(given: Figure | list[Figure], exact: list[float]) -> bool:
    """Whether the p-values are right but for the digits that lie below the last digit of 1."""
    return bool(np.allclose(np.array(given, dtype=float), exact, rtol=1e-8, atol=2.0**-50))


def _other_problems(
    request: Request, reply: Reply, solution: ExactSolution
) -> Iterator[tuple[str, Request]]:
    if request.weights:  # This one takes in the rows of weight zero too.
        yield "the weights are ignored", changed(request, weights=None)
    w, rows, params = solution.weights, np.arange(len(solution.y)), request.params
    problem = changed(request, X=solution.X.tolist(), y=solution.y.tolist(), weights=w.tolist())
    with np.errstate(all="ignore"):
        weightings = {
            "the weights are ignored": w**0,
            "the weights are squared": w**2,
            "the weights are replaced by their square roots": w**0.5,
            "the weights are inverted": w**-1,
            "the last row is left out": w * (rows != rows[-1]),
            "the first row is left out": w * (rows != 0),
        }
    for hint, own in weightings.items():
        if (own != w).any():
            yield hint, changed(problem, weights=own.tolist())
    if params.intercept and not reply.intercept:  # A rank cut-off leaves a tiny one, not zero.
        # A column of zeros stands for the ones, and a penalty pins its coefficient at 0.
        yield "no intercept is fitted", _penalised(problem, np.eye(len(solution.coef))[0], one=0.0)
    if params.ridge:
        yield from _other_ridges(problem, solution)
    elif reply.coef is not None:
        yield from _hidden_ridges(problem, submitted(request, reply), solution)
    if params.streams and len(rows) == len(request.y):
        batches = [[*batch] for stream in params.streams for batch in stream if batch]
        merged = [[*chain(*stream)] for stream in params.streams if any(stream)]
        kept = {
            "each batch replaces the earlier ones": batches[-1],
            "merging keeps only the first stream": merged[0],
            "merging keeps only the last stream": merged[-1],
        }
        for hint, own in kept.items():
            yield hint, changed(problem, weights=(w * np.isin(rows, own)).tolist())
        hint = "centred sums are added without the term for the difference of their means"
        yield from ((hint, _pooled(problem, parts)) for parts in (merged, batches))


def _other_ridges(problem: Request, solution: ExactSolution) -> Iterator[tuple[str, Request]]:
    ridge, X, w = problem.params.ridge, solution.X, solution.weights
    yield "the intercept is penalised too", _penalised(problem, np.full(len(solution.coef), ridge))
    penalties = {
        "the penalty is ignored": 0.0,
        "the loss is a mean and not a sum, as in glmnet": ridge * rounded(solution.weight),
        "the penalty is multiplied by the number of rows": ridge * len(X),
        "the penalty is doubled": ridge * 2,
        "the penalty is halved": ridge / 2,
        "the penalty is squared": ridge * ridge,
        "the penalty is replaced by its square root": math.sqrt(ridge),
    }
    yield from ((hint, problem.having(ridge=other)) for hint, other in penalties.items())
    for factor in (1, len(X) / max(len(X) - 1, 1)):
        with np.errstate(all="ignore"):
            slopes = ridge * factor * np.average((X - np.average(X, 0, w)) ** 2, 0, w)
        each = np.append([0.0] * problem.params.intercept, slopes)
        yield "the penalty is on the slopes of standardised columns", _penalised(problem, each)


def _hidden_ridges(
    problem: Request, found: list[fmpq], solution: ExactSolution
) -> Iterator[tuple[str, Request]]:
    """Under a ridge λ, Aᵀ(b − Aβ̃) is λ times the penalised coefficients.

    Only powers of ten are tried, since some λ would explain any one slope that is too small.
    """
    pull = difference(solution.moment, product(solution.gram, found))
    for first in (problem.params.intercept, 0):
        size = dot(found[first:], found[first:])
        if size and 1e-300 < (estimate := rounded(dot(pull[first:], found[first:]) / size)) < 1e300:
            ridge = float(f"1e{round(math.log10(estimate))}")
            hint = f"a ridge penalty of {ridge:g} is added to the diagonal of XᵀX"
            yield hint, _penalised(problem, np.where(np.arange(len(found)) < first, 0.0, ridge))


def _penalised(problem: Request, penalties: FloatArray, one: float = 1.0) -> Request:
    """The problem with each term's own penalty as one more row. An intercept becomes a column."""
    X = [[*[one] * problem.params.intercept, *row] for row in problem.X]
    return changed(
        problem.having(intercept=False, ridge=0.0),
        X=X + np.eye(len(penalties)).tolist(),
        y=problem.y + [0.0] * len(penalties),
        weights=np.append(problem.weights or [], penalties).tolist(),
    )


def _pooled(problem: Request, parts: list[list[int]]) -> Request:
    """Each part's rows, moved so that their mean is the mean of all rows."""
    Z, w = np.column_stack([problem.X, problem.y]), np.array(problem.weights)
    mean = np.average(Z, 0, w)
    for part in parts:
        Z[part] += mean - np.average(Z[part], 0, w[part])
    return changed(problem, X=Z[:, :-1].tolist(), y=Z[:, -1].tolist())


def _other_definitions(
    request: Request, solution: ExactSolution, right: Definitions
) -> Iterator[tuple[str, Definitions]]:
    n, df, errors, but = right.count, right.df, right.errors, partial(replace, right)

    def divided_by(other: fmpq, count: fmpq = n) -> Definitions:
        scale = right.scale * df / other if other > 0 else fmpq(1)
        return but(count=count, df=other, test_df=other, scale=scale)

    if errors.kind == "classical":
        rank, rows, summed = solution.rank, fmpq(len(request.y)), solution.weight
        yield from {
            "RSS is divided by n, and not by n − p (--small-sample classical=1)": divided_by(n),
            "RSS is divided by n − 1, and not by n − p": divided_by(n - 1),
            "the degrees of freedom do not count the intercept": divided_by(df + 1),
            "the degrees of freedom are one too few": divided_by(df - 1),
            "n counts the rows of weight zero, as in statsmodels (--count all-rows)": divided_by(
                rows - rank, rows
            ),
            "n is the sum of the weights, as Stata's fweight (--count weights)": divided_by(
                summed - rank, summed
            ),
        }.items()
    for kind in (k for k in ERRORS if k not in ("cluster", "HAC", errors.kind)):
        hint = f"the errors are {kind}{_KNOWN_AS.get(kind, '')}, and not {errors.kind}"
        yield hint, but(errors=ErrorModel(kind), test_df=df, scale=fmpq(1))
    if groups := len({*errors.clusters}):
        by_groups, by_rows = fmpq(groups - 1, groups), df / (n - 1 or 1)
        yield from {
            "the factor G/(G − 1)·(n − 1)/(n − p) is missing (--small-sample cluster=1)": but(
                scale=by_groups * by_rows
            ),
            "the factor G/(G − 1) is missing": but(scale=by_groups),
            "the factor (n − 1)/(n − p) is missing": but(scale=by_rows),
            "t has n − p degrees of freedom, and not G − 1 (--test-df n-p)": but(test_df=df),
        }.items()
    if errors.kind == "HAC":
        yield from {
            "the factor n/(n − p) is applied, as in Stata": but(scale=n / (df or 1)),
            "the lags are one too few": but(errors=replace(errors, lags=max(0, errors.lags - 1))),
            "the lags are one too many": but(errors=replace(errors, lags=errors.lags + 1)),
        }.items()
    one_sided = 2 * right.level - 1 if 2 * right.level > 1 else right.level
    centring = (
        "TSS is Σwy², not centred"
        if right.centred
        else "TSS is centred, with no intercept (--centre-tss always)"
    )
    yield from {
        "the normal distribution stands in for Student's t (--test-df normal)": but(test_df=None),
        "1.96 stands in for the quantile of Student's t": but(test_df=None, level=_WITHIN_1_96),
        "t has n − 1 degrees of freedom (--test-df n-1)": but(test_df=n - 1),
        "t has n − p degrees of freedom (--test-df n-p)": but(test_df=df),
        "the p-values are one-sided": but(sides=1),
        "the quantile is that of a one-sided interval": but(level=one_sided),
        "the interval leaves out the new row's own error": but(noise=False),
        "the likelihood leaves out ½Σlog w": but(log_weights=False),
        centring: but(centred=not right.centred),
    }.items()
