"""The pages, by topic."""

from importlib import import_module

from derivations import TOPICS
from derivations.proof.page import Page


def load(topic: str) -> Page:
    page: Page = import_module(f"derivations.{topic}").page
    return page


def whole_book() -> list[Page]:
    return [load(topic) for topic in TOPICS]
