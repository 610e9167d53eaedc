"""`python -m tools.mutate_engines`: do the derivations notice a changed operator in an engine?

A mutant changes one operator in a function of the engines. It lives in a forked process, which runs
the differential cases of its model, the topics' checks and the float bounds of `make verify`, until
one fails. Some operators only choose the quicker of two right routes, so some mutants must survive.
"""

import ast
import copy
import gc
import inspect
import os
import pkgutil
import resource
import signal
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from importlib import import_module
from random import Random
from types import CodeType, FunctionType, ModuleType
from typing import Annotated, Literal, NamedTuple, NoReturn, TypeAlias

import typer

from derivations.checks.datasets import built_in
from derivations.differential import (
    arithmetic,
    full_size,
    levels,
    linear,
    new_rows,
    partitions,
    rows,
    sgd,
    terms,
    trees,
)
from derivations.library.engines import CASES, bound_claims
from derivations.proof import book
from derivations.proof.errors import Failure
from reference.terminal import console
from tools.forks import forked

Fate: TypeAlias = Literal["caught", "hung or crashed", "survived"]
Tests: TypeAlias = Iterable[Callable[[], object]]

ENGINES = {
    "reference.linear.engine": [
        arithmetic,
        rows,
        new_rows,
        partitions,
        full_size,
        sgd,
        terms,
        linear,
    ],
    "reference.tree.engine": [levels, trees],
    "reference.exact": [arithmetic, rows, full_size, terms, linear, levels, trees],
}
"""Each package, and the models that rest on it."""

LEAST_CAUGHT = 0.8

_MOST_SECONDS, _MOST_BYTES = 6, 2**32
"""For one case or one check. The slowest takes about two seconds."""


_NEIGHBOURS: dict[type[ast.AST], list[type[ast.AST]]] = {
    ast.Add: [ast.Sub],
    ast.Sub: [ast.Add],
    ast.Mult: [ast.Add, ast.FloorDiv],
    ast.Div: [ast.Mult],
    ast.FloorDiv: [ast.Mult],
    ast.Mod: [ast.FloorDiv],
    ast.Pow: [ast.Mult],
    ast.MatMult: [ast.Mult],
    ast.LShift: [ast.RShift],
    ast.RShift: [ast.LShift],
    ast.BitAnd: [ast.BitOr],
    ast.BitOr: [ast.BitAnd],
    ast.BitXor: [ast.BitOr],
    ast.And: [ast.Or],
    ast.Or: [ast.And],
    ast.Eq: [ast.NotEq],
    ast.NotEq: [ast.Eq],
    ast.Lt: [ast.LtE, ast.GtE],
    ast.LtE: [ast.Lt, ast.Gt],
    ast.Gt: [ast.GtE, ast.LtE],
    ast.GtE: [ast.Gt, ast.Lt],
    ast.Is: [ast.IsNot],
    ast.IsNot: [ast.Is],
    ast.In: [ast.NotIn],
    ast.NotIn: [ast.In],
}
"""What an operator may be mistaken for. A unary operator is left out instead."""


class Mutant(NamedTuple):
    """In a module's syntax tree, `old` gives way to `new`."""

    module: ModuleType
    tree: ast.Module
    line: int
    old: ast.AST
    new: ast.AST

    def __str__(self) -> str:
        change = f"{ast.unparse(self.old)}  →  {ast.unparse(self.new)}"
        return f"{self.module.__name__}, line {self.line}: {change}"


def by_operator(module: ModuleType) -> Iterator[list[Mutant]]:
    """The mutants of each operator in a module's functions."""
    tree = ast.parse(inspect.getsource(module))
    for statement in _in_functions(tree):
        for node in _own_nodes(statement):
            if variants := _variants(node):
                yield [Mutant(module, tree, statement.lineno, node, new) for new in variants]


def sample(modules: Sequence[ModuleType], size: int, seed: int) -> list[Mutant]:
    """Each operator is as likely as any other. An edit elsewhere does not change its draw."""
    drawn = []
    for module in modules:
        repeats = Counter[str]()
        for mutants in by_operator(module):
            repeats[text := ast.unparse(mutants[0].old)] += 1
            random = Random(f"{seed} {module.__name__} {text} {repeats[text]}")
            mutant = random.choice(mutants)
            drawn.append((random.random(), mutant))
    return [mutant for _, mutant in sorted(drawn, key=lambda pair: pair[0])[:size]]


def plant(mutant: Mutant) -> None:
    """Give the module's functions the mutant's code, wherever they are held. This lasts."""
    # deepcopy takes whatever its memo holds for a node as that node's copy.
    changed = ast.fix_missing_locations(copy.deepcopy(mutant.tree, {id(mutant.old): mutant.new}))
    codes = _codes(compile(changed, inspect.getfile(mutant.module), "exec"))
    for function in [each for each in gc.get_objects() if type(each) is FunctionType]:
        function.__code__ = codes.get(_identity(function.__code__), function.__code__)


