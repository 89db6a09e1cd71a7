"""Domains with finitely many members, which have no derivative."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, Self

import numpy as np
from numpy.random import Generator

from verify.domains.base import Domain, Rows, Square
from verify.errors import InvalidClaim
from verify.shapes import Axis, ShapeLike, Sizes, length, parse_axis

_DENSITIES = (0.5, 0.5, 0.15, 0.85)  # of the true entries in a mask
_PADDED_SHARE = 0.3  # of masks, in which the true entries of each row are one run
_SEEDS = 2**31


class Binary(Domain):
    """Entries that are 0.0 or 1.0."""

    continuous = False

    def coerce(self, raw: np.ndarray) -> np.ndarray:
        return np.where(raw > 0, 1.0, 0.0)


class Boolean(Binary):
    """Entries that are True or False, of dtype bool."""

    def draw(self, rng: Generator) -> np.ndarray:
        if self.shape and rng.random() < _PADDED_SHARE:
            # Padding masks whole blocks, which independent entries would never do.
            width = self.shape[-1]
            kept = np.arange(width) < rng.integers(1, width + 1, (*self.shape[:-1], 1))
            return 1.0 * (kept if rng.random() < 0.5 else kept[..., ::-1])
        return np.asarray(rng.random(self.shape) < rng.choice(_DENSITIES), float)

    def presented(self, value: Any) -> Any:
        return value > 0.5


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


class Permutation(Square):
    """Square matrices with a single 1.0 in each row and column."""

    continuous = False

    def coerce(self, raw: np.ndarray) -> np.ndarray:
        places = np.argsort(np.argsort(raw.argmax(-1), -1, stable=True), -1, stable=True)
        return np.eye(self.shape[-1])[places]


class Key(Domain):
    """JAX random keys. A point holds the seed, and a function gets `jax.random.key(seed)`."""

    dtype = np.int64
    continuous = False

    def __init__(self) -> None:
        super().__init__()

    def draw(self, rng: Generator) -> np.ndarray:
        return np.asarray(rng.integers(_SEEDS))

    def coerce(self, raw: np.ndarray) -> np.ndarray:
        return np.abs(np.round(raw)).astype(np.int64)

    def presented(self, value: Any) -> Any:
        import jax  # the other domains serve code that must not wait for JAX to load

        return jax.random.key(value)

    def simpler_entries(self, entry: Any) -> Iterator[Any]:
        yield from range(10)


class Choice:
    """One of these Python values, passed as it is. Every one is tried."""

    def __init__(self, *values: Any) -> None:
        if not values:
            raise InvalidClaim('Choice needs values to choose from, as in Choice("mean", "sum").')
        if len(values) == 1 and isinstance(values[0], list | set | range):
            raise InvalidClaim(
                f"Choice takes each value by itself. Write Choice(*{values[0]!r:.60}), or, if that "
                "is the one value, put it among the inputs as it is."
            )
        if any(isinstance(value, Domain | Choice) for value in values):
            raise InvalidClaim("Choice takes plain values, not domains. Check each domain in turn.")
        self.values = values

    def __repr__(self) -> str:
        return f"Choice({', '.join(map(repr, self.values))})"
