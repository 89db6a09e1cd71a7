"""Wrong only for some inputs: beyond a threshold, at a zero, at a tie."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice, pairwise, permutations

import numpy as np

from verify.claim import Point
from verify.domains import Binary, Labels, Spins, Symmetric
from verify.engine.diagnose import words
from verify.engine.diagnose.evidence import WIDE, Evidence
from verify.engine.diagnose.probe import Sample, member, with_input
from verify.engine.findings import Outcome
from verify.engine.instance import Instance
from verify.engine.points import INTEGERS, STYLES, draw_direction, nearby

# Not round numbers, so that none falls on a kink.
_STEPS = 1.0137 * np.array([1e-7, 1e-3, 0.03, 0.2, 0.6, 1.2, 2.3, 4.4, 8.5, 17, 33, 70])
_GRID = np.concatenate([-_STEPS[::-1], _STEPS])
_BISECTIONS = 40

Trial = tuple[Instance, Point]


@dataclass(frozen=True)
class Region:
    text: str | None  # None if the claim is right at some points, by no rule that we can name
    samples: list[Sample]  # fresh ones inside it


@dataclass(frozen=True)
class _Band:
    """The values of one input from `low` to `high`, or their magnitudes."""

    position: int
    low: float
    high: float
    magnitude: bool = False

    def holds(self, value: np.ndarray) -> np.ndarray:
        value = np.abs(value) if self.magnitude else value
        return np.asarray((self.low <= value) & (value <= self.high))

    def inside(self, shape: tuple[int, ...], rng: np.random.Generator) -> np.ndarray:
        if np.isfinite(self.high - self.low):
            return np.asarray(rng.uniform(self.low, self.high, shape))
        depth = rng.exponential(1, shape)
        return np.asarray(self.low + depth if np.isfinite(self.low) else self.high - depth)

    def outside(self, shape: tuple[int, ...], rng: np.random.Generator) -> np.ndarray:
        """Often just outside, where a threshold that moves with another input would show."""
        ends = [(e, way) for e, way in ((self.low, -1), (self.high, 1)) if np.isfinite(e)]
        ends = ends[-1:] if self.magnitude and self.low == 0 else ends
        end, way = np.array(ends)[rng.integers(len(ends), size=shape or (1,))].T
        value = (end + way * (np.abs(end) + (end == 0)) * 10 ** rng.uniform(-4, 0, end.shape)).T
        return value.reshape(shape) * (rng.choice([-1, 1], shape) if self.magnitude else 1)

    def text(self, name: str, closed: tuple[bool, bool]) -> str:
        name, (low, high) = f"|{name}|" if self.magnitude else name, (self.low, self.high)
        if low == high:
            return f"{name} = {low:.7g}"
        if np.isinf(high):
            return f"{name} {'>≥'[closed[0]]} {low:.7g}"
        upper = f"{name} {'<≤'[closed[1]]} {high:.7g}"
        open_below = np.isinf(low) or (self.magnitude and low == 0)
        return upper if open_below else f"{low:.7g} {'<≤'[closed[0]]} {upper}"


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
        if probe.local or probe.styles(own) is not STYLES:
            return None
        points = [probe.draw(own, style) for style in 3 * WIDE]
        nearby_samples = [s for point in points if (s := probe.sample(own, point))]
        nearby_samples += [s for s in self._evidence.samples if s.instance is own]
        if not any(self._is_wrong(s) is False for s in nearby_samples):
            return None
        return self._by_property() or self._by_bands() or self._unnamed(nearby_samples)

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
        properties = [p for p in _properties(self._evidence) if p[1](self._failure.point)]
        if not properties:
            return None
        trials = list(self._trials(60))
        trials += [(i, self._probe.draw(i, INTEGERS)) for i in self._instances for _ in range(6)]
        for text, holds in properties:
            inside = [trial for trial in trials if holds(trial[1])][:12]
            # Points of one sign would let a bound on a norm pass for a bound on the entries.
            inside += [trial for trial in map(_mirror_image, inside) if holds(trial[1])]
            outside = (trial for trial in trials if not holds(trial[1]))
            if (wrong := self._wrong_among(inside, 0.85)) and self._probe.right_at(outside, 12):
                return Region(text, wrong)
        return None

    def _by_bands(self) -> Region | None:
        found: list[tuple[_Band, tuple[bool, bool]]] = []
        for position in range(min(len(self._failure.point), 6)):
            options = self._scan(position)
            found += islice((option for option in options if self._needed(option[0])), 1)
        if not found:
            return None
        trials = []
        for instance in np.resize(np.array(self._instances, object), 10):
            point = self._probe.draw(instance)
            for band, _ in found:
                raw = band.inside(point[band.position].shape, self._probe.rng)
                value = instance.domains[band.position].coerce(raw)
                point = with_input(point, band.position, value)
            trials.append((instance, point))
        if not (wrong := self._wrong_among(trials, 0.5)):
            return None
        texts = [
            band.text(self._failure.instance.names[band.position], ends) for band, ends in found
        ]
        arrays = any(self._failure.point[band.position].ndim for band, _ in found)
        return Region(" and ".join(texts) + " in some entry" * arrays, wrong)

    def _scan(self, position: int) -> Iterator[tuple[_Band, tuple[bool, bool]]]:
        """The band of values around the counterexample's, moving one entry at a time."""
        instance, point = self._failure.instance, self._failure.point
        domain, value = instance.domains[position], point[position]
        if isinstance(domain, Binary | Spins) and value.size == 1:
            yield _Band(position, value.item(), value.item()), (True, True)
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

            low, high = (_edge(wrong, float(value[index]), way) for way in (-1, 1))
            if low is None or high is None or np.isinf([low, high]).all():
                continue
            closed = [
                (at := moved(end)) is not None
                and self._probe.outcome(instance, at) is Outcome.DIFFERS
                for end in (low, high)
            ]
            if low == -high != 0:
                yield _Band(position, 0, high, True), (True, closed[1])
            yield _Band(position, low, high), (closed[0], closed[1])
            if low >= 0:
                yield _Band(position, low, high, True), (closed[0], closed[1])
            elif high <= 0:
                yield _Band(position, abs(high), -low, True), (closed[1], closed[0])
            if low != high and 0 not in (low, high) and np.isfinite(high - low):
                yield from self._mirrored(position, wrong, low, high)
            return

    def _mirrored(
        self, position: int, wrong: Callable[[float], bool | None], low: float, high: float
    ) -> Iterator[tuple[_Band, tuple[bool, bool]]]:
        """A band may be half of one, parted by a value at which the sides happen to meet."""
        width = high - low
        if wrong(low - width / 2):
            yield _Band(position, float(f"{low - width:.9g}"), high), (False, False)
        if wrong(high + width / 2):
            yield _Band(position, low, float(f"{high + width:.9g}")), (False, False)

    def _needed(self, band: _Band) -> bool:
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
            yield from self._trials(36)

        def cleared() -> Iterator[Trial]:
            for instance, point in trials():
                domain, value = instance.domains[i], point[i]
                other = band.outside(value.shape, probe.rng)
                if not domain.continuous:
                    other = np.full(value.shape, -1.0 if band.low > 0 else 1.0)
                value = np.asarray(domain.coerce(np.where(band.holds(value), other, value)))
                if not band.holds(value).any():
                    yield instance, with_input(point, i, value)

        outside = list(cleared())
        samples = (probe.sample(*trial) for trial in outside)
        # That both sides vanish outside the band says nothing about the mistake.
        return probe.right_at(iter(outside), 16) and (
            self._undefined or any(s and s.agrees_on_something.any() for s in samples)
        )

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


