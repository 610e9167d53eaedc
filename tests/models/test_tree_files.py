"""Trees with every new option through their files, whole and damaged."""

import json
import random
from contextlib import suppress

import pytest

from reference import InputError, cross_validate, fit_classification_tree, fit_regression_tree
from reference.models import load, save
from reference.plot import to_dot
from tests.models.fits import figures, signed

WORDS = [*("", "0", "1", "2", "-1", "-", "1/3", "1/0", "/", "1/2/3", "0.5", "1e999", "e", "9" * 30)]
ITEMS = [None, -1, 0, 1, 2, 3, 19, 2**53, "pure"]


def seeded_tree(r):
    n, pools = r.choice([6, 15]), [[0.1, 0.2, 1e22, -3.0], [1, 2, 10**700], "abc", "lmh"]
    X = [[None if i and r.random() < 0.15 else r.choice(p) for p in pools] for i in range(n)]
    y = [1, *r.choices([0, 1, 2.5, 7], k=n - 1)]
    criterion = r.choice(["gini", "squared_error", "absolute_error", "poisson"])
    fit = fit_classification_tree if criterion == "gini" else fit_regression_tree
    options = {
        "weights": r.choice([None, r.choices([1, 0.1, 3], k=n)]),
        "missing": r.choice(["surrogates", "best_side"]),
        "max_features": r.choice([None, 1, "sqrt"]),
        "seed": r.randrange(2**32),
        "decimals": r.random() < 0.3,
        "drop_missing": r.random() < 0.3,
    }
    tree = fit(X, y, criterion=criterion, nominal=[2], ordinal={3: "lmh"}, **options)
    return tree, X, y, options["weights"]


def test_a_loaded_tree_is_the_saved_one(tmp_path, effort):
    r, path = random.Random(0), tmp_path / "tree.json"
    for _ in range(16 * effort):
        whole, X, y, weights = seeded_tree(r)
        for tree in (whole.prune(n_leaves=3), whole):
            save(tree, path)
            loaded = load(path)
            assert (loaded, loaded.settings) == (tree, tree.settings)
            assert figures(loaded, X) == figures(tree, X)
        if min(y[1:]) > 0:
            assert cross_validate(loaded, X, y, weights, folds=2) == cross_validate(
                whole, X, y, weights, folds=2
            )


def changed(value, r):
    """A string of numbers, or a list, with one item replaced, moved, repeated or dropped."""
    items = value.split() if isinstance(value, str) else list(value)
    at, new = r.randrange(len(items) + 1), r.choice(WORDS if isinstance(value, str) else ITEMS)
    items[at : at + (r.random() < 0.9)] = [r.choice([new, *items[:1], *items[-1:]])][
        : r.randrange(9)
    ]
    return " ".join(items) if isinstance(value, str) else items


def test_wrong_numbers_under_a_right_checksum_give_an_error_or_a_tree_that_works(tmp_path, effort):
    r, path, worked = random.Random(1), tmp_path / "tree.json", 0
    for _ in range(12 * effort):
        tree, X, _, _ = seeded_tree(r)
        save(tree, path)
        good = path.read_text()
        for _ in range(20):
            model = json.loads(good)["model"]
            nodes = model["nodes"]
            tables = [
                nodes[key] for key in ("sums", "diverted", "medians", "targets") if key in nodes
            ]
            spots = [(nodes, "reasons"), (nodes, "heaviest")]
            spots += [(nodes["splits"], key) for key in nodes["splits"]]
            spots += [(table, column) for table in tables for column in range(len(table))]
            holder, key = r.choice(spots)
            holder[key] = changed(holder[key], r)
            path.write_text(signed(model))
            with suppress(InputError):
                loaded = load(path)
                worked += bool(figures(loaded, X) and to_dot(loaded))
    assert 0 < worked < 120 * effort


@pytest.mark.parametrize("criterion", ["absolute_error", "poisson"])
def test_a_file_without_its_criterions_table_is_refused(tmp_path, criterion):
    save(fit_regression_tree([[0], [1]], [1, 2]), path := tmp_path / "tree.json")
    model = json.loads(path.read_text())["model"]
    model["settings"]["criterion"] = criterion
    path.write_text(signed(model))
    with pytest.raises(InputError, match="damaged"):
        load(path)
