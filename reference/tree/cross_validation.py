"""Choosing a tree on the pruning path by cross-validation."""

import math
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from typing import Generic, Literal, NamedTuple, TypeVar

import numpy as np
from flint import arb, fmpq

from reference.data import options
from reference.data.columns import Levels
from reference.data.inputs import ColumnLike, TableLike, as_fitted, as_labels, require_complete
from reference.data.levels import recoded, require_known
from reference.data.pairing import paired
from reference.data.sparse import if_sparse
from reference.display import html
from reference.display.text import abridged, aligned
from reference.errors import InputError
from reference.exact.balls import FIRST_PRECISION, decided, working_precision
from reference.exact.integers import FloatArray, IndexArray, Integers, Mask
from reference.exact.logarithms import Exact, to_float
from reference.exact.rational import Number
from reference.exact.rounding import TO_FLOAT
from reference.exact.running import RunningSum
from reference.formulas.pruning import variance_of_mean
from reference.tree.confusion import Confusion, tallied
from reference.tree.criteria import POISSON
from reference.tree.engine.evaluation import Evaluation, changes, evaluate, factor
from reference.tree.engine.grown import Grown
from reference.tree.engine.growth import Progress, grow_forest
from reference.tree.engine.node_sums import NodeSums, over
from reference.tree.engine.search.sorted_sample import ranked
from reference.tree.engine.structure import REASONS
from reference.tree.engine.weakest_links import risk_path
from reference.tree.model import Tree
from reference.tree.problem import LabelledRows, TreeProblem, observe
from reference.tree.pruning import Path, checked_bound
from reference.tree.settings import MAX_SEED

T = TypeVar("T", bound=Tree)

ROUNDING = 2.0**-51
"""More than the relative error of rounding to a float, 2⁻⁵³."""

_MOST_LINES = 40
"""Of a printed table. A longer one keeps its ends and the chosen step's neighbours."""


class ValidatedStep(NamedTuple):
    """A step of the pruning path, with its risk on held-out rows and that risk's standard error."""

    alpha: float
    n_leaves: int
    risk: float
    cv_risk: float
    cv_se: float


@dataclass(frozen=True, repr=False)
class CrossValidation(Generic[T]):
    """The chosen tree, and the table behind the choice.

    Attributes
    ----------
    tree : Tree
        The pruned tree.
    table : tuple of ValidatedStep
        The pruning path from the largest tree to the root, with held-out risks.
    chosen : int
        The index of `tree` in `table`.
    confusion : Confusion or None
        In classification, how the folds' trees of the chosen step label the rows held out of them.
    """

    tree: T
    table: tuple[ValidatedStep, ...]
    chosen: int
    confusion: Confusion | None = None

    def __repr__(self) -> str:
        """The table from the root up to the largest tree, as rpart's `printcp` has it."""
        headings, *rows = self._cells()
        rows, marked = rows[::-1], len(rows) - 1 - self.chosen
        kept = [*abridged(len(rows), marked, _MOST_LINES)]
        lines = iter(aligned([headings, *(rows[row] for row in kept if isinstance(row, int))]))
        text = [
            f"Cross-validated pruning path. The risk is the {self.tree.risk_name}.",
            next(lines),
        ]
        for row in kept:
            text.append(row if isinstance(row, str) else next(lines) + "  chosen" * (row == marked))
        return "\n".join(text)

    def _repr_html_(self) -> str:
        title = html.paragraph("Cross-validated pruning path, with the chosen tree in bold")
        return html.page(title, html.table(self._cells(), self.chosen), self.tree._repr_html_())

    def _cells(self) -> list[list[str]]:
        rows = [
            [f"{n_leaves:,}", *(f"{x:.6g}" for x in (alpha, *risks))]
            for alpha, n_leaves, *risks in self.table
        ]
        return [["Leaves", "Alpha", "Training risk", "Held-out risk", "Std. Error"], *rows]


