"""What follows a tree's growth: its file, its rules, and the command's cross-validation."""

import shutil
import subprocess
import sys
import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.harness import against, header, row, seconds
from benchmarks.trees import TASKS, table
from reference.models import load, save

RPART = """
d <- read.csv(commandArgs(TRUE)[1], stringsAsFactors = TRUE)
control <- rpart::rpart.control(minsplit = 2, minbucket = 1, cp = 0, xval = 10)
invisible(rpart::rpart(y ~ ., d, control = control))
"""


def text_table(task, n=10**4):
    """Eight numbers of three decimals, a column of 50 levels and one of two."""
    X, y, _ = table("regression", n, 8)
    rng = np.random.default_rng(1)
    state, member = rng.integers(50, size=n), rng.integers(2, size=n)
    y = y + rng.normal(size=50)[state] + member
    frame = pd.DataFrame(X.round(3)).add_prefix("x")
    frame["state"], frame["member"] = [f"s{k}" for k in state], np.where(member, "yes", "no")
    return frame.assign(y=y.round(3) if task == "regression" else np.where(y > 0.5, "up", "down"))


def files(folder):
    header("a full tree on 100,000 × 20", "leaves", "saving, over growing", "loading", "rules()")
    path = folder / "tree.json"
    for task, (fit, _) in TASKS.items():
        X, y, _ = table(task, 10**5)
        tree = fit(X, y)
        growing, *others = seconds(
            partial(fit, X, y),
            partial(save, tree, path),
            partial(load, path),
            lambda tree=tree: replace(tree).rules(),  # a copy, without what the last round cached
            budget=0,
            rounds=2,
        )
        row(task, f"{tree.n_leaves:,}", *(against(time / growing, None) for time in others))


def command(folder):
    """Both programs are timed whole, from their start to their end."""
    header("exactfit tree on 10,000 rows with text columns", "time", "over rpart, with 10 folds")
    run, path = partial(subprocess.run, capture_output=True, check=True), folder / "table.csv"
    for task in ("regression", "two classes") if shutil.which("Rscript") else ():
        text_table(task).to_csv(path, index=False)
        mine, theirs = seconds(
            partial(run, [sys.executable, "-m", "reference.cli", "tree", path, "--target", "y"]),
            partial(run, ["Rscript", "-e", RPART, path]),
            budget=0,
            rounds=2,
        )
        row(task, f"{mine:.3g} s", against(mine / theirs, 1))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        for part in (files, command):
            if part.__name__ in (sys.argv[1:] or [part.__name__]):
                part(Path(name))
