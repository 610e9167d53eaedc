"""`python -m tools.mutate`: does every small change to a formula fail some claim?

Each mutant changes one operator or constant in reference/formulas/. It lives only in memory: the
code of the loaded functions is swapped, so that the fitting routines run the mutant too.
"""

import ast
import copy
import inspect
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from types import FunctionType, ModuleType
from typing import Annotated

import typer

from derivations.checks.calls import formula_modules
from derivations.proof import book
from derivations.proof.claims import Claim, Verdict, full_name
from reference.terminal import console

_OPERATORS = [ast.Add, ast.Sub, ast.Mult, ast.Div, ast.FloorDiv, ast.Mod, ast.Pow, ast.MatMult]
_COMPARISONS = [ast.Eq, ast.NotEq, ast.Lt, ast.LtE, ast.Gt, ast.GtE]


@dataclass(frozen=True)
class Mutant:
    """A module with one change, inside the top-level definition `place`."""

    module: ModuleType
    place: str
    description: str
    tree: ast.Module


def mutants(module: ModuleType) -> Iterator[Mutant]:
    """Every change of one operator or constant, outside annotations and protocols."""
    tree = ast.parse(inspect.getsource(module))
    for position, statement in enumerate(tree.body):
        place = f"{module.__name__}.{getattr(statement, 'name', '')}"
        for node in _executed(statement):
            for variant in _variants(node):
                # deepcopy takes whatever its memo holds for a node as that node's copy.
                changed = copy.deepcopy(statement, {id(node): variant})
                body = [*tree.body[:position], changed, *tree.body[position + 1 :]]
                change = f"{ast.unparse(node)}  →  {ast.unparse(variant)}"
                description = f"{place}, line {getattr(node, 'lineno', '?')}: {change}"
                yield Mutant(module, place, description, ast.Module(body, []))


@contextmanager
def applied(mutant: Mutant) -> Iterator[None]:
    """Make the module's functions and numbers those of the mutant, wherever they were imported."""
    original = dict(vars(mutant.module))
    changed = dict(original)
    exec(compile(ast.fix_missing_locations(mutant.tree), "<mutant>", "exec"), changed)
    functions = {name: f for name, f in original.items() if isinstance(f, FunctionType)}
    saved = {name: _body(function) for name, function in functions.items()}
    try:
        vars(mutant.module).update(changed | functions)
        for name, function in functions.items():
            _set_body(function, _body(changed[name]))
        yield
    finally:
        vars(mutant.module).update(original)
        for name, function in functions.items():
            _set_body(function, saved[name])


def killer(mutant: Mutant, claims: Sequence[Claim]) -> Verdict | None:
    """A claim that fails with the mutant. Those that name its function are tried first."""
    ordered = sorted(claims, key=lambda claim: mutant.place not in map(full_name, claim.functions))
    with applied(mutant):
        return book.first_failure(ordered)


def mutate(
    verbose: Annotated[
        bool, typer.Option("--verbose", help="List each mutant and the claim that it fails.")
    ] = False,
) -> None:
    """Try every change of one operator or constant in reference/formulas/, in memory.

    The status is 1 if the derivations pass with any of them.
    """
    claims = book.all_claims()
    if (failed := book.first_failure(claims)) is not None:
        console.show(f"{failed.claim.name} fails with no mutation, so no mutant can be judged.")
        raise typer.Exit(1)
    everyone = [mutant for module in formula_modules() for mutant in mutants(module)]
    killers = []
    with console.progress("Mutating") as advance:
        for mutant in everyone:
            killers.append(killer(mutant, claims))
            advance(len(killers), len(everyone))
    for mutant, verdict in zip(everyone, killers, strict=True):
        if verdict is None:
            console.show(f"SURVIVED  {mutant.description}")
        elif verbose:
            console.show(f"{mutant.description}\n    {verdict.claim.name}: {verdict.failure}")
    places, survivors = len({mutant.place for mutant in everyone}), killers.count(None)
    console.show(f"{len(everyone)} mutants of {places} formulas, {survivors} survivors.")
    raise typer.Exit(1 if survivors else 0)


def _executed(node: ast.AST) -> Iterator[ast.AST]:
    """A node and those below it, less the ones that only describe types."""
    alias = isinstance(node, ast.AnnAssign) and ast.unparse(node.annotation) == "TypeAlias"
    if alias or isinstance(node, ast.ClassDef):
        return
    yield node
    types = [getattr(node, field, None) for field in ("annotation", "returns")]
    for child in ast.iter_child_nodes(node):
        if child not in types:
            yield from _executed(child)


def _variants(node: ast.AST) -> list[ast.AST]:
    if isinstance(node, ast.BinOp):
        others = [op() for op in _OPERATORS if not isinstance(node.op, op)]
        return [ast.BinOp(node.left, op, node.right) for op in others]
    if isinstance(node, ast.AugAssign):
        others = [op() for op in _OPERATORS if not isinstance(node.op, op)]
        return [ast.AugAssign(node.target, op, node.value) for op in others]
    if isinstance(node, ast.Compare):
        tests = [op() for op in _COMPARISONS if not isinstance(node.ops[0], op)]
        return [ast.Compare(node.left, [op, *node.ops[1:]], node.comparators) for op in tests]
    if isinstance(node, ast.UnaryOp):
        return [node.operand]
    if isinstance(node, ast.Constant) and isinstance(value := node.value, int | float):
        numbers = sorted({value + 1, value - 1, -value, 0} - {value})
        return [ast.Constant(number) for number in numbers]
    if isinstance(node, ast.Attribute) and node.attr == "T":
        return [node.value]
    if isinstance(node, ast.Attribute) and node.attr == "__abs__":
        return [ast.Attribute(node.value, name, node.ctx) for name in ("__neg__", "__pos__")]
    if isinstance(node, ast.Call) and ast.unparse(node.func) in ("abs", "absolute", "log"):
        return [node.args[0]]
    return []


def _body(function: object) -> dict[str, object]:
    return {
        part: getattr(function, part) for part in ("__code__", "__defaults__", "__kwdefaults__")
    }


def _set_body(function: FunctionType, body: dict[str, object]) -> None:
    for part, value in body.items():
        setattr(function, part, value)


if __name__ == "__main__":
    app = console.application()
    app.command()(mutate)
    console.run(app)
