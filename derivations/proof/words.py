"""A normal form for matrices of symbolic shape: a sum of words with scalar coefficients.

A word is a product of matrix symbols and their transposes. A 1×1 word equals its transpose, and
under a trace a word may also be rotated. Otherwise only the given equations rewrite a word.
There is no inverse, since SymPy cancels one even where none exists: a page names the inverse as
a symbol, and gives its defining equations as hypotheses.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import reduce
from typing import TypeAlias

from sympy import (
    Add,
    BlockMatrix,
    Expr,
    Identity,
    Integer,
    MatAdd,
    MatMul,
    MatPow,
    MatrixExpr,
    MatrixSymbol,
    Trace,
    Transpose,
    ZeroMatrix,
    block_collapse,
    default_sort_key,
)

from derivations.proof.errors import Unsupported
from derivations.proof.hypotheses import Equation
from derivations.proof.notation import is_scalar, shape_of
from derivations.proof.sums import SumForm

_Word: TypeAlias = tuple[MatrixExpr, ...]
_Terms: TypeAlias = list[tuple[Expr, _Word]]


class WordForm:
    """The normal form under some equations, each of which rewrites one word and its transpose."""

    def __init__(self, given: Sequence[Equation], scalars: SumForm) -> None:
        self._scalars = scalars
        self._rules: dict[_Word, _Terms] = {}
        for equation in given:
            left, right = _terms(equation.left), _terms(equation.right)
            if len(left) != 1 or left[0][0] != 1 or not left[0][1]:
                raise Unsupported(f"a hypothesis must rewrite one product, not {equation.left}")
            if shape_of(equation.left) != shape_of(equation.right):
                raise Unsupported(f"{equation.left} and {equation.right} differ in shape")
            word = left[0][1]
            self._rules[word] = right
            if right != [(Integer(1), _transposed(word))]:  # Gᵀ = G would undo itself
                self._rules.setdefault(_transposed(word), [(c, _transposed(w)) for c, w in right])

    def expanded(self, expr: MatrixExpr) -> MatrixExpr:
        """`expr` as a sum of distinct words. It is a literal zero matrix if none is left."""
        collected: defaultdict[_Word, list[Expr]] = defaultdict(list)
        for coefficient, word in self._rewritten(_terms(expr)):
            spellings = [word, _transposed(word)] if is_scalar(expr) else [word]
            collected[self._first(spellings)].append(self.traced(coefficient))
        totals = (
            (self._scalars.factored(Add(*cs, evaluate=False)), word)
            for word, cs in collected.items()
        )
        return _matrix([(c, word) for c, word in totals if c != 0], expr)

    def traced(self, scalar: Expr) -> Expr:
        """`scalar` with each trace in it as a sum of traces of distinct words."""
        return scalar.xreplace(
            {t: self._trace(_terms(t.arg), t.arg.shape[0]) for t in scalar.atoms(Trace)}
        )

    def _trace(self, terms: _Terms, size: Expr) -> Expr:
        def of_word(word: _Word) -> Expr:
            turns = [word[start:] + word[:start] for start in range(len(word))]
            for turn in turns:
                if (shorter := self._step(turn)) is not None:
                    return self._trace(shorter, turn[0].shape[0])
            if not word:
                return size
            return Trace(MatMul(*self._first([*turns, *map(_transposed, turns)])))

        return Add(*(self.traced(c) * of_word(word) for c, word in terms))

    def _rewritten(self, terms: _Terms) -> Iterator[tuple[Expr, _Word]]:
        for coefficient, word in terms:
            if (step := self._step(word)) is None:
                yield coefficient, word
            else:
                yield from self._rewritten([(coefficient * c, w) for c, w in step])

    def _step(self, word: _Word) -> _Terms | None:
        """The word after one rewriting, if any rule applies."""
        for pattern, replacement in self._rules.items():
            for start in range(len(word)):
                if word[start : start + len(pattern)] == pattern:
                    before, after = word[:start], word[start + len(pattern) :]
                    return [(c, before + middle + after) for c, middle in replacement]
        return None

    @staticmethod
    def _first(spellings: Iterable[_Word]) -> _Word:
        return min(spellings, key=lambda word: [default_sort_key(letter) for letter in word])


def expectation(expr: MatrixExpr, noise: MatrixSymbol, variance: Expr) -> MatrixExpr:
    """The mean of a quadratic in a random vector ε with E ε = 0 and E εεᵀ = variance·I."""
    if noise.shape[1] != 1:
        raise Unsupported(f"{noise} is not a vector")
    means: _Terms = []
    for coefficient, word in _terms(expr):
        places = [place for place, letter in enumerate(word) if letter.has(noise)]
        if coefficient.has(noise) or len(places) > 2:
            raise Unsupported(f"{expr} is not a quadratic in {noise}")
        if len(places) < 2:
            means += [] if places else [(coefficient, word)]
            continue
        first, last = places
        between, rest = word[first + 1 : last], word[:first] + word[last + 1 :]
        if (word[first], between, word[last]) == (noise, (), noise.T):
            means.append((coefficient * variance, rest))
        elif (word[first], word[last]) == (noise.T, noise):  # εᵀAε = tr(Aεεᵀ)
            trace = Trace(MatMul(*between)) if between else noise.shape[0]
            means.append((coefficient * variance * trace, rest))
        else:
            raise Unsupported(f"no rule gives the mean of {MatMul(*word)}")
    return _matrix(means, expr)


def _terms(expr: Expr) -> _Terms:
    if expr.has(BlockMatrix) and not (collapsed := block_collapse(expr)).has(BlockMatrix):
        return _terms(collapsed)
    match expr:
        case MatrixSymbol():
            return [(Integer(1), (expr,))]
        case Identity():
            return [(Integer(1), ())]
        case ZeroMatrix():
            return []
        case Transpose():
            return [(c, _transposed(word)) for c, word in _terms(expr.arg)]
        case MatAdd():
            return [term for part in expr.args for term in _terms(part)]
        case MatMul():
            coefficient, factors = expr.as_coeff_matrices()
            return reduce(_product, map(_terms, factors), [(coefficient, ())])
        case MatPow(exp=Integer(p=power)) if power > 0:
            return reduce(_product, [_terms(expr.base)] * power)
    raise Unsupported(f"the normal form does not know {type(expr).__name__}: {expr}")


def _product(left: _Terms, right: _Terms) -> _Terms:
    return [(a * b, first + second) for a, first in left for b, second in right]


def _transposed(word: _Word) -> _Word:
    return tuple(letter.T for letter in reversed(word))


def _matrix(terms: _Terms, like: MatrixExpr) -> MatrixExpr:
    total: MatrixExpr = ZeroMatrix(*like.shape)
    for coefficient, word in terms:
        total += coefficient * (MatMul(*word) if word else Identity(like.shape[0]))
    return total
