"""The pieces of the search for a split, each held to enumeration.

A fit reaches most of them only with more levels than can be enumerated often. Called directly,
they take many small problems, among which are the ties and the degenerate cases.
"""

import math
from collections.abc import Sequence
from fractions import Fraction
from itertools import combinations, compress, product
from operator import mul
from random import Random

import numpy as np
from flint import fmpq, fmpz_mat

from derivations.checks.rules import Rule
from derivations.proof.errors import require, require_equal
from reference.exact.integers import Integers
from reference.exact.rational import fraction, rational
from reference.tree.engine.search.nominal import hyperplanes
from reference.tree.engine.search.nominal.cutting_planes import SubsetSearch
from reference.tree.engine.search.nominal.knapsack import Knapsack
from reference.tree.engine.search.ordered import ties

_LEVELS = 7

_SIDES = [(0, *rest) for rest in product((0, 1), repeat=_LEVELS - 1)]
"""Each level's branch, in dictionary order. The first level stays left."""


def turns_list_each_side() -> None:
    """Small entries put many vectors in one plane. The normals are in no such plane."""
    random, generator = Random(0), np.random.default_rng(0)
    shapes = [
        (2, 3, 1),
        (3, 3, 2**40),
        (5, 3, 1),
        *[(3, 3, 1), (3, 20, 1), (4, 2, 1), (4, 3, 1)] * 4,
    ]
    for dimensions, top, scale in shapes:
        vectors = generator.integers(top, size=(_LEVELS + 3, dimensions))
        vectors = np.vstack([np.eye(dimensions, dtype=int), vectors[vectors.any(axis=1)]])
        vectors = generator.permutation(vectors) * scale
        marks, listed = 2 ** np.arange(len(vectors)), set[int]()
        for turns in hyperplanes.turns(vectors):
            sums = turns.sums(marks)
            listed |= {*sums.ravel().tolist()}
            subsets = turns.subsets(*np.indices(sums.shape).reshape(3, -1))
            require(
                (subsets @ marks == sums.ravel()).all(), "the sums are not those of the subsets"
            )
        for side in {
            *(marks @ (vectors @ generator.normal(size=(dimensions, 3_000)) > 0)).tolist()
        }:
            found = side in listed or marks.sum() - side in listed or side in (0, marks.sum())
            require(found, f"the subset {side:b} of {vectors.tolist()} is not listed")
        _require_pivots_on_every_side(vectors)

    for bits in (20, 27, 60):
        below = [2**bits + random.randrange(4) for _ in range(8)]
        above = [value + random.randrange(3) for value in below]
        keys = hyperplanes.ratio_keys(np.array(above), np.array(below)).tolist()
        ratios = [*map(Fraction, above, below)]
        ranks = ([sorted({*each}).index(one) for one in each] for each in (keys, ratios))
        require_equal(f"the order of ratios of {bits} bits", *ranks)


def knapsack_is_best() -> None:
    random = Random(1)
    for _ in range(2_000):
        knapsack, allowed = _limits(random)
        values = [random.randint(-4, 6) for _ in range(_LEVELS)]
        best = max(allowed, key=lambda side: sum(map(mul, side, values)), default=None)
        masks = knapsack.best(values, first=True), knapsack.best(values)
        first, some = (mask and tuple(map(int, f"{mask:0{_LEVELS}b}")) for mask in masks)
        require_equal(f"the first best of {values} in {knapsack}", first, best)
        if best and some:
            equal = some in allowed and sum(map(mul, some, values)) == sum(map(mul, best, values))
            require(equal, f"{some} is not a best of {values} in {knapsack}")


def cutting_planes_find_the_best(rule: Rule) -> None:
    def gain(*children: Sequence[int | fmpq]) -> fmpq:
        counts = [[fraction(fmpq(count)) for count in child] for child in children]
        return rational(rule.gain([(sum(child), *child) for child in counts]))

    random = Random(2)
    for n_classes in [2] * 30 + [3] * 6:
        knapsack, allowed = _limits(random)
        most = random.choice([2, 4])
        points = [[random.randint(k == 0, most) for k in range(n_classes)] for _ in range(_LEVELS)]
        if random.random() < 0.3:  # nearly in proportion, so that a rough direction cuts nothing
            points = [
                [2**40 * count + entry for entry in point]
                for count, point in zip(knapsack.counts, points, strict=True)
            ]
        elif random.random() < 0.5:  # pure levels, so that the best sums lie on the box itself
            points = [
                [point[0] * (k == at % n_classes) for k in range(n_classes)]
                for at, point in enumerate(points)
            ]
        points[random.randrange(n_classes, _LEVELS)] = points[1]

        def of_side(side: tuple[int, ...], points: list[list[int]] = points) -> fmpq:
            children = compress(points, [1 - branch for branch in side]), compress(points, side)
            return gain(*([*map(sum, zip(*child, strict=True))] for child in children))

        found, best = (
            SubsetSearch(points, gain, knapsack).best(),
            max(allowed, key=of_side, default=None),
        )
        require_equal(f"the best of {points} in {knapsack}", found and tuple(found), best)


def exponents_factorise() -> None:
    primes, words = ties._packed_exponents()
    per_word, size = -(-len(primes) // len(words)), 2**ties.EXPONENT_BITS
    for number in range(1, ties.SMALL_WEIGHT + 1):
        own = words[: ties._words_for(number), number].tolist()
        exponents = (word // size**field % size for word in own for field in range(per_word))
        found = math.prod(map(pow, primes.tolist(), exponents))
        require_equal("the product of the prime powers", found, number)


def _require_pivots_on_every_side(vectors: Integers) -> None:
    """A subset is met about many pivots, which would hide a fault in the turns about some."""
    starts = (start for turns in hyperplanes.turns(vectors) for start in turns.start)
    choices = combinations(range(len(vectors)), vectors.shape[1] - 2)
    for pivots, start in zip(map(list, choices), starts, strict=True):
        if fmpz_mat(vectors[pivots].tolist()).rank() == len(pivots):
            ways = len({*map(tuple, start[:, pivots].tolist())})
            require_equal(f"the ways to place the pivots {pivots}", ways, 2 ** len(pivots))


def _limits(random: Random) -> tuple[Knapsack, list[tuple[int, ...]]]:
    """Seeded limits on both branches, and the splits that keep them."""
    counts = [random.randint(1, 6) for _ in range(_LEVELS)]
    share = random.choice([0.3, 0.3, 1])
    marked, least = (
        [random.random() < share for _ in counts],
        random.randint(1, sum(counts) // 2 + 1),
    )
    allowed = [
        side
        for side in _SIDES
        if least <= sum(compress(counts, side)) <= sum(counts) - least
        and 0 < sum(compress(marked, side)) < sum(marked)
    ]
    return Knapsack(counts, marked, least), allowed
