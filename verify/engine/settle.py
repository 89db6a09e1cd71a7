"""Settle a point that floats could not: trusting values only, and no derivative rule."""

from __future__ import annotations

import math
import sys
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import partial

import numpy as np
from flint import arb

from verify.claim import Point
from verify.engine.findings import Outcome
from verify.engine.instance import Instance
from verify.engine.points import draw_direction, nearby
from verify.engine.reading import (
    LEVELS,
    NOISE_MARGIN,
    Reading,
    read,
    read_quantity,
    roughness,
    steps_for,
)
from verify.evaluate.arithmetic import Floats, has_inexact_literals
from verify.evaluate.balls import Ball, precision, to_floats
from verify.evaluate.derivatives import DerivativeSide
from verify.evaluate.notices import Notice
from verify.evaluate.sides import Side

AGREEMENT = 1e-12  # of the entry: what a constant computed in float64 can be trusted to
LITERAL_MARGIN = 64
NEAR = 2.0**-30
_WHOLE_GAP = 2.0**-10  # on paper, large whole numbers that differ by one must be told apart
_ROUGHLY = 1e-9
_SATURATION = 15  # tanh rounds to 1 from about 19


class Entry(Enum):
    SAME = auto()
    DIFFERENT = auto()
    KINKED = auto()
    NO_EXPECTED = auto()
    NO_CLAIMED = auto()
    NEITHER = auto()
    OPEN = auto()


@dataclass(frozen=True)
class Settlement:
    outcome: Outcome
    entries: np.ndarray
    expected: Reading
    claimed: Reading
    states: list[Entry]
    level: int
    cause: str = ""

    @property
    def exact(self) -> bool:
        return self.expected.exact and self.claimed.exact

    @property
    def wrong(self) -> np.ndarray:
        """Which of the entries speak against the claim."""
        state = {"value": Entry.DIFFERENT, "claimed": Entry.NO_CLAIMED}.get(self.cause)
        return np.array([found is (state or Entry.NO_EXPECTED) for found in self.states])

    def gaps(self) -> np.ndarray:
        with precision(256):
            return self.expected.values - self.claimed.values


