"""Matrix factorisations in balls.

Signs and orderings are LAPACK's: each one starts from, or is guided by, the float result.
"""

from __future__ import annotations

import math

import numpy as np
import scipy.linalg
from flint import acb, arb, ctx

from verify.evaluate.balls import (
    Ball,
    conjugate,
    divide,
    each,
    has_zero,
    to_balls,
    to_floats,
)
from verify.evaluate.notices import NoExactRule, Notice, notice

_JACOBI_SWEEPS = 40


def eliminate(a: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """LU with row pivoting: both factors in one matrix, and the row swapped in at each step."""
    a = a.copy()
    pivots = np.arange(min(a.shape))
    for k in range(len(pivots)):
        sizes = [arb(0) if has_zero(entry) else abs(entry).mid() for entry in a[k:, k]]
        pivots[k] = k + max(range(len(sizes)), key=sizes.__getitem__)
        a[[k, pivots[k]]] = a[[pivots[k], k]]
        if not (a[k, k].is_finite() and has_zero(a[k, k])):
            a[k + 1 :, k] = a[k + 1 :, k] / a[k, k]
            a[k + 1 :, k + 1 :] -= np.outer(a[k + 1 :, k], a[k, k + 1 :])
    return a, pivots


def substitute(a: np.ndarray, b: np.ndarray, *, lower: bool, unit_diagonal: bool) -> np.ndarray:
    """Solve a x = b for a triangular a, in floats or in balls."""
    x = b.copy()
    for i in range(len(a)) if lower else reversed(range(len(a))):
        known = slice(0, i) if lower else slice(i + 1, len(a))
        if known.start < known.stop:
            x[i] = x[i] - a[i, known] @ x[known]
        if not unit_diagonal:
            x[i] = each(divide, x[i], a[i, i : i + 1]) if a.dtype == object else x[i] / a[i, i]
    return x


def solve(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    factors, pivots = eliminate(a)
    b = b[permutation(pivots, len(a))]
    b = substitute(factors, b, lower=True, unit_diagonal=True)
    return substitute(factors, b, lower=False, unit_diagonal=False)


def permutation(pivots: np.ndarray, size: int) -> np.ndarray:
    order = list(range(size))
    for row, other in enumerate(pivots):
        order[row], order[other] = order[other], order[row]
    return np.array(order)


def cholesky(a: np.ndarray) -> np.ndarray:
    zero = type(a[0, 0])(0)
    factor = np.full(a.shape, zero)
    for j in range(len(a)):
        column = a[j:, j] - factor[j:, :j] @ each(conjugate, factor[j, :j])
        if not column[0].real > 0:
            notice(Notice.OUTSIDE if column[0].real < 0 else Notice.VAGUE)
            return np.where(np.tri(len(a), dtype=bool), zero * math.nan, factor)
        factor[j:, j] = column / column[0].real.sqrt()
    return factor


def eigh(a: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Eigenvectors and ascending eigenvalues of a symmetric matrix."""
    return _diagonalise(a, np.linalg.eigh(_guide(a))[1], descending=False)


def svd(a: np.ndarray, full: bool) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    left, _, right = scipy.linalg.svd(_guide(a), full_matrices=full)
    tall = len(a) >= a.shape[1]
    a, left, right = (a, left, right.T) if tall else (a.T, right.T, left)
    right, _ = _diagonalise(a.T @ a, right, descending=True)
    images = a @ right
    values = np.array([_norm(column) for column in images.T])
    left = _orthonormal(images, left)
    return (values, left, right.T) if tall else (values, right, left.T)


def qr(a: np.ndarray, full: bool) -> tuple[np.ndarray, np.ndarray]:
    q = _orthonormal(a, scipy.linalg.qr(_guide(a), mode="full" if full else "economic")[0])
    r = q.T @ a
    return q, np.where(np.tri(len(r), r.shape[1], -1, dtype=bool), arb(0), r)


def _guide(a: np.ndarray) -> np.ndarray:
    floats = to_floats(a)
    if isinstance(a.flat[0], acb) or not np.isfinite(floats).all():
        raise NoExactRule("a spectral factorisation of a complex or non-finite matrix")
    return floats


def _norm(vector: np.ndarray) -> Ball:
    return (vector @ vector).nonnegative_part().sqrt()


def _orthonormal(columns: np.ndarray, guide: np.ndarray) -> np.ndarray:
    """Gram-Schmidt, with the guide's signs, and its columns where these run out."""
    basis = to_balls(guide)
    for j in range(basis.shape[1]):
        done, hint = basis[:, :j], basis[:, j]
        for candidate in (*columns.T[j : j + 1], hint):
            rest = candidate - done @ (done.T @ candidate) if j else candidate
            if not has_zero(rest @ rest):
                break
        basis[:, j] = rest / (-_norm(rest) if rest @ hint < 0 else _norm(rest))
    return basis


def _diagonalise(
    a: np.ndarray, guide: np.ndarray, descending: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Polish approximate eigenvectors by Jacobi rotations.

    The rotations work on midpoints, so the radii added at the end are estimates. The judge
    repeats every refutation at a second precision.
    """
    vectors = _orthonormal(to_balls(guide), guide)
    rotated = vectors.T @ a @ vectors
    blur: Ball = sum(entry.rad() for entry in rotated.flat)
    rotated, vectors = each(arb.mid, rotated), each(arb.mid, vectors)
    tiny = (sum(abs(entry) for entry in rotated.flat) * arb(2) ** (8 - ctx.prec)).mid()
    for _ in range(_JACOBI_SWEEPS):
        pairs = [(p, q) for q in range(len(a)) for p in range(q) if abs(rotated[p, q]) > tiny]
        if not pairs:
            break
        blur += tiny
        for p, q in pairs:
            _rotate(rotated, vectors, p, q)
    else:
        raise NoExactRule("an eigenvalue iteration that did not converge")
    error = arb(0, (64 * blur).upper())
    order = sorted(range(len(a)), key=lambda i: rotated[i, i], reverse=descending)
    values = rotated.diagonal()[order] + error
    if any(has_zero(gap) for gap in np.diff(values)):
        notice(Notice.TIE)
    if not error.is_zero():
        vectors = vectors + arb(0, arb(2) ** (16 - ctx.prec))
    return vectors[:, order], values


def _rotate(a: np.ndarray, vectors: np.ndarray, p: int, q: int) -> None:
    gap = (a[q, q] - a[p, p]).mid()
    angle = arb.pi() / 4 if gap.is_zero() else (2 * a[p, q] / gap).mid().atan() / 2
    sin, cos = angle.sin_cos()
    turn = np.array([[cos, sin], [-sin, cos]])
    a[:, [p, q]] = each(arb.mid, a[:, [p, q]] @ turn)
    a[[p, q]] = each(arb.mid, turn.T @ a[[p, q]])
    vectors[:, [p, q]] = each(arb.mid, vectors[:, [p, q]] @ turn)
