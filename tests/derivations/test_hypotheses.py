"""The provers refuse a claim that rests on something unsaid, and print all that they are told."""

import pytest
from sympy import Abs, Idx, IndexedBase, Integer, Sum, Symbol

from derivations.proof import Equation, Page, positives, prove_equal, real_families, reals, sizes
from derivations.proof.claims import decide
from derivations.proof.errors import Failure

(n, m), (y, z) = sizes("n m"), real_families("y z")


@pytest.mark.parametrize("assumption", ["nonnegative", "negative", "nonzero", "even"])
def test_a_symbol_may_not_carry_an_assumption_that_is_not_printed(assumption):
    i = Idx("i", (1, n))
    for x in (Symbol("x", **{assumption: True}), IndexedBase("x", **{assumption: True})[i]):
        with pytest.raises(Failure, match="carries an assumption"):
            prove_equal(Abs(x) * (x + 1), Abs(x) * x + Abs(x))


def test_one_name_may_not_stand_for_two_things():
    """The first would print as Σᵢ yᵢzᵢ = zᵢ·Σᵢ yᵢ, and the second as |x|·x = x·|x| with x > 0."""
    bound, free = Idx("i", (1, n)), Idx("i", (1, m))
    with pytest.raises(Failure, match="the name i stands for two"):
        prove_equal(Sum(y[bound] * z[free], bound), z[free] * Sum(y[bound], bound))
    (x,), (other,) = reals("x"), positives("x")
    with pytest.raises(Failure, match="the name x stands for two"):
        prove_equal(x * (other + 1), x * other + x)


def given_of(*sides, given=()):
    page = Page("page", "A page.")
    page.prove("claim", "", *sides, given=given)
    assert decide(page.claims[0], []).outcome == "holds"
    return page.claims[0].given


def test_a_positive_symbol_that_stands_only_in_a_hypothesis_is_printed():
    (x,), (w,) = reals("x"), positives("w")
    assert given_of(Abs(x), x, given=[Equation(x, w, x)]) == ["x = w", "w > 0"]


def test_a_whole_number_is_printed_unless_it_is_a_length():
    i = Idx("i", (1, n))
    assert given_of(m * (m + 1), m**2 + m) == ["m = 1, 2, …"]
    assert given_of(Sum(Integer(1) + y[i], i), n + Sum(y[i], i)) == []


def test_a_root_does_not_rule_out_negative_numbers():
    z3 = pytest.importorskip("z3")
    from derivations.bounds.provers import BoundsPage, between, prove
    from derivations.bounds.tracing import ROOT

    x, page = z3.Real("x"), BoundsPage("page", "A page.")
    for least in (0, -1):

        @page.bound("proved")
        def root(least=least):
            prove(z3.And(x >= 0, ROOT(x) >= 0), between(least, x, 1))
            return "z3"

    true, false = (decide(claim, []) for claim in page.claims)
    assert (true.outcome, false.outcome) == ("holds", "fails")
    assert true.notes == ["z3", "given: And(0 <= x, 1 >= x)"]