class Settler:
    """Settles points of one instance. `typical` is the size of ordinary values, or 0 if unknown."""

    def __init__(self, instance: Instance, typical: float) -> None:
        self._instance, self._typical = instance, typical
        self._sides = (instance.expected, instance.claimed)
        self._derivative = (
            instance.expected if isinstance(instance.expected, DerivativeSide) else None
        )

    def settle(self, point: Point, entries: np.ndarray) -> Settlement:
        found = self.compare(point, entries)
        if outcome := self._by_autodiff(point, found):
            return replace(found, outcome=outcome)
        if found.outcome is not Outcome.DIFFERS:
            return found
        for excuse in (
            self._literals,
            self._second_precision,
            self._kink,
            self._loop,
            self._isolated,
        ):
            if outcome := excuse(point, found):
                return replace(found, outcome=outcome)
        return found

    def compare(self, point: Point, entries: np.ndarray, first: int = 0) -> Settlement:
        """Raise the precision until the sides are told apart or not. No excuse is heard."""
        previous = None
        if self._instance.claim.on_paper and not point and not first:
            first = len(LEVELS) - 1  # there is only this one point, so it gets every digit
        for level in range(first, len(LEVELS)):
            expected, claimed = (
                read(self._instance, s, point, entries, level) for s in self._sides
            )
            states = self._states(point, expected, claimed, previous)
            outcome, cause = self._outcome(states)
            previous = Settlement(outcome, entries, expected, claimed, states, level, cause)
            if outcome is not Outcome.UNDECIDED or (
                level and not (expected.exact or claimed.exact)
            ):
                break
        assert previous is not None
        return previous

    def _outcome(self, states: list[Entry]) -> tuple[Outcome, str]:
        if Entry.KINKED in states:
            return Outcome.KINK, ""
        if self._derivative and {Entry.NO_EXPECTED, Entry.NEITHER} & set(states):
            return Outcome.UNDEFINED, ""
        causes = {
            Entry.DIFFERENT: "value",
            Entry.NO_CLAIMED: "claimed",
            Entry.NO_EXPECTED: "expected",
        }
        for state, cause in causes.items():
            if state in states:
                return Outcome.DIFFERS, cause
        if Entry.OPEN in states:
            return Outcome.UNDECIDED, ""
        return (Outcome.AGREES if Entry.SAME in states else Outcome.UNDEFINED), ""

    def _states(
        self, point: Point, expected: Reading, claimed: Reading, previous: Settlement | None
    ) -> list[Entry]:
        with precision(256):
            both = (*expected.sizes(), *claimed.sizes())
            scale = max(both, default=arb(0))
            scale = scale.max(self._typical)
            unit = scale if scale > 0 else arb(1)
            exact = expected.exact and claimed.exact
            # In code, a gap that no float can show is none: exp(-1e9) in a mask is meant as zero.
            rounded = Notice.ROUNDED in expected.notices | claimed.notices
            strict = exact and self._instance.claim.on_paper and not rounded
            floor = scale * self._distrust(point, expected, claimed)
            floor += 0 if strict else sys.float_info.min
            # A quotient's own error can be the same on both sides, as for x**3 at 0.
            floor += unit * max(expected.step, claimed.step) * 2.0**-20
            resolution = unit * (1e-18 if exact else self._coarsest())
            if strict and not (expected.step or claimed.step):
                resolution = resolution.min(_WHOLE_GAP)
            earlier = (previous.expected, previous.claimed) if previous else (None, None)
            return [
                Entry.KINKED
                if _kinked(expected, earlier[0], i, unit) or _kinked(claimed, earlier[1], i, unit)
                else _state(expected, claimed, i, floor, resolution, 0 if strict else AGREEMENT)
                for i in range(len(expected.values))
            ]

    def _coarsest(self) -> float:
        """The widest error bar that may count as agreement. A quotient costs half the digits."""
        side = self._derivative
        rough = roughness(self._instance, side) if side and side.plain is None else 0.0
        return max(1e-4, 4 * math.sqrt(rough))

    def _distrust(self, point: Point, expected: Reading, claimed: Reading) -> float:
        """The share of the largest entry within which the code may differ from what it means."""
        share = 0.0
        for side, reading in zip(self._sides, (expected, claimed), strict=True):
            if side.plain is None:
                extreme = any(np.abs(value).max(initial=0) > 10 for value in point)
                share = max(share, 1e-10 if extreme else 1e-14)
                share = max(share, NOISE_MARGIN * roughness(self._instance, side))
            elif side.plain.approximated or "while" in side.plain.branching_loops:
                share = max(share, 1e-6)
            elif not reading.exact:
                share = max(share, 1e-15)
        return share

    def _by_autodiff(self, point: Point, found: Settlement) -> Outcome | None:
        """A quotient is blind to a stop_gradient that XLA runs, so autodiff must bear it out."""
        side = self._derivative
        if not (side and side.plain and side.plain.hides_stop_gradient):
            return None
        slopes = self._instance.floats(side, point)[0]
        if slopes is None or found.outcome not in (Outcome.AGREES, Outcome.DIFFERS):
            return None
        claimed = to_floats(found.claimed.values)
        close = np.allclose(slopes[found.entries], claimed, _ROUGHLY, _ROUGHLY * self._typical)
        if close == (found.outcome is Outcome.AGREES):
            return None
        return Outcome.AGREES if close else Outcome.UNDECIDED

    def _literals(self, point: Point, found: Settlement) -> Outcome | None:
        """The gap may be no more than the rounding of constants such as 0.1 or 1/12."""
        readings = (found.expected, found.claimed)
        moves = [
            reading.exact and has_inexact_literals(side.plain)
            for side, reading in zip(self._sides, readings, strict=True)
        ]
        if not any(moves):
            return None
        gaps, standing = found.gaps(), found.wrong
        for nudge in (1, 2, 3, 4):
            expected, claimed = (
                read(self._instance, side, point, found.entries, found.level, nudge)
                if move
                else old
                for side, old, move in zip(self._sides, readings, moves, strict=True)
            )
            with precision(256):
                moved = expected.values - claimed.values
                if found.cause != "value":
                    shares = np.array([float(ball.is_finite()) for ball in moved])
                else:
                    shares = to_floats(np.abs(moved - gaps) / np.abs(gaps))
            standing &= shares * LITERAL_MARGIN < 1
            if not standing.any():
                return Outcome.AGREES if found.cause == "value" else Outcome.UNDECIDED
            if found.cause == "value" and (shares[standing] < 1e-8).any():
                break
        return None

    def _second_precision(self, point: Point, found: Settlement) -> Outcome | None:
        other = found.level + 1 if found.level + 1 < len(LEVELS) else found.level - 1
        again = self.compare(point, found.entries, other)
        if again.outcome is not Outcome.DIFFERS:
            return again.outcome
        if again.cause != found.cause:
            return Outcome.UNDECIDED
        if found.cause != "value":
            return None
        if self._outruns_step(point, found, again):
            return Outcome.UNDECIDED
        with precision(256):
            drift = to_floats(np.abs(again.gaps() - found.gaps()) / np.abs(found.gaps()))
        return None if (drift[found.wrong & again.wrong] < 0.25).any() else Outcome.UNDECIDED

    def _outruns_step(self, point: Point, found: Settlement, again: Settlement) -> bool:
        """Where f oscillates faster than the step, its quotients grow as the step shrinks."""
        coarse, fine = sorted((found, again), key=lambda settlement: settlement.level)
        for i, side in enumerate(self._sides):
            wide, narrow = ((s.expected, s.claimed)[i] for s in (coarse, fine))
            if not (side.order and narrow.exact):
                continue
            if coarse.level == fine.level:
                wide = read(self._instance, side, point, found.entries, fine.level - 1)
            for j in np.flatnonzero(found.wrong):
                before, after = wide.spread[j].upper(), narrow.spread[j].upper()
                if before > 0 and after > 2**20 * before:
                    return True
        return False

    def _kink(self, point: Point, found: Settlement) -> Outcome | None:
        """f must be smooth in every direction, and not just by luck of the other inputs."""
        side, instance = self._derivative, self._instance
        if side is None:
            return None
        direction = draw_direction(instance.domains, instance.rng(2))
        own = {i: change for i, change in direction.items() if i in side.wrt}
        others = {i: change for i, change in direction.items() if i not in side.wrt}
        trials = [(point, direction)]
        if others and Notice.TIE in found.expected.notices:
            trials.append((nearby(instance.domains, point, others, 2.0**-10), own))
        for at, along in trials:
            slope = partial(side.slope_along, direction=along)
            first = read_quantity(instance, side, slope, 4, at, 0)
            if not all(value.is_finite() for value in first.values):
                if at is point and found.cause != "value":
                    return Outcome.KINK
                continue
            with precision(256):
                sizes = [abs(value).upper() for value in first.values]
                if all(
                    not gap > 1e-9 * size for gap, size in zip(first.spread, sizes, strict=True)
                ):
                    continue
            second = read_quantity(instance, side, slope, 4, at, 1)
            if any(_kinked(second, first, i, arb(0)) for i in range(len(sizes))):
                return Outcome.KINK
        return None

    def _loop(self, point: Point, found: Settlement) -> Outcome | None:
        """A solver's loop spells a staircase, but means the curve that longer steps see."""
        side = self._sides[0]
        if not (
            side.order and side.plain and side.plain.branching_loops and found.cause == "value"
        ):
            return None
        claimed, gaps = to_floats(found.claimed.values), np.abs(to_floats(found.gaps()))
        for step in steps_for(self._instance, side, point)[1:9]:
            pair = (
                side.quotient(point, Floats(self._instance.meter), h, found.entries)
                for h in (step, -step)
            )
            misses = np.abs(sum(pair) / 2 - claimed)
            if (misses < gaps / 20)[found.wrong].all():
                return Outcome.AGREES
        return None

    def _isolated(self, point: Point, found: Settlement) -> Outcome | None:
        """Decide a mismatch by whether it fills a neighbourhood of the point."""
        instance = self._instance
        direction = draw_direction(instance.domains, instance.rng(3))
        around = [
            self.compare(nearby(instance.domains, point, direction, distance), found.entries)
            for distance in (NEAR, -NEAR)
        ]
        fills = all(
            near.outcome is Outcome.DIFFERS and near.cause == found.cause for near in around
        )
        if found.cause != "value" and fills and self._may_have_saturated(point, found):
            return Outcome.UNDECIDED
        if self._derivative:
            return None if fills or self._continuous(found, around) else Outcome.KINK
        if found.cause == "value":
            if instance.on_edge(point) and not any(side.order for side in self._sides):
                # The edge belongs to the claim, unless a side got its value there through a pole.
                poles = Notice.POLE in found.expected.notices | found.claimed.notices
                return None if fills or (found.exact and not poles) else Outcome.UNDEFINED
            return None if fills or not self._at_tie(found) else Outcome.KINK
        lacking = 0 if found.cause == "expected" else 1
        side, reading = self._sides[lacking], (found.expected, found.claimed)[lacking]
        if side.order or _holds_autodiff(side):  # a quotient's step can leave the domain
            return Outcome.UNDEFINED
        if instance.claim.on_paper:
            # Dividing by zero is cancelling freely; leaving a function's domain is a mistake.
            outside = Notice.OUTSIDE in reading.notices or not reading.exact
            return None if fills and outside else Outcome.UNDEFINED
        if found.cause == "expected":
            return None if fills and Notice.POLE not in reading.notices else Outcome.UNDEFINED
        smooth = found.expected.exact and Notice.TIE not in found.expected.notices
        return None if fills or smooth else Outcome.UNDEFINED

    def _may_have_saturated(self, point: Point, found: Settlement) -> bool:
        """Compiled code can round to 0 or 1 in silence, and so give 0/0 all along a tail."""
        lacking = found.expected if found.cause == "expected" else found.claimed
        if lacking.exact or Notice.OUTSIDE in lacking.notices:
            return False
        largest = max((np.abs(value).max(initial=0) for value in point), default=0)
        return largest * max([largest, *self._instance.landmarks]) > _SATURATION

    def _at_tie(self, found: Settlement) -> bool:
        tied = Notice.TIE in found.expected.notices | found.claimed.notices
        derived = any(map(_holds_autodiff, self._sides))
        return tied or derived or not found.exact or self._instance.claim.on_paper

    def _continuous(self, found: Settlement, around: list[Settlement]) -> bool:
        """Partial derivatives can exist where the function has no derivative."""
        here = to_floats(found.expected.values)
        if found.cause == "value":
            allowed = np.abs(to_floats(found.gaps()))[found.wrong].max() / 100
        else:
            allowed = 1e-3 * (max(np.abs(here).max(), self._typical) or 1)
        return all(
            (np.abs(to_floats(near.expected.values) - here) <= allowed).all() for near in around
        )


