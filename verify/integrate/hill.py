"""A short cut for the plane: one smooth hill, summed on a grid that is fitted to its shape.

It costs a twentieth of nested quadrature. At any sign of a kink, a second hill, a heavy tail or
slow convergence it gives up, and leaves the integral to the general method.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special

from verify.integrate.integrand import EPS, ERROR, SIZE, VALUE, Sample, finite_or

# From points, shaped (any, 2), to log weights, components, exponents and switches.
Probe = Callable[[np.ndarray], Sequence[np.ndarray]]

_STENCIL = np.array([(i, j) for i in (-1.0, 0, 1) for j in (-1.0, 0, 1)])
_STRIDES = np.append(2.0 ** -np.arange(12), 0)
_ANGLES = 2 * np.pi * (np.arange(62) + 0.37) / 62
_DIRECTIONS = np.stack([np.cos(_ANGLES), np.sin(_ANGLES)], -1)
_RADII = 2.0 ** np.concatenate(
    [np.arange(0, 10, 0.25), np.arange(10, 26), [28, 32, 40, 50, 60, 80, 100, 130, 160, 190]]
)
_CORE = 4.0  # in widths of the hill; within it the grid is fine enough for any rise
_NEGLIGIBLE = 42.0  # as a fall in the logarithm
_FARTHEST = 1e7
_BEND = 3.0  # where the grid turns from even to geometric
_GRIDS = ((63, 2e-13), (127, 2e-12), (255, 1e-11))  # nodes along an axis, and the error allowed


class _Unsuitable(Exception):
    pass


@dataclass(frozen=True)
class _Seen:
    log_weight: np.ndarray  # with the Jacobian of the map onto the limits
    values: np.ndarray
    exponents: np.ndarray
    guide: np.ndarray  # the height of the hill: a logarithm that does not underflow


def integrate_hill(probe: Probe, limits: np.ndarray, weighted: bool) -> Sample | None:
    """`limits` is shaped (2, dimensions)."""

    def look(u: np.ndarray) -> _Seen:
        pairs = [_onto(u[:, axis], *limits[:, axis]) for axis in range(2)]
        log_weight, values, exponents, switches = probe(np.stack([x for x, _ in pairs], 1))
        exponents = exponents[_varies(exponents)]
        if _varies(switches).any() or (weighted and len(exponents)):
            raise _Unsuitable
        log_weight = log_weight + pairs[0][1] + pairs[1][1]
        if weighted or len(exponents):
            return _Seen(log_weight, values, exponents, log_weight + exponents.sum(0))
        return _Seen(log_weight, values, exponents, log_weight + np.log(np.abs(values).sum(0)))

    try:
        centre, frame = _fit(look)
        reach = _reach(lambda z: look(centre + z @ frame))
        sample = _summed(lambda z: look(centre + z @ frame), reach)
    except _Unsuitable:
        return None
    # Nodes are rounded to floats, which matters to a hill that is narrow for its place.
    blur = EPS * np.abs(centre).max() / np.linalg.svd(frame, compute_uv=False)[-1]
    sample.layers[ERROR] += blur / 8 * sample.layers[SIZE]
    return Sample(sample.log_weight + np.linalg.slogdet(frame)[1], sample.layers)


def _varies(signals: np.ndarray) -> np.ndarray:
    return (signals != signals[:, :1]).any(1)


def _onto(u: np.ndarray, low: float, high: float) -> tuple[np.ndarray, np.ndarray]:
    """The real line mapped between the limits, and the log of the map's slope."""
    if np.isinf(low) and np.isinf(high):
        return u, np.zeros_like(u)
    if np.isinf(low) or np.isinf(high):
        return (high - np.exp(u) if np.isinf(low) else low + np.exp(u)), u
    width = high - low
    x = np.where(u < 0, low + width * special.expit(u), high - width * special.expit(-u))
    return x, np.log(width) + special.log_expit(u) + special.log_expit(-u)


