"""Each algorithm as a textbook would run it, on lists of numbers and in `Fraction`s.

Read this package first. The fast engines are tested against it, and with `reference.formulas` it
is all that a port to another language needs.
"""
