"""The command, beside a short script. Both are timed whole, from their start to their end."""

import shutil
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from benchmarks.everyday.draws import about, classes, frame, shape
from benchmarks.tree_use import RPART

STATSMODELS = """
import sys, pandas, statsmodels.formula.api as smf
table = pandas.read_csv(sys.argv[1])
fit = smf.ols("y ~ " + " + ".join(table.columns[:-1]), table).fit()
print(fit.summary() if sys.argv[2] == "linear" else table.assign(new=fit.predict(table)).to_csv())
"""

FOLDER = tempfile.TemporaryDirectory()
TABLE, MODEL = Path(FOLDER.name, "table.csv"), Path(FOLDER.name, "model.json")


def run(*words):
    subprocess.run(words, capture_output=True, check=True)


exactfit = partial(run, sys.executable, "-m", "reference.cli")


def linear(rng):
    table = frame(rng, *about(rng, 5_000, 10), about(rng, 8, 3))
    table.to_csv(TABLE, index=False)
    ours = partial(exactfit, "linear", TABLE, "--target", "y")
    return shape(table), ours, partial(run, sys.executable, "-c", STATSMODELS, TABLE, "linear")


def linear_and_predict(rng):
    size, fit, _ = linear(rng)

    def ours():
        fit("--save", MODEL)
        exactfit("predict", MODEL, TABLE)

    return size, ours, partial(run, sys.executable, "-c", STATSMODELS, TABLE, "predict")


def tree(rows, columns, levels, n_classes=None):
    """Grow in full and prune by ten folds, as rpart is asked to."""

    def job(rng):
        table = frame(rng, *about(rng, rows, columns), about(rng, *levels))
        if n_classes:
            table["y"] = [f"class{k}" for k in classes(table.y.to_numpy(), n_classes)]
        table.to_csv(TABLE, index=False)
        ours = partial(exactfit, "tree", TABLE, "--target", "y")
        return shape(table), ours, partial(run, "Rscript", "-e", RPART, TABLE)

    return job


JOBS = {"exactfit linear": linear, "exactfit linear, then predict": linear_and_predict}
if shutil.which("Rscript"):
    JOBS["exactfit tree, two classes"] = tree(2_000, 8, [12, 4], n_classes=2)
    JOBS["exactfit tree, many text columns"] = tree(1_500, 35, [25, 15, *[8, 5, 4, 3] * 10])
