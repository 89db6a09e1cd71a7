"""The value of one side at a point, with its uncertainty: exact if it can be, else by noise."""

from __future__ import annotations

import math
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from flint import acb, arb

from verify.claim import Point
from verify.domains import Domain
from verify.engine.instance import Instance
from verify.engine.limits import LARGE_ENTRIES
from verify.engine.points import ORDINARY, draw_direction
from verify.evaluate.arithmetic import Arithmetic, Balls, Floats, Shaken
from verify.evaluate.balls import each, precision, to_balls
from verify.evaluate.derivatives import DerivativeSide
from verify.evaluate.notices import Endless, NoExactRule, Notice, Unconverged
from verify.evaluate.sides import Side

# (point, arithmetic, step) -> some entries of a side
Quantity = Callable[[Point, Arithmetic, Any], np.ndarray]

# At each level a quotient's step is 2**-bits, and the precision a multiple of what that needs.
LEVELS = ((72, 1), (144, 2), (288, 6))
MOST_EXACT_WORK = 1.5e6  # for one reading
_LARGE_EXACT_WORK = 3e5  # where the arrays are large, since each ball takes up to 500 bytes
NOISE_MARGIN = 8
_UNSEEN_MARGIN = 4  # on noise that is inferred from other points
_COARSE = 1e-12  # relative noise past which a function has lost digits of float64

# Uneven, since even steps can keep pace with a staircase of rounded values and see a straight line.
_LINE = np.sqrt([2, 5, 11, 19, 29, 41, 53, 71])
_OFF_CUBIC = np.eye(len(_LINE)) - np.vander(_LINE, 4) @ np.linalg.pinv(np.vander(_LINE, 4))


@dataclass(frozen=True)
class Reading:
    values: np.ndarray  # balls
    spread: np.ndarray  # between the forward and the backward quotient
    notices: set[Notice]
    exact: bool
    step: float = 0.0

    def sizes(self) -> list[Any]:
        """The least that each finite entry can be. A quotient's own error is no measure."""
        pairs = zip(self.values, self.spread, strict=True)
        return [(abs(v) - gap).lower() for v, gap in pairs if v.is_finite() and gap.is_finite()]


def read(
    instance: Instance, side: Side, point: Point, entries: np.ndarray, level: int, nudge: int = 0
) -> Reading:
    def quantity(at: Point, arithmetic: Arithmetic, step: Any) -> np.ndarray:
        return side.quotient(at, arithmetic, step, entries)

    return read_quantity(instance, side, quantity, side.runs(entries), point, level, nudge)


def read_quantity(
    instance: Instance,
    side: Side,
    quantity: Quantity,
    runs: int,
    point: Point,
    level: int,
    nudge: int = 0,
) -> Reading:
    if _affords_balls(instance, side, runs):
        try:
            return _exactly(instance, side.order, quantity, point, level, nudge)
        except NoExactRule:
            side.beyond_balls = True
        except Endless:
            pass  # a loop that ends by rounding alone
    return by_noise(instance, side, quantity, point, thorough=level > 0)


def _affords_balls(instance: Instance, side: Side, runs: int) -> bool:
    work = exact_work(side, runs)
    if instance.claim.around_examples or instance.entries <= LARGE_ENTRIES:
        return work <= MOST_EXACT_WORK
    return work + instance.entries + instance.cubic_operations <= _LARGE_EXACT_WORK


def exact_work(side: Side, runs: int) -> float:
    if side.beyond_balls or side.plain is None:
        return math.inf
    return (side.plain.total_entries + 8 * len(side.plain.steps)) * runs * (2 if side.order else 1)


def _exactly(
    instance: Instance, order: int, quantity: Quantity, point: Point, level: int, nudge: int
) -> Reading:
    step_bits, multiple = LEVELS[level]
    step_bits += min(-math.floor(math.log2(_smallest(point))), 200)
    bits = ((order + 1) * step_bits + 64) * multiple
    arithmetic = Balls(instance.meter, bits, nudge)
    with precision(bits), arithmetic.active():
        pairs = zip(instance.domains, point, strict=True)
        lifted = tuple(_lifted(domain, value, arithmetic) for domain, value in pairs)
        if not order:
            values = to_balls(quantity(lifted, arithmetic, None))
            return Reading(values, to_balls(np.zeros(len(values))), arithmetic.notices, True)
        step = arb(2) ** -step_bits
        forward, backward = (to_balls(quantity(lifted, arithmetic, h)) for h in (step, -step))
        spread = each(abs, forward - backward)
        return Reading((forward + backward) / 2, spread, arithmetic.notices, True, float(step))


