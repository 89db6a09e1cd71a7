"""Whether a repair gives what an author might have written, or fits only by chance."""

from __future__ import annotations

from itertools import combinations

from verify.conventions.letters import core_of
from verify.syntax.tree import (
    MINUS_ONE,
    ONE,
    TWO,
    Add,
    Apply,
    Fraction,
    Integral,
    Negate,
    Node,
    Over,
    Power,
    Product,
    Relation,
    Symbol,
    Transpose,
)


def is_contrived(before: Node, after: Node) -> bool:
    """Whether the edit leaves a part that anyone would have simplified, such as n - n.

    Or it changes one half of a square, whose author meant the two to be alike.
    """
    is_idler = sum(map(_is_idle, after.walk())) > sum(map(_is_idle, before.walk()))
    return is_idler or sum(map(_is_a_square, after.walk())) < sum(map(_is_a_square, before.walk()))


def is_circular(before: Node, after: Node, other: Node) -> bool:
    """Whether the edit puts in all that the other side's limit, sum or integral is taken of."""
    core = other.body if isinstance(other, Over | Integral) else other
    is_shared = isinstance(before, type(other)) and isinstance(core, Add | Fraction)
    return is_shared and core in after.walk() and core not in before.walk()


def _is_a_square(node: Node) -> bool:
    match node:
        case Apply("inner", [Add() as first, second]) | Product(
            [Transpose(Add() as first), second]
        ):
            return first == second
    return False


def _is_idle(node: Node) -> bool:
    match node:
        case Power(Apply("sqrt"), exponent):
            return exponent == TWO
        case Power(Power(_, inner), outer):
            return MINUS_ONE in (inner, outer)
        case Power(Symbol(name), exponent) if exponent == MINUS_ONE:
            return core_of(name).islower()  # only a matrix is inverted so, as a rule
        case Power(base):
            return base == ONE
        case Fraction(top, bottom):
            return bottom in (ONE, top)
        case Relation(_, [left, right]):
            return left == right
        case Add(terms):
            negated = (term.operand for term in terms if isinstance(term, Negate))
            taken = (own.terms if isinstance(own, Add) else (own,) for own in negated)
            return any(term in terms for own in taken for term in own)
        case Product(factors):
            return any(
                Fraction(ONE, a) == b or Fraction(ONE, b) == a for a, b in combinations(factors, 2)
            )
    return False
