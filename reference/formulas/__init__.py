"""Each formula once, generic over the number type.

The fitting code calls these functions on floats, arrays, rationals and balls. The derivations
call the same functions on symbols.
"""
