"""What is compared, for each relation that a link can have."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from verify.context.facts import Open, Variable
from verify.context.sizes import Range, Shape
from verify.context.spaces import Space
from verify.conventions.phrases import Trait
from verify.problems import Misfit
from verify.syntax.lexicon import EITHER_SIGN, UP_TO_A_CONSTANT, word
from verify.syntax.tree import Node, Symbol
from verify.terms import algebra
from verify.terms.builder import Bindings, Builder
from verify.terms.graph import Term
from verify.terms.operations import Compare, Entry, Input, Op

LOOSE = (r"\propto", UP_TO_A_CONSTANT)
AS_EQUALS = ("=", r"\sim", r"\approx")
_OF_MATRICES = (r"\succ", r"\succeq", r"\prec", r"\preceq")
_DIRECTION = Symbol(word("direction"))


def compared(
    builder: Builder, sign: str, sides: tuple[Term, Term], varied: Sequence[Term]
) -> tuple[Term, Term]:
    graph = builder.graph
    if sign in LOOSE:
        return _at_two_points(builder, sign, sides, varied)
    if sign in _OF_MATRICES:
        return _along_a_direction(builder, sides)
    if sign in AS_EQUALS:
        return sides
    if any(len(side.shape) > 1 for side in sides):
        raise Misfit(rf"`{sign}` between matrices is ambiguous. Write \succeq, or compare entries")
    array = max(sides, key=lambda side: len(side.shape))
    left, right = (
        s if s.shape == array.shape or s.shape else graph.like(array, Op.FILL, s) for s in sides
    )
    return left, right


def _along_a_direction(builder: Builder, sides: tuple[Term, Term]) -> tuple[Term, Term]:
    graph = builder.graph
    if not algebra.same_shape(graph, *sides):
        return sides
    algebra.require_square(graph, sides[0], "this order")
    if not sides[0].shape:
        return sides
    space = Space(sides[0].shape[:1], frozenset({Trait.NONZERO}))
    v = _input(
        builder, _DIRECTION, Variable(symbol=_DIRECTION, pattern=(), space=space), space.shape or ()
    )
    row = algebra.transpose(graph, v)
    left, right = (algebra.multiply(graph, algebra.multiply(graph, row, side), v) for side in sides)
    return left, right


def _at_two_points(
    builder: Builder, sign: str, sides: tuple[Term, Term], varied: Sequence[Term]
) -> tuple[Term, Term]:
    """The ratio or the difference of the sides, here and at other values of what varies."""
    graph, (left, right) = builder.graph, sides
    if sign == UP_TO_A_CONSTANT:
        gap = algebra.add(graph, left, algebra.negate(graph, right))
    else:
        gap = algebra.divide(graph, left, right)
    pairs = [
        part for term in varied if term.root in gap for part in (term.root, _other(builder, term))
    ]
    if not pairs:
        raise Misfit("nothing in this link varies, so any constant would do")
    return gap, graph.like(gap, Op.ELSEWHERE, gap, *pairs)


def _other(builder: Builder, term: Term) -> Term:
    if isinstance(term.op, Entry):  # the other members of its family stay as they are
        family, member = term.args
        parts = (family, _other(builder, family), member, member)
        return builder.graph.make(
            Op.REPLACED, *parts, shape=family.shape, range=family.range, starts=(term.op.first,)
        )
    if not (own := term.variable):
        assert term.range
        return builder.graph.whole(term.range.first)
    primed = replace(own.symbol, name=f"{own.name}'")
    copy = replace(own, symbol=primed, open=Open.NOTHING)
    return _input(builder, term, copy, term.shape, term.range)


def _input(
    builder: Builder, key: object, variable: Variable, shape: Shape, values: Range | None = None
) -> Term:
    made = builder.graph.make(Input(variable), shape=shape, range=values)
    return builder.written_out.setdefault(("a second", key, shape), made)


def with_either_sign(
    builder: Builder, nodes: Sequence[Node], bindings: Bindings
) -> tuple[Term, Term] | None:
    """On both sides, \\pm is the same sign, and either. On one, it is whichever sign fits."""
    graph = builder.graph
    twofold = [any(s.name in EITHER_SIGN for s in node.find(Symbol)) for node in nodes]
    if not any(twofold):
        return None

    def read(node: Node, sign: Term) -> Term:
        signs = dict(zip(EITHER_SIGN, (sign, algebra.negate(graph, sign)), strict=True))
        return builder.term(node, {**bindings, **signs})

    if all(twofold):
        either = Variable(
            symbol=Symbol(EITHER_SIGN[0]), pattern=(), space=Space.of(Trait.SPIN, shape=())
        )
        sign = _input(builder, either.symbol, either, ())
        return read(nodes[0], sign), read(nodes[1], sign)
    plain, signed = nodes[twofold[0]], nodes[twofold[1]]
    one, value = graph.whole(1), builder.term(plain, bindings)
    upper, lower = read(signed, one), read(signed, algebra.negate(graph, one))
    gaps = [algebra.add(graph, value, algebra.negate(graph, term)) for term in (upper, lower)]
    sizes = [
        graph.make(Op.NORM, gap) if gap.shape else algebra.multiply(graph, gap, gap) for gap in gaps
    ]
    nearer = graph.like(upper, Op.WHERE, graph.make(Compare("<"), *sizes), upper, lower)
    return (nearer, value) if twofold[0] else (value, nearer)
