"""Make a counterexample small enough to check on paper: first its sizes, then its values."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from verify.claim import Point
from verify.domains import Domain
from verify.engine.findings import Finding, Outcome
from verify.engine.instance import Instance
from verify.engine.limits import LARGE_ENTRIES

Verdict = Callable[[Instance, Point], Finding]

_MOST_ENTRIES = 40  # past this, entries are not simplified one by one
_MOST_WORK = 4e6
_LARGE_WORK = 5e5  # arrays this large will not be checked on paper anyway


@dataclass(frozen=True)
class Failure:
    instance: Instance
    point: Point
    finding: Finding


def crops(failure: Failure, smaller: Instance) -> Iterator[Point]:
    """The failing point cut down to smaller sizes, from each offset, to keep what was special."""
    longest = max((max(value.shape, default=1) for value in failure.point), default=1)
    for offset in range(min(longest, 6)):
        point = []
        for domain, value in zip(smaller.domains, failure.point, strict=True):
            if value.ndim != len(domain.shape) or not value.size:
                return
            picks = [
                (offset + np.arange(n)) % old if n != old else np.arange(n)
                for n, old in zip(domain.shape, value.shape, strict=True)
            ]
            point.append(np.asarray(domain.coerce(np.asarray(value[np.ix_(*picks)]))))
        yield tuple(point)


def shrink_values(failure: Failure, verdict: Verdict) -> Failure:
    instance = failure.instance
    large = instance.entries > LARGE_ENTRIES
    limit = instance.meter.work + (_LARGE_WORK if large else _MOST_WORK)

    def accept(position: int, candidates: Iterator[np.ndarray], exactly: bool) -> None:
        """Take the first candidate that fails in the same way, unless the value is as simple."""
        nonlocal failure
        current = failure.point[position]
        for raw in candidates:
            value = np.asarray(instance.domains[position].coerce(np.asarray(raw + 0)))
            if exactly and not np.array_equal(
                np.tril(value) if value.ndim > 1 else value, np.tril(raw) if raw.ndim > 1 else raw
            ):
                continue
            if np.array_equal(value, current) or instance.meter.work > limit:
                return
            point = (*failure.point[:position], value, *failure.point[position + 1 :])
            finding = verdict(instance, point)
            if finding.outcome is Outcome.DIFFERS and finding.cause == failure.finding.cause:
                failure = Failure(instance, point, finding)
                return

    for position, domain in enumerate(instance.domains):
        accept(position, domain.simpler(failure.point[position]), False)
    if sum(value.size for value in failure.point) <= _MOST_ENTRIES:
        for position, domain in enumerate(instance.domains):
            for index in np.ndindex(*domain.shape):
                accept(position, _with_entry(domain, failure.point[position], index), True)
    return failure


def _with_entry(domain: Domain, value: np.ndarray, index: tuple[int, ...]) -> Iterator[np.ndarray]:
    for entry in domain.simpler_entries(value[index]):
        changed = value.copy()
        changed[index] = entry
        yield changed
