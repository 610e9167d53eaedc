"""Random identities and signs: whatever the prover accepts must be true.

The prover is run without its cross-check, which stops at size 4. Its verdicts are judged at sizes
5 and 6, by an evaluator of this file's own that works in complex numbers.
"""

from collections import Counter, defaultdict
from contextlib import suppress
from random import Random

import mpmath
import pytest
from sympy import (
    Abs,
    Add,
    Identity,
    Idx,
    Indexed,
    KroneckerDelta,
    MatrixSymbol,
    Mul,
    Pow,
    Product,
    Sum,
    Trace,
    exp,
    log,
    nan,
    preorder_traversal,
    sqrt,
    zoo,
)

from derivations.proof import (
    Equation,
    Inequality,
    indices,
    positive_families,
    positives,
    prover,
    real_families,
    reals,
    signs,
    sizes,
    sums,
    words,
)
from derivations.proof.errors import Failure
from derivations.proof.evaluate import evaluate

n, m = sizes("n m")
INDICES = i, j, t = [*indices("i j", n), *indices("t", m)]
x, a = real_families("x a")
(w,), (u,), (s,) = positive_families("w"), reals("u"), positives("s")
A, B, b = MatrixSymbol("A", n, n), MatrixSymbol("B", n, n), MatrixSymbol("b", n, 1)
delta = KroneckerDelta


def value(expr, point, at):
    """`point` gives each symbol and entry a value, and `at` each index."""
    if isinstance(expr, Idx):
        return mpmath.mpf(at[expr])
    if isinstance(expr, Indexed):
        return point[expr.base.name, *(at[index] for index in expr.indices)]
    if expr.is_Symbol:
        return point[expr.name,]
    if expr.is_Rational:
        return mpmath.mpf(expr.p) / expr.q
    if isinstance(expr, Sum | Product):
        *inner, (index, _, last) = expr.limits
        body = expr.func(expr.function, *inner) if inner else expr.function
        terms = [value(body, point, at | {index: k + 1}) for k in range(int(point[last.name,]))]
        return (mpmath.fsum if isinstance(expr, Sum) else mpmath.fprod)(terms)
    parts = [mpmath.chop(value(part, point, at), 1e-40) for part in expr.args]
    if isinstance(expr, Add | Mul):
        return (mpmath.fsum if isinstance(expr, Add) else mpmath.fprod)(parts)
    if isinstance(expr, log) and parts[0] == 0:
        raise ZeroDivisionError
    functions = {Pow: pow, Abs: abs, log: mpmath.log, exp: mpmath.exp}
    functions[delta] = lambda first, second: mpmath.mpf(abs(first - second) < 1e-40)
    return functions[expr.func](*parts)


class Point(defaultdict):
    """Few values, so that deltas are often 1. The hypotheses hold: x₁ ≥ 0 and Σₜwₜ = s."""

    def __init__(self, random):
        super().__init__(None, {("n",): 5, ("m",): 6, ("x", 1): mpmath.mpf(2)})
        self.random = random
        self["s",] = sum(self["w", k + 1] for k in range(6))

    def __missing__(self, key):
        choices = [0.25, 1, 3] if key[0] == "w" else [-2, -1, -0.5, 0, 1, 2]
        return self.setdefault(key, mpmath.mpf(self.random.choice(choices)))


GIVEN = [Inequality(x[i]), Equation(Sum(w[t], t), s, s)]


def values(exprs, random):
    """The expressions' values at a few points. The prover states that no denominator vanishes."""
    for _ in range(3):
        point, at = Point(random), {i: 1, j: random.randint(1, 5), t: 6}
        with suppress(ZeroDivisionError), mpmath.workdps(60):
            yield [mpmath.chop(value(expr, point, at), 1e-30) for expr in exprs]


def scalar(random, depth):
    k, other = random.choices(INDICES, [3, 3, 1], k=2)
    if not depth:
        return random.choice([u, s, n, x[k], x[k], w[k], w[k], a[k, other], delta(k, other)])
    e, f = scalar(random, depth - 1), scalar(random, random.randrange(depth))
    return random.choice(
        [
            *[lambda: Sum(e, k)] * 3,
            lambda: Sum(delta(i, j) * e, i),
            lambda: e + f,
            lambda: e - 2 * f,
            lambda: e * f,
            lambda: e / f,
            lambda: e**2,
            lambda: (e + 1) ** 2,
            lambda: Abs(e),
            lambda: Abs(e) - f,
            lambda: sqrt(e),
            lambda: log(e),
            lambda: e - 1 - log(e),
            lambda: log(Product(e, k)),
            lambda: delta(e, f),
        ]
    )()


