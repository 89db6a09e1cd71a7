"""Angle brackets around two entries are an inner product, or a vector of the plane."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TypeGuard

from verify.context.crosses import is_a_vector
from verify.context.outline import Outline
from verify.context.parsed import Parsed
from verify.syntax.tree import Apply, Column, Derivative, Node, Row, Sign, Symbol
from verify.syntax.trees import is_constant


def with_angles_as_tuples(statements: Sequence[Parsed], outline: Outline) -> list[Parsed]:
    """In a section that writes one such vector plainly, a pair of plain entries is another."""
    shown = {outline.section(s.start) for s in statements if _shows_a_tuple(s.sides)}
    return [s.reread(_with_tuples) if outline.section(s.start) in shown else s for s in statements]


def _with_tuples(side: Node) -> Node:
    return side.rewritten(lambda node: angles_as_tuple(node) if _is_a_pair(node) else None)


def _shows_a_tuple(sides: Sequence[Node]) -> bool:
    """Two numerals, or a side that equals a vector. The 1 of <1, 1> may be a function."""
    pairs = [node for side in sides for node in side.walk() if _is_a_pair(node)]
    entries = (set(pair.arguments) for pair in pairs)
    has_numerals = any(len(own) > 1 and all(map(is_constant, own)) for own in entries)
    return has_numerals or (_is_a_named_vector(sides[0]) and any(map(_is_a_pair, sides[1:])))


def _is_a_named_vector(side: Node) -> bool:
    if isinstance(side, Derivative):
        return side.sign is Sign.NABLA and not side.variables
    return isinstance(side, Symbol) and not side.indices and is_a_vector(side, is_said=False)


def _is_a_pair(node: Node) -> TypeGuard[Apply]:
    if not (isinstance(node, Apply) and node.function == "inner"):
        return False
    parts = (part for entry in node.arguments for part in entry.walk())
    return not any(isinstance(p, Row | Column) or is_a_vector(p, is_said=False) for p in parts)


def angles_as_tuple(node: Node) -> Node | None:
    """\\langle 1, 2 \\rangle"""
    is_inner = isinstance(node, Apply) and node.function == "inner"
    return Row(node.children, has_commas=True).at(node) if is_inner else None
