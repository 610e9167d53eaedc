"""Tables whose best split is not one cut: many nominal levels, or more than two branches.

The judge deals the levels to the branches in every way. Deals that give the branches the same sums
gain the same, so it keeps only the first of those. That lets it follow twenty levels or more.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import combinations
from operator import add
from random import Random
from typing import TypeAlias

from derivations.checks.enumeration import Sums, added
from derivations.proof.errors import require, require_equal
from reference.tree import Tree, fit_classification_tree, fit_regression_tree

Gain: TypeAlias = Callable[..., Fraction | None]
"""From the different targets and each child's weight at each, to a gain or None if it is barred."""

Deal: TypeAlias = tuple[int, ...]
"""The branch of each level, or of each value in rising order."""

_FOR_CLASSES = ("gini", "twoing", "entropy")


@dataclass(frozen=True)
class Case:
    """One feature, whose values 0, 1, … each have rows with the given targets."""

    criterion: str
    targets_by_value: Sequence[Sequence[int]]
    nominal: bool = True
    branches: int = 2
    least_rows: int = 1
    weight_by_target: Callable[[int], int] = lambda target: 1

    def fit(self) -> Tree:
        X = [[value] for value, targets in enumerate(self.targets_by_value) for _ in targets]
        y = [target for targets in self.targets_by_value for target in targets]
        grow: Callable[..., Tree] = fit_regression_tree
        if self.criterion in _FOR_CLASSES:
            grow = fit_classification_tree
        return grow(
            X,
            y,
            criterion=self.criterion,
            weights=[*map(self.weight_by_target, y)],
            max_depth=1,
            min_samples_leaf=self.least_rows,
            branches=self.branches,
            nominal=[0] * self.nominal,
        )


def judge_all(cases: Callable[[], Iterator[Case]], gains: dict[str, Gain]) -> None:
    """Require the root's split to be the first best one, fewest branches first."""
    for number, case in enumerate(cases(), 1):
        tree, best = case.fit(), _first_best(case, gains[case.criterion])
        which = f"table {number}, under {case.criterion}"
        require((best is None) == (tree.n_leaves == 1), f"{which}: the best split is {best}")
        if best is not None:
            leaves = tree.apply([[value] for value in range(len(best))])
            require_equal(f"{which}: the deal to the branches", (*(leaves - 1).tolist(),), best)


def _first_best(case: Case, gain: Gain) -> Deal | None:
    targets = sorted({target for targets in case.targets_by_value for target in targets})
    parts = [
        (len(rows), *(rows.count(y) * case.weight_by_target(y) for y in targets))
        for rows in case.targets_by_value
    ]
    scored = [
        (value, deal)
        for width in range(2, case.branches + 1)
        for children, deal in (_subsets if case.nominal else _cuts)(parts, width).items()
        if min(child[0] for child in children) >= case.least_rows
        and (value := gain(targets, *(child[1:] for child in children))) is not None
    ]
    return max(scored, key=lambda pair: pair[0])[1] if scored else None


def _subsets(parts: Sequence[Sums], width: int) -> dict[tuple[Sums, ...], Deal]:
    """The first deal that gives each list of children's sums, in dictionary order."""
    found: dict[tuple[Sums, ...], Deal] = {(): ()}
    for part in parts:
        before, found = found, {}
        for children, deal in before.items():
            for at, child in enumerate(children):
                joined = (*children[:at], tuple(map(add, child, part)), *children[at + 1 :])
                found.setdefault(joined, (*deal, at))
            if len(children) < width:
                found.setdefault((*children, part), (*deal, len(children)))
    return {children: deal for children, deal in found.items() if len(children) == width}


def _cuts(parts: Sequence[Sums], width: int) -> dict[tuple[Sums, ...], Deal]:
    """The same for intervals, lowest cuts first."""
    size = len(parts)
    between = {(a, b): added(parts[a:b]) for a, b in combinations(range(size + 1), 2)}
    return {
        tuple(between[ends] for ends in zip((0, *cuts), (*cuts, size), strict=True)): tuple(
            sum(cut <= place for cut in cuts) for place in range(size)
        )
        for cuts in combinations(range(1, size), width - 1)
    }


