"""Random functions from a grammar, each with SymPy's gradient and with a planted mistake.

A function is `outer(sum_i inner(x_i, y), y)`. Neither the gradient nor the question of whether a
mistake changes its value goes through JAX or through `verify`.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from random import Random
from typing import Any

import jax.numpy as jnp
import mpmath
import sympy as sp
from jax.scipy.special import erf

import verify

x, y, total, size = sp.symbols("x y total size", real=True)


class Sign(sp.Function):
    """SymPy's own `sign` and `Abs` bring in complex parts."""


class Magnitude(sp.Function):
    def fdiff(self, argindex: int = 1) -> sp.Expr:
        return Sign(self.args[0])


class Beyond(sp.Function):
    """1 where the first argument passes the second, else 0."""


_IN_JAX = {
    "Sign": jnp.sign,
    "Magnitude": jnp.abs,
    "Beyond": lambda u, bound: jnp.where(u > bound, 1.0, 0.0),
    "erf": erf,
}
_IN_MPMATH = {"Sign": mpmath.sign, "Magnitude": abs, "Beyond": lambda u, bound: int(u > bound)}

# Each is defined on the whole line, so that a right gradient is right everywhere.
_UNARY: list[Callable[[sp.Expr], sp.Expr]] = [
    sp.sin,
    sp.cos,
    sp.tanh,
    sp.atan,
    sp.erf,
    sp.exp,
    sp.asinh,
    Magnitude,
    lambda u: u**2,
    lambda u: u**3,
    lambda u: (u + Magnitude(u)) / 2,
    lambda u: sp.exp(-(u**2)),
    lambda u: sp.sqrt(1 + u**2),
    lambda u: sp.log(1 + u**2),
    lambda u: sp.log(1 + sp.exp(u)),
    lambda u: 1 / (1 + sp.exp(-u)),
]
_BINARY: list[Callable[[sp.Expr, sp.Expr], sp.Expr]] = [
    lambda u, v: u + v,
    lambda u, v: u - v,
    lambda u, v: u * v,
    lambda u, v: u / (1 + v**2),
]
_CONSTANTS = [sp.Rational(text) for text in ("2", "3", "-1", "1/2", "1/3", "-7/10", "10", "1/1000")]
_CONFUSED = {sp.sin: sp.cos, sp.cos: sp.sin, sp.tanh: sp.atan, sp.exp: sp.cosh, Sign: Magnitude}

MISTAKES: dict[str, Callable[[sp.Expr], sp.Expr]] = {
    "sign": lambda u: -u,
    "factor of 2": lambda u: 2 * u,
    "dropped part": lambda u: u.func(*u.args[1:]) if u.is_Add or u.is_Mul else sp.Integer(1),
    "wrong function": lambda u: _CONFUSED[u.func](*u.args) if u.func in _CONFUSED else u**2,
    "wrong variable": lambda u: u.subs({x: y, y: x}, simultaneous=True),
    "one part in 1e7": lambda u: u * (1 + sp.Rational(1, 10**7)),
    "mean for sum": lambda u: u / size,
    "only beyond 3": lambda u: u * (1 + Beyond(x, 3)),
}


@dataclass(frozen=True)
class Problem:
    inner: sp.Expr  # in x and y
    outer: sp.Expr  # in total and y
    right: sp.Expr
    wrong: sp.Expr
    mistake: str

    def check(self, gradient: sp.Expr) -> verify.Report:
        inner, outer, slope = self._functions(gradient, [_IN_JAX, "jax"])

        def f(x: Any, y: Any) -> Any:
            return outer(jnp.sum(inner(x, y)), y)

        def claim(x: Any, y: Any) -> Any:
            return slope(x, y, jnp.sum(inner(x, y)), float(len(x))) + jnp.zeros_like(x)

        inputs = {"x": verify.Real("N"), "y": verify.Real()}
        try:
            return verify.check_gradient(f, claim, inputs, sizes={"N": (1, 2)})
        except (verify.Refuted, verify.Inconclusive) as failure:
            return failure.report

    def differs_at(self, points: Sequence[tuple[Sequence[float], float]]) -> bool:
        """Whether the mistake changes the gradient at any of these points, in 400 digits."""
        modules = [_IN_MPMATH, "mpmath"]
        inner, _, right = self._functions(self.right, modules)
        wrong = self._functions(self.wrong, modules)[2]
        with mpmath.workdps(400):
            for entries, scalar in points:
                xs, at = [mpmath.mpf(float(entry)) for entry in entries], mpmath.mpf(float(scalar))
                rest = (at, sum(inner(entry, at) for entry in xs), mpmath.mpf(len(xs)))
                for entry in xs:
                    wanted = right(entry, *rest)
                    try:
                        if not abs(wrong(entry, *rest) - wanted) <= 1e-40 * abs(wanted) + 1e-308:
                            return True
                    except ZeroDivisionError:
                        return True
        return False

    def _functions(self, gradient: sp.Expr, modules: list[Any]) -> list[Callable[..., Any]]:
        parts = (((x, y), self.inner), ((total, y), self.outer), ((x, y, total, size), gradient))
        return [sp.lambdify(arguments, body, modules) for arguments, body in parts]


def problem(seed: int) -> Problem:
    rng = Random(seed)
    while True:
        inner, outer = _expression(rng, x, rng.randint(2, 3)), _expression(rng, total, 1)
        right = sp.diff(outer, total) * sp.diff(inner, x)
        # Towers of exponentials pass what even mpmath can hold.
        towers = any(e.args[0].has(sp.exp) for e in inner.atoms(sp.exp))
        if right != 0 and not towers and not (outer.has(sp.exp) and inner.has(sp.exp)):
            break
    parts = [part for part in sp.preorder_traversal(right) if part.free_symbols] or [right]
    mistake, part = rng.choice(list(MISTAKES)), rng.choice(parts)
    wrong = right.xreplace({part: MISTAKES[mistake](part)})
    if wrong.has(sp.zoo, sp.nan, sp.I):
        mistake, wrong = "sign", -right
    return Problem(inner, outer, right, wrong, mistake)


def probes(seed: int) -> list[tuple[list[float], float]]:
    """Points at which to ask whether a mistake changes the value."""
    rng = Random(seed)
    scales = [1, 1, 4, 0.1] * 25
    return [([rng.gauss(0, s), rng.gauss(0, s)], rng.gauss(0, s)) for s in scales]


def _expression(rng: Random, variable: sp.Symbol, depth: int) -> sp.Expr:
    if depth == 0:
        return rng.choice([variable, variable, rng.choice(_CONSTANTS) * variable, variable - y, y])
    if rng.random() < 0.6:
        return rng.choice(_UNARY)(_expression(rng, variable, depth - 1))
    depths = (depth - 1, rng.randrange(depth))
    return rng.choice(_BINARY)(*(_expression(rng, variable, d) for d in depths))
