"""The derivative of one term in another, laid out as the note's layout has it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from verify.context.facts import Jacobians
from verify.problems import MOST_ORDER, Misfit
from verify.terms import algebra
from verify.terms.builder import Builder
from verify.terms.graph import Term
from verify.terms.operations import Entry, Op, Slope

_TOTAL = Slope()


def by(
    builder: Builder,
    body: Term,
    target: Term,
    transposed: bool = False,
    hessian: bool = False,
    slope: Slope = _TOTAL,
) -> Term:
    """The derivative in a term, or in an entry of one, in the note's layout."""
    graph = builder.graph
    if order(body) >= MOST_ORDER:
        raise Misfit(f"derivatives nest past the limit of {MOST_ORDER} here")
    slopes = jacobian(builder, body, target, slope)
    numerator = not hessian and builder.meanings.jacobians is Jacobians.NUMERATOR
    if not body.shape:
        slopes = algebra.lying(graph, slopes, target.lie)
        return (
            algebra.transpose(graph, slopes) if numerator != transposed and target.shape else slopes
        )
    if not target.shape:
        return algebra.lying(graph, slopes, "row" if body.lie == "row" else "either")
    if len(body.shape) == len(target.shape) == 1:
        if transposed:
            return slopes
        return algebra.transpose(graph, slopes) if hessian else _in_layout(builder, slopes)
    raise Misfit(
        f"the derivative of {graph.describe(body)} by {graph.describe(target)} has more than two "
        "axes. State it for entries, with subscripts"
    )


def in_coordinates(builder: Builder, body: Term, coordinates: Sequence[Term], order: int) -> Term:
    """The gradient in several numbers, or with order 2 the Hessian. A field has its Jacobian."""
    graph, partials = builder.graph, [by(builder, body, one) for one in coordinates]
    if body.shape and (order > 1 or body.shape[1:]):
        raise Misfit("this derivative has more than two axes. State it for entries")
    if body.shape:
        columns = [algebra.lying(graph, partial, "column") for partial in partials]
        return _in_layout(builder, algebra.blocks(graph, columns, 1))
    if order == 1:
        return algebra.lying(graph, algebra.blocks(graph, partials, 0), "either")
    rows = ([by(builder, partial, one) for one in coordinates] for partial in partials)
    return algebra.blocks(graph, [algebra.blocks(graph, row, 1) for row in rows], 0)


def _in_layout(builder: Builder, by_rows: Term) -> Term:
    """A Jacobian with a row for each output, as the note lays it out."""
    builder.has_jacobians = True
    is_by_rows = builder.meanings.jacobians in (Jacobians.NUMERATOR, Jacobians.MIXED)
    return by_rows if is_by_rows else algebra.transpose(builder.graph, by_rows)


def jacobian(builder: Builder, body: Term, target: Term, slope: Slope = _TOTAL) -> Term:
    """Shaped body + target."""
    graph, shape = builder.graph, body.shape + target.shape
    if target.root is target:
        varied = target if slope.alone else target.nudges or target
        return graph.make(slope, body, varied, shape=shape)
    whole = jacobian(builder, body, target.args[0], slope)
    if not isinstance(target.op, Entry):
        return whole
    entry = replace(target.op, axis=len(body.shape) + target.op.axis)
    return graph.make(entry, whole, target.args[1], shape=shape)


def order(term: Term) -> int:
    """How deeply derivatives nest in a term."""
    orders: dict[Term, int] = {}
    for part in sorted(term.walk(), key=lambda t: t.depth):
        below = max((orders[arg] for arg in part.args), default=0)
        orders[part] = below + (isinstance(part.op, Slope) or part.op is Op.ALONG)
    return orders[term]
