"""The prover rejects what is false. Its normal forms must do so alone, without the cross-check."""

from fractions import Fraction

import pytest
from sympy import (
    Abs,
    Float,
    Identity,
    Idx,
    IndexedBase,
    Integer,
    KroneckerDelta,
    MatrixSymbol,
    Piecewise,
    Product,
    Rational,
    Sum,
    Symbol,
    Trace,
    ZeroMatrix,
    exp,
    log,
    sin,
    sqrt,
)

from derivations.proof import (
    Equation,
    Formula,
    Inequality,
    MatrixFormula,
    expand,
    expectation,
    indices,
    positive_families,
    positives,
    prove_equal,
    real_families,
    reals,
    sizes,
    solution,
    squared_norm,
)
from derivations.proof.errors import Failure, Unsupported
from derivations.proof.prover import prove_nonnegative, require_no_difference
from derivations.proof.signs import nonnegative
from derivations.proof.sums import SumForm

n, m = sizes("n m")
i, j, k = indices("i j k", n)
(t,) = indices("t", m)
(from_zero,) = indices("z", n, first=0)
x, y, a = real_families("x y a")
(w,) = positive_families("w")
u, v = reals("u v")
s, r = positives("s r")
A, B, C = (MatrixSymbol(name, n, n) for name in "ABC")
X, b, c = MatrixSymbol("X", n, m), MatrixSymbol("b", n, 1), MatrixSymbol("c", n, 1)
ZERO, ONE = Integer(0), Integer(1)
lengths = IndexedBase("N", integer=True, positive=True)
ragged = Idx("g", (1, lengths[i]))
maybe_empty = Idx("e", (1, n - 2))
hidden = (n - 1) * (n - 2) * (n - 3) * (n - 4)
low, high = (Piecewise((x[i], test), (0, True)) for test in (x[i] <= 0, x[i] > 0))

