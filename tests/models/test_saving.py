"""A saved model equals the one in memory, now and in every later release."""

import json
import random
from dataclasses import fields, replace
from fractions import Fraction
from pathlib import Path
from typing import get_args

import pytest

from reference import InputError, fit_classification_tree, fit_linear, fit_sgd
from reference.models import load, save
from reference.tree.criteria import Criterion
from reference.tree.problem import Reason, Settings
from tests.models.fits import figures, seeded_fit

VERSION_1 = Path(__file__).parent / "version1"
"""These files stand for those that users have. Never write them again."""


def test_seeded_models_come_back_the_same(tmp_path, effort):
    rng = random.Random(0)
    for case in range(40 * effort):
        model, X = seeded_fit(rng)
        save(model, first := tmp_path / "first.json")
        save(loaded := load(first), second := tmp_path / "second.json")
        assert loaded == model, case
        assert figures(loaded, X) == figures(model, X), case
        assert first.read_bytes() == second.read_bytes(), case


def test_a_tree_5000_levels_deep(tmp_path):
    X, y = [[i] for i in range(5_001)], [i % 2 for i in range(5_001)]
    save(tree := fit_classification_tree(X, y), tmp_path / "deep.json")
    loaded = load(tmp_path / "deep.json")
    assert (loaded.depth, loaded == tree) == (5_000, True)
    assert loaded.predict(X).tolist() == y
    assert loaded.prune(1).n_leaves == 1


def test_every_setting_is_kept(tmp_path):
    settings = Settings("entropy", 7, 6, 5, 4, 0.3, True, 0.1)
    assert not any(getattr(settings, field.name) == field.default for field in fields(Settings))
    tree = replace(load(VERSION_1 / "classification.json"), settings=settings)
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
    assert {*get_args(Criterion)} >= {"gini", "twoing", "entropy", "variance"}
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
