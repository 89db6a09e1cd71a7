"""JAX has the last word: test the interpreter against XLA at the points that a verdict rests on."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager

import numpy as np

from verify.claim import Claim, Point
from verify.engine.instance import Instance
from verify.engine.reading import MOST_EXACT_WORK
from verify.evaluate.closure import noting_runs
from verify.evaluate.comparison import (
    Compiled,
    parts_in_balls,
    runs_whole,
    wrong_in_balls,
    wrong_in_floats,
)
from verify.evaluate.program import Program
from verify.evaluate.sides import Side

_TELLING_SIZE = 3  # shorter axes hide mistakes of order and of position
_POINTS_KEPT = 8  # at one shape
_MOST_OVERRULED = 3
_MOST_BALL_WORK = MOST_EXACT_WORK / 50  # at a point that floats alone have settled


class Referee:
    """Watches a search, and then names the primitives that our rules get wrong, if any."""

    def __init__(self, claim: Claim) -> None:
        self._claim = claim
        self._points: dict[Instance, list[Point]] = {}
        self._overruled: list[tuple[Instance, Point]] = []
        self._compiled: dict[Instance, Compiled | None] = {}
        self._batched: dict[Program, Sequence[np.ndarray]] = {}

    def watching(self) -> AbstractContextManager[None]:
        """Note the integrands and the enumerated draws that run inside, as no side shows them."""
        return noting_runs(self._batched)

    def see(self, instance: Instance, point: Point) -> None:
        """Keep a point, and begin to compile at the first shape that is worth it."""
        if self._claim.on_paper:
            return
        points = self._points.setdefault(instance, [])
        if len(points) < (1 if instance.large else _POINTS_KEPT):
            points.append(point)
        if not self._compiled and self._shortfall(instance) == 0:
            self._compile(instance, point)

    def see_overruled(self, instance: Instance, point: Point) -> None:
        """Keep an ordinary point at which the sides differ in floats, but not in balls."""
        if len(self._overruled) < _MOST_OVERRULED:
            self._overruled.append((instance, point))

    def at_counterexample(self, instance: Instance, point: Point) -> set[str]:
        in_floats = self._in_floats(instance, [point]) or self._in_batches()
        return in_floats or self._in_balls([(instance, point)], MOST_EXACT_WORK)

    def over_search(self, tried: Iterable[Instance]) -> set[str]:
        """Whole programs at the best shape, and then the primitives that only other shapes use."""
        points = self._points or {instance: instance.samples[-2:] for instance in tried}
        if not points:
            return set()
        best = min(points, key=lambda i: (i not in self._compiled, self._shortfall(i)))
        ordinary, passed = [(best, points[best][0])], self._uses(best)
        covered = set(passed)
        for instance in points:
            if not self._uses(instance) <= covered:
                ordinary.append((instance, points[instance][0]))
                covered |= self._uses(instance)
        others = [(p, point) for instance, point in ordinary[1:] for p in self._programs(instance)]
        if wrong := self._in_floats(best, points[best]) or wrong_in_floats(others, passed):
            return wrong
        wrong = self._in_batches() or self._in_balls(ordinary, _MOST_BALL_WORK)
        return wrong or self._in_balls(self._overruled, MOST_EXACT_WORK)

    def _in_floats(self, instance: Instance, points: Sequence[Point]) -> set[str]:
        compiled = self._compile(instance, points[0])
        whole = compiled.programs if compiled else []
        runs = [(p, point) for p in self._programs(instance) if p not in whole for point in points]
        if compiled:
            runs += [(program, point) for point in points for program in compiled.parted(point)]
        return wrong_in_floats(runs)

    def _in_batches(self) -> set[str]:
        return wrong_in_floats(self._batched.items())

    def _in_balls(self, points: Sequence[tuple[Instance, Point]], most_work: float) -> set[str]:
        return wrong_in_balls(
            (program, point)
            for instance, point in points
            for side in self._sides(instance)
            if (program := side.of_point) and not side.beyond_balls
            if program.total_entries <= most_work and parts_in_balls(program, point)
        )

    def _compile(self, instance: Instance, point: Point) -> Compiled | None:
        if instance not in self._compiled:
            programs = list(filter(runs_whole, self._programs(instance)))
            self._compiled[instance] = Compiled(programs, point) if programs else None
        return self._compiled[instance]

    def _sides(self, instance: Instance) -> tuple[Side, ...]:
        # An estimator's draws are not one function of the point.
        return (instance.expected,) if self._claim.estimator else instance.written_sides

    def _programs(self, instance: Instance) -> list[Program]:
        found = []
        for side in self._sides(instance):
            found.append(side.fast)
            # Autodiff computes the function's value too, unless a custom rule takes its place.
            if side.fast is None or self._claim.distrust_autodiff:
                found.append(side.of_point)
        return [program for program in dict.fromkeys(found) if program and program.steps]

    def _uses(self, instance: Instance) -> set[str]:
        steps = (step for program in self._programs(instance) for step in program.all_steps())
        return {step.name for step in steps if step.by_rule}

    def _shortfall(self, instance: Instance) -> int:
        ranges = self._claim.sizes
        return sum(max(min(_TELLING_SIZE, ranges[n][1]) - s, 0) for n, s in instance.sizes.items())
