"""Integrals, over limits or over a declared domain."""

from __future__ import annotations

import math
from collections.abc import Sequence

from verify.context.sizes import size_of
from verify.context.spaces import Space
from verify.conventions.phrases import KINDS, Trait
from verify.problems import Misfit, Undeclared
from verify.syntax.printing import latex
from verify.syntax.tree import Infinity, Integral, Negate, Node, Power, Relation, Symbol
from verify.syntax.trees import name_of
from verify.terms import algebra, names, sums
from verify.terms.builder import Bindings, Builder
from verify.terms.graph import Term
from verify.terms.operations import Op


def integral(builder: Builder, node: Integral, bindings: Bindings) -> Term:
    symbol, space, ends = node.variable, names.declared_space(builder, node.variable), []
    if node.high:
        limits = (_limit(builder, end, bindings) for end in (node.low, node.high))
        ends = [algebra.require_number(builder.graph, end, "a limit") for end in limits]
        space = Space(space.shape if space else ())
    elif node.low:
        space = _region(node.low, space)
    if space is None:
        raise Undeclared(f"{latex(symbol)} has no domain to integrate over", symbol.start)
    variable = bound_variable(builder, symbol, space)
    body = builder.term(node.body, names.rebound(bindings, {latex(symbol): variable}))
    return across(builder, variable, space, body, node, ends)


def _limit(builder: Builder, node: Node | None, bindings: Bindings) -> Term:
    match node:
        case None:
            raise Misfit("this integral has an upper limit but no lower one")
        case Relation(operands=[_, value]):
            return _limit(builder, value, bindings)
        case Infinity():
            return builder.graph.decimal(math.inf)
        case Negate(Infinity()):
            return builder.graph.decimal(-math.inf)
    return builder.term(node, bindings)


def _region(node: Node, declared: Space | None) -> Space | None:
    base = node.base if isinstance(node, Power) else node
    if name_of(base).startswith(r"\mathbb{R}"):
        shape = (size_of(node.exponent),) if isinstance(node, Power) else ()
        positive = base.children or "+" in name_of(base)
        return Space.of(Trait.POSITIVE, shape=shape) if positive else Space(shape)
    if not isinstance(node, Symbol):
        raise Misfit(f"cannot integrate over {latex(node)}")
    return declared


def bound_variable(builder: Builder, symbol: Node, space: Space) -> Term:
    if space.is_index or space is sums.ANY_INDEX:
        return builder.indexing.new_index(latex(symbol), space.values)
    plain = KINDS | {Trait.WHOLE, Trait.BINARY, Trait.SPIN, Trait.NONZERO}
    if space.traits - plain or space.is_function or len(space.shape or ()) > 1:
        raise Misfit(f"cannot sum or integrate over {latex(symbol)}, in the set it is declared in")
    return builder.graph.bound(latex(symbol), space.shape or (), space.values)


def across(
    builder: Builder,
    variable: Term,
    space: Space,
    body: Term,
    node: Node | None,
    ends: Sequence[Term] = (),
) -> Term:
    """The sum or the integral, as the variable's set has it."""
    graph = builder.graph
    if variable.range or space.is_discrete:
        return sums.reduced(builder, "sum", variable, body)
    ends = ends or [graph.decimal(end.value) for end in (space.low, space.high)]
    for size in variable.shape:
        for name in graph.sizes.resolve(size).names:
            sentence = f"{name} is the dimension of an integral, so it runs over 1 and 2 only"
            builder.assumptions.setdefault(sentence, (node or builder.sides[0]).start)
    return graph.like(body, Op.INTEGRAL, variable, body, *ends)
