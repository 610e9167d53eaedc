"""Each claim on the textbook code fails, with a counterexample, on a fault planted in that code.

That they all hold without one is tested by the whole run, in test_book.py.
"""

import inspect
import re
import sys
import textwrap
from fractions import Fraction

import pytest

from derivations.algorithms.theorems import Reals, theorem
from derivations.proof import Page
from derivations.proof.claims import decide
from derivations.proof.errors import require
from reference.plain import cart, least_squares, pruning, sgd, splits, tree_problem
from reference.plain.matrices import Matrix

pytest.importorskip("z3")

FAULTS = [
    ("elimination.arithmetic", Matrix.__sub__, "self + other * -1", "other + self * -1"),
    ("elimination.echelon_form", Matrix.eliminate, "[j] != 0", "[j] ** 2 * 10**12 > 1"),
    ("elimination.echelon_form", Matrix.eliminate, "if i != top", "if i > top"),
    ("elimination.echelon_form", Matrix.null_space, "-entry", "entry"),
    ("elimination.solution", Matrix.solve, "pivots != list(range(self.width))", "not pivots"),
    ("fitting.every_rank", least_squares.least_norm_constraints, "[ZERO, *v[1:]]", "v"),
    ("fitting.every_rank", least_squares.weighted, "w * x", "w * w * x"),
    (
        "fitting.every_rank",
        least_squares.normal_equations,
        "return gram",
        "return gram + Matrix.identity(X.width) * Fraction(1, 10**10)",
    ),
    ("fitting.weights", least_squares.least_squares, "number(weight)", "number(weight or 1)"),
    ("gradient_steps.rule", sgd.bare_rule, "start or [0]", "[0]"),
    ("gradient_steps.rule", sgd.bare_rule, "count % design.height", "min(count, len(y) - 1)"),
    ("gradient_steps.defaults", sgd.largest_safe_step, "max(dot", "sum(dot"),
    ("gradient_steps.defaults", sgd.largest_safe_step, "max(dot", "min(dot"),
    ("splitting.training_rows", tree_problem.make_problem, "weight > 0", "weight >= 0"),
    ("splitting.candidates", splits.sweep, "range(1, len(parts))", "range(1, min(3, len(parts)))"),
    ("splitting.candidates", splits.midpoint, "(lower + upper) / 2", "lower"),
    ("splitting.candidates", splits.groupings, "RIGHT in others", "others.count(RIGHT) == 1"),
    ("splitting.gains", splits.twoing_gain, "len(parent.counts)", "min(3, len(parent.counts))"),
    ("splitting.search", splits.first_best, "> best.gain", "> best.gain + Fraction(1, 10**9)"),
    ("splitting.search", splits.candidates, "if all(", "if any("),
    ("splitting.choice", splits.first_best, "> best.gain", ">= best.gain"),
    ("splitting.choice", splits.gini_score, "sums.weight", "sums.n_rows"),
    ("splitting.choice_by_variance", splits.best_split, "in features", "in reversed(features)"),
    ("tree_growth.stopping", cart.reason_to_stop, "error <= ", "error < "),
    ("tree_growth.leaf_value", cart.best_value, "max(sums.counts)", "min(sums.counts)"),
    ("tree_growth.growth", cart.grow_nodes, " + len(waiting)", ""),
    ("tree_growth.growth", cart.make_node, "len(position)", "len(position) + 1"),
    ("tree_growth.growth", splits.best_split, "settings.min_samples_leaf", "1"),
    ("tree_growth.growth_of_classes", cart.make_node, "/ weight_of(rows)", "/ len(rows)"),
    ("tree_growth.prediction", splits.Split.branch, "value > threshold", "value >= threshold"),
    ("tree_growth.prediction", cart.route, "max(children", "max(children[::-1]"),
    ("weakest_links.optimal", pruning.strengths, "len(leaves) - 1", "len(shape[node]) - 1"),
    ("weakest_links.optimal", pruning.at_alpha, "<= alpha", "< alpha or step.alpha == 0"),
    ("weakest_links.grown_trees", pruning.pruning_path, "/ weight", "/ len(tree.problem.rows)"),
    ("weakest_links.grown_trees", pruning.cut_back, "in node.children]", "in node.children][::-1]"),
]


def plant(monkeypatch, function, old, new):
    source, names = textwrap.dedent(inspect.getsource(function)), dict(function.__globals__)
    assert source.count(old) == 1
    exec(source.replace(old, new), names)
    monkeypatch.setattr(function, "__code__", names[function.__name__].__code__)


@pytest.mark.parametrize(("name", "function", "old", "new"), FAULTS)
def test_a_planted_fault_gets_a_counterexample(claims, monkeypatch, name, function, old, new):
    plant(monkeypatch, function, old, new)
    verdict = decide(claims[name], [])
    assert verdict.outcome == "fails"
    assert "undecided" not in verdict.failure
    assert "Error" not in verdict.failure, "the fault should give a wrong result, and not a crash"


def test_every_claim_is_bounded_and_has_a_planted_fault(claims):
    own = [claim for claim in claims.values() if claim.kind == "algorithm"]
    assert {claim.name for claim in own} == {name for name, *_ in FAULTS}
    assert {claim.level for claim in own} == {"bounded"}


def test_a_theorem_is_tried_at_just_the_sizes_that_it_states():
    page, tried = Page("toy", None), set()

    @theorem(page, [], lambda n, p: {"X": Reals((n, p))}, up_to=[(2, 1), (1, 2)], longer=[(2, 2)])
    def small(X):
        """No table up to {} has four cells."""
        tried.add((len(X), len(X[0])))
        require(len(X) * len(X[0]) < 4, "it has four")

    (claim,) = page.claims
    assert claim.statement == "No table up to 2 × 1 or 1 × 2 has four cells."
    assert (decide(claim, []).outcome, tried) == ("holds", {(1, 1), (2, 1), (1, 2)})
    assert decide(claim.longer, []).failure == "at X = [[0, 0], [0, 0]]: it has four"


def test_a_failure_prints_a_small_table(run, monkeypatch):
    plant(monkeypatch, splits.midpoint, "(lower + upper) / 2", "lower")
    status, out, _ = run("splitting", "--fail-fast")
    assert status == 1
    table = r"X = \[\[(\d)\], \[(\d)\]\], y = \[0, 0\], w = \[1, 1\]"
    *x, found, due = re.search(f"{table}: the threshold is (.+), and should be (.+)", out).groups()
    assert (found, Fraction(due)) == (min(x), sum(map(Fraction, x)) / 2)


def test_the_longer_run_takes_larger_sizes(run):
    usual, longer = (run("gradient_steps", "--json", *more)[1] for more in ([], ["--longer"]))
    for report, size in [(usual, "4 × 2"), (longer, "4 × 3")]:
        assert all(claim["holds"] and claim["kind"] == "algorithm" for claim in report["claims"])
        assert size in report["claims"][0]["statement"]
    assert usual["claims"][0]["notes"] != longer["claims"][0]["notes"]


def test_with_no_z3_they_are_skipped_and_the_verdict_says_so(run, claims, monkeypatch):
    monkeypatch.setitem(sys.modules, "z3", None)
    status, out, _ = run("--only", "algorithms")
    count = sum(claim.kind == "algorithm" for claim in claims.values())
    assert status == 0
    assert f"z3-solver: {count} claims" in out
    assert "claims hold" not in out
