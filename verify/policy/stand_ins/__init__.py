"""Sums that cannot be formed as they stand, and what is checked in their place."""

from __future__ import annotations

from collections.abc import Sequence

from verify.context.chance.notation import as_moment
from verify.context.meanings import Meanings
from verify.policy.stand_ins.case import StandIn
from verify.policy.stand_ins.conditions import any_outcomes
from verify.policy.stand_ins.limits import whole_limits
from verify.policy.stand_ins.series import sequences_that_end
from verify.policy.stand_ins.sets import any_sets
from verify.syntax.tree import Node, Unparsed


def stand_ins(sides: Sequence[Node], meanings: Meanings) -> list[StandIn]:
    """A link holds if it does in all of them. Only a failure in the first may be a slip."""
    nodes = (node for side in sides for node in side.walk())
    is_law = meanings.chance.usage.is_law
    if any(isinstance(node, Unparsed) or as_moment(node) or is_law(node) for node in nodes):
        return []
    ways = (sequences_that_end, whole_limits, any_sets, any_outcomes)
    return next(filter(None, (way(sides, meanings) for way in ways)), [])
