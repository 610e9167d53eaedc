"""Choosing a tree on the pruning path by cross-validation."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from typing import Generic, Literal, NamedTuple, TypeVar

import numpy as np
from flint import arb, ctx, fmpq

from reference.data import options
from reference.data.columns import Levels
from reference.data.inputs import Data, as_labels, as_weights, recoded, require_complete
from reference.display import html
from reference.errors import InputError
from reference.exact.balls import FIRST_PRECISION, decided
from reference.exact.integers import FloatArray, IndexArray
from reference.exact.rational import Number, rounded
from reference.exact.rounding import TO_FLOAT
from reference.exact.running import RunningSum
from reference.formulas.pruning import variance_of_mean
from reference.tree.engine.evaluation import changes, evaluate
from reference.tree.engine.growth import Progress, grow
from reference.tree.engine.node_sums import Exacts
from reference.tree.engine.search.sorted_sample import ranked
from reference.tree.engine.weakest_links import risk_path
from reference.tree.model import Tree
from reference.tree.problem import Observations, Problem
from reference.tree.pruning import checked_bound

T = TypeVar("T", bound=Tree)


class ValidatedStep(NamedTuple):
    """A step of the pruning path, with its risk on held-out rows and that risk's standard error."""

    alpha: float
    n_leaves: int
    risk: float
    cv_risk: float
    cv_se: float


@dataclass(frozen=True)
class CrossValidation(Generic[T]):
    """The chosen tree, which is `table[chosen]`, and the table behind the choice."""

    tree: T
    table: tuple[ValidatedStep, ...]
    chosen: int

    def _repr_html_(self) -> str:
        headings = ["Leaves", "Alpha", "Training risk", "Held-out risk", "Std. Error"]
        rows = [
            [f"{n_leaves:,}", *(f"{x:.6g}" for x in (alpha, *risks))]
            for alpha, n_leaves, *risks in self.table
        ]
        title = html.paragraph("Cross-validated pruning path, with the chosen tree in bold")
        return html.page(title, html.table([headings, *rows], self.chosen), self.tree._repr_html_())


def cross_validate(
    tree: T,
    X: Data,
    y: Data,
    weights: Data = None,
    *,
    folds: int | Data = 10,
    seed: int = 0,
    rule: Literal["one_se", "min"] = "one_se",
    min_alpha: Number = 0,
    progress: Progress | None = None,
) -> CrossValidation[T]:
    """Prune an unpruned tree, given the rows that it was fitted to.

    A tree is grown without each fold in turn and tried on that fold. For each step of the path
    it is pruned at the geometric mean of that step's α and the next. The rule "min" takes the
    smallest tree of least held-out risk, and "one_se" the smallest within a standard error of it.

    `folds` is their number, or a label for each row. Seeded folds ignore the order of the rows.
    The path starts at `min_alpha`.
    """
    options.callback(progress)
    options.choice("rule", rule, ("one_se", "min"))
    data = _training_rows(tree, X, y, weights)
    fold_of = _folds(data, folds, seed, weights)
    path = tree.path()
    least = checked_bound("min_alpha", min_alpha)
    first = path.at_alpha(least)
    start = least if isinstance(least, fmpq) else options.amount("min_alpha", least)
    alphas = [start, *path.alphas[first + 1 :]]
    losses = _held_out(
        Problem(data, tree.grown.sums.classes, tree.settings), fold_of, alphas, progress
    )

    chosen = losses.total.last_minimum()
    if rule == "one_se":
        chosen = losses.last_within_error_of(chosen)
    columns = path.n_leaves[first:], path.risks.rounded[first:], losses.total.rounded
    table = map(ValidatedStep, map(rounded, alphas), *columns, losses.standard_errors())
    pruned = replace(tree, grown=tree.grown.cut_back(path.step_of > first + chosen))
    return CrossValidation(pruned, tuple(table), chosen)


