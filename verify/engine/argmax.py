"""The judge of claims that two objectives have the same maximisers."""

from __future__ import annotations

import math
from itertools import pairwise

import numpy as np
import scipy  # which imports `scipy.optimize`, a slow one, only when it is used

from verify.claim import Claim, Formula, Point
from verify.engine.findings import AGREES, Finding, Judge, Outcome
from verify.engine.instance import Instance
from verify.engine.objective import Chart, Objective, Slice
from verify.engine.peaks import Peak, find_peak
from verify.engine.points import GENTLE_STYLES, Style
from verify.report_data import Counterexample

_SAMPLE_SCALES = (1, 1, 1, 0.3, 3, 3, 10)
_UNBOUNDED = "an objective is unbounded, or has its supremum on the edge of the domain"
_SHARED = "one objective has more maximisers than the other"
_BLURRED = "the optimiser could not place the maximisers well enough to compare them"


class ArgmaxJudge(Judge):
    """Each point fixes the other inputs. The objectives are then compared as functions."""

    budget = 1.5e6

    def __init__(self, claim: Claim) -> None:
        super().__init__(claim)
        self.method = "optimisation"
        self._objectives: dict[Instance, tuple[Chart, list[Objective]]] = {}
        self._unbounded = self._compared = 0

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
        finding = self._compare(instance, point)
        self._compared += finding.outcome is Outcome.AGREES
        self._unbounded += finding.cause == _UNBOUNDED
        # A special point can flatten one objective, and "argmax f = v" does not say "only v".
        if finding.cause == _SHARED and (self.claim.on_paper or not ordinary):
            return Finding(Outcome.UNDECIDED, _SHARED)
        return finding

    def doubt(self) -> str | None:
        if 3 * self._unbounded > self._compared:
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
        peaks = [[_tidy(value) for value in chart.values(u)] for u in finding.evidence]
        names = self.claim.maximise
        expected, claimed = (
            peak[0] if len(peak) == 1 else dict(zip(names, peak, strict=True)) for peak in peaks
        )
        gaps = [np.abs(a - b) for a, b in zip(*peaks, strict=True)]
        moved = [np.asarray(gap > 1e-3 * max(g.max() for g in gaps)) for gap in gaps]
        differs = moved[0] if len(moved) == 1 else dict(zip(names, moved, strict=True))
        inputs = instance.named(point) | dict(zip(names, peaks[0], strict=True))
        first, second = getattr(self.claim.expected, "name", ""), self.claim.claimed.name
        remark = f"These are the maximisers in {', '.join(names)} of {first} and of {second}."
        if finding.cause == _SHARED:
            remark += " One of the objectives is largest at both, but the other is not."
        return Counterexample(dict(instance.sizes), inputs, expected, claimed, differs, remark)

    def _compare(self, instance: Instance, point: Point) -> Finding:
        chart, objectives = self.prepare(instance)
        f, g = (objective.at(point) for objective in objectives)
        if chart.states is not None:
            return _compare_states(f, g, chart.states)
        rng = instance.rng(9, int(abs(sum(np.real(value).sum() for value in point)) * 1e6) % 2**32)

        def sample() -> list[np.ndarray]:
            drawn = [scale * rng.standard_normal(chart.size) for scale in _SAMPLE_SCALES]
            return [u for u in drawn if f.defined(u) and g.defined(u)]

        samples = sample()
        if len(samples) < 3:
            samples += sample() + sample()
        if len(samples) < 3:
            return Finding(Outcome.UNDEFINED)
        if not chart.size or _increase_together(f, g, samples):
            return AGREES
        # The inverse of a singular matrix is a finite number in floats, but it is all rounding.
        if any(h.swamped(samples[0]) and h.swamped(samples[1]) for h in (f, g)):
            return Finding(Outcome.UNDEFINED)
        highest = [max(samples, key=h.value) for h in (f, g)]
        finding = _compare_peaks(f, g, [*highest, samples[-1]], thorough=False)
        if finding.outcome is not Outcome.AGREES and finding.cause != _UNBOUNDED:
            finding = _compare_peaks(f, g, samples + sample(), thorough=True)
        return finding


def _tidy(value: np.ndarray) -> np.ndarray:
    """Without the optimiser's leftovers, so that a maximiser at zero reads as zero."""
    value = np.asarray(value)
    return np.asarray(np.where(np.abs(value) < 1e-11, 0, value))


