"""The path explorer: true claims hold, false ones fail on an example, and no doubt passes."""

import bisect
import math
import random
import sys
from fractions import Fraction
from itertools import count, pairwise, product

import pytest

from derivations.paths import assume, explore, prove
from derivations.paths.numbers import lifted, pi
from derivations.proof.errors import Failure, Inapplicable, require

pytest.importorskip("z3")

TWO = {"a": (), "b": ()}


def inserted(x):
    """Python's own sort also tells some ties apart, in ways that depend on its version."""
    ordered = []
    for value in x:
        bisect.insort(ordered, value)
    return ordered


def test_sorting_has_a_path_for_each_order():
    assert prove(lambda x: all(a <= b for a, b in pairwise(inserted(x))), x=(4,)) == 24


def test_a_set_has_a_path_for_each_partition():
    """Four things have 15 partitions, which is Bell's number."""
    assert prove(lambda x: len(set(x)) <= 4, x=(4,)) == 15
    assert explore(lambda x: len(set(x)) != 2, {"x": (4,)}).outcome == "fails"


def eliminate(A, b, swaps=True):
    rows, size = [[*row, entry] for row, entry in zip(A, b, strict=True)], len(b)
    for j in range(size):
        pivot = next((i for i in range(j, size) if rows[i][j]), None)
        assume(pivot is not None)
        if swaps:
            rows[j], rows[pivot] = rows[pivot], rows[j]
        rows[j] = [entry / rows[j][j] for entry in rows[j]]
        for i, row in enumerate(rows):
            if i != j and row[j]:
                rows[i] = [u - row[j] * v for u, v in zip(row, rows[j], strict=True)]
    return all(sum(A[i][j] * rows[j][-1] for j in range(size)) == b[i] for i in range(size))


def test_elimination_solves_on_every_pivoting_path():
    assert prove(eliminate, A=(3, 3), b=(3,)) > 20


def test_a_zero_divisor_is_a_path_of_its_own():
    with pytest.raises(Failure, match=r"at A = \[\[0, .*ZeroDivisionError"):
        prove(lambda A, b: eliminate(A, b, swaps=False), A=(2, 2), b=(2,))
    assert explore(lambda a, b: (a - 77) / (a - 77) == 1, TWO).counterexample == {"a": 77, "b": 0}


@pytest.mark.parametrize(
    "claim",
    [
        lambda a, b: a * a + b * b >= a * b,
        lambda a, b: a != b or a**3 == a * b * b,
        lambda a, b: abs(a * b) == abs(a) * abs(b),
        lambda a, b: a * (1 / 3) + b * 0.1 == a / 3 + b / 10,
        lambda a, b: -math.inf < a < math.inf + b and not a < math.nan,
        lambda a, b: (a * a) ** 0.5 == abs(a) and ((a * a + 1) ** 0.5) ** 2 == a * a + 1,
        lambda a, b: a <= 0 or b <= 0 or (6 * a / b).log() == (2 * a).log() - (b / 3).log(),
        lambda a, b: (a.exp() * b.exp()).log() == a + b and 3.14 < pi() < 3.15,
    ],
)
def test_a_true_claim_holds(claim):
    assert explore(claim, TWO).outcome == "holds"


@pytest.mark.parametrize(
    "claim",
    [
        lambda a, b: (a if a > b + Fraction(1, 10**9) else b) == max(a, b),
        lambda a, b: min(a, 10**6) == a,
        lambda a, b: a * a * b != 1234,
        lambda a, b: b == 0 or a / b < 1000 or b > 0,
        lambda a, b: float(a) < 2,
    ],
)
def test_a_false_claim_fails_on_an_example_in_rationals(claim):
    example = explore(claim, TWO).counterexample
    assert {type(value) for value in example.values()} == {Fraction}
    assert not claim(**example)


def swallowing(a, b):
    try:
        float(a)
    except BaseException:
        return


def halving(a, b):
    while a > 1:
        a /= 2


def squaring(a, b):
    for _ in range(8):
        a = a * a + b


def contradictory(a, b):
    assume(a * a + b * b < a * b)


CALLS = count()


@pytest.mark.parametrize(
    ("claim", "reason"),
    [
        (lambda a, b: float(a) < math.inf, "into a float"),
        (swallowing, "into a float"),
        (lambda a, b: a * a != 2, "neither shown nor ruled out"),
        (halving, "comparisons on one path"),
        (squaring, "too large"),
        (contradictory, "no input meets"),
        (lambda a, b: (a > next(CALLS)) in (True, False), "the same each time"),
        (lambda a, b: len({a, lifted(77)}) > 0, "symbols and constants"),
    ],
)
def test_a_doubt_is_no_pass(claim, reason):
    with pytest.raises(Failure, match=f"undecided.*{reason}"):
        prove(claim, **TWO)


def test_too_many_paths_are_no_pass():
    outcomes = [explore(inserted, {"x": (3,)}, most_paths=n).outcome for n in (5, 6)]
    assert outcomes == ["undecided", "holds"]


def test_with_no_solver_a_claim_is_skipped(monkeypatch):
    monkeypatch.setitem(sys.modules, "z3", None)
    with pytest.raises(Inapplicable, match="z3 is not installed"):
        prove(inserted, x=(2,))


@pytest.mark.parametrize("seed", range(12))
def test_no_path_of_a_random_program_is_lost(seed):
    """Every sequence of outcomes that a grid of inputs gives is also walked on symbols."""
    draw = random.Random(seed)
    steps = [(draw.choice("+-*/"), draw.choice(["<", "<=", "=="]), draw.random()) for _ in range(5)]

    def outcomes(a, b):
        values, seen = [a, b, Fraction(1)], []
        for operation, comparison, choice in steps:
            x, y, z = random.Random(choice).sample(values, 3)
            try:
                values.append(eval(f"x {operation} y", {"x": x, "y": y}))
            except ZeroDivisionError:
                return (*seen, "undefined")
            seen.append(eval(f"v {comparison} z", {"v": values[-1], "z": z}))
        return tuple(seen)

    walked = set()
    prove(lambda a, b: walked.add(outcomes(a, b)), **TWO)
    grid = [Fraction(half, 2) for half in range(-5, 6)]
    require({outcomes(*point) for point in product(grid, grid)} <= walked, "a path was lost")