def _fit(look: Callable[[np.ndarray], _Seen]) -> tuple[np.ndarray, np.ndarray]:
    """The top of the hill, and a frame whose rows are its axes, each about one width long."""
    centre, frame = np.array([0.013, 0.029]), np.eye(2)
    for turn in range(14):
        seen = look(centre + _STENCIL @ frame)
        h = seen.guide.reshape(3, 3)
        if not np.isfinite(h).all():
            break
        slope = np.array([h[2, 1] - h[0, 1], h[1, 2] - h[1, 0]]) / 2
        twist = (h[2, 0] + h[0, 2] - h[2, 2] - h[0, 0]) / 4
        bends = 2 * h[1, 1] - h[2, 1] - h[0, 1], 2 * h[1, 1] - h[1, 2] - h[1, 0]
        curvatures, axes = np.linalg.eigh([[bends[0], twist], [twist, bends[1]]])
        curvatures = np.where(curvatures > 1e-12, curvatures, 0.2)
        step = axes @ (axes.T @ slope / curvatures)
        if np.abs(step).max() < 0.5 and curvatures.min() > 0.4 and curvatures.max() < 2.5:
            # A term that is far below its own top here has a hill somewhere else.
            if (seen.exponents[:, 4] < -20).any():
                break
            return centre, frame
        if np.abs(step).max() > 0.1:
            tried = centre + _STRIDES[:, None] * (step @ frame)
            centre = tried[finite_or(look(tried).guide, -np.inf).argmax()]
        # The first correction is exact for a Gaussian. Later ones are damped, for the rest.
        frame = (axes * curvatures ** (-1 / 3 if turn else -1 / 2)).T @ frame
    raise _Unsuitable


def _reach(look: Callable[[np.ndarray], _Seen]) -> float:
    """The distance from the top beyond which no component has any mass."""
    seen = look((_RADII[:, None, None] * _DIRECTIONS).reshape(-1, 2))
    guide = seen.guide.reshape(len(_RADII), -1)[_RADII >= _CORE]
    sizes = seen.log_weight + np.log(np.abs(seen.values))
    sizes = sizes.reshape(-1, len(_RADII), len(_ANGLES)) + 2 * np.log(_RADII)[:, None]
    rings = np.fmax.reduce(sizes, -1)
    tops = np.fmax.reduce(rings, -1, keepdims=True)
    massive = np.flatnonzero((rings > tops - _NEGLIGIBLE).any(0))
    # The grid will resolve what it can see. In the depths, a fall that so much as slackens may
    # have passed the foot of another hill.
    falls = -np.diff(guide, axis=0) / np.diff(np.log(_RADII[_RADII >= _CORE]))[:, None]
    deep = guide[1:] < np.fmax.reduce(seen.guide) - 25
    slackens = (falls[1:] < 0.9 * falls[:-1]) & np.isfinite(falls[:-1])
    rises = (deep & (falls < 0)).any() or (deep[:-1] & slackens).any()
    if rises or np.isposinf(tops).any() or not massive.size or _RADII[massive[-1]] > _FARTHEST:
        raise _Unsuitable
    return float(_RADII[massive[-1] + 1])


def _summed(look: Callable[[np.ndarray], _Seen], reach: float) -> Sample:
    """The trapezoid rule. Its error is taken from the four grids of twice the spacing."""
    for count, allowed in _GRIDS:
        t, spacing = np.linspace(-1, 1, count, retstep=True)
        span = np.arcsinh(reach / _BEND)
        z, weights = _BEND * np.sinh(span * t), _BEND * span * spacing * np.cosh(span * t)
        seen = look(np.stack(np.meshgrid(z, z, indexing="ij"), -1).reshape(-1, 2))
        shift = seen.log_weight.max(keepdims=True)
        terms = Sample(seen.log_weight, seen.values[None]).scaled(shift)[VALUE]
        terms = terms.reshape(-1, count, count) * np.outer(weights, weights)
        value, size = terms.sum((1, 2)), np.abs(terms).sum((1, 2))
        edge = sum(np.abs(rim).sum((1, 2)) for rim in (terms[:, [0, -1]], terms[:, :, [0, -1]]))
        if not (np.isfinite(size) & (edge <= 1e-15 * size)).all():
            break
        coarse = [4 * terms[:, i::2, j::2].sum((1, 2)) for i, j in np.ndindex(2, 2)]
        error, rounding = np.abs(coarse - value).max(0), EPS * (8 + np.abs(shift))
        if (error <= (allowed + rounding) * size).all():
            layers = np.stack([value, size, error + edge + rounding * size, 0 * value])
            return Sample(shift, layers[..., None])
        if (error > (63 / count) ** 8 / 2 * size).any():
            break
    raise _Unsuitable
