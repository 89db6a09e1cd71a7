"""The judge of claims that two objectives have the same maximisers."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
from scipy import optimize

from verify.claim import Claim, Formula, Point
from verify.engine.findings import AGREES, Finding, Judge, Outcome
from verify.engine.instance import Instance
from verify.engine.objective import Chart, Objective, Slice
from verify.engine.points import GENTLE_STYLES, Style
from verify.report import Counterexample

_SAMPLE_SCALES = (1, 1, 1, 0.3, 3, 3, 10)
_FAR = 1e4  # in the chart's coordinates, where a maximiser counts as having run away
_UNBOUNDED = "an objective is unbounded, or has its supremum on the edge of the domain"


@dataclass(frozen=True)
class _Peak:
    at: np.ndarray
    bounded: bool


class ArgmaxJudge(Judge):
    """Each point fixes the other inputs. The objectives are then compared as functions."""

    def __init__(self, claim: Claim) -> None:
        super().__init__(claim)
        self.method = "optimisation"
        self._objectives: dict[Instance, tuple[Chart, list[Objective]]] = {}
        self._unbounded = self._optimised = 0

    def styles(self, instance: Instance) -> tuple[Style, ...]:
        return GENTLE_STYLES

    def prepare(self, instance: Instance) -> tuple[Chart, list[Objective]]:
        if instance not in self._objectives:
            assert isinstance(self.claim.expected, Formula)
            chart = Chart(instance, self.claim.maximise)
            formulas = (self.claim.expected, self.claim.claimed)
            self._objectives[instance] = chart, [Objective(f, instance, chart) for f in formulas]
        return self._objectives[instance]

    def judge(self, instance: Instance, point: Point, *, ordinary: bool = False) -> Finding:
        chart, objectives = self.prepare(instance)
        f, g = (objective.at(point) for objective in objectives)
        if chart.states is not None:
            return _compare_states(f, g, chart.states)
        rng = instance.rng(9, int(abs(sum(np.real(value).sum() for value in point)) * 1e6) % 2**32)
        samples = [scale * rng.standard_normal(chart.size) for scale in _SAMPLE_SCALES]
        samples = [u for u in samples if f.defined(u) and g.defined(u)]
        if len(samples) < 3:
            return Finding(Outcome.UNDEFINED)
        if _increase_together(f, g, samples):
            return AGREES
        finding = _compare_peaks(f, g, samples[:2], polish=False)
        if finding.outcome is not Outcome.AGREES and finding.cause != _UNBOUNDED:
            more = [scale * rng.standard_normal(chart.size) for scale in _SAMPLE_SCALES * 2]
            starts = samples + [u for u in more if f.defined(u) and g.defined(u)]
            finding = _compare_peaks(f, g, starts, polish=True)
        self._optimised += 1
        self._unbounded += finding.cause == _UNBOUNDED
        return finding

    def doubt(self) -> str | None:
        if 2 * self._unbounded > self._optimised:
            return (
                f"neither objective is an increasing function of the other, and {_UNBOUNDED}, "
                "so there are no maximisers to compare. Add a penalty, or narrow the domains."
            )
        return None

    def conclude(self) -> None:
        if self._unbounded:
            self.warnings["unbounded"] = f"some points were passed over, because {_UNBOUNDED}"

    def counterexample(self, instance: Instance, point: Point, finding: Finding) -> Counterexample:
        chart, _ = self.prepare(instance)
        peaks = [chart.values(u) for u in finding.evidence]
        names = self.claim.maximise
        expected, claimed = (
            peak[0] if len(peak) == 1 else dict(zip(names, peak, strict=True)) for peak in peaks
        )
        moved = [~np.isclose(a, b, 1e-4, 1e-6) for a, b in zip(*peaks, strict=True)]
        differs = np.asarray(moved[0]) if len(moved) == 1 else dict(zip(names, moved, strict=True))
        inputs = instance.named(point) | dict(zip(names, peaks[0], strict=True))
        first, second = getattr(self.claim.expected, "name", ""), self.claim.claimed.name
        remark = f"These are the maximisers in {', '.join(names)} of {first} and of {second}."
        return Counterexample(dict(instance.sizes), inputs, expected, claimed, differs, remark)


def _compare_states(f: Slice, g: Slice, states: list[np.ndarray]) -> Finding:
    table = np.array([[objective.value(u) for u in states] for objective in (f, g)])
    if np.isnan(table).any():
        return Finding(Outcome.UNDEFINED)
    best = table.max(1, keepdims=True)
    winners = table >= best - 1e-9 * np.abs(best)
    if (winners[0] == winners[1]).all():
        return AGREES
    if (winners[0] & winners[1]).any():
        return Finding(Outcome.KINK)  # a tie, which rounding may have made or broken
    return Finding(Outcome.DIFFERS, "maximisers", [states[i] for i in table.argmax(1)])


def _increase_together(f: Slice, g: Slice, samples: list[np.ndarray]) -> bool:
    """Whether g looks like an increasing function of f: same order, and same uphill direction."""
    ordered = sorted(samples, key=f.value)
    for low, high in zip(ordered, ordered[1:], strict=False):
        if f.clearly_above(high, low) != g.clearly_above(high, low) and g.clearly_above(low, high):
            return False
    if not all(_parallel(f.gradient(u), g.gradient(u)) for u in samples):
        return False
    if any(f.gradient(u).any() for u in samples) != any(g.gradient(u).any() for u in samples):
        return False
    # In one dimension all directions are parallel, so also look where f turns along a line.
    for a, b in zip(ordered[::-1], ordered[-2::-1], strict=False):

        def slope(t: float, a: np.ndarray = a, b: np.ndarray = b) -> float:
            return float(np.nan_to_num(f.gradient(a + t * (b - a)) @ (b - a)))

        if slope(0) > 0 > slope(1):
            turn = optimize.brentq(slope, 0, 1, xtol=1e-7, disp=False)
            sides = [a + (turn + shift) * (b - a) for shift in (-1e-5, 1e-5)]
            return all(_parallel(f.gradient(u), g.gradient(u), 1e-3) for u in sides)
    # f never turned, so its peak may lie beyond the samples, and g's somewhere else.
    best = ordered[-1]
    uphill = f.gradient(best) / (np.abs(f.gradient(best)).max() or 1)
    for length in (1, 4, 16, 64):
        further = best + length * uphill
        if not (f.defined(further) and g.defined(further)):
            break
        if f.gradient(further) @ uphill < 0:
            return _increase_together(f, g, [best, further]) if len(samples) > 2 else True
        if not _parallel(f.gradient(further), g.gradient(further)):
            return False
    return True


def _parallel(a: np.ndarray, b: np.ndarray, within: float = 1e-6) -> bool:
    sizes = np.abs(a).max(), np.abs(b).max()
    # A product of densities underflows far from its peak, and says nothing there.
    if not all(1e-280 < size < math.inf for size in sizes):
        return True
    return bool(np.abs(a / sizes[0] - b / sizes[1]).max() <= within)


def _compare_peaks(f: Slice, g: Slice, starts: list[np.ndarray], polish: bool) -> Finding:
    first, second = _peak(f, starts, polish), _peak(g, starts, polish)
    # Each objective also gets the other's peak as a start, so a shared one is never missed.
    second = _peak(g, [first.at, second.at], polish)
    first = _peak(f, [first.at, second.at], polish)
    if not (first.bounded and second.bounded):
        return Finding(Outcome.UNDECIDED, _UNBOUNDED)
    a, b = first.at, second.at
    distance = np.abs(a - b).max() / max(1, np.abs(a).max())
    losses = f.clearly_above(a, b), g.clearly_above(b, a)
    if distance < 1e-4 or not any(losses):
        return AGREES
    # Between two peaks that really differ, each objective falls on the way to the other's.
    middle = (a + b) / 2
    apart = f.clearly_above(a, middle) and g.clearly_above(b, middle) and distance > 1e-3
    if (all(losses) and (apart or distance > 0.3)) or (distance > 0.3 and not _steep(f, g, a, b)):
        return Finding(Outcome.DIFFERS, "maximisers", [a, b])
    return AGREES if distance < 1e-2 and not all(losses) else Finding(Outcome.UNDECIDED)


def _steep(f: Slice, g: Slice, a: np.ndarray, b: np.ndarray) -> bool:
    """Whether the objective that ties at both peaks does so only to within its rounding."""
    level = g if f.clearly_above(a, b) else f
    return abs(level.value(a) - level.value(b)) > 1e-13 * abs(level.value(a)) or level.value(a) == 0


def _peak(objective: Slice, starts: list[np.ndarray], polish: bool) -> _Peak:
    best = max((objective.climb(start, _FAR) for start in starts), key=objective.height)
    if polish and np.abs(best).max() < _FAR:
        # Gradient methods stall at a kink.
        found = optimize.minimize(
            lambda u: -objective.height(u),
            best,
            method="Nelder-Mead",
            options={"xatol": 1e-7, "fatol": math.inf, "maxfev": 300},
        )
        best = found.x if objective.clearly_above(found.x, best) else best
    # A supremum that is only approached leaves the ray beyond the best point no lower.
    size = np.abs(best).max()
    approached = size > 8 and not objective.clearly_above(best, 1.5 * best)
    slope = objective.gradient(best)
    rising = objective.clearly_above(best + slope / (np.abs(slope).max() or 1), best)
    return _Peak(best, size < _FAR and not approached and not rising)
