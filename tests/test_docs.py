"""Every link in the manual leads to a file, and to a heading in it if it names one."""

import inspect
import re
from pathlib import Path

import pytest

from tools.public_names import members, public_names
from tools.public_names import page as names_page

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("derivations/**/*.md")])


def prose(page):
    return re.sub(r"(?ms)^```.*?^```", "", page.read_text(encoding="utf-8"))


def anchors(page):
    """The anchors that GitHub gives the page's headings."""
    headings = re.findall(r"(?m)^#+ (.*)", prose(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def broken_links(page):
    without_code = re.sub(r"`[^`\n]*`", "", prose(page))
    for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", without_code):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            yield link


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_no_link_is_broken(page):
    assert list(broken_links(page)) == []


def test_a_missing_file_and_a_missing_heading_are_found(tmp_path):
    page = tmp_path / "page.md"
    page.write_text("# The `fit`, again\n[a](#the-fit-again) [b](page.md#fit) [c](other.md)")
    assert list(broken_links(page)) == ["page.md#fit", "other.md"]


def test_the_list_of_public_names_is_current():
    assert (ROOT / "docs/names.md").read_text(encoding="utf-8") == names_page() + "\n", (
        "run make docs"
    )


def unexplained(function):
    """What the function's numpydoc docstring leaves out."""
    text, signature = inspect.getdoc(function) or "", inspect.signature(function)
    entries = re.findall(r"(?m)^\**(\w+(?:, \**\w+)*)(?: :.*)?\n {4}", text)
    explained = {"self", *re.findall(r"\w+", " ".join(entries))}
    missing = [name for name in signature.parameters if name not in explained]
    returns = signature.return_annotation not in (None, "None", "NoReturn")
    if returns and len(signature.parameters.keys() - {"self"}) > 0:
        missing += [] if re.search(r"(?m)^(Returns|Yields)\n-", text) else ["Returns"]
    return missing if text else ["a docstring"]


def test_each_public_function_explains_its_parameters_and_its_result():
    found = {name: value for _, name, value in public_names()}
    found |= {f"{name}.{m}": value for name in found for m, value in members(found[name])}
    missing = {name: unexplained(f) for name, f in found.items() if inspect.isfunction(f)}
    assert {name: what for name, what in missing.items() if what} == {}


def test_an_unexplained_parameter_is_found():
    def fit(X, y, ridge) -> float:
        """Fit.

        Parameters
        ----------
        X, y : array
            The rows, with a ridge.
        """

    assert unexplained(fit) == ["ridge", "Returns"]
