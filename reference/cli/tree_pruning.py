"""The options of `exactfit tree` that choose one tree on the pruning path."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import typer

from reference.cli import console
from reference.cli.options import given
from reference.cli.reading import described
from reference.cli.tree_report import Choice
from reference.data.columns import Column
from reference.data.files import Dataset
from reference.data.options import choice
from reference.errors import InputError
from reference.tree import Tree, cross_validate


@dataclass(frozen=True, kw_only=True)
class Pruning:
    """Each field is the option of the same name."""

    prune: Annotated[
        str | None, described("one-se|min|none", "The cross-validation's rule.  [default: one-se]")
    ] = None
    folds: Annotated[int, typer.Option(metavar="N", min=2, help="Of the cross-validation.")] = 10
    fold_column: Annotated[str | None, described("COLUMN", "Gives each row's fold.")] = None
    seed: Annotated[
        int, typer.Option(metavar="N", min=0, max=2**32 - 1, help="Deals the rows into folds.")
    ] = 0
    alpha: Annotated[float | None, described("X", "Or prune at this cost for a leaf.")] = None
    max_risk: Annotated[float | None, described("X", "Or prune within this risk.")] = None
    validation: Annotated[Path | None, described("FILE", "Or prune for these rows.")] = None

    def __post_init__(self) -> None:
        if len(ways := given(self, ["prune", "alpha", "max_risk", "validation"])) > 1:
            raise InputError(f"{ways[0]} and {ways[1]} are two ways to prune; choose one")
        if self.prune is not None:
            choice("--prune", self.prune, ("one-se", "min", "none"))

    def choose(
        self, whole: Tree, data: Dataset, fold_of: Column | None, read: Callable[[Path], Dataset]
    ) -> Choice:
        """Prune the tree that was grown on `data`. `read` gives the rows of another file."""
        if self.alpha is not None:
            return Choice(whole.prune(self.alpha), f"Pruned at alpha {self.alpha}")
        if self.max_risk is not None:
            tree = whole.prune(max_risk=self.max_risk)
            return Choice(tree, f"Pruned within the risk {self.max_risk}")
        if self.validation is not None:
            test = read(self.validation)
            tree = whole.prune(validation=(test.X, test.y, test.weights))
            risk = tree.risk(test.X, test.y, test.weights)
            return Choice(tree, "Pruned for the validation rows", held_out=risk)
        if self.prune == "none" or (n_rows := whole.nodes[0].n_rows) == 1:
            return Choice(whole, "Not pruned")
        with console.progress("Cross-validating") as report:
            found = cross_validate(
                *(whole, data.X, data.y, data.weights),
                folds=self.folds if fold_of is None else fold_of,
                seed=self.seed,
                rule="min" if self.prune == "min" else "one_se",
                progress=lambda share: report(share, 1),
            )
        seeded = f"{min(self.folds, n_rows)} folds, seed {self.seed}"
        folds = seeded if fold_of is None else "given folds"
        rule = "the least error" if self.prune == "min" else "the one-standard-error rule"
        return Choice(found.tree, f"Pruned by cross-validation ({folds}) and {rule}", found)
