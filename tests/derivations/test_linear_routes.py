"""The checks of the linear engine's routes catch faults planted inside the engine."""

import math

import pytest

from derivations import least_squares_engine, ridge
from derivations.checks.datasets import built_in
from derivations.proof.claims import decide
from reference.exact import definite, digit_products, digits, reals
from reference.formulas import least_squares
from reference.linear.engine import blocks, equations, near_rank, prediction

PART_BITS, FLOAT_INVERSE = prediction.part_bits, definite.float_inverse


def without_its_error(scaled):
    return definite.FloatInverse(FLOAT_INVERSE(scaled).entries * 1e-9, 0, 0)


FAULTS = {
    "the carry is dropped": (
        ("long_table", digits, "carry"),
        lambda sums: (sums * 0, sums & (digits.BASE - 1)),
    ),
    "blocks are twice as long": (("long_table", blocks, "BLOCK_ROWS"), 2 * digits.BLOCK_ROWS),
    "weights are left out": (("weighted_table", digits, "multiply"), lambda a, b, out: out.fill(1)),
    "pairs of places are skipped": (
        ("many_columns", digit_products, "combinations"),
        lambda *_: [],
    ),
    "refinement is trusted": (("many_columns", definite, "float_inverse"), without_its_error),
    "the solution is not the shortest": (
        ("more_columns_than_rows", least_squares, "least_norm"),
        lambda A, b, solve: A.T @ b,
    ),
    "every cell is taken to fit": (("far_off_magnitudes", digits, "_is_whole"), lambda *_: True),
    "levels have no means": (
        ("many_levels", equations.Equations, "_means"),
        lambda self, bits: self.border * reals.lift(0, bits),
    ),
    "rounding is ignored": (
        ("dependent_but_for_rounding", near_rank.NearRank, "_is_clear"),
        lambda *_, **__: True,
    ),
    "the prediction's bound lacks its roundings": (
        ("rounding_midpoints", prediction, "error_bound"),
        lambda neglected, *_: 2 * math.ldexp(neglected, digits.DIGIT_BITS),
    ),
    "the prediction's parts are two bits wider": (
        ("largest_products", prediction, "part_bits"),
        lambda size: PART_BITS(size) + 2,
    ),
    "the ridge is doubled": (("fit", least_squares, "penalised"), lambda a, b: a + 2 * b),
}


@pytest.mark.parametrize(("place", "fault"), FAULTS.values(), ids=FAULTS)
def test_a_fault_is_caught(monkeypatch, place, fault):
    name, owner, attribute = place
    claims = [*least_squares_engine.page.claims, *ridge.page.claims]
    (claim,) = (claim for claim in claims if claim.name.endswith(f".{name}"))
    monkeypatch.setattr(owner, attribute, fault)
    verdict = decide(claim, built_in()[:1])
    assert verdict.outcome == "fails"
    assert "Error" not in verdict.failure.replace("InputError", ""), "a crash shows nothing"
