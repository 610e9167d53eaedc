"""The product of any number of positive rationals, enclosed in constant memory."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from flint import arb

KEPT_BITS = 512
"""A float needs 53; the rest is for cancellation in whatever the logarithm is added to."""

_FACTORS_AT_ONCE = 16
"""About where the cost of longer integers overtakes that of Python's loop."""


@dataclass(frozen=True)
class Product:
    """significand·2**exponent, short of the product by under 2**−KEPT_BITS for each truncation.

    It uses no balls, whose working precision all threads share.
    """

    significand: int = 1
    exponent: int = 0
    truncations: int = 0

    def __mul__(self, other: "Product") -> "Product":
        truncations = self.truncations + other.truncations
        joint = Product(self.significand, self.exponent + other.exponent, truncations)
        return joint.times([other.significand], 1)

    def times(self, numerators: Sequence[int], denominator: int) -> "Product":
        """The product with each of the numerators over the denominator."""
        significand, exponent, truncations = self.significand, self.exponent, self.truncations
        for start in range(0, len(numerators), _FACTORS_AT_ONCE):
            factors = numerators[start : start + _FACTORS_AT_ONCE]
            above, below = significand * math.prod(factors), denominator ** len(factors)
            excess = above.bit_length() - below.bit_length() - KEPT_BITS - 1
            significand = above >> excess if excess > 0 else above << -excess
            significand = significand // below if denominator > 1 else significand
            exponent += excess
            truncations += 1
        return Product(significand, exponent, truncations)

    def log(self) -> arb:
        """A ball about the natural logarithm, at the working precision."""
        error = arb(0, (self.truncations, -KEPT_BITS))
        return arb((self.significand, self.exponent)).log() + error
