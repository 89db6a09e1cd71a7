"""Whole numbers run past the numbers that they are compared with, or min(k, 10) would be k."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace

from verify.claim import DEFAULT_SIZES
from verify.context.facts import Definition, Variable
from verify.context.meanings import Meanings
from verify.context.sizes import Range, Size
from verify.context.spaces import NO_HIGH, Space
from verify.conventions.phrases import Trait
from verify.syntax.lexicon import BOUNDS
from verify.syntax.tree import Apply, Node, Number, Relation
from verify.syntax.trees import whole_number
from verify.terms.graph import Term

Ranges = dict[str, tuple[int, int]]

_KINKED = ("min", "max", "abs", "sign", "relu", "floor", "ceil", "mod", "gcd", "lcm", "binom")
_MOST_CASES = 2_000  # of all such numbers together
_MOST_COUNT = 128
_BOUND_CASES = 48  # a bound may fail late, as n! <= 10^n does, with no threshold to show where


def largest_threshold(trees: Iterable[Node]) -> int:
    compared = (
        part
        for tree in trees
        for node in tree.walk()
        if isinstance(node, Relation) or (isinstance(node, Apply) and node.function in _KINKED)
        for part in node.walk()
    )
    return max((whole_number(part) or 0 for part in compared), default=0)


def past_thresholds(meanings: Meanings, sides: Sequence[Node], signs: Sequence[str]) -> Meanings:
    named = meanings.reached(*sides)
    endless = [m for m in named if isinstance(m, Variable) and _is_endless(m.space)]
    if not endless:
        return meanings
    bodies = (m.body for m in named if isinstance(m, Definition))
    last = min(largest_threshold([*sides, *bodies]) + 2, int(_MOST_CASES ** (1 / len(endless))))
    if any(sign in BOUNDS for sign in signs):
        last = max(last, int(_BOUND_CASES ** (1 / len(endless))))
    wider = {
        v: replace(v, space=replace(v.space, values=Range(values.first, Size(last))))
        for v in endless
        if (values := v.space.values) and values.last.constant < last
    }
    return meanings.changed(wider.values(), wider)


def far_enough(sizes: Ranges, parts: Sequence[Term], sides: Sequence[Node], sign: str) -> Ranges:
    """Sizes that are mere counts, and lengths of vectors that a bound sets a constant against."""
    inputs = [part for part in parts if part.variable]
    least = 0 if inputs else largest_threshold(sides) + 1
    reach = 0
    if sign in BOUNDS and sizes and not inputs:
        reach = _BOUND_CASES // len(sizes)
    elif sign in BOUNDS and len(sizes) == 1 and all(len(part.shape) < 2 for part in parts):
        numbers = (whole_number(number) or 0 for side in sides for number in side.find(Number))
        # A factor of the root of the length passes c only at c^2.
        reach = max(numbers, default=0) ** 2 + 1
    return {
        name: (low, max(high, min(max(least, reach * (high >= DEFAULT_SIZES[1])), _MOST_COUNT)))
        for name, (low, high) in sizes.items()
    }


def _is_endless(space: Space) -> bool:
    fixed = space.values is not None and not space.values.last.names
    return fixed and Trait.WHOLE in space.traits and space.high == NO_HIGH
