"""Wrong only in some entries: off the diagonal, in the last row, and the like."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from itertools import combinations

import numpy as np

from verify.domains import Labels, OneHot
from verify.engine.diagnose import words
from verify.engine.diagnose.evidence import Evidence
from verify.engine.diagnose.probe import Sample, placed
from verify.engine.diagnose.words import Clause

Pattern = Callable[[Sample], np.ndarray]

_OF_PAIRS = (
    ("on the diagonal", "=", np.equal),
    ("above the diagonal", "<", np.less),
    ("below the diagonal", ">", np.greater),
    ("off the diagonal", "≠", np.not_equal),
    ("on and above the diagonal", "≤", np.less_equal),
    ("on and below the diagonal", "≥", np.greater_equal),
)
_OF_ONE_AXIS: tuple[tuple[str, Callable[..., np.ndarray]], ...] = (
    ("{in} the last {}", lambda i, n: i == n - 1),
    ("{in} the first {}", lambda i, n: i == 0),
    ("{in} the first and the last {}", lambda i, n: (i == 0) | (i == n - 1)),
    ("between the first and the last {}", lambda i, n: (i > 0) & (i < n - 1)),
    ("after the first {}", lambda i, n: i > 0),
    ("before the last {}", lambda i, n: i < n - 1),
)


def some_entries(evidence: Evidence) -> Clause | None:
    # Zeros that both sides share, as off the diagonal of an entrywise Jacobian, say nothing.
    mixed = [s for s in evidence.samples if s.tells and s.agrees_on_something.any()]
    zeros_are_wrong = all(
        (np.abs(s.expected) <= s.slack)[s.differs].all() for s in evidence.samples
    )
    if evidence.axes is None or (len(mixed) < 2 and not (mixed and zeros_are_wrong)):
        return None
    for text, pattern in _patterns(evidence):
        if not evidence.confirms(lambda s: not (s.differs & ~pattern(s)).any()):  # noqa: B023
            continue
        wrong = sum(s.differs.sum() for s in evidence.samples)
        inside = sum((pattern(s) & _nonzero(s)).sum() for s in evidence.samples if s.wrong)
        if wrong >= 0.8 * inside:
            return Clause(("some-entries",), f"is wrong only {text}")
    return _fixed_entries(evidence)


def _nonzero(sample: Sample) -> np.ndarray:
    return sample.differs | sample.agrees_on_something


def _patterns(evidence: Evidence) -> Iterator[tuple[str, Pattern]]:
    claim, rank = evidence.probe.claim, len(evidence.axes or ())
    if evidence.probe.paths and len(evidence.probe.paths) > 1:
        return

    def pair(a: int, b: int, compare: Callable[..., np.ndarray], sample: Sample) -> np.ndarray:
        indices = np.indices(sample.gap.shape)
        return compare(indices[a], indices[b])

    def single(axis: int, rule: Callable[..., np.ndarray], sample: Sample) -> np.ndarray:
        return rule(np.indices(sample.gap.shape)[axis], sample.gap.shape[axis])

    for a, b in combinations(range(rank), 2):
        i, j = (words.free_index(claim, axis) for axis in (a, b))
        for text, sign, compare in _OF_PAIRS:
            if i and j:
                text = f"where {i} {sign} {j}"
            elif i or rank - len(claim.indices) > 2:
                first = int(claim.on_paper)
                text += f" of axes {a + first} and {b + first}"
            yield text, partial(pair, a, b, compare)
    for form, rule in _OF_ONE_AXIS:
        for axis in range(rank):
            index = words.free_index(claim, axis)
            noun = index or words.slice_noun(claim, axis, rank)
            yield form.format(noun, **{"in": "for" if index else "in"}), partial(single, axis, rule)
    yield from _labelled(evidence, rank)


def _labelled(evidence: Evidence, rank: int) -> Iterator[tuple[str, Pattern]]:
    def named(i: int, axes: tuple[int | None, ...], sample: Sample) -> np.ndarray:
        value = placed(sample.point[i], axes, rank)
        if isinstance(sample.instance.domains[i], OneHot):
            return np.broadcast_to(value == 1, sample.gap.shape)
        free = max(set(range(rank)) - set(axes))
        return np.asarray(np.indices(sample.gap.shape)[free] == value)

    for i, domain in enumerate(evidence.instances[0].domains):
        if isinstance(domain, OneHot) or (isinstance(domain, Labels) and len(domain.shape) < rank):
            for axes in evidence.placements(i):
                name = words.input_name(evidence, i)
                yield f"at the class that {name} names", partial(named, i, axes)
                others = lambda s, i=i, axes=axes: ~named(i, axes, s)  # noqa: E731
                yield f"at the classes that {name} does not name", others


def _fixed_entries(evidence: Evidence) -> Clause | None:
    """The same entries are wrong at every point of a shape, by no rule that we can name."""
    shown = None
    for instance in evidence.instances:
        own = [s for s in evidence.samples[1:] if s.instance is instance]
        if not own:
            continue
        wrong = np.any([s.plainly_differs for s in own], 0)
        right = np.any([s.agrees_on_something for s in own], 0)
        if (wrong & right).any() or (wrong.any() and not all(s.wrong for s in own[:2])):
            return None
        if wrong.any() and right.any() and shown is None:
            shown = instance, wrong
    if shown is None or not evidence.enough:
        return None
    instance, wrong = shown
    probe = evidence.probe
    for _ in range(8):
        again = probe.sample(instance, probe.draw(instance))
        if again is None or (again.differs & ~wrong).any() or not again.wrong:
            return None
    if probe.paths and len(probe.paths) > 1:
        return None
    firsts = [*probe.claim.indices.values(), *[int(probe.claim.on_paper)] * wrong.ndim]
    found = np.argwhere(wrong) + [f if isinstance(f, int) else 1 for f in firsts[: wrong.ndim]]
    first = [str(index.tolist()) for index in found[:3]]
    if len(probe.claim.indices) == wrong.ndim:  # the sides are numbers, with free indices
        cases = (zip(probe.claim.indices, index, strict=True) for index in found[:3])
        named = [", ".join(f"{name} = {value}" for name, value in case) for case in cases]
        more = "; and others" if len(found) > 3 else ""
        sizes = "".join(f", with {name} = {size}" for name, size in instance.sizes.items())
        return Clause(("some-entries",), f"is wrong only at {'; '.join(named)}{more}{sizes}")
    places = words.listed([*first, "others"] if len(found) > 3 else first)
    at = ", ".join(f"{name} = {size}" for name, size in instance.sizes.items())
    return Clause(("some-entries",), f"is wrong only in some entries ({places}{at and ' at '}{at})")
