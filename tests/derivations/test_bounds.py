"""The proofs of the float bounds hold, and fail when a bound is made too small."""

import inspect
import json
import os
import shutil
import sys
import textwrap
from fractions import Fraction
from types import FunctionType

import numpy as np
import pytest
import z3

from derivations.bounds import TOPICS, command, provers
from derivations.bounds.tracing import ROUND, Traced, floats, term, unrounded
from derivations.proof import book
from derivations.proof.claims import decide
from derivations.proof.errors import Failure
from reference.exact import definite, digit_matrix, digit_products, digits, double_word, refinement
from reference.exact.digit_matrix import DigitMatrix
from reference.exact.double_word import DoubleWord
from reference.formulas import deviance, impurity
from reference.linear.engine import (
    blocks,
    near_rank,
    pivots,
    row_blocks,
    row_solution,
    score_cells,
    scores,
)
from reference.tree import criteria, cross_validation, routes
from reference.tree.engine import split_table
from reference.tree.engine.search import intervals, layer, slack
from reference.tree.engine.search.nominal import directions, hyperplanes
from reference.tree.engine.search.ordered import ties

pytestmark = pytest.mark.skipif(
    not shutil.which("gappa") and not os.environ.get("EXACTFIT_REQUIRE_PEERS"),
    reason="Gappa is not installed",
)

CLAIMS = {claim.name: claim for topic in TOPICS for claim in book.load(f"bounds.{topic}").claims}


def product_bound(long_sum=3, others=12, radii=1):
    def product_error(size, bits, first, second):
        roundings = size * (long_sum * size + others) * 2.0**-53
        return roundings + (radii * first + second) * 2.0**bits + first * second

    return product_error


def rewritten(function, old, new):
    """The function, with a change to its source."""
    source = textwrap.dedent(inspect.getsource(function))
    assert old in source
    code = compile(source.replace(old, new), "fault", "exec").co_consts
    (code,) = (x for x in code if getattr(x, "co_name", "") == function.__name__)
    return FunctionType(code, function.__globals__, argdefs=function.__defaults__)


def changed(claim, owner, name, old, new):
    return claim, owner, name, rewritten(getattr(owner, name), old, new)


def unsigned_digits(values, out):
    for digit in out[:0:-1]:
        digit[...], values = values & (digits.BASE - 1), values >> digits.BASE_BITS
    out[0] = values


def doubled(function):
    return lambda *arguments: function(*arguments) * 2


def cancelling(function):
    """The same function in exact arithmetic, which loses digits in floats."""
    return lambda first, *rest: function(first, *rest) + first * 1e6 - first * 1e6


def slack_without_rows(rule, n_rows, *sizes):
    return slack.gain_error(rule, n_rows * 0, *sizes)


def always_clear(self, columns):
    return self._equations(columns).approximate.norm * self._largest_error < 1


