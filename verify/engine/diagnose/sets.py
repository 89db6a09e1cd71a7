"""Sets of inputs that can be put in words: a band of values, a tie, a singular matrix."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise, permutations

import numpy as np

from verify.claim import Point
from verify.domains import Labels, Symmetric
from verify.engine.diagnose import words
from verify.engine.diagnose.evidence import Evidence

# Not round numbers, so that none falls on a kink.
_STEPS = 1.0137 * np.array([1e-7, 1e-3, 0.03, 0.2, 0.6, 1.2, 2.3, 4.4, 8.5, 17, 33, 70])
_GRID = np.concatenate([-_STEPS[::-1], _STEPS])
_BISECTIONS = 40


@dataclass(frozen=True)
class Band:
    """The values of one input from `low` to `high`, or their magnitudes."""

    position: int
    low: float
    high: float
    magnitude: bool = False

    def holds(self, value: np.ndarray) -> np.ndarray:
        value = np.abs(value) if self.magnitude else value
        return np.asarray((self.low <= value) & (value <= self.high))

    def inside(self, shape: tuple[int, ...], rng: np.random.Generator) -> np.ndarray:
        sign = rng.choice([-1, 1], shape) if self.magnitude else 1
        if np.isfinite(self.high - self.low):
            return np.asarray(sign * rng.uniform(self.low, self.high, shape))
        depth = rng.exponential(1, shape)
        return np.asarray(sign * (self.low + depth if np.isfinite(self.low) else self.high - depth))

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


def edge(wrong: Callable[[float], bool | None], start: float, way: int) -> float | None:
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


def properties_of(evidence: Evidence) -> Iterator[tuple[str, Callable[[Point], bool]]]:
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
        for text, test in tests.items():
            yield text, lambda point, i=i, test=test: bool(test(point[i]))  # type: ignore[misc]
    for i, j in permutations(real[:5], 2):
        if evidence.input_axes(j) in ([], evidence.input_axes(i)):
            a, b = (evidence.instances[0].names[k] for k in (i, j))
            some = " in some entry" if evidence.input_axes(i) else ""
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


def _repeats(value: np.ndarray) -> bool:
    return len(np.unique(value)) < value.size


def _repeats_eigenvalue(matrix: np.ndarray) -> bool:
    spectrum = np.linalg.eigvalsh(matrix)
    return any(b - a <= 1e-14 * np.abs(spectrum).max() for a, b in pairwise(spectrum))
