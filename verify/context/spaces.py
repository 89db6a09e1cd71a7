"""The set that a name ranges over, as far as the note has said."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace

from verify.context.sizes import Range, Shape, Size
from verify.conventions.phrases import KINDS, OPPOSITES, RANKS, Trait, implied

_WHOLE_VALUES = 7  # tried for a whole number that has no upper bound


@dataclass(frozen=True)
class Bound:
    value: float
    closed: bool = False


NO_LOW, NO_HIGH = Bound(-math.inf), Bound(math.inf)
_BOUNDS = {
    Trait.NON_NEGATIVE: (Bound(0, True), NO_HIGH),
    Trait.POSITIVE: (Bound(0), NO_HIGH),
    Trait.NON_POSITIVE: (NO_LOW, Bound(0, True)),
    Trait.NEGATIVE: (NO_LOW, Bound(0)),
    Trait.PROBABILITY: (Bound(0, True), Bound(1, True)),
}


@dataclass(frozen=True)
class Space:
    shape: Shape | None = None  # None where it is not said
    traits: frozenset[Trait] = frozenset()
    low: Bound = NO_LOW  # of each entry
    high: Bound = NO_HIGH
    values: Range | None = None  # of whole numbers
    parameters: tuple[Space, ...] | None = None  # of a function, whose values lie in the rest
    constants: frozenset[tuple[Trait, str]] = frozenset()  # such as the L of "L-smooth"

    @classmethod
    def of(cls, *traits: Trait, shape: Shape | None = None) -> Space:
        space = cls(shape, implied(*traits).difference(_BOUNDS))
        for trait in (trait for trait in _BOUNDS if trait in traits):
            space = space.narrowed(cls(None, frozenset(), *_BOUNDS[trait]))
        return space

    @property
    def rank(self) -> int | None:
        if self.shape is not None:
            return len(self.shape)
        ranks = [RANKS[trait] for trait in self.traits if trait in RANKS]
        return None if self.is_function else max(ranks, default=None)

    @property
    def is_function(self) -> bool:
        return Trait.FUNCTION in self.traits

    @property
    def is_index(self) -> bool:
        return self.values is not None and not self.shape

    @property
    def is_discrete(self) -> bool:
        return self.values is not None or Trait.SPIN in self.traits

    @property
    def kind(self) -> Space:
        """What sort of thing the name is, whatever narrows its values."""
        return Space(
            self.shape, self.traits & KINDS, values=self.values, parameters=self.parameters
        )

    @property
    def limits(self) -> Space:
        """What narrows its values."""
        return Space(None, self.traits - KINDS, self.low, self.high)

    @property
    def is_narrow(self) -> bool:
        return self.limits != Space()

    def narrowed(self, by: Space) -> Space:
        """This space, with what another adds. Where the two contradict, the other wins."""
        replaced = {t for pair in OPPOSITES if pair & by.traits for t in pair - by.traits}
        low = max(self.low, by.low, key=lambda bound: (bound.value, not bound.closed))
        high = min(self.high, by.high, key=lambda bound: (bound.value, bound.closed))
        if low.value >= high.value:
            low, high = by.low, by.high
        return Space(
            by.shape if self.shape is None else self.shape,
            self.without(replaced).traits | by.traits,
            low,
            high,
            by.values or self.values,
            self.parameters or by.parameters,
            self.constants | by.constants,
        )

    def without(self, denied: Iterable[Trait]) -> Space:
        """This space, less the traits and all that imply them."""
        denied = set(denied)
        if Trait.GENERAL in denied:
            return self.kind
        low, high = self.low, self.high
        if denied & {Trait.POSITIVE, Trait.NON_NEGATIVE, Trait.PROBABILITY}:
            low = NO_LOW
        if denied & {Trait.NEGATIVE, Trait.NON_POSITIVE, Trait.PROBABILITY}:
            high = NO_HIGH
        traits = frozenset(trait for trait in self.traits if not implied(trait) & denied)
        return replace(self, traits=traits, low=low, high=high)

    def completed(self) -> Space:
        """With what follows once all has been said: the values of a whole number, for one."""
        space = self
        if space.rank == 0:
            space = replace(space, shape=())
        if Trait.COVARIANCE in space.traits and space.shape is not None:
            square = len(space.shape) == 2 and space.shape[0] == space.shape[1]
            space = space.without([Trait.COVARIANCE])
            space = space.narrowed(Space.of(Trait.SEMIDEFINITE)) if square else space
        if space.values is None and Trait.BINARY in space.traits:
            return replace(space, values=Range(Size(0), Size(1)))
        if space.values is None and Trait.WHOLE in space.traits:
            return replace(space, values=space._whole_values())
        return space

    @property
    def least_whole(self) -> int | None:
        low = self.low
        if not math.isfinite(low.value):
            return None
        return math.ceil(low.value) if low.closed else math.floor(low.value) + 1

    def _whole_values(self) -> Range:
        first = self.least_whole
        most = Space(low=Bound(-self.high.value, self.high.closed)).least_whole
        if first is None:
            first = -(_WHOLE_VALUES // 2) if most is None else 1 - most - _WHOLE_VALUES
        return Range(Size(first), Size(first + _WHOLE_VALUES - 1 if most is None else -most))


ANYTHING, NUMBER = Space(), Space(())
