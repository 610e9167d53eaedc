"""Symbolic derivations, and the checks that tie the library to them.

The eight scripts in this folder are the core topics. The folders hold the rest:

    algorithms/    the textbook code, run on symbols down every path
    more_linear/   further topics on linear models: weights, ridge, inference
    more_trees/    further topics on trees: other criteria, costs, subsets of levels
    library/       that every formula is tied, and that the engines give the bits of `plain`
    checks/        the fitting code, run on data against the derived results
    proof/, compare/, bounds/, command/    the prover, and the commands that rest on it

To add a topic, add a script that defines a `page`, here or in one of the first four folders.
"""

from pathlib import Path

_READING_ORDER = """
    least_squares sgd likelihood impurity variance gini twoing pruning
    least_norm weights ridge inference entropy absolute_error poisson sayings costs subsets search
""".split()  # noqa: SIM905

_FOLDERS = ("", "algorithms", "more_linear", "more_trees", "library")


def _place(script: Path) -> tuple[int, str]:
    """`subsets_ordering` follows `subsets`. Topics that are not listed come last."""
    places = (place for place, name in enumerate(_READING_ORDER) if script.stem.startswith(name))
    return next(places, len(_READING_ORDER)), script.stem


MODULES = {
    script.stem: ".".join(filter(None, [__name__, folder, script.stem]))
    for folder in _FOLDERS
    for script in sorted((Path(__file__).parent / folder).glob("*.py"), key=_place)
    if b"\npage = Page(" in script.read_bytes()
}
"""The module of each topic. The scripts are only read here, so that `--help` needs no SymPy."""

TOPICS = tuple(MODULES)
"""Every topic, in reading order."""