def _lifted(domain: Domain, value: np.ndarray, arithmetic: Balls) -> np.ndarray:
    balls = arithmetic.lift(value)
    if (at_bound := domain.at_bound(value)).any():
        # A nudge must move the 0.3 of "x <= 0.3" with the 0.3 in a side, or x leaves the edge.
        balls = np.where(at_bound, arithmetic.literal(np.asarray(value)), balls)
    return domain.refined(balls)


def _smallest(point: Point) -> float:
    return min((float(np.abs(x[x != 0]).min(initial=1)) for x in point), default=1.0)


def by_noise(
    instance: Instance, side: Side, quantity: Quantity, point: Point, *, thorough: bool
) -> Reading:
    if side.order:
        values, error, spread = _extrapolated(instance, side, quantity, point, thorough)
        notices = set() if np.isfinite(values).all() else {Notice.VAGUE}
    else:
        values, error, notices = _with_noise(instance, quantity, point, None)
        spread = np.zeros(len(values))
    # An entry whose noise cannot be measured could be anything.
    lost = np.isfinite(values) & ~np.isfinite(error)
    notices |= {Notice.VAGUE} if lost.any() else set()
    balls = each(_ball, np.where(lost, np.nan, values), np.nan_to_num(error))
    return Reading(balls, to_balls(spread), notices, False)


def _ball(value: Any, error: float) -> Any:
    if isinstance(value, complex):
        return acb(arb(value.real, error), arb(value.imag, error))
    return arb(value, error) if math.isfinite(value) else arb(value)


def _with_noise(
    instance: Instance, quantity: Quantity, point: Point, step: float | None
) -> tuple[np.ndarray, np.ndarray, set[Notice]]:
    def run(arithmetic: Arithmetic, at: Point = point) -> np.ndarray:
        with arithmetic.active():
            return quantity(tuple(map(arithmetic.lift, at)), arithmetic, step)

    meter, plain = instance.meter, Floats(instance.meter)
    flags: set[Notice] = set()
    with np.errstate(over="call", under="call", call=lambda *_: flags.add(Notice.VAGUE)):
        values = run(plain)
    notices = plain.notices | flags
    undefined = ~np.isfinite(values)
    if undefined.any():
        # A value that comes back under other rounding was only lost to rounding.
        again = [run(Shaken(meter, salt, plain.decisions, by_value=True)) for salt in (1, 2, 3)]
        if any(np.isfinite(other[undefined]).any() for other in again):
            notices.add(Notice.VAGUE)
    changes = [np.abs(run(Shaken(meter, salt, plain.decisions)) - values) for salt in (1, 2, 3)]
    along = partial(_line, instance, lambda at: run(Floats(meter), at), point)
    jitter = _jitter(along(1e-6))
    if (jitter > 1e-6 * np.abs(values)).any():
        # That may be the function's own oscillation, which a shorter line would not see.
        short = along(1e-9)
        sloping = (np.diff(short, axis=0) != 0).all(0)
        jitter = np.where(sloping & (jitter > 1e-6 * np.abs(values)), _jitter(short), jitter)
    changes.append(jitter)
    noise = np.fmax.reduce(changes) + np.finfo(float).eps * np.abs(values)
    return values, NOISE_MARGIN * np.where(np.isfinite(changes[0]), noise, np.inf), notices


def _line(
    instance: Instance, run: Callable[[Point], np.ndarray], point: Point, spacing: float
) -> np.ndarray:
    direction = draw_direction(instance.domains, instance.rng(1))
    return np.array([run(_scaled(instance, point, direction, k * spacing)) for k in _LINE])


def _jitter(line: np.ndarray) -> np.ndarray:
    """How far values stray from a cubic along a short line.

    Compiled code hides its steps, but not this: float32 inside it, say, or a solver's tolerance.
    """
    return 2 * np.abs(_OFF_CUBIC @ (line - line[0])).max(0)


def roughness(instance: Instance, side: Side) -> float:
    """The relative noise of an untraced function at ordinary points.

    Where it has rounded to a constant, as in a tail, its noise can no longer be seen.
    The same runs set `side.usual_size`.
    """

    def at(point: Point) -> float:
        for spacing in (1e-6, 1e-4, 1e-2):
            line = _line(
                instance, lambda p: side.outputs(p, Floats(instance.meter)), point, spacing
            )
            side.usual_size = max(side.usual_size, _median_size(line[0]))
            # Two levels may be a jump that is meant. More are a slope, or its staircase.
            if len({(row + 0.0).tobytes() for row in line}) > 2:
                return float(_jitter(line).max() / np.abs(line).max())
        return 0.0

    if side.roughness is None:
        rng, shares = instance.rng(11), [0.0]
        for _ in range(3):
            with suppress(Endless, Unconverged):
                shares.append(at(instance.draw(ORDINARY, rng)))
        side.roughness = max(share for share in shares if share < 1e-2)  # more is a jump
    return side.roughness


