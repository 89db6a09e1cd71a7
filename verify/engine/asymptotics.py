"""Judge a limit or an expansion, from the values of its sides in balls at stages far out."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from flint import arb

from verify.claim import COUNTS, ROUTES, Claim, Point
from verify.engine.findings import AGREES, Finding, Judge, Outcome
from verify.engine.instance import Instance
from verify.engine.points import ORDINARY, Style
from verify.engine.reading import read
from verify.evaluate.arithmetic import has_inexact_literals
from verify.evaluate.balls import precision, to_floats
from verify.evaluate.notices import Notice
from verify.evaluate.sides import Side
from verify.report_data import Counterexample

_BITS = 2048  # of the arithmetic on readings
_LITERAL_MARGIN = 8  # on how far a value moves when constants such as pi are nudged
_ROUNDING = 1e-14  # of a value, part of which was computed in floats
_SETTLED = 1e-7  # the error of a limit, relative to the values on the way
_AGREEMENT = 1e-12
_ERROR_MARGIN = 8  # on the last change of a sequence, as the error of its limit
_FEWEST_STAGES = 4
_EXPLOSION = 1e15  # growth that no convergent sequence shows at an ordinary point
_RESOLVED = 1e-2  # the uncertainty of a gap, relative to it or to its remainder
_LEVEL = 1.02  # a ratio that changes by less than this factor has levelled off
_TREND = 1.8  # and one that changes by more, twice running, goes on so
_MOST_UNSETTLED = 1 / 3  # of the points of a claim that holds

_LATE_STAGE = 5
_FEWEST_EARLY = 4

_EARLY = "early"  # a difference that rounded constants hide at the late stages
_SLOW = "it has not visibly settled"
_DIVERGES = "it does not converge"
_OPEN = Finding(Outcome.UNDECIDED, _SLOW)


class AsymptoticJudge(Judge):
    wanted_points = 32
    fewest_points = 12
    points_a_visit = 8
    shrinks_values = False  # the plainest values lie on the edge of convergence

    def __init__(self, claim: Claim) -> None:
        super().__init__(claim)
        assert claim.asymptotics
        self._plan = claim.asymptotics
        self._findings: list[tuple[Finding, str]] = []

    def styles(self, instance: Instance) -> tuple[Style, ...]:
        """At an extreme point, the limit sets in later than the last stage."""
        return (ORDINARY,)

    def judge(self, instance: Instance, point: Point, *, ordinary: bool = False) -> Finding:
        if not instance.allows(point):
            return Finding(Outcome.EXCLUDED)
        with precision(_BITS):
            finding = self._finding(instance, point)
        if finding.cause == _EARLY and point and not self._is_usual():
            finding = Finding(Outcome.UNDECIDED, _SLOW, _EARLY)
        self._findings.append((finding, instance.describe(point)))
        return finding

    def _is_usual(self) -> bool:
        """Near a pole the early stages mislead, so they refute only where most points do."""
        early = sum(finding.evidence is _EARLY for finding, _ in self._findings)
        return early >= max(_FEWEST_EARLY, len(self._findings) / 2)

    def doubt(self) -> str | None:
        unsettled = [(f, at) for f, at in self._findings if f.outcome is Outcome.UNDECIDED]
        telling = [(f, at) for f, at in unsettled if f.cause != _SLOW]
        if not telling and len(unsettled) <= _MOST_UNSETTLED * len(self._findings):
            return None
        finding, at = (telling or unsettled)[0]
        advice = " If it is meant on a smaller domain, state that." if self.claim.inputs else ""
        return f"{finding.cause}, at {at}.{advice}"

    def counterexample(self, instance: Instance, point: Point, finding: Finding) -> Counterexample:
        left, right, differs, remark = finding.evidence
        shapes = [side.blocks[0].shape[1:] for side in instance.written_sides]
        return Counterexample(
            dict(instance.sizes),
            instance.named(point),
            to_floats(np.array(left, object)).reshape(shapes[0]),
            to_floats(np.array(right, object)).reshape(shapes[1]),
            np.array(differs).reshape(shapes[0]),
            remark,
        )

    def _finding(self, instance: Instance, point: Point) -> Finding:
        if not instance.same_shape:
            return Finding(Outcome.UNDECIDED, "the sides have different shapes")
        readings = [self._read(instance, side, point) for side in instance.written_sides]
        if readings[0] is None or readings[1] is None:
            return Finding(Outcome.UNDECIDED, "it cannot be evaluated exactly enough")
        (left, left_moved), (right, right_moved) = readings[0], readings[1]
        if not any(self._plan.remainders):
            return self._limits(_widened(left, left_moved)[0], _widened(right, right_moved)[0])
        # A constant that both sides share moves them alike.
        gaps = _widened(left - right, left_moved - right_moved)[0]
        # With few terms, a rate such as 0.999 to the n looks like growth.
        sure = not (self._plan.counted and any(d.continuous for d in instance.domains))
        return self._orders(left, right, gaps, sure)

    def _read(self, instance: Instance, side: Side, point: Point) -> tuple[Any, Any] | None:
        """Balls by layer, route, stage and entry; and the same with inexact constants nudged."""
        entries, level = np.arange(side.blocks[0].size), 2 if side.order else 1
        shape = (self._plan.layers, ROUTES, len(COUNTS), -1)
        reading = read(instance, side, point, entries, level)
        moved = reading.values
        if not reading.exact:
            self.method = "measured noise"
            if self._plan.far[side is not instance.expected]:  # floats cannot go so far
                return None
        elif has_inexact_literals(side.plain):
            moved = read(instance, side, point, entries, level, nudge=1).values
        share = _ROUNDING if Notice.ROUNDED in reading.notices else 0
        doubts = [
            arb(0, (gap + share * abs(value)).upper()) if value.is_finite() else arb(0)
            for value, gap in zip(reading.values, reading.spread, strict=True)
        ]
        return (reading.values + doubts).reshape(shape), moved.reshape(shape)

    def _limits(self, left: Any, right: Any) -> Finding:
        found = [
            [self._limit(side[..., i]) for i in range(side.shape[-1])] for side in (left, right)
        ]
        differs, settled = [], True
        for i, (a, b) in enumerate(zip(*found, strict=True)):
            if a is None or b is None:
                differs.append(False)
                settled = False
                continue
            early = [abs(side[0, 0, i]).lower() for side in (left, right)]
            scale = _largest([abs(a).lower(), abs(b).lower(), *(x for x in early if x.is_finite())])
            sharp = a.rad() + b.rad() <= _SETTLED * scale or (
                scale == 0 and (a - b).rad() < _AGREEMENT
            )
            differs.append(bool(sharp and abs(a - b) > _AGREEMENT * scale))
            settled &= bool(sharp)
        if any(differs):
            values = [[arb("nan") if x is None else x.mid() for x in side] for side in found]
            return Finding(Outcome.DIFFERS, "value", (*values, differs, None))
        if settled:
            return AGREES
        if not any(x.is_finite() for x in left.flat) or not any(x.is_finite() for x in right.flat):
            return Finding(Outcome.UNDEFINED)
        return (
            Finding(Outcome.UNDECIDED, _DIVERGES) if _explodes(left) or _explodes(right) else _OPEN
        )

    def _limit(self, routes: Any) -> arb | None:
        """A ball around the value on which every route settles."""
        ends = []
        for values in routes:
            if not any(value.is_finite() for value in values):
                continue  # such as the left of zero, for a logarithm
            options = [_end(_resolved(list(values)))]
            if self._plan.counted:
                options.append(_end(_extrapolated(list(values))))
            if not (balls := [ball for ball in options if ball is not None]):
                return None
            ends.append(min(balls, key=lambda ball: ball.rad()))
        if not ends or not all(ends[0].overlaps(end) for end in ends):
            return None
        return max(ends, key=lambda ball: ball.rad())

    def _orders(self, left: Any, right: Any, gaps: Any, sure: bool) -> Finding:
        """The gap, and any remainder on the left, against the remainder on the right."""
        plan, verdicts = self._plan, []
        own = 1 if plan.remainders[1] else 0
        for route in range(ROUTES):
            if not any(x.is_finite() for x in gaps[route].flat):
                continue
            sizes = [[_norm(row) for row in (s[1] - s[0])[route]] for s in (left, right)]
            gap, little = [_norm(row) for row in gaps[route]], plan.little[own]
            verdict = _within(gap, sizes[own], little)
            if all(plan.remainders):
                carried = _within(sizes[0], sizes[1], little and not plan.little[0])
                if plan.dots and not carried:  # dots may hide the terms that the other side shows
                    wider = _within(gap, sizes[0], plan.little[0])
                    verdict = False if wider is False and verdict is False else None
                elif verdict is not False and not carried:
                    verdict = carried
            verdicts.append(verdict)
        if not verdicts:
            return Finding(Outcome.UNDEFINED)
        if all(verdicts):
            return AGREES
        # The last route comes from below, which the note may not mean.
        if not sure or any(verdict is not False for verdict in verdicts[: ROUTES - 1]):
            return _OPEN
        remark = (
            "These are the sides without their remainders, on the way to the limit. "
            "Further on, what parts them is too large for the remainder that is claimed."
        )
        shown = left[0, 0, 0], right[0, 0, 0]
        late = _norm(gaps[0, _LATE_STAGE])
        cause = "value" if late > 0 and late.rad() < _RESOLVED * late else _EARLY
        return Finding(Outcome.DIFFERS, cause, (*shown, [True] * len(shown[0]), remark))


def _widened(values: Any, moved: Any) -> Any:
    def widen(value: arb, other: arb) -> arb:
        if not (value.is_finite() and other.is_finite()):
            return arb("nan")
        return value + arb(0, (_LITERAL_MARGIN * abs(value.mid() - other.mid())).upper())

    return np.frompyfunc(widen, 2, 1)(values, moved)


def _largest(values: Sequence[arb]) -> arb:
    largest = arb(0)
    for value in values:
        largest = largest.max(value)
    return largest


def _norm(row: Sequence[arb]) -> arb:
    return sum((abs(x) for x in row), arb(0))


def _explodes(side: Any) -> bool:
    pairs = zip(side[:, 0].flat, side[:, -1].flat, strict=True)
    return any(abs(last) > _EXPLOSION * (1 + abs(first)) for first, last in pairs)


def _resolved(values: list[arb]) -> list[arb]:
    """Less the last stages, if rounded constants have swamped them."""
    scale = _largest([abs(value).lower() for value in values if value.is_finite()])
    while values and values[-1].is_finite() and values[-1].rad() > _SETTLED * scale > 0:
        values = values[:-1]
    return values


def _extrapolated(values: list[arb]) -> list[arb]:
    """Richardson's estimates, for errors in whole powers of one over a count that doubles."""
    estimates = values[:1]
    for order in range(1, len(values)):
        values = [(2**order * b - a) / (2**order - 1) for a, b in pairwise(values)]
        estimates.append(values[-1])
    return estimates


