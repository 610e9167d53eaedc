"""`python -m tools.statements`: which statements of the fitting code do the checks run?

Each function's code is swapped, in memory, for a copy that notes every statement that it starts.
That costs little, where a tracer would also slow down the exact arithmetic of the checks.
"""

import ast
import gc
import inspect
import pkgutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from importlib import import_module
from types import CodeType, FunctionType, ModuleType
from typing import Annotated, NamedTuple

import typer

from derivations.proof import book
from reference.terminal import console

PACKAGES = ("reference.linear", "reference.tree", "reference.exact", "reference.plain")

LEAST_SHARE = 0.9

_NOTE = "_note_statement"


class Statement(NamedTuple):
    module: str
    line: int


def modules_of(packages: Sequence[str]) -> list[ModuleType]:
    found = (pkgutil.walk_packages(import_module(name).__path__, f"{name}.") for name in packages)
    return [import_module(module.name) for modules in found for module in modules]


def syntax_tree(module: ModuleType) -> ast.Module:
    return ast.parse(inspect.getsource(module))


def in_functions(node: ast.AST, inside: bool = False) -> Iterator[ast.stmt]:
    """The statements inside functions, but for docstrings and the `...` of a protocol."""
    for child in ast.iter_child_nodes(node):
        inert = isinstance(child, ast.Expr) and isinstance(child.value, ast.Constant)
        if inside and isinstance(child, ast.stmt) and not inert:
            yield child
        if not isinstance(child, ast.expr):
            yield from in_functions(child, inside or isinstance(child, ast.FunctionDef))


@contextmanager
def running(trees: Mapping[ModuleType, ast.Module]) -> Iterator[None]:
    """Give the modules' functions and methods the code of these trees, wherever they are held."""
    codes = {
        _identity(code): code
        for module, tree in trees.items()
        for code in _with_inner(compile(tree, inspect.getfile(module), "exec"))
    }
    functions = (f for f in gc.get_objects() if type(f) is FunctionType)
    saved = {f: f.__code__ for f in functions if _identity(f.__code__) in codes}
    try:
        for function, code in saved.items():
            function.__code__ = codes[_identity(code)]
        yield
    finally:
        for function, code in saved.items():
            function.__code__ = code


@contextmanager
def watching(modules: Sequence[ModuleType]) -> Iterator[set[Statement]]:
    """A set that gains each statement of the modules' functions as it is run."""
    seen: set[Statement] = set()
    trees = {}
    for module in modules:
        tree = syntax_tree(module)
        _Noting(module.__name__, {*in_functions(tree)}).visit(tree)
        trees[module] = ast.fix_missing_locations(tree)
        vars(module)[_NOTE] = seen.add
    with running(trees):
        yield seen


def shares(seen: set[Statement]) -> dict[str, tuple[int, list[Statement]]]:
    """For each package, how many statements its functions have, and those that were not run."""
    result = {}
    for package in PACKAGES:
        every = [
            Statement(module.__name__, statement.lineno)
            for module in modules_of([package])
            for statement in in_functions(syntax_tree(module))
        ]
        result[package] = len(every), [each for each in every if each not in seen]
    return result


def report(
    verbose: Annotated[
        bool, typer.Option("--verbose", help="List the lines that no check runs.")
    ] = False,
) -> None:
    """Run the data checks, and print the share of the fitting code's statements that they run.

    The status is 1 if that is below 90% in any package.
    """
    checks = [claim for claim in book.all_claims() if claim.kind == "check"]
    with watching(modules_of(PACKAGES)) as seen:
        if failed := book.first_failure(checks):
            console.show(f"{failed.claim.name} fails: {failed.failure}")
            raise typer.Exit(1)
    counts = shares(seen)
    for package, (total, missed) in counts.items():
        console.show(f"{package}: {1 - len(missed) / total:.1%} of {total:,} statements")
        for module in sorted({each.module for each in missed}) if verbose else ():
            console.show(f"  {module}: {[each.line for each in missed if each.module == module]}")
    enough = all(1 - len(missed) / total >= LEAST_SHARE for total, missed in counts.values())
    raise typer.Exit(0 if enough else 1)


class _Noting(ast.NodeTransformer):
    def __init__(self, module: str, statements: set[ast.stmt]) -> None:
        self.module, self.statements = module, statements

    def visit(self, node: ast.AST) -> ast.AST | list[ast.AST]:
        if not isinstance(node, ast.expr):
            self.generic_visit(node)
        if not isinstance(node, ast.stmt) or node not in self.statements:
            return node
        place = ast.Tuple([ast.Constant(self.module), ast.Constant(node.lineno)], ast.Load())
        note = ast.Expr(ast.Call(ast.Name(_NOTE, ast.Load()), [place], []))
        return [ast.copy_location(note, node), node]


def _with_inner(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _with_inner(constant)


def _identity(code: CodeType) -> tuple[str, str, int]:
    return code.co_filename, code.co_qualname, code.co_firstlineno


if __name__ == "__main__":
    app = console.application()
    app.command()(report)
    console.run(app)
