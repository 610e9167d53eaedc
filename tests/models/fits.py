"""Seeded models with every option, on awkward numbers and labels; and the files that hold them."""

import datetime
import hashlib
import json
import warnings
from decimal import Decimal
from fractions import Fraction
from itertools import compress
from pathlib import Path

from reference import fit_classification_tree, fit_linear, fit_regression_tree

VERSION_1 = Path(__file__).parent / "version1"
"""These files stand for those that users have. Never write them again."""

NUMBERS = [
    [0, 1, 2, 3],
    [0.1, 0.2, 0.30000000000000004, -0.0, 7.5],
    [5e-324, -1e-310, 1.0, 1.7e308, -1.7e308],
    [2**63, 2**63 + 1, -(10**30)],
    [Fraction(1, 3), Fraction(2, 7), Decimal("0.1"), 5],
]
LABELS = [
    ["a", "=1+1", "東京", 'two\r\n"lines"', "", "1"],
    [True, False],
    [1, -2, 10**30],
    [0.1, 2.0, float("inf")],
    [Fraction(1, 3), Fraction(2)],
    [Decimal("1.10"), Decimal("2")],
    [datetime.date(2024, 1, 31), datetime.date(1999, 1, 1)],
    [datetime.datetime(2024, 1, 31, 9, 30), datetime.datetime(2024, 1, 31)],
]


def seeded_fit(rng):
    """A model, and the rows that it was fitted to."""
    kind, n = rng.choice(["linear", "regression", "classes"]), rng.choice([1, 3, 8, 20])
    kinds = rng.choices(["quantitative"] * 2 + ["nominal", "ordinal"], k=rng.randint(1, 3))
    pools = [rng.choice(NUMBERS if k == "quantitative" else LABELS) for k in kinds]
    gaps = 0 if kind == "linear" else rng.choice([0, 0.2])
    X = [[None if i and rng.random() < gaps else rng.choice(p) for p in pools] for i in range(n)]
    y = rng.choices(rng.choice(LABELS if kind == "classes" else NUMBERS), k=n)
    options = {
        "weights": rng.choice([None, [1, *rng.choices([0, 2, 0.1, Fraction(1, 3)], k=n - 1)]]),
        "nominal": [j for j, k in enumerate(kinds) if k == "nominal"],
        "ordinal": {j: pools[j] for j, k in enumerate(kinds) if k == "ordinal"},
        "names": rng.choice([None, ["é", "a b", "<c>"][: len(kinds)]]),
    }
    if kind == "linear":
        options |= {"intercept": rng.random() < 0.7, "decimals": rng.random() < 0.3}
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            fit = fit_linear(X, y, degree=rng.choice([1, 1, 2]), **options)
        return fit, [*compress(X, options["weights"] or [1] * n)]  # Other rows' levels are unknown.
    options |= {
        "max_depth": rng.choice([None, None, 2]),
        "min_samples_leaf": rng.choice([1, 1, 2]),
        "branches": rng.choice([2, 2, 3]),
        "surrogates": rng.choice([None, True, False]),
    }
    allowed = rng.choice([None, None, 0.1, 1e-300, Fraction(1, 3)])
    if kind == "regression":
        tree = fit_regression_tree(X, y, allowed_variance=allowed, **options)
    else:
        k = len({*y})
        costs = [[rng.choice([1, 0.3, 5]) * (i != j) for i in range(k)] for j in range(k)]
        tree = fit_classification_tree(
            X,
            y,
            criterion=rng.choice(["gini", "entropy", "twoing"][: 5 - options["branches"]]),
            priors=rng.choice([None, rng.choices([1, 0.1, 7], k=k)]),
            costs=rng.choice([None, costs]),
            allowed_error=allowed,
            **options,
        )
    if rng.random() < 0.3:
        tree = tree.prune(rng.choice(tree.pruning_path()).alpha)
    return tree, X


def figures(model, X):
    """All that a model can say, as text, so that NaN equals itself and 1 differs from True."""
    found = [type(model), model.schema, model.predict(X).tolist()]
    if hasattr(model, "summary"):
        return repr([*found, hash(model.exact), model.summary(digits=17), model.log_likelihood])
    if model.classes:
        found.append(model.predict_proba(X).tolist())
    found += [model.settings, model.pruning_path(), model.importance(surrogates=True)]
    return repr([*found, model.rules(), str(model), model.predict([[None] * len(X[0])]).tolist()])


def signed(model):
    """The file, with the checksum that docs/files.md describes."""
    text = json.dumps(model, sort_keys=True, separators=(",", ":"))
    checksum = hashlib.sha256(text.encode()).hexdigest()
    return json.dumps(
        {"format": "exactfit model", "version": 1, "sha256": checksum, "model": model}
    )