def _end(values: Sequence[arb]) -> arb | None:
    """A ball around the limit, if each of the last changes is at most half of the one before."""
    last = values[-_FEWEST_STAGES:]
    if len(last) < _FEWEST_STAGES or not all(value.is_finite() for value in last):
        return None
    changes = [abs(b - a) for a, b in pairwise(last)]
    if any(later > earlier / 2 for earlier, later in pairwise(changes)):
        return None
    return last[-1] + arb(0, (_ERROR_MARGIN * changes[-1]).upper())


def _within(gaps: Sequence[arb], sizes: Sequence[arb], little: bool) -> bool | None:
    """Whether gap / size stays bounded, or with `little` tends to zero. None if it is not seen."""
    ratios = [gap / size for gap, size in zip(gaps, sizes, strict=True)]
    while ratios and not ratios[-1].rad() <= _RESOLVED * abs(ratios[-1].mid()).max(_RESOLVED):
        ratios.pop()
    if len(ratios) < _FEWEST_STAGES or not all(ratio.is_finite() for ratio in ratios[-3:]):
        return None
    steps = list(pairwise(ratios[-3:]))
    if little:
        if all(b.lower() <= a.upper() / _TREND for a, b in steps):
            return True
        return False if all(a > 0 and b > a / _LEVEL for a, b in steps) else None
    if all(a > 0 and b > _TREND * a for a, b in steps):
        return False
    return True if ratios[-1].lower() <= _LEVEL * ratios[-2].upper() else None
