"""The differential checks at greater length, and faults that the default run of each catches."""

from fractions import Fraction
from inspect import signature
from random import Random
from unittest.mock import ANY

import numpy as np
import pytest

from derivations.differential import (
    arithmetic,
    full_size,
    levels,
    linear,
    new_rows,
    partitions,
    rows,
    sgd,
    terms,
    tree_cases,
    trees,
)
from derivations.proof.claims import decide
from reference import fit_classification_tree, fit_linear, fit_regression_tree, fit_sgd
from reference.exact import digits, double_word, products, tails
from reference.linear.engine import blocks, distributed, pivots, rank, row_solution, span
from reference.linear.model_formula import arithmetic as in_formulas
from reference.linear.model_formula import learning
from reference.linear.stochastic import steps
from reference.tree.engine.search import choice, groupings, layer
from reference.tree.engine.search.nominal import hyperplanes
from reference.tree.settings import TreeSettings

FIRST = 10**6
"""Past the seeds of the derivations."""


@pytest.mark.parametrize("part", range(1, 5))
def test_least_squares(part, effort):
    linear.MODEL.check(range(part * FIRST, part * FIRST + 45 * effort))


@pytest.mark.parametrize(
    "model",
    [rows, new_rows, arithmetic, terms, levels, full_size, partitions],
    ids=lambda module: module.__name__.rpartition(".")[2],
)
def test_further_seeds(model, effort):
    model.MODEL.check(range(FIRST, FIRST + 100 * effort))


def test_sgd(effort):
    sgd.MODEL.check(range(FIRST, FIRST + 150 * effort))


@pytest.mark.parametrize("criterion", tree_cases.NAMES)
def test_trees(criterion, effort):
    trees.model([criterion]).check(range(FIRST, FIRST + 105 * effort))


def test_every_option_is_drawn():
    """Those that are left only name the columns, leave out rows, or show progress."""

    def left(model, *functions):
        drawn = {name for seed in range(200) for name in model.draw(seed).options}
        return {name for f in functions for name in signature(f).parameters} - drawn - {"X", "y"}

    reading = {"ordinal", "names", "decimals", "drop_missing"}
    robust = {"errors", "clusters", "lags", "nested_levels"}
    assert left(linear.MODEL, fit_linear) <= reading | robust
    assert left(sgd.MODEL, fit_sgd) <= reading
    renamed = {"allowed_error", "allowed_variance"}
    fits = fit_classification_tree, fit_regression_tree, TreeSettings
    assert left(trees.MODEL, *fits) <= renamed | {"names", "drop_missing", "progress"}


def no_interplay(X, y, rows, step):
    return [(X[rows], y[rows], step * np.eye(len(rows)))]


FAULTS = {
    "a tail near a tie is taken to be at it": (
        "arithmetic",
        tails,
        "rational_tail",
        lambda *_: ANY,
    ),
    "a carry is lost": ("least_squares", digits, "carried_floats", lambda s: s.__imod__(2**22)),
    "a product keeps few bits": ("arithmetic", products, "KEPT_BITS", 100),
    "floats take the longest pivot": ("full_size", pivots, "PIVOT_SHARE", 1 - 2.0**-3),
    "a mix is no mix": ("kept_rows", row_solution, "_irregular", np.zeros),
    "no row is outside": ("new_rows", span, "LEAST_ERROR", 1.0),
    "a prime is trusted": ("least_squares", rank, "_confirmed", lambda *_: True),
    "an offset's abs squares": (
        "learned_terms",
        in_formulas.Quotients,
        "__abs__",
        lambda x: x.times(x),
    ),
    "the knots are fixed": (
        "learned_terms",
        learning,
        "_knots",
        lambda basis, _: [*map(Fraction, range(basis.n_knots + 2))],
    ),
    "all ratios are equal": ("levels", hyperplanes, "ratio_keys", lambda above, _: above * 0.0),
    "a partition comes upside down": (
        "partitions",
        distributed,
        "joined",
        lambda *pieces: np.concatenate(pieces)[::-1],
    ),
    "a block is too long to add exactly": ("full_size", blocks, "BLOCK_ROWS", 2**20),
    "steps in a block ignore each other": ("sgd", steps, "_inverted_blocks", no_interplay),
    "only the last block of steps counts": ("sgd", steps, "_composed", lambda maps: maps[-1]),
    "the filter has no slack": ("trees", layer, "gain_error", lambda _, n_rows, *__: n_rows * 0.0),
    "exact gains all tie": ("trees", choice, "exact_gains", lambda _, cuts: [0] * len(cuts.cut)),
}


@pytest.mark.parametrize(("model", "module", "name", "fault"), FAULTS.values(), ids=FAULTS)
def test_a_fault_is_caught(claims, monkeypatch, model, module, name, fault):
    monkeypatch.setattr(module, name, fault)
    assert "the engine gives" in decide(claims[f"engines.{model}"], ()).failure


def test_a_search_that_gives_up_in_silence_is_caught(monkeypatch):
    monkeypatch.setattr(groupings, "_solve", lambda *_: None)
    found = [figure for seed in range(6) for figure in levels._past_the_limit(Random(seed))]
    assert any(is_refused != is_past for _, is_refused, is_past in found)


def test_a_bound_that_is_too_small_is_caught(claims, monkeypatch):
    pytest.importorskip("z3")
    monkeypatch.setattr(double_word, "LOST", 2.0**-110)
    assert "bounds.double_word" in decide(claims["engines.float_bounds"], ()).failure
