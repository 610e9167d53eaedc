"""`exactfit tree`: its options, and the way from a file to a pruned tree."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from reference.cli import console
from reference.cli.classes import costs_of, priors_of
from reference.cli.options import File, Json, Save, Target, Weights, complete
from reference.cli.outputs import check_outputs
from reference.cli.reading import Words, described, listed, reads_table
from reference.data.columns import Column, Feature, Levels, Table
from reference.data.files import Dataset, Reading, open_table
from reference.data.files.writing import write_atomically
from reference.data.options import choice
from reference.errors import InputError

if TYPE_CHECKING:
    from reference.tree import Tree

_STEPS = 1_000
"""Of a progress bar that is told a share."""


@reads_table
def tree(
    file: File,
    target: Target,
    weights: Weights = None,
    task: Annotated[
        str | None,
        described("classification|regression", "By default, classes if the target is text."),
    ] = None,
    criterion: Annotated[
        str | None, described("gini|twoing|entropy", "For classes.  [default: gini]")
    ] = None,
    priors: Annotated[Words, described("A=1,B=3", "Each class's share; or equal.")] = None,
    costs: Annotated[Words, described("TRUE:PREDICTED=COST", "Other errors cost 1.")] = None,
    branches: Annotated[int, typer.Option(metavar="N", help="The most that a split has.")] = 2,
    max_depth: Annotated[int | None, described("N", "Stop at this depth.")] = None,
    min_samples_split: Annotated[int, typer.Option(metavar="N", help="Rows to be split.")] = 2,
    min_samples_leaf: Annotated[int, typer.Option(metavar="N", help="Rows in a leaf.")] = 1,
    allowed_error: Annotated[float | None, described("X", "Stop within this error rate.")] = None,
    allowed_variance: Annotated[float | None, described("X", "Stop within this variance.")] = None,
    surrogates: Annotated[
        bool | None,
        typer.Option(help="Find surrogate splits.  [default: if values are missing]"),
    ] = None,
    drop_missing: Annotated[
        bool, typer.Option("--drop-missing", help="Leave out the rows with no target or weight.")
    ] = False,
    prune: Annotated[
        str | None, described("one-se|min|none", "The cross-validation's rule.  [default: one-se]")
    ] = None,
    folds: Annotated[int, typer.Option(metavar="N", help="Of the cross-validation.")] = 10,
    fold_column: Annotated[str | None, described("COLUMN", "Gives each row's fold.")] = None,
    seed: Annotated[int, typer.Option(metavar="N", help="Deals the rows into folds.")] = 0,
    alpha: Annotated[float | None, described("X", "Or prune at this cost for a leaf.")] = None,
    max_risk: Annotated[float | None, described("X", "Or prune within this risk.")] = None,
    validation: Annotated[Path | None, described("FILE", "Or prune for these rows.")] = None,
    rules: Annotated[bool, typer.Option("--rules", help="Print the tree as rules.")] = False,
    path: Annotated[bool, typer.Option("--path", help="Print the pruning path too.")] = False,
    json: Json = False,
    save: Save = None,
    plot: Annotated[Path | None, described("FILE", "Draw the tree.")] = None,
    plot_pruning: Annotated[Path | None, described("FILE", "Draw error against size.")] = None,
    dot: Annotated[Path | None, described("FILE", "Write the tree for Graphviz.")] = None,
    *,
    reading: Reading,
) -> None:
    """Grow a CART tree exactly, and prune it by cross-validation.

    \b
    Example:
      exactfit tree flowers.csv --target species --rules --save model.json
    """
    from reference import models
    from reference import plot as pictures
    from reference.cli.tree_report import TreeReport
    from reference.tree import cross_validate, fit_classification_tree, fit_regression_tree

    outputs = {"--save": save, "--plot": plot, "--plot-pruning": plot_pruning, "--dot": dot}
    check_outputs(outputs, [file, validation], pictures=[plot, plot_pruning])
    ways = {"--prune": prune, "--alpha": alpha, "--max-risk": max_risk, "--validation": validation}
    if len(given := _given(ways)) > 1:
        raise InputError(f"{given[0]} and {given[1]} are two ways to prune; choose one")
    rule = choice("--prune", prune or ("none" if given else "one-se"), ("one-se", "min", "none"))
    data, fold_of = _training_rows(file, reading, target, weights, task, fold_column, drop_missing)

    fit: Callable[..., Tree]
    if isinstance(data.y, Levels):
        _refuse(_given({"--allowed-variance": allowed_variance}), "regression")
        labels = data.y.compacted().levels
        fit = partial(
            fit_classification_tree,
            criterion=choice("--criterion", criterion or "gini", ("gini", "twoing", "entropy")),
            priors=priors_of(listed(priors), labels),
            costs=costs_of(listed(costs), labels),
            allowed_error=allowed_error,
        )
    else:
        others = {"--priors": priors, "--costs": costs, "--allowed-error": allowed_error}
        _refuse(_given({"--criterion": criterion, **others}), "classification")
        fit = partial(fit_regression_tree, allowed_variance=allowed_variance)
    with _share("Growing") as progress:
        whole: Tree = fit(
            data.X,
            data.y,
            weights=data.weights,
            max_depth=max_depth,
            min_samples_split=min_samples_split,
            min_samples_leaf=min_samples_leaf,
            branches=branches,
            surrogates=surrogates,
            progress=progress,
        )

    report = TreeReport(str(data.target), whole, whole, "Not pruned")
    if alpha is not None or max_risk is not None:
        how = f"at alpha {alpha}" if max_risk is None else f"within the risk {max_risk}"
        report = replace(report, tree=whole.prune(alpha, max_risk=max_risk), how=f"Pruned {how}")
    elif validation is not None:
        test = _validation_rows(validation, reading, data, whole, drop_missing)
        pruned = whole.prune(validation=(test.X, test.y, test.weights))
        risk = pruned.risk(test.X, test.y, test.weights)
        report = replace(report, tree=pruned, how="Pruned for the validation rows", held_out=risk)
    elif rule != "none" and (n_rows := whole.nodes[0].n_rows) > 1:
        with _share("Cross-validating") as progress:
            found = cross_validate(
                *(whole, data.X, data.y, data.weights),
                folds=folds if fold_of is None else fold_of,
                seed=seed,
                rule="min" if rule == "min" else "one_se",
                progress=progress,
            )
        which = "the least error" if rule == "min" else "the one-standard-error rule"
        dealt = f"{min(folds, n_rows)} folds, seed {seed}" if fold_of is None else "given folds"
        how = f"Pruned by cross-validation ({dealt}) and {which}"
        report = replace(report, tree=found.tree, how=how, validated=found)

    if save:
        models.save(report.tree, save)
    if plot:
        pictures.save(pictures.draw_tree(report.tree, data.target), plot)
    if plot_pruning and report.validated:
        pictures.save(pictures.draw_pruning(report.validated), plot_pruning)
    elif plot_pruning:
        pictures.save(pictures.draw_pruning(whole, chosen=report.tree), plot_pruning)
    if dot:
        write_atomically(dot, pictures.to_dot(report.tree, data.target))
    if json:
        console.show_json(report.data())
    else:
        console.show(report.text(rules=rules, path=path))


def _training_rows(
    file: Path,
    reading: Reading,
    target: str,
    weights: str | None,
    task: str | None,
    fold_column: str | None,
    drop_missing: bool,
) -> tuple[Dataset, Column | None]:
    """The rows to fit, and their folds if a column gives them."""
    if task is not None:
        choice("--task", task, ("classification", "regression"))
    extra = [] if fold_column is None else [fold_column]
    classes = [target] if task == "classification" else []
    columns = [*reading.columns, *extra] if reading.columns else []
    reading = replace(reading, nominal=[*reading.nominal, *classes, *extra], columns=columns)
    numeric = [target] if task == "regression" else []
    with (
        console.progress("Reading") as report,
        open_table(
            file, reading, target=target, weights=weights, numeric=numeric, progress=report
        ) as table,
    ):
        data = _complete(table.read(), drop_missing)
    if fold_column is None:
        return data, None
    features = dict(zip(data.X.names, data.X.columns, strict=True))
    if (fold_of := features.pop(table.layout.names[table.layout.find(fold_column)], None)) is None:
        raise InputError("--fold-column must not be the target, the weights or an excluded column")
    return replace(data, X=Table((*features.values(),), (*features,), data.X.n_rows)), fold_of


def _validation_rows(
    file: Path, reading: Reading, training: Dataset, tree: "Tree", drop_missing: bool
) -> Dataset:
    """Read as the training file was, except that its lines and sheets are its own."""
    skip = [item for item in reading.skip if item.isalpha()]
    reading = replace(reading, skip=skip, sheet=None, exclude=(), nominal=(), ordinal={})
    target = Feature(
        str(training.target), "nominal" if tree.classes else "quantitative", tree.classes
    )
    schema = replace(tree.schema, features=(*tree.schema.features, target))
    weights = training.weights_name
    with open_table(file, reading, target=target.name, weights=weights, schema=schema) as table:
        return _complete(table.read(), drop_missing)


def _complete(data: Dataset, drop_missing: bool) -> Dataset:
    console.remark("\n".join(data.remarks))
    kept = complete(data, drop_missing, features=False)
    if left_out := data.X.n_rows - kept.X.n_rows:
        console.remark(f"Rows left out for a missing target or weight: {left_out:,}.")
    return kept


def _given(options: Mapping[str, object]) -> list[str]:
    return [name for name, value in options.items() if value is not None]


def _refuse(options: list[str], task: str) -> None:
    if options:
        raise InputError(
            f"{options[0]} is for {task}; if that is what you want, pass --task {task}"
        )


@contextmanager
def _share(description: str) -> Iterator[Callable[[float], None]]:
    with console.progress(description) as report:
        yield lambda share: report(round(share * _STEPS), _STEPS)
