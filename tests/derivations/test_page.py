"""What a page says of a claim is what the prover was given."""

from fractions import Fraction

import pytest
from sympy import Integer, MatrixSymbol, Sum, log

from derivations.proof import (
    Equation,
    Inequality,
    Page,
    document,
    entries,
    indices,
    positives,
    real_families,
    reals,
    report,
    sizes,
    summation,
)
from derivations.proof.claims import decide

(n,), (u, v), (s,), (x,) = sizes("n"), reals("u v"), positives("s"), real_families("x")
i, j = indices("i j", n)


@pytest.fixture
def page():
    return Page("page", "A title.\n\nSome words.")


def verdict(page):
    return decide(page.claims[0], ())


def test_a_claim_states_what_the_prover_is_given(page):
    given = [Equation(Sum(x[i], i), Integer(1), x, "shares"), Inequality(x[i], for_every=[i])]
    page.prove("claim", "A <b>.", s * Sum(x[i], i) / (u + 1), s / (u + 1), given=given)
    assert page.claims[0].given == ["Σᵢ[xᵢ] = 1 (shares)", "xᵢ ≥ 0 for every i", "s > 0; u + 1 ≠ 0"]
    text = document.markdown([page])
    assert "## A title\n\nSome words.\n\n**Result** (`page.claim`, *proved*). A \\<b>." in text
    assert r"\sum_{i=1}^{n} {x}_{i}}{u + 1} = \frac{s}{u + 1}" in text


def test_a_logarithm_states_that_its_argument_is_not_zero(page):
    page.prove("claim", "", (log(u) + 1) * v, log(u) * v + v, given=[Inequality(u)])
    assert (verdict(page).outcome, page.claims[0].given) == ("holds", ["u ≥ 0", "u ≠ 0"])


def test_a_label_is_never_a_side(page):
    page.prove("claim", "", u * (1 + v) - u * v, u, label="u + 1")
    assert "u + 1:  u·(v + 1) − u·v = u" in report.in_full(verdict(page))
    assert report.as_json([verdict(page)])["claims"][0]["formula"] == "u·(v + 1) − u·v = u"
    assert "u + 1 =" not in document.markdown([page])


@pytest.mark.parametrize(
    "sides", [(u, u), ((u - v) - (u - s), s - v), (Sum(x[i], i), Sum(x[j], j)), (u - u, Integer(0))]
)
def test_an_expression_is_not_compared_with_itself(page, sides):
    page.prove("claim", "", *sides, label="u + 1")
    assert "with itself" in verdict(page).failure


def test_every_step_is_proved(page):
    page.derive("claim", "", (u + v) ** 2, ("", u**2 + v**2), ("", u**2 + 2 * u * v + v**2))
    assert verdict(page).failure == "in step 1, the difference left is 2·u·v"


def test_steps_are_printed_with_their_reasons(page):
    steps = ("one factor", u * (u + v) + v * (u + v)), ("the other", u**2 + 2 * u * v + v**2)
    page.derive("claim", "", (u + v) ** 2, *steps)
    assert verdict(page).outcome == "holds"
    assert "= u·(u + v) + v·(u + v)    [one factor]\n" in report.in_full(verdict(page))
    assert "- Step 2: the other" in document.markdown([page])


def test_only_the_prover_can_call_a_claim_proved(page):
    with pytest.raises(ValueError, match="only the prover"):
        page.claim("proved", "claim", "", lambda: None)


def forgiving(total, weight):
    try:
        return total / weight
    except ZeroDivisionError:
        return 0


BRANCHES = {
    "a test for equality": lambda total, weight: 0 if weight == 7 else total / weight,
    "a test of truth": lambda total, weight: total / (weight or 1),
    "a test of type": lambda total, weight: 0 if isinstance(weight, Fraction) else total / weight,
    "a maximum": lambda total, weight: total / max(weight, 0),
    "a lookup": lambda total, weight: {7: 0}.get(weight, total / weight),
    "a count": lambda total, weight: total / weight + [7].count(weight),
    "an exception": forgiving,
}


@pytest.mark.parametrize("name", BRANCHES)
def test_a_formula_that_branches_is_not_tied(page, name):
    page.tie(BRANCHES[name], u, s, equals=u / s)
    assert "branch" in verdict(page).failure


def test_no_branch_hides_in_a_sum_or_a_matrix(page):
    A = MatrixSymbol("A", n, n)
    page.tie(lambda A: A * (1 + [0].count(A)), A, equals=A)
    page.tie(
        lambda term, add: add(lambda k: term(k) + [7].count(term(k))),
        entries(x),
        summation(i),
        equals=Sum(x[i], i),
    )
    assert ["branch" in decide(claim, ()).failure for claim in page.claims] == [True, True]


def test_ties_stand_at_the_end_under_their_own_names(page):
    def adjusted_r_squared(total, weight):
        return total / weight

    page.section("Nothing but a tie")
    page.tie(adjusted_r_squared, u, s, equals=u / s)
    page.section("A theorem")
    page.prove("square", "Unlike adjusted_r_squared, P_r is lowered.", u * (u + 1), u**2 + u)
    page.remark("So much follows.")
    assert "**Remark.** So much follows." in document.markdown([page])
    assert [claim.kind for claim in page.claims] == ["theorem", "tie"]
    text = "\n".join(report.whole_page(page, {c.name: decide(c, ()) for c in page.claims}))
    assert "Unlike adjusted_r_squared, Pᵣ is lowered." in text
    assert "adjusted_r_squared(u, s) = u/s" in text
    assert "remark      So much follows." in text
    assert "Nothing but" not in text
    assert "FAILED" not in text


def test_a_heading_needs_something_under_it_and_a_label_something_to_add(page):
    page.section("First")
    page.prove("first", "Left out.", u * (u + 2), u**2 + 2 * u)
    page.section("Second")
    page.prove("second", "Shown.", u * (u + 1), u**2 + u, label="u·(u + 1)")
    second = page.claims[1]
    text = "\n".join(report.whole_page(page, {second.name: decide(second, ())}))
    assert ("First" in text, "Second" in text, text.count("u·(u + 1)")) == (False, True, 1)
    assert [*report.whole_page(page, {})] == []


@pytest.mark.parametrize(
    ("formula", "sign"),
    [
        (lambda A, s: A * A, "`*`"),
        (lambda A, s: A**2, "`**`"),
        (lambda A, s: A @ A @ A / A, "`/`"),
        (lambda A, s: s @ A @ A / s, "`@`"),
    ],
)
def test_an_operator_must_mean_to_numpy_what_it_means_to_sympy(page, formula, sign):
    A = MatrixSymbol("A", n, n)
    page.tie(formula, A, s, equals=A @ A)
    assert sign in verdict(page).failure
