"""Domains with finitely many members, which have no derivative."""

from __future__ import annotations

from typing import Any, Self

import numpy as np
from numpy.random import Generator

from verify.domains.base import Domain, Rows
from verify.shapes import Axis, ShapeLike, Sizes, length, parse_axis


class Binary(Domain):
    """Entries that are 0.0 or 1.0."""

    continuous = False

    def coerce(self, raw: np.ndarray) -> np.ndarray:
        return np.where(raw > 0, 1.0, 0.0)


class Spins(Domain):
    """Entries that are -1.0 or 1.0."""

    continuous = False

    def coerce(self, raw: np.ndarray) -> np.ndarray:
        return np.where(raw < 0, -1.0, 1.0)


class OneHot(Rows):
    """A single 1.0 along the last axis, and 0.0 elsewhere."""

    continuous = False

    def coerce(self, raw: np.ndarray) -> np.ndarray:
        return np.eye(self.shape[-1])[raw.argmax(-1)]


class Labels(Domain):
    """Integers from 0 to `classes` - 1."""

    dtype = np.int64
    continuous = False

    def __init__(self, shape: ShapeLike = "", *, classes: Axis) -> None:
        super().__init__(shape)
        self.classes: Any = parse_axis(classes)

    def axes(self) -> tuple[Axis, ...]:
        return (*self.shape, self.classes)

    def at(self, sizes: Sizes) -> Self:
        concrete = super().at(sizes)
        concrete.classes = length(self.classes, sizes)
        return concrete

    def draw(self, rng: Generator) -> np.ndarray:
        return rng.integers(0, self.classes, self.shape)

    def coerce(self, raw: np.ndarray) -> np.ndarray:
        return np.mod(np.round(raw), self.classes).astype(np.int64)


class Permutations(Domain):
    """Square matrices with a single 1.0 in each row and column."""

    continuous = False

    def coerce(self, raw: np.ndarray) -> np.ndarray:
        places = np.argsort(np.argsort(raw.argmax(-1), -1, stable=True), -1, stable=True)
        return np.eye(self.shape[-1])[places]
