"""Expectations, variances and divergences: a law, and the sum or integral that it weights."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from verify.context.overloads import overload
from verify.context.spaces import Space
from verify.problems import Misfit, Undeclared
from verify.syntax.printing import latex
from verify.syntax.tree import (
    TWO,
    Call,
    Dots,
    Expectation,
    Index,
    Moment,
    Node,
    Power,
    Relation,
    Row,
    Symbol,
)
from verify.syntax.trees import free_symbols, is_relation, members, random_arguments
from verify.syntax.vocabulary import built_in_function
from verify.terms import algebra, calls, integrals, names, sums
from verify.terms.builder import Bindings, Builder
from verify.terms.graph import Term

_UNNAMED = Symbol("the variable")


def expectation(builder: Builder, node: Expectation, bindings: Bindings) -> Term:
    *listed, last = node.laws
    laws: Sequence[Node] = node.laws
    if listed and all(isinstance(x, Symbol) for x in listed) and is_relation(last, r"\sim"):
        laws = [replace(last, operands=(Row((*listed, last.operands[0])), last.operands[1]))]
    mean = _mean(builder, node, laws, node.body, bindings)
    if node.moment is Moment.MEAN:
        return mean
    graph = builder.graph
    algebra.require_number(graph, mean, "a variance")
    second = _mean(builder, node, laws, Power(node.body, TWO).at(node), bindings)
    return algebra.add(graph, second, algebra.negate(graph, algebra.multiply(graph, mean, mean)))


def _mean(
    builder: Builder, node: Node, laws: Sequence[Node], body: Node, bindings: Bindings
) -> Term:
    if not laws:
        return builder.term(body, bindings)
    law, given = laws[0], list[Node]()
    if isinstance(law, Relation):
        if law.sign != r"\sim":
            raise Misfit(r"the subscript of an expectation must give a law, as in x \sim p")
        given, law = list(members(law.operands[0])), law.operands[1]
    symbols, density = _density(builder, law, given, bindings)
    variables, bindings = _random_variables(builder, symbols, density, bindings)
    weight = algebra.require_number(builder.graph, builder.term(density, bindings), "a density")
    result = algebra.multiply(builder.graph, weight, _mean(builder, node, laws[1:], body, bindings))
    for variable, space in reversed(variables):
        result = integrals.across(builder, variable, space, result, node)
    return result


def _is_normal(law: Node) -> bool:
    return isinstance(law, Call) and built_in_function(law.function) == "normal"


def _density(
    builder: Builder, law: Node, symbols: list[Node], bindings: Bindings
) -> tuple[list[Node], Node]:
    """The random variables, and a formula for their density."""
    meanings = builder.meanings
    if isinstance(law, Call) and _is_normal(law) and len(law.arguments) == 2:
        symbols = symbols or [_UNNAMED]
        return symbols, replace(law, separators="|,", arguments=(*symbols, *law.arguments))
    if isinstance(law, Call) and built_in_function(law.function) != "softmax":
        own: list[Node] = [s for s in random_arguments(law) if isinstance(s, Symbol)]
        is_open = isinstance(law.arguments[0], Dots)
        if is_open and symbols:
            return symbols, replace(law, arguments=(*symbols, *law.arguments[1:]))
        if not is_open and (not symbols or any(s in own for s in symbols)):
            return symbols or own, law
        if is_open or overload(meanings, law):
            raise Misfit(
                f"cannot tell that {latex(law)} is a density of "
                f"{latex(symbols[0]) if symbols else 'any variable'}"
            )
    if isinstance(law, Symbol) and law.name not in bindings:
        defined = [m for m in meanings.functions(law.name) if m in meanings.values(law)]
        heads = [replace(m.head, function=law) for m in defined if m.head]
        if not heads and calls.arbitrary_function(builder, law):
            heads = [Call(law, tuple(meanings.usual_arguments.get(law.name, symbols)[:1])).at(law)]
        fitting = [head for head in heads if list(random_arguments(head)) == symbols] or heads
        if len(fitting) > 1:
            raise Misfit(f"{latex(law)} names several densities. Write its arguments")
        if fitting:
            symbols = symbols or list(random_arguments(fitting[0]))
            return symbols, replace(
                fitting[0], arguments=(*symbols, *fitting[0].arguments[len(symbols) :])
            )
    if len(symbols) > 1:
        raise Misfit(f"{latex(law)} is not a density")
    weights = builder.term(law, bindings)
    if len(weights.shape) != 1:
        raise Misfit(rf"{latex(law)} is not a law. Write x \sim p, with p a density or a vector")
    symbols = symbols or [_shared_index(builder, law, weights)]
    return symbols, Index(law, (symbols[0],)).at(law)


def _shared_index(builder: Builder, law: Node, weights: Term) -> Node:
    letters = {
        symbol
        for side in builder.sides
        for node in side.find(Expectation)
        if node.laws == (law,)
        for symbol in free_symbols(node.body)
        if (space := names.declared_space(builder, symbol))
        and space.is_index
        and space.values
        and space.values.count == weights.shape[0]
    }
    return letters.pop() if len(letters) == 1 else Symbol("the outcome")


def _random_variables(
    builder: Builder, symbols: list[Node], density: Node, bindings: Bindings
) -> tuple[list[tuple[Term, Space]], Bindings]:
    if not symbols or not all(isinstance(symbol, Symbol) for symbol in symbols):
        raise Misfit(f"cannot tell which variable {latex(density)} is a density of")
    found = []
    for symbol in symbols:
        space = names.declared_space(builder, symbol)
        if isinstance(density, Index) and not (space and space.is_index):
            space = sums.ANY_INDEX
        elif isinstance(density, Call) and _is_normal(density):
            moments = [builder.term(moment, bindings).shape[:1] for moment in density.arguments[1:]]
            space = Space(space.shape if space else max(moments, key=len, default=()))
        elif space is None and isinstance(density, Call) and symbol in density.arguments:
            definition = overload(builder.meanings, density)
            own = definition.parameters[density.arguments.index(symbol)] if definition else symbol
            space = names.declared_space(builder, own)
        if space is None:
            raise Undeclared(f"{latex(symbol)} has no domain to average over", symbol.start)
        found.append((integrals.bound_variable(builder, symbol, space), space))
        bindings = names.rebound(bindings, {latex(symbol): found[-1][0]})
    return found, bindings


def is_divergence(builder: Builder, node: Call) -> bool:
    return built_in_function(node.function) == "kl" and not overload(builder.meanings, node)


def divergence(builder: Builder, node: Call, bindings: Bindings) -> Term:
    if len(node.arguments) != 2:
        raise Misfit(r"a divergence needs two distributions, as in D_{KL}(q \| p)")
    graph, (one, other) = builder.graph, node.arguments
    symbols, first = _density(builder, one, [], bindings)
    if symbols == [_UNNAMED]:
        theirs, _ = _density(builder, other, [], bindings)
        symbols, first = _density(builder, one, theirs, bindings)
    _, second = _density(builder, other, symbols, bindings)
    variables, inner = _random_variables(builder, symbols, first, bindings)
    q, p = (
        algebra.require_number(graph, builder.term(d, inner), "a density") for d in (first, second)
    )
    result = algebra.multiply(graph, q, algebra.apply(graph, "log", algebra.divide(graph, q, p)))
    for variable, space in reversed(variables):
        result = integrals.across(builder, variable, space, result, node)
    return result
