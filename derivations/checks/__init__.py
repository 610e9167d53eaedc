"""For each topic, the check that evaluates its derived result, exactly, on the library's fit.

These run on the built-in tables or on the user's. Options and routes are left to `differential`.
"""
