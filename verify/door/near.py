"""Domains made from the user's own arrays: the values beside one, or just the one."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.random import Generator
from scipy.special import logsumexp

from verify.domains import Domain, Real, Simplex, Symmetric, leeway

_FLOAT32_SLACK = 1e-5


class Fixed(Domain):
    """One array."""

    continuous = False

    def __init__(self, centre: np.ndarray) -> None:
        self._given = centre.dtype
        self.centre = centre.astype(np.int64) if centre.dtype.kind in "biu" else centre
        self.shape, self.dtype = centre.shape, self.centre.dtype.type

    def __repr__(self) -> str:
        return f"dtype {self._given}"

    def __eq__(self, other: object) -> bool:
        return self is other

    __hash__ = Domain.__hash__

    def draw(self, rng: Generator) -> np.ndarray:
        return self.centre

    def coerce(self, raw: np.ndarray) -> np.ndarray:
        return self.centre

    def contains(self, value: np.ndarray) -> bool:
        return np.array_equal(value, self.centre, equal_nan=True)

    def presented(self, value: Any) -> Any:
        return value if self._given == self.dtype else value.astype(self._given)

    def simpler(self, value: np.ndarray) -> Iterator[np.ndarray]:
        yield self.centre

    def simpler_entries(self, entry: Any) -> Iterator[Any]:
        return iter(())


class Near(Fixed):
    """Arrays within a few per cent of one, whose entries keep their signs.

    Members are drawn inside `within`, and passed through `keep`. Unless `always`, half of them are
    the centre itself, since some inputs have a meaning only as they were given.
    """

    continuous = True

    def __init__(
        self,
        centre: np.ndarray,
        within: Domain,
        keep: Callable[[np.ndarray], np.ndarray] | None,
        always: bool,
    ) -> None:
        self._within, self._keep, self._always = within, keep or (lambda x: x), always
        super().__init__(np.asarray(self._keep(centre)))
        self.flat = within.flat

    def draw(self, rng: Generator) -> np.ndarray:
        x = self.centre
        if not self._always and rng.random() < 0.5:
            return x
        change = rng.uniform(-1, 1, x.shape)
        if x.dtype.kind == "c":
            change = change + 1j * rng.uniform(-1, 1, x.shape)
        elif (x >= 0).all() and (x.any() or not self._always):
            change = np.where(x == 0, np.abs(change), change)
            change = np.where((x == 1) & (x.max() == 1), -np.abs(change), change)
        change = self.tangent(change * leeway(x)) * 10 ** rng.uniform(-3, -1.3)
        for _ in range(40):
            moved = np.asarray(self._keep(x + change))
            if self._within.room(moved) > 0:
                return self.coerce(moved)
            change = change / 2
        return x

    def coerce(self, raw: np.ndarray) -> np.ndarray:
        return np.asarray(self._within.coerce(raw))

    def contains(self, value: np.ndarray) -> bool:
        return self._within.contains(value)

    def tangent(self, change: np.ndarray) -> np.ndarray:
        return self._within.tangent(change)

    def room(self, value: np.ndarray) -> float:
        return self._within.room(value)

    def pace(self) -> Any:
        # Nobody declared it positive, so there is no edge to keep a long step from crossing zero.
        x = self.centre
        plain = type(self._within) is Real and (x > 0).all()
        return leeway(x) / x.max() if plain else 1.0


@dataclass(frozen=True)
class Pattern:
    """Something that an array may satisfy on purpose, and a claim may rely on."""

    words: str
    keep: Callable[[np.ndarray], np.ndarray]  # the nearest array that satisfies it
    domain: type[Domain] | None = None  # along which a derivative could be meant


def pattern_of(x: np.ndarray, *, varied: bool) -> Pattern | None:
    """The first pattern that the array shows, to the precision of float32."""
    if x.size < 2 or not x.any():
        return None
    with np.errstate(all="ignore"):
        for pattern in _patterns(x, varied):
            if np.allclose(pattern.keep(x), x, _FLOAT32_SLACK, 1e-6 * np.abs(x).max()):
                return pattern
    return None


def _patterns(x: np.ndarray, varied: bool) -> Iterator[Pattern]:
    real, square = x.dtype.kind == "f", x.ndim >= 2 and x.shape[-1] == x.shape[-2] > 1
    whole = real and bool((x == np.round(x)).all()) and x.min() < x.max()
    if square and real and not (whole and not varied and (x.sum(-1) == 1).all() and x.min() == 0):
        yield Pattern("symmetric", lambda a: _definite_like(x, (a + a.mT) / 2), Symmetric)
    elif square and not real:
        yield Pattern("Hermitian", lambda a: (a + a.conj().mT) / 2)
    if whole and not varied and np.abs(x).max() == 1:
        yield Pattern("as it is", lambda _: x)
    if real and x.min() >= 0 and x.shape[-1] > 1:
        positive = Simplex if x.min() > 0 else None
        yield Pattern("on the simplex", lambda a: _shares(a * (x > 0)), positive)
    if real and x.min() >= 0:
        yield Pattern("a distribution", lambda a: _shares((a * (x > 0)).ravel()).reshape(x.shape))
    if real and x.ndim == 2 and x.min() >= 0 and len(x) > 1:
        yield Pattern("on the simplex by columns", lambda a: _shares((a * (x > 0)).T).T)
    if real and x.max() < 0:
        yield Pattern("log-probabilities", lambda a: a - logsumexp(a, -1, keepdims=True))
    norms = [np.linalg.norm(x, axis=axis) for axis in (-1, -2)[: x.ndim]]
    if x.ndim >= 2 and any(np.allclose(norm, 1, _FLOAT32_SLACK) for norm in norms):
        yield Pattern("orthonormal", _orthonormal)
    yield Pattern("of unit length", lambda a: a / np.linalg.norm(a, axis=-1, keepdims=True))
    if x.ndim >= 2 and len(x) > 1:
        yield Pattern("centred", lambda a: a - a.mean(0))
    if square and not (np.tril(x, -1).any() and np.triu(x, 1).any()):
        yield Pattern("triangular", lambda a: a * (x != 0))
    if not varied and not x.all():
        yield Pattern("zero where it is zero", lambda a: a * (x != 0))


def _shares(weights: np.ndarray) -> np.ndarray:
    # Multiples of 2**-52 add without rounding, so each row sums to one exactly.
    shares = np.round(weights / weights.sum(-1, keepdims=True) * 2.0**52) / 2.0**52
    largest = np.arange(shares.shape[-1]) == shares.argmax(-1, keepdims=True)
    return np.where(largest, 1 - np.where(largest, 0, shares).sum(-1, keepdims=True), shares)


def _definite_like(centre: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """The matrix, drawn back towards the centre until it is positive definite if that is."""
    centre = (centre + centre.mT) / 2
    if not np.allclose(matrix, centre, 0, 0) and np.linalg.eigvalsh(centre).min() > 0:
        for _ in range(50):
            if np.linalg.eigvalsh(matrix).min() > 0:
                break
            matrix = (matrix + centre) / 2
    return matrix


def _orthonormal(matrix: np.ndarray) -> np.ndarray:
    left, _, right = np.linalg.svd(matrix, full_matrices=False)
    return left @ right
