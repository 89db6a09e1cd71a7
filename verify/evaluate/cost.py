"""What one equation costs, from its shapes alone, so that it is known before anything runs."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import Any

from jax.extend.core import JaxprEqn

ENTRIES_A_UNIT = 400  # entrywise operations in a unit of work
PRODUCTS_A_UNIT = 15_000  # BLAS multiplies and adds much faster
_SMALL_MATRIX = 16  # up to this order, a factorisation costs about what its call does
_SMALL_PRODUCT = 2**16  # up to this many multiplications, BLAS gains nothing
# Multiplications, in those of one product of matrices of the same shape.
_FACTORISATIONS = {"lu": 1, "cholesky": 1, "triangular_solve": 1, "qr": 4}
_FACTORISATIONS |= {"eigh": 10, "svd": 25, "eig": 60, "schur": 60}


def sizes_of(atoms: Iterable[Any]) -> list[int]:
    return [math.prod(getattr(atom.aval, "shape", ())) for atom in atoms]


def operations(equation: JaxprEqn) -> int:
    """Roughly how many scalar operations it takes."""
    return _largest(equation) + _products(equation)


def float_operations(equation: JaxprEqn) -> int:
    """As many entrywise operations as would take the same time in floats."""
    products = _products(equation)
    if products > _SMALL_PRODUCT:
        products = max(_SMALL_PRODUCT, products * ENTRIES_A_UNIT // PRODUCTS_A_UNIT)
    return _largest(equation) + products


def _largest(equation: JaxprEqn) -> int:
    return max(sizes_of((*equation.invars, *equation.outvars)), default=0)


def _products(equation: JaxprEqn) -> int:
    name = equation.primitive.name
    if name == "dot_general":
        return math.isqrt(math.prod(sizes_of((*equation.invars, *equation.outvars))))
    if name in _FACTORISATIONS:
        order = min(getattr(equation.invars[0].aval, "shape", ())[-2:])
        if order > _SMALL_MATRIX:
            return _FACTORISATIONS[name] * order * sizes_of(equation.invars)[-1]
    return 0
