"""Everyday jobs, each beside the float library that people use for it.

A job is a function of a random generator. It draws a table, and returns the table's shape, our
work and the peer's. Both start from the rows, so nothing is carried from one repeat to the next.
"""