def _unseen_noise(instance: Instance, side: Side, point: Point) -> float:
    """The least absolute error to assume in the values of an untraced function at this point.

    Differences of rounded values can agree with one another by chance, or all be zero: near 0,
    log(cosh(x)) is constant in floats. Its error there is that of its values at ordinary points.
    """
    share, size = roughness(instance, side), side.usual_size
    if share > _COARSE:
        outputs = [side.outputs(at, Floats(instance.meter)) for at in (point, *instance.samples)]
        size = max(size, np.nanmax(np.abs(outputs), initial=0))
    return _UNSEEN_MARGIN * max(share, sys.float_info.epsilon) * size


def _median_size(outputs: np.ndarray) -> float:
    """The size of a middling output, so that one huge output does not drown the others."""
    sizes = np.abs(outputs[np.isfinite(outputs) & (outputs != 0)])
    return float(np.quantile(sizes, 0.5, method="lower")) if sizes.size else 0.0


def _scaled(instance: Instance, point: Point, direction: dict[int, np.ndarray], by: float) -> Point:
    moved = list(point)
    for i, change in direction.items():
        size = np.minimum(np.abs(point[i]), instance.domains[i].room(point[i]))
        moved[i] = np.asarray(point[i] + by * instance.domains[i].tangent(change * size))
    return tuple(moved)


def steps_for(instance: Instance, side: Side, point: Point) -> list[float]:
    """Steps for float quotients, each a quarter of the last."""
    varied = side.wrt if isinstance(side, DerivativeSide) else range(len(point))
    varied = [i for i in varied if instance.domains[i].continuous]
    size = max([1.0, *(float(np.abs(point[i]).max()) for i in varied)])
    room = min([size, *(instance.domains[i].room(point[i]) for i in varied)])
    first = 2.0 ** math.floor(math.log2(room / 4))
    last = min(first * 1e-5, 3e-7 * max(_smallest(tuple(point[i] for i in varied)), 1e-3))
    return [first / 4**k for k in range(min(math.ceil(math.log(first / last, 4)) + 1, 18))]


def _extrapolated(
    instance: Instance, side: Side, quantity: Quantity, point: Point, thorough: bool
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Sixth-order central differences, at the best step that all finer ones bear out."""
    steps = steps_for(instance, side, point)
    probe = steps[4]
    blank, noise, _ = _with_noise(instance, quantity, point, probe)
    if side.plain is None:
        noise = np.maximum(noise, _unseen_noise(instance, side, point) / probe**side.order)

    def one_sided(step: float) -> np.ndarray:
        arithmetic = Floats(instance.meter)
        try:
            with arithmetic.active():
                return quantity(point, arithmetic, step)
        except Unconverged:
            return blank * np.nan  # a long step may leave the region where the integral exists

    central, jumps = [], []
    for step in steps:
        forward, backward = one_sided(step), one_sided(-step)
        central.append((forward + backward) / 2)
        jumps.append(forward - backward)
        if len(central) < 4:
            continue
        estimates = _richardson(np.array(central), (16, 256))
        rounding = np.outer((probe / np.array(steps[3 : len(central)])) ** side.order, noise)
        errors = np.nan_to_num(np.abs(np.diff(estimates, axis=0)) + rounding, nan=np.inf)
        settled = errors[-1] <= np.maximum(1e-10 * np.abs(estimates[-1]), 2 * rounding[-1])
        if not thorough and np.isfinite(errors[-1]).all() and settled.all():
            break
    estimates = estimates[1:]
    clash = np.abs(estimates[:, None] - estimates) > 2 * (errors[:, None] + errors)
    borne_out = ~(clash & ~np.tri(len(estimates), dtype=bool)[..., None]).any(1)
    best = np.where(borne_out, errors, np.inf).argmin(0), np.arange(len(blank))
    # At a kink the two quotients stay apart, however short the step.
    gaps = _richardson(np.array(jumps), (4, 64))
    doubt = 4 * (np.abs(np.diff(gaps, axis=0)) + errors)[best]
    spread = np.where(np.abs(gaps[1:][best]) > doubt, np.abs(gaps[1:][best]), 0.0)
    return np.where(np.isfinite(errors[best]), estimates[best], np.nan), errors[best], spread


def _richardson(rows: np.ndarray, factors: tuple[int, ...]) -> np.ndarray:
    for factor in factors:
        rows = (factor * rows[1:] - rows[:-1]) / (factor - 1)
    return rows
