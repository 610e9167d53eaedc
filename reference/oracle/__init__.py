"""Judges another implementation of least squares, SGD or CART. See docs/oracle.md."""

from reference.oracle.assertions import assert_estimator, assert_linear, assert_passes, assert_tree
from reference.oracle.checking import check
from reference.oracle.conventions import Conventions
from reference.oracle.fuzzing import drawn_cases
from reference.oracle.results import Report
from reference.oracle.verdicts import Judgement

__all__ = [
    "Conventions",
    "Judgement",
    "Report",
    "assert_estimator",
    "assert_linear",
    "assert_passes",
    "assert_tree",
    "check",
    "drawn_cases",
]
