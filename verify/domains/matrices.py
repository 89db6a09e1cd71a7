"""Matrices with some structure, over the last two axes."""

from __future__ import annotations

from fractions import Fraction
from typing import Self

import numpy as np
from numpy.random import Generator

from verify.domains.base import ROUNDING, Domain, Square, unit_of
from verify.domains.entries import Real
from verify.errors import InvalidClaim
from verify.report_data import BATCH
from verify.shapes import ShapeLike, Sizes

_RANK_GAP = 1e-12  # a singular value counts as zero below this share of the largest
_LARGEST_EXACT = 32  # order of a matrix that is eliminated in fractions, whose digits pile up


class Symmetric(Square):
    """Matrices equal to their transposes, over the last two axes."""

    flat = False

    def coerce(self, raw: np.ndarray) -> np.ndarray:
        return np.tril(raw) + np.tril(raw, -1).mT

    def tangent(self, change: np.ndarray) -> np.ndarray:
        return (change + change.swapaxes(-1, -2)) / 2


class BoundedSymmetric(Symmetric):
    """Symmetric matrices whose entries lie in a domain of numbers."""

    def __init__(self, shape: ShapeLike, *, entries: Domain) -> None:
        super().__init__(shape)
        self.entries = entries

    def coerce(self, raw: np.ndarray) -> np.ndarray:
        return super().coerce(self.entries.coerce(raw))

    def on_edge(self, value: np.ndarray) -> bool:
        return self.entries.on_edge(value)

    def at_bound(self, value: np.ndarray) -> np.ndarray:
        return self.entries.at_bound(value)

    def room(self, value: np.ndarray) -> float:
        return self.entries.room(value)


class PositiveDefinite(Symmetric):
    """Symmetric matrices with positive eigenvalues."""

    factorisations = 6

    def draw(self, rng: Generator) -> np.ndarray:
        root = rng.standard_normal(self.shape)
        return self.coerce(root @ root.mT / self.shape[-1] + 0.3 * np.eye(self.shape[-1]))

    def coerce(self, raw: np.ndarray) -> np.ndarray:
        matrix = super().coerce(raw)
        spectrum = np.linalg.eigvalsh(matrix)
        if (spectrum[..., 0] > _RANK_GAP * spectrum[..., -1]).all():
            return matrix
        unit = unit_of(raw)
        return super().coerce(raw @ raw.mT / unit + unit * np.eye(self.shape[-1]))

    def room(self, value: np.ndarray) -> float:
        return np.linalg.eigvalsh(value).min()


class PositiveSemidefinite(PositiveDefinite):
    """Symmetric matrices with no negative eigenvalue. Special ones are exactly singular."""

    def coerce(self, raw: np.ndarray) -> np.ndarray:
        matrix = Symmetric.coerce(self, raw)
        spectrum = np.linalg.eigvalsh(matrix)
        if (spectrum[..., 0] > _RANK_GAP * spectrum[..., -1]).all() or _is_semidefinite(matrix):
            return matrix
        # With few digits in the root, its square has no rounding.
        grid = unit_of(raw) / 2**12
        root = np.round(raw / grid)[..., 1:] * grid
        return root @ root.mT / unit_of(raw)

    def on_edge(self, value: np.ndarray) -> bool:
        spectrum = np.linalg.eigvalsh(value)
        return bool((spectrum[..., 0] <= _RANK_GAP * spectrum[..., -1]).any())

    def room(self, value: np.ndarray) -> float:
        spectrum = np.linalg.eigvalsh(value)
        return spectrum[spectrum > _RANK_GAP * spectrum.max()].min(initial=1.0)


def _is_semidefinite(matrices: np.ndarray) -> bool:
    """By elimination in exact fractions. A large matrix that is not diagonal gets no credit."""
    size = matrices.shape[-1]
    if size > _LARGEST_EXACT:
        return bool((matrices == np.abs(matrices) * np.eye(size)).all())
    for matrix in matrices.reshape(-1, size, size):
        rest = np.array([[Fraction(entry) for entry in row] for row in matrix], object)
        while rest.size:
            pivot, row = rest[0, 0], rest[0, 1:]
            if pivot < 0 or (pivot == 0 and row.any()):
                return False
            rest = rest[1:, 1:] - (np.outer(row, row) / pivot if pivot else 0)
    return True


