"""Inverse functions: the -1 of \\sin^{-1} names one, and some are written in terms of others."""

from __future__ import annotations

from dataclasses import replace

from verify.syntax.tree import ONE, TWO, Add, Apply, Fraction, Negate, Node, Symbol

INVERSES = {name: "arc" + name for name in ("sin", "cos", "tan", "cot", "sec", "csc")} | {
    name: "ar" + name for name in ("sinh", "cosh", "tanh", "coth", "sech")
}
_OF_THE_RECIPROCAL = {
    "arcsec": "arccos",
    "arccsc": "arcsin",
    "arcoth": "artanh",
    "arsech": "arcosh",
}


def in_usual_functions(call: Apply) -> Node:
    """The inverse cotangent is the continuous one, between 0 and pi."""
    if call.function in _OF_THE_RECIPROCAL:
        inside = Fraction(ONE.at(call), call.arguments[0]).at(call.arguments[0])
        return replace(call, function=_OF_THE_RECIPROCAL[call.function], arguments=(inside,))
    if call.function == "arccot":
        right_angle = Fraction(Symbol(r"\pi").at(call), TWO.at(call)).at(call)
        rest = Negate(replace(call, function="arctan")).at(call)
        return replace(Add((right_angle, rest)).at(call), bracketed=True)
    return call


def as_odd_arccot(node: Node) -> Node | None:
    """Under the other convention. The parts that nobody typed all start where the name does."""
    match node:
        case Add([angle, Negate(Apply("arctan", [inside]) as call)]) if angle.start == call.start:
            return replace(call, arguments=(Fraction(ONE, inside).at(inside),))
    return None
