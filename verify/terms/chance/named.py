"""Laws with names: their densities, and averages over them."""

from __future__ import annotations

import math
from typing import NamedTuple

from verify.claim import MOST_COUNT
from verify.context.chance.model import Supposed
from verify.context.chance.notation import NamedLaw
from verify.context.sizes import ONE, Range, Shape, Size
from verify.context.spaces import Space
from verify.conventions.laws import NORMAL, Law, Support
from verify.conventions.letters import Custom, is_a
from verify.problems import Misfit
from verify.syntax.tree import TWO, Number, Power
from verify.syntax.trees import name_of
from verify.terms import algebra, built_in, integrals, limits
from verify.terms.builder import Bindings, Builder
from verify.terms.chance.degrees import degree_in
from verify.terms.graph import Term
from verify.terms.operations import Across, Average, Compare, Entrywise, LogDensity, Op

_MOST_DEGREE = 8
_MOST_TRIALS = 7
_MOST_ENTRIES = 3  # of a vector or a family that is averaged over by a rule


class Given(NamedTuple):
    law: Law
    parameters: tuple[Term, ...]

    @property
    def is_joint(self) -> bool:
        return self.law is NORMAL and len(self.parameters[1].shape) == 2


def given(builder: Builder, named: NamedLaw, bindings: Bindings) -> Given:
    values = [builder.term(parameter, bindings) for parameter in named.parameters]
    chance = builder.meanings.chance
    says_scale = chance.usage.says(r"\bscale\b") and not chance.usage.says(
        r"\brate\b|inverse scale"
    )
    if named.law.has_rate and says_scale != (Supposed.SCALE in chance.supposed):
        values[-1] = algebra.divide(builder.graph, builder.graph.whole(1), values[-1])
    if Supposed.DEVIATION in chance.supposed and _may_give_a_deviation(builder, named):
        values[-1] = builder.term(Power(named.parameters[-1], TWO), bindings)
    return Given(named.law, tuple(values))


def _may_give_a_deviation(builder: Builder, named: NamedLaw) -> bool:
    spread, usage = named.parameters[-1], builder.meanings.chance.usage
    is_said = isinstance(spread, Number) and usage.says("standard deviation|标准差")
    return named.law is NORMAL and (is_said or is_a(name_of(spread), Custom.DEVIATION))


def density(builder: Builder, law: Given, point: Term) -> Term:
    graph = builder.graph
    if law.law is NORMAL and (law.is_joint or not point.shape):
        return built_in.apply(graph, "normal", [point, *law.parameters])
    _fit(builder, law, point)
    chances = law.parameters[0]
    if (
        chances.root.unbound and point.range and not point.shape
    ):  # as a polynomial, it can be averaged
        if law.law.support is Support.CLASSES:
            return builder.indexing.entry(chances, [(point, builder.sides[0])])
        if law.law.support is Support.BINARY:
            rest = algebra.add(graph, graph.whole(1), algebra.negate(graph, chances))
            return graph.make(
                Op.WHERE, graph.make(Compare("="), point, graph.whole(1)), chances, rest
            )
    logarithm = graph.make(LogDensity(law.law), point, *law.parameters)
    _require(builder, logarithm, law, point)
    return algebra.apply(graph, "exp", logarithm)


def _fit(builder: Builder, law: Given, point: Term) -> None:
    """A number goes with any point, and an array must have the point's shape."""
    graph, name = builder.graph, law.law.name
    if law.law.support is Support.CLASSES:
        fits = len(law.parameters[0].shape) == 1 and not point.shape
    elif law.law.support is Support.SIMPLEX and not (point.shape and law.parameters[0].shape):
        fits = False
    else:
        arrays = [p for p in law.parameters if p.shape]
        fits = all(
            len(p.shape) == len(point.shape) + (law.is_joint and p is arrays[-1]) for p in arrays
        )
        fits = fits and all(
            graph.sizes.agree(axis, point.shape[0]) for p in arrays for axis in p.shape
        )
    if not fits:
        raise Misfit(f"the parameters of this {name} law do not fit {graph.describe(point)}")


