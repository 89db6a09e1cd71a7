"""Aim at what random points never meet: a formula's own thresholds, and its narrow features."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np

from verify.claim import Point
from verify.domains import Interval
from verify.engine.instance import Instance
from verify.engine.points import ORDINARY, draw_direction, nearby
from verify.evaluate.arithmetic import Floats
from verify.evaluate.notices import Endless, Unconverged
from verify.evaluate.program import Program, Step
from verify.evaluate.protocols import Meter

# Far from zero these are constant to every digit, so whatever they do is done near it.
_SATURATING = frozenset({"exp", "exp2", "expm1", "tanh", "logistic", "erf", "erfc", "cosh"})
_THRESHOLDS = frozenset({"lt", "le", "gt", "ge", "max", "min"})
_STEEP = 100.0
_MOST_CONSTANTS = 12
_MOST_TARGETS = 4  # for each side
_MOST_UNKNOWNS = 16
_MOST_WORK = 1e6


class _Recording(Floats):
    """Floats that keep the operands and the result of each step's first run."""

    def __init__(self, meter: Meter) -> None:
        super().__init__(meter)
        self.seen: dict[Step, tuple[list[Any], Any]] = {}

    def apply(self, step: Step, operands: list[Any]) -> Any:
        result = super().apply(step, operands)
        if not step.constant:
            self.seen.setdefault(step, (operands, result))
        return result


def _record(instance: Instance, program: Program, point: Point) -> dict[Step, Any]:
    run = _Recording(instance.meter)
    with run.active(), suppress(Endless, Unconverged):
        program.run(point[: program.arity], run)
    return run.seen


def ties(instance: Instance, program: Program, point: Point) -> frozenset[Step]:
    """The steps that are exactly on their kink here, where autodiff follows a mere convention."""

    def tied(operands: list[Any]) -> bool:
        first, *others = operands if len(operands) > 1 else (*operands, 0)
        return any(first is not other and np.any(first == other) for other in others)

    seen = _record(instance, program, point) if program.branches else {}
    return frozenset(step for step, (operands, _) in seen.items() if step.branch and tied(operands))


def at_constants(instance: Instance) -> Iterator[Point]:
    """Points exactly on the formulas' thresholds, and on either side of their remote constants."""
    rng, values = instance.rng(9), []
    if any(side.fast is None or side.fast.branches for side in instance.written_sides):
        marks = rng.permutation(instance.landmarks)[:_MOST_CONSTANTS]
        values += [0.0, 1.0, -1.0, *marks, *-marks]
        if any(side.fast is None for side in instance.written_sides):
            # Bisection cannot see the branches of such code, so look just beside its numbers.
            values += [mark * by for mark in marks for by in (1 + 1e-7, 1 - 1e-7, -1 - 1e-7)]
    for mark in instance.remote_constants[:_MOST_CONSTANTS]:
        values += [mark * 0.4, mark * 2.5, mark * -2.5, mark**0.5 * 0.4, mark**0.5 * 2.5]
    for domain in instance.domains:
        if isinstance(domain, Interval) and np.ndim(domain.high) == 0:
            # A guard such as 1 - 1e-7 leaves a sliver between itself and the end.
            close = [mark for mark in instance.landmarks if 0 < domain.high - mark < 1e-3 * mark]
            values += [(mark + domain.high) / 2 for mark in close]
    varied = [i for i, domain in enumerate(instance.domains) if domain.continuous][:3]
    for value in values:
        for position in varied:
            point, domain = list(instance.draw(ORDINARY, rng)), instance.domains[position]
            raw = point[position].copy()
            raw.flat[: raw.size if domain.flat else 1] = value
            # Linear algebra has its own cut-offs for rank, which no formula is expected to copy.
            if raw.ndim < 2 or domain.flat or 1e-10 < abs(value) < 1e4:
                point[position] = np.asarray(domain.coerce(raw))
                yield tuple(point)


