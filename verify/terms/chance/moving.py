"""Shift and scale the atoms of a law, so that it has the mean and the variance that are stated."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from verify.context.chance.facts import HasMoment
from verify.problems import Misfit
from verify.syntax.tree import Moment
from verify.syntax.trees import is_plain, subscripts_of
from verify.terms import algebra
from verify.terms.builder import Bindings, Builder
from verify.terms.graph import Graph, Term
from verify.terms.operations import Compare, Entrywise, Op

_LEAST_SPREAD = 1e-6  # of atoms that can be scaled


def with_moments(
    builder: Builder,
    facts: Sequence[HasMoment],
    value: Term,
    mean_of: Callable[[Callable[[Term], Term]], Term],
    member: Term | None,
    bindings: Bindings,
) -> Term:
    """`mean_of` averages a function of the value before it is moved."""
    graph = builder.graph

    def stated(fact: HasMoment) -> Term:
        letters = [i.name for v in fact.variables for i in subscripts_of(v) if is_plain(i)]
        return builder.term(
            fact.value, {**bindings, **(dict.fromkeys(letters, member) if member else {})}
        )

    def less(a: Term, b: Term) -> Term:
        return algebra.add(graph, a, algebra.negate(graph, b))

    centre = mean_of(lambda x: x)
    mean = next((stated(fact) for fact in facts if fact.moment is Moment.MEAN), centre)
    gap = less(value, centre)
    if spread := next((fact for fact in facts if fact.moment is not Moment.MEAN), None):
        wanted = stated(spread)
        if spread.moment is Moment.DEVIATION:
            wanted = algebra.power(graph, wanted, graph.whole(2))
        if not spread.central:
            whole = graph.make(Op.FILL, mean, shape=value.shape) if not mean.shape else mean
            wanted = less(wanted, outer(graph, whole, whole))
        own = mean_of(lambda x: outer(graph, less(x, centre), less(x, centre)))
        gap = _scaled(builder, gap, own, wanted)
    return algebra.add(graph, mean, gap)


def outer(graph: Graph, a: Term, b: Term) -> Term:
    if a.shape and b.shape:
        if len(a.shape) > 1 or len(b.shape) > 1:
            raise Misfit("a variance needs a number or a vector")
        return graph.make(Op.OUTER, a, b, shape=a.shape + b.shape)
    return graph.like(a if a.shape else b, Op.MULTIPLY, a, b)


def _scaled(builder: Builder, gap: Term, own: Term, wanted: Term) -> Term:
    graph = builder.graph
    if len(wanted.shape) not in (0, 2 * len(gap.shape)):
        raise Misfit(f"{graph.describe(gap)} cannot have {graph.describe(wanted)} as its variance")
    size = graph.make(Op.DET, own) if own.shape else own
    for term, least in ((size, _LEAST_SPREAD), (wanted, 0.0)):
        if not term.unbound and not term.shape:
            builder.required.append((own, graph.make(Compare(">"), term, graph.decimal(least))))
    roots = [graph.like(v, Op.CHOLESKY if v.shape else Entrywise("sqrt"), v) for v in (own, wanted)]
    white = algebra.multiply(graph, algebra.power(graph, roots[0], graph.whole(-1)), gap)
    return algebra.multiply(graph, roots[1], white)
