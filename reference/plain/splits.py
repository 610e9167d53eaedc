"""The best split of a node: try every split, and keep the one of greatest gain.

A split asks about one feature, and sends each row left or right. A feature that holds numbers is
compared with a threshold. A nominal feature has its levels parted into two groups.

A node t has a weight W and an impurity i(t), which says how mixed its targets are. A split into
children of weights W_l and W_r gains

    W·Δi = W·i(t) − W_l·i(t_l) − W_r·i(t_r).

Of splits with equal gains, the first that is tried wins. The features are tried in order. Within a
feature, the thresholds rise, and the groupings of levels come in dictionary order.

>>> from reference.plain.tree_problem import Settings, make_problem
>>> problem = make_problem([[1], [2], [3]], [0, 0, 3], Settings("squared_error"))
>>> best = best_split(problem, problem.rows)
>>> print(best.split.keys[0], best.gain)
5/2 6
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import partial, reduce
from itertools import product
from operator import add, sub
from typing import NamedTuple, TypeAlias

from reference.formulas import impurity as formulas
from reference.formulas.algebra import over
from reference.plain.tree_problem import ZERO, Cell, Problem, Row, weight_of

LEFT, RIGHT = 0, 1


@dataclass(frozen=True)
class Split:
    """A question about one feature, whose answer is a branch.

    A nominal feature has a branch for each key: the level `keys[i]` takes `branches[i]`. For any
    other, `keys` is (threshold,) and `branches` is (LEFT, RIGHT). A value at most that goes left.
    """

    feature: int
    keys: tuple[Cell, ...]
    branches: tuple[int, ...]

    @property
    def is_nominal(self) -> bool:
        return len(self.keys) == len(self.branches)

    def branch(self, value: Cell) -> int | None:
        """The branch that a value takes, or None for a level that the split does not know."""
        if self.is_nominal:
            return self.branches[self.keys.index(value)] if value in self.keys else None
        return self.branches[sum(value > threshold for threshold in self.keys)]  # False is 0: left


@dataclass(frozen=True)
class Sums:
    """All that a gain needs to know of some rows.

    Sums add and subtract. So the search can move rows from one child to the other, and need not
    look at the other rows again.
    """

    n_rows: int
    weight: Fraction
    """W = Σw."""
    total: Fraction
    """S = Σwy, in regression."""
    counts: tuple[Fraction, ...]
    """The weight cₖ of each class k, in classification."""

    def __add__(self, other: "Sums") -> "Sums":
        n_rows, counts = self.n_rows + other.n_rows, tuple(map(add, self.counts, other.counts))
        return Sums(n_rows, self.weight + other.weight, self.total + other.total, counts)

    def __sub__(self, other: "Sums") -> "Sums":
        n_rows, counts = self.n_rows - other.n_rows, tuple(map(sub, self.counts, other.counts))
        return Sums(n_rows, self.weight - other.weight, self.total - other.total, counts)


def sums_of(rows: Sequence[Row], classes: Sequence[Cell]) -> Sums:
    """The sums of some rows. In regression there are no classes."""
    total = ZERO if classes else sum((row.weight * row.y for row in rows), ZERO)
    counts = tuple(weight_of([row for row in rows if row.y == label]) for label in classes)
    return Sums(len(rows), weight_of(rows), total, counts)


Division: TypeAlias = tuple[Split, Sequence[Sums]]
"""A split, and the sums of the rows that it sends down each branch."""


class Candidate(NamedTuple):
    """An allowed split, and its gain W·Δi."""

    split: Split
    gain: Fraction


def best_split(problem: Problem, rows: Sequence[Row]) -> Candidate | None:
    """The best split of a node's rows, or None if no split is allowed."""
    settings, features = problem.settings, range(len(rows[0].x))
    gain = partial(GAINS[settings.criterion], sums_of(rows, problem.classes))
    every = (division for feature in features for division in divisions(problem, rows, feature))
    return first_best(candidates(every, gain, settings.min_samples_leaf))


def candidates(
    divisions: Iterable[Division], gain: Callable[[Sequence[Sums]], Fraction], min_samples_leaf: int
) -> Iterator[Candidate]:
    """The splits that leave enough rows in each child, with their gains."""
    for split, children in divisions:
        if all(child.n_rows >= min_samples_leaf for child in children):
            yield Candidate(split, gain(children))


