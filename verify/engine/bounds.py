"""The judge of claims that one side is at most the other, entry by entry."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import count

import numpy as np
from flint import acb, arb

from verify.claim import Claim, Order, Point
from verify.engine.climb import VISIBLE, Climb, Measure, relative_gap
from verify.engine.findings import Finding, Outcome
from verify.engine.instance import Instance
from verify.engine.limits import LARGE_ENTRIES
from verify.engine.points import ORDINARY, STYLES, draw_direction, nearby
from verify.engine.reading import Reading
from verify.engine.screen import Screening, screen
from verify.engine.settle import NEAR, Entry, Settlement, Settler
from verify.engine.values import ValueJudge
from verify.errors import InvalidClaim
from verify.evaluate.balls import each, precision, to_floats
from verify.report_data import Counterexample

_CLIMBING_WORK = 4e6  # over all shapes
_SMALLEST_SHAPES = 3  # are climbed, and then a middling one and a large one
_FEW_ENTRIES = 40  # of a shape that is cheap enough to be the large one
_MOST_STARTS = 12  # at one shape
_DRAWS_A_START = 20  # to find one that `where` allows
_FAR, _MODERATE, _GENTLE = 12.0, 5.0, 1.5  # the reach of a climb: traced, untraced, with integrals
_ERROR_MARGIN = 4  # on error bars, as when sides are told apart
_HAIR = 1e-3  # of the gap's change over a tiny step, below which the point is on an edge
_STARTS_STREAM, _EDGE_STREAM = 22, 23


def lower_and_upper(claim: Claim, expected: np.ndarray, claimed: np.ndarray) -> list[np.ndarray]:
    """The side that is claimed to be the smaller, and then the other."""
    return [expected, claimed] if claim.order is Order.AT_MOST else [claimed, expected]


class BoundJudge(ValueJudge):
    """Judges as for an equality, but forgives a gap of the right sign, and climbs at the end."""

    def __init__(self, claim: Claim) -> None:
        super().__init__(claim)
        self._closest: dict[Instance, tuple[float, Point]] = {}  # to failing, short of touching
        self._infinite: str | None = None  # where a side is infinite, to the bound's harm

    def judge(self, instance: Instance, point: Point, *, ordinary: bool = False) -> Finding:
        if not self.claim.on_paper:
            _require_comparable(instance)
        finding = super().judge(instance, point, ordinary=ordinary)
        if finding.outcome is Outcome.UNDEFINED and not self._infinite:
            # A pole says nothing, so the points on either side must be infinite too.
            around = (point, *_neighbours(instance, point))
            if all(self._fails_by_infinity(instance, near) for near in around):
                self._infinite = instance.describe(point)
        return finding

    def doubt(self) -> str | None:
        if self._infinite:
            return (
                f"a side is infinite at and around {self._infinite}, where the bound then fails. "
                "If such points are not meant, narrow the domain."
            )
        return super().doubt()

    def _fails_by_infinity(self, instance: Instance, point: Point) -> bool:
        expected, claimed = (instance.floats(side, point)[0] for side in instance.written_sides)
        assert expected is not None
        assert claimed is not None
        lower, upper = lower_and_upper(self.claim, expected.real, claimed.real)
        return bool((lower - upper == math.inf).any())

    def _warn_of_floats(
        self, instance: Instance, point: Point, seen: Screening, found: Settlement
    ) -> None:
        """The sides of a bound are meant to differ, so a gap in floats is no finding."""

    def screen(self, instance: Instance, point: Point) -> Screening:
        seen = screen(instance, point)
        assert seen.expected is not None
        lower, upper = lower_and_upper(self.claim, seen.expected, seen.claimed)
        gap = relative_gap(lower.real, upper.real)
        if self._closest.get(instance, (-math.inf,))[0] < gap < -VISIBLE:
            self._closest[instance] = gap, point
        # Only a lead that rounding cannot explain is believed.
        clear = (lower.real < upper.real) & (seen.suspicion > 1) & np.isfinite(seen.suspicion)
        clear &= (lower.imag == 0) & (upper.imag == 0)
        return replace(seen, suspicion=np.where(clear, 0, seen.suspicion))

    def settler(self, instance: Instance) -> Settler:
        return _BoundSettler(instance, self._typical)

    def further_points(self, instances: list[Instance]) -> Iterator[tuple[Instance, Point]]:
        yield from super().further_points(instances)
        shapes = shapes_to_climb(instances)
        for instance in shapes:
            limit = instance.meter.work + _CLIMBING_WORK / len(shapes)
            for turn, start in zip(range(_MOST_STARTS), self.starts(instance), strict=False):
                measure = Measure.ABSOLUTE if turn % 3 == 1 else Measure.RELATIVE
                for foothold in Climb(instance, start, measure, self.reach(instance)).footholds():
                    if foothold.relative > VISIBLE:
                        yield instance, foothold.point
                        break  # the search went on, so that was rounding
                    if instance.meter.work > limit:
                        break
                if instance.meter.work > limit:
                    break

    def starts(self, instance: Instance) -> Iterator[Point]:
        """The point that came closest to failing, and then fresh ones without end."""
        if instance in self._closest:
            yield self._closest[instance][1]
        rng, styles = instance.rng(_STARTS_STREAM), self.styles(instance)
        for turn in count():
            style = styles[rng.integers(len(styles))] if turn % 3 == 2 else ORDINARY
            for _ in range(_DRAWS_A_START):
                if instance.allows(point := instance.draw(style, rng)):
                    break
            yield point

    def reach(self, instance: Instance) -> float:
        if self.styles(instance) is not STYLES:
            return _GENTLE
        return _FAR if all(side.fast for side in instance.written_sides) else _MODERATE

    def settled_gap(self, finding: Finding) -> float:
        """The relative gap at a point where the bound fails."""
        found: Settlement = finding.evidence
        sides = (to_floats(reading.values).real for reading in (found.expected, found.claimed))
        return relative_gap(*lower_and_upper(self.claim, *sides))

    def counterexample(self, instance: Instance, point: Point, finding: Finding) -> Counterexample:
        example = super().counterexample(instance, point, finding)
        if finding.cause != "value" or self.claim.on_paper:
            return example
        found: Settlement = finding.evidence
        gap = max(abs(gap).mid() for gap in found.gaps()[found.wrong]).str(3, radius=False)
        relation = "above" if self.claim.order is Order.AT_MOST else "below"
        names = instance.expected.name, instance.claimed.name
        return replace(
            example, remark=f"{names[0]} (expected) is {relation} {names[1]} (claimed) by {gap}."
        )


def shapes_to_climb(instances: list[Instance]) -> list[Instance]:
    """The smallest, where a climb is quickest, and two more for what needs room to fail."""
    movable = (i for i in instances if any(domain.continuous for domain in i.domains))
    ranked = sorted((i for i in movable if i.entries <= LARGE_ENTRIES), key=lambda i: i.entries)
    rest = [i for i in ranked[_SMALLEST_SHAPES:] if i.entries <= _FEW_ENTRIES]
    larger = [rest[len(rest) // 2], rest[-1]] if rest else []
    return list(dict.fromkeys([*ranked[:_SMALLEST_SHAPES], *larger]))


class _BoundSettler(Settler):
    def settle(self, point: Point, entries: np.ndarray) -> Settlement:
        found = super().settle(point, entries)
        if found.outcome is Outcome.DIFFERS and self._let_in_by_rounding(point, found):
            return replace(found, outcome=Outcome.EXCLUDED)
        return found

    def _states(
        self, point: Point, expected: Reading, claimed: Reading, previous: Settlement | None
    ) -> list[Entry]:
        with precision(256):
            expected, claimed = (
                replace(reading, values=each(_real, reading.values))
                if any(isinstance(value, acb) for value in reading.values)
                else reading
                for reading in (expected, claimed)
            )
            states = super()._states(point, expected, claimed, previous)
            lower, upper = lower_and_upper(self._instance.claim, expected.values, claimed.values)
            for i, lead in enumerate(upper - lower):
                doubt = _ERROR_MARGIN * (lead.rad() + expected.spread[i] + claimed.spread[i])
                ahead = lead.is_finite() and lead.mid() > (doubt if states[i] is Entry.OPEN else 0)
                if ahead and states[i] in (Entry.DIFFERENT, Entry.OPEN):
                    states[i] = Entry.SAME
        return states

    def _outcome(self, states: list[Entry]) -> tuple[Outcome, str]:
        outcome, cause = super()._outcome(states)
        # The sides of a bound seldom share a domain, as in log x <= x - 1, and one may be infinite.
        if outcome is Outcome.DIFFERS and cause != "value":
            return (Outcome.UNDECIDED, "") if Entry.OPEN in states else (Outcome.UNDEFINED, cause)
        return outcome, cause

    def _let_in_by_rounding(self, point: Point, found: Settlement) -> bool:
        """`where` runs in floats, so it can admit a point just past an edge that a bound needs."""
        instance = self._instance
        if instance.claim.where is None:
            return False
        around = _neighbours(instance, point)
        if all(map(instance.allows, around)):
            return False
        here = np.abs(to_floats(found.gaps()))
        there = [np.abs(to_floats(self.compare(near, found.entries).gaps())) for near in around]
        return bool((here < _HAIR * np.fmin(*there))[found.wrong].all())


def _neighbours(instance: Instance, point: Point) -> list[Point]:
    direction = draw_direction(instance.domains, instance.rng(_EDGE_STREAM))
    return [nearby(instance.domains, point, direction, step) for step in (NEAR, -NEAR)]


def _real(value: arb | acb) -> arb:
    """Only real numbers have an order, so any other has no value here."""
    if not isinstance(value, acb):
        return value
    return value.real if value.imag.contains(0) else arb("nan")


def _require_comparable(instance: Instance) -> None:
    for side in instance.written_sides:
        if any(block.dtype.kind == "c" for block in side.blocks):
            raise InvalidClaim(
                f"{side.name} returns complex numbers, which have no order. "
                "Take the real part or the absolute value."
            )
    if not instance.same_shape:
        left, right = (
            f"{side.name} returns shape {', '.join(str(block.shape) for block in side.blocks)}"
            for side in instance.written_sides
        )
        raise InvalidClaim(
            f"a bound compares entry by entry, but {left} and {right}. "
            "Broadcast the smaller, as with jnp.full_like, or take the maximum of the larger."
        )
