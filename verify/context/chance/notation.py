"""The notation of probability, as far as one tree shows it."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple, TypeGuard

from verify.conventions.laws import NORMAL, SPELLED, Law
from verify.conventions.letters import core_of
from verify.syntax.lexicon import ENTROPIES, MOMENTS, without_bold, word, word_of
from verify.syntax.printing import latex
from verify.syntax.tree import (
    TWO,
    Apply,
    Call,
    Dots,
    Expectation,
    Moment,
    Node,
    Power,
    Product,
    Row,
    Symbol,
    once_a_node,
)
from verify.syntax.trees import (
    is_relation,
    members,
    name_of,
    random_arguments,
    shifted,
    subscripts_of,
)
from verify.syntax.vocabulary import built_in_function

_DEVIATIONS = {r"\sigma", "sd", "std"}
_INFORMATIONS = ("I", r"\mathbb{I}", r"\operatorname{MI}")
_COMPLEMENTS = ("c", "C", r"\mathcal{C}")
_NEGATED = re.compile(r"\\bar\{([A-H])\}|([A-H])\^\{[cC]\}|([ABCEF])'")
CAPITALS = ("P", r"\mathbb{P}", r"\mathbf{P}", r"\operatorname{Pr}", r"\operatorname{Prob}")
SURE_EVENT = Symbol(r"\Omega")
EVENT_OPERATORS = ("cap", "cup", "setminus", "neg")


class NamedLaw(NamedTuple):
    """A law with a name. `point` is where its density is taken, if that is written."""

    law: Law
    parameters: tuple[Node, ...]
    point: Node | None = None


@once_a_node
def stem_of(node: Node) -> str:
    """What X, x, x' and the x_t share: the set of their values."""
    if not isinstance(node, Symbol):
        return latex(node)
    name = re.sub(r"\^\{.*|'", "", without_bold(node.name))
    return name.lower() if len(name) == 1 else name


def as_moment(node: Node) -> Expectation | None:
    if isinstance(node, Expectation):
        return node
    if not isinstance(node, Call) or node.function.name not in MOMENTS or not node.arguments:
        return None
    moment, own = MOMENTS[node.function.name], random_arguments(node)
    if node.function.indices or (len(own) > 1 and moment in (Moment.MEAN, Moment.VARIANCE)):
        return None
    body = own[0] if len(own) == 1 else Row(own).at(node)
    return Expectation(moment, body, (), node.arguments[len(own) :]).at(node)


def is_entropy(node: Node) -> TypeGuard[Call]:
    return isinstance(node, Call) and node.function.name in ENTROPIES and bool(node.arguments)


def is_information(node: Node) -> TypeGuard[Call]:
    named = isinstance(node, Call) and node.function.name in _INFORMATIONS
    return named and isinstance(node, Call) and bool(set(node.separators) & set(",;"))


def is_divergence(node: Node) -> TypeGuard[Call]:
    if not isinstance(node, Call):
        return False
    plain = core_of(node.function.name) == "D" and not node.function.indices
    return built_in_function(node.function) == "kl" or (plain and node.separators == "‖")


def named_law(node: Node, after_sim: bool = False) -> NamedLaw | None:
    """After \\sim a letter or `Exp` names a law. Elsewhere it takes a word or \\mathcal{N}."""
    match node:
        case Call(Symbol(name), arguments):
            spelling = word_of(name) or name
        case Apply("exp", [inside]) if after_sim:
            spelling, arguments = "exp", (inside,)
        case Product([Symbol(name), inside]) if after_sim and inside.bracketed:
            spelling, arguments = word_of(name) or name, members(inside)
        case _:
            return None
    law = SPELLED.get(spelling.lower())
    if not law or not (after_sim or word_of(name) or r"\mathcal" in name):
        return None
    if spelling.lower() in ("norm", "binom", "cat") and not (after_sim or spelling.istitle()):
        return None
    if len(arguments) == 1 and len(law.parameters) == 2:  # U([0, 1])
        arguments = members(arguments[0])
    values = _in_usual_form(law, arguments)
    if len(values) == len(law.parameters):
        return NamedLaw(law, values)
    if len(values) != len(law.parameters) + 1:
        return None
    return NamedLaw(law, values[1:], None if isinstance(values[0], Dots) else values[0])


def _in_usual_form(law: Law, arguments: Sequence[Node]) -> tuple[Node, ...]:
    """The \\sigma = 6 of a normal law is the root of its variance."""

    def value_of(argument: Node) -> Node:
        if not is_relation(argument, "="):
            return argument
        name, value = name_of(argument.operands[0]), argument.operands[1]
        is_a_root = law is NORMAL and (word_of(name) or name).lower() in _DEVIATIONS
        return Power(value, TWO).at(value) if is_a_root else value

    return tuple(map(value_of, arguments))


def density_at(named: NamedLaw, point: Node, place: Node) -> Call:
    name = r"\mathcal{N}" if named.law is NORMAL else word(named.law.name.title())
    separators = "|" + "," * (len(named.parameters) - 1)
    return Call(Symbol(name).at(place), (point, *named.parameters), separators).at(place)


def complement_of(node: Node) -> Node | None:
    match node:
        case Apply("neg", [inside]):
            return inside
        case Power(base, Symbol(name)) if name in _COMPLEMENTS:
            return base
        case Symbol(name) if match := _NEGATED.fullmatch(name):
            return replace(node, name=next(filter(None, match.groups())))
    return None


def is_compound_event(node: Node) -> bool:
    joined = isinstance(node, Apply) and node.function in EVENT_OPERATORS
    return joined or complement_of(node) is not None


def lag_of(member: Node) -> tuple[str, int] | None:
    """The letter and the offset of a member such as x_{t-1}."""
    return shifted(indices[0]) if len(indices := subscripts_of(member)) == 1 else None
