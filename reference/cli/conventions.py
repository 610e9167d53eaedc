"""The options with which the oracle's commands declare a subject's conventions."""

from typing import TYPE_CHECKING, Annotated

import typer

from reference.terminal.reading import described, gathering

if TYPE_CHECKING:
    from reference.oracle import Conventions as Declared
else:
    Declared = object  # The commands' annotations are evaluated, and --help must not load NumPy.

__all__ = ["Declared", "declares"]


def _conventions(
    *,
    preset: Annotated[
        str | None,
        described("NAME", "Declare the conventions of sklearn, rpart, xgboost or lightgbm."),
    ] = None,
    precision: Annotated[
        str | None, described("float64|float32", "The floats that your code computes in.")
    ] = None,
    features: Annotated[
        str | None, described("float64|float32", "The floats in which your tree holds X.")
    ] = None,
    left: Annotated[
        str | None, described("le|lt", "A row goes left when x <= t, or when x < t.")
    ] = None,
    threshold: Annotated[
        str | None, described("midpoint", "A threshold is midway between two values.")
    ] = None,
    zero_gain: Annotated[
        str | None, described("split|stop", "What becomes of an impure node where no split gains.")
    ] = None,
    feature_gap: Annotated[
        float | None, described("X", "Feature values this close count as equal.")
    ] = None,
    pure_below: Annotated[
        float | None, described("X", "A node with at most this impurity counts as pure.")
    ] = None,
    pruned: Annotated[
        bool,
        typer.Option("--pruned", help="The tree is pruned, so that most nodes may stay leaves."),
    ] = False,
    rank_cutoff: Annotated[
        float | None,
        described("X", "Least squares drops singular values below this share of the largest."),
    ] = None,
    min_gain: Annotated[
        float | None, described("X", "A node stays a leaf if no split gains more than this.")
    ] = None,
    min_leaf_weight: Annotated[
        float | None, described("X", "No split leaves a child lighter than this.")
    ] = None,
    nominal_search: Annotated[
        str | None, described("all|ordered", "Try all subsets of levels, or cut them in order.")
    ] = None,
    depth_limit: Annotated[
        int | None, described("N", "No tree grows deeper than this, whatever it is asked.")
    ] = None,
) -> Declared:
    given = {**locals()}
    given["pruned"] = pruned or None
    from reference.oracle.conventions import declared

    return declared(given.pop("preset"), **given)


declares = gathering("conventions", _conventions)
