"""The first look at a point, in floats. Nearly every point ends here."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from verify.claim import Point
from verify.engine.instance import Instance
from verify.engine.reading import steps_for
from verify.engine.settle import AGREEMENT
from verify.evaluate.arithmetic import Floats, Shaken
from verify.evaluate.derivatives import DerivativeSide
from verify.evaluate.sides import Side

_BY_DIFFERENCES = 1e-9  # of each entry, or of a hundredth of a typical one
_SHORT_STEP = 2.0**-14  # of the longest, where truncation and rounding are alike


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


def agrees_by_differences(
    instance: Instance, point: Point, claimed: np.ndarray, entries: np.ndarray, typical: float
) -> bool:
    """The screen where there is no autodiff. So close a match needs no measure of noise."""
    side, arithmetic, given = instance.expected, Floats(instance.meter), claimed[entries]
    scale = np.abs(given).max(initial=typical)
    if not (np.isfinite(claimed).all() and scale):
        return False
    allowed = _BY_DIFFERENCES * (np.abs(given) + scale / 100)

    def central(step: float) -> np.ndarray:
        with arithmetic.active():
            return np.mean([side.quotient(point, arithmetic, h, entries) for h in (step, -step)], 0)

    step = steps_for(instance, side, point)[0] * _SHORT_STEP
    narrow = central(step)
    if (np.abs(narrow - given) <= allowed).all():
        return True
    return bool((np.abs((16 * narrow - central(4 * step)) / 15 - given) <= allowed).all())
