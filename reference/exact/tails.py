"""The tails of Student's t and of F, as balls and rounded once.

Both are the regularised incomplete beta function: P(F > f) = Iₓ(a, b), where a and b are half the
residual and the regression's degrees of freedom, and P(|T| > t) = P(F > t²) with b = ½.
"""

from flint import arb, ctx, fmpq

from reference.exact.rational import rational_root
from reference.exact.rounding import TO_FLOAT, Rounding

_HALF = fmpq(1, 2)
_FAR_TAIL = 36
"""From this t² on, the continued fraction is quick, and Arb turns to slow numerical integration."""

_NEAR_ONE = fmpq(1, 100)
"""Nearer than this the series in 1 − x is quick, where Arb can take minutes over x itself."""

_LEAST_BITS = 24
"""On a wider ball Arb can take seconds, for a result that decides next to nothing."""

_CAUCHY = {fmpq(1, 4): fmpq(1, 3), _HALF: _HALF, fmpq(3, 4): fmpq(2, 3)}
"""Iₓ(½, ½) = (2/π)·arcsin √x. By Niven's theorem, these are all its rational points inside."""


def tail(x: arb, a: fmpq, b: fmpq) -> arb:
    """A ball about Iₓ(a, b)."""
    if not 0 < x < 1:
        return arb(1) if x == 1 else arb.nan()
    if b == _HALF and 2 * a * (1 - x) > _FAR_TAIL * x:
        return _far_t_tail(x, arb(a))
    if (a + b) * (1 - x) < _NEAR_ONE:
        return 1 - (1 - x).beta_lower(arb(b), arb(a), regularized=True)
    if x.rel_accuracy_bits() < _LEAST_BITS:
        return arb.nan()
    return x.beta_lower(arb(a), arb(b), regularized=True)


def rounded_tail(x: arb | fmpq, a: fmpq, b: fmpq, once: Rounding = TO_FLOAT) -> float | None:
    """Iₓ(a, b) rounded once, unless x is a ball that leaves it open."""
    if isinstance(x, arb):
        return once(tail(x, a, b))
    return once.enclosed(lambda: tail(arb(x), a, b), lambda tie: rational_tail(x, a, b) == tie)


def rational_tail(x: fmpq, a: fmpq, b: fmpq) -> fmpq | None:
    """Iₓ(a, b) wherever it might be a tie, which no ball decides, for 0 < x ≤ 1.

    For a whole b it is xᵃ·Σ (a)ₖ(1 − x)ᵏ/k! over k < b, which is rational just when xᵃ is.
    When neither a nor b is whole, it is (2/π)(arcsin √x + an algebraic number). By Baker's theorem
    that is rational only if the algebraic part vanishes, as it does for a = b = ½ and for no other
    t test; and then it is ⅓, ½ or ⅔, which no ball fails to round.

    >>> rational_tail(fmpq(1, 4), fmpq(3, 2), fmpq(2))
    17/64
    """
    if x == 1:
        return x
    if b.q == 1:
        if (base := x if a.q == 1 else rational_root(x)) is None:
            return None
        total, term = fmpq(0), fmpq(1)
        for k in range(int(b.p)):
            total, term = total + term, term * (a + k) * (1 - x) / (k + 1)
        return total * base ** int(a.p)
    if a.q == 1:
        other = rational_tail(1 - x, b, a)
        return None if other is None else 1 - other
    return _CAUCHY.get(x) if a == b == _HALF else None


def t_quantile(level: fmpq, df: int) -> arb:
    """A ball about the t with P(|T| ≤ t) = level, or NaN if the working precision is too low."""
    a, outside = fmpq(df, 2), arb(1 - level)
    margin = arb(2) ** -(ctx.prec * 2 // 3)

    def excess(t: arb) -> arb:
        return tail(df / (df + t * t), a, _HALF) - outside

    # The tail is convex, so Newton's steps rise to the root from below and never pass it. They
    # start at Pólya's lower bound on the normal quantile, which is below Student's.
    t = (-arb.pi() / 2 * arb(1 - level**2).log()).lower().max(arb(0)).sqrt().lower()
    while True:
        density = 2 * (df / (df + t * t)) ** arb(a + _HALF) / (_beta_half(arb(a)) * arb(df).sqrt())
        step = excess(t) / density
        if not step > t * margin / 4:
            break
        t = (t + step).mid()
    low, high = (t * (1 - margin)).mid(), (t * (1 + margin)).mid()
    return low.union(high) if excess(low) > 0 > excess(high) else arb.nan()


def _beta_half(a: arb) -> arb:
    """B(a, ½)."""
    return arb.pi().sqrt() * a.gamma() / (a + _HALF).gamma()


def _far_t_tail(x: arb, a: arb) -> arb:
    """Iₓ(a, ½) = xᵃ·₂F₁(½, 1; a + 1; −z)/(a·B(a, ½)·√(1 − x)), where z = x/(1 − x).

    Gauss's continued fraction for ₂F₁ is 1/(1 + k₁z/(1 + k₂z/…)), with
    kₙ = n(2a + n − 1)/(4(a + n − 1)(a + n)) > 0. So whatever is cut off lies between 0 and 1.
    """
    quarter_z, fraction = x / (1 - x) / 4, arb(0).union(arb(1))
    for n in range(ctx.prec // 3, 0, -1):
        shifted = a + (n - 1)
        fraction = 1 / (1 + n * (shifted + a) / (shifted * (shifted + 1)) * quarter_z * fraction)
    return x**a * fraction / (a * _beta_half(a) * (1 - x).sqrt())
