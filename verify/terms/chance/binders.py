"""Sums and integrals over a random variable that has only a few states."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from typing import NamedTuple

from verify.context.chance.notation import stem_of
from verify.context.chance.usage import DEFAULT
from verify.context.draws import trajectory_of
from verify.context.facts import Variable
from verify.context.overloads import overload
from verify.context.setting import Kind
from verify.context.sizes import Size
from verify.conventions.letters import Custom, is_a
from verify.problems import Misfit
from verify.syntax.lexicon import bold
from verify.syntax.printing import latex
from verify.syntax.tree import (
    ONE,
    ZERO,
    Add,
    Call,
    Indicator,
    Infinity,
    Integral,
    Negate,
    Node,
    Over,
    Relation,
    Symbol,
)
from verify.syntax.trees import bound_by, is_relation, name_of, unwrapped
from verify.terms import algebra, names, sums
from verify.terms.builder import Bindings, Builder
from verify.terms.chance import outcomes
from verify.terms.chance.factors import state_in
from verify.terms.chance.joint import JointLaw, volume_of
from verify.terms.graph import Term
from verify.terms.operations import Op


class Summed(NamedTuple):
    variable: Term
    volume: Term  # of its state, under an integral
    share: Term  # below 1, where several states of the variable stand for one of a span


def has_states(builder: Builder, symbol: Node) -> bool:
    setting = builder.setting
    if not setting.spellings or not isinstance(symbol, Symbol):
        return False
    if _families_of(builder, symbol):
        return True
    space = setting.space_named(symbol)
    if not space or setting.kind(space) not in (Kind.ATOMIC, Kind.COUNTED):
        return False
    declared = names.declared_space(builder, symbol)
    return not (declared and declared.is_index) or space in setting.usage.families


def _families_of(builder: Builder, symbol: Symbol) -> list[Symbol]:
    """Those that make up a trajectory: the random families in the formula for its density."""
    if not is_a(symbol.name, Custom.TRAJECTORY) or not (
        head := trajectory_of(builder.meanings, symbol)
    ):
        return []
    definition = overload(builder.meanings, head)
    found = definition.body.find(Symbol) if definition else ()
    own = (s for s in found if s.indices and stem_of(s) in builder.setting.usage.families)
    return list(dict.fromkeys(replace(s, indices=()) for s in own))


def bind(builder: Builder, symbol: Symbol, bindings: Bindings) -> tuple[list[Summed], Bindings]:
    graph, setting, one = builder.graph, builder.setting, builder.graph.whole(1)
    if families := _families_of(builder, symbol):
        found: list[Summed] = []
        for family in families:
            own, bindings = bind(builder, family, bindings)
            found += own
        flat = [
            graph.make(Op.RESHAPE, v, shape=(reduce(Size.times, v.shape),))
            for v in (bindings[f.name] for f in families)
        ]
        return found, {**bindings, symbol.name: algebra.blocks(graph, flat, 0)}
    space = setting.space_named(symbol)
    assert space
    if (
        bold(symbol.name) in map(name_of, setting.spellings[space])
        and symbol not in setting.spellings[space]
        and not symbol.indices
    ):
        symbol = replace(symbol, name=bold(symbol.name))  # \sum_T over a bold T
    is_family = space in setting.usage.families and symbol.name in setting.usage.family_names
    many = is_family and setting.usage.is_many(symbol)
    variable, share = outcomes.new_states(builder, space, many), one
    volume, states = volume_of(builder, space, symbol, variable, bindings), variable
    if not is_family:
        value = _value(builder, space, variable, bindings)
        spelled = [
            latex(symbol),
            *(
                [symbol.name.upper()]
                if setting.chance.is_random(Symbol(symbol.name.upper())) and symbol in setting.drawn
                else []
            ),
        ]
        return [Summed(variable, volume, share)], names.rebound(
            bindings, dict.fromkeys(spelled, value)
        )
    if symbol.indices:
        span = outcomes.members_of(builder, space)
        ends = names.ends_of(builder, unwrapped(symbol.indices[0]), span, bindings)
        old = state_in(builder, builder.term(replace(symbol, indices=()), bindings), space)
        states = graph.make(
            Op.REPLACED, old, variable, *ends, shape=old.shape, range=old.range, starts=old.starts
        )
        if many:
            each = graph.make(Op.DIVIDE, one, graph.whole(outcomes.states(builder, space).count))
            share = outcomes.product_over(
                builder,
                span,
                lambda t: graph.make(Op.WHERE, names.is_between(graph, t, ends), one, each),
            )
    alike = (n for n in setting.usage.family_names if stem_of(Symbol(n)) == space)
    spelled = [
        n
        for n in alike
        if n == symbol.name or not all(map(setting.usage.member_named, (n, symbol.name)))
    ]
    value = outcomes.value_in(builder, space, states)
    return [Summed(variable, volume, share)], names.rebound(bindings, dict.fromkeys(spelled, value))


def _value(builder: Builder, space: str, state: Term, bindings: Bindings) -> Term:
    value = outcomes.value_in(builder, space, state)
    if space in builder.setting.roles.get(DEFAULT, ()):
        return JointLaw(builder, DEFAULT, {}, bindings).moved(space, {space: value})
    return value


def free_outcome(builder: Builder, variable: Variable) -> Term | None:
    setting = builder.setting
    space = setting.space_named(variable.symbol) if setting.spellings else None
    if not space or variable.space.is_index or variable.space.is_function:
        return None
    if setting.kind(space) not in (Kind.ATOMIC, Kind.COUNTED):
        return None
    if space in setting.listed and variable.ranges and variable.name.islower():
        every = builder.graph.bound("state", range=outcomes.states(builder, space))
        return outcomes.value_in(builder, space, names.stack(builder, every, every))
    if space in setting.usage.families:
        outcomes.members_of(builder, space)
    states = outcomes.free_states(builder, space, variable)
    if len(states.shape) != (
        space in setting.usage.families and (DEFAULT, space) in setting.usage.sequences
    ):
        return outcomes.value_in(builder, space, states)
    return _value(builder, space, states, {})


def binds_states(builder: Builder, node: Over | Integral) -> bool:
    bounded = isinstance(node, Integral) and node.high and not isinstance(node.high, Infinity)
    if bounded and not any(node.body.find(Call)):
        return False  # plain calculus, in a letter that is also random
    return any(has_states(builder, symbol) for symbol in bound_by(node)[:1])


def over(builder: Builder, node: Over, bindings: Bindings) -> Term:
    graph, symbol = builder.graph, bound_by(node)[0]
    variables, inner = bind(builder, symbol, bindings)
    is_single = len(bound_by(node)) == len(variables) == 1 and not variables[0].variable.shape
    if node.operator.startswith("arg") and not is_single:
        raise Misfit(f"`\\{node.operator}` can run over only one random variable")
    rest = tuple(
        limit
        for limit in node.limits
        if limit != symbol and not (is_relation(limit, r"\in", "=") and limit.operands[0] == symbol)
    )
    others = [
        s
        for s in bound_by(node)[1:]
        if any(limit == s or is_relation(limit, r"\in", "=") for limit in rest)
    ]
    tests = [] if others else [builder.condition(limit, inner) for limit in rest]
    result = builder.term(replace(node, limits=rest) if others else node.body, inner)
    for bound in reversed(variables):
        share = bound.share if node.operator == "sum" else None
        mask = [graph.make(Op.ALL, *tests)] if tests else []
        result, tests = (
            sums.reduced(
                builder, node.operator, bound.variable, outcomes.times(graph, share, result), mask
            ),
            [],
        )
    space = builder.setting.space_named(symbol) if node.operator.startswith("arg") else None
    return outcomes.value_in(builder, space, result) if space else result


def integral(builder: Builder, node: Integral, bindings: Bindings) -> Term:
    assert isinstance(node.variable, Symbol)
    variables, inner = bind(builder, node.variable, bindings)
    body = builder.term(node.body, inner)
    if node.low and node.high and (node.low, node.high) != (Negate(Infinity()), Infinity()):
        share = Add((_is_past(node.variable, node.low), Negate(_is_past(node.variable, node.high))))
        body = outcomes.times(builder.graph, builder.term(share.at(node), inner), body)
    return summed(builder, variables, body)


def _is_past(variable: Symbol, end: Node) -> Node:
    """1 or 0"""
    if end in (Infinity(), Negate(Infinity())):
        return (ZERO if end == Infinity() else ONE).at(end)
    return Indicator(Relation((">",), (variable, end)).at(end)).at(end)


def summed(builder: Builder, variables: Sequence[Summed], body: Term) -> Term:
    for bound in reversed(variables):
        weighted = outcomes.times(builder.graph, bound.volume, bound.share, body)
        body = sums.reduced(builder, "sum", bound.variable, weighted)
    return body
