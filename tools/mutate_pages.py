"""`python -m tools.mutate_pages`: does each definition and step of a page matter to some claim?

A mutant changes one operator in what a page defines or shows, or doubles the whole expression. It
lives in a forked process, which tests the page's claims and then those of the pages that import it.
A survivor marks a vacuous claim: one that would hold under another definition.
"""

import ast
import copy
import inspect
import os
import signal
import sys
from collections.abc import Iterator, Sequence
from functools import partial
from importlib import import_module
from types import ModuleType
from typing import Annotated, NamedTuple

import typer

from derivations import MODULES, TOPICS
from derivations.checks.datasets import built_in
from derivations.proof import book
from reference.data.options import choice
from reference.terminal import console
from tools.forks import forked

_NEIGHBOURS: dict[type[ast.AST], ast.operator] = {
    ast.Add: ast.Sub(),
    ast.Sub: ast.Add(),
    ast.Mult: ast.Div(),
    ast.Div: ast.Mult(),
    ast.Pow: ast.Mult(),
}

_MOST_SECONDS = 30


class PageMutant(NamedTuple):
    """In a page's syntax tree, `old` gives way to `new`."""

    topic: str
    tree: ast.Module
    old: ast.expr
    new: ast.expr

    def __str__(self) -> str:
        change = f"{ast.unparse(self.old)}  →  {ast.unparse(self.new)}"
        return f"{self.topic}, line {self.old.lineno}: {change}"


def mutants(topic: str, source: str) -> Iterator[PageMutant]:
    """The changes to each definition and step, and to the assignments and functions behind them."""
    tree = ast.parse(source)
    calls = (node for node in ast.walk(tree) if isinstance(node, ast.Call))
    shown = [
        call.args[2] for call in calls if ast.unparse(call.func) in ("page.define", "page.step")
    ]
    for expr in shown:
        yield PageMutant(topic, tree, expr, ast.BinOp(ast.Constant(2), ast.Mult(), expr))
    for node in dict.fromkeys(_behind(shown, tree, set())):
        if isinstance(node, ast.BinOp) and (other := _NEIGHBOURS.get(type(node.op))):
            yield PageMutant(topic, tree, node, ast.BinOp(node.left, other, node.right))


def survives(mutant: PageMutant, later: Sequence[str]) -> bool:
    """This replaces the loaded pages, and so is only for a process of its own."""
    signal.setitimer(signal.ITIMER_PROF, _MOST_SECONDS)
    for topic in later:
        _forget(MODULES[topic])
    # deepcopy takes whatever its memo holds for a node as that node's copy.
    changed = ast.fix_missing_locations(copy.deepcopy(mutant.tree, {id(mutant.old): mutant.new}))
    module = import_module(MODULES[mutant.topic])
    try:
        exec(compile(changed, inspect.getfile(module), "exec"), vars(module))
    except Exception:
        return False
    return not any(book.first_failure(book.load(topic).claims) for topic in [mutant.topic, *later])


def mutate_pages(
    topics: Annotated[list[str] | None, typer.Argument(help="By default, all of them.")] = None,
    jobs: Annotated[int, typer.Option(min=1, help="Processes to use.")] = os.cpu_count() or 1,
) -> None:
    """Try every change of one operator in the pages' definitions and steps, in memory.

    The status is 1 if the derivations pass with any of them.
    """
    built_in()
    pages = {topic: import_module(name) for topic, name in MODULES.items()}
    chosen = [choice("TOPIC", topic, TOPICS) for topic in topics or TOPICS]
    every = [m for topic in chosen for m in mutants(topic, inspect.getsource(pages[topic]))]
    later = {topic: _importers(topic, pages) for topic in chosen}
    for topic in sorted({*(m.topic for m in every)}):
        if failed := book.first_failure(book.load(topic).claims):
            console.show(f"{failed.claim.name} fails with no mutation, so none can be judged.")
            raise typer.Exit(1)
    survivors = 0
    for index, survived in forked([partial(survives, m, later[m.topic]) for m in every], jobs):
        if survived:
            survivors += 1
            console.show(f"SURVIVED  {every[index]}")
    console.show(f"{len(every)} mutants of the pages, {survivors} survivors.")
    raise typer.Exit(1 if survivors else 0)


def _behind(roots: Sequence[ast.AST], tree: ast.Module, seen: set[str]) -> Iterator[ast.AST]:
    """The nodes of these expressions, and of the top-level statements that give their names."""
    for node in (node for root in roots for node in ast.walk(root)):
        yield node
        if isinstance(node, ast.Name) and node.id not in seen:
            seen.add(node.id)
            yield from _behind([s for s in tree.body if node.id in _given_by(s)], tree, seen)


def _given_by(statement: ast.stmt) -> list[str]:
    if isinstance(statement, ast.FunctionDef):
        return [statement.name]
    targets = statement.targets if isinstance(statement, ast.Assign) else []
    return [n.id for target in targets for n in ast.walk(target) if isinstance(n, ast.Name)]


def _importers(topic: str, pages: dict[str, ModuleType]) -> list[str]:
    """The topics whose scripts import this one. The algorithms are left out, for their time."""

    def imports(page: ModuleType) -> Iterator[str]:
        for node in ast.parse(inspect.getsource(page)).body:
            if isinstance(node, ast.ImportFrom):
                yield from (str(node.module), *(f"{node.module}.{one.name}" for one in node.names))

    found = (other for other, page in pages.items() if MODULES[topic] in imports(page))
    return [other for other in found if ".algorithms." not in MODULES[other]]


def _forget(name: str) -> None:
    package, _, script = name.rpartition(".")
    del sys.modules[name], vars(sys.modules[package])[script]


if __name__ == "__main__":
    app = console.application()
    app.command()(mutate_pages)
    console.run(app)
