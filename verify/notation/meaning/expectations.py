"""Expectations, variances and divergences: a law, and the sum or integral that it weights."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from verify.notation.meaning import algebra, integrals, names
from verify.notation.meaning.declarations import Space
from verify.notation.meaning.meanings import Definition
from verify.notation.meaning.overloads import overload
from verify.notation.meaning.terms import Term
from verify.notation.problems import Misfit, Undeclared
from verify.notation.syntax.printing import latex
from verify.notation.syntax.tree import (
    Node,
    bare_call,
    free_symbols,
    members,
    random_arguments,
)
from verify.notation.syntax.vocabulary import built_in_function

if TYPE_CHECKING:
    from verify.notation.meaning.resolver import Bindings, Resolver


def expectation(resolver: Resolver, node: Node, bindings: Bindings) -> Term:
    laws = list(members(node[1]))
    if (
        len(laws) > 1
        and all(law.kind == "symbol" for law in laws[:-1])
        and laws[-1].text == r"\sim"
    ):
        laws = [laws[-1].with_children(Node("row", "", (*laws[:-1], laws[-1][0])), laws[-1][1])]
    mean = _mean(resolver, node, laws, node[0], bindings)
    if node.text == "E":
        return mean
    square = Node("power", "", (node[0], Node("number", "2")), node.start, node.end)
    algebra.require_number(resolver.graph, mean, "a variance")
    second = _mean(resolver, node, laws, square, bindings)
    squared = algebra.multiply(resolver.graph, mean, mean)
    return algebra.add(resolver.graph, second, algebra.negate(resolver.graph, squared))


def _mean(resolver: Resolver, node: Node, laws: list[Node], body: Node, bindings: Bindings) -> Term:
    if not laws:
        return resolver.term(body, bindings)
    law = laws[0]
    if law.kind == "relation" and law.text != r"\sim":
        raise Misfit(r"the subscript of an expectation must give a law, as in x \sim p")
    given, law = (list(members(law[0])), law[1]) if law.kind == "relation" else ([], law)
    symbols, density = _density(resolver, law, given, bindings)
    variables, bindings = _random_variables(resolver, symbols, density, bindings)
    weight = algebra.require_number(resolver.graph, resolver.term(density, bindings), "a density")
    result = algebra.multiply(
        resolver.graph, weight, _mean(resolver, node, laws[1:], body, bindings)
    )
    for variable, space in reversed(variables):
        result = integrals.across(resolver, variable, space, result, node)
    return result


def _density(
    resolver: Resolver, law: Node, symbols: list[Node], bindings: Bindings
) -> tuple[list[Node], Node]:
    """The random variables, and a formula for their density."""
    call = law if law.kind == "call" else bare_call(law)
    if law.kind == "call" and built_in_function(law[0]) == "normal" and len(law.children) == 3:
        symbols = symbols or [Node("symbol", "the variable")]
        return symbols, replace(law, text="(|,", children=(law[0], *symbols, *law.children[1:]))
    if law.kind == "call" and built_in_function(law[0]) != "softmax":
        own = [s for s in random_arguments(law) if s.kind == "symbol"]
        if law[1].kind == "dots" and symbols:
            return symbols, law.with_children(law[0], *symbols, *law.children[2:])
        if not symbols or any(s in own for s in symbols):
            return symbols or own, law
        if overload(resolver.meanings, law) or law[1].kind == "dots":
            raise Misfit(f"{latex(law)} is not a density of {latex(symbols[0])}")
    functions = [m for m in resolver.meanings.values(law) if isinstance(m, Definition) and m.head]
    arbitrary = resolver.meanings.usual_arguments.get(law.text) if law.kind == "symbol" else None
    if law.kind == "symbol" and law.text not in bindings and (functions or arbitrary):
        heads = [m.head.with_children(law, *m.parameters) for m in functions]
        heads = heads or [call.with_children(law, *(arbitrary or ())[:1])]
        fitting = [h for h in heads if list(random_arguments(h)) == symbols]
        if len(fitting or heads) > 1:
            raise Misfit(f"{latex(law)} names several densities. Write its arguments")
        head = (fitting or heads)[0]
        symbols = symbols or list(random_arguments(head))
        return symbols, head.with_children(law, *symbols, *head.children[1 + len(symbols) :])
    if len(symbols) > 1:
        raise Misfit(f"{latex(law)} is not a density")
    if len(resolver.term(law, bindings).shape) != 1:
        raise Misfit(rf"{latex(law)} is not a law. Write x \sim p, with p a density or a vector")
    symbols = symbols or [_shared_index(resolver, law)]
    return symbols, Node("index", "", (law, symbols[0]), law.start, law.end)


def _shared_index(resolver: Resolver, law: Node) -> Node:
    count = resolver.term(law, {}).shape[0]
    letters = [
        symbol
        for side in resolver.sides
        for node in side.walk()
        if node.kind == "expectation" and node[1] == law
        for symbol in free_symbols(node[0])
        if (space := names.declared_space(resolver, symbol))
        and space.is_index
        and space.values
        and space.values.count == count
    ]
    return letters[0] if len(set(letters)) == 1 else Node("symbol", "the outcome")


def _random_variables(
    resolver: Resolver, symbols: list[Node], density: Node, bindings: Bindings
) -> tuple[list[tuple[Term, Space]], Bindings]:
    if not symbols or any(symbol.kind != "symbol" for symbol in symbols):
        raise Misfit(f"cannot tell which variable {latex(density)} is a density of")
    found = []
    for symbol in symbols:
        space = names.declared_space(resolver, symbol)
        if density.kind == "index" and not (space and space.is_index):
            space = Space("whole")
        elif density.kind == "call" and built_in_function(density[0]) == "normal":
            moments = [resolver.term(moment, bindings).shape[:1] for moment in density.children[2:]]
            space = Space(shape=space.shape if space else max(moments, key=len))
        elif space is None and density.kind == "call":
            definition = overload(resolver.meanings, density)
            own = (
                definition.parameters[density.children.index(symbol) - 1] if definition else symbol
            )
            space = names.declared_space(resolver, own)
        if space is None:
            raise Undeclared(f"{latex(symbol)} has no domain to average over", symbol.start)
        found.append((integrals.bound_variable(resolver, symbol, space), space))
        bindings = names.rebound(bindings, {latex(symbol): found[-1][0]})
    return found, bindings


def divergence(resolver: Resolver, node: Node, bindings: Bindings) -> Term:
    if len(node.children) != 3:
        raise Misfit(r"a divergence needs two distributions, as in D_{KL}(q \| p)")
    graph = resolver.graph
    symbols, first = _density(resolver, node[1], [], bindings)
    if symbols[0].text == "the variable" and node[2].kind != "index":
        theirs, _ = _density(resolver, node[2], [], bindings)
        symbols, first = _density(resolver, node[1], theirs, bindings)
    _, second = _density(resolver, node[2], symbols, bindings)
    variables, inner = _random_variables(resolver, symbols, first, bindings)
    q, p = (
        algebra.require_number(graph, resolver.term(d, inner), "a density") for d in (first, second)
    )
    result = algebra.multiply(graph, q, algebra.apply(graph, "log", algebra.divide(graph, q, p)))
    for variable, space in reversed(variables):
        result = integrals.across(resolver, variable, space, result, node)
    return result
