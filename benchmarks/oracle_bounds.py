"""How near float algorithms come to the oracle's bounds: `python -m benchmarks.oracle_bounds`."""

import json
import sys
from collections import Counter
from dataclasses import replace
from fractions import Fraction

import numpy as np
from flint import arb

from benchmarks.harness import header, row
from reference.oracle import Conventions
from reference.oracle.cases import select
from reference.oracle.judges import descent, judge
from reference.oracle.judges.linear import figures
from reference.oracle.judges.linear.bounds import Accuracy
from reference.oracle.judges.linear.definitions import right_definitions
from reference.oracle.judges.linear.solution import solve
from reference.oracle.judges.tree.leaves import value_bounds
from reference.oracle.judges.tree.regions import SPLIT_FACTOR, Training, measured
from reference.oracle.judges.vectors import difference, identity, norm, submitted
from reference.oracle.protocol import Params, Reply, Request, as_reply
from reference.plain.options.criteria import gain, sums_of
from reference.plain.options.tree_problem import FOR_CLASSES
from tests.oracle import solvers
from tests.oracle.statisticians import statistician
from tests.oracle.subjects import reply_of

PROBLEMS, SEEDS = 200, 5
METHODS = {"qr": "Householder QR", "pinv": "pseudoinverse"}
OTHER_CRITERIA = ("gini", "entropy", "twoing", "absolute_error", "poisson")
FAMILIES = ("no intercept", "intercept", "weights", "far offsets", "float32", "dependent columns")
SOLVERS = {
    "Householder QR": {"solve": solvers.householder},
    "Givens QR": {"solve": solvers.givens},
    "modified Gram–Schmidt": {"solve": solvers.gram_schmidt},
    "pivoted QR": {"solve": solvers.pivoted},
    "SVD": {"solve": solvers.svd},
    "pseudoinverse": {"solve": solvers.pseudoinverse},
    "SVD of centred columns": {"solve": solvers.svd, "centre": True},
    "normal equations": {"solve": solvers.normal_equations},
    "hidden ridge of 1e-12": {"solve": solvers.ridge},
}
RANK_REVEALING = (solvers.pivoted, solvers.svd, solvers.pseudoinverse)


def problem(family, seed):
    """Up to 400 rows and 8 columns, with singular values, offsets and noise over many decades."""
    random = np.random.default_rng(seed)
    p = int(random.integers(1, 9))
    n = p + 2 + int(400 ** random.random())
    decades = 2 if family == "float32" else 8
    U, V = (np.linalg.qr(random.normal(size=shape))[0] for shape in ((n, p), (p, p)))
    X = U * np.logspace(0, -decades * random.random(), p) @ V * np.sqrt(n)
    if family != "no intercept":
        X += 10 ** random.uniform(-1, decades / 4) * random.normal(size=p)
    if family == "far offsets":
        X = random.normal(size=(n, p)) + 10 ** random.uniform(3, 9) * random.normal(size=p)
    if family == "dependent columns":
        X = np.round(X * 2**20) / 2**20
        X = np.column_stack([X, X @ random.integers(-2, 3, p) + random.integers(-2, 3)])
    noise = 10 ** random.uniform(-12, 0) * random.normal(size=n)
    y = X @ random.normal(size=X.shape[1]) + (family != "no intercept") + noise
    weights = (10 ** random.uniform(-3, 3, n)).tolist() if family == "weights" else None
    params = Params(intercept=family != "no intercept")
    return Request("", "linear", X.tolist(), y.tolist(), weights, params, X[:1].tolist())


def share(request, reply, conventions):
    """The largest error, in the fitted values or in a coefficient, over its stable bound."""
    solution, found = solve(request), submitted(request, as_reply(reply))
    accuracy, delta = (
        Accuracy(solution, conventions.roundoff, found),
        difference(found, solution.coef),
    )
    shares = [arb(solution.squared_length(delta)).sqrt() / accuracy.fitted.stable]
    if solution.full_rank:
        bounds = accuracy.combinations(identity(len(delta)))
        shares += [abs(error) / bound.stable for error, bound in zip(delta, bounds, strict=True)]
    return max(map(float, shares))


def statistics():
    """Each figure's largest error on the ordinary cases, over what the stable bound allows."""
    header("figure", *METHODS.values())
    worst = {method: Counter() for method in METHODS}
    models = ["linear", "robust_linear"]
    for case in (c for seed in range(SEEDS) for c in select(["ordinary"], models, seed)):
        request = case.request()
        solution = solve(request)
        judged = figures.FigureJudge(request, Reply(), solution, Conventions())
        usual = right_definitions(request, Reply(), solution, Conventions())[-2]
        replies = {m: json.loads(reply_of(statistician(m), request.message())) for m in METHODS}
        for name in figures.wanted(solution):
            ranges = [judged.ranges(name, usual, allowance) for allowance in ("none", "stable")]
            label = f"{name}{', robust' * (case.model != 'linear')}"
            for method, reply in replies.items():
                for got, (exact, _), allowed in zip(np.ravel(reply[name]), *ranges, strict=True):
                    if allowed.finite:
                        limit = allowed.high if float(got) > exact else allowed.low
                        used = (
                            float((float(got) - exact) / (limit - exact)) if limit != exact else 0
                        )
                        worst[method][label] = max(worst[method][label], used)
    for label in worst["qr"]:
        if not label.endswith("robust") or label.startswith(("standard", "covariance")):
            row(label, *(f"{worst[method][label]:.2g}" for method in METHODS))


