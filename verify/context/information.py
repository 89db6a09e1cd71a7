"""Entropy, divergence and other usual names, as the formulas that they stand for."""

from __future__ import annotations

from collections.abc import Sequence

from verify.context.chance.notation import is_divergence, is_entropy, is_information
from verify.context.chance.usage import ANY_LAW
from verify.context.draws import called, density_of, random_in, sides_of_divergence
from verify.context.meanings import Meanings
from verify.context.overloads import overload
from verify.conventions.laws import BETA, NORMAL
from verify.syntax.tree import (
    ONE,
    TWO,
    Add,
    Apply,
    Call,
    Expectation,
    Fraction,
    Joint,
    Moment,
    Negate,
    Node,
    Product,
    Relation,
    Row,
)

_OF_THE_NORMAL = r"normal(ly)? (distribut|random|cdf|table|approx)|standard normal|z-scores?|正态"
_OF_OTHER_MAPS = r"feature|basis|kernel|potential|characteristic|design matri|embedding|特征"


def spelled_out(meanings: Meanings, node: Node) -> Node | None:
    """Nothing, unless the node is one of them, and the note has no formula of its own for it."""
    if not isinstance(node, Call) or overload(meanings, node):
        return None
    if special := _special_function(meanings, node):
        return _placed(special, node)
    made: Node | None
    if is_divergence(node):
        sides = sides_of_divergence(meanings, node)
        made = sides and _mean_log(sides[0], sides[1], Fraction(sides[1], sides[2]))
    elif is_entropy(node):
        made = _entropy(meanings, node)
    elif is_information(node) and all(map(meanings.chance.is_random, _variables(node))):
        made = _information(node)
    else:
        return None
    if made and meanings.chance.usage.in_bits:
        made = Fraction(made, Apply("log", (TWO,)))
    return _placed(made, node) if made else None


def _special_function(meanings: Meanings, node: Call) -> Node | None:
    """Those whose letters mean them only where the words or the subscript say so."""
    usage, name, values = meanings.chance.usage, node.function.name, node.arguments
    below = node.function.indices
    if name == "F" and len(below) == len(values) == 1 and random_in(meanings, below[0]):
        return Call(ANY_LAW, (Relation((r"\le",), (below[0], values[0])),))
    if below:
        return None
    if (
        name in ("B", r"\mathcal{B}")
        and len(values) == 2
        and (usage.says("beta") or usage.has_law(BETA))
    ):
        a, b, total = (Apply("gamma", (value,)) for value in (*values, Add(values)))
        return Fraction(Product((a, b), (Joint.NONE,)), total)
    if name in (r"\psi", r"\Psi") and len(values) == 1 and usage.says("digamma"):
        return Apply("digamma", values)
    if name == r"\Phi" and len(values) == 1 and _is_the_normal_cdf(meanings):
        scaled = Fraction(values[0], Apply("sqrt", (TWO,)))
        return Fraction(Add((ONE, Apply("erf", (scaled,)))), TWO)
    return None


def _is_the_normal_cdf(meanings: Meanings) -> bool:
    usage = meanings.chance.usage
    is_normal = usage.has_law(NORMAL) or usage.says(_OF_THE_NORMAL)
    return is_normal and not usage.says(_OF_OTHER_MAPS)


def _variables(node: Call) -> list[Node]:
    return [a.operands[0] if isinstance(a, Relation) else a for a in node.arguments]


def _entropy(meanings: Meanings, node: Call) -> Node | None:
    if all(map(meanings.chance.is_random, _variables(node))) and not (
        node.function.name == "h" and not meanings.chance.usage.says("entrop")
    ):
        density = Call(ANY_LAW, node.arguments, node.separators)
        settings = tuple(a for a in node.arguments if isinstance(a, Relation))
        return Negate(Expectation(Moment.MEAN, Apply("log", (density,)), (), settings))
    if len(node.arguments) == 2 and (sides := sides_of_divergence(meanings, node)):
        return Negate(_mean_log(*sides))
    if len(node.arguments) == 1 and (law := density_of(meanings, node.arguments[0], [])):
        return Negate(_mean_log(law[0], law[1], law[1]))
    return None


def _information(node: Call) -> Node:
    bar = (node.separators + "|").index("|") + 1
    cut = 1 + (node.separators.index(";") if ";" in node.separators else 0)
    one, other, given = node.arguments[:cut], node.arguments[cut:bar], node.arguments[bar:]
    ratio = Fraction(called(ANY_LAW, one, other + given, node), called(ANY_LAW, one, given, node))
    settings = tuple(a for a in given if isinstance(a, Relation))
    return Expectation(Moment.MEAN, Apply("log", (ratio,)), (), settings)


def _mean_log(symbols: Sequence[Node], law: Call, inside: Node) -> Expectation:
    drawn = Relation((r"\sim",), (Row(tuple(symbols)), law))
    return Expectation(Moment.MEAN, Apply("log", (inside,)), (drawn,))


def _placed(tree: Node, place: Node) -> Node:
    return tree if tree.end else tree.mapped(lambda child: _placed(child, place)).at(place)
