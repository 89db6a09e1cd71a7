"""Wrong only for some inputs: beyond a threshold, at a zero, at a tie."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import chain, cycle, islice, product

import numpy as np

from verify.claim import Point
from verify.domains import Binary, Spins
from verify.engine.diagnose.evidence import WIDE, Evidence
from verify.engine.diagnose.probe import Sample, member, with_input
from verify.engine.diagnose.sets import Band, edge, properties_of
from verify.engine.findings import Outcome
from verify.engine.instance import Instance
from verify.engine.points import INTEGERS, STYLES, draw_direction, nearby

_MOST_ENTRIES = 4096  # past this, a random point has some entry in nearly every region

Trial = tuple[Instance, Point]


@dataclass(frozen=True)
class Region:
    text: str | None  # None if the claim is right at some points, by no rule that we can name
    samples: list[Sample]  # fresh ones inside it


class Regions:
    def __init__(self, evidence: Evidence) -> None:
        self._evidence, self._probe = evidence, evidence.probe
        self._failure = evidence.probe.failure
        self._undefined = self._failure.finding.cause in ("claimed", "expected")
        own = self._failure.instance
        # Smaller shapes may be right for a reason of their own, and would prove nothing.
        self._instances = [
            instance
            for instance in evidence.instances
            if all(instance.sizes[name] >= size for name, size in own.sizes.items())
        ][:4]

    def find(self) -> Region | None:
        probe, own = self._probe, self._failure.instance
        large = sum(value.size for value in self._failure.point) > _MOST_ENTRIES
        if large or probe.local or probe.styles(own) is not STYLES:
            return None
        points = [probe.draw(own, style) for style in 3 * WIDE]
        nearby_samples = [s for point in points if (s := probe.sample(own, point))]
        nearby_samples += [s for s in self._evidence.samples if s.instance is own]
        further = (probe.sample(own, point) for point in probe.varied(own, len(STYLES)))
        if not any(self._is_wrong(s) is False for s in chain(nearby_samples, further)):
            return None
        named = self._by_property() or self._by_norm() or self._by_bands()
        return named or self._unnamed(nearby_samples)

    def _is_wrong(self, sample: Sample | None) -> bool | None:
        """As floats see it. None if they cannot tell."""
        if sample is None:
            return None
        if self._undefined:
            lacking = (
                sample.claimed if self._failure.finding.cause == "claimed" else sample.expected
            )
            return not np.isfinite(lacking).all()
        return sample.wrong if sample.wrong or sample.known.all() else None

    def _trials(self, count: int) -> Iterator[Trial]:
        for instance in self._instances:
            points = self._probe.varied(instance, count // len(self._instances))
            yield from ((instance, point) for point in points)

    def _wrong_among(self, trials: list[Trial], share: float) -> list[Sample] | None:
        samples = [self._probe.sample(*trial) for trial in trials]
        judged = [s for s in samples if s and self._is_wrong(s) is not None]
        wrong = [s for s in judged if self._is_wrong(s)]
        return wrong if len(wrong) >= max(3, share * len(judged)) else None

    def _by_property(self) -> Region | None:
        properties = [p for p in properties_of(self._evidence) if p[1](self._failure.point)]
        if not properties:
            return None
        trials = list(self._trials(60))
        trials += [(i, self._probe.draw(i, INTEGERS)) for i in self._instances for _ in range(6)]
        for text, holds in properties:
            inside = [trial for trial in trials if holds(trial[1])][:20]
            outside = (trial for trial in trials if not holds(trial[1]))
            if (wrong := self._wrong_among(inside, 0.85)) and self._probe.right_at(outside, 12):
                return Region(text, wrong)
        return None

    def _by_norm(self) -> Region | None:
        """Points just past the bound tell one on the norm from one on each entry."""
        own, start = self._failure.instance, self._failure.point
        arrays = [i for i, domain in enumerate(own.domains) if domain.continuous and domain.shape]
        for i, limit in product(arrays[:4], (1, *own.landmarks[:4])):
            above = bool(np.linalg.norm(start[i].ravel()) > limit)
            ways = (1, -1) if above else (-1, 1)
            near = [limit * (1 + way * 0.02) for way in ways]
            far = [limit * 3.0**way for way in ways]
            inside = list(self._with_norm(i, near[0], far[0]))
            if max((point[i].size for _, point in inside), default=0) < 2:
                continue
            wrong = self._wrong_among(inside, 0.9)
            elsewhere = (
                (instance, point)
                for instance, point in self._trials(36)
                if (np.linalg.norm(point[i].ravel()) > limit) != above
            )
            outside = chain(self._with_norm(i, near[1], far[1]), elsewhere)
            if wrong and self._probe.right_at(outside, 12):
                return Region(f"||{own.names[i]}|| {'<>'[above]} {limit:g}", wrong)
        return None

    def _with_norm(self, position: int, *norms: float) -> Iterator[Trial]:
        for norm, instance in product(norms, islice(cycle(self._instances), 6)):
            point = self._probe.draw(instance)
            scaled = point[position] * norm / np.linalg.norm(point[position].ravel())
            if (value := member(instance.domains[position], scaled)) is not None:
                yield instance, with_input(point, position, value)

    def _by_bands(self) -> Region | None:
        found: list[tuple[Band, tuple[bool, bool]]] = []
        for position in range(min(len(self._failure.point), 6)):
            options = self._scan(position)
            found += islice((option for option in options if self._needed(option[0])), 1)
        # Ordinary points seldom meet the other bands, so each is tried again inside them.
        bands = [band for band, _ in found]
        for band in bands if len(bands) > 1 else ():
            if not self._probe.right_at(self._cleared(band, self._planted(bands)), 4):
                found = [option for option in found if option[0] is not band]
        planted = list(self._planted([band for band, _ in found]))
        if not found or not (wrong := self._wrong_among(planted, 0.3)):
            return None
        texts = [
            band.text(self._failure.instance.names[band.position], ends) for band, ends in found
        ]
        arrays = any(self._failure.point[band.position].ndim for band, _ in found)
        return Region(" and ".join(texts) + (" in some entry" if arrays else ""), wrong)

    def _scan(self, position: int) -> Iterator[tuple[Band, tuple[bool, bool]]]:
        """The band of values around the counterexample's, moving one entry at a time."""
        instance, point = self._failure.instance, self._failure.point
        domain, value = instance.domains[position], point[position]
        if isinstance(domain, Binary | Spins) and value.size == 1:
            yield Band(position, value.item(), value.item()), (True, True)
        if not (domain.continuous and domain.flat) or np.iscomplexobj(value):
            return
        for index in list(np.ndindex(value.shape))[:3]:

            def moved(to: float, index: tuple[int, ...] = index) -> Point | None:
                changed = value.copy()
                changed[index] = to
                return (
                    None
                    if member(domain, changed) is None
                    else with_input(point, position, changed)
                )

            def wrong(to: float, moved: Callable[..., Point | None] = moved) -> bool | None:
                at = moved(to)
                return None if at is None else self._is_wrong(self._probe.sample(instance, at))

            low, high = (edge(wrong, float(value[index]), way) for way in (-1, 1))
            if low is None or high is None or np.isinf([low, high]).all():
                continue
            closed = [
                (at := moved(end)) is not None
                and self._probe.outcome(instance, at) is Outcome.DIFFERS
                for end in (low, high)
            ]
            if low == -high != 0:
                yield Band(position, 0, high, True), (True, closed[1])
            yield Band(position, low, high), (closed[0], closed[1])
            if low >= 0:
                yield Band(position, low, high, True), (closed[0], closed[1])
            elif high <= 0:
                yield Band(position, abs(high), -low, True), (closed[1], closed[0])
            if low != high and 0 not in (low, high) and np.isfinite(high - low):
                yield from self._mirrored(position, wrong, low, high)
            return

    def _mirrored(
        self, position: int, wrong: Callable[[float], bool | None], low: float, high: float
    ) -> Iterator[tuple[Band, tuple[bool, bool]]]:
        """A band may be half of one, parted by a value at which the sides happen to meet."""
        width = high - low
        if wrong(low - width / 2):
            yield Band(position, float(f"{low - width:.9g}"), high), (False, False)
        if wrong(high + width / 2):
            yield Band(position, low, float(f"{high + width:.9g}")), (False, False)

    def _needed(self, band: Band) -> bool:
        """Whether the claim is right wherever no entry lies in the band."""
        probe, i = self._probe, band.position
        own, start = self._failure.instance, self._failure.point
        if band.magnitude and band.low == 0 and np.isinf(band.high):
            return False

        def trials() -> Iterator[Trial]:
            # A tie or a match between inputs survives a shift, and a mere value does not.
            for shift in (0.5, -3.0):
                shifted = [
                    np.asarray(d.coerce(x + shift)) if d.continuous else x
                    for d, x in zip(own.domains, start, strict=True)
                ]
                yield own, tuple(shifted)
                yield own, with_input(start, i, shifted[i])
            yield from ((own, probe.redrawn(own, start, j)) for j in range(len(start)))
            yield from ((s.instance, s.point) for s in self._evidence.samples if self._is_wrong(s))
            yield from map(_mirror_image, self._planted([band]))
            yield from self._trials(36)

        outside = list(self._cleared(band, trials()))
        samples = (probe.sample(*trial) for trial in outside)
        # That both sides vanish outside the band says nothing about the mistake.
        return probe.right_at(iter(outside), 16) and (
            self._undefined or any(s and s.agrees_on_something.any() for s in samples)
        )

    def _planted(self, bands: list[Band]) -> Iterator[Trial]:
        for instance in islice(cycle(self._instances), 12):
            point = self._probe.draw(instance)
            for band in bands:
                raw = band.inside(point[band.position].shape, self._probe.rng)
                value = instance.domains[band.position].coerce(raw)
                point = with_input(point, band.position, value)
            yield instance, point

    def _cleared(self, band: Band, trials: Iterator[Trial]) -> Iterator[Trial]:
        """The same points, with each entry that lies in the band moved out of it."""
        for instance, point in trials:
            domain, value = instance.domains[band.position], point[band.position]
            other = band.outside(value.shape, self._probe.rng)
            if not domain.continuous:
                other = np.full(value.shape, -1.0 if band.low > 0 else 1.0)
            value = np.asarray(domain.coerce(np.where(band.holds(value), other, value)))
            if not band.holds(value).any():
                yield instance, with_input(point, band.position, value)

    def _unnamed(self, samples: list[Sample]) -> Region | None:
        """A faint mistake also vanishes at some points, so the wrong ones must be plainly wrong."""
        if self._undefined:
            return None
        probe, own = self._probe, self._failure.instance
        right = [s for s in samples if not s.wrong and s.agrees_on_something.any()]
        wrong = [s for s in samples if s.wrong]
        sizes = [np.abs(s.gap / (abs(s.expected) + abs(s.claimed)))[s.differs].max() for s in wrong]
        if len(right) < 4 or not wrong or min(sizes) < 1e-5:
            return None
        direction = draw_direction(own.domains, probe.rng)
        around = [
            probe.sample(own, nearby(own.domains, s.point, direction, 1e-3)) for s in right[:4]
        ]
        if not all(sample and not sample.wrong for sample in around):
            return None
        return Region(None, [])


def _mirror_image(trial: Trial) -> Trial:
    instance, point = trial
    negated = (
        member(domain, -value) if domain.continuous else None
        for domain, value in zip(instance.domains, point, strict=True)
    )
    return instance, tuple(x if y is None else y for x, y in zip(point, negated, strict=True))
