"""Alternatives for a worked angle, which has two units and many names."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from verify.policy.alternative import Alternative
from verify.syntax.tree import Add, Apply, Fraction, Negate, Node, Number, Product, Row, Symbol
from verify.syntax.trees import exponents_in, is_constant, product_of
from verify.terms.links import Link

_PI = Symbol(r"\pi")
_USUAL_NAMES = Symbol(r"\theta"), Symbol(r"\phi"), Symbol(r"\varphi")
_ARITHMETIC = Number | Negate | Add | Product | Fraction
_ANGLES = r"angle|\barg|phase|radian|degree|角|相位"


def other_angles(link: Link) -> Iterator[Alternative]:
    yield from _in_the_other_half_plane(link)
    if link.sign == "=" and all(map(_may_be_polar, link.nodes)):
        yield Alternative(
            "it holds if these are polar coordinates.",
            lambda: link.with_sides(*map(_in_the_plane, link.nodes)),
        )
    if link.inputs or link.sizes or link.sign != "=" or any(side.shape for side in link.sides):
        return
    left, right = link.nodes
    for radians, degrees in ((left, right), (right, left)):
        if _is_a_share_of_pi(radians) and is_constant(degrees):
            turned = Fraction(product_of((degrees, _PI)), Number("180")).at(degrees)
            advice = r"it holds if one side is in degrees. If so, write ^\circ."
            yield Alternative(advice, partial(link.with_sides, radians, turned))
    if any(_may_lose_its_quadrant(node) for node in link.nodes):
        advice = r"it holds up to a half turn, which \arctan cannot tell apart."
        yield Alternative(advice, partial(_up_to_turns, link, 2))
    if all(map(_is_a_share_of_pi, link.nodes)) and _is_about_angles(link):
        yield Alternative("it holds up to whole turns.", partial(_up_to_turns, link, 1))


def _in_the_other_half_plane(link: Link) -> Iterator[Alternative]:
    """The phase of -1 - i is often written as arctan 1."""
    exponents = (exponent for side in link.nodes for exponent in exponents_in(side))
    phases = (n for e in exponents for n in e.find(Apply) if n.function == "arctan")
    if any(not any(phase.find(Symbol)) for phase in phases):
        yield Alternative(r"the sides differ, but \arctan in a phase may mean either half turn.")


def _may_be_polar(side: Node) -> bool:
    return isinstance(side, Row) and len(side.entries) == 2 and _PI in side.entries[1].walk()


def _in_the_plane(polar: Node) -> Node:
    radius, angle = polar.children
    parts = (product_of((radius, Apply(name, (angle,)).at(angle))) for name in ("cos", "sin"))
    return Row(tuple(part.at(polar) for part in parts), has_commas=True).at(polar)


def _is_a_share_of_pi(side: Node) -> bool:
    return _PI in side.walk() and all(isinstance(n, _ARITHMETIC) or n == _PI for n in side.walk())


def _may_lose_its_quadrant(side: Node) -> bool:
    """The angle of a point with a negative coordinate"""
    return isinstance(side, Apply) and side.function == "arctan" and any(side.find(Negate))


def _is_about_angles(link: Link) -> bool:
    in_degrees = any(Number("180") in side.walk() for side in link.nodes)
    is_named = link.chain.nodes[0] in _USUAL_NAMES
    return in_degrees or is_named or link.chain.meanings.chance.usage.says(_ANGLES)


def _up_to_turns(link: Link, per_turn: int) -> Link:
    """The cosine of the difference is 1 just where that is a whole number of turns."""
    left, right = link.nodes
    gap = Add((left, Negate(right)), bracketed=True).at(left)
    scaled = product_of((Number(str(per_turn)), gap)).at(left)
    return link.with_sides(Apply("cos", (scaled,)).at(left), Number("1").at(right))
