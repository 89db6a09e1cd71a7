"""Domains: the sets that inputs are drawn from."""

from verify.domains.base import Domain, leeway
from verify.domains.discrete import Binary, Labels, OneHot, Permutations, Spins
from verify.domains.entries import ClosedInterval, Complex, Interval, NonZero, Positive, Real
from verify.domains.matrices import (
    BoundedSymmetric,
    FullRank,
    Idempotent,
    IndependentColumns,
    Invertible,
    Orthonormal,
    PositiveDefinite,
    Rotation,
    Semidefinite,
    Skew,
    Symmetric,
    Transposed,
    Triangular,
)
from verify.domains.vectors import ClosedSimplex, Directions, Simplex, Summing, Unit

__all__ = [
    "Binary",
    "BoundedSymmetric",
    "ClosedInterval",
    "ClosedSimplex",
    "Complex",
    "Directions",
    "Domain",
    "FullRank",
    "Idempotent",
    "IndependentColumns",
    "Interval",
    "Invertible",
    "Labels",
    "NonZero",
    "OneHot",
    "Orthonormal",
    "Permutations",
    "Positive",
    "PositiveDefinite",
    "Real",
    "Rotation",
    "Semidefinite",
    "Simplex",
    "Skew",
    "Spins",
    "Summing",
    "Symmetric",
    "Transposed",
    "Triangular",
    "Unit",
    "leeway",
]
