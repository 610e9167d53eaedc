"""Small tables that send a fit down each route of the fast search, and the judge of its trees.

The judge knows nothing of those routes. A set of rows is the weight that it has at each different
target, which serves every criterion. Each candidate split is listed and scored from those weights.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cache
from random import Random
from typing import NamedTuple, TypeAlias

from derivations.checks.enumeration import Sums, groupings, intervals
from derivations.proof.errors import require
from reference.tree import Tree, fit_classification_tree, fit_regression_tree

Number: TypeAlias = int | float | Fraction
Gain: TypeAlias = Callable[[Sequence[Fraction], Sums, Sums], Fraction | None]
"""From the different targets and each child's weight at each, to a gain or None if it is barred.

Gains need only be in proportion to W·Δi among splits of the same rows.
"""


@dataclass(frozen=True)
class Case:
    """A table, and the options under which it is grown. Gaps go to the best side."""

    X: Sequence[Sequence[Number | None]]
    y: Sequence[Number]
    weights: Sequence[Number] | None = None
    max_depth: int | None = None
    nominal: Sequence[int] = field(default_factory=tuple)

    def fit(self, criterion: str, classifies: bool) -> Tree:
        grow: Callable[..., Tree] = fit_classification_tree if classifies else fit_regression_tree
        options = {"max_depth": self.max_depth, "nominal": self.nominal, "missing": "best_side"}
        return grow(self.X, self.y, criterion=criterion, weights=self.weights, **options)


class _Candidate(NamedTuple):
    gain: Fraction
    feature: int
    left: Sums
    """The left child's number of rows, and its weight at each target."""


def judge(case: Case, tree: Tree, gain: Gain) -> None:
    """Require each split to be the first best candidate, and each impure leaf to have none."""
    rows_of = defaultdict(list)
    for row, index in enumerate(tree.apply(case.X).tolist()):
        rows_of[index].append(row)
    for node in reversed(tree.nodes):
        rows = rows_of[node.index]
        rows += [row for child in node.children for row in rows_of[child]]
        targets = sorted({case.y[row] for row in rows})
        if len(targets) == 1 or node.depth == case.max_depth:
            require(node.is_leaf, f"node {node.index} should be a leaf")
            continue
        candidates = list(_candidates(case, rows, targets, gain))
        best = max(candidates, key=lambda candidate: candidate.gain, default=None)
        require(node.is_leaf == (best is None), f"node {node.index} has {len(candidates)} splits")
        if best is None:
            continue
        chosen = node.feature, _sums(case, rows_of[node.children[0]], targets)
        right = [c[1:] for c in candidates if c.feature in case.nominal and c.gain == best.gain]
        require(
            chosen in (right if best.feature in case.nominal else [best[1:]]),
            f"node {node.index} sends {chosen[1][0]} rows left by feature {node.feature}, but the "
            f"first best split sends {best.left[0]} by feature {best.feature}",
        )


def _candidates(
    case: Case, rows: Sequence[int], targets: Sequence[Number], gain: Gain
) -> Iterator[_Candidate]:
    """The allowed splits. Those of ordered features come in the order that breaks ties."""
    exact_targets = [Fraction(target) for target in targets]
    gain_of = cache(lambda left, right: gain(exact_targets, left[1:], right[1:]))
    for feature in range(len(case.X[0])):
        having = defaultdict(list)
        for row in rows:
            having[case.X[row][feature]].append(row)
        values = sorted(value for value in having if value is not None)
        parts = [_sums(case, having[value], targets) for value in values]
        gaps = [_sums(case, having[None], targets)] if None in having else []
        splits = [*(groupings if feature in case.nominal else intervals)([*parts, *gaps], 2)]
        if gaps and feature not in case.nominal:  # each cut with the gaps left comes second
            for place, split in enumerate([*intervals([*gaps, *parts], 2)][1:]):
                splits.insert(2 * place + 1, split)
        for left, right in splits:
            if (value := gain_of(left, right)) is not None:
                yield _Candidate(value, feature, left)


def _sums(case: Case, rows: Sequence[int], targets: Sequence[Number]) -> Sums:
    weights: dict[Number, int | Fraction] = dict.fromkeys(targets, 0)
    for row in rows:
        weights[case.y[row]] += Fraction(case.weights[row]) if case.weights else 1
    return len(rows), *weights.values()


