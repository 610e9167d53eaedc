"""The textbook code of `reference.plain`, unchanged, run on symbols down every path.

Each theorem is a function. Its docstring is the statement, its arguments are any real numbers, and
its body runs the code and compares the result with what the topics' pages derived. `theorems` says
how such a function becomes a claim, and `nodes` holds what the three pages on trees share.
"""
