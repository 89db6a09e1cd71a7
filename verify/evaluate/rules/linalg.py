"""Matrix factorisations and triangular systems."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
import scipy.linalg

from verify.evaluate import factorise, stacks
from verify.evaluate.balls import conjugate, each
from verify.evaluate.rules.table import Kind, rule


def _each_matrix(function: Callable[..., Any], *arrays: np.ndarray) -> list[np.ndarray]:
    """Map a function that returns several arrays over the leading axes."""
    if arrays[0].ndim == 2:
        return list(function(*arrays))
    results = [_each_matrix(function, *matrices) for matrices in zip(*arrays, strict=True)]
    return [np.stack(parts) for parts in zip(*results, strict=True)]


def _or_nan(function: Callable[..., Any], a: np.ndarray) -> list[np.ndarray]:
    """XLA answers a matrix that it cannot factorise with NaN, where SciPy raises."""
    if np.isfinite(a).all():
        return list(function(a))
    return [part * np.nan for part in function(np.ones_like(a))]


def _conjugate(a: np.ndarray) -> np.ndarray:
    return each(conjugate, a) if a.dtype == object else a.conj()


@rule("lu")
def lu(a: np.ndarray) -> list[np.ndarray]:
    def one(matrix: np.ndarray) -> tuple[np.ndarray, ...]:
        if matrix.dtype == object:
            factors, pivots = factorise.eliminate(matrix)
        else:
            factors, pivots, _ = scipy.linalg.get_lapack_funcs("getrf", (matrix,))(matrix)
        return factors, pivots, factorise.permutation(pivots, len(matrix))

    return stacks.eliminate(a) if stacks.is_long(a) else _each_matrix(one, a)


@rule("lu_pivots_to_permutation", kind=Kind.MOVES)
def pivots_to_permutation(pivots: np.ndarray, *, permutation_size: int) -> np.ndarray:
    return np.apply_along_axis(factorise.permutation, -1, pivots, permutation_size)


@rule("triangular_solve")
def triangular_solve(
    a: np.ndarray,
    b: np.ndarray,
    *,
    left_side: bool,
    lower: bool,
    transpose_a: bool,
    conjugate_a: bool,
    unit_diagonal: bool,
) -> np.ndarray:
    a = _conjugate(a) if conjugate_a else a
    # x a = b is the transpose of a system with a on the left.
    if transpose_a == left_side:
        a, lower = a.mT, not lower

    def one(matrix: np.ndarray, columns: np.ndarray) -> list[np.ndarray]:
        if matrix.dtype == object:
            return [factorise.substitute(matrix, columns, lower=lower, unit_diagonal=unit_diagonal)]
        solve = scipy.linalg.get_blas_funcs("trsm", (matrix, columns))
        return [solve(1.0, matrix, columns, lower=lower, diag=unit_diagonal)]

    columns = b if left_side else b.mT
    if stacks.is_long(a):
        x = stacks.substitute(a, columns, lower=lower, unit_diagonal=unit_diagonal)
    else:
        (x,) = _each_matrix(one, a, columns)
    return x if left_side else x.mT


@rule("cholesky")
def cholesky(a: np.ndarray) -> np.ndarray:
    def one(matrix: np.ndarray) -> list[np.ndarray]:
        if matrix.dtype == object:
            return [factorise.cholesky(matrix)]
        factor, failed = scipy.linalg.get_lapack_funcs("potrf", (matrix,))(matrix, lower=True)
        return [np.full_like(matrix, np.nan) if failed else factor]

    return _each_matrix(one, a)[0]


@rule("eigh", ignores=("sort_eigenvalues", "algorithm"))
def eigh(a: np.ndarray, *, lower: bool) -> list[np.ndarray]:
    def one(matrix: np.ndarray) -> Any:
        if matrix.dtype == object:
            given = np.tri(len(matrix), dtype=bool)
            return factorise.eigh(np.where(given if lower else given.T, matrix, matrix.T))
        return _or_nan(lambda m: np.linalg.eigh(m, "L" if lower else "U")[::-1], matrix)

    return _each_matrix(one, a)


@rule("svd", ignores=("algorithm",))
def svd(a: np.ndarray, *, full_matrices: bool, compute_uv: bool) -> list[np.ndarray]:
    def one(matrix: np.ndarray) -> Any:
        if matrix.dtype == object:
            return factorise.svd(matrix, full_matrices)
        left, values, right = _or_nan(lambda m: scipy.linalg.svd(m, full_matrices), matrix)
        return values, left, right

    return _each_matrix(one, a)[: 3 if compute_uv else 1]


@rule("qr", ignores=("use_magma", "pivoting"), accepts=lambda given: not given.get("pivoting"))
def qr(a: np.ndarray, *, full_matrices: bool) -> list[np.ndarray]:
    def one(matrix: np.ndarray) -> Any:
        if matrix.dtype == object:
            return factorise.qr(matrix, full_matrices)
        mode = "full" if full_matrices else "economic"
        return scipy.linalg.qr(matrix, mode=mode, check_finite=False)

    return _each_matrix(one, a)
