"""Find narrow branches, by bisecting between points that take different ones."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from verify.claim import Point
from verify.engine.instance import Instance
from verify.engine.points import STYLES
from verify.evaluate.arithmetic import Watching
from verify.evaluate.notices import Endless, Unconverged
from verify.evaluate.program import Program, Step

Branches = dict[Step, np.ndarray]

_MOST_BISECTIONS = 8  # for each side
_HALVINGS = 32
_MOST_WORK = 2e6


def near_boundaries(instance: Instance) -> Iterator[Point]:
    """Points on the way to each boundary between branches, and inside any band met there."""
    limit = instance.meter.work + _MOST_WORK
    for side in instance.written_sides:
        program = side.fast
        if program is None or not program.branches:
            continue
        for step, entry, ends in _crossings(instance, program):
            if instance.meter.work > limit:
                return
            yield from _bisect(instance, program, step, entry, ends)


def _branches(instance: Instance, program: Program, point: Point) -> Branches:
    run = Watching(instance.meter)
    with run.active(), suppress(Endless, Unconverged):
        program.run(point, run)
    return run.branches


def _crossings(instance: Instance, program: Program) -> list[tuple[Step, int, list[Point]]]:
    """For each branching step, two points between which one of its entries changes."""
    rng, found = instance.rng(4), {}
    limit = instance.meter.work + _MOST_WORK / 4
    start = instance.draw(STYLES[0], rng)
    first = _branches(instance, program, start)
    for style in STYLES[::-1]:
        if instance.meter.work > limit:
            break
        drawn = zip(instance.domains, instance.draw(style, rng), start, strict=True)
        end = tuple(new if domain.continuous else old for domain, new, old in drawn)
        for step, sides in _branches(instance, program, end).items():
            if step in first and (changed := np.flatnonzero(sides != first[step])).size:
                found[step] = (step, changed[0], [start, end])
    return list(found.values())[:_MOST_BISECTIONS]


def _bisect(
    instance: Instance, program: Program, step: Step, entry: int, ends: list[Point]
) -> Iterator[Point]:
    taken = [_branches(instance, program, end) for end in ends]
    for halving in range(_HALVINGS):
        middle = tuple(
            np.asarray(domain.coerce(np.asarray((a + b) / 2))) if domain.continuous else a
            for domain, a, b in zip(instance.domains, *ends, strict=True)
        )
        here = _branches(instance, program, middle)
        if step not in here:
            return
        # A branch that neither end takes lies in a band between them.
        novel = any(
            ((sides != taken[0].get(other, sides)) & (sides != taken[1].get(other, sides))).any()
            for other, sides in here.items()
        )
        if novel or halving % 4 == 3:
            yield middle
        replaced = int(here[step][entry] != taken[0][step][entry])
        ends[replaced], taken[replaced] = middle, here
