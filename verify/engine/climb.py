"""Follow the gradient of a bound's gap toward a violation, which may fill only a small region.

Gradients are difference quotients in floats, so every domain and untraced code can be climbed.
A climb only proposes points: the judge settles them.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto

import numpy as np

from verify.claim import Order, Point
from verify.domains import Domain, Interval, Positive, PositiveDefinite, Simplex
from verify.engine.instance import Instance
from verify.evaluate.arithmetic import Floats
from verify.evaluate.notices import Endless, Unconverged

VISIBLE = 1e-9  # a relative gap that is worth settling
_MOST_UNKNOWNS = 40  # past this, a climb keeps to as many random directions
_MOST_STEPS = 30
_QUOTIENT_STEP = 1e-6
_LONGEST_STEP = 2.0
_HALVINGS = 12
_DOUBLINGS = 5
_LEAST_GAIN = 1e-4  # of the height, for a step to count as progress
_SIDESTEPS = (0.5, 0.03)
_LARGEST_ENTRY = 1e6  # beyond it lie masks, which their author means as infinity
_DIRECTIONS_STREAM = 21
_OWN_WORK = 400  # of moving a point, beside that of the two sides
_FACTORISING_WORK = 200  # of each factorisation that keeps a small matrix in its domain


class Measure(Enum):
    """What is climbed. Each has false summits that the other lacks, so starts take turns."""

    RELATIVE = auto()  # level where the signs differ, and tends to 0 as a shared term grows
    ABSOLUTE = auto()  # tends to 0 as both sides shrink


@dataclass(frozen=True)
class Foothold:
    coordinates: np.ndarray
    point: Point
    height: float  # above 0 where the bound fails, and -inf where there is no value
    relative: float  # the largest (lower - upper) / (|lower| + |upper|) of any entry


def relative_gap(lower: np.ndarray, upper: np.ndarray) -> float:
    """The largest over the entries, from -1 to 1. Entries that are 0 on both sides say nothing."""
    gaps = (lower - upper) / (np.abs(lower) + np.abs(upper))
    return float(gaps[np.isfinite(gaps)].max(initial=-math.inf))


class Climb:
    """One quasi-Newton ascent. `reach` bounds each coordinate, which is a logarithm of scale."""

    def __init__(self, instance: Instance, start: Point, measure: Measure, reach: float) -> None:
        self._instance, self._start, self._measure, self._reach = instance, start, measure, reach
        self._lengths = [_unknowns(domain) for domain in instance.domains]
        self._work = _OWN_WORK + _FACTORISING_WORK * sum(d.factorisations for d in instance.domains)
        unknowns = sum(self._lengths)
        self._size = min(unknowns, _MOST_UNKNOWNS)
        self._directions = None
        if unknowns > self._size:
            rng = instance.rng(_DIRECTIONS_STREAM, int(instance.meter.work))
            self._directions = rng.standard_normal((unknowns, self._size)) / math.sqrt(self._size)

    def footholds(self) -> Iterator[Foothold]:
        """The start, and then ever higher points inside the domains and `where`."""
        here = self._at(np.zeros(self._size))
        if here.height == -math.inf:
            return
        if self._measure is Measure.RELATIVE and here.relative < VISIBLE - 1:
            self._measure = Measure.ABSOLUTE
            here = self._at(here.coordinates)
        yield here
        slope, curvature, stalls = self._slope(here), None, 0
        for _ in range(_MOST_STEPS):
            there = self._along(here, slope, curvature)
            if there is None or self._stalls(here, there):
                stalls += 1
                there, curvature = self._sidestep(there or here), None
                if stalls > 2 or self._stalls(here, there):
                    yield there
                    return
            yield there
            before, slope = slope, self._slope(there)
            curvature = _updated(curvature, there.coordinates - here.coordinates, before - slope)
            here = there

    def _stalls(self, here: Foothold, there: Foothold) -> bool:
        return there.height - here.height <= _LEAST_GAIN * abs(here.height)

    def _along(
        self, here: Foothold, slope: np.ndarray, curvature: np.ndarray | None
    ) -> Foothold | None:
        step = slope if curvature is None else curvature @ slope
        length = float(np.linalg.norm(step))
        if not 0 < length < math.inf:
            return None
        step = step / length * (0.5 if curvature is None else min(length, _LONGEST_STEP))
        for halving in range(_HALVINGS):
            best = self._at(here.coordinates + step)
            if best.height > here.height:
                for doubling in range(0 if halving else _DOUBLINGS):
                    further = self._at(here.coordinates + 2 ** (doubling + 1) * step)
                    if further.height <= best.height:
                        break
                    best = further
                return best
            step = step / 2
        return None

    def _sidestep(self, here: Foothold) -> Foothold:
        """Move one coordinate at a time, to slide along a kink or the edge of `where`."""
        for unit in np.eye(self._size):
            for length in (sign * size for size in _SIDESTEPS for sign in (1, -1)):
                there = self._at(here.coordinates + length * unit)
                if there.height > here.height:
                    here = there
                    break
        return here

    def _slope(self, here: Foothold) -> np.ndarray:
        slope = np.zeros(self._size)
        for i, unit in enumerate(np.eye(self._size)):
            for step in (_QUOTIENT_STEP, -_QUOTIENT_STEP):
                rise = self._at(here.coordinates + step * unit).height - here.height
                if math.isfinite(rise):
                    slope[i] = rise / step
                    break
        return slope

    def _at(self, coordinates: np.ndarray) -> Foothold:
        instance = self._instance
        instance.meter.work += self._work
        coordinates = np.clip(coordinates, -self._reach, self._reach)
        point = self._point(coordinates)
        nowhere = Foothold(coordinates, point, -math.inf, -math.inf)
        if any(np.abs(x).max(initial=0) > _LARGEST_ENTRY for x in point if x.dtype.kind in "fc"):
            return nowhere
        if not instance.allows(point):
            return nowhere
        run = Floats(instance.meter)
        try:
            with run.active():
                lower, upper = (side.value(point, run) for side in instance.written_sides)
        except (Endless, Unconverged):
            return nowhere
        assert lower is not None
        assert upper is not None
        if instance.claim.order is Order.AT_LEAST:
            lower, upper = upper, lower
        height = relative = relative_gap(lower.real, upper.real)
        if self._measure is Measure.ABSOLUTE:
            gaps = (lower - upper).real
            height = float(gaps[np.isfinite(gaps) & (gaps != 0)].max(initial=-math.inf))
        return Foothold(coordinates, point, height, relative)

    def _point(self, coordinates: np.ndarray) -> Point:
        changes = coordinates if self._directions is None else self._directions @ coordinates
        point, first = [], 0
        for domain, value, length in zip(
            self._instance.domains, self._start, self._lengths, strict=True
        ):
            change = changes[first : first + length]
            first += length
            if change.any():
                value = np.asarray(domain.coerce(np.asarray(_moved(domain, value, change))))
            point.append(value)
        return tuple(point)


def _unknowns(domain: Domain) -> int:
    if not domain.continuous:
        return 0
    return math.prod(domain.shape) * (2 if domain.dtype is np.complex128 else 1)


def _moved(domain: Domain, value: np.ndarray, change: np.ndarray) -> np.ndarray:
    """A change of a member that can come near the edge of its domain, and cannot cross it."""
    if domain.dtype is np.complex128:
        steps = np.sinh(change[::2]) + 1j * np.sinh(change[1::2])
        return value + (np.abs(value).max() or 1) * steps.reshape(value.shape)
    change = change.reshape(value.shape)
    if isinstance(domain, Positive | Simplex):
        return value * np.exp(change)
    if isinstance(domain, PositiveDefinite):
        factor = np.tril(change, -1) + np.exp(change / 2) * np.eye(value.shape[-1])
        return factor @ value @ factor.mT
    if isinstance(domain, Interval):
        below, above = value - domain.low, domain.high - value
        if np.isfinite(below + above).all():
            weight = below * np.exp(change)
            return domain.low + (below + above) * weight / (weight + above)
        if np.isfinite(below).all():
            return domain.low + below * np.exp(change)
        if np.isfinite(above).all():
            return domain.high - above * np.exp(-change)
    return value + (np.abs(value).max() or 1) * np.sinh(change)


def _updated(curvature: np.ndarray | None, step: np.ndarray, drop: np.ndarray) -> np.ndarray | None:
    """The BFGS estimate of the inverse Hessian, after a step over which the slope dropped."""
    bend = float(step @ drop)
    if not 0 < bend < math.inf:
        return None
    identity = np.eye(len(step))
    if curvature is None:
        curvature = identity * bend / (drop @ drop)
    shear = identity - np.outer(step, drop) / bend
    return shear @ curvature @ shear.T + np.outer(step, step) / bend
