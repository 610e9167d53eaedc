"""Reading a CSV file exactly, as our time over `pandas.read_csv`'s, and streaming's memory."""

import tempfile
from collections import deque
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.harness import against, header, peak_bytes, row, seconds
from reference.data.files import open_table, read_table

ROWS, COLUMNS = 100_000, 20
BOUND = 10


def tables() -> Iterator[tuple[str, pd.DataFrame, dict[str, Any]]]:
    """Each table's title, its values, and how it is written."""
    random = np.random.default_rng(0)
    floats = pd.DataFrame(random.normal(size=(ROWS, COLUMNS))).add_prefix("x")
    short = (100 * floats).round(2)
    yield "integers", short.astype(int), {}
    yield "two decimals", short, {}
    yield "17-digit floats", floats, {}
    yield "19 digits with exponents", floats, {"float_format": "%.18e"}
    yield "semicolons and decimal commas", short, {"sep": ";", "decimal": ","}
    yield "a twentieth missing", short.mask(random.random(short.shape) < 0.05), {}
    yield "one text column", short.assign(x0=random.choice(["a", "b", "c"], ROWS)), {}


def stream(path: Path) -> None:
    with open_table(path) as file:
        deque(file.chunks(), maxlen=0)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.csv")
        header(f"{ROWS:,} × {COLUMNS}", "exactfit", "pandas", "ratio")
        for title, frame, form in tables():
            frame.to_csv(path, index=False, **form)
            dialect = {key: form[key] for key in form.keys() & {"sep", "decimal"}}
            ours, theirs = seconds(
                partial(read_table, path), partial(pd.read_csv, path, **dialect), budget=0
            )
            row(title, f"{ours:.2f} s", f"{theirs:.2f} s", against(ours / theirs, BOUND))
        header("rows streamed", "peak memory")
        for rows in (ROWS // 5, ROWS):
            frame[:rows].to_csv(path, index=False)
            row(f"{rows:,}", f"{peak_bytes(partial(stream, path)) / 1e6:.0f} MB")


if __name__ == "__main__":
    main()
