"""Sums, products, maxima and runs: what binds an index or the states of a variable."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from verify.notation.meaning import algebra, built_in, names
from verify.notation.meaning.declarations import Space, size_of
from verify.notation.meaning.sizes import Size
from verify.notation.meaning.terms import Range, Term
from verify.notation.problems import Misfit
from verify.notation.syntax.lexicon import COMPARISONS
from verify.notation.syntax.printing import latex
from verify.notation.syntax.tree import (
    NONE,
    Node,
    bound_by,
    free_symbols,
    members,
    subscripts_of,
    unwrapped,
)

if TYPE_CHECKING:
    from verify.notation.meaning.resolver import Bindings, Resolver


def over(resolver: Resolver, node: Node, bindings: Bindings) -> Term:
    graph, operation = resolver.graph, node.text[1:]
    limits = list(members(node[1]))
    symbols = bound_by(node) or [_only_index(resolver, node, bindings)]
    symbols += _partner(resolver, node, bindings)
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
        body, tests = reduced(resolver, operation, variable, space, body, mask), []
    return body


def reduced(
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


def _partner(resolver: Resolver, node: Node, bindings: Bindings) -> list[Node]:
    """\\sum_{i < j} runs over pairs, unless the statement has another use for j."""
    letter = _compared_letter(node)
    if not letter or letter.text in bindings or not _subscripts(node[0], letter):
        return []
    declared = names.declared_space(resolver, letter)
    if names.has_meaning(resolver, letter, bindings) and not (declared and declared.is_index):
        return []
    for side in resolver.sides:
        rest = side.rewritten(lambda n: NONE if _compared_letter(n) == letter else None)
        if letter in free_symbols(rest):
            return []
    sentence = f"{node.text}_{{{latex(node[1])}}} is read as running over both indices"
    resolver.assumptions.setdefault(sentence, node.start)
    return [letter]


def _compared_letter(node: Node) -> Node | None:
    compares = node.kind == "over" and node[1].text in COMPARISONS
    return node[1][1] if compares and not node[2] and node[1][1].is_plain_symbol else None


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
        and not any(len(m.slots) < len(m.pattern) for m in resolver.meanings.values(symbol))
    }
    found = [letter for letter in letters if letter in set(free_symbols(node[0]))]
    found = [letter for letter in found if letter.text not in bindings] or found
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