def _holds_autodiff(side: Side) -> bool:
    return not side.order and side.plain is not None and side.plain.differentiates


def _kinked(reading: Reading, earlier: Reading | None, i: int, unit: Ball) -> bool:
    spread = reading.spread[i]
    if not (spread.is_finite() and spread > 0):
        return False
    if not reading.exact or (Notice.TIE in reading.notices and unit > 0 and spread > unit * 1e-9):
        return True
    return earlier is not None and earlier.exact and bool(spread > earlier.spread[i] / 4)


def _state(
    expected: Reading, claimed: Reading, i: int, floor: Ball, resolution: Ball, agreement: float
) -> Entry:
    wanted, given = expected.values[i], claimed.values[i]
    has_wanted, has_given = wanted.is_finite(), given.is_finite()
    if not (has_wanted and has_given):
        lacking = [r for r, has in ((expected, has_wanted), (claimed, has_given)) if not has]
        if any(Notice.VAGUE in reading.notices for reading in lacking):
            return Entry.OPEN
        if not (has_wanted or has_given):
            return Entry.NEITHER
        value, spread = (wanted, expected.spread[i]) if has_wanted else (given, claimed.spread[i])
        if not value.rad() + spread <= resolution + abs(value) * 1e-6:
            return Entry.OPEN
        return Entry.NO_CLAIMED if has_wanted else Entry.NO_EXPECTED
    gap, slack = abs(wanted - given), 4 * (expected.spread[i] + claimed.spread[i]).upper()
    allowed = agreement * abs(wanted).max(abs(given)).upper() + floor
    margin = 1 if expected.exact and claimed.exact else 4
    if gap.mid() > allowed + slack + margin * gap.rad():
        return Entry.DIFFERENT
    sharp = gap.rad() + slack <= resolution + allowed
    return Entry.SAME if sharp and not math.isnan(float(gap.mid())) else Entry.OPEN
