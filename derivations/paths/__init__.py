"""Run unchanged Python on symbols, down every path, to prove a claim for all real inputs.

The inputs are ratios of polynomials. Each comparison of them takes one outcome that the earlier
ones allow, and leaves the other for a later run. A claim is a function that raises an exception
where it is false. If it raises on no path, then it holds for all real inputs of those shapes.

Read `numbers`, `path`, `solver` and `search`, in that order.
"""

from derivations.paths.numbers import Symbolic
from derivations.paths.path import assume
from derivations.paths.search import Exploration, explore, prove

__all__ = ["Exploration", "Symbolic", "assume", "explore", "prove"]
