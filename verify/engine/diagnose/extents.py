"""Wrong only at some sizes, such as N ≠ D or K > 1."""

from __future__ import annotations

import math
from collections.abc import Iterator
from itertools import permutations, product

import numpy as np

from verify.claim import DEFAULT_SIZES
from verify.engine.diagnose import words
from verify.engine.diagnose.evidence import Evidence
from verify.engine.diagnose.probe import Probe
from verify.engine.diagnose.words import Clause
from verify.engine.instance import Instance

_MOST_SHAPES = 1500  # on which rules are told apart
_MOST_QUESTIONS = 8


def right_at_one(evidence: Evidence) -> Clause | None:
    probe, found = evidence.probe, []
    if probe.local:
        return None
    for name, (low, high) in probe.claim.sizes.items():
        if (
            low > 1
            or high == 1
            or any(s.wrong and s.instance.sizes[name] == 1 for s in evidence.samples)
        ):
            continue
        others = [evidence.spread[0].instance, evidence.spread[-1].instance]
        instances = (probe.instance({**other.sizes, name: 1}) for other in others)
        if all(instance and _is_right(probe, instance) for instance in instances):
            found.append(f"{name} = 1")
    return Clause(("some-inputs",), f"is right at {words.listed(found, 'or')}") if found else None


def _is_right(probe: Probe, instance: Instance, count: int = 12) -> bool:
    first = probe.sample(instance, probe.draw(instance))
    points = ((instance, point) for point in probe.varied(instance, count))
    return first is not None and not first.wrong and probe.right_at(points, count // 2)


def some_sizes(evidence: Evidence) -> Clause | None:
    """A rule that parts the sizes at which ordinary points are wrong from those that are right."""
    probe, ranges = evidence.probe, evidence.probe.claim.sizes
    if probe.local or not ranges:
        return None
    seen = {
        i: any(s.wrong for s in evidence.samples if s.instance is i) for i in evidence.instances
    }
    # Many a mistake vanishes at a size of 1, which `right_at_one` says more cheaply.
    if all(wrong or 1 in instance.sizes.values() for instance, wrong in seen.items()):
        return None
    ordinary = [s for s in evidence.survey[1:] if s.instance is probe.failure.instance]
    if not all(sample.wrong for sample in ordinary):
        return None
    grid = _grid(evidence)
    columns = dict(zip(ranges, grid.T, strict=True))
    rules: dict[bytes, tuple[str, np.ndarray]] = {}
    for text, truth in _rules(columns):
        if all(truth[row] == wrong for row, wrong in enumerate(seen.values())):
            rules.setdefault(truth.tobytes(), (text, truth))
    alive, asked = list(rules.values()), set(range(len(seen)))
    confirmed = 0
    for _ in range(_MOST_QUESTIONS + 4):
        open_rows = [row for row in range(len(grid)) if row not in asked]
        if not alive or not open_rows or confirmed == 4:
            break
        if len(alive) > 1:
            share = np.mean([truth for _, truth in alive], 0)
            row = min(open_rows, key=lambda row: abs(share[row] - 0.5))
        else:
            wanted = [row for row in open_rows if alive[0][1][row] == confirmed % 2] or open_rows
            row, confirmed = wanted[probe.rng.integers(len(wanted))], confirmed + 1
        asked.add(row)
        instance = probe.instance(dict(zip(ranges, map(int, grid[row]), strict=True)))
        if instance and (wrong := _is_wrong(probe, instance)) is not None:
            seen[instance] = wrong
            alive = [(text, truth) for text, truth in alive if truth[row] == wrong]
    if len(alive) != 1 or not all(wrong or _is_right(probe, i, 6) for i, wrong in seen.items()):
        return None
    return Clause(("some-inputs",), f"is wrong only when {alive[0][0]}")


def _is_wrong(probe: Probe, instance: Instance) -> bool | None:
    if not instance.same_shape:
        return True
    samples = [probe.sample(instance, probe.draw(instance)) for _ in range(3)]
    judged = [sample.wrong for sample in samples if sample and sample.known.any()]
    return any(judged) if judged else None


def _grid(evidence: Evidence) -> np.ndarray:
    """Sizes, a row for each shape, starting with those of the evidence."""
    ranges, rng = evidence.probe.claim.sizes.values(), evidence.probe.rng
    rows = [tuple(instance.sizes.values()) for instance in evidence.instances]
    if math.prod(high - low + 1 for low, high in ranges) <= _MOST_SHAPES:
        rows += product(*(range(low, high + 1) for low, high in ranges))
    else:
        drawn = [rng.integers(low, high + 1, _MOST_SHAPES).tolist() for low, high in ranges]
        rows += sorted(zip(*drawn, strict=True), key=sum)
    return np.array(list(dict.fromkeys(rows)))


def _rules(sizes: dict[str, np.ndarray]) -> Iterator[tuple[str, np.ndarray]]:
    simple = []
    for name, n in sizes.items():
        for k in np.unique(n)[-80:]:
            # Just past a large counterexample, nothing tells one size from all its multiples.
            at_top = k > DEFAULT_SIZES[1] and 2 * k > n.max()
            simple += [
                (f"{name} ≥ {k}" if at_top else f"{name} = {k}", n == k),
                (f"{name} > {k}", n > k),
                (f"{name} < {k}", n < k),
            ]
        simple += [(f"{name} is even", n % 2 == 0), (f"{name} is odd", n % 2 == 1)]
        for k in (3, 4, 8, 16, 32):
            if n.max() > k:
                simple.append((f"{name} is not a multiple of {k}", n % k != 0))
        simple += [(f"{name} ≠ {k}", n != k) for k in np.unique(n)[:8]]
    for (a, m), (b, n) in permutations(sizes.items(), 2):
        simple += [(f"{a} = {b}", m == n), (f"{a} ≠ {b}", m != n), (f"{a} > {b}", m > n)]
        simple += [(f"{a} ≥ {b}", m >= n), (f"{a} > {b} + 1", m > n + 1)]
    yield from simple
    for name, n in sizes.items():
        yield from ((f"{text} and {name} > 1", truth & (n > 1)) for text, truth in simple)
