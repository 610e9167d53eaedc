"""Least squares, its inference, and stochastic gradient descent."""