class SkewSymmetric(Square):
    """Matrices that are minus their transposes."""

    flat = False

    def coerce(self, raw: np.ndarray) -> np.ndarray:
        return np.tril(raw, -1) - np.tril(raw, -1).mT

    def tangent(self, change: np.ndarray) -> np.ndarray:
        return (change - change.swapaxes(-1, -2)) / 2


class Triangular(Square):
    """Zero above the diagonal, and below it unless `lower`. `diagonal` is a domain of numbers."""

    flat = False

    def __init__(self, shape: ShapeLike, *, diagonal: Domain, lower: bool) -> None:
        super().__init__(shape)
        self.diagonal, self.lower = diagonal, lower

    def coerce(self, raw: np.ndarray) -> np.ndarray:
        entries = self.diagonal.coerce(np.diagonal(raw, 0, -2, -1)[..., None])
        return entries * np.eye(self.shape[-1]) + (np.tril(raw, -1) if self.lower else 0.0) + 0.0

    def tangent(self, change: np.ndarray) -> np.ndarray:
        return change * (np.tri if self.lower else np.eye)(self.shape[-1])

    def room(self, value: np.ndarray) -> float:
        return self.diagonal.room(np.diagonal(value, 0, -2, -1))


class _WithDiagonal(Triangular):
    """The public forms, in which the diagonal is any domain of single real numbers."""

    def __init__(self, shape: ShapeLike, diagonal: Domain | None, lower: bool) -> None:
        diagonal = Real() if diagonal is None else diagonal
        usable = isinstance(diagonal, Domain) and diagonal.continuous and not diagonal.shape
        if not usable or diagonal.dtype is not np.float64:
            raise InvalidClaim(
                f"diagonal must be a continuous domain of real numbers with no shape, such as "
                f"Positive(), but it is {diagonal!r:.60}."
            )
        self.diagonal = diagonal  # for the message about a shape that is not square
        super().__init__(shape, diagonal=diagonal, lower=lower)

    def __repr__(self) -> str:
        shape = " ".join(map(str, self.shape))
        return f'{type(self).__name__}("{shape}", diagonal={self.diagonal!r})'


class Diagonal(_WithDiagonal):
    """Square matrices that are zero off the diagonal."""

    def __init__(self, shape: ShapeLike = "", *, diagonal: Domain | None = None) -> None:
        super().__init__(shape, diagonal, lower=False)


class LowerTriangular(_WithDiagonal):
    """Square matrices that are zero above the diagonal."""

    def __init__(self, shape: ShapeLike = "", *, diagonal: Domain | None = None) -> None:
        super().__init__(shape, diagonal, lower=True)


class UpperTriangular(_WithDiagonal):
    """Square matrices that are zero below the diagonal."""

    def __init__(self, shape: ShapeLike = "", *, diagonal: Domain | None = None) -> None:
        super().__init__(shape, diagonal, lower=True)

    def coerce(self, raw: np.ndarray) -> np.ndarray:
        return super().coerce(raw.mT).mT

    def tangent(self, change: np.ndarray) -> np.ndarray:
        return change * np.tri(self.shape[-1]).T


class _Matrices(Domain):
    def __init__(self, shape: ShapeLike = "") -> None:
        super().__init__(shape)
        if len(self.shape) < 2 or self.shape[-2] == BATCH:
            name = type(self).__name__
            raise InvalidClaim(f'{name} needs two axes for its matrices, as in {name}("N D").')


class FullRank(_Matrices):
    """Matrices whose rank is as large as their shape allows."""

    factorisations = 12

    def coerce(self, raw: np.ndarray) -> np.ndarray:
        shift = unit_of(raw) * np.eye(*self.shape[-2:])
        while True:
            spectrum = np.linalg.svd(raw, compute_uv=False)
            if (spectrum[..., -1] > _RANK_GAP * spectrum[..., 0]).all():
                return raw
            raw = raw + shift

    def room(self, value: np.ndarray) -> float:
        return np.linalg.svdvals(value).min()


class IndependentColumns(FullRank):
    @property
    def exists(self) -> bool:
        return self.shape[-2] >= self.shape[-1]


class Invertible(Square, FullRank):
    """Square matrices with a nonzero determinant."""


