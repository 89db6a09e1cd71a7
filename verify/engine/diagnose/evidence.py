"""The samples on which an explanation is proposed, and the fresh ones that must bear it out."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product

import numpy as np

from verify.engine.diagnose.probe import Probe, Sample
from verify.engine.instance import Instance
from verify.engine.points import STYLES, Style
from verify.engine.search import WANTED_SHAPES
from verify.engine.sizes import choose_sizes

# Far from ordinary, but never on a kink, where autodiff has conventions of its own.
WIDE = (
    Style(lambda rng, shape, _: 5 * rng.standard_normal(shape), gentle=True),
    Style(lambda rng, shape, _: -2 * np.abs(rng.standard_normal(shape)), gentle=True),
    Style(lambda rng, shape, _: 0.05 * rng.standard_normal(shape), gentle=True),
    Style(lambda rng, shape, _: 2 * np.abs(rng.standard_normal(shape)), gentle=True),
)
_FEWEST_FRESH = 3
_SURVEYED_SHAPES, _FRESH_SHAPES = 4, 3

Lengths = tuple[int, ...]  # of one axis, at each of the instances


@dataclass(frozen=True, eq=False)
class Evidence:
    probe: Probe
    survey: list[Sample]
    fresh: list[Sample]

    @cached_property
    def samples(self) -> list[Sample]:
        return [*self.survey, *self.fresh]

    @cached_property
    def telling(self) -> list[Sample]:
        """The surveyed samples that plainly differ, the most instructive first."""
        found = [sample for sample in self.survey if sample.tells]
        return sorted(found, key=lambda s: (s is self.survey[0], -min(s.plainly_differs.sum(), 6)))

    @cached_property
    def spread(self) -> list[Sample]:
        """A sample that plainly differs from each of the shapes, the fresh shapes last."""
        first: dict[Instance, Sample] = {}
        for sample in (*self.telling, *(s for s in self.fresh if s.tells)):
            first.setdefault(sample.instance, sample)
        others = [s for s in self.fresh if s.tells and s not in first.values()]
        return [*first.values(), *others[: max(0, 4 - len(first))]]

    @cached_property
    def instances(self) -> list[Instance]:
        return list(dict.fromkeys(sample.instance for sample in self.samples))

    @property
    def enough(self) -> bool:
        return bool(self.telling) and sum(s.tells for s in self.fresh) >= _FEWEST_FRESH

    def confirms(self, explains: Callable[[Sample], bool]) -> bool:
        rest = (sample for sample in self.samples if sample not in self.telling)
        return self.enough and all(map(explains, self.telling)) and all(map(explains, rest))

    def where_wrong(self) -> Evidence:
        survey, fresh = (
            [s.within(s.differs) for s in group if s.wrong] for group in (self.survey, self.fresh)
        )
        return Evidence(self.probe, survey, fresh)

    def with_fresh(self, samples: Sequence[Sample]) -> Evidence:
        return replace(self, fresh=[*self.fresh, *samples])

    @cached_property
    def axes(self) -> list[Lengths] | None:
        """The axes of the result, unless their number changes with the sizes."""
        shapes = list({s.instance: s.expected.shape for s in self.samples}.values())
        return list(zip(*shapes, strict=True)) if len(set(map(len, shapes))) == 1 else None

    def input_axes(self, position: int) -> list[Lengths]:
        shapes = [instance.domains[position].shape for instance in self.instances]
        return list(zip(*shapes, strict=False))

    def placements(self, position: int) -> Iterator[tuple[int | None, ...]]:
        """The ways in which an input lines up with the result."""
        choices = [
            [None] if set(own) == {1} else [a for a, n in enumerate(self.axes or ()) if n == own]
            for own in self.input_axes(position)
        ]
        for axes in product(*choices):
            kept = [axis for axis in axes if axis is not None]
            if len(set(kept)) == len(kept):
                yield axes

    def depends_on(self, quantity: Callable[[Sample], np.ndarray]) -> list[int]:
        """The inputs with which a quantity of the two sides was seen to change."""

        def changes(sample: Sample, position: int) -> bool:
            point = self.probe.redrawn(sample.instance, sample.point, position)
            other = self.probe.sample(sample.instance, point)
            if other is None:
                return False
            before, after = quantity(sample), quantity(other)
            allowed = 10 * (sample.slack + other.slack) + 1e-6 * np.abs(before)
            return bool((np.abs(after - before) > allowed)[sample.known & other.known].any())

        positions = range(len(self.survey[0].point))
        return [i for i in positions if any(changes(s, i) for s in 2 * self.spread)]


def shapes_to_try(probe: Probe) -> tuple[list[Instance], list[Instance]]:
    """Those that the search opens with, which it has often traced already, and then larger ones."""
    own = probe.failure.instance
    if probe.local:
        return [own], []
    plan = choose_sizes(probe.claim.sizes, WANTED_SHAPES, probe.claim.seed)
    later = [sizes for sizes in plan[_SURVEYED_SHAPES:] if sizes != own.sizes]
    # Unequal sizes above 1 are the least likely to agree with a wrong guess by chance.
    later.sort(key=lambda s: (max(s.values()) > 12, -len({*s.values()} - {1}), -min(s.values())))
    survey, fresh = (
        [instance for sizes in group if (instance := probe.instance(sizes))]
        for group in (plan[:_SURVEYED_SHAPES], later[:_FRESH_SHAPES])
    )
    return list(dict.fromkeys([own, *survey])), fresh


def gather(probe: Probe, surveyed: list[Instance], unseen: list[Instance]) -> Evidence | None:
    own, point = probe.failure.instance, probe.failure.point
    first = probe.sample(own, point)
    if first is None:
        return None
    extreme = probe.styles(own) is STYLES
    survey = [(instance, probe.draw(instance)) for instance in 2 * surveyed]
    fresh = [(instance, probe.draw(instance)) for instance in (*2 * unseen, own, own, own)]
    every = [*surveyed, *unseen]
    for i in range(max(len(every), len(WIDE)) * extreme):
        fresh.append(
            (every[i % len(every)], probe.draw(every[i % len(every)], WIDE[i % len(WIDE)]))
        )
    # A mistake that ordinary points miss often survives a change of one input.
    fresh += [(own, probe.redrawn(own, point, i)) for i in range(min(len(point), 6))]
    survey_samples, fresh_samples = (
        [sample for pair in group if (sample := probe.sample(*pair))] for group in (survey, fresh)
    )
    return Evidence(probe, [first, *survey_samples], fresh_samples)
