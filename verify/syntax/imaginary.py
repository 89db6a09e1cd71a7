"""A formula in the imaginary unit, as the two real formulas for its parts."""

from __future__ import annotations

from dataclasses import replace
from functools import reduce

from verify.problems import Unreadable
from verify.syntax.tree import (
    ONE,
    ZERO,
    Add,
    Apply,
    Bars,
    Between,
    Derivative,
    Fraction,
    Integral,
    Joint,
    Negate,
    Node,
    Over,
    Power,
    Product,
    Symbol,
)
from verify.syntax.trees import name_of, whole_number

Parts = tuple[Node, Node]  # the real and the imaginary

_MOST_NODES = 2000  # each complex factor doubles the size of the parts
_MOST_POWER = 12


def parts_of(node: Node, unit: Symbol) -> Parts:
    """All other symbols are taken to be real."""
    if unit not in node.walk():
        return node, ZERO
    match node:
        case Symbol() if node == unit:
            return ZERO, ONE
        case Negate(operand):
            real, imaginary = parts_of(operand, unit)
            return Negate(real), Negate(imaginary)
        case Add(terms):
            reals, imaginaries = zip(*(parts_of(term, unit) for term in terms), strict=True)
            return Add(reals), Add(imaginaries)
        case Product(factors):
            return reduce(_times, (parts_of(factor, unit) for factor in factors))
        case Fraction(top, bottom):
            return _times(parts_of(top, unit), _inverse(parts_of(bottom, unit)))
        case Power(base, exponent) if name_of(base) == "e":
            return _exponential(parts_of(exponent, unit))
        case Apply("exp", [exponent]):
            return _exponential(parts_of(exponent, unit))
        case Power(base, Negate(exponent)):
            return _inverse(parts_of(Power(base, exponent), unit))
        case Power(base, exponent) if 0 < (count := whole_number(exponent) or 0) <= _MOST_POWER:
            return reduce(_times, [parts_of(base, unit)] * count)
        case Bars(inside):
            return Apply("sqrt", (_squared_size(parts_of(inside, unit)),)), ZERO
        case Derivative(body) | Integral(body=body) | Between(body=body) | Over("sum", body) if (
            not any(unit in part.walk() for part in node.children if part is not body)
        ):
            real, imaginary = parts_of(body, unit)
            return replace(node, body=real), replace(node, body=imaginary)
    raise Unreadable("complex values cannot be followed here", node.start)


def _product(one: Node, other: Node) -> Node:
    if len([*one.walk(), *other.walk()]) > _MOST_NODES:
        raise Unreadable("this has too many complex factors", one.start)
    return ZERO if ZERO in (one, other) else Product((one, other), (Joint.NONE,))


def _times(one: Parts, other: Parts) -> Parts:
    (a, b), (c, d) = one, other
    return Add((_product(a, c), Negate(_product(b, d)))), Add((_product(a, d), _product(b, c)))


def _squared_size(parts: Parts) -> Node:
    return Add(tuple(_product(part, part) for part in parts))


def _inverse(parts: Parts) -> Parts:
    size = _squared_size(parts)
    return Fraction(parts[0], size), Negate(Fraction(parts[1], size))


def _exponential(parts: Parts) -> Parts:
    size, angle = Apply("exp", parts[:1]), parts[1:]
    return _product(size, Apply("cos", angle)), _product(size, Apply("sin", angle))