def _compare_states(f: Slice, g: Slice, states: list[np.ndarray]) -> Finding:
    table = np.array([[objective.value(u) for u in states] for objective in (f, g)])
    best = table.max(1, keepdims=True)
    if not np.isfinite(best).all():
        return Finding(Outcome.UNDEFINED)
    slack = [[h.noise(states[i])] for h, i in zip((f, g), table.argmax(1), strict=True)]
    winners = table >= best - 1e-12 * np.abs(best) - slack
    if (winners[0] == winners[1]).all():
        return AGREES
    if not (winners[0] & winners[1]).any():
        return Finding(Outcome.DIFFERS, "maximisers", [states[i] for i in table.argmax(1)])
    odd = int((winners[0] != winners[1]).argmax())
    tied = int(winners[1, odd])
    # Rounding can make a tie or break one, and underflow ties everything at zero.
    lead = best[1 - tied, 0] - table[1 - tied, odd]
    if table[tied, odd] != best[tied, 0] or lead <= 1e-6 * np.ptp(table[1 - tied]):
        return Finding(Outcome.KINK)
    if (f, g)[tied].saturates(states[odd]):
        return Finding(Outcome.KINK)
    pair = [states[odd], states[int(table[1 - tied].argmax())]]
    return Finding(Outcome.DIFFERS, _SHARED, pair[::-1] if tied else pair)


def _increase_together(f: Slice, g: Slice, samples: list[np.ndarray]) -> bool:
    """Whether g looks like an increasing function of f: same order, and same uphill direction."""
    ordered = sorted(samples, key=lambda u: (f.value(u), g.value(u)))
    if any(g.clearly_above(low, high) for low, high in pairwise(ordered)):
        return False
    if not all(_parallel(f.gradient(u), g.gradient(u)) for u in samples):
        return False
    best = ordered[-1]
    if f.gradient(best).any() != g.gradient(best).any():
        return False
    # In one dimension all directions are parallel, so also look where f turns along a line.
    for a, b in pairwise(ordered[::-1]):

        def slope(t: float, a: np.ndarray = a, b: np.ndarray = b) -> float:
            return float(np.nan_to_num(f.gradient(a + t * (b - a)) @ (b - a)))

        if slope(0) > 0 > slope(1):
            turn = scipy.optimize.brentq(slope, 0, 1, xtol=1e-9, disp=False)
            sides = [a + (turn + shift) * (b - a) for shift in (-1e-7, 1e-7)]
            flat = any(f.gradient(u).any() != g.gradient(u).any() for u in sides)
            return not flat and all(_parallel(f.gradient(u), g.gradient(u), 1e-3) for u in sides)
    # f never turned, so its peak may lie beyond the samples, and g's somewhere else.
    uphill = f.gradient(best) / (np.abs(f.gradient(best)).max() or 1)
    for length in (1, 4, 16, 64):
        further = best + length * uphill
        if not (f.defined(further) and g.defined(further)):
            break
        if f.gradient(further) @ uphill < 0:
            return len(samples) > 2 and _increase_together(f, g, [best, further])
        if not _parallel(f.gradient(further), g.gradient(further)):
            return False
    return True


def _parallel(a: np.ndarray, b: np.ndarray, within: float = 1e-6) -> bool:
    sizes = np.abs(a).max(), np.abs(b).max()
    # A product of densities underflows far from its peak, and says nothing there.
    if not all(1e-280 < size < math.inf for size in sizes):
        return True
    return bool(np.abs(a / sizes[0] - b / sizes[1]).max() <= within)


def _compare_peaks(f: Slice, g: Slice, starts: list[np.ndarray], thorough: bool) -> Finding:
    # Each objective also gets the other's peak as a start, so a shared one is never missed.
    first = find_peak(f, starts, thorough)
    second = find_peak(g, [*starts, first.at], thorough)
    first = find_peak(f, [first.at, second.at], thorough)
    if not (first.bounded and second.bounded):
        return Finding(Outcome.UNDECIDED, _UNBOUNDED)
    a, b = first.at, second.at
    distance = np.abs(a - b).max() / max(1, np.abs(a).max())
    if distance <= 1e-8:
        return AGREES
    losses = f.certainly_above(a, b), g.certainly_above(b, a)
    if _placed_apart(first, second) and (all(losses) or distance < 1e-3):
        return Finding(Outcome.DIFFERS, "maximisers", [a, b])
    if distance < 1e-4 or not any(losses):
        return AGREES
    if not all(losses):
        level = g if losses[0] else f
        if distance < 1e-2:
            return AGREES
        if level.saturates(a) or level.saturates(b):
            return Finding(Outcome.UNDECIDED, _BLURRED)
        # Rounding alone levels a wide region around a peak as flat as that of -x**8.
        if distance > 0.3:
            return Finding(Outcome.DIFFERS, _SHARED, [a, b])
        return Finding(Outcome.UNDECIDED, _BLURRED)
    # Between two peaks that really differ, each objective falls on the way to the other's.
    middle = (a + b) / 2
    apart = f.certainly_above(a, middle) and g.certainly_above(b, middle) and distance > 1e-2
    if apart or distance > 0.3:
        return Finding(Outcome.DIFFERS, "maximisers", [a, b])
    return Finding(Outcome.UNDECIDED, _BLURRED)


def _placed_apart(first: Peak, second: Peak) -> bool:
    return bool(np.abs(first.at - second.at).max() > 1e3 * (first.error + second.error))
