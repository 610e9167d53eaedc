"""Classification and regression trees.

`reference.plain.cart` states CART as a textbook would. `engine` reaches the same tree quickly.
"""

from reference.tree.candidates import CandidateSplit, candidate_splits
from reference.tree.conditions import Condition
from reference.tree.confusion import Confusion
from reference.tree.cross_validation import CrossValidation, ValidatedStep, cross_validate
from reference.tree.fit import fit_classification_tree, fit_regression_tree
from reference.tree.model import ClassificationTree, RegressionTree, Tree
from reference.tree.nodes import Node, Surrogate
from reference.tree.pruning import PruningStep
from reference.tree.reading import Rule

__all__ = [
    "CandidateSplit",
    "ClassificationTree",
    "Condition",
    "Confusion",
    "CrossValidation",
    "Node",
    "PruningStep",
    "RegressionTree",
    "Rule",
    "Surrogate",
    "Tree",
    "ValidatedStep",
    "candidate_splits",
    "cross_validate",
    "fit_classification_tree",
    "fit_regression_tree",
]