def rewritten(random, e):
    """The same expression after a step that a hasty student might take, rightly or wrongly."""
    k, other = random.sample(INDICES, 2)
    steps = [e.xreplace({k: other}), e.xreplace({i: j, j: i})]
    if isinstance(e, Sum):
        body, limits = e.function, e.limits
        first, *rest = Mul.make_args(body)
        steps += [Add(*(Sum(term, *limits) for term in Add.make_args(body))), n * body]
        steps += [first * Sum(Mul(*rest), *limits), *[body.xreplace({i: j})] * 3]
    elif isinstance(e, Abs | log | Pow):
        inner, *rest = e.args
        parts = [e.func(part, *rest) for part in Mul.make_args(inner)]
        steps += [inner, Mul(*parts), Add(*parts)]
        if isinstance(inner, Sum | Product):
            steps += [Sum(e.func(inner.function, *rest), *inner.limits)] * 2
    with suppress(Failure):
        steps += [prover.readable(sums.SumForm(GIVEN[1:]).expanded(e))] * 2
    return random.choice(steps)


def accepted(left, right, given=GIVEN):
    with suppress(Failure):
        prover.require_no_difference(left, right, given)
        return True
    return False


def try_scalars(random):
    left = scalar(random, random.choice([2, 3, 3]))
    if left.has(nan, zoo):
        return
    parts = [e for e in preorder_traversal(left) if isinstance(e, Sum | Abs | log | Pow | Mul)]
    part = random.choice([left, *parts])
    right = left.xreplace({part: rewritten(random, part)})
    if left != right and not right.has(nan, zoo):
        yield "identity tried"
        if accepted(left, right):
            yield "identity accepted"
            for first, second in values([left, right], random):
                assert abs(first - second) <= 1e-12 * (1 + abs(first)), f"{left} = {right}"
    for expr in (left, Sum(left, i), Sum(x[i] * Abs(left), i)):
        if signs.nonnegative(expr, GIVEN[:1]) and accepted(expr, expr):
            yield "sign accepted"
            for (found,) in values([expr], random):
                assert abs(found - abs(found)) <= 1e-12 * abs(found), f"{expr} ≥ 0"


def matrix(random, depth):
    if not depth:
        return random.choice([A, B, A.T, Identity(n), b @ b.T])
    e, f = matrix(random, depth - 1), matrix(random, random.randrange(depth))
    return random.choice([e - f, e @ f, e.T + f, Trace(e) * f])


def try_matrices(random):
    e, f, g = (matrix(random, random.randrange(2)) for _ in range(3))
    close = random.choice([lambda M: M, Trace, lambda M: b.T @ M @ b, lambda M: M @ b])
    others = [f @ g @ e, g @ f @ e, g.T @ f.T @ e.T, e.T @ f.T @ g.T, e @ f.T @ g]
    left, right = close(e @ f @ g), close(random.choice(others))
    if left != right and accepted(left, right, []):
        yield "matrices accepted"
        shapes = {A: 5, B: 5, b: 1}
        point = {
            M: [random.choices(range(-9, 9), k=k) for _ in range(5)] for M, k in shapes.items()
        }
        assert evaluate(left, point | {n: 5}) == evaluate(right, point | {n: 5}), (
            f"{left} = {right}"
        )


def fuzz(seeds):
    seen = Counter()
    for seed in seeds:
        seen.update(try_scalars(Random(seed)))
        seen.update(try_matrices(Random(seed)) if seed % 4 == 0 else ())
    return seen


def test_whatever_is_accepted_is_true(effort):
    seen = fuzz(range(200 * effort))
    print(dict(seen))
    assert min(seen[f"{kind} accepted"] for kind in ("identity", "sign", "matrices")) >= 5
    assert seen["identity accepted"] < seen["identity tried"] * 0.8


FAULTS = {
    "parts need not be real": (prover, "require_well_formed", lambda exprs, given: None),
    "a fact holds for every term": (signs, "facts_inside", lambda expr, given: given),
    "a sum keeps its index": (sums, "fresh", lambda index: index),
    "words commute": (words.WordForm, "_first", staticmethod(lambda spellings: ())),
}


@pytest.mark.parametrize("name", FAULTS)
def test_a_faulty_prover_is_caught(monkeypatch, name):
    monkeypatch.setattr(*FAULTS[name])
    with pytest.raises(AssertionError):
        fuzz(range(2000))
