"""What the quadrature asks of an integrand, and what it answers.

It works on many integrals at once, called rows: the members of a vmap, or the inner integrals of
a plane. An integrand is exp(log_weight) times a vector of components. Points and rows lie along
the last axis of every array.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Protocol

import numpy as np

EPS = float(np.finfo(np.float64).eps)

# The layers of an integral. SIZE is the integral of the magnitude, which errors are measured
# against. TAIL is the part of ERROR that comes from an end or from an infinite value.
VALUE, SIZE, ERROR, TAIL = range(4)


@dataclass(frozen=True)
class Sample:
    """Values of an integrand, or of integrals, which may be the integrand of another."""

    log_weight: np.ndarray  # (points,)
    layers: np.ndarray  # (1 or 4, components, points); a plain function has only VALUE

    def scaled(self, shift: np.ndarray) -> np.ndarray:
        """The layers times exp(log_weight - shift). Outside the support they are zero."""
        scaled = self.layers * np.exp(self.log_weight - shift)
        scaled[..., self.log_weight == -np.inf] = 0
        return scaled


@dataclass(frozen=True)
class Signs:
    """Functions that show where an integrand needs a break, each shaped (signals, points)."""

    heights: np.ndarray  # logarithms, whose maxima may be modes
    switches: np.ndarray  # whose roots may be kinks or jumps


class Integrand(Protocol):
    thorough: bool  # whether points are cheap enough for a fine scan
    weighted: bool  # whether component 0 is the weight itself

    def signs(self, rows: np.ndarray, x: np.ndarray) -> Signs: ...

    def rough(self, rows: np.ndarray, x: np.ndarray) -> Sample:
        """Values of the right order of magnitude."""

    def exact(self, rows: np.ndarray, x: np.ndarray) -> Sample: ...

    def shaken(self, rows: np.ndarray, x: np.ndarray) -> Sample | None:
        """Values with other rounding errors, unless the layers already tell of those."""

    def exhausted(self) -> bool:
        """Whether it has been evaluated as often as one integral may."""


def sum_by_row(values: np.ndarray, rows: np.ndarray, count: int) -> np.ndarray:
    return reduce_by_row(np.add, values, rows, count, 0.0)


def reduce_by_row(
    operation: np.ufunc, values: np.ndarray, rows: np.ndarray, count: int, empty: float
) -> np.ndarray:
    """Reduce the last axis within each row. `rows` must be sorted."""
    if count == 1:
        return operation.reduce(values, -1, keepdims=True, initial=empty)
    result = np.full((*values.shape[:-1], count), empty)
    if rows.size:
        starts = np.flatnonzero(np.concatenate([[True], rows[1:] != rows[:-1]]))
        result[..., rows[starts]] = operation.reduceat(values, starts, -1)
    return result


def finite_or(values: np.ndarray, other: float) -> np.ndarray:
    return np.where(np.isfinite(values), values, other)
