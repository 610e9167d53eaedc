"""The options with which the oracle's commands declare a subject's conventions."""

from typing import TYPE_CHECKING, Annotated

import typer

from reference.terminal.reading import Words, described, gathering, listed

if TYPE_CHECKING:
    from reference.oracle import Conventions as Declared
else:
    Declared = object  # The commands' annotations are evaluated, and --help must not load NumPy.

__all__ = ["Declared", "declares"]


def _conventions(
    *,
    preset: Annotated[
        str | None,
        described(
            "NAME", "Declare the conventions of sklearn, rpart, xgboost, lightgbm or pyfixest."
        ),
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
    small_sample: Annotated[
        Words, described("[KIND=]FACTOR", "A variance's factor, such as 1 or HC3=n/(n-p).")
    ] = None,
    test_df: Annotated[
        Words,
        described("[KIND=]DF", "Tests use t on n-p, n-1 or G-1 degrees of freedom, or normal."),
    ] = None,
    count: Annotated[
        str | None,
        described("all-rows|weights", "n counts rows of weight 0, or is the total weight."),
    ] = None,
    centre_tss: Annotated[
        str | None, described("always|never", "R-squared is about the mean, intercept or not.")
    ] = None,
    nested_levels: Annotated[
        str | None, described("free", "Levels nested in the clusters cost no degrees of freedom.")
    ] = None,
    digits: Annotated[
        Words, described("FIGURE=N", "This statistic has only so many correct digits.")
    ] = None,
    ignore: Annotated[Words, described("FIGURE", "Do not judge this figure.")] = None,
) -> Declared:
    given = {k: (listed(v) or None) if isinstance(v, list) else v for k, v in locals().items()}
    given["pruned"] = pruned or None
    del given["preset"]
    from reference.oracle.conventions import declared

    return declared(preset, **given)


declares = gathering("conventions", _conventions)
