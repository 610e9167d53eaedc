"""All the pages, and the claim that between them they leave no formula of the library untied."""

import inspect
import pkgutil
from collections.abc import Callable, Sequence
from importlib import import_module
from types import ModuleType

import reference.formulas
from derivations import TOPICS
from derivations.proof.claims import full_name
from derivations.proof.errors import require
from derivations.proof.page import Page


def load(topic: str) -> Page:
    page: Page = import_module(f"derivations.{topic}").page
    return page


def whole_book() -> list[Page]:
    pages = [load(topic) for topic in TOPICS]
    return [*pages, coverage(pages)]


def coverage(pages: Sequence[Page]) -> Page:
    """The last page."""
    symbolic = [c for page in pages for c in page.claims if c.level in ("proved", "bounded")]
    tied = {function for claim in symbolic for function in claim.functions}

    def test() -> None:
        untied = [full_name(function) for function in formulas() if function not in tied]
        require(not untied, f"no page runs {', '.join(untied)} on symbols")

    page = Page("formulas", "Every formula is tied", None)
    statement = "Each function in reference.formulas is run on symbols by a claim above."
    page.claim("enumerated", "all_tied", statement, test)
    return page


def formula_modules() -> list[ModuleType]:
    package = reference.formulas
    found = pkgutil.walk_packages(package.__path__, f"{package.__name__}.")
    return [package, *(import_module(module.name) for module in found)]


def formulas() -> list[Callable[..., object]]:
    """Every function that reference.formulas defines."""
    return [
        function
        for module in formula_modules()
        for _, function in inspect.getmembers(module, inspect.isroutine)
        if function.__module__ == module.__name__
    ]
