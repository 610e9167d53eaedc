"""Least squares, its inference, and stochastic gradient descent.

The way of a fit: `design` checks the rows, `blocks` writes them exactly, `gram` multiplies them
into `moments`, `solution` solves the normal equations, and `fit` rounds what is asked for.
"""

from reference.exact.products import Product
from reference.linear.accumulator import Accumulator, fit_linear
from reference.linear.descent import ConvergenceError, Descent, Epoch
from reference.linear.design import MAX_DEGREE, MAX_TERMS, Design
from reference.linear.engine.conditioning import CollinearityWarning
from reference.linear.engine.gram import Gram
from reference.linear.engine.moments import Moments
from reference.linear.fit import ExactFit, LinearFit
from reference.linear.sgd import fit_sgd, sgd_iterates
from reference.linear.summary import Anova, Summary, TermRow

__all__ = [
    "MAX_DEGREE",
    "MAX_TERMS",
    "Accumulator",
    "Anova",
    "CollinearityWarning",
    "ConvergenceError",
    "Descent",
    "Design",
    "Epoch",
    "ExactFit",
    "Gram",
    "LinearFit",
    "Moments",
    "Product",
    "Summary",
    "TermRow",
    "fit_linear",
    "fit_sgd",
    "sgd_iterates",
]
