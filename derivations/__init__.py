"""Symbolic derivations, and the checks that tie the library to them.

Each script in this folder is one topic. To add a topic, add a script that defines a `page`.
"""

from pkgutil import iter_modules

_READING_ORDER = """
    least_squares least_norm weights ridge inference sgd likelihood
    impurity variance gini twoing entropy absolute_error poisson sayings costs subsets search
    pruning tree_options plain_linear special_cases arithmetic conventions
""".split()  # noqa: SIM905


def _place(topic: str) -> tuple[bool, int, str]:
    """`subsets_ordering` follows `subsets`. Unlisted topics come next, and `formulas` is last."""
    places = (place for place, name in enumerate(_READING_ORDER) if topic.startswith(name))
    return topic == "formulas", next(places, len(_READING_ORDER)), topic


_SCRIPTS = [m.name for m in iter_modules(__path__) if not m.ispkg and m.name != "__main__"]

TOPICS = tuple(sorted(_SCRIPTS, key=_place))
"""Every topic, in reading order."""
