"""Reading a CSV file exactly, against `pandas.read_csv`; and how commands grow with the rows.

Words on the command line select the rows whose titles hold one of them, such as quoted or predict.
"""

import csv
import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import chdir, redirect_stderr, redirect_stdout
from functools import partial

import numpy as np
import pandas as pd

from benchmarks.harness import against, header, peak_bytes, row, seconds
from reference.cli.commands import application
from reference.data.files import read_table

ROWS, COLUMNS = 100_000, 20
BOUND = 10
TIME_GROWTH, MEMORY_GROWTH = 15, 10
"""What ten times the rows may cost."""

COMMANDS = {
    "linear {} --target x0 --save linear.json": ROWS // 5,
    "predict linear.json {}": ROWS // 5,
    "tree {} --target x0 --max-depth 8 --save tree.json": ROWS // 20,
    "predict tree.json {}": ROWS // 5,
}
"""Each with the fewer of the two numbers of rows that it gets."""


def tables() -> Iterator[tuple[str, pd.DataFrame, dict[str, object]]]:
    """Each table's title, its values, and how it is written."""
    random = np.random.default_rng(0)
    floats = pd.DataFrame(random.normal(size=(ROWS, COLUMNS))).add_prefix("x")
    short = (100 * floats).round(2)
    yield "integers", short.astype(int), {}
    yield "two decimals", short, {}
    yield "17-digit floats", floats, {}
    yield "19 digits with exponents", floats, {"float_format": "%.18e"}
    yield "semicolons and decimal commas", short, {"sep": ";", "decimal": ","}
    yield "semicolons and integers", short.astype(int), {"sep": ";"}
    yield "separated by spaces", short, {"sep": " "}
    yield "a twentieth missing", short.mask(random.random(short.shape) < 0.05), {}
    words = short.assign(x0=random.choice(["a", "b", "c"], ROWS))
    yield "one text column", words, {}
    yield "one quoted text column", words, {"quoting": csv.QUOTE_NONNUMERIC}


def is_selected(title: str) -> bool:
    return not sys.argv[1:] or any(word in title for word in sys.argv[1:])


def reading() -> None:
    header(f"{ROWS:,} × {COLUMNS}", "exactfit", "pandas", "ratio")
    for title, frame, form in tables():
        if not is_selected(title):
            continue
        frame.to_csv("table.csv", index=False, **form)
        dialect = {key: form[key] for key in form.keys() & {"sep", "decimal"}}
        works = partial(read_table, "table.csv"), partial(pd.read_csv, "table.csv", **dialect)
        ours, theirs = seconds(*works, budget=0)
        row(title, f"{ours:.2f} s", f"{theirs:.2f} s", against(ours / theirs, BOUND))


def run(line: str) -> None:
    """A command, without the time that Python takes to start."""
    with open(os.devnull, "w") as nowhere, redirect_stdout(nowhere), redirect_stderr(nowhere):
        application(line.split()[0])(line.split(), standalone_mode=False)


def growth() -> None:
    header(f"command, on {COLUMNS} columns", "rows", "time", "growth", "memory", "growth")
    for command, few in COMMANDS.items():
        if not is_selected(command):
            continue
        values = np.random.default_rng(0).normal(size=(10 * few, COLUMNS)).round(4)
        frame = pd.DataFrame(values).add_prefix("x")
        frame[:few].to_csv("few.csv", index=False)
        frame.to_csv("many.csv", index=False)
        name, model, *_ = command.split()
        if name == "predict" and not os.path.exists(model):
            run(next(each for each in COMMANDS if each.endswith(model)).format("few.csv"))
        works = [partial(run, command.format(file)) for file in ("few.csv", "many.csv")]
        (quick, slow), (small, large) = seconds(*works, budget=0, rounds=2), map(peak_bytes, works)
        row(
            *(command.format("FILE"), f"{few:,} → {10 * few:,}"),
            *(f"{quick:.2f} → {slow:.2f} s", against(slow / quick, TIME_GROWTH)),
            *(f"{small / 1e6:.0f} → {large / 1e6:.0f} MB", against(large / small, MEMORY_GROWTH)),
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        reading()
        growth()
