"""Laws of Boolean algebra, which are written with the signs of sums and products."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from itertools import product

from verify.context.facts import Open
from verify.policy.alternative import Alternative
from verify.syntax.tree import ONE, ZERO, Add, Node, Product, Symbol
from verify.syntax.trees import is_plain
from verify.terms.links import Link

_COMPLEMENT = re.compile(r"\\bar\{(.)\}|(.)'")
_MOST_LETTERS = 6


def as_boolean(link: Link) -> Iterator[Alternative]:
    """Nobody who multiplies numbers writes a + ab = a, or (A + B)(A + C) = A + BC."""
    are_unknown = all(Open.VALUE in v.open and not v.rank for v in link.variables)
    if link.sign != "=" or link.definitions or not (are_unknown and _has_only_its_signs(link)):
        return
    left, right = link.nodes
    letters = sorted({_letter(symbol) for side in link.nodes for symbol in side.find(Symbol)})
    if 0 < len(letters) <= _MOST_LETTERS:
        table = product((False, True), repeat=len(letters))
        rows = (dict(zip(letters, values, strict=True)) for values in table)
        if all(_truth(left, row) == _truth(right, row) for row in rows):
            yield Alternative("it holds in Boolean algebra, but not for numbers.")


def _has_only_its_signs(link: Link) -> bool:
    """And both of them."""
    nodes = (node for side in link.nodes for node in side.walk())
    others = (node for node in nodes if not (is_plain(node) or node in (ZERO, ONE)))
    return set(map(type, others)) == {Add, Product}


def _letter(symbol: Symbol) -> str:
    found = _COMPLEMENT.fullmatch(symbol.name)
    return found[1] or found[2] if found else symbol.name


def _truth(node: Node, row: Mapping[str, bool]) -> bool:
    if isinstance(node, Symbol):
        return row[_letter(node)] != bool(_COMPLEMENT.fullmatch(node.name))
    parts = [_truth(child, row) for child in node.children]
    return any(parts) if isinstance(node, Add) else all(parts) and node != ZERO
