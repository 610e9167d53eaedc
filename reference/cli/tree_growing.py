"""The options of `exactfit tree` that shape the whole tree."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from typing import Annotated, TypeAlias, cast, get_args

import typer

from reference.data.columns import Label, Levels
from reference.data.files import Dataset
from reference.data.files.options import listing, quoted, tidy
from reference.data.options import choice
from reference.errors import InputError
from reference.exact.rational import nearest
from reference.terminal import console
from reference.terminal.options import exact_number, given
from reference.terminal.reading import Words, described, listed, switch
from reference.tree import Tree, fit_classification_tree, fit_regression_tree
from reference.tree.fit import ClassCriterion, RegressionCriterion
from reference.tree.settings import MAX_BRANCHES

_Fit: TypeAlias = Callable[..., Tree]
"""A fitting function, which checks for itself the words that the user typed."""

_FOR_CLASSES, _FOR_NUMBERS = get_args(ClassCriterion), get_args(RegressionCriterion)


@dataclass(frozen=True, kw_only=True)
class Growing:
    """Each field is the option of the same name."""

    criterion: Annotated[
        str | None,
        described(
            "NAME",
            "What a split should lower. For classes: gini (the default), twoing or entropy. "
            "For numbers: squared_error (the default), absolute_error or poisson.",
        ),
    ] = None
    priors: Annotated[
        Words, described("A=1,B=3", "Each class's share of the population, or the word equal.")
    ] = None
    costs: Annotated[
        Words, described("TRUE:PREDICTED=COST", "What an error costs. Other errors cost 1.")
    ] = None
    branches: Annotated[
        int,
        typer.Option(
            metavar="N", min=2, max=MAX_BRANCHES, help="The most branches that a split may have."
        ),
    ] = 2
    max_depth: Annotated[
        int | None, typer.Option(metavar="N", min=0, help="Maximum depth; the root is 0.")
    ] = None
    min_samples_split: Annotated[
        int, typer.Option(metavar="N", min=2, help="A node with fewer rows is not split.")
    ] = 2
    min_samples_leaf: Annotated[
        int, typer.Option(metavar="N", min=1, help="The fewest rows that a leaf may have.")
    ] = 1
    allowed_error: Annotated[
        float | None, described("X", "Do not split a node whose error rate is at most this.")
    ] = None
    allowed_variance: Annotated[
        float | None,
        described("X", "Do not split a node whose variance, or mean loss, is at most this."),
    ] = None
    surrogates: Annotated[
        bool | None, typer.Option(help="Find surrogate splits.  [default: if values are missing]")
    ] = None
    best_side: Annotated[
        bool,
        switch(
            "--best-side",
            "Send missing values down the branch that gains most, and use no surrogates.",
        ),
    ] = False
    max_features: Annotated[
        str | None,
        described(
            "N|SHARE|sqrt|log2", "Search only so many features at each node, drawn by --seed."
        ),
    ] = None

    def grow(self, data: Dataset, seed: int) -> Tree:
        """A classification tree if the target holds levels, or else a regression tree."""
        if self.criterion is not None:
            choice("--criterion", self.criterion, _FOR_CLASSES + _FOR_NUMBERS)
        if isinstance(data.y, Levels):
            self._refuse(["allowed_variance"], _FOR_NUMBERS, "regression")
            labels = data.y.compacted().levels
            fit = partial(
                cast(_Fit, fit_classification_tree),
                criterion=self.criterion or "gini",
                priors=_priors(listed(self.priors), labels),
                costs=_costs(listed(self.costs), labels),
                allowed_error=self.allowed_error,
            )
        else:
            self._refuse(["priors", "costs", "allowed_error"], _FOR_CLASSES, "classification")
            fit = partial(
                cast(_Fit, fit_regression_tree),
                criterion=self.criterion or "squared_error",
                allowed_variance=self.allowed_variance,
            )
        if self.best_side and self.surrogates:
            raise InputError(
                "--best-side and --surrogates are two ways with missing values; choose one"
            )
        with console.progress("Growing") as report:
            return fit(
                data.X,
                data.y,
                weights=data.weights,
                max_depth=self.max_depth,
                min_samples_split=self.min_samples_split,
                min_samples_leaf=self.min_samples_leaf,
                branches=self.branches,
                missing="best_side" if self.best_side else "surrogates",
                surrogates=self.surrogates,
                max_features=_max_features(self.max_features),
                seed=seed,
                progress=lambda share: report(share, 1),
            )

    def _refuse(self, fields: Sequence[str], criteria: Sequence[str], task: str) -> None:
        """Refuse the options and the criteria that belong to the other task."""
        criterion = [f"--criterion {self.criterion}"] if self.criterion in criteria else []
        for option in criterion + given(self, fields):
            raise InputError(f"{option} is for {task}; if you want that, pass --task {task}")


def _max_features(text: str | None) -> int | float | str | None:
    """A whole number, a share, or a word, which the fit checks.

    >>> [*map(_max_features, ["3", "0.5", "sqrt"])]
    [3, 0.5, 'sqrt']
    """
    if text is None or (text.isalnum() and not text.isdecimal()):
        return text
    return (
        int(text)
        if text.isdecimal()
        else nearest(*exact_number("--max-features", text).as_integer_ratio())
    )


def _priors(items: Sequence[str], labels: Sequence[Label]) -> list[Fraction] | str | None:
    """From CLASS=SHARE for every class, or the one word "equal".

    >>> _priors(["yes=1", "no=3"], ["no", "yes"])
    [Fraction(3, 1), Fraction(1, 1)]
    """
    if [*items] in ([], ["equal"]):
        return "equal" if items else None
    pairs = (item.rpartition("=") for item in items)
    shares = {_class_index(name, labels): share for name, _, share in pairs}
    if len(items) != len(labels) or shares.keys() != {*range(len(labels))}:
        raise InputError(f"--priors takes equal, or CLASS=SHARE for each of {_classes(labels)}")
    return [exact_number("--priors", shares[index]) for index in range(len(labels))]


def _costs(
    items: Sequence[str], labels: Sequence[Label]
) -> dict[tuple[Label, Label], Fraction] | None:
    """From TRUE:PREDICTED=COST. Any other error costs 1.

    >>> _costs(["yes:no=5"], ["no", "yes"])
    {('yes', 'no'): Fraction(5, 1)}
    """
    costs = {}
    for item in items:
        pair, _, cost = item.rpartition("=")
        sides = [(pair[:at], pair[at + 1 :]) for at, c in enumerate(pair) if c == ":"]
        indices = ((_class_index(a, labels), _class_index(b, labels)) for a, b in sides)
        found = [(a, b) for a, b in indices if a is not None and b is not None]
        if len(found) != 1:
            raise InputError(
                f"--costs takes TRUE:PREDICTED=COST with classes among {_classes(labels)}, "
                f"not {quoted(item)}"
            )
        costs[labels[found[0][0]], labels[found[0][1]]] = exact_number("--costs", cost)
    return costs or None


def _class_index(text: str, labels: Sequence[Label]) -> int | None:
    """Which class the user named. True and False may be in any letter case, as in a file."""
    for index, label in enumerate(labels):
        if str(label) == (tidy(text).title() if isinstance(label, bool) else tidy(text)):
            return index
    return None


def _classes(labels: Sequence[Label]) -> str:
    return listing([quoted(str(label)) for label in labels])