FALSE = {
    "a square of a sum": (Sum(x[i], i) ** 2, Sum(x[i] ** 2, i)),
    "a product of sums": (Sum(x[i], i) * Sum(y[i], i), Sum(x[i] * y[i], i)),
    "a ratio of sums": (Sum(x[i], i) / Sum(w[i], i), Sum(x[i] / w[i], i)),
    "a constant summed once": (Sum(x[i] + 1, i), Sum(x[i], i) + 1),
    "a term too few": (Sum(ONE, from_zero), n),
    "another range": (Sum(x[i], i), Sum(x[t], t)),
    "a free index for a bound one": (Sum(x[i] * y[j], i), Sum(x[j] * y[j], j)),
    "a captured index": (x[i] * Sum(y[i], i), Sum(x[i] * y[i], i)),
    "a shadowed index": (Sum(x[i] * Sum(y[i], i), i), n * Sum(x[i] * y[i], i)),
    "a capture in a denominator": (
        Sum(x[i] / Sum(w[j] + a[i, j] ** 2, j), i),
        Sum(x[i], i) / Sum(w[j] + a[j, j] ** 2, j),
    ),
    "indices swapped in a denominator": (
        Sum(1 / Sum(a[i, j], j), i),
        Sum(1 / Sum(a[j, i], j), i),
    ),
    "a transposed entry": (Sum(a[i, j] * x[i], i, j), Sum(a[i, j] * x[j], i, j)),
    "a cycle for a path": (Sum(a[i, j] * a[j, k] * a[k, i], i, j, k), Sum(a[i, j] ** 3, i, j)),
    "a diagonal for the whole": (Sum(a[i, j], i, j), Sum(a[i, i], i)),
    "a delta out of range": (Sum(KroneckerDelta(i, t) * x[i], i), x[t]),
    "a delta on even places": (Sum(KroneckerDelta(2 * i, j), i), ONE),
    "a delta on a shifted place": (Sum(KroneckerDelta(i, j + 1) * x[i], i), x[j + 1]),
    "a delta summed twice": (Sum(KroneckerDelta(i, j), i, j), ONE),
    "a capture inside a delta": (
        hidden * Sum(KroneckerDelta(i, j) * KroneckerDelta(Sum(a[i, j], j), u), i),
        hidden * KroneckerDelta(Sum(a[j, j], j), u),
    ),
    "a capture inside a subscript": (
        Sum(KroneckerDelta(i, j) * x[Sum(lengths[i, j], j)], i),
        x[Sum(lengths[j, j], j)],
    ),
    "a modulus of an imaginary root": (Abs(sqrt(u) + 1) ** 2, (sqrt(u) + 1) ** 2),
    "a partial range": (Sum(x[i], (i, 2, n)), Sum(x[i], i)),
    "a range that may be empty": (Sum(ONE, maybe_empty), n - 2),
    "a ragged range": (Sum(Sum(ONE, ragged), i), n * lengths[i]),
    "complementary pieces": (Sum(low, i) * Sum(high, i), ZERO),
    "a root of a square": (sqrt(u**2), u),
    "a root of a product": (sqrt(u * v), sqrt(u) * sqrt(v)),
    "a root of a sum": (sqrt(s + r), sqrt(s) + sqrt(r)),
    "a dropped modulus": (Abs(u * s), u * s),
    "a modulus of a sum": (Abs(Sum(x[i], i)), Sum(Abs(x[i]), i)),
    "a modulus of a difference": (Abs(s - r), s - r),
    "a logarithm of a square": (log(u**2), 2 * log(u)),
    "a logarithm of a product": (log(u * v), log(u) + log(v)),
    "a logarithm of many factors": (log(Product(x[i], i)), Sum(log(x[i]), i)),
    "a logarithm of a sum": (log(Sum(w[i], i)), Sum(log(w[i]), i)),
    "a logarithm of a shared factor": (log(Product(s * w[i], i)), log(s) + Sum(log(w[i]), i)),
    "a logarithm to another base": (log(s, 2, evaluate=False), log(s)),
    "a power off by one": (2**n, 2 ** (n - 1)),
    "a power of a sum": (2 ** (n + m), 2**n + 2**m),
    "an exponential of a sum": (exp(u + v), exp(u) + exp(v)),
    "a tiny difference": (u + Rational(1, 10**200), u),
    "a float": (Float(0.1) * u, u / 10),
    "true at every small size": (n * (n - 1) * (n - 2) * (n - 3) * (n - 4) * u, ZERO),
    "a hidden zero below": (
        u / (Sum(x[i], i) - Sum(x[j], j)) * (Sum(y[i], i) - Sum(y[j], j)),
        ZERO,
    ),
    "one name for two symbols": (Symbol("u", positive=True), u),
    "an unknown function": (sin(u), u),
    "a float on a matrix": (Float(0.1) * A, A / 10),
    "commuting matrices": (A @ B, B @ A),
    "a symmetric matrix": (A.T, A),
    "a transpose in order": ((A @ B).T, A.T @ B.T),
    "a binomial": ((A + B) @ (A + B), A @ A + 2 * A @ B + B @ B),
    "an outer product turned": (b @ c.T, c @ b.T),
    "a form turned": (b.T @ A @ c, c.T @ A @ b),
    "a trace of a product": (Trace(A @ B), Trace(A) * Trace(B)),
    "a trace reordered": (Trace(A @ B @ C), Trace(B @ A @ C)),
    "a trace half transposed": (Trace(A @ B), Trace(A @ B.T)),
    "a trace of the other identity": (Trace(Identity(n)), m),
    "an inverse that need not exist": (X @ (X.T @ X).I @ X.T, Identity(n)),
    "shapes that differ": (ZeroMatrix(n, m), ZeroMatrix(m, n)),
    "a matrix for a scalar": (ZeroMatrix(n, n), ZERO),
}

FALSE_GIVEN = {
    "a hypothesis about one row": (Sum(a[i, t], t, i), n, [Equation(Sum(a[i, t], t), ONE, a)]),
    "a hypothesis about one entry": (Sum(x[i], i), n, [Equation(x[i], ONE, x)]),
    "a hypothesis about another sum": (Sum(x[i] ** 2, i), ONE, [Equation(Sum(x[i], i), ONE, x)]),
    "a hypothesis with a factor": (Sum(x[i], i), ONE, [Equation(2 * Sum(x[i], i), ONE, x)]),
    "a symbol whose value is captured": (
        Sum(u * y[i], i),
        Sum(x[i] * y[i], i),
        [Equation(u, x[i], u)],
    ),
    "a left inverse on the right": (X @ X.T, Identity(n), [Equation(X.T @ X, Identity(m), X)]),
    "a cancelled factor": (b, c, [Equation(A @ b, A @ c, b)]),
    "a rule read backwards": (B @ A, C, [Equation(A @ B, C, C)]),
    "a rule of the wrong shape": (X, ZeroMatrix(n, m), [Equation(X, ZeroMatrix(m, n), X)]),
    "a rule on a sum": (A, C, [Equation(A + B, C, C)]),
}