FAULTS = [
    ("digits.block", digits, "BLOCK_ROWS", 2 * digits.BLOCK_ROWS),
    ("digits.block", blocks, "BLOCK_ROWS", digits.BLOCK_ROWS + 1),
    ("digits.sweep", blocks, "SWEEP_ROWS", 4 * blocks.SWEEP_ROWS),
    ("digits.sweep", digits, "carry", lambda sums: (sums * 0, sums)),
    ("digits.split_integers", digits, "split_integers", unsigned_digits),
    ("digits.split_floats", digits, "_is_in_range", lambda scaled: True),
    ("digits.split_floats", digits, "_is_whole", lambda rest, digit: True),
    ("digits.multiply", digits, "LARGEST_DIGIT", 2**22),
    ("digits.join", digits, "carry", lambda sums: (sums * 0, sums)),
    ("double_word.sums", double_word, "LOST", 2.0**-106),
    changed("double_word.sums", DoubleWord, "__add__", "other.radius + lost", "lost"),
    ("double_word.multiples", double_word, "LOST", 2.0**-104),
    changed("double_word.multiples", DoubleWord, "__mul__", ") + other.radius)", "))"),
    changed("double_word.quotients", DoubleWord, "__truediv__", "2 * off", "off"),
    ("double_word.quotients", double_word, "UNIT_ROUNDOFF", 2.0**-56),
    ("double_word.roots", double_word, "UNIT_ROUNDOFF", 2.0**-56),
    changed("double_word.roots", DoubleWord, "sqrt", " + step * step", ""),
    ("double_word.rounding", double_word, "LOST", 2.0**-108),
    changed("double_word.parts", double_word, "parts", " + number.low", ""),
    ("double_word.sums_of_products", double_word, "PRECISION", 54),
    ("double_word.sums_of_products", double_word, "product_error", product_bound(long_sum=2)),
    ("double_word.sums_of_products", double_word, "product_error", product_bound(others=6)),
    ("double_word.sums_of_products", double_word, "product_error", product_bound(radii=0)),
    changed("measured.forms", double_word, "_words", "float((rest - low).abs_upper())", "0"),
    changed("measured.forms", double_word, "_contracted", "turned(first)", "0"),
    changed("measured.forms", double_word, "_contracted", " + product(b, y + z)", ""),
    changed("measured.forms", double_word, "two_product", " + a_rest * b_rest", ""),
    changed("measured.forms", row_blocks, "words_of", "words.high, low,", "words.high, 0 * low,"),
    changed(
        "measured.digit_matrices", DigitMatrix, "solve", "bound * rest.size", "rest.size / 999"
    ),
    changed("measured.digit_matrices", DigitMatrix, "_product", "terms * (", "fmpq(0) * ("),
    changed("measured.score_sums", scores.ScoreSums, "__add__", "self.errors + later", "later"),
    ("refinement.by_cholesky", refinement, "SAFETY", 0.9),
    ("refinement.by_qr", refinement, "SAFETY", 1),
    ("refinement.error", refinement, "ERROR_FACTOR", 1.3),
    ("refinement.underflow", refinement, "LEAST_ERROR", 2.0**-520),
    ("refinement.clear_of_rounding", row_solution, "MAX_INFLATION", 1e8),
    ("refinement.clear_of_rounding", row_solution, "MAX_EXPLAINED", 0.8),
    ("refinement.carried", digit_products, "MAX_PRODUCTS", 2**21),
    ("inverse.norms", refinement, "SAFETY", 1),
    ("inverse.norms", refinement, "MAX_SKEW", 0.6),
    ("inverse.norms", refinement, "UNIT_ROUNDOFF", 2.0**-56),
    changed("inverse.norms", definite.Definite, "rough_inverse", "SAFETY * ", ""),
    changed("inverse.norms", definite.Definite, "rough_inverse", "-2 * ", "-1 * "),
    ("inverse.norms", refinement.Preconditioner, "norm", property(lambda x: abs(x.T).sum(1) * 2)),
    ("inverse.squared_residual", pivots, "SAFETY", 0.4),
    ("inverse.diagonal", definite, "scales", lambda squares: [0] * len(squares)),
    ("inverse.far_from_dependent", near_rank.NearRank, "_is_clear", always_clear),
    ("fixed_point.carried", digits, "BASE", 2**23),
    ("fixed_point.no_overflow", digit_matrix, "EXACT_PRODUCTS", 2_048),
    ("fixed_point.no_overflow", scores, "BLOCK_ROWS", 2**21),
    ("fixed_point.cut_off", score_cells, "MAX_FLOAT_PLACES", 49),
    changed("fixed_point.cut_off", score_cells, "in_digits", "unit(places)", "unit(places) / 2"),
    changed("fixed_point.coefficients", digit_matrix, "scaled", "max() / scale", "max()"),
    changed("fixed_point.coefficients", digit_matrix, "scaled", "radii.max()", "radii.min()"),
    changed("fixed_point.sums", DigitMatrix, "__add__", " + other.error", ""),
    (
        "fixed_point.skipped_pairs",
        digit_matrix,
        "skipped",
        lambda pairs: digit_matrix.fmpq(pairs, 5),
    ),
    ("fixed_point.products", digit_matrix, "skipped", lambda pairs: 0),
    changed("fixed_point.products", DigitMatrix, "_product", " + self.size * other.error", ""),
    changed("fixed_point.products", DigitMatrix, "_product", "terms * (", "("),
    changed("fixed_point.products", DigitMatrix, "cut", "self.error + lost", "self.error"),
    changed(
        "fixed_point.leverage_correction", DigitMatrix, "reciprocal_root", "error=2 *", "error="
    ),
    ("scores.quadratic_slopes", impurity, "gini_term", doubled(impurity.gini_term)),
    ("scores.twoing_slopes", impurity, "reduced_weight", doubled(impurity.reduced_weight)),
    ("scores.entropy_slope", impurity, "entropy_term", doubled(impurity.entropy_term)),
    ("scores.poisson_slopes", deviance, "poisson_score", doubled(deviance.poisson_score)),
    ("scores.absolute_slopes", impurity, "absolute_error", doubled(impurity.absolute_error)),
    ("scores.score_roundings", impurity, "variance_score", cancelling(impurity.variance_score)),
    ("scores.poisson_roundings", deviance, "poisson_score", cancelling(deviance.poisson_score)),
    ("scores.twoing_roundings", impurity, "reduced_weight", cancelling(impurity.reduced_weight)),
    ("scores.absolute_roundings", impurity, "absolute_error", cancelling(impurity.absolute_error)),
    ("slack.row_weights", layer, "ratios", cancelling(layer.ratios)),
    ("slack.row_products", layer, "ratios", cancelling(layer.ratios)),
    ("slack.row_products", slack, "ROW_UNITS", 2),
    ("slack.row_products", slack, "ROW_ROUNDINGS", 7),
    ("slack.centring", impurity, "variance_score", doubled(impurity.variance_score)),
    ("slack.no_overflow", slack, "SQUARES_UNIT", 2.0**57),
    ("slack.no_overflow", slack, "SCORE_UNIT", 8.0),
    ("slack.no_overflow", slack, "LOGARITHMS_UNIT", 4.0),
    ("slack.from_sums", layer.Layer, "slack", 0.0),
    ("slack.from_sums", layer, "gain_error", slack_without_rows),
    ("slack.from_sums", slack, "LOGARITHM_FACTOR", 1),
    ("slack.from_sums", slack, "LOGARITHM_FACTOR", 32),
    ("slack.from_sums", slack, "GAIN_SLOPE", 3),
    ("slack.from_sums", slack, "GAIN_ROUNDINGS", 35),
    ("slack.from_sums", slack, "CENTRING_UNITS", 0),
    ("slack.from_sums", routes.Routes, "few_groupings", 10_000),
    ("slack.from_the_sweep", slack, "SWEEP_FALLS", 1),
    ("slack.from_the_sweep", slack, "LOGARITHMS_UNIT", 2.0**30),
    ("comparisons.ratio_keys", hyperplanes, "PRECISION", 54),
    ("comparisons.separation", ties, "SEPARATION_MARGIN", 2),
    ("gains.cuts", layer, "gain_error", lambda rule, n_rows, *_: n_rows * 1e-9),
    ("comparisons.prefix_gains", directions, "ROUNDINGS", 32),
    ("comparisons.prefix_gains", directions, "LEAST_SHARE", 2.0**-37),
    ("comparisons.rests", intervals, "REST_ERROR", 2.0**-52),
    ("comparisons.one_standard_error", cross_validation, "ROUNDING", 2.0**-54),
    ("comparisons.midpoints", split_table, "midpoints", lambda a, b: a / 2 + b / 2),
]


