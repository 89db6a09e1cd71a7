"""The right values in the wrong places: shapes that differ, transposes, sums left out."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import combinations, permutations
from typing import Any

import numpy as np

from verify.domains import Binary, Labels
from verify.engine.diagnose import words
from verify.engine.diagnose.evidence import Evidence
from verify.engine.diagnose.probe import Probe, Sample, member, with_input
from verify.engine.diagnose.words import Clause
from verify.engine.instance import Instance

Change = Callable[[np.ndarray], np.ndarray]
Relation = Callable[[np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray]]


def wrong_shape(probe: Probe, instances: Sequence[Instance]) -> Clause | None:
    seen, pairs = [], []
    for instance in (*instances, *instances):
        point = probe.draw(instance)
        expected, claimed = (probe.run(instance, s, point) for s in instance.written_sides)
        if expected is not None and claimed is not None:
            seen.append(instance)
            pairs.append((expected, claimed))
    first = list(dict(zip(seen, pairs, strict=True)).items())
    if not first:
        return None
    names = [
        _axis_names([pair[side].shape for _, pair in first], [instance for instance, _ in first])
        for side in (0, 1)
    ]
    wanted, given = (value.shape for value in pairs[0])
    if names[0] is None or names[1] is None or names[0] == names[1]:
        at = ", ".join(f"{name} = {size}" for name, size in seen[0].sizes.items())
        return Clause(("shape",), f"has shape {given} in place of {wanted}{at and ' at '}{at}")
    shapes = f"has shape {_tuple(names[1])} in place of {_tuple(names[0])}"
    pairs = [pair for pair in pairs if all(np.isfinite(value).all() for value in pair)]
    if sum(expected.any() for expected, _ in pairs) >= 2:
        for kinds, text, relation in _reshapings(names[0], names[1], probe.claim.on_paper):
            if all(_related(relation, *pair) for pair in pairs):
                return Clause(kinds, f"{shapes}: {text}")
    return Clause(("shape",), shapes)


def _axis_names(shapes: list[tuple[int, ...]], instances: list[Instance]) -> list[str] | None:
    if len(set(map(len, shapes))) > 1:
        return None
    names = [words.axis_name(lengths, instances) for lengths in zip(*shapes, strict=True)]
    return None if None in names else [str(name) for name in names]


def _tuple(names: list[str]) -> str:
    return f"({', '.join(names)}{',' * (len(names) == 1)})"


def _related(relation: Relation, expected: np.ndarray, claimed: np.ndarray) -> bool:
    try:
        one, other = relation(expected, claimed)
    except ValueError:  # the shapes do not allow it
        return False
    scale = max(np.abs(expected).max(initial=0), np.abs(claimed).max(initial=0))
    return one.shape == other.shape and bool((np.abs(one - other) <= 1e-8 * scale + 1e-14).all())


def _reshapings(
    wanted: list[str], given: list[str], on_paper: bool
) -> Iterator[tuple[tuple[str, ...], str, Relation]]:
    def over(names: list[str], axes: tuple[int, ...]) -> str:
        if all(names.count(names[axis]) == 1 and not names[axis].isdigit() for axis in axes):
            return words.listed([names[axis] for axis in axes])
        return words.listed([f"axis {axis + on_paper}" for axis in axes])

    def subsets(names: list[str]) -> Iterator[tuple[int, ...]]:
        long = [axis for axis, name in enumerate(names) if name != "1"]
        return (axes for count in (1, 2, 3) for axes in combinations(long, count))

    def reduced(how: Any, axes: Any, longer: np.ndarray, shorter: np.ndarray) -> Any:
        return np.squeeze(how(longer, axes) if longer.size else longer), np.squeeze(shorter)

    for order in permutations(range(len(given))) if len(wanted) == len(given) <= 5 else ():
        text = "it is transposed" if len(given) == 2 else "its axes are in another order"
        yield ("transpose", "shape"), text, lambda e, c, o=order: (e, c.transpose(o))  # type: ignore[misc]
    yield ("shape",), "the values are right", lambda e, c: (e.ravel(), c.ravel())
    yield ("shape",), "it is only the diagonal", lambda e, c: (e.diagonal(), c)
    yield ("shape",), "only its diagonal is wanted", lambda e, c: (e, c.diagonal())
    for noun, how in (("sum", np.sum), ("mean", np.mean)):
        for axes in subsets(given):
            text = f"a {noun} over {over(given, axes)} is missing"
            yield ("shape",), text, lambda e, c, h=how, a=axes: reduced(h, a, c, e)  # type: ignore[misc]
    yield ("shape",), "it must be repeated", lambda e, c: (e, np.broadcast_to(c, e.shape))
    for noun, how in (("sum", np.sum), ("mean", np.mean)):
        for axes in subsets(wanted):
            text = f"it takes a {noun} over {over(wanted, axes)} that does not belong"
            yield ("shape",), text, partial(reduced, how, axes)


def rearranged(evidence: Evidence) -> Clause | None:
    """The whole result needs a transpose, a conjugate or the like."""
    for clause, change in _rearrangements(evidence):
        if evidence.confirms(partial(_mends_result, change)):
            return clause
    return None


def _mends_result(change: Change, sample: Sample) -> bool:
    changed = change(sample.claimed)
    return sample.within(np.isfinite(changed)).fits(changed, sample.expected, 10)


def _rearrangements(evidence: Evidence) -> Iterator[tuple[Clause, Change]]:
    claim = evidence.probe.claim
    axes, other = evidence.axes or [], words.other_side(claim)
    yield Clause(("other",), f"is the complex conjugate of {other}"), np.conj
    for order in list(permutations(range(len(axes))))[1:] if len(axes) <= 5 else ():
        if [axes[axis] for axis in order] != axes:
            continue
        flip = partial(np.transpose, axes=order)
        text = f"is the transpose of {other}"
        moved = [words.free_index(claim, axis) for axis, to in enumerate(order) if axis != to]
        if len(moved) == 2 and all(moved):
            text = f"has the indices {moved[0]} and {moved[1]} exchanged"
        elif claim.indices and any(moved):
            continue  # an index of the note is no axis of its vectors
        elif len(axes) - len(claim.indices) > 2:
            first = int(claim.on_paper)
            text = f"needs its axes put in the order {tuple(axis + first for axis in order)}"
        yield Clause(("transpose",), text), flip
        yield Clause(("transpose", "sign"), f"{text}, with the wrong sign"), lambda c: -flip(c)  # noqa: B023
        yield Clause(("transpose",), f"{text}, conjugated"), lambda c: flip(c).conj()  # noqa: B023
        if len(axes) == 2:
            yield Clause(("missing-term",), "lacks a term, its own transpose"), lambda c: c + c.T
            text = "must be averaged with its own transpose"
            yield Clause(("transpose", "missing-term"), text), lambda c: (c + c.T) / 2
    if len(axes) == 1:
        yield Clause(("other",), "has its entries in reverse order"), np.flip
        for step in (1, -1):
            text = f"has its entries one place too {'early' if step > 0 else 'late'}"
            yield Clause(("other",), text), partial(np.roll, shift=step)


def misused_input(evidence: Evidence) -> Clause | None:
    """The claimed side would be right if it were given something else for an input."""
    if evidence.probe.local:
        return None

    def mended(change: Callable[[Sample], Any], sample: Sample) -> bool:
        if (point := change(sample)) is None:
            return False
        value = evidence.probe.run(sample.instance, sample.instance.claimed, point)
        return sample.fits(value, sample.expected, 10)

    for clause, change in _substitutions(evidence):
        if evidence.confirms(partial(mended, change)):
            return clause
    return None


def _substitutions(evidence: Evidence) -> Iterator[tuple[Clause, Callable[[Sample], Any]]]:
    def changed(i: int, change: Change, sample: Sample) -> Any:
        value = member(sample.instance.domains[i], change(sample.point[i]))
        return None if value is None else with_input(sample.point, i, value)

    def swapped(i: int, j: int, sample: Sample) -> Any:
        return with_input(with_input(sample.point, i, sample.point[j]), j, sample.point[i])

    domains = evidence.instances[0].domains
    # Several changes may mend it, and that of the smallest input is the likeliest slip.
    for i, domain in sorted(enumerate(domains), key=lambda pair: len(pair[1].shape)):
        name, axes = words.input_name(evidence, i), evidence.input_axes(i)
        options: list[tuple[str, str, Change]] = []
        if len(axes) >= 2 and axes[-1] == axes[-2]:
            options += [("transpose", f"uses {name} where its transpose belongs", lambda x: x.mT)]
        if domain.dtype is np.complex128:
            options += [("other", f"lacks a complex conjugate on {name}", np.conj)]
        if not isinstance(domain, Labels):
            options += [("sign", f"takes {name} with the wrong sign", np.negative)]
        if isinstance(domain, Binary):
            options += [("other", f"has the 0 and the 1 of {name} exchanged", lambda y: 1 - y)]
        for kind, text, change in options:
            yield Clause((kind,), text), partial(changed, i, change)
    for i, j in combinations(range(min(len(domains), 8)), 2):
        if all(instance.domains[i] == instance.domains[j] for instance in evidence.instances):
            one, other = (words.input_name(evidence, k) for k in (i, j))
            yield Clause(("other",), f"has {one} and {other} exchanged"), partial(swapped, i, j)
