import math

import numpy as np
from flint import arb, ctx, fmpq

from reference.exact.products import KEPT_BITS, Product


def test_the_logarithm_is_enclosed_tightly_in_any_grouping(effort):
    for seed in range(20 * effort):
        generator, below = np.random.default_rng(seed), 10 ** (seed % 30)
        factors = generator.integers(1, 2 ** (seed % 62 + 1), 200).tolist()
        cut = int(generator.integers(200))
        found = Product().times(factors[:cut], below) * Product().times(factors[cut:], below)
        assert found.significand.bit_length() <= KEPT_BITS + 2
        with ctx.workprec(4 * KEPT_BITS):
            assert found.log().contains(arb(fmpq(math.prod(factors), below**200)).log()), seed
            assert found.log().rad() < 2.0 ** (5 - KEPT_BITS)


def test_a_low_precision_still_encloses():
    product = Product().times([3**200 + 1], 3**200)
    with ctx.workprec(30):
        rough = product.log()
    with ctx.workprec(4 * KEPT_BITS):
        assert rough.contains(arb(fmpq(1, 3**200)).log1p())


def test_the_enclosure_needs_its_count_of_truncations():
    third = Product().times([1], 3)
    with ctx.workprec(4 * KEPT_BITS):
        assert third.log().contains(-arb(3).log())
        assert not Product(third.significand, third.exponent).log().overlaps(-arb(3).log())
