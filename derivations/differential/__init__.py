"""One differential check for each model: on seeded tables, the engine gives the bits of `plain`.

Each of `linear`, `sgd` and `trees` has the same four parts, and each grows by a line or two:

    TABLES     a function for each kind of awkward table
    OPTIONS    for each option, how often it is given, and how its value is drawn
    ROUTES     the engine's thresholds, with values that send a small table the way of a large one
    figures    yields a name, what the engine gives, and what `reference.plain` gives

The other models each have one narrower job, which their docstrings state.

A failure names its seed. To run that case again: `linear.MODEL.check([seed])`.
"""
