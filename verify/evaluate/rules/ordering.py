"""Comparisons, and everything else that branches on the order of real numbers."""

from __future__ import annotations

import math
from functools import partial
from typing import Any

import numpy as np
from flint import acb, arb

from verify.evaluate import balls
from verify.evaluate.balls import Ball, compare, each
from verify.evaluate.notices import Notice, notice
from verify.evaluate.rules.table import RULES, Function, Kind, rule


def _order(x: Ball, y: Ball) -> float:
    if isinstance(x, acb):
        return compare(x.real, y.real) or compare(x.imag, y.imag)
    return compare(x, y)


def _comparison(name: str, holds: np.ufunc) -> None:
    def exact(x: np.ndarray, y: np.ndarray) -> np.ndarray:
        if x is y:
            # `x != x` asks for NaN, and is no tie.
            return holds(balls.to_floats(x), balls.to_floats(x))
        return holds(each(_order, x, y).astype(float), 0)

    rule(name, kind=Kind.DECIDES, balls=exact, branch=holds)(holds)


_comparison("eq", np.equal)
_comparison("ne", np.not_equal)
_comparison("lt", np.less)
_comparison("le", np.less_equal)
_comparison("gt", np.greater)
_comparison("ge", np.greater_equal)


def _before(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The order that sorting uses: -0 comes before 0, and NaN last."""
    zeros = (x == y) & np.signbit(x) & ~np.signbit(y)
    return (x < y) | zeros | (np.isnan(y) & ~np.isnan(x))


rule("lt_to", kind=Kind.DECIDES, balls=RULES["lt"].balls)(_before)
rule("le_to", kind=Kind.DECIDES, balls=RULES["le"].balls)(lambda x, y: ~_before(y, x))
rule("is_finite", kind=Kind.DECIDES, balls=partial(each, lambda x: x.is_finite()))(np.isfinite)
rule("floor", kind=Kind.DECIDES, balls=partial(each, balls.floor), branch=np.floor)(np.floor)
rule("ceil", kind=Kind.DECIDES, balls=partial(each, lambda x: -balls.floor(-x)), branch=np.ceil)(
    np.ceil
)


def _larger(x: Ball, y: Ball) -> Ball:
    order = _order(x, y)
    return arb(math.nan) if math.isnan(order) else x if order >= 0 else y


def _smaller(x: Ball, y: Ball) -> Ball:
    return -_larger(-x, -y)


LARGER, SMALLER = np.frompyfunc(_larger, 2, 1), np.frompyfunc(_smaller, 2, 1)


def _magnitude(x: Ball) -> Ball:
    if balls.has_zero(x):
        notice(Notice.TIE)
    return abs(x)


def _sign(x: Ball) -> Ball:
    if isinstance(x, acb):
        return acb(0) if compare(abs(x), arb(0)) == 0 else x / abs(x)
    return arb(compare(x, arb(0)))


def _is_positive(x: np.ndarray) -> np.ndarray:
    return x.real > 0


rule("max", kind=Kind.MOVES, balls=LARGER, branch=np.greater)(np.maximum)
rule("min", kind=Kind.MOVES, balls=SMALLER, branch=np.less)(np.minimum)
rule("abs", balls=partial(each, _magnitude), branch=_is_positive)(np.abs)
rule("sign", kind=Kind.DECIDES, balls=partial(each, _sign), branch=_is_positive)(np.sign)


@rule(
    "clamp",
    kind=Kind.MOVES,
    balls=partial(each, lambda low, x, high: _smaller(_larger(x, low), high)),
    branch=lambda low, x, high: (x > low) * 1 + (x > high),
)
def clamp(low: np.ndarray, x: np.ndarray, high: np.ndarray) -> np.ndarray:
    return np.minimum(np.maximum(x, low), high)


def _remainder(x: Ball, y: Ball) -> Ball:
    if x.is_finite() and math.isinf(balls.to_float(y)):
        return x
    return x - y * balls.truncate(balls.divide(x, y))


@rule("rem", balls=partial(each, _remainder))
def remainder(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    return np.where(y == 0, x, np.fmod(x, y)) if x.dtype.kind in "iu" else np.fmod(x, y)


def _round_balls(x: np.ndarray, *, rounding_method: int) -> np.ndarray:
    def nearest(ball: Ball) -> Ball:
        up, down = balls.floor(ball + 0.5), -balls.floor(0.5 - ball)
        keep_up = ball > 0 if rounding_method == 0 else (up / 2).is_integer()
        return up if keep_up else down

    return each(nearest, x)


@rule("round", kind=Kind.DECIDES, balls=_round_balls)
def round_(x: np.ndarray, *, rounding_method: int) -> np.ndarray:
    if rounding_method == 0:  # halves go away from zero
        return np.where(np.abs(x - np.trunc(x)) == 0.5, x + np.sign(x) / 2, np.rint(x))
    return np.rint(x)


def extreme(value: float, dtype: np.dtype) -> np.ndarray:
    """`value` as this dtype holds it, where an infinity stands for the end of its range."""
    if math.isinf(value) and dtype.kind in "iu":
        return np.asarray(np.iinfo(dtype).max if value > 0 else np.iinfo(dtype).min, dtype)
    return np.asarray(value > 0 if dtype.kind == "b" else value, dtype)


def _reduction(name: str, pick: np.ufunc, pick_ball: np.ufunc, start: float) -> None:
    def floats(x: np.ndarray, *, axes: tuple[int, ...]) -> np.ndarray:
        return pick.reduce(x, axes, initial=extreme(start, x.dtype))

    def exact(x: np.ndarray, *, axes: tuple[int, ...]) -> np.ndarray:
        for axis in sorted(axes, reverse=True):
            x = np.asarray(pick_ball.reduce(x, axis), dtype=object)
        return x

    rule(name, kind=Kind.MOVES, balls=exact)(floats)


_reduction("reduce_max", np.maximum, LARGER, -np.inf)
_reduction("reduce_min", np.minimum, SMALLER, np.inf)


def running(operation: np.ufunc) -> Function:
    """The rule of a cumulative primitive."""

    def accumulate(x: np.ndarray, *, axis: int, reverse: bool) -> np.ndarray:
        if reverse:
            return np.flip(operation.accumulate(np.flip(x, axis), axis), axis)
        return operation.accumulate(x, axis)

    return accumulate


rule("cummax", kind=Kind.MOVES, balls=running(LARGER))(running(np.maximum))
rule("cummin", kind=Kind.MOVES, balls=running(SMALLER))(running(np.minimum))


def _keys(x: np.ndarray, axis: int) -> np.ndarray:
    """What NumPy can sort in place of x."""
    if x.dtype != object:
        return x
    keys = balls.ranks(x)
    if (np.diff(np.sort(keys, axis), axis=axis) == 0).any():
        notice(Notice.TIE)
    return keys


@rule("argmax", kind=Kind.DECIDES, ignores=("index_dtype",))
def argmax(x: np.ndarray, *, axes: tuple[int]) -> np.ndarray:
    return _keys(x, axes[0]).argmax(axes[0])


@rule("argmin", kind=Kind.DECIDES, ignores=("index_dtype",))
def argmin(x: np.ndarray, *, axes: tuple[int]) -> np.ndarray:
    return _keys(x, axes[0]).argmin(axes[0])


@rule("sort", kind=Kind.MOVES, ignores=("is_stable",))
def sort(*operands: np.ndarray, dimension: int, num_keys: int) -> list[np.ndarray]:
    order = np.lexsort([_keys(x, dimension) for x in operands[:num_keys]][::-1], axis=dimension)
    return [np.take_along_axis(x, order, dimension) for x in operands]


@rule("top_k", kind=Kind.MOVES, ignores=("is_stable",))
def top_k(x: np.ndarray, *, k: int, axis: int = -1) -> list[Any]:
    # Sorting the reversed array keeps the earlier of two equal entries first.
    backwards = np.argsort(np.flip(_keys(x, axis), axis), axis, kind="stable")
    order = np.take(x.shape[axis] - 1 - np.flip(backwards, axis), np.arange(k), axis)
    return [np.take_along_axis(x, order, axis), order]
