"""What every domain offers the search."""

from __future__ import annotations

import copy
import math
from collections.abc import Iterator
from typing import Any, Self

import numpy as np
from numpy.random import Generator

from verify.errors import InvalidClaim
from verify.report_data import BATCH
from verify.shapes import Axis, ShapeLike, Sizes, length, parse_shape, size_names, spelled_out

ROUNDING = 1e-14  # how far a float member may lie from a true one, where none is a float
_PLAIN_NUMBERS = (0.0, 1.0, -1.0, 2.0, 0.5, -2.0, 3.0)


class Domain:
    """A set of arrays. The methods that handle values need concrete sizes: see `at`."""

    dtype: type = np.float64
    continuous: bool = True
    flat: bool = True  # every entry can move by itself
    factorisations: int = 0  # what making a member costs, in products of matrices of its shape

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
        axes = spelled_out(self.shape, sizes.get(BATCH, 0))
        concrete.shape = tuple(length(axis, sizes) for axis in axes)
        return concrete

    def cubic_operations(self) -> int:
        """Multiplications in the linear algebra that makes a member, beyond one pass over it."""
        return self.factorisations * math.prod(self.shape) * min(self.shape[-2:], default=0)

    def draw(self, rng: Generator) -> np.ndarray:
        """An ordinary member."""
        return self.coerce(rng.standard_normal(self.shape))

    def coerce(self, raw: np.ndarray) -> np.ndarray:
        """A member that resembles any finite array of the right shape. Members stay as they are."""
        return raw

    def contains(self, value: np.ndarray) -> bool:
        return bool(np.isfinite(value).all() and np.allclose(self.coerce(value), value, 1e-9, 0))

    def refined(self, balls: np.ndarray) -> np.ndarray:
        """Balls around a true member, where a float can only come close to one."""
        return balls

    @property
    def exists(self) -> bool:
        """Whether it has members at these sizes."""
        return True

    def on_edge(self, value: np.ndarray) -> bool:
        """Whether a member lies on an edge that the domain includes."""
        return False

    def at_bound(self, value: np.ndarray) -> np.ndarray:
        """Which entries equal a bound that was given as a number, and so share its rounding."""
        return np.zeros(np.shape(value), bool)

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


class Rows(Domain):
    def __init__(self, shape: ShapeLike = "") -> None:
        super().__init__(shape)
        if self.shape in ((), (BATCH,)):
            name = type(self).__name__
            raise InvalidClaim(f'{name} needs an axis for its classes, as in {name}("K").')


class Square(Domain):
    def __init__(self, shape: ShapeLike = "") -> None:
        super().__init__(shape)
        if len(self.shape) < 2 or self.shape[-1] != self.shape[-2]:
            name = type(self).__name__
            raise InvalidClaim(f'{self!r} is not square. Repeat the size, as in {name}("D D").')

    def simpler(self, value: np.ndarray) -> Iterator[np.ndarray]:
        yield np.broadcast_to(np.eye(self.shape[-1]), value.shape).copy()
        yield from super().simpler(value)


def leeway(x: np.ndarray) -> np.ndarray:
    """How far each entry can move and keep its sign, and stay below one if all are in (0, 1)."""
    size = np.abs(x)
    if x.dtype.kind == "f" and ((x >= 0) & (x <= 1)).all():
        size = np.where(x == 1, 1, np.minimum(x, 1 - x))
    return np.where(size == 0, size.max() or 1, size)


def unit_of(raw: np.ndarray) -> float:
    """A power of two near the largest entry."""
    return 2.0 ** math.floor(math.log2(np.abs(raw).max() or 1))
