"""Doubts about a link that has the form of an equation, a recurrence or an assignment."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from verify.context.facts import Open
from verify.context.parsed import Parsed
from verify.context.roles import is_free
from verify.conventions.words import Cue, has_cue
from verify.policy.account import cited
from verify.policy.alternative import Alternative
from verify.policy.note import AnyLink, Note, PlacedLink
from verify.policy.probes import plainly_fails
from verify.policy.semblance import is_random
from verify.syntax.lexicon import BOUNDS
from verify.syntax.numerals import has_decimals
from verify.syntax.reasons import Skip
from verify.syntax.substitution import substituted
from verify.syntax.tree import (
    Add,
    Apply,
    Derivative,
    Fraction,
    Integral,
    Negate,
    Node,
    Number,
    Over,
    Power,
    Product,
    Symbol,
    Transpose,
)
from verify.syntax.trees import free_names, free_values, is_constant, is_plain, name_of, shifted
from verify.terms.links import Link

_MOST_BETWEEN = 3  # statements to each side, in which an equation is still being worked on
_A_LEAD = 4  # words before a formula


def as_an_equation(note: Note, placed: PlacedLink) -> Iterator[Alternative]:
    link = placed.link
    if link.sign in BOUNDS and (name := _unbounded_by(link)):
        yield Alternative(f'it fails, but may be a condition on {name}. If so, say "suppose".')
    if link.sign != "=":
        return
    yield from _between_two_bounds(placed)
    if _is_solved_next(note, placed):
        yield Alternative("the sides differ, but this may be a differential equation to solve.")
    if recurrence := _recurrence_before(note, placed):
        words = cited(recurrence.entry.span, note.source)
        yield Alternative(f"the sides differ, but it may rest on {words}.", is_remote=True)
    if earlier := _equation_restated(note, placed):
        words = cited(earlier.entry.span, note.source)
        yield Alternative(f"the sides differ, but this may rewrite one side of {words}.")
    if earlier := _equation_under_an_operator(note, placed):
        words = cited(earlier.entry.span, note.source)
        yield Alternative(f"the sides differ, but this may do the same to both sides of {words}.")
    if _is_tested_next(note, placed):
        yield Alternative("the sides differ, but the next formula may find that too.")
    if _stands_free(placed) or _takes_old_values(placed):
        yield from _solutions_after(note, placed)
    if not _stands_free(placed):
        return
    if _is_linear_in_one_unknown(link):
        yield Alternative("the sides differ, but this may be an equation to solve.")
    if _scales_its_left_side(link):
        yield Alternative(r"the sides differ, but this may be an assignment. If so, write \gets.")
    if _relates_members(link):
        yield Alternative("the sides differ, but this may be a recurrence.")
    yield from _rearrangements(note, placed)
    if _is_in_a_system(note, placed):
        advice = "the sides differ, but this may be one of a system of equations."
        yield Alternative(advice, is_remote=True)


def _between_two_bounds(placed: PlacedLink) -> Iterator[Alternative]:
    """In 2^3 > 3^1 = 8 > 3, the = leads from one bound to the next."""
    link, at = placed.link, placed.position
    around = placed.parsed.signs[at - 1 : at + 2 : 2] if at else ()
    if len(around) == 2 and around[0] == around[1] in BOUNDS:
        advice = r"the sides differ, but this = may join two bounds. If so, write \iff."
        yield Alternative(advice, partial(link.with_sides, link.chain.nodes[at - 1], link.nodes[1]))


def may_be_solved_for(placed: PlacedLink) -> bool:
    """A lone equation in one unknown that is called one, or sets decimals to a number or to it."""
    link = placed.link
    is_set = any(is_plain(side) or is_constant(side) for side in link.nodes)
    is_single = len(link.inputs) == 1 and not link.inputs[0].shape and link.sign == "="
    is_guessed = all(Open.VALUE in variable.open for variable in link.variables)
    is_lone = len(link.chain.nodes) == 2 and not _has_operators(link)
    is_posed = is_guessed and is_set and has_decimals(*link.nodes)
    is_posed |= has_cue(placed.parsed.clause.before[-_A_LEAD:], Cue.EQUATION)
    return is_lone and is_single and is_posed


def is_being_solved(note: Note, placed: PlacedLink) -> bool:
    """The equation before it or after it is in the same unknowns, and is no identity either.

    One that gives an unknown its value ends the solving, and is checked against the other.
    """
    is_open = _stands_free(placed) and not is_plain(placed.written[0])
    return is_open and any(_fails_alike(note, placed, o) for o in _unsolved_beside(note, placed))


def is_a_constraint(placed: PlacedLink) -> bool:
    """A lone equation that sets a plain formula in several unknowns to a number."""
    link = placed.link
    is_lone = placed.parsed.signs == ("=",) and not (_has_operators(link) or is_random(link))
    return is_lone and is_constant(link.nodes[1]) and len(link.inputs) > 1


def _has_operators(link: Link) -> bool:
    return any(isinstance(n, Derivative | Integral | Over) for s in link.nodes for n in s.walk())


def _unsolved_beside(note: Note, placed: PlacedLink) -> Iterator[AnyLink]:
    statements = note.reading.statements
    place = sum(parsed.start < placed.parsed.start for parsed in statements)
    beside = (*statements[max(place - 1, 0) : place], *statements[place + 1 : place + 2])
    unsolved = {parsed.relations[0].start for parsed in beside if not is_plain(parsed.sides[0])}
    return note.links_where(unsolved.__contains__)


def _rearrangements(note: Note, placed: PlacedLink) -> Iterator[Alternative]:
    """The equation beside it has other sides, which differ by just as much."""
    left, right = placed.link.nodes
    for other in _unsolved_beside(note, placed):
        is_rewritten = {left, right}.isdisjoint(other.written) and other.parsed.signs == ("=",)
        if is_rewritten and not _has_operators(placed.link):
            gaps = (Add((a, Negate(b))).at(a) for a, b in ((left, right), other.written))
            advice = "the sides differ, but this may be an equation that is being solved."
            yield Alternative(advice, partial(placed.link.with_sides, *gaps))


def _fails_alike(note: Note, placed: PlacedLink, other: AnyLink) -> bool:
    if not (isinstance(other, PlacedLink) and _stands_free(other)):
        return False
    own, others = ({variable.name for variable in p.link.variables} for p in (placed, other))
    return own == others and plainly_fails(other.link, note.options.seed)


def _solutions_after(note: Note, placed: PlacedLink) -> Iterator[Alternative]:
    """An equation is known by its "so x = 1/3"."""
    link, outline = placed.link, note.reading.context.outline
    later = [s for s in note.reading.statements if placed.at < s.start < outline.end(placed.at)]
    unknowns = [symbol for side in link.nodes for symbol in free_values(side)]
    for parsed in later[:_MOST_BETWEEN]:
        name, value = parsed.sides[0], parsed.sides[-1]
        is_found = parsed.signs[0] == "=" and not parsed.clause.looks_ahead
        if is_found and is_plain(name) and name in unknowns:
            sides = [substituted(side, name, value, everywhere=False) for side in link.nodes]
            words = cited(parsed.entry.span, note.source)
            advice = f"the sides differ, but this may be the equation that {words} solves."
            yield Alternative(advice, partial(link.with_sides, *sides))


def _recurrence_before(note: Note, placed: PlacedLink) -> Parsed | None:
    """One in its section that could not be unrolled, for a sequence that the link takes as free."""
    reading, start = note.reading, note.reading.context.outline.start(placed.at)
    signs = {s.at for s in reading.skipped if s.reason is Skip.RECURRENCE and start <= s.at}
    if not signs:
        return None
    earlier = (s for s in reading.statements if s.relations[0].start in signs)
    left, right = ({s for s in side.find(Symbol) if s.indices} for side in placed.link.nodes)
    moved = placed.link.chain.meanings.reach(*(left ^ right))
    free = {variable.name for variable in placed.link.variables} & moved
    return next((s for s in earlier if s.start < placed.at and name_of(s.defined) in free), None)


def _equation_restated(note: Note, placed: PlacedLink) -> Parsed | None:
    """After a = c, which is no identity, a b = c is none either."""
    if not (_is_uneven(placed.parsed) and placed.parsed.clause.says(Cue.SUBSTITUTING)):
        return None
    before = [s for s in note.reading.statements if s.start < placed.parsed.start]
    for parsed in filter(_is_uneven, before[-_MOST_BETWEEN:]):
        kept = [own for own, old in zip(placed.written, parsed.sides, strict=True) if own == old]
        if len(kept) == 1 and not is_constant(kept[0]):
            return parsed
    return None


def _equation_under_an_operator(note: Note, placed: PlacedLink) -> Parsed | None:
    """After a = b, which is no identity, f(a) = f(b) is none either."""
    left, right = placed.written
    if type(left) is not type(right) or not isinstance(left, Derivative | Integral | Apply | Power):
        return None
    inside = left.children[0], right.children[0]
    is_alike = left.children[1:] == right.children[1:] or isinstance(left, Integral)
    lone = (parsed for parsed in note.recent(placed) if parsed.signs == ("=",))
    return next((parsed for parsed in lone if is_alike and tuple(parsed.sides) == inside), None)


def _is_tested_next(note: Note, placed: PlacedLink) -> bool:
    """2 (3) + 4 = 12 tries a root, if 10 = 12 follows."""
    after = next((s for s in note.reading.statements if s.start > placed.parsed.start), None)
    if not after or placed.link.inputs or len(placed.parsed.signs) > 1 or len(after.signs) > 1:
        return False
    is_the_same = after.sides[1] == placed.written[1] != after.sides[0]
    return is_the_same and is_constant(after.sides[0]) and after.signs[0] in ("=", r"\ne")


def _is_uneven(parsed: Parsed) -> bool:
    """A lone equation, with a symbol on one side only."""
    left, right = (set(free_values(side)) for side in (parsed.sides[0], parsed.sides[-1]))
    works_out = isinstance(parsed.sides[0], Derivative | Integral | Over)
    return parsed.signs == ("=",) and not parsed.head and left != right and not works_out


def _stands_free(placed: PlacedLink) -> bool:
    """It is no part of a chain, and nothing is known of its symbols."""
    link = placed.link
    is_guessed = all(Open.VALUE in variable.open for variable in link.variables)
    return len(link.chain.nodes) == 2 and is_guessed and is_free(placed.parsed, link.chain.meanings)


def _takes_old_values(placed: PlacedLink) -> bool:
    """A lone equation, all of whose letters were given numbers before it."""
    return len(placed.parsed.signs) == 1 and not (placed.link.inputs or placed.parsed.head)


def _is_linear_in_one_unknown(link: Link) -> bool:
    """3x - 12 = 4 - x has nothing to expand, so it rewrites nothing."""
    terms = [t for side in link.nodes for t in (side.terms if isinstance(side, Add) else (side,))]
    parts = [part for term in terms for part in term.walk()]
    is_flat = all(isinstance(part, Number | Symbol | Negate | Product) for part in parts)
    is_flat &= all(len(list(term.find(Symbol))) <= 1 for term in terms)
    return is_flat and len(link.inputs) == 1 and any(map(is_constant, terms))


def _scales_its_left_side(link: Link) -> bool:
    """n = n / 2"""
    left, right = link.nodes
    parts = right.children if isinstance(right, Product | Fraction) else ()
    return left in parts and all(part == left or is_constant(part) for part in parts)


def _relates_members(link: Link) -> bool:
    """The sides of x_{n+1} - x_n = x_n - x_{n-1} do not hold the same members of the sequence."""
    if any(any(side.find(Over)) for side in link.nodes):
        return False
    left, right = ({s for s in side.find(Symbol) if len(s.indices) == 1} for side in link.nodes)
    steps = (shifted(symbol.indices[0]) for symbol in left ^ right)
    return any(step and all(step) for step in steps)


def _is_in_a_system(note: Note, placed: PlacedLink) -> bool:
    """Another row of its display, in the same unknowns, is no identity either."""
    has_several = len({variable.name for variable in placed.link.variables}) > 1
    others = note.others_in_display(placed)
    return has_several and any(_fails_alike(note, placed, other) for other in others)


def _is_solved_next(note: Note, placed: PlacedLink) -> bool:
    """dy/dx = -k y, where the next equation gives y, says nothing of the y before it."""
    left, right = placed.written
    name = name_of(left.body) if isinstance(left, Derivative) else ""
    later = (s for s in note.reading.statements if s.start > placed.at and "=" in s.signs)
    after = next(later, None) if name in free_names(right) else None
    defines = after and after.defined and after.defined.name == name
    return bool(after and defines and name not in free_names(after.sides[1]))


def _unbounded_by(link: Link) -> str | None:
    """The b of w^T x + b >= 0. No number in the place of the 0 would make that true for all b."""
    if not any(map(is_constant, link.nodes)):
        return None
    free = (v for v in link.variables if Open.VALUE in v.open and not v.space.is_function)
    return next((v.label for v in free if any(_degree(n, v.name) == 1 for n in link.nodes)), None)


def _degree(node: Node, name: str) -> float:
    """Infinite where the name is not merely added and multiplied."""
    match node:
        case Symbol() if node.name == name:
            return 1
        case Add() | Negate() | Transpose():
            return max(_degree(child, name) for child in node.children)
        case Product():
            return sum(_degree(factor, name) for factor in node.factors)
        case Over("sum", body=body):
            return _degree(body, name)
        case Fraction(top, bottom) if name not in free_names(bottom):
            return _degree(top, name)
    return float("inf") if name in free_names(node) else 0
