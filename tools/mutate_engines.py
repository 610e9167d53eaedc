"""`python -m tools.mutate_engines`: do the data checks notice a changed operator?

A mutant changes one operator in a function of the engines. It lives in a forked process, which runs
the checks that reach the changed statement, cheapest first, until one fails. Unlike a formula, an
engine has operators that only choose the quicker of two right routes, so some mutants must survive.
"""

import ast
import copy
import multiprocessing
import os
import resource
import signal
import time
import warnings
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from multiprocessing.connection import Connection, wait
from multiprocessing.context import ForkProcess
from random import Random
from types import ModuleType
from typing import Annotated, Literal, NamedTuple, TypeAlias, TypeVar

import typer

from derivations.checks.datasets import built_in
from derivations.proof import book
from derivations.proof.claims import Claim
from reference.terminal import console
from tools import statements
from tools.statements import Statement

T = TypeVar("T")
Fate: TypeAlias = Literal["caught", "hung or crashed", "survived", "not reached"]

ENGINES = ("reference.linear.engine", "reference.tree.engine", "reference.exact")

LEAST_CAUGHT = 0.8

_SPARE_SECONDS, _SLOWDOWN, _MOST_BYTES = 2, 4, 2**32
"""A check may take so many times its usual time, and so much more, in so much memory."""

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
    statement: Statement
    old: ast.AST
    new: ast.AST

    def __str__(self) -> str:
        module, line = self.statement
        return f"{module}, line {line}: {ast.unparse(self.old)}  →  {ast.unparse(self.new)}"


class Reach(NamedTuple):
    """What a check costs without a mutant, and what it runs."""

    claim: Claim
    seconds: float
    statements: set[Statement]


def sample(modules: Sequence[ModuleType], size: int, seed: int) -> list[Mutant]:
    """Each operator is as likely as any other. An edit elsewhere does not change its draw."""
    drawn = []
    for module in modules:
        tree, repeats = statements.syntax_tree(module), Counter[str]()
        for statement in statements.in_functions(tree):
            for node in _own_nodes(statement):
                if variants := _variants(node):
                    repeats[text := ast.unparse(node)] += 1
                    random = Random(f"{seed} {module.__name__} {text} {repeats[text]}")
                    place = Statement(module.__name__, statement.lineno)
                    mutant = Mutant(module, tree, place, node, random.choice(variants))
                    drawn.append((random.random(), mutant))
    return [mutant for _, mutant in sorted(drawn, key=lambda pair: pair[0])[:size]]


def reaches(checks: Sequence[Claim], modules: Sequence[ModuleType], jobs: int) -> list[Reach]:
    """Cheapest first. Each check has a process of its own, so that no cache hides a statement."""

    def watch(claim: Claim) -> tuple[float, set[Statement]] | None:
        start = time.process_time()
        return None if book.first_failure([claim]) else (time.process_time() - start, seen)

    found = []
    built_in()
    with statements.watching(modules) as seen:
        for index, result in _forked([partial(watch, claim) for claim in checks], jobs):
            if result is None:
                console.show(f"{checks[index].name} fails with no mutation, so none can be judged.")
                raise typer.Exit(1)
            found.append(Reach(checks[index], *result))
    return sorted(found, key=lambda reach: reach.seconds)


def fates(
    mutants: Sequence[Mutant], checks: Sequence[Reach], jobs: int
) -> Iterator[tuple[Mutant, Fate]]:
    for index, fate in _forked([partial(_fate, mutant, checks) for mutant in mutants], jobs):
        yield mutants[index], fate or "hung or crashed"


def mutate_engines(
    size: Annotated[int, typer.Option(min=1, help="How many operators to change.")] = 200,
    seed: Annotated[int, typer.Option(help="Decides which operators those are.")] = 0,
    jobs: Annotated[int, typer.Option(min=1, help="Processes to use.")] = os.cpu_count() or 1,
) -> None:
    """Change a seeded sample of the operators in the engines, one at a time and in memory.

    The status is 1 unless the derivations fail with at least four in five of them.
    """
    modules = statements.modules_of(ENGINES)
    mutants = sample(modules, size, seed)
    checks = reaches([claim for claim in book.all_claims() if claim.kind == "check"], modules, jobs)
    counts = Counter[Fate]()
    for mutant, fate in fates(mutants, checks, jobs):
        counts[fate] += 1
        if fate != "caught":
            console.show(f"{fate.upper()}  {mutant}")
    share = (counts["caught"] + counts["hung or crashed"]) / len(mutants)
    parts = ", ".join(f"{count} {fate}" for fate, count in counts.most_common())
    console.show(f"{len(mutants)} mutants of the engines: {parts}. {share:.1%} fail.")
    raise typer.Exit(0 if share >= LEAST_CAUGHT else 1)


def _fate(mutant: Mutant, checks: Sequence[Reach]) -> Fate:
    """This sets limits that last, and so is only for a process of its own."""
    if not (reaching := [check for check in checks if mutant.statement in check.statements]):
        return "not reached"
    resource.setrlimit(resource.RLIMIT_AS, (_MOST_BYTES, _MOST_BYTES))
    warnings.simplefilter("ignore")
    # deepcopy takes whatever its memo holds for a node as that node's copy.
    changed = copy.deepcopy(mutant.tree, {id(mutant.old): mutant.new})
    with statements.running({mutant.module: ast.fix_missing_locations(changed)}):
        for check in reaching:
            signal.setitimer(signal.ITIMER_PROF, _SPARE_SECONDS + _SLOWDOWN * check.seconds)
            if book.first_failure([check.claim]):
                return "caught"
    return "survived"


def _forked(tasks: Sequence[Callable[[], T]], jobs: int) -> Iterator[tuple[int, T | None]]:
    """Each task's index and result as it ends, or None if its process died."""
    context, waiting = multiprocessing.get_context("fork"), [*enumerate(tasks)][::-1]
    running: dict[Connection, tuple[int, ForkProcess]] = {}
    while waiting or running:
        while waiting and len(running) < jobs:
            (index, task), (reader, writer) = waiting.pop(), context.Pipe(duplex=False)
            process = context.Process(target=lambda: writer.send(task()), daemon=True)  # noqa: B023
            process.start()
            writer.close()
            running[reader] = index, process
        ready = wait(running)
        for reader in [reader for reader in running if reader in ready]:
            index, process = running.pop(reader)
            try:
                result = reader.recv()
            except EOFError:
                result = None
            reader.close()
            process.join()
            yield index, result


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
