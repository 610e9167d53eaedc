"""Symbolic derivations, and the checks that tie the library to them. Each topic is one script."""

TOPICS = (
    "least_squares",
    "least_norm",
    "weights",
    "inference",
    "sgd",
    "likelihood",
    "impurity",
    "variance",
    "gini",
    "twoing",
    "entropy",
    "costs",
    "subsets",
    "pruning",
    "formulas",
)
"""In reading order."""
