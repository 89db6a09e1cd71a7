"""Where two trees differ, once what they share is taken away."""

from __future__ import annotations

from collections.abc import Sequence

from verify.syntax.lexicon import BIG_OPERATORS
from verify.syntax.tree import (
    ZERO,
    Add,
    Call,
    Derivative,
    Dots,
    Evaluated,
    Expectation,
    Index,
    Integral,
    Joint,
    Node,
    Over,
    Product,
    Relation,
    Run,
    Symbol,
    Unparsed,
)
from verify.syntax.trees import product_of

Pair = tuple[Node, Node]
_PLAIN = {Joint.NONE, Joint.DOT, Joint.CROSS}


def without_shared_summands(left: Node, right: Node) -> Pair | None:
    """Nothing, if they share none."""
    own, other = _summands(left), _summands(right)
    for term in list(own):
        if term in other and not _may_reach_on(term):
            own.remove(term)
            other.remove(term)
    if len(own) == len(_summands(left)):
        return None
    return _sum_of(own, left), _sum_of(other, right)


def differing_parts(left: Node, right: Node) -> list[Pair]:
    """One step down: pairs such that the trees are equal if each pair is."""
    if shorter := without_shared_summands(left, right):
        return [shorter]
    if (
        isinstance(left, Product)
        and isinstance(right, Product)
        and (middle := _middles(left, right))
    ):
        return [middle]
    if isinstance(left, Symbol) or left.mapped(lambda _: ZERO) != right.mapped(lambda _: ZERO):
        return []
    pairs = [(a, b) for a, b in zip(left.children, right.children, strict=True) if a != b]
    operands = left.arguments if isinstance(left, Call) else left.children
    if isinstance(left, Over | Integral | Expectation | Derivative | Index | Evaluated):
        operands = left.children[:1]
    values = all(a in operands and not isinstance(a, Relation | Dots | Run) for a, _ in pairs)
    return pairs if values else []


def _summands(node: Node) -> list[Node]:
    return list(node.terms) if isinstance(node, Add) else [node]


def _may_reach_on(term: Node) -> bool:
    """An operator in a summand that could not be parsed may govern the next ones too."""
    return isinstance(term, Unparsed) and any(
        name in term.text for name in (*BIG_OPERATORS, r"\int")
    )


def _sum_of(terms: Sequence[Node], place: Node) -> Node:
    if len(terms) == 1:
        return terms[0]
    return Add(tuple(terms), start=terms[0].start, end=terms[-1].end) if terms else ZERO.at(place)


def _middles(left: Product, right: Product) -> Pair | None:
    if not {*left.joints, *right.joints} <= _PLAIN:
        return None
    own, other = list(left.factors), list(right.factors)
    first = last = 0
    while min(len(own), len(other)) > 1 and own[0] == other[0]:
        own, other, first = own[1:], other[1:], first + 1
    while min(len(own), len(other)) > 1 and own[-1] == other[-1]:
        own, other, last = own[:-1], other[:-1], last + 1
    if not (first or last):
        return None
    return product_of(own, left.joints[first:][: len(own) - 1]), product_of(
        other, right.joints[first:][: len(other) - 1]
    )


def innermost_parts(left: Node, right: Node) -> list[Pair]:
    """The smallest parts in which two trees differ."""
    pairs = differing_parts(left, right) if left != right else []
    return [inner for pair in pairs for inner in innermost_parts(*pair)] or [(left, right)]
