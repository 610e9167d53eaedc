"""The best allowed subset of nominal levels, where the best of all subsets is not allowed.

Each level is a point with no negative coordinate, and a branch is the sum of its levels' points.
The gain is convex in that sum. So if a polytope contains every allowed sum, no allowed split gains
more than the polytope's best vertex. The search starts from a box, and cuts off the best vertex by
a plane that a knapsack places, until the best vertex is itself an allowed sum (Kelley's method).

Every cut is valid whatever its direction, so the rounding of a direction decides nothing.
"""

import heapq
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import reduce
from itertools import compress, count, product
from math import gcd
from operator import mul, or_
from typing import TypeAlias

from flint import fmpq

from reference.exact.balls import refine, working_precision
from reference.exact.integers import common_multiples
from reference.exact.logarithms import Exact, ball
from reference.tree.engine.search.nominal.knapsack import Knapsack

MAX_COORDINATES = 5
"""Each one more takes about ten times as long, and five can take seconds."""

_FIRST_BITS = 24
"""Of a cut's direction. More are taken when so few fail to cut off the vertex."""

Point: TypeAlias = tuple[fmpq, ...]

_Vertex: TypeAlias = tuple[int, ...]
"""A point's numerators and then their least common denominator. Integers hash far faster."""

_Excess: TypeAlias = tuple[_Vertex, int, int]
"""A vertex, the planes that it lies on, and how far it is past a new one, times its denominator."""


