"""A tree as one standard SQL expression."""

import math
from datetime import date, time
from decimal import Decimal
from fractions import Fraction

import numpy as np

from reference.data.columns import Label
from reference.errors import InputError
from reference.exact.integers import PRECISION
from reference.exact.rational import fraction, rounded
from reference.tree.arrays import NodeArrays
from reference.tree.conditions import Condition, Key

_TINY = 2.0**-900
"""SQLite misreads the decimals of floats near the smallest, so those are written as products."""


def expression(arrays: NodeArrays, decimals: bool) -> str:
    """What the tree predicts, where NULL is a missing value.

    Parsers allow few nested CASEs, but any number of WHENs. So the branch that needs the deepest
    nesting goes last, and continues its parent's CASE. Then a tree of n leaves nests at most
    log₂ n deep (its Strahler number), however deep it is itself.
    """
    structure, values = arrays.grown.structure, arrays.grown.sums.predictions.tolist()
    names = [feature.name.lower() for feature in arrays.schema.features]
    for feature in {*structure.splits.feature.tolist()}:
        if names.count(names[feature]) > 1:
            raise InputError(
                f"SQL cannot tell apart the columns named {names[feature]!r} in any case"
            )
    nesting = [0] * len(structure)
    for node in np.flatnonzero(~structure.is_leaf)[::-1].tolist():
        *_, second, deepest = sorted(nesting[child] for child in structure.children(node))
        nesting[node] = max(deepest, second + 1)

    def case(node: int, indent: str) -> str:
        lines = []
        while children := structure.children(node):
            *others, last = sorted(children, key=nesting.__getitem__)
            for child in others:
                test = _takes_branch(arrays, node, child - children[0], decimals)
                lines.append(f"{indent}  WHEN {test} THEN {case(child, indent + '  ')}")
            node = last
        value = _literal(values[node])
        return (
            "\n".join(["CASE", *lines, f"{indent}  ELSE {value}", f"{indent}END"])
            if lines
            else value
        )

    return case(0, "")


def _takes_branch(arrays: NodeArrays, node: int, branch: int, decimals: bool) -> str:
    """A test that is true just of the rows that take this branch of a node."""
    structure = arrays.grown.structure
    asked, *surrogates = map(
        arrays.split_conditions, range(*structure.first_split[node : node + 2])
    )
    name, test = _quoted(asked[branch].name, '"'), _test(asked[branch], decimals)
    is_nominal = arrays.schema.features[arrays.feature[node]].kind == "nominal"
    if is_nominal and branch == structure.heaviest[node]:  # it takes the unseen levels too
        others = [x for b, one in asked.items() if b != branch for x in one.levels or ()]
        test = (
            f"{name} NOT IN ({', '.join(map(_literal, others))})"
            if others
            else f"{name} IS NOT NULL"
        )
    default = arrays.missing_branch[node]
    if whens := [
        f"WHEN {_test(one, decimals)} THEN {b}" for split in surrogates for b, one in split.items()
    ]:
        return f"{test} OR {name} IS NULL AND CASE {' '.join(whens)} ELSE {default} END = {branch}"
    return f"{test} OR {name} IS NULL" if branch == default else test


def _test(condition: Condition, decimals: bool) -> str:
    """A condition on a value that is not missing."""
    name = _quoted(condition.name, '"')
    if (levels := condition.levels) is not None:
        return f"{name} IN ({', '.join(map(_literal, levels))})" if levels else "1 = 0"
    bounds = zip((">", "<="), condition.exact_bounds, strict=True)
    tests = [
        f"{name} {sign} {_threshold(key, decimals)}" for sign, key in bounds if key is not None
    ]
    return " AND ".join(tests) or f"{name} IS NOT NULL"


def _threshold(key: Key, decimals: bool) -> str:
    """The greatest float that `predict` sends left or, where floats skip integers, the integer."""
    exact, near = (Fraction(key), key) if isinstance(key, float) else (fraction(key), rounded(key))
    if 2 ** (PRECISION - 1) <= abs(exact) < 2**63:
        return str(math.floor(exact))
    if decimals and math.isfinite(near) and Fraction(repr(near)) > exact:
        near = math.nextafter(near, -math.inf)
    return _literal(near)


def _literal(value: Label) -> str:
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int):
        return str(value)
    if isinstance(value, float | Decimal | Fraction):
        return _float(float(value))
    if isinstance(value, str | date | time):
        return _quoted(str(value), "'")
    raise InputError(f"SQL has no way to write the level {value!r}; fit the tree to text instead")


def _float(value: float) -> str:
    """An exponent makes a number a float in SQL, where a database might else take it for a decimal.

    The shortest decimal may lie near the midpoint of two floats, where SQLite can misread it.
    """
    if math.isinf(value):
        raise InputError("the tree has a number past the range of floats, which SQL cannot hold")
    if 0 < abs(value) < _TINY:
        return f"({_float(value / _TINY)} * {_float(_TINY)})"
    is_safe = abs(Fraction(repr(value)) - Fraction(value)) * 5 <= 2 * Fraction(
        math.ulp(math.nextafter(value, 0))
    )
    digits = repr(value).removesuffix(".0") if is_safe else f"{value:.18g}"
    return digits if "e" in digits else f"{digits}e0"


def _quoted(text: str, quote: str) -> str:
    if "\0" in text:
        raise InputError(f"SQL cannot hold the NUL character in {text!r}")
    return quote + text.replace(quote, quote * 2) + quote
