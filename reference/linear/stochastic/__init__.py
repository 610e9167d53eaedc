"""Stochastic gradient descent: the bare rule, and the defaults that make it converge."""
