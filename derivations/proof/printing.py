"""Expressions as one line of text and as LaTeX. Names are written in Unicode, such as β̂ or P_l."""

import re
import unicodedata
from collections.abc import Callable, Collection, Iterable
from itertools import count

from sympy import (
    Abs,
    Add,
    BlockMatrix,
    Dummy,
    Expr,
    Identity,
    Idx,
    Indexed,
    Integer,
    KroneckerDelta,
    MatAdd,
    MatMul,
    MatrixExpr,
    MatrixSymbol,
    Mul,
    Pow,
    Product,
    Sum,
    Symbol,
    Trace,
    Transpose,
    ZeroMatrix,
    pi,
    sqrt,
)
from sympy.printing.latex import LatexPrinter
from sympy.printing.str import StrPrinter

from derivations.proof.notation import is_scalar, kept_apart
from derivations.proof.signs import root

_LETTERS = {"n": "i", "K": "kl", "L": "j", "M": "t"}
"""The customary indices for rows, classes, children and leaves. Terms take j and l."""

_LOWERED = str.maketrans("ijklrt012", "ᵢⱼₖₗᵣₜ₀₁₂")
_SUBSCRIPT = re.compile(r"(\w′?)_([ijklrt012]+)(?![A-Za-z_])")

_COMMANDS = {
    "∇": r"\nabla ",
    "∂": r"\partial ",
    "ℓ": r"\ell ",
    "‖": r"\Vert ",
    "·": r"\cdot ",
    "−": "-",
    "²": "^{2}",
    "ᵀ": "^{T}",
    "⁻¹": "^{-1}",
    "′": "'",
    "≥": r"\geq ",
}
_ACCENTS = {"\N{COMBINING CIRCUMFLEX ACCENT}": "hat", "\N{COMBINING MACRON}": "bar"}


def text(expr: Expr) -> str:
    """
    >>> x, y = Symbol("x"), Symbol("ȳ")
    >>> text((y - x) ** 2 * x)
    'x·(ȳ − x)²'
    >>> text(Indexed("u", Idx("i") + 1)), text(x**-2)
    ('u[i + 1]', '1/x²')
    """
    line = _Text().doprint(_with_two_pi(readable(expr)))
    line = re.sub(r"\*\*([234])(?!\d)", lambda power: "²³⁴"[int(power[1]) - 2], line)
    line = line.replace("**", "^").replace("*", "·")
    return re.sub(r"\bpi\b", "π", line.replace("-", "−").replace("sqrt(", "√("))


def latex(expr: Expr) -> str:
    return _Latex().doprint(_with_two_pi(readable(expr)))


def latex_name(name: str) -> str:
    r"""
    >>> print(latex_name("∇L(β̂) − RSS_old"))
    \nabla L(\hat{\beta }) - \mathrm{RSS}_{\mathrm{old}}
    """
    name = re.sub(r"_([^\W_²ᵀ]+)", r"_{\1}", unicodedata.normalize("NFD", name))
    name = re.sub(r"[A-Za-z]{3,}", r"\\mathrm{\g<0>}", name)
    for mark, accent in _ACCENTS.items():
        name = re.sub(f"(.){mark}", rf"\\{accent}{{\1}}", name)
    for sign, command in _COMMANDS.items():
        name = name.replace(sign, command)
    return re.sub("[Α-ω]", lambda letter: _greek(letter[0]), name)


def readable(expr: Expr, outer: Collection[str] = ()) -> Expr:
    """`expr` with each machine-made index renamed after its range, and apart from the `outer`."""
    if not expr.has(Sum):
        return expr
    taken = {*outer, *(index.name for index in expr.free_symbols if isinstance(index, Idx))}
    if not isinstance(expr, Sum):
        parts = [readable(part, taken) for part in expr.args]
        if type(expr) is Mul and Mul(*expr.args) != expr:  # The page kept its factors apart.
            return Mul(*parts, evaluate=False)
        return kept_apart(*parts) if _is_grouped(expr) else expr.func(*parts)
    taken |= {index.name for index in expr.atoms(Idx) if not isinstance(index.label, Dummy)}
    names: dict[Expr, Expr] = {}
    for index, lower, upper in reversed(expr.limits):
        if isinstance(index, Idx) and isinstance(index.label, Dummy):
            letters = _LETTERS.get(str(upper), "jl")
            primed = (letter + "′" * primes for primes in count() for letter in letters)
            name = next(name for name in primed if name not in taken)
            names[index] = Idx(name, (lower, upper))
            taken.add(name)
    limits = [(names.get(index, index), lower, upper) for index, lower, upper in expr.limits]
    return Sum(readable(expr.function.xreplace(names), taken), *limits)


def lowered(words: str) -> str:
    """A subscript is lowered, where Unicode has the letters for it.

    >>> lowered("P_l·x_ij and L_w, but not adjusted_r_squared")
    'Pₗ·xᵢⱼ and L_w, but not adjusted_r_squared'
    """
    return _SUBSCRIPT.sub(lambda found: found[1] + found[2].translate(_LOWERED), words)


def _subscripted(name: str, indices: Iterable[Expr] = ()) -> str:
    below = "".join(map(str, indices))
    return lowered(name + below if "_" in name or not below else f"{name}_{below}")


def _with_two_pi(expr: Expr) -> Expr:
    """SymPy turns 1/√(2π) into √2/(2√π), in which nobody would know the normal density."""
    return expr.xreplace({1 / sqrt(pi): sqrt(Integer(2) / Symbol("2π", positive=True))})


def _greek(letter: str) -> str:
    *_, case, _, name = unicodedata.name(letter).replace("LAMDA", "LAMBDA").split()
    return f"\\{name.title() if case == 'CAPITAL' else name.lower()} "


