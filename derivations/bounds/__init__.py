"""Machine proofs of the error bounds on which the library's float filters rest.

`python -m derivations.bounds` runs them. They need z3 and Gappa; see docs/float-bounds.md.
"""

TOPICS = (
    "digits",
    "double_word",
    "inverse",
    "refinement",
    "fixed_point",
    "measured",
    "scores",
    "slack",
    "gains",
    "comparisons",
)
"""Each is a script in this folder that defines a `page`."""
