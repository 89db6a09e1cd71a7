"""A sum whose limit is whole only for some sizes, checked for those."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from verify.context.facts import Definition
from verify.context.meanings import Meanings
from verify.policy.customs import Customary
from verify.policy.stand_ins.case import StandIn
from verify.syntax.printing import latex
from verify.syntax.tree import (
    Add,
    Apply,
    Fraction,
    Node,
    Number,
    Over,
    Power,
    Symbol,
)
from verify.syntax.trees import (
    product_of,
)

_COUNT = Symbol("L")


def whole_limits(sides: Sequence[Node], meanings: Meanings) -> list[StandIn]:
    """Whoever sums up to \\lg n means a power of 2, and up to n / 2 an even number."""
    ends = (over.upper for side in sides for over in side.find(Over) if over.upper)
    parts = {part for end in ends for part in (end.terms if isinstance(end, Add) else (end,))}
    match [part for part in parts if isinstance(part, Apply | Fraction)]:
        case [Apply("logbase", [Symbol(_, ()) as size, base])] as counts:
            value: Node = Power(base, _COUNT)
            supposed = f"{size.name} is a power of {latex(base)}"
        case [Fraction(Symbol(_, ()) as size, Number() as divisor)] as counts:
            value = product_of([divisor, _COUNT])
            supposed = f"{size.name} is a multiple of {latex(divisor)}"
        case _:
            return []
    formulas = (m for m in meanings.reached(*sides) if isinstance(m, Definition))
    is_hidden = any(size.name in meanings.reach(m.body) for m in formulas)
    if is_hidden or _COUNT.name in meanings.reach(*sides):
        return []
    put: dict[Node, Node] = {counts[0]: _COUNT, size: replace(value, bracketed=True)}

    def read(side: Node) -> Node:
        return side.rewritten(lambda node: put[node].at(node) if node in put else None)

    own = meanings.changed([], meanings.named(_COUNT.name))
    own = replace(own, sizes={**own.sizes, _COUNT.name: 1})
    return [StandIn(Customary(supposed, read), own, f"L is {latex(counts[0])}")]
