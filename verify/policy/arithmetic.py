"""Whether a link is a calculation in plain numbers, which no fact of its note can excuse."""

from __future__ import annotations

from math import gcd

from verify.context.facts import Definition
from verify.policy.note import Note, PlacedLink
from verify.policy.semblance import is_random
from verify.policy.structures import speaks_of_few_digits, speaks_of_other_algebra
from verify.syntax.printing import latex
from verify.syntax.tree import (
    ONE,
    ZERO,
    Column,
    Fraction,
    Joint,
    Negate,
    Node,
    Number,
    Product,
    Row,
    Symbol,
)
from verify.syntax.trees import free_values, is_constant, whole_number
from verify.terms.links import Link


def is_arithmetic(note: Note, placed: PlacedLink) -> bool:
    link = placed.link
    is_closed = link.same_shape and not (link.inputs or link.indices or link.definitions)
    leans = is_random(link) or _has_a_given_value(link) or _counts_otherwise(note, placed)
    is_a_test = len(link.chain.nodes) == 2 and all(map(_is_in_lowest_terms, link.nodes))
    return is_closed and not (leans or is_a_test) and any(map(_calculates, link.nodes))


def _is_in_lowest_terms(side: Node) -> bool:
    """Whoever comes to 1/9 = 1/3 sees that it is false, and has been testing something."""
    if not isinstance(side, Fraction):
        return side in (ZERO, ONE)
    top, bottom = map(whole_number, side.children)
    return top is not None and bottom is not None and gcd(top, bottom) == 1


def _calculates(side: Node) -> bool:
    """3 \\pi does not, nor a table of numbers. Each may be called equal to one that is like it."""
    if isinstance(side, Row | Column):
        return any(_calculates(entry) and not is_constant(entry) for entry in side.entries)
    is_a_multiple = all(isinstance(n, Number | Symbol | Product | Negate) for n in side.walk())
    return not is_a_multiple or len(list(side.find(Number))) > 1


def _has_a_given_value(link: Link) -> bool:
    """By a formula, or by a condition that may have outlived its example."""
    symbols = [symbol for side in link.nodes for symbol in free_values(side)]
    is_set = any(latex(symbol) in link.chain.imposed.bindings for symbol in symbols)
    return is_set or any(isinstance(link.chain.meanings.meaning(s), Definition) for s in symbols)


def _counts_otherwise(note: Note, placed: PlacedLink) -> bool:
    products = (product for side in placed.written for product in side.find(Product))
    if any(Joint.KRONECKER in p.joints and isinstance(p.factors[0], Number) for p in products):
        return True  # nobody takes the Kronecker product of a number
    numerals = "".join(number.digits for number in placed.written[0].find(Number))
    outline, prose = note.reading.context.outline, note.reading.contents.document.prose
    section = prose[outline.start(placed.at) : outline.end(placed.at)]
    if "." not in numerals and speaks_of_other_algebra(note.source, placed.at):
        return True
    return set(numerals) <= set("012.") and speaks_of_few_digits(section)
