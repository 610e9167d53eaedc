"""`exactfit tree`: the way from a file to a pruned tree."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated, Unpack

import numpy as np
import typer

from reference import plot as pictures
from reference.cli.needs import needed, widened
from reference.cli.tree_growing import Growing
from reference.cli.tree_pruning import Pruning
from reference.cli.tree_report import TreeReport
from reference.data.columns import Column, Feature, Levels
from reference.data.files import Dataset, Reading, open_table
from reference.data.files.doubts import FileError
from reference.data.files.selection import TableRequest
from reference.data.options import choice
from reference.data.writing import write_atomically
from reference.display.text import shown
from reference.errors import InputError
from reference.terminal import console
from reference.terminal.options import File, Json, Save, Target, Weights, check_outputs
from reference.terminal.reading import described, gathering, reads_table
from reference.tree import Tree
from reference.tree.problem import InputOptions


@reads_table
@gathering("pruning", Pruning)
@gathering("growing", Growing)
def tree(
    file: File,
    target: Target,
    weights: Weights = None,
    task: Annotated[
        str | None,
        described(
            "classification|regression",
            "The kind of tree. By default, classification if the target is text.",
        ),
    ] = None,
    drop_missing: Annotated[
        bool, typer.Option("--drop-missing", help="Leave out the rows with no target or weight.")
    ] = False,
    rules: Annotated[
        bool, typer.Option("--rules", help="Print the tree as if-then rules.")
    ] = False,
    path: Annotated[bool, typer.Option("--path", help="Print the pruning path too.")] = False,
    json: Json = False,
    save: Save = None,
    plot: Annotated[Path | None, described("FILE", "Draw the tree, as .png, .svg or .pdf.")] = None,
    plot_pruning: Annotated[
        Path | None, described("FILE", "Draw the error against the number of leaves.")
    ] = None,
    dot: Annotated[
        Path | None, described("FILE", "Write the tree in Graphviz's DOT language.")
    ] = None,
    sql: Annotated[Path | None, described("FILE", "Write the tree as one SQL expression.")] = None,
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
    check_outputs(
        outputs | {"--sql": sql}, [file, pruning.validation], pictures=[plot, plot_pruning]
    )

    data = _training_rows(file, reading, target, weights, task, pruning.fold_column, drop_missing)
    if task is None and growing.criterion is None and _has_two_values(data.y):
        console.remark(
            f"The target {shown(data.target)} has only two values, and is taken as a number. "
            "If they are classes, pass --task classification."
        )
    whole = growing.grow(data, pruning.seed)
    read = partial(_validation_rows, reading, data, whole, drop_missing)
    chosen = pruning.choose(whole, data, read)

    if sql:  # a file's numbers are decimals, which a database holds as the nearest floats
        as_read = replace(chosen.tree, inputs=InputOptions(decimals=True))
        write_atomically(sql, as_read.to_sql() + "\n")
    if save:
        from reference import models  # it loads the linear models too, which takes a while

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


def _has_two_values(target: Column | None) -> bool:
    if target is None or isinstance(target, Levels):
        return False
    return len(np.unique(target.exact().numerators)) == 2


def _training_rows(
    file: Path,
    reading: Reading,
    target: str,
    weights: str | None,
    task: str | None,
    fold_column: str | None,
    drop_missing: bool,
) -> Dataset:
    """The rows to fit. Their `groups` are their folds, if a column gives them."""
    if task is not None:
        choice("--task", task, ("classification", "regression"))
    if fold_column is not None and fold_column in (target, weights):
        raise InputError("--fold-column must not be the target or the weights")
    if task == "classification":
        reading = replace(reading, nominal=[*reading.nominal, target])
    return _read(
        file,
        reading,
        target=target,
        weights=weights,
        groups=fold_column,
        numeric=[target] if task == "regression" else [],
        drop_missing=drop_missing,
    )


def _validation_rows(
    reading: Reading, training: Dataset, tree: Tree, drop_missing: bool, file: Path
) -> Dataset:
    """Read as the training file was, except that its lines and sheets are its own."""
    skip = [item for item in reading.skip if item.isalpha()]
    reading = replace(
        reading, skip=skip, sheet=None, exclude=(), nominal=(), ordinal={}, numeric=()
    )
    target = Feature(
        str(training.target), "nominal" if tree.classes else "quantitative", tree.classes
    )
    schema = replace(tree.schema, features=(*needed(tree).features, target))
    try:
        data = _read(
            file,
            reading,
            target=target.name,
            weights=training.weights_name,
            schema=schema,
            units=training.units,
            drop_missing=drop_missing,
        )
    except FileError as error:  # options on its lines or names would apply to the training file
        if {"skip", "names", "no_header"} & {*(error.settling or ())}:
            error.settling = None
        raise
    return replace(data, X=widened(data.X, tree.schema))


def _read(file: Path, reading: Reading, **request: Unpack[TableRequest]) -> Dataset:
    """A file's rows for a tree, with what was read and left out told to the user."""
    with console.progress("Reading") as report:
        request["fitting"], request["progress"] = "tree", report
        with open_table(file, reading, whole=True, **request) as table:
            data = table.read()
    console.remark("\n".join(data.remarks))
    if left_out := table.n_rows - data.X.n_rows:
        console.remark(f"Rows left out for a missing target or weight: {left_out:,}.")
    return data