def _levels(random: Random, n_levels: int, targets: Sequence[int], most: int) -> list[list[int]]:
    return [random.choices(targets, k=random.randint(1, most)) for _ in range(n_levels)]


def ordered_by_means() -> Iterator[Case]:
    """A level with many rows and a low mean is where ordering by sums would go wrong."""
    random = Random(0)
    for criterion in ("squared_error", "poisson", "gini", "entropy"):
        targets = [0, 1] if criterion in _FOR_CLASSES else [0, 5]
        yield Case(criterion, [*_levels(random, 11, targets, 2), [0] * 9 + targets[1:] * 3])
        yield Case(criterion, [targets] * 12)


def many_classes() -> Iterator[Case]:
    """Sides of hyperplanes; every subset, where those are fewer; and twoing's own orderings."""
    random = Random(1)
    shapes = [[0, 0, 1], [0, 1, 1], [1, 2], [0, 2], [0, 1, 2], [1, 1, 2], [0], [1], [2], [2, 2, 0]]
    for criterion in ("gini", "gini", "twoing", "entropy"):
        yield Case(criterion, random.sample([*shapes, random.choice(shapes)], 11))
    pairs = [[*pair] for pair in combinations(range(4), 2)]
    for criterion in ("gini", "twoing"):
        levels = random.sample([*pairs, [0], [1], [2], [3], [0, 1, 2], [1, 1, 3]], 12)
        yield Case(criterion, levels, weight_by_target=lambda y: 2**62 + y)
    yield Case("gini", [[0, 1], [2], [3], [1, 2], [3], [3], [0, 1], [2], [2], [1, 2], [0, 3, 3]])
    for criterion in ("gini", "twoing"):
        yield Case(criterion, [[0, 1, 2]] * 11)