class Orthonormal(_Matrices):
    """Matrices whose columns are orthonormal. A square one is orthogonal."""

    flat = False
    factorisations = 6

    @property
    def exists(self) -> bool:
        return self.shape[-2] >= self.shape[-1]

    def coerce(self, raw: np.ndarray) -> np.ndarray:
        if np.allclose(raw.mT @ raw, np.eye(self.shape[-1]), 0, ROUNDING):
            return raw
        basis, triangle = np.linalg.qr(raw)
        # Without these signs, the determinant would depend on the size alone.
        return basis * np.where(np.diagonal(triangle, 0, -2, -1) < 0, -1, 1)[..., None, :] + 0.0

    def refined(self, balls: np.ndarray) -> np.ndarray:
        """By Gram and Schmidt."""
        columns: list[np.ndarray] = []
        for column in np.moveaxis(balls, -1, 0):
            for earlier in columns:
                column = column - earlier * (earlier * column).sum(-1, keepdims=True)
            columns.append(column / np.sqrt((column * column).sum(-1, keepdims=True)))
        return np.stack(columns, -1)


class Orthogonal(Square, Orthonormal):
    """Square matrices whose transposes are their inverses."""


class Rotation(Square, Orthonormal):
    """Orthogonal matrices with determinant one."""

    def coerce(self, raw: np.ndarray) -> np.ndarray:
        matrix = np.array(super().coerce(raw))
        matrix[..., -1] *= np.sign(np.linalg.det(matrix))[..., None]
        return matrix + 0.0


class Idempotent(Square):
    """Projections, of any rank."""

    flat = False
    factorisations = 10
    _NEAR = 1e-2  # from here the iteration converges
    _STEPS = 9  # each doubles the digits, and balls have fewer than 53 * 2**9 bits

    def __init__(self, shape: ShapeLike, *, symmetric: bool = False) -> None:
        super().__init__(shape)
        self.symmetric = symmetric

    def coerce(self, raw: np.ndarray) -> np.ndarray:
        fits = not self.symmetric or np.array_equal(raw, raw.mT)
        if fits and np.abs(raw).max() < 8 and np.allclose(raw @ raw, raw, 0, ROUNDING):
            return raw
        near = (raw + raw.mT) / 2 if self.symmetric else raw
        if np.abs(near).max() < 8 and np.allclose(near @ near, near, 0, self._NEAR):
            near = self.refined(near)  # a small move from a member must stay small
            return (near + near.mT) / 2 if self.symmetric else near
        basis = np.linalg.qr(raw)[0]
        kept = np.diagonal(raw, 0, -2, -1) > 0
        inner = kept[..., None] * np.eye(self.shape[-1])
        if not self.symmetric:
            inner = inner + np.tanh(raw) * (kept[..., :, None] & ~kept[..., None, :])
        matrix = basis @ inner @ basis.mT
        return (matrix + matrix.mT) / 2 if self.symmetric else matrix

    def refined(self, balls: np.ndarray) -> np.ndarray:
        """By McWeeny's iteration."""
        for _ in range(self._STEPS):
            square = balls @ balls
            # Two balls are unequal only if they do not overlap.
            converged = not (square != balls).any()
            balls = 3 * square - 2 * square @ balls
            if converged:
                break
        return balls


class Transposed(Domain):
    """The transposes of another domain's members."""

    def __init__(self, of: Domain) -> None:
        self.shape, self.of = (*of.shape[:-2], of.shape[-1], of.shape[-2]), of
        self.flat, self.continuous = of.flat, of.continuous
        self.factorisations = of.factorisations

    def at(self, sizes: Sizes) -> Self:
        return type(self)(self.of.at(sizes))

    @property
    def exists(self) -> bool:
        return self.of.exists

    def draw(self, rng: Generator) -> np.ndarray:
        return self.of.draw(rng).mT

    def coerce(self, raw: np.ndarray) -> np.ndarray:
        return self.of.coerce(raw.mT).mT

    def refined(self, balls: np.ndarray) -> np.ndarray:
        return self.of.refined(balls.mT).mT

    def tangent(self, change: np.ndarray) -> np.ndarray:
        return self.of.tangent(change.swapaxes(-1, -2)).swapaxes(-1, -2)

    def on_edge(self, value: np.ndarray) -> bool:
        return self.of.on_edge(value.mT)

    def room(self, value: np.ndarray) -> float:
        return self.of.room(value.mT)