def fate(mutant: Mutant | None, tests: Tests, most_seconds: float = _MOST_SECONDS) -> Fate:
    """This is only for a process of its own. A test that raises or returns a failure catches it."""
    resource.setrlimit(resource.RLIMIT_AS, (_MOST_BYTES, _MOST_BYTES))
    warnings.simplefilter("ignore")
    if mutant:
        plant(mutant)
    for test in tests:
        signal.setitimer(signal.ITIMER_PROF, most_seconds)
        try:
            if test():
                return "caught"
        except Failure:
            return "caught"
    return "survived"


def judge(
    mutants: Sequence[Mutant],
    fate_of: Callable[[Mutant | None], Fate],
    of: str,
    least: float,
    jobs: int,
) -> NoReturn:
    """Print the survivors and the count. The status is 1 unless the share `least` fails."""
    if [*forked([partial(fate_of, None)], jobs)] != [(0, "survived")]:
        console.show("The claims fail with no mutation, so no mutant can be judged.")
        raise typer.Exit(1)
    counts = Counter[Fate]()
    for index, found in forked([partial(fate_of, mutant) for mutant in mutants], jobs):
        counts[found or "hung or crashed"] += 1
        if found == "survived":
            console.show(f"SURVIVED  {mutants[index]}")
    share = 1 - counts["survived"] / len(mutants)
    parts = ", ".join(f"{count} {name}" for name, count in counts.most_common())
    console.show(f"{len(mutants)} mutants of {of}: {parts}. {share:.1%} fail.")
    raise typer.Exit(0 if share >= least else 1)


def mutate_engines(
    size: Annotated[int, typer.Option(min=1, help="How many operators to change.")] = 100,
    seed: Annotated[int, typer.Option(help="Decides which operators those are.")] = 0,
    jobs: Annotated[int, typer.Option(min=1, help="Processes to use.")] = os.cpu_count() or 1,
) -> None:
    """Change a seeded sample of the operators in the engines, one at a time and in memory.

    The status is 1 unless the derivations fail with at least four in five of them.
    """
    models = {
        import_module(module.name): own
        for package, own in ENGINES.items()
        for module in pkgutil.walk_packages(import_module(package).__path__, f"{package}.")
    }
    built_in()
    checks = [
        c
        for c in book.all_claims()
        if c.kind == "check" and not c.name.startswith(("engines.", "formulas."))
    ]
    checks += bound_claims()

    def tests(own: Sequence[ModuleType]) -> Iterator[Callable[[], object]]:
        yield from (partial(m.MODEL.check, [case]) for m in own for case in range(CASES[m]))
        yield from (partial(book.first_failure, [claim]) for claim in checks)

    def fate_of(mutant: Mutant | None) -> Fate:
        return fate(mutant, tests(models[mutant.module] if mutant else [*CASES]))

    judge(sample([*models], size, seed), fate_of, "the engines", LEAST_CAUGHT, jobs)


def _in_functions(node: ast.AST, inside: bool = False) -> Iterator[ast.stmt]:
    for child in ast.iter_child_nodes(node):
        if inside and isinstance(child, ast.stmt):
            yield child
        if not isinstance(child, ast.expr):
            yield from _in_functions(child, inside or isinstance(child, ast.FunctionDef))


def _codes(code: CodeType) -> dict[object, CodeType]:
    """A module's or function's code, and all the code within it."""
    inner = (_codes(constant) for constant in code.co_consts if isinstance(constant, CodeType))
    return {_identity(code): code, **{key: one for codes in inner for key, one in codes.items()}}


def _identity(code: CodeType) -> object:
    return code.co_filename, code.co_qualname, code.co_firstlineno, code.co_freevars


def _own_nodes(node: ast.AST) -> Iterator[ast.AST]:
    """A statement and its expressions, less the statements within it and its annotations."""
    yield node
    types = [getattr(node, field, None) for field in ("annotation", "returns")]
    for child in ast.iter_child_nodes(node):
        if child not in types and not isinstance(child, ast.stmt):
            yield from _own_nodes(child)


def _variants(node: ast.AST) -> list[ast.AST]:
    if isinstance(node, ast.UnaryOp):
        return [node.operand]
    if isinstance(node, ast.Compare):
        first, *rest = node.ops
        return [_with(node, ops=[other(), *rest]) for other in _NEIGHBOURS[type(first)]]
    if isinstance(node, ast.BinOp | ast.BoolOp | ast.AugAssign):
        return [_with(node, op=other()) for other in _NEIGHBOURS[type(node.op)]]
    return []


def _with(node: ast.AST, **fields: object) -> ast.AST:
    changed = copy.copy(node)
    vars(changed).update(fields)
    return changed


if __name__ == "__main__":
    app = console.application()
    app.command()(mutate_engines)
    console.run(app)
