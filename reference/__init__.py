"""Exact linear regression and CART."""

from reference.errors import InputError
from reference.tree import fit_classification_tree, fit_regression_tree

__all__ = ["InputError", "fit_classification_tree", "fit_regression_tree"]
