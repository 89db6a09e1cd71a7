"""A link is claimed only where its definitions, and its undeclared symbols, have values."""

from __future__ import annotations

from dataclasses import replace

from verify.guesses.bounds import is_open
from verify.terms.graph import Term
from verify.terms.links import Link
from verify.terms.operations import Compare, Entrywise, Named, Op, Reduce, Slope
from verify.terms.relations import LOOSE
from verify.worlds.frames import is_positive


def where_defined(link: Link) -> Link | None:
    """The link, where those roots and logarithms exist. None if that is everywhere."""
    defined = [t for t in link.terms if isinstance(t.op, Named) and t.op.definition]
    graph, tests = link.graph, []
    for term in link.terms:
        if not _needs_a_sign(term):
            continue
        inside = list(term.args[0].walk())
        variables = [part.variable for part in inside if part.variable]
        slow = any(isinstance(part.op, Slope) or part.op is Op.INTEGRAL for part in inside)
        implied = any(term in name for name in defined) or any(map(is_open, variables))
        if implied and variables and not slow and not is_positive(term.args[0]):
            test = graph.like(term.args[0], Compare(r"\ge"), term.args[0], graph.whole(0))
            tests.append(graph.make(Reduce("min"), test) if test.shape else test)
    if not tests:
        return None
    if link.sign in LOOSE:  # which is compared at a second point
        moves = [term.args[1:] for term in link.compared[1].walk() if term.op is Op.ELSEWHERE]
        tests += [graph.like(t, Op.ELSEWHERE, t, *move) for t in tests for move in moves[:1]]
    signs = (graph.make(Compare(">"), test, graph.whole(0)) for test in tests)
    return replace(link, where=graph.make(Op.ALL, *signs, *([link.where] if link.where else [])))


def _needs_a_sign(term: Term) -> bool:
    fractional = term.op is Op.POWER and not term.args[1].range
    partial = fractional or term.op in (Entrywise("sqrt"), Entrywise("log"))
    return partial and not term.args[0].unbound
