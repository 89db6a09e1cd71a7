"""The derivative of one term in another, laid out as the note's layout has it."""

from __future__ import annotations

from typing import TYPE_CHECKING

from verify.notation.meaning import algebra
from verify.notation.meaning.terms import Term
from verify.notation.problems import MOST_ORDER, Misfit

if TYPE_CHECKING:
    from verify.notation.meaning.resolver import Resolver


def by(
    resolver: Resolver, body: Term, target: Term, transposed: bool = False, hessian: bool = False
) -> Term:
    """The derivative in a term, or in an entry of one, in the note's layout."""
    graph = resolver.graph
    if order(body) >= MOST_ORDER:
        raise Misfit(f"derivatives nest past the limit of {MOST_ORDER} here")
    slopes = jacobian(resolver, body, target)
    flipped = (resolver.meanings.numerator_layout and not hessian) != transposed
    if not body.shape:
        slopes = algebra.lying(graph, slopes, target.lie)
        return algebra.transpose(graph, slopes) if flipped and target.shape else slopes
    if not target.shape:
        return algebra.lying(graph, slopes, "row" if body.lie == "row" else "either")
    if len(body.shape) == len(target.shape) == 1:
        by_rows = transposed or (resolver.meanings.numerator_layout and not hessian)
        return slopes if by_rows else algebra.transpose(graph, slopes)
    raise Misfit(
        f"the derivative of {graph.describe(body)} by {graph.describe(target)} has more than two "
        "axes. State it for entries, with subscripts"
    )


def jacobian(resolver: Resolver, body: Term, target: Term) -> Term:
    """Shaped body + target."""
    graph, shape = resolver.graph, body.shape + target.shape
    if target.op not in ("index", "same"):
        return graph.make("derivative", body, target, shape=shape)
    whole = jacobian(resolver, body, target.args[0])
    if target.op == "same":
        return whole
    axis, start = target.data
    return graph.make(
        "index", whole, target.args[1], data=(len(body.shape) + axis, start), shape=shape
    )


def order(term: Term) -> int:
    """How deeply derivatives nest in a term."""
    orders: dict[Term, int] = {}
    for part in sorted(term.walk(), key=lambda t: t.depth):
        below = max((orders[arg] for arg in part.args), default=0)
        orders[part] = below + (part.op in ("derivative", "along"))
    return orders[term]
