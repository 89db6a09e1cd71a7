"""Capitals that were taken for numbers commute, which they may not as their author means them."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace

from verify.context.facts import Open
from verify.context.sizes import Size
from verify.conventions.letters import Custom, is_a
from verify.policy.probes import plainly_fails
from verify.problems import Unreadable
from verify.syntax.printing import latex
from verify.syntax.tree import Add, Negate, Number, Power, Product, Symbol
from verify.terms.links import Link

_POLYNOMIAL = Symbol | Number | Add | Negate | Product | Power


def needs_commuting(link: Link) -> str | None:
    """The advice for a polynomial identity that fails if its capitals are square matrices."""
    capitals = [
        variable
        for variable in link.variables
        if Open.RANK in variable.open
        and not (variable.space.shape or variable.space.is_function)
        and is_a(variable.name, Custom.MATRIX)
        and not is_a(variable.name, Custom.NUMBER)
    ]
    nodes = [node for side in link.nodes for node in side.walk()]
    names = {variable.name for variable in capitals}
    written = [*dict.fromkeys(n for n in nodes if isinstance(n, Symbol) and n.name in names)]
    if len(written) < 2 or not all(isinstance(node, _POLYNOMIAL) for node in nodes):
        return None
    matrices = [replace(v, space=replace(v.space, shape=(Size(2), Size(2)))) for v in capitals]
    with suppress(Unreadable):
        other = link.under(link.chain.meanings.changed(matrices, capitals))
        if other.same_shape and plainly_fails(other, seed=0):
            listed = " and ".join(map(latex, written))
            return f"it holds if {listed} are numbers, but not for matrices. Say which they are."
    return None
