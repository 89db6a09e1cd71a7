"""A conditional with no formula: a positive table, or a mixture of two bells, drawn at random."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import partial

from verify.context.facts import Variable
from verify.context.network import Factor
from verify.context.questions import space_of
from verify.context.setting import Kind
from verify.context.sizes import Range, Shape, Size
from verify.context.spaces import NO_HIGH, NO_LOW, NUMBER
from verify.conventions.laws import NORMAL
from verify.problems import Misfit
from verify.syntax.tree import Symbol
from verify.terms import algebra
from verify.terms.arbitrary import WAVES
from verify.terms.builder import Builder
from verify.terms.chance import outcomes
from verify.terms.graph import Graph, Term
from verify.terms.operations import Compare, Entrywise, LogDensity, Op, Reduce, Waves

Values = Mapping[str, Term]  # by role, or by the stem of a parameter


def conditional(
    builder: Builder, law: str, factor: Factor, values: Values, parameters: Values
) -> Term:
    """The mass of the role's state, or the density of its value, given those of its parents."""
    graph, setting, role = builder.graph, builder.setting, factor.role
    name, smooth = f"{law}({role})", list(parameters.values())
    if factor.is_sequence:
        if setting.kind(role) is Kind.SMOOTH:
            raise Misfit(f"the sequence {role} has no formula, and so can have only a few states")
        span = outcomes.members_of(builder, space_of(role))
        return outcomes.product_over(
            builder, span, lambda t: _step(builder, name, factor, values, smooth, t)
        )
    tabled = []
    for parent in factor.parents:
        value = values[parent.role]
        counts = setting.kind(parent.role) in (Kind.ATOMIC, Kind.COUNTED)
        state = outcomes.state_of(graph, value) if counts else None
        if state and not state.shape and setting.kind(role) is not Kind.SMOOTH:
            tabled.append((state, outcomes.states(builder, space_of(parent.role))))
        else:
            smooth.append(state or value)
    if setting.kind(role) is Kind.SMOOTH:
        return _bells(builder, name, values[role], smooth, setting.declared(space_of(role)))
    span = outcomes.states(builder, space_of(role))
    row = outcomes.weights(builder, name, outcomes.TABLE, *(s.count for _, s in tabled), span.count)
    for state, own in tabled:
        row = _picked(builder, row, state, own)
    if smooth:
        tilt = _waves(builder, name, row.shape, [*smooth, *(state for state, _ in tabled)])
        row = graph.like(row, Op.MULTIPLY, row, graph.like(row, Entrywise("exp"), tilt))
    return _share(builder, row, state_in(builder, values[role], role), span)


def state_in(builder: Builder, value: Term, role: str) -> Term:
    if not (state := outcomes.state_of(builder.graph, value)):
        raise Misfit(f"cannot tell which of the states of {role} is meant here")
    return state


def _picked(builder: Builder, table: Term, state: Term, span: Range) -> Term:
    """An index that has no range yet takes that of the states."""
    builder.indexing.fit(state, span, Symbol(state.label, start=builder.sides[0].start))
    return outcomes.entry(builder.graph, table, state, span.first.constant)


def _share(builder: Builder, row: Term, state: Term, span: Range) -> Term:
    graph = builder.graph
    return graph.make(Op.DIVIDE, _picked(builder, row, state, span), graph.make(Reduce("sum"), row))


def _step(
    builder: Builder, name: str, factor: Factor, values: Values, smooth: Sequence[Term], t: Term
) -> Term:
    graph, arguments = builder.graph, [*smooth, *([] if factor.identical else [t])]
    for parent in factor.parents:
        value = outcomes.state_of(graph, values[parent.role]) or values[parent.role]
        if not value.starts:
            arguments.append(value)
        elif parent.lag is not None:
            then = algebra.add(graph, t, graph.whole(-parent.lag))
            exists = graph.make(Compare(r"\ge"), then, graph.whole(value.starts[0]))
            member = outcomes.entry(graph, value, then)
            arguments.append(graph.like(member, Op.WHERE, exists, member, graph.whole(-1)))
        else:
            sign = r"\le" if parent.role in factor.earlier else "<"
            arguments.append(
                outcomes.each_member(builder, value, partial(_if_past, graph, sign, t))
            )
    span = outcomes.states(builder, space_of(factor.role))
    row = outcomes.weights(builder, name, outcomes.TABLE, span.count)
    if arguments:
        tilt = graph.like(row, Entrywise("exp"), _waves(builder, name, row.shape, arguments))
        row = graph.like(row, Op.MULTIPLY, row, tilt)
    state = outcomes.entry(graph, state_in(builder, values[factor.role], factor.role), t)
    return _share(builder, row, state, span)


def _if_past(graph: Graph, sign: str, now: Term, then: Term, member: Term) -> Term:
    return graph.like(
        member, Op.WHERE, graph.make(Compare(sign), then, now), member, graph.whole(0)
    )


def _waves(builder: Builder, name: str, shape: Shape, arguments: Sequence[Term]) -> Term:
    count = Size(WAVES)
    parts = [
        outcomes.weights(builder, name, "swings", *shape, count),
        outcomes.weights(builder, name, "phases", count),
    ]
    for i, argument in enumerate(arguments):
        parts += [
            outcomes.weights(builder, name, f"frequencies {i + 1}", count, *argument.shape),
            argument,
        ]
    return builder.graph.make(Waves(steep=False), *parts, shape=shape)


def _bells(
    builder: Builder, name: str, x: Term, arguments: Sequence[Term], declared: Variable | None
) -> Term:
    """It is normalised by its form. A bounded variable is first stretched over the line."""
    graph = builder.graph

    def each(function: str, value: Term) -> Term:
        return graph.like(value, Entrywise(function), value)

    def less(a: Term, b: Term) -> Term:
        return graph.like(a if a.shape else b, Op.ADD, a, algebra.negate(graph, b))

    space, stretch = declared.space if declared else NUMBER, graph.whole(0)
    if space.low != NO_LOW:
        above = each("log", less(x, graph.decimal(float(space.low.value))))
        x, stretch = above, above
        if space.high != NO_HIGH:
            length = graph.decimal(float(space.high.value - space.low.value))
            below = each("log", less(length, each("exp", above)))
            x, stretch = (
                less(above, below),
                less(graph.like(above, Op.ADD, above, below), each("log", length)),
            )
    odds = _waves(builder, f"{name} odds", (), arguments)
    logs = []
    for bell, against in (("1", odds), ("2", algebra.negate(graph, odds))):
        mean, spread = (
            graph.like(
                x,
                Op.MULTIPLY,
                graph.decimal(0.25),
                _waves(builder, f"{name} {part} {bell}", x.shape, arguments),
            )
            for part in ("mean", "spread")
        )
        own = graph.make(LogDensity(NORMAL), x, mean, each("exp", spread))
        logs.append(less(own, each("softplus", against)))
    total = graph.make(Op.ADD, logs[0], each("softplus", less(logs[1], logs[0])))
    return each("exp", less(total, graph.make(Reduce("sum"), stretch)))
