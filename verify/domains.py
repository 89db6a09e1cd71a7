"""Domains: the sets that inputs are drawn from."""

from __future__ import annotations

import copy
import math
import numbers
from collections.abc import Iterator
from typing import Any, ClassVar, Self

import numpy as np
from numpy.random import Generator

from verify.errors import InvalidClaim
from verify.shapes import Axis, ShapeLike, Sizes, length, parse_axis, parse_shape, size_names

_PLAIN_NUMBERS = (0.0, 1.0, -1.0, 2.0, 0.5, -2.0, 3.0)


class Domain:
    """A set of arrays. The methods that handle values need concrete sizes: see `at`."""

    dtype: type = np.float64
    continuous: ClassVar[bool] = True
    flat: bool = True  # every entry can move by itself

    def __init__(self, shape: ShapeLike = "") -> None:
        self.shape: tuple[Any, ...] = parse_shape(shape)

    def __repr__(self) -> str:
        shape = [f'"{" ".join(map(str, self.shape))}"'] if self.shape else []
        options = [f"{key}={value!r}" for key, value in vars(self).items() if key != "shape"]
        return f"{type(self).__name__}({', '.join(shape + options)})"

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and vars(other) == vars(self)

    def __hash__(self) -> int:
        return hash((type(self), self.shape))

    def axes(self) -> tuple[Axis, ...]:
        """Every axis that the domain depends on."""
        return self.shape

    def size_names(self) -> list[str]:
        return [name for axis in self.axes() for name in size_names(axis)]

    def at(self, sizes: Sizes) -> Self:
        """The same domain, with numbers in place of size names."""
        concrete = copy.copy(self)
        concrete.shape = tuple(length(axis, sizes) for axis in self.shape)
        return concrete

    def draw(self, rng: Generator) -> np.ndarray:
        """An ordinary member."""
        return self.coerce(rng.standard_normal(self.shape))

    def coerce(self, raw: np.ndarray) -> np.ndarray:
        """A member that resembles any finite array of the right shape. Members stay as they are."""
        return raw

    def contains(self, value: np.ndarray) -> bool:
        return bool(np.isfinite(value).all() and np.allclose(self.coerce(value), value, 1e-9, 0))

    def tangent(self, change: np.ndarray) -> np.ndarray:
        """The part of a change, over its trailing axes, that stays inside the domain."""
        return change

    def room(self, value: np.ndarray) -> float:
        """About how far a member lies from the edge of the domain."""
        return math.inf

    def pace(self) -> Any:
        """How far each entry should move in a step of length one."""
        return 1.0

    def presented(self, value: Any) -> Any:
        """A member as the user's function takes it. We hold only float64, complex128 and int64."""
        return value

    def simpler(self, value: np.ndarray) -> Iterator[np.ndarray]:
        """Whole arrays that are easier to check on paper, easiest first."""
        yield np.zeros_like(value)
        yield np.ones_like(value)
        yield from (np.round(value, digits) for digits in (0, 1))

    def simpler_entries(self, entry: Any) -> Iterator[Any]:
        yield from _PLAIN_NUMBERS
        yield from (float(f"{entry:.{digits}g}") for digits in range(1, 12))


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


class _Rows(Domain):
    def __init__(self, shape: ShapeLike = "") -> None:
        super().__init__(shape)
        if not self.shape:
            name = type(self).__name__
            raise InvalidClaim(f'{name} needs an axis for its classes, as in {name}("K").')


class Simplex(_Rows):
    """Positive entries that sum to one along the last axis."""

    flat = False

    def draw(self, rng: Generator) -> np.ndarray:
        return self.coerce(rng.exponential(size=self.shape))

    def coerce(self, raw: np.ndarray) -> np.ndarray:
        weights = raw if (raw > 0).all() else np.exp(np.clip(raw, -12, 12))
        shares = weights / weights.sum(-1, keepdims=True)
        # Multiples of 2**-52 add without rounding, so each row sums to one exactly.
        shares = np.maximum(np.round(shares * 2.0**52), 1) / 2.0**52
        largest = np.arange(self.shape[-1]) == shares.argmax(-1, keepdims=True)
        return np.where(largest, 1 - np.where(largest, 0, shares).sum(-1, keepdims=True), shares)

    def tangent(self, change: np.ndarray) -> np.ndarray:
        return change - change.sum(-1, keepdims=True) / change.shape[-1]

    def room(self, value: np.ndarray) -> float:
        return value.min()

    def simpler(self, value: np.ndarray) -> Iterator[np.ndarray]:
        yield np.ones_like(value)
        yield np.where(value == value.max(-1, keepdims=True), 3.0, 1.0)
        yield from (np.ceil(value * parts) for parts in (4, 10, 100))


