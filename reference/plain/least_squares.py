"""Least squares as a textbook states it."""

from reference.plain.options.least_squares import FullFit as Fit
from reference.plain.options.least_squares import least_squares, weighted

__all__ = ["Fit", "least_squares", "weighted"]
