"""How long the oracle's commands take: `python -m benchmarks.oracle`."""

import json
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from benchmarks.harness import header, row, seconds
from reference.oracle.assertions import sklearn_nodes

SKLEARN = ["--preset", "sklearn"]
ADAPTER = ["--", sys.executable, Path(__file__).parents[1] / "examples" / "sklearn_adapter.py"]
OURS = ["--", sys.executable, "-m", "reference.oracle.adapter"]


def timed(title, limit, *words):
    """The whole command, from its start. It must pass."""
    command = [sys.executable, "-m", "reference.cli", *words]
    run = partial(subprocess.run, command, check=True, capture_output=True)
    (took,) = seconds(run, budget=0, rounds=2)
    row(title, f"{took:.1f} s", f"{limit} s{'' if took < limit else ', MISSED'}")


def audited(folder, criterion):
    """The arguments that audit scikit-learn's tree of depth 8 on 10⁴ × 20."""
    random = np.random.default_rng(0)
    X = random.normal(size=(10_000, 20))
    y = X[:, 0] + np.sin(3 * X[:, 1]) + X[:, 2] * X[:, 3] + random.normal(size=len(X))
    classifies = criterion != "squared_error"
    y = np.digitize(y, [-1, 0, 1]) if classifies else y
    Tree = DecisionTreeClassifier if classifies else DecisionTreeRegressor
    tree = Tree(criterion=criterion, max_depth=8, random_state=0).fit(X, y).tree_
    table, answer = Path(folder, "rows.csv"), Path(folder, "tree.json")
    names = ",".join([*(f"x{j}" for j in range(20)), "y"])
    np.savetxt(table, np.column_stack([X, y]), "%.17g", ",", header=names, comments="")
    answer.write_text(json.dumps({"nodes": sklearn_nodes(tree, classifies)}))
    return [table, "--target", "y", answer, "--criterion", criterion, *SKLEARN]


if __name__ == "__main__":
    header("command", "time", "limit")
    timed("`--help`", 1, "--help")
    for name, subject in (("scikit-learn", [*SKLEARN, *ADAPTER]), ("exactfit", OURS)):
        timed(f"`check --tier ordinary`, {name}", 15, "check", "--tier", "ordinary", *subject)
        timed(f"`check`, {name}", 60, "check", *subject)
    with tempfile.TemporaryDirectory() as scratch:
        for name in ("squared_error", "entropy"):
            timed(f"`audit`, depth 8 on 10⁴ × 20, {name}", 60, "audit", *audited(scratch, name))
