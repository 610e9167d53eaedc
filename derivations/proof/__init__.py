"""The machinery behind the pages: claims, normal forms, the exact evaluator and the report."""

from derivations.proof.evaluate import Formula, MatrixFormula, exact_log2
from derivations.proof.hypotheses import Equation, Inequality
from derivations.proof.matrices import written_out
from derivations.proof.notation import (
    entries,
    indices,
    kept_apart,
    positive_families,
    positives,
    real_families,
    reals,
    sizes,
    squared_norm,
    summation,
)
from derivations.proof.page import Page
from derivations.proof.prover import expand, factorise, multiply_out, prove_equal, solution
from derivations.proof.words import expectation

__all__ = [
    "Equation",
    "Formula",
    "Inequality",
    "MatrixFormula",
    "Page",
    "entries",
    "exact_log2",
    "expand",
    "expectation",
    "factorise",
    "indices",
    "kept_apart",
    "multiply_out",
    "positive_families",
    "positives",
    "prove_equal",
    "real_families",
    "reals",
    "sizes",
    "solution",
    "squared_norm",
    "summation",
    "written_out",
]
