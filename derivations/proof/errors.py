"""The ways in which a claim can fail, or be skipped."""


class Failure(Exception):
    """A claim does not hold, or was not proved. The message shows what was left."""


class Unsupported(Failure):
    """An expression holds something that a normal form or the evaluator does not know."""


class Branching(Failure):
    """A function depends on a value in a way that running it on symbols cannot follow."""


class Inapplicable(Exception):
    """A check has nothing to say about a table, and so neither holds nor fails on it."""


def require(condition: bool, message: str) -> None:
    """Fail with `message` unless `condition` holds. Unlike `assert`, this survives `python -O`."""
    if not condition:
        raise Failure(message)


def require_equal(what: str, actual: object, derived: object) -> None:
    """Fail, showing both values, unless they are equal."""
    if actual != derived:
        raise Failure(f"{what} is {shown(actual)}, and should be {shown(derived)}")


def shown(value: object) -> str:
    """Nested lists of rationals, as they would be typed."""
    return f"[{', '.join(map(shown, value))}]" if isinstance(value, list | tuple) else str(value)
