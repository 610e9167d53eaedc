"""`exactfit tree`: the way from a file to a pruned tree."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from reference import models
from reference import plot as pictures
from reference.cli import console
from reference.cli.needs import needed, widened
from reference.cli.options import File, Json, Save, Target, Weights, check_outputs, complete
from reference.cli.reading import described, gathering, reads_table
from reference.cli.tree_growing import Growing
from reference.cli.tree_pruning import Pruning
from reference.cli.tree_report import TreeReport
from reference.data.columns import Column, Feature, Table
from reference.data.files import Dataset, Reading, open_table
from reference.data.files.writing import write_atomically
from reference.data.options import choice
from reference.errors import InputError
from reference.tree import Tree


@reads_table
@gathering("pruning", Pruning)
@gathering("growing", Growing)
def tree(
    file: File,
    target: Target,
    weights: Weights = None,
    task: Annotated[
        str | None,
        described("classification|regression", "By default, classes if the target is text."),
    ] = None,
    drop_missing: Annotated[
        bool, typer.Option("--drop-missing", help="Leave out the rows with no target or weight.")
    ] = False,
    rules: Annotated[bool, typer.Option("--rules", help="Print the tree as rules.")] = False,
    path: Annotated[bool, typer.Option("--path", help="Print the pruning path too.")] = False,
    json: Json = False,
    save: Save = None,
    plot: Annotated[Path | None, described("FILE", "Draw the tree.")] = None,
    plot_pruning: Annotated[Path | None, described("FILE", "Draw error against size.")] = None,
    dot: Annotated[Path | None, described("FILE", "Write the tree for Graphviz.")] = None,
    *,
    growing: Growing,
    pruning: Pruning,
    reading: Reading,
) -> None:
    """Grow a CART tree exactly, and prune it by cross-validation.

    \b
    Example:
      exactfit tree flowers.csv --target species --rules --save model.json
    """
    outputs = {"--save": save, "--plot": plot, "--plot-pruning": plot_pruning, "--dot": dot}
    check_outputs(outputs, [file, pruning.validation], pictures=[plot, plot_pruning])

    data, fold_of = _training_rows(
        file, reading, target, weights, task, pruning.fold_column, drop_missing
    )
    whole = growing.grow(data)
    read = partial(_validation_rows, reading, data, whole, drop_missing)
    chosen = pruning.choose(whole, data, fold_of, read)

    if save:
        models.save(chosen.tree, save, missing=reading.missing, units=data.units)
    if plot:
        pictures.save(pictures.draw_tree(chosen.tree, data.target), plot)
    if plot_pruning and chosen.validated:
        pictures.save(pictures.draw_pruning(chosen.validated), plot_pruning)
    elif plot_pruning:
        pictures.save(pictures.draw_pruning(whole, chosen=chosen.tree), plot_pruning)
    if dot:
        write_atomically(dot, pictures.to_dot(chosen.tree, data.target))
    report = TreeReport(str(data.target), whole, chosen)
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
            file,
            reading,
            target=target,
            weights=weights,
            numeric=numeric,
            progress=report,
            whole=True,
        ) as table,
    ):
        data = table.read()
        table.refuse_empty(features=False)
    data = _complete(data, drop_missing)
    if fold_column is None:
        return data, None
    features = dict(zip(data.X.names, data.X.columns, strict=True))
    if (fold_of := features.pop(table.layout.names[table.layout.find(fold_column)], None)) is None:
        raise InputError("--fold-column must not be the target, the weights or an excluded column")
    return replace(data, X=Table((*features.values(),), (*features,), data.X.n_rows)), fold_of


def _validation_rows(
    reading: Reading, training: Dataset, tree: Tree, drop_missing: bool, file: Path
) -> Dataset:
    """Read as the training file was, except that its lines and sheets are its own."""
    skip = [item for item in reading.skip if item.isalpha()]
    reading = replace(reading, skip=skip, sheet=None, exclude=(), nominal=(), ordinal={})
    target = Feature(
        str(training.target), "nominal" if tree.classes else "quantitative", tree.classes
    )
    schema = replace(tree.schema, features=(*needed(tree).features, target))
    weights = training.weights_name
    with open_table(
        file,
        reading,
        target=target.name,
        weights=weights,
        schema=schema,
        units=training.units,
        whole=True,
    ) as table:
        data = table.read()
        table.refuse_empty(features=False)
    return _complete(replace(data, X=widened(data.X, tree.schema)), drop_missing)


def _complete(data: Dataset, drop_missing: bool) -> Dataset:
    console.remark("\n".join(data.remarks))
    kept = complete(data, drop_missing, features=False)
    if left_out := data.X.n_rows - kept.X.n_rows:
        console.remark(f"Rows left out for a missing target or weight: {left_out:,}.")
    return kept
