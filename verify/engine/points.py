"""Points to try. Real mistakes hide behind ordinary ones, so most are special in some way."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.random import Generator

from verify.claim import Point
from verify.domains import Domain

Shape = tuple[int, ...]
Landmarks = Sequence[float]  # numbers that appear in the formulas
Raw = Callable[[Generator, Shape, Landmarks], Any]


@dataclass(frozen=True)
class Style:
    raw: Raw | None = None  # None draws ordinary members
    share: float = 1.0  # the chance that each input gets this style; one always does
    discrete: bool = False  # whether discrete inputs get it too
    gentle: bool = False  # whether it suits methods that extreme inputs defeat
    alike: bool = False  # whether inputs of one shape get the same values

    @property
    def ordinary(self) -> bool:
        return self.raw is None


def _scaled(scale: float) -> Raw:
    return lambda rng, shape, _: scale * rng.standard_normal(shape)


def _integers(rng: Generator, shape: Shape, _: Landmarks) -> Any:
    return rng.integers(-2, 3, shape)


def _zeros(rng: Generator, shape: Shape, _: Landmarks) -> Any:
    return np.zeros(shape)


def _sparse(rng: Generator, shape: Shape, _: Landmarks) -> Any:
    return rng.standard_normal(shape) * (rng.random(shape) < 0.55)


def _tied(rng: Generator, shape: Shape, _: Landmarks) -> Any:
    """Equal entries, equal rows or a multiple of the identity."""
    if len(shape) >= 2 and rng.random() < 0.4:
        return np.broadcast_to(rng.choice([1, 2, -1, 0.5]) * np.eye(shape[-2], shape[-1]), shape)
    if shape and rng.random() < 0.6:
        return rng.standard_normal((2, *shape[1:]))[rng.integers(0, 2, shape[0])]
    return np.full(shape, rng.choice([1, -1, rng.standard_normal()]))


def _nearly_tied(rng: Generator, shape: Shape, landmarks: Landmarks) -> Any:
    return _tied(rng, shape, landmarks) + 10.0 ** rng.uniform(-7, -2) * rng.standard_normal(shape)


def _one_signed(rng: Generator, shape: Shape, _: Landmarks) -> Any:
    return rng.choice([-3, -1, 1, 3]) * np.abs(rng.standard_normal(shape))


def _mixed_scales(rng: Generator, shape: Shape, _: Landmarks) -> Any:
    return rng.standard_normal(shape) * 10.0 ** rng.uniform(-3, 1.6, shape)


def _tiny(rng: Generator, shape: Shape, _: Landmarks) -> Any:
    return 10.0 ** rng.uniform(-9, -4) * rng.standard_normal(shape)


def _at_landmarks(rng: Generator, shape: Shape, landmarks: Landmarks) -> Any:
    """On, near or beyond the formulas' own constants, where thresholds and narrow bumps lie."""
    centres = rng.choice([*landmarks, 1.0], shape) * rng.choice([1, 1, -1], shape)
    widths = rng.choice([0, 1e-6, 1e-5, 1e-4, 1e-3, 1e-2, 0.3], shape)
    return centres * (1 + widths * rng.standard_normal(shape))


ORDINARY = Style(gentle=True)
INTEGERS = Style(_integers, gentle=True)
STYLES = (
    ORDINARY,
    INTEGERS,
    Style(_scaled(4), gentle=False),
    ORDINARY,
    Style(_sparse, share=0.6, gentle=True),
    Style(_tied, share=0.6, discrete=True, gentle=True),
    Style(_scaled(40), share=0.4),
    Style(_one_signed, gentle=True),
    ORDINARY,
    Style(_at_landmarks, share=0.6),
    Style(_scaled(1e-3), share=0.5),
    Style(_zeros, share=0.3, discrete=True, gentle=True),
    Style(_mixed_scales),
    ORDINARY,
    Style(_scaled(12), share=0.7),
    Style(_nearly_tied, share=0.6),
    Style(_tiny, share=0.4),
    Style(_at_landmarks),
    Style(_integers, share=0.5, gentle=True),
    Style(_scaled(1), alike=True),
)
GENTLE_STYLES = tuple(style for style in STYLES if style.gentle)


def draw_point(
    domains: Sequence[Domain], style: Style, rng: Generator, landmarks: Landmarks = ()
) -> Point:
    eligible = [i for i, domain in enumerate(domains) if domain.continuous or style.discrete]
    if style.raw is None or not eligible:
        return tuple(np.asarray(domain.draw(rng)) for domain in domains)
    always = eligible[rng.integers(len(eligible))]
    point = []
    shared: dict[Any, np.ndarray] = {}
    for i, domain in enumerate(domains):
        if i not in eligible or (i != always and rng.random() >= style.share):
            point.append(np.asarray(domain.draw(rng)))
            continue
        raw = np.array(style.raw(rng, domain.shape, landmarks), float)
        if domain.dtype is np.complex128:
            raw = raw + 1j * rng.choice([0, 1, 1]) * style.raw(rng, domain.shape, landmarks)
        if style.alike:
            raw = shared.setdefault((domain.shape, domain.dtype), raw)
        # Adding zero clears the sign of -0.0, which the real numbers do not have.
        point.append(np.asarray(domain.coerce(np.asarray(raw + 0.0))))
    return tuple(point)


def draw_direction(domains: Sequence[Domain], rng: Generator) -> dict[int, np.ndarray]:
    """A random change of each continuous input, by position, not yet projected on its domain."""
    changes = {}
    for i, domain in enumerate(domains):
        if domain.continuous:
            parts = rng.uniform(0.5, 1, (2, *domain.shape)) * rng.choice(
                [-1, 1], (2, *domain.shape)
            )
            parts = parts * domain.pace()
            changes[i] = np.asarray(
                parts[0] + 1j * parts[1] if domain.dtype is np.complex128 else parts[0]
            )
    return changes


def nearby(
    domains: Sequence[Domain], point: Point, direction: dict[int, np.ndarray], distance: float
) -> Point:
    """A member of the domains a small relative distance from the point."""
    moved = list(point)
    for i, change in direction.items():
        scale = min(float(np.abs(point[i]).max()) or 1.0, domains[i].room(point[i]))
        raw = point[i] + distance * scale * domains[i].tangent(change)
        moved[i] = np.asarray(domains[i].coerce(np.asarray(raw)))
    return tuple(moved)


def point_key(point: Point) -> int:
    return hash(tuple(value.tobytes() for value in point))
