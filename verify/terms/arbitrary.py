"""A function with no formula: a sum of sine waves, with random heights, phases and frequencies."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from verify.context.facts import Variable
from verify.context.sizes import Size
from verify.context.spaces import NO_HIGH, NO_LOW, Space
from verify.conventions.phrases import CURVATURES, Trait
from verify.problems import Misfit
from verify.terms import algebra
from verify.terms.graph import Graph, Term
from verify.terms.operations import Curved, Named, Op, Waves, Weights, WholePower

WAVES = 3
HEIGHTS, MIX = "heights", "mix"


def value_of(
    graph: Graph, function: Variable, spaces: Sequence[Space], arguments: Sequence[Term]
) -> Term:
    waves, space = Size(WAVES), function.space
    shape = space.shape or ()

    def weights(role: str, *axes: Size) -> Term:
        return graph.make(Weights(function, role), shape=axes)

    parts = [weights(HEIGHTS, *shape, waves), weights("phases", waves)]
    for i, (own, argument) in enumerate(zip(spaces, arguments, strict=True)):
        wanted = graph.make(Op.FILL, graph.whole(0), shape=own.shape or ())
        if not algebra.same_shape(graph, wanted, algebra.lying(graph, argument, "column")):
            raise Misfit(
                f"{function.label} takes {graph.describe(wanted)}, not {graph.describe(argument)}"
            )
        parts += [weights(f"frequencies {i + 1}", waves, *own.shape or ()), argument]
    unbounded = (space.low, space.high) == (NO_LOW, NO_HIGH)
    value = graph.make(Waves(steep=unbounded), *parts, shape=shape)
    value = value if unbounded else _bounded(graph, value, space, arguments[0])
    return graph.named(Named(function.label, function=function), value)


def of_a_class(graph: Graph, function: Variable, x: Term, constants: Mapping[Trait, Term]) -> Term:
    """A convex, smooth or Lipschitz function of one argument. Some members reach the bounds."""

    def weights(role: str, *axes: Size) -> Term:
        return graph.make(Weights(function, role), shape=axes)

    waves, one, zero = Size(WAVES), graph.whole(1), graph.whole(0)
    traits = function.space.traits & CURVATURES
    most = constants.get(Trait.SMOOTH) or constants.get(Trait.LIPSCHITZ) or one
    parts = (
        weights(HEIGHTS, waves),
        weights("phases", waves),
        weights("frequencies", waves, *x.shape),
    )
    rest = (
        weights("tilt", *x.shape),
        weights(MIX),
        most,
        constants.get(Trait.STRONGLY_CONVEX, zero),
    )
    value = graph.make(Curved(traits), *parts, algebra.lying(graph, x, "column"), *rest)
    return graph.named(Named(function.label, function=function), value)


def _bounded(graph: Graph, value: Term, space: Space, first: Term) -> Term:
    low, high = graph.decimal(space.low.value), graph.decimal(space.high.value)
    if space.low == NO_LOW:
        return algebra.add(graph, high, algebra.negate(graph, algebra.apply(graph, "exp", value)))
    if space.high != NO_HIGH:
        width = graph.decimal(space.high.value - space.low.value)
        return algebra.add(
            graph, low, algebra.multiply(graph, width, algebra.apply(graph, "sigmoid", value))
        )
    if space.low.value:
        return algebra.add(graph, low, algebra.apply(graph, "exp", value))
    # A positive function may be meant as a density, so it must decay.
    decay = graph.make(WholePower(Size(2)), graph.make(Op.NORM, first))
    return algebra.apply(
        graph, "exp", graph.like(value, Op.ADD, value, algebra.negate(graph, decay))
    )


def waves_of(value: Term) -> Term:
    """The sum of sines inside a value of an arbitrary function."""
    return next(term for term in value.walk() if isinstance(term.op, Waves | Curved))


def arguments_of(value: Term) -> tuple[Term, ...]:
    waves = waves_of(value)
    return waves.args[3:4] if isinstance(waves.op, Curved) else waves.args[3::2]
