"""Arrays of python-flint balls, with the infinities and ties that floats have."""

from __future__ import annotations

import math
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from operator import attrgetter
from typing import Any

import numpy as np
from flint import acb, arb, ctx

from verify.evaluate.notices import Notice, notice

Ball = Any  # arb or acb

_precision_lock = threading.RLock()


@contextmanager
def precision(bits: int) -> Iterator[None]:
    # Flint keeps one precision for the whole process.
    with _precision_lock, ctx.workprec(bits):
        yield


def each(function: Callable[..., Any], *arrays: Any) -> np.ndarray:
    return np.asarray(np.frompyfunc(function, len(arrays), 1)(*arrays), dtype=object)


def to_balls(values: Any) -> np.ndarray:
    values = np.asarray(values)
    if values.dtype == object:
        return values
    if values.dtype.kind == "c":
        return each(acb, values.astype(np.complex128))
    return each(arb, values.astype(np.int64 if values.dtype.kind in "biu" else np.float64))


def to_floats(balls: Any) -> np.ndarray:
    balls = np.asarray(balls)
    if balls.dtype != object:
        return balls
    return np.array([to_float(ball) for ball in balls.flat]).reshape(balls.shape)


def to_float(ball: Ball) -> Any:
    if isinstance(ball, acb):
        return complex(to_float(ball.real), to_float(ball.imag))
    return float(ball) if ball.rad().is_finite() else math.nan


def has_zero(ball: Ball) -> bool:
    return not ball != 0  # noqa: SIM202 (for balls, == asks whether it is certainly zero)


def compare(x: Ball, y: Ball) -> float:
    """-1, 0, 1 or NaN. Balls that overlap are tied: at this precision nothing else parts them."""
    if x < y:
        return -1.0
    if x > y:
        return 1.0
    if math.isnan(to_float(x)) or math.isnan(to_float(y)):
        return math.nan
    notice(Notice.TIE)
    return 0.0


def ranks(balls: np.ndarray) -> np.ndarray:
    """Floats in the same order as the balls, with the same ties."""
    flat = balls.ravel()
    if any(isinstance(ball, acb) for ball in flat):  # by real part, then by imaginary part
        real, imaginary = (ranks(each(attrgetter(part), balls)) for part in ("real", "imag"))
        return real * (flat.size + 1) + imaginary
    result = np.full(flat.size, np.nan)
    defined = [i for i, ball in enumerate(flat) if not math.isnan(to_float(ball))]
    rank, previous = 0, None
    for i in sorted(defined, key=lambda i: flat[i].mid()):
        rank += previous is None or bool(previous < flat[i])
        result[i], previous = rank, flat[i]
    return result.reshape(balls.shape)


def like_floats(exact: Callable[..., Ball], rounded: Callable[..., Any]) -> Callable[..., Ball]:
    """`exact`, except that poles and infinite arguments give what they give in `rounded`."""

    def apply(*balls: Ball) -> Ball:
        result, finite = exact(*balls), all(ball.is_finite() for ball in balls)
        if finite and result.is_finite():
            return result
        floats = [np.asarray(to_float(ball))[()] for ball in balls]
        limit = rounded(*floats)
        if finite:
            trouble = _trouble(rounded, balls, floats)
            notice(trouble)
            limit = limit if trouble is Notice.POLE else math.nan
        return acb(complex(limit)) if isinstance(result, acb) else arb(float(limit))

    return apply


def _trouble(rounded: Callable[..., Any], balls: tuple[Ball, ...], floats: list[Any]) -> Notice:
    if any(isinstance(ball, acb) for ball in balls):
        return Notice.POLE if all(ball.is_exact() for ball in balls) else Notice.VAGUE
    below = [np.nextafter(float(ball.lower()), -np.inf) for ball in balls]
    above = [np.nextafter(float(ball.upper()), np.inf) for ball in balls]
    if np.isfinite(floats).all() and np.isnan(rounded(*below)) and np.isnan(rounded(*above)):
        return Notice.OUTSIDE
    # The poles of these functions lie at integers. Anything else is overflow.
    at_pole = any(ball.is_integer() and abs(ball) < 100 for ball in balls)
    return Notice.POLE if at_pole and not np.isfinite(rounded(*floats)) else Notice.VAGUE


def divide(x: Ball, y: Ball) -> Ball:
    result = x / y
    if result.is_finite():
        return result
    if y.is_zero():
        notice(Notice.POLE)
        if isinstance(result, arb) and x != 0:
            return arb(math.inf if x > 0 else -math.inf)
    elif y.is_finite() and has_zero(y):
        notice(Notice.VAGUE)
    return result


def square_root(x: Ball) -> Ball:
    if isinstance(x, arb) and x.is_finite() and has_zero(x):
        notice(Notice.TIE)
        return x.nonnegative_part().sqrt()
    return x.sqrt()


def conjugate(x: Ball) -> Ball:
    return x.conjugate() if isinstance(x, acb) else x


def floor(x: Ball) -> Ball:
    if not x.is_finite():
        return x
    nearest = (x.mid() + 0.5).mid().floor().mid()
    return nearest - 1 if compare(x, nearest) < 0 else nearest


def truncate(x: Ball) -> Ball:
    return floor(x.real) if x.real > 0 else -floor(-x.real)