@pytest.mark.parametrize("name", CLAIMS)
def test_claim_holds(name):
    assert decide(CLAIMS[name], ()).failure is None


@pytest.mark.parametrize(
    ("name", "owner", "attribute", "value"), FAULTS, ids=[f"{f[0]}-{f[2]}" for f in FAULTS]
)
def test_fault_is_refuted(monkeypatch, name, owner, attribute, value):
    monkeypatch.setattr(owner, attribute, value)
    with np.errstate(all="ignore"), pytest.raises(Failure) as failure:
        CLAIMS[name].test(())
    assert "did not decide" not in str(failure.value)
    assert "nothing meets" not in str(failure.value)


def test_each_claim_about_the_code_has_a_fault():
    assert set(CLAIMS) - {fault[0] for fault in FAULTS} == {"digits.float_sums"}


def test_the_planted_product_bound_holds_with_all_its_terms(monkeypatch):
    monkeypatch.setattr(double_word, "product_error", product_bound())
    assert decide(CLAIMS["double_word.sums_of_products"], ()).failure is None


def test_contradictory_hypotheses_prove_nothing():
    x = z3.Real("x")
    with pytest.raises(Failure, match="nothing meets"):
        provers.prove(x == 1, x > 0, x < 0)


def test_z3_allows_a_whole_rounding_and_underflow():
    x, y = floats(*z3.Reals("x y"))
    error, exact = term(x + y) - unrounded(x + y), z3.Abs(unrounded(x + y))
    provers.prove(provers.within(error, provers.U * exact))
    with pytest.raises(Failure, match="does not cover"):
        provers.prove(provers.within(error, provers.U * exact * Fraction(99, 100)))
    with pytest.raises(Failure, match="does not cover"):
        provers.prove(term(x * y) > 0, x.term > 0, y.term > 0)


