"""A page of the textbook. Writing one derives its results; its claims are decided later."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import NoReturn, TypeVar

from sympy import Expr, MatrixExpr, Pow, Symbol

from derivations.checks.datasets import Dataset, Task
from derivations.proof.claims import Claim, Level, Section, Step, on_each
from derivations.proof.errors import Failure, require
from derivations.proof.hypotheses import Equation, Hypothesis
from derivations.proof.matrices import Array
from derivations.proof.printing import lowered, text
from derivations.proof.prover import prove_equal, prove_nonnegative
from derivations.proof.signs import positive

E = TypeVar("E", bound=Expr)


class Page:
    """Prose, steps and claims, in the order in which they are written."""

    def __init__(self, name: str, docstring: str | None) -> None:
        """The docstring's first line is the title, and the rest introduces the notation."""
        title, _, introduction = (docstring or name).partition("\n\n")
        self.name = name
        self.title = title.strip().removesuffix(".")
        self.introduction = lowered(introduction.strip())
        self.entries: list[Section | Step | Claim] = []
        self.sample_runs: list[Callable[[], object]] = []

    @property
    def claims(self) -> list[Claim]:
        return [entry for entry in self.entries if isinstance(entry, Claim)]

    def section(self, title: str) -> None:
        self.entries.append(Section(title))

    def define(self, words: str, label: str, expr: E) -> E:
        """State a definition."""
        self.entries.append(Step("Definition", lowered(words), (label, expr)))
        return expr

    def step(self, words: str, label: str, expr: E) -> E:
        """Show what SymPy worked out."""
        self.entries.append(Step("Step", lowered(words), (label, expr)))
        return expr

    def prove(
        self,
        name: str,
        statement: str,
        left: Expr,
        right: Expr,
        *,
        label: str | None = None,
        given: Sequence[Hypothesis] = (),
        sign: str | None = None,
    ) -> None:
        """Claim that `left`, shown as `label`, is identical to `right`.

        With `sign`, claim too that the shape of `right` shows it to be at least zero.
        """
        prover = prove_equal if sign is None else prove_nonnegative
        sides, stated = (label or left, right), _stated(given, left, right)
        self._add(
            Claim(
                name,
                statement,
                "proved",
                lambda _: prover(left, right, given),
                sides,
                stated,
                sign and lowered(sign),
            )
        )

    def tie(
        self,
        function: Callable[..., object],
        *arguments: object,
        equals: Expr,
        given: Sequence[Hypothesis] = (),
    ) -> None:
        """Claim that a formula of the library, run on symbols, returns a derived result."""

        def test(_: object) -> None:
            result = function(*(Array(a) if isinstance(a, MatrixExpr) else a for a in arguments))
            result = result.expr if isinstance(result, Array) else result
            if not isinstance(result, Expr):
                raise Failure(f"it returned {result!r}, which is no expression")
            prove_equal(result, equals, given)

        name, stated = f"library.{function.__name__}", _stated(given, equals)
        statement = f"Run on symbols, the library's {function.__name__} returns this."
        self._add(Claim(name, statement, "proved", test, (equals,), stated, functions=[function]))

    def claim(
        self,
        level: Level,
        name: str,
        statement: str,
        test: Callable[[], None],
        *functions: Callable[..., object],
    ) -> None:
        """Claim what `test` shows by running through cases; it raises at the first that fails."""
        self._add(Claim(name, statement, level, lambda _: test(), functions=functions))

    def refute(
        self,
        name: str,
        wording: str,
        counterexample: str,
        shown: Callable[[], bool],
        *functions: Callable[..., object],
    ) -> None:
        """Claim that `wording` is false, and that `shown` confirms the counterexample."""
        statement = f"False: “{wording}” {counterexample}"
        failure = "the counterexample does not come out as stated"
        self.claim("refuted", name, statement, lambda: require(shown(), failure), *functions)

    def check(
        self,
        name: str,
        statement: str,
        test: Callable[[Dataset], str],
        *functions: Callable[..., object],
        on: Sequence[Task],
    ) -> None:
        """Claim that fitting routines pass `test` on every table of the tasks `on`."""
        self._add(
            Claim(name, statement, "checked", partial(on_each, test, on), functions=functions)
        )

    def calls(self, run: Callable[[], object]) -> None:
        """Register a small run of public routines that reaches this page's formulas.

        The topic `formulas` watches these runs, to see that the fitting code calls each formula.
        """
        self.sample_runs.append(run)

    def run(self) -> NoReturn:
        """Run this page alone, as a command."""
        from derivations.command import main  # it loads the pages, which load this module

        main(self)

    def _add(self, claim: Claim) -> None:
        name = f"{self.name}.{claim.name}"
        self.entries.append(replace(claim, name=name, statement=lowered(claim.statement)))


def _stated(given: Sequence[Hypothesis], *sides: Expr) -> list[str]:
    """What the prover is really handed, so that no wording can hide an assumption.

    That is each hypothesis, the symbols declared positive, and the denominators that could vanish.
    """
    by_meaning = defaultdict(list)
    for hypothesis in given:
        by_meaning[lowered(hypothesis.meaning)].append(_written(hypothesis))
    lines = [
        f"{', '.join(each)} ({why})" if why else ", ".join(each) for why, each in by_meaning.items()
    ]
    symbols = {symbol for side in sides for symbol in side.atoms(Symbol)}
    positives = sorted({text(s) for s in symbols if s.is_positive and not s.is_integer})
    below = {p.base for side in sides for p in side.atoms(Pow) if p.exp.is_negative}
    divisors = {-base if base.could_extract_minus_sign() else base for base in below}
    signs = [f"{', '.join(positives)} > 0"] if positives else []
    signs += sorted({f"{text(divisor)} ≠ 0" for divisor in divisors if not positive(divisor)})
    return [*lines, "; ".join(signs)] if signs else lines


def _written(hypothesis: Hypothesis) -> str:
    if isinstance(hypothesis, Equation):
        return f"{text(hypothesis.left)} = {text(hypothesis.right)}"
    every = "".join(f" for every {index}" for index in hypothesis.for_every)
    return f"{text(hypothesis.nonnegative)} ≥ 0{every}"
