"""A page of the textbook. Writing one derives its results; its claims are decided later."""

from collections.abc import Callable, Sequence
from typing import NoReturn, TypeVar

from sympy import Expr, MatrixExpr

from derivations.checks.datasets import Dataset, Task
from derivations.proof.claims import Claim, Level, Step
from derivations.proof.errors import Failure, require
from derivations.proof.hypotheses import Hypothesis, stated
from derivations.proof.matrices import Array
from derivations.proof.prover import prove_equal, prove_nonnegative

E = TypeVar("E", bound=Expr)


class Page:
    """Prose, steps and claims, in the order in which they are written."""

    def __init__(self, name: str, title: str, introduction: str | None) -> None:
        self.name = name
        self.title = title
        self.introduction = (introduction or "").partition("\n\n")[2]
        self.entries: list[Step | Claim] = []

    @property
    def claims(self) -> list[Claim]:
        return [entry for entry in self.entries if isinstance(entry, Claim)]

    def define(self, text: str, label: str, expr: E) -> E:
        """State a definition."""
        self.entries.append(Step("Definition", text, (label, expr)))
        return expr

    def step(self, text: str, label: str, expr: E) -> E:
        """Show what SymPy worked out."""
        self.entries.append(Step("Step", text, (label, expr)))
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
        self.entries.append(
            Claim(
                f"{self.name}.{name}",
                statement,
                "proved",
                lambda: prover(left, right, given),
                sides=(label or left, right),
                given=stated(given, left, right),
                sign=sign,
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

        def test() -> None:
            result = function(*(Array(a) if isinstance(a, MatrixExpr) else a for a in arguments))
            result = result.expr if isinstance(result, Array) else result
            if not isinstance(result, Expr):
                raise Failure(f"it returned {result!r}, which is no expression")
            prove_equal(result, equals, given)

        self.entries.append(
            Claim(
                f"{self.name}.library.{function.__name__}",
                f"The library's {function.__name__}, run on symbols, returns the derived result.",
                "proved",
                test,
                sides=(equals,),
                given=stated(given, equals),
                functions=[function],
            )
        )

    def claim(
        self,
        level: Level,
        name: str,
        statement: str,
        test: Callable[[], None],
        *functions: Callable[..., object],
    ) -> None:
        """Claim what `test` shows by running through cases; it raises at the first that fails."""
        claim = Claim(f"{self.name}.{name}", statement, level, test, functions=functions)
        self.entries.append(claim)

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
        """Claim that fitting routines pass `test` on every data set of the tasks `on`."""
        self.entries.append(
            Claim(f"{self.name}.{name}", statement, "checked", None, test, on, functions=functions)
        )

    def run(self) -> NoReturn:
        """Run this page alone, as a command."""
        from derivations.proof.command import main  # it loads the pages, which load this module

        main(self)