def test_gappa_bounds_the_errors_that_floats_make(effort):
    weight, total = z3.Reals("W S")
    score = criteria.VARIANCE.score(floats(weight, total))
    bound = provers.rounding_error(score, unrounded(score), (weight, 1, 2), (total, 1, 2))
    errors = [
        abs(Fraction(criteria.VARIANCE.score([w, s])) - Fraction(s) ** 2 / Fraction(w))
        for w, s in np.random.default_rng(0).uniform(1, 2, (500 * effort, 2)).tolist()
    ]
    assert bound / 4 < max(errors) <= bound


def test_a_bound_that_subtracts_is_refused():
    x, y = floats(*z3.Reals("x y"))
    with pytest.raises(Failure, match="may cancel"):
        provers.at_least(x - y)


@pytest.mark.parametrize("operation", [lambda x: 2**x, lambda x: x**x, lambda x: x & -2])
def test_an_operation_with_no_model_is_refused(operation):
    with pytest.raises(Failure, match="can be traced"):
        operation(Traced(z3.Real("x"), np.int64))


def test_an_integer_times_a_numpy_float_is_rounded():
    assert term(Traced(z3.Real("x"), np.int64) * np.float64(0.3)).decl().eq(ROUND)


def test_without_gappa_its_claims_fail(monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert "Gappa is not installed" in decide(CLAIMS["scores.score_roundings"], ()).failure


def test_without_z3_the_command_names_the_extra(monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "z3", None)
    with pytest.raises(SystemExit, match=r"^2$"):
        command.main([])
    assert "the 'bounds' extra" in capsys.readouterr().err


def test_command(monkeypatch, capsys):
    def run(*arguments):
        with pytest.raises(SystemExit) as ending:
            command.main([*arguments])
        return ending.value.code, capsys.readouterr().out

    status, out = run("slack", "--json")
    assert (status, {claim["holds"] for claim in json.loads(out)["claims"]}) == (0, {True})
    assert run("slacks")[0] == 2
    monkeypatch.setattr(slack, "LOGARITHM_FACTOR", 1)
    status, out = run("slack")
    assert status == 1
    assert "FAILED: slack.from_sums, slack.from_the_sweep" in out
