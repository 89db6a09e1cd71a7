"""Integrals, over limits or over a declared domain."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

from verify.notation.meaning import algebra, names, sums
from verify.notation.meaning.declarations import Space, size_of
from verify.notation.meaning.terms import Term
from verify.notation.problems import Misfit, Undeclared
from verify.notation.syntax.printing import latex
from verify.notation.syntax.tree import (
    Node,
)

if TYPE_CHECKING:
    from verify.notation.meaning.resolver import Bindings, Resolver


def integral(resolver: Resolver, node: Node, bindings: Bindings) -> Term:
    symbol, low, high = node.children[1:]
    space = names.declared_space(resolver, symbol)
    if high:
        ends = [
            algebra.require_number(resolver.graph, _limit(resolver, e, bindings), "a limit")
            for e in (low, high)
        ]
        space = Space(shape=space.shape if space else ())
    else:
        space = _region(low, space) if low else space
        if space is None:
            raise Undeclared(f"{latex(symbol)} has no domain to integrate over", symbol.start)
        ends = []
    variable = bound_variable(resolver, symbol, space)
    body = resolver.term(node[0], names.rebound(bindings, {latex(symbol): variable}))
    return across(resolver, variable, space, body, node, ends)


def _limit(resolver: Resolver, node: Node, bindings: Bindings) -> Term:
    node = node[1] if node.kind == "relation" else node
    if node.text == r"\infty" or (node.kind == "negate" and node[0].text == r"\infty"):
        return resolver.graph.make("number", data=math.inf if node.text else -math.inf)
    if not node:
        raise Misfit("this integral has an upper limit but no lower one")
    return resolver.term(node, bindings)


def _region(node: Node, declared: Space | None) -> Space | None:
    base = node[0] if node.kind == "power" else node
    if base.text.startswith(r"\mathbb{R}"):
        positive = base.children or "+" in base.text
        shape = (size_of(node[1]),) if node.kind == "power" else ()
        return Space(shape=shape, low=0 if positive else -math.inf)
    if node.kind != "symbol":
        raise Misfit(f"cannot integrate over {latex(node)}")
    return declared


def bound_variable(resolver: Resolver, symbol: Node, space: Space) -> Term:
    if space.is_index:
        return resolver.indexing.new_index(latex(symbol), space.values)
    if space.kind not in ("real", "whole", "spin") or len(space.shape or ()) > 1:
        raise Misfit(f"cannot sum or integrate over {latex(symbol)}, in the set it is declared in")
    return resolver.graph.bound(latex(symbol), space.shape or (), space.values)


def across(
    resolver: Resolver,
    variable: Term,
    space: Space,
    body: Term,
    node: Node,
    ends: Sequence[Term] = (),
) -> Term:
    """The sum or the integral, as the variable's set has it."""
    graph = resolver.graph
    if space.kind != "real":
        return sums.reduced(resolver, "sum", variable, space, body)
    ends = ends or [graph.make("number", data=end) for end in (space.low, space.high)]
    for size in variable.shape:
        for name in graph.sizes.resolve(size).names:
            sentence = f"{name} is the dimension of an integral, so it runs over 1 and 2 only"
            resolver.assumptions.setdefault(sentence, node.start)
    return graph.like(body, "integral", variable, body, *ends)
