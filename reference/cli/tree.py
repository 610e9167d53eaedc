"""`exactfit tree`: the way from a file to a pruned tree."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated, Unpack

import typer

from reference import plot as pictures
from reference.cli.needs import needed, widened
from reference.cli.tree_growing import grow
from reference.cli.tree_pruning import Pruning
from reference.cli.tree_report import figures, lines
from reference.data.columns import Feature
from reference.data.files import Dataset, Reading, open_table
from reference.data.files.doubts import FileError
from reference.data.files.selection import TableRequest
from reference.data.writing import write_atomically
from reference.errors import InputError
from reference.terminal import console
from reference.terminal.options import File, Json, Save, Target, Weights, check_outputs
from reference.terminal.reading import described, gathering, one_of, reads_table
from reference.tree import Tree


@reads_table
@gathering("pruning", Pruning)
@gathering("growing", grow)
def tree(
    file: File,
    target: Target,
    weights: Weights = None,
    task: Annotated[
        str | None,
        one_of(
            ("classification", "regression"),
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
    growing: Callable[[Dataset, str | None, int], Tree],
    pruning: Pruning,
    reading: Reading,
) -> None:
    """Grow a CART tree exactly, and prune it by cross-validation.

    \b
    Example:
      exactfit tree flowers.csv --target species --rules --save model.json
    """
    outputs = {"--save": save, "--plot": plot, "--plot-pruning": plot_pruning, "--dot": dot}
    check_outputs(outputs | {"--sql": sql}, [file, pruning.validation])
    if pruning.fold_column is not None and pruning.fold_column in (target, weights):
        raise InputError("--fold-column must not be the target or the weights")
    data = _read(
        file,
        replace(reading, nominal=[*reading.nominal, *[target] * (task == "classification")]),
        target=target,
        weights=weights,
        groups=pruning.fold_column,
        numeric=[target] if task == "regression" else [],
        drop_missing=drop_missing,
    )
    whole = growing(data, task, pruning.seed)
    read = partial(_validation_rows, reading, data, whole, drop_missing)
    chosen = pruning.choose(whole, data, read)

    if sql:  # a file's numbers are decimals, which a database holds as the nearest floats
        as_read = replace(chosen.tree, settings=replace(whole.settings, decimals=True))
        write_atomically(sql, as_read.to_sql() + "\n")
    if save:
        from reference import models  # it loads the linear models too, which takes a while

        models.save(chosen.tree, save, missing=reading.missing, units=data.units)
    if plot:
        pictures.save(pictures.draw_tree(chosen.tree, data.target), plot)
    if plot_pruning:
        pictures.save(pictures.draw_pruning(chosen.validated or whole, chosen.tree), plot_pruning)
    if dot:
        write_atomically(dot, pictures.to_dot(chosen.tree, data.target))
    if json:
        console.show_json(figures(str(data.target), whole, chosen))
    else:
        console.show("\n".join(lines(str(data.target), whole, chosen, rules=rules, path=path)))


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