def near_ties() -> Iterator[Case]:
    """Mirrored rows tie two cuts. One weight, off by 2⁻ᵏ, decides between them."""
    random = Random(0)
    for k in range(44, 68, 2):
        half = [(random.randint(1, 3), Fraction(random.random())) for _ in range(3)]
        y, weights = map(list, zip(*half, *reversed(half), strict=True))
        weights[random.randrange(6)] += Fraction(random.choice([-1, 1]), 2**k)
        yield Case([[x] for x in range(6)], y, weights, max_depth=1)
    for row in (0, 5):  # whole weights keep gains a least distance apart, but here a tiny one
        weights = [2**40 - 1, 2**30, 2**20, 2**20, 2**30, 2**40 - 1]
        weights[row] += 1
        yield Case([[x] for x in range(6)], [1, 1, 2, 2, 1, 1], weights, max_depth=1)


def exact_ties() -> Iterator[Case]:
    """Few targets and whole weights, where different splits often gain the same."""
    random = Random(1)
    for weighted in (False, False, True):
        X = [[random.randrange(9) for _ in range(3)] for _ in range(16)]
        weights = random.choices([1, 2, 40], k=16) if weighted else None
        yield Case(X, random.choices([0, 1, 3], k=16), weights)


def far_magnitudes() -> Iterator[Case]:
    """Rows so light, or targets so small, that 60 bits do not see them."""
    random = Random(2)
    X = [[random.random() for _ in range(2)] for _ in range(10)]
    yield Case(X, random.choices([0, 1, 2], k=10), random.choices([1.0, 1e-25, 3e-50], k=10))
    yield Case(X, [1e25, *random.choices([0.0, 1e-9, 3e-9], k=9)])


def many_classes() -> Iterator[Case]:
    """More classes than get an array each, with equal weights and with very unequal ones."""
    random = Random(3)
    X = [[random.random(), random.randrange(6)] for _ in range(20)]
    y = [*range(14), *random.choices(range(4), k=6)]
    yield Case(X, y, max_depth=4)
    yield Case(X, y, random.choices([1.0, 0.3, 1e-10], k=20), max_depth=3)
    # The heavy row must take one of two others along. Squares too small for 60 bits decide which.
    rows = [[1, 1], [0, 2], [2, 0], *[[2, 2]] * 12]
    yield Case(rows, [0, 1, 2, *range(2, 14)], [1, 3e-12, 2e-12, 1e-10, *[1e-13] * 11], max_depth=1)
    # Floats see only the heavy row. Gini parts it from one class, and entropy from twelve others.
    rows = [[1, 1], [0, 1], *[[1, 0]] * 12]
    yield Case(rows, range(14), [1, 1e-24, *[1e-25] * 12], max_depth=1)


def few_values() -> Iterator[Case]:
    """Enough cells to be counted. Most rows soon reach a leaf, and then the rest are sorted."""
    random = Random(4)
    kinds = [[random.randrange(2 + column % 3) for column in range(40)] for _ in range(6)]
    chosen = [*[0] * 250, *[1] * 220, *random.choices(range(2, 6), k=40)]
    y = [kind + 1 if kind < 2 else random.randint(1, 3) for kind in chosen]
    yield Case([kinds[kind] for kind in chosen], y)


def gaps_and_levels() -> Iterator[Case]:
    """Gaps that belong left, right or alone, in ordered features and a nominal one."""
    random = Random(5)
    for _ in range(3):
        X = [[random.choice([0, 1, 2, 3, None]) for _ in range(3)] for _ in range(14)]
        yield Case(X, random.choices([0, 1, 4], k=14), nominal=[2])
    # Two cuts make halves. The lower one wins, though it sends the gap left.
    yield Case([[0], [1], [2], [None]], [0, 1, 2, 3], max_depth=1)
    # In one node every subset of the levels ties. The next node has only one best subset.
    X = [[side, level] for side in (0, 0, 1) for level in range(8)]
    yield Case(X, [*[0] * 8, *[1] * 8, 9, *[8] * 7], max_depth=2, nominal=[1])


def judge_all(cases: Callable[[], Iterator[Case]], gains: Mapping[str, Gain]) -> None:
    """Grow each case by each criterion, and judge the tree."""
    for criterion, gain in gains.items():
        for case in cases():
            judge(case, case.fit(criterion, criterion in ("gini", "twoing", "entropy")), gain)
