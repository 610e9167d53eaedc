"""Trees against scikit-learn's, and against rpart's where R is installed."""

import shutil
import subprocess
import sys
import tempfile
from dataclasses import replace
from functools import partial

import numpy as np
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from benchmarks.harness import against, header, peak_bytes, row, seconds
from reference import fit_classification_tree, fit_regression_tree
from reference.exact import logarithms

TASKS = {
    "regression": (fit_regression_tree, DecisionTreeRegressor),
    "three classes": (fit_classification_tree, DecisionTreeClassifier),
}
RPART = """
a <- commandArgs(TRUE); n <- as.integer(a[2])
d <- as.data.frame(matrix(readBin(a[1], "double", file.size(a[1]) / 8), n, byrow = TRUE))
if (a[4] != "regression") d$V1 <- factor(d$V1)
control <- rpart::rpart.control(minsplit = 2, minbucket = 1, cp = 0, xval = 0, maxcompete = 0,
                                maxsurrogate = 0, maxdepth = as.integer(a[3]))
cat(min(replicate(2, system.time(rpart::rpart(V1 ~ ., d, control = control))[["elapsed"]])))
"""


def table(task, n, p=20, form="continuous"):
    """Normal features, of which three make a noisy target; its terciles are the classes."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n, p))
    y = X[:, 0] + np.sin(2 * X[:, 1]) + X[:, 0] * X[:, 2] + rng.normal(size=n) / 2
    if task != "regression":
        y = np.digitize(y, np.quantile(y, [1 / 3, 2 / 3]))
    if form == "ten values":
        X = np.floor(2 * X).clip(-5, 4)
    if form == "5% missing":
        X[rng.random(X.shape) < 0.05] = np.nan
    return X, y, rng.uniform(0.5, 2, n) if form == "weights" else None


def rpart_seconds(task, X, y, depth):
    with tempfile.NamedTemporaryFile() as file:
        np.column_stack([y, X]).tofile(file.name)
        command = ["Rscript", "-e", RPART, file.name, str(len(y)), str(depth), task]
        return float(subprocess.run(command, capture_output=True, check=True).stdout)


def growing(n, p, form, depth, bound=None, with_rpart=False):
    for task, (ours, peer) in TASKS.items():
        X, y, weights = table(task, n, p, form)
        mine, theirs = seconds(
            partial(ours, X, y, weights=weights, max_depth=depth),
            partial(peer(max_depth=depth, random_state=0).fit, X, y, weights),
            budget=1,
            rounds=1 if n > 10**5 else 3,
        )
        with_rpart = with_rpart and shutil.which("Rscript")
        rpart = against(rpart_seconds(task, X, y, depth) / theirs, None) if with_rpart else ""
        size = f"{n:,} × {p}, {form}"
        row(size, task, str(depth or "full"), f"{mine:.3g} s", against(mine / theirs, bound), rpart)


def many_classes(n_classes):
    """4,000 × 8. The classes are equal slices of the noisy target."""
    X, y, _ = table("regression", 4_000, 8)
    return X, np.argsort(np.argsort(y)) * n_classes // len(y)


def one_hot(task):
    """5,000 × 300: the indicators of ten text columns of 30 levels, each level with an effect."""
    rng = np.random.default_rng(0)
    codes = rng.integers(30, size=(5_000, 10)) + np.arange(0, 300, 30)
    X = np.zeros((5_000, 300))
    np.put_along_axis(X, codes, 1, axis=1)
    y = X @ rng.normal(size=300) + rng.normal(size=5_000)
    return X, y if task == "regression" else np.digitize(y, np.quantile(y, [1 / 3, 2 / 3]))


def counts():
    X, y, _ = table("regression", 10**4, 10)
    return X, np.random.default_rng(1).poisson(np.exp(y / 3 + 1))


def continuous(task, n, p=20, form="continuous"):
    return table(task, n, p, form)[:2]


REGRESSION, CLASSES = TASKS
ORDINARY = {  # by the word that selects them: what it is, the task, the data, options, the bound
    "classes": [
        ("4,000 × 8, 100 classes", CLASSES, partial(many_classes, 100), {"criterion": "gini"}, 4),
        ("4,000 × 8, 26 classes", CLASSES, partial(many_classes, 26), {"criterion": "entropy"}, 4),
    ],
    "one-hot": [("5,000 × 300, one-hot", task, partial(one_hot, task), {}, 4) for task in TASKS],
    "ten-values": [
        (
            "100,000 × 20, ten values",
            task,
            partial(continuous, task, 10**5, form="ten values"),
            {"max_depth": 8},
            0.6,
        )
        for task in TASKS
    ],
    "poisson": [("10,000 × 10", REGRESSION, counts, {"criterion": "poisson", "max_depth": 8}, 2)],
    "absolute": [
        (
            "10,000 × 10",
            REGRESSION,
            partial(continuous, REGRESSION, 10**4, 10),
            {"criterion": "absolute_error", "max_depth": 8},
            10,
        )
    ],
    "best-side": [
        (
            "100,000 × 20, 5% missing",
            task,
            partial(continuous, task, 10**5, form="5% missing"),
            {"missing": "best_side", "max_depth": 8},
            None,
        )
        for task in TASKS
    ],
    "tiny": [("30 × 3", task, partial(continuous, task, 30, 3), {}, None) for task in TASKS],
}


def ordinary(what, task, data, options, bound):
    ours, peer = TASKS[task]
    X, y = data()

    def cold():
        logarithms._log_ball.cache_clear()  # the only cache that outlives a fit
        ours(X, y, **options)

    shared = {name: value for name, value in options.items() if name != "missing"}
    mine, theirs = seconds(cold, partial(peer(random_state=0, **shared).fit, X, y), budget=1)
    given = ", ".join(f"{name}={value}" for name, value in options.items())
    row(
        what,
        given if "criterion" in options else f"{task}, {given}".rstrip(", "),
        f"{mine:.3g} s",
        against(mine / theirs, bound),
    )


def using(depth):
    for task, (ours, peer) in TASKS.items():
        X, y, _ = table(task, 10**5)
        tree, other = ours(X, y, max_depth=depth), peer(max_depth=depth, random_state=0).fit(X, y)
        mine, theirs = seconds(partial(tree.predict, X), partial(other.predict, X), budget=1)
        # A tree keeps its path, so each round asks a fresh copy.
        path, growth = seconds(
            lambda tree=tree: replace(tree).pruning_path(), partial(ours, X, y, max_depth=depth)
        )
        cells = against(mine / theirs, 3), against(path / growth, 1)
        row(task, str(depth or "full"), f"{tree.n_leaves:,}", *cells)


def scaling(depth):
    for task, (ours, _) in TASKS.items():
        fits = [partial(ours, *table(task, n)[:2], max_depth=depth) for n in (2 * 10**4, 2 * 10**5)]
        (few, many), (small, large) = seconds(*fits, budget=1), map(peak_bytes, fits)
        row(task, str(depth or "full"), against(many / few, 15), against(large / small, 10))


def main(parts):
    if "fit" in parts or "large" in parts or "other" in parts:
        header("rows × columns", "task", "depth", "exactfit", "over scikit-learn", "rpart")
    if "fit" in parts:
        growing(10**5, 20, "continuous", 8, 0.4, with_rpart=True)
        growing(10**5, 20, "continuous", None, 0.7)
    if "large" in parts:
        growing(10**6, 20, "continuous", 8, 0.5)
    if "other" in parts:
        for form in ("weights", "ten values", "5% missing"):
            growing(10**5, 20, form, 8)
            growing(10**5, 20, form, None)
    if words := [word for word in ORDINARY if word in parts]:
        header("table", "task or options", "exactfit", "over scikit-learn")
        for work in (work for word in words for work in ORDINARY[word]):
            ordinary(*work)
    if "use" in parts:
        header("task", "depth", "leaves", "predicting, over scikit-learn", "path, over growing")
        using(8)
        using(None)
    if "memory" in parts:
        header("task", "extra memory over X, at 1,000,000 × 20 and depth 8")
        for task, (ours, _) in TASKS.items():
            X, y, _ = table(task, 10**6)
            row(task, against(peak_bytes(partial(ours, X, y, max_depth=8)) / X.nbytes, 6))
    if "scaling" in parts:
        header("task", "depth", "time, 200,000 rows over 20,000", "memory")
        scaling(8)
        scaling(None)


if __name__ == "__main__":
    main(sys.argv[1:] or ["fit", "large", "other", *ORDINARY, "use", "memory", "scaling"])
