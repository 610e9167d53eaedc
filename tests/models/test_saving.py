"""A saved model equals the one in memory, now and in every later release."""

import json
import random
from dataclasses import fields, replace
from fractions import Fraction
from typing import get_args

import pytest

from reference import InputError, fit_classification_tree, fit_linear, fit_sgd
from reference.exact.rational import rational
from reference.models import load, save
from reference.tree.criteria import CriterionName
from reference.tree.settings import Reason, TreeSettings
from tests.models.fits import VERSION_1, figures, seeded_fit, signed


def changed_by_saving(folder, n_cases):
    """The first seeded case that does not come back the same, if there is one."""
    rng = random.Random(0)
    for case in range(n_cases):
        model, X = seeded_fit(rng)
        save(model, first := folder / "first.json")
        save(loaded := load(first), second := folder / "second.json")
        same = loaded == model and figures(loaded, X) == figures(model, X)
        if not same or first.read_bytes() != second.read_bytes():
            return case
    return None


def test_seeded_models_come_back_the_same(tmp_path, effort):
    assert changed_by_saving(tmp_path, 40 * effort) is None


def test_a_threshold_rounded_on_the_way_would_be_caught(tmp_path, monkeypatch):
    monkeypatch.setattr("reference.tree.flat.ratio", lambda text: rational(float(Fraction(text))))
    assert changed_by_saving(tmp_path, 40) is not None


def test_a_tree_5000_levels_deep(tmp_path):
    """The tree of y = x mod 2 on 0, …, 5000, which cuts off one row at each level."""
    nodes = []
    for x in range(5_001):
        leaf = {"sums": ["1", str(1 - x % 2), str(x % 2)], "leaf": "pure"}
        counts = [5_001 - x, (5_002 - x) // 2, (5_001 - x) // 2]
        split = {"feature": 0, "keys": [f"{2 * x + 1}/2"], "branches": [0, 1]}
        inner = {"sums": [*map(str, counts)], "splits": [split]}
        nodes += [inner, leaf] if x < 5_000 else [leaf]
    save(fit_classification_tree([[0], [1]], [0, 1]), path := tmp_path / "deep.json")
    path.write_text(signed(json.loads(path.read_bytes())["model"] | {"nodes": nodes}))
    save(tree := load(path), path)
    loaded = load(path)
    assert (loaded.depth, loaded == tree) == (5_000, True)
    assert loaded.predict([[0], [4_999], [5_000]]).tolist() == [0, 1, 0]
    assert loaded.prune(1).n_leaves == 1


def test_every_setting_is_kept(tmp_path):
    many = TreeSettings("entropy", 7, 6, 5, 4, 0.3, True, max_features=3, seed=2, decimals=True)
    two_way = TreeSettings(
        "gini", surrogates=False, min_weight_share=0.1, missing="best_side", drop_missing=True
    )
    for field in fields(TreeSettings):
        assert {getattr(settings, field.name) for settings in (many, two_way)} != {field.default}
    for settings in (many, two_way):
        tree = replace(fit_classification_tree([[0], [1]], [0, 1]), settings=settings)
        save(tree, tmp_path / "tree.json")
        assert load(tmp_path / "tree.json").settings == settings


def test_sums_longer_than_python_will_print(tmp_path):
    fit = fit_linear([[Fraction(n, 10**1000 + 1)] for n in (1, 2, 4, 5)], [1, 2, 3, 0], degree=3)
    save(fit, tmp_path / "long.json")
    assert load(tmp_path / "long.json").exact == fit.exact


def test_version_1_of_a_linear_fit():
    """y = x/3 + x² + 10·[g = b] − 1, fitted with the weights 1, 2, 1, 2, 1/2."""
    fit = load(VERSION_1 / "linear.json")
    assert (fit.terms, fit.n_rows) == (("x", "x^2", "g[b]"), 5)
    assert (fit.exact.intercept, fit.exact.coef) == (-1, (Fraction(1, 3), 1, 10))
    assert fit.predict([[1, "b"]]).tolist() == [31 / 3]


def test_version_1_of_a_regression_tree():
    """y is 0, 0, 0, 10, 10, 12 and 12 at x = 1, …, 6 and a gap. The ordinal size stands in."""
    tree = load(VERSION_1 / "regression.json")
    assert tree.nodes[0].threshold == 3.5
    rows = [[3.5, "L"], [4, "S"], [None, "S"], [None, "L"]]
    assert tree.predict(rows).tolist() == [0, 11, 0, 11]
    assert (tree.n_leaves, tree.risk()) == (2, 4 / 7)


def test_version_1_of_a_classification_tree():
    """Three colours, with the classes FFT, TT and F; equal priors, and a missed T costs 3."""
    tree = load(VERSION_1 / "classification.json")
    assert (tree.classes, tree.settings.criterion, tree.n_leaves) == ((False, True), "entropy", 3)
    assert tree.predict([["red"], ["grün"], ["blue"]]).tolist() == [True, True, False]
    assert tree.predict_proba([["red"]]).tolist() == [[2 / 3, 1 / 3]]


def test_the_words_of_version_1_keep_their_spelling():
    assert {*get_args(CriterionName)} >= {"gini", "twoing", "entropy", "variance"}
    assert {*get_args(Reason)} >= {
        *("pure", "within the allowed error", "within the allowed variance", "pruned"),
        *("at the greatest depth", "too few rows", "features all the same"),
        "no split leaves enough rows",
    }


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_that_an_editor_has_laid_out_again(tmp_path, encoding):
    content = json.loads((VERSION_1 / "classification.json").read_bytes())
    text = json.dumps(content, indent=2, sort_keys=True).replace("\n", "\r\n")
    (path := tmp_path / "model.json").write_bytes(text.encode(encoding))
    assert load(path) == load(VERSION_1 / "classification.json")


@pytest.mark.parametrize(
    ("fit", "cause"),
    [
        (lambda: fit_sgd([[0], [1], [2]], [0, 1, 1]), "not a Descent"),
        (lambda: fit_classification_tree([[0]], [b"bytes"]), "label b'bytes' cannot be saved"),
        (lambda: fit_classification_tree([[0]], ["\ud800"]), "not valid Unicode"),
    ],
)
def test_what_cannot_be_saved_leaves_the_old_file(tmp_path, fit, cause):
    (path := tmp_path / "model.json").write_text("old")
    with pytest.raises(InputError, match=cause):
        save(fit(), path)
    assert path.read_text() == "old"
