"""Priors and costs, as they are typed."""

from collections.abc import Sequence
from fractions import Fraction

from reference.cli.options import exact_number
from reference.data.columns import Label
from reference.data.files.options import quoted, tidy
from reference.errors import InputError


def priors_of(items: Sequence[str], labels: Sequence[Label]) -> list[Fraction] | None:
    """From CLASS=SHARE for every class, or the one word "equal".

    >>> priors_of(["yes=1", "no=3"], ["no", "yes"])
    [Fraction(3, 1), Fraction(1, 1)]
    """
    if [*items] in ([], ["equal"]):
        return [Fraction(1)] * len(labels) if items else None
    given = {tidy(name): share for name, _, share in (item.rpartition("=") for item in items)}
    if len(items) != len(labels) or given.keys() != {*map(str, labels)}:
        raise InputError(f"--priors takes equal, or CLASS=SHARE for each of {_listing(labels)}")
    return [exact_number("--priors", given[str(label)]) for label in labels]


def costs_of(items: Sequence[str], labels: Sequence[Label]) -> list[list[Fraction]] | None:
    """From TRUE:PREDICTED=COST. Any other error costs 1.

    >>> [[*map(int, row)] for row in costs_of(["yes:no=5"], ["no", "yes"])]
    [[0, 1], [5, 0]]
    """
    if not items:
        return None
    index = {str(label): code for code, label in enumerate(labels)}
    costs = [[Fraction(true != predicted) for predicted in labels] for true in labels]
    for item in items:
        pair, _, cost = item.rpartition("=")
        sides = [(tidy(pair[:at]), tidy(pair[at + 1 :])) for at, c in enumerate(pair) if c == ":"]
        found = [(index[a], index[b]) for a, b in sides if a in index and b in index]
        if len(found) != 1:
            raise InputError(
                f"--costs takes TRUE:PREDICTED=COST with classes among {_listing(labels)}, "
                f"not {quoted(item)}"
            )
        costs[found[0][0]][found[0][1]] = exact_number("--costs", cost)
    return costs


def _listing(labels: Sequence[Label]) -> str:
    return ", ".join(quoted(str(label)) for label in labels)