class _Polytope:
    """The points x with normal·x ≤ height for every plane so far, known by its vertices."""

    def __init__(self, sides: Sequence[int]) -> None:
        """It starts as a box with these sides, and a corner at the origin."""
        axes = range(len(sides))
        self.normals = [[sign * (j == k) for j in axes] for k in axes for sign in (-1, 1)]
        self.vertices: dict[_Vertex, int] = {}
        """Each vertex, with a bit for each plane that it lies on."""
        for ends in product((0, 1), repeat=len(sides)):
            corner = (*map(mul, ends, sides), 1)  # corners meet where a side is zero
            self.vertices[corner] = self.vertices.get(corner, 0) | sum(
                1 << 2 * k + ends[k] for k in axes
            )

    def cut(self, normal: list[int], height: int) -> list[_Vertex]:
        """Add a plane, and return the new vertices: those where it crosses an edge."""
        plane, bit = (*normal, -height), 1 << len(self.normals)
        excess = [(x, planes, sum(map(mul, x, plane))) for x, planes in self.vertices.items()]
        beyond = [entry for entry in excess if entry[2] > 0]

        def sharing(entries: list[_Excess], planes: int) -> list[_Excess]:
            """The vertices that lie on enough of these planes to share an edge."""
            return [one for one in entries if (one[1] & planes).bit_count() >= len(normal) - 1]

        around = sharing(excess, reduce(or_, (planes for _, planes, _ in beyond), 0))
        made: dict[_Vertex, int] = {}
        for x, planes, above in beyond:
            del self.vertices[x]
            near = sharing(around, planes)
            for y, others, below in near:
                # Two vertices share an edge when no third lies on all the planes that both do.
                shared = planes & others
                if below < 0 and sum(p & shared == shared for _, p, _ in near) == 2:
                    crossing = [above * b - below * a for a, b in zip(x, y, strict=True)]
                    common = gcd(*crossing)
                    made[tuple(part // common for part in crossing)] = shared | bit
        self.normals.append(normal)
        self.vertices |= {x: planes | bit for x, planes, above in excess if above == 0} | made
        return list(made)

    def outward(self, vertex: _Vertex) -> list[int]:
        """A direction in which this vertex alone lies farthest."""
        planes = (n for k, n in enumerate(self.normals) if self.vertices[vertex] >> k & 1)
        return [*map(sum, zip(*planes, strict=True))]


@dataclass
class SubsetSearch:
    """`gain` takes the sums of both branches. `knapsack` knows which right sides are allowed."""

    points: Sequence[Sequence[int]]
    gain: Callable[[Point, Point], Exact]
    knapsack: Knapsack
    allowed: dict[_Vertex, Exact] = field(default_factory=dict)
    """The sums of the allowed right sides found so far, with their gains."""

    def __post_init__(self) -> None:
        self.total: list[int] = [*map(sum, zip(*self.points, strict=True))]
        self.polytope = _Polytope(self.total)

    def best(self) -> list[bool]:
        """Which levels go right in the first best allowed split. It is empty if there is none."""
        total = self.total
        if not self.knapsack.best(self.knapsack.counts):
            return []
        # Only sums in proportion to the total gain nothing. These cuts find any that are not.
        for k, sign in product(range(1, len(total)), (-1, 1)):
            normal = [sign * (total[k] * (j == 0) - total[0] * (j == k)) for j in range(len(total))]
            self._cut(normal)
        directions = [[0] * len(total)]
        if any(self.allowed.values()):
            directions = [*map(self.polytope.outward, self._best_vertices())]
        return min(self._farthest(direction, first=True) for direction in directions)

    def _best_vertices(self) -> list[_Vertex]:
        """Cut until no vertex reaches the best gain but allowed sums, and return those."""
        queue: list[tuple[fmpq, int, _Vertex, Exact]] = []
        serial, top, bits = count(), max(self.allowed.values()), _FIRST_BITS

        def enqueue(vertices: Iterable[_Vertex]) -> None:
            for x in vertices:
                if (gain := self._gain(_point(x))) >= top:
                    heapq.heappush(queue, (-_rounded(gain, _FIRST_BITS), next(serial), x, gain))

        def stands(x: _Vertex, gain: Exact) -> bool:
            return x in self.polytope.vertices and x not in self.allowed and gain >= top

        enqueue(self.polytope.vertices)
        while queue:
            *_, x, gain = heapq.heappop(queue)
            while stands(x, gain):
                # The gain lies above its tangent at x. So a cut along the gradient either removes
                # x or finds an allowed sum that is as good, unless the gradient is too rough.
                made = self._cut(self._gradient(_point(x), gain, bits))
                top = max(top, next(reversed(self.allowed.values())))
                enqueue(made)
                bits *= 2 if stands(x, gain) else 1
        return [x for x, gain in self.allowed.items() if gain == top]

    def _cut(self, normal: list[int]) -> list[_Vertex]:
        """Cut the polytope back to the allowed sum that lies farthest in this direction."""
        side = compress(self.points, self._farthest(normal))
        sums = [*map(sum, zip(*side, strict=True))]
        if (x := (*sums, 1)) not in self.allowed:
            self.allowed[x] = self._gain(_point(x))
        return self.polytope.cut(normal, sum(map(mul, sums, normal)))

    def _farthest(self, direction: Sequence[int], first: bool = False) -> list[bool]:
        return self.knapsack.best([sum(map(mul, p, direction)) for p in self.points], first)

    def _gain(self, x: Point) -> Exact:
        rest = tuple(whole - part for whole, part in zip(self.total, x, strict=True))
        return self.gain(rest, x) if any(x) and any(rest) else fmpq(0)

    def _gradient(self, x: Point, gain: Exact, bits: int) -> list[int]:
        """The gain's slopes at x, from a small step into the box, as integers in proportion."""
        slopes = []
        for k, whole in enumerate(self.total):
            step = fmpq(1 if 2 * x[k] < whole else -1, 2**bits)
            moved = (*x[:k], x[k] + step, *x[k + 1 :])
            slopes.append(_rounded((self._gain(moved) - gain) / step, bits))
        return [*map(int, common_multiples(slopes))]


def _point(vertex: _Vertex) -> Point:
    return tuple(fmpq(part, vertex[-1]) for part in vertex[:-1])


def _rounded(value: Exact, bits: int) -> fmpq:
    """A short rational that agrees with the value to so many bits."""

    def attempt() -> fmpq | None:
        enclosure = ball(value)
        if enclosure.rel_accuracy_bits() < bits:
            return None if value else fmpq(0)
        with working_precision(bits):
            return (+enclosure).mid().fmpq()

    return refine(attempt)
