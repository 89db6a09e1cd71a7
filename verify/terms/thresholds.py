"""Whole numbers run past the numbers that they are compared with, or min(k, 10) would be k."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace

from verify.context.facts import Definition, Variable
from verify.context.meanings import Meanings
from verify.context.sizes import Range, Size
from verify.context.spaces import NO_HIGH, Space
from verify.conventions.phrases import Trait
from verify.syntax.tree import Apply, Node, Relation
from verify.syntax.trees import whole_number

_KINKED = ("min", "max", "abs", "sign", "relu")
_MOST_CASES = 2_000  # of all such numbers together


def largest_threshold(trees: Iterable[Node]) -> int:
    compared = (
        part
        for tree in trees
        for node in tree.walk()
        if isinstance(node, Relation) or (isinstance(node, Apply) and node.function in _KINKED)
        for part in node.walk()
    )
    return max((whole_number(part) or 0 for part in compared), default=0)


def past_thresholds(meanings: Meanings, sides: Sequence[Node]) -> Meanings:
    named = [m for name in sorted(meanings.reach(*sides)) for m in meanings.named(name)]
    endless = [m for m in named if isinstance(m, Variable) and _is_endless(m.space)]
    if not endless:
        return meanings
    bodies = (m.body for m in named if isinstance(m, Definition))
    last = min(largest_threshold([*sides, *bodies]) + 2, int(_MOST_CASES ** (1 / len(endless))))
    wider = {
        v: replace(v, space=replace(v.space, values=Range(values.first, Size(last))))
        for v in endless
        if (values := v.space.values) and values.last.constant < last
    }
    return meanings.changed(wider.values(), wider)


def _is_endless(space: Space) -> bool:
    fixed = space.values is not None and not space.values.last.names
    return fixed and Trait.WHOLE in space.traits and space.high == NO_HIGH