def in_narrow_features(instance: Instance) -> Iterator[Point]:
    """Points around the zeros of the differences that feed a steep step or a small threshold."""
    rng, limit = instance.rng(10), instance.meter.work + _MOST_WORK
    start = instance.draw(ORDINARY, rng)
    for side in instance.written_sides:
        if side.fast is None or not any(
            step.name in _SATURATING | _THRESHOLDS for step in side.fast.all_steps()
        ):
            continue
        program = side.fast
        if not _narrow_steps(_record(instance, program, start)):
            continue
        program = side.of_point or program  # without autodiff's steps, there are fewer to aim at
        for target in _targets(program, _narrow_steps(_record(instance, program, start))):
            for origin in (start, instance.draw(ORDINARY, rng), instance.draw(ORDINARY, rng)):
                if instance.meter.work > limit:
                    return
                root = _root(instance, program, target, origin)
                # A root as far away as a mask of -1e9 lies at what the author meant as infinity.
                if root is not None and _size(root) < 1e3 * max(_size(origin), 1):
                    for power in range(2, 11):
                        direction = draw_direction(instance.domains, rng)
                        yield nearby(instance.domains, root, direction, 10.0**-power)
                    break


def _size(point: Point) -> float:
    return max((np.abs(value).max(initial=0) for value in point), default=0)


def _narrow_steps(seen: dict[Step, Any]) -> list[Step]:
    def narrow(step: Step, operands: list[Any]) -> bool:
        if step.name in _SATURATING:
            return bool((np.abs(operands[0]) > _STEEP).any())
        if step.name in _THRESHOLDS and step.branch:
            small, large = sorted(float(np.abs(x).max(initial=0)) for x in operands)
            return 0 < small < large / _STEEP**1.5
        return False

    return [step for step, (operands, _) in seen.items() if narrow(step, operands)]


def _targets(program: Program, narrow: list[Step]) -> list[Step]:
    """The sums and differences upstream of these steps, nearest first."""
    found = []
    for part in program.programs():
        feeding: set[int] = set()
        for step in reversed(part.steps):
            feeds = not feeding.isdisjoint(step.outputs)
            if feeds or step in narrow:
                feeding.update(step.inputs)
            if feeds and not step.constant and step.name in ("add", "sub"):
                found.append(step)
    return found[:_MOST_TARGETS]


def _root(instance: Instance, program: Program, target: Step, point: Point) -> Point | None:
    """Where the result of a step vanishes, by damped Gauss-Newton."""
    domains = instance.domains
    units = [
        (i, np.asarray(domain.tangent(unit.reshape(domain.shape))))
        for i, domain in enumerate(domains[: program.arity])
        if domain.continuous
        for unit in np.eye(min(point[i].size, _MOST_UNKNOWNS), point[i].size)
    ][:_MOST_UNKNOWNS]

    def moved(amounts: np.ndarray) -> Point:
        raw = list(point)
        for amount, (i, unit) in zip(amounts, units, strict=True):
            raw[i] = raw[i] + amount * unit
        return tuple(np.asarray(d.coerce(np.asarray(x))) for d, x in zip(domains, raw, strict=True))

    def residual(at: Point) -> np.ndarray:
        return np.ravel(_record(instance, program, at).get(target, (None, np.nan))[1]).real

    here = first = residual(point)
    for _ in range(16 if units else 0):
        if np.linalg.norm(here) <= 1e-11 * np.linalg.norm(first):
            return point
        steps = [1e-7 * (np.abs(point[i]).max() or 1) for i, _ in units]
        slopes = np.array([residual(moved(row)) - here for row in np.diag(steps)]).T / steps
        if not np.isfinite(slopes).all():
            return None
        full = np.linalg.lstsq(slopes, -here)[0]
        for trial in (moved(full / 4**k) for k in range(4 * np.isfinite(full).all())):
            if np.linalg.norm(there := residual(trial)) < np.linalg.norm(here):
                point, here = trial, there
                break
        else:
            return None
    return None