@dataclass(frozen=True)
class _Losses:
    """For each step, Σwl and Σwl² over all held-out rows, with weights that add up to 1."""

    total: RunningSum
    squares: RunningSum
    n_rows: int

    def standard_errors(self) -> Iterator[float]:
        for step in range(len(self.total.balls)):
            with ctx.workprec(FIRST_PRECISION):
                error = decided(self._error_ball(step))
            yield TO_FLOAT.exact_root(self._variance(step)) if error is None else error

    def last_within_error_of(self, best: int) -> int:
        limit = self.total.balls[best] + self._error_ball(best)
        for step in range(len(self.total.balls) - 1, best, -1):
            risk = self.total.balls[step]
            if risk < limit or (not risk > limit and self._exactly_within(step, best)):
                return step
        return best

    def _exactly_within(self, step: int, best: int) -> bool:
        return bool((self.total.exact(step) - self.total.exact(best)) ** 2 <= self._variance(best))

    def _error_ball(self, step: int) -> arb:
        sums = self.squares.balls[step], self.total.balls[step]
        return variance_of_mean(*sums, arb(1), arb(self.n_rows)).sqrt()

    def _variance(self, step: int) -> fmpq:
        sums = self.squares.exact(step), self.total.exact(step)
        return fmpq(variance_of_mean(*sums, fmpq(1), fmpq(self.n_rows)))


def _held_out(
    problem: Problem, fold_of: IndexArray, alphas: list[fmpq], progress: Progress | None
) -> _Losses:
    data, n_folds = problem.data, int(fold_of.max()) + 1
    whole = sum(data.weights.numerators.tolist())
    data = replace(data, weights=replace(data.weights, denominator=whole))
    squared_means = [low * high for low, high in pairwise(alphas)]  # the last step's is infinite
    rounded_means = np.array([*map(rounded, squared_means)])
    steps, terms, squares = [], [], []
    for fold in range(n_folds):
        grown = grow(replace(problem, data=data.take(fold_of != fold)))
        path, evaluation = (
            risk_path(grown),
            evaluate(grown, data.take(fold_of == fold), squares=True),
        )
        steps.append(_places(squared_means, rounded_means, path.alphas)[path.step_of])
        terms.append(changes(grown.structure, evaluation.losses()))
        squares.append(changes(grown.structure, evaluation.losses(squared=True)))
        if progress:
            progress((fold + 1) / n_folds)

    def summed(parts: list[Exacts]) -> RunningSum:
        return RunningSum(np.concatenate(parts), np.concatenate(steps), len(alphas))

    return _Losses(summed(terms), summed(squares), len(data))


def _places(squares: list[fmpq], rounded_squares: FloatArray, alphas: Sequence[fmpq]) -> IndexArray:
    """How many rising squares lie below each α². Rounding keeps order, so floats narrow it."""
    keys = [alpha * alpha for alpha in alphas]
    near = [*map(rounded, keys)]
    low, high = (rounded_squares.searchsorted(near, side).tolist() for side in ("left", "right"))
    return np.array([*map(partial(bisect_left, squares), keys, low, high)])


def _training_rows(tree: Tree, X: Data, y: Data, weights: Data) -> Observations:
    if tree.grown.structure.was_pruned:
        raise InputError("the tree is pruned already; cross-validate it whole, with min_alpha")
    data = tree.observed(X, y, weights, to_fit=True)
    if isinstance(data.target, Levels):
        data = replace(data, target=recoded(data.target, tree.classes))
    evaluation, sums = evaluate(tree.grown, data), tree.grown.sums
    if not np.array_equal(evaluation.sums.n_rows, sums.n_rows) or not np.array_equal(
        evaluation.sums.losses, sums.losses
    ):
        raise InputError("X, y and weights are not those that the tree was fitted to")
    return data


def _folds(data: Observations, folds: Data, seed: int, weights: Data) -> IndexArray:
    """Each row's fold, numbered from 0."""
    if np.isscalar(folds):
        count, seed = options.whole("folds", folds, 2), options.whole("seed", seed, 0, 2**32 - 1)
        keys = [ranked(column)[1] for column in (data.weights, data.target, *data.table.columns)]
        fold_of = np.empty(len(data), dtype=np.intp)
        # NumPy promises never to change RandomState's stream.
        shuffled = np.random.RandomState(seed).permutation(len(data))
        fold_of[np.lexsort(keys)] = shuffled % min(count, len(data))
    else:
        given = as_labels(folds, "folds", len(data) if weights is None else np.shape(weights)[0])  # type: ignore[call-overload]
        require_complete(given, "folds")
        if weights is not None:
            given = given.take(as_weights(weights, len(given)).exact().numerators > 0)
        fold_of = given.compacted().codes
    if not fold_of.any():
        raise InputError("cross-validation needs rows in at least two folds")
    return fold_of