def _is_grouped(expr: Expr) -> bool:
    """Whether this is a scalar sum that has a sum for a term, as `kept_apart` makes them."""
    return type(expr) is Add and any(term.is_Add for term in expr.args)


def _is_subtracted(term: Expr) -> bool:
    if type(term) is Add:
        return False
    scalar = term.as_coeff_matrices()[0] if isinstance(term, MatMul) else term
    return not isinstance(scalar, MatrixExpr) and scalar.could_extract_minus_sign()


def _in_order(expr: Add) -> list[tuple[bool, Expr]]:
    """Each term with its sign taken off, the subtracted ones last."""
    terms = expr.args if isinstance(expr, MatAdd) or _is_grouped(expr) else expr.as_ordered_terms()
    signed = [(True, -term) if _is_subtracted(term) else (False, term) for term in terms]
    return sorted(signed, key=lambda pair: pair[0])


def _joined(terms: list[tuple[bool, str]]) -> str:
    line = "".join(f" - {term}" if subtracted else f" + {term}" for subtracted, term in terms)
    return line[3:] if line.startswith(" + ") else "-" + line[3:]


def _as_scalar(expr: MatMul, show: Callable[[Expr], str], norm: str) -> Expr | None:
    """A 1×1 product as a scalar, if it is a multiple of I or the squared norm of a long vector."""
    coefficient, factors = expr.as_coeff_matrices()
    if factors == [Identity(1)]:
        return coefficient
    vector = root(factors)
    if vector is None or not is_scalar(expr) or not vector.has(MatAdd):
        return None
    return coefficient * _Printed(norm % show(vector.args[0] if len(vector.args) == 1 else vector))


class _Printed(Symbol):
    """A factor that is printed already."""


class _Text(StrPrinter):
    printmethod = None  # or entries would print themselves

    def _print_Symbol(self, expr: Symbol | MatrixSymbol) -> str:
        return _subscripted(expr.name)

    _print_MatrixSymbol = _print_Symbol

    def _print_Add(self, expr: Add, order: str | None = None) -> str:
        return _joined([(sign, self._part(term)) for sign, term in _in_order(expr)])

    _print_MatAdd = _print_Add

    def _print_MatMul(self, expr: MatMul) -> str:
        if (scalar := _as_scalar(expr, self._print, "‖%s‖²")) is not None:
            return self._print(scalar)
        coefficient, factors = expr.as_coeff_matrices()
        word = "".join(map(self._part, factors))
        if coefficient in (1, -1):
            return word if coefficient == 1 else f"-{word}"
        return f"{self._part(coefficient)}*{word}"

    def _print_Transpose(self, T: Transpose) -> str:
        return f"{self._part(T.arg)}ᵀ"

    def _print_Sum(self, expr: Sum | Product) -> str:
        sign = "Σ" if isinstance(expr, Sum) else "Π"
        signs = " ".join(_subscripted(sign, [index]) for index, _, _ in reversed(expr.limits))
        return f"{signs}[{self._print(expr.function)}]"

    _print_Product = _print_Sum

    def _print_Pow(self, expr: Pow, rational: bool = False) -> str:
        if isinstance(expr.base, Sum) and expr.exp.is_positive:
            return f"({self._print(expr.base)})**{self._print(expr.exp)}"
        if isinstance(expr.base, Symbol) and expr.exp == -2:
            return f"1/{self._print(expr.base)}**2"
        return super()._print_Pow(expr, rational)

    def _print_Indexed(self, expr: Indexed) -> str:
        if any(isinstance(index, Add | Mul) for index in expr.indices):
            return f"{lowered(expr.base.name)}[{', '.join(map(str, expr.indices))}]"
        return _subscripted(expr.base.name, expr.indices)

    def _print_KroneckerDelta(self, expr: KroneckerDelta) -> str:
        if all(isinstance(side, Idx) for side in expr.args):
            return _subscripted("δ", expr.args)
        return f"δ({', '.join(map(self._print, expr.args))})"

    def _print_Abs(self, expr: Abs) -> str:
        return f"|{self._print(expr.args[0])}|"

    def _print_Trace(self, expr: Trace) -> str:
        return f"tr({self._print(expr.arg)})"

    def _print_BlockMatrix(self, B: BlockMatrix) -> str:
        separator = "; " if B.blockshape[1] == 1 else " "
        return f"[{separator.join(map(self._print, B.blocks))}]"

    def _print_ZeroMatrix(self, expr: ZeroMatrix) -> str:
        return "0"

    def _part(self, expr: Expr) -> str:
        return f"({self._print(expr)})" if isinstance(expr, Add) else self._print(expr)


class _Latex(LatexPrinter):
    def _print_Add(self, expr: Add, order: str | None = None) -> str:
        def part(term: Expr) -> str:
            return rf"\left({self._print(term)}\right)" if term.is_Add else self._print(term)

        return _joined([(sign, part(term)) for sign, term in _in_order(expr)])

    _print_MatAdd = _print_Add

    def _print_MatMul(self, expr: MatMul) -> str:
        if (scalar := _as_scalar(expr, self._print, r"\left\Vert %s \right\Vert^{2}")) is not None:
            return self._print(scalar)
        return super()._print_MatMul(expr)

    def _print_Symbol(self, expr: Symbol | MatrixSymbol | Idx, style: str = "plain") -> str:
        return expr.name if isinstance(expr, _Printed) else latex_name(expr.name)

    def _print_Indexed(self, expr: Indexed) -> str:
        stem, _, below = expr.base.name.partition("_")
        return f"{{{latex_name(stem)}}}_{{{below}{''.join(map(self._print, expr.indices))}}}"

    _print_MatrixSymbol = _print_Idx = _print_Symbol

    def _print_Identity(self, I: Identity) -> str:  # noqa: E741
        return "I"