def first_best(found: Iterable[Candidate]) -> Candidate | None:
    """The first of greatest gain. A gain of zero will do, since a later split may then gain."""
    best = None
    for candidate in found:
        if best is None or candidate.gain > best.gain:
            best = candidate
    return best


def divisions(problem: Problem, rows: Sequence[Row], feature: int) -> Iterator[Division]:
    """Each way in which one feature can divide the rows in two.

    Rows with the same value must stay together, so they are summed as one part. All thresholds
    between two neighbouring values divide the rows alike, so only the midpoint is tried.
    """
    groups = group_by(rows, lambda row: row.x[feature])
    values = tuple(groups)
    parts = [sums_of(group, problem.classes) for group in groups.values()]
    if feature in problem.nominal:
        for branches in groupings(len(values)):
            yield Split(feature, values, branches), gather(parts, branches)
    else:
        for cut, children in sweep(parts):
            yield Split(feature, (midpoint(values[cut - 1], values[cut]),), (LEFT, RIGHT)), children


def group_by(rows: Sequence[Row], key: Callable[[Row], Cell]) -> dict[Cell, list[Row]]:
    """The rows that have each value of a key, from the lowest value to the highest."""
    groups = defaultdict(list)
    for row in rows:
        groups[key(row)].append(row)
    return {value: groups[value] for value in sorted(groups)}


def midpoint(lower: Fraction, upper: Fraction) -> Fraction:
    return (lower + upper) / 2


def sweep(parts: Sequence[Sums]) -> Iterator[tuple[int, list[Sums]]]:
    """Each place to cut a list of parts, with the sums of `parts[:cut]` and of `parts[cut:]`."""
    left, whole = parts[0], reduce(add, parts)
    for cut in range(1, len(parts)):
        yield cut, [left, whole - left]
        left += parts[cut]


def groupings(n_levels: int) -> Iterator[tuple[int, ...]]:
    """Each way to give the levels to two branches, with some in each.

    The first level always goes left, because a grouping and its mirror image are the same split.

    >>> list(groupings(3))
    [(0, 0, 1), (0, 1, 0), (0, 1, 1)]
    """
    for others in product([LEFT, RIGHT], repeat=n_levels - 1):
        if RIGHT in others:
            yield (LEFT, *others)


def gather(parts: Sequence[Sums], branches: Sequence[int]) -> list[Sums]:
    """The sums of each child, when `parts[i]` goes down `branches[i]`."""
    return [
        reduce(add, (part for part, own in zip(parts, branches, strict=True) if own == branch))
        for branch in sorted(set(branches))
    ]


def gain_by(score: Callable[[Sums], Fraction], parent: Sums, children: Sequence[Sums]) -> Fraction:
    """W·Δi, as the children's scores less the parent's.

    A node's score is −W·i(t) plus a sum over its rows. That sum cancels, because the children have
    their parent's rows. A formula takes its terms as a function of k, and `over(n)` as Σ for k < n.
    """
    return formulas.weighted_gain(lambda k: score(children[k]), score(parent), over(len(children)))


def variance_score(sums: Sums) -> Fraction:
    """S²/W. The impurity is the variance of y, so W·i(t) = Σwy² − S²/W."""
    return formulas.variance_score(sums.total, sums.weight)


def gini_score(sums: Sums) -> Fraction:
    """Σcₖ²/W. The impurity is the Gini index 1 − Σ(cₖ/W)², so W·i(t) = Σw − Σcₖ²/W."""
    return formulas.gini_score(lambda k: sums.counts[k], sums.weight, over(len(sums.counts)))


def twoing_gain(parent: Sums, children: Sequence[Sums]) -> Fraction:
    """W_l·W_r/(4W)·(Σₖ|p_kl − p_kr|)², for the children's class shares p. It needs no impurity."""
    left, right = children
    return formulas.weighted_twoing(
        lambda k: left.counts[k],
        left.weight,
        lambda k: right.counts[k],
        right.weight,
        over(len(parent.counts)),
    )


GAINS: dict[str, Callable[[Sums, Sequence[Sums]], Fraction]] = {
    "squared_error": partial(gain_by, variance_score),
    "gini": partial(gain_by, gini_score),
    "twoing": twoing_gain,
}
"""For each criterion, the gain of a split as a function of the parent and the children."""
