"""Least squares, its inference, and stochastic gradient descent.

The way of a fit: `design` checks the rows, `blocks` writes them exactly, `gram` multiplies them
into `moments`, `solution` solves the normal equations, and `fit` rounds what is asked for.
"""

from reference.exact.products import Product as Product
from reference.linear.design import MAX_DEGREE, MAX_TERMS
from reference.linear.design import Design as Design
from reference.linear.engine.conditioning import CollinearityWarning
from reference.linear.engine.gram_matrix import Gram as Gram
from reference.linear.engine.moments import Moments as Moments
from reference.linear.exact_fit import ExactFit
from reference.linear.fit import LinearFit
from reference.linear.fitting import Accumulator, fit_linear
from reference.linear.formula import fit_formula
from reference.linear.side_by_side import RegressionTable, regression_table
from reference.linear.statistics.covariance import ERRORS, Sandwich
from reference.linear.statistics.diagnostics import Influence, Intervals
from reference.linear.statistics.summary import Anova, Summary, TermRow
from reference.linear.statistics.tables import AnovaRow, AnovaTable, FTest
from reference.linear.stochastic.descent import ConvergenceError, Descent, Epoch
from reference.linear.stochastic.sgd import fit_sgd, sgd_iterates

__all__ = [
    "ERRORS",
    "MAX_DEGREE",
    "MAX_TERMS",
    "Accumulator",
    "Anova",
    "AnovaRow",
    "AnovaTable",
    "CollinearityWarning",
    "ConvergenceError",
    "Descent",
    "Epoch",
    "ExactFit",
    "FTest",
    "Influence",
    "Intervals",
    "LinearFit",
    "RegressionTable",
    "Sandwich",
    "Summary",
    "TermRow",
    "fit_formula",
    "fit_linear",
    "fit_sgd",
    "regression_table",
    "sgd_iterates",
]
