"""Doubts about matrices, vectors and tuples that are written out entry by entry."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import pairwise

import numpy as np

from verify.policy.alternative import Alternative
from verify.policy.probes import Probes
from verify.syntax.printing import latex
from verify.syntax.tree import (
    ONE,
    ZERO,
    Add,
    Column,
    Derivative,
    Joint,
    Negate,
    Node,
    Number,
    Power,
    Product,
    Row,
    Symbol,
    Transpose,
)
from verify.syntax.trees import (
    is_constant,
)
from verify.terms.links import Link


def table_doubts(link: Link) -> Iterator[str]:
    left, right = link.nodes
    if not link.inputs and any(_spreads_a_dot_product(link, side) for side in link.nodes):
        yield "a dot product is added to a tuple, so the dot may be another product."
    if any(map(_multiplies_shapes, link.nodes)):
        yield "it may be about the shapes of matrices."
    are_tables = link.same_shape and _is_a_table(right)
    if are_tables and (_is_a_matrix_of_numerals(left) or _is_reduced(link)):
        yield r"this may be a row operation. If so, write \sim."
    if isinstance(left, Product) and left.factors[1:] == (right,) and _has_only(right, Number):
        yield "this may only rescale a vector."
    if _has_an_unknown_table(link):
        yield "this may be an equation for the entries of a table."
    for power in (found for side in link.nodes for found in side.find(Power)):
        if isinstance(power.base, Row) and power.base.has_commas:
            yield f"{latex(power)} is read entry by entry, and may be another product."
    if _lays_out_a_gradient(left, right):
        yield "this may only say in which order the gradient lists its entries."


def _is_reduced(link: Link) -> bool:
    """The right side ends in a row of zeros, and its rows span those of the left."""
    if link.inputs or link.sizes or len(link.sides[0].shape) != 2:
        return False
    left, right = Probes(link, 0).values()
    if not np.isfinite([left, right]).all() or right[-1].any():
        return False
    return len({np.linalg.matrix_rank(m) for m in (left, right, np.vstack([left, right]))}) == 1


def without_blank_entries(link: Link) -> Iterator[Alternative]:
    """A blank in a matrix is a zero, or else an entry that its author did not work out."""

    def shown(entry: Node) -> Node:
        if isinstance(entry, Row | Column):
            return entry.mapped(shown)
        return (ZERO if entry == ZERO and entry.start == entry.end else ONE).at(entry)

    left, right = link.nodes
    if isinstance(right, Column) and ZERO in (mask := shown(right)).walk():
        masked = Product((replace(left, bracketed=True), mask), (Joint.ENTRYWISE,)).at(left)
        advice = "it holds if the blank entries are left out, and no zeros."
        yield Alternative(advice, partial(link.with_sides, masked, right))


def _spreads_a_dot_product(link: Link, side: Node) -> bool:
    terms = side.terms if isinstance(side, Add) and link.sides[0].shape else ()
    products = (term for term in terms if isinstance(term, Product) and Joint.DOT in term.joints)
    return any(all(isinstance(f, Row) for f in product.factors) for product in products)


def _multiplies_shapes(side: Node) -> bool:
    """(m \\times n)(n \\times p)"""
    factors = side.factors if isinstance(side, Product) else ()
    pairs = [f.factors for f in factors if isinstance(f, Product) and f.joints == (Joint.CROSS,)]
    return len(pairs) == len(factors) > 1 and all(a[1] == b[0] for a, b in pairwise(pairs))


def _is_a_table(side: Node) -> bool:
    rows = side.entries if isinstance(side, Column) else ()
    return len(rows) > 1 and all(isinstance(row, Row) and row.entries[1:] for row in rows)


def _is_a_matrix_of_numerals(side: Node) -> bool:
    """It has nothing left to work out."""
    is_bare = all(isinstance(node, Column | Row | Negate | Number) for node in side.walk())
    return _is_a_table(side) and is_bare


def _lays_out_a_gradient(left: Node, right: Node) -> bool:
    table = right.base if isinstance(right, Transpose) else right
    if not (
        isinstance(left, Derivative) and not left.variables and isinstance(table, Row | Column)
    ):
        return False
    slopes = {entry for entry in table.entries if isinstance(entry, Derivative)}
    return len(slopes) == len(table.entries)


def _has_an_unknown_table(link: Link) -> bool:
    """A table of numbers acts on one of bare letters, which the other side has too."""
    left, right = ({n for n in side.walk() if isinstance(n, Column | Row)} for side in link.nodes)
    are_unknown = (_has_only(table, Symbol) for table in left & right)
    products = (p.factors for side in link.nodes for p in side.find(Product))
    acts = any(_has_only(f, Number) and _is_a_table(f) for factors in products for f in factors)
    return acts and any(are_unknown)


def _has_only(table: Node, kind: type[Symbol | Number]) -> bool:
    if isinstance(table, Row | Column):
        return all(_has_only(entry, kind) for entry in table.entries)
    return isinstance(table, Symbol) if kind is Symbol else is_constant(table)
