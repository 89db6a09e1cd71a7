"""Arithmetic and elementary functions, entry by entry."""

from __future__ import annotations

import operator
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from flint import acb, arb
from jax import dtypes

from verify.evaluate import balls
from verify.evaluate.balls import Ball, each, like_floats
from verify.evaluate.rules.table import Function, Kind, rule


def smooth(name: str, floats: Function, exact: Callable[..., Ball] | str) -> None:
    """Enter a function, given its ball version or the name of the ball method."""
    function = operator.methodcaller(exact) if isinstance(exact, str) else exact
    rule(name, balls=partial(each, like_floats(function, floats)))(floats)


def _cube_root(x: Ball) -> Ball:
    if balls.has_zero(x):
        return x if x.is_zero() else arb(0, x.abs_upper().root(3))
    return x.root(3) if x > 0 else -((-x).root(3))


def _power(x: Ball, y: Ball) -> Ball:
    # Flint has no power of an inexact zero.
    if isinstance(x, arb) and not x.is_exact() and balls.has_zero(x) and y > 0:
        return arb(0, (x.abs_upper() ** y).upper())
    return x**y


def _inverse_function(name: str, z: Ball) -> Ball:
    """On a branch cut, Flint and JAX take different sides, which mirror one another."""
    value = getattr(z, name)()
    if not (isinstance(z, acb) and value.is_finite() and (z.real.is_zero() or z.imag.is_zero())):
        return value
    rounded = getattr(np, name)(balls.to_float(z))
    sides = (value, value.conjugate(), -value.conjugate())
    return min(sides, key=lambda side: abs(balls.to_float(side) - rounded))


def _logistic(x: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(-x))


rule("add", "add_any")(np.add)
rule("sub")(np.subtract)
rule("mul")(np.multiply)
rule("fmuladd")(lambda x, y, z: x * y + z)
rule("neg", kind=Kind.MOVES)(np.negative)
rule("square")(np.square)
rule("and", kind=Kind.MOVES)(np.bitwise_and)
rule("or", kind=Kind.MOVES)(np.bitwise_or)
rule("xor", kind=Kind.MOVES)(np.bitwise_xor)
rule("not", kind=Kind.MOVES)(np.invert)
rule("real", kind=Kind.MOVES, balls=partial(each, lambda z: z.real))(np.real)
rule("imag", kind=Kind.MOVES, balls=partial(each, lambda z: z.imag))(np.imag)
rule("conj", kind=Kind.MOVES, balls=partial(each, balls.conjugate), ignores=("input_dtype",))(
    np.conjugate
)

for _name in ("exp", "expm1", "log", "log1p", "sin", "cos", "tan", "sinh", "cosh", "tanh"):
    smooth(_name, getattr(np, _name), _name)
for _name in ("asin", "acos", "atan", "asinh", "acosh", "atanh"):
    smooth(_name, getattr(np, _name), partial(_inverse_function, _name))
smooth("sqrt", np.sqrt, balls.square_root)
smooth("rsqrt", lambda x: 1 / np.sqrt(x), "rsqrt")
smooth("cbrt", np.cbrt, _cube_root)
smooth("exp2", np.exp2, lambda x: 2**x)
smooth("logistic", _logistic, lambda x: 1 / (1 + (-x).exp()))
smooth("atan2", np.arctan2, arb.atan2)


@rule("pow", balls=lambda x, y: each(like_floats(_power, np.power), x, balls.to_balls(y)))
def power(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    return np.power(x, y.astype(x.dtype))


@rule("div", balls=partial(each, balls.divide))
def divide(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    if x.dtype.kind in "iu":
        # XLA rounds an integer quotient toward zero, and sets every bit for a zero divisor.
        return np.where(y == 0, ~np.zeros_like(x), (x - np.fmod(x, y)) // y)
    return x / y


def _integer_power_of_balls(x: np.ndarray, *, y: int) -> np.ndarray:
    def repeated(ball: Ball) -> Ball:
        # Products, unlike Flint's power, cope with an inexact zero and with infinities.
        product = type(ball)(1)
        for bit in bin(abs(y))[2:]:
            product = product * product * ball if bit == "1" else product * product
        return product if y >= 0 else balls.divide(arb(1), product)

    return each(repeated, x)


@rule("integer_pow", balls=_integer_power_of_balls)
def integer_power(x: np.ndarray, *, y: int) -> np.ndarray:
    if 2 < y <= 8 and x.size > 100:  # NumPy's general power is twenty times as slow
        half = integer_power(x, y=y // 2)
        return half * half * x if y % 2 else half * half
    return x**y


@rule("polynomial", ignores=("unroll",))
def polynomial(x: np.ndarray, *coefficients: np.ndarray) -> np.ndarray:
    """Horner's rule, with the constant term first."""
    value = np.broadcast_to(coefficients[-1], np.broadcast_shapes(x.shape, coefficients[-1].shape))
    for coefficient in coefficients[-2::-1]:
        value = value * x + coefficient
    return value


@rule("complex", kind=Kind.MOVES, balls=partial(each, acb))
def make_complex(real: np.ndarray, imaginary: np.ndarray) -> np.ndarray:
    # Adding 1j * imaginary would turn an infinite part into NaN.
    result = np.empty(np.broadcast(real, imaginary).shape, np.result_type(real, np.complex64))
    result.real, result.imag = real, imaginary
    return result


def _convert_balls(x: np.ndarray, *, new_dtype: Any) -> np.ndarray:
    if dtypes.issubdtype(new_dtype, np.complexfloating):
        return each(acb, x)
    if dtypes.issubdtype(new_dtype, np.floating):
        return each(lambda ball: ball.real, x)
    if new_dtype == np.bool_:
        return each(lambda ball: balls.compare(abs(ball), 0 * ball.real) != 0, x)
    return convert(balls.to_floats(each(balls.truncate, x)), new_dtype=new_dtype)


@rule("convert_element_type", balls=_convert_balls)
def convert(x: np.ndarray, *, new_dtype: Any) -> np.ndarray:
    if x.dtype.kind == "c" and new_dtype.kind not in "cb":
        x = x.real
    if x.dtype.kind == "f" and new_dtype.kind in "iu":
        # XLA saturates, and takes NaN to zero.
        limits = np.iinfo(new_dtype)
        inside = np.clip(np.nan_to_num(x), limits.min, None).astype(new_dtype)
        return np.where(x >= limits.max, limits.max, inside)
    return x.astype(new_dtype)
