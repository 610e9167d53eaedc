"""The fitting routines, run on data and held to derived expressions that are evaluated exactly.

No expected value comes from the library's engines or its formulas. Only `agreement`, which is about
conventions, takes them from the plain definitions.
"""