class _Square(Domain):
    def __init__(self, shape: ShapeLike = "") -> None:
        super().__init__(shape)
        if len(self.shape) < 2 or self.shape[-1] != self.shape[-2]:
            name = type(self).__name__
            raise InvalidClaim(f'{self!r} is not square. Repeat the size, as in {name}("D D").')

    def simpler(self, value: np.ndarray) -> Iterator[np.ndarray]:
        yield np.broadcast_to(np.eye(self.shape[-1]), value.shape).copy()
        yield from super().simpler(value)


class Symmetric(_Square):
    """Matrices equal to their transposes, over the last two axes."""

    flat = False

    def coerce(self, raw: np.ndarray) -> np.ndarray:
        return np.tril(raw) + np.tril(raw, -1).mT

    def tangent(self, change: np.ndarray) -> np.ndarray:
        return (change + change.swapaxes(-1, -2)) / 2


class PositiveDefinite(Symmetric):
    """Symmetric matrices with positive eigenvalues."""

    def draw(self, rng: Generator) -> np.ndarray:
        root = rng.standard_normal(self.shape)
        return self.coerce(root @ root.mT / self.shape[-1] + 0.3 * np.eye(self.shape[-1]))

    def coerce(self, raw: np.ndarray) -> np.ndarray:
        matrix = super().coerce(raw)
        spectrum = np.linalg.eigvalsh(matrix)
        if (spectrum[..., 0] > 1e-12 * spectrum[..., -1]).all():
            return matrix
        unit = _unit(raw)
        return super().coerce(raw @ raw.mT / unit + unit * np.eye(self.shape[-1]))

    def room(self, value: np.ndarray) -> float:
        return np.linalg.eigvalsh(value).min()


class Invertible(_Square):
    """Square matrices with a nonzero determinant."""

    def coerce(self, raw: np.ndarray) -> np.ndarray:
        shift = _unit(raw) * np.eye(self.shape[-1])
        while True:
            spectrum = np.linalg.svd(raw, compute_uv=False)
            if (spectrum[..., -1] > 1e-12 * spectrum[..., 0]).all():
                return raw
            raw = raw + shift

    def room(self, value: np.ndarray) -> float:
        return np.linalg.svdvals(value).min()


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


class OneHot(_Rows):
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


class Directions(Domain):
    """The changes that keep a point inside a concrete domain: what a pushforward acts on."""

    def __init__(self, of: Domain) -> None:
        self.shape, self.of = of.shape, of

    def coerce(self, raw: np.ndarray) -> np.ndarray:
        if self.of.tangent(np.ones(self.shape)).any():  # it is not a simplex
            return self.of.tangent(raw)
        # On a coarse binary grid the entries cancel exactly.
        grid = _unit(raw) / 2**40
        change = np.round(self.of.tangent(raw) / grid) * grid
        change[..., -1] = -change[..., :-1].sum(-1)
        return change

    def tangent(self, change: np.ndarray) -> np.ndarray:
        return self.of.tangent(change)


def leeway(x: np.ndarray) -> np.ndarray:
    """How far each entry can move and keep its sign, and stay below one if all are in (0, 1)."""
    size = np.abs(x)
    if x.dtype.kind == "f" and ((x >= 0) & (x <= 1)).all():
        size = np.where(x == 1, 1, np.minimum(x, 1 - x))
    return np.where(size == 0, size.max() or 1, size)


def _unit(raw: np.ndarray) -> float:
    """A power of two near the largest entry."""
    return 2.0 ** math.floor(math.log2(np.abs(raw).max() or 1))
