"""Arrays whose entries each lie in some set of numbers."""

from __future__ import annotations

import numbers
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.random import Generator

from verify.domains.base import Domain
from verify.errors import InvalidClaim
from verify.shapes import ShapeLike


class Real(Domain):
    """Any real entries."""


class Positive(Domain):
    """Entries above zero."""

    def draw(self, rng: Generator) -> np.ndarray:
        return np.exp(rng.standard_normal(self.shape))

    def coerce(self, raw: np.ndarray) -> np.ndarray:
        return np.where(raw == 0, 1.0, np.abs(raw))

    def room(self, value: np.ndarray) -> float:
        return value.min()


class Interval(Domain):
    """Entries strictly between `low` and `high`. One end may be infinite."""

    def __init__(self, shape: ShapeLike = "", *, low: Any, high: Any) -> None:
        super().__init__(shape)
        if not all(isinstance(end, numbers.Real) or hasattr(end, "dtype") for end in (low, high)):
            raise InvalidClaim(f"Interval needs numbers, but low={low!r} and high={high!r}.")
        # The limits of an integral may be traced values, which cannot be compared.
        if isinstance(low, int | float) and isinstance(high, int | float) and not low < high:
            raise InvalidClaim(f"Interval(low={low}, high={high}) is empty. Make low < high.")
        self.low, self.high = low, high

    def draw(self, rng: Generator) -> np.ndarray:
        if np.isfinite(self.high - self.low).all():
            return self.coerce(np.asarray(rng.uniform(self.low, self.high, self.shape)))
        return self._squeeze(rng.standard_normal(self.shape))

    def coerce(self, raw: np.ndarray) -> np.ndarray:
        return np.where((self.low < raw) & (raw < self.high), raw, self._squeeze(raw))

    def room(self, value: np.ndarray) -> float:
        return np.minimum(value - self.low, self.high - value).min()

    def _squeeze(self, raw: np.ndarray) -> np.ndarray:
        odds = np.exp(np.clip(raw, -14, 14))
        if np.isinf(self.low).all() and np.isinf(self.high).all():
            return raw
        if np.isinf(self.high).all():
            return self.low + odds
        if np.isinf(self.low).all():
            return self.high - odds
        return self.low + (self.high - self.low) * odds / (1 + odds)


class Complex(Domain):
    """Any complex entries."""

    dtype = np.complex128

    def draw(self, rng: Generator) -> np.ndarray:
        return rng.standard_normal(self.shape) + 1j * rng.standard_normal(self.shape)

    def simpler_entries(self, entry: Any) -> Iterator[Any]:
        yield from (0, 1, 1j, -1, -1j, 1 + 1j)
        yield from (np.round(entry, digits) for digits in range(8))


class ClosedInterval(Interval):
    """An interval that includes one of its ends, or both."""

    def __init__(
        self,
        shape: ShapeLike = "",
        *,
        low: float,
        high: float,
        closed: tuple[bool, bool] = (True, True),
    ) -> None:
        super().__init__(shape, low=low, high=high)
        if not (isinstance(closed, tuple) and len(closed) == 2):
            raise InvalidClaim(f"closed must be a pair such as (True, False), not {closed!r:.60}.")
        self.closed = closed

    def coerce(self, raw: np.ndarray) -> np.ndarray:
        inside = super().coerce(raw)
        for end, sign in zip((self.low, self.high), (-1, 1), strict=True):
            if self.closed[sign > 0]:
                # Special points are whole numbers, which an end such as 0.3 would never be.
                beyond = (sign * (raw - end) > 0) & (raw == np.round(raw))
                inside = np.where((raw == end) | beyond, end, inside)
        return inside

    def on_edge(self, value: np.ndarray) -> bool:
        return bool(self.at_bound(value).any())

    def at_bound(self, value: np.ndarray) -> np.ndarray:
        return (value == self.low) | (value == self.high)

    def room(self, value: np.ndarray) -> float:
        gaps = np.minimum(value - self.low, self.high - value)
        return gaps[gaps > 0].min(initial=min(1.0, self.high - self.low))


class NonNegative(ClosedInterval):
    """Entries that are zero or above."""

    def __init__(self, shape: ShapeLike = "") -> None:
        super().__init__(shape, low=0.0, high=np.inf, closed=(True, False))

    def __repr__(self) -> str:
        return f'NonNegative("{" ".join(map(str, self.shape))}")'


class NonZero(Domain):
    """Numbers other than zero. Of an array, only some entry of each row need be one."""

    def coerce(self, raw: np.ndarray) -> np.ndarray:
        return np.where(np.any(raw, axis=-1, keepdims=True) if raw.ndim else raw != 0, raw, 1.0)
