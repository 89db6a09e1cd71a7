"""Ask a refuted claim for its values at points of our choosing, within a budget."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from verify.claim import Point
from verify.domains import Domain
from verify.engine.findings import Outcome
from verify.engine.instance import Instance
from verify.engine.limits import LARGE_ENTRIES
from verify.engine.points import ORDINARY, Style, draw_direction, nearby
from verify.engine.reading import read
from verify.engine.screen import shaken
from verify.engine.search import Search
from verify.engine.shrink import Failure
from verify.errors import InvalidClaim
from verify.evaluate.arithmetic import Floats
from verify.evaluate.balls import to_floats
from verify.evaluate.derivatives import DerivativeSide
from verify.evaluate.functions import UsersError
from verify.evaluate.notices import Endless, Unconverged
from verify.evaluate.sides import Side, unflatten
from verify.shapes import Sizes

# We ask at sizes and points that the search never reached, where the user's code may well fail.
TROUBLE = (InvalidClaim, UsersError, Unconverged, Endless)
_NOISE_MARGIN = 100
_AFFORDED_SAMPLES = 120
_LARGE_WORK = 5e5  # with large arrays, most of the time goes on comparisons that no meter sees


class Spent(Exception):
    """The budget of work is used up."""


@dataclass(frozen=True, eq=False)
class Sample:
    """Both sides at one point, in the shape of the result."""

    instance: Instance
    point: Point
    expected: np.ndarray
    claimed: np.ndarray
    slack: np.ndarray  # what rounding can explain, in each entry
    known: np.ndarray  # the entries that count

    @cached_property
    def gap(self) -> np.ndarray:
        return np.where(self.known, self.expected - self.claimed, 0)

    @cached_property
    def differs(self) -> np.ndarray:
        return np.asarray(self.known & (np.abs(self.gap) > self.slack))

    @cached_property
    def plainly_differs(self) -> np.ndarray:
        """Where the gap is so far above rounding that an explanation of it is put to a test."""
        return np.asarray(self.known & (np.abs(self.gap) > 30 * self.slack))

    @cached_property
    def agrees_on_something(self) -> np.ndarray:
        """Where the sides agree on a value other than zero."""
        return np.asarray(self.known & ~self.differs & (np.abs(self.expected) > 1e4 * self.slack))

    @property
    def wrong(self) -> bool:
        return bool(self.differs.any())

    @property
    def tells(self) -> bool:
        return bool(self.plainly_differs.any())

    def fits(self, one: np.ndarray | None, other: np.ndarray | None, stretch: Any = 1) -> bool:
        """Whether two arrays are equal, far more nearly than the sides are."""
        if one is None or other is None or not np.shape(one) == np.shape(other) == self.gap.shape:
            return False
        error = np.abs(one - other)
        allowed = np.fmax(np.abs(stretch), 1) * self.slack + 1e-11 * np.abs(self.gap).max(initial=0)
        return bool((error <= allowed)[self.known].all())

    def within(self, entries: np.ndarray) -> Sample:
        return replace(self, known=np.asarray(self.known & entries))


class Probe:
    def __init__(self, search: Search, failure: Failure) -> None:
        self.claim, self.failure, self._search = search.claim, failure, search
        self.rng = failure.instance.rng(11)
        self.paths: list[str] | None = None  # the arrays of the result to look at; None for all
        self.local = self.claim.around_examples
        self.trusts_autodiff = _autodiff_is_right(failure)
        self._start, self._overhead = search.meter.work, 0.0
        self._samples, self._sampling = 0, 0.0  # how many were taken, and their work

    def instance(self, sizes: Sizes) -> Instance | None:
        """The claim at these sizes, if its sides can be evaluated there."""
        self._spend(0)
        if not self.claim.exists_at(sizes):
            return None
        try:
            instance = self._search.instance(sizes)
            _ = instance.same_shape
        except TROUBLE:
            return None
        return instance

    def styles(self, instance: Instance) -> tuple[Style, ...]:
        return self._search.judge.styles(instance)

    def draw(self, instance: Instance, style: Style = ORDINARY) -> Point:
        if self.local:
            direction = draw_direction(instance.domains, self.rng)
            return nearby(instance.domains, self.failure.point, direction, 0.05 * self.rng.random())
        for _ in range(20):
            point = instance.draw(style, self.rng)
            if self.allows(instance, point):
                break
        return point

    def varied(self, instance: Instance, count: int) -> Iterator[Point]:
        """Points of every style that the search uses: ties, zeros and extreme scales included."""
        styles = self.styles(instance)
        for i in np.resize(self.rng.permutation(len(styles)), count):
            yield self.draw(instance, styles[i])

    def redrawn(self, instance: Instance, point: Point, position: int) -> Point:
        return with_input(point, position, self.draw(instance)[position])

    def allows(self, instance: Instance, point: Point) -> bool:
        try:
            return instance.allows(point)
        except TROUBLE:
            return False

    def outcome(self, instance: Instance, point: Point) -> Outcome:
        """The judge's own finding, which no kink or overflow misleads."""
        self._spend(200)
        try:
            return self._search.recheck(instance, point).outcome
        except TROUBLE:
            return Outcome.UNDECIDED

    def right_at(self, points: Iterator[tuple[Instance, Point]], fewest: int) -> bool:
        agreed = 0
        for instance, point in points:
            outcome = self.outcome(instance, point)
            if outcome is Outcome.DIFFERS:
                return False
            agreed += outcome is Outcome.AGREES
        return agreed >= fewest

    def run(
        self, instance: Instance, side: Side, point: Point, arithmetic: Floats | None = None
    ) -> np.ndarray | None:
        """One side in floats, and in the shape that it has itself."""
        self._spend(100)
        arithmetic = arithmetic or Floats(instance.meter)
        try:
            if side is instance.expected and self._needs_quotients(instance):
                return self._view(instance, side, self._quotients(instance, point)[0])
            with arithmetic.active():
                flat = side.value(point, arithmetic)
        except TROUBLE:
            return None
        assert flat is not None
        flat = side.along_domain(flat) if isinstance(side, DerivativeSide) else flat
        return self._view(instance, side, flat)

    def sample(self, instance: Instance, point: Point) -> Sample | None:
        self._spend(300)
        if not (instance.same_shape and self.allows(instance, point)):
            return None
        before = instance.meter.work
        try:
            flats = self._measured(instance, point)
        except TROUBLE:
            return None
        self._samples += 1
        self._sampling += instance.meter.work - before
        expected, claimed, slack = (self._view(instance, instance.expected, f) for f in flats)
        known = np.asarray(np.isfinite(expected - claimed) & np.isfinite(slack))
        return Sample(instance, point, expected, claimed, slack, known)

    def _measured(self, instance: Instance, point: Point) -> tuple[np.ndarray, ...]:
        sides, noise = [instance.claimed], np.zeros(())
        claimed = instance.floats(instance.claimed, point)[0]
        if self._needs_quotients(instance):
            expected, noise = self._quotients(instance, point)
        else:
            sides.append(instance.expected)
            expected = instance.floats(instance.expected, point)[0]  # type: ignore[assignment]
        assert claimed is not None
        gap, size = np.abs(expected - claimed), np.fmax(np.abs(expected), np.abs(claimed))
        largest = size[np.isfinite(size)].max(initial=0)
        floor = 1e-12 * size + 2e-15 * largest + 1e-290
        # One disturbed run may happen to round as the plain one did, so a faint gap gets more.
        for salt in (1, 2, 3, 4):
            suspect = gap > floor + _NOISE_MARGIN * noise
            if not (suspect & ((salt == 1) | (gap < 1e-6 * max(largest, 1)))).any():
                break
            for side in sides:
                value, plain = instance.floats(side, point)
                change = np.abs(shaken(instance, side, point, plain, salt) - value)
                noise = np.maximum(noise, change)
        return expected, claimed, floor + _NOISE_MARGIN * noise

    def _needs_quotients(self, instance: Instance) -> bool:
        side = instance.expected
        return isinstance(side, DerivativeSide) and not (self.trusts_autodiff and side.fast)

    def _quotients(self, instance: Instance, point: Point) -> tuple[np.ndarray, np.ndarray]:
        every = np.arange(sum(block.size for block in instance.expected.blocks))
        if len(every) > 512:
            return np.full(len(every), np.nan), np.zeros(len(every))
        found = read(instance, instance.expected, point, every, 0)
        error = np.array([float(ball.rad()) for ball in found.values])
        return to_floats(found.values), (error + np.abs(to_floats(found.spread))) / 10

    def _view(self, instance: Instance, side: Side, flat: np.ndarray) -> np.ndarray:
        blocks = instance.expected.blocks
        own = side.blocks if len(side.blocks) == len(blocks) else blocks
        parts = [
            part
            for block, part in zip(blocks, unflatten(flat, own), strict=True)
            if self.paths is None or block.path in self.paths
        ]
        if len(parts) == 1:
            return parts[0]
        return np.concatenate([np.zeros(0), *(part.ravel() for part in parts)])

    def _spend(self, overhead: float) -> None:
        """A claim that is dear to evaluate gets more, as it does from a search that passes."""
        self._overhead += overhead
        budget, each = self._search.judge.budget, self._sampling / max(self._samples, 1)
        allowed = min(max(_AFFORDED_SAMPLES * each, budget / 4), 1.5 * budget)
        if self.failure.instance.entries > LARGE_ENTRIES and not self.local:
            allowed = min(allowed, _LARGE_WORK)
        if self._search.meter.work - self._start + self._overhead > allowed:
            raise Spent