@pytest.mark.parametrize("name", [*FALSE, *FALSE_GIVEN])
def test_the_normal_forms_reject_a_false_identity(name):
    left, right, *given = (FALSE | FALSE_GIVEN)[name]
    for sides in [(left, right), (right, left)]:
        with pytest.raises(Failure):
            require_no_difference(*sides, *given)


TRUE = {
    "renamed indices": (Sum(a[i, j] * x[i], i, j), Sum(a[k, i] * x[k], i, k)),
    "a square as a double sum": (Sum(x[i], i) ** 2, Sum(x[i] * x[j], i, j)),
    "a shadowed index": (Sum(x[i] * Sum(y[i], i), i), Sum(x[j], j) * Sum(y[k], k)),
    "a counted range": (Sum(ONE, from_zero), n + 1),
    "a delta": (Sum(KroneckerDelta(i, j) * x[i], i), x[j]),
    "Lagrange's identity": (
        Sum(x[i] ** 2, i) * Sum(y[i] ** 2, i) - Sum(x[i] * y[i], i) ** 2,
        Sum((x[i] * y[j] - x[j] * y[i]) ** 2, i, j) / 2,
    ),
    "shares": (Sum(w[i] / Sum(w[j], j), i), ONE),
    "a logarithm": (log(Product(4 * s * w[i], i)), n * (2 * log(2) + log(s)) + Sum(log(w[i]), i)),
    "a form turned": (b.T @ A @ c, c.T @ A.T @ b),
    "a trace rotated": (Trace(A @ B @ C), Trace(B @ C @ A)),
}


@pytest.mark.parametrize("name", TRUE)
def test_a_true_identity_is_proved(name):
    prove_equal(*TRUE[name])


NOT_NONNEGATIVE = {
    "a real": (u, []),
    "a cube": (u**3, []),
    "a difference of squares": (u**2 - v**2, []),
    "a negative square": (-(u**2), []),
    "a sum of reals": (Sum(x[i], i), []),
    "a logarithm": (log(s), []),
    "the lemma reversed": (log(s) + 1 - s, []),
    "the lemma shifted": (s - 2 - log(s), []),
    "the lemma at a real": (u - 1 - log(u), []),
    "another's modulus": (Abs(u) + v, []),
    "twice as much as the modulus": (Abs(u) - 2 * u, []),
    "a form": (b.T @ A @ b, []),
    "a square matrix squared": (b.T @ A @ A @ b, []),
    "a negative norm": (-squared_norm(b), []),
    "a real multiple of a norm": (u * squared_norm(b), []),
    "a fact about one term": (Sum(x[i], i), [Inequality(x[i])]),
    "a fact about one column": (Sum(a[i, j], i, j), [Inequality(a[i, j], for_every=[i])]),
    "a fact about a sum": (x[i], [Inequality(Sum(x[i], i))]),
    "a fact negated": (-u, [Inequality(u)]),
}


@pytest.mark.parametrize("name", NOT_NONNEGATIVE)
def test_a_false_sign_is_not_seen(name):
    expr, given = NOT_NONNEGATIVE[name]
    assert not nonnegative(expr, given)
    with pytest.raises(Failure):
        prove_nonnegative(expr, expr, given)


NOT_REAL = {
    "a square of imaginary roots": (u * (1 + v) ** 2, (sqrt(u) + v * sqrt(u)) ** 2, []),
    "a square of a logarithm": (log(u) ** 2, log(u) ** 2, []),
    "a square of an imaginary symbol": (*[(Symbol("z", imaginary=True) + 1) ** 2] * 2, []),
    "a root of every term, given one": (*[Sum((sqrt(x[i]) + 1) ** 2, i)] * 2, [Inequality(x[i])]),
    "a fact that vouches for itself": (*[(sqrt(u) + 1) ** 2] * 2, [Inequality(sqrt(u))]),
    "the sign of a matrix's entries": (A + B.T @ B, A + B.T @ B, [Inequality(A)]),
}