def cross_validate(
    tree: T,
    X: TableLike,
    y: ColumnLike,
    weights: ColumnLike | None = None,
    *,
    folds: int | ColumnLike = 10,
    seed: int = 0,
    rule: Literal["one_se", "min"] = "one_se",
    min_alpha: Number = 0,
    progress: Progress | None = None,
) -> CrossValidation[T]:
    """Prune an unpruned tree, given the rows that it was fitted to.

    A tree is grown without each fold in turn and tried on that fold. For each step of the path
    it is pruned at the geometric mean of that step's α and the next.

    Parameters
    ----------
    tree : Tree
        A tree that has not been pruned.
    X, y, weights : table, column, column
        The rows that it was fitted to.
    folds : int or column of labels
        The number of folds, or each row's fold.
    seed : int
        Decides which rows go in which fold, whatever their order.
    rule : {"one_se", "min"}
        "min" takes the smallest tree of least held-out risk, and "one_se" the smallest within a
        standard error of that.
    min_alpha : number
        Where the path starts. rpart's `cp` is this over the root's risk.
    progress : callable, optional
        Is called with the share of the work done so far.

    Returns
    -------
    CrossValidation
        The chosen tree, and the held-out risk at each step of the path.
    """
    if not isinstance(tree, Tree):
        raise InputError(
            f"cross_validate prunes a tree, and was given a {type(tree).__name__}; pass the result "
            "of fit_regression_tree or fit_classification_tree, or an estimator's model_"
        )
    options.callback(progress)
    options.choice("rule", rule, ("one_se", "min"))
    X, y, weights, folds = paired(X, y=y, weights=weights, folds=folds)
    table = as_fitted(if_sparse(X), tree.schema, decimals=tree.settings.decimals)
    require_known(table, tree.schema, kinds=["ordinal"])
    given, kept = observe(table, y, weights, tree.settings)
    data = _training_rows(tree, given.compacted())
    fold_of = _folds(data, folds, seed, kept)
    path = tree._risk_path
    least = checked_bound("min_alpha", min_alpha)
    first = path.at_alpha(least)
    start = least if isinstance(least, fmpq) else options.amount("min_alpha", least)
    alphas: list[Exact] = [start, *path.alphas[first + 1 :]]
    losses = _held_out(
        TreeProblem(data, tree.grown.sums.classes, tree.settings), fold_of, alphas, progress
    )

    chosen = losses.risks.last_minimum()
    if rule == "one_se":
        chosen = losses.last_within_error_of(chosen)
    columns = path.n_leaves[first:], path.risks.rounded[first:], losses.risks.rounded
    steps = map(ValidatedStep, map(to_float, alphas), *columns, losses.standard_errors())
    pruned = replace(tree, grown=tree.grown.cut_back(path.step_of > first + chosen))
    confusion = (
        tallied(tree.classes, losses.outcomes(chosen), data.weights.denominator)
        if tree.classes
        else None
    )
    return CrossValidation(pruned, tuple(steps), chosen, confusion)


@dataclass(frozen=True)
class _Losses:
    """For each step, sums over all held-out rows, with weights w that add up to 1."""

    risks: RunningSum
    """Σwl, over the rows' losses l."""
    total: RunningSum
    """The same, with each l as `factor` leaves it."""
    squares: RunningSum
    """Σwl², likewise."""
    n_rows: int
    folds: list[tuple[Evaluation, IndexArray]]
    """With classes, each fold's rows in its tree, and the first step at which a node is a leaf."""

    def outcomes(self, step: int) -> Iterator[tuple[IndexArray, IndexArray, Integers]]:
        """Each fold's `outcomes` in the leaves of one step."""
        for held_out, step_of in self.folds:
            is_reached = np.append(True, step_of[held_out.grown.structure.parent[1:]] > step)
            yield held_out.outcomes(is_reached & (step_of <= step))

    def standard_errors(self) -> Iterator[float]:
        with working_precision(FIRST_PRECISION):
            errors = [decided(self._error_ball(step)) for step in range(len(self.total.balls))]
        for step, error in enumerate(errors):
            yield TO_FLOAT.exact_root(self._variance(step)) if error is None else error

    def last_within_error_of(self, best: int) -> int:
        """Balls decide nearly every step. They are widened by the rounding that `factor` may do."""
        with working_precision(FIRST_PRECISION):
            risks, limit = self.risks.balls, self._error_ball(best)
            limit = limit * arb(1, ROUNDING) + arb(0, math.ulp(0.0))
            for step in range(len(risks) - 1, best, -1):
                excess = risks[step] - risks[best]
                if excess < limit or (not excess > limit and self._exactly_within(step, best)):
                    return step
        return best

    def _exactly_within(self, step: int, best: int) -> bool:
        return factor(self.risks.exact(step) - self.risks.exact(best)) ** 2 <= self._variance(best)

    def _error_ball(self, step: int) -> arb:
        sums = self.squares.balls[step], self.total.balls[step]
        return variance_of_mean(*sums, arb(1), arb(self.n_rows)).sqrt()

    def _variance(self, step: int) -> fmpq:
        squares, total = (factor(sums.exact(step)) for sums in (self.squares, self.total))
        return variance_of_mean(squares, total, fmpq(1), fmpq(self.n_rows))


