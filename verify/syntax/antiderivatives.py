"""An integral with no limits covers its variable's domain, unless it is an antiderivative."""

from __future__ import annotations

from collections.abc import Sequence

from verify.conventions.letters import Custom, looks_like
from verify.syntax.differences import Pair
from verify.syntax.tree import (
    Add,
    Call,
    Derivative,
    Expectation,
    Integral,
    Negate,
    Node,
    Product,
    Sign,
)
from verify.syntax.trees import free_symbols, is_plain, name_of, product_of


def differentiated(sides: Pair, chain: Sequence[Node]) -> Pair | None:
    """The derivatives of the sides, if the variable of such an integral also stands outside it.

    Later in its chain, a side that ends in C may differ from the other by a constant.
    """
    is_loose = _is_arbitrary(_last_term(sides[1]), chain)
    nodes = [node for side in (chain if is_loose else sides) for node in side.walk()]
    if any(map(_is_about_chance, nodes)):
        return None
    for variable in (n.variable for n in nodes if isinstance(n, Integral) and not n.low):
        if is_plain(variable) and any(variable in free_symbols(side) for side in sides):
            left, right = (_slope(side, variable) for side in sides)
            return (left, right) if left and right else None
    return None


def _last_term(side: Node) -> Node | None:
    return side.terms[-1] if isinstance(side, Add) else None


def _is_arbitrary(term: Node | None, chain: Sequence[Node]) -> bool:
    """A C that only ever ends a side, and so is no parameter of the integrand."""
    uses = sum(node == term for side in chain for node in side.walk())
    ends = sum(_last_term(side) == term for side in chain)
    return looks_like(name_of(term), Custom.ARBITRARY) and uses == ends


def _is_about_chance(node: Node) -> bool:
    """E[x] = \\int x p(x) dx has an x outside the integral, but no value of it."""
    is_density = isinstance(node, Call) and looks_like(node.function.name, Custom.DENSITY)
    return is_density or isinstance(node, Expectation) or (isinstance(node, Call) and node.square)


def _slope(node: Node, variable: Node) -> Node | None:
    """None if an antiderivative is used in any way but in a sum, with a constant factor."""
    if all(integral.low for integral in node.find(Integral)):
        return Derivative(node, (variable,), Sign.TOTAL).at(node)
    if isinstance(node, Integral):
        is_own = node.variable == variable and all(n.low for n in node.body.find(Integral))
        return node.body.at(node) if is_own else None
    if isinstance(node, Add | Negate):
        slopes = {id(child): _slope(child, variable) for child in node.children}
        return node.mapped(lambda c: slopes[id(c)] or c) if all(slopes.values()) else None
    if isinstance(node, Product):
        *factors, last = node.factors
        is_constant = not any(variable in set(factor.walk()) for factor in factors)
        if is_constant and (slope := _slope(last, variable)):
            return product_of([*factors, slope]).at(node)
    return None
