"""Terms lost from a sum, or let into it, found by which parts of an input each entry answers to.

If an entry ignores slices of an input that it should feel, and is right once those slices are
zero, then their terms are missing.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from verify.claim import Point
from verify.domains import Labels, OneHot
from verify.engine.diagnose import words
from verify.engine.diagnose.evidence import Evidence
from verify.engine.diagnose.probe import Probe, Sample, member, placed, with_input
from verify.engine.diagnose.words import Clause
from verify.engine.instance import Instance

_MOST_SLICES = 16
_SAMPLES = 5


@dataclass(frozen=True)
class _Reach:
    """Which entries of each side change with each slice. Both are shaped slices + result."""

    sample: Sample
    expected: np.ndarray
    claimed: np.ndarray

    def only(self, missing: bool) -> np.ndarray:
        return self.expected & ~self.claimed if missing else self.claimed & ~self.expected


def lost_summands(evidence: Evidence) -> Clause | None:
    if evidence.probe.local or evidence.axes is None:
        return None
    domains = evidence.instances[0].domains
    for position in reversed(range(len(domains))):
        domain = domains[position]
        if not domain.continuous or member(domain, np.zeros(domain.shape)) is None:
            continue
        rank = len(domain.shape)
        for axis in (*range(rank), None) if rank > 1 else range(rank):
            if clause := _along(evidence, position, axis):
                return clause
    return None


def _slices(shape: tuple[int, ...], axis: int | None) -> np.ndarray:
    """The number of the slice that each entry of an input belongs to."""
    return np.arange(np.prod(shape)).reshape(shape) if axis is None else np.indices(shape)[axis]


def _along(evidence: Evidence, position: int, axis: int | None) -> Clause | None:
    small = [
        sample
        for sample in evidence.spread
        if _slices(sample.point[position].shape, axis).max(initial=0) < _MOST_SLICES
    ]
    reaches, ways = [], [True, False]
    for sample in dict.fromkeys([*small[: _SAMPLES - 2], *small[-2:]]):
        reach = _reach(evidence.probe, sample, position, axis)
        ways = [w for w in ways if reach and _accounts(evidence.probe, reach, position, axis, w)]
        if not (reach and ways):
            return None
        reaches.append(reach)
    # An entry that ignores the whole input is trivially right when that input is zero.
    partly = sum(((r.expected & r.claimed).any(0) & r.sample.differs).any() for r in reaches)
    if len(reaches) < 3 or partly < 2:
        return None
    name, rank = words.input_name(evidence, position), len(small[0].point[position].shape)
    parts = "entries" if axis is None or rank == 1 else "slices"
    parts = ("rows", "columns")[axis] if rank == 2 and axis is not None else parts
    if not ways[0]:
        return Clause(("extra-term",), f"has extra terms, from {parts} of {name} that play no part")
    text = axis is not None and _which(evidence, reaches, position, axis, f"{parts} of {name}")
    return Clause(("missing-term",), text or f"lacks the terms from some {parts} of {name}")


def _reach(probe: Probe, sample: Sample, position: int, axis: int | None) -> _Reach | None:
    instance, value = sample.instance, sample.point[position]
    slices, other, found = _slices(value.shape, axis), probe.draw(instance)[position], []
    sides = ((instance.expected, sample.expected), (instance.claimed, sample.claimed))
    for number in range(slices.max(initial=0) + 1):
        changed = member(instance.domains[position], np.where(slices == number, other, value))
        if changed is None:
            return None
        for side, before in sides:
            after = probe.run(instance, side, with_input(sample.point, position, changed))
            if after is None:
                return None
            found.append(np.abs(after - before) > 10 * sample.slack)
    return _Reach(sample, np.array(found[::2]), np.array(found[1::2]))


def _accounts(probe: Probe, reach: _Reach, position: int, axis: int | None, missing: bool) -> bool:
    """Whether each wrong entry is right once the slices that only one side feels are zero."""
    sample, one_sided = reach.sample, reach.only(missing)
    if not np.asarray(one_sided.any(0))[sample.differs].all():
        return False
    value = sample.point[position]
    patterns = np.moveaxis(one_sided, 0, -1)
    for pattern in np.unique(patterns[sample.differs], axis=0)[:8]:
        zeroed = np.where(pattern[_slices(value.shape, axis)], 0, value)
        again = probe.sample(sample.instance, with_input(sample.point, position, zeroed))
        entries = np.asarray((patterns == pattern).all(-1) & sample.differs)
        if again is None or (again.differs | ~again.known)[entries].any():
            return False
    return True


def _which(
    evidence: Evidence, reaches: list[_Reach], position: int, axis: int, parts: str
) -> str | None:
    """The lost slices in words, if a simple rule picks them out."""

    def picks(rule: Callable[[Sample, np.ndarray], np.ndarray]) -> bool:
        def fits(reach: _Reach) -> bool:
            number = np.indices(reach.expected.shape)[0]
            lost = rule(reach.sample, number) & reach.expected
            return bool((lost == reach.only(True)).all())

        return all(map(fits, reaches))

    def along(sample: Sample, own: int) -> np.ndarray:
        return np.indices(sample.gap.shape)[own]

    claim, rank = evidence.probe.claim, len(evidence.axes or ())
    lengths = evidence.input_axes(position)[axis]
    for labels, own in _labellings(evidence, lengths):
        if picks(lambda s, i: _classes(s, labels)[i] != along(s, own)):  # noqa: B023
            index = words.free_index(claim, own)
            j, name = index or "j", words.input_name(evidence, labels)
            text = f"lacks a term for the samples of the other classes (the {parts} whose label "
            text += f"in {name} is not {j})"
            if not _own_class(evidence, labels, own):
                return text
            if index:
                return f"{text}: it is right when every label is {j}"
            noun = words.slice_noun(claim, own, rank)
            return f"{text}: {noun} {j} is right when every label is {j}"
    for own in (a for a, n in enumerate(evidence.axes or ()) if n == lengths):
        for word, compare in (("other", np.not_equal), ("later", np.greater), ("earlier", np.less)):
            if picks(lambda s, i: compare(i, along(s, own))):  # noqa: B023
                index = words.free_index(claim, own)
                each = (
                    f"for each {index}"
                    if index
                    else f"in each {words.slice_noun(claim, own, rank)}"
                )
                return f"lacks, {each}, the terms from the {word} {parts}"
    for word, end in (("first", np.min), ("last", np.max)):
        if picks(lambda s, i: i == end(i)):  # noqa: B023
            return f"lacks the term from the {word} of the {parts}"
    return None


def _labellings(evidence: Evidence, lengths: tuple[int, ...]) -> Iterator[tuple[int, int]]:
    """Inputs that give each slice a class, with an axis of the result that runs over classes."""
    for position, domain in enumerate(evidence.instances[0].domains):
        axes = evidence.input_axes(position)
        if isinstance(domain, Labels) and axes == [lengths]:
            classes = tuple(getattr(i.domains[position], "classes", 0) for i in evidence.instances)
        elif isinstance(domain, OneHot) and axes[:-1] == [lengths]:
            classes = axes[-1]
        else:
            continue
        yield from ((position, a) for a, n in enumerate(evidence.axes or ()) if n == classes)


def _classes(sample: Sample, position: int) -> np.ndarray:
    value = sample.point[position]
    return value if value.ndim == 1 else value.argmax(-1)


def _own_class(evidence: Evidence, labels: int, axis: int) -> bool:
    """Whether slice j of the result is right when every label is j."""

    def with_label(instance: Instance, j: int) -> Point:
        point = evidence.probe.draw(instance)
        value = point[labels]
        same = (
            np.full_like(value, j) if value.ndim == 1 else np.eye(value.shape[1])[[j] * len(value)]
        )
        return with_input(point, labels, same)

    for sample in evidence.spread:
        instance, count = sample.instance, sample.gap.shape[axis]
        for j in {0, count - 1}:
            again = evidence.probe.sample(instance, with_label(instance, j))
            own = placed(np.arange(count) == j, [axis], sample.gap.ndim)
            if again is None or ((again.differs | ~again.known) & own).any():
                return False
    return True
