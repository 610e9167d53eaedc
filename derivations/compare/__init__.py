"""Check a formula of your own against a derived result.

>>> print(compare("ml_variance", lambda rss, n: rss / (n + 1)).outcome)
different
"""

from derivations.compare.comparison import assert_equal, compare
from derivations.compare.results import RESULTS
from derivations.compare.verdict import Comparison

__all__ = ["RESULTS", "Comparison", "assert_equal", "compare"]