def _held_out(
    problem: TreeProblem, fold_of: IndexArray, alphas: list[Exact], progress: Progress | None
) -> _Losses:
    data, rule = problem.data, problem.settings.rule
    whole = sum(data.weights.numerators.tolist())
    data = replace(data, weights=replace(data.weights, denominator=whole))
    squared_means = [low * high for low, high in pairwise(map(factor, alphas))]  # none for the last
    ends = np.array([*map(to_float, alphas)])
    steps, terms, folds = [], [], []
    for fold, grown in enumerate(_fold_trees(problem, fold_of, progress)):
        if not rule.admits(grown.sums.table[0, -1]):
            raise InputError(
                "one fold has every positive y, so its Poisson deviance is infinite; "
                "use other folds, or prune by alpha or by the number of leaves"
            )
        path = risk_path(grown)
        held_out = evaluate(grown, rule, data.take(fold_of == fold), squares=True)
        steps.append(_places(squared_means, ends, path)[path.step_of])
        folds += [(held_out, steps[-1])] if problem.classes else []
        # Poisson losses have logarithms, which `loss_moments` rounds. The risk takes them whole.
        losses = *held_out.loss_moments(), *([held_out.losses()] if rule is POISSON else [])
        terms.append([changes(grown.structure, own) for own in losses])
    total, squares, *unrounded = (
        RunningSum(np.concatenate(parts), np.concatenate(steps), len(alphas))
        for parts in zip(*terms, strict=True)
    )
    return _Losses(unrounded[0] if unrounded else total, total, squares, len(data), folds)


def _fold_trees(
    problem: TreeProblem, fold_of: IndexArray, progress: Progress | None
) -> Iterator[Grown]:
    """A tree without each fold in turn. A least share of the weight needs a forest of one."""
    folds, cells = np.arange(fold_of.max() + 1), len(fold_of) * len(problem.data.table.names)
    size = (
        1
        if problem.settings.min_weight_share
        else max(1, problem.routes.forest_cells // (cells or 1))
    )
    for some in np.array_split(folds, -(-len(folds) // size)):

        def report(share: float, some: IndexArray = some) -> None:
            if progress:
                progress(float(some[0] + share * len(some)) / len(folds))

        yield from grow_forest(problem, fold_of != some[:, None], report)
        report(1)


def _places(squared_means: list[fmpq], ends: FloatArray, path: Path) -> IndexArray:
    """How many of the rising means lie below each α of a path.

    Mean k lies between ends k and k + 1. Rounding keeps order, so floats leave few to compare.
    """
    low = ends[1:].searchsorted(path.rounded_alphas, "left").tolist()
    high = ends[:-1].searchsorted(path.rounded_alphas, "right").tolist()
    squares = [alpha * alpha for alpha in map(factor, path.alphas)]
    return np.array([*map(partial(bisect_left, squared_means), squares, low, high)])


def _training_rows(tree: Tree, data: LabelledRows) -> LabelledRows:
    """The rows, once their sums in each node are seen to be those of the fit."""
    if REASONS.index("pruned") in tree.grown.structure.reason:
        raise InputError("the tree is pruned already; cross-validate it whole, with min_alpha")
    if isinstance(data.target, Levels):
        data = replace(data, target=recoded(data.target, tree.classes))
    found, sums = evaluate(tree.grown, tree.settings.rule, data).sums, tree.grown.sums
    if not all(map(np.array_equal, _signature(found), _signature(sums))):
        raise InputError("X, y and weights are not those that the tree was fitted to")
    return data


def _signature(sums: NodeSums) -> list[Integers]:
    """Each node's rows, and its class weights or its Σw and Σwy, whatever their units."""
    if counts := sums.counts:
        return [sums.n_rows, counts.node, counts.label, over(counts.weight, sums.weight_unit)]
    return [sums.n_rows, sums.weights, over(sums.table[:, 2], sums.weight_unit * sums.target_unit)]


def _folds(data: LabelledRows, folds: int | ColumnLike, seed: int, kept: Mask) -> IndexArray:
    """Each row's fold, numbered from 0. `kept` says which of the user's rows are in `data`."""
    if np.isscalar(folds):
        count, seed = options.whole("folds", folds, 2), options.whole("seed", seed, 0, MAX_SEED)
        keys = [ranked(column)[1] for column in (data.weights, data.target, *data.table.columns)]
        fold_of = np.empty(len(data), dtype=np.intp)
        # NumPy promises never to change RandomState's stream.
        shuffled = np.random.RandomState(seed).permutation(len(data))
        fold_of[np.lexsort(keys)] = shuffled % min(count, len(data))
    else:
        given = as_labels(folds, "folds", len(kept))
        require_complete(given, "folds", among=kept)
        fold_of = given.take(kept).compacted().codes
    if not fold_of.any():
        raise InputError("cross-validation needs rows in at least two folds")
    return fold_of
