"""A tree as one standard SQL expression."""

import math
from collections.abc import Sequence
from datetime import date, time
from decimal import Decimal
from fractions import Fraction
from typing import TYPE_CHECKING

from reference.data.columns import Label
from reference.errors import InputError
from reference.exact.integers import PRECISION
from reference.exact.logarithms import to_float
from reference.exact.rational import rational
from reference.tree.conditions import Condition, Key, Split
from reference.tree.nodes import Node

if TYPE_CHECKING:
    from reference.tree.model import Tree

_TINY = 2.0**-900
"""SQLite misreads the decimals of floats near the smallest, so those are written as products."""


def expression(tree: "Tree") -> str:
    """What the tree predicts, where NULL is a missing value.

    Parsers allow few nested CASEs, but any number of WHENs. So the branch that needs the deepest
    nesting goes last, and continues its parent's CASE. Then a tree of n leaves nests at most
    log₂ n deep (its Strahler number), however deep it is itself.
    """
    nodes, names = tree.nodes, [feature.name.lower() for feature in tree.schema.features]
    for feature in tree.used_features:
        if names.count(names[feature]) > 1:
            raise InputError(
                f"SQL cannot tell apart the columns named {names[feature]!r} in any case"
            )
    nesting = [0] * len(nodes)
    for node in (node for node in reversed(nodes) if not node.is_leaf):
        *_, second, deepest = sorted(nesting[child] for child in node.children)
        nesting[node.index] = max(deepest, second + 1)

    def case(node: Node, indent: str) -> str:
        if node.is_leaf:
            return _literal(node.value)
        lines = ["CASE"]
        while children := node.children:
            *others, last = sorted(children, key=nesting.__getitem__)
            splits = tree._splits_of(node.index)
            for child in others:
                test = _takes_branch(node, splits, child - children[0], tree.settings.decimals)
                lines.append(f"  WHEN {test} THEN {case(nodes[child], indent + '  ')}")
            node = nodes[last]
        return f"\n{indent}".join([*lines, f"  ELSE {_literal(node.value)}", "END"])

    return case(nodes[0], "")


def _takes_branch(node: Node, splits: Sequence[Split], branch: int, decimals: bool) -> str:
    """A test that is true just of the rows that take this branch of a node."""
    asked, *surrogates = (split.conditions() for split in splits)
    name, test = _quoted(asked[branch].name, '"'), _test(asked[branch], decimals)
    if splits[0].column.kind == "nominal" and branch == node.heaviest:  # unseen levels too
        others = [_literal(x) for b, one in asked.items() if b != branch for x in one.levels or ()]
        test = f"{name} NOT IN ({', '.join(others)})" if others else f"{name} IS NOT NULL"
    default = node.missing_branch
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
    exact = rational(key) if isinstance(key, float) else key
    if 2 ** (PRECISION - 1) <= abs(exact) < 2**63:
        return str(exact.floor())
    near = to_float(key)
    if decimals and math.isfinite(near) and rational(Decimal(repr(near))) > exact:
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
    error = abs(rational(Decimal(repr(value))) - rational(value))
    is_safe = 5 * error <= 2 * rational(math.ulp(math.nextafter(value, 0)))
    digits = repr(value).removesuffix(".0") if is_safe else f"{value:.18g}"
    return digits if "e" in digits else f"{digits}e0"


def _quoted(text: str, quote: str) -> str:
    if "\0" in text:
        raise InputError(f"SQL cannot hold the NUL character in {text!r}")
    return quote + text.replace(quote, quote * 2) + quote
