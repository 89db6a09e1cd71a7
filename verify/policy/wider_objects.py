"""Links that hold for the objects that are drawn, where the words around them mean wider ones."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress

from verify.context.facts import Open
from verify.errors import InvalidClaim
from verify.policy.as_numbers import taken_for_numbers
from verify.policy.commuting import is_a_capital, needs_commuting
from verify.policy.memory import holds
from verify.policy.note import Note, PlacedLink
from verify.policy.probes import plainly_fails
from verify.policy.structures import is_said_near, speaks_of_groups
from verify.problems import Unreadable
from verify.syntax.limits import BIG_O, LIMIT, LITTLE_O
from verify.syntax.tree import (
    ZERO,
    Add,
    Apply,
    Call,
    Derivative,
    Negate,
    Node,
    Norm,
    Over,
    Product,
    Relation,
    Sign,
    Symbol,
)
from verify.syntax.trees import exponents_in, free_names, name_of
from verify.terms.links import Link
from verify.terms.operations import Slope

_OPERATORS = re.compile(r"\b(operators?|commutators?|observables?)\b|算符", re.I)
_ANY_NORM = re.compile(
    r"\b(any|every|arbitrary|general|be a) (vector )?norm\b|\bnormed \w* ?spaces?\b|赋范", re.I
)
_USUAL_NORM = re.compile(r"\b(inner|dot|scalar)[- ]products?\b|euclid|hilbert|内积", re.I)
_SETS = re.compile(r"\b(be|are|two|any|all) (\w+ )?((sub)?sets|events)\b|集合|事件", re.I)
_MATRICES = re.compile(r"\bmatri(x|ces)\b|矩阵", re.I)
_COMMUTING = re.compile(r"\bcommut|\bdiagonal|交换", re.I)
_NO_JUMPS = re.compile(r"\b(continuous|differentiable|smooth)|(?<!不)(连续|可导|可微)", re.I)


def too_narrow(note: Note, placed: PlacedLink) -> str | None:
    """The reason to doubt that it holds."""
    link, seed = placed.link, note.options.seed
    among_groups = speaks_of_groups(note.source, placed.at)
    among_operators = is_said_near(_OPERATORS, note.source, placed.at)
    if reason := needs_commuting(link, seed, among_groups, among_operators):
        return reason
    reason = _meant_wider(note, placed) or taken_for_numbers(note, placed)
    return None if reason and plainly_fails(link, seed) else reason


def _meant_wider(note: Note, placed: PlacedLink) -> str | None:
    link, seed = placed.link, note.options.seed

    def said(words: re.Pattern[str]) -> bool:
        return is_said_near(words, note.source, placed.at)

    if said(_ANY_NORM) and not said(_USUAL_NORM) and _needs_the_usual_norm(link, seed):
        return (
            r"it holds for the Euclidean norm, but not for every norm. Write \|x\|_2 if so meant."
        )
    if _subtracts_capitals(link) and said(_SETS):
        return "it holds for numbers, but its capitals may be sets. Say which they are."
    if (name := _needs_no_jump(link)) and not said(_NO_JUMPS):
        return f"it holds if {name} is continuous. Say so if that is meant."
    if _splits_an_exponential(link) and said(_MATRICES) and not said(_COMMUTING):
        return "it holds for numbers, but not for matrices. Say which they are."
    for name, by in _held_constant(link):
        if said(_dependence(name, by)):
            return f"it holds if {name} is constant, but it is said to depend on {by}."
    if _drops_its_remainder(link, seed):
        return r"the sides agree only if the remainder is zero. Keep it, or write \approx."
    return None


def _needs_the_usual_norm(link: Link, seed: int) -> bool:
    def other(node: Node) -> Node | None:
        is_plain = isinstance(node, Norm) and not node.order
        return Norm(node.children[0].rewritten(other), "1").at(node) if is_plain else None

    sides = tuple(side.rewritten(other) for side in link.nodes)
    with suppress(Unreadable):
        return sides != link.nodes and plainly_fails(link.with_sides(*sides), seed)
    return False


def _subtracts_capitals(link: Link) -> bool:
    """Between sets, a union does not undo a difference."""
    nodes = [node for side in link.nodes for node in side.walk()]
    unknown = {v.name for v in link.variables if Open.RANK in v.open and v.name.isupper()}
    is_of_sets = all(
        isinstance(n, Add | Negate | Product) or (isinstance(n, Symbol) and n.name in unknown)
        for n in nodes
    )
    return is_of_sets and any(isinstance(node, Negate) for node in nodes)


def _needs_no_jump(link: Link) -> str | None:
    """A function with no formula, which the two sides approach in different ways."""
    if any(isinstance(term.op, Slope) for term in link.terms):
        return None  # a derivative takes continuity for granted
    left, right = (_approaches(side, frozenset()) for side in link.nodes)
    drawn = {v.name for v in link.variables if v.space.is_function}
    shared = drawn & {name for name, _ in left} & {name for name, _ in right}
    return min(shared & {name for name, _ in left ^ right}, default=None)


def _approaches(node: Node, moving: frozenset[Relation]) -> set[tuple[str, frozenset[str]]]:
    """Each function that is called, with the arrows of the limits that move its arguments."""
    if isinstance(node, Over) and node.operator == LIMIT:
        moving |= {tends for tends in node.limits if isinstance(tends, Relation)}
    found = {pair for child in node.children for pair in _approaches(child, moving)}
    if isinstance(node, Call):
        own = (t.sign for t in moving if free_names(t.operands[0]) & free_names(node))
        found.add((node.function.name, frozenset(own)))
    return found


def _drops_its_remainder(link: Link, seed: int) -> bool:
    """One on the left may bound the gap to the right side. With no gap, it has just been lost."""

    def without(node: Node) -> Node | None:
        is_one = isinstance(node, Apply) and node.function in (BIG_O, LITTLE_O)
        return ZERO.at(node) if is_one else None

    left, right = link.nodes
    bare = left.rewritten(without)
    is_lone = bare != left and right.rewritten(without) == right
    with suppress(Unreadable, InvalidClaim):
        return is_lone and link.sign == "=" and holds(link.with_sides(bare, right), seed)
    return False


def _splits_an_exponential(link: Link) -> bool:
    """One side has a sum of two undescribed capitals in an exponent, and the other has none."""
    unknown = {v.name for v in link.variables if Open.RANK in v.open and is_a_capital(v)}

    def joins(side: Node) -> bool:
        sums = (add for exponent in exponents_in(side) for add in exponent.find(Add))
        return any(len(free_names(add) & unknown) > 1 for add in sums)

    return sum(map(joins, link.nodes)) == 1


def _held_constant(link: Link) -> Iterator[tuple[str, str]]:
    """Each free name under a total derivative, with its variable. Not one whose slope is shown."""
    slopes = [d for side in link.nodes for d in side.find(Derivative) if d.sign is Sign.TOTAL]
    free = {v.name for v in link.variables if not v.space.is_function}
    free -= {name_of(slope.body) for slope in slopes}
    for slope in slopes:
        by = name_of(slope.variables[0])
        yield from ((name, by) for name in sorted(free_names(slope.body) & free - {by}))


def _dependence(name: str, by: str) -> re.Pattern[str]:
    own, other = (rf"(?<![A-Za-z]){re.escape(text)}(?![A-Za-z])" for text in (name, by))
    verb = r"(is|be|are|as) (an? )?(\w+ )?functions? of|depends? on"
    said = rf"{own}(\W+and\W+\w+)?\W+({verb})\W+{other}|{own}\s*=\s*{own}\({other}\)"
    return re.compile(said + (r"|\b[Ii]mplicit(ly| diff)" if (name, by) == ("y", "x") else ""))
