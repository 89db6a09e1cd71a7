"""The first look at a point, in floats. Nearly every point ends here."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from verify.claim import Point
from verify.engine.instance import Instance
from verify.engine.settle import AGREEMENT
from verify.evaluate.arithmetic import Floats, Shaken
from verify.evaluate.derivatives import DerivativeSide
from verify.evaluate.sides import Side


@dataclass(frozen=True)
class Screening:
    expected: np.ndarray | None  # None where there is no autodiff
    claimed: np.ndarray
    suspicion: np.ndarray  # of each entry: 0 if it agrees, above 1 if rounding cannot explain it
    noise: np.ndarray  # where it was measured, else 0

    @property
    def scale(self) -> float:
        sizes = np.abs(self.claimed if self.expected is None else self.expected)
        return float(sizes[np.isfinite(sizes)].max(initial=0))


def screen(instance: Instance, point: Point) -> Screening:
    sides = (instance.expected, instance.claimed)
    (expected, expected_run), (claimed, claimed_run) = (instance.floats(s, point) for s in sides)
    assert claimed is not None
    noise = np.zeros(len(claimed))
    if expected is None:
        return Screening(None, claimed, np.full(len(claimed), np.inf), noise)
    gap = np.abs(expected - claimed)
    finite = np.isfinite(gap)
    suspect = ~(finite & (gap <= AGREEMENT * np.abs(expected)))
    if not suspect.any():
        return Screening(expected, claimed, noise, noise)
    for salt in (1, 2, 3) if (suspect & finite).any() else ():
        change = np.abs(shaken(instance, sides[1], point, claimed_run, salt) - claimed)
        noise = np.fmax(noise, change)
        if not (gap > 4 * noise)[suspect].any():
            break
        change = np.abs(shaken(instance, sides[0], point, expected_run, salt) - expected)
        noise = np.fmax(noise, change)
        if not (gap > 4 * noise)[suspect].any() or (gap > 1e8 * noise)[suspect & (noise > 0)].any():
            break
    suspicion = np.where(finite & np.isfinite(noise), np.minimum(gap / (4 * noise), 1e300), np.inf)
    return Screening(expected, claimed, np.where(suspect, suspicion, 0), noise)


def shaken(instance: Instance, side: Side, point: Point, plain: Floats, salt: int) -> np.ndarray:
    """The side's value again, under other rounding."""
    run = Shaken(instance.meter, salt, plain.decisions)
    with run.active():
        value = side.value(tuple(map(run.lift, point)), run)
    assert value is not None
    return (
        run.shake(side.along_domain(run.shake(value)))
        if isinstance(side, DerivativeSide)
        else value
    )
