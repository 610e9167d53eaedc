"""The options of `exactfit tree` that shape the whole tree, and its growth by them."""

from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import partial
from typing import Annotated, TypeAlias, cast, get_args

import numpy as np
import typer

from reference.data.columns import Label, Levels
from reference.data.files import Dataset
from reference.data.files.options import listing, quoted, tidy
from reference.display.text import shown
from reference.errors import InputError
from reference.exact.rational import nearest
from reference.terminal import console
from reference.terminal.options import exact_number, given
from reference.terminal.reading import Words, described, listed, one_of, switch
from reference.tree import Tree, fit_classification_tree, fit_regression_tree
from reference.tree.classes import Priors
from reference.tree.fit import ClassCriterion, RegressionCriterion
from reference.tree.settings import MAX_BRANCHES

_Fit: TypeAlias = Callable[..., Tree]
"""A fitting function, which checks for itself the words that the user typed."""

_FOR_CLASSES, _FOR_NUMBERS = get_args(ClassCriterion), get_args(RegressionCriterion)


def grow(
    data: Dataset,
    task: str | None,
    seed: int,
    *,
    criterion: Annotated[
        str | None,
        one_of(
            _FOR_CLASSES + _FOR_NUMBERS,
            "What a split should lower. For classes: gini (the default), twoing or entropy. "
            "For numbers: squared_error (the default), absolute_error or poisson.",
            "NAME",
        ),
    ] = None,
    priors: Annotated[
        Words, described("A=1,B=3", "Each class's share of the population, or the word equal.")
    ] = None,
    costs: Annotated[
        Words, described("TRUE:PREDICTED=COST", "What an error costs. Other errors cost 1.")
    ] = None,
    branches: Annotated[
        int,
        typer.Option(
            metavar="N", min=2, max=MAX_BRANCHES, help="The most branches that a split may have."
        ),
    ] = 2,
    max_depth: Annotated[
        int | None, typer.Option(metavar="N", min=0, help="Maximum depth; the root is 0.")
    ] = None,
    min_samples_split: Annotated[
        int, typer.Option(metavar="N", min=2, help="A node with fewer rows is not split.")
    ] = 2,
    min_samples_leaf: Annotated[
        int, typer.Option(metavar="N", min=1, help="The fewest rows that a leaf may have.")
    ] = 1,
    allowed_error: Annotated[
        float | None, described("X", "Do not split a node whose error rate is at most this.")
    ] = None,
    allowed_variance: Annotated[
        float | None,
        described("X", "Do not split a node whose variance, or mean loss, is at most this."),
    ] = None,
    surrogates: Annotated[
        bool | None, typer.Option(help="Find surrogate splits.  [default: if values are missing]")
    ] = None,
    best_side: Annotated[
        bool,
        switch(
            "--best-side",
            "Send missing values down the branch that gains most, and use no surrogates.",
        ),
    ] = False,
    max_features: Annotated[
        str | None,
        described(
            "N|SHARE|sqrt|log2", "Search only so many features at each node, drawn by --seed."
        ),
    ] = None,
) -> Tree:
    """A classification tree if the target holds levels, or else a regression tree."""
    if isinstance(data.y, Levels):
        _refuse("regression", criterion, _FOR_NUMBERS, allowed_variance=allowed_variance)
        labels = data.y.compacted().levels
        fit = partial(
            cast(_Fit, fit_classification_tree),
            priors=_priors(listed(priors), labels),
            costs=_costs(listed(costs), labels),
            allowed_error=allowed_error,
        )
    else:
        if data.y and not (task or criterion) and len(np.unique(data.y.exact().numerators)) == 2:
            console.remark(
                f"The target {shown(data.target)} has only two values, and is taken as a number. "
                "If they are classes, pass --task classification."
            )
        _refuse(
            "classification",
            criterion,
            _FOR_CLASSES,
            priors=priors,
            costs=costs,
            allowed_error=allowed_error,
        )
        fit = partial(cast(_Fit, fit_regression_tree), allowed_variance=allowed_variance)
    if best_side and surrogates:
        raise InputError(
            "--best-side and --surrogates are two ways with missing values; choose one"
        )
    with console.progress("Growing") as report:
        return fit(
            data.X,
            data.y,
            weights=data.weights,
            criterion=criterion or ("gini" if isinstance(data.y, Levels) else "squared_error"),
            max_depth=max_depth,
            min_samples_split=min_samples_split,
            min_samples_leaf=min_samples_leaf,
            branches=branches,
            missing="best_side" if best_side else "surrogates",
            surrogates=surrogates,
            max_features=_max_features(max_features),
            seed=seed,
            progress=lambda share: report(share, 1),
        )


def _refuse(task: str, criterion: str | None, criteria: Sequence[str], **options: object) -> None:
    """Refuse the criteria and the options that belong to the other task."""
    for option in [f"--criterion {criterion}"] * (criterion in criteria) + given(**options):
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


def _priors(items: Sequence[str], labels: Sequence[Label]) -> Priors | None:
    """From CLASS=SHARE for every class, or the one word "equal".

    >>> _priors(["yes=1", "no=3"], ["no", "yes"])
    [Fraction(3, 1), Fraction(1, 1)]
    """
    if [*items] in ([], ["equal"]):
        return "equal" if items else None
    shares = {_label(name, labels): x for name, _, x in (item.rpartition("=") for item in items)}
    if len(items) != len(labels) or shares.keys() != {*labels}:
        raise InputError(f"--priors takes equal, or CLASS=SHARE for each of {_classes(labels)}")
    return [exact_number("--priors", shares[label]) for label in labels]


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
        cuts = (at for at, sign in enumerate(pair) if sign == ":")
        named = ((_label(pair[:at], labels), _label(pair[at + 1 :], labels)) for at in cuts)
        found = [both for both in named if None not in both]
        if len(found) != 1:
            raise InputError(
                f"--costs takes TRUE:PREDICTED=COST with classes among {_classes(labels)}, "
                f"not {quoted(item)}"
            )
        costs[found[0]] = exact_number("--costs", cost)
    return costs or None


def _label(text: str, labels: Sequence[Label]) -> Label | None:
    """Which class the user named. True and False may be in any letter case, as in a file."""
    word = tidy(text).title() if isinstance(labels[0], bool) else tidy(text)
    return next((label for label in labels if str(label) == word), None)


def _classes(labels: Sequence[Label]) -> str:
    return listing([quoted(str(label)) for label in labels])