def _autodiff_is_right(failure: Failure) -> bool:
    """Not if someone attached a rule to f, or if the judge settled on other values than it gave."""
    side, settled = failure.instance.expected, failure.finding.evidence
    if not isinstance(side, DerivativeSide):
        return True
    if side.plain and side.plain.has_own_rule:
        return False
    if failure.finding.cause != "value":
        return True
    values = failure.instance.floats(side, failure.point)[0]
    if values is None:
        return False
    truth = to_floats(settled.expected.values)
    return bool(np.allclose(values[settled.entries], truth, 1e-4, 1e-9, equal_nan=True))


def with_input(point: Point, position: int, value: Any) -> Point:
    return (*point[:position], np.asarray(value), *point[position + 1 :])


def member(domain: Domain, value: np.ndarray) -> np.ndarray | None:
    """The value as the domain holds it, or None if it lies outside."""
    value = np.asarray(value)
    if not np.isfinite(value).all() or not domain.contains(value):
        return None
    return np.asarray(domain.coerce(value + 0), domain.dtype)


def placed(value: np.ndarray, axes: Sequence[int | None], rank: int) -> np.ndarray:
    """An input with its axes moved to these axes of the result. None stands for a length of 1."""
    kept = [axis for axis in axes if axis is not None]
    value = value.reshape(
        [n for n, axis in zip(value.shape, axes, strict=True) if axis is not None]
    )
    shape = [value.shape[kept.index(axis)] if axis in kept else 1 for axis in range(rank)]
    return value.transpose(np.argsort(kept).astype(int)).reshape(shape)
