"""The fitting routines, run on data and held to derived expressions that are evaluated exactly.

Nothing here uses the library's search, its plain definition of CART, or its formulas.
"""
