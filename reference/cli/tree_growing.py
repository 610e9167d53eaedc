"""The options of `exactfit tree` that shape the whole tree."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from typing import Annotated

import typer

from reference.cli import console
from reference.cli.options import exact_number, given
from reference.cli.reading import Words, described, listed
from reference.data.columns import Label, Levels
from reference.data.files import Dataset
from reference.data.files.options import listing, quoted, tidy
from reference.data.options import choice
from reference.errors import InputError
from reference.tree import Tree, fit_classification_tree, fit_regression_tree
from reference.tree.problem import MAX_BRANCHES


@dataclass(frozen=True, kw_only=True)
class Growing:
    """Each field is the option of the same name."""

    criterion: Annotated[
        str | None, described("gini|twoing|entropy", "For classes.  [default: gini]")
    ] = None
    priors: Annotated[Words, described("A=1,B=3", "Each class's share; or equal.")] = None
    costs: Annotated[Words, described("TRUE:PREDICTED=COST", "Other errors cost 1.")] = None
    branches: Annotated[
        int, typer.Option(metavar="N", min=2, max=MAX_BRANCHES, help="The most that a split has.")
    ] = 2
    max_depth: Annotated[int | None, typer.Option(metavar="N", min=0, help="Stop there.")] = None
    min_samples_split: Annotated[
        int, typer.Option(metavar="N", min=2, help="The fewest rows that are split.")
    ] = 2
    min_samples_leaf: Annotated[
        int, typer.Option(metavar="N", min=1, help="The fewest rows in a leaf.")
    ] = 1
    allowed_error: Annotated[float | None, described("X", "Stop within this error rate.")] = None
    allowed_variance: Annotated[float | None, described("X", "Stop within this variance.")] = None
    surrogates: Annotated[
        bool | None, typer.Option(help="Find surrogate splits.  [default: if values are missing]")
    ] = None

    def grow(self, data: Dataset) -> Tree:
        """A classification tree if the target holds levels, or else a regression tree."""
        fit: Callable[..., Tree]
        if isinstance(data.y, Levels):
            self._refuse(["allowed_variance"], "regression")
            labels, criterion = data.y.compacted().levels, self.criterion or "gini"
            fit = partial(
                fit_classification_tree,
                criterion=choice("--criterion", criterion, ("gini", "twoing", "entropy")),
                priors=_priors(listed(self.priors), labels),
                costs=_costs(listed(self.costs), labels),
                allowed_error=self.allowed_error,
            )
        else:
            self._refuse(["criterion", "priors", "costs", "allowed_error"], "classification")
            fit = partial(fit_regression_tree, allowed_variance=self.allowed_variance)
        with console.progress("Growing") as report:
            return fit(
                data.X,
                data.y,
                weights=data.weights,
                max_depth=self.max_depth,
                min_samples_split=self.min_samples_split,
                min_samples_leaf=self.min_samples_leaf,
                branches=self.branches,
                surrogates=self.surrogates,
                progress=lambda share: report(share, 1),
            )

    def _refuse(self, fields: Sequence[str], task: str) -> None:
        for option in given(self, fields):
            raise InputError(f"{option} is for {task}; if you want that, pass --task {task}")


def _priors(items: Sequence[str], labels: Sequence[Label]) -> list[Fraction] | None:
    """From CLASS=SHARE for every class, or the one word "equal".

    >>> _priors(["yes=1", "no=3"], ["no", "yes"])
    [Fraction(3, 1), Fraction(1, 1)]
    """
    if [*items] in ([], ["equal"]):
        return [Fraction(1)] * len(labels) if items else None
    given = {tidy(name): share for name, _, share in (item.rpartition("=") for item in items)}
    if len(items) != len(labels) or given.keys() != {*map(str, labels)}:
        raise InputError(f"--priors takes equal, or CLASS=SHARE for each of {_classes(labels)}")
    return [exact_number("--priors", given[str(label)]) for label in labels]


def _costs(items: Sequence[str], labels: Sequence[Label]) -> list[list[Fraction]] | None:
    """From TRUE:PREDICTED=COST. Any other error costs 1.

    >>> [[*map(int, row)] for row in _costs(["yes:no=5"], ["no", "yes"])]
    [[0, 1], [5, 0]]
    """
    if not items:
        return None
    index = {str(label): code for code, label in enumerate(labels)}
    costs = [[Fraction(true != predicted) for predicted in labels] for true in labels]
    for item in items:
        pair, _, cost = item.rpartition("=")
        sides = [(tidy(pair[:at]), tidy(pair[at + 1 :])) for at, c in enumerate(pair) if c == ":"]
        found = [(index[a], index[b]) for a, b in sides if a in index and b in index]
        if len(found) != 1:
            raise InputError(
                f"--costs takes TRUE:PREDICTED=COST with classes among {_classes(labels)}, "
                f"not {quoted(item)}"
            )
        costs[found[0][0]][found[0][1]] = exact_number("--costs", cost)
    return costs


def _classes(labels: Sequence[Label]) -> str:
    return listing([quoted(str(label)) for label in labels])
