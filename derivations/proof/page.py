"""A page of the textbook. Writing one derives its results; its claims are decided later."""

import inspect
from collections import defaultdict
from collections.abc import Callable, Container, Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise
from typing import TypeVar

from sympy import Expr, Idx, MatrixExpr, Symbol

from derivations.checks.datasets import Dataset, Task
from derivations.proof.claims import Claim, Level, Passage, on_each
from derivations.proof.domain import must_not_vanish
from derivations.proof.errors import require
from derivations.proof.hypotheses import Equation, Hypothesis, parts_of
from derivations.proof.printing import lowered, text
from derivations.proof.prover import prove_chain, prove_equal
from derivations.proof.tracing import run_formula

E = TypeVar("E", bound=Expr)

_TIES = Passage("Section", "The library's formulas, run on symbols")


class Page:
    """Prose, steps and claims."""

    def __init__(self, name: str, docstring: str | None) -> None:
        """The docstring's first line is the title, and the rest introduces the notation."""
        title, _, introduction = (docstring or name).partition("\n\n")
        self.name = name
        self.title = title.strip().removesuffix(".")
        self.introduction = lowered(introduction.strip())
        self.headlines: list[tuple[str, str]] = []
        self._entries: list[Passage | Claim] = []

    def entries(self, shown: Container[str] | None = None) -> list[Passage | Claim]:
        """Everything in the order in which it was written, but with the ties at the end.

        Only the claims that are `shown` are kept, if that is given, and no heading of nothing.
        """
        ordered = sorted([*self._entries, _TIES], key=lambda entry: entry.kind == "tie")
        kept = [e for e in ordered if isinstance(e, Passage) or shown is None or e.name in shown]
        pairs = pairwise([*kept, _TIES])
        return [entry for entry, after in pairs if not entry.kind == after.kind == "Section"]

    @property
    def claims(self) -> list[Claim]:
        return [entry for entry in self.entries() if isinstance(entry, Claim)]

    def add(self, claim: Claim) -> None:
        """Add a claim under the page's name. Its longer form, if it has one, gets the same."""
        self._entries.append(self._named(claim))

    def section(self, title: str) -> None:
        self._entries.append(Passage("Section", title))

    def remark(self, words: str) -> None:
        """Say what follows from the claims above, apart from what they themselves prove."""
        self._entries.append(Passage("Remark", lowered(words)))

    def define(self, words: str, label: str, expr: E) -> E:
        """State a definition, and return its expression."""
        self._entries.append(Passage("Definition", lowered(words), label, expr))
        return expr

    def step(self, words: str, label: str, expr: E) -> E:
        """Show an expression that SymPy worked out, and return it."""
        self._entries.append(Passage("Step", lowered(words), label, expr))
        return expr

    def headline(self, words: str, line: str, *results: Expr) -> None:
        """Add a line to the first screen. Each {} in it shows a result that the page derived."""
        self.headlines.append((lowered(words), lowered(line).format(*map(text, results))))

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
        """Claim that `left` is identical to `right`. Both are printed, under the caption `label`.

        With `sign`, claim too that the shape of `right` shows it to be at least zero.
        """
        steps = [] if sign and left == right else [("", right)]
        self.derive(name, statement, left, *steps, label=label, given=given, sign=sign)

    def derive(
        self,
        name: str,
        statement: str,
        start: Expr,
        *steps: tuple[str, Expr],
        label: str | None = None,
        given: Sequence[Hypothesis] = (),
        sign: str | None = None,
    ) -> None:
        """Like `prove`, by way of steps. Each is a reason and an expression, and is proved."""
        sides = [start, *(expr for _, expr in steps)]
        claim = Claim(
            name,
            statement,
            "proved",
            lambda _: prove_chain(sides, given, ends_nonnegative=sign is not None),
            sides,
            reasons=[lowered(reason) for reason, _ in steps],
            label=label,
            given=assumptions(given, *sides),
            sign=sign and lowered(sign),
        )
        self.add(claim)

    def tie(
        self,
        function: Callable[..., object],
        *arguments: object,
        equals: Expr,
        given: Sequence[Hypothesis] = (),
    ) -> None:
        """Claim that a formula of the library, run on symbols, returns a derived result."""
        names = inspect.signature(function).parameters
        shown = [
            text(argument) if isinstance(argument, Expr) else name
            for name, argument in zip(names, arguments, strict=False)
        ]
        claim = Claim(
            f"library.{function.__name__}",
            "Run on symbols, the library's function returns the derived expression.",
            "proved",
            lambda _: prove_equal(run_formula(function, arguments), equals, given),
            [f"{function.__name__}({', '.join(shown)})", equals],
            reasons=[""],
            given=assumptions(given, equals, *(a for a in arguments if isinstance(a, Expr))),
            functions=[function],
        )
        self.add(claim)

    def claim(
        self,
        level: Level,
        name: str,
        statement: str,
        test: Callable[[], None],
        *functions: Callable[..., object],
    ) -> None:
        """Claim what `test` shows by running through cases; it raises at the first that fails."""
        if level == "proved":
            raise ValueError(f"{name}: only the prover can give a claim the level 'proved'")
        self.add(Claim(name, statement, level, lambda _: test(), functions=functions))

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
        self.add(Claim(name, statement, "checked", partial(on_each, test, on), functions=functions))

    def _named(self, claim: Claim) -> Claim:
        return replace(
            claim,
            name=f"{self.name}.{claim.name}",
            statement=lowered(claim.statement),
            longer=claim.longer and self._named(claim.longer),
        )


def assumptions(given: Sequence[Hypothesis], *sides: Expr) -> list[str]:
    """What the prover is really handed, so that no wording can hide an assumption.

    That is each hypothesis, the symbols declared positive, those declared whole unless they are
    lengths or indices, and whatever must not be zero.
    """
    by_meaning = defaultdict(list)
    for hypothesis in given:
        by_meaning[lowered(hypothesis.meaning)].append(_written(hypothesis))
    lines = [
        f"{', '.join(each)} ({why})" if why else ", ".join(each) for why, each in by_meaning.items()
    ]
    sides = (*sides, *parts_of(given))
    symbols = {symbol for side in sides for symbol in side.atoms(Symbol)}
    shaped = [part for side in sides for part in side.atoms(Idx, MatrixExpr)]
    whole = {s for s in symbols if s.is_integer and not any(part.has(s) for part in shaped)}
    positives = sorted({text(s) for s in symbols if s.is_positive and not s.is_integer})
    signs = [f"{', '.join(positives)} > 0"] if positives else []
    signs += sorted(
        f"{text(s)} = 1, 2, …" if s.is_positive else f"{text(s)} is whole" for s in whole
    )
    signs += sorted({f"{text(part)} ≠ 0" for side in sides for part in must_not_vanish(side)})
    return [*lines, "; ".join(signs)] if signs else lines


def _written(hypothesis: Hypothesis) -> str:
    if isinstance(hypothesis, Equation):
        return f"{text(hypothesis.left)} = {text(hypothesis.right)}"
    every = "".join(f" for every {index}" for index in hypothesis.for_every)
    return f"{text(hypothesis.nonnegative)} ≥ 0{every}"
