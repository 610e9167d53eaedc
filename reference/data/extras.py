"""What to say when an optional dependency is not installed."""

from collections.abc import Iterator
from contextlib import contextmanager


class MissingExtra(ImportError):
    """A feature needs one of the project's extras. The message says how to install it."""


@contextmanager
def needs(extra: str) -> Iterator[None]:
    """Surround the imports that an extra provides."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise MissingExtra(
            f"this needs {error.name}, which the {extra!r} extra installs. In exactfit's folder, "
            f'run: pip install ".[{extra}]"; or from its git URL: '
            f'pip install "exactfit[{extra}] @ git+URL"',
            name=error.name,
        ) from None
