"""Between vectors, \\times is the cross product. Anywhere else it multiplies."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from verify.context.outline import Outline
from verify.context.parsed import Parsed
from verify.context.sentences import Sentence
from verify.syntax.tree import (
    Add,
    Column,
    Derivative,
    Fraction,
    Joint,
    Negate,
    Node,
    Product,
    Row,
    Symbol,
)

_SAID = re.compile(r"\bcross products?\b|叉乘|叉积")
_MARKED = re.compile(r"\\vec\{|\\mathbf\{\\?[a-z]+\}")  # a bold capital may be a matrix


def with_cross_products(
    statements: Sequence[Parsed], sentences: Sequence[Sentence], outline: Outline
) -> list[Parsed]:
    said = {outline.section(s.start) for s in sentences if _SAID.search(" ".join(s.texts))}
    return [_crossed(s, outline.section(s.start) in said) for s in statements]


def _crossed(statement: Parsed, is_said: bool) -> Parsed:
    stars = any(token.text == "*" for token in statement.entry.statement.tokens)
    if stars:  # it has the same joint, and is entrywise in code
        return statement
    read = statement.reread(partial(_as_cross_products, is_said=is_said))
    return replace(read, has_own_signs=True) if is_said and read is not statement else read


def has_cross_products(sides: Sequence[Node]) -> bool:
    return any(Joint.VECTOR in product.joints for side in sides for product in side.find(Product))


def _as_cross_products(tree: Node, is_said: bool) -> Node:
    """Where the words speak of the cross product, any letter may be a vector."""

    def joint(product: Product, at: int) -> Joint:
        if product.joints[at] is not Joint.CROSS:
            return product.joints[at]
        signs = [i + 1 for i, other in enumerate(product.joints) if other is not Joint.NONE]
        end = min((i for i in signs if i > at + 1), default=len(product.factors))
        pair = product.factors[at], product.factors[end - 1]
        if sum(isinstance(factor, Row) for factor in pair) == 1:
            return Joint.CROSS  # a row times a column
        return Joint.VECTOR if all(is_a_vector(f, is_said) for f in pair) else Joint.CROSS

    def read(node: Node) -> Node | None:
        if not isinstance(node, Product):
            return None
        joints = tuple(joint(node, at) for at in range(len(node.joints)))
        return replace(node.mapped(lambda part: part.rewritten(read)), joints=joints)

    has_signs = any(Joint.CROSS in product.joints for product in tree.find(Product))
    return tree.rewritten(read) if has_signs else tree


def _is_an_array(entry: Node) -> bool:
    return isinstance(entry, Row | Column) or is_a_vector(entry, is_said=False)


def is_a_vector(node: Node, is_said: bool) -> bool:
    match node:
        case Symbol(name, indices):
            return bool(_MARKED.search(name)) or (is_said and ("mathbf" in name or not indices))
        case Row(entries) | Column(entries):
            return len(entries) == 3 and not any(map(_is_an_array, entries))
        case Add(terms):
            return all(is_a_vector(term, is_said) for term in terms)
        case Product(factors):
            return is_a_vector(factors[-1], is_said)
        case Negate(inside) | Fraction(inside) | Derivative(body=inside):
            return is_a_vector(inside, is_said)
    return False