def _require(builder: Builder, term: Term, law: Given, point: Term | None = None) -> None:
    """Nothing is claimed where the parameters give no law, or outside its support."""
    graph, zero, one = builder.graph, builder.graph.whole(0), builder.graph.whole(1)
    pairs = [*zip(law.law.parameters, law.parameters, strict=True)]
    pairs += [(law.law.support, point)] if point else []
    ordered: list[tuple[str, Term, Term]] = []
    for support, value in pairs:
        if support in (Support.POSITIVE, Support.UNIT):
            ordered += [
                ("<", zero, value),
                *([("<", value, one)] if support is Support.UNIT else []),
            ]
    if law.law.support is Support.BETWEEN:
        low, high = law.parameters
        ordered += [("<", low, high), *([("<", low, point), ("<", point, high)] if point else [])]
    if law.law.support is Support.TRIALS and point:
        ordered.append((r"\le", point, law.parameters[0]))
    for sign, a, b in ordered:
        if not (a.unbound or b.unbound or a.shape or b.shape):
            builder.required.append((term, graph.make(Compare(sign), a, b)))


def new_variable(
    builder: Builder, law: Given, name: str, shape: Shape, starts: tuple[int, ...] = ()
) -> Term:
    first = law.parameters[0]
    match law.law.support:
        case Support.BINARY:
            span = Range(Size(0), ONE)
        case Support.CLASSES if first.shape:
            span = Range(ONE, first.shape[-1])
        case Support.TRIALS:
            span = Range(Size(0), first.range.last if first.range else Size(_MOST_TRIALS))
        case Support.COUNT | Support.FROM_ONE:
            start = int(law.law.support is Support.FROM_ONE)
            span = Range(Size(start), Size(start + MOST_COUNT - 1))
        case _:
            return builder.graph.bound(name, shape, None, starts)
    return builder.graph.bound(name, shape, span, starts)


def shape_for(law: Given, declared: Shape | None) -> Shape:
    """That of a variable with this law."""
    if law.law.support is Support.CLASSES:
        return ()
    return declared or max((p.shape[:1] for p in law.parameters), key=len)


def average(builder: Builder, law: Given, variable: Term, body: Term, weight: Term) -> Term:
    """Exact for a polynomial or a finite law, and else an integral or a series of `weight`."""
    graph, support = builder.graph, law.law.support
    degree = degree_in(body, variable)
    own = any(variable in parameter for parameter in law.parameters)
    if degree <= _MOST_DEGREE and not own and (law.law.moment or support is Support.SIMPLEX):
        most = _MOST_ENTRIES if len(variable.shape) == 1 else 2
        for name in (name for axis in variable.shape for name in axis.names):
            builder.most[name] = min(builder.most.get(name, most), most)
        jointly = law.law is NORMAL and len(law.parameters[1].shape) > len(variable.shape)
        made = graph.like(
            body, Average(law.law, int(degree), jointly), variable, body, *law.parameters
        )
        _require(builder, made, law)
        return made
    weighted = algebra.multiply(graph, weight, body)
    if support in (Support.COUNT, Support.FROM_ONE):
        if variable.shape:
            raise Misfit(f"only a polynomial can be averaged over several {law.law.name} variables")
        return limits.series_in(builder, variable, weighted)
    if law.law.is_discrete:
        return graph.like(weighted, Across("sum"), variable, weighted)
    ragged = support is Support.BETWEEN and any(p.shape for p in law.parameters)
    if support in (Support.SIMPLEX, Support.POINTS) or len(variable.shape) > 1 or ragged:
        raise Misfit(f"only a polynomial can be averaged over this {law.law.name} law")
    ends = {
        Support.REAL: (-math.inf, math.inf),
        Support.POSITIVE: (0, math.inf),
        Support.UNIT: (0, 1),
    }
    low, high = map(graph.decimal, map(float, ends[support])) if support in ends else law.parameters
    return integrals.across(builder, variable, Space(variable.shape), weighted, None, [low, high])


def law_in(weight: Term, variable: Term) -> Given | None:
    """The named law of which a term is the density."""
    if weight.unnamed.op != Entrywise("exp"):
        return None
    logarithm = weight.unnamed.args[0]
    if isinstance(logarithm.op, LogDensity) and logarithm.args[0].unnamed is variable:
        return Given(logarithm.op.law, logarithm.args[1:])
    if logarithm.op is not Op.LOG_NORMAL or (gap := logarithm.args[0]).op is not Op.ADD:
        return None
    point, less = gap.args
    if point.unnamed is not variable:
        return None
    mean = less.args[0] if less.op is Op.NEGATE else less if less.whole == Size() else None
    return Given(NORMAL, (mean, logarithm.args[1])) if mean else None
