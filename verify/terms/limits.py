"""Limits, infinite series and `[F]_a^b`, as terms whose values depend on how far out we look."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace

from verify.claim import MOST_COUNT
from verify.context.facts import Definition, Origin, Variable
from verify.context.sizes import Range, Size, size_name
from verify.conventions.letters import Custom, is_a
from verify.conventions.phrases import Trait
from verify.problems import Misfit
from verify.syntax.limits import FROM_ABOVE, FROM_BELOW, LIMIT, TO
from verify.syntax.printing import latex
from verify.syntax.tree import (
    ONE,
    ZERO,
    Between,
    Evaluated,
    Index,
    Infinity,
    Integral,
    Negate,
    Node,
    Over,
    Power,
    Relation,
    Symbol,
)
from verify.syntax.trees import (
    equation,
    free_names,
    free_values,
    is_plain,
    is_relation,
    whole_number,
)
from verify.terms import algebra, built_in, names
from verify.terms.builder import Bindings, Builder
from verify.terms.graph import Term
from verify.terms.operations import Approach, Compare, Entry, Entrywise, Named, Op, Series, Slope
from verify.terms.thresholds import largest_threshold

_LATEST_THRESHOLD = 64  # a series that changes its formula later would seem to have settled
_JUMPS = (Entrywise("floor"), Entrywise("ceil"), Entrywise("sign"))


def is_limit(node: Over) -> bool:
    endless = isinstance(node.upper, Infinity) and node.operator in ("sum", "prod")
    return endless or node.operator == LIMIT


def over(builder: Builder, node: Over, bindings: Bindings) -> Term:
    if largest_threshold([node]) > _LATEST_THRESHOLD:
        raise Misfit("this changes its formula too far out for its limit to be seen")
    made = (_limit if node.operator == LIMIT else _series)(builder, node, bindings)
    if any(part.op is Op.LIMIT for part in made.walk()):
        raise Misfit("a limit or an infinite series inside another cannot be checked")
    return builder.graph.like(made, Op.LIMIT, made)


def _series(builder: Builder, node: Over, bindings: Bindings) -> Term:
    graph = builder.graph
    if len(node.limits) != 1 or not is_relation(start := node.limits[0], "="):
        raise Misfit(r"an infinite series is read only in the form \sum_{k=a}^\infty")
    index, first = start.operands[0], names.index(builder, start.operands[1], bindings)
    if not is_plain(index) or not first.range or first.shape:
        raise Misfit("an infinite series must start at a size, an index or a whole number")
    offset = graph.bound(index.name, range=Range(Size(0), Size(MOST_COUNT - 1)))
    own = names.rebound(bindings, {index.name: algebra.add(graph, first, offset)})
    body = builder.term(node.body, own)
    if node.operator == "prod":
        algebra.require_number(graph, body, "a factor of an infinite product")
    return graph.like(body, Series(node.operator), offset, body, _count(builder))


def series_in(builder: Builder, variable: Term, body: Term) -> Term:
    """The sum over all the values of a whole number, from the first of its range on."""
    assert variable.range
    graph = builder.graph
    offset = graph.bound(variable.label, range=Range(Size(0), Size(MOST_COUNT - 1)))
    value = algebra.add(graph, graph.whole(variable.range.first), offset)
    summand = graph.like(body, Op.ELSEWHERE, body, variable, value)
    made = graph.like(body, Series("sum"), offset, summand, _count(builder))
    return graph.like(made, Op.LIMIT, made)


def _count(builder: Builder) -> Term:
    return builder.graph.make(Approach.COUNT, range=Range(Size(1), Size(MOST_COUNT)))


def _limit(builder: Builder, node: Over, bindings: Bindings) -> Term:
    tends, body = node.limits[0], node.body
    assert isinstance(tends, Relation)
    variable, target = tends.operands
    if not is_plain(variable):
        raise Misfit(f"only a name can tend to a limit, and {latex(variable)} is none")
    if isinstance(body, Integral) and body.high == variable and isinstance(target, Infinity):
        improper = replace(body, high=target)
        if variable.name not in builder.meanings.reach(improper):
            return builder.term(improper, bindings)
    value = tending(builder, variable, target, tends.sign, [body], bindings)
    made = builder.term(body, names.rebound(bindings, {variable.name: value}))
    if value not in made and any(part.variable for part in made.walk()):
        raise Misfit(f"nothing in this limit has a formula in {variable.name}")
    return made


def is_count(builder: Builder, variable: Symbol) -> bool:
    if size_name(variable) in builder.meanings.sizes:
        return True
    space = names.declared_space(builder, variable)
    if space and (space.is_index or Trait.WHOLE in space.traits):
        return True
    found = builder.meanings.meaning(variable)
    described = isinstance(found, Variable) and any(
        fact.origin is not Origin.GUESSED for fact in found.facts
    )
    return looks_like_a_count(variable) and not described


def looks_like_a_count(variable: Symbol) -> bool:
    return is_a(variable.name, Custom.SIZE) or is_a(variable.name, Custom.INDEX)


def _require_formulas(builder: Builder, variable: Symbol, trees: Sequence[Node]) -> None:
    """What is drawn says nothing of infinity: arrays are small, and functions are bounded."""
    meanings = builder.meanings
    for found in meanings.reached(*trees):
        if not isinstance(found, Variable):
            continue
        if found.space.is_function:
            raise Misfit(f"{found.label} has no formula, so nothing is known of it at infinity")
        axes = (*(found.space.shape or ()), *(span.last for span in found.ranges))
        if any(size_name(variable) in builder.graph.sizes.resolve(axis).names for axis in axes):
            raise Misfit(f"{variable.name} is a size of {found.label}, so it cannot grow for ever")


def tending(
    builder: Builder,
    variable: Symbol,
    target: Node,
    way: str,
    trees: Sequence[Node],
    bindings: Bindings,
) -> Term:
    """The value of a variable of these trees, on its way to a target."""
    graph, space = builder.graph, names.declared_space(builder, variable)
    if target in (Infinity(), Negate(Infinity())):
        if space and space.shape:
            raise Misfit(f"{variable.name} is an array, so it cannot tend to infinity")
        _require_formulas(builder, variable, trees)
        if target == Infinity() and _ends_a_sum(builder, variable, trees):
            return _count(builder)
        value = graph.make(Approach.WHOLE if is_count(builder, variable) else Approach.FAR)
        value = value if target == Infinity() else algebra.negate(graph, value)
        return graph.named(Named(variable.name), value)
    if space and way == TO and (end := whole_number(target)) is not None:
        way = {space.low.value: FROM_ABOVE, space.high.value: FROM_BELOW}.get(end, TO)
    step = algebra.divide(graph, graph.whole(1), graph.make(Approach.FAR))
    if way == TO:
        step = algebra.multiply(graph, graph.make(Approach.SIDE), step)
    elif way == FROM_BELOW:
        step = algebra.negate(graph, step)
    if space and space.shape:  # the array as it is drawn gives the direction
        step = algebra.multiply(graph, step, builder.term(variable, bindings))
    if target != ZERO:
        step = algebra.add(graph, builder.term(target, bindings), step)
    return graph.named(Named(variable.name), step)


def _ends_a_sum(builder: Builder, variable: Symbol, trees: Iterable[Node]) -> bool:
    sums = (node for tree in with_definitions(builder, trees) for node in tree.find(Over))
    ends = [node.upper for node in sums if node.upper]
    # A definition may have a letter of its own for the end, as S_m has in the limit of S_n.
    return any(free_names(end) for end in ends) and is_count(builder, variable)


def with_definitions(builder: Builder, trees: Iterable[Node]) -> list[Node]:
    own, meanings = list(trees), builder.meanings
    reached = meanings.reached(*own)
    return [*own, *(m.body for m in reached if isinstance(m, Definition))]


def between(builder: Builder, node: Between, bindings: Bindings) -> Term:
    """F(b) - F(a)"""
    graph, variable = builder.graph, node.variable or _variable_of(builder, node, bindings)
    if variable is None:  # an entry, raised to a power
        entry = Index(node.body, (node.low,)).at(node)
        return builder.term(Power(entry, node.high).at(node), bindings)

    def at(end: Node) -> Term:
        if end in (Infinity(), Negate(Infinity())):
            far = Over(LIMIT, node.body, (Relation((TO,), (variable, end)),))
            return builder.term(far.at(node), bindings)
        return builder.term(Evaluated(node.body, (equation(variable, end),)).at(node), bindings)

    return algebra.add(graph, at(node.high), algebra.negate(graph, at(node.low)))


def _variable_of(builder: Builder, node: Between, bindings: Bindings) -> Node | None:
    """That of an integral in the statement, or else the only one that there is."""
    inside = builder.meanings.reach(node.body)
    integrals = (part for side in builder.sides for part in side.find(Integral))
    found = {i.variable for i in integrals if is_plain(i.variable) and i.variable.name in inside}
    if not found:
        if node.low == ONE and builder.term(node.body, bindings).shape:
            return None
        found = {
            symbol
            for symbol in free_values(node.body)
            if not built_in.is_constant(symbol)
            and not builder.meanings.vocabulary.is_function(symbol)
            and symbol.name not in free_names(node.low) | free_names(node.high)
        }
    if len(found) != 1 or isinstance(builder.meanings.meaning(min(found, key=latex)), Definition):
        raise Misfit("cannot tell which variable these ends are for. Name it, as in [F]_{t=a}^{b}")
    return found.pop()


def require_sound(builder: Builder, parts: Iterable[Term], sign: str) -> None:
    """Refuse the terms for which values far out would say nothing of the limit."""
    parts = list(parts)
    moving = sum(part.bit for part in parts if isinstance(part.op, Approach))
    if moving and sign != "=":
        raise Misfit("a limit, an infinite series or a remainder is checked only in an equality")
    limits = sum(part.bit for part in parts if part.op is Op.LIMIT and part.contains & moving)
    stepping = sum(p.bit for p in parts if p.bit & limits and not isinstance(p.args[0].op, Series))
    for part in parts if moving else ():
        if isinstance(part.op, Entry) and (span := part.args[1].range):
            last = builder.graph.sizes.resolve(span.last).constant
            if last > _LATEST_THRESHOLD or part.args[1].contains & moving:
                raise Misfit("a limit of a sequence can be checked only if it has a formula")
        if part.op is Op.INTEGRAL and part.contains & moving:
            raise Misfit("an integral that changes on the way to a limit cannot be checked")
        if (part.op in _JUMPS or isinstance(part.op, Compare)) and part.contains & limits:
            raise Misfit("a limit inside a function that jumps cannot be checked")
        if isinstance(part.op, Slope) and part.contains & stepping:
            raise Misfit("the derivative of a limit cannot be checked")
