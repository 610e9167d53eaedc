"""Seeded awkward problems for trees, from the generator of the differential check."""

from dataclasses import fields
from random import Random

from derivations.differential import tree_cases, trees
from derivations.differential.cases import Case
from reference.tree.problem import make_problem
from reference.tree.routes import Routes
from reference.tree.settings import TreeSettings

CRITERIA = tree_cases.NAMES


def with_any_options(seed, criterion):
    """X, y and the options of a fit."""
    case = trees.model([criterion], [tree_cases.awkward]).draw(seed)
    del case.options["criterion"]
    return case.X, case.y, case.options


def awkward(seed, criterion, *, plain=False):
    """The same with the options of CART alone. A plain problem is binary, numeric and complete."""
    X, y, options = with_any_options(seed, criterion)
    if plain:
        n_numeric = len(X[0]) - ("nominal" in options) - ("ordinal" in options)
        kept = {"weights", "max_depth", "min_samples_split", "min_samples_leaf"}
        X = [[x or 0 for x in row[:n_numeric]] for row in X]
    else:
        kept = {*options} - {"missing", "max_features", "min_weight_share", "decimals"}
    return X, y, {name: value for name, value in options.items() if name in kept}


def problem_of(X, y, criterion, **options):
    settings = {f.name: options.pop(f.name) for f in fields(TreeSettings) if f.name in options}
    return make_problem(X, y, TreeSettings(criterion, **settings), **options)


def fit(X, y, criterion, routes=None, **options):
    return trees.grown(Case(X, y, {"criterion": criterion, **options}), routes or Routes())


def agrees(X, y, criterion, **options):
    """True if the engine grows the plain tree by every route. Otherwise it raises an exception."""
    X, y = (getattr(part, "tolist", lambda part=part: part)() for part in (X, y))
    trees.MODEL.compare(Random(0), Case(X, y, {"criterion": criterion, **options}))
    return True
