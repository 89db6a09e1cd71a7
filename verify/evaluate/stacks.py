"""Linear algebra on many small float matrices at once, as an integrand has at its nodes."""

from __future__ import annotations

import math

import numpy as np

_FEWEST = 16  # matrices for each of their rows, below which a loop over LAPACK calls is as quick


def is_long(stack: np.ndarray) -> bool:
    return stack.dtype != object and math.prod(stack.shape[:-2]) >= _FEWEST * stack.shape[-2] > 0


def eliminate(stack: np.ndarray) -> list[np.ndarray]:
    """LU with row pivoting: both factors, the row swapped in at each step, and the rows' order."""
    *batch, height, width = stack.shape
    a = stack.reshape(-1, height, width).copy()
    every, pivots = np.arange(len(a)), np.empty((len(a), min(height, width)), np.int32)
    order = np.tile(np.arange(height), (len(a), 1))
    for k in range(pivots.shape[1]):
        pivots[:, k] = best = k + np.abs(a[:, k:, k]).argmax(1)
        for rows in (a, order):
            rows[every, k], rows[every, best] = rows[every, best], rows[every, k]
        a[:, k + 1 :, k] /= np.where(a[:, k, k] == 0, 1, a[:, k, k])[:, None]
        a[:, k + 1 :, k + 1 :] -= a[:, k + 1 :, k, None] * a[:, None, k, k + 1 :]
    return [a.reshape(stack.shape), pivots.reshape(*batch, -1), order.reshape(*batch, -1)]


def substitute(a: np.ndarray, b: np.ndarray, *, lower: bool, unit_diagonal: bool) -> np.ndarray:
    """Solve a x = b for triangular matrices a."""
    x, size = b.astype(np.result_type(a, b)), a.shape[-1]
    for i in range(size) if lower else reversed(range(size)):
        known = slice(0, i) if lower else slice(i + 1, size)
        x[..., i, :] -= (a[..., i, known, None] * x[..., known, :]).sum(-2)
        if not unit_diagonal:
            x[..., i, :] /= a[..., i, i, None]
    return x
