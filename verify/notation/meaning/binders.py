"""Operators that bind a variable: sums, products, integrals, expectations and divergences."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from verify.notation.meaning import algebra, built_in, calls, names
from verify.notation.meaning.declarations import Space, size_of
from verify.notation.meaning.meanings import Definition
from verify.notation.meaning.sizes import Size
from verify.notation.meaning.terms import Range, Term
from verify.notation.problems import Misfit, Undeclared
from verify.notation.syntax.printing import latex
from verify.notation.syntax.tree import (
    Node,
    bound_by,
    free_symbols,
    members,
    random_arguments,
    subscripts_of,
    unwrapped,
)
from verify.notation.syntax.vocabulary import built_in_function

if TYPE_CHECKING:
    from verify.notation.meaning.resolver import Bindings, Resolver


def over(resolver: Resolver, node: Node, bindings: Bindings) -> Term:
    graph, operation = resolver.graph, node.text[1:]
    limits = list(members(node[1]))
    symbols = bound_by(node) or [_only_index(resolver, node, bindings)]
    spaces = [_space_of(resolver, symbol, limits) for symbol in symbols]
    if any(space and space.kind not in ("whole", "spin", "size") for space in spaces):
        if operation.startswith("arg") and not node[2]:
            variables = [resolver.term(symbol, bindings) for symbol in symbols]
            body = algebra.require_number(graph, resolver.term(node[0], bindings), "an objective")
            return graph.like(variables[0], "optimum", body, *variables, data=operation)
        counted = node[2] or any(limit.text == "=" for limit in limits)
        if not counted and not all(_subscripts(node[0], symbol) for symbol in symbols):
            raise Misfit(
                f"{latex(symbols[0])} is a real variable, so `{node.text}` cannot run over it"
            )
        spaces = [None] * len(spaces)
    tests: list[Term] = []
    bound = []
    for symbol, space in zip(symbols, spaces, strict=True):
        variable, extra = _bind(resolver, node, symbol, space, bindings)
        bindings = names.rebound(bindings, {latex(symbol): variable})
        bound.append((variable, space))
        tests += extra
    filters = [
        limit for limit in limits if limit.kind == "relation" and not _sets_range(limit, symbols)
    ]
    tests += [resolver.condition(limit, bindings) for limit in filters]
    body = resolver.term(node[0], bindings)
    if operation != "sum" and len(body.shape) > (operation != "prod") + 1:
        raise Misfit(f"`{node.text}` cannot be taken of {graph.describe(body)}")
    if operation.startswith("arg") and len(bound) > 1:
        raise Misfit(f"`{node.text}` can run over only one index")
    for variable, space in reversed(bound):
        mask = [graph.make("all", *tests)] if tests else []
        body, tests = _reduced(resolver, operation, variable, space, body, mask), []
    return body


def _reduced(
    resolver: Resolver,
    operation: str,
    variable: Term,
    space: Space | None,
    body: Term,
    mask: Sequence[Term] = (),
) -> Term:
    data = (operation, space.kind if space else None)
    if operation.startswith("arg"):
        return resolver.graph.make("over", variable, body, *mask, data=data, range=variable.range)
    return resolver.graph.like(body, "over", variable, body, *mask, data=data)


def _subscripts(body: Node, letter: Node) -> bool:
    used = any(letter in subscripts_of(node) for node in body.walk())
    return used and built_in.could_be_index(letter.text)


def _only_index(resolver: Resolver, node: Node, bindings: Bindings) -> Node:
    """A bare \\sum runs over the one subscript that nothing else accounts for."""
    letters = {
        unwrapped(index): None
        for symbol in free_symbols(node[0])
        for index in symbol.children
        if unwrapped(index).is_plain_symbol
        and unwrapped(index).text not in bindings
        and not any(len(m.slots) < len(m.pattern) for m in resolver.meanings.values(symbol))
    }
    found = [letter for letter in letters if letter in set(free_symbols(node[0]))]
    elsewhere = {s for side in resolver.sides for s in _outside_bare_sums(side)}
    found = [letter for letter in found if letter not in elsewhere] if len(found) > 1 else found
    if len(found) != 1 or node[1]:
        raise Misfit(f"cannot tell what this `{node.text}` runs over. Give it an index")
    return found[0]


def _outside_bare_sums(side: Node) -> list[Node]:
    emptied = side.rewritten(
        lambda n: Node("number", "0") if n.kind == "over" and not n[1] else None
    )
    return list(free_symbols(emptied))


def _space_of(resolver: Resolver, symbol: Node, limits: list[Node]) -> Space | None:
    for limit in limits:
        if (
            limit.kind == "relation"
            and limit.text == r"\in"
            and (limit[0] == symbol or len(limits) > 1)
        ):
            return _set(resolver, limit[1], symbol)
    return names.declared_space(resolver, symbol)


def _set(resolver: Resolver, node: Node, symbol: Node) -> Space:
    if node.kind == "power":
        return replace(_set(resolver, node[0], symbol), shape=(size_of(node[1]),))
    texts = [latex(member) for member in node.children]
    if node.kind == "set" and sorted(texts) == ["-1", "1"]:
        return Space("spin")
    if node.kind == "set" and texts[0].isdigit():
        values = Range(size_of(node[0]), size_of(node[-1]))
        if r"\dots" in texts or values.count == Size(len(texts)):
            return Space("whole", values=values)
    declared = names.declared_space(resolver, symbol)
    whole_domain = node.text.startswith((r"\mathcal", r"\Omega", r"\mathbb{R}"))
    if declared and node.is_plain_symbol and whole_domain:
        return declared
    limits = (
        limit
        for side in resolver.sides
        for n in side.walk()
        if n.kind == "over"
        for limit in members(n[1])
    )
    sets = {limit[1] for limit in limits if limit.text == r"\in"}
    if node.is_plain_symbol and not declared and sets <= {node}:
        sentence = f"a sum over {latex(node)} is read as running over a whole axis"
        resolver.assumptions.setdefault(sentence, node.start)
        return Space("whole")
    raise Misfit(f"cannot run over the set {latex(node)}")


def _sets_range(limit: Node, symbols: list[Node]) -> bool:
    return limit.text in ("=", r"\in") and limit[0] in symbols


def _bind(
    resolver: Resolver, node: Node, symbol: Node, space: Space | None, bindings: Bindings
) -> tuple[Term, list[Term]]:
    """The bound variable, over every value that its limits allow, and the tests that they add."""
    graph, name = resolver.graph, latex(symbol)
    if space and (space.shape or space.kind == "spin"):
        return graph.bound(name, space.shape or (), space.values), []
    limits = members(node[1])
    # In \sum_{i, j = 1}, the start is for both.
    starts = [
        limit[1]
        for limit in limits
        if limit.text == "="
        and (limit[0] == symbol or (symbol in limits and not limit[0].children))
    ]
    ends = [starts[0] if starts else None, node[2] or None]
    for limit in limits:
        if len(limit.children) > 2 and limit.kind == "relation":  # 1 \le i < j \le n
            return graph.bound(name, range=_hull(resolver, limit[0], limit[-1], bindings)[0]), []
    declared = space.values if space else None
    if ends[1] and ends[1].text == r"\infty":
        raise Misfit("an infinite series cannot be checked")
    if not any(ends):
        return resolver.indexing.new_index(name, declared), []
    first = ends[0] or Node("number", str(declared.first.constant if declared else 1))
    if not ends[1]:
        last = declared.last if declared else Size.unknown()
        low = _whole(resolver, first, bindings)
        assert low.range
        variable = graph.bound(name, range=Range(low.range.first, last))
        return variable, [] if low.op == "whole" else [
            graph.make("compare", low, variable, data=r"\le")
        ]
    span, low, high = _hull(resolver, first, ends[1], bindings)
    variable = graph.bound(name, range=span)
    pairs = [
        pair
        for end, pair in ((low, (low, variable)), (high, (variable, high)))
        if end.op != "whole"
    ]
    return variable, [graph.make("compare", *pair, data=r"\le") for pair in pairs]


def _hull(
    resolver: Resolver, first: Node, last: Node, bindings: Bindings
) -> tuple[Range, Term, Term]:
    low, high = _whole(resolver, first, bindings), _whole(resolver, last, bindings)
    assert low.range and high.range  # noqa: PT018
    return Range(low.range.first, high.range.last), low, high


def _whole(resolver: Resolver, node: Node, bindings: Bindings) -> Term:
    term = resolver.term(node, bindings)
    if not term.range or term.shape:
        raise Misfit(f"the limit {latex(node)} is not a size, an index or a whole number")
    return term


def run(resolver: Resolver, node: Node, bindings: Bindings, axis: int) -> Term:
    """(x_1, \\dots, x_n)"""
    span, low, high = _hull(resolver, node[1][1], node[2], bindings)
    if high.op != "whole" or low.op != "whole":
        raise Misfit("the length of this run is not a size")
    counter = resolver.graph.bound(node[1][0].text, range=span)
    entry = resolver.term(node[0], {**bindings, node[1][0].text: counter})
    stacked = names.stack(resolver, counter, entry)
    stacked = resolver.graph.make("same", stacked, shape=stacked.shape)
    return algebra.run(resolver.graph, stacked, entry, axis)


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
    variable = _variable(resolver, symbol, space)
    body = resolver.term(node[0], names.rebound(bindings, {latex(symbol): variable}))
    return _across(resolver, variable, space, body, node, ends)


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


def _variable(resolver: Resolver, symbol: Node, space: Space) -> Term:
    if space.is_index:
        return resolver.indexing.new_index(latex(symbol), space.values)
    if space.kind not in ("real", "whole", "spin") or len(space.shape or ()) > 1:
        raise Misfit(f"cannot sum or integrate over {latex(symbol)}, in the set it is declared in")
    return resolver.graph.bound(latex(symbol), space.shape or (), space.values)


def _across(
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
        return _reduced(resolver, "sum", variable, space, body)
    ends = ends or [graph.make("number", data=end) for end in (space.low, space.high)]
    for size in variable.shape:
        for name in graph.sizes.resolve(size).names:
            sentence = f"{name} is the dimension of an integral, so it runs over 1 and 2 only"
            resolver.assumptions.setdefault(sentence, node.start)
    return graph.like(body, "integral", variable, body, *ends)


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
        result = _across(resolver, variable, space, result, node)
    return result


def _density(
    resolver: Resolver, law: Node, symbols: list[Node], bindings: Bindings
) -> tuple[list[Node], Node]:
    """The random variables, and a formula for their density."""
    call = law if law.kind == "call" else Node("call", "(", (law,), law.start, law.end)
    if law.kind == "call" and built_in_function(law[0]) == "normal" and len(law.children) == 3:
        symbols = symbols or [Node("symbol", "the variable")]
        return symbols, replace(law, text="(|,", children=(law[0], *symbols, *law.children[1:]))
    if law.kind == "call" and built_in_function(law[0]) != "softmax":
        own = [s for s in random_arguments(law) if s.kind == "symbol"]
        if law[1].kind == "dots" and symbols:
            return symbols, law.with_children(law[0], *symbols, *law.children[2:])
        if not symbols or any(s in own for s in symbols):
            return symbols or own, law
        if calls.overload(resolver.meanings, law) or law[1].kind == "dots":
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
            definition = calls.overload(resolver.meanings, density)
            own = (
                definition.parameters[density.children.index(symbol) - 1] if definition else symbol
            )
            space = names.declared_space(resolver, own)
        if space is None:
            raise Undeclared(f"{latex(symbol)} has no domain to average over", symbol.start)
        found.append((_variable(resolver, symbol, space), space))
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
        result = _across(resolver, variable, space, result, node)
    return result
