"""Arrays in which the entries along the last axis are tied together."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from verify.domains.base import ROUNDING, Domain, Rows, unit_of
from verify.shapes import ShapeLike

# Multiples of 2**-52 add without rounding, so a row of them can sum to one exactly.
_GRID = 2.0**52


class Simplex(Rows):
    """Positive entries that sum to one along the last axis."""

    flat = False

    def draw(self, rng: Generator) -> np.ndarray:
        return self.coerce(rng.exponential(size=self.shape))

    def coerce(self, raw: np.ndarray) -> np.ndarray:
        weights = raw if (raw > 0).all() else np.exp(np.clip(raw, -12, 12))
        shares = weights / weights.sum(-1, keepdims=True)
        return _summing_to_one(np.maximum(np.round(shares * _GRID), 1) / _GRID)

    def tangent(self, change: np.ndarray) -> np.ndarray:
        return change - change.sum(-1, keepdims=True) / change.shape[-1]

    def room(self, value: np.ndarray) -> float:
        return value.min()

    def simpler(self, value: np.ndarray) -> Iterator[np.ndarray]:
        yield np.ones_like(value)
        yield np.where(value == value.max(-1, keepdims=True), 3.0, 1.0)
        yield from (np.ceil(value * parts) for parts in (4, 10, 100))


class ClosedSimplex(Simplex):
    """Entries that sum to one, and may be zero."""

    def coerce(self, raw: np.ndarray) -> np.ndarray:
        zero = (raw == 0) & np.any(raw, axis=-1, keepdims=True)
        if not zero.any():
            return super().coerce(raw)
        weights = np.abs(raw) + ~np.any(raw, axis=-1, keepdims=True)
        return _summing_to_one(np.round(weights / weights.sum(-1, keepdims=True) * _GRID) / _GRID)

    def on_edge(self, value: np.ndarray) -> bool:
        return not value.all()

    def room(self, value: np.ndarray) -> float:
        return value[value > 0].min()


class Summing(Rows):
    """Real entries with a given sum."""

    flat = False

    def __init__(self, shape: ShapeLike, *, total: float) -> None:
        super().__init__(shape)
        self.total = total

    def coerce(self, raw: np.ndarray) -> np.ndarray:
        return self.refined(raw)

    def refined(self, balls: np.ndarray) -> np.ndarray:
        return balls - (balls.sum(-1, keepdims=True) - self.total) / self.shape[-1]

    def tangent(self, change: np.ndarray) -> np.ndarray:
        return change - change.sum(-1, keepdims=True) / change.shape[-1]


class UnitVector(Rows):
    """Vectors of length one."""

    flat = False

    def coerce(self, raw: np.ndarray) -> np.ndarray:
        raw = np.where(np.any(raw, axis=-1, keepdims=True), raw, np.eye(1, self.shape[-1])[0])
        return raw if np.allclose((raw * raw).sum(-1), 1, 0, ROUNDING) else self.refined(raw)

    def refined(self, balls: np.ndarray) -> np.ndarray:
        return balls / np.sqrt((balls * balls).sum(-1, keepdims=True))


class Directions(Domain):
    """The changes that keep a point inside a concrete domain: what a pushforward acts on."""

    def __init__(self, of: Domain) -> None:
        self.shape, self.of = of.shape, of

    def coerce(self, raw: np.ndarray) -> np.ndarray:
        # Only where rows keep their sums is a shift of all entries barred, and one of each not.
        corner = np.eye(1, raw.size).reshape(self.shape)
        if self.of.tangent(np.ones(self.shape)).any() or not self.of.tangent(corner).any():
            return self.of.tangent(raw)
        # On a coarse binary grid the entries cancel exactly.
        grid = unit_of(raw) / 2**40
        change = np.round(self.of.tangent(raw) / grid) * grid
        change[..., -1] = -change[..., :-1].sum(-1)
        return change

    def tangent(self, change: np.ndarray) -> np.ndarray:
        return self.of.tangent(change)


def _summing_to_one(shares: np.ndarray) -> np.ndarray:
    largest = np.arange(shares.shape[-1]) == shares.argmax(-1, keepdims=True)
    return np.where(largest, 1 - np.where(largest, 0, shares).sum(-1, keepdims=True), shares)