@pytest.mark.parametrize("name", NOT_REAL)
def test_a_sign_needs_real_parts(name):
    with pytest.raises(Unsupported):
        require_no_difference(*NOT_REAL[name])


def test_a_hypothesis_can_make_a_root_real():
    prove_nonnegative(u * (1 + v) ** 2, (sqrt(u) + v * sqrt(u)) ** 2, [Inequality(u)])


def test_a_fact_about_every_term_gives_the_sign_of_a_sum():
    total = Sum(x[i] * (w[i] - 1 - log(w[i])) + Abs(y[i]), i)
    prove_nonnegative(total, total, [Inequality(x[i], for_every=[i])])


VACUOUS = {
    "equations that contradict": (
        A,
        Identity(n),
        [Equation(A, ZeroMatrix(n, n), A), Equation(A, Identity(n), A)],
    ),
    "a positive sum of zero": (Sum(w[i], i), ZERO, [Equation(Sum(w[i], i), ZERO, w)]),
    "an inverse of a singular matrix": (
        A @ b @ b.T,
        Identity(n),
        [Equation(A @ b @ b.T, Identity(n), A)],  # only n = 1 allows it
    ),
    "inequalities that contradict": (u, u, [Inequality(u - 1), Inequality(-u)]),
    "a fact that only one row can meet": (
        u,
        u,
        [Inequality(KroneckerDelta(i, j) - 1, for_every=[i, j])],
    ),
    "a denominator that is always zero": (u / (Abs(v) - v), u / (Abs(v) - v), [Inequality(v)]),
}


@pytest.mark.parametrize("name", VACUOUS)
def test_hypotheses_that_nothing_meets_prove_nothing(name):
    require_no_difference(*VACUOUS[name])
    with pytest.raises(Failure, match="no example"):
        prove_equal(*VACUOUS[name])


def test_the_cross_check_catches_a_faulty_normal_form(monkeypatch):
    monkeypatch.setattr(SumForm, "expanded", lambda self, expr: ZERO)
    with pytest.raises(Failure, match="the sides are"):
        prove_equal(*FALSE["a square of a sum"])
    with pytest.raises(Failure, match="the sides are"):
        expand(Sum(x[i], i))


def test_the_cross_check_catches_a_faulty_sign(monkeypatch):
    monkeypatch.setattr("derivations.proof.prover.nonnegative", lambda expr, given: True)
    with pytest.raises(Failure, match="negative"):
        prove_nonnegative(-s, -s)


def test_a_failure_shows_the_difference():
    with pytest.raises(Failure, match="the difference left is 2·u·v"):
        prove_equal((u + v) ** 2, u**2 + v**2)


def test_a_solution_must_be_the_only_one():
    assert solution(s**2 - 4, s) == 2
    with pytest.raises(Failure, match="roots"):
        solution(u**2 - 4, u)


def test_the_mean_over_noise():
    prove_equal(expectation(c.T @ b @ b.T @ c + b.T @ c, b, s), s * c.T @ c)
    prove_equal(expectation(b.T @ A @ b, b, s), s * Trace(A) * Identity(1))
    for beyond, noise in [(b @ b.T @ b, b), (b @ c.T @ b, b), (X.T @ X, X)]:
        with pytest.raises(Failure):
            expectation(beyond, noise, s)


def test_the_evaluator_against_sums_worked_by_hand():
    assert Formula(Sum(a[i, t] * x[t], t, i), n, m, a, x)(2, 2, [[1, 2], [3, 4]], [5, 6]) == 56
    assert Formula(Product(x[i] + i, i) / 7, n, x)(2, [1, 1]) == Fraction(6, 7)
    assert Formula(Sum(x[i] * Sum(x[i], i), i), n, x)(2, [1, 2]) == 9
    assert MatrixFormula(A.T @ b - 2 * b, A, b)([[1, 2], [3, 4]], [[1], [1]]) == [2, 4]