def _edge(wrong: Callable[[float], bool | None], start: float, way: int) -> float | None:
    """Where the claim stops being wrong, going one way. None unless that is a round number."""
    grid = _GRID[(_GRID - start) * way > 0][::way]
    inner, outer = start, None
    for candidate in grid:
        found = wrong(candidate)
        if found is False:
            outer = candidate
            break
        inner = candidate if found else inner
    if outer is None:
        return way * np.inf
    if inner == start and wrong(start + way * 1e-9 * (abs(start) or 1e-3)) is False:
        return start
    for _ in range(_BISECTIONS):
        middle = (inner + outer) / 2
        inner, outer = (inner, middle) if wrong(middle) is False else (middle, outer)
        if abs(inner - outer) < 1e-10 * abs(inner) or max(abs(inner), abs(outer)) < 1e-11:
            break
    if abs(inner) < 1e-10:
        return 0.0
    for digits in range(1, 7):
        rounded = float(f"{inner:.{digits}g}")
        if abs(rounded - inner) < 10.0 ** -(digits + 3) * abs(inner):
            return rounded
    return None


def _properties(evidence: Evidence) -> Iterator[tuple[str, Callable[[Point], bool]]]:
    domains = evidence.instances[0].domains
    real = [i for i, d in enumerate(domains) if d.continuous and d.dtype is np.float64]
    for i, domain in enumerate(domains):
        name, axes = words.input_name(evidence, i), evidence.input_axes(i)
        tests: dict[str, Callable[[np.ndarray], object]] = {}
        if isinstance(domain, Labels) and axes:
            tests[f"{name} repeats a value"] = _repeats
        if i in real and len(axes) == 2 and axes[0] == axes[1]:
            if isinstance(domain, Symmetric):
                tests[f"{name} has a repeated eigenvalue"] = _repeats_eigenvalue
            tests[f"{name} is singular"] = lambda x: np.linalg.matrix_rank(x) < len(x)
            tests[f"det({name}) < 0"] = lambda x: np.linalg.det(x) < 0
        if i in real and axes:
            tests[f"all of {name} is 0"] = lambda x: not x.any()
            tests[f"{name} has equal entries"] = _repeats
            tests[f"the largest entry of {name} is tied"] = lambda x: (x == x.max()).sum() > 1
            for limit in (1, *evidence.probe.failure.instance.landmarks[:4]):
                tests[f"||{name}|| < {limit:g}"] = partial(_norm_is, np.less, limit)
                tests[f"||{name}|| > {limit:g}"] = partial(_norm_is, np.greater, limit)
        for text, test in tests.items():
            yield text, lambda point, i=i, test=test: bool(test(point[i]))  # type: ignore[misc]
    for i, j in permutations(real[:5], 2):
        if evidence.input_axes(j) in ([], evidence.input_axes(i)):
            a, b = (evidence.instances[0].names[k] for k in (i, j))
            some = " in some entry" * bool(evidence.input_axes(i))
            relations: dict[str, Callable[..., np.ndarray]] = {
                f"{a} = {b}": np.equal,
                f"{a} < {b}": np.less,
                f"{a} > {b}": np.greater,
                f"|{a}| > {b}": lambda x, y: abs(x) > y,
                f"|{a}| < {b}": lambda x, y: abs(x) < y,
                f"{a} < -{b}": lambda x, y: x < -y,
            }
            for text, relation in relations.items():
                yield text + some, lambda p, i=i, j=j, r=relation: bool(r(p[i], p[j]).any())  # type: ignore[misc]


def _norm_is(compare: np.ufunc, limit: float, value: np.ndarray) -> bool:
    return bool(compare(np.linalg.norm(value.ravel()), limit))


def _repeats(value: np.ndarray) -> bool:
    return len(np.unique(value)) < value.size


def _repeats_eigenvalue(matrix: np.ndarray) -> bool:
    spectrum = np.linalg.eigvalsh(matrix)
    return any(b - a <= 1e-14 * np.abs(spectrum).max() for a, b in pairwise(spectrum))
