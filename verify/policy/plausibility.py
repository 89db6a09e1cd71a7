"""Whether a repair gives what an author might have written, or fits only by chance."""

from __future__ import annotations

from itertools import combinations

from verify.syntax.tree import (
    MINUS_ONE,
    ONE,
    TWO,
    Add,
    Apply,
    Fraction,
    Negate,
    Node,
    Power,
    Product,
)


def is_contrived(before: Node, after: Node) -> bool:
    """Whether the edit leaves a part that anyone would have simplified, such as n - n."""
    return sum(map(_is_idle, after.walk())) > sum(map(_is_idle, before.walk()))


def _is_idle(node: Node) -> bool:
    match node:
        case Power(Apply("sqrt"), exponent):
            return exponent == TWO
        case Power(Power(_, inner), outer):
            return MINUS_ONE in (inner, outer)
        case Power(base):
            return base == ONE
        case Fraction(top, bottom):
            return bottom in (ONE, top)
        case Add(terms):
            return any(Negate(term) in terms for term in terms)
        case Product(factors):
            return any(
                Fraction(ONE, a) == b or Fraction(ONE, b) == a for a, b in combinations(factors, 2)
            )
    return False
