"""Expressions as one line of text and as LaTeX. Names are written in Unicode, such as β̂ or P_l."""

import re
import unicodedata
from collections.abc import Collection, Iterable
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
from sympy.printing.printer import Printer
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


class _Printed(Symbol):
    """A factor that is printed already."""


class _Layout(Printer):
    """What text and LaTeX share: subtracted terms come last, and a long vᵀv is a norm."""

    brackets: str
    norm: str

    def _print(self, expr: Expr, **options: object) -> str:
        match expr:
            case Add():
                return self._sum(expr)
            case MatMul() if (scalar := self._as_scalar(expr)) is not None:
                return self._print(scalar)
        return super()._print(expr, **options)

    def _sum(self, expr: Add) -> str:
        is_in_order = isinstance(expr, MatAdd) or _is_grouped(expr)
        terms = expr.args if is_in_order else expr.as_ordered_terms()
        added = " + ".join(self._part(term) for term in terms if not _is_subtracted(term))
        subtracted = [self._part(-term) for term in terms if _is_subtracted(term)]
        return " - ".join([added, *subtracted]) if added else "-" + " - ".join(subtracted)

    def _as_scalar(self, expr: MatMul) -> Expr | None:
        """A 1×1 product as a scalar, if it is a multiple of I or a long vector's squared norm."""
        coefficient, factors = expr.as_coeff_matrices()
        if factors == [Identity(1)]:
            return coefficient
        vector = root(factors)
        if vector is None or not is_scalar(expr) or not vector.has(MatAdd):
            return None
        inside = self._print(vector.args[0] if len(vector.args) == 1 else vector)
        return coefficient * _Printed(self.norm % inside)

    def _part(self, expr: Expr) -> str:
        return self.brackets % self._print(expr) if expr.is_Add else self._print(expr)


class _Text(_Layout, StrPrinter):
    brackets = "(%s)"
    norm = "‖%s‖²"

    def _print(self, expr: Expr, **options: object) -> str:
        match expr:
            case Symbol() | MatrixSymbol():
                return _subscripted(expr.name)
            case Indexed() if any(isinstance(index, Add | Mul) for index in expr.indices):
                return f"{lowered(expr.base.name)}[{', '.join(map(str, expr.indices))}]"
            case Indexed():
                return _subscripted(expr.base.name, expr.indices)
            case MatMul() if self._as_scalar(expr) is None:
                coefficient, factors = expr.as_coeff_matrices()
                scale = {"1": "", "-1": "-"}.get(str(coefficient), f"{self._part(coefficient)}*")
                return scale + "".join(map(self._part, factors))
            case Transpose():
                return f"{self._part(expr.arg)}ᵀ"
            case Sum() | Product():
                sign = "Σ" if isinstance(expr, Sum) else "Π"
                signs = (_subscripted(sign, [index]) for index, _, _ in reversed(expr.limits))
                return f"{' '.join(signs)}[{self._print(expr.function)}]"
            case Pow(base=Sum()) if expr.exp.is_positive:
                return f"({self._print(expr.base)})**{self._print(expr.exp)}"
            case Pow(base=Symbol()) if expr.exp == -2:
                return f"1/{self._print(expr.base)}**2"
            case KroneckerDelta(args=[Idx(), Idx()]):
                return _subscripted("δ", expr.args)
            case KroneckerDelta():
                return f"δ({', '.join(map(self._print, expr.args))})"
            case Abs():
                return f"|{self._print(expr.args[0])}|"
            case Trace():
                return f"tr({self._print(expr.arg)})"
            case BlockMatrix():
                separator = "; " if expr.blockshape[1] == 1 else " "
                return f"[{separator.join(map(self._print, expr.blocks))}]"
            case ZeroMatrix():
                return "0"
        return super()._print(expr, **options)


class _Latex(_Layout, LatexPrinter):
    brackets = r"\left(%s\right)"
    norm = r"\left\Vert %s \right\Vert^{2}"

    def _print(self, expr: Expr, **options: object) -> str:
        match expr:
            case Symbol() | MatrixSymbol() | Idx():
                return expr.name if isinstance(expr, _Printed) else latex_name(expr.name)
            case Indexed():
                stem, _, below = expr.base.name.partition("_")
                indices = "".join(map(self._print, expr.indices))
                return f"{{{latex_name(stem)}}}_{{{below}{indices}}}"
            case Identity():
                return "I"
        return super()._print(expr, **options)
