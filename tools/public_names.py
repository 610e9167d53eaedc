"""Writes the manual's list of public names: `python -m tools.public_names > docs/names.md`."""

import inspect
from collections.abc import Iterator
from importlib import import_module

MODULES = (
    "reference",
    "reference.linear",
    "reference.tree",
    "reference.models",
    "reference.sklearn",
    "reference.plot",
    "reference.data.files",
    "reference.oracle",
    "derivations.compare",
)

_OPENING = """# Public names

`help(name)` explains each one's parameters and results. Names that are not listed here or taught in
the manual may change. `make docs` writes this page from the docstrings."""


def public_names() -> Iterator[tuple[str, str, object]]:
    """Each function and class with its name, under the first module that exports it."""
    seen = set()
    for module in map(import_module, MODULES):
        for name in sorted(module.__all__, key=str.lower):
            value = getattr(module, name)
            if (inspect.isfunction(value) or inspect.isclass(value)) and value not in seen:
                seen.add(value)
                yield module.__name__, name, value


def members(owner: object) -> Iterator[tuple[str, object]]:
    """The public methods and properties that a class has from this project."""
    if inspect.isclass(owner):
        ours = [*filter(_is_ours, owner.__mro__)]
        found = {name: value for c in reversed(ours) for name, value in vars(c).items()}
        for name, value in sorted(found.items()):
            written = getattr(value, "fget", None) or getattr(value, "func", value)
            if not name.startswith("_") and inspect.isfunction(written) and _is_ours(written):
                yield name, value


def _is_ours(value: object) -> bool:
    """scikit-learn adds methods of its own to each subclass."""
    return value.__module__.startswith(("reference", "derivations"))


def _summary(value: object) -> str:
    return " ".join((inspect.getdoc(value) or "").partition("\n\n")[0].split()).replace("|", r"\|")


def page() -> str:
    """The page, in Markdown."""
    lines, heading = [_OPENING], None
    for module, name, value in public_names():
        if module != heading:
            heading = module
            lines += ["", f"## `{module}`", "", "| name | what it is |", "| --- | --- |"]
        listed = ", ".join(f"`{member}`" for member, _ in members(value))
        lines.append(f"| `{name}` | {_summary(value)}{listed and f'<br>{listed}'} |")
    return "\n".join(lines)


if __name__ == "__main__":
    print(page())
