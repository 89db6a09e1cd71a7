"""Other readings of the shorthands of school mathematics, which leave out a bracket or a sign."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from verify.policy.reaches import Rereading
from verify.syntax.tree import (
    ONE,
    TWO,
    Add,
    Apply,
    Call,
    Differential,
    Fraction,
    Joint,
    Negate,
    Node,
    Number,
    Power,
    Product,
    Symbol,
)
from verify.syntax.trees import product_of, whole_number
from verify.terms.links import Link

_D = Symbol("d")
_MOST_TIMES = 4  # that a superscript applies or differentiates a function


def other_shorthands(link: Link) -> Iterator[Rereading]:
    yield from (_mixed_number, _base_in_line, _negative_dividend, _factorial_of_a_multiple)
    yield from (_share_of_the_rest, _negative_base)
    if any(_D in side.walk() for side in link.nodes):
        yield _multiple_of_d
    if functions := {definition.name for definition in link.definitions if definition.parameters}:
        yield from (partial(way, functions) for way in (_composed, _iterated, _differentiated))


def _mixed_number(node: Node) -> Node | None:
    """1\\frac{1}{2}"""
    match node:
        case Product([Number(), Fraction(Number(), Number(), slash=False), *rest], joints):
            if joints[0] is Joint.NONE:
                mixed = Add(node.factors[:2], bracketed=True).at(node)
                return product_of((mixed, *rest), joints[1:])
    return None


def _base_in_line(node: Node) -> Node | None:
    """\\log2(x)"""
    match node:
        case Apply("log", [Product([Number("2" | "10") as base, inside], [Joint.NONE])], bare=True):
            return Apply("logbase", (inside, base)).at(node) if inside.bracketed else None
    return None


def _negative_dividend(node: Node) -> Node | None:
    """-7 \\bmod 3"""
    match node:
        case Negate(Apply("mod", [dividend, modulus], bracketed=False)):
            return Apply("mod", (Negate(dividend, bracketed=True).at(node), modulus)).at(node)
    return None


def _multiple_of_d(node: Node) -> Node | None:
    """d \\sigma, beside a length d"""
    return product_of((_D, node.body)).at(node) if isinstance(node, Differential) else None


def _negative_base(node: Node) -> Node | None:
    """-3^2, where -3 was put in for a letter. After another term, its minus subtracts."""
    match node:
        case Negate(size, bracketed=True) if _opens_with_a_square(size):
            return size
        case Add([Negate(size), *rest]) if _opens_with_a_square(size):
            return replace(node, terms=(size, *(term.rewritten(_negative_base) for term in rest)))
    return None


def _opens_with_a_square(node: Node) -> bool:
    first = node.factors[0] if isinstance(node, Product) else node
    return isinstance(first, Power) and isinstance(first.base, Number) and first.exponent == TWO


def _factorial_of_a_multiple(node: Node) -> Node | None:
    """2n!"""
    match node:
        case Product([Number() as times, Apply("factorial", [Symbol(bracketed=False) as count])]):
            multiple = replace(product_of((times, count)).at(node), bracketed=True)
            return Apply("factorial", (multiple,)).at(node)
    return None


def _share_of_the_rest(node: Node) -> Node | None:
    """200 - 15\\%"""
    match node:
        case Add([Number() as whole, change]) if _is_a_percentage(change):
            return product_of((whole, Add((ONE, change), bracketed=True).at(node))).at(node)
    return None


def _is_a_percentage(node: Node) -> bool:
    share = node.operand if isinstance(node, Negate) else node
    return isinstance(share, Fraction) and share.bottom == Number("100")


def _composed(functions: set[str], node: Node) -> Node | None:
    """f \\circ g(x)"""
    match node:
        case Product([Symbol() as outer, Call() as inner], [Joint.ENTRYWISE]):
            return Call(outer, (inner,)).at(node) if outer.name in functions else None
    return None


def _raised_name(functions: set[str], node: Node) -> tuple[Call, int] | None:
    """The f^2(x) whose superscript stands before its bracket."""
    match node:
        case Power(Call(name, [argument]) as call, exponent) if exponent.start < argument.start:
            times = whole_number(exponent) or 0
            return (call, times) if name.name in functions and 1 < times <= _MOST_TIMES else None
    return None


def _iterated(functions: set[str], node: Node) -> Node | None:
    if not (found := _raised_name(functions, node)):
        return None
    call, times = found
    for _ in range(times - 1):
        call = replace(call, arguments=(call,))
    return call


def _differentiated(functions: set[str], node: Node) -> Node | None:
    if not (found := _raised_name(functions, node)):
        return None
    call, times = found
    return replace(call, function=replace(call.function, name=call.function.name + "'" * times))
