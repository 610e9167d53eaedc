"""Exact numbers: rationals, floats as integers, and rounding once."""
