"""The proofs of the float bounds hold, and fail when a bound is made too small."""

import json
import math
import os
import shutil
import sys
from fractions import Fraction

import numpy as np
import pytest
import z3

from derivations.bounds import TOPICS, command, provers
from derivations.bounds.tracing import floats, term, unrounded
from derivations.proof import book
from derivations.proof.claims import decide
from derivations.proof.errors import Failure
from reference.exact import definite, digit_products, digits
from reference.formulas import deviance, impurity
from reference.linear.engine import blocks, fixed_point, near_rank, pivots, prediction, scores
from reference.tree import criteria, cross_validation, routes
from reference.tree.engine import split_table
from reference.tree.engine.search import intervals, layer, slack
from reference.tree.engine.search.nominal import hyperplanes
from reference.tree.engine.search.ordered import ties

pytestmark = pytest.mark.skipif(
    not shutil.which("gappa") and not os.environ.get("EXACTFIT_REQUIRE_PEERS"),
    reason="Gappa is not installed",
)

CLAIMS = {claim.name: claim for topic in TOPICS for claim in book.load(f"bounds.{topic}").claims}


def prediction_bound(long_sum=1, additions=2, missed=1):
    def error_bound(neglected, size, width):
        third = size * 2.0 ** (21 - width)
        roundings = (long_sum * size * third + additions * (1 + third)) * 2.0**-53
        return 2 * (missed * neglected * 2.0**21 + roundings)

    return error_bound


def rounding_without_knuth(sums, error, exponent):
    high = sums[0] + sums[1]
    return (high + (sums[2] - error) == high + (sums[2] + error)) & (abs(high) > 0)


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


def error_less_two(*arguments, correction=scores.Scorer._correction):
    factors, error = correction(*arguments)
    return factors, error - 2


def always_clear(self, equations):
    return equations.corner.approximate.norm * self._largest_error < 1


FAULTS = [
    ("digits.block", digits, "BLOCK_ROWS", 2 * digits.BLOCK_ROWS),
    ("digits.block", blocks, "BLOCK_ROWS", digits.BLOCK_ROWS + 1),
    ("digits.sweep", blocks, "SWEEP_ROWS", 2 * blocks.SWEEP_ROWS),
    ("digits.sweep", digits, "carry", lambda sums: (sums * 0, sums)),
    ("digits.karatsuba", digit_products, "EXACT_LIMIT", 2.0**54),
    ("digits.split_integers", digits, "split_integers", unsigned_digits),
    ("digits.split_floats", digits, "_is_in_range", lambda scaled: True),
    ("digits.split_floats", digits, "_is_whole", lambda rest, digit: True),
    ("digits.multiply", digits, "LARGEST_DIGIT", 2**22),
    ("digits.join", digits, "carry", lambda sums: (sums * 0, sums)),
    ("prediction.exact_sums", prediction, "part_bits", lambda m: 34 - math.ceil(math.log2(m))),
    ("prediction.exact_sums", prediction, "part_bits", lambda m: 33 - math.ceil(math.log2(m))),
    ("prediction.parts", prediction, "part_bits", lambda m: 52),
    ("prediction.error_bound", prediction, "error_bound", prediction_bound(0, 0)),
    ("prediction.error_bound", prediction, "error_bound", prediction_bound(long_sum=0)),
    ("prediction.error_bound", prediction, "error_bound", prediction_bound(additions=0)),
    ("prediction.error_bound", prediction, "error_bound", prediction_bound(missed=0.4)),
    ("prediction.enclosure", prediction, "_round", rounding_without_knuth),
    ("inverse.norms", definite, "SAFETY", 1),
    ("inverse.norms", definite, "MAX_DEFECT", 1.5),
    ("inverse.norms", definite, "UNIT_ROUNDOFF", 2.0**-55),
    ("inverse.squared_residual", pivots, "SAFETY", 0.4),
    ("inverse.diagonal", definite, "scales", lambda squares: [0] * len(squares)),
    ("inverse.far_from_dependent", near_rank.NearRank, "_is_far_from_dependent", always_clear),
    ("fixed_point.carried", fixed_point, "BASE", 2**21),
    ("fixed_point.no_overflow", fixed_point, "MAX_PLACES", 1_000),
    ("fixed_point.cut_off", fixed_point, "CUT_ERROR", 0),
    ("fixed_point.cut_off", fixed_point, "_MAX_FLOAT_PLACES", 49),
    ("fixed_point.skipped_pairs", fixed_point, "_skipped", lambda places: places // 5 + 1),
    ("fixed_point.product", fixed_point, "_skipped", lambda places: 0),
    ("fixed_point.combination", fixed_point, "CUT_ERROR", 0),
    ("fixed_point.leverage_correction", scores.Scorer, "_correction", error_less_two),
    ("scores.quadratic_slopes", impurity, "gini_term", doubled(impurity.gini_term)),
    ("scores.twoing_slopes", impurity, "reduced_weight", doubled(impurity.reduced_weight)),
    ("scores.entropy_slope", impurity, "entropy_term", doubled(impurity.entropy_term)),
    ("scores.poisson_slopes", deviance, "poisson_score", doubled(deviance.poisson_score)),
    ("scores.absolute_slopes", impurity, "absolute_error", doubled(impurity.absolute_error)),
    ("scores.score_roundings", impurity, "variance_score", cancelling(impurity.variance_score)),
    ("scores.poisson_roundings", deviance, "poisson_score", cancelling(deviance.poisson_score)),
    ("scores.twoing_roundings", impurity, "reduced_weight", cancelling(impurity.reduced_weight)),
    ("scores.absolute_roundings", impurity, "absolute_error", cancelling(impurity.absolute_error)),
    ("slack.row_weights", layer, "_ratios", cancelling(layer._ratios)),
    ("slack.row_products", layer, "_ratios", cancelling(layer._ratios)),
    ("slack.row_products", slack, "ROW_UNITS", 2),
    ("slack.row_products", slack, "ROW_ROUNDINGS", 7),
    ("slack.centring", impurity, "variance_score", doubled(impurity.variance_score)),
    ("slack.no_overflow", slack, "SQUARES_UNIT", 2.0**57),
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
    ("comparisons.packed_exponents", ties, "EXPONENT_BITS", 10),
    ("comparisons.rests", intervals, "REST_ERROR", 2.0**-52),
    ("comparisons.one_standard_error", cross_validation, "_ROUNDING", 2.0**-54),
    ("comparisons.midpoints", split_table, "_midpoints", lambda a, b: a / 2 + b / 2),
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


def test_the_planted_prediction_bound_holds_with_all_its_terms(monkeypatch):
    monkeypatch.setattr(prediction, "error_bound", prediction_bound())
    assert decide(CLAIMS["prediction.error_bound"], ()).failure is None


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
