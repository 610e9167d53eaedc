"""The options of `exactfit tree` that choose one tree on the pruning path."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, cast

import typer

from reference.cli.tree_report import Choice
from reference.data.columns import Column
from reference.data.files import Dataset
from reference.display.text import counted
from reference.errors import InputError
from reference.terminal import console
from reference.terminal.options import given
from reference.terminal.reading import described, one_of
from reference.tree import Tree, cross_validate
from reference.tree.settings import MAX_SEED


@dataclass(frozen=True, kw_only=True)
class Pruning:
    """Each field is the option of the same name."""

    prune: Annotated[
        str | None,
        one_of(
            ("one-se", "min", "none"),
            "Keep the smallest tree within one standard error of the least cross-validated "
            "error (the default), the smallest at that least, or the whole tree.",
        ),
    ] = None
    folds: Annotated[
        int, typer.Option(metavar="N", min=2, help="How many folds the cross-validation has.")
    ] = 10
    fold_column: Annotated[
        str | None, described("COLUMN", "Take each row's fold from this column.")
    ] = None
    seed: Annotated[
        int,
        typer.Option(
            metavar="N", min=0, max=MAX_SEED, help="Seed for the folds and for --max-features."
        ),
    ] = 0
    alpha: Annotated[
        float | None, described("X", "Prune to the tree that minimises risk + X·leaves.")
    ] = None
    n_leaves: Annotated[
        int | None,
        typer.Option(metavar="N", min=1, help="Prune to the largest tree with at most N leaves."),
    ] = None
    max_risk: Annotated[
        float | None, described("X", "Prune to the smallest tree whose training risk is at most X.")
    ] = None
    validation: Annotated[
        Path | None, described("FILE", "Prune to the tree of least risk on this file's rows.")
    ] = None

    def __post_init__(self) -> None:
        demands = {"alpha": self.alpha, "n_leaves": self.n_leaves, "max_risk": self.max_risk}
        if len(ways := given(prune=self.prune, **demands, validation=self.validation)) > 1:
            raise InputError(f"{ways[0]} and {ways[1]} are two ways to prune; choose one")

    def choose(self, whole: Tree, data: Dataset, read: Callable[[Path], Dataset]) -> Choice:
        """Prune the tree that was grown on `data`. `read` gives the rows of another file."""
        if self.alpha is not None:
            how = f"Pruned at alpha {self.alpha}"
            return Choice(whole.prune(self.alpha), how, "no branch saves more than alpha a leaf")
        if self.n_leaves is not None:
            tree = whole.prune(n_leaves=self.n_leaves)
            how = f"Pruned to at most {counted(self.n_leaves, 'leaf', 'leaves')}"
            return Choice(tree, how, "the pruning path has no other tree that small")
        if self.max_risk is not None:
            tree = whole.prune(max_risk=self.max_risk)
            how = f"Pruned within the risk {self.max_risk}"
            return Choice(tree, how, "its own risk is within that")
        if self.validation is not None:
            test = read(self.validation)
            rows = test.X, cast("Column", test.y), test.weights
            tree = whole.prune(validation=rows)
            why = "no larger tree does better on the validation rows"
            return Choice(tree, "Pruned for the validation rows", why, validation=rows)
        if self.prune == "none" or (n_rows := whole.nodes[0].n_rows) == 1:
            return Choice(whole, "Not pruned")
        with console.progress("Cross-validating") as report:
            found = cross_validate(
                *(whole, data.X, cast("Column", data.y), data.weights),
                folds=self.folds if data.groups is None else data.groups,
                seed=self.seed,
                rule="min" if self.prune == "min" else "one_se",
                progress=lambda share: report(share, 1),
            )
        seeded = f"{min(self.folds, n_rows)} folds, seed {self.seed}"
        folds = seeded if data.groups is None else "given folds"
        rule = "the least error" if self.prune == "min" else "the one-standard-error rule"
        why = "no larger tree predicts held-out rows better"
        if min(step.cv_risk for step in found.table) < found.table[-1].cv_risk:
            why += " by more than a standard error (--prune min asks for less)"
        return Choice(found.tree, f"Pruned by cross-validation ({folds}) and {rule}", why, found)
