"""A tree's training rows, and the exact facts about any node of them.

docs/oracle-bounds.md derives the bounds.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from flint import arb, ctx, fmpq

from reference.exact.balls import FIRST_PRECISION
from reference.exact.integers import FloatArray, IndexArray, Mask
from reference.exact.logarithms import Exact, ball
from reference.exact.rational import rational, rounded
from reference.formulas.impurity import mean, squared_error
from reference.oracle.conventions import Conventions
from reference.oracle.judges.screen import promising
from reference.oracle.judges.vectors import PRINTING
from reference.oracle.protocol import Request
from reference.oracle.verdicts import EXACT, Bounds, Judgement
from reference.tree import criteria, definition
from reference.tree.problem import make_problem
from reference.tree.rows import Row
from reference.tree.settings import Settings
from reference.tree.splits import Split

SPLIT_FACTOR = 16
"""The c in c·n·u·SSE: two gains are compared, and each is off by at most (3n + 4)·u·SSE."""

SCREEN_FROM = 12
"""Rows in a node from which a float screen saves more than it costs."""

_EXACT_SQUARES = 2**10  # whole targets up to this have sums of squares that even float32 holds


class Sample:
    """The rows of positive weight, with features as the subject holds them."""

    def __init__(self, request: Request, conventions: Conventions) -> None:
        self.request, self.params, self.conventions = request, request.params, conventions
        weights = np.array(request.weights or [1.0] * len(request.y))
        X, width = np.array(request.X), len(request.X[0])
        self.X, self.weightless = self._held(X[weights > 0]), self._held(X[weights == 0])
        self.queries = self._held(np.array(request.predict).reshape(-1, width))
        self.y, self.weights = np.array(request.y)[weights > 0], weights[weights > 0]
        self.labels: list[float] = sorted(set(self.y.tolist())) if request.classifies else []
        settings = Settings(self.params.criterion, min_samples_leaf=self.params.min_samples_leaf)
        self.criterion = settings.rule
        self.problem = make_problem(self.X, self.y, settings, nominal=self.params.nominal)
        self.rows = [*map(self._row, self.y.tolist(), self.weights.tolist())]
        self.root = Region(self, np.arange(len(self.y)), 0)

    def _held(self, X: FloatArray) -> FloatArray:
        if not self.conventions.narrow:
            return X
        largest = np.finfo(np.float32).max
        return X.clip(-largest, largest).astype(np.float32).astype(np.float64)

    def _row(self, y: float, weight: float) -> Row:
        w, value = rational(weight), rational(y)
        rest = [w if y == label else fmpq() for label in self.labels] or [w * value]
        return Row((), value, w, (w, *rest))


@dataclass(frozen=True, eq=False)
class Choice:
    """An allowed split of a region: which of its rows go left, and W·Δi."""

    feature: int
    left: Mask
    gain: Exact


@dataclass(frozen=True, eq=False)
class Region:
    """The rows that reach one node."""

    sample: Sample
    indices: IndexArray
    depth: int

    def __len__(self) -> int:
        return len(self.indices)

    def column(self, feature: int) -> FloatArray:
        return np.asarray(self.sample.X[self.indices, feature])

    def children(self, left: Mask) -> tuple["Region", "Region"]:
        sample, depth = self.sample, self.depth + 1
        return Region(sample, self.indices[left], depth), Region(sample, self.indices[~left], depth)

    @cached_property
    def rows(self) -> list[Row]:
        return [self.sample.rows[index] for index in self.indices.tolist()]

    @cached_property
    def sums(self) -> list[fmpq]:
        return list(criteria.added(row.sums for row in self.rows))

    @cached_property
    def pure(self) -> bool:
        return len(set(self.sample.y[self.indices].tolist())) == 1

    @cached_property
    def squares(self) -> fmpq:
        """Σwy². For classes it is W, since a class's indicators have one 1."""
        if self.sample.labels:
            return self.sums[0]
        return sum((row.sums[1] * row.y for row in self.rows), fmpq())

    @cached_property
    def spread(self) -> fmpq:
        """The squared error, of the target or of the class indicators."""
        weight, total, *_ = self.sums
        if self.sample.labels:
            return fmpq(weight * criteria.GINI.impurity(self.sums))
        return squared_error(self.squares, total, weight)

    @property
    def risk(self) -> fmpq:
        """What the region costs as a leaf: its squared error, or its misclassified weight."""
        return self.sums[0] - max(self.sums[1:]) if self.sample.labels else self.spread

    @property
    def barred(self) -> str:
        """The rule that forbids a split here, if any."""
        params = self.sample.params
        if params.max_depth is not None and self.depth >= params.max_depth:
            return f"max_depth is {params.max_depth}"
        if len(self) < params.min_samples_split:
            return f"min_samples_split is {params.min_samples_split}"
        return ""

    @property
    def may_stop(self) -> bool:
        """Whether this may be a leaf whatever a split would gain."""
        conventions = self.sample.conventions
        if self.pure or self.barred or conventions.pruned:
            return True
        return self.spread <= rational(conventions.pure_below) * self.sums[0]

    @property
    def zero_is_exact(self) -> bool:
        """Whether floats too find a zero gain zero, as in XOR. Only then does a habit bind."""
        y, weights = self.sample.y[self.indices], self.sample.weights[self.indices]
        counts = np.unique(y, return_counts=True)[1].tolist()
        halves = counts == [len(y) // 2] * 2 and len(y).bit_count() == 1
        whole = (weights == 1).all() and (y % 1 == 0).all() and (abs(y) < _EXACT_SQUARES).all()
        return bool(whole and (halves or self.pure))

    @cached_property
    def gain_bounds(self) -> Bounds:
        """On the gain that a float search may lose here."""
        u, spread, squares = self.sample.conventions.roundoff, arb(self.spread), arb(self.squares)
        logarithms = 1 + math.log2(len(self)) if self.sample.criterion.logarithmic else 1
        unit = SPLIT_FACTOR * len(self) * u * logarithms
        perturbed = 4 * u * (spread * squares).sqrt()  # by rounding each y once
        # A side's weight, taken as W less the other's, is off by u·W even if its rows are light.
        plain = sum((row.y**2 for row in self.rows), fmpq()) / len(self)
        raw = squares if self.sample.labels else arb(max(self.squares, self.sums[0] * plain))
        return Bounds(unit * spread + perturbed, unit * raw + perturbed)

    def choices(self, slack: arb) -> list[Choice]:
        """The allowed splits that are best or lose at most `slack`, with a best one first."""
        bins = np.column_stack([*self._bins(slack)])
        rows = [
            row._replace(x=tuple(None if code < 0 else fmpq(code) for code in codes))
            for row, codes in zip(self.rows, bins.tolist(), strict=True)
        ]
        found = list(definition.candidates(self.sample.problem, rows))
        if not found:
            return []
        best = max(found, key=lambda candidate: candidate.gain)
        near = [c for c in found if c is not best and not _loses(best.gain, c.gain, slack)]
        return [
            Choice(split.feature, _goes_left(split, bins[:, split.feature]), gain)
            for split, gain in (best, *near)
        ]

    def _bins(self, slack: arb) -> Iterator[IndexArray]:
        """For each feature, its values numbered in order, or −1 if it has no cut worth a look.

        Values share a number if the subject cannot tell them apart, or if the screen shows that
        a cut between them loses more than `slack`.
        """
        sample, n = self.sample, len(self)
        X = sample.X[self.indices]
        order = X.argsort(axis=0)
        values = np.take_along_axis(X, order, axis=0)
        gap = sample.conventions.feature_gap
        with np.errstate(over="ignore"):
            held = values.astype(np.float32) if sample.conventions.narrow else values
            cuts = held[1:] > held[:-1] + gap
        if n >= SCREEN_FROM:
            ordered = [j for j in range(X.shape[1]) if j not in sample.params.nominal]
            least = sample.params.min_samples_leaf
            cuts[: least - 1, ordered] = cuts[max(n - least, 0) :, ordered] = False
            y, w = sample.y[self.indices], sample.weights[self.indices]
            cuts[:, ordered] = promising(
                sample.criterion, y, w, order[:, ordered], cuts[:, ordered], slack
            )
        for ranking, open_cuts in zip(order.T, cuts.T, strict=True):
            codes = np.full(n, -1)
            if open_cuts.any():
                codes[ranking] = np.append(0, open_cuts.cumsum())
            yield codes

    def values(self) -> list[float]:
        """Each exactly right value for a leaf here."""
        weight, *rest = self.sums
        if not self.sample.labels:
            return [rounded(mean(rest[0], weight))]
        return [label for label, c in zip(self.sample.labels, rest, strict=True) if c == max(rest)]

    @cached_property
    def magnitude(self) -> arb:
        """Σw|y|. For classes it is W."""
        terms = (abs(row.sums[not self.sample.labels]) for row in self.rows)
        return arb(sum(terms, fmpq()))

    @cached_property
    def value_bounds(self) -> Bounds:
        """On a mean's error, or on the share of the weight that a class may lose."""
        root, weight = self.sample.root, self.sums[0]
        unit = (2 * len(root) + PRINTING) * self.sample.conventions.roundoff
        stable = unit * (self.magnitude / weight + root.magnitude / root.sums[0])
        return Bounds(stable, stable + unit * root.magnitude / weight)

    def judge_value(self, value: float, kind: str) -> Judgement:
        """The verdict on a value for a leaf here."""
        if value in (right := self.values()):
            return EXACT
        weight, *rest = self.sums
        if labels := self.sample.labels:
            loss = (max(rest) - (rest[labels.index(value)] if value in labels else 0)) / weight
            claim = f"expected the class {right[0]:g}, got {value:g}, whose share of the weight is"
        else:
            loss = abs(rational(value) - mean(rest[0], weight))
            claim = f"expected the mean {right[0]!r}, got {value!r}:"
        bounds = self.value_bounds
        return Judgement(bounds.verdict(arb(loss)), kind, f"{claim} {bounds.explain(arb(loss))}")


def measured(gain: Exact) -> arb:
    """A gain as a narrow ball. An entropy's logarithms cancel, so 53 bits would not do."""
    with ctx.workprec(FIRST_PRECISION):
        return ball(gain)


def _loses(best: Exact, gain: Exact, slack: arb) -> bool:
    """Whether the gain is surely more than `slack` below the best; with no slack, exactly so."""
    return bool(gain < best if slack == 0 else measured(best - gain) > slack)


def _goes_left(split: Split, codes: IndexArray) -> Mask:
    if split.nominal:
        return np.asarray(np.array(split.branches)[codes] == 0)
    return codes <= int(split.keys[0].floor())