def least_squares():
    cells = {name: [] for name in SOLVERS}
    for family in FAMILIES:
        precision = "float32" if family == "float32" else "float64"
        conventions = Conventions(precision=precision)
        requests = [problem(family, seed) for seed in range(PROBLEMS)]
        for name, options in SOLVERS.items():
            if family == "dependent columns" and options["solve"] not in RANK_REVEALING:
                cells[name].append("")
                continue
            subject = solvers.linear(**options, dtype=np.dtype(precision).type)
            worst, faults = 0.0, Counter()
            for request in requests:
                reply = json.loads(reply_of(subject, request.message()))
                judgement = judge(request, reply, conventions)
                faults[judgement.verdict] += judgement.faulty
                if judgement.verdict != "error":
                    worst = max(worst, share(request, reply, conventions))
            counted = "".join(f", {n} {verdict}" for verdict, n in sorted((+faults).items()))
            cells[name].append(f"{worst:.2g}{counted}")
    header("solver", *FAMILIES)
    for name, found in cells.items():
        row(name, *found)


def float_gains(criterion, y, w, centre):
    """Every cut's gain from running sums, the right side's being the total less the left's."""
    if criterion == "absolute_error":

        def loss(rows):
            order = y[rows].argsort()
            values, weights = y[rows][order], w[rows][order]
            median = values[np.searchsorted(weights.cumsum(), weights.sum() / 2)]
            return np.cumsum(weights * abs(values - median))[-1]

        return np.array(
            [loss(slice(None)) - loss(slice(k)) - loss(slice(k, None)) for k in range(1, len(y))]
        )
    if criterion == "poisson":
        parts = [w * y]
    elif criterion == "squared_error":
        parts = [w * (y - centre * np.average(y, weights=w))]
    else:
        parts = [w * (y == label) for label in np.unique(y)]
    running = np.cumsum([w, *parts], axis=1)
    total, left = running[:, -1:], running[:, :-1]
    right = total - left
    if criterion == "twoing":
        distance = abs(left[1:] / left[0] - right[1:] / right[0]).sum(0)
        return left[0] * right[0] / total[0] / 4 * distance**2

    def score(sums):
        if criterion == "poisson":
            return 2 * sums[1] * np.log(sums[1] / sums[0])
        if criterion != "entropy":
            return (sums[1:] ** 2).sum(0) / sums[0]
        return (sums[1:] * np.log2(np.where(sums[1:] > 0, sums[1:] / sums[0], 1))).sum(0)

    return score(left) + score(right) - score(total)


def node(criterion, seed):
    """Up to 300 rows; half the nodes have weights, and the targets an offset of up to 10⁶."""
    random = np.random.default_rng(seed)
    n = 1 + int(300 ** random.random())
    w = random.uniform(0.1, 4, n) if seed % 2 else np.ones(n)
    y = random.normal(size=n) + 10 ** random.uniform(-1, 6)
    if criterion == "poisson":
        y = np.ceil(abs(y))
    if classifies := criterion in FOR_CLASSES:
        y = np.append([0.0, 1.0], random.choice(3, n - 2, p=random.dirichlet([0.5] * 3)))
    model = "classification_tree" if classifies else "regression_tree"
    X, params = [[float(i)] for i in range(n)], Params(criterion=criterion)
    return Training(Request("", model, X, y.tolist(), w.tolist(), params), Conventions())


def trees():
    header("quantity", "bound", "largest share of the bound")
    forms = [("squared_error", False), ("squared_error", True)]
    for criterion, centre in [*forms, *((name, True) for name in OTHER_CRITERIA)]:
        worst, kind = 0.0, "stable" if centre else "unstable"
        for sample in (node(criterion, seed) for seed in range(PROBLEMS)):
            root, gains = sample.root, float_gains(criterion, sample.y, sample.weights, centre)
            problem = replace(sample.problem, rows=tuple(root.rows))
            for cut in {0, len(gains) // 2, len(gains) - 1, int(gains.argmax())}:
                sides = root.children(np.arange(len(root)) > cut, 2)
                sums = [sums_of(problem, part.rows) for part in (root, *sides)]
                exact = gain(problem, sums[0], sums[1:])
                error = abs(measured(exact - Fraction(gains[cut])))
                worst = max(worst, float(2 * error / getattr(root.gain_bounds, kind)))
        form = f"{criterion}{', not centred' * (not centre)}"
        row(f"twice a gain's error: {form}", f"{kind}, c = {SPLIT_FACTOR}", f"{worst:.2g}")
    shares = []
    for sample in (node("squared_error", seed) for seed in range(PROBLEMS)):
        value = np.cumsum(sample.weights * sample.y)[-1] / np.cumsum(sample.weights)[-1]
        error = abs(Fraction(value) - sample.root.sums.total / sample.root.sums.weight)
        shares.append(measured(error) / value_bounds(sample.root).stable)
    row("a leaf's mean, summed in order", "stable", f"{max(map(float, shares)):.2g}")


def sgd():
    for precision in ("float64", "float32"):
        subject, shares = solvers.sgd(np.dtype(precision).type), []
        for case in (c for seed in range(20) for c in select(["ordinary", "hard"], ["sgd"], seed)):
            request = case.request()
            reply = as_reply(subject(request.message()))
            exact = descent.iterates(request, Conventions(precision=precision))
            for got, (coef, bound) in zip(reply.iterates, exact, strict=True):
                shares.append(float(norm(difference(submitted(request, got), coef)) / bound))
        row(f"an iterate of SGD in {precision}", "stable", f"{max(shares):.2g}")


if __name__ == "__main__":
    for table in (least_squares, statistics, trees, sgd):
        if table.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            table()