def barred_optimum() -> Iterator[Case]:
    """The best of all subsets leaves a branch too few rows, or no positive count."""
    random = Random(2)
    for criterion in ("squared_error", "squared_error", "poisson", "gini", "entropy"):
        targets = [0, 1] if criterion in _FOR_CLASSES else [0, 1, 1, 2]
        levels = _levels(random, 16, targets, 2)
        levels.insert(random.randrange(16), [1] * 3 if criterion in _FOR_CLASSES else [40])
        yield Case(criterion, levels, least_rows=sum(map(len, levels)) // 2)
    yield Case("poisson", random.sample([[0], [0, 0], [0]] * 5 + [[1, 0], [3], [0, 0, 3]], 18))
    for criterion in ("gini", "twoing"):
        levels = [*_levels(random, 20, [0, 0, 0, 0, 0, 1, 2], 2), [2, 2]]
        yield Case(criterion, levels, least_rows=sum(map(len, levels)) // 2)
    yield Case("twoing", [[0, 1]] * 17 + [[2], [3], [4, 5], [5]], least_rows=12)
    yield Case("squared_error", [[0, 1]] * 17, least_rows=6)
    yield Case("squared_error", [[0, 1], [1, 1]] * 8 + [[0, 0]], least_rows=17)
    yield Case("gini", [[0, 0, 1], [0, 1, 0], [0, 0]] * 4 + [[1, 1]], least_rows=9)


def pairs_of_medians() -> Iterator[Case]:
    """Under the absolute error no ordering helps, and these have too many subsets to list."""
    random = Random(6)
    for barred in (False, True) * 4:
        kinds = _levels(random, 4, [0, 1, 3, 4, 8, 9, 20], 3)
        levels = [[2, 5], *random.choices(kinds, k=12)]
        least_rows = sum(map(len, levels)) // 2 if barred else 1
        yield Case("absolute_error", levels, True, 2, least_rows, lambda y: 1 + y % 3)


def levels_in_three_branches() -> Iterator[Case]:
    """Intervals of the levels in order of means, and every grouping where those will not do."""
    random = Random(3)
    for criterion, targets in [("squared_error", [0, 3]), ("gini", [0, 1]), ("gini", [0, 1, 2])]:
        yield Case(criterion, _levels(random, 8, targets, 2), branches=3)
    yield Case("squared_error", [*_levels(random, 7, [0, 1], 2), [9]], branches=3, least_rows=3)
    yield Case("squared_error", [[0, 3]] * 8, branches=3)
    yield Case("gini", [[1], [1], [0], [1], [1], [1]], branches=4)
    yield Case("gini", [[0, 1, 2]] * 8, least_rows=6)
    yield Case("gini", [[0]] * 4 + [[1, 2]] + [[0]] * 3, branches=3, least_rows=3)
    yield Case("gini", [[1], [1], [0], [1], [2], [1], [1]], branches=3, least_rows=2)
    yield Case("squared_error", [[0, 3]] * 8, branches=3, least_rows=9)
    yield Case("gini", [[0], [0], [0], [0, 1], [0], [0], [0]], branches=3)


def seeded_mixtures() -> Iterator[Case]:
    """Few kinds of level, so that many deals tie, under seeded criteria, limits and weights."""
    random = Random(5)
    for _ in range(36):
        criterion = random.choice(["squared_error", "poisson", "absolute_error", *_FOR_CLASSES])
        branches = random.choice([2, 3]) if criterion in ("squared_error", "gini") else 2
        kinds = [[1], *_levels(random, 3, [0, 1, 2][: random.randint(2, 3)], 3)]
        size = 8 if branches == 3 or criterion == "absolute_error" else random.choice([11, 16])
        levels = [[0, 1], *random.choices(kinds, k=size - 1)]
        least_rows = random.choice([1, sum(map(len, levels)) // branches - 1])
        weights = random.choice([[1, 1, 1], [3, 1, 2], [2**55 + 1, 2**55, 1]])
        yield Case(criterion, levels, True, branches, least_rows, weights.__getitem__)


def long_multiway() -> Iterator[Case]:
    """Too many values to try every set of cuts. Beside an outlier, floats see no other target."""
    random = Random(4)
    values = _levels(random, 36, [0, 1, 3], 1)
    yield Case("squared_error", values, nominal=False, branches=3, least_rows=4)
    yield Case("squared_error", [*values, [10**25]], nominal=False, branches=3)
    yield Case("squared_error", [[9], [9], [8], [9], *values[:19], [10**25]], False, 4)
    yield Case("squared_error", [[0]] * 20 + [[1]] * 18 + [[10**25]], False, 4, least_rows=2)
    yield Case("squared_error", [[0]] * 36 + [[10**25]], nominal=False, branches=3)
    offset = [[10**30 + y] for (y,) in values]
    yield Case("squared_error", [*offset, [10**60]], nominal=False, branches=3)
    for at, branches, size in [(0, 3, 36), (21, 4, 22), (19, 4, 22)]:
        beside = [*values[:at], [-(10**25)], *values[at:size]]
        yield Case("squared_error", beside, False, branches, weight_by_target=lambda y: 1 + y % 3)
    yield Case("gini", _levels(random, 17, [0, 1], 1), nominal=False, branches=4)
    yield Case("squared_error", [[0]] * 6 + [[1, 2]] * 6 + [[2, 2, 1]] * 6, False, 4)
    yield Case("gini", [[0]] * 20 + [[1]] * 16, nominal=False, branches=3)
    # Mirrored rows tie two splits, or would but for a 1 in the weights. Floats may rank them amiss.
    for seed, extra in [(0, 0), (12, 0), (13, 1), (23, 1)]:
        random = Random(seed)
        half = _levels(random, 9, [0, 1, 2], 1)
        outer, middle = (random.randrange(2**53, 2**54) for _ in range(2))
        values = half + [[2 - y] for (y,) in reversed(half)]
        weight = [outer, middle, outer + extra].__getitem__
        yield Case("squared_error", values, nominal=False, branches=4, weight_by_target=weight)
