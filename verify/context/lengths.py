"""Single bars around a vector of geometry are its length."""

from __future__ import annotations

from dataclasses import replace
from itertools import pairwise

from verify.context.crosses import is_a_vector
from verify.context.parsed import Parsed
from verify.syntax.tree import Bars, Joint, Node, Norm, Product, Symbol


def with_lengths(statement: Parsed) -> Parsed:
    """Without an arrow, a dot or a cross, the bars of a bold w may be taken entry by entry."""

    def read(node: Node) -> Node | None:
        if isinstance(node, Bars) and is_a_vector(node.inside, is_said=False):
            return replace(Norm(node.inside.rewritten(read)).at(node), bracketed=node.bracketed)
        return None

    nodes = [node for side in statement.sides for node in side.walk()]
    if not (any(map(read, nodes)) and any(map(_shows_geometry, nodes))):
        return statement
    return statement.reread(lambda side: side.rewritten(read))


def _shows_geometry(node: Node) -> bool:
    if not isinstance(node, Product):
        return isinstance(node, Symbol) and r"\vec{" in node.name
    return any(
        joint in (Joint.DOT, Joint.VECTOR) and all(is_a_vector(f, is_said=False) for f in pair)
        for pair, joint in zip(pairwise(node.factors), node.joints, strict=True)
    )
