"""Finding the highest point of an objective, and how well it is placed."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import scipy  # which imports `scipy.optimize`, a slow one, only when it is used

from verify.engine.objective import Slice

_FAR = 1e6  # in the chart's coordinates, where a maximiser counts as having run away
_MOST_CURVED = 40  # coordinates, past which a Hessian is too dear


@dataclass(frozen=True)
class Peak:
    at: np.ndarray
    bounded: bool
    error: float = math.inf  # of the place; finite only at a smooth and isolated peak


def find_peak(objective: Slice, starts: Sequence[np.ndarray], thorough: bool) -> Peak:
    """The best of the climbs from `starts`."""
    tops: list[np.ndarray] = []
    for start in sorted(starts, key=objective.height, reverse=True):
        tops.append(_climb(objective, start, tops))
    best = max(tops, key=objective.height)
    if np.abs(best).max() >= _FAR:
        return Peak(best, False)
    if sharp := _sharpened(objective, best):
        return sharp
    if thorough:
        # Gradient methods stall at a kink.
        found = scipy.optimize.minimize(
            lambda u: -objective.height(u),
            best,
            method="Nelder-Mead",
            options={"xatol": 1e-7, "fatol": math.inf, "maxfev": 300},
        )
        best = found.x if objective.clearly_above(found.x, best) else best
    # A supremum that is only approached leaves the ray beyond the best point no lower.
    size, slope = np.abs(best).max(), objective.gradient(best)
    outward = best + np.where(np.abs(best) > 8, best / 2, 0)
    approached = size > 8 and not all(
        objective.clearly_above(best, u) and objective.defined(u) for u in (1.5 * best, outward)
    )
    further = (1.5 * best, best + slope / (np.abs(slope).max() or 1))
    rising = size > 0.5 and any(objective.certainly_above(u, best) for u in further)
    return Peak(best, size < _FAR and not approached and not rising)


def _climb(objective: Slice, start: np.ndarray, known: list[np.ndarray]) -> np.ndarray:
    """BFGS with a weak Wolfe search, which also closes in on kinks. It stops at a `known` top."""
    # A positive objective, such as a likelihood, may be far easier to climb in logs.
    logs = 0 < objective.value(start) < 1e-2

    def at(u: np.ndarray) -> tuple[float, np.ndarray]:
        if not objective.defined(u) or (logs and objective.value(u) <= 0):
            return -math.inf, u
        value, gradient = objective.value(u), objective.gradient(u)
        return (math.log(value), gradient / value) if logs else (value, gradient)

    u, (height, slope) = start, at(start)
    inverse = np.eye(len(u)) / (np.abs(slope).max() or 1)
    for turn in range(60 + 10 * len(u)):
        direction = inverse @ slope
        # No step goes far beyond what has been seen, where a chart's edge would swallow it.
        direction /= max(1, np.abs(direction).max() / (2 + np.abs(u).max()))
        rise = slope @ direction
        if not (math.isfinite(height) and rise > 1e-15 * abs(height)):
            break
        low, high, length, found = 0.0, math.inf, 1.0, None
        for _ in range(24):
            reached, there = at(u + length * direction)
            if not reached > height + 1e-4 * length * rise:
                high = length
            else:
                low, found = length, (length * direction, reached, there)
                if there @ direction < 0.9 * rise or length >= 8:
                    break
            length = 2 * low if high == math.inf else (low + high) / (2 if low else 4)
        if found is None:
            break
        step, height, there = found
        u, change, slope = u + step, slope - there, there
        if (bend := step @ change) > 0:
            if not turn:
                inverse = np.eye(len(u)) * bend / (change @ change)
            keep = np.eye(len(u)) - np.outer(step, change) / bend
            inverse = keep @ inverse @ keep.T + np.outer(step, step) / bend
        else:
            inverse *= 8
        near = (top for top in known if np.abs(u - top).max() < 1e-2)
        if any(objective.height(u) <= objective.height(top) for top in near):
            break
        if not (np.abs(u).max() < _FAR and np.abs(step).max() > 1e-11):
            break
    return u


def _sharpened(objective: Slice, u: np.ndarray) -> Peak | None:
    """Newton's method, which converges at once if `u` is near a smooth and isolated peak."""
    if len(u) > _MOST_CURVED:
        return None
    scale = max(1.0, np.abs(u).max())
    offsets = 1e-6 * scale * np.eye(len(u))
    here = objective.gradient(u)
    curvature = np.array([here - objective.gradient(u + e) for e in offsets]) / (1e-6 * scale)
    if not np.isfinite(curvature).all():
        return None
    values, vectors = np.linalg.eigh((curvature + curvature.T) / 2)
    if not values[0] > 1e-7 * values[-1] > 0:
        return None
    start, lengths = u, []
    for _ in range(4):
        step = vectors @ (vectors.T @ objective.gradient(u) / values)
        lengths.append(np.abs(step).max())
        if not lengths[-1] < 1e-2 * scale:
            return None
        u = u + step
    # The steps that remain are the gradient's rounding, or else show that this is a kink.
    error = max(*lengths[2:], 1e-16 * scale * values[-1] / values[0], 1e-12 * scale)
    if error > 1e-9 * scale or objective.certainly_above(start, u):
        return None
    # A slope that has merely levelled off in floats also gives steps of zero.
    along = 1e-2 * scale * vectors[:, 0]
    falls = all(objective.clearly_above(u, u + sign * along) for sign in (1, -1))
    return Peak(u, True, error) if falls else None
