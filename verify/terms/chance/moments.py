"""Densities, expectations, variances and divergences."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from verify.context.chance.facts import Independent
from verify.context.chance.model import Supposed
from verify.context.chance.notation import as_moment, is_divergence, named_law
from verify.context.chance.usage import Asked
from verify.context.draws import density_of, draws_of, formula_of, is_abstract
from verify.context.information import spelled_out
from verify.context.overloads import overload
from verify.context.questions import conditioned_on
from verify.context.sizes import Shape, Size
from verify.context.spaces import Space
from verify.conventions.letters import Custom, looks_like
from verify.problems import Misfit
from verify.syntax.printing import latex
from verify.syntax.tree import (
    Apply,
    Call,
    Dots,
    Expectation,
    Fraction,
    Moment,
    Node,
    Relation,
    Row,
    Symbol,
)
from verify.syntax.trees import free_values, members, name_of
from verify.terms import algebra, calls, integrals, names
from verify.terms.builder import Bindings, Builder
from verify.terms.chance import binders, formulas, named, outcomes
from verify.terms.chance.degrees import degree_in
from verify.terms.chance.joint import Body, JointLaw, weighted_integral
from verify.terms.chance.moving import outer
from verify.terms.graph import Term
from verify.terms.operations import Named, Op, Reduce, WholePower

_COMPARED_MOMENTS = 4
_DIRECTION = "direction"


def term_of(builder: Builder, node: Call, bindings: Bindings) -> Term | None:
    """Nothing, unless the call is notation of probability to which the note gives no formula."""
    meanings, graph = builder.meanings, builder.graph
    if latex(node) in bindings:
        return bindings[latex(node)]
    if step := formula_of(meanings, node):
        return builder.term(step, bindings) if step != node else None
    if is_divergence(node) and any(name_of(law) in bindings for law in node.arguments):
        return _divergence_of_vectors(builder, node, bindings)
    if rewritten := spelled_out(meanings, node):
        return builder.term(rewritten, bindings)
    if calls.arbitrary_function(builder, node.function) and not is_abstract(node, meanings):
        return None
    if is_divergence(node):
        return _divergence_of_vectors(builder, node, bindings)
    if (moment := as_moment(node)) and node.function.name not in meanings.vocabulary.values:
        return expectation(builder, moment, bindings)
    if (law := named_law(node)) and law.point:
        point = builder.term(law.point, bindings)
        return named.density(builder, named.given(builder, law, bindings), point)
    if not is_abstract(node, meanings):
        return None
    if any(isinstance(argument, Dots) for argument in node.arguments):
        raise Misfit(f"{latex(node)} is a whole law, where a value is needed")
    asked = meanings.chance.usage.asked(node)
    density = JointLaw(builder, asked.law, asked.parameters, bindings).density(asked)
    return graph.named(Named(latex(node)), density)


def expectation(builder: Builder, node: Expectation, bindings: Bindings) -> Term:
    graph = builder.graph

    def mean(body: Body) -> Term:
        return _mean(builder, node, body, bindings)

    def covariance(one: Node, other: Node) -> Term:
        first, second = (partial(builder.term, part) for part in (one, other))
        apart = outer(graph, mean(first), mean(second))
        together = mean(lambda inner: outer(graph, first(inner), second(inner)))
        return algebra.add(graph, together, algebra.negate(graph, apart))

    if node.moment is Moment.MEAN:
        return mean(partial(builder.term, node.body))
    one, other = node.body, node.body
    if node.moment in (Moment.COVARIANCE, Moment.CORRELATION) and len(members(node.body)) == 2:
        one, other = members(node.body)
    found = covariance(one, other)
    if node.moment is Moment.CORRELATION:
        spreads = algebra.multiply(graph, covariance(one, one), covariance(other, other))
        algebra.require_number(graph, found, "a correlation")
        return algebra.divide(graph, found, algebra.apply(graph, "sqrt", spreads))
    return algebra.apply(graph, "sqrt", found) if node.moment is Moment.DEVIATION else found


def _mean(builder: Builder, node: Expectation, body: Body, bindings: Bindings) -> Term:
    if draws := draws_of(builder.meanings, node):
        return _drawn(builder, node, draws, body, bindings)
    asked = builder.setting.as_asked(node)
    if not asked.targets and not all(_is_fixed(builder, s) for s in free_values(node.body)):
        raise Misfit(
            f"cannot tell what is random in {latex(node)}. Say so, or add a law: "
            rf"{node.moment.value}_{{x \sim p}}"
        )
    found = JointLaw(builder, asked.law, asked.parameters, bindings).mean(asked, body)
    _require_enough(builder, asked, node)
    return found


def _is_fixed(builder: Builder, symbol: Symbol) -> bool:
    """Whether a symbol that is not random could well be meant as a constant."""
    chance = builder.meanings.chance
    return (
        Supposed.FIXED in chance.supposed
        or bool(chance.usage.random)
        or not looks_like(symbol.name, Custom.RANDOM)
    )


def _require_enough(builder: Builder, asked: Asked, node: Expectation) -> None:
    """Uncorrelated variables are drawn independent, which is the same up to second moments."""
    facts = (f for m in asked.targets for f in builder.meanings.chance.stated(Independent, m.role))
    if not any(fact.only_uncorrelated for fact in facts):
        return
    variable = builder.graph.bound("any")
    spread = {
        (
            name_of(m.name) if m.role in builder.setting.usage.families else latex(m.name)
        ): builder.graph.like(
            value := builder.term(
                replace(m.name, indices=())
                if m.role in builder.setting.usage.families and isinstance(m.name, Symbol)
                else m.name,
                {},
            ),
            Op.ADD,
            value,
            variable,
        )
        for m in asked.targets
    }
    degree = degree_in(builder.term(node.body, spread), variable)
    if node.given or degree > (2 if node.moment is Moment.MEAN else 1):
        raise Misfit("this needs more than that its variables are uncorrelated")


def _drawn(
    builder: Builder,
    node: Expectation,
    draws: Sequence[tuple[list[Node], Node]],
    body: Body,
    bindings: Bindings,
) -> Term:
    if not draws:
        return body(bindings)
    (symbols, law), graph = draws[0], builder.graph
    found = (
        None if name_of(law) in bindings else density_of(builder.meanings, law, symbols, node.body)
    )
    density: Node
    if found:
        symbols, density = (
            found[0],
            conditioned_on(found[1], node.given)
            if builder.setting.usage.is_law(found[1])
            else found[1],
        )
    else:
        symbols, density = formulas.density(builder, law, symbols, bindings)
    if not symbols or not all(isinstance(symbol, Symbol) for symbol in symbols):
        raise Misfit(f"cannot tell which variable {latex(density)} is a density of")
    if node.given and not (found and builder.setting.usage.is_law(found[1])):
        raise Misfit(f"cannot condition {latex(law)} on {latex(node.given[0])}")
    if (spelled := named_law(density)) and not (
        isinstance(density, Call) and overload(builder.meanings, density)
    ):
        stated, name = named.given(builder, spelled, bindings), latex(symbols[0])
        space = names.declared_space(builder, symbols[0])
        variable = named.new_variable(
            builder, stated, name, named.shape_for(stated, space.shape if space else None)
        )
        rest = _drawn(builder, node, draws[1:], body, names.rebound(bindings, {name: variable}))
        return named.average(
            builder, stated, variable, rest, named.density(builder, stated, variable)
        )
    summed, spaces = list[binders.Summed](), list[tuple[Term, Space]]()
    for symbol in symbols:
        assert isinstance(symbol, Symbol)
        if binders.has_states(builder, symbol):
            own, bindings = binders.bind(builder, symbol, bindings)
            summed += own
        else:
            space = formulas.set_of(builder, symbol, density, bindings)
            spaces.append((integrals.bound_variable(builder, symbol, space), space))
            bindings = names.rebound(bindings, {latex(symbol): spaces[-1][0]})
    weight = algebra.require_number(graph, builder.term(density, bindings), "a density")
    result = _drawn(builder, node, draws[1:], body, bindings)
    for variable, space in reversed(spaces):
        result, weight = weighted_integral(builder, variable, space, weight, result), graph.whole(1)
    return binders.summed(builder, summed, outcomes.times(graph, weight, result))


def _divergence_of_vectors(builder: Builder, node: Call, bindings: Bindings) -> Term:
    if len(node.arguments) != 2:
        raise Misfit(r"a divergence needs two distributions, as in D_{KL}(q \| p)")
    symbols, first = formulas.density(builder, node.arguments[0], [], bindings)
    _, second = formulas.density(builder, node.arguments[1], symbols, bindings)
    drawn = Relation((r"\sim",), (Row(tuple(symbols)), node.arguments[0]))
    ratio = Apply("log", (Fraction(first, second).at(node),)).at(node)
    return expectation(builder, Expectation(Moment.MEAN, ratio, (drawn,)).at(node), bindings)


def of_both_laws(builder: Builder, value: Node, law: Node, bindings: Bindings) -> tuple[Term, Term]:
    """For `Y \\sim law`: the first moments of each side, of a vector along any direction."""
    graph, spelled = builder.graph, named_law(law, after_sim=True)
    if not spelled:
        raise Misfit(f"{latex(law)} is not a law that has a name")
    stated, bare = (
        named.given(builder, spelled, bindings),
        Expectation(Moment.MEAN, value, ()).at(value),
    )

    def powers(x: Term) -> Term:
        if x.shape:
            along = outcomes.weights(builder, _DIRECTION, "entries", *x.shape)
            x = graph.make(Reduce("sum"), graph.like(x, Op.MULTIPLY, x, along))
        every = [graph.make(WholePower(Size(k + 1)), x) for k in range(_COMPARED_MOMENTS)]
        return algebra.blocks(graph, every, 0)

    shapes: list[Shape] = []

    def of_value(inner: Bindings) -> Term:
        shapes.append((x := builder.term(value, inner)).shape)
        return powers(x)

    left = _mean(builder, bare, of_value, bindings)
    variable = named.new_variable(builder, stated, "value", shapes[0])
    weight = named.density(builder, stated, variable)
    return left, named.average(builder, stated, variable, powers(variable), weight)
